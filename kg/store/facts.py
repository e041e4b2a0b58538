"""Facts as they were believed at any recorded time, or from only some sources, and how they changed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kg.belief.beliefs import Belief, Case, Span, When, partition
from kg.belief.decide import decide
from kg.belief.rivalry import MOST_RIVALS
from kg.belief.settle import load_case
from kg.errors import NotFoundError, UsageError
from kg.graph import Graph, Row
from kg.records import Fact
from kg.store import entities, slots
from kg.text.dates import clearly_before, first_day, last_day

_VALUES_READ = """COLLECT {
    MATCH (f)-[:COMPARED {relation: 'same'}]-{0,1}()-[q:QUOTES]->(p)
    WHERE NOT EXISTS { (f)-[:FILLS]->() } AND EXISTS { (p)<-[:READ]-() } AND q.recorded_at <= $known_at
    MATCH (p)<-[w:QUOTES]-(value)-[:FILLS]->(slot)
    WHERE w.start < q.end AND q.start < w.end AND w.recorded_at <= $known_at
    RETURN DISTINCT [slot.id, value.id, p.uri] }"""
"""For the sentence fact `f`: the slot, the id and the source of each value whose quote overlaps one of its own."""
_BELIEVED = """
    CALL (f) { MATCH (b)-[:OF]->(f) WHERE b.recorded_at <= $known_at RETURN b ORDER BY b.recorded_at DESC LIMIT 1 }
    RETURN f.id AS id, f.text AS text, b.body AS body, b.recorded_at AS recorded_at, """
_BELIEVED += f"{_VALUES_READ} AS values"


@dataclass(frozen=True, slots=True)
class Held:
    """A fact with the whole of the belief about it."""

    id: str
    text: str
    recorded_at: str
    belief: Belief
    values: tuple[tuple[str, str, str], ...] = ()
    """See `_VALUES_READ`."""
    outdated_by: str | None = None

    def fact(self, when: When) -> Fact:
        found = self.belief.fact(self.id, self.text, self.recorded_at, when)
        return replace(found, outdated_by=self.outdated_by) if self.outdated_by else found


@dataclass(frozen=True)
class Change:
    """One belief in a fact's history."""

    fact: str
    text: str
    recorded_at: str
    status: str
    previous: str | None
    valid_from: str | None
    valid_to: str | None
    confidence: float
    reason: str
    cause: str | None
    """The fact that brought it about."""


def held(graph: Graph, ids: Iterable[str], when: When) -> dict[str, Held]:
    """The facts with their beliefs, by the id asked for. A merged wording's id gives the fact it was merged into."""
    found = _believed(graph, ids, when)
    if found and graph.narrowed() is not None:
        return _outdated(graph, _within_scope(graph, found, when), when)
    speakers = {id: one.belief.merged_into for id, one in found.items() if one.belief.merged_into}
    targets = _believed(graph, speakers.values(), when) if speakers else {}
    return _outdated(graph, found | {id: targets[speaker] for id, speaker in speakers.items()}, when)


def by_id(graph: Graph, ids: Sequence[str], when: When) -> list[Fact]:
    """The facts with these ids, in the order asked for and each once."""
    found = held(graph, ids, when)
    return [one.fact(when) for one in {found[id].id: found[id] for id in ids if id in found}.values()]


def with_relatives(graph: Graph, ids: Sequence[str], when: When) -> dict[str, Fact]:
    """These facts, those that they replaced, and those that replaced or dispute them."""
    asked = held(graph, ids, when)
    wanted = {asked[id].id: asked[id] for id in ids if id in asked}
    # The view shows today's replacements. Those of an earlier time are among the facts that were compared with these.
    rows = graph.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})
        CALL (f) {
            MATCH (f)-[:SUPERSEDED_BY]-(other) RETURN other
            UNION
            MATCH (f)-[:COMPARED {relation: 'same'}]-{0,1}()-[:COMPARED]-(other) WHERE $replay RETURN other
            UNION
            MATCH (f)-[:COMPARED*1..4]-(other) WHERE $replay AND EXISTS { (f)-[:COMPARED {relation: 'all_change'}]-() }
            RETURN DISTINCT other }
        RETURN DISTINCT other.id AS id""",
        ids=list(wanted),
        replay=when.known_at is not None,
    )
    successors = {span.by for one in wanted.values() for span in one.belief.spans if span.by}
    near = held(graph, successors | {row["id"] for row in rows}, when).values()
    replaced = [one for one in near if one.id in successors or any(span.by in wanted for span in one.belief.spans)]
    found = {one.id: one.fact(when) for one in (*wanted.values(), *sorted(replaced, key=lambda one: one.id))}
    loaded: dict[str, Held] = {}
    newest = list(found.values())
    while missing := {id for fact in newest for id in _named(fact)} - found.keys():
        if unloaded := missing - loaded.keys():
            loaded |= held(graph, unloaded | _later(graph, unloaded), when)
        more = {id: loaded[id].fact(when) for id in sorted(missing)}
        found |= more
        newest = list(more.values())
    return found


def are_sides(one: Fact, other: Fact) -> bool:
    """Whether two facts are in one dispute. In a large one, each names only some rivals, and mostly the same ones."""
    if one.id in other.disputed_by or other.id in one.disputed_by:
        return True
    is_large = len(one.disputed_by) >= MOST_RIVALS and one.id != other.id
    return is_large and not set(one.disputed_by).isdisjoint(other.disputed_by)


def sides(graph: Graph, fact: Fact) -> int:
    """How many facts, with this one, are in its dispute. It is 0 if there is none."""
    if len(fact.disputed_by) < MOST_RIVALS:
        return len(fact.disputed_by) + bool(fact.disputed_by)
    rows = graph.read(
        "UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})<-[:DISPUTED_BY]-(f) RETURN DISTINCT f.id AS id",
        ids=list(fact.disputed_by),
    )
    return len({fact.id, *fact.disputed_by, *(row["id"] for row in rows)})


def listing(graph: Graph, when: When, *, everything: bool = False, entity: str | None = None) -> list[Fact]:
    """The facts that hold, or all of them, in order of their text."""
    found = _all(graph, when) if entity is None else _about(graph, entity, when)
    wanted = {one.id: one for one in found if everything or one.belief.holds(when)}
    shown = [one.fact(when) for one in (_outdated(graph, wanted, when) if entity is None else wanted).values()]
    return sorted(shown, key=lambda fact: (fact.text, fact.id))


def timeline(graph: Graph, entity: str, when: When) -> list[Fact]:
    """A fact for each interval in which it held, oldest first and the undated last, up to the date asked."""
    entries = [
        replace(one.fact(when), valid_from=span.start, valid_to=span.end, superseded_by=span.by)
        for one in _about(graph, entity, when)
        for span in one.belief.spans
        if not when.as_of or span.first <= when.day
    ]
    return sorted(entries, key=lambda f: (f.valid_from or f.valid_to or "9999", f.valid_to or "9999", f.text))


def of_passages(graph: Graph, passages: Sequence[str]) -> dict[str, list[str]]:
    """The ids of the statements read from each passage, in reading order."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (p:Episodic {uuid: $prefix + id})
        RETURN id, COLLECT { MATCH (f)-[q:QUOTES]->(p) RETURN f.id ORDER BY q.start } AS facts""",
        ids=list(passages),
    )
    return {row["id"]: row["facts"] for row in rows}


def resolve(graph: Graph, typed: str) -> str:
    """The one fact id that starts with what the user typed."""
    rows = graph.read("MATCH (f:Fact) WHERE f.uuid STARTS WITH $prefix + $typed RETURN f.id AS id LIMIT 2", typed=typed)
    if not rows or not typed:
        raise NotFoundError(f"No fact has the id {typed!r}. `knowhen search` and `knowhen facts` show ids.")
    if len(rows) > 1:
        raise UsageError(f"Several facts have an id that starts with {typed!r}. Type more of it.")
    return str(rows[0]["id"])


def history(graph: Graph, id: str) -> list[Change]:
    return _changes(graph, "MATCH (b)-[:OF]->(f:Fact {uuid: $prefix + $id})", id=id)


def changes(graph: Graph, since: str) -> list[Change]:
    """Every belief recorded after a time, oldest first. A wording that was merged on arrival changed nothing."""
    match = "MATCH (b:Belief {group_id: $graph})-[:OF]->(f) WHERE b.recorded_at > $since"
    return [change for change in _changes(graph, match, since=since) if change.previous or change.status != "merged"]


def _changes(graph: Graph, match: str, **parameters: str) -> list[Change]:
    rows = graph.read(
        f"""{match}
        RETURN f.id AS fact, f.text AS text, b.recorded_at AS recorded_at, b.status AS status,
            head(COLLECT {{ MATCH (a)-[:OF]->(f) WHERE a.recorded_at < b.recorded_at
                RETURN a.status ORDER BY a.recorded_at DESC LIMIT 1 }}) AS previous,
            b.valid_from AS valid_from, b.valid_to AS valid_to, b.confidence AS confidence, b.reason AS reason,
            b.cause AS cause
        ORDER BY recorded_at, text""",
        **parameters,
    )
    return [Change(**row) for row in rows]


def _believed(graph: Graph, ids: Iterable[str], when: When) -> dict[str, Held]:
    cypher = "UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})" + _BELIEVED
    return {row["id"]: _held(row) for row in graph.read(cypher, ids=list(set(ids)), known_at=when.known_at or "9")}


def _outdated(graph: Graph, found: Mapping[str, Held], when: When) -> dict[str, Held]:
    """The same facts, with `outdated_by` set on the sentences whose value was replaced."""
    marked = dict(found)
    if ids := {value for one in found.values() for _, value, _ in one.values}:
        values = held(graph, ids, when)
        for id, one in found.items():
            own = [(slot, uri, values[value].belief) for slot, value, uri in one.values if value in values]
            if own and (by := _replacement_of_value(one.belief, own, when)):
                marked[id] = replace(one, outdated_by=by)
    return marked


def _named(fact: Fact) -> list[str]:
    return [id for id in (fact.superseded_by, fact.outdated_by, *fact.disputed_by) if id]


def _later(graph: Graph, ids: Collection[str]) -> set[str]:
    """All that succeeded these facts, so that a long series is loaded at once."""
    cypher = "UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})-[:SUPERSEDED_BY*]->(f) RETURN DISTINCT f.id AS id"
    return {row["id"] for row in graph.read(cypher, ids=list(ids))}


def _within_scope(graph: Graph, ids: Collection[str], when: When) -> dict[str, Held]:
    beliefs = _beliefs_in_scope(graph, ids, when.known_at)
    speakers = {id: beliefs[id].merged_into or id for id in ids if id in beliefs}
    stored = _believed(graph, speakers.values(), when)
    return {id: replace(stored[speaker], belief=beliefs[speaker]) for id, speaker in speakers.items()}


def _held(row: Row) -> Held:
    return Held(row["id"], row["text"], row["recorded_at"], Belief.loads(row["body"]), tuple(map(tuple, row["values"])))


def _all(graph: Graph, when: When) -> Iterable[Held]:
    rows = graph.stream("MATCH (f:Fact) WHERE f.uuid STARTS WITH $prefix" + _BELIEVED, known_at=when.known_at or "9")
    return (one for one in map(_held, rows) if not one.belief.merged_into)


def _about(graph: Graph, entity: str, when: When) -> Iterable[Held]:
    rows = graph.read(
        "UNWIND $ids AS id MATCH (:Entity {uuid: $prefix + id})<-[:ABOUT]-(f) RETURN f.id AS id",
        ids=list(entities.aliases(graph, when.known_at).ids(entity)),
    )
    return {one.id: one for one in held(graph, [row["id"] for row in rows], when).values()}.values()


def _replacement_of_value(sentence: Belief, values: Iterable[tuple[str, str, Belief]], when: When) -> str | None:
    """The value that replaced one of a sentence's `values`, each given with its slot and the URI of its quote.

    A sentence stands if it also gives a value of that slot which holds, or if a source said it after the change.
    """
    by_slot: dict[str, list[Belief]] = {}
    for slot, uri, value in values:
        if any(evidence.uri == uri for evidence in value.evidence):
            by_slot.setdefault(slot, []).append(value)
    replaced = [
        (span.last, span.by)
        for own in _none_holding(by_slot, when)
        for value in own
        for span in [span for span in value.spans if span.last < when.day][-1:]
        if span.by and not clearly_before(span.end, sentence.affirmed)
    ]
    return max(replaced)[1] if replaced and sentence.holds(when) else None


def _none_holding(by_slot: Mapping[str, list[Belief]], when: When) -> Iterable[list[Belief]]:
    return (own for own in by_slot.values() if not any(value.holds(when) for value in own))


def quoted_within(fact: str) -> str:
    """The Cypher condition that a fact has a quote in the sources of `$scope`."""
    return f"EXISTS {{ ({fact})-[:QUOTES]->(quoted) WHERE quoted.uri IN $scope }}"


def facts_within(graph: Graph, ids: Iterable[str]) -> set[str]:
    """Those of these statements that a source in the graph's scope makes."""
    if (scope := graph.narrowed()) is None:
        return set(ids)
    cypher = f"UNWIND $ids AS id MATCH (f:Fact {{uuid: $prefix + id}}) WHERE {quoted_within('f')} RETURN id"
    return {row["id"] for row in graph.read(cypher, ids=list(set(ids)), scope=scope)}


def _beliefs_in_scope(graph: Graph, ids: Collection[str], known_at: str | None) -> dict[str, Belief]:
    """What the sources in scope alone give of these facts and their relatives. Nothing is stored.

    A fact that none of them states is left out, so it neither replaces nor disputes one that they do state.
    """
    case, stored = load_case(graph, ids, known_at)
    scope = graph.scope or frozenset()
    claims = {
        id: replace(claim, quotes=quotes)
        for id, claim in case.claims.items()
        if id in stored and (quotes := tuple(quote for quote in claim.quotes if quote.uri in scope))
    }
    found = decide(Case(claims, case.sources, case.relations))
    # Where the rest of the graph has no say, the stored belief stands, since it alone replays exactly.
    for related in partition([*((id, [id]) for id in case.claims), *((a, [b]) for a, b in case.relations)]):
        if all(claims.get(id) == case.claims[id] for id in related & stored.keys()):
            found |= {id: stored[id] for id in related & stored.keys()}
    return found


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


def shifts(graph: Graph, start: str, end: str) -> list[Shift]:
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
    known, asked = held(graph, values, When()), slots.of_facts(graph, list(values))
    ends = sorted(
        (span.last, id) for id, one in known.items() for span in one.belief.spans if first - 1 <= span.last < last
    )
    passed: set[tuple[int, str]] = set()
    found: dict[str, Shift] = {}
    for day, id in ends:
        if (day, id) not in passed:
            heir, on, steps = _followed(known, id, day, last, passed)
            old, new = known[id], known.get(heir or "")
            sentences = old.text, new.text if new else None
            before, after = (values[id], values.get(heir or "")) if id in asked else sentences
            cited = (old.fact(When()), *([new.fact(When(end))] if new else []))
            shift = Shift(asked[id].question if id in asked else None, before, after, on, steps, cited)
            found.setdefault(f"{shift.question}{heir or id}", shift)
    quoted = {one.quote for shift in found.values() if shift.question for f in shift.facts for one in f.evidence}
    shifts = [one for one in found.values() if one.question or one.facts[0].evidence[0].quote not in quoted]
    return sorted(shifts, key=lambda one: (bool(one.question), bool(one.after), one.on or "", one.before), reverse=True)


def _followed(
    known: Mapping[str, Held], id: str, day: int, last: int, passed: set[tuple[int, str]]
) -> tuple[str | None, str | None, int]:
    """The fact that holds on the last day in place of this one, since when, and after how many steps."""
    heir: str | None = id
    on, steps = None, 0
    while heir is not None and heir in known:
        span = next((span for span in known[heir].belief.spans if span.last >= day), None)
        if span is None or span.last >= last:
            break
        passed.add((span.last, heir))
        heir, on, day, steps = span.by, span.end, span.last + 1, steps + 1
    return heir, on, steps


Past = Literal["superseded", "withdrawn", "ended", "retracted", "outdated"]


def why_past(cited: Sequence[str], facts: Mapping[str, Fact], when: When) -> Past | None:
    """Why a sentence that cites these facts no longer holds on the day asked about.

    One that also cites what replaced them, or the other source that did, tells of the change, and holds. `facts` must
    have the successors.
    """
    own = [facts[id] for id in cited if id in facts]
    holding = {fact.id for fact in own if not _ending(fact, when)}

    def uris(ids: Iterable[str]) -> set[str]:
        return {one.uri for id in ids for one in facts[id].evidence}

    def is_told(fact: Fact) -> bool:
        later = _successors(fact, facts)
        return bool(holding & later or (uris(holding) & uris(later)) - uris([fact.id]))

    return next((_ending(fact, when) for fact in own if fact.id not in holding and not is_told(fact)), None)


def _ending(fact: Fact, when: When) -> Past | None:
    if fact.status == "retracted":
        return fact.status
    if (
        fact.status != "current"
        and fact.status != "disputed"
        and Span(fact.valid_from, fact.valid_to, fact.status).last < when.day
    ):
        return fact.status
    return "outdated" if fact.outdated_by else None


def _successors(fact: Fact, facts: Mapping[str, Fact]) -> set[str]:
    found: set[str] = set()
    while (id := fact.outdated_by or fact.superseded_by) and id in facts and id not in found:
        found.add(id)
        fact = facts[id]
    return found
