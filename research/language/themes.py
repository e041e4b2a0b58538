"""What a question is about, and documents sorted into themes that are headed by phrases from their own words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from kg.text.words import STOP_WORDS, stems
from research.language import vocabulary

FRAME_WORDS = frozenset(
    """change changed changes evolve evolved evolution time years history timeline today now nowadays current currently
    still latest present hold holds stand stands plan plans attempt attempts made make making get gets got come came
    become became happen happened first last early earlier later one ones original originally finally eventually
    much many tell explain describe known know say says way ways developed proposed proposal proposals approach
    approaches replaced replace force introduced added rejected accepted adopted work works
    overview summary tried before previously predecessors applies apply""".split()
)
"""Words that say what kind of answer is wanted, and not what it is about."""

OTHER = "Other"

_FEWEST_DOCUMENTS = 8
_MOST_THEMES = 12
_LONGEST_PHRASE = 3
_PHRASES_OF_A_HEADING = 2
_COMMONEST = 0.5
"""A phrase that a larger share of the documents has is the topic in other words."""
_BREAKS = STOP_WORDS | vocabulary.PREPOSITIONS
_OF_ANY_PAPER = frozenset(
    stems("analysis approach data framework issue method model new novel paper problem result study system task")
)

_Stems = tuple[str, ...]


def topic(text: str) -> str:
    """The words that say what a question is about, as they were typed."""
    found = [word.strip('.,;:!?()"“”') for word in re.sub(r"['’](?:s|m|ve|re|d|ll)\b", "", text).split()]
    return " ".join(word for word in found if word and word.lower() not in STOP_WORDS | FRAME_WORDS)


def grouped(titles: Sequence[str], texts: Sequence[str], vectors: NDArray[np.float32], topic: str) -> list[str]:
    """The theme of each document. Too few documents to sort have none."""
    if len(titles) < _FEWEST_DOCUMENTS:
        return [""] * len(titles)
    asked = set(stems(topic))
    spellings: dict[_Stems, Counter[str]] = {}
    weights: dict[_Stems, dict[int, float]] = {}
    for n, (title, text) in enumerate(zip(titles, texts, strict=True)):
        for words, weight in ((text, 0.5), (title, 1.0)):
            for key, spelling in _phrases(words, asked):
                weights.setdefault(key, {})[n] = weight
                spellings.setdefault(key, Counter())[spelling] += 1
    # A phrase that no title has, such as "experimental results", names no line of work.
    most = _COMMONEST * len(titles)
    shared = {key: held for key, held in weights.items() if 1 < len(held) <= most and max(held.values()) == 1}
    spelt = {key: spellings[key].most_common(1)[0][0] for key in shared}
    themes = [OTHER] * len(titles)
    for members in _clusters(_features(vectors, shared), min(round(1.2 * math.sqrt(len(titles))), _MOST_THEMES)):
        heading = "; ".join(spelt[key] for key in _telling(set(members), shared))
        for n in members if heading else ():
            themes[n] = heading[0].upper() + heading[1:]
    return themes


def _features(vectors: NDArray[np.float32], phrases: Mapping[_Stems, Mapping[int, float]]) -> NDArray[np.float64]:
    """Each document's meaning and its phrases in equal parts, less what all the documents have in common."""
    worded = np.zeros((len(vectors), len(phrases) + 1))
    for column, held in enumerate(phrases.values()):
        worded[list(held), column] = np.array(list(held.values())) * math.log(len(vectors) / len(held))
    centred = [part - part.mean(axis=0) for part in (vectors, worded)]
    return np.hstack([part / (np.linalg.norm(part, axis=1, keepdims=True) + 1e-9) for part in centred])


def _clusters(points: NDArray[np.float64], wanted: int) -> list[list[int]]:
    """Ward's method, by the Lance-Williams update. SciPy has it, but would double the size of an install."""
    squares = (points**2).sum(axis=1)
    costs = squares[:, None] + squares - 2 * points @ points.T
    np.fill_diagonal(costs, np.inf)
    members, sizes = {n: [n] for n in range(len(points))}, np.ones(len(points))
    while len(members) > wanted:
        a, b = divmod(int(costs.argmin()), len(points))
        joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = joined / (sizes[a] + sizes[b] + sizes)
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
        members[a] += members.pop(b)
    return list(members.values())


def _telling(members: set[int], phrases: Mapping[_Stems, Mapping[int, float]]) -> list[_Stems]:
    """The phrases that most of these documents have and few others do. Each next one covers those still left out."""
    chosen: list[_Stems] = []
    named: set[int] = set()

    def worth(key: _Stems) -> float:
        held = phrases[key]
        inside = [n for n in held if n in members]
        titles = sum(held[n] == 1 for n in inside)
        # One word in passing names nothing.
        if len(inside) < 2 or titles < (1 if len(key) > 1 else 2) or any(set(key) & set(other) for other in chosen):
            return 0
        coverage = sum(held[n] * (0.5 if n in named else 1) for n in inside)
        return coverage * (len(inside) / len(held)) * (1 if len(key) == 1 else 2.5)

    while phrases and len(chosen) < _PHRASES_OF_A_HEADING and worth(key := max(phrases, key=worth)) > 0:
        chosen.append(key)
        named |= phrases[key].keys()
    return chosen


def _phrases(text: str, asked: set[str]) -> Iterator[tuple[_Stems, str]]:
    """Runs of words that end in a noun and say more than the topic does, each by its stems and as it is spelt."""
    for stretch in re.split(r"[^\w\s-]", text):
        said = [word if _has_own_capitals(word) else word.lower() for word in stretch.split()]
        for telling, words in groupby(said, lambda word: word.lower() not in _BREAKS and not word.isdigit()):
            run = list(words) if telling else []
            # The topic's own words part a run, and "masked language" is no phrase where "model" follows.
            for own, part in groupby(run, lambda word: asked.issuperset(stems(word))):
                terms = [] if own else list(part)
                for end in range(1, len(terms) + 1):
                    if _is_term(terms[end - 1]) and not any(map(vocabulary.is_noun, terms[end : end + 1])):
                        for start in range(max(end - _LONGEST_PHRASE, 0), end):
                            key = tuple(stems(phrase := " ".join(terms[start:end])))
                            if not _OF_ANY_PAPER.issuperset(key):
                                yield key, phrase


def _has_own_capitals(word: str) -> bool:
    return any(part[1:] != part[1:].lower() for part in word.split("-"))


def _is_term(word: str) -> bool:
    """A noun, or a term that the dictionary lacks."""
    return vocabulary.is_noun(word) or "-" in word or not vocabulary.is_common(word)
