"""Dates that keep their precision, held as "2004", "2004-03" or "2004-03-05"."""

import calendar
import re
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache

from kg.errors import UsageError

_MONTH_NAMES = "january february march april may june july august september october november december".split()
MONTHS = {spelling: n for n, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])} | {"sept": 9}

_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.年년]\s*(\d{1,2})(?:\s*[-/.月월]\s*(\d{1,2}))?)?\s*[.年년月월日일]?")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")
_MONTH_YEAR = re.compile(r"(\d{1,2})[-/](\d{4})")
_TIME_OF_DAY = re.compile(r"[t ]\s*\d{1,2}:\d\d.*$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_LANGUAGES = ("de_AT", "de", "fr", "es", "it", "pt", "nl")
_FILLERS = frozenset("st nd rd th of the er º de del le el den am".split())
_FORMS = "write 2024, 2024-03, March 2024 or 2024-03-05"


@lru_cache(maxsize=50_000)
def first_day(when: str) -> date:
    year, month, day = (*map(int, when.split("-")), 1, 1)[:3]
    return date(year, month, day)


@lru_cache(maxsize=50_000)
def last_day(when: str) -> date:
    parts = [int(part) for part in when.split("-")]
    year, month = parts[0], parts[1] if len(parts) > 1 else 12
    return date(year, month, parts[2] if len(parts) > 2 else calendar.monthrange(year, month)[1])


def clearly_before(earlier: str | None, later: str | None) -> bool:
    """Whether every day of one date precedes every day of the other. An unknown date precedes nothing."""
    return bool(earlier and later and last_day(earlier) < first_day(later))


def spell_date(when: str) -> str:
    """The date as prose: "5 March 2004", "March 2004" or "2004"."""
    year, *rest = when.split("-")
    month = [_MONTH_NAMES[int(rest[0]) - 1].title()] if rest else []
    return " ".join([*(str(int(day)) for day in rest[1:]), *month, year])


def parse_date(text: str, *, day_first: bool = False) -> str:
    """Read a whole string as a date. One that is no date, or could be either of two, is refused."""
    plain = _WEEKDAY.sub("", _TIME_OF_DAY.sub("", text.strip().lower())).strip(", ")
    parts = _numbered(plain, text, day_first) or _worded(plain, MONTHS) or _worded(plain, calendar_words())
    if not parts:
        raise UsageError(f"{text!r} is not a date: {_FORMS}.")
    when = "-".join([f"{parts[0]:04}", *(f"{part:02}" for part in parts[1:])])
    try:
        first_day(when)
    except ValueError:
        raise UsageError(f"{text!r} is not a day of the calendar: {_FORMS}.") from None
    return when


def parse_moment(text: str, *, day_edge: time = time.max) -> datetime:
    """Read a recorded time. With no zone it is local. A bare date means its end, or with `time.min` its start."""
    if re.search(r"\d:\d\d", text):
        try:
            return datetime.fromisoformat(text.strip()).astimezone(UTC)
        except (ValueError, OverflowError):
            raise UsageError(f"{text!r} is not a time: write 2024-03-05T14:30:00Z, or a date alone.") from None
    when = parse_date(text)
    day = first_day(when) if day_edge == time.min else last_day(when)
    try:
        return datetime.combine(day, day_edge).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.combine(day, day_edge, UTC)


def stamp(moment: datetime | None = None) -> str:
    """A recorded time as fixed-width UTC text, so that text order is time order."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


@cache
def calendar_words() -> dict[str, int]:
    """The months of several European languages by number, and their weekdays as 0."""
    from babel.dates import get_day_names, get_month_names

    found = {day.lower(): 0 for language in ("en", *_LANGUAGES) for day in get_day_names(locale=language).values()}
    for language in _LANGUAGES:
        for names in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language)):
            found |= {name.lower().rstrip("."): number for number, name in names.items()}
    return found | MONTHS


def _numbered(plain: str, typed: str, day_first: bool) -> list[int]:
    if match := _YEAR_FIRST.fullmatch(plain) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", plain):
        return [int(part) for part in match.groups() if part]
    if match := _MONTH_YEAR.fullmatch(plain):
        return [int(match[2]), int(match[1])]
    if match := _YEAR_LAST.fullmatch(plain):
        a, b, year = map(int, match.groups())
        if day_first and b <= 12:
            return [year, b, a]
        if a != b and 0 < a <= 12 and 0 < b <= 12:
            raise UsageError(f"{typed!r} is ambiguous: write {year}-{a:02}-{b:02} or {year}-{b:02}-{a:02}.")
        return [year, min(a, b), max(a, b)]
    return []


def _worded(plain: str, names: dict[str, int]) -> list[int]:
    found = re.findall(r"[^\W\d_]+|\d+", plain)
    tokens = [token for token in found if token not in _FILLERS and names.get(token) != 0]
    months = [names[token] for token in tokens if token in names]
    years = [int(token) for token in tokens if token.isdecimal() and len(token) == 4]
    days = [int(token) for token in tokens if token.isdecimal() and len(token) <= 2]
    if len(months) == len(years) == 1 and len(days) <= 1 and len(tokens) == 2 + len(days):
        return years + months + days
    return []
