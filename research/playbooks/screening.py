"""Screening a library for every paper on a topic, as a systematic review does.

Keywords rank the whole library. Titles and abstracts are then assessed in that order, a batch at a time, until a batch
has next to nothing on the topic. A second ranking, by the words of the best papers, finds those that call it by
another name.
"""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kg.records import Excerpt
from kg.store import works
from kg.text.words import keywords, stems
from kg.trail import Screening
from research.ingest import Memory
from research.models.relevance import RELEVANT, Relevance

_BATCH = 40
_DRY_BATCH = 2
"""A batch with no more papers on the topic than this ends a ranking."""
_BORDERLINE_TO_ONE = 4
_ASSESSED_CHARACTERS = 1200
_ABSTRACT_CHARACTERS = 2000
_ABSTRACT = re.compile(r"\W*(?:abstract|summary)\b", re.IGNORECASE)
_SEEDS = 10
_SEED_WORDS = 30
_LIKE_MEANING, _LIKE_WORDS = 35.0, 100.0
"""What a cosine with the best papers, by embedding and by TF-IDF, is worth in logits of the reranker."""
# In logits below the typical one of the best papers.
_SEED_MARGIN, _SURE_MARGIN, _TOPIC_MARGIN, _INCLUDED, _BORDERLINE = 4.0, 1.5, 5.0, 8.0, 12.0
_OTHER_WORDS_MARGIN = 3.0
"""Stands for `_TOPIC_MARGIN` where a paper lacks a word of the topic."""
MOST_BORDERLINE = 30


@dataclass(frozen=True)
class Candidate:
    """A source, by its title and abstract."""

    abstract: Sequence[Excerpt]
    text: str
    vector: NDArray[np.float32]
    logit: float

    @cached_property
    def words(self) -> Counter[str]:
        """Those of the title count twice."""
        return Counter(stems(f"{self.title} {self.text}"))

    @property
    def uri(self) -> str:
        return self.abstract[0].uri

    @property
    def title(self) -> str:
        return self.abstract[0].title or self.uri.rstrip("/").rpartition("/")[2]


@dataclass(frozen=True)
class Screened:
    counts: Screening
    included: list[Candidate]
    borderline: list[Candidate]
    """Both have the most relevant first, and one source for each work."""


class Screener:
    def __init__(self, memory: Memory, relevance: Relevance, topic: str, check_running: Callable[[], None]) -> None:
        self._memory, self._relevance, self._topic, self._check_running = memory, relevance, topic, check_running
        self._assessed: dict[str, Candidate] = {}

    def screen(self, admits: Callable[[str, str | None], bool], most: int) -> Screened:
        """`admits` is asked of each source's URI and date. No more than `most` are assessed."""
        graph = self._memory.graph
        library = works.dates(graph)
        admitted = {uri for uri, published in library.items() if admits(uri, published)}
        ranking = [uri for uri in works.by_keyword(graph, self._topic) if uri in admitted]
        # A small library is assessed whole, since a paper may use none of the topic's words.
        exhausted = self._assess_until_dry(sorted(admitted) if len(admitted) <= _BATCH else ranking, most)
        second = [uri for uri in works.by_keyword(graph, self._in_the_seeds_words()) if uri in admitted]
        exhausted &= self._assess_until_dry(second, most)
        included, borderline = self._sorted()
        said = {stem for one in self._assessed.values() for stem in one.words}
        copies = {
            one.uri
            for work in works.same_works(graph, [one.uri for one in (*included, *borderline)])
            for one in sorted((self._assessed[uri] for uri in work), key=lambda one: _is_worse_copy(one, included))[1:]
        }
        counts = Screening(
            library=len(library),
            within_bounds=len(admitted),
            matching=len({*ranking, *self._assessed}),
            assessed=len(self._assessed),
            duplicates=len(copies),
            exhausted=exhausted,
            unmatched=tuple(word for word in dict.fromkeys(keywords(self._topic)) if not said.issuperset(stems(word))),
        )
        included, borderline = ([one for one in some if one.uri not in copies] for some in (included, borderline))
        return Screened(counts, included, borderline[:MOST_BORDERLINE])

    def _assess_until_dry(self, ranking: Sequence[str], most: int) -> bool:
        """False if the limit came first."""
        unseen = [uri for uri in ranking if uri not in self._assessed]
        for start in range(0, len(unseen), _BATCH):
            if len(self._assessed) >= most:
                return False
            batch = unseen[start : start + _BATCH]
            self._assess(batch)
            included, borderline = (sum(one.uri in batch for one in some) for some in self._sorted())
            if included + borderline / _BORDERLINE_TO_ONE <= _DRY_BATCH:
                break
        return True

    def _assess(self, uris: Sequence[str]) -> None:
        self._check_running()
        abstracts = [_abstract(opening) for opening in works.openings(self._memory.graph, uris).values()]
        texts = [
            " ".join([f"{some[0].title or ''}.", *(one.passage.text for one in some)])[:_ASSESSED_CHARACTERS]
            for some in abstracts
        ]
        if texts:
            rated = zip(self._memory.models.embed(texts), self._relevance.scores(self._topic, texts), strict=True)
            for abstract, text, (vector, logit) in zip(abstracts, texts, rated, strict=True):
                self._assessed[abstract[0].uri] = Candidate(abstract, text, vector, logit)

    def _seeds(self) -> list[Candidate]:
        """The papers that are most plainly on the topic, by which the others are judged."""
        asked = set(stems(self._topic))
        likely = [one for one in self._assessed.values() if one.logit >= RELEVANT or asked <= one.words.keys()]
        best = sorted(likely, key=lambda one: (-one.logit, one.uri))[:_SEEDS]
        return [one for one in best if one.logit >= best[0].logit - _SEED_MARGIN]

    def _in_the_seeds_words(self) -> str:
        counts = Counter(word for one in self._seeds() for word in dict.fromkeys(keywords(one.text)))
        shared = [word for word, count in counts.most_common(_SEED_WORDS) if count > 2]
        return " ".join([self._topic, *shared]) if shared else ""

    def _sorted(self) -> tuple[list[Candidate], list[Candidate]]:
        """Those included and those on the border. Every margin is from the seeds, since a logit's level varies."""
        if not (seeds := self._seeds()):
            return [], []
        [asked] = self._memory.models.embed([self._topic])
        weights = _tf_idf(list(self._assessed.values()))

        def merit(one: Candidate) -> float:
            others = [seed for seed in seeds if seed is not one]
            if len(seeds) < _SEEDS // 2:
                return one.logit + _LIKE_MEANING * float(np.mean([asked, *(s.vector for s in others)], 0) @ one.vector)
            meaning = statistics.fmean(float(seed.vector @ one.vector) for seed in others)
            shared = sum(x * weights[seed.uri].get(word, 0) for seed in others for word, x in weights[one.uri].items())
            return one.logit + _LIKE_MEANING * meaning + _LIKE_WORDS * shared / len(others)

        merits = {uri: merit(one) for uri, one in self._assessed.items()}
        usual_merit = statistics.median(merits[one.uri] for one in seeds)
        usual_logit = statistics.median(one.logit for one in seeds)
        words = set(stems(self._topic))
        included, borderline = [], []
        for one in sorted(self._assessed.values(), key=lambda one: (-merits[one.uri], one.uri)):
            behind, less_relevant = usual_merit - merits[one.uri], usual_logit - one.logit
            margin = _TOPIC_MARGIN if words <= one.words.keys() else _OTHER_WORDS_MARGIN
            is_titled = len(words) > 1 and words.issubset(stems(one.title)) and less_relevant <= margin
            if less_relevant <= _SURE_MARGIN or is_titled or (behind <= _INCLUDED and less_relevant <= margin):
                included.append(one)
            elif behind <= _BORDERLINE or (one.logit > 0 and words <= one.words.keys()):
                borderline.append(one)
        return included, borderline


def _tf_idf(papers: Sequence[Candidate]) -> dict[str, dict[str, float]]:
    """A unit vector for each, over the words that two of them have."""
    spread = Counter(word for one in papers for word in one.words)
    rarity = {word: math.log(len(papers) / count) for word, count in spread.items() if count > 1}
    vectors = {}
    for one in papers:
        weights = {word: math.log1p(count) * rarity[word] for word, count in one.words.items() if word in rarity}
        length = math.hypot(*weights.values()) or 1
        vectors[one.uri] = {word: weight / length for word, weight in weights.items()}
    return vectors


def _abstract(opening: Sequence[Excerpt]) -> list[Excerpt]:
    """The passages under that heading, or else the first prose."""
    headed = [one for one in opening if any(map(_ABSTRACT.match, one.passage.section[-1:]))]
    some = headed or [one for one in opening if one.passage.kind == "prose"] or opening
    sizes = np.cumsum([0, *(len(one.passage.text) for one in some)])
    return [one for one, before in zip(some, sizes, strict=False) if before < _ABSTRACT_CHARACTERS]


def _is_worse_copy(one: Candidate, included: Sequence[Candidate]) -> tuple[bool, bool, bool]:
    """A record's abstract is cleaner than a PDF's, unless the record is only a citation."""
    bare = len(one.text) < _ASSESSED_CHARACTERS // 4
    return all(one is not other for other in included), bare, one.abstract[0].passage.page is not None
