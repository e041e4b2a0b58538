import pytest

from kg.errors import DocumentError
from research.documents import read_text
from research.language.sentences import sentence_spans
from tests.documents.samples import MARKDOWN, RST, shape


def test_restructuredtext():
    document = read_text(RST, "x:1")
    assert (document.title, document.designation) == ("PEP 9001: Tidal Clocks", "PEP 9001")
    assert (document.authors, document.published) == (("Ana Ruiz", "Bo Chen"), "2017-09-08")
    schedule = ("Abstract", "Schedule")
    assert document.passages[0].kind == "fields"
    assert shape(document)[1:] == [
        ("prose", ("Abstract",), "", "This replaces PEP 649 and the old plan. It calls `tide.now()`:"),
        ("code", ("Abstract",), "", "tide.now()"),
        ("prose", schedule, "", "The dates are these:"),
        ("list", schedule, "The dates are these:", "alpha: Monday (no new features)\nnested item\nbeta: Friday"),
        ("table", schedule, "Port | Height", "Brest | 7.1\nCork | 4.2"),
        ("references", schedule, "", "A footnote."),
        ("boilerplate", ("Copyright",), "", "This document is placed in the public domain."),
    ]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (":pep:`the plan <8#x>` and :rfc:`2119#s` and :class:`~a.B`", "the plan and RFC 2119 and `B`"),
        ("See Python_ on __init__ and *args, 2 * 3 * 4", "See Python on __init__ and *args, 2 * 3 * 4"),
        (r"Many :term:`wheel`\s, 2\ :sup:`8` of them", "Many `wheel`s, 2^8 of them"),
        (".. note:: It is **late**.", "It is late."),
        ("term\n   what it means", "term: what it means"),
        (".. list-table::\n   :header-rows: 1\n\n   * - A\n     - B\n   * - 1\n     - 2", "1 | 2"),
        ('.. csv-table::\n   :header: A, B\n\n   "1, 2", 3', "1, 2 | 3"),
        ("+---+-----+\n| A | B   |\n+===+=====+\n| 1 | two |\n|   | six |\n+---+-----+", "1 | two six"),
    ],
)
def test_restructuredtext_constructs(source, text):
    assert [passage.text for passage in read_text(f"Top\n===\n\n{source}\n", "x:1").passages] == [text]


def test_markdown():
    document = read_text(MARKDOWN, "x:1")
    assert (document.title, document.designation) == ("ADR 7: Use tide tables", "ADR 7")
    assert (document.authors, document.published) == (("Ana Ruiz", "Bo Chen"), "2024-03")
    assert shape(document) == [
        ("prose", (), "", "We chose tables over `guess()` & a List<String>."),
        ("references", (), "", "See the almanac."),
        ("list", ("Ports",), "Two ports matter:", "Brest, which is deep\nand old\nCork"),
        ("table", ("Ports",), "Port | Height", "Brest | 7.1"),
        ("code", ("Ports",), "", 'print("tide")'),
    ]


def test_headings_that_end_in_a_full_stop_are_told_from_short_sentences():
    long = "The harbour was dug in 1820 by the people of the town."
    document = read_text(
        f"Brest\n\n{long}\n\nEarly history.\n\n{long}\n\nIt was small.\n\n{long}", "x:1", title="Brest"
    )
    assert shape(document) == [
        ("prose", (), "", long),
        ("prose", ("Early history",), "", f"{long}\n\nIt was small.\n\n{long}"),
    ]


def test_wrapped_lines_are_joined_and_other_lines_are_not():
    wrapped = "The harbour was dug in 1820 by the people of the town, under\nAdmiral Ruiz."
    assert read_text(wrapped, "x:1").passages[0].text == wrapped.replace("\n", " ")
    assert read_text("Ana is mayor\nBo is clerk", "x:1").passages[0].text == "Ana is mayor\n\nBo is clerk"


def test_tags_left_in_an_abstract_are_removed():
    assert read_text("<p>It grew <i>in vivo</i>.</p>", "x:1").passages[0].text == "It grew in vivo."


def test_given_metadata_wins():
    document = read_text(RST, "x:1", title="PEP 9001: Clocks", published="5 May 2020", authors=["Cy"])
    assert (document.title, document.published, document.authors) == ("PEP 9001: Clocks", "2020-05-05", ("Cy",))


@pytest.mark.parametrize(
    ("text", "title", "designation"),
    [
        ("Working Group       A. Ruiz\nRequest for Comments: 2119     March 1997\n\nWords matter.", None, "RFC 2119"),
        ("XYZ: 12\nTitle: Tides\n\nWords matter.", None, "XYZ 12"),
        ("Words matter.", "COVID-19: a review", None),
        ("Words matter.", "ACL 2020: a review", None),
    ],
)
def test_designation(text, title, designation):
    assert read_text(text, "x:1", title=title).designation == designation


def test_only_its_own_ids_and_dates_count():
    document = read_text("In 2019, doi:10.1000/other agreed.", "https://arxiv.org/abs/1706.03762v5")
    assert (document.work_ids, document.published) == (("arxiv:1706.03762",), None)
    assert read_text("Title: Tides\nDate: 01/02/2024\n\nThey rise.", "x:1").published is None


def test_control_characters_and_surrogates_are_removed():
    document = read_text("A \x1b[31mred\x1b[0m\x00 \ud800fl\u202eag.", "x:\x1b[2J1", title="T\udc80\x07")
    assert (document.uri, document.title, document.passages[0].text) == ("x:1", "T", "A red flag.")


def test_nothing_to_read_is_an_error():
    with pytest.raises(DocumentError, match="no text"):
        read_text(" \n", "x:1")


def test_a_short_record_stays_whole_and_a_long_one_is_cut_between_sentences():
    sentences = [f"The gauge at pier {n} was read again by the harbour office." for n in range(200)]
    assert len(read_text(" ".join(sentences[:32]), "x:1").passages) == 1
    texts = [passage.text for passage in read_text(" ".join(sentences), "x:1").passages]
    assert [text[start:end] for text in texts for start, end in sentence_spans(text)] == sentences
    assert all(600 <= len(text) <= 1200 for text in texts[:-1])


def test_an_edit_leaves_other_sections_alone():
    def passages(extra):
        body = "\n\n".join(f"Paragraph {n} says that the tide came in. " * 6 for n in range(9))
        document = read_text(f"## One\n\n{extra}{body}\n\n## Two\n\n{body}", "x:1")
        return [passage for passage in document.passages if passage.section == ("Two",)]

    assert len(passages("")) > 1
    assert passages("") == passages("A new sentence. " * 30)
