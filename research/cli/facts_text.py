"""Facts, passages and changes as text for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kg.belief.evidence import partition
from kg.records import TAG_MARKS, Evidence, Fact

if TYPE_CHECKING:
    from kg.store.facts import Change
    from research.types import FoundPassage, Why

SHORT_ID = 8
_SIDES_SHOWN = 5
_RELATED_SHOWN = 8


def period(start: str | None, end: str | None) -> str:
    if start and end:
        return f"{start} to {end}"
    return f"from {start}" if start else f"until {end}" if end else "undated"


def moment(stamp: str) -> str:
    return stamp[:19] + "Z"


def fact(one: Fact, *, quotes: bool = False, sides: int = 0) -> str:
    notes = [one.id[:SHORT_ID], one.status, period(one.valid_from, one.valid_to), f"confidence {one.confidence:.2f}"]
    if one.superseded_by:
        notes.append(f"replaced by {one.superseded_by[:SHORT_ID]}")
    if one.outdated_by:
        notes[1] = f"out of date, see {one.outdated_by[:SHORT_ID]}"
    if len(one.disputed_by) > _SIDES_SHOWN:
        notes.append(f"one of {sides:,} sides" if sides else f"against {len(one.disputed_by)} or more others")
    elif one.disputed_by:
        notes.append("against " + ", ".join(id[:SHORT_ID] for id in one.disputed_by))
    lines = [f"{TAG_MARKS[one.tag]:<2} {one.text}", "   " + " · ".join(notes)]
    if quotes:
        lines += [f'   "{evidence.quote}"\n     {_place(evidence)}' for evidence in one.evidence]
    else:
        others = len({evidence.uri for evidence in one.evidence}) - 1
        lines.append(f"   {_place(one.evidence[0])}" + (f" and {others} more" if others else ""))
    return "\n".join(lines)


def facts(some: Sequence[Fact], otherwise: str = "", *, quotes: bool = False) -> str:
    return "\n\n".join(fact(one, quotes=quotes) for one in some) or otherwise


def listing(some: Sequence[Fact], otherwise: str) -> str:
    """Like `facts`, but of a dispute with many sides only the best attested are shown."""
    many = {one.id: one for one in some if len(one.disputed_by) > 2 * _SIDES_SHOWN}
    disputes = partition((id, [id, *one.disputed_by]) for id, one in many.items())
    dispute_of = {id: dispute for dispute in disputes for id in dispute}
    blocks = []
    for one in some:
        if one.id not in many:
            blocks.append(fact(one))
        elif dispute := dispute_of[one.id]:
            sides = sorted((many[id] for id in dispute), key=lambda side: (-side.confidence, side.text))
            blocks += [fact(side, sides=len({*dispute, *side.disputed_by})) for side in sides[:_SIDES_SHOWN]]
            if rest := sides[_SIDES_SHOWN:]:
                sources = len({evidence.uri for side in rest for evidence in side.evidence})
                blocks.append(f"…  {len(rest):,} more sides of this dispute, from {sources:,} sources. --json has all.")
            dispute.clear()
    return "\n\n".join(blocks) or otherwise


def passages(found: Iterable["FoundPassage"]) -> str:
    return "\n\n".join(
        f"{' › '.join(filter(None, [one.title, *one.section]))}{f', p. {one.page}' if one.page else ''}\n"
        f"{one.uri} (score {one.score:.2f})\n{one.text}".lstrip("\n")
        for one in found
    )


def timeline(entries: Iterable[Fact]) -> str:
    return "\n".join(
        f"{period(one.valid_from, one.valid_to):<25}{TAG_MARKS[one.tag]:<2} {one.text} [{one.id[:SHORT_ID]}]"
        for one in entries
    )


def changes(some: Iterable["Change"]) -> str:
    return "\n".join(
        f"{moment(one.recorded_at)}  {one.fact[:SHORT_ID]}  {_move(one)}\n   {one.text}\n   {_reason(one)}"
        for one in some
    )


def why(found: "Why") -> str:
    history = [
        f"  {moment(one.recorded_at)}  {_move(one)}, {period(one.valid_from, one.valid_to)}, "
        f"confidence {one.confidence:.2f}\n     {_reason(one)}"
        for one in found.history
    ]
    parts = [fact(found.fact, quotes=True, sides=found.sides), "\n".join(["History", *history])]
    if found.related:
        shown = found.related[:_RELATED_SHOWN]
        sides = [found.sides * (one.id in found.fact.disputed_by) for one in shown]
        parts.append("Related\n" + "\n\n".join(fact(one, sides=n) for one, n in zip(shown, sides, strict=True)))
    if (more := max(len(found.related), found.sides - 1) - _RELATED_SHOWN) > 0:
        parts.append(f"…  and {more:,} more. `knowhen facts --all --json` has all.")
    return "\n\n".join(parts)


def _place(evidence: Evidence) -> str:
    page = evidence.page and f"p. {evidence.page}"
    return ", ".join(filter(None, [evidence.title, evidence.published, page or None, evidence.uri]))


def _move(change: "Change") -> str:
    if change.previous is None:
        return f"new, {change.status}"
    return f"still {change.status}" if change.previous == change.status else f"{change.previous} → {change.status}"


def _reason(change: "Change") -> str:
    return change.reason + (f" (fact {change.cause[:SHORT_ID]})" if change.cause else "")
