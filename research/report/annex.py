"""The sections that code adds to any draft: what changed, and what is in dispute."""

from collections.abc import Mapping

from kg.dates import spell_date
from kg.records import Fact
from kg.trail import Block, Draft, Section, Sentence
from research.minds.protocol import Dossier

CHANGED = "What changed"
DISPUTED = "In dispute"
ANNEXES = (CHANGED, DISPUTED)

_MOST_STEPS = 8


def extended(draft: Draft, dossier: Dossier) -> Draft:
    cited = [dossier.facts[id] for id in draft.cited()]
    annexes = [
        Section(heading=heading, blocks=blocks)
        for heading, blocks in ((CHANGED, _changes(cited, dossier)), (DISPUTED, _disputes(cited, dossier.facts)))
        if blocks
    ]
    return draft.model_copy(update={"sections": (*draft.sections, *annexes)})


def _changes(cited: list[Fact], dossier: Dossier) -> tuple[Block, ...]:
    """A table for each value that replaced another, oldest first."""
    tables, shown = [], set[str]()
    for fact in cited:
        chain = [one for one in _lineage(fact, dossier.facts) if not _is_later(one, dossier.as_of)]
        if len(chain) > 1 and fact.id not in shown:
            shown |= {one.id for one in chain}
            rows = [
                (_date(one.valid_from, "unknown"), _until(one, dossier.as_of), Sentence(text=one.text, facts=(one.id,)))
                for one in chain[-_MOST_STEPS:]
            ]
            header = tuple(Sentence(text=text) for text in ("From", "Until", "What held"))
            tables.append(Block(kind="table", rows=(header, *rows)))
    return tuple(tables)


def _lineage(fact: Fact, facts: Mapping[str, Fact]) -> list[Fact]:
    chain = {fact.id: fact}
    while joined := [
        other
        for other in facts.values()
        if other.id not in chain
        and (other.superseded_by in chain or any(one.superseded_by == other.id for one in chain.values()))
    ]:
        chain |= {other.id: other for other in joined}
    return sorted(chain.values(), key=lambda one: (one.valid_to or "9999", one.valid_from or "", one.id))


def _is_later(fact: Fact, as_of: str | None) -> bool:
    return bool(as_of and fact.valid_from and fact.valid_from[: len(as_of)] > as_of)


def _date(when: str | None, otherwise: str) -> Sentence:
    return Sentence(text=spell_date(when) if when else otherwise)


def _until(fact: Fact, as_of: str | None) -> Sentence:
    return _date(fact.valid_to, "now" if fact.status in ("current", "disputed") else "unknown")


def _disputes(cited: list[Fact], facts: Mapping[str, Fact]) -> tuple[Block, ...]:
    """A list for each dispute, with a side on each row."""
    sides = dict.fromkeys(tuple(sorted((fact.id, *fact.disputed_by))) for fact in cited if fact.disputed_by)
    return tuple(
        Block(kind="list", rows=tuple((Sentence(text=facts[id].text, facts=(id,)),) for id in ids)) for ids in sides
    )
