"""How a slot stands on a given day: the value that leads, and the earlier and rival ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.journal import Journal
from kg.records import Fact, Status
from kg.store import slot_values, slots
from kg.store.facts import Held, are_sides
from kg.store.slot_values import LEADING, Sighting, Verdicts, value_id
from kg.store.slots import Slot
from kg.text.dates import first_day, last_day
from kg.trail import Brief, Question, Search

State = Literal["settled", "changed", "disputed", "unknown"]

_PLAIN = 0.9
"""The weight that a yes or a no needs to lead by being the newest."""


@dataclass(frozen=True, slots=True)
class Value:
    """One value of a slot. Its end is known only as far as the evidence goes: it was last seen, and then replaced."""

    value: str
    status: Status
    first_seen: str | None
    last_seen: str | None
    origins: int
    facts: tuple[Fact, ...]
    replaced_by: str | None = None
    """The next value that is known. Another may have held in between."""


@dataclass(frozen=True)
class Entry:
    """One value of a slot, with its sightings."""

    value: Value
    sightings: tuple[Sighting, ...]
    """The one to show comes first."""
    weight: float
    """That of its best sighting."""
    holds: bool
    """On the day asked about."""

    @property
    def fact(self) -> Fact:
        return self.value.facts[0]


@dataclass(frozen=True)
class Filled:
    """A slot with its values, as they stand on one day."""

    slot: Slot
    state: State = "unknown"
    lead: Entry | None = None
    others: tuple[Entry, ...] = ()
    """Rivals first, then the others; the newest or the best attested first."""
    run: tuple[Value, ...] = ()
    """The values that have led, oldest first. One that came back stands twice."""

    @property
    def entries(self) -> tuple[Entry, ...]:
        return (self.lead, *self.others) if self.lead else self.others

    @property
    def is_guessed(self) -> bool:
        """Whether only the local mind has read its values."""
        return all(one.fill.score is not None for entry in self.entries for one in entry.sightings)

    @property
    def companions(self) -> tuple[Entry, ...]:
        """Where there can be several values at once, those that hold beside the lead."""
        if self.slot.single or self.lead is None:
            return ()
        seen = self.lead.value.last_seen
        sure = (one for one in self.others if one.holds and one.weight >= 1 and one not in self.rivals)
        return tuple(one for one in sure if not self.slot.changeable or one.value.last_seen == seen)

    @property
    def rivals(self) -> tuple[Entry, ...]:
        return tuple(one for one in self.others if self.lead and are_sides(self.lead.fact, one.fact))


_Weighed = tuple[Sighting, float]


def stored(graph: Graph, slot: Slot, when: When) -> Filled:
    """The slot as it was last judged. Nothing is read, and no model is needed."""
    verdicts = slot_values.stored(graph, slot)
    sightings = slot_values.sightings(graph, slots.readings(graph, slot), when.known_at)
    return filled(slot, sightings, verdicts, slot_values.held(graph, verdicts, when), when)


def filled(
    slot: Slot, sightings: Sequence[Sighting], verdicts: Verdicts, held: Mapping[str, Held], when: When
) -> Filled:
    own: dict[str, list[_Weighed]] = {}
    for one in sightings:
        id = value_id(slot, one)
        weight = verdicts.weights.get((id, one.passage.excerpt.id), 0)
        if weight and id in held and held[id].belief.spans and _begun(one, when):
            own.setdefault(held[id].id, []).append((one, weight))
    beliefs = {one.id: one for one in held.values()}
    for some in own.values():
        some.sort(key=lambda pair: _precedence(slot, pair[0], pair[1], when), reverse=True)
    names = {id: _spelling(slot, some) for id, some in own.items()}
    entries = {id: _entry(names[id], some, beliefs[id], names, when) for id, some in own.items()}

    def support(id: str) -> float:
        return sum(weight**2 for weight in {one.passage.excerpt.uri: w for one, w in reversed(own[id])}.values())

    def rank(id: str) -> tuple[object, ...]:
        leads, newest, weight = _precedence(slot, *own[id][0], when)
        return leads, newest, weight if slot.shape == "text" or not slot.single else weight + support(id) / 4, id

    ranked = sorted(own, key=rank, reverse=True)
    first = next(
        (id for id in ranked if _precedence(slot, *own[id][0], when)[0] and beliefs[id].belief.holds(when)), None
    )
    run = _run(slot, own, entries) if slot.changeable or any(one.passage.revised for one in sightings) else ()
    if first is None:
        return Filled(slot, others=tuple(entries[id] for id in ranked), run=run)
    rivals = {id for id in own if are_sides(entries[first].fact, entries[id].fact)}
    others = tuple(entries[id] for id in sorted(ranked, key=lambda id: id not in rivals) if id != first)
    changed = any(span.by == first for id in own for span in beliefs[id].belief.spans)
    return Filled(slot, "disputed" if rivals else "changed" if changed else "settled", entries[first], others, run)


def _begun(one: Sighting, when: When) -> bool:
    """Whether a sighting applies by the day asked about.

    With no day asked about, only a date in its text can lie ahead.
    """
    since = one.since if when.as_of else one.fill.valid_from
    return since is None or first_day(since).toordinal() <= when.day


def _precedence(slot: Slot, one: Sighting, weight: float, when: When) -> tuple[bool, int, float]:
    """Whether a sighting may give the answer, how new it is where that matters, and its weight."""
    day = when.day
    stretches = [stretch for stretch in one.passage.stretches if not stretch.over(day)]
    stretch = next((one for one in stretches if one.begun(day)), stretches[0] if stretches else None)
    ended = one.fill.valid_to is not None and last_day(one.fill.valid_to).toordinal() < day
    date = one.fill.valid_from or (stretch and stretch.last)
    counts = slot.changeable and (slot.shape != "yes_no" or weight >= _PLAIN)
    newest = min(first_day(date).toordinal(), day) if date and counts else 0
    in_force = stretch is not None and (stretch.begun(day) or not when.as_of or one.fill.valid_from is not None)
    return weight >= LEADING and in_force and not ended, newest, weight


def _spelling(slot: Slot, some: Sequence[_Weighed]) -> str:
    """The value as its first sighting spells it, or a fuller name: "Ada Lovelace" for "Lovelace"."""
    shown = some[0][0].fill.value
    fuller = [one.fill.value for one, _ in some if one.fill.value.istitle() and shown in one.fill.value.split()]
    return min((name for name in fuller if name != shown and slot.shape == "name"), key=len, default=shown)


def _entry(name: str, some: Sequence[_Weighed], held: Held, names: Mapping[str, str], when: When) -> Entry:
    fact, shown = held.fact(when), some[0][0]
    evidence = sorted(fact.evidence, key=lambda one: (one.uri, one.quote) != (shown.passage.excerpt.uri, shown.quote))
    fact = replace(fact, evidence=tuple(evidence))
    sightings = tuple(one for one, _ in some)
    value = _value(name, sightings, fact, held.belief.origins, names.get(fact.superseded_by or ""))
    return Entry(value, sightings, max(weight for _, weight in some), held.belief.holds(when))


def _value(name: str, sightings: Sequence[Sighting], fact: Fact, origins: int, replaced_by: str | None) -> Value:
    first = min((min(one.since, one.fill.valid_to or one.since) for one in sightings if one.since), default=None)
    last = max((one.seen for one in sightings if one.seen), default=None)
    return Value(name, fact.status, first, last, origins, (fact,), replaced_by)


def _run(slot: Slot, own: Mapping[str, Sequence[_Weighed]], entries: Mapping[str, Entry]) -> tuple[Value, ...]:
    if not slot.single:  # Its values overlap, so each has one term.
        led = [one.value for one in entries.values() if one.weight >= LEADING]
        return tuple(sorted(led, key=lambda value: (value.first_seen or "", value.last_seen or "", value.value)))
    dated = [(_place(one), weight, id, one) for id, some in own.items() for one, weight in some if one.since]
    terms: list[tuple[str, list[Sighting]]] = []
    for _, weight, id, one in sorted(dated, key=lambda item: item[:3]):
        if weight >= LEADING:
            if not terms or terms[-1][0] != id:
                terms.append((id, []))
            terms[-1][1].append(one)
    run = []
    for n, (id, some) in enumerate(terms):
        whole = entries[id].value
        place = some[0].passage.excerpt.uri, some[0].quote
        evidence = sorted(whole.facts[0].evidence, key=lambda one: (one.uri, one.quote) != place)
        fact = replace(whole.facts[0], evidence=tuple(evidence))
        later = entries[terms[n + 1][0]].value.value if n + 1 < len(terms) else None
        returned = any(other == id for other, _ in terms[n + 1 :])
        value = _value(whole.value, some, fact, whole.origins, later if returned or fact.superseded_by else None)
        run.append(replace(value, status="superseded") if returned else value)
    return tuple(run)


def _place(one: Sighting) -> tuple[str, bool]:
    """Where a sighting stands in a run. Word of an end comes before a start of the same date.

    A start "in February" stands at its document's day in that month, since it is not known to be earlier.
    """
    since, written = one.since or "", one.passage.date or ""
    if one.fill.valid_to:
        return min(since, one.fill.valid_to), False
    return written if written.startswith(since) else since, True


def slot_questions(question: Question) -> tuple[str, ...]:
    """The questions of its slots. A cell of a comparison is one itself, which its playbook fills."""
    return (question.text,) if question.remit and question.remit.cell else question.slots


def of_session(journal: Journal, brief: Brief, when: When) -> dict[str, list[Filled]]:
    """For each question's text: its own slots, then those that its hops led to. One never made is left out."""
    tasks = [search.note.task for search in journal.entries(Search) if search.note.task.fills]
    own = {
        q.text: [*slot_questions(q), *(task.query for task in tasks if task.question == q.text)]
        for q in brief.questions
    }
    found = {text: slots.find(journal.graph, text) for text in {text for some in own.values() for text in some}}
    filled = {text: stored(journal.graph, one.slot, when) for text, one in found.items() if one}
    return {text: [filled[one] for one in dict.fromkeys(some) if one in filled] for text, some in own.items()}
