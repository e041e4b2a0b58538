"""Which value the local mind lets lead, and which it lets retire another."""

import pytest

from kg.records import Excerpt, Passage
from kg.search.slot_search import Dated, Stretch
from kg.store.slot_values import LEADING, Sighting
from kg.store.slots import Fill, Slot
from research.minds.local.judge import judge

FEE = Slot("What is the Harbour Trust's mooring fee?", "number", changeable=True)


def seen(day, text, value, score, site="trust.example", unsure=False):
    excerpt = Excerpt(f"{day}{site}", Passage(text), f"https://{site}/{day}")
    return Sighting(Fill(value, 0, len(text), score=score, unsure=unsure), Dated(excerpt, (Stretch(day, day),)))


OLD = seen("2020-01-01", "A berth costs 30 euros a night.", "30 euros", 12)


@pytest.mark.parametrize(
    ("new", "leads"),
    [
        (seen("2024-01-01", "Boats pay 35 euros.", "35 euros", 11), True),
        (seen("2024-01-01", "Boats pay 35 euros.", "35 euros", 9), False),
        (seen("2024-01-01", "Boats now pay 35 euros.", "35 euros", 9), True),
        (seen("2024-01-01", "Boats now pay 35 euros.", "35 euros", 9, site="blog.example"), False),
        (seen("2024-01-01", "Boats pay 35 euros.", "35 euros", 11, unsure=True), False),
        (seen("2024-01-01", "Boats may stay for 14 days.", "14 days", 11), False),
    ],
)
def test_being_newer_is_not_enough(new, leads):
    judged = judge(FEE, [OLD, new])
    assert (judged.weights[1] >= LEADING) == leads
    assert ([0, 1] in map(sorted, judged.successions)) == leads


def test_a_range_retires_no_single_figure():
    judged = judge(FEE, [OLD, seen("2024-01-01", "Repairs cost 200 to 400 euros.", "200 to 400 euros", 12)])
    assert all(len(series) == 1 for series in judged.successions)


def test_two_lower_bounds_are_two_values():
    bounds = [seen(f"202{n}-01-01", f"It is over 1{n}0 euros.", f"over 1{n}0 euros", 12) for n in (5, 6)]
    assert len(judge(FEE, bounds).same) == 2
