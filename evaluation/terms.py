"""Words, told apart well enough to compare two texts without a model."""

import re

from kg.text.words import COMMON_WORDS, keywords, language, stem

_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


def roots(text: str) -> set[str]:
    """The stems of the words that carry meaning in the text's own language."""
    common = COMMON_WORDS.get(language(text), frozenset())
    return {stem(word) for word in keywords(text) if word not in common}


def denies(text: str) -> bool:
    return len(_DENIAL.findall(text)) % 2 == 1
