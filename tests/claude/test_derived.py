"""Figures that no quote gives, but that a writer may work out."""

import pytest

from research.language.checks import follows

RATES = ["The range was raised to 1-1/2 to 1-3/4 percent.", "The range was raised to 2-1/4 to 2-1/2 percent."]
DAYS = ["18 September 2024", "7 November 2024", "17 September 2025"]


@pytest.mark.parametrize(
    ("figure", "claim", "holds"),
    [
        ("3/4", "Up 3/4", True),
        ("3/4 percentage point", "It rose by 3/4 percentage point.", True),
        ("1/2", "Up 1/2", False),
        ("0.75", "It cost 0.75 jobs for each loan.", False),
    ],
)
def test_a_difference_may_be_in_points_or_take_its_unit_from_a_header(figure, claim, holds):
    assert follows(figure, claim, RATES) is holds


@pytest.mark.parametrize(("claim", "holds"), [("2 cuts came in 2024.", True), ("2 cuts came in 2025.", False)])
def test_dated_premises_are_counted_by_year(claim, holds):
    assert follows("2", claim, ["It cut.", "It cut again.", "It cut once more."], DAYS) is holds


def test_percentage_points_may_be_called_points():
    assert follows("0.25", "It rose 0.25 points.", ["It was raised by 1/4 percentage point."])
