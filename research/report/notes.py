"""What Markdown and HTML show after a sentence, without repeating what the sentence or its row already says."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.records import Tag
from kg.store.session_slots import Past
from kg.text.dates import spell_date
from kg.text.values import dates
from kg.trail import Block, Sentence
from research.minds.local.questions import is_past
from research.report.view import View

_LEAST_CHRONOLOGY = 3
_LONGEST_DATE = 7
"""Words, as in "5 March 2021 to 9 May 2023"."""


@dataclass(frozen=True)
class Notes:
    tag: Tag | None
    past: Past | None
    date: str
    """That of its sources, as prose."""


def notes_of(view: View, sentence: Sentence, row: Sequence[Sentence] = ()) -> Notes:
    """`row` is the row of a table in which it is a cell."""
    own = [] if sentence.quoted else _dates_in(sentence.text)
    is_history = (bool(own or sentence.inference) and is_past(sentence.text)) or (bool(row) and not sentence.text)
    past = view.past(sentence)
    published = view.dates(sentence)
    beside = [date for cell in row if _is_date(cell) for date in _dates_in(cell.text)]
    is_given = len(beside) > 1 or any(newest.startswith(date) for newest in published[-1:] for date in own + beside)
    is_given = is_given or (is_history and bool(own))
    date = _spelled(published) if sentence.facts and view.is_dated and not is_given else ""
    return Notes(view.tag(sentence), None if is_history and past != "retracted" else past, date)


def cited_by_row(block: Block) -> Block:
    """A table whose rows each begin with a date is cited once a row, in a last column. Any other block is as it was."""
    body = block.rows[1:] if block.kind == "table" else ()
    is_cited = any(cell.facts for row in body for cell in row)
    if not is_cited or len(body) < _LEAST_CHRONOLOGY or not all(_is_date(row[0]) for row in body):
        return block
    rows = [(*(Sentence(text=cell.text) for cell in row), _citation(row)) for row in body]
    return block.model_copy(update={"rows": ((*block.rows[0], Sentence(text="Source")), *rows)})


def _citation(row: Sequence[Sentence]) -> Sentence:
    return Sentence(
        text="",
        facts=tuple(dict.fromkeys(id for cell in row for id in cell.facts)),
        inference=any(cell.inference for cell in row),
        doubtful=any(cell.doubtful for cell in row),
    )


def _spelled(published: Sequence[str]) -> str:
    spelled = [spell_date(date) for date in published] or ["undated"]
    return " and ".join(spelled) if len(spelled) < 3 else f"{spelled[0]} to {spelled[-1]}"


def _is_date(cell: Sentence) -> bool:
    return len(cell.text.split()) <= _LONGEST_DATE and bool(_dates_in(cell.text))


def _dates_in(text: str) -> list[str]:
    return [date.when for date in dates(text) if not date.when.startswith("-")]
