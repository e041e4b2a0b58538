"""Marks on the slots whose values rest on a source that has changed. They outlive a kill, like those on facts."""

from collections.abc import Sequence

from kg.graph import Graph, Transaction
from kg.store import slots
from kg.store.slots import Slot

_PROVISIONAL = "provisional"
"""As a slot's `judged`, it matches no evidence. An empty one marks a slot as due."""

_VALUES = "MATCH (s)-[:HAS_PASSAGE]->(p)<-[:QUOTES]-(f)-[:FILLS]->(slot)"
MARK_SLOTS_OF_SOURCE = f" CALL (s) {{ {_VALUES} SET slot.judged = '' }}"


def note_versions(tx: Transaction, sources: Sequence[str]) -> None:
    """These sources, given by id, have a new version. A slot is due only if the versions differ in what it quotes."""
    tx.run(
        f"""UNWIND $ids AS id MATCH (s:Source {{uuid: $prefix + id}})
        WITH s, COUNT {{ (s)-[:HAS_VERSION]->() }} AS versions WHERE versions > 1 {_VALUES} SET f:Unsettled
        WITH slot, p, versions WHERE COUNT {{ (p)<-[:CONTAINS]-() }} < versions SET slot.judged = ''""",
        ids=list(sources),
    )


def due(graph: Graph) -> dict[Slot, list[str]]:
    """The slots to judge again, each with the URIs of those sources of its values that have several versions."""
    rows = graph.read(
        """MATCH (s:Slot) WHERE s.uuid STARTS WITH $prefix AND s.judged = '' AND EXISTS { (s)-[:READ]->() }
        RETURN s.id AS id, COLLECT { MATCH (s)<-[:FILLS]-()-[:QUOTES]->()<-[:HAS_PASSAGE]-(source)
            WITH DISTINCT source WHERE COUNT { (source)-[:HAS_VERSION]->() } > 1 RETURN source.uri } AS revised"""
    )
    revised = {row["id"]: row["revised"] for row in rows}
    return {one.slot: revised[one.slot.id] for one in slots.by_id(graph, sorted(revised))} if rows else {}


def undecided_values(graph: Graph) -> list[str]:
    rows = graph.read("MATCH (f:Unsettled {group_id: $graph}) WHERE EXISTS { (f)-[:FILLS]->() } RETURN f.id AS id")
    return [row["id"] for row in rows]


def mark_provisional(graph: Graph, slot: Slot) -> None:
    """Have whichever mind next asks this slot judge it again."""
    with graph.write() as tx:
        tx.run("MATCH (s:Slot {uuid: $prefix + $id}) SET s.judged = $mark", id=slot.id, mark=_PROVISIONAL)
