"""What the three legs of retrieval share: a query, the index calls, and fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kg import entities
from kg.entities import Vector
from kg.graph import Graph, Row
from kg.names import STOP_WORDS, words

Mode = Literal["hybrid", "semantic", "bm25", "graph"]

HUB = 2000
"""An entity with more links than this says little about a query, and only this many of its links are followed."""

VECTOR_LEG = "CALL db.index.vector.queryNodes($label + '_vector', $depth, $vector) YIELD node AS n, score"
TEXT_LEG = "CALL db.index.fulltext.queryNodes($label + '_text', $lucene, {limit: $depth}) YIELD node AS n, score"

_LONGEST_NAME = 12
_MOST_WORDS = 80


@dataclass(frozen=True)
class Query:
    text: str
    vector: Vector | None = None
    """Only the `bm25` mode does without it."""


def named_entities(graph: Graph, text: str, known_at: str | None = None) -> list[Row]:
    """The entities that a text names, as `id`, `name` and `mentions`. A name inside a longer one does not count."""
    said = words(text)[:_MOST_WORDS]
    spans = {
        entities.entity_id(" ".join(said[start:stop])): range(start, stop)
        for start in range(len(said))
        for stop in range(start + 1, min(start + _LONGEST_NAME, len(said)) + 1)
        if not STOP_WORDS.issuperset(said[start:stop])
    }
    aliases = entities.aliases(graph, known_at)
    spans = {alias: span for id, span in spans.items() for alias in aliases.of(id)}
    rows = graph.read(
        """UNWIND $ids AS id MATCH (e:Entity {uuid: $prefix + id})
        RETURN id, e.name AS name, e.mentions AS mentions""",
        ids=list(spans),
    )
    found = [set(spans[row["id"]]) for row in rows]
    return [row for row, span in zip(rows, found, strict=True) if not any(span < other for other in found)]


def fuse(rankings: Sequence[Sequence[str]], damping: int = 20) -> dict[str, float]:
    """Reciprocal rank fusion, best first. First place in every ranking scores 1."""
    scores: dict[str, float] = {}
    for ranking in rankings:
        for rank, id in enumerate(ranking):
            scores[id] = scores.get(id, 0.0) + damping / (damping + rank) / len(rankings)
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
