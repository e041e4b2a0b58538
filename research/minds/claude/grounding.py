"""Checks, by code alone, that what Claude says it read is in the passage."""

import re
import unicodedata
from collections.abc import Callable

from kg.errors import UsageError
from kg.text.dates import MONTHS, clearly_before, parse_date
from kg.text.words import keywords

_QUOTE_MARKS = frozenset("\"'`´‘’‚‛“”„‟«»‹›「」『』")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_NUMERIC_DATE = re.compile(r"\d{4}\s*[-/.年년]\s*(\d\d?)|(\d\d?)[-/.](\d\d?)[-/.]\d{4}|(\d\d?)\s*[月월]")
_STEM = 4
_LEAST_SHARED = 0.5


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands in the text. Only white space and the style of quote marks may differ."""
    places = [n for n, char in enumerate(text) if not char.isspace()]
    haystack, wanted = _bare(text), _bare(quote)
    for needle in filter(None, (wanted, wanted.strip('"'))):
        if (at := haystack.find(needle)) >= 0:
            return places[at], places[at + len(needle) - 1] + 1
    return None


def echoes(claim: str, quote: str, source: str) -> bool:
    """Whether the claim is made of the source's words, some from the quote. A real quote can be pinned on anything."""
    stems = _stems(claim)
    return bool(stems & _stems(quote)) and len(stems & _stems(source)) >= len(stems) * _LEAST_SHARED


def stated_date(when: str, source: str) -> str | None:
    """The date, cut back to the precision that the source bears out. None if it bears out none."""
    if yearless := re.fullmatch(r"--(\d\d)", when):
        return when if int(yearless[1]) in _months(source) else None
    try:
        parts = parse_date(when).split("-")
    except UsageError:
        return None
    numbers = _numbers(source)
    borne_out = [parts[0].lstrip("0") in numbers]
    borne_out += [int(month) in _months(source) for month in parts[1:2]]
    borne_out += [day.lstrip("0") in numbers for day in parts[2:]]
    return "-".join(parts[: [*borne_out, False].index(False)]) or None


def validity(start: str, end: str, source: str, drop: Callable[[str], None]) -> tuple[str | None, str | None]:
    """From when and until when something holds, as far as the source bears the dates out."""
    given = [start.strip(), end.strip()]
    first, last = (stated_date(when, source) if when else None for when in given)
    if first and last and "--" not in first + last and clearly_before(last, first):
        first = last = None
    for when, kept in zip(given, (first, last), strict=True):
        if when and not kept:
            drop("invented dates")
    return first, last


def _bare(text: str) -> str:
    return "".join('"' if char in _QUOTE_MARKS else char for char in text if not char.isspace())


def _numbers(text: str) -> set[str]:
    found: set[str] = set()
    for number in _NUMBER.findall(unicodedata.normalize("NFKC", text)):
        if _THOUSANDS.fullmatch(number):
            number = number.replace(",", "")
        is_date = re.fullmatch(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?", number)
        found.update(re.sub(r"^0+(?=\d)", "", part) for part in (number.split(".") if is_date else [number]))
    return found


def _months(text: str) -> set[int]:
    named = {
        MONTHS[word.lower()] for word in re.findall(r"[A-Za-z]+", text) if word != "may" and word.lower() in MONTHS
    }
    return named | {int(part) for parts in _NUMERIC_DATE.findall(text) for part in parts if part}


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in keywords(text)}
