"""Filling a slot. `Filler` has the mind read what is new, judges the values together, and settles beliefs.

`Retrieval` finds the passages, reads their tables, and keeps what the mind finds in them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Excerpt
from kg.search import passage_search, slot_search
from kg.search.slot_search import Dated, Reach
from kg.store import passages, slot_states, slot_values, slots
from kg.store.slot_states import Filled
from kg.store.slot_values import Sighting, Verdicts
from kg.store.slots import LOCAL, Fill, Readings, Slot, Stored, Window
from research.answers import rows
from research.ingest import Memory
from research.language.periods import period
from research.language.proper_names import names
from research.language.questions import ask_the_same
from research.minds.protocol import Extract

_NEAR_SLOT, _NEAR_SLOTS = 0.6, 8
_EMBEDDED_ON_DEMAND = 60
_UPDATE = Reach(best=3, newest=3, periods=0, copies=1)

ROWS = "rows"
"""The reader's name for what code finds in tables and in lines of the form "label: value"."""

_WHOLE_PASSAGES = Reach(best=48, newest=10, periods=16)
"""It comes to about 15,000 tokens, and a passage that is missed costs more than they do."""


class Filler:
    """With `stores` off, or for a past recorded time, a slot is worked out from what was known and nothing is kept."""

    def __init__(
        self, memory: Memory, *, stores: bool = True, admits: Callable[[Excerpt, Fill], bool] = lambda *_: True
    ) -> None:
        """`admits` may refuse a value that the mind has read."""
        self._admits = admits
        self._memory, self._graph, self._stores = memory, memory.graph, stores
        self._met: dict[str, Stored] = {}

    def slot(self, question: str, *, made: Slot | None = None) -> Slot:
        """The graph's slot for a question. If there is none, it is `made`, or else the mind makes one."""
        if found := slots.find(self._graph, question):
            self._met[found.slot.id] = found
            return found.slot
        [vector] = self._memory.embed([made.searched if made else question])
        near = slots.near(self._graph, vector, _NEAR_SLOT, _NEAR_SLOTS)
        if self._graph.narrowed() is not None:  # Another question may have been raised by a document outside the scope.
            near = [one for one in near if ask_the_same(one.question, question)]
        slot = made or self._memory.mind.slot(question, near)
        if same := slots.by_id(self._graph, [slot.id]):
            slot, vector = same[0].slot, same[0].vector
        elif not made and slot.searched != question:
            [vector] = self._memory.embed([slot.searched])
        if self._stores:
            slots.save(self._graph, slot, vector, question)
        self._met[slot.id] = Stored(slot, vector)
        return slot

    def fill(self, slot: Slot, when: When, reach: Reach | None = None, also: Sequence[str] = ()) -> Filled:
        """Read what has not been read for the slot, and say how it stands."""
        return self._judged(slot, self.read(slot, when, reach, also), when)

    def read(self, slot: Slot, when: When, reach: Reach | None = None, also: Sequence[str] = ()) -> Readings:
        """Read for the slot, and judge nothing. `also` are passages found some other way."""
        began = self._graph.clock()
        self._index(slot, when)
        search = Retrieval(self._graph, self._stored(slot), when, reach or Reach(), self._admits, also)
        self._read(search)
        if self._keeps(when):
            search.save(began if not when.as_of and self._graph.narrowed() is None else "")
        return search.readings

    def update(self, slot: Slot, passages: Sequence[str]) -> None:
        """Read the first few of these new passages for the slot, and judge it again if they give a value."""
        search = Retrieval(
            self._graph, self._stored(slot), When(), _UPDATE, also=passages[: _UPDATE.best], is_update=True
        )
        self._read(search)
        search.save()
        if search.has_new_values or not search.stored.judged:
            self._judged(slot, search.readings, When())

    def judge(self, slot: Slot, when: When) -> Filled:
        """How the slot stands on what has been read for it. It is judged again if any of that was retracted."""
        return self._judged(slot, slots.readings(self._graph, slot), when)

    def unread(self, slot: Slot, when: When) -> list[Extract]:
        """The passages for a slot that no reader but the local mind has seen."""
        self._index(slot, when)
        return Retrieval(self._graph, self._stored(slot), when).unread()

    def accept(self, slot: Slot, reader: str, fills: Mapping[str, Sequence[Fill]], when: When) -> Filled:
        """Take what another reader found in whole passages, given by id. One with no fills gives no value."""
        extracts = [Extract.whole(one) for one in slot_search.dated(self._graph, list(fills))]
        search = Retrieval(self._graph, self._stored(slot), when, admits=self._admits)
        search.take(reader, extracts, [fills[one.passage.excerpt.id] for one in extracts])
        search.save()
        return self._judged(slot, search.readings, when)

    def _keeps(self, when: When) -> bool:
        return self._stores and when.known_at is None

    def _stored(self, slot: Slot) -> Stored:
        if found := slots.by_id(self._graph, [slot.id]):
            return found[0]
        if slot.id not in self._met:
            self.slot(slot.question, made=slot)
        return self._met[slot.id]

    def _index(self, slot: Slot, when: When) -> None:
        """Embed the passages that the question's words lead to, if they never were."""
        if self._keeps(when):
            words = " ".join([slot.searched, *slot.wordings])
            self._memory.index(list(passage_search.by_keyword(self._graph, words, _EMBEDDED_ON_DEMAND)))

    def _read(self, search: "Retrieval") -> None:
        mind = self._memory.mind
        for extracts in filter(None, mind.choose(search)):
            search.take(mind.reader, extracts, mind.answer(search.slot, extracts, search.sightings()))

    def _judged(self, slot: Slot, readings: Readings, when: When) -> Filled:
        graph = self._graph
        sightings = slot_values.sightings(graph, readings, when.known_at)
        is_part = graph.narrowed() is not None
        whole = slot_values.sightings(graph.within(None), readings, when.known_at) if is_part else sightings
        unchanged = self._stored(slot).judged == slot_values.evidence_digest(whole)
        if unchanged and len(whole) == len(sightings):
            verdicts = slot_values.stored(graph, slot)
            if when.known_at is None:
                return slot_states.filled(slot, sightings, verdicts, slot_values.held(graph, verdicts, when), when)
            verdicts.relations = slot_values.relations(graph, slot)  # The slot may have been judged only later.
            held = slot_values.believed(graph, slot, sightings, verdicts, when)
            return slot_states.filled(slot, sightings, verdicts, held, when)
        verdicts = Verdicts.of(slot, sightings, self._memory.mind.judge(slot, sightings)) if sightings else Verdicts()
        if not self._keeps(when):
            held = slot_values.believed(graph, slot, sightings, verdicts, when)
            return slot_states.filled(slot, sightings, verdicts, held, when)
        kept = rest = verdicts
        if len(whole) > len(sightings):  # What lies outside the scope is shown to no model but the local one.
            rest = Verdicts.of(slot, whole, self._memory.within(None, local=True).mind.judge(slot, whole))
            kept = Verdicts(rest.weights | verdicts.weights, rest.relations | verdicts.relations)
        if not unchanged or kept.weights != slot_values.stored(graph, slot).weights:
            slot_values.store(graph, slot, whole, kept, self._memory.embed, names(slot.searched))
            if kept.weights != rest.weights:  # They suit this scope, whose report is written from them.
                slots.mark_provisional(graph, slot)
        return slot_states.filled(slot, sightings, verdicts, slot_values.held(graph, verdicts, when), when)


@dataclass
class Retrieval:
    """The `SlotSearch` that a mind is given. Nothing is stored until `save`."""

    graph: Graph
    stored: Stored
    when: When
    reach: Reach = field(default_factory=Reach)
    admits: Callable[[Excerpt, Fill], bool] = lambda *_: True
    also: Sequence[str] = ()
    """The ids of passages that were found some other way."""
    is_update: bool = False
    """Nothing is retrieved but `also`."""

    def __post_init__(self) -> None:
        self.slot: Slot = self.stored.slot
        self.readings: Readings = slots.readings(self.graph, self.slot)
        self.reach = self._across(self.reach)
        self.has_new_values = False
        self._changed: set[tuple[str, str]] = set()

    def shortlist(self) -> list[Dated]:
        found = self._retrieved(self.reach)
        searched = self._read_rows(found)
        open_ = [one for one in found if self._is_open(one) and not rows.asks_for_gap(self.slot, one.excerpt)]
        if exact := {one.excerpt.uri for one in searched if self._has_exact_row(one)}:
            # Only the prose of other sources can add anything to such a row.
            return [one for one in open_ if one.excerpt.uri not in exact and one.excerpt.passage.kind == "prose"]
        return open_

    def unread(self) -> list[Extract]:
        found = self._retrieved(self._across(_WHOLE_PASSAGES))
        self._read_rows(found)
        return [Extract.whole(one) for one in found if self._is_open(one)]

    def worded_alike(self, sentence: str) -> list[Dated]:
        if self.is_update:
            return slot_search.dated(self.graph, self.also)
        return slot_search.worded_alike(self.graph, sentence, self.when)

    def sightings(self) -> list[Sighting]:
        return slot_values.sightings(self.graph, self.readings, self.when.known_at)

    def weigh(self, extracts: Sequence[Extract]) -> None:
        for one in extracts:
            self._note(LOCAL, one.passage.excerpt.id, Window(one.start, one.end, one.relevance))

    def take(self, reader: str, extracts: Sequence[Extract], fills: Sequence[Sequence[Fill]]) -> None:
        """A quote gives its value in every version of its source that has it."""
        for one, own in zip(extracts, fills, strict=True):
            excerpt, text = one.passage.excerpt, one.passage.excerpt.passage.text
            found = [fill for fill in own if 0 <= fill.start < fill.end <= len(text) and self.admits(excerpt, fill)]
            self._note(reader, excerpt.id, Window(one.start, one.end, one.relevance, tuple(found)))
            for fill in found if one.passage.revised else ():
                quote = text[fill.start : fill.end]
                for other in passages.by_id(self.graph, slot_search.siblings(self.graph, excerpt, quote)):
                    start = other.passage.text.index(quote)
                    copy = replace(fill, start=start, end=start + len(quote))
                    self._note(reader, other.id, Window(copy.start, copy.end, None, (copy,)))

    def save(self, filled_at: str = "") -> None:
        """`filled_at` is the recorded time up to which the whole graph was searched, if it was."""
        readers = {reader for reader, _ in self._changed}
        if not readers and filled_at and slots.has_unseen(self.graph, self.stored.filled_at):
            readers = {LOCAL}
        for reader in readers:
            own = {id: self.readings[id][reader] for one, id in self._changed if one == reader}
            slots.record(self.graph, self.slot, reader, own, filled_at)

    def _across(self, reach: Reach) -> Reach:
        """What cannot change needs no search across time."""
        return reach if self.slot.changeable else replace(reach, newest=0, periods=0)

    def _retrieved(self, reach: Reach) -> list[Dated]:
        graph, slot, when, vector = self.graph, self.slot, self.when, self.stored.vector
        texts = [slot.searched, *slot.wordings]
        found = [] if self.is_update else slot_search.search(graph, texts, vector, when, reach)
        if not self.is_update and (named := period(slot.question)) and named[1] and not when.as_of:
            # Also the documents of the time that the question names.
            found += slot_search.search(graph, texts, vector, replace(when, as_of=named[1]), Reach(2, 4, 0))
        found += slot_search.dated(graph, self.also)
        return list({one.excerpt.id: one for one in found}.values())

    def _is_open(self, passage: Dated) -> bool:
        return self.readings.get(passage.excerpt.id, {}).keys() <= {LOCAL}

    def _has_exact_row(self, passage: Dated) -> bool:
        own = self.readings.get(passage.excerpt.id, {}).get(ROWS, [])
        return any(rows.is_exact(fill) for one in own for fill in one.fills or ())

    def _read_rows(self, found: Sequence[Dated]) -> Sequence[Dated]:
        """Returns the passages with any tables added. A row that answers leads to the rest of its table or list."""
        if not self.is_update and any(one.excerpt.passage.page for one in found):
            found = [*found, *slot_search.tables(self.graph, self.slot.searched, self.when)]
        fills = {one: rows.read(self.slot, one.excerpt) for one in found if one.excerpt.id not in self.readings}
        answering = [one for one in found if fills.get(one) or ROWS in self.readings.get(one.excerpt.id, {})]
        tables = {(one.excerpt.uri, one.excerpt.passage.lead): one.excerpt for one in answering}
        more = {id for excerpt in tables.values() for id in slot_search.siblings(self.graph, excerpt)}
        more -= self.readings.keys() | {one.excerpt.id for one in fills}
        for one in slot_search.dated(self.graph, sorted(more), self.when.known_at):
            fills[one] = rows.read(self.slot, one.excerpt)
        for one, some in fills.items():
            if some:
                self._note(ROWS, one.excerpt.id, Window(0, len(one.excerpt.passage.text), None, tuple(some)))
        return found

    def _note(self, reader: str, passage: str, window: Window) -> None:
        own = self.readings.setdefault(passage, {}).setdefault(reader, [])
        old = next((one for one in own if (one.start, one.end) == (window.start, window.end)), None)
        if old is None or (old.fills is None and window.fills is not None):
            own[:] = sorted([*(one for one in own if one is not old), window], key=lambda one: (one.start, one.end))
            self._changed.add((reader, passage))
            self.has_new_values |= bool(window.fills)
