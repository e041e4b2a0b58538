"""Ranking snippets for a question, by meaning, keywords and the reranker together, since each alone fails somewhere.

Scores are in points. One that is 6 behind the best is seldom on the subject.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kg.records import Excerpt
from kg.search import passage_search
from kg.search.query import SearchQuery
from kg.store import passages, works
from research.ingest import Memory
from research.models.relevance import Relevance

Vector = NDArray[np.float32]

_MEANING, _KEYWORDS, _RERANKER, _LIKE_THE_BEST = 10.0, 4.0, 0.4, 4.0
"""What a cosine of 1, the best BM25 score, a logit, and a cosine of 1 with the best snippets are each worth."""
_BEST = 4
_KEYWORD_DEPTH = 200
_SAME_SOURCE_COST = 0.3
_NEWEST, _NEAR = 4, 4.0
_LONGEST = 1100
"""Characters. A snippet takes in its neighbours up to this length."""
_FEWEST_WORDS, _WORDS_OF_A_LEAD = 6, 20


@dataclass(frozen=True)
class Snippet:
    """Passages of one section that follow one another, such as a list and the sentence that introduces it."""

    excerpts: tuple[Excerpt, ...]
    score: float
    logit: float

    @property
    def uri(self) -> str:
        return self.excerpts[0].uri

    @property
    def searchable(self) -> str:
        return _searchable(self.excerpts)


class Ranker:
    def __init__(
        self,
        memory: Memory,
        relevance: Relevance,
        wordings: Sequence[str],
        within: Callable[[Sequence[Excerpt]], list[Excerpt]],
    ) -> None:
        """The reranker is asked the first of `wordings`. `within` keeps the passages that may be used."""
        self._memory, self._graph, self._relevance, self._within = memory, memory.graph, relevance, within
        self._wordings = wordings
        # What all the documents have in common, such as their owner's name, tells none of them apart.
        self._centre = np.array(passages.centre(self._graph) or 0, np.float32)
        self._asked = np.mean([self._centred(one) for one in memory.embed(self._wordings)], axis=0)
        self._by_keyword = [passage_search.by_keyword(self._graph, one, _KEYWORD_DEPTH) for one in self._wordings]
        self._vectors: dict[str, Vector] = {}
        self._rough: dict[Excerpt, float] = {}
        self._leading: dict[str, Vector] = {}

    def search(self, most: int) -> list[Excerpt]:
        """The nearest passages by meaning, and those with most of the words."""
        ids = {id: self._keywords(id) for found in self._by_keyword for id in found}
        worded = sorted(ids, key=lambda id: -ids[id])[:most]
        query = SearchQuery(self._wordings[0], self._asked.tolist())
        near = passage_search.search(self._graph, query, None, most, "semantic")
        return [*(hit.excerpt for hit in near), *passage_search.usable(self._graph, worded)]

    def best_documents(self, excerpts: Sequence[Excerpt], most: int) -> list[str]:
        return list(dict.fromkeys(one.uri for one in self._sorted(excerpts)))[:most]

    def rank(self, excerpts: Sequence[Excerpt], most: int, kept: Sequence[Excerpt] = ()) -> list[Snippet]:
        """Best first: `most` snippets from a spread of documents, those of the newest, and those of `kept`."""
        ranked = self._sorted([*excerpts, *kept])
        if not ranked:
            return []
        taken: Counter[str] = Counter()
        spread = {}
        for one in ranked:
            spread[one] = self._rough[one] - _SAME_SOURCE_COST * taken[one.uri]
            taken[one.uri] += 1
        seeds = sorted(spread, key=lambda one: -spread[one])[: 2 * most]
        near = [one for one in ranked if one.passage.date and self._rough[one] >= self._rough[ranked[0]] - _NEAR]
        firsts = {one.uri: one for one in reversed(near)}.values()
        newest = sorted(firsts, key=lambda one: one.passage.date or "", reverse=True)[:_NEWEST]
        groups = self._joined([*seeds, *newest, *kept])
        wanted = {*newest, *kept}
        return self._scored([some for n, some in enumerate(groups) if n < most or wanted.intersection(some)])

    def leads(self, uris: Sequence[str]) -> list[Snippet]:
        """The first paragraph of each of these documents, where news and announcements say what happened."""
        leads = (next(filter(_is_paragraph, some), None) for some in works.openings(self._graph, uris).values())
        return self._scored([(one,) for one in self._sorted(list(filter(None, leads)))], feedback=False)

    def _sorted(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        """By meaning and keywords alone."""
        unique = self._within(list(dict.fromkeys(excerpts)))
        if new := [one.id for one in unique if one.id not in self._vectors]:
            self._memory.index(new)
            self._vectors |= {id: self._centred(row) for id, row in passages.vectors(self._graph, new).items()}
        for one in unique:
            self._rough[one] = _MEANING * float(self._vectors[one.id] @ self._asked) + self._keywords(one.id)
        return sorted(unique, key=lambda one: (-self._rough[one], one.id))

    def _keywords(self, id: str) -> float:
        """A wording that matches little anywhere is not blown up to the weight of the others."""
        bests = [next(iter(found.values()), 0) for found in self._by_keyword]
        shares = (
            found.get(id, 0) / max(best, max(bests) / 2, 1e-9)
            for found, best in zip(self._by_keyword, bests, strict=True)
        )
        return _KEYWORDS * sum(shares) / len(bests)

    def _joined(self, seeds: Sequence[Excerpt]) -> list[tuple[Excerpt, ...]]:
        """Each seed with as many of its neighbours as fit, unless a better one has taken it in."""
        around = passages.neighbours(self._graph, [one.id for one in seeds])
        taken: set[str] = set()
        groups = []
        for seed in seeds:
            if seed.id in taken:
                continue
            section = [one for one in around[seed.id] if one.id not in taken]
            at = [one.id for one in section].index(seed.id)
            first = last = at
            for n in sorted(range(len(section)), key=lambda n: (abs(n - at), -n)):
                if _fits(section[min(first, n) : max(last, n) + 1]):
                    first, last = min(first, n), max(last, n)
            group = tuple(section[first : last + 1])
            taken |= {one.id for one in group}
            groups += [group] if _words(group) >= _FEWEST_WORDS or not seed.passage.section else []
        return groups

    def _scored(self, groups: Sequence[tuple[Excerpt, ...]], *, feedback: bool = True) -> list[Snippet]:
        if not groups:
            return []
        logits = self._relevance.scores(self._wordings[0], list(map(_searchable, groups)))
        best = [max((one for one in some if one in self._rough), key=self._rough.__getitem__) for some in groups]
        scores = np.array([self._rough[one] for one in best]) + _RERANKER * np.array(logits)
        vectors = np.array([self._vectors[one.id] for one in best])
        if feedback:
            self._leading = {best[n].id: vectors[n] for n in np.argsort(-scores)[:_BEST]}
        for n, one in enumerate(best):
            likeness = [float(vector @ vectors[n]) for id, vector in self._leading.items() if id != one.id]
            scores[n] += _LIKE_THE_BEST * float(np.mean(likeness or [0]))
        found = (Snippet(some, float(s), logit) for some, s, logit in zip(groups, scores, logits, strict=True))
        return sorted(found, key=lambda one: -one.score)

    def _centred(self, vector: Sequence[float]) -> Vector:
        moved = np.array(vector, np.float32) - self._centre
        return np.asarray(moved / (np.linalg.norm(moved) or 1), np.float32)


def _fits(run: Sequence[Excerpt]) -> bool:
    is_unbroken = run[-1].position - run[0].position == len(run) - 1
    return is_unbroken and sum(len(one.passage.text) for one in run) <= _LONGEST


def _is_paragraph(excerpt: Excerpt) -> bool:
    return excerpt.passage.kind == "prose" and _words([excerpt]) >= _WORDS_OF_A_LEAD


def _searchable(excerpts: Sequence[Excerpt]) -> str:
    return " ".join([excerpts[0].searchable, *(one.passage.text for one in excerpts[1:])])


def _words(excerpts: Iterable[Excerpt]) -> int:
    return sum(len(one.passage.text.split()) for one in excerpts)
