"""What changed in the world between two dates, as far as the graph knows."""

from collections.abc import Mapping
from dataclasses import dataclass

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Fact
from kg.store import facts, slots
from kg.store.facts import Held
from kg.text.dates import first_day, last_day


@dataclass(frozen=True)
class Shift:
    """What held at the start of a period, and what held in its place at the end."""

    question: str | None
    """That of its slot. None where one sentence replaced another."""
    before: str
    after: str | None
    """None if it ended and nothing is known to follow."""
    on: str | None
    """When `after` was first seen, or else when `before` ended."""
    steps: int
    """How many times it changed on the way."""
    facts: tuple[Fact, ...]
    """The earlier, then the later."""


def between(graph: Graph, start: str, end: str) -> list[Shift]:
    """Slots first, and among them the latest change first."""
    first, last = first_day(start).toordinal(), last_day(end).toordinal()
    rows = graph.read(
        """MATCH (f:Fact {group_id: $graph}) WHERE f.first_day <= $last AND f.last_day >= $first - 1
            AND (f.standing IN ['superseded', 'withdrawn', 'ended'] OR EXISTS { (f)-[:SUPERSEDED_BY]-() })
        RETURN f.id AS id, f.value AS value""",
        first=first,
        last=last,
    )
    values = {row["id"]: row["value"] for row in rows}
    held, asked = facts.held(graph, values, When()), slots.of_facts(graph, list(values))
    ends = sorted(
        (span.last, id) for id, one in held.items() for span in one.belief.spans if first - 1 <= span.last < last
    )
    passed: set[tuple[int, str]] = set()
    found: dict[str, Shift] = {}
    for day, id in ends:
        if (day, id) not in passed:
            heir, on, steps = _followed(held, id, day, last, passed)
            old, new = held[id], held.get(heir or "")
            sentences = old.text, new.text if new else None
            before, after = (values[id], values.get(heir or "")) if id in asked else sentences
            cited = (old.fact(When()), *([new.fact(When(end))] if new else []))
            shift = Shift(asked[id].question if id in asked else None, before, after, on, steps, cited)
            found.setdefault(f"{shift.question}{heir or id}", shift)
    quoted = {one.quote for shift in found.values() if shift.question for f in shift.facts for one in f.evidence}
    shifts = [one for one in found.values() if one.question or one.facts[0].evidence[0].quote not in quoted]
    return sorted(shifts, key=lambda one: (bool(one.question), bool(one.after), one.on or "", one.before), reverse=True)


def _followed(
    held: Mapping[str, Held], id: str, day: int, last: int, passed: set[tuple[int, str]]
) -> tuple[str | None, str | None, int]:
    """The fact that holds on the last day in place of this one, since when, and after how many steps."""
    heir: str | None = id
    on, steps = None, 0
    while heir is not None and heir in held:
        span = next((span for span in held[heir].belief.spans if span.last >= day), None)
        if span is None or span.last >= last:
            break
        passed.add((span.last, heir))
        heir, on, day, steps = span.by, span.end, span.last + 1, steps + 1
    return heir, on, steps
