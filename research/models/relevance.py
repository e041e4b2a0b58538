"""How much a passage or a fact bears on a question, on the reranker's scale."""

import math
from collections.abc import Iterable, Mapping, Sequence

from rank_bm25 import BM25Plus

from kg.records import Excerpt, Fact
from kg.text.words import in_other_script, stems
from research.models import DEFAULT_RERANKER, Models

RELEVANT = -2.0
"""A score above this is on the subject. A lower one may be too, if the question is long or casual."""

_BEHIND = 6.0
_AKIN = 0.33
_TRIED = 5


def cut(scores: Iterable[float]) -> float:
    """The least score worth keeping among these. It never throws away the best."""
    return min(RELEVANT, max(scores, default=0) - _BEHIND)


def shares_words(query: str, text: str) -> bool:
    """Whether a text has at least half of a query's words."""
    wanted = set(stems(query))
    return 2 * len(wanted.intersection(stems(text))) >= max(len(wanted), 1)


def screen(query: str, excerpts: Sequence[Excerpt], most: int) -> list[Excerpt]:
    """The passages of a document that are worth a model's time, by BM25 within that document."""
    texts = [stems(excerpt.searchable) for excerpt in excerpts]
    if len(excerpts) <= most or not any(texts):
        return list(excerpts[:most])
    scores = BM25Plus(texts).get_scores(stems(query))
    return [excerpts[n] for n in sorted(range(len(excerpts)), key=lambda n: -scores[n])[:most]]


def in_context(fact: Fact) -> str:
    evidence = fact.evidence[0]
    return ". ".join(filter(None, [evidence.title, *evidence.section[-1:], fact.text]))


class Relevance:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._english_only = models.reranker_name == DEFAULT_RERANKER

    def any_bears_on(self, query: str, scores: Mapping[str, float]) -> bool:
        """Whether any of these texts, given with their scores, is on the subject: by its score, words or meaning."""
        best = sorted(scores, key=lambda text: -scores[text])[:_TRIED]
        if not best or scores[best[0]] >= RELEVANT:
            return bool(best)
        if any(shares_words(query, text) for text in best):
            return True
        vectors = self._models.embed([query, *best])
        return float((vectors[1:] @ vectors[0]).max()) >= _AKIN

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        if self._english_only and in_other_script(query):
            # The model cannot read it, so the share of the query's words stands in.
            wanted = set(stems(query))
            return [16 * len(wanted.intersection(stems(text))) / len(wanted) - 6 for text in texts]
        return self._models.rerank(query, texts)


def word_overlap(one: str, other: str) -> float:
    """The cosine between their sets of words."""
    a, b = set(stems(one)), set(stems(other))
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else float(one == other)
