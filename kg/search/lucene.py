"""Text as full-text queries. Only plain words reach Lucene, so nothing in a question is syntax."""

import re

from kg.text.names import keywords

_CHARACTER = re.compile("[\u3400-\u9fff\uac00-\ud7af]")
_MOST_TERMS = 120


def _gram(word: str) -> str:
    # The closing digit keeps the stemmer off it.
    return f"x{word.encode().hex()}0"


def _is_plain(word: str) -> bool:
    return word.isascii() and word[-1] not in "+#"


def grams(text: str) -> str | None:
    """Extra tokens for what the English analyzer misses: unaccented forms, CJK pairs, `C++` and `C#`."""
    if text.isascii() and "+" not in text and "#" not in text:
        return None
    lowered = text.lower()
    extra = [
        word if _is_plain(word) else _gram(word)
        for word in keywords(text)
        if not _is_plain(word) or word not in lowered
    ]
    # One character can be a whole word, and a query for it has no pair to look for.
    extra += map(_gram, dict.fromkeys(_CHARACTER.findall(text)))
    return " ".join(extra) or None


def any_word(text: str) -> str:
    """A query for any of the text's keywords; empty when it has none."""
    terms = dict.fromkeys(word if _is_plain(word) else _gram(word) for word in keywords(text))
    return " ".join([term for term in terms if len(term) < 200][:_MOST_TERMS])
