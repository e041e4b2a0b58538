from dataclasses import replace

import pytest

from research.answers.asking import Answer, answer
from tests.answers.made_facts import fact_of, facts_of, in_dispute
from tests.models.defaults import models

SENTENCES = """The CEO of Brannock Systems is Ilse Varga.
Brannock Systems was founded in Bergen in 1987.
Brannock Systems employs 420 people.
The revenue of Brannock Systems was $40 million in 2021.
Norrby Foods acquired Pellam Dairy in 2021.
Lake Imbrel is 212 metres deep.
The vice president of Ostrava Optics is Jan Kral.
Ostrava Optics has 90 employees in Prague.
Honey bees communicate the direction of food by dancing."""

SCHEDULE = """Releases
========

- 3.10.0 beta 1: Monday, 2021-05-03
- 3.10.0 final: Monday, 2021-10-04
- 3.10.2rc1: Monday, 2022-01-03
- 3.10.1 candidate 1: Monday, 2021-11-22
- 3.10.10: Wednesday, 2023-02-08
"""

HISTORY = """Varn College is a school of music in Norway.

Kari Moe was its rector from 1954 to 1964.

Olav Brun was its rector from 1964 to 1980.

Since 1980, the rector has been Siv Aalto."""


@pytest.fixture(scope="module")
def facts():
    return [fact_of(sentence, "2023-05-01") for sentence in SENTENCES.split("\n")]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Who is the chief executive of Brannock Systems?", "Ilse Varga"),
        ("who runs brannock systems", "Ilse Varga"),
        ("When was Brannock Systems established?", "1987"),
        ("How many people work at Brannock Systems?", "420"),
        ("What was the revenue of Brannock Systems in 2021?", "$40 million"),
        ("Who bought Pellam Dairy?", "Norrby Foods"),
        ("What is the depth of Lake Imbrel?", "212 metres"),
        ("How do bees tell each other where food is?", "dancing"),
    ],
)
def test_the_answer_is_the_fact_that_tells(facts, question, value):
    found = answer(question, facts, models)
    assert value in found.answer
    assert [fact.text for fact in found.facts] == [found.answer]


@pytest.mark.parametrize(
    "question",
    [
        "Who is the CFO of Brannock Systems?",
        "Who is the CEO of Brannock Foods?",
        "Who is the CEO of Zentara?",
        "Who is the president of Ostrava Optics?",
        "Who founded Brannock Systems?",
        "What was the profit of Brannock Systems in 2021?",
        "What was the revenue of Brannock Systems in 2023?",
        "Who was the CEO of Brannock Systems in 1990?",
        "How many employees does Ostrava Optics have in Brno?",
        "How wide is Lake Imbrel?",
        "How long should sourdough proof?",
    ],
)
def test_a_fact_that_only_resembles_the_answer_is_none(facts, question):
    assert answer(question, facts, models) == Answer(None, ())


def test_no_facts_give_no_answer():
    assert answer("Who leads Acme?", [], models) == Answer(None, ())


@pytest.mark.parametrize(
    ("version", "day"),
    [
        ("3.10.0", "2021-10-04"),
        ("3.10.0b1", "2021-05-03"),
        ("3.10.2 candidate 1", "2022-01-03"),
        ("3.10.10", "2023-02-08"),
        ("3.10.1", None),
        ("3.10.0 beta 2", None),
    ],
)
def test_versions_are_told_apart(version, day):
    found = answer(f"When was Basalt {version} released?", facts_of(SCHEDULE, "Basalt 3.10 schedule"), models)
    assert [fact.text[-10:] for fact in found.facts] == ([day] if day else [])


@pytest.mark.parametrize(
    ("when", "who"),
    [
        ("from 1964 to 1980", "Olav Brun"),
        ("in 1960", "Kari Moe"),
        ("in 1999", "Siv Aalto"),
        ("before 1964", "Kari Moe"),
    ],
)
def test_a_period_picks_the_holder_of_that_time(when, who):
    found = answer(f"Who was the rector of Varn College {when}?", facts_of(HISTORY, "Varn College"), models)
    assert [who in fact.text for fact in found.facts] == [True]


@pytest.mark.parametrize("name", ["Robert Lund", "Count Lund"])
def test_a_biography_answers_under_another_form_of_the_name(name):
    life = 'Robert "Bob" Lund (1920–1999) was an engineer.\n\nIn 1960 Lund joined Halvorn Marine.'
    found = answer(f"Where did {name} work from 1960 to 1970?", facts_of(life, "Bob Lund"), models)
    assert ["Halvorn Marine" in fact.text for fact in found.facts] == [True]


def test_a_period_before_all_that_is_known_has_no_answer():
    question = "Who was the rector of Varn College in 1900?"
    assert answer(question, facts_of(HISTORY, "Varn College"), models).answer is None


def test_a_superseded_fact_answers_for_its_own_time_only():
    new = fact_of("The CEO of Brannock Systems is Tom Hale.", "2023-02-01")
    old = fact_of("The CEO of Brannock Systems is Ilse Varga.", "2019-04-01")
    old = replace(old, status="superseded", valid_to="2023-02-01", superseded_by=new.id)
    assert answer("Who was the CEO of Brannock Systems in 2021?", [new, old], models).facts == (old,)
    assert answer("Who was the CEO of Brannock Systems in 2024?", [old, new], models).facts == (new,)


def test_a_corrected_figure_does_not_answer_for_its_year():
    new = fact_of("The revenue of Brannock Systems was $44 million in 2021.")
    old = fact_of("The revenue of Brannock Systems was $40 million in 2021.", status="superseded", superseded_by=new.id)
    assert answer("What was the revenue of Brannock Systems in 2021?", [old, new], models).facts == (new,)


def test_a_figure_that_its_source_took_back_does_not_answer():
    dropped = fact_of("The revenue of Brannock Systems was $40 million in 2021.", status="withdrawn")
    assert answer("What was the revenue of Brannock Systems in 2021?", [dropped], models).answer is None


def test_as_of_chooses_among_dated_events():
    moves = [fact_of(f"Ann Moe moved to {place}.") for place in ("Lyon in 1970", "Oslo in 1990")]
    assert answer("Where did Ann Moe live?", moves, models, as_of="1991").facts[0] == moves[1]
    assert answer("Where did Ann Moe live?", moves, models, as_of="1971").facts == (moves[0],)


def test_a_dispute_gives_both_sides():
    sides = in_dispute("Lake Imbrel is 212 metres deep.", "Lake Imbrel is 340 metres deep.")
    found = answer("How deep is Lake Imbrel?", sides, models)
    assert set(found.facts) == set(sides)
    assert all(part in found.answer for part in ("disagree", "212 metres", "340 metres"))
