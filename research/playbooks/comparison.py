"""The table of a comparison. Code sets its rows and columns, and each cell is a short cited value or unknown."""

from collections.abc import Mapping, Sequence

from kg.trail import Block, Note, Question, Sentence
from research.minds.protocol import Dossier
from research.playbooks import sentences
from research.playbooks.sentences import remark, series, table

UNKNOWN = remark("Unknown")

Grid = dict[str, dict[str, Question]]
"""The question of each cell, by option and then by criterion."""


def grid_of(questions: Sequence[Question]) -> Grid:
    grid: Grid = {}
    for question in questions:
        if question.remit and question.remit.cell:
            grid.setdefault(question.remit.option, {})[question.remit.label] = question
    return grid


def cell(question: Question, notes: Sequence[Note], dossier: Dossier) -> Sentence:
    """The value that was found last, or the one that has replaced it, with any that disputes it."""
    ids = (id for note in reversed(notes) if note.task.question == question.text for id in note.facts[:1])
    found = (sentences.holding(dossier.facts[id], dossier.facts, dossier.as_of) for id in ids if id in dossier.facts)
    if (fact := next(filter(None, found), None)) is None:
        return UNKNOWN
    sides = [fact, *(dossier.facts[id] for id in fact.disputed_by if id in dossier.facts)]
    text = " or ".join(side.text.rpartition("? ")[2] for side in sides)
    return Sentence(text=text, facts=tuple(side.id for side in sides))


def tabled(grid: Grid, cells: Mapping[str, Mapping[str, Sentence]]) -> Block:
    criteria = _criteria(grid)
    rows = ((remark(option), *(cells[option].get(criterion, UNKNOWN) for criterion in criteria)) for option in grid)
    return table("", ("Option", *(criterion[0].upper() + criterion[1:] for criterion in criteria)), rows)


def marked(block: Block) -> Block:
    """The table with "Unknown" in each cell that the citation check emptied."""
    rows = tuple(tuple(cell if cell.facts or cell.remark else UNKNOWN for cell in row) for row in block.rows)
    return block.model_copy(update={"rows": rows})


def filled(grid: Grid, block: Block) -> list[str]:
    """The questions whose cells are cited."""
    return [
        question.text
        for asked, row in zip(grid.values(), block.rows[1:], strict=True)
        for question, cell in zip(asked.values(), row[1:], strict=False)
        if cell.facts
    ]


def unknown(grid: Grid, block: Block) -> list[str]:
    cited = filled(grid, block)
    empty = {option: [name for name, one in row.items() if one.text not in cited] for option, row in grid.items()}
    return [f"{option}: nothing found on {series(some, 'or')}." for option, some in empty.items() if some]


def verdict(grid: Grid, block: Block) -> str:
    cited, cells = len(filled(grid, block)), sum(map(len, grid.values()))
    share = "Every cell is cited." if cited == cells else f"Sources fill {cited} of its {cells} cells."
    return f"The table compares {series(grid)} on {series(_criteria(grid))}. {share}"


def _criteria(grid: Grid) -> list[str]:
    return list(dict.fromkeys(criterion for row in grid.values() for criterion in row))
