import pytest

from kg.text.values import agreement, dates, quantities, values
from research.language.periods import resolve_dates, validity, with_dates


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("$40 million", "40M dollars", "equal"),
        ("(+52.5%)", "52.5 percent", "equal"),
        ("two hundred and five", "205", "equal"),
        ("half a million", "500,000", "equal"),
        ("5 km", "5,000 metres", "equal"),
        ("10 miles", "16.1 km", "equal"),
        ("212 °F", "100 °C", "equal"),
        ("9 am", "09:00", "equal"),
        ("3 March 2020", "2020-03-03", "equal"),
        ("March 3rd, 2020", "2020年3月3日", "equal"),
        ("1987", "March 1987", "compatible"),
        ("Q2 2024", "May 2024", "compatible"),
        ("the 12th century", "1150", "compatible"),
        ("about 400", "410", "compatible"),
        ("more than 1,000", "1,450", "compatible"),
        ("$40 million", "$40.2 million", "compatible"),
        ("400", "410", "different"),
        ("4%", "4.1%", "different"),
        ("$30", "$30.40", "different"),
        ("4 May 1931", "14 May 1931", "different"),
        ("$10", "€10", "unrelated"),
        ("5 kg", "5 km", "unrelated"),
    ],
)
def test_values_agree_whatever_their_spelling(a: str, b: str, expected: str) -> None:
    (x,), (y,) = values(a), values(b)
    assert agreement(x, y) == agreement(y, x) == expected


def test_a_value_knows_where_it_stands() -> None:
    text = "On Monday, 2021-02-01 it paid about $1.5bn for 1200 shops."
    assert [text[v.start : v.end] for v in values(text)] == ["Monday, 2021-02-01", "about $1.5bn", "1200"]
    assert [q.amount for q in quantities(text)] == [1.5e9, 1200]


@pytest.mark.parametrize("text", ["Theresa May spoke.", "PEP 2026 is long.", "It has 1200 employees.", "31 June 2020x"])
def test_what_only_looks_like_a_date_is_none(text: str) -> None:
    assert dates(text) == []


def test_identifiers_are_no_quantities() -> None:
    assert quantities("POP3, C++11, UTC+2, 3.10.1, COVID-19 and the studio Pixel Nine") == []


def test_a_date_that_could_be_two_days_keeps_its_year() -> None:
    assert [date.when for date in dates("03/04/2024 or 25/04/2024")] == ["2024", "2024-04-25"]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Edda Roos led the choir from 1990 to 1998.", "1990", "1998"),
        ("From March to June 2004, Ann Roy was acting mayor.", "2004-03", "2004-06"),
        ("Ann Roy served as mayor between 2001 and 2005.", "2001", "2005"),
        ("Kurt Lenz (1954–1964)", "1954", "1964"),
        ("Since March, the fare has been $3.", "--03", None),
        ("As of 5 May 2020, Tarn has 12 parks.", "2020-05-05", None),
        ("The lease runs until 2040.", None, "2040"),
        ("Kiln 2.0 was released on 3 March 2020.", None, None),
        ("The revenue of Acme in 2021 was $5 million.", None, None),
        ("The launch was postponed until 2027.", None, None),
        ("The road did not open until 1950.", None, None),
        ("Patients were enrolled from 1990 to 1998.", None, None),
        ("Pat Lane (1885–1933) was a cartoonist.", None, None),
        ("Ann Roy was mayor from 2005 to 2001.", None, None),
    ],
)
def test_valid_time_is_only_what_the_text_says_of_when_it_holds(text: str, start: str | None, end: str | None) -> None:
    found = validity(text)
    assert (found.start, found.end) == (start, end)


@pytest.mark.parametrize(
    ("text", "resolved", "explained"),
    [
        ("It opened ten years ago.", "It opened in 2011.", "It opened ten years ago (2011)."),
        ("It shut last November.", "It shut in November 2020.", "It shut last November (November 2020)."),
        ("It is open today.", "It is open today.", "It is open today (15 June 2021)."),
        *[(f"It died {count} years ago.",) * 3 for count in ("30,000", "2.5", "many")],
    ],
)
def test_relative_dates_count_from_the_day_of_writing(text, resolved, explained):
    assert (resolve_dates(text, "2021-06-15"), with_dates(text, "2021-06-15")) == (resolved, explained)
