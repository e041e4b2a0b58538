"""What facts and sources have in common: their meaning, their entities and their origins."""

from collections.abc import Iterable
from dataclasses import dataclass

from kg.belief.evidence import partition
from kg.graph import Graph
from kg.store import entities
from kg.store.entities import Vector
from kg.store.sources import source_id
from kg.store.works import same_works


@dataclass(frozen=True)
class Provenance:
    """A source, as far as it was known at one recorded time."""

    origin: str
    """The same for copies of one work."""
    trust: float
    published: tuple[str, ...]
    """The dates of its versions."""
    names: tuple[str, ...]
    """What it may be called by: its designation and its authors."""


def vectors(graph: Graph, facts: Iterable[str]) -> dict[str, Vector]:
    """The stored embedding of each fact."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) WHERE f.embedding IS NOT NULL
        RETURN id, f.embedding AS vector""",
        ids=list(set(facts)),
    )
    return {row["id"]: row["vector"] for row in rows}


def about(graph: Graph, facts: Iterable[str], known_at: str) -> dict[str, list[str]]:
    """The entities of each fact, its subject first, each under its longest name."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})
        RETURN id, COLLECT { MATCH (f)-[a:ABOUT]->(e) RETURN e.name ORDER BY a.position } AS names""",
        ids=list(dict.fromkeys(facts)),
    )
    aliases = entities.aliases(graph, known_at)
    return {row["id"]: list(dict.fromkeys(map(aliases.canonical, row["names"]))) for row in rows}


def provenance(graph: Graph, uris: Iterable[str], known_at: str) -> dict[str, Provenance]:
    """By URI. Trust is a setting and has no history, so it is today's."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id})
        RETURN s.uri AS uri, s.trust AS trust, [(s)-[:HAS_VERSION]->(v) WHERE v.fetched <= $known_at
            | v {.published, .origin_keys, .designation, .authors}] AS versions""",
        ids=[source_id(uri) for uri in set(uris)],
        known_at=known_at,
    )
    copies = [(uri, [work[0]]) for work in same_works(graph, (row["uri"] for row in rows)) for uri in work]
    keyed = [(row["uri"], [key for v in row["versions"] for key in v["origin_keys"]]) for row in rows]
    works = partition([*keyed, *copies])
    origins = {uri: min(work) for work in works for uri in work}
    return {
        row["uri"]: Provenance(
            origins[row["uri"]],
            row["trust"],
            tuple(v["published"] for v in row["versions"] if v["published"]),
            tuple(name for v in row["versions"] for name in (v["designation"], *v["authors"]) if name),
        )
        for row in rows
    }
