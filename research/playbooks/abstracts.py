"""What abstracts say: each paper's main finding, and the claims on which several papers take a side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kg.trail import Position
from research.models import Models
from research.playbooks.assignments import has_cue

_OWN = re.compile(r"\b(?:we|our|this (?:paper|work|study|article|review)|results?|experiments?|proposed)\b", re.I)
_BY_OTHERS = re.compile(r"\b(?:was|were|been) (?:\w+ly )?proposed\b", re.IGNORECASE)
_CONCLUSION = re.compile(r"(?:CONCLUSIONS?|INTERPRETATION)\b|(?:Conclusions?|Interpretation)\b[\w /]{0,20}:")
"""The label of that part of a structured abstract."""
_PRAISE = re.compile(r"\b(?:effectiveness|efficacy|superiority) of (?:our|the proposed)\b", re.IGNORECASE)
_LEANING = re.compile(r"\b(?:this|these|it|its|they|their|them|such|however)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|neither|nor|little|fails?|failed)\b(?! only)|n['’]t\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d\.\d|\d ?(?:%|×|x\b|times|percent)")
_WHERE_TO_GET = re.compile(r"://|www\.|\b(?:available|release[ds]?)\b", re.IGNORECASE)
_SHORTEST, _LONGEST = 30, 260

_MOST_CLAIMS = 4
_TRIED_CLAIMS = 8
_TRIED_FOR, _TRIED_AGAINST = 6, 3
_SAME_MATTER, _SAME_POINT, _SAME_CLAIM = 0.55, 0.7, 0.8
_ENTAILED, _CONTRADICTED = 0.6, 0.9


@dataclass(frozen=True)
class Said:
    """A sentence of an abstract."""

    paper: str
    fact: str
    quote: str


def main_finding(sentences: Sequence[Said], cues: Sequence[str]) -> Said | None:
    """An abstract goes from the background to what was done and found, so a later sentence wins a tie."""
    is_own = [bool(_OWN.search(_BY_OTHERS.sub("", one.quote))) for one in sentences]
    first_own = is_own.index(True) if any(is_own) else 0

    def worth(n: int) -> float:
        quote = sentences[n].quote
        signs = (
            (3, n >= first_own),
            (6, bool(_CONCLUSION.match(quote))),
            (1.5, min(sum(has_cue(quote, [cue]) for cue in cues), 2)),
            (1, is_own[n]),
            (1, bool(_FIGURE.search(quote))),
            (0.5, n == first_own),
            (-2, bool(_PRAISE.search(quote)) and not _FIGURE.search(quote)),
            (-4, bool(_WHERE_TO_GET.search(quote))),
            (-2, not _SHORTEST <= len(quote) <= 2 * _LONGEST),
            (0.4, n / len(sentences)),
        )
        return sum(weight * sign for weight, sign in signs)

    return sentences[max(range(len(sentences)), key=worth)] if sentences else None


def positions(sentences: Sequence[Said], models: Models) -> list[Position]:
    """The general statements that most other papers bear out or deny. Each paper counts once for a claim.

    The entailment model calls many paraphrases contradictions. So a sentence is against a claim only if just one of
    the two has a denial, both are general and much alike, and each contradicts the other.
    """
    general = [n for n, one in enumerate(sentences) if _is_general(one.quote)]
    if not general:
        return []
    quotes = [one.quote for one in sentences]
    vectors = models.embed(quotes)
    papers = np.array([one.paper for one in sentences])
    likeness = np.where(papers[:, None] == papers, 0, vectors @ vectors.T)
    denies = np.array([bool(_DENIAL.search(quote)) for quote in quotes])
    # A short claim is borne out by more sentences than a long one.
    echoes = np.clip(likeness - _SAME_MATTER, 0, None).sum(axis=1) / np.sqrt([len(quote) for quote in quotes])
    tried: list[int] = []
    used: set[int] = set()
    found: list[Position] = []
    for claim in sorted(general, key=lambda n: -echoes[n]):
        if len(tried) == _TRIED_CLAIMS or len(found) == _MOST_CLAIMS or not echoes[claim]:
            break
        if claim in used or any(likeness[claim, other] >= _SAME_CLAIM for other in tried):
            continue
        tried.append(claim)
        near = [int(n) for n in np.argsort(-likeness[claim]) if likeness[claim, n] >= _SAME_MATTER and n not in used]
        alike = [n for n in near if denies[n] == denies[claim]][:_TRIED_FOR]
        rivals = (n for n in near if n in general and likeness[claim, n] >= _SAME_POINT)
        unlike = [n for n in rivals if denies[n] != denies[claim]][:_TRIED_AGAINST]
        chances = dict(
            zip(both := alike + unlike, models.entail([(quotes[n], quotes[claim]) for n in both]), strict=True)
        )
        doubts = [n for n in unlike if chances[n][2] >= _CONTRADICTED]
        back = models.entail([(quotes[claim], quotes[n]) for n in doubts])
        against = {papers[n]: n for n, chance in zip(doubts, back, strict=True) if chance[2] >= _CONTRADICTED}
        backing = {papers[n]: n for n in both if chances[n][0] >= _ENTAILED and papers[n] not in against}
        if len(backing) > 1 or against:
            used |= {claim, *backing.values(), *against.values()}
            supporting, opposing = (tuple(sentences[n].fact for n in side.values()) for side in (backing, against))
            found.append(Position(claim=sentences[claim].fact, supporting=supporting, opposing=opposing))
    return sorted(found, key=lambda one: -len(one.supporting) - len(one.opposing))


def _is_general(quote: str) -> bool:
    """Whether it can be understood, and be true or false, outside its paper."""
    said = re.sub(r"^.*?\b(?:show|showed|find|found|conclude|suggest|demonstrate|indicate)s? that ", "", quote)
    return _SHORTEST <= len(quote) <= _LONGEST and not (_OWN.search(said) or _LEANING.search(said))
