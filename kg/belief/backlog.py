"""The statements that were read and are not yet decided, because a command is at work on them or was cut short."""

from collections.abc import Collection

from kg.graph import Graph
from kg.store.sources import source_id

_WAITING = """MATCH (f:Uncompared {group_id: $graph}) RETURN f.id AS id
    UNION MATCH (f:Unsettled {group_id: $graph}) RETURN f.id AS id"""


def waiting(graph: Graph, uris: Collection[str] | None = None) -> list[str]:
    """The ids of them all, or of those that these sources state."""
    if uris is None:
        return [row["id"] for row in graph.read(_WAITING)]
    rows = graph.read(
        """UNWIND $ids AS id MATCH (:Source {uuid: $prefix + id})-[:HAS_PASSAGE]->()<-[:QUOTES]-(f)
        WHERE f:Uncompared OR f:Unsettled RETURN DISTINCT f.id AS id""",
        ids=[source_id(uri) for uri in uris],
    )
    return [row["id"] for row in rows]
