"""Keeping slots current as documents come in, and telling which watched answers moved."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Evidence
from kg.store import slot_states, slots
from kg.store.slot_states import Filled, State
from research.answers.filling import Filler
from research.minds.local.values import same_value
from research.progress import Progress

_BEARING = 0.45
"""The least cosine between a slot's question and a new passage that bears on it."""
_ALWAYS, _PASSAGES_A_SLOT = 3, 100
"""How many unwatched slots are brought up to date. The others catch up when asked, and `gaps` lists them as stale."""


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


def watched(filled: Filled) -> Watched:
    value, seen = (filled.lead.value.value, filled.lead.value.last_seen) if filled.lead else (None, None)
    return Watched(filled.slot.id, filled.slot.question, value, filled.state, seen)


class Watch:
    """Make one before documents are stored, and call `update` afterwards."""

    def __init__(self, graph: Graph, filler: Filler, progress: Progress) -> None:
        self._graph, self._filler, self._progress = graph, filler, progress
        self._before = {slot: slot_states.stored(graph, slot, When()) for slot in slots.listing(graph, watched=True)}

    def update(self, passages: Sequence[str] = ()) -> tuple[Moved, ...]:
        """Fill the watched slots again, and those that these new passages bear on most."""
        most = _ALWAYS + len(passages) // _PASSAGES_A_SLOT
        near = slots.near_passages(self._graph, passages, _BEARING, most) if passages else []
        due = list(dict.fromkeys([*self._before, *near]))
        moved = []
        with (self._progress if len(due) > _ALWAYS else Progress()).bar("Updating answers", len(due)) as advance:
            for slot in due:
                after = self._filler.fill(slot, When())
                if slot in self._before and (move := _move(self._before[slot], after)):
                    moved.append(move)
                advance(1)
        return tuple(moved)


def _move(before: Filled, after: Filled) -> Moved | None:
    old, new = watched(before).value, watched(after).value
    alike = old == new or bool(old and new and same_value(old, new))
    if alike and (before.state == "disputed") == (after.state == "disputed"):
        return None
    cause = after.rivals[0] if alike and after.rivals else after.lead or next(iter(after.others), None)
    return Moved(after.slot.question, old, new, after.state, cause.fact.evidence[0] if cause else None)
