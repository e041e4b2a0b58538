"""Finding passages by meaning, by keyword and through the entities that join them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kg import lucene
from kg.belief import When
from kg.dates import first_day
from kg.evidence import History, Version
from kg.graph import Graph, Row
from kg.legs import HUB, TEXT_LEG, VECTOR_LEG, Mode, Query, fuse, named_entities
from kg.passages import EXCERPT, excerpt
from kg.records import Excerpt

_SEEDS = 4


@dataclass(frozen=True)
class Hit:
    excerpt: Excerpt
    score: float


def search(graph: Graph, query: Query, when: When | None, k: int, mode: Mode = "hybrid") -> list[Hit]:
    """The best `k` passages of the versions in force at `when`; with None, of every version that is not retracted."""
    hits: list[Hit] = []
    for depth in (max(50, 2 * k) * 10**n for n in range(3)):
        scores, exhausted = _rank(graph, query, mode, depth)
        ids, hits = list(scores), []
        for start in range(0, len(ids), 2 * k):
            hits += [Hit(found, scores[found.id]) for found in _in_force(graph, ids[start : start + 2 * k], when)]
            if len(hits) >= k:
                return hits[:k]
        if exhausted:
            break
    return hits


def by_keyword(graph: Graph, text: str, depth: int) -> list[str]:
    """Passage ids by BM25. This reaches passages that nothing has embedded yet."""
    terms = lucene.any_word(text)
    rows = (
        graph.read(f"{TEXT_LEG} RETURN n.id AS id", label=graph.passage_label, lucene=terms, depth=depth)
        if terms
        else []
    )
    return [row["id"] for row in rows]


def _rank(graph: Graph, query: Query, mode: Mode, depth: int) -> tuple[dict[str, float], bool]:
    rankings = []
    if mode in ("bm25", "hybrid"):
        rankings.append(by_keyword(graph, query.text, depth))
    if mode in ("semantic", "hybrid"):
        rows = graph.read(
            f"{VECTOR_LEG} RETURN n.id AS id", label=graph.passage_label, vector=query.vector, depth=max(depth, 100)
        )
        rankings.append([row["id"] for row in rows[:depth]])
    scores = fuse(rankings, damping=5)
    if mode in ("graph", "hybrid"):
        _traverse(graph, query, scores)
    ranked = dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
    return ranked, all(len(ranking) < depth for ranking in rankings)


def _traverse(graph: Graph, query: Query, scores: dict[str, float]) -> None:
    """Raise the passages of entities that the query names, then those one entity away from the best passages."""
    named = {row["id"]: 1.0 for row in named_entities(graph, query.text)}
    for id, gain in _reach(graph, query, named).items():
        scores[id] = scores.get(id, 0.0) + gain
    seeds = dict(sorted(scores.items(), key=lambda item: -item[1])[:_SEEDS])
    bridges: dict[str, float] = {}
    for row in graph.read(
        "UNWIND $ids AS id MATCH (:Episodic {uuid: $prefix + id})-[:MENTIONS]->(e) RETURN id, e.id AS entity",
        ids=list(seeds),
    ):
        if row["entity"] not in named:
            bridges[row["entity"]] = max(bridges.get(row["entity"], 0), seeds[row["id"]] / max(seeds.values()))
    for id, gain in _reach(graph, query, bridges).items():
        if id not in seeds:
            scores[id] = scores.get(id, 0.0) + gain


def _reach(graph: Graph, query: Query, weights: dict[str, float]) -> dict[str, float]:
    """Passages that mention these entities, weighed by the entity's rarity and by likeness to the query."""
    rows = graph.read(
        """UNWIND $ids AS entity MATCH (e:Entity {uuid: $prefix + entity})
        CALL (e) {
            MATCH (e)<-[:DESCRIBES]-(:Source)-[:HAS_PASSAGE]->(p) WHERE p.embedding IS NOT NULL
            RETURN p, true AS described LIMIT $most
            UNION
            MATCH (e)<-[:MENTIONS]-(p) WHERE e.mentions <= $most RETURN p, false AS described }
        RETURN entity, e.mentions AS mentions, p.id AS id, described,
            2 * vector.similarity.cosine(p.embedding, $vector) - 1 AS cosine""",
        ids=list(weights),
        most=HUB // 40,
        vector=query.vector,
    )
    gains: dict[str, float] = {}
    for row in rows:
        rarity = 1 / math.log2(max(row["mentions"], 2))
        strength = 0.5 + 0.5 * rarity if row["described"] else 0.6 * rarity
        gain = weights[row["entity"]] * strength * (0.5 + max(row["cosine"], 0))
        gains[row["id"]] = max(gains.get(row["id"], 0.0), gain)
    return gains


def _in_force(graph: Graph, ids: Sequence[str], when: When | None) -> list[Excerpt]:
    rows = graph.read(
        f"""UNWIND $ids AS id MATCH (p:Episodic {{uuid: $prefix + id}})<-[:HAS_PASSAGE]-(s)
        WHERE NOT EXISTS {{ (r)-[:RETRACTS]->(s) WHERE r.recorded_at <= $known_at }}
        RETURN {EXCERPT} AS p, [(v)-[:CONTAINS]->(p) | v.id] AS holding,
            [(s)-[:HAS_VERSION]->(v) WHERE v.fetched <= $known_at
                | v {{.id, .number, .published, .fetched}}] AS versions""",
        ids=list(ids),
        known_at=(when and when.known_at) or "9",
    )
    return [excerpt(row["p"]) for row in rows if when is None or _version_on(row["versions"], when) in row["holding"]]


def _version_on(rows: list[Row], when: When) -> str | None:
    history = History("", 0, tuple(sorted((Version(**row) for row in rows), key=lambda version: version.order)))
    out = [
        version.id
        for n, version in enumerate(history.versions)
        if not when.as_of or not (date := history.date(n)) or first_day(date).toordinal() <= when.day
    ]
    return out[-1] if out else None
