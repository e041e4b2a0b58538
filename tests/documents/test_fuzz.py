"""Damaged files give documents that keep their promises, or a one-line reason. They never raise."""

import random
import re

import pytest

from research.documents import Skipped
from research.language.sentences import sentence_spans
from tests.documents import marked, samples

PIECES = [
    *"``` `` ` :: .. * ** _ __ | \\ { } [ ] ( ) < > \" ' # @ , ; : = --- === +--+ - 1. % $ ~ . ? 。 다. é Ã© ²".split(),
    *("\n", "\n\n", "\n   ", "\t", "\r", "\0", "\x1b[1m", "&#27;", "&#xD800;", "\\ud800", "\u2028", ":pep:`", "[^1]"),
    *("<table>", "<td>", "<li>", "<sup>", "<h1>", "<pre>", ".. csv-table::\n\n   ", ".. list-table::\n\n   * - "),
]
TEXTS = {
    "a.rst": samples.RST + "\n+---+---+\n| a | b |\n+===+===+\n| 1 | 2 |\n+---+---+\n",
    "a.md": samples.MARKDOWN,
    "a.txt": "Tides\nDate: 2020\n\nHistory.\n\nThe harbour was dug in 1820 by the people\nof the town:\n- one\n- two\n",
    "a.bib": samples.BIBTEX,
    "a.csv": samples.CSV,
    "a.jsonl": samples.JSONL,
    "a.html": samples.HTML,
    **{name: text for name, text in marked.STAFF.items() if isinstance(text, str) and name != "a.md"},
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>It rose\n\n00:02.000 --> 00:03.000\nand fell.\n",
    "a.ris": "TY  - JOUR\nTI  - Tides\nAU  - Ruiz, A.\nPY  - 2021\nAB  - It rose.\nER  - \n",
}
PARSED_ELSEWHERE = ("a.ipynb", "a.nxml", "a.rtf", "a.vtt")
"""Their libraries raise on damage. In any other reader, an exception is our own fault."""
ROUNDS = 100
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def damaged(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 12)):
        at, other = chance.randint(0, len(text)), chance.randint(0, len(text))
        insert = chance.choice([chance.choice(PIECES) * chance.choice([1, 1, 2, 40]), text[other : other + 40], ""])
        text = text[:at] + insert + text[at + chance.choice([0, 0, 1, 30]) :]
    return text


def check(found, *, may_raise=False):
    for item in found:
        if isinstance(item, Skipped):
            assert item.reason.isprintable()
            assert may_raise or "Error: " not in item.reason
            continue
        assert item.passages
        assert not UNPRINTABLE.search("".join([item.uri, item.title or "", *item.authors]))
        for passage in item.passages:
            assert passage.text.strip()
            assert len(passage.text) < 2600
            assert not UNPRINTABLE.search("".join([passage.text, passage.lead, *passage.section]))
            if passage.kind == "prose":
                assert "\n" not in passage.text.replace("\n\n", "")
            if passage.kind == "fields":
                assert all(":" in line for line in passage.text.split("\n"))


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        encoding = chance.choice(["utf-8", "utf-8", "utf-16", "cp1252", "cp949"])
        found = samples.read_all(tmp_path / name, damaged(TEXTS[name], chance).encode(encoding, "replace"))
        check(found, may_raise=name in PARSED_ELSEWHERE)


def test_damaged_docx(tmp_path):
    chance = random.Random(1)
    for _ in range(ROUNDS):
        body = "".join(samples.paragraph(damaged("It rose.", chance).replace("<", ""), style) for style in "THL ")
        data = bytearray(samples.docx(re.sub("[\0-\x1f&]", "", body)))
        for _ in range(chance.choice([0, 1, 3])):
            data[chance.randrange(len(data))] = chance.randrange(256)
        check(samples.read_all(tmp_path / "a.docx", bytes(data)), may_raise=True)


def test_pdf_text_in_any_place(tmp_path):
    chance = random.Random(2)
    texts = ["*Abstract", "*1 Tides", "7", "-", "¨", "Date: 2020", "Table 1: x", "- item", "It rose.", samples.CSV * 2]
    texts += ["the harbour was dug in that year by the people of the har-"] * 3
    for _ in range(ROUNDS):
        pages = [
            [
                (chance.choice([60, 70, 320]), 700 - 6 * chance.randrange(30), chance.choice([0, 6, 10, 10, 14]), text)
                for text in chance.choices(texts, k=chance.randrange(25))
            ]
            for _ in range(chance.randint(1, 3))
        ]
        check(samples.read_all(tmp_path / "a.pdf", samples.pdf(pages)))


def test_sentences_cover_the_text_in_order():
    chance = random.Random(3)
    for _ in range(ROUNDS):
        text = damaged(samples.RST, chance)
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        assert "".join("".join(sentences).split()) == "".join(text.split())
        assert all(sentence and sentence == sentence.strip() and "\n" not in sentence for sentence in sentences)
