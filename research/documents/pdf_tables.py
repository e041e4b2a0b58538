"""Tables among the lines of a PDF. A cell's place on the page, not its count, says which column it is in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, pairwise, product, takewhile

from research.documents.outline import TextBlock, unwrap
from research.documents.pdf_lines import CELL_GAP, PdfLine, Piece
from research.documents.tables import SPAN, Cells, column_names, is_figure, table_blocks

Column = tuple[float, float]

CAPTION = re.compile(
    r"(?:Figure|Fig\.|Table|TABLE|Listing|Algorithm|Tabelle|Tableau|Tabla) [A-Z]?[\dIVX]+(?:[.-]\d+)*[:.]"
)
_SCALE = re.compile(r"\(.{0,20}(?:thousands|millions|billions).{0,60}\)", re.IGNORECASE)
_DEEPEST_HEADER = 6
_MOST_LABELS = 3
"""Lines of one cell that may stand between two rows, as the name of a group or the rest of a long label does."""


def split_tables(lines: Sequence[PdfLine]) -> Iterator[tuple[bool, list[PdfLine]]]:
    """The lines in runs, each with whether it is a table."""
    numbers = [0] * len(lines)
    at = 0
    while at < len(lines):
        end = _table_end(lines, at) if _is_row(lines[at]) else at + 1
        if sum(map(_is_row, lines[at:end])) > 1:
            start = at
            while start and not numbers[start - 1] and at - start < 3 and _heads(lines[start - 1], lines[start:end]):
                start -= 1
            numbers[start:end] = [end] * (end - start)
        at = end
    for number, run in groupby(zip(numbers, lines, strict=True), key=lambda pair: pair[0]):
        yield bool(number), [line for _, line in run]


@dataclass(frozen=True, slots=True)
class TableLayout:
    """A table's columns and their names, which hold for its rest after a page break or a line of text."""

    page: int
    columns: list[Column]
    header: list[Cells]

    def goes_on_in(self, page: int, columns: Sequence[Column]) -> bool:
        pairs = zip(self.columns[1:], columns[1:], strict=False)
        is_aligned = all(own[0] < other[1] and other[0] < own[1] for own, other in pairs)
        return page <= self.page + 1 and len(columns) == len(self.columns) and is_aligned


def table_of(lines: Sequence[PdfLine], earlier: TableLayout | None) -> tuple[list[TextBlock], TableLayout]:
    pieces = [_cells(line) for line in lines]
    depth = next((n for n, row in enumerate(pieces) if _has_values(row)), 0)
    columns = _columns(pieces[depth:] if depth <= _DEEPEST_HEADER else pieces)
    # The name of a group of rows, at the left edge, ends the header.
    while depth > 1 and _names_rows(pieces[depth - 1], columns):
        if not any(len(row) > 1 for row in pieces[: depth - 1]):
            break
        depth -= 1
    is_form = sum(len(row) > 1 and row[0].left < columns[0][1] for row in pieces[:depth]) > 2
    depth = 0 if is_form or depth > _DEEPEST_HEADER else depth
    columns = _columns(pieces[depth:])
    columns = _columns(pieces[max(depth - 1, 0) : depth], columns)
    header: list[Cells] = []
    scale: Cells = []
    for row in reversed(pieces[:depth]):
        if len(row) == 1 and len(columns) > 2 and _is_scale_of_all(row[0], columns):
            scale = ["", row[0].text, *[SPAN] * (len(columns) - 2)]
        else:
            header.insert(0, _header_row(row, columns, header))
    header += [scale] if header and scale else []
    body = _joined(*_shared([_row(row, columns) for row in pieces[depth:]], lines[depth:]))
    if earlier and _has_values(pieces[0]) and earlier.goes_on_in(lines[0].page, columns):
        header = earlier.header
    named = [column_names(header, spread=False)] if header else []
    blocks = table_blocks(named + body, "marked" if header or lines[0].bold else "unknown")
    for block in blocks:
        block.page = lines[0].page
    return blocks, TableLayout(lines[0].page, columns, header)


def _names_rows(row: Sequence[Piece], columns: Sequence[Column]) -> bool:
    if len(row) == 1 and row[0].left < columns[0][1] and not _SCALE.fullmatch(row[0].text):
        return True
    return all(piece.right < columns[min(1, len(columns) - 1)][0] for piece in row)


def _is_scale_of_all(piece: Piece, columns: Sequence[Column]) -> bool:
    """Whether a piece is a scale for every column, such as "(in millions)", and not over the last one alone."""
    return bool(_SCALE.fullmatch(piece.text)) and piece.left < (columns[-2][1] + columns[-1][0]) / 2


def _is_value(piece: Piece) -> bool:
    """A figure, but not the day in a column's name or the mark of a note."""
    return is_figure(piece.text) and not re.fullmatch(r"(?:(?:19|20)\d\d ?)?\(\d\)|\W*000s?\W*", piece.text)


def _has_values(row: Sequence[Piece]) -> bool:
    """Whether a row has figures. One figure in brackets among words is part of a column's name."""
    values = [piece.text for piece in row[1:] if _is_value(piece)]
    return len(values) > 1 or (bool(values) and not (values[0].startswith("(") and len(row) > 3))


def _is_row(line: PdfLine) -> bool:
    cells = line.text.split(CELL_GAP)
    if len(cells) == 1:
        return len(line.pieces) > 2 and 2 * sum(is_figure(piece.text) for piece in line.pieces) > len(line.pieces)
    is_item = re.fullmatch(r"\(?\w{1,3}[.):]|\(\w{1,3}\)|\W", cells[0]) and not is_figure(cells[-1])
    return len(cells) > 2 or (
        len(cells[1]) < 40 and not is_item and (is_figure(cells[1]) or not cells[0].endswith("."))
    )


def _is_near(above: PdfLine, line: PdfLine, steps: float = 3.5) -> bool:
    return above.page == line.page and 0 < above.y - line.y < steps * max(above.size, line.size)


def _table_end(lines: Sequence[PdfLine], start: int) -> int:
    end = start + 1
    left, right = lines[start].left, lines[start].right
    second = lines[start].pieces[min(1, len(lines[start].pieces) - 1)].left
    for n in range(start + 1, len(lines)):
        line = lines[n]
        is_other_text = CAPTION.match(line.text) or abs(line.size - lines[end - 1].size) > 0.35 * line.size
        if not _is_near(lines[n - 1], line) or is_other_text or n - end > _MOST_LABELS:
            break
        is_aligned = CELL_GAP in line.text and abs(line.pieces[-1].left - second) < 2
        if _is_row(line) or is_aligned or _ends_in_column(line, lines[end - 1]):
            if _starts_another(lines[max(start, end - 3) : end], line):
                break
            end, left, right = n + 1, min(left, line.left), max(right, line.right)
            second = line.pieces[min(1, len(line.pieces) - 1)].left
        elif line.right - line.left > 0.8 * (right - left) and line.left < second - line.size:
            if not _names_first_group(lines[start:end], line, lines[n + 1 : n + 2]):
                break
        elif n == end and _is_near(lines[n - 1], line, 1.35) and line.left >= second - 2:
            end = n + 1  # The rest of a wrapped cell.
        elif n == end and _is_near(lines[n - 1], line, 2) and line.right < second and _keeps_step(lines[start : n + 1]):
            end = n + 1  # A row with only its name.
    return end


def _ends_in_column(line: PdfLine, above: PdfLine) -> bool:
    """A row whose long name leaves little room before its figure."""
    last, over = line.pieces[-1], above.pieces[-1]
    return len(line.pieces) > 1 and is_figure(last.text) and last.left < over.right and over.left < last.right


def _names_first_group(header: Sequence[PdfLine], line: PdfLine, below: Sequence[PdfLine]) -> bool:
    """Whether a long line between the columns' names and the first figures belongs to the table."""
    is_sentence = line.text.endswith(".") or line.text[0].islower()
    has_figures = [_is_row(one) and _has_values(one.pieces) for one in (*header, *below)]
    return not is_sentence and bool(below) and has_figures[-1] and not any(has_figures[:-1])


def _keeps_step(lines: Sequence[PdfLine]) -> bool:
    *_, first, second, third = lines[0], *lines
    return abs((first.y - second.y) - (second.y - third.y)) < 0.5 and abs(third.left - second.left) < 0.5


def _starts_another(above: Sequence[PdfLine], line: PdfLine) -> bool:
    """Below rows of figures, a row of years or names that is set apart from them heads another table."""
    names = line.pieces[1:]
    if not any(_has_values(one.pieces) for one in above) or len(names) < 1 + (len(above[-1].pieces) < 3):
        return False
    is_apart = len(above) > 1 and above[-1].y - line.y > 1.3 * (above[-2].y - above[-1].y)
    has_data = any(_is_value(piece) or re.fullmatch(r"[-–—$]+|N/?A", piece.text) for piece in names)
    return not has_data and (is_apart or (line.bold and not above[-1].bold))


def _heads(line: PdfLine, table: Sequence[PdfLine]) -> bool:
    """Whether a line of one cell stands over some of the columns."""
    widest = max(table, key=lambda one: len(one.pieces))
    is_over_values = line.left > widest.pieces[0].right and line.right < max(one.right for one in table) + 2 * line.size
    is_text = CAPTION.match(line.text) or line.text.endswith(".") or line.size > 1.1 * widest.size
    is_centred = abs(line.left + line.right - widest.left - widest.right) < line.size
    return is_over_values and _is_near(line, table[0], 2.2) and not is_text and not is_centred


def _cells(line: PdfLine) -> list[Piece]:
    """A line's cells, with a currency sign joined to its figure and without the dots that lead up to it."""
    cells: list[Piece] = []
    # The mark of a note, wrapped onto the line of the figures, would found a column of its own.
    for piece in line.pieces[bool(re.fullmatch(r"\(\d\)", line.pieces[0].text) and _has_values(line.pieces)) :]:
        if not (text := re.sub(r"(?: ?\.){4,}", "", piece.text).strip()):
            continue
        if cells and (sign := re.search(r"(?:^| )([$€£¥])$", cells[-1].text)):
            rest = cells.pop()
            cells += [rest._replace(text=rest.text[: sign.start()], right=rest.right - line.size)] * bool(sign.start())
            cells.append(Piece(piece.left if sign.start() else rest.left, piece.right, sign[1] + text))
        elif (
            cells
            and (text in (")", "%", ")%") or text.startswith("±") or cells[-1].text.endswith("±"))
            and is_figure(cells[-1].text)
        ):
            cells[-1] = Piece(
                cells[-1].left, piece.right, cells[-1].text + " " * ("%" not in text and text != ")") + text
            )
        elif re.fullmatch(r"(?:[−-]?\d*\.\d+%? )+[−-]?\d*\.\d+%?", text):  # Columns that only a space parts.
            step = (piece.right - piece.left) / (text.count(" ") + 1)
            lefts = (piece.left + n * step for n in count())
            cells += (Piece(left, left + 0.85 * step, word) for word, left in zip(text.split(), lefts, strict=False))
        else:
            cells.append(Piece(piece.left, piece.right, text))
    return cells


def _under(piece: Piece, columns: Sequence[Column]) -> list[int]:
    return [n for n, (left, right) in enumerate(columns) if piece.left < right and left < piece.right]


def _columns(rows: Sequence[list[Piece]], known: Sequence[Column] = ()) -> list[Column]:
    """The fullest rows lay the columns out. A cell widens the one column it meets, or founds one if it meets none."""
    columns = list(known)
    for row in sorted(rows, key=len, reverse=True):
        for piece in row if len(row) > 1 else ():
            met = _under(piece, columns)
            if not met and (not known or len(row) > len(columns) - (row[0].left > columns[0][1])):
                columns = sorted([*columns, (piece.left, piece.right)])
            elif len(met) == 1 and not known:
                left, right = columns[met[0]]
                columns[met[0]] = min(left, piece.left), max(right, piece.right)
    return columns or [(0, 0)]


def _nearest(piece: Piece, columns: Sequence[Column]) -> int:
    return min(range(len(columns)), key=lambda n: max(columns[n][0], piece.left) - min(columns[n][1], piece.right))


def _row(pieces: Sequence[Piece], columns: Sequence[Column]) -> Cells:
    row = [""] * len(columns)
    for piece in pieces:
        met = _under(piece, columns)
        at = met[0] if met and not _is_value(piece) else _nearest(piece, columns)
        row[at] = f"{row[at]} {piece.text}".strip()
    return row


def _header_row(pieces: Sequence[Piece], columns: Sequence[Column], below: Sequence[Cells]) -> Cells:
    """A name covers the columns that it is centred over, if the names below them suggest a group."""
    row = [""] * len(columns)
    lower = next((one for one in below if sum(map(bool, one[1:])) > 1), [])
    names = [name for name in lower[1:] if name not in ("", SPAN)]
    # A name over a single column stands for its neighbours too only if theirs are years, or recur.
    alone = {n for n, name in enumerate(lower) if names.count(name) == 1 and not re.search(r"(?:19|20)\d\d", name)}
    size = len(set(names))
    if 1 < size < len(names) == len(columns) - 1 == size * len(pieces) and names == names[:size] * len(pieces):
        return ["", *(name for piece in pieces for name in (piece.text, *[SPAN] * (size - 1)))]
    for piece in pieces:
        met = _under(piece, columns)
        first, last = (met[0], met[-1]) if met else (_nearest(piece, columns),) * 2
        if below and first + len(met) != 1 and (len(met) != 1 or (lower and first not in alone)):
            others = [other for other in pieces if other is not piece]
            taken = {n for other in others for n in _under(other, columns)} | {n for n, name in enumerate(row) if name}
            first, last = _centred_run(piece, columns, (first, last), taken | {0} | (alone if len(met) == 1 else set()))
        elif not below and len(met) > 1 and len(words := piece.text.split()) == len(met):
            row[first : last + 1] = words
            continue
        row[first] = f"{row[first]} {piece.text}".strip(" " + SPAN)
        row[first + 1 : last + 1] = [SPAN] * (last - first)
    return row


def _centred_run(piece: Piece, columns: Sequence[Column], least: tuple[int, int], taken: set[int]) -> tuple[int, int]:
    """The widest run of free columns that has the name over its middle."""
    starts = takewhile(lambda n: n == least[0] or n not in taken, range(least[0], -1, -1))
    ends = takewhile(lambda n: n == least[1] or n not in taken, range(least[1], len(columns)))
    pitch = (columns[-1][1] - columns[0][1]) / max(len(columns) - 1, 1)
    pitch = min(pitch, (columns[-1][1] - columns[1][1]) / (len(columns) - 2)) if len(columns) > 2 else pitch
    runs = [
        (first, last)
        for first, last in product(starts, ends)
        if abs(columns[first][0] + columns[last][1] - piece.left - piece.right) < 0.7 * pitch
    ]
    return max(runs, key=lambda run: run[1] - run[0], default=least)


def _shared(rows: list[Cells], lines: Sequence[PdfLine]) -> tuple[list[Cells], list[PdfLine]]:
    """The rows, with a cell that stands halfway between two rows of figures copied into both."""
    between: set[int] = set()
    for n in range(1, len(rows) - 1):
        sides = rows[n - 1], rows[n + 1]
        is_free = not any(cell and side[column] for side in sides for column, cell in enumerate(rows[n]))
        is_close = lines[n - 1].y - lines[n + 1].y < 1.7 * lines[n].size
        if is_free and is_close and all(any(map(is_figure, side)) for side in sides):
            between.add(n)
            for side in sides:
                side[:] = [own or cell for own, cell in zip(side, rows[n], strict=True)]
    kept = [n for n in range(len(rows)) if n not in between]
    return [rows[n] for n in kept], [lines[n] for n in kept]


def _joined(rows: list[Cells], lines: Sequence[PdfLine]) -> list[Cells]:
    """The rows, with the lines of each wrapped cell put together."""
    steps = [above.y - line.y for above, line in pairwise(lines)]
    joined = rows[:1]
    for row, step, line in zip(rows[1:], steps, lines[1:], strict=True):
        above = joined[-1]
        has_values = any(map(is_figure, row[1:]))
        goes_on = [
            cell[0].islower() or cell[0] == "("
            for cell, top in zip(row, above, strict=True)
            if cell and top[:1].isupper()
        ]
        if has_values:  # A long label ends on the line that has the figures.
            is_wrapped = (
                not any(above[1:])
                and not above[0].endswith(":")
                and (not row[0] or any(goes_on) or above[0].endswith((",", " and", " of")))
            )
        else:
            is_wrapped = step < 1.5 * line.size and (any(goes_on) or not row[0])
        if is_wrapped and len(max(above, key=len)) < 1000:
            joined[-1] = [unwrap(pair) for pair in zip(above, row, strict=True)]
        else:
            joined.append(row)
    return joined
