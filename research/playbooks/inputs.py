"""The inputs of a projection. What the user stated comes first, then what a source gives, and last an assumption."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kg.records import Fact
from kg.text.values import Quantity, quantities
from research.playbooks.definition import INPUTS, Assumptions, InputName

_WORDS: dict[InputName, str] = {
    "unit_cost": r"(?:unit|variable|marginal|direct)[ _-]costs?|cost of (?:goods|sales)|costs? per (?!month|year)\w+"
    r"|cogs|costs? to (?:make|serve|produce)",
    "fixed_costs": r"(?:fixed|running|operating|monthly)[ _-](?:costs?|expenses)|overheads?|burn(?: rate)?",
    "investment": r"(?:start-?up|set-?up|launch|initial) (?:costs?|capital)|up-?front|invest\w*|budget|capital|funding",
    "price": r"pric(?:es?|ed|ing)|charg(?:es?|ing)|sells?|sold (?:at|for)|fees?|subscriptions?",
    "growth": r"grow(?:th|s|ing)?|grew|cagr",
    "volume": r"volume|(?:units|sales|orders|customers|subscribers|clients|users)",
}
_CUE = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _WORDS.items()), re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[;\n]|[,.]\s|\s(?:and|but|while|with)\s")
_PERIOD = re.compile(
    r"(?:\b(?:an?|per|each|every) |/ ?)(day|week|month|mo|quarter|year|yr|annum)\b"
    r"|\b(dai|week|month|quarter|year|annual)ly\b|\b(annual|cagr)\b",
    re.IGNORECASE,
)
_MONTHS = {"day": 12 / 365, "dai": 12 / 365, "week": 12 / 52, "month": 1.0, "mo": 1.0, "quarter": 3.0}
_A_CHANGE = re.compile(r"\b(?:by|from) $", re.IGNORECASE)
_A_GOAL = re.compile(
    r"\b(?:reach|target|goal|within|by (?:the end|year|20\d\d)|in year|after|market of)", re.IGNORECASE
)
_MOST_TIMES_A_YEAR = 100


@dataclass(frozen=True)
class Input:
    amount: float
    """Money for one sale, for one month or for once; sales in the first month; or percent a year."""
    currency: str = ""
    stated: str | None = None
    """The user's words that give it."""
    fact: Fact | None = None

    @property
    def assumed(self) -> bool:
        return not (self.stated or self.fact)


@dataclass(frozen=True)
class Inputs:
    values: Mapping[InputName, Input]
    currency: str
    mixed: tuple[str, ...]
    """What the user stated in a second currency. It is not used, since no rate is known."""


def gather(words: Sequence[str], found: Mapping[InputName, Sequence[Fact]], assumptions: Assumptions) -> Inputs:
    """`words` are the user's, and a later statement overrides an earlier one. `found` are findings, best first."""
    said = {name: one for text in words for name, one in stated_in(text)}
    offered = [*(said.items()), *((name, one) for name in INPUTS for one in _cited(name, found.get(name, ())))]
    currency = next((one.currency for _, one in offered if one.currency), "")
    values: dict[InputName, Input] = {}
    for name, one in offered:
        if one.currency in ("", currency):
            values.setdefault(name, one)
    price = values.setdefault("price", Input(assumptions.price)).amount
    values.setdefault("unit_cost", Input(price * assumptions.unit_cost_share))
    return Inputs(
        {name: values.get(name) or Input(getattr(assumptions, name)) for name in INPUTS},
        currency,
        tuple(one.stated or "" for one in said.values() if one.currency not in ("", currency)),
    )


def stated_in(text: str) -> Iterator[tuple[InputName, Input]]:
    for name, quantity, months, clause in _figures(text):
        hoped_for = name == "volume" and (quantity.bound in ("over", "under") or _A_GOAL.search(clause))
        if (amount := _amount(name, quantity, months)) is not None and not hoped_for:
            yield name, Input(amount, _currency(quantity), stated=clause.strip(" ."))


def _cited(wanted: InputName, facts: Sequence[Fact]) -> Iterator[Input]:
    """A source must be plainer than the user: it gives the currency and the period, and no other source disputes it."""
    for fact in facts:
        for name, quantity, months, _ in _figures(fact.evidence[0].quote) if fact.status == "current" else ():
            timed = months is not None or name not in ("fixed_costs", "growth")
            measured = quantity.dimension or name == "volume"
            plain = name == wanted and timed and measured and quantity.bound in ("exact", "about")
            if plain and (amount := _amount(name, quantity, months)) is not None:
                yield Input(amount, _currency(quantity), fact=fact)


def _figures(text: str) -> Iterator[tuple[InputName, Quantity, float | None, str]]:
    """Each number that a word for an input governs, with the months that it is for and the clause that it is in."""
    for clause in _CLAUSE_BREAK.split(re.sub(r"(?<=[=:])(?=\S)", " ", text)):
        cues, numbers = list(_CUE.finditer(clause)), quantities(clause)
        for quantity, following in zip(numbers, [*numbers[1:], None], strict=False):
            is_a_change = _A_CHANGE.search(clause[: quantity.start]) and quantity.dimension != "percent"
            if quantity.upper or is_a_change or not (name := _governor(quantity, cues, clause)):
                continue
            period = _PERIOD.search(clause[quantity.end : following.start if following else None])
            period = period or (_PERIOD.search(clause) if len(numbers) == 1 else None)
            months = _MONTHS.get(period[period.lastindex or 0].lower(), 12.0) if period else None
            yield name, quantity, months, clause


def _governor(quantity: Quantity, cues: Sequence[re.Match[str]], clause: str) -> InputName | None:
    """The nearest word before a number that suits its kind, or else the first after it."""
    named = [(name, cue) for cue in cues for name in INPUTS if cue[name]]
    if quantity.dimension == "percent":
        return "growth" if any(name == "growth" for name, _ in named) else None
    if not quantity.dimension:
        # A bare number counts only right beside its word: "200 customers", "price: 40".
        counted = (
            n for n, cue in named if n == "volume" and re.fullmatch(r" (?:\w+ )?", clause[quantity.end : cue.start()])
        )
        set_to = (
            n for n, cue in named if re.fullmatch(r" ?[:=] +| (?:is|of|are) ", clause[cue.end() : quantity.start])
        )
        return next(counted, None) or next(set_to, None)
    money = [(name, cue) for name, cue in named if name not in ("growth", "volume") and _currency(quantity)]
    before = [name for name, cue in money if cue.start() < quantity.start]
    return before[-1] if before else next((name for name, _ in money), None)


def _amount(name: InputName, quantity: Quantity, months: float | None) -> float | None:
    """The figure in the projection's own terms, or None if it could not be one."""
    if name == "growth":
        yearly = math.log1p(quantity.amount / 100) * 12 / (months or 12) if quantity.amount > -100 else math.inf
        return round(100 * math.expm1(yearly), 9) if abs(yearly) <= math.log(_MOST_TIMES_A_YEAR) else None
    if quantity.amount < 0 or (quantity.amount == 0 and name in ("price", "volume")):
        return None
    if name in ("price", "unit_cost"):
        # A yearly plan is twelve sales, but a day's hire is one.
        return quantity.amount / max(months or 1, 1)
    return quantity.amount if name == "investment" else quantity.amount / (months or 1)


def _currency(quantity: Quantity) -> str:
    return quantity.dimension.removeprefix("money ") if quantity.dimension.startswith("money") else ""
