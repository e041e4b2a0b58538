"""The citation check: does a claim follow from the quotes that it cites?"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kg.text.figures import unbacked_figure
from kg.text.words import keywords, words
from research.language.checks import swaps_roles, unbacked_names
from research.language.sentences import sentence_spans
from research.language.vocabulary import is_adverb, roots, verb, word_set
from research.models import Models

_WIDE, _NARROW = (1100, 7), (550, 4)
"""The most characters and sentences in a premise."""
# Log-odds of entailment, chosen with benchmarks/citations.py.
_LEAST_ODDS = -3.5
_BASE_ODDS = -4.0
_UNCOVERED_COST = 15.0
_MOST_UNCOVERED = 0.45
_CONTRADICTED = 0.1
_LIGHT_WORDS = "however again actual same name use take set become appear make begin include later then known"
_RESERVATIONS = word_set(
    """no not never nobody none neither without if unless whether might could possibly perhaps may suggests suggest
    alleged allegedly reportedly claims claimed denied rumour rumor myth hopes plans proposed"""
)
_TOKEN = re.compile(r"(?<![\w-])[-−](?=\d)|\d+(?:[.,]\d+)*|[^\W\d]+[+#]*|[%$€£¥<>=≤≥≠?]")
_ARTICLES = ("the", "a", "an")


@dataclass(frozen=True, slots=True)
class Support:
    holds: bool
    reason: str


def supported(claims: Sequence[tuple[str, Sequence[str]]], models: Models) -> list[Support]:
    """Judge each claim by its quotes. The entailment model is loaded only if code cannot decide."""
    verdicts = {n: support for n, (claim, quotes) in enumerate(claims) if (support := _by_code(claim, quotes))}
    open_ = [n for n in range(len(claims)) if n not in verdicts]
    wide = {n: _premise(*claims[n], *_WIDE) for n in open_}
    uncovered = {n: _uncovered(claims[n][0], wide[n]) for n in open_}

    def judge(premises: dict[int, str]) -> dict[int, Support]:
        chances = models.entail([(premise, claims[n][0]) for n, premise in premises.items()]).tolist()
        return {
            n: _by_model(premise, claims[n][0], uncovered[n], chance[0], chance[2])
            for (n, premise), chance in zip(premises.items(), chances, strict=True)
        }

    if open_:
        verdicts |= judge(wide)
        # Sentences about other things can look like a contradiction, so an extract of long quotes gets a second try.
        again = [n for n in open_ if not verdicts[n].holds and sum(map(len, claims[n][1])) > _WIDE[0]]
        verdicts |= judge({n: _premise(*claims[n], *_NARROW) for n in again})
    return [verdicts[n] for n in range(len(claims))]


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
    if value := unbacked_figure(claim, evidence):
        return Support(False, f"no quote gives {value!r}")
    if strangers := unbacked_names(claim, evidence):
        return Support(False, f"no quote names {strangers[0]!r}")
    wanted = roots(claim)
    if any(roots(sentence) >= wanted and swaps_roles(claim, sentence) for sentence in _sentences(quotes)):
        return Support(False, "a quote has it the other way round")
    return None


def _by_model(premise: str, claim: str, uncovered: float, entail: float, contradict: float) -> Support:
    """The model overlooks a detail that a claim adds, and doubts a claim that joins several quotes.

    So words that no quote has count against a claim, and one that keeps to the quotes' words is allowed some doubt,
    unless the doubt may come from a denial or a hedge that it left out.
    """
    if contradict >= _CONTRADICTED:
        return Support(False, "the quotes contradict it" if contradict > 0.5 else "the quotes may contradict it")
    wanted = roots(claim)
    odds = math.log(max(entail, 1e-9) / max(1 - entail, 1e-9))
    if odds < max(_LEAST_ODDS, _BASE_ODDS + _UNCOVERED_COST * min(uncovered, _MOST_UNCOVERED)):
        return Support(False, "the quotes do not say all of it")
    closest = max(_sentences([premise]), key=lambda sentence: len(roots(sentence) & wanted), default="")
    restated = len(roots(closest) & wanted) >= 0.7 * len(wanted)
    if (
        odds < 0
        and restated
        and (dropped := sorted(_RESERVATIONS.intersection(re.findall(r"\b[a-z]+", closest)) - set(words(claim))))
    ):
        return Support(False, f"it leaves out the quote's {dropped[0]!r}")
    return Support(True, "the quotes entail it" if odds >= 0 else "the quotes have its words and do not contradict it")


def _uncovered(claim: str, premise: str) -> float:
    """The share of the claim's things and qualities that the premise lacks. Verbs and adverbs are freely reworded."""
    plain = [word for word in keywords(claim) if word.isalpha() and len(word) > 1 and not is_adverb(word)]
    things = roots(" ".join(word for word in plain if not (form := verb(word)) or form[1] in ("base", "s")))
    things -= roots(_LIGHT_WORDS)
    return len(things - roots(premise)) / max(len(things), 1)


def _premise(claim: str, quotes: Sequence[str], characters: int, most: int) -> str:
    """The quotes; or if they are long, the few sentences that between them cover most of the claim."""
    sentences = [sentence[:characters] for sentence in _sentences(quotes)]
    chosen = list(range(len(sentences)))
    if sum(map(len, sentences)) > characters:
        wanted = roots(claim)
        shared = [roots(sentence) & wanted for sentence in sentences]
        counts = Counter(root for found in shared for root in found)
        worth = {root: math.log(1 + len(sentences) / (1 + count)) for root, count in counts.items()}
        chosen, room = [], characters
        while len(chosen) < most:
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
