"""A query, and what the three legs of retrieval make of it: index calls, Lucene terms, and the entities that it names.

Only plain words reach Lucene, so nothing in a question is syntax.
"""

import re
from dataclasses import dataclass
from typing import Literal

from kg.graph import Graph
from kg.store import entities
from kg.store.entities import Vector
from kg.text.words import STOP_WORDS, keywords, stems, words

Mode = Literal["hybrid", "semantic", "bm25", "graph"]

HUB = 200
"""An entity with more links than this says little about a query, and traversal does not go through it."""
BRIDGE = 50
"""The most links that an entity may have, and still be followed from a hit to its other facts or passages."""

VECTOR_LEG = "CALL db.index.vector.queryNodes($label + '_vector', $depth, $vector) YIELD node AS n, score"
TEXT_LEG = "CALL db.index.fulltext.queryNodes($label + '_text', $lucene) YIELD node AS n, score"
"""It yields its hits one by one, best first, so a filter may come before the limit."""
COSINE = "2 * vector.similarity.cosine(n.embedding, $vector) - 1"

_LONGEST_NAME = 12
_MOST_WORDS = 80

_CHARACTER = re.compile("[\u3400-\u9fff\uac00-\ud7af]")
_MOST_TERMS = 120


@dataclass(frozen=True)
class SearchQuery:
    text: str
    vector: Vector | None = None
    """Only the `bm25` mode does without it."""


@dataclass(frozen=True)
class Named:
    """An entity that a query names."""

    id: str
    mentions: int
    stems: frozenset[str]
    """The query's words for it, which may be an alias."""
    inner: bool
    """Whether it stands inside a longer name, as "York" does in "New York"."""


def named_entities(graph: Graph, text: str, known_at: str | None = None) -> list[Named]:
    said = words(text)[:_MOST_WORDS]
    spans = {
        entities.entity_id(" ".join(said[start:stop])): (start, stop)
        for start in range(len(said))
        for stop in range(start + 1, min(start + _LONGEST_NAME, len(said)) + 1)
        if not STOP_WORDS.issuperset(said[start:stop])
    }
    aliases = entities.aliases(graph, known_at)
    spans = {alias: span for id, span in spans.items() for alias in aliases.of(id)} | spans
    rows = graph.read(
        "UNWIND $ids AS id MATCH (e:Entity {uuid: $prefix + id}) RETURN id, e.mentions AS mentions", ids=list(spans)
    )
    found = [set(range(*spans[row["id"]])) for row in rows]
    return [
        Named(
            row["id"],
            row["mentions"],
            frozenset(stems(" ".join(said[n] for n in span))),
            any(span < other for other in found),
        )
        for row, span in zip(rows, found, strict=True)
    ]


def _gram(word: str) -> str:
    # The closing digit keeps the stemmer off it.
    return f"x{word.encode().hex()}0"


def _is_plain(word: str) -> bool:
    return word.isascii() and word[-1] not in "+#"


def lucene_grams(text: str) -> str | None:
    """Extra tokens for what the English analyzer misses: unaccented forms, CJK pairs, `C++` and `C#`."""
    if text.isascii() and "+" not in text and "#" not in text:
        return None
    lowered = text.lower()
    extra = [
        word if _is_plain(word) else _gram(word)
        for word in keywords(text)
        if not _is_plain(word) or word not in lowered
    ]
    # One character can be a whole word, and a query for it has no pair to look for.
    extra += map(_gram, dict.fromkeys(_CHARACTER.findall(text)))
    return " ".join(extra) or None


def lucene_terms(text: str) -> str:
    """A query for any of the text's keywords; empty when it has none."""
    terms = dict.fromkeys(word if _is_plain(word) else _gram(word) for word in keywords(text))
    return " ".join([term for term in terms if len(term) < 200][:_MOST_TERMS])
