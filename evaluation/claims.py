"""The sentences of a draft that claim something, and the words by which they are compared without a model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kg.text.values import dates
from kg.text.words import COMMON_WORDS, keywords, language, stem
from kg.trail import Block, Report, Sentence

_LEADS_ON = (":", "：", "?", "？")
_FULL_STOPS = (".", "。", "!", "！", "।")
_DATE = re.compile(r"^(?:\d{1,2} )?(?:[^\W\d]+ )?\d{4}(?:-\d\d){0,2}$")
_STILL = re.compile(r"\b(?:since|now|currently|today|is|are)\b", re.IGNORECASE)
_FEWEST_WORDS = 3


@dataclass(frozen=True)
class Claim:
    sentence: Sentence
    section: int
    labels: str = ""
    """The row and the column of a table's cell, without which it may mean nothing."""
    historical: bool = False
    """It is given as history, so it may be about a value that no longer holds."""


def claims_of(report: Report) -> list[Claim]:
    """History is a dated sentence or row of a table, or the body of an answer to how something changed."""
    temporal = {question.text for question in report.brief.questions if question.kind == "temporal"}
    claims = []
    for number, section in enumerate(report.draft.sections):
        is_history = bool(number and temporal and (temporal & set(section.questions) or not section.questions))
        for block in section.blocks:
            is_table = block.kind == "table"
            dated = {one for row in block.rows if is_table and any(_DATE.match(c.text) for c in row) for one in row}
            claims += [
                Claim(sentence, number, labels, is_history or sentence in dated or _dates_itself(sentence))
                for sentence, labels in (_cells(block) if is_table else _sentences(block))
                if not sentence.remark
            ]
    return claims


def _dates_itself(sentence: Sentence) -> bool:
    """A date after "since" says that it still holds, and one in a quotation is not the writer's word."""
    return not sentence.quoted and bool(dates(sentence.text)) and not _STILL.search(sentence.text)


def _sentences(block: Block) -> Iterator[tuple[Sentence, str]]:
    return ((one, "") for row in block.rows for one in row if one.facts or _states(one.text))


def _cells(table: Block) -> Iterator[tuple[Sentence, str]]:
    """A cell that only repeats a cited one, as under "Replaced by", claims nothing new."""
    cited = {cell.text for row in table.rows for cell in row if cell.facts}
    for r, row in enumerate(table.rows):
        for c, cell in enumerate(row):
            if r and c:
                if cell.facts or (cell.text not in cited and _fills(cell.text, row)):
                    column = table.rows[0][c].text if c < len(table.rows[0]) else ""
                    yield cell, f"{row[0].text} {column}"
            elif cell.facts or (cell.text.endswith(_FULL_STOPS) and _states(cell.text)):
                yield cell, ""


def _fills(text: str, row: Sequence[Sentence]) -> bool:
    """Whether a cell with no citation claims something. A date or a word beside a cited cell only labels the row."""
    if any(cell.facts for cell in row):
        return _states(undated := _DATE.sub("", text)) or any(map(str.isdigit, undated))
    return any(map(str.isalnum, text))


def _states(text: str) -> bool:
    """Whether text with no citation reads as a statement, and not as a label, a lead-in or a question."""
    text = text.strip()
    if text.endswith(_LEADS_ON):
        return False
    count = len(keywords(text))
    return count >= _FEWEST_WORDS or (count > 1 and text.endswith(_FULL_STOPS))


_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


def roots(text: str) -> set[str]:
    """The stems of the words that carry meaning in the text's own language."""
    common = COMMON_WORDS.get(language(text), frozenset())
    return {stem(word) for word in keywords(text) if word not in common}


def denies(text: str) -> bool:
    return len(_DENIAL.findall(text)) % 2 == 1
