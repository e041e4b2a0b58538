"""Sources as works: which of them are one paper, and what a review screens them by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kg.belief.beliefs import partition
from kg.graph import Graph, Row
from kg.records import Excerpt
from kg.search import query
from kg.search.query import TEXT_LEG
from kg.store.passages import EXCERPT, excerpt
from kg.store.sources import source_id
from kg.text.words import words

_TELLING_TITLE = 4
"""A title of fewer words, such as "Annual report", may be anyone's."""
_OPENING_PASSAGES = 12


def same_works(graph: Graph, uris: Iterable[str]) -> list[list[str]]:
    """These sources, grouped in their order: by a DOI or the like, or as the PDF and the records of one title.

    A title alone is not enough, since a series of notices may all have the same. It must be that of only one PDF, and
    the records must agree on their first author.
    """
    order = {uri: n for n, uri in enumerate(dict.fromkeys(uris))}
    rows = graph.read(
        """UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id})
        RETURN s.uri AS uri, s.title AS title, s.work_ids AS ids, s.authors[0] AS author,
            EXISTS { (s)-[:HAS_PASSAGE]->(p) WHERE p.page IS NOT NULL } AS paged""",
        ids=[source_id(uri) for uri in order],
    )
    keys = {row["uri"]: [id.lower() for id in row["ids"] or ()] for row in rows}
    titled: dict[str, list[Row]] = {}
    for row in rows:
        if len(title := words(row["title"] or "")) >= _TELLING_TITLE:
            titled.setdefault(" ".join(title), []).append(row)
    for name, bearers in titled.items():
        records = [row for row in bearers if not row["paged"]]
        authors = {frozenset(words(row["author"] or "")) for row in records}
        if len(bearers) - len(records) == 1 and len(authors) == 1 and all(authors):
            for row in bearers:
                keys[row["uri"]].append(f"title:{name}")
    groups = [sorted(group, key=order.__getitem__) for group in partition(keys.items())]
    return sorted(groups, key=lambda group: order[group[0]])


def dates(graph: Graph) -> dict[str, str | None]:
    """The date of every source in scope that is not retracted, by URI."""
    rows = graph.stream(
        """MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix AND NOT EXISTS { (s)<-[:RETRACTS]-() }
        RETURN s.uri AS uri, s.published AS published"""
    )
    return {row["uri"]: row["published"] for row in rows if graph.scope is None or row["uri"] in graph.scope}


def by_keyword(graph: Graph, text: str) -> list[str]:
    """Every source, in scope or not, that has a word of the text, by the BM25 score of its best passage."""
    terms = query.lucene_terms(text)
    cypher = f"{TEXT_LEG} RETURN n.uri AS uri, max(score) AS best ORDER BY best DESC, uri"
    rows = graph.read(cypher, label=graph.passage_label, lucene=terms) if terms else []
    return [row["uri"] for row in rows]


def openings(graph: Graph, uris: Sequence[str]) -> dict[str, list[Excerpt]]:
    """The first passages of the latest version of each source."""
    rows = graph.read(
        f"""UNWIND $ids AS id MATCH (s:Source {{uuid: $prefix + id}})
        CALL (s) {{
            MATCH (s)-[:HAS_VERSION]->(v)
            RETURN v ORDER BY coalesce(v.published, v.fetched) DESC, v.number DESC LIMIT 1 }}
        RETURN s.uri AS uri, COLLECT {{
            MATCH (v)-[:CONTAINS]->(p) RETURN {EXCERPT} ORDER BY p.position LIMIT {_OPENING_PASSAGES} }} AS passages""",
        ids=[source_id(uri) for uri in uris],
    )
    return {row["uri"]: [excerpt(one) for one in row["passages"]] for row in rows if row["passages"]}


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


def provenance(graph: Graph, uris: Iterable[str], known_at: str) -> dict[str, Provenance]:
    """The provenance of these sources, by URI. Trust is a setting and has no history, so it is today's."""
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
