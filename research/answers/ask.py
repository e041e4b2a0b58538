"""`ask` and `verify`: a filled slot as a short answer, or as a verdict on a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Fact
from kg.search.slot_search import ACROSS_TIME
from kg.store import slot_values, slots
from kg.store.slot_states import Entry, Filled, State, Value
from kg.store.slots import YES, Slot
from kg.text.dates import spell_date
from kg.text.figures import figures, unbacked_figure
from kg.text.words import words
from research.answers import out_of_scope
from research.answers.filler import Filler
from research.ingest import Memory
from research.language.questions import claim_slot, open_questions
from research.language.quotations import around
from research.language.short_values import LONGEST_VALUE, kind, same_value
from research.minds import factory
from research.minds.protocol import Sheet
from research.models import Models
from research.ui import Progress

_ASSISTANT = "assistant"
"""The name under which a slot remembers what the user's assistant has read."""
_LONGEST = 400
_OTHERS_NAMED = 3
_RIVALS_CITED = 20
_AROUND, _LEAD = 700, 60


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str | None
    """At most 400 characters: the value, its quote and what else was found. None if nothing answers."""
    facts: tuple[Fact, ...]
    """The first gives `value`. In a dispute, the other sides follow."""
    value: str | None = None
    """A few words, or None where only the passage will do."""
    state: State = "unknown"
    others: tuple[Value, ...] = ()
    """Rival, earlier and less likely values."""
    origins: int = 0
    last_seen: str | None = None
    passage: str | None = None
    """The quote, among its neighbouring sentences where the value alone says too little."""
    inferred: bool = False
    """The value was worked out from its quotes, which do not state it."""


def answer(memory: Memory, question: str, when: When, progress: Progress) -> Answer:
    """The steps of `Knowhen.ask`: find or make the question's slot, fill it, and word the result."""
    if not memory.graph.exists():
        return Answer(None, ())
    filler = _filler(memory, when)
    slot = filler.slot(question)
    out_of_scope.look(memory, slot, when)
    found = answer_of(filler.fill(slot, when))
    if remark := out_of_scope.remark(memory.graph, [fact.id for fact in found.facts], when, "leaving out `--docs`"):
        progress.say(remark)
    return found


def values(memory: Memory, question: str, when: When) -> list[Value]:
    """The values that have answered a question, oldest first. If none is dated, the best one."""
    if not memory.graph.exists():
        return []
    filler = _filler(memory, when)
    filled = filler.fill(filler.slot(question), when, ACROSS_TIME)
    return list(filled.run) or [one.value for one in filled.entries[:1]]


def _filler(memory: Memory, when: When) -> Filler:
    """A question about what was known at an earlier time stores nothing."""
    return Filler(memory, stores=when.known_at is None)


def answer_of(filled: Filled) -> Answer:
    """A filled slot as a short answer: the value, its quote, and the earlier and rival values."""
    others = tuple(one.value for one in filled.others)
    if (lead := filled.lead) is None:
        return Answer(None, (), others=others)
    shown = lead.sightings[0]
    together = [lead, *filled.companions]
    value = ", ".join(one.value.value for one in together)
    value = value if len(words(value)) <= LONGEST_VALUE else lead.value.value
    return Answer(
        _text(filled, lead, value),
        tuple(one.fact for one in (*together, *filled.rivals[:_RIVALS_CITED])),
        value if len(words(value)) <= LONGEST_VALUE else None,
        filled.state,
        tuple(one.value for one in filled.others if one not in together),
        lead.value.origins,
        lead.value.last_seen,
        around(shown, _AROUND if shown.fill.unsure or kind(value) == "words" else len(shown.quote) + _LEAD),
        shown.fill.inferred,
    )


def _tally(filled: Filled) -> str:
    """How the origins divide: "Yes, by 4 origins to 3" or "5 values from 12 origins"."""
    sides = [one.value for one in (*filled.entries[:1], *filled.rivals)]
    if filled.slot.shape == "yes_no":
        return " and ".join(f"{side.origins} for {side.value.lower()}" for side in sides)
    return f"{len(sides)} values from {sum(side.origins for side in sides)} origins"


def _text(filled: Filled, lead: Entry, value: str) -> str:
    shown = lead.sightings[0]
    date = f" ({spell_date(shown.seen)})" if shown.seen else ""
    head = f"{value}. " if len(words(value)) <= LONGEST_VALUE and len(value) < _LONGEST // 3 else ""
    if filled.state == "disputed":
        head = f"Sources disagree: {_tally(filled)}. {head}"
        tail = _named(" Against it: ", filled.rivals if filled.slot.shape != "yes_no" else ())
    else:
        close = [one for one in filled.others if one.value.status == "current" and one not in filled.companions]
        tail = _named(" Also found: ", close if filled.slot.shape != "yes_no" and not shown.passage.revised else ())
    room = _LONGEST - len(head) - len(date) - 2
    tail = tail if len(tail) <= max(room - len(shown.quote), room // 3) else ""
    return f"{head}“{' '.join(around(shown, room - len(tail)).split())}”{date}{tail}"


def _named(opening: str, entries: Sequence[Entry]) -> str:
    short = [one.value.value for one in entries if len(words(one.value.value)) <= LONGEST_VALUE]
    more = f" and {len(short) - _OTHERS_NAMED} more" if len(short) > _OTHERS_NAMED else ""
    return f"{opening}{'; '.join(short[:_OTHERS_NAMED])}{more}." if short else ""


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: tuple[Fact, ...]
    """The one that decides comes first."""
    last_held: str | None = None
    """For a claim that once held, the last date on which it was seen to."""
    replaced_by: str | None = None
    replaced_on: str | None = None
    """When the value that replaced it was first seen."""


def verify(memory: Memory, claim: str, when: When) -> Verdict:
    """The claim is asked as a yes/no slot. The value that it gives makes a second slot, which shows any later value."""
    if not memory.graph.exists():
        return Verdict("unknown", ())
    filler = _filler(memory, when)
    slot = filler.slot(claim_slot(claim).question)
    sides = filler.fill(slot, when)
    verdict = _of_sides(sides)
    is_affirmed = any(one.value.value == YES for one in sides.entries)
    for filled, claimed, value in _values(slot, sides, filler, when):
        lead = filled.lead
        if lead and lead is not claimed and figures(value) and not unbacked_figure(value, lead.value.value):
            return Verdict("supported", (lead.fact,)) if is_affirmed else verdict  # "Over 200" still holds at 800.
        if (other := _against(filled, claimed)) and (is_affirmed or other.verdict == "contradicted"):
            return other
    return verdict


def _of_sides(sides: Filled) -> Verdict:
    once = next((one for one in sides.others if one.value.value == YES and not one.holds), None)
    last_held = once.value.last_seen if once else None
    if (lead := sides.lead) is None:
        return Verdict("contradicted", (once.fact,), last_held) if once else Verdict("unknown", ())
    if sides.state == "disputed":
        return Verdict("disputed", (lead.fact, *(one.fact for one in sides.rivals)))
    if lead.value.value == YES:
        return Verdict("supported", (lead.fact,))
    facts = (lead.fact, once.fact) if once else (lead.fact,)
    return Verdict("contradicted", facts, last_held, None, lead.value.first_seen if once else None)


def _values(slot: Slot, sides: Filled, filler: Filler, when: When) -> Iterator[tuple[Filled, Entry, str]]:
    """The slots of which the claim gives a value. A text that states the claim says nothing of what came later."""
    if not slot.changeable or not any(one.value.last_seen for one in sides.entries):
        return
    opened = [(question, slot.claim) for question in slot.wordings[:1] if question.endswith("?")]
    for question, value in opened or ([] if slot.wordings else open_questions(slot.claim)):
        filled = filler.fill(filler.slot(question), when)
        if claimed := next((one for one in filled.entries if same_value(one.value.value, value)), None):
            yield filled, claimed, value


def _against(filled: Filled, claimed: Entry) -> Verdict | None:
    lead = filled.lead
    if not claimed.holds and claimed is not lead:
        facts = (lead.fact, claimed.fact) if lead else (claimed.fact,)
        heir = next((one for one in filled.entries if one.fact.id == claimed.fact.superseded_by), lead)
        replaced = (heir.value.value, heir.value.first_seen) if heir else (None, None)
        return Verdict("contradicted", facts, claimed.value.last_seen, *replaced)
    rivals = [one.fact for one in filled.entries if one.fact.id in claimed.fact.disputed_by]
    return Verdict("disputed", (claimed.fact, *rivals[:_RIVALS_CITED])) if rivals else None


class Handover:
    """`ask` in two steps, with the user's assistant as the reader: hand it a `sheet`, and `take` its reply."""

    def __init__(self, graph: Graph, models: Models) -> None:
        self._graph, self._mind = graph, factory.assistant_mind(models)
        self._filler = Filler(Memory(graph, models, lambda: self._mind, {}, Progress()))

    def sheet(self, question: str, when: When, *, changeable: bool | None, wordings: Sequence[str]) -> Sheet:
        """`changeable` and `wordings` count only if the graph has no slot for the question yet."""
        made = self._mind.worded_slot(question, changeable, wordings) if wordings or changeable is not None else None
        slot = self._filler.slot(question, made=made)
        # The local reader goes first. Otherwise the next `ask` would add its guesses, and judge them all anew.
        self._filler.fill(slot, when)
        unread = [one.passage.excerpt for one in self._filler.unread(slot, when)]
        known = slot_values.sightings(self._graph, slots.readings(self._graph, slot))
        return self._mind.sheet(slot, when, unread, known)

    def take(self, sheet: Sheet, reply: dict[str, Any]) -> Answer:
        """A passage is read only once for a slot, so nothing is kept unless the whole reply passes."""
        return answer_of(self._filler.accept(sheet.slot, _ASSISTANT, self._mind.take(sheet, reply), sheet.when))
