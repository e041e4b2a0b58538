"""Checks, by code alone, that the quotes, values and dates which a model says it read are in the passage."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from kg.errors import UsageError
from kg.records import Excerpt
from kg.store.slots import NO, YES, Fill, Slot
from kg.text.dates import MONTHS, clearly_before, parse_date, spell_date
from kg.text.figures import unbacked_figure
from kg.text.words import keywords, name_key
from research.language.checks import follows, unbacked_names
from research.language.periods import with_dates
from research.minds.claude.messages import Json, plain

_QUOTE_MARKS = frozenset("\"'`´‘’‚‛“”„‟«»‹›「」『』")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_NUMERIC_DATE = re.compile(r"\d{4}\s*[-/.年년]\s*(\d\d?)|(\d\d?)[-/.](\d\d?)[-/.]\d{4}|(\d\d?)\s*[月월]")
_PREFIX = 4
_LEAST_SHARED = 0.5

Find = Callable[[str, str], tuple[Excerpt, int, int] | None]
"""From a passage's id and a quote to where that quote stands."""
Drop = Callable[[str, Json], None]
"""Is told what failed a check, by a plural noun, and the sighting that it was in."""

_SIDES = {"yes": YES, "no": NO}


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands in the text. Only white space and the style of quote marks may differ."""
    places = [n for n, char in enumerate(text) if not char.isspace()]
    haystack, wanted = _bare(text), _bare(quote)
    for needle in filter(None, (wanted, wanted.strip('"'))):
        if (at := haystack.find(needle)) >= 0:
            return places[at], places[at + len(needle) - 1] + 1
    return None


def grounds(excerpt: Excerpt) -> str:
    """All that a statement about the passage may take its figures and dates from."""
    passage, published = excerpt.passage, excerpt.passage.date
    about = [excerpt.title, excerpt.designation, *excerpt.authors, published and spell_date(published)]
    return "\n".join(filter(None, [*about, *passage.section, passage.lead, with_dates(passage.text, published)]))


def echoes(claim: str, quote: str, source: str) -> bool:
    """Whether the claim is made of the source's words, some from the quote. A real quote can be pinned on anything."""
    said = _prefixes(claim)
    return bool(said & _prefixes(quote)) and len(said & _prefixes(source)) >= len(said) * _LEAST_SHARED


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


def _prefixes(text: str) -> set[str]:
    """Looser than a stem, since the passage may be in any language and a miss throws a true finding away."""
    return {word[:_PREFIX] for word in keywords(text)}


def checked_values(slot: Slot, claimed: Sequence[Json], find: Find, drop: Drop) -> list[tuple[Excerpt, Fill]]:
    """Those sightings of one value that their passages bear out. The inferred ones are premises of each other."""
    placed = []
    for one in claimed:
        if place := find(one["passage"], one["quote"]):
            placed.append((one, *place))
        else:
            drop("invented quotes", one)
    premises = list(dict.fromkeys((excerpt, start, end) for one, excerpt, start, end in placed if one["inferred"]))
    found = []
    for one, excerpt, start, end in placed:
        value, source = plain(one["value"], 300), grounds(excerpt)
        if slot.shape == "yes_no":
            value = _SIDES.get(name_key(value), "")
        stated = slot.shape == "yes_no" or _is_stated(value, source, slot)
        if not value or not (stated or _follows(value, premises if one["inferred"] else [(excerpt, start, end)], slot)):
            drop("unsupported values", one)
            continue
        first, last = _period(one, source, drop)
        if one["until"].strip() and last is None:
            # Its end could not be dated, and without one it would pass for the present value.
            if not (last := excerpt.passage.date):
                drop("undated ends", one)
                continue
            first = first if first and first < last else None
        inferred = one["inferred"] or not stated
        found.append((excerpt, Fill(value, start, end, first, last, one["hedged"], one["correction"], inferred)))
    return found


def _period(sighting: Json, source: str, drop: Drop) -> tuple[str | None, str | None]:
    """A month with no year is of no use here, since a reader of slots is told the document's date."""
    first, last = validity(sighting["from"], sighting["until"], source, lambda what: drop(what, sighting))
    return first if first and first[0] != "-" else None, last if last and last[0] != "-" else None


def _is_stated(value: str, source: str, slot: Slot) -> bool:
    """The question may lend it words, but no figure. A gist may be in other words, but may bring in no name."""
    if unbacked_figure(value, source):
        return False
    if slot.shape in ("number", "date") and any(map(str.isdigit, value)):
        return True
    told = f"{source}\n{slot.question}"
    return echoes(value, source, told) if keywords(value) else locate(value, source) is not None


def _follows(value: str, premises: Sequence[tuple[Excerpt, int, int]], slot: Slot) -> bool:
    quotes = [excerpt.passage.text[start:end] for excerpt, start, end in premises]
    given = [*(grounds(excerpt) for excerpt, _, _ in premises), slot.question]
    while figure := unbacked_figure(value, "\n".join(given)):
        if figure in given or not follows(figure, value, quotes, given):
            return False
        given.append(figure)
    is_strange_name = slot.shape == "name" and not echoes(value, "\n".join(given), "\n".join(given))
    return not is_strange_name and not unbacked_names(value, "\n".join(given))
