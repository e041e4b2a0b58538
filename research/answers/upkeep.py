"""Working slots out again when a source of their values was edited, deleted, brought back or forgotten."""

from kg.belief import settle
from kg.belief.beliefs import When
from kg.store import slots
from research.ingest import Memory
from research.progress import Progress

_WORTH_A_BAR = 3


def catch_up(memory: Memory, progress: Progress, *, local: bool) -> None:
    """Call it after documents are stored: the values of such a slot wait for it.

    With `local`, nothing is sent or paid, and the mind that next asks a slot judges it again.
    """
    whole = memory.within(None, local=local)
    due = slots.due(whole.graph)
    with (progress if len(due) > _WORTH_A_BAR else Progress()).bar("Updating answers", len(due)) as advance:
        for slot, revised in due.items():
            from research.answers.filling import Filler  # It brings in the grammar, which is slow to import.

            if revised:
                Filler(whole.within(revised)).read(slot, When())
            Filler(whole).judge(slot, When())
            if local:
                slots.mark_provisional(whole.graph, slot)
            advance(1)
    if waiting := slots.undecided_values(whole.graph):
        settle.settle(whole.graph, waiting)
