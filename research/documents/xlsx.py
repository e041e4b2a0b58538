"""Excel workbooks, with each value as its cell shows it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries

from research.documents import limits
from research.documents.formulas import raised, settle_raised
from research.documents.metadata import split_authors
from research.documents.outline import Outline
from research.documents.packages import open_package, streamed
from research.documents.tables import SPAN, Cells, named_sheet

_LITERAL = re.compile(
    r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\\(.)|\[[^\]]*\]|[_*].|([$€£¥₹%])|([0#?][0#?,.]*|\.[0#]+|General)'
)


def read_xlsx(data: bytes) -> Outline:
    outline = Outline()
    with open_package(data, limits.FILE_BYTES) as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About features that it would drop on saving.
        for part in archive.infolist():
            if not part.filename.startswith(("xl/worksheets/", "xl/pivotCache/", "xl/media/")):  # The rest is loaded.
                limits.check_size(part.file_size, limits.XML_BYTES, "Unpacked, the file")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, rich_text=True)
        cells = 0
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                outline.remarks.append(f"The hidden sheet {sheet.title} was not read.")
                continue
            sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
            rows: list[Cells] = []
            for row in sheet.iter_rows():
                limits.check_cells(cells := cells + len(row) + 1)
                rows.append([_shown(cell) for cell in row])
            merged, uncalculated = _survey(archive, sheet._worksheet_path)
            for area in merged:
                _merge(rows, area)
            if uncalculated:
                outline.remarks.append(
                    f"In the sheet {sheet.title}, {uncalculated:,} formulas have no stored value: open it and save it."
                )
            outline.blocks += named_sheet(sheet.title, rows)
    outline.title = book.properties.title
    outline.authors = split_authors(book.properties.creator or "")
    return outline


def _survey(archive: zipfile.ZipFile, part: str) -> tuple[list[str], int]:
    """What openpyxl does not tell while it streams: the merged areas, and how many formulas lack a value."""
    merged: list[str] = []
    uncalculated = 0
    for element in streamed(archive, part, "row", "mergeCell"):
        if area := element.get("ref"):
            merged.append(area)
        for cell in (formula.getparent() for formula in element.iter("{*}f")):
            uncalculated += cell.get("t") != "str" and not cell.findtext("{*}v")
    return merged, uncalculated


def _merge(rows: list[Cells], area: str) -> None:
    """A cell that is merged downwards holds for each row that it spans."""
    left, top, right, bottom = range_boundaries(area)
    if top <= len(rows) and left <= len(rows[top - 1]) and (text := rows[top - 1][left - 1]):
        is_label = right == left or bottom - top < 2 or len(text) < 40
        for n, row in enumerate(rows[top - 1 : min(bottom, top + limits.SPAN) if is_label else top]):
            cells = [text[:200] if n else text, *[SPAN] * min(right - left, limits.SPAN)]
            row += [""] * (left - 1 - len(row))
            row[left - 1 : left - 1 + len(cells)] = cells


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, CellRichText):
        return settle_raised("".join(_runs(value, cell.font)))
    if cell.font.strike:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return format_number(value, cell.number_format)
    if isinstance(value, datetime):
        if value.time() != time.min:
            return value.isoformat(" ", "minutes")
        has_day = "d" in _LITERAL.sub("", cell.number_format).lower()
        return value.date().isoformat()[: 10 if has_day else 7]
    return str(value)


def _runs(text: CellRichText, own_font: Any) -> Iterator[str]:
    for run in text:
        font = getattr(run, "font", own_font)
        if not font.strike:
            yield raised(str(run)) if font.vertAlign == "superscript" else str(run)


def format_number(value: float, code: str) -> str:
    """A number with the scale, decimals, currency and unit of its Excel format. A minus is always written."""
    sections = code.split(";")
    marks = list(_LITERAL.finditer(sections[0]))
    digits = [mark for mark in marks if mark[5]]
    if len(digits) != 1 or re.search(r"E[+-]|/", _LITERAL.sub("", sections[0])):
        return f"{value:.15g}"
    pattern = digits[0][5]
    before, after = (
        "".join(filter(None, (text for mark in side for text in mark.groups())))
        for side in (marks[: marks.index(digits[0])], marks[marks.index(digits[0]) + 1 :])
    )
    value = (
        value
        * (100 if any(mark[4] == "%" for mark in marks) else 1)
        / 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    )
    whole, _, decimals = pattern.rstrip(",").partition(".")
    width = whole.count("0") if not decimals and "," not in whole else 1
    shape = ".15g" if pattern == "General" else f"0{width or 1}{',' * (',' in whole)}.{len(decimals)}f"
    shown = format(abs(value) * (1 + 1e-15), shape) if pattern != "General" else format(abs(value), shape)
    if not shown.strip("0.,") and value:  # Rounded to nothing, it would state a zero.
        shown = f"{abs(value):.3g}"
    return f"{'-' * (value < 0)}{before.lstrip(' +')}{shown}{after.rstrip()}"
