import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.language.periods import period, stated_fit, without_period


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who led Acme from 1990 to 1995?", ("1990", "1995")),
        ("From Oct 1966 to Jun 1984, where was it?", ("1966-10", "1984-06")),
        ("Who led Acme between 1990 and 1995?", ("1990", "1995")),
        ("Who led Acme from March to June 2001?", ("2001-03", "2001-06")),
        ("Who led Acme in 1990-95?", ("1990", "1995")),
        ("Who led Acme in 1990–1995?", ("1990", "1995")),
        ("Who led Acme in May 2016?", ("2016-05", "2016-05")),
        ("Who led Acme on 5 March 2004?", ("2004-03-05", "2004-03-05")),
        ("Who led Acme in the 1980s?", ("1980", "1989")),
        ("Who led Acme before 1990?", (None, "1989")),
        ("Who led Acme after December 1990?", ("1991-01", None)),
        ("Who led Acme after 1990 and before 2000?", ("1991", "1999")),
        ("Who has led Acme since 1990?", ("1990", None)),
        ("Who led Acme until 1990?", (None, "1990")),
        ("Who leads Acme?", None),
        ("Who won the 2018 World Cup?", None),
        ("What is in PEP 2026?", None),
        ("When is Python 3.10.1 due?", None),
    ],
)
def test_the_period_of_a_question(question, expected):
    assert period(question) == expected


def test_the_period_can_be_left_out():
    assert without_period("From 1990 to 1995, who led Acme?") == "who led Acme?"
    assert without_period("Who won the 2018 Cup in July 2018?") == "Who won the 2018 Cup?"


def test_the_term_itself_fits_better_than_a_longer_one_or_a_neighbour():
    texts = ["Ann (1990–1995)", "Ann joined in 1990.", "Ann, from 1970 to 2010", "Ann (1985–1990)", "Ann (2000–2004)"]
    fits = [stated_fit(text, ("1990", "1995")) for text in texts]
    assert fits == sorted(fits, reverse=True)
    assert fits[2] > 0 > fits[3]


_PIECES = "from to in since until before after between and - – 1990 1995 2000-02-29 March 29 February 1980s 95 ) Q1"
_TEXTS = st.lists(st.sampled_from(_PIECES.split()), max_size=8).map(" ".join)


@given(_TEXTS, _TEXTS)
def test_any_dates_give_a_fit_within_bounds(question, text):
    fit = stated_fit(text, period(question) or ("1990", None))
    assert fit is None or -1 <= fit <= 1
