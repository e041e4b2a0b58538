import pytest

from research.answers.verifying import Verdict, verify
from tests.answers.made_facts import fact_of, facts_of, in_dispute
from tests.models.defaults import models

SENTENCES = """The CEO of Brannock Systems is Ilse Varga.
Brannock Systems employs 420 people.
The revenue of Brannock Systems was $40 million in 2021.
Lake Imbrel is 212 metres deep.
Larkspur 2.0 was released on 3 March 2020.
Velorastat lowers blood pressure in older adults.
Ostrava Optics makes telescopes.
Honey bees communicate the direction of food by dancing."""


@pytest.fixture(scope="module")
def facts():
    return [fact_of(sentence) for sentence in SENTENCES.split("\n")]


@pytest.mark.parametrize(
    ("claim", "verdict", "deciding"),
    [
        ("Ilse Varga is the chief executive of Brannock Systems.", "supported", "Varga"),
        ("Brannock Systems has more than 400 employees.", "supported", "420"),
        ("Lake Imbrel is 0.212 km deep.", "supported", "212"),
        ("Bees dance to show where food is.", "supported", "dancing"),
        ("The CEO of Brannock Systems is Tom Hale.", "contradicted", "Varga"),
        ("Lake Imbrel is 212 feet deep.", "contradicted", "212"),
        ("Larkspur 2.0 was released on 5 May 2021.", "contradicted", "2020"),
        ("Velorastat raises blood pressure in older adults.", "contradicted", "lowers"),
        ("Honey bees cannot communicate.", "contradicted", "dancing"),
    ],
)
def test_a_verdict_comes_with_the_fact_that_decides(facts, claim, verdict, deciding):
    found = verify(claim, facts, models)
    assert found.verdict == verdict
    assert deciding in found.facts[0].text


@pytest.mark.parametrize(
    "claim",
    [
        "The CFO of Brannock Systems is Tom Hale.",
        "The CEO of Brannock Foods is Ilse Varga.",
        "The revenue of Brannock Systems was $55 million in 2022.",
        "Lake Orsa is 90 metres deep.",
        "Larkspur 2.1 was released on 5 May 2021.",
        "Velorastat raises blood pressure in children.",
        "Aspirin raises blood pressure in older adults.",
        "Ostrava Optics makes microscopes.",
        "The moon is made of cheese.",
    ],
)
def test_another_subject_or_scope_decides_nothing(facts, claim):
    assert verify(claim, facts, models) == Verdict("unknown", ())


def test_no_facts_give_no_verdict():
    assert verify("Lake Imbrel is deep.", [], models) == Verdict("unknown", ())


@pytest.mark.parametrize("depth", [212, 340])
def test_a_disputed_fact_makes_the_claim_disputed(depth):
    sides = in_dispute("Lake Imbrel is 212 metres deep.", "Lake Imbrel is 340 metres deep.")
    found = verify(f"Lake Imbrel is {depth} metres deep.", sides, models)
    assert (found.verdict, set(found.facts)) == ("disputed", set(sides))


def test_sources_that_point_both_ways_are_a_dispute():
    sides = [
        *facts_of("In our trial, people who drank coffee every day slept clearly worse than the others."),
        *facts_of("Daily coffee drinking turned out to have no effect at all on how well people slept."),
    ]
    found = verify("People who drink coffee every day sleep worse.", sides, models)
    assert (found.verdict, set(found.facts)) == ("disputed", set(sides))
