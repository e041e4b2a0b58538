"""Ranking passages as links of a chain: one that matches the query, then others that add what it lacks.

A passage's score is its chance of starting a chain, plus its chances of continuing the likeliest ones. The weights
are those of two conditional logits, fitted on multi-hop questions and rounded; see `docs/benchmarks.md`.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kg.search.legs import HUB

_BEAM = 4
_STEP_WORTH = (1.0, 0.6)
"""What the second and the third place in a chain count for, beside the first."""


@dataclass(frozen=True, eq=False)
class Candidate:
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


Chain = tuple[Candidate, ...]
Around = Callable[[Sequence[Candidate]], Iterable[Candidate]]
"""Gives the passages that entities join to these."""


def rank(asked: Asked, pool: Iterable[Candidate], around: Around) -> dict[str, float]:
    """Scores by passage id, best first."""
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


def _as_start(asked: Asked, one: Candidate) -> float:
    return (
        5.5 * one.cosine
        + 2.0 * asked.bm25.get(one.id, 0.0)
        + 5.0 * sum(asked.words[word] for word in one.words)
        + 1.2 * _rarest(asked.named, one.entities)
        + 2.4 * _rarest(asked.named, one.subjects)
    )


def _as_next(asked: Asked, chain: Chain, pool: Iterable[Candidate]) -> dict[Candidate, float]:
    covered = frozenset().union(*(link.words for link in chain))
    bridges = {id: n for link in chain for id, n in link.entities.items() if id not in asked.spoken}
    own = {id for link in chain for id in link.subjects}

    def is_pointed_to(one: Candidate) -> bool:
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


def _chances(logits: Mapping[Candidate, float]) -> dict[Candidate, float]:
    odds = {one: math.exp(logit) for one, logit in logits.items()}
    total = sum(odds.values())
    return {one: value / total for one, value in odds.items()}
