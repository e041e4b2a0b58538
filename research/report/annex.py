"""The sections that code adds to any draft: what changed, and what is in dispute."""

from collections.abc import Iterator, Mapping
from textwrap import shorten

from kg.records import Fact
from kg.store.slot_states import Filled
from kg.text.dates import spell_date
from kg.text.values import dates
from kg.trail import Block, Draft, Section, Sentence
from research.language import quotations
from research.language.periods import start_of
from research.language.questions import core
from research.language.short_values import is_phrase
from research.minds.protocol import Dossier
from research.ui import counted

CHANGED = "What changed"
DISPUTED = "In dispute"
ANNEXES = (CHANGED, DISPUTED)

_MOST_STEPS = 8
_MOST_VALUES = 30
_NEARLY_ALL = 0.8
"""A value that held for long stands in many passages, and a writer may have cited another than the slot read."""


def extended(draft: Draft, dossier: Dossier, *, early: bool = False) -> Draft:
    """With `early`, what changed comes right after the answer. If the writer folded their detail, it is folded too.

    So are the disputes, if the writer took no side in any.
    """
    cited = [dossier.facts[id] for id in draft.cited()]
    stated = {fact.id for fact in cited}
    slots = {one.slot.id: one for some in dossier.slots.values() for one in some}.values()
    runs = [one for one in slots if any(entry.fact.id in stated for entry in one.entries) and _has_changed(one)]
    values = {entry.fact.id for one in slots for entry in one.entries}
    told = {one.quote for filled in runs for value in filled.run for one in value.facts[0].evidence}
    runs = runs if early else [one for one in runs if not _is_told(one, draft, cited)]
    sentences = [fact for fact in cited if fact.id not in values and fact.evidence[0].quote not in told]
    tables = (_of_slot(one, start_of(dossier.brief.questions[0].text)) for one in runs)
    is_layered = any(section.folded for section in draft.sections)
    sides = [one.impartial for one in draft.sentences() if any(dossier.facts[id].disputed_by for id in one.facts)]
    folded = {CHANGED: is_layered, DISPUTED: bool(sides) and all(sides)}
    changed, disputed = (
        (Section(heading=heading, blocks=blocks, folded=folded[heading]),) if blocks else ()
        for heading, blocks in (
            (
                CHANGED,
                (
                    *(one for one in tables if early or len(one.rows) > 2),
                    *_of_sentences(sentences, dossier),
                ),
            ),
            (DISPUTED, _disputes(cited, dossier)),
        )
    )
    at = 1 if early else len(draft.sections)
    return draft.model_copy(update={"sections": (*draft.sections[:at], *changed, *draft.sections[at:], *disputed)})


def _has_changed(filled: Filled) -> bool:
    """Phrases that the local reader cut from different sentences make no run of values, nor do its yes and no."""
    if filled.is_guessed and filled.slot.shape == "yes_no":
        return False
    phrases = sum(is_phrase(value.value) for value in filled.run) if filled.is_guessed else 0
    if filled.slot.shape == "date" and all(_is_own_date(value.value, value.last_seen) for value in filled.run):
        return False
    return filled.slot.single and 2 * phrases < len(filled.run) and any(value.replaced_by for value in filled.run)


def _is_own_date(value: str, seen: str | None) -> bool:
    """As for "When was the latest meeting?", whose values are only the dates of their documents."""
    return any(one.when == seen for one in dates(value))


def _is_told(filled: Filled, draft: Draft, cited: list[Fact]) -> bool:
    """Whether the draft has a table of its own, and cites a passage for nearly every value of the slot."""
    passages = {one.passage for fact in cited for one in fact.evidence}
    has_table = any(block.kind == "table" for section in draft.sections for block in section.blocks)
    told = sum(any(one.passage in passages for one in value.facts[0].evidence) for value in filled.run)
    return has_table and told >= _NEARLY_ALL * len(filled.run)


def _of_slot(filled: Filled, start: str) -> Block:
    """Someone else may have held the place in between, so the next value's start is never given as this one's end."""
    lead = filled.lead and filled.lead.fact.id
    run = [value for value in filled.run if value.replaced_by or value.status == "ended" or value.facts[0].id == lead]
    run = run[max(sum((value.first_seen or "") < start for value in run) - 1, 0) :][-_MOST_VALUES:]
    rows = [
        (
            Sentence(text=value.value, facts=(value.facts[0].id,)),
            _date(value.first_seen, "undated"),
            _date(value.last_seen, "undated"),
            Sentence(text=value.replaced_by or "—"),
        )
        for value in run
    ]
    header = tuple(Sentence(text=text) for text in ("Value", "First seen", "Last seen", "Replaced by"))
    return Block(kind="table", rows=(header, *rows), title=core(filled.slot.question))


def _of_sentences(cited: list[Fact], dossier: Dossier) -> Iterator[Block]:
    """A table for each sentence that replaced another, oldest first."""
    shown = set[str]()
    for fact in cited:
        chain = [one for one in _lineage(fact, dossier.facts) if not _is_later(one, dossier.as_of)]
        if len(chain) > 1 and fact.id not in shown:
            shown |= {one.id for one in chain}
            rows = [
                (Sentence(text=one.text, facts=(one.id,)), _date(one.valid_from, "undated"), _last_seen(one))
                for one in chain[-_MOST_STEPS:]
            ]
            header = tuple(Sentence(text=text) for text in ("What was said", "First seen", "Last seen"))
            yield Block(
                kind="table", rows=(header, *rows), title=f"Up to “{shorten(chain[-1].text, 80, placeholder='…')}”"
            )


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


def _last_seen(fact: Fact) -> Sentence:
    return _date(max((one.published for one in fact.evidence if one.published), default=None), "undated")


def _disputes(cited: list[Fact], dossier: Dossier) -> tuple[Block, ...]:
    """A list for each dispute, with a side on each row."""
    filled = [one for some in dossier.slots.values() for one in some]
    values = {entry.fact.id: (one.slot.question, entry.value) for one in filled for entry in one.entries}

    def side(fact: Fact) -> Sentence:
        if fact.id not in values:
            return Sentence(text=fact.text, facts=(fact.id,))
        value = values[fact.id][1]
        frame = f"{value.value} ({counted(value.origins, 'origin')})"
        return quotations.sentence([fact], fact.evidence[0].quote, frame)

    disputes: list[dict[str, None]] = []
    for fact in (one for one in cited if one.disputed_by):
        sides = dict.fromkeys((fact.id, *fact.disputed_by))
        if known := next((one for one in disputes if fact.id in values and one.keys() & sides), None):
            known |= sides
        elif sides not in disputes:
            disputes.append(sides)
    return tuple(
        Block(
            kind="list",
            rows=tuple((side(dossier.facts[id]),) for id in list(sides)[:_MOST_STEPS]),
            title=next((values[id][0] for id in sides if id in values), ""),
        )
        for sides in disputes
    )
