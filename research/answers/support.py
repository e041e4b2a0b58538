"""The citation check: does a claim follow from the quotes that it cites?"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from research.answers.particulars import unbacked_names, unbacked_value
from research.answers.wording import roots
from research.documents.sentences import sentence_spans
from research.models import Models

_PREMISE_CHARACTERS = 1100
_PREMISE_SENTENCES = 7
_ENTAILED = 0.5
_TOKEN = re.compile(r"(?<![\w-])[-−](?=\d)|\d+(?:[.,]\d+)*|[^\W\d]+[+#]*|[%$€£¥<>=≤≥≠?]")
_ARTICLES = ("the", "a", "an")


@dataclass(frozen=True, slots=True)
class Support:
    holds: bool
    reason: str


def supported(claims: Sequence[tuple[str, Sequence[str]]], models: Models) -> list[Support]:
    """Judge each claim by its quotes. The entailment model is loaded only if code cannot decide."""
    by_code = [_by_code(claim, quotes) for claim, quotes in claims]
    doubtful = [(_premise(*claims[n]), claims[n][0]) for n, support in enumerate(by_code) if support is None]
    chances = models.entail(doubtful).tolist() if doubtful else []
    by_model = (_by_model(*pair, *chance) for pair, chance in zip(doubtful, chances, strict=True))
    return [support or next(by_model) for support in by_code]


def is_verbatim(claim: str, quote: str) -> bool:
    """Whether the claim is the quote, or one of its sentences, but for case, articles and punctuation.

    A part of a sentence is not enough: the rest may deny it, or make it conditional.
    """
    wanted = _skeleton(claim)
    return bool(wanted) and any(_skeleton(text) == wanted for text in (quote, *_sentences([quote])))


def _by_code(claim: str, quotes: Sequence[str]) -> Support | None:
    evidence = "\n".join(quotes)
    if not evidence.strip():
        return Support(False, "it cites no quote")
    if not _skeleton(claim):
        return Support(False, "it states nothing")
    if any(is_verbatim(claim, quote) for quote in quotes):
        return Support(True, "it repeats a quote")
    if value := unbacked_value(claim, evidence):
        return Support(False, f"no quote gives {value!r}")
    if strangers := unbacked_names(claim, evidence):
        return Support(False, f"no quote names {strangers[0]!r}")
    return None


def _by_model(premise: str, claim: str, entail: float, neutral: float, contradict: float) -> Support:
    if entail >= _ENTAILED:
        return Support(True, "the quotes entail it")
    return Support(False, "the quotes contradict it" if contradict > neutral else "the quotes do not say all of it")


def _premise(claim: str, quotes: Sequence[str]) -> str:
    """The quotes; or if they are long, the few sentences that between them cover most of the claim."""
    sentences = [sentence[:_PREMISE_CHARACTERS] for sentence in _sentences(quotes)]
    chosen = list(range(len(sentences)))
    if sum(map(len, sentences)) > _PREMISE_CHARACTERS:
        wanted = roots(claim)
        shared = [roots(sentence) & wanted for sentence in sentences]
        counts = Counter(root for found in shared for root in found)
        worth = {root: math.log(1 + len(sentences) / (1 + count)) for root, count in counts.items()}
        chosen, room = [], _PREMISE_CHARACTERS
        while len(chosen) < _PREMISE_SENTENCES:
            fitting = [n for n, sentence in enumerate(sentences) if n not in chosen and len(sentence) <= room]
            best = max(
                fitting, key=lambda n: (math.fsum(map(worth.__getitem__, shared[n])), -len(sentences[n])), default=None
            )
            if best is None or (chosen and not shared[best]):
                break
            chosen.append(best)
            room -= len(sentences[best])
            worth |= {root: worth[root] * 0.3 for root in shared[best]}
    return " ".join(sentences[n] for n in sorted(chosen))


def _sentences(quotes: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(quote[start:end] for quote in quotes for start, end in sentence_spans(quote)))


def _skeleton(text: str) -> list[str]:
    """A capital "A" within a sentence is a name, as in "vitamin A"."""
    tokens = _TOKEN.findall(text)
    return [token.casefold() for n, token in enumerate(tokens) if (token if n else token.lower()) not in _ARTICLES]
