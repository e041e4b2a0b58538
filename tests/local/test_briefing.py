import pytest

from research.minds.local.briefing import brief, facets


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("Who founded Halvorn Marine?", [("Who founded Halvorn Marine?", "factual")]),
        (
            "How did the gauge standard evolve, and why did the first draft fail?",
            [("How did the gauge standard evolve?", "temporal"), ("Why did the first draft fail?", "causal")],
        ),
        (
            "How do salt and pepper differ? Which is older?",
            [("How do salt and pepper differ?", "comparative"), ("Which is older?", "factual")],
        ),
        ("潮汐发电站何时开放？", [("潮汐发电站何时开放？", "factual")]),
        ("For a new hand, what is the first duty?", [("For a new hand, what is the first duty?", "factual")]),
        ("???", [("???", "factual")]),
    ],
)
def test_a_question_is_split_at_its_clauses(question, parts):
    assert [(one.text, one.kind) for one in brief(question, ()).questions] == parts


def test_a_follow_up_carries_the_topic():
    follow_up = brief("How is the Orlen array powered, and what does it cost?", ()).questions[1]
    assert follow_up.query == "Orlen array powered: What does it cost?"


@pytest.mark.parametrize(
    ("question", "slots"),
    [
        ("Who has chaired the harbour board over time, and who does now?", ["Who chairs the harbour board?"] * 2),
        (
            "How have the size and the budget of the Orlen array changed?",
            ["What is the size of the Orlen array?", "What is the budget of the Orlen array?"],
        ),
        (
            "I am moving house. How do I get the day off, and who signs for the van?",
            [
                "I am moving house. How do I get the day off?",
                "I am moving house. This is about day off. Who signs for the van?",
            ],
        ),
        ("Why do turbines wear out?", []),
    ],
)
def test_each_narrow_part_becomes_a_slot(question, slots):
    assert [slot for part in brief(question, ()).questions for slot in part.slots] == slots


def test_a_thing_that_is_only_described_is_found_first():
    [part] = brief("Who founded the firm that built the Orlen array?", ()).questions
    assert part.hops == ("Which firm built the Orlen array?", "Who founded {value}?")


@pytest.mark.parametrize(
    ("part", "found"),
    [
        ("How have the fares and the routes changed since the merger?", ["fares", "routes"]),
        ("I am moving house. Who signs for the van?", []),
    ],
)
def test_a_part_that_lists_several_things_has_a_facet_for_each(part, found):
    assert facets(part) == found
