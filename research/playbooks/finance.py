"""A projection as it stands in a report: where each input came from, the years, break-even and a diagram."""

from dataclasses import replace

from kg.records import Fact
from kg.trail import Block, Sentence
from research.playbooks import sentences
from research.playbooks.definition import Assumptions, InputName
from research.playbooks.inputs import Input, Inputs
from research.playbooks.projection import HORIZON_MONTHS, Projection
from research.playbooks.sentences import paragraph, remark, remarks, series, table
from research.presentation import counted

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


class Finance:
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
            return sentences.sentence(one.fact)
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
