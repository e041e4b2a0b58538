"""Time in a sentence: when it holds, what its relative dates mean, and the period that a question asks about."""

import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from kg.text.dates import MONTHS, clearly_before, first_day, last_day, spell_date
from kg.text.values import Date, dates, quantities

Period = tuple[str | None, str | None]
"""First and last date, each with its own precision. None leaves that side open."""

RANGE_JOINT = re.compile(r" ?(?:[-–—]|to|until|till|through|up to|up until) ?")
_SHORT_LAST_YEAR = re.compile(r" ?[-–/] ?(\d\d)\b(?![-/])")
OPEN_END = re.compile(r" ?(?:[-–—]|to) ?(?:the )?(?:present|now|today|date)\b| onwards?\b")
_ONGOING = re.compile(rf"{OPEN_END.pattern}| ?[-–—] ?(?:\)|$)")
_LEAD = re.compile(
    r"\b(in|on|at|during|throughout|around|as of|as at|by|from|between|since|after|before|prior to|until|till|up to)"
    r" (?:the )?(?:(?:early|mid|late|start of|beginning of|end of|years?)[ -])?$",
    re.IGNORECASE,
)
_ENDING = re.compile(r"until|till|up to|before|prior to")
_YEAR_DAYS = 365.25

_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0, "next": 1, "coming": 1}
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEP = re.compile(rf"\b({'|'.join(_STEPS)}) $", re.IGNORECASE)
_MONTH_NAMES = "|".join(name.title() for name in MONTHS if len(name) > 4 or name in ("may", "june", "july"))
_RELATIVE = re.compile(
    r"(?<![\w-])(?<!\d[.,])(?P<before>(?:\w+ )?)"
    rf"(?:(?P<day>(?i:{'|'.join(_DAYS)}))|(?P<step>(?i:{'|'.join(_STEPS)})) (?P<unit>year|month|week|{_MONTH_NAMES})"
    r"|(?P<count>\w+) (?P<units>day|week|month|year)s? ago)(?![\w-])"
)
_LOOSE = frozenset("today week past previous current coming".split())
"""They often mean a stretch of time, or count from some other day, so they are explained but never replaced."""
# "The last year of the war" and "about ten years ago" name no date.
_NO_DATE_AFTER = frozenset(
    """the a his her its their our my your every each about around some nearly almost over than roughly approximately
    from or to half hundred thousand million billion twenty thirty forty fifty before after""".split()
)
_TAKES_BARE_DATE = frozenset("since until till by of for in on during through throughout from to before after".split())


@dataclass(frozen=True, slots=True)
class Validity:
    start: str | None = None
    end: str | None = None
    offsets: frozenset[int] = frozenset()
    """Where the dates that say so stand in the text."""


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words}) $", re.IGNORECASE)


_SINCE = _cue(
    r"\bsince|\bas of|\bas at|\beffective(?: from)?|\bwith effect from|\b(?:starting|beginning) (?:in|on|from)|^from"
)
_UNTIL = _cue(r"\buntil|\btill")
_FROM, _BETWEEN = _cue(r"\bfrom"), _cue(r"\bbetween")
_SHORT_END = re.compile(r"[–-](\d\d)\b(?![-–/])")
_HOLDING = re.compile(
    r"\b(?:served|led|lived|worked|held|played|headed|ran|chaired|coached|owned|was (?!\w+(?:ed|lt)\b))"
)
# The date in "generators on which the island has relied since 1958" is not that of the main clause.
_SUBORDINATE = re.compile(r"\b(?:which|who|whose|where|because|although|while)\b[^,;]*$")
# With these a span of time is what was studied, built or put off, and the statement stays true after it.
_ABOUT_THE_SPAN = re.compile(
    r"\b(?:postponed|delayed|pushed|rescheduled|slipped|extended|moved from|rose|fell|grew|increased?|decreased?|"
    r"declined?|doubled|dropped|data|cohort|patients|participants|cases|trials|studies|enrolled|recruited|collected|"
    r"conducted|searched|surveyed|diagnosed|followed|analy[sz]ed|built|constructed|takes? place|took place|be held|"
    r"(?:not|n't|never)\b[^,;]*\buntil)\b"
)


def validity(text: str) -> Validity:
    """The one period that the text gives. A text that gives other dates too tells of several times, and has none."""
    found = dates(text)
    if not found or len(found) > 2 or _ABOUT_THE_SPAN.search(text):
        return Validity()
    first, last = found[0], found[-1]
    before, after = text[: first.start], text[last.end :]
    if _SUBORDINATE.search(before):
        return Validity()
    offsets = frozenset(date.start for date in found)
    # As a label, "1954–1964: Kurt Maetzig" or "Kurt Maetzig (1954–1964)", a range needs no preposition.
    label = (
        not before or before.endswith(": ") or (before[-1] in "( " and len(after.rstrip(").")) <= 8 * (first is last))
    )
    if first is not last:
        link = text[first.end : last.start]
        ranged = RANGE_JOINT.fullmatch(link) and (_FROM.search(before) or label)
        if ranged or (link == " and " and _BETWEEN.search(before) and _HOLDING.search(text)):
            return _period(first, last.until or last.when, offsets)
        return Validity()
    if (short := _SHORT_END.match(after)) and _FROM.search(before) and len(first.when) == 4:
        return _period(first, first.when[:2] + short[1], offsets)
    if _SINCE.search(before) or OPEN_END.match(after):
        return Validity(without_day(first.when), None, offsets)
    if _UNTIL.search(before):
        return Validity(None, without_day(first.until or first.when), offsets)
    return Validity()


def _period(first: Date, end: str, offsets: frozenset[int]) -> Validity:
    start = first.when
    if end.startswith("--"):
        return Validity()
    if start.startswith("--"):  # "from March to June 2004"
        start = end[:4] + start[1:]
    return Validity() if start.endswith("02-29") or clearly_before(end, start) else Validity(start, end, offsets)


def without_day(when: str) -> str:
    """A date with no year cut to its month, "--03-05" to "--03". Any other date stays as it is."""
    return when[:4] if when.startswith("--") else when


@dataclass(frozen=True, slots=True)
class _Span:
    first: str
    last: str
    kind: Literal["point", "range", "since", "until"]
    lead: str = ""
    """The preposition before it."""
    start: int = 0
    end: int = 0


def period(question: str) -> Period | None:
    """The time that a question is about. A year within a name, as in "the 2018 World Cup", is not one."""
    asked = [span for span in _spans(question) if span.lead or span.kind != "point"]
    if not asked:
        return None
    span = max(reversed(asked), key=lambda span: span.kind == "range")
    after = next((_beside(span.last, 1) for span in asked if span.lead == "after" and span.kind == "point"), None)
    before = next((_beside(span.first, -1) for span in asked if span.lead in ("before", "prior to")), None)
    if span.kind != "range" and (after or before):
        return after, before
    return (None if span.kind == "until" else span.first), (None if span.kind == "since" else span.last)


def without_period(question: str) -> str:
    """The question without the words that say when."""
    for span in reversed(_spans(question)):
        if span.lead or span.kind != "point":
            question = f"{question[: span.start].rstrip()}{question[span.end :]}"
    return question.strip(" ,")


def stated_fit(text: str, asked: Period) -> float | None:
    """From -1, for a text about another time, to 1, for one about just that period. None if it states no date."""
    return max((_fit(span, asked) for span in _spans(text)), default=None)


def written_fit(written: str, asked: Period) -> float:
    """From -1 to 1, how well the day on which a text was written fits the period asked about."""
    return _fit(_Span(written, written, "point"), asked)


def _spans(text: str) -> list[_Span]:
    found, spans, at = dates(text), [], 0
    while at < len(found):
        one, following = found[at], found[at + 1] if at + 1 < len(found) else None
        match = _LEAD.search(text, max(one.start - 40, 0), one.start)
        lead, start = (match[1].lower(), match.start()) if match else ("", one.start)
        gap = text[one.end : following.start] if following else ""
        at += 1
        if (
            following
            and following.when[0] != "-"
            and (RANGE_JOINT.fullmatch(gap) or (lead, gap) == ("between", " and "))
        ):
            first = following.when[:4] + one.when[1:] if one.when[0] == "-" else one.when
            if first[:4] <= following.when[:4] and not first.endswith("02-29"):
                spans.append(_Span(first, following.until or following.when, "range", lead, start, following.end))
                at += 1
                continue
        if one.when[0] == "-":
            continue
        if len(one.when) == 4 and (short := _SHORT_LAST_YEAR.match(text, one.start + 4)) and short[1] > one.when[2:]:
            spans.append(_Span(one.when, one.when[:2] + short[1], "range", lead, start, short.end()))
        else:
            since = lead in ("since", "from") or _ONGOING.match(text, one.end)
            kind: Literal["point", "since", "until"] = "since" if since else "until" if _ENDING.match(lead) else "point"
            spans.append(_Span(one.when, one.until or one.when, kind, lead, start, one.end))
    return spans


def _beside(when: str, step: int) -> str:
    """The next or the previous year, month or day, whichever the date is."""
    day: date = (last_day(when) if step > 0 else first_day(when)) + timedelta(days=step)
    return day.isoformat()[: len(when)]


def _gap(a: str, b: str) -> float:
    """Years by which `b` is clearly after `a`; negative if before, and 0 if they overlap."""
    return (max((first_day(b) - last_day(a)).days, 0) - max((first_day(a) - last_day(b)).days, 0)) / _YEAR_DAYS


def _nearness(years: float) -> float:
    return 1.0 if not years else 0.7 * math.exp(-abs(years) / 4)


def _fit(span: _Span, asked: Period) -> float:
    first, last = asked
    if first is None or last is None:
        return _fit_open(span, asked)
    lasting = _gap(first, last) > 0
    to_start, to_end = _gap(span.first, first), _gap(span.last, last)
    if span.kind == "range":
        if _gap(span.last, first) > 0 or _gap(last, span.first) > 0:
            return -1.0
        if lasting and to_start and to_end and 0 in (_gap(span.last, first), _gap(last, span.first)):
            return -0.5  # The term before or after, which shares only the year of the handover.
        covers = to_start >= 0 >= to_end
        return 0.3 + 0.3 * covers + (0.7 - 0.3 * covers) * (_nearness(to_start) + _nearness(to_end)) / 2
    if span.kind == "until":
        if _gap(span.last, first) > 0 or (lasting and not _gap(span.last, first)):
            return -0.7
        return 0.8 * _nearness(to_end)
    if _gap(last, span.first) > 0:
        return -1.0 if span.kind == "since" else _nearness(to_end) - 1
    if to_start > 0:  # What began earlier may still hold.
        return max(0.7 * _nearness(to_start), 0.4) if span.kind == "since" else 1.2 * _nearness(to_start) - 0.5
    if not to_start:
        return 0.85 if lasting else 0.8 + 0.2 * (len(span.first) >= len(first))
    return 0.1 if not to_end else 0.3


def _fit_open(span: _Span, asked: Period) -> float:
    """How well a span fits a period with only one end. The nearer to that end, the better."""
    first, last = asked
    if last:
        if span.kind != "until" and _gap(last, span.first) > 0:
            return -1.0
        return 0.3 + 0.6 * _nearness(_gap(span.last, last))
    if first and span.kind != "since" and _gap(span.last, first) > 0:
        return 0.6 if span.kind == "point" and _gap(span.last, first) < 1 else -1.0
    return 0.3 + 0.6 * _nearness(_gap(span.first, first or span.first))


def start_of(question: str) -> str:
    """The date from which a question asks, or "" for the beginning of time."""
    named = period(re.sub(r"\bthe (?:start|beginning) of ", "", question))
    return (named and named[0]) or ""


def timeless(question: str) -> str:
    """The question without its period, even one that an event names: "since the merger"."""
    return re.sub(r"\s+since\b[^,?]*", "", without_period(question))


def resolve_dates(text: str, written: str | None) -> str:
    """The text with each relative date spelled out, as far as the precision of the day it was written allows."""
    return _RELATIVE.sub(lambda match: _spelled(match, written), text) if written else text


def with_dates(text: str, written: str | None) -> str:
    """The text with what each relative or yearless date may mean after it: "last November (November 2021)"."""
    if not written:
        return text
    counted = (match for match in _RELATIVE.finditer(text) if (match["unit"] or "").lower() not in MONTHS)
    found = [(match.end(), [when]) for match in counted if (when := _date(match, written))]
    for one in (one for one in dates(text) if one.when.startswith("-")):
        word = _STEP.search(text[max(one.start - 12, 0) : one.start])
        found.append((one.end, _with_year(one.when[1:], written, _STEPS[word[1].lower()] if word else None)))
    for end, meant in sorted(found, reverse=True):
        text = f"{text[:end]} ({' or '.join(map(spell_date, meant))}){text[end:]}"
    return text


def _spelled(match: re.Match[str], written: str) -> str:
    before = match["before"].strip().lower()
    is_vague = (
        (before in _NO_DATE_AFTER and (match["count"] or before not in _TAKES_BARE_DATE))
        or _LOOSE & {(word or "").lower() for word in match.group("day", "step", "unit", "units")}
        or re.match(r" of\b| \d", match.string[match.end() : match.end() + 4])
    )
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
    """The date that a relative phrase means. None if the day of writing is known too roughly to count from."""
    if match["count"]:
        counts = quantities("1" if match["count"].lower() == "a" else match["count"].lower())
        if not counts or not 0 < counts[0].amount < 1000:
            return None
        unit, step = match["units"], -round(counts[0].amount)
    else:
        unit, step = match["unit"] or "day", (_STEPS | _DAYS)[(match["day"] or match["step"]).lower()]
    day = first_day(written)
    if len(written) < {"year": 4, "day": 10, "week": 10}.get(unit, 7) or not 1000 < day.year < date.max.year - 1:
        return None
    match unit:
        case "year":
            return f"{day.year + step:04}"
        case "month":
            year, month = divmod(12 * day.year + day.month - 1 + step, 12)
            return f"{year:04}-{month + 1:02}"
        case "week":
            return (day + timedelta(weeks=step)).isoformat()[:7]
        case "day":
            return (day + timedelta(days=step)).isoformat()
    return _with_year(f"-{MONTHS[unit.lower()]:02}", written, step)[0]


def _with_year(within_year: str, written: str, step: int | None) -> list[str]:
    """A month with no year is the last such or the next one, unless the step ("last", "this", "next") says which."""
    year, month = int(written[:4]), written[4:7]
    order = (within_year[:3] > month) - (within_year[:3] < month)
    if not month or step == 0 or (step is None and order == 0):
        years = [year]
    else:
        earlier, later = year - (order >= 0), year + (order <= 0)
        years = [earlier, later] if step is None else [earlier if step < 0 else later]
    return [f"{one:04}{within_year}" for one in years]
