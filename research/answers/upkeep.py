"""Keeping slots current as documents come, change and go, and telling which watched answers moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kg.belief import settle
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Evidence, Excerpt
from kg.store import passages, slot_states, slots
from kg.store.slot_states import Filled, State
from kg.store.slots import Fill, Slot, Window
from research.ingest import Memory
from research.threads import side_by_side
from research.ui import Progress

if TYPE_CHECKING:
    from research.answers.filler import Filler

_BEARING = 0.45
"""The least cosine between a slot's question and a new passage that is read for it."""
_UNWATCHED, _PASSAGES_A_SLOT = 3, 100
"""New passages are read for so many unwatched slots, and for one more with every so many passages."""
_SHOWN_NEAR, _MOST_SHOWN = 0.2, 120
"""The least cosine, and the number, of the slots that a mind is shown when it looks for values in new passages."""
_JUDGED_AT_ONCE = 8
_SLOTS_WORTH_A_BAR, _PASSAGES_WORTH_A_BAR = 3, 100


@dataclass(frozen=True)
class Watched:
    id: str
    question: str
    value: str | None
    state: State
    last_seen: str | None


@dataclass(frozen=True)
class Moved:
    """A watched answer that is no longer what it was."""

    question: str
    before: str | None
    after: str | None
    state: State
    evidence: Evidence | None
    """On whose word."""


def watch(memory: Memory, question: str) -> Watched:
    """Mark a question's slot as watched, and fill it."""
    filler = _filler(memory)
    slot = filler.slot(question)
    slots.watch(memory.graph, slot, watched=True)
    return _watched(filler.fill(slot, When()))


def all_watched(graph: Graph) -> list[Watched]:
    """The watched slots as they are stored. Nothing is read."""
    return [_watched(slot_states.stored(graph, slot, When())) for slot in slots.listing(graph, watched=True)]


def _watched(filled: Filled) -> Watched:
    value, seen = (filled.lead.value.value, filled.lead.value.last_seen) if filled.lead else (None, None)
    return Watched(filled.slot.id, filled.slot.question, value, filled.state, seen)


class Watch:
    """The watched answers as they were before documents were stored. `update` then says which of them moved."""

    def __init__(self, memory: Memory, progress: Progress) -> None:
        self._memory, self._progress, graph = memory, progress, memory.graph
        self._before = {slot: slot_states.stored(graph, slot, When()) for slot in slots.listing(graph, watched=True)}

    @classmethod
    def before_storing(cls, memory: Memory, progress: Progress) -> "Watch | None":
        """None if the graph has no slot to keep current."""
        return cls(memory, progress) if memory.graph.exists() and slots.exist(memory.graph) else None

    def update(self, new: Sequence[str] = ()) -> tuple[Moved, ...]:
        """Fill the watched slots again, and read the `new` passages for the few others that they bear on most.

        Any unwatched slot catches up fully when it is next asked. Until then `gaps` lists it as stale.
        """
        most = _UNWATCHED + len(new) // _PASSAGES_A_SLOT
        near = slots.near_passages(self._memory.graph, new, _BEARING, most) if new else {}
        moved = []
        due = list(dict.fromkeys([*self._before, *near]))
        with _shown(self._progress, len(due) > _SLOTS_WORTH_A_BAR).bar("Updating answers", len(due)) as advance:
            for slot in due:
                if slot not in self._before:
                    _filler(self._memory).update(slot, near[slot])
                elif move := _move(self._before[slot], _filler(self._memory).fill(slot, When())):
                    moved.append(move)
                advance(1)
        return tuple(moved)


def catch_up(memory: Memory, progress: Progress, *, local: bool) -> None:
    """Judge again the slots that rest on a source which was edited, deleted, brought back or forgotten.

    Call it after documents are stored. With `local`, nothing is sent or paid, and the mind that next asks a slot
    judges it again.
    """
    whole = memory.within(None, local=local)
    due = slots.due(whole.graph)
    with _shown(progress, len(due) > _SLOTS_WORTH_A_BAR).bar("Updating answers", len(due)) as advance:
        for slot, revised in due.items():
            if revised:
                _filler(whole.within(revised)).read(slot, When())
            _filler(whole).judge(slot, When())
            if local:
                slots.mark_provisional(whole.graph, slot)
            advance(1)
    if waiting := slots.undecided_values(whole.graph):
        settle.settle(whole.graph, waiting)


def notice(memory: Memory, ids: Sequence[str], progress: Progress) -> None:
    """Put the values of new passages into slots, so that a document retires what it outdates. Index them first."""
    if not ids or (find_values := memory.mind.noticer) is None:
        return
    graph, filler = memory.graph, _filler(memory)

    def nearby(batch: Sequence[Excerpt]) -> list[Slot]:
        near = slots.near_passages(graph, [one.id for one in batch], _SHOWN_NEAR, _MOST_SHOWN)
        return [slot for slot in near if slot.changeable and slot.single and slot.shape != "yes_no"]

    # Code reads a table when a question reaches it, and reads every row.
    excerpts = [one for one in passages.by_id(graph, ids) if one.passage.kind != "table"]
    touched: dict[Slot, None] = {}
    with _shown(progress, len(excerpts) > _PASSAGES_WORTH_A_BAR).bar("Finding values") as advance:
        for found in find_values(excerpts, nearby):
            stored = {slot: filler.slot(slot.question, made=slot) for slot in dict.fromkeys(one.slot for one in found)}
            fills: dict[Slot, dict[Excerpt, list[Fill]]] = {}
            for one in found:
                fills.setdefault(stored[one.slot], {}).setdefault(one.excerpt, []).append(one.fill)
            for slot, own in fills.items():
                windows = {one.id: [Window(0, len(one.passage.text), None, tuple(some))] for one, some in own.items()}
                slots.record(graph, slot, memory.mind.reader, windows)
            touched |= dict.fromkeys(fills)
            advance(len(found))
    side_by_side(lambda slot: filler.judge(slot, When()), list(touched), _JUDGED_AT_ONCE)


def _filler(memory: Memory) -> "Filler":
    from research.answers.filler import Filler  # It brings in the grammar, which is slow to import.

    return Filler(memory)


def _shown(progress: Progress, is_long: bool) -> Progress:
    return progress if is_long else Progress()


def _move(before: Filled, after: Filled) -> Moved | None:
    from research.language.short_values import same_value

    old, new = _watched(before).value, _watched(after).value
    alike = old == new or bool(old and new and same_value(old, new))
    if alike and (before.state == "disputed") == (after.state == "disputed"):
        return None
    cause = after.rivals[0] if alike and after.rivals else after.lead or next(iter(after.others), None)
    return Moved(after.slot.question, old, new, after.state, cause.fact.evidence[0] if cause else None)
