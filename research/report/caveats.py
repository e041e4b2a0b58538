"""Which of a model's sentences need no warning, though they cite a fact that was replaced or is disputed.

A quote says many things, and a sentence may take from it only what still holds, or tell the dispute itself. The rules
in `notes.py` know only the plainest English signs of that. What they leave in doubt is put to the model.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kg.belief.beliefs import When
from kg.store.facts import why_past
from kg.trail import Draft, Sentence
from research.language.questions import is_past
from research.minds.protocol import Dossier, Reword
from research.report.notes import is_dated
from research.threads import side_by_side


class _Unit(NamedTuple):
    """A sentence or a table's row, with what a reader sees around it."""

    text: str
    sentences: Sequence[Sentence]
    around: str
    is_past: bool


def histories(draft: Draft, dossier: Dossier, reword: Reword, at_once: int) -> set[Sentence]:
    """Those that tell of a replaced fact as past."""
    facts, when = dossier.facts, When(dossier.as_of)
    later = {
        one: [
            f"Later: {facts[id].text}"
            for old in one.facts
            if (id := facts[old].outdated_by or facts[old].superseded_by or "") in facts
        ]
        for one in draft.sentences()
        if why_past(one.facts, facts, when) not in (None, "retracted")
    }
    units = [one for one in _units(draft) if not one.is_past]
    return _upheld(units, later, "the quotes are out of date", dossier, reword, at_once)


def impartial(draft: Draft, dossier: Dossier, reword: Reword, at_once: int) -> set[Sentence]:
    """Those that take no side in a dispute."""
    facts = dossier.facts
    rivals = {
        one: [f"Rival: {facts[id].evidence[0].quote}" for id in ids if id in facts]
        for one in draft.sentences()
        if (ids := [id for own in one.facts for id in facts[own].disputed_by])
    }
    return _upheld(list(_units(draft)), rivals, "the quotes are disputed", dossier, reword, at_once)


def _upheld(
    units: Sequence[_Unit],
    against: Mapping[Sentence, Sequence[str]],
    problem: str,
    dossier: Dossier,
    reword: Reword,
    at_once: int,
) -> set[Sentence]:
    doubted = {
        unit.text: (own, unit.around) for unit in units if (own := [one for one in unit.sentences if one in against])
    }

    def stands(text: str) -> bool:
        own, around = doubted[text]
        cited = (dossier.facts[id].evidence[0].quote for one in own for id in one.facts)
        quotes = [*cited, f"Context: {around}", *(other for one in own for other in against[one])]
        return reword(text, list(dict.fromkeys(quotes)), problem) == text

    verdicts = side_by_side(stands, list(doubted), at_once)
    return {one for (own, _), verdict in zip(doubted.values(), verdicts, strict=True) if verdict for one in own}


def _units(draft: Draft) -> Iterator[_Unit]:
    for section in draft.sections:
        for block in section.blocks:
            under = f"Under the heading {block.title or section.heading!r}"
            for row in block.rows:
                if block.kind == "table":
                    yield _Unit(
                        _line(row), row, f"{under}, it is a row of a table of {_line(block.rows[0])}", is_dated(row)
                    )
                else:
                    around = f"{under}, the report says: {' '.join(one.text for one in row)}"
                    yield from (_Unit(one.text, [one], around, is_past(one.text)) for one in row)


def _line(row: Sequence[Sentence]) -> str:
    return " | ".join(cell.text for cell in row)
