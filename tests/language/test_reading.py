from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.records import READABLE_KINDS, Excerpt, Passage, PassageKind, Statement
from research.language.reading import read
from research.language.relations import compare

PEP = {"title": "PEP 900: Python 4.2 Release Schedule", "designation": "PEP 900"}
PAPER = {"title": "Gates: Sparse Layers for Translation", "authors": ("Ann Roy", "Tim Shaw", "Al Pine")}


def statements(passage: Passage | str, uri: str = "https://a.example/", **document: Any) -> list[Statement]:
    passage = Passage(passage) if isinstance(passage, str) else passage
    return [reading.statement for reading in read(Excerpt("id", passage, uri, **document))]


def texts(passage: Passage | str, **document: Any) -> list[str]:
    return [statement.text for statement in statements(passage, **document)]


def test_a_document_that_speaks_of_itself_is_named() -> None:
    assert texts("This PEP proposes lazy imports. However, the default is off.", **PEP) == [
        "PEP 900 proposes lazy imports.",
        "PEP 900: The default is off.",
    ]
    assert texts("In this paper, we show that our gates help. Our model reaches 28.4 BLEU.", **PAPER) == [
        "Roy et al. (“Gates”) show that their gates help.",
        "In “Gates: Sparse Layers for Translation”, the authors' model reaches 28.4 BLEU.",
    ]


def test_each_paper_has_its_own_model_but_a_new_version_may_change_it() -> None:
    (first,) = statements("Our model reaches 28.4 BLEU.", title="Sparse Gates for Translation")
    (other,) = statements("Our model reaches 35.0 BLEU.", title="Deep Mixers for Translation")
    (revised,) = statements("Our model reaches 29.0 BLEU.", title="Sparse Gates for Translation")
    assert (compare(first, other), compare(first, revised)) == ("independent", "conflicts")


def test_pronouns_are_resolved_where_that_is_safe() -> None:
    assert texts("Orbo Labs was founded in 1990. It has 40 employees. The company is based in Oslo.")[1:] == [
        "Orbo Labs has 40 employees.",
        "Orbo Labs is based in Oslo.",
    ]
    assert texts("She was born in Hull. In 1920, Lindqvist moved to Oslo.", title="Ann Lindqvist (painter)") == [
        "Ann Lindqvist was born in Hull.",
        "In 1920, Ann Lindqvist moved to Oslo.",
    ]


def test_a_doubtful_pronoun_joins_the_previous_sentence_and_its_quote() -> None:
    text = "Tim Shaw was replaced by Olav Rusk. He left in 1990."
    joined = read(Excerpt("id", Passage(text), "https://a.example/"))[1]
    assert joined.statement.text == text == text[joined.start : joined.end]
    assert not joined.statement.topics


def test_a_vague_subject_belongs_to_its_document() -> None:
    (a,) = statements("The museum has 40 employees.", "https://a.example/about", title="About us")
    (b,) = statements("The museum has 90 employees.", "https://b.example/about", title="About us")
    assert a.text == "About us (a.example/about): The museum has 40 employees."
    assert compare(a, b) == "independent"


def test_a_rejected_idea_says_so() -> None:
    passage = Passage("Orbo Mail supports POP3.", section=("Rejected Ideas", "Old protocols"))
    (rejected,) = statements(passage, title="Mail design")
    assert rejected.text == "Mail design, Rejected Ideas, Old protocols: Orbo Mail supports POP3."
    assert compare(rejected, *statements("Orbo Mail no longer supports POP3.")) == "independent"


def test_header_fields_become_sentences_and_clerical_ones_go() -> None:
    header = "PEP: 900\nStatus: Superseded\nContent-Type: text/x-rst\n"
    header += "Resolution: https://a.example/1\nSuperseded-By: 649, 749"
    status, successors = statements(Passage(header, kind="fields"), **PEP)
    assert (status.text, status.changeable) == ("PEP 900 has the status Superseded", True)
    assert successors.text == "PEP 900 is superseded by PEP 649 and PEP 749"
    assert (successors.attribute, successors.entities) == ("superseded by", ("PEP 900", "PEP 649", "PEP 749"))


def test_a_schedule_line_keeps_its_identity_across_revisions() -> None:
    def line(text: str, lead: str = "Expected:", section: str = "Schedule") -> Statement:
        return statements(Passage(text, (section,), kind="list", lead=lead), **PEP)[0]

    planned = line("4.2.1 candidate 1: Monday, 2031-01-06")
    assert planned.text == "Python 4.2 Release Schedule (PEP 900), 4.2.1 candidate 1 (expected): Monday, 2031-01-06"
    assert planned.valid_from is None
    assert compare(planned, line("4.2.1rc1: Monday, 2031-01-06 (hotfix)", "Actual:", "Bugfix releases")) == "same"
    assert compare(planned, line("4.2.1 candidate 1: Friday, 2031-01-10")) == "changes"
    assert compare(line("4.2.1: Monday, 2031-01-06"), line("4.2.10: Friday, 2031-01-10")) == "independent"


def test_a_key_means_what_its_section_says_and_a_repeated_key_has_no_rivals() -> None:
    pro, team = (
        statements(Passage("Price: $5", (plan,), kind="list"), title="Orbo Mail")[0] for plan in ("Pro", "Team")
    )
    assert compare(pro, team) == "independent"
    assert compare(*statements(Passage("Office: Oslo\nOffice: Riga", kind="list"), title="Orbo")) == "independent"


def test_items_and_rows_carry_their_context() -> None:
    items = Passage("Kurt Lenz (1954–1964)", ("History",), kind="list", lead="Its rectors were:")
    (rector,) = statements(items, title="Eir Academy")
    assert rector.text == "Eir Academy's rectors were: Kurt Lenz (1954–1964)"
    assert (rector.valid_from, rector.valid_to) == ("1954", "1964")
    table = Passage("Pro | $12 | \nTeam | $20 | 5", ("Plans",), kind="table", lead="Plan | Price | Seats")
    assert texts(table, title="Orbo Mail") == [
        "Orbo Mail, Plans, Plan Pro – Price: $12",
        "Orbo Mail, Plans, Plan Team – Price: $20; Seats: 5",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Why is the sky blue?",
        "Early life.",
        "The code looks like this:",
        "https://a.example/x",
        "See PEP 8 for details.",
        " ",
    ],
)
def test_what_states_nothing_is_no_fact(text: str) -> None:
    assert texts(text) == []


def test_code_is_not_read() -> None:
    assert texts(Passage("Orbo has 40 employees.", kind="code")) == []


@pytest.mark.parametrize(
    "text",
    [
        "北辰公司成立于1987年。",
        "서울은 대한민국의 수도이다.",
        "Die Firma wurde 1987 in Bremen gegründet.",
        "Москва — столица России.",
    ],
)
def test_other_languages_are_read(text: str) -> None:
    assert texts(text) == [text]


PIECES = st.sampled_from(
    "We It He the of is was Orbo 's , . : | ( ) “ ” \n 12 2020 $5 May from to not by 名 ` and".split(" ")
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES, max_size=25).map(" ".join) | st.text(max_size=60), st.sampled_from(READABLE_KINDS))
def test_any_text_gives_quotes_that_are_spans_of_it(text: str, kind: PassageKind) -> None:
    for reading in read(Excerpt("id", Passage(text, kind=kind, lead=text[:9]), "file:///notes/a.txt", title=text[-9:])):
        assert 0 <= reading.start < reading.end <= len(text)
        assert text[reading.start : reading.end].strip()
        assert reading.statement.text.strip()
