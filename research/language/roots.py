"""Texts as sets of word roots."""

from functools import lru_cache

from kg.names import keywords
from research.language.vocabulary import FUNCTION_WORDS, stem, verb

_ROOT = 6


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """What the forms of a word share: "elects", "elected" and "elections" have one root."""
    if not (word.isascii() and word.isalpha()):
        return word
    base = form[0] if (form := verb(word)) else stem(word)
    for ending in ("ation", "ion", "ment", "ship", "er", "or", "ly", "al", "e"):
        if base.endswith(ending) and len(base) - len(ending) >= (3 if ending in ("e", "er") else 4):
            return base.removesuffix(ending)[:_ROOT]
    return base[:_ROOT]


def roots(text: str) -> frozenset[str]:
    """The roots of the words that carry meaning."""
    return frozenset(root(word) for word in keywords(text) if word not in FUNCTION_WORDS)
