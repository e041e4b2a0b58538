"""Noticing text that the default models, which know only English, cannot read."""

from collections.abc import Sequence

from kg.names import stems, words

MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WARNING = (
    "Most of these documents are not in English, and the default models know only English. Keyword search works; "
    f"to search by meaning, set `embedder` to a multilingual model, such as {MULTILINGUAL_EMBEDDER}, "
    "and run `knowhen reindex`."
)

# Frequent in any English prose, and hardly words of another language.
_ENGLISH = frozenset(
    """the and of to that with this is are were by from which it its at be been has have had not or they their she
    his who when would can""".split()
)
_LEAST_ENGLISH = 0.07
_WORDS_TO_TELL_BY = 12
_LAST_LATIN = "\u024f"


def in_other_script(query: str) -> bool:
    """Whether most of its words are in a script that an English model cannot read."""
    found = stems(query)
    return 2 * sum(not stem.isascii() for stem in found) > len(found)


def mostly_foreign(texts: Sequence[str]) -> bool:
    """Whether most of the prose whose language can be told is not English."""
    told = [(len(text), foreign) for text in texts if (foreign := _is_foreign(text)) is not None]
    return 2 * sum(size for size, foreign in told if foreign) > sum(size for size, _ in told)


def _is_foreign(text: str) -> bool | None:
    said = [word for word in words(text) if word.isalpha()]
    letters = [letter for letter in text if letter.isalpha()]
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        return True
    if len(said) < _WORDS_TO_TELL_BY:
        return None
    return sum(word in _ENGLISH for word in said) < _LEAST_ENGLISH * len(said)
