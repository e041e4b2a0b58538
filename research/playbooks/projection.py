"""A business plan's projection: its inputs, the arithmetic, and its tables in the report. No mind has a hand in it.

An input is what the user stated, or else what a source gives, or else an assumption of the playbook.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kg.records import Fact
from kg.text.values import Quantity, quantities
from kg.trail import Block, Sentence
from research.playbooks import phrasing
from research.playbooks.definition import INPUTS, Assumptions, InputName
from research.playbooks.phrasing import paragraph, remark, remarks, series, table
from research.ui import counted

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

HORIZON_MONTHS = 120

_LABELS: dict[InputName, str] = {
    "price": "Price of a sale",
    "unit_cost": "Cost of a sale",
    "fixed_costs": "Fixed costs a month",
    "investment": "Investment at the start",
    "volume": "Sales in the first month",
    "growth": "Growth in sales a year",
}
_EXAMPLES: dict[InputName, str] = {
    "price": "price: {}40",
    "unit_cost": "unit cost: {}15",
    "fixed_costs": "fixed costs: {}8,000 a month",
    "investment": "investment: {}50,000",
    "volume": "volume: 200",
    "growth": "growth: 30% a year",
}
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "": ""}
_NEVER = f"not within {HORIZON_MONTHS // 12} years"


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


def gather_inputs(words: Sequence[str], found: Mapping[InputName, Sequence[Fact]], assumptions: Assumptions) -> Inputs:
    """The inputs, from the user's `words` (a later one overrides), the `found` facts, and the assumptions."""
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


@dataclass(frozen=True)
class Year:
    sales: float
    revenue: float
    variable_costs: float
    fixed_costs: float
    profit: float
    cash: float
    """All profit so far, less the investment."""


@dataclass(frozen=True)
class Projection:
    price: float
    unit_cost: float
    fixed_costs: float
    """For one month."""
    investment: float
    volume: float
    """Sales in the first month."""
    growth: float
    """Percent a year, compounded each month."""

    @property
    def margin(self) -> float:
        return self.price - self.unit_cost

    def sales(self, month: int) -> float:
        return self.volume * math.pow(1 + self.growth / 100, (month - 1) / 12)

    def profit(self, month: int) -> float:
        return round(self.sales(month) * self.margin - self.fixed_costs, 6)

    def cash(self, month: int) -> float:
        return math.fsum(map(self.profit, range(1, month + 1))) - self.investment

    def year(self, number: int) -> Year:
        sales = math.fsum(map(self.sales, range(12 * number - 11, 12 * number + 1)))
        revenue, variable, fixed = sales * self.price, sales * self.unit_cost, 12 * self.fixed_costs
        return Year(sales, revenue, variable, fixed, revenue - variable - fixed, self.cash(12 * number))

    def break_even_sales(self) -> int | None:
        """How many sales a month cover the fixed costs. None if a sale earns nothing."""
        return math.ceil(round(self.fixed_costs / self.margin, 9)) if self.margin > 0 else None

    def break_even_month(self) -> int | None:
        """The first month without a loss."""
        return next((month for month in range(1, HORIZON_MONTHS + 1) if self.profit(month) >= 0), None)

    def payback_month(self) -> int | None:
        """The first month by whose end the investment and all losses are earned back."""
        return next((month for month in range(1, HORIZON_MONTHS + 1) if self.cash(month) >= 0), None)

    def cash_needed(self) -> float:
        """The deepest that the cash goes before it is paid back."""
        return max(0.0, -min(map(self.cash, range((self.payback_month() or HORIZON_MONTHS) + 1))))


class Finance:
    """A projection as it stands in the report."""

    def __init__(self, inputs: Inputs, assumptions: Assumptions) -> None:
        self._inputs, self._assumptions = inputs, assumptions
        self._plan = Projection(**{name: one.amount for name, one in inputs.values.items()})
        self._assumed = [name for name, one in inputs.values.items() if one.assumed]
        self._sign = _SIGNS.get(inputs.currency, f"{inputs.currency} ")

    @property
    def cited(self) -> list[Fact]:
        return [one.fact for one in self._inputs.values.values() if one.fact]

    def blocks(self) -> list[Block]:
        rows = (
            (*remarks(_LABELS[name], self._value(name, one.amount)), self._basis(name, one))
            for name, one in self._inputs.values.items()
        )
        return [
            table("Inputs", ("Input", "Value", "Where it comes from"), rows),
            paragraph(
                "All that follows is computed from these inputs, with no tax, interest or inflation.",
                "For a subscription, a sale is one customer for one month.",
                "A cited figure may be another firm's or a whole market's, so check that it fits." * bool(self.cited),
            ),
            self._years(),
            paragraph(self.verdict(), title="Break-even"),
            self._scenarios(),
            self._diagram(),
        ]

    def verdict(self) -> str:
        plan, sales = self._plan, self._plan.break_even_sales()
        month, payback = plan.break_even_month(), plan.payback_month()
        if sales is None:
            said = f"A sale brings {self._money(plan.price)} and costs no less, so no volume breaks even."
        else:
            reached = f"reaches in month {month}" if month else f"does not reach within {HORIZON_MONTHS // 12} years"
            said = f"Breaking even takes {counted(sales, 'sale')} a month, which the projection {reached}."
        if payback:
            said += f" It needs {self._money(plan.cash_needed())} in cash, and has earned that back by month {payback}."
        elif month:
            said += f" The investment and the losses are not earned back within {HORIZON_MONTHS // 12} years."
        if len(self._assumed) == len(_LABELS):
            return f"Every input is assumed, so the projection is only a worked example. {said}"
        count = len(self._assumed)
        return said + f" Of the {len(_LABELS)} inputs, {count} {'is' if count == 1 else 'are'} assumed." * bool(count)

    def unknown(self) -> list[str]:
        found = [
            f"“{words}” was not used, since the other inputs are in {self._inputs.currency}."
            for words in self._inputs.mixed
        ]
        if self._assumed:
            example = _EXAMPLES[self._assumed[0]].format(self._sign)
            what = series(_LABELS[name].lower() for name in self._assumed)
            found.append(f"Only assumed: {what}. Give your own figures, as in `--constraint '{example}'`.")
        return found

    def _value(self, name: InputName, amount: float) -> str:
        return {"growth": f"{round(amount, 1):,g}%", "volume": f"{round(amount, 1):,.10g}"}.get(name) or self._money(
            amount
        )

    def _basis(self, name: InputName, one: Input) -> Sentence:
        if one.fact:
            return phrasing.sentence(one.fact)
        share = f", as {self._assumptions.unit_cost_share:.0%} of the price" * (name == "unit_cost")
        return remark(f"Stated by you: “{one.stated}”" if one.stated else f"Assumed{share}; no source backs it")

    def _years(self) -> Block:
        years = [self._plan.year(number) for number in range(1, self._assumptions.years + 1)]
        rows = (
            remarks(
                str(number),
                f"{year.sales:,.0f}",
                *map(self._whole, (year.revenue, year.variable_costs + year.fixed_costs, year.profit, year.cash)),
            )
            for number, year in enumerate(years, 1)
        )
        return table("Projection", ("Year", "Sales", "Revenue", "Costs", "Profit", "Cash at year's end"), rows)

    def _scenarios(self) -> Block:
        plan = self._plan
        cases = {
            "As projected": plan,
            "Price 20% lower": replace(plan, price=0.8 * plan.price),
            "Fixed costs 20% higher": replace(plan, fixed_costs=1.2 * plan.fixed_costs),
            "Half the sales": replace(plan, volume=plan.volume / 2),
        }
        rows = (
            remarks(
                name,
                "no number is enough" if (sales := case.break_even_sales()) is None else f"{sales:,}",
                *(f"month {month}" if month else _NEVER for month in (case.break_even_month(), case.payback_month())),
            )
            for name, case in cases.items()
        )
        return table("", ("Case", "Sales a month to break even", "Breaks even", "Pays back"), rows)

    def _diagram(self) -> Block:
        year, business = self._plan.year(1), "The business"
        flows = [
            ("Customers", year.revenue, business),
            ("Investors", self._plan.investment, business),
            ("Loss to be covered", -year.profit, business),
            (business, self._plan.investment, "Setting up"),
            (business, year.variable_costs, "Cost of sales"),
            (business, year.fixed_costs, "Fixed costs"),
            (business, year.profit, "Profit"),
        ]
        rows = tuple(remarks(source, self._whole(amount), target) for source, amount, target in flows if amount > 0)
        return Block(kind="diagram", rows=rows, title="Where the money goes in the first year")

    def _money(self, amount: float) -> str:
        """Small sums keep their cents, and tiny ones their digits."""
        if amount >= 1000 or amount == round(amount):
            return self._whole(amount)
        return f"{self._sign}{amount:.2f}" if amount >= 0.1 else f"{self._sign}{amount:.2g}"

    def _whole(self, amount: float) -> str:
        return f"{'−' * (round(amount) < 0)}{self._sign}{abs(amount):,.0f}"
