import pytest

from research.minds.local.briefing import brief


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
        ("???", [("???", "factual")]),
    ],
)
def test_a_question_is_split_at_its_clauses(question, parts):
    assert [(one.text, one.kind) for one in brief(question, ()).questions] == parts


def test_a_follow_up_carries_the_topic():
    follow_up = brief("How is the Orlen array powered, and what does it cost?", ()).questions[1]
    assert follow_up.query == "Orlen array powered: What does it cost?"
