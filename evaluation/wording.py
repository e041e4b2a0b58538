"""Words, told apart well enough to compare two texts without a model."""

import re

from kg.names import keywords
from kg.text.language import COMMON_WORDS, language

_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_ROOT = 5


def roots(text: str) -> set[str]:
    """Keywords cut shorter than for a search, since a paraphrase turns "drives" into "driven" or "driving"."""
    common = COMMON_WORDS.get(language(text), frozenset())
    found = (word for word in keywords(text) if word not in common)
    return {re.sub(r"(?<=...)(?:ing|e?d|e?s|e)$", "", word)[:_ROOT] if word.isalpha() else word for word in found}


def denies(text: str) -> bool:
    return len(_DENIAL.findall(text)) % 2 == 1
