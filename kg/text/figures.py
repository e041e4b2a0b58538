"""The one figure check: whether two texts give the same numbers, in the same units, however they write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kg.text.dates import MONTHS
from kg.text.values import Date, Quantity, agreement, dates, quantities, values
from kg.text.words import STOP_WORDS, language, words

_ORDINALS = {
    str(n): word for n, word in enumerate("first second third fourth fifth sixth seventh eighth ninth tenth".split(), 1)
}
_SWAPPED_MARKS = str.maketrans(".,", ",.")
_ISO_DATE = re.compile(r"(?<=\d{4})(?:-\d\d){1,2}\b")
_NAMES_A_VERSION = re.compile(r"(?:[A-Z][\w+#]*|version|release) $")
_NEXT_WORD = re.compile(r" ([^\W\d]+)")


def figures(text: str) -> list[Quantity]:
    """The figures of a text in order, each with its amount, its dimension and its span. A range gives its two ends.

    Dates and identifiers such as 3.10.1 are not figures.
    """
    return [end for quantity in quantities(text) for end in _ends(quantity)]


def same_figure(a: Quantity, b: Quantity) -> bool:
    """Whether two figures measure the same amount. One that is only the other rounded is not the same."""
    return agreement(a, b) == "equal"


def same_figures(a: str, b: str) -> bool:
    """Whether two short values, such as "4-1/4 to 4-1/2 percent" and "4.25%–4.50%", give the same figures in order.

    False if either has none.
    """
    ours, theirs = figures(a), figures(b)
    if not ours or len(ours) != len(theirs):
        return False
    return all(
        same_figure(x, y) and not ((_is_version(x, a) or _is_version(y, b)) and x.step != y.step)
        for x, y in zip(ours, theirs, strict=True)
    )


_SHORT_YEARS = re.compile(r"\b(19|20)(\d\d)–(\d\d)\b(?![–-]\d)")
_JOINED = re.compile(r"(?<=[a-z\d])-(?=[a-z])|(?<=[a-z])/(?=\d)|(?<=\d)x\b")


def unbacked_figure(claim: str, evidence: str, *, loosely: bool = False) -> str | None:
    """The first number, date or identifier of the claim that the evidence does not give, as the claim writes it.

    A claim may be vaguer than its evidence, but not more precise. Between two languages, "4.300" may be "4,300", and
    a unit counts only where both texts write one that is known. With `loosely` that is so in one language too, and
    signs and words such as "at most" are ignored: what is then unbacked is wrong however the claim is read.
    """
    if not values(claim) and not any(map(str.isdigit, claim)):
        return None
    if _SHORT_YEARS.search(claim):
        claim, evidence = (_SHORT_YEARS.sub(r"\1\2–\1\3", text) for text in (claim, evidence))
    if loosely:  # As in "a 0.25-point cut" and "7x faster".
        claim, evidence = (_JOINED.sub(" ", text) for text in (claim, evidence))
    spoken = language(claim)
    given = replace(_Evidence.of(evidence, translated=spoken != language(evidence)), loosely=loosely)
    unbacked = given.lacks(claim)
    if unbacked and given.translated and spoken != "english" and not given.lacks(_with_decimal_points(claim)):
        return None
    return unbacked


def unbacked_date(claim: str, evidence: str) -> bool:
    """Whether the claim gives a date that the evidence does not."""
    given = _Evidence.of(evidence, translated=False)
    return not all(map(given.has_date, dates(claim)))


def spellings(text: str) -> set[str]:
    """The words of a text, and its hyphenated words written solid: "IL-6" is also "IL6"."""
    return {*words(text), *words(re.sub(r"(?<=[^\W\d])-(?=\w)", "", text))}


@dataclass(frozen=True)
class _Evidence:
    numbers: list[Quantity]
    dates: list[Date]
    words: set[str]
    loose: set[str]
    """The words outside its quantities, such as the 19 of "COVID-19"."""
    translated: bool
    loosely: bool = False

    @classmethod
    def of(cls, text: str, *, translated: bool) -> "_Evidence":
        found, when = quantities(text), dates(text)
        loose = set(words(_ISO_DATE.sub("", _without(text, found))))
        if translated:
            loose |= {str(MONTHS[word.lower()]) for word in re.findall("[A-Z][a-z]+", text) if word.lower() in MONTHS}
            loose |= {part.lstrip("0") for date in when for part in date.when.split("-")}
            found += quantities(_with_decimal_points(text)) if language(text) != "english" else []
        ends = [end for quantity in found if quantity.upper for end in _ends(quantity)]
        return cls([*found, *ends], when, spellings(text), loose, translated)

    def lacks(self, claim: str) -> str | None:
        stated = values(claim)
        for value in stated:
            if not (self.has_date(value) if isinstance(value, Date) else self._has_quantity(value, claim)):
                return claim[value.start : value.end]
        return next((word for word in words(_without(claim, stated)) if not self._has_identifier(word)), None)

    def has_date(self, date: Date) -> bool:
        for other in self.dates:
            when = other.when
            if when[0] == "-" and date.when[:4] in self.words:
                when = date.when[:4] + when[1:]
            elif date.when[0] == "-" and when[0] != "-":
                when = "-" + when[4:]
            if when.startswith(date.when) if not date.until else date.when <= when <= date.until + "~":
                return True
            if (date.when, date.until) == (other.when, other.until):
                return True
        year, *rest = date.when.split("-")
        if self.loosely and len(rest) == 1 and year in self.words and int(rest[0]) in map(MONTHS.get, self.words):
            return True  # As "early March" is in a statement of January 2022.
        if self.translated and not any(other.when.startswith(f"{year}-") for other in self.dates):
            # The month is a word of the other language.
            return self.words.issuperset([year, *(day.lstrip("0") for day in rest[1:])])
        return not rest and year in self.words and not date.until

    def _has_quantity(self, number: Quantity, claim: str) -> bool:
        written = claim[number.start : number.end]
        if written.lower() == "one" or written.lower() in self.loose:  # "One" is mostly a pronoun.
            return True
        if "." in written and f"{written}.0" in self.words:
            return True
        if _is_version(number, claim):
            return written in self.words
        after = _NEXT_WORD.match(claim, number.end)
        counts = bool(after and after[1] not in STOP_WORDS)

        def given(one: Quantity) -> bool:
            return any(self._gives(one, other, written, counts) for other in self.numbers)

        return given(number) or (bool(number.upper) and all(map(given, _ends(number))))

    def _gives(self, number: Quantity, other: Quantity, written: str, counts: bool) -> bool:
        if self.loosely and not number.upper and not other.upper:
            a, b = (number, other) if number.dimension and other.dimension else (_bare(number), _bare(other))
            if a.dimension == b.dimension and math.isclose(abs(a.amount), abs(b.amount)):
                return True
        if number.dimension and not other.dimension:
            # A table gives the unit once, in its header.
            unit = {word for word in words(written) if not word[0].isdigit()}
            if self.translated or (self.words.issuperset(unit) and other.bound == number.bound):
                number = _bare(number)
        elif other.dimension and not number.dimension and (self.translated or not counts):
            other = _bare(other)  # "It costs 8 euros, up from 6."
        if self.translated:
            number, other = (replace(one, bound="exact") if one.bound != "about" else one for one in (number, other))
        fit = agreement(number, other)
        return fit == "equal" or (fit == "compatible" and _is_vaguer(number, other))

    def _has_identifier(self, word: str) -> bool:
        if word in self.words or not any(map(str.isdigit, word)):
            return True
        if not word.isascii():  # Chinese has no spaces, so a word is a whole clause.
            return all(map(self._has_identifier, re.findall(r"[a-z0-9.]+", word)))
        rank = re.fullmatch(r"(\d+)(?:st|nd|rd|th)", word)
        return bool(rank and (rank[1] in self.words or _ORDINALS.get(rank[1]) in self.words))


def _ends(quantity: Quantity) -> list[Quantity]:
    if quantity.upper is None:
        return [quantity]
    return [replace(quantity, upper=None), replace(quantity, amount=quantity.upper, upper=None)]


def _bare(number: Quantity) -> Quantity:
    """The number as it is written, without its unit."""
    size = number.factor
    upper = number.upper and number.upper / size
    return replace(number, amount=number.amount / size, step=number.step / size, upper=upper, dimension="", factor=1)


def _is_version(number: Quantity, text: str) -> bool:
    """Whether the number is a version, which must match exactly: Python 3.1 is not Python 3.10."""
    plain = re.fullmatch(r"\d+\.\d+", text[number.start : number.end])
    name = _NAMES_A_VERSION.search(text, max(number.start - 30, 0), number.start)
    return bool(plain and name and name[0].strip().lower() not in STOP_WORDS)


def _is_vaguer(number: Quantity, other: Quantity) -> bool:
    if number.bound in ("over", "under"):
        beyond = (
            other.amount >= number.amount if number.bound == "over" else (other.upper or other.amount) <= number.amount
        )
        return beyond and other.bound in (number.bound, "exact", "about")
    if other.bound in ("over", "under") or bool(other.upper) != bool(number.upper):
        return False
    if number.upper and other.upper and number.bound != "about":  # Two ranges can overlap and still differ.
        return all(
            abs(x - y) <= number.step / 2 for x, y in ((number.amount, other.amount), (number.upper, other.upper))
        )
    return number.bound == "about" or (number.step > other.step and not math.isclose(number.step, other.step))


def _with_decimal_points(text: str) -> str:
    return re.sub(r"(?<=\d)[.,](?=\d)", lambda mark: mark[0].translate(_SWAPPED_MARKS), text)


def _without(text: str, found: Sequence[Quantity | Date]) -> str:
    starts, ends = [0, *(value.end for value in found)], [*(value.start for value in found), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
