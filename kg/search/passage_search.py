"""Finding passages by meaning, by keyword and through the entities that join them, and ranking them as chains."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kg.belief.beliefs import History, Version, When
from kg.graph import Graph, Row
from kg.records import Excerpt
from kg.search import query
from kg.search.query import BRIDGE, COSINE, HUB, TEXT_LEG, VECTOR_LEG, Mode, SearchQuery, named_entities
from kg.store.entities import entity_id
from kg.store.passages import EXCERPT, excerpt, title_forms
from kg.store.sources import IS_GONE, source_id
from kg.text.dates import first_day
from kg.text.words import keywords, name_key, stems, words

_BEAM = 4
_STEP_WORTH = (1.0, 0.6)
"""What the second and the third place in a chain count for, beside the first."""

_POOL = 30
"""The passages that each leg brings, unless more results are asked for."""
_NEIGHBOURS = 12
_OF_A_DOCUMENT = 200
_DEEPEST = 10_000
_OPENING_WORDS = 3
_WEIGHED_WORDS = 40
_COMMON_WORD = 300
_IN_SCOPE = "($scope IS NULL OR n.uri IN $scope)"


@dataclass(frozen=True, eq=False)
class ChainCandidate:
    id: str
    cosine: float
    words: frozenset[str]
    """The stems of the query that it holds."""
    entities: Mapping[str, int]
    """Those that it mentions, by id, each with its number of mentions in the graph."""
    subjects: Mapping[str, str]
    """What it is about: the keys of those names, by entity id."""
    said: str
    """Its words, with a space on each side of each."""


@dataclass(frozen=True)
class Asked:
    words: Mapping[str, float]
    """Each stem's share of the query, the rarer the more."""
    bm25: Mapping[str, float]
    """By passage id, with 1 for the best."""
    named: Mapping[str, int]
    """The entities that it names, each with its number of mentions."""
    spoken: frozenset[str]
    """Those, and the names inside them. They lead to nothing new, so they are no bridges."""


Chain = tuple[ChainCandidate, ...]
Around = Callable[[Sequence[ChainCandidate]], Iterable[ChainCandidate]]
"""Gives the passages that entities join to these."""


def rank_chains(asked: Asked, pool: Iterable[ChainCandidate], around: Around) -> dict[str, float]:
    """Scores by passage id, best first. A chain is a match for the query, then passages that add what it lacks.

    A passage's score is its chance of starting a chain, plus its chances of continuing the likeliest ones. The weights
    are those of two conditional logits, fitted on multi-hop questions and rounded; see `docs/benchmarks.md`.
    """
    known = dict.fromkeys(pool)
    starts = _chances({one: _as_start(asked, one) for one in known})
    scores = {one.id: chance for one, chance in starts.items()}
    chains: dict[Chain, float] = {(one,): chance for one, chance in starts.items()}
    for worth in _STEP_WORTH:
        beam = Counter(chains).most_common(_BEAM)
        known |= dict.fromkeys(around([one for chain, _ in beam for one in chain]))
        chains = {}
        for chain, likelihood in beam:
            for one, chance in _chances(_as_next(asked, chain, known)).items():
                scores[one.id] = scores.get(one.id, 0.0) + worth * likelihood * chance
                longer = tuple(sorted((*chain, one), key=lambda link: link.id))
                chains[longer] = chains.get(longer, 0.0) + likelihood * chance
    # Most questions need no chain, so the best match itself stays first.
    best = max(starts, key=starts.__getitem__).id
    return {best: max(scores.values())} | {
        id: score for id, score in sorted(scores.items(), key=lambda item: (-item[1], item[0])) if id != best
    }


def rarity(mentions: int) -> float:
    """From 1, for an entity of one passage, to 0 for a hub."""
    return max(0.0, 1 - math.log(max(mentions, 1), HUB))


def _as_start(asked: Asked, one: ChainCandidate) -> float:
    return (
        5.5 * one.cosine
        + 2.0 * asked.bm25.get(one.id, 0.0)
        + 5.0 * sum(asked.words[word] for word in one.words)
        + 1.2 * _rarest(asked.named, one.entities)
        + 2.4 * _rarest(asked.named, one.subjects)
    )


def _as_next(asked: Asked, chain: Chain, pool: Iterable[ChainCandidate]) -> dict[ChainCandidate, float]:
    covered = frozenset().union(*(link.words for link in chain))
    bridges = {id: n for link in chain for id, n in link.entities.items() if id not in asked.spoken}
    own = {id for link in chain for id in link.subjects}

    def is_pointed_to(one: ChainCandidate) -> bool:
        # A title of several words is looked for in the text too, since not all titles look like names.
        return any(
            id in bridges or (" " in key and any(f" {key} " in link.said for link in chain))
            for id, key in one.subjects.items()
            if id not in own and id not in asked.spoken
        )

    return {
        one: 7.5 * one.cosine
        + 9.5 * sum(asked.words[word] for word in one.words - covered)
        + 4.0 * _rarest(asked.named, one.subjects)
        + 5.0 * _rarest(bridges, one.entities)
        + 3.0 * is_pointed_to(one)
        for one in pool
        if one not in chain
    }


def _rarest(mentions: Mapping[str, int], among: Iterable[str]) -> float:
    return rarity(min((mentions[id] for id in among if id in mentions), default=HUB))


def _chances(logits: Mapping[ChainCandidate, float]) -> dict[ChainCandidate, float]:
    odds = {one: math.exp(logit) for one, logit in logits.items()}
    total = sum(odds.values())
    return {one: value / total for one, value in odds.items()}


@dataclass(frozen=True)
class PassageHit:
    excerpt: Excerpt
    score: float


def search(graph: Graph, query: SearchQuery, when: When | None, k: int, mode: Mode = "hybrid") -> list[PassageHit]:
    """The best `k` passages of the versions in force at `when`; with None, of every version of a source in use."""
    finder = _PassageFinder(graph, query, when, graph.narrowed())
    if mode == "bm25":
        scores = finder.by_keyword(k)
    elif mode == "semantic":
        scores = finder.by_meaning(k)
    else:
        wanted = max(k, _POOL)
        bm25, near = (finder.by_keyword(wanted), finder.by_meaning(wanted)) if mode == "hybrid" else ({}, {})
        scores = finder.by_chains(bm25, near, wanted)
    return [PassageHit(excerpt(finder.rows[id]), score) for id, score in list(scores.items())[:k]]


def usable(graph: Graph, ids: Sequence[str], when: When | None = None) -> list[Excerpt]:
    """Those of these passages whose source is neither retracted nor gone. With `when`, only of the version in force."""
    finder = _PassageFinder(graph, SearchQuery(""), when, graph.narrowed())
    return [excerpt(finder.rows[id]) for id in finder.in_force(ids, len(ids))]


def by_keyword(graph: Graph, text: str, depth: int, kind: str | None = None) -> dict[str, float]:
    """BM25 scores by passage id, best first. This reaches passages that nothing has embedded yet."""
    terms = query.lucene_terms(text)
    cypher = f"{TEXT_LEG} WHERE {_IN_SCOPE} AND ($kind IS NULL OR n.kind = $kind) RETURN n.id AS id, score LIMIT $depth"
    label, scope = graph.passage_label, graph.narrowed()
    rows = graph.read(cypher, label=label, lucene=terms, depth=depth, scope=scope, kind=kind) if terms else []
    return {row["id"]: row["score"] for row in rows}


@dataclass
class _PassageFinder:
    graph: Graph
    query: SearchQuery
    when: When | None
    scope: list[str] | None
    rows: dict[str, Row] = field(default_factory=dict)
    """The passages met so far that are in force."""
    _met: set[str] = field(default_factory=set)
    _followed: set[str] = field(default_factory=set)

    def by_keyword(self, wanted: int) -> dict[str, float]:
        depth = wanted
        while True:
            scores = by_keyword(self.graph, self.query.text, depth)
            found = self.in_force(scores, wanted)
            if len(found) == wanted or len(scores) < depth or depth >= _DEEPEST:
                return {id: scores[id] for id in found}
            depth *= 5

    def by_meaning(self, wanted: int) -> dict[str, float]:
        depth = max(100, 2 * wanted)
        while True:
            rows = self._nearest(depth)
            found = self.in_force([row["id"] for row in rows], wanted)
            if len(found) == wanted or len(rows) < depth or depth >= _DEEPEST:
                return dict(sorted(((id, self.rows[id]["cosine"]) for id in found), key=lambda pair: -pair[1]))
            depth *= 5

    def by_chains(self, bm25: Mapping[str, float], near: Iterable[str], wanted: int) -> dict[str, float]:
        """Start from these passages and from those of the entities named, and follow entities from the best."""
        spoken = named_entities(self.graph, self.query.text)
        named = {one.id: one.mentions for one in spoken if not one.inner}
        first = [*bm25, *near, *self._reached([named], HUB, wanted)]
        if not first:
            return {}
        best = max(bm25.values(), default=1.0)
        asked = Asked(
            self._word_shares(),
            {id: score / best for id, score in bm25.items()},
            named,
            frozenset(one.id for one in spoken),
        )
        # A passage that nothing has embedded yet is taken to be as near as the others are.
        usual = statistics.mean([cosine for id in first if (cosine := self.rows[id]["cosine"]) is not None] or [0.0])
        made: set[str] = set()

        def candidates(ids: Iterable[str]) -> list[ChainCandidate]:
            new = [id for id in dict.fromkeys(ids) if id not in made]
            made.update(new)
            return [_candidate(self.rows[id], asked, usual) for id in new]

        def around(links: Sequence[ChainCandidate]) -> list[ChainCandidate]:
            new = {link.id: link for link in links if link.id not in self._followed}
            self._followed.update(new)
            bridges = [{id: n for id, n in link.entities.items() if id not in asked.spoken} for link in new.values()]
            return candidates(self._reached(bridges, BRIDGE, _NEIGHBOURS))

        return rank_chains(asked, candidates(first), around)

    def _nearest(self, depth: int) -> list[Row]:
        """The passages nearest to the query's vector.

        The index cannot filter, so a scope that is a small part of the graph is scanned.
        """
        cypher = f"{VECTOR_LEG} WHERE {_IN_SCOPE} RETURN n.id AS id LIMIT $most"
        rows = self._read(cypher, depth=depth if self.scope is None else 2 * depth, most=depth)
        if self.scope is None or len(rows) == depth:
            return rows
        return self._read(
            f"""UNWIND $ids AS id MATCH (:Source {{uuid: $prefix + id}})-[:HAS_PASSAGE]->(n)
            WHERE n.embedding IS NOT NULL RETURN n.id AS id ORDER BY {COSINE} DESC, id LIMIT $depth""",
            ids=[source_id(uri) for uri in self.scope],
            depth=depth,
        )

    def _reached(self, groups: Sequence[Mapping[str, int]], most: int, wanted: int) -> list[str]:
        """For each group of entities, the best of the passages that are about one, or mention one that is rare."""
        if not any(groups):
            return []
        cypher = f"""UNWIND $groups AS group CALL (group) {{
            UNWIND group AS one MATCH (e:Entity {{uuid: $prefix + one.id}})
            CALL (e, one) {{
                MATCH (e)<-[:DESCRIBES]-(:Source)-[:HAS_PASSAGE]->(n) WHERE n.embedding IS NOT NULL
                RETURN n, one.rarity + 0.6 AS tie LIMIT {_OF_A_DOCUMENT}
                UNION ALL
                WITH e, one WHERE e.mentions <= $most MATCH (e)<-[:MENTIONS]-(n) RETURN n, one.rarity AS tie }}
            WITH n, max(tie) AS tie WHERE {_IN_SCOPE}
            WITH n, tie ORDER BY tie + 1.5 * ({COSINE}) DESC, n.id RETURN collect(n.id) AS ids }}
            RETURN ids"""
        rated = [[{"id": id, "rarity": rarity(n)} for id, n in group.items()] for group in groups]
        rankings = [row["ids"] for row in self._read(cypher, groups=rated, most=most)]
        self._meet([id for ids in rankings for id in ids[:wanted]])
        return [id for ids in rankings for id in self.in_force(ids, wanted)]

    def _word_shares(self) -> dict[str, float]:
        """Inverse document frequencies that add up to 1. Counting stops where a word is plainly common."""
        said = list(dict.fromkeys(keywords(self.query.text)))[:_WEIGHED_WORDS]
        [row] = self._read(
            f"""RETURN COUNT {{ (:{self.graph.passage_label}) }} AS passages, COLLECT {{
                UNWIND $terms AS term RETURN COUNT {{
                    CALL db.index.fulltext.queryNodes($label + '_text', term, {{limit: {_COMMON_WORD}}}) YIELD node
                    RETURN node }} }} AS counts""",
            terms=[term for word in said if (term := query.lucene_terms(word))],
        )
        weights = {
            stem: math.log(1 + (max(row["passages"] - count, 0) + 0.5) / (count + 0.5))
            for word, count in zip(filter(query.lucene_terms, said), row["counts"], strict=True)
            for stem in stems(word)
            if count
        }
        total = sum(weights.values())
        return {stem: weight / total for stem, weight in weights.items()}

    def in_force(self, ranking: Iterable[str], wanted: int) -> list[str]:
        """The first passages of a ranking that are in force."""
        ids, depth = list(ranking), wanted
        while True:
            self._meet(ids[:depth])
            found = [id for id in ids[:depth] if id in self.rows]
            if len(found) >= wanted or depth >= len(ids):
                return found[:wanted]
            depth *= 3

    def _meet(self, ids: Iterable[str]) -> None:
        if not (new := [id for id in dict.fromkeys(ids) if id not in self._met]):
            return
        self._met.update(new)
        sources = self._read(
            f"""UNWIND $ids AS id MATCH (p:Episodic {{uuid: $prefix + id}})<-[:HAS_PASSAGE]-(s)
            WHERE NOT EXISTS {{ (r)-[:RETRACTS]->(s) WHERE r.recorded_at <= $known_at }} AND NOT ({IS_GONE})
            WITH s, p, p AS n
            WITH s, collect([{EXCERPT}, {{cosine: {COSINE}, holding: [(v)-[:CONTAINS]->(p) | v.id],
                names: [(p)-[:MENTIONS]->(e) | [e.id, e.mentions, CASE WHEN p.title IS NULL THEN e.name END]]}}])
                AS passages
            RETURN passages, [(s)-[:HAS_VERSION]->(v) WHERE v.fetched <= $known_at
                | v {{.id, .number, .published, .fetched}}] AS versions""",
            ids=new,
            known_at=(self.when and self.when.known_at) or "9",
        )
        for source in sources:
            version = self.when and _version_on(source["versions"], self.when)
            for shown, more in source["passages"]:
                in_scope = self.graph.scope is None or shown["uri"] in self.graph.scope
                if in_scope and (self.when is None or version in more["holding"]):
                    self.rows[shown["id"]] = shown | more

    def _read(self, cypher: str, **parameters: object) -> list[Row]:
        label, vector = self.graph.passage_label, self.query.vector
        return self.graph.read(cypher, label=label, vector=vector, scope=self.scope, **parameters)


def _candidate(row: Row, asked: Asked, usual_cosine: float) -> ChainCandidate:
    said = words(row["content"])
    if row["title"] or row["designation"]:
        titles = [form for title in (row["title"], row["designation"]) for form in title_forms(title)]
        subjects = [*titles, *(title.partition(", ")[0] for title in titles)]
    else:
        subjects = [name for _, _, name in row["names"] if _opens(said, name_key(name).split())]
    shown = [row["title"], row["designation"], *row["section"], row["lead"], row["content"]]
    return ChainCandidate(
        row["id"],
        usual_cosine if row["cosine"] is None else row["cosine"],
        frozenset(asked.words.keys() & stems(" ".join(filter(None, shown)))),
        {id: mentions for id, mentions, _ in row["names"]},
        {entity_id(name): name_key(name) for name in dict.fromkeys(subjects)},
        f" {' '.join(said)} ",
    )


def _opens(said: list[str], name: list[str]) -> bool:
    """Whether a passage begins with this name, with or without middle names. One with no title is then about it."""
    return bool(name) and name[0] in said[:_OPENING_WORDS] and set(name) <= set(said[: len(name) + _OPENING_WORDS])


def _version_on(rows: list[Row], when: When) -> str | None:
    history = History("", 0, tuple(sorted((Version(**row) for row in rows), key=lambda version: version.order)))
    out = [
        version.id
        for n, version in enumerate(history.versions)
        if not when.as_of or not (date := history.date(n)) or first_day(date).toordinal() <= when.day
    ]
    return out[-1] if out else None
