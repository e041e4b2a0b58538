"""Finding facts by meaning, by keyword and through entities, on any date of either clock."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from kg.belief.beliefs import FOREVER, When
from kg.graph import Graph, Row
from kg.records import Fact
from kg.search import query
from kg.search.query import BRIDGE, COSINE, HUB, TEXT_LEG, VECTOR_LEG, Mode, Named, SearchQuery, named_entities
from kg.store import facts
from kg.store.facts import Held, quoted_within
from kg.text.words import stems

Leg = Iterator[list[Row]]
"""A leg's hits, best first; asked again, it looks deeper, and it ends when it has seen all."""

_HIT = f"n.id AS id, n.text AS text, {COSINE} AS cosine, [(n)-[:ABOUT]->(e) WHERE e.id IN $named | e.id] AS about"
_SCANNED = 2500
"""Comparing this many vectors one by one takes about as long as a deep search of the index."""
_DEEPEST = 20_000
_BRIDGING_FACTS = 3
_WORDS = 0.5
"""What holding every word of the query is worth, beside a cosine."""


def search(
    graph: Graph, query: SearchQuery, when: When, k: int, mode: Mode = "hybrid", *, retired: bool = False
) -> list[Fact]:
    """The best `k` facts that hold; with `retired`, also those that were superseded, withdrawn or have ended."""
    named = named_entities(graph, query.text, when.known_at) if mode in ("hybrid", "graph") else []
    finder = _FactFinder(graph, query, when, retired, k, named, graph.narrowed())
    every = {"semantic": finder.by_meaning(), "bm25": finder.by_keyword(), "graph": finder.by_entity(mode == "graph")}
    legs = [leg for name, leg in every.items() if mode in (name, "hybrid")]
    with ThreadPoolExecutor(len(legs)) as pool:
        found: dict[Leg, list[Row]] = dict(zip(legs, pool.map(lambda leg: next(leg, []), legs), strict=True))
    while True:
        hits = [hit for some in found.values() for hit in some]
        best = finder.holding(finder.ordered(hits) if mode == "hybrid" else hits)
        deeper = {leg: more for leg, some in found.items() if finder.is_short(some) and (more := next(leg, None))}
        if not deeper:
            return [one.fact(when) for one in best]
        found |= deeper


@dataclass
class _FactFinder:
    graph: Graph
    query: SearchQuery
    when: When
    retired: bool
    k: int
    named: Sequence[Named]
    scope: list[str] | None
    _loaded: dict[str, Held | None] = field(default_factory=dict)
    """None for a hit that turned out not to hold."""

    def by_meaning(self) -> Leg:
        """The facts nearest to the query's vector.

        The index cannot filter, so it is asked for more than is needed. A few facts are quicker to scan.
        """
        depth, limit = max(100, 3 * self.k), self._limit
        for attempt in range(4):
            [row] = self._read(
                f"""{VECTOR_LEG} WITH count(*) AS seen, collect(CASE WHEN {self._in_time} THEN n END) AS kept
                RETURN seen, size(kept) AS kept, COLLECT {{
                    UNWIND kept[..$limit] AS n WITH {_HIT}
                    RETURN {{id: id, text: text, cosine: cosine, about: about}} ORDER BY cosine DESC, id }} AS hits""",
                depth=depth,
                limit=limit,
            )
            if row["seen"] < depth and row["kept"] <= limit:
                yield row["hits"]
                return
            if row["kept"] >= self._enough:
                yield row["hits"]
                limit *= 4
            if depth >= _DEEPEST or (attempt == 0 and self._are_few()):
                break
            depth = min(max(2 * depth, min(8 * depth, 2 * depth * self._enough // max(row["kept"], 1))), _DEEPEST)
        yield from self._deepening(
            f"""MATCH (n:Fact {{group_id: $graph}}) WHERE {self._in_time}
            WITH n ORDER BY {COSINE} DESC, n.id LIMIT $limit RETURN {_HIT}"""
        )

    def by_keyword(self) -> Leg:
        if terms := query.lucene_terms(self.query.text):
            cypher = f"{TEXT_LEG} WHERE {self._in_time} WITH n LIMIT $limit RETURN {_HIT}"
            yield from self._deepening(cypher, lucene=terms)

    def by_entity(self, hubs: bool) -> Leg:
        """Facts about the entities named, then facts about the entities that the best of those bring in.

        The facts of a hub are too many to compare, and the other legs find the right ones among them.
        """
        for near in self._about([one.id for one in self.named if not one.inner], None if hubs else HUB):
            bridges = self._read(
                """UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})-[:ABOUT]->(e)
                WHERE NOT e.id IN $named RETURN DISTINCT e.id AS id""",
                ids=[one.id for one in self.holding(near, _BRIDGING_FACTS)],
            )
            yield near + next(self._about([row["id"] for row in bridges], BRIDGE), [])

    def ordered(self, hits: list[Row]) -> list[Row]:
        """The hits by cosine and shared words.

        Index scores drift as the graph grows. These do not, so a replay with `known_at` keeps its order.
        """
        wanted = set(stems(self.query.text))
        worded = {one.id: one.stems for one in self.named}

        def score(hit: Row) -> float:
            # A fact about an entity has the words that the query names it by, whichever alias it uses itself.
            held = set(stems(hit["text"])).union(*(worded[id] for id in hit["about"]))
            return float(hit["cosine"]) + _WORDS * len(wanted & held) / max(len(wanted), 1)

        return sorted({hit["id"]: hit for hit in hits}.values(), key=lambda hit: (-score(hit), hit["id"]))

    def holding(self, hits: list[Row], most: int | None = None) -> list[Held]:
        """The first hits whose beliefs hold, each as the fact that speaks for it."""
        most = most or self.k
        found: dict[str, Held] = {}
        start, step = 0, most + most // 2
        while len(found) < most and (ids := [hit["id"] for hit in hits[start : start + step]]):
            if unseen := [id for id in ids if id not in self._loaded]:
                held = facts.held(self.graph, unseen, self.when)
                self._loaded |= dict.fromkeys(unseen) | {id: one for id, one in held.items() if self._admits(one)}
            found |= {one.id: one for id in ids if (one := self._loaded[id])}
            start, step = start + step, 2 * step
        return list(found.values())[:most]

    def is_short(self, hits: list[Row]) -> bool:
        """Whether retired facts, or many wordings of one, have left a leg with too few."""
        unseen = sum(hit["id"] not in self._loaded for hit in hits)
        return unseen + len({one.id for hit in hits if (one := self._loaded.get(hit["id"]))}) < self.k

    @property
    def _limit(self) -> int:
        return self.k + max(self.k // 2, 20)

    @property
    def _enough(self) -> int:
        """How many hits to ask for: a few more than `k`, since the index misses most among its last ones."""
        return self.k + max(self.k // 4, 5)

    @property
    def _in_time(self) -> str:
        """A Cypher condition that leaves out facts which cannot hold on the day or in the scope asked about.

        A fact's node has the outer days of its present belief only, so for an earlier time this tests just that it had
        a belief.
        """
        if self.scope is not None:
            return quoted_within("n")
        if self.when.known_at:
            return "n.recorded_at <= $known_at AND EXISTS { (b)-[:OF]->(n) WHERE b.recorded_at <= $known_at }"
        return "n.first_day <= $to_day AND n.last_day >= $from_day"

    def _admits(self, one: Held) -> bool:
        if self.retired:
            return any(not self.when.as_of or span.first <= self.when.day for span in one.belief.spans)
        return one.belief.holds(self.when)

    def _are_few(self) -> bool:
        cypher = f"MATCH (n:Fact {{group_id: $graph}}) WHERE {self._in_time} WITH n LIMIT $most RETURN count(*) AS n"
        return bool(self._read(cypher, most=_SCANNED)[0]["n"] < _SCANNED)

    def _about(self, entities: list[str], most_facts: int | None) -> Leg:
        if entities:
            yield from self._deepening(
                f"""UNWIND $ids AS entity MATCH (e:Entity {{uuid: $prefix + entity}})
                WHERE $most_facts IS NULL OR COUNT {{ (e)<-[:ABOUT]-() }} <= $most_facts
                CALL (e) {{ MATCH (e)<-[:ABOUT]-(n) WHERE {self._in_time} RETURN n LIMIT $most }}
                WITH n, count(*) AS shared ORDER BY shared DESC, {COSINE} DESC, n.id LIMIT $limit RETURN {_HIT}""",
                ids=entities,
                most_facts=most_facts,
                most=max(HUB, self._limit),
            )

    def _deepening(self, cypher: str, **parameters: object) -> Leg:
        limit = self._limit
        while len(hits := self._read(cypher, limit=limit, **parameters)) == limit and limit < _DEEPEST:
            yield hits
            limit *= 4
        yield hits

    def _read(self, cypher: str, **parameters: object) -> list[Row]:
        return self.graph.read(
            cypher,
            label=self.graph.fact_label,
            vector=self.query.vector if "$vector" in cypher else None,
            named=[one.id for one in self.named],
            known_at=self.when.known_at,
            scope=self.scope,
            from_day=-1 if self.retired else self.when.day,
            to_day=self.when.day if self.when.as_of else FOREVER - 1,
            **parameters,
        )
