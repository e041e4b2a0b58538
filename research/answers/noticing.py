"""Putting the values of new passages into slots, so that adding a document retires what it outdates."""

from collections.abc import Sequence

from kg.belief.beliefs import When
from kg.records import Excerpt
from kg.store import passages, slots
from kg.store.slots import LOCAL, Fill, Slot, Window
from research.answers.filling import Filler
from research.ingest import Memory
from research.progress import Progress

_NEAR, _MOST_NEAR = 0.2, 120
"""A passage is about many things, so even a slot that it answers may have a low cosine with it."""
_WORTH_A_BAR = 100


def notice(memory: Memory, ids: Sequence[str], progress: Progress) -> None:
    """The passages must be indexed. Only a capable model can tell which slot a value belongs to."""
    if not ids or memory.mind.reader == LOCAL:
        return
    from research.minds.claude.asker import in_parallel
    from research.minds.claude.mind import ClaudeMind

    graph, mind, filler = memory.graph, memory.mind, Filler(memory)
    assert isinstance(mind, ClaudeMind)

    def nearby(batch: Sequence[Excerpt]) -> list[Slot]:
        near = slots.near_passages(graph, [one.id for one in batch], _NEAR, _MOST_NEAR)
        return [slot for slot in near if slot.changeable and slot.single and slot.shape != "yes_no"]

    # Code reads a table when a question reaches it, and reads every row.
    excerpts = [one for one in passages.by_id(graph, ids) if one.passage.kind != "table"]
    touched: dict[Slot, None] = {}
    with (progress if len(excerpts) > _WORTH_A_BAR else Progress()).bar("Finding values") as advance:
        for found in mind.notice(excerpts, nearby):
            stored = {slot: filler.slot(slot.question, made=slot) for slot in dict.fromkeys(one.slot for one in found)}
            fills: dict[Slot, dict[Excerpt, list[Fill]]] = {}
            for one in found:
                fills.setdefault(stored[one.slot], {}).setdefault(one.excerpt, []).append(one.fill)
            for slot, own in fills.items():
                windows = {one.id: [Window(0, len(one.passage.text), None, tuple(some))] for one, some in own.items()}
                slots.record(graph, slot, mind.reader, windows)
            touched |= dict.fromkeys(fills)
            advance(len(found))
    in_parallel(lambda slot: filler.judge(slot, When()), list(touched))
