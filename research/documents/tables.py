"""Rows of cells as a table: which rows are its header, and what each column is called. CSV is read here too."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, zip_longest
from typing import Literal

from kg.errors import DocumentError
from research.documents import limits
from research.documents.charsets import one_line
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields

Cells = list[str]
Header = Literal["marked", "usual", "unknown", "none"]
"""What the format says of the first row: it is marked as a header, is one by custom, may be one, or is none."""

SPAN = "\ufdd2"
"""Stands in each further column that a merged cell covers."""

_FIGURE = re.compile(r"[^\w]{0,4}(?:[A-Z]{1,3}[$€£ ])?\d[\d\s.,:/'’±×^()$€£%–−+-]*+(?:[^\W\d]{1,3}\.?)?[\W\d]{0,8}")
_YEAR = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[/–-]\d{2,4})?\W?")
_NOTHING = re.compile(r"[-–—−?.]*|n/?a|none|null|nan|tbd|unknown|\ufdd2", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].{1,30}[)\]]|in .{1,25}|.{0,6}[$€£¥%°‰µ/²³].{0,8}|['’]?000s?|[a-z]{1,12}|[kMGTm]?[A-Z][a-zA-Z]{0,3}"
)
_SAMPLE = 50
_DEEPEST_HEADER = 4


_SEPARATORS = "\t;|,"
"""In order of preference: a comma may be a decimal mark in a file that another separator divides."""
_SAMPLE_ROWS = 50


def table_blocks(
    rows: Iterable[Sequence[str]], header: Header = "marked", *, depth: int = 1, caption: str = ""
) -> list[TextBlock]:
    """A table as one block, or as none when it is empty. `depth` rows of a marked header are known to be such."""
    cells = ([one_line(cell).replace(" | ", "|") for cell in row] for row in rows)
    table = [row for row in cells if _filled(row)]
    titles: list[str] = []
    while len(table) > 2 and _is_title(table[0]):
        titles.append(table.pop(0)[0])
        depth = max(depth - 1, 1)
    if table and all(len(_filled(row)) == 1 and row[0] for row in table):  # One column is a list.
        lead = [table.pop(0)[0]] if len(table) > 1 and header in ("marked", "usual") and table[0][0][-1] != "." else []
        return [*(TextBlock("prose", text) for text in titles + lead), *(TextBlock("list", row[0]) for row in table)]
    has_header = len(table) > 1 and (header == "marked" or (header != "none" and _is_header(table, header)))
    depth = min(depth, len(table) - 1) if has_header else 0
    while 0 < depth < min(_DEEPEST_HEADER, len(table) - 1) and _continues_header(table, depth):
        depth += 1
    body = "\n".join(map(_line, _with_groups(table[depth:])))
    names = _line(column_names(table[:depth]))
    blocks = [TextBlock("prose", title) for title in titles]
    return [*blocks, TextBlock("table", body, header=names, caption=caption or " ".join(titles))] if body else blocks


def sheet_blocks(rows: Iterable[Sequence[str]]) -> list[TextBlock]:
    """A spreadsheet's tables, with the titles and remarks that stand around them."""
    grid = [[cell.strip() for cell in row] for row in rows]
    used = sorted({n for row in grid for n, cell in enumerate(row) if cell and cell != SPAN})
    for column in [right for left, right in pairwise(used[1:-1]) if right > left + 1][:_SAMPLE]:
        if _stands_beside(grid, column):
            return sheet_blocks(row[:column] for row in grid) + sheet_blocks(row[column:] for row in grid)
    if used and used[-1] >= len(used):
        grid = [[row[n] for n in used if n < len(row)] for row in grid]
    parts: list[tuple[list[Cells], list[Cells]]] = []
    notes: list[Cells] = []
    is_list = len(used) == 1
    for region in (list(run) for filled, run in groupby(grid, key=lambda row: bool(_filled(row))) if filled):
        start = 0 if is_list else _table_start(region)
        above, table = notes + region[:start], region[start:]
        notes = []
        if not table:
            notes = above
        elif parts and not _starts_afresh(parts[-1][1], table):
            parts[-1][1].extend(above + table)
        elif len(parts) == 1 and _is_preamble(parts[0][1], table):
            parts[0] = (parts[0][0] + parts[0][1] + above, table)
        else:
            parts.append((above, table))
    blocks: list[TextBlock] = []
    for above, table in parts:
        remarks = _notes(above, titled=not blocks)
        caption = remarks[-1].text if remarks and remarks[-1].kind == "prose" and len(remarks[-1].text) < 100 else ""
        blocks += remarks + table_blocks(table, "usual", caption=caption)
    return blocks + _notes(notes, titled=False)


def named_sheet(name: str, rows: Iterable[Sequence[str]]) -> list[TextBlock]:
    """One sheet of a workbook, under its name unless that is the program's own."""
    is_default = re.fullmatch(r"(?:Sheet|Tabelle|Feuil(?:le)?|Hoja|Foglio|Blad|Planilha|시트|工作表) ?\d*", name)
    blocks = sheet_blocks(rows)
    return [TextBlock("heading", "" if is_default else name, 1), *blocks] if blocks else []


def is_figure(cell: str) -> bool:
    """A number with its sign and unit, but no year, which may as well name a column."""
    return len(cell) < 40 and bool(_FIGURE.fullmatch(cell)) and not _YEAR.fullmatch(cell)


def is_blank(cell: str) -> bool:
    """Empty, or a dash or a word that stands for no value."""
    return bool(_NOTHING.fullmatch(cell))


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell and cell != SPAN]


def _line(row: Sequence[str]) -> str:
    cells = ["" if cell == SPAN else cell for cell in row]
    return " | ".join(cells[: max((n for n, cell in enumerate(cells, 1) if cell), default=0)])


def _is_title(row: Cells) -> bool:
    return len(row) > 1 and set(row[1:]) == {SPAN}


def _shape(cell: str) -> str:
    if _YEAR.fullmatch(cell):
        return "year"
    if is_figure(cell):
        return "figure" + re.sub(r"[\d\W]", "", cell)[:3]
    return "address" if re.fullmatch(r"\S+@\S+|https?://\S+", cell) else "text"


def _shapes(rows: Sequence[Cells], column: int) -> Counter[str]:
    cells = (row[column] for row in rows[:_SAMPLE] if column < len(row))
    return Counter(_shape(cell) for cell in cells if not is_blank(cell))


def _holds_numbers(rows: Sequence[Cells], column: int) -> bool:
    shapes = _shapes(rows, column)
    return shapes.total() > 0 and shapes["text"] < 0.3 * shapes.total()


def _votes(first: Cells, below: Sequence[Cells]) -> tuple[int, int]:
    """How many cells of a row are names over columns of values, and how many are values like those below."""
    names = values = 0
    for n, cell in enumerate(first):
        if not is_blank(cell) and _holds_numbers(below, n):
            shape = _shape(cell)
            is_name = shape == "text" or (shape == "year" and 2 * _shapes(below, n)["year"] <= len(below[:_SAMPLE]))
            names, values = names + is_name, values + (not is_name)
    return names, values


def _is_header(table: Sequence[Cells], header: Header) -> bool:
    first, below = table[0], table[1 : _SAMPLE + 1]
    if not first[0] or SPAN in first:
        return True
    names, values = _votes(first, below)
    if values > names:
        steps = [int(cell) for cell in first[1:] if cell.isdecimal() and len(cell) < 10]  # "k | 1 | 5 | 10"
        is_scale = len(steps) == len(first) - 1 > 1 and steps == sorted(set(steps))
        return is_scale and all("." in cell for cell in _filled(below[0])[1:])
    if len(first) != 2 or any(len(_filled(row)) > 2 for row in below):
        return True
    # Two columns may be a fact sheet, whose values are each of another kind.
    shapes = _shapes(below, 1)
    is_mixed = len(shapes) > 1 and max(shapes.values()) <= 0.7 * shapes.total()
    if first[0].endswith(":") or is_mixed:
        return False
    is_proper_name = " " in first[1] and first[1].istitle() and not (" " in first[0] and first[0].istitle())
    return header == "usual" or bool(names and not is_proper_name)


def _continues_header(table: Sequence[Cells], at: int) -> bool:
    above, row, below = table[at - 1], table[at], table[at + 1 : at + 1 + _SAMPLE]
    has_no_key = row[0] in ("", above[0])
    if any(is_figure(cell) and not re.fullmatch(r"\W*000s?\W*", cell) for cell in row[1:]):
        return False
    if SPAN in above and has_no_key and len(_filled(row)) > 1:
        return True
    names, values = _votes(["", *row[1:]], below)
    has_gaps = len(_filled(above)) < len(_filled(row))
    return names > 0 and not values and (has_no_key or has_gaps or _is_units(row))


def _is_units(row: Cells) -> bool:
    has_no_key = re.fullmatch(r"|-|[Uu]nits?|[(\[].*[)\]]", row[0])
    return bool(has_no_key) and all(is_blank(cell) or _UNIT.fullmatch(cell) for cell in row[1:])


def column_names(rows: Sequence[Cells], *, spread: bool = True) -> Cells:
    """Each column's names from the top down: "2023 Profit ($)". With `spread`, an empty cell may be a merged one."""
    filled: list[Cells] = []
    for n, row in enumerate(rows):
        under = rows[n + 1] if n + 1 < len(rows) else []
        # Where merged cells were saved as empty ones, the names below them repeat.
        has_groups = SPAN not in row and len(set(_filled(under))) < len(_filled(under))
        cells: Cells = []
        for column, cell in enumerate([*row, *[""] * (len(under) - len(row))]):
            covered = cell == SPAN or (
                spread and has_groups and not cell and column > 1 and any(under[column : column + 1])
            )
            cells.append(cells[-1] if covered and cells else "" if n and is_blank(cell) else cell)
        filled.append([f"({cell})" if n and re.fullmatch(r"[^\w(\[]\w?", cell) else cell for cell in cells])
    return [" ".join(dict.fromkeys(_filled(column))) for column in zip_longest(*filled, fillvalue="")]


def _with_groups(rows: list[Cells]) -> list[Cells]:
    """A row whose name recurs in the table takes that of the group which it stands in: "Diluted: Net income"."""
    labels = [n for n, row in enumerate(rows) if row[0] and len(_filled(row)) == 1]
    if len(labels) < 2 or not (labels[0] == 0 or all(SPAN in rows[n] or rows[n][0].endswith(":") for n in labels)):
        return rows
    uses = Counter(row[0] for row in rows)
    group, named = "", []
    for row in rows:
        is_label = row[0] and len(_filled(row)) == 1
        group = row[0].rstrip(":")[:100] if is_label else group
        named.append(
            [f"{group}: {row[0]}", *row[1:]] if group and row[0] and uses[row[0]] > 1 and not is_label else row
        )
    return named


def _stands_beside(grid: Sequence[Cells], column: int) -> bool:
    """Whether a table of its own begins in this column, after an empty one that might only be a spacer."""
    at, first = next(((n, row) for n, row in enumerate(grid) if len(_filled(row[column:])) > 1), (0, []))
    left, right = _filled(first[:column]), _filled(first[column:])
    if not right or any(map(is_figure, right)):
        return False
    keys = [row[column] for row in grid[at + 1 : at + _SAMPLE] if any(row[column : column + 1])]
    has_own_keys = len(keys) > 1 and not _holds_numbers([[key] for key in keys], 0)
    is_ragged = any(bool(_filled(row[:column])) != bool(_filled(row[column:])) for row in grid[at : at + _SAMPLE])
    return left[:1] == right[:1] or any(map(is_figure, left)) or (has_own_keys and is_ragged and len(right) > 1)


def _table_start(region: Sequence[Cells]) -> int:
    """The first row that is no title or remark."""
    widths = [len(_filled(row)) for row in region[:_SAMPLE]]
    usual = max(Counter(widths).items(), key=lambda pair: (pair[1] * min(pair[0], 2), pair[0]))[0]
    start = next((n for n, width in enumerate(widths) if width >= max(usual, 2)), None)
    if start is None:
        return next((n for n, row in enumerate(region) if len(_filled(row)) > 1), len(region))
    while start:
        above = region[start - 1]
        names, values = _votes(region[start], region[start + 1 : start + _SAMPLE])
        is_pair = widths[start - 1] == 2 and all(above[:2]) and SPAN not in above and names > values
        if (widths[start - 1] == 1 and above[0] and not values) or is_pair or above[0].startswith("#"):
            break
        if widths[start - 1] == 1 and above[0] and max(widths[: start - 1], default=0) < 2:
            break
        start -= 1
    return start


def _starts_afresh(earlier: Sequence[Cells], table: Sequence[Cells]) -> bool:
    """Whether the rows after an empty one have a header of their own."""
    if _is_preamble(earlier, table):
        return True
    names, values = _votes(table[0], table[1 : _SAMPLE + 1])
    has_data = len(earlier) > 1 or any(map(is_figure, earlier[0]))
    return has_data and not values and names > 0


def _is_preamble(earlier: Sequence[Cells], table: Sequence[Cells]) -> bool:
    """Whether these are lines such as "Exported, 2024-03-05" above a wider table."""
    is_narrow = len(earlier) < 20 and all(len(_filled(row)) <= 2 for row in earlier)
    return is_narrow and len(_filled(table[0])) > 2 and not any(map(is_figure, table[0])) and len(earlier[0]) > 1


def _notes(rows: Sequence[Cells], *, titled: bool) -> list[TextBlock]:
    blocks: list[TextBlock] = []
    for cells in map(_filled, rows):
        text = (f"{cells[0].rstrip(':')}: {cells[1]}" if len(cells) == 2 else " ".join(cells)).lstrip("# ")
        if fields := parse_fields([one_line(text)]):
            blocks += field_blocks(fields)
        else:
            is_title = titled and not blocks and len(text) < 150 and not text.endswith(".")
            blocks.append(TextBlock("heading", text, 2) if is_title else TextBlock("prose", text))
    return blocks


def read_csv(text: str) -> Outline:
    if named := re.match(r'"?sep=(.)"?.*\n', text):
        separator, text = named[1], "\n" + text[named.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:100_000], candidate))
    return Outline(sheet_blocks(row for row in split_rows(text, separator) if not "".join(row[:1]).startswith("```")))


def split_rows(text: str, separator: str = ",") -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES))
    # A quote that is never closed swallows the last line, which is here to show it.
    reader = csv.reader(chain(io.StringIO(text), ["\n", "\0"]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0"):
                break
            if len(row) > limits.COLUMNS and any(row[limits.COLUMNS :]):
                raise DocumentError(f"Line {line} has over {limits.COLUMNS} columns: keep only those that matter.")
            yield [cell.strip() for cell in row]
            line = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        raise DocumentError(f"Line {line} is not CSV ({error}): save the table again.") from error
    raise DocumentError(f"A quote opened on line {line} of the table is never closed: close it.")


def _regularity(sample: str, separator: str) -> int:
    """How many of the first rows this separator divides into one and the same number of cells."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=-(separator != ","))
