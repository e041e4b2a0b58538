"""Finding facts by meaning, by keyword and through entities, on any date of either clock."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kg import facts, lucene
from kg.belief import FOREVER, When
from kg.facts import Held
from kg.graph import Graph, Row
from kg.legs import HUB, TEXT_LEG, VECTOR_LEG, Mode, Query, fuse, named_entities
from kg.names import keywords
from kg.records import Fact

# A fact carries the outer days of its present belief. For an earlier recorded time only its arrival is known here,
# and the belief of that time decides.
_IN_TIME = """CASE WHEN $known_at IS NULL THEN n.last_day >= $from_day AND n.first_day <= $to_day
    ELSE n.recorded_at <= $known_at END"""
_COSINE = "CASE WHEN $vector IS NULL THEN 0.0 ELSE 2 * vector.similarity.cosine(n.embedding, $vector) - 1 END"
_STEM = 6


def search(
    graph: Graph, query: Query, when: When, k: int, mode: Mode = "hybrid", *, retired: bool = False
) -> list[Fact]:
    """The best `k` facts that hold; with `retired`, also those that were superseded, withdrawn or have ended."""
    finder = _Finder(graph, query, when, retired, max(k, 20))
    legs = {"semantic": finder.by_meaning, "bm25": finder.by_keyword, "graph": finder.by_entity}
    rankings = [leg() for name, leg in legs.items() if mode in (name, "hybrid")]
    order = list(fuse(rankings))
    if mode == "hybrid":
        # Index scores drift as the graph grows. These do not, so a replay with `known_at` keeps its order.
        wanted = _stems(query.text)
        order.sort(key=lambda id: (-finder.cosines[id] - _coverage(wanted, finder.found[id].text), id))
    return [finder.found[id].fact(when) for id in order[:k]]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] if word.isalpha() else word for word in keywords(text)}


def _coverage(wanted: set[str], text: str) -> float:
    return 0.5 * len(wanted & _stems(text)) / max(len(wanted), 1)


@dataclass
class _Finder:
    graph: Graph
    query: Query
    when: When
    retired: bool
    wanted: int
    found: dict[str, Held] = field(default_factory=dict)
    cosines: dict[str, float] = field(default_factory=dict)
    _loaded: dict[str, Held | None] = field(default_factory=dict)

    def by_meaning(self) -> list[str]:
        for depth in self._depths(2):
            ranking, exhausted = self._index(VECTOR_LEG, depth)
            if exhausted or len(ranking) >= self.wanted:
                return ranking
        # So few facts pass the time filter that scanning them is both exact and quick.
        scan = f"""MATCH (n:Fact) WHERE n.uuid STARTS WITH $prefix AND {_IN_TIME}
            RETURN n.id AS id, {_COSINE} AS cosine ORDER BY cosine DESC LIMIT $limit"""
        return self._holding(self._read(scan, limit=HUB))

    def by_keyword(self) -> list[str]:
        ranking: list[str] = []
        if terms := lucene.any_word(self.query.text):
            for depth in self._depths(4):
                ranking, exhausted = self._index(TEXT_LEG, depth, lucene=terms)
                if exhausted or len(ranking) >= self.wanted:
                    break
        return ranking

    def by_entity(self) -> list[str]:
        """Facts about the entities named, then facts about the entities that the best of those bring in."""
        named = [row["id"] for row in named_entities(self.graph, self.query.text, self.when.known_at)]
        near = self._about(named)
        bridges = self.graph.read(
            """UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})-[:ABOUT]->(e)
            WHERE NOT e.id IN $named AND COUNT { (e)<-[:ABOUT]-() } <= 100 RETURN DISTINCT e.id AS id""",
            ids=near[:3],
            named=named,
        )
        return list(dict.fromkeys(near + self._about([row["id"] for row in bridges])))

    def _about(self, entities: list[str]) -> list[str]:
        if not entities:
            return []
        rows = self._read(
            f"""UNWIND $ids AS id MATCH (e:Entity {{uuid: $prefix + id}})
            CALL (e) {{ MATCH (e)<-[:ABOUT]-(n) RETURN n LIMIT $hub }}
            WITH n, count(*) AS shared WHERE {_IN_TIME}
            WITH n, shared, {_COSINE} AS cosine
            RETURN n.id AS id, cosine ORDER BY shared DESC, cosine DESC LIMIT $limit""",
            ids=entities,
            hub=HUB // max(len(entities), 4),
            limit=self.wanted * (10 if self.when.known_at else 2),
        )
        return self._holding(rows)

    def _depths(self, tries: int) -> Iterator[int]:
        """The indexes cannot filter, so ask for more than is needed, and for more again if retired facts fill that."""
        return (max(100, 3 * self.wanted) * 10**n for n in range(tries))

    def _index(self, leg: str, depth: int, **parameters: str) -> tuple[list[str], bool]:
        [row] = self._read(
            f"""{leg} WITH count(*) AS scanned, collect(CASE WHEN {_IN_TIME} THEN n END) AS kept
            RETURN scanned, [n IN kept[..$limit] | {{id: n.id, cosine: {_COSINE}}}] AS hits""",
            label=self.graph.fact_label,
            depth=depth,
            limit=max(depth // 2, self.wanted),
            **parameters,
        )
        return self._holding(row["hits"]), row["scanned"] < depth

    def _read(self, cypher: str, **parameters: object) -> list[Row]:
        return self.graph.read(
            cypher,
            vector=self.query.vector,
            known_at=self.when.known_at,
            from_day=-1 if self.retired else self.when.day,
            to_day=self.when.day if self.when.as_of else FOREVER - 1,
            **parameters,
        )

    def _holding(self, hits: list[Row]) -> list[str]:
        """The first hits whose beliefs hold, each under the id of the fact that speaks for it."""
        ranking: dict[str, None] = {}
        for start in range(0, len(hits), self.wanted):
            some = hits[start : start + self.wanted]
            if unseen := [hit["id"] for hit in some if hit["id"] not in self._loaded]:
                self._loaded |= dict.fromkeys(unseen) | facts.held(self.graph, unseen, self.when)
            for hit in some:
                if (one := self._loaded[hit["id"]]) and self._admits(one):
                    ranking[one.id], self.found[one.id] = None, one
                    self.cosines[one.id] = max(hit["cosine"], self.cosines.get(one.id, -1))
            if len(ranking) >= self.wanted:
                break
        return list(ranking)

    def _admits(self, one: Held) -> bool:
        if self.retired:
            return any(not self.when.as_of or span.first <= self.when.day for span in one.belief.spans)
        return one.belief.holds(self.when)
