"""Stored passages, and the lazy work on them: embedding, linking to entities, and knowing what is still unread."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kg.graph import Graph, Row
from kg.records import Excerpt, Hyperlink, Passage
from kg.store import entities
from kg.store.entities import Vector
from kg.store.sources import UNSETTLE_FACTS_OF_SOURCE, source_id
from kg.text.words import name_key

EXCERPT = """p {.id, .content, .section, .page, .kind, .lead, .uri, .title, .designation, .authors, .position, .links,
    section_date: p.date,
    date: coalesce(p.date, reduce(first = null, day IN [(edition)-[:CONTAINS]->(p) | edition.published]
        | CASE WHEN first IS NULL OR day < first THEN day ELSE first END))}"""

_NEIGHBOURS = 4
_CENTRE_SAMPLE = 200
_CENTRE_DOUBT = 50
"""So many vectors of zero count as part of the sample, since a few passages tell little of what is usual."""


@dataclass(frozen=True)
class Indexed:
    """What makes a passage findable by meaning and through entities."""

    id: str
    vector: Vector
    names: Sequence[str]
    title: str | None
    """The name of its own document."""


def excerpt(row: Row) -> Excerpt:
    links = tuple(Hyperlink(*link.rsplit(" ", 1)) for link in row["links"] or ())
    passage = Passage(row["content"], tuple(row["section"]), row["page"], row["kind"], row["lead"], row["date"], links)
    described = row["title"], row["designation"], tuple(row["authors"])
    return Excerpt(row["id"], passage, row["uri"], *described, row["section_date"], row["position"])


def by_id(graph: Graph, ids: Sequence[str], *, lacking: str | None = None) -> list[Excerpt]:
    """The passages with these ids; with `lacking`, only those with no `embedding` or no `read_at` yet."""
    rows = graph.read(
        f"""UNWIND $ids AS id MATCH (p:Episodic {{uuid: $prefix + id}})
        WHERE $lacking IS NULL OR p[$lacking] IS NULL RETURN {EXCERPT} AS p""",
        ids=list(dict.fromkeys(ids)),
        lacking=lacking,
    )
    return [excerpt(row["p"]) for row in rows if graph.scope is None or row["p"]["uri"] in graph.scope]


def of_sources(graph: Graph, uris: Sequence[str], *, lacking: str | None = None) -> list[str]:
    """The ids of these sources' passages, in reading order."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (:Source {uuid: $prefix + id})-[:HAS_PASSAGE]->(p)
        WHERE $lacking IS NULL OR p[$lacking] IS NULL
        RETURN p.id AS id ORDER BY p.uri, p.position""",
        ids=[source_id(uri) for uri in dict.fromkeys(uris)],
        lacking=lacking,
    )
    return [row["id"] for row in rows]


def neighbours(graph: Graph, ids: Sequence[str]) -> dict[str, list[Excerpt]]:
    """Each passage among the nearest few of its section, in reading order, in the last version that has it."""
    rows = graph.read(
        f"""UNWIND $ids AS id MATCH (own:Episodic {{uuid: $prefix + id}})
        CALL (own) {{ MATCH (v)-[:CONTAINS]->(own) RETURN v ORDER BY v.number DESC LIMIT 1 }}
        RETURN id, COLLECT {{ MATCH (v)-[:CONTAINS]->(p)
            WHERE abs(p.position - own.position) <= {_NEIGHBOURS} AND p.section = own.section
            RETURN {EXCERPT} ORDER BY p.position }} AS passages""",
        ids=list(dict.fromkeys(ids)),
    )
    return {row["id"]: list(map(excerpt, row["passages"])) for row in rows}


def vectors(graph: Graph, ids: Sequence[str]) -> dict[str, Vector]:
    rows = graph.read(
        "UNWIND $ids AS id MATCH (p:Episodic {uuid: $prefix + id}) RETURN id, p.embedding AS vector", ids=list(ids)
    )
    return {row["id"]: row["vector"] for row in rows}


def centre(graph: Graph) -> Vector:
    """The mean embedding of a sample, or nothing if none has one. A passage with no embedding counts as zero."""
    [row] = graph.read(
        f"""MATCH (p:Episodic) WHERE p.uuid STARTS WITH $prefix AND ($scope IS NULL OR p.uri IN $scope)
        WITH p ORDER BY p.uuid LIMIT {_CENTRE_SAMPLE}
        WITH collect(p.embedding) AS vectors, count(p) + {_CENTRE_DOUBT} AS size
        RETURN [n IN range(0, coalesce(size(vectors[0]), 0) - 1)
            | reduce(sum = 0.0, vector IN vectors | sum + vector[n]) / size] AS centre""",
        scope=graph.narrowed(),
    )
    return list(row["centre"])


def sample(graph: Graph, size: int) -> list[str]:
    """The text of some prose passages. Ids are hashes, so the first by id are as good as drawn by lot."""
    rows = graph.read(
        """MATCH (p:Episodic) WHERE p.uuid STARTS WITH $prefix AND p.kind = 'prose'
        RETURN p.content AS text ORDER BY p.uuid LIMIT $size""",
        size=size,
    )
    return [row["text"] for row in rows]


def places(graph: Graph, facts: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Where each fact first stands: its passage's position in the document, and its quote's in the passage."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})-[q:QUOTES]->(p)
        RETURN id, min([p.position, q.start]) AS place""",
        ids=list(facts),
    )
    return {row["id"]: (row["place"][0], row["place"][1]) for row in rows}


def title_forms(title: str | None) -> list[str]:
    """A title, and what others call it when it ends in a bracket: "Brand" for "Brand (play)"."""
    forms = (title, re.sub(r" \([^()]*\)$", "", title)) if title else ()
    return [form for form in dict.fromkeys(forms) if name_key(form)]


def index(graph: Graph, passages: Sequence[Indexed]) -> None:
    names = {passage.id: [*title_forms(passage.title), *passage.names] for passage in passages}
    with graph.write() as tx:
        fresh = tx.read(
            """UNWIND $rows AS row MATCH (p:Episodic {uuid: $prefix + row.id}) WHERE p.embedding IS NULL
            CALL db.create.setNodeVectorProperty(p, 'embedding', row.vector) RETURN row.id AS id""",
            rows=[{"id": passage.id, "vector": passage.vector} for passage in passages],
        )
        entities.mention(tx, {row["id"]: names[row["id"]] for row in fresh})
        tx.run(
            """UNWIND $rows AS row MATCH (p:Episodic {uuid: $prefix + row.id})<-[:HAS_PASSAGE]-(s)
            MATCH (e:Entity {uuid: $prefix + row.entity}) MERGE (s)-[:DESCRIBES]->(e)""",
            rows=[{"id": p.id, "entity": entities.entity_id(form)} for p in passages for form in title_forms(p.title)],
        )


def revised(graph: Graph) -> tuple[list[Row], list[str]]:
    """Sources whose versions must be compared, and the unread passages in which those versions differ.

    Until these are read, a statement that merely moved would look withdrawn.
    """
    rows = graph.read(
        """MATCH (s:Revised {group_id: $graph}) WITH s, COUNT { (s)-[:HAS_VERSION]->() } AS versions
        WHERE $scope IS NULL OR s.uri IN $scope RETURN s.id AS id, versions, COLLECT {
            MATCH (s)-[:HAS_PASSAGE]->(p) WHERE p.read_at IS NULL
                AND COUNT { (p)<-[:CONTAINS]-() } < versions RETURN p.id } AS unread""",
        scope=graph.narrowed(),
    )
    return rows, [id for row in rows for id in row["unread"]]


def finish_revisions(graph: Graph, sources: Sequence[Row]) -> None:
    """Queue the facts of sources from `revised` to be decided again."""
    with graph.write() as tx:
        tx.run(
            """UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.id})
            WHERE COUNT { (s)-[:HAS_VERSION]->() } = row.versions REMOVE s:Revised WITH s"""
            + UNSETTLE_FACTS_OF_SOURCE,
            rows=list(sources),
        )
