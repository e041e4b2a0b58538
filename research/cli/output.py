"""What the commands print: facts, passages, changes, answers and verdicts, as text or as JSON.

Text from a source is never markup, and its control characters never get through.
"""

import dataclasses
import json
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.belief.beliefs import partition
from kg.records import TAG_MARKS, Evidence, Fact
from kg.text.dates import spell_date
from research.ui import counted, harmless

if TYPE_CHECKING:
    from kg.store.facts import Change, Shift
    from kg.store.slot_states import Value
    from research.answers.ask import Answer, Verdict
    from research.answers.upkeep import Moved, Watched
    from research.types import FoundPassage, Why

SHORT_ID = 8
_SIDES_SHOWN = 5
_RELATED_SHOWN = 8

_OTHERS_SHOWN = 5
_A_SCREENFUL = 10
_WIDTH = 100
_HEADINGS = {"disputed": "Against it", "earlier": "Earlier", "other": "Also found"}


def write(text: str) -> None:
    if text:
        sys.stdout.write(harmless(text) + "\n")


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def as_json(data: Any) -> str:
    """One line of ASCII, which every console can carry."""
    return json.dumps(data, default=_plain).replace("\x7f", "\\u007f")


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value) if isinstance(value, Path) else value.model_dump(mode="json")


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


def answer(found: "Answer") -> str:
    if found.answer is None:
        ended = [one for one in found.others if one.status != "current"][:1]
        return "\n\n".join(["Not known. `knowhen research` can look for it.", *_groups({"earlier": ended})])
    lead = found.facts[0]
    groups: dict[str, list[Value]] = {kind: [] for kind in _HEADINGS}
    for one in found.others:
        retired = one.status in ("superseded", "ended", "withdrawn") and _is_before(one, found)
        groups["disputed" if one.facts[0].id in lead.disputed_by else "earlier" if retired else "other"].append(one)
    notes = [
        "inferred" * found.inferred,
        counted(found.origins, "origin"),
        f"last seen {spell_date(found.last_seen)}" if found.last_seen else "undated",
    ]
    head = f"{found.value or 'See the passage'}  {TAG_MARKS[lead.tag]} {', '.join(filter(None, notes))}"
    if rivals := groups["disputed"]:
        against = f"{counted(sum(one.origins for one in rivals), 'origin')} for {counted(len(rivals), 'other value')}"
        against = f"{rivals[0].origins} for {rivals[0].value}" if len(rivals) == 1 else against
        head += f"\nSources disagree: {counted(found.origins, 'origin')} for this, {against}."
    return "\n\n".join([head, _quoted(lead, found.passage), *_groups(groups)])


def verdict(found: "Verdict") -> str:
    head = f"{found.verdict.capitalize()}."
    if found.last_held:
        head += f" It was last seen to hold on {spell_date(found.last_held)}."
    if found.replaced_by:
        since = f", first seen {spell_date(found.replaced_on)}" if found.replaced_on else ""
        head += f" Replaced by {found.replaced_by}{since}."
    sides = [
        f"{fact.text}  {counted(len({e.uri for e in fact.evidence}), 'source')}\n{_quoted(fact)}"
        for fact in found.facts
    ]
    return "\n\n".join([head, *sides[: 1 + _OTHERS_SHOWN], *_more(len(sides) - 1 - _OTHERS_SHOWN)])


def run_of_values(values: Sequence["Value"]) -> str:
    lines = [
        f"{one.first_seen or 'undated':<12}{one.last_seen or '':<12}{one.value}  [{one.facts[0].id[:SHORT_ID]}]\n"
        f"{'':<24}{_source(one.facts[0].evidence[0])}"
        for one in values
    ]
    return "\n".join([f"{'First seen':<12}{'Last seen':<12}Value", *lines]) if lines else ""


def shifts(found: Sequence["Shift"]) -> str:
    lines = []
    for one in found[:_A_SCREENFUL]:
        steps = f", in {one.steps} steps" if one.steps > 1 else ""
        after = one.after or "no longer holds"
        told = f"{one.question}\n{'':<12}{one.before} → {after}" if one.question else f"{one.before}\n{'':<10}→ {after}"
        lines.append(f"{one.on or 'undated':<12}{told}{steps}  [{one.facts[-1].id[:SHORT_ID]}]")
    return "\n".join([*lines, *_more(len(found) - _A_SCREENFUL)])


def watched(found: Iterable["Watched"]) -> str:
    return "\n".join(
        f"{one.id[:SHORT_ID]}  {one.question}\n{'':<10}{one.value or 'not known'}"
        + (" (disputed)" if one.state == "disputed" else "")
        + (f", last seen {spell_date(one.last_seen)}" if one.last_seen else "")
        for one in found
    )


def moved(found: Iterable["Moved"]) -> list[str]:
    lines = []
    for one in found:
        change = f"{one.before or 'not known'} → {one.after or 'not known'}" if one.before != one.after else one.after
        disputed = " (now disputed)" if one.state == "disputed" else " (no longer disputed)" * (one.before == one.after)
        word = f"\n{_indented(f'“{one.evidence.quote}”')}\n  {_source(one.evidence)}" if one.evidence else ""
        lines.append(f"Watched: {one.question}\n  {change}{disputed}{word}")
    return lines


def _is_before(one: "Value", found: "Answer") -> bool:
    return not (one.first_seen and found.last_seen) or one.first_seen <= found.last_seen


def _groups(groups: dict[str, list["Value"]]) -> list[str]:
    parts = []
    for kind, values in groups.items():
        most = _OTHERS_SHOWN if kind != "other" else 2
        lines = [_other(one, quote=kind == "disputed") for one in values[:most]]
        parts += ["\n".join([_HEADINGS[kind], *lines, *_more(len(values) - most)])] if values else []
    return parts


def _other(one: "Value", *, quote: bool) -> str:
    seen = " to ".join(map(spell_date, dict.fromkeys(filter(None, (one.first_seen, one.last_seen)))))
    notes = [f"seen {seen}" if seen else "undated", counted(one.origins, "origin")]
    notes += [f"replaced by {one.replaced_by}"] if one.replaced_by and not quote else []
    fact = one.facts[0]
    below = _quoted(fact) if quote else f"  {_source(fact.evidence[0])} [{fact.id[:SHORT_ID]}]"
    return f"  {one.value} ({'; '.join(notes)})\n{textwrap.indent(below, '  ')}"


def _quoted(fact: Fact, passage: str | None = None) -> str:
    evidence = fact.evidence[0]
    return (
        f"{_indented(f'“{passage or evidence.quote}”')}\n  {_source(evidence)} [{fact.id[:SHORT_ID]}]\n  {evidence.uri}"
    )


def _source(evidence: Evidence) -> str:
    where = " › ".join(dict.fromkeys(filter(None, [evidence.title, *evidence.section[-2:]]))) or evidence.uri
    page = f", p. {evidence.page}" if evidence.page else ""
    return f"{where}{page}, {spell_date(evidence.published) if evidence.published else 'undated'}"


def _indented(text: str) -> str:
    lines = (textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="  ") for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def _more(count: int) -> list[str]:
    return [f"  and {count:,} more; --json has them all"] if count > 0 else []
