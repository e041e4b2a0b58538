"""Dates that a text gives from where it stands in time: "yesterday", "last year", "ten years ago"."""

import re
from datetime import date, timedelta

from kg.text.dates import MONTHS, first_day, spell_date

_COUNTS = {
    word: n
    for n, word in enumerate(
        """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
        eighteen nineteen twenty""".split(),
        1,
    )
} | {"a": 1, "thirty": 30, "forty": 40, "fifty": 50}
_STEPS = {"last": -1, "this": 0, "next": 1, "yesterday": -1, "tomorrow": 1}
_MONTH_NAMES = "|".join(name.title() for name in MONTHS if len(name) > 4 or name in ("may", "june", "july"))
_RELATIVE = re.compile(
    r"(?<![\w-])(?P<before>(?:\w+ )?)"
    rf"(?:(?P<day>[Yy]esterday|[Tt]omorrow)|(?P<step>[Ll]ast|[Tt]his|[Nn]ext) (?P<unit>year|month|{_MONTH_NAMES})"
    rf"|(?P<count>\d{{1,3}}|(?i:{'|'.join(_COUNTS)})) (?P<units>day|month|year)s? ago)(?![\w-]| of\b| \d)"
)
# "The last year of the war" and "about ten years ago" name no date.
_NO_DATE_AFTER = frozenset(
    """the a his her its their our my your every each about around some nearly almost over than roughly approximately
    from or to half hundred thousand million billion twenty thirty forty fifty before after""".split()
)
_TAKES_BARE_DATE = frozenset("since until till by of for in on during through throughout from to before after".split())


def resolve(text: str, written: str | None) -> str:
    """The text with each relative date spelled out, as far as the precision of the day it was written allows."""
    return _RELATIVE.sub(lambda match: _spelled(match, written), text) if written else text


def _spelled(match: re.Match[str], written: str) -> str:
    before = match["before"].strip().lower()
    is_vague = before in _NO_DATE_AFTER and (match["count"] or before not in _TAKES_BARE_DATE)
    in_quotes = any(match.string.count(mark, 0, match.start()) % 2 for mark in '"`') or (
        match.string.count("“", 0, match.start()) > match.string.count("”", 0, match.start())
    )  # Quoted words were said on some other day.
    when = None if is_vague or in_quotes else _date(match, written)
    if when is None:
        return match[0]
    if before in _TAKES_BARE_DATE or match.string.startswith(("'s", "’s"), match.end()):
        return match["before"] + spell_date(when)
    preposition = "on" if len(when) == 10 else "in"
    opens = not match["before"] and (match[0][0].isupper() or not match.start())
    return f"{match['before']}{preposition.title() if opens else preposition} {spell_date(when)}"


def _date(match: re.Match[str], written: str) -> str | None:
    if match["count"]:
        unit, step = match["units"], -int(_COUNTS.get(match["count"].lower(), match["count"]))
    else:
        unit, step = match["unit"] or "day", _STEPS[(match["day"] or match["step"]).lower()]
    if len(written) < {"year": 4, "day": 10}.get(unit, 7):
        return None
    day = first_day(written)
    if not 1000 < day.year < date.max.year - 1:
        return None
    if unit == "year":
        return f"{day.year + step:04}"
    if unit == "day":
        return (day + timedelta(days=step)).isoformat()
    if unit != "month":  # "Last March" is the nearest March before, and "this March" that of the same year.
        ahead = MONTHS[unit.lower()] - day.month
        step = ahead + 12 * step * (ahead * step <= 0)
    year, month = divmod(12 * day.year + day.month - 1 + step, 12)
    return f"{year:04}-{month + 1:02}"
