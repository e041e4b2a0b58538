"""Whether a model's sentence that rests on a replaced fact tells of the past, or would pass for the present.

The rules in `notes.py` know only the plainest English signs of that. What they leave in doubt is put to the model.
"""

from collections.abc import Iterator, Sequence

from kg.belief.beliefs import When
from kg.store.facts import why_past
from kg.trail import Draft, Sentence
from research.language.questions import is_past
from research.minds.protocol import Dossier, Reword
from research.report.notes import is_dated
from research.threads import side_by_side


def histories(draft: Draft, dossier: Dossier, reword: Reword, at_once: int) -> set[Sentence]:
    """The sentences that need no mark, though what they cite no longer holds."""
    facts, when = dossier.facts, When(dossier.as_of)
    doubted = {
        text: (stale, around)
        for text, own, around in _units(draft)
        if (stale := [one for one in own if why_past(one.facts, facts, when) not in (None, "retracted")])
    }

    def stands(text: str) -> bool:
        stale, around = doubted[text]
        cited = [facts[id] for one in stale for id in one.facts]
        later = (facts[id].text for one in cited if (id := one.outdated_by or one.superseded_by or "") in facts)
        quotes = [*(one.evidence[0].quote for one in cited), f"Context: {around}", *(f"Later: {one}" for one in later)]
        return reword(text, list(dict.fromkeys(quotes)), "the quotes are out of date") == text

    verdicts = side_by_side(stands, list(doubted), at_once)
    return {one for (stale, _), verdict in zip(doubted.values(), verdicts, strict=True) if verdict for one in stale}


def _units(draft: Draft) -> Iterator[tuple[str, Sequence[Sentence], str]]:
    """Each sentence or table row that may be in the present, with what a reader sees around it."""
    for section in draft.sections:
        for block in section.blocks:
            under = f"Under the heading {block.title or section.heading!r}"
            for row in block.rows:
                if block.kind != "table":
                    around = f"{under}, the report says: {' '.join(one.text for one in row)}"
                    yield from ((one.text, [one], around) for one in row if not is_past(one.text))
                elif not is_dated(row):
                    yield _line(row), row, f"{under}, it is a row of a table of {_line(block.rows[0])}"


def _line(row: Sequence[Sentence]) -> str:
    return " | ".join(cell.text for cell in row)
