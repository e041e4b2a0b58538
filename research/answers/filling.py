"""Filling a slot: retrieve across time, read what is new, judge the values together, and settle beliefs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Excerpt
from kg.search import passage_search, slot_search
from kg.search.slot_search import Dated, Reach
from kg.store import passages, slot_states, slot_values, slots
from kg.store.slot_states import Filled
from kg.store.slot_values import Verdicts
from kg.store.slots import LOCAL, Fill, Readings, Slot, Stored, Window
from research.answers import rows, windows
from research.ingest import Memory
from research.language.entities import names
from research.language.periods import period
from research.minds.local import judging
from research.minds.local.near_copies import Wording
from research.minds.protocol import Extract
from research.relevance import Relevance

_NEAR_SLOT, _NEAR_SLOTS = 0.6, 8
_EMBEDDED_ON_DEMAND = 60
_QUOTES_TRIED, _WORDINGS = 6, 3
_WHOLE_PASSAGES = Reach(best=48, newest=10, periods=16)
"""For a model. It comes to about 15,000 tokens, and a passage that is missed costs more than they do."""
ROWS = "rows"
"""The reader's name for what code finds in tables and in lines of the form "label: value"."""


class Filler:
    """With `stores` off, or for a past recorded time, a slot is worked out from what was known and nothing is kept."""

    def __init__(
        self, memory: Memory, *, stores: bool = True, admits: Callable[[Excerpt, Fill], bool] = lambda *_: True
    ) -> None:
        """`admits` may refuse a value that the mind has read."""
        self._admits = admits
        self._memory, self._graph, self._stores = memory, memory.graph, stores
        self._relevance = Relevance(memory.models)
        self._met: dict[str, Stored] = {}

    def slot(self, question: str, *, made: Slot | None = None) -> Slot:
        """The graph's slot for a question. If there is none, it is `made`, or else the mind makes one."""
        if found := slots.find(self._graph, question):
            self._met[found.slot.id] = found
            return found.slot
        [vector] = self._memory.embed([made.searched if made else question])
        near = slots.near(self._graph, vector, _NEAR_SLOT, _NEAR_SLOTS)
        if self._memory.mind.reader != LOCAL and self._graph.narrowed() is not None:
            near = []  # A question may have been raised by a document outside the scope.
        slot = made or self._memory.mind.slot(question, near)
        if same := slots.by_id(self._graph, [slot.id]):
            slot, vector = same[0].slot, same[0].vector
        elif not made and slot.searched != question:
            [vector] = self._memory.embed([slot.searched])
        if self._stores:
            slots.save(self._graph, slot, vector, question)
        self._met[slot.id] = Stored(slot, vector)
        return slot

    def claim(self, made: Slot) -> Slot:
        """The graph's slot for a claim. A model makes its own, with wordings that also find rival values."""
        return self.slot(made.question, made=made if self._memory.mind.reader == LOCAL else None)

    def fill(self, slot: Slot, when: When, reach: Reach | None = None, also: Sequence[str] = ()) -> Filled:
        """Read what has not been read for the slot, and say how it stands."""
        return self._judged(slot, self.read(slot, when, reach, also), when)

    def read(self, slot: Slot, when: When, reach: Reach | None = None, also: Sequence[str] = ()) -> Readings:
        """Read for the slot, and judge nothing. `also` are passages found some other way."""
        reader, began = self._memory.mind.reader, self._graph.clock()
        work = _Work(slots.readings(self._graph, slot))
        reach = self._reach(slot, (reach or Reach()) if reader == LOCAL else _WHOLE_PASSAGES)
        found = self._search(slot, when, reach)
        found += [one for one in slot_search.dated(self._graph, also) if one not in found] if also else []
        self._read_rows(slot, found, when, work)
        if reader == LOCAL:
            open_ = [one for one in found if work.readings.get(one.excerpt.id, {}).keys() <= {LOCAL}]
            if exact := {one.excerpt.uri for one in found if work.has_exact_row(one)}:
                open_ = [one for one in open_ if one.excerpt.uri not in exact and one.excerpt.passage.kind == "prose"]
            known = {id: own.get(LOCAL, []) for id, own in work.readings.items()}
            weighed = windows.weighed(slot, open_, known, self._relevance, reach)
            for one in weighed:
                work.note(LOCAL, one.passage.excerpt.id, Window(one.start, one.end, one.relevance))
            extracts = [one for one in windows.chosen(slot, weighed, when, reach) if not work.has_read(one)]
        else:
            extracts = _whole(found, work.readings)
        if extracts:
            self._read(slot, extracts, when, work)
            if reader == LOCAL and slot.changeable and slot.shape != "yes_no":
                self._read(slot, self._near_copies(slot, when, reach, work), when, work)
        if self._keeps(when):
            filled_at = began if not when.as_of and self._graph.narrowed() is None else ""
            work.save(self._graph, slot, filled_at, self._stored(slot).filled_at)
        return work.readings

    def judge(self, slot: Slot, when: When) -> Filled:
        """How the slot stands on what has been read for it. It is judged again if any of that was retracted."""
        return self._judged(slot, slots.readings(self._graph, slot), when)

    def unread(self, slot: Slot, when: When) -> list[Extract]:
        """The passages for a slot that no reader but the local mind has seen."""
        found = self._search(slot, when, self._reach(slot, _WHOLE_PASSAGES))
        return _whole(found, slots.readings(self._graph, slot))

    def accept(self, slot: Slot, reader: str, fills: Mapping[str, Sequence[Fill]], when: When) -> Filled:
        """Take what another reader found in whole passages, given by id. One with no fills gives no value."""
        extracts = [_all_of(one) for one in slot_search.dated(self._graph, list(fills))]
        work = _Work(slots.readings(self._graph, slot))
        self._take(
            reader, {windows.place(one): fills[one.passage.excerpt.id] for one in extracts}, extracts, when, work
        )
        work.save(self._graph, slot)
        return self._judged(slot, work.readings, when)

    def _keeps(self, when: When) -> bool:
        return self._stores and when.known_at is None

    def _stored(self, slot: Slot) -> Stored:
        if found := slots.by_id(self._graph, [slot.id]):
            return found[0]
        if slot.id not in self._met:
            self.slot(slot.question, made=slot)
        return self._met[slot.id]

    @staticmethod
    def _reach(slot: Slot, reach: Reach) -> Reach:
        """What cannot change needs no search across time."""
        return reach if slot.changeable else replace(reach, newest=0, periods=0)

    def _search(self, slot: Slot, when: When, reach: Reach) -> list[Dated]:
        texts, vector = [slot.searched, *slot.wordings], self._stored(slot).vector
        if self._keeps(when):
            self._memory.index(list(passage_search.by_keyword(self._graph, " ".join(texts), _EMBEDDED_ON_DEMAND)))
        found = slot_search.search(self._graph, texts, vector, when, reach)
        if (named := period(slot.question)) and named[1] and not when.as_of:  # The documents of that time.
            found += slot_search.search(self._graph, texts, vector, replace(when, as_of=named[1]), Reach(2, 4, 0))
        return list({one.excerpt.id: one for one in found}.values())

    def _read(self, slot: Slot, extracts: Sequence[Extract], when: When, work: "_Work") -> None:
        if extracts:
            mind = self._memory.mind
            fills = mind.answer(slot, extracts, slot_values.sightings(self._graph, work.readings, when.known_at))
            self._take(mind.reader, dict(zip(map(windows.place, extracts), fills, strict=True)), extracts, when, work)

    def _near_copies(self, slot: Slot, when: When, reach: Reach, work: "_Work") -> list[Extract]:
        """Unread sentences that are worded like the best quotes so far."""
        seen = [one for one in slot_values.sightings(self._graph, work.readings, when.known_at) if one.since]
        seen.sort(key=lambda one: -(one.fill.score or 0))
        wordings: list[Wording] = []
        found: dict[tuple[str, int, int], Extract] = {}
        for one in seen[:_QUOTES_TRIED]:
            if len(wordings) < _WORDINGS and not any(other.likeness(one.quote) for other in wordings):
                wordings.append(Wording.of(slot, one))
                text = one.quote.replace(one.fill.value, " ")
                alike = slot_search.worded_alike(self._graph, text, when)
                copies = windows.near_copies(wordings[-1], alike, self._relevance, slot, reach)
                found |= {windows.place(copy): copy for copy in copies if not work.has_read(copy)}
        return list(found.values())

    def _read_rows(self, slot: Slot, found: Sequence[Dated], when: When, work: "_Work") -> None:
        """A row that answers leads to the rest of its table or list, in every version."""
        fills = {one: rows.read(slot, one.excerpt) for one in found if one.excerpt.id not in work.readings}
        givers = {(one.excerpt.uri, one.excerpt.passage.lead): one for one, some in fills.items() if some}
        givers |= {
            (one.excerpt.uri, one.excerpt.passage.lead): one
            for one in found
            if ROWS in work.readings.get(one.excerpt.id, {})
        }
        more = {id for one in givers.values() for id in slot_search.siblings(self._graph, one.excerpt)}
        more -= work.readings.keys() | {one.excerpt.id for one in fills}
        fills |= {
            one: rows.read(slot, one.excerpt) for one in slot_search.dated(self._graph, sorted(more), when.known_at)
        }
        for one, some in fills.items():
            if some:
                work.note(ROWS, one.excerpt.id, Window(0, len(one.excerpt.passage.text), None, tuple(some)))

    def _take(
        self,
        reader: str,
        fills: Mapping[tuple[str, int, int], Sequence[Fill]],
        extracts: Sequence[Extract],
        when: When,
        work: "_Work",
    ) -> None:
        """Note what was read. A quote gives its value in every version of its source that has it."""
        for one in extracts:
            excerpt, text = one.passage.excerpt, one.passage.excerpt.passage.text
            found = tuple(fill for fill in fills[windows.place(one)] if 0 <= fill.start < fill.end <= len(text))
            found = tuple(fill for fill in found if self._admits(excerpt, fill))
            work.note(reader, excerpt.id, Window(one.start, one.end, one.relevance, found))
            for fill in found if one.passage.revised else ():
                quote = text[fill.start : fill.end]
                for other in passages.by_id(self._graph, slot_search.siblings(self._graph, excerpt, quote)):
                    start = other.passage.text.index(quote)
                    copy = replace(fill, start=start, end=start + len(quote))
                    work.note(reader, other.id, Window(copy.start, copy.end, None, (copy,)))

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
            rest = Verdicts.of(slot, whole, judging.judge(slot, whole))
            kept = Verdicts(rest.weights | verdicts.weights, rest.relations | verdicts.relations)
        if not unchanged or kept.weights != slot_values.stored(graph, slot).weights:
            slot_values.store(graph, slot, whole, kept, self._memory.embed, names(slot.searched))
            if kept.weights != rest.weights:  # They suit this scope, whose report is written from them.
                slots.mark_provisional(graph, slot)
        return slot_states.filled(slot, sightings, verdicts, slot_values.held(graph, verdicts, when), when)


@dataclass
class _Work:
    """A slot's readings, and which of them are not stored yet."""

    readings: Readings

    def __post_init__(self) -> None:
        self._changed: set[tuple[str, str]] = set()

    def note(self, reader: str, passage: str, window: Window) -> None:
        own = self.readings.setdefault(passage, {}).setdefault(reader, [])
        old = next((one for one in own if (one.start, one.end) == (window.start, window.end)), None)
        if old is None or (old.fills is None and window.fills is not None):
            own[:] = sorted([*(one for one in own if one is not old), window], key=lambda one: (one.start, one.end))
            self._changed.add((reader, passage))

    def has_exact_row(self, passage: Dated) -> bool:
        """Then only the prose of other sources can add anything."""
        own = self.readings.get(passage.excerpt.id, {}).get(ROWS, [])
        return any(fill.score == rows.EXACT for one in own for fill in one.fills or ())

    def has_read(self, extract: Extract) -> bool:
        own = self.readings.get(extract.passage.excerpt.id, {}).get(LOCAL, [])
        if any(fill.start == extract.start and fill.end == extract.end for one in own for fill in one.fills or ()):
            return True
        return any((one.start, one.end) == (extract.start, extract.end) and one.fills is not None for one in own)

    def save(self, graph: Graph, slot: Slot, filled_at: str = "", was_filled_at: str = "") -> None:
        readers = {reader for reader, _ in self._changed}
        if not readers and filled_at and slots.has_unseen(graph, was_filled_at):
            readers = {LOCAL}
        for reader in readers:
            own = {id: self.readings[id][reader] for one, id in self._changed if one == reader}
            slots.record(graph, slot, reader, own, filled_at)


def _all_of(passage: Dated) -> Extract:
    return Extract(passage, 0, len(passage.excerpt.passage.text))


def _whole(found: Sequence[Dated], readings: Readings) -> list[Extract]:
    return [_all_of(one) for one in found if readings.get(one.excerpt.id, {}).keys() <= {LOCAL}]
