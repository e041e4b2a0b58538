"""reStructuredText's drawn tables."""

import re
from itertools import pairwise

from research.documents.limits import COLUMNS
from research.documents.outline import Block
from research.documents.rst_inline import strip_inline
from research.documents.tables import table_blocks

GRID_BORDER = re.compile(r"\+[-=][-=+ ]*\+")
SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++")

_Row = list[list[str]]
"""The lines of one row, each cut into cells."""


def grid_table(lines: list[str]) -> list[Block]:
    edges = {at for line in lines if GRID_BORDER.fullmatch(line) for at, mark in enumerate(line) if mark == "+"}
    rows: list[_Row] = []
    head = 0
    for line in lines:
        if line.startswith("+") or "--+" in line:
            head = len(rows) if line.startswith("+=") and not head else head
            rows.append([])
        elif rows:
            bars = [bar.start() for bar in re.finditer(r"\|", line)]
            # Wide characters shift the bars off the border's corners.
            cuts = [at for at in bars if at in edges] if line.isascii() else bars
            rows[-1].append([line[left + 1 : right].strip() for left, right in pairwise(cuts)])
    return _blocks(rows, head)


def simple_table(lines: list[str]) -> list[Block]:
    starts = [column.start() for column in re.finditer("=+", lines[0])][:COLUMNS]
    rows: list[_Row] = []
    head = 0
    for line in lines[1:-1]:
        if SIMPLE_BORDER.fullmatch(line):
            head = head or len(rows)
        elif line.strip("- "):
            # A cell that spans columns is not cut inside a word.
            cuts = [at for at in starts if at < len(line) and (at == 0 or line[at - 1] == " ")]
            cells = [line[left:right].strip() for left, right in pairwise([*cuts, len(line)])]
            if cells[0] or not rows:
                rows.append([])
            rows[-1].append(cells)
    return _blocks(rows, head)


def _blocks(rows: list[_Row], head: int) -> list[Block]:
    header = [_joined([line for row in rows[:head] for line in row])] if head else []
    body = [cells for row in rows[head:] for cells in ([_joined(row)] if _reads_in_order(row) else row)]
    cells = ([strip_inline(cell) for cell in row] for row in header + body)
    return table_blocks(cells, "marked" if any(map(any, header)) else "none")


def _joined(row: _Row) -> list[str]:
    columns: dict[int, list[str]] = {}
    for line in row:
        for n, cell in enumerate(line):
            columns.setdefault(n, []).append(cell)
    return [" ".join(cells).strip() for cells in columns.values()]


def _reads_in_order(row: _Row) -> bool:
    """Whether joining each cell's lines leaves the words in the file's order, so that a quote can be found there."""
    filled = [n for line in row for n, cell in enumerate(line) if cell]
    return filled == sorted(filled)
