import pytest

from research.answers.support import supported
from research.models import Models
from tests.models.defaults import models

QUOTE = "Norrby Foods acquired Pellam Dairy on 3 March 2021 for $40 million, and now runs a 12 km pipeline."


@pytest.fixture
def no_model(tmp_path):
    """Any use of it fails."""
    return Models(entailer=str(tmp_path), cache=tmp_path)


@pytest.mark.parametrize(
    "claim",
    ["The trial found no effect.", "trial found no effect", "The trial, found “no effect”!", "It ended in May."],
)
def test_a_repeated_sentence_needs_no_model(no_model, claim):
    [support] = supported([(claim, ["Unrelated.", "The trial found no effect. It ended in May."])], no_model)
    assert support.holds


@pytest.mark.parametrize(
    ("claim", "named"),
    [
        ("Norrby Foods paid $45 million for Pellam Dairy.", "$45 million"),
        ("Norrby Foods paid €40 million for Pellam Dairy.", "€40 million"),
        ("Norrby Foods paid $40 billion for Pellam Dairy.", "$40 billion"),
        ("Norrby Foods runs a pipeline of 12 miles.", "12 miles"),
        ("Norrby Foods runs a pipeline of more than 20 km.", "20 km"),
        ("Norrby Foods acquired Pellam Dairy in April 2021.", "April 2021"),
        ("Norrby Foods acquired Tarn Bakery.", "Tarn Bakery"),
        ("Norrby Motors acquired Pellam Dairy.", "Norrby Motors"),
    ],
)
def test_code_names_the_wrong_particular(no_model, claim, named):
    [support] = supported([(claim, [QUOTE])], no_model)
    assert not support.holds
    assert named in support.reason


@pytest.mark.parametrize(
    ("claim", "quotes"),
    [
        ("It opened on 3 March 2021.", ["It opened in March 2021."]),
        ("It needs version 3.10.1.", ["It needs version 3.10.10."]),
        ("It was 5 degrees.", ["It was -5 degrees."]),
        ("It is true.", []),
        ("", [QUOTE]),
    ],
)
def test_code_refuses_what_the_quotes_cannot_give(no_model, claim, quotes):
    assert not supported([(claim, quotes)], no_model)[0].holds


@pytest.mark.parametrize(
    ("claim", "quotes", "holds"),
    [
        ("Pellam Dairy was bought by Norrby Foods in March 2021.", [QUOTE], True),
        ("Norrby paid $40M for Pellam Dairy.", [QUOTE], True),
        ("Norrby Foods runs a pipeline of more than 10 km.", [QUOTE], True),
        ("Ann Moe founded Acme, which makes bikes.", ["Acme makes bikes.", "Acme was founded by Ann Moe."], True),
        ("Pellam Dairy acquired Norrby Foods on 3 March 2021.", [QUOTE], False),
        ("Norrby Foods acquired Pellam Dairy to avoid bankruptcy.", [QUOTE], False),
        ("Norrby Foods never acquired Pellam Dairy.", [QUOTE], False),
        ("The trial found an effect.", ["The trial found no effect."], False),
        ("The drug is safe.", ["It is a myth that the drug is safe."], False),
        ("The drug is safe.", ["Nobody knows whether the drug is safe."], False),
        ("The drug causes liver damage.", ["The drug may cause liver damage."], False),
        ("Acme bought the factory.", ["Acme plans to buy the factory."], False),
        ("Acme makes bikes.", ["Acme makes boats.", "Zentara makes bikes."], False),
        ("All patients recovered.", ["Some patients recovered."], False),
        ("Smoking causes stress.", ["Stress causes smoking."], False),
    ],
)
def test_the_rest_is_judged_by_entailment(claim, quotes, holds):
    assert supported([(claim, quotes)], models)[0].holds == holds


def test_the_sentence_that_matters_is_found_among_many_and_verdicts_keep_their_order():
    quotes = [*(f"Shop number {n} sells bread and other things to its many visitors." for n in range(200)), QUOTE]
    claims = [
        "Pellam Dairy was acquired by Norrby Foods.",
        "Zentara sells bread.",
        QUOTE,
        "Norrby Foods shut its pipeline.",
    ]
    assert [one.holds for one in supported([(claim, quotes) for claim in claims], models)] == [True, False, True, False]
