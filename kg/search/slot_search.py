"""Finding passages for a slot in every period, since a plain top ten fills up with one year's near-copies."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from kg.belief.beliefs import History, Version, When
from kg.graph import Graph, Row
from kg.records import Excerpt
from kg.search import passage_search
from kg.search.query import COSINE, VECTOR_LEG
from kg.store.entities import Vector
from kg.store.passages import EXCERPT, excerpt
from kg.store.sources import IS_GONE, source_id
from kg.text.dates import first_day

_DEPTH = 150
_TABLES = 40
_DEEPEST = 2400
_KEYWORD_WEIGHT = 0.3
_SAME_SOURCE_COST = 0.015
"""What each better passage of its own source takes from a passage's score."""
_FAR_BEHIND = 0.4
_ALIKE = 0.45


@dataclass(frozen=True, slots=True)
class Stretch:
    """The versions, one after another, in which a source has a passage."""

    first: str | None
    last: str | None
    dropped: str | None = None
    """The date of the first version without it."""

    def begun(self, day: int) -> bool:
        return self.first is None or first_day(self.first).toordinal() <= day

    def over(self, day: int) -> bool:
        return self.dropped is not None and first_day(self.dropped).toordinal() <= day


@dataclass(frozen=True, slots=True)
class Dated:
    """A stored passage, and when its source said it."""

    excerpt: Excerpt
    stretches: tuple[Stretch, ...]
    versions: frozenset[str] = frozenset()
    revised: bool = False
    """Its source has several versions."""

    @property
    def date(self) -> str | None:
        return self.stretches[-1].last


@dataclass(frozen=True, slots=True)
class Reach:
    """How many passages to bring: the best, those of the newest documents, and the best of each earlier period."""

    best: int = 14
    newest: int = 8
    periods: int = 5
    copies: int = 3
    """Earlier sentences that repeat the wording of a good quote."""


ACROSS_TIME = Reach(best=18, newest=10, periods=16, copies=36)
"""For the whole run of a slot's values, and not only the latest."""


@dataclass(frozen=True, slots=True)
class _Hit:
    id: str
    uri: str
    score: float
    stretches: tuple[Stretch, ...]

    @property
    def date(self) -> str:
        return self.stretches[0].first or ""


def search(graph: Graph, texts: Sequence[str], vector: Vector, when: When, reach: Reach) -> list[Dated]:
    """Passages for a question, best first. `texts` are its wordings."""
    depth = _DEPTH
    while True:
        hits, exhausted = _hits(graph, " ".join(texts), vector, when, depth)
        in_force = [hit for hit in hits if any(_in_force(one, when) for one in hit.stretches)]
        # Where many passages score alike, as in a series of like documents, the newest may lie deeper.
        flat = bool(reach.newest and in_force) and hits[min(depth, len(hits)) - 1].score > hits[0].score - 0.1
        if exhausted or depth >= _DEEPEST or (len(in_force) >= 3 * reach.best and not flat):
            break
        depth *= 4
    chosen = _across_time(in_force, reach)
    if when.as_of:  # A later text may tell of the day asked about, or of what came next.
        chosen += [hit for hit in hits if not hit.stretches[0].begun(when.day)][: reach.periods // 2]
    ids = [hit.id for hit in sorted(set(chosen), key=_best_first)]
    return dated(graph, ids, when.known_at)


def worded_alike(graph: Graph, sentence: str, when: When) -> list[Dated]:
    """The passages in force that have much of a sentence's wording."""
    scores = passage_search.by_keyword(graph, sentence, _DEPTH)
    least = _ALIKE * max(scores.values(), default=0)
    found = dated(graph, sorted(id for id in scores if scores[id] >= least), when.known_at)
    return [one for one in found if any(_in_force(stretch, when) for stretch in one.stretches)]


def tables(graph: Graph, text: str, when: When) -> list[Dated]:
    """The tables in force that best match a text. Among prose they rank low, since they are mostly figures."""
    found = dated(graph, list(passage_search.by_keyword(graph, text, _TABLES, "table")), when.known_at)
    return [one for one in found if any(_in_force(stretch, when) for stretch in one.stretches)]


def dated(graph: Graph, ids: Sequence[str], known_at: str | None = None) -> list[Dated]:
    """Those of these passages that were known then, in the order given. A retracted or gone source has none."""
    found = {
        row["id"]: Dated(excerpt(row), stretches, frozenset(row["holding"]), revised)
        for row, stretches, revised in _described(graph, ids, known_at, EXCERPT)
    }
    return [found[id] for id in dict.fromkeys(ids) if id in found]


def siblings(graph: Graph, one: Excerpt, containing: str = "") -> list[str]:
    """The passages, in any version of its source, that have some text; with none, the rest of its table or list."""
    rows = graph.read(
        """MATCH (:Source {uuid: $prefix + $source})-[:HAS_PASSAGE]->(p) WHERE p.id <> $id AND CASE $text
            WHEN '' THEN p.kind = $kind AND (p.kind <> 'table' OR p.lead = $lead)
            ELSE p.content CONTAINS $text END RETURN p.id AS id ORDER BY id""",
        source=source_id(one.uri),
        id=one.id,
        text=containing,
        kind=one.passage.kind,
        lead=one.passage.lead,
    )
    return [row["id"] for row in rows]


def _best_first(hit: _Hit) -> tuple[float, str]:
    return -hit.score, hit.id


def _in_force(stretch: Stretch, when: When) -> bool:
    return stretch.begun(when.day) and not stretch.over(when.day) if when.as_of else stretch.dropped is None


def _across_time(hits: Sequence[_Hit], reach: Reach) -> list[_Hit]:
    taken: Counter[str] = Counter()
    spread = []
    for hit in hits:
        spread.append((hit.score - _SAME_SOURCE_COST * taken[hit.uri], hit))
        taken[hit.uri] += 1
    near = [hit for hit in hits if hit.score >= hits[0].score - _FAR_BEHIND]
    chosen = [hit for _, hit in sorted(spread, key=lambda pair: -pair[0])[: reach.best] if hit in near]
    by_document: dict[tuple[str, str], list[_Hit]] = {}
    for hit in near:
        if hit.date:
            by_document.setdefault((hit.date, hit.uri), []).append(hit)
    documents = [by_document[key] for key in sorted(by_document, reverse=True)]
    chosen += [hit for own in documents[: reach.newest] for hit in own[:2]]
    earlier = documents[reach.newest :]
    for period in range(reach.periods):
        some = earlier[period * len(earlier) // reach.periods : (period + 1) * len(earlier) // reach.periods]
        chosen += sorted((own[0] for own in some), key=lambda hit: -hit.score)[:1]
    return chosen


def _hits(graph: Graph, text: str, vector: Vector, when: When, depth: int) -> tuple[list[_Hit], bool]:
    """The matching passages, best first, and whether a deeper search would find no more."""
    bm25 = passage_search.by_keyword(graph, text, depth)
    if (scope := graph.narrowed()) is None:
        near = graph.read(f"{VECTOR_LEG} RETURN n.id AS id", label=graph.passage_label, depth=depth, vector=vector)
    else:  # The index cannot filter.
        near = graph.read(
            f"""UNWIND $ids AS id MATCH (:Source {{uuid: $prefix + id}})-[:HAS_PASSAGE]->(n)
            WHERE n.embedding IS NOT NULL RETURN n.id AS id ORDER BY {COSINE} DESC, id LIMIT $depth""",
            ids=[source_id(uri) for uri in scope],
            vector=vector,
            depth=depth,
        )
    ids = [*bm25, *(row["id"] for row in near)]
    found = _described(graph, ids, when.known_at, f"p {{.id, .uri, cosine: {COSINE}}}", vector=vector)
    best = max(bm25.values(), default=1.0)
    cosines = [row["cosine"] for row, _, _ in found if row["cosine"] is not None]
    usual = statistics.median(cosines or [0.0])
    hits = [
        _Hit(row["id"], row["uri"], (row["cosine"] or usual) + _KEYWORD_WEIGHT * bm25.get(row["id"], 0) / best, dates)
        for row, dates, _ in found
    ]
    return sorted(hits, key=_best_first), len(bm25) < depth and len(near) < depth


def _described(
    graph: Graph, ids: Iterable[str], known_at: str | None, shown: str, **parameters: object
) -> list[tuple[Row, tuple[Stretch, ...], bool]]:
    sources = graph.read(
        f"""UNWIND $ids AS id MATCH (p:Episodic {{uuid: $prefix + id}})<-[:HAS_PASSAGE]-(s)
        WHERE NOT EXISTS {{ (r)-[:RETRACTS]->(s) WHERE r.recorded_at <= $known_at }} AND NOT ({IS_GONE})
        WITH s, p, p AS n
        WITH s, collect([{shown}, [(v)-[:CONTAINS]->(p) | v.id], p.date]) AS passages
        RETURN s.uri AS uri, passages,
            [(s)-[:HAS_VERSION]->(v) WHERE v.fetched <= $known_at
                | v {{.id, .number, .published, .published_at, .fetched}}] AS versions""",
        ids=list(set(ids)),
        known_at=known_at or "9",
        **parameters,
    )
    found = []
    for source in (one for one in sources if graph.scope is None or one["uri"] in graph.scope):
        versions = sorted((Version(**row) for row in source["versions"]), key=lambda version: version.order)
        history = History(source["uri"], 0, tuple(versions))
        for row, holding, own_date in source["passages"]:
            if stretches := _stretches(history, set(holding), own_date):
                found.append((row | {"holding": holding}, stretches, len(versions) > 1))
    return found


def _stretches(history: History, holding: set[str], own_date: str | None) -> tuple[Stretch, ...]:
    stretches = []
    count = len(history.versions)
    for holds, run in groupby(range(count), lambda n: history.versions[n].id in holding):
        indexes = list(run)
        if holds:
            after = indexes[-1] + 1
            dropped = (history.date(after) or history.versions[after].fetched[:10]) if after < count else None
            stretches.append(
                Stretch(own_date or history.date(indexes[0]), own_date or history.date(after - 1), dropped)
            )
    return tuple(stretches)
