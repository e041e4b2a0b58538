"""Findings from many documents, sorted into themes and given headings from their own words."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, groupby

import numpy as np
from numpy.typing import NDArray

from kg.names import STOP_WORDS, stems
from kg.records import Fact
from research.minds.local import wording

OTHER = "Other findings"

_MOST_THEMES = 5
_MODIFIER = re.compile(r"(?:ed|ly|ive|ful|ous|ic)$")
_EMPTY_WORDS = STOP_WORDS | frozenset(
    """approach approaches method methods model models paper work study studies propose proposes proposed present
    presents show shows results result using use uses used based new novel via towards toward et al however improve
    improves improving large language task tasks performance effective existing find finds introduce introduces two
    one several various different recent many well without within across authors analysis case first simple""".split()
)


def grouped(
    facts: Sequence[Fact], topic: str, vectors: Mapping[str, NDArray[np.float32]]
) -> list[tuple[str, list[Fact]]]:
    """A theme is a phrase that several documents share and the question does not have. A document stays whole."""
    documents: dict[str, list[Fact]] = {}
    for fact in facts:
        documents.setdefault(fact.evidence[0].uri, []).append(fact)
    asked = set(stems(topic))
    phrases = {uri: _phrases(own, asked) for uri, own in documents.items()}
    centres = {uri: np.mean([vectors[fact.id] for fact in own], axis=0) for uri, own in documents.items()}
    themes: list[tuple[str, list[Fact]]] = []
    while len(themes) < _MOST_THEMES:
        holders: dict[tuple[str, ...], list[str]] = {}
        for uri in documents:
            for key in phrases[uri]:
                holders.setdefault(key, []).append(uri)
        shared = {key: uris for key, uris in holders.items() if 2 <= len(uris) <= max(2, 0.45 * len(phrases))}
        if not shared:
            break
        key = max(shared, key=lambda key: _worth(key, shared[key], phrases, centres))
        spelling = Counter(phrases[uri][key][0] for uri in shared[key]).most_common(1)[0][0]
        themes.append(
            (spelling[0].upper() + spelling[1:], [fact for uri in shared[key] for fact in documents.pop(uri)])
        )
    rest = [fact for own in documents.values() for fact in own]
    return [*themes, (OTHER if themes else "", rest)] if rest else themes


def _worth(
    key: tuple[str, ...],
    uris: list[str],
    phrases: Mapping[str, Mapping[tuple[str, ...], tuple[str, float]]],
    centres: Mapping[str, NDArray[np.float32]],
) -> float:
    cohesion = float(np.mean([centres[a] @ centres[b] for a, b in combinations(uris, 2)]))
    return sum(phrases[uri][key][1] for uri in uris) * (1.0 if len(key) == 1 else 2.5) * cohesion


def _phrases(facts: Sequence[Fact], asked: set[str]) -> dict[tuple[str, ...], tuple[str, float]]:
    """Runs of up to three telling words, by their stems, each with a spelling and a weight. Titles count most."""
    found: dict[tuple[str, ...], tuple[str, float]] = {}
    for text, weight in [*((wording.bare(fact), 0.5) for fact in facts), (facts[0].evidence[0].title or "", 1.0)]:
        for stretch in re.split(r"[^\w\s-]", text):
            said = [
                word if word[1:] != word[1:].lower() and "-" not in word else word.lower() for word in stretch.split()
            ]
            for telling, stretch_of_words in groupby(said, _tells):
                run = list(stretch_of_words)
                # Only the end of a run of nouns is a phrase: "machine translation", but not "neural machine".
                for phrase in (run[-length:] for length in ((1, 2, 3) if weight == 1 else (2, 3)) if telling):
                    key = tuple(stems(" ".join(phrase)))
                    if (
                        len(phrase) >= (1 if weight == 1 else 2)
                        and key
                        and key[-1] not in asked
                        and not _MODIFIER.search(phrase[-1])
                    ):
                        found[key] = (" ".join(phrase), weight)
    return found


def _tells(word: str) -> bool:
    return word.lower() not in _EMPTY_WORDS and not word.isdigit()
