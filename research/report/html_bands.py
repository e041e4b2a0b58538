"""Each slot on a report's page as a band of its values, on one axis that is to scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from kg.belief.beliefs import FOREVER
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
