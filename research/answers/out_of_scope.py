"""What a report or an answer from some documents says of the rest of the graph: that it differs, and never how."""

from collections.abc import Collection, Sequence

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Fact
from kg.store import facts, slot_states, slots
from kg.store.slots import Slot
from kg.trail import Block, Draft, Section, Sentence
from research.answers.filler import Filler
from research.ingest import Memory
from research.ui import counted

HEADING = "Elsewhere in the graph"


def look(memory: Memory, slot: Slot, when: When) -> None:
    """Have the local mind read the rest of the graph for a slot, or its rival values there would stay unknown."""
    if when.known_at is None and memory.graph.narrowed() is not None:
        Filler(memory.within(None, local=True)).read(slot, when)


def remark(graph: Graph, cited: Sequence[str], when: When, mend: str = "`--sources graph`") -> str | None:
    """Compares the cited facts as the sources in scope give them with the same facts as the whole graph does."""
    if graph.narrowed() is None:
        return None
    ours = facts.held(graph, cited, when)
    whole = facts.held(graph.within(None), ours, when)
    pairs = [(one.fact(when), whole[id].fact(when)) for id, one in ours.items() if one.belief.holds(when)]
    newer = {own.id for own, theirs in pairs if _is_replaced(theirs) and not _is_replaced(own)}
    contrary = {own.id for own, theirs in pairs if len(theirs.disputed_by) > len(own.disputed_by)}
    other = _answered_otherwise(graph, {own.id for own, _ in pairs} - newer - contrary, when)
    kinds = {"have something newer than": newer, "contradict": contrary, "give another answer than": other}
    told = [f"{what} {counted(len(ids), 'fact')}" for what, ids in kinds.items() if ids]
    if not told:
        return None
    return (
        f"Other sources in the graph {' and '.join(told)} cited here. "
        f"They are not among the documents given, so they are not quoted; {mend} brings them in."
    )


def _is_replaced(fact: Fact) -> bool:
    return bool(fact.superseded_by or fact.outdated_by)


def _answered_otherwise(graph: Graph, ids: Collection[str], when: When) -> set[str]:
    """Those that lead their slot within the scope, where in the whole graph a value that the scope lacks does."""
    found = set()
    for slot in set(slots.of_facts(graph, list(ids)).values()):
        ours, theirs = (slot_states.stored(one, slot, when).lead for one in (graph, graph.within(None)))
        uris = {evidence.uri for evidence in theirs.fact.evidence} if theirs else set()
        if slot.single and ours and ours.fact.id in ids and uris and uris.isdisjoint(graph.scope or ()):
            found.add(ours.fact.id)
    return found


def noted(draft: Draft, remark: str | None) -> Draft:
    if remark is None:
        return draft
    block = Block(kind="paragraph", rows=((Sentence(text=remark, remark=True),),))
    return draft.model_copy(update={"sections": (*draft.sections, Section(heading=HEADING, blocks=(block,)))})


def remark_of(draft: Draft) -> str | None:
    return next((one.blocks[0].rows[0][0].text for one in draft.sections if one.heading == HEADING), None)
