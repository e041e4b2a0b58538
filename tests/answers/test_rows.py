"""A figure in a table is found by its row, column and caption, or not at all."""

import pytest

from kg.records import Excerpt, Passage
from research.answers import rows
from research.language.questions import slot

RESULTS = Passage(
    "Alder (Roe et al., 2019) | 23.7\nBIRCHLARGE [4] | 25.1 | 40.4\nElm+Ash, first layer | 26.0 | 41.1\n"
    "Elm+Ash, second layer | 26.3 | -",
    ("Table 2: BLEU on the news test set.",),
    kind="table",
    lead="Model | EN-DE | EN-FR",
)
ACCOUNTS = Passage(
    "Revenue | $1,200 | $1,350\nCost of spare parts | 70 | 81\nNet cash provided by operating activities | 300 | 320\n"
    "Earnings per share | 1.20 | 1.35\nGrowth: North | 4% | 5%\nGrowth: South | 6 | 7",
    ("The results were as follows (in millions, except per share data):",),
    kind="table",
    lead=" | Year Ended June 30, 2022 | Year Ended June 30, 2023",
)


@pytest.mark.parametrize(
    ("passage", "question", "value"),
    [
        (RESULTS, "What BLEU score did Alder get on EN-DE?", "23.7"),
        (RESULTS, "What BLEU score did Alder get on EN-FR?", None),
        (RESULTS, "What is the EN-FR result of Birch-large?", "40.4"),
        (RESULTS, "What does the second layer of Elm+Ash reach on EN-DE?", "26.3"),
        (RESULTS, "What BLEU score did Oak get on EN-DE?", None),
        (ACCOUNTS, "What was Norr's revenue in fiscal 2022?", "$1,200 million"),
        (ACCOUNTS, "What was the net cash from operating activities in 2023?", "320 million"),
        (ACCOUNTS, "What were the earnings per share in 2023?", "1.35"),
        (ACCOUNTS, "What was the growth of South in 2023?", "7"),
        (ACCOUNTS, "What was the advertising revenue in 2023?", None),
        (ACCOUNTS, "How many spare parts were there in 2023?", None),
        (ACCOUNTS, "What was the revenue in 2019?", None),
    ],
)
def test_a_question_names_one_cell(passage, question, value):
    fills = rows.read(slot(question), Excerpt("id", passage, "file:///norr.pdf"))
    assert [fill.value for fill in fills] == [value] * bool(value)


def test_a_year_with_no_column_is_a_gap():
    excerpt = Excerpt("id", ACCOUNTS, "file:///norr.pdf")
    asked = [rows.asks_for_gap(slot(f"What was the turnover in {year}?"), excerpt) for year in (2019, 2022)]
    assert asked == [True, False]
