"""What Markdown and HTML show after a sentence, without repeating what the sentence or its row already says."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from kg.records import Tag
from kg.store.facts import Past
from kg.text.dates import spell_date
from kg.text.values import dates
from kg.text.words import words
from kg.trail import Block, Sentence
from research.language.questions import is_past
from research.report.view import View

_SOURCE = "Source"
_BETWEEN_CELLS = re.compile(r"(?<!\S)\|(?!\S)")
_LEAST_CHRONOLOGY = 2
_LONGEST_INLINE = 40
"""Words in a quotation."""
_LONGEST_DATE = 10
"""Words, as in "From 5 March 2021 to 9 May 2023 (planned)"."""


@dataclass(frozen=True)
class Notes:
    tag: Tag | None
    """Only one that warns, and that sets the sentence apart from the rest of the report."""
    past: Past | None
    dates: tuple[str, ...] | None
    """Those of its sources, oldest first. None if they need no showing."""

    @property
    def date(self) -> str:
        return "" if self.dates is None else period(self.dates) or "undated"


def period(published: Sequence[str]) -> str:
    """One or two dates in words, or the first and the last of more."""
    spelled = [spell_date(date) for date in dict.fromkeys(published)]
    return " and ".join(spelled) if len(spelled) < 3 else f"{spelled[0]} to {spelled[-1]}"


def notes_of(view: View, sentence: Sentence, row: Sequence[Sentence] = ()) -> Notes:
    """`row` is the row of a table in which it is a cell."""
    own = _dates_in(sentence.text.partition("“")[0] if sentence.quoted else sentence.text)
    beside = [date for cell in row if _is_date(cell) for date in _dates_in(cell.text)]
    is_entry = is_dated(row) or (not sentence.quoted and _begins_with_date(sentence.text))
    published = view.dates(sentence)
    is_history = sentence.history or is_entry or (not sentence.quoted and _tells_of_the_past(sentence, own, published))
    is_given = any(newest.startswith(date) for newest in published[-1:] for date in own + beside)
    past = view.past(sentence)
    if sentence.inference and not all(view.past(Sentence(text="", facts=(id,))) for id in sentence.facts):
        is_history = True  # It reasons across a change.
    return Notes(
        _warning(view, sentence),
        None if is_history and past != "retracted" else past,
        tuple(published) if sentence.facts and view.is_dated and not is_given else None,
    )


@dataclass(frozen=True)
class Quotation:
    """A quotation that is set apart from the text."""

    frame: str
    lead: str
    items: tuple[str, ...]

    @property
    def rows(self) -> list[list[str]]:
        """Its header and rows as cells, if it quotes a table."""
        lines = (self.header, *self.items)
        rows = [[cell.strip() for cell in _BETWEEN_CELLS.split(line.removesuffix(" …"))] for line in lines]
        is_table = self.items and len(rows[0]) > 1 and any(len(row) > 1 for row in rows[1:])
        return [row + [""] * (max(map(len, rows)) - len(row)) for row in rows] if is_table else []

    @property
    def paragraphs(self) -> list[str]:
        return self.lead.split("\n\n")

    @property
    def header(self) -> str:
        """The end of its lead, after any caption."""
        return self.lead.rpartition(" … ")[2]

    @property
    def caption(self) -> str:
        return self.lead.rpartition(" … ")[0]


def set_apart(sentence: Sentence) -> Quotation | None:
    """None unless it quotes a list, a table or a long stretch."""
    frame, _, quotation = sentence.text.partition("“")
    lead, *items = (part.strip() for part in quotation.removesuffix("”").split("• "))
    if not sentence.quoted or not (
        len(items) > 1 or (items and _BETWEEN_CELLS.search(lead)) or len(quotation.split()) > _LONGEST_INLINE
    ):
        return None
    return Quotation(frame.strip(), lead.removesuffix(" …") if items else lead, tuple(items))


def cited_by_row(block: Block, view: View | None = None) -> Block:
    """A table whose rows are dated, or each rest on the same facts throughout, is cited once a row.

    Any other block is as it was. Markdown cites sources and not facts, so it gives its `view`: then it is enough that
    most rows have a cell that cites all their sources, and a row that states something does not cite its premises.
    """
    body, premises = block.rows[1:] if block.kind == "table" else (), view is None
    cited = [[frozenset(view.cited(cell) if view else cell.facts) for cell in row if cell.facts] for row in body]
    is_chronology = len(body) >= _LEAST_CHRONOLOGY and 2 * sum(map(is_dated, body)) > len(body)
    mixed = sum(frozenset().union(*row) not in row if view else len(set(row)) > 1 for row in cited if row)
    is_uniform = (2 * mixed < len(body) if view else not mixed) and any(len(row) > 1 for row in cited)
    if not any(cited) or not (is_chronology or is_uniform):
        return block
    header = block.rows[0] if block.rows[0][-1].text == _SOURCE else (*block.rows[0], Sentence(text=_SOURCE))
    stated = {id for row in body for cell in row if not (cell.inference and premises) for id in cell.facts}
    rows = (_cited_last(row, len(header) - 1, stated) for row in body)
    return block.model_copy(update={"rows": (header, *rows)})


def _cited_last(row: Sequence[Sentence], column: int, stated: Container[str]) -> tuple[Sentence, ...]:
    """What a cell was worked out from is not cited again if another row states it."""
    facts = [id for cell in row for id in cell.facts if not (cell.inference and id in stated)]
    citation = Sentence(
        text=" ".join(cell.text for cell in row[column:]),
        facts=tuple(dict.fromkeys(facts or [id for cell in row for id in cell.facts])),
        inference=any(cell.inference for cell in row) and all(cell.inference for cell in row if cell.facts),
        doubtful=any(cell.doubtful for cell in row),
        history=any(cell.history for cell in row),
        impartial=any(cell.impartial for cell in row),
    )
    return (*(Sentence(text=cell.text, bold=cell.bold, links=cell.links) for cell in row[:column]), citation)


def _warning(view: View, sentence: Sentence) -> Tag | None:
    tag = view.tag(sentence)
    if tag == "contradicted" and sentence.impartial:
        tag = "uncertain" if sentence.doubtful else None
    if tag == "contradicted" or sentence.doubtful or (tag == "uncertain" and not view.is_mostly_uncertain):
        return tag
    return "likely" if sentence.inference and sentence.facts else None


def _tells_of_the_past(sentence: Sentence, own: Sequence[str], published: Sequence[str]) -> bool:
    """By its tense, or by naming the month of its source, as in "A post of May 2021 says"."""
    names_its_time = any(sentence.inference or ("-" in one and day.startswith(one)) for one in own for day in published)
    return is_past(sentence.text) or (names_its_time and "since" not in words(sentence.text))


def is_dated(row: Sequence[Sentence]) -> bool:
    """Whether the row says when it held: it begins with a date, or has two that claim nothing."""
    return bool(row) and (_is_date(row[0]) or sum(_is_date(one) for one in row if not one.facts) > 1)


def _begins_with_date(text: str) -> bool:
    """As in "March 2020: cut to zero"."""
    label, colon, _ = text.partition(": ")
    return bool(colon) and _is_date(Sentence(text=label)) and not label.lower().startswith("since")


def _is_date(cell: Sentence) -> bool:
    return len(cell.text.split()) <= _LONGEST_DATE and bool(_dates_in(cell.text))


def _dates_in(text: str) -> list[str]:
    return [date.when for date in dates(text) if not date.when.startswith("-")]
