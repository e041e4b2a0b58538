"""The Markdown that a model writes, as blocks."""

import random

import pytest

from research.minds.claude import markup

REPORT = """\
### Fares

The fare rose to **$4**. [F1, S2] It doubled. [=F1, F3] Ask [the office](L2). [-]

1. Buy a ticket. [F4]
2. Board. [F5]

| Year | Fare | Note |
|---|---|---|
| 2020 | $2 | Low \\| flat [F3] |
| 2024 | $4 [F1] | High [=F1, F3] |"""


def read(text):
    return [(one.text, *one.facts) for block in markup.parse(text) for row in block.rows for one in row]


def test_a_report_is_read_and_written_back_alike():
    prose, steps, table = blocks = markup.parse(REPORT)
    rose, doubled, ask = prose.rows[0]
    assert (prose.title, rose.bold, rose.facts, doubled.inference) == ("Fares", "$4", ("F1", "S2"), True)
    assert (ask.text, ask.remark, ask.links) == ("Ask the office.", True, (("the office", "L2"),))
    assert steps.numbered and [cell.facts for cell in table.rows[1]] == [(), ("F3",), ("F3",)]
    assert markup.lines(blocks) == list(filter(None, REPORT.split("\n")))


@pytest.mark.parametrize(
    "text",
    [
        "It rose [F1, F2]. It fell [F3].",
        "It rose.[F1][F2] It fell. [ F3 ]",
        "It [F1] rose. [F2]\nIt fell. [F3]",
        "**It rose. [F1–F2]** *It fell.* [F3]",
        "- It rose. [F1; F2]\n  - It fell. [F3]",
        "> It rose. [F1-2]\n\n        It fell. [F3]",
    ],
)
def test_marks_may_be_written_in_many_ways(text):
    assert read(text) == [("It rose.", "F1", "F2"), ("It fell.", "F3")]


def test_a_sentence_borrows_the_next_citation_of_its_paragraph_and_no_other():
    assert read("It rose. Ask us. [-] It fell. [F3] It is the best.\n\nIt stood. [F4]") == [
        ("It rose.", "F3"),
        ("Ask us.",),
        ("It fell.", "F3"),
        ("It is the best.",),
        ("It stood.", "F4"),
    ]


def test_code_and_tags_stay_text():
    assert read("Use `a[F1]` in <b>List<T>. [F2]") == [("Use `a[F1]` in <b>List<T>.", "F2")]
    assert read("运价上涨了。[F1]后来下降。[F2]") == [("运价上涨了。", "F1"), ("后来下降。", "F2")]


def test_any_jumble_is_read():
    pieces = [*"[]()*|#>`-=\n .", "**", "F1", "[F1]", "[-]", "\n|---|---|\n", "\n\n", "1. ", "Ab", "](L1)", "![", "```"]
    dice = random.Random(0)
    for _ in range(500):
        blocks = markup.parse("".join(dice.choices(pieces, k=40)))
        assert all(len({*map(len, block.rows)}) == 1 for block in blocks if block.kind == "table")
        assert len(markup.lines(blocks)) >= len(blocks)


def test_a_column_that_holds_only_marks_is_the_rows_citation():
    text = "| Year | Fare | Source |\n|---|---|---|\n| 2020 | $2 | [F1] |\n| 2024 | $4 | [F2, F3] |"
    assert read(text) == [("Year",), ("Fare",), ("2020",), ("$2", "F1"), ("2024",), ("$4", "F2", "F3")]


def test_a_heading_in_bold_is_a_label_and_a_sentence_in_bold_is_a_claim():
    assert read("- **First rises (2020).** The fare doubled. [F1]") == [("First rises (2020): The fare doubled.", "F1")]
    assert read("**The fare is high.** It doubled. [F1]") == [("The fare is high.", "F1"), ("It doubled.", "F1")]
