"""The timeline on a report's page: a band for each slot, a bar for each other fact, and the stops of its slider."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date

from kg.belief.beliefs import FOREVER, Span, When
from kg.store.facts import Held
from kg.store.slot_states import Filled, Value
from kg.text.dates import first_day, last_day, spell_date


@dataclass(frozen=True)
class Term:
    """One stretch of a value. Days are ordinals."""

    value: Value
    first: int
    seen: int
    """The day on which it was last seen."""
    until: int
    """The day before the next value was first seen. What held between `seen` and this is not known."""

    @property
    def is_seen_again(self) -> bool:
        return self.value.last_seen not in (None, self.value.first_seen)


@dataclass(frozen=True)
class Bands:
    terms: dict[str, list[Term]]
    """By the slot's question, oldest first."""
    first: int
    last: int

    @property
    def ends(self) -> list[str]:
        return [spell_date(date.fromordinal(day).isoformat()[:7]) for day in (self.first, self.last)]

    def percent(self, day: int) -> float:
        """The axis runs on a little after `last`, for a value that was first seen on that day."""
        return round(min(max(95 * (day - self.first) / max(self.last - self.first, 1), 0), 100), 2)


def bands_of(slots: Iterable[Filled], day: int) -> Bands | None:
    """None if no slot was seen on two dates. `day` is the report's own."""
    terms = {one.slot.question: _terms(one) for one in slots if one.slot.single}
    terms = {question: own for question, own in terms.items() if own[1:] or (own and own[0].is_seen_again)}
    if not terms:
        return None
    first = min(own[0].first for own in terms.values())
    last = max(day, *(own[-1].first for own in terms.values()))
    return Bands(terms, first, last)


def _terms(filled: Filled) -> list[Term]:
    dated = [(value, first_day(value.first_seen).toordinal()) for value in filled.run if value.first_seen]
    terms = []
    for n, (value, first) in enumerate(dated):
        until = max(dated[n + 1][1] - 1, first) if dated[n + 1 :] else FOREVER
        seen = last_day(value.last_seen).toordinal() if value.last_seen else first
        terms.append(Term(value, first, min(max(seen, first), until), until))
    return terms


@dataclass(frozen=True)
class Interval:
    fact: str
    span: Span
    changed: bool
    """It ended, or it replaced another."""


@dataclass(frozen=True)
class TimelineFigure:
    bands: Bands | None
    intervals: list[Interval]
    stops: list[tuple[int, str]]
    """Each day on which something began or ended, and the report's own day, with how to write it."""
    start: int
    """The index of the report's own day."""
    undated: int

    def percent(self, day: int) -> float:
        """Where a day falls on the axis. Stops are evenly spaced, or one old date would squeeze all the others."""
        days = [day for day, _ in self.stops]
        if not days[0] <= day <= days[-1]:
            return 0 if day < days[0] else 100
        return round(3 + 92 * bisect_left(days, day) / max(len(days) - 1, 1), 2)


def timeline_of(held: Collection[Held], slots: Collection[Filled], when: When) -> TimelineFigure | None:
    """None when nothing has a date. An interval that ended on an unknown day cannot be placed."""
    bands = bands_of(slots, when.day)
    terms = [term for own in (bands.terms.values() if bands else ()) for term in own]
    banded = {fact.id for term in terms for fact in term.value.facts}
    by_id = {one.id: one for one in held}
    spans = {id: _spans(one, by_id.get(one.outdated_by or "")) for id, one in by_id.items() if id not in banded}
    successors = {span.by for own in spans.values() for span in own}
    intervals = [
        Interval(id, span, bool(span.ending) or id in successors)
        for id, own in spans.items()
        for span in own
        if (span.start or span.end) and span.last >= 0
    ]
    if not (intervals or bands):
        return None
    intervals.sort(key=lambda one: (one.span.first, one.span.last))
    stops = {when.day: date.fromordinal(when.day).isoformat()}
    for term in terms:
        stops.setdefault(term.first, term.value.first_seen or "")
    for span in (one.span for one in intervals):
        if span.start:
            stops.setdefault(span.first, span.start)
        elif span.end:
            stops.setdefault(span.last, date.fromordinal(max(span.last, 1)).isoformat())
    for span in (one.span for one in intervals):
        if span.last < FOREVER:
            stops.setdefault(span.last + 1, date.fromordinal(span.last + 1).isoformat())
    days = sorted(stops)
    undated = len(spans) - len({one.fact for one in intervals})
    return TimelineFigure(
        bands, intervals, [(day, spell_date(stops[day])) for day in days], days.index(when.day), undated
    )


def _spans(held: Held, successor: Held | None) -> list[Span]:
    """A sentence that is out of date held only until the value that it gives was replaced."""
    if not held.outdated_by:
        return list(held.belief.spans)
    *earlier, last = held.belief.spans
    later = (span.start for span in (successor.belief.spans if successor else ()) if span.first > last.first)
    return [*earlier, replace(last, end=next(later, None), ending="superseded", by=held.outdated_by)]
