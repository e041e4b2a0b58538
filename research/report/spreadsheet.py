"""A report's table as CSV: the papers of a literature review, or the options of a comparison."""

import csv
import io
from collections.abc import Sequence

from kg.errors import UsageError
from kg.trail import Block, Sentence
from research.report import bibtex
from research.report.annex import ANNEXES
from research.report.view import View
from research.ui import harmless


def render(view: View) -> str:
    """The tables that share a header are one, and of several such the one that cites most is taken."""
    alike: dict[tuple[str, ...], list[Block]] = {}
    for section in view.report.draft.sections:
        for block in section.blocks if section.heading not in ANNEXES else ():
            if block.kind == "table":
                alike.setdefault(tuple(cell.text for cell in block.rows[0]), []).append(block)
    if not alike:
        raise UsageError("This report has no table to give as CSV. `--format bibtex` lists its sources.")

    def reach(header: tuple[str, ...]) -> int:
        return len({number for block in alike[header] for row in block.rows for number in _cited(view, row)})

    header = max(alike, key=reach)
    grouped = any(block.title for block in alike[header])
    sources = list(view.sources.values())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, [*["Group"] * grouped, *header, "Authors", "Sources", "BibTeX keys"]))
    for block in alike[header]:
        for row in block.rows[1:]:
            cited = [sources[number - 1] for number in _cited(view, row)]
            authors = "; ".join(dict.fromkeys(name for source in cited for name in source.authors))
            about = [authors, " ".join(source.uri for source in cited), " ".join(map(bibtex.key, cited))]
            writer.writerow(map(_inert, [*[block.title] * grouped, *(cell.text for cell in row), *about]))
    return text.getvalue()


def _cited(view: View, row: Sequence[Sentence]) -> list[int]:
    return sorted({number for cell in row for number in view.cited(cell)})


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = " ".join(harmless(text).split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
