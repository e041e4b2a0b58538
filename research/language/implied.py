"""The dates that a text gives only together with the date of its document: "last November", "next year"."""

import re
from datetime import timedelta

from kg.text.dates import first_day, spell_date
from kg.text.values import dates, quantities

_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0, "next": 1, "coming": 1}
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>{'|'.join(_DAYS)})|(?P<step>{'|'.join(_STEPS)}) (?P<period>year|month|week)"
    r"|(?P<count>\w+) (?P<periods>year|month|week)s? ago)\b",
    re.IGNORECASE,
)
_STEP_BEFORE = re.compile(rf"\b({'|'.join(_STEPS)}) $", re.IGNORECASE)


def with_dates(text: str, published: str | None) -> str:
    """The text with each such date spelled out after it: "last November (November 2021)"."""
    if not published:
        return text
    found = [(match.end(), _counted_from(published, match)) for match in _RELATIVE.finditer(text)]
    found += [
        (date.end, _in_which_year(published, date.when[1:], text[: date.start]))
        for date in dates(text)
        if date.when.startswith("-")
    ]
    for end, meant in sorted(found, reverse=True):
        if meant:
            text = f"{text[:end]} ({' or '.join(map(spell_date, meant))}){text[end:]}"
    return text


def _counted_from(published: str, match: re.Match[str]) -> list[str]:
    """Nothing if the document's own date is too vague to count from."""
    period = (match["period"] or match["periods"] or "day").lower()
    if match["count"]:
        numbers = quantities("1" if match["count"].lower() == "a" else match["count"].lower())
        if not numbers or not 0 < numbers[0].amount < int(published[:4]):
            return []
        steps = -round(numbers[0].amount)
    else:
        steps = (_STEPS | _DAYS)[(match["step"] or match["day"]).lower()]
    start, precision = first_day(published), published.count("-")
    if period == "year":
        return [f"{start.year + steps:04}"]
    if period == "month" and precision >= 1:
        year, month = divmod(12 * start.year + start.month - 1 + steps, 12)
        return [f"{year:04}-{month + 1:02}"]
    if precision < 2 or not 50 < start.year < 9999:
        return []
    if period == "week":
        return [(start + timedelta(weeks=steps)).isoformat()[:7]]
    return [(start + timedelta(days=steps)).isoformat()]


def _in_which_year(published: str, within_year: str, before: str) -> list[str]:
    """A month or day with no year is the last such or the next one, unless the word before it says which."""
    year, rest = int(published[:4]), published[4:]
    if not rest:
        return [f"{year:04}{within_year}"]
    word = _STEP_BEFORE.search(before[-12:])
    step = _STEPS[word[1].lower()] if word else None
    order = (within_year[:3] > rest[:3]) - (within_year[:3] < rest[:3])
    if step == 0 or (step is None and order == 0):
        years = [year]
    else:
        earlier, later = year - (order >= 0), year + (order <= 0)
        years = [earlier, later] if step is None else [earlier if step < 0 else later]
    return [f"{one:04}{within_year}" for one in years]
