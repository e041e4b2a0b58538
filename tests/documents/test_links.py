"""A passage keeps the hyperlinks of its text."""

import pytest

from research.documents import read_text
from research.documents.readers import read_bytes

PAGE = "https://example.org/guide/leave"
FORM = ("the form", "https://example.org/form%20%282%29")


def links(document):
    return [link for passage in document.passages for link in passage.links]


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("markdown", "Send [the *form*](<../form (2)>) today."),
        ("markdown", "Send [the\nform][f] today.\n\n[f]: https://example.org/form%20(2)"),
        ("markdown", "- Ask first\n- Send [the form](/form%20(2))"),
        ("markdown", "| Step | Needs |\n|---|---|\n| Send | [the form](/form%20(2)) |\n| Wait | time |"),
        ("html", '<html><p>Send <a href="../form (2)">the <b>form</b></a> today.'),
        ("html", '<html><table><tr><th>Step<th>Needs<tr><td>Send<td><a href="/form (2)">the form</a></table>'),
    ],
)
def test_a_link_is_kept_with_its_whole_address(kind, source):
    assert links(read_bytes(source.encode(), PAGE, f"text/{kind}")) == [FORM]


@pytest.mark.parametrize(
    "source",
    [
        "See [below](#rules), [mail](mailto:a@example.org) and [this](file:///notes.txt).",
        '<p>See <a href="http://[x">this</a> and <a href="javascript:go()">that</a>.</p>',
        "Go [here](/a) or [here](/b).",
        "Send ~~[the form](/old)~~ the form.",
        "Send [![](/a.png)](/a) today.",
    ],
)
def test_a_link_that_is_unsafe_ambiguous_or_struck_out_is_not(source):
    assert links(read_bytes(source.encode(), PAGE, "text/markdown")) == []


def test_the_same_words_may_lead_elsewhere_in_another_passage():
    document = read_text(
        "## Sick\n\nIf ill, apply [here](/sick).\n\n## Annual\n\nTo rest, apply [here](/annual).", PAGE
    )
    assert [address for _, address in links(document)] == ["https://example.org/sick", "https://example.org/annual"]
