"""Projections and break-even. This is arithmetic alone: no mind has a hand in it."""

import math
from dataclasses import dataclass

HORIZON_MONTHS = 120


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
