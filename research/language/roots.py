"""Texts as sets of word roots."""

import re
from functools import lru_cache

from kg.text.names import keywords, stem
from research.language.vocabulary import FUNCTION_WORDS, singular, verb


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """The stem that an act shares with its doer and their office: "led", "leader" and "leadership" have one root."""
    if not (word.isascii() and word.isalpha()):
        return word
    base = form[0] if (form := verb(word)) else singular(word)
    return stem(re.sub(r"(?<=\w{3})(?:[eo]r(?:ship)?|ship)$", "", base))


def roots(text: str) -> frozenset[str]:
    """The roots of the words that carry meaning."""
    return frozenset(root(word) for word in keywords(text) if word not in FUNCTION_WORDS)
