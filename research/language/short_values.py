"""Comparing the short values that fill a slot: what kind each is, and whether two mean the same."""

from collections.abc import Sequence
from functools import lru_cache

from kg.text.figures import figures
from kg.text.values import Date, Quantity, agreement, dates, values
from kg.text.words import words
from research.language.vocabulary import roots

LONGEST_VALUE = 12
"""Words."""

_ROUNDING = 1.1


@lru_cache(maxsize=50_000)
def kind(value: str) -> str:
    """What sort of thing a value looks like: a "date", a "figure", a "name" or "words"."""
    if found := values(value):
        return "date" if isinstance(found[0], Date) else "figure"
    if any(map(str.isdigit, value)):
        return "figure"
    return "name" if any(word[0].isupper() for word in value.split()[-2:]) else "words"


@lru_cache(maxsize=50_000)
def same_value(one: str, other: str) -> bool:
    """Whether two values differ only in spelling, precision or fullness: "Dr Lee" and "Ann Lee", "$5k" and "$5,000"."""
    readings: list[tuple[Sequence[Quantity | Date], Sequence[Quantity | Date]]]
    readings = [(dates(one), dates(other)), (figures(one), figures(other))]
    for ours, theirs in readings:
        if ours and theirs:
            fits = [agreement(a, b) for a, b in zip(ours, theirs, strict=False)]
            if "unrelated" in fits and isinstance(ours[0], Quantity) and isinstance(theirs[0], Quantity):
                is_bare = any(text.replace(",", "").isalnum() for text in (one, other))
                return is_bare and ours[0].amount == theirs[0].amount
            if max(len(ours), len(theirs)) > 1:  # A range is not its own end, rounded.
                return len(ours) == len(theirs) and set(fits) == {"equal"}
            if isinstance(ours[0], Quantity) and isinstance(theirs[0], Quantity):  # Two bounds may overlap far apart.
                low, high = sorted(abs(side[0].amount) for side in (ours, theirs) if isinstance(side[0], Quantity))
                if ours[0].bound == theirs[0].bound and ours[0].bound in ("over", "under"):
                    return low == high and "different" not in fits
                return high <= _ROUNDING * low and "different" not in fits
            return "different" not in fits and "unrelated" not in fits
    a, b = (roots(text) or frozenset(words(text)) for text in (one, other))
    a, b = (frozenset(word.removesuffix(".0") for word in own) for own in (a, b))
    if a <= b or b <= a:
        return True
    first, second = one.split(), other.split()
    are_names = all(part[0].isupper() for part in (*first, *second))
    return are_names and first[-1] == second[-1] and (first[0][0] == second[0][0] or len(a & b) > 1)


def are_comparable(one: str, other: str) -> bool:
    """Whether one value could stand in the other's place. A sum of money never replaces a length of time."""
    dimensions = {figure.dimension for text in (one, other) for figure in figures(text)[:1] if figure.dimension}
    return kind(one) == kind(other) and len(dimensions) < 2


def is_phrase(value: str) -> bool:
    """Whether it is a stretch of a sentence, and no name, figure, date or single term."""
    plain = sum(word.isalpha() and word.islower() for word in value.split())
    return plain > (1 if kind(value) == "words" else 3)
