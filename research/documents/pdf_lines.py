"""The lines of a PDF page in reading order: from its characters, or for a scan by RapidOCR."""

import ctypes
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, pairwise
from math import hypot
from statistics import median
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage

from research.documents.files import has_ocr
from research.documents.formulas import raised, settle_raised
from research.documents.outline import page_list

_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|[.-]b$", re.IGNORECASE)
_MONOSPACED = re.compile(rb"mono|courier|consol|cmtt|sftt|menlo", re.IGNORECASE)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_COMBINING = dict(zip("¨´ˆ˜ˇ¸˘˚", "\u0308\u0301\u0302\u0303\u030c\u0327\u0306\u030a", strict=True))
_MOST_DRAWN = 3000
"""A page with more objects than this is searched no further for strokes through its text."""
_NOTE_MARK = re.compile(r"[^a-zA-Z™®]+")
CELL_GAP = "\t"
WIDE_SPACE = "\u2002"
"""Stands for a wide space or a footnote mark, which is all that parts the names of a byline."""


_PIXELS = 2000
"""Along the longer side, which is about 170 to the inch on A4."""
_FEW_LETTERS = 150
_UNMAPPED = re.compile("[\0-\x1f\ue000-\uf8ff\ufffd]")
_SURE = 0.9
_LEAST_SCORE = 0.7
_BOX_TO_FONT = 0.8


class Piece(NamedTuple):
    """A stretch of a line with no wide space in it, such as a table's cell."""

    left: float
    right: float
    text: str


@dataclass(slots=True)
class PdfLine:
    """Measured in points, with `y` the baseline's height above the foot of the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    monospaced: bool = False
    upright: bool = True
    marked: bool = False
    """It opens with a raised mark, as a footnote does."""
    pieces: tuple[Piece, ...] = ()


@dataclass(slots=True)
class _Glyph:
    text: str
    left: float
    right: float
    y: float
    size: float
    font: bytes
    upright: bool


@dataclass(slots=True)
class _Run:
    """Glyphs that stand side by side, and the largest of them."""

    anchor: _Glyph
    glyphs: list[_Glyph] = field(default_factory=list)

    def takes(self, glyph: _Glyph) -> bool:
        if not (glyph.upright and self.anchor.upright):
            return glyph.upright == self.anchor.upright
        size = max(glyph.size, self.anchor.size)
        return (
            abs(glyph.y - self.anchor.y) < 0.55 * size
            and -1.5 * size < glyph.left - self.glyphs[-1].right < 0.95 * size
        )


def page_lines(page: PdfPage, number: int) -> list[PdfLine]:
    """Stretches of text in the order in which they were drawn. A wide gap ends one."""
    runs: list[_Run] = []
    for glyph in _with_accents(_unstruck(_glyphs(page), page)):
        if not runs or not runs[-1].takes(glyph):
            runs.append(_Run(glyph))
        elif (last := runs[-1].glyphs[-1]).text.endswith(" ") and glyph.left - last.right > 0.6 * glyph.size:
            last.text = last.text[:-1] + WIDE_SPACE
        runs[-1].glyphs.append(glyph)
        if glyph.size > runs[-1].anchor.size:
            runs[-1].anchor = glyph
    return [line for run in runs if (line := _line(run.glyphs, number)).text]


def reading_order(lines: list[PdfLine], depth: int = 0) -> list[PdfLine]:
    """Column by column, within the bands that lines across the columns mark off."""
    gutter = _gutter(lines) if depth < 3 else None
    rows = _rows(lines)
    if gutter is None:
        return [_joined(row) for row in rows]
    ordered: list[PdfLine] = []
    band: list[PdfLine] = []
    for row in [*rows, []]:
        if row and not any(line.left < gutter - 2 and line.right > gutter + 2 for line in row):
            band += row
            continue
        left, right = ([line for line in band if (line.left < gutter - 2) == side] for side in (True, False))
        has_text = any(
            _is_running_text(line) and (line.text.count(" ") > 4 or not line.text.isascii()) for line in band
        )
        is_staggered = bool(left) and band[0] is not left[0] and _stand_alone(left, right)
        if has_text and not (is_staggered or _continues_rows(left, right) or _continues_rows(right, left)):
            ordered += reading_order(left, depth + 1) + reading_order(right, depth + 1)
        else:  # Part of a table or a list of names that is as wide as the page.
            ordered += map(_joined, _rows(band))
        ordered += [_joined(row)] if row else []
        band = []
    return ordered


def _glyphs(page: PdfPage) -> list[_Glyph]:
    text_page = page.get_textpage()
    handle = text_page.raw
    box, matrix, name = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    x, y = ctypes.c_double(), ctypes.c_double()
    # Turns a page that is shown rotated back, so that its text runs from left to right.
    cos, sin = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}[page.get_rotation()]
    glyphs: list[_Glyph] = []
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        # A glyph with no letter stays in sight: publishers' symbol fonts draw a minus sign so.
        is_letter = (code > 31 or code in (9, 10, 13)) and code < 0x110000
        is_hyphen = code in (0xAD, 0xFFFE) or (code == 2 and pdfium.FPDFText_IsHyphen(handle, index))
        letter = "-" if is_hyphen else chr(code) if is_letter else "\ufffd"
        if letter.isspace():
            if glyphs and not glyphs[-1].text.endswith(" "):
                glyphs[-1].text += " "
            continue
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetFontInfo(handle, index, name, len(name), None)
        size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * hypot(matrix.a, matrix.b)
        left, right = sorted((box.left * cos + box.bottom * sin, box.right * cos + box.top * sin))
        upright = abs(matrix.a * cos + matrix.b * sin) > 3 * abs(matrix.b * cos - matrix.a * sin)
        glyphs.append(_Glyph(letter, left, right, y.value * cos - x.value * sin, round(size, 1), name.value, upright))
    text_page.close()
    return glyphs


def _unstruck(glyphs: list[_Glyph], page: PdfPage) -> list[_Glyph]:
    """The glyphs that are not struck out. A strike spans just its glyphs, as no rule or grid line does."""
    heights = sorted(range(len(glyphs)), key=lambda n: glyphs[n].y)
    struck: set[int] = set()
    for left, right, y in _strokes(page) if not page.get_rotation() else ():
        low, high = (bisect_left(heights, edge, key=lambda n: glyphs[n].y) for edge in (y - 12, y))
        level = (n for n in heights[low:high] if 0.18 < (y - glyphs[n].y) / max(glyphs[n].size, 1) < 0.45)
        met = sorted(n for n in level if left < (glyphs[n].left + glyphs[n].right) / 2 < right)
        covered = sum(glyphs[n].right - glyphs[n].left for n in met)
        if met and covered > 0.65 * (right - left):
            struck.update(met)
    return [glyph for n, glyph in enumerate(glyphs) if n not in struck]


def _strokes(page: PdfPage) -> Iterator[tuple[float, float, float]]:
    """The ends and the height of each thin level line, drawn or annotated."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for n in range(min(pdfium.FPDFPage_CountObjects(page.raw), _MOST_DRAWN)):
        drawn = pdfium.FPDFPage_GetObject(page.raw, n)
        if pdfium.FPDFPageObj_GetType(drawn) == pdfium.FPDF_PAGEOBJ_PATH:
            pdfium.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
            if top.value - bottom.value < 2.5 and right.value - left.value > 3:
                yield left.value, right.value, (top.value + bottom.value) / 2
    area = pdfium.FS_QUADPOINTSF()
    for n in range(min(pdfium.FPDFPage_GetAnnotCount(page.raw), _MOST_DRAWN)):
        note = pdfium.FPDFPage_GetAnnot(page.raw, n)
        if pdfium.FPDFAnnot_GetSubtype(note) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for part in range(pdfium.FPDFAnnot_CountAttachmentPoints(note)):
                pdfium.FPDFAnnot_GetAttachmentPoints(note, part, area)
                yield area.x1, area.x2, (area.y1 + area.y3) / 2
        pdfium.FPDFPage_CloseAnnot(note)


def _with_accents(glyphs: list[_Glyph]) -> list[_Glyph]:
    """The glyphs with each loose accent joined to its letter.

    TeX draws an accent as a glyph of its own, which may arrive words away from the letter that it stands over.
    """
    kept: list[_Glyph] = []
    for n, glyph in enumerate(glyphs):
        accent = _COMBINING.get(glyph.text[0])
        middle = (glyph.left + glyph.right) / 2
        nearby = glyphs[max(0, n - 100) : n + 3] if accent else []
        under = (
            g for g in nearby if g.left < middle < g.right and abs(g.y - glyph.y) < 0.6 * g.size and g is not glyph
        )
        if not (accent and (letter := next(under, None))):
            kept.append(glyph)
            continue
        letter.text = letter.text[0].replace("ı", "i") + accent + letter.text[1:]
        if kept and n + 1 < len(glyphs):
            is_spaced = abs(glyphs[n + 1].left - kept[-1].right) > 0.12 * glyph.size
            kept[-1].text = kept[-1].text.rstrip() + " " * is_spaced
    return kept


def _line(glyphs: list[_Glyph], page: int) -> PdfLine:
    sizes = Counter(glyph.size for glyph in glyphs)
    size = max(size for size, count in sizes.items() if count >= min(len(glyphs) / 8, max(sizes.values())))
    y = next(glyph.y for glyph in glyphs if glyph.size == size)
    fonts = Counter(glyph.font for glyph in glyphs if glyph.size > 0.75 * size)

    def mostly(pattern: re.Pattern[bytes]) -> bool:
        return sum(count for font, count in fonts.items() if pattern.search(font)) > 0.9 * fonts.total()

    is_monospaced = mostly(_MONOSPACED)
    cuts = [n for n, pair in enumerate(pairwise(glyphs), 1) if _is_parted(*pair, size, is_monospaced)]
    stretches = [glyphs[start:end] for start, end in pairwise([0, *cuts, len(glyphs)])]
    text = _text(glyphs, size, y)
    pieces = [Piece(some[0].left, some[-1].right, _text(some, size, y) if cuts else text) for some in stretches]
    return PdfLine(
        text,
        page,
        glyphs[0].left,
        glyphs[-1].right,
        y,
        size,
        mostly(_BOLD),
        is_monospaced,
        glyphs[0].upright,
        _shift(glyphs[0], size, y) > 0,
        tuple(piece for piece in pieces if piece.text) or (Piece(glyphs[0].left, glyphs[-1].right, text),),
    )


def _is_parted(before: _Glyph, glyph: _Glyph, size: float, is_monospaced: bool) -> bool:
    """Whether the gap before a glyph parts two cells. Columns of figures may stand closer than those of words."""
    if glyph.text[0].islower() and before.text[0].isalpha():  # Justified text has wide spaces too.
        return False
    gap = (glyph.left - before.right) / max(size, 1)
    return gap > (0.9 if is_monospaced else 0.38 if before.text[0].isdecimal() and glyph.text[0].isdecimal() else 0.55)


def _shift(glyph: _Glyph, size: float, y: float) -> int:
    """1 for a small glyph that is raised, and -1 for one that is lowered."""
    is_small = glyph.upright and glyph.size < 0.85 * size
    return is_small * ((glyph.y > y + 0.2 * size) - (glyph.y < y - 0.1 * size))


def _text(glyphs: list[_Glyph], size: float, y: float) -> str:
    groups = [(shift, list(group)) for shift, group in groupby(glyphs, key=lambda glyph: _shift(glyph, size, y))]
    texts = ["".join(glyph.text for glyph in group) for _, group in groups]
    text = ""
    for n, ((shift, group), piece) in enumerate(zip(groups, texts, strict=True)):
        after = texts[n + 1] if n + 1 < len(texts) else ""
        if shift <= 0 or (piece.isalpha() and after[:1].isalpha() and text[-1:].isalpha()):  # As in the LaTeX logo.
            text += piece
        elif (
            after
            and groups[n + 1][0] < 0
            and groups[n + 1][1][0].left < group[-1].right - 1
            and not text[-1:].isalpha()
        ):
            text += f"{' ' * text[-1:].isdecimal()}{piece.strip()}/"  # One figure stands over the other.
        else:
            space = WIDE_SPACE if _NOTE_MARK.fullmatch(piece) else " "
            text = text.rstrip() if text[-2:-1].isalnum() and group[0].left - groups[n - 1][1][-1].right < 1 else text
            text += raised(piece.rstrip()) + space * (piece[-1].isspace() and after[:1] not in (".", ",", ";", ")"))
    # Characters beyond the basic plane arrive as pairs of surrogates.
    text = settle_raised(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text).strip()


def _is_running_text(line: PdfLine) -> bool:
    return line.right - line.left > 11 * line.size and 2 * sum(map(str.isalpha, line.text)) > len(line.text)


def _stand_alone(left: list[PdfLine], right: list[PdfLine]) -> bool:
    """Whether a few lines on the left have nothing beside them, and so are no column."""
    is_few = len(left) + len(right) <= 3 or (len(left) <= 2 and not any(map(_is_running_text, left)))
    return is_few and not any(abs(one.y - other.y) < 0.9 * one.size for one in left for other in right)


def _continues_rows(side: list[PdfLine], other: list[PdfLine]) -> bool:
    """Whether one side of a gutter is cells that stand level with the lines on the other, as in one wide table."""
    rows = _rows(side)
    heights = {round(line.y) + slack for line in other for slack in (-1, 0, 1)}
    cells = [
        row
        for row in rows
        if not any(map(_is_running_text, row)) and (len(row) > 1 or not re.search(r"[^\W\d]{2}", row[0].text))
    ]
    unnamed = [row for row in cells if len(row) > 1 and not any(re.search(r"[^\W\d]", line.text) for line in row)]
    if sum(round(row[0].y) in heights for row in unnamed) >= max(3, 0.7 * len(unnamed)):
        return True
    level = sum(round(row[0].y) in heights for row in cells)
    return level > 1 and level >= 0.8 * len(cells) and len(cells) >= 0.6 * len(rows)


def _gutter(lines: list[PdfLine]) -> float | None:
    """The place that has the most lines of running text on both its sides."""
    long = [line for line in lines if _is_running_text(line)]
    lefts, rights = sorted(line.left for line in long), sorted(line.right for line in long)
    best = max(
        ((min(bisect_right(rights, x), len(lefts) - bisect_left(lefts, x)), -x) for x in lefts), default=(0, 0.0)
    )
    if best[0] < 2:
        return None
    # The best place may be an indented line's edge, a little right of the column's own.
    edge = -best[1]
    return min(x for x in lefts if edge - 15 <= x) - 3


def _rows(lines: list[PdfLine]) -> list[list[PdfLine]]:
    rows: list[list[PdfLine]] = []
    for line in sorted(lines, key=lambda line: -line.y):
        if rows and rows[-1][0].y - line.y < 0.4 * max(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _joined(row: list[PdfLine]) -> PdfLine:
    main = max(row, key=lambda line: len(line.text))
    parts = [row[0].text]
    for before, line in pairwise(row):
        is_pair = len(row) == 2 and re.search(r"[^\W\d]", line.text)  # Two years or figures are two cells.
        is_label = is_pair and re.fullmatch(r"[\dA-Z][\d.]{0,7}|\W", before.text)
        parts += [CELL_GAP if line.left - before.right > 1.3 * main.size and not is_label else WIDE_SPACE, line.text]
    bold = all(line.bold for line in row)
    pieces = tuple(piece for line in row for piece in line.pieces)
    left, right = row[0].left, row[-1].right
    return replace(main, text="".join(parts), left=left, right=right, bold=bold, marked=row[0].marked, pieces=pieces)


class Scans:
    """The pages of one file that are pictures of text, and what became of each."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._can_read = has_ocr()
        self._tried = 0
        self._done: list[int] = []
        self._blank: list[int] = []
        self._faint: list[int] = []
        self.unread: list[int] = []

    def read(self, page: PdfPage, number: int, lines: list[PdfLine]) -> list[PdfLine]:
        """The page's own lines, or those of its picture where it has next to none that can be read."""
        text = "".join(line.text for line in lines)
        if len(_UNMAPPED.findall(text)) > 0.3 * len(text):  # Its fonts do not say which letters they draw.
            lines, text = [], ""
        elif len(text) >= _FEW_LETTERS or not _is_pictured(page, has_text=len(text) >= 20):
            return lines
        if not self._can_read or self._tried >= self._most:
            self.unread.append(number)
            return lines
        self._tried += 1
        seen, illegible = _scanned_lines(page, number)
        if sum(len(line.text) for line in seen) <= 1.5 * len(text):
            self._blank += [number] * (len(text) < 20)
            return lines
        self._done.append(number)
        self._faint += [number] * bool(illegible)
        return seen

    def remarks(self) -> list[str]:
        mend = (
            f"OCR reads {self._most} pages of one file: split it."
            if self._can_read
            else "Install knowhen[ocr] and add it again."
        )
        notes = (
            (self.unread, f"Scanned, and not read: {{}}. {mend}"),
            (self._done, "Read by OCR, which can mistake a figure: {}."),
            (self._faint, "Some lines could not be made out on {}."),
            (self._blank, "OCR found no text in the pictures on {}."),
        )
        return [note.format(page_list(numbers)) for numbers, note in notes if numbers]


def _is_pictured(page: PdfPage, *, has_text: bool) -> bool:
    """Whether a page needs OCR.

    A scan may bear a stamp or a page number in real text, and letters may be drawn as outlines.
    """
    width, height = page.get_size()
    boxes = [picture.get_bounds() for picture in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]
    if has_text:
        return bool(sum((right - left) * (top - low) for left, low, right, top in boxes) > 0.5 * width * height)
    return bool(boxes) or bool(pdfium.FPDFPage_CountObjects(page.raw) > 200)


def _scanned_lines(page: PdfPage, number: int) -> tuple[list[PdfLine], int]:
    """The lines that could be made out, and how many could not. A page that lies sideways or upside down is turned."""
    import numpy

    scale = _PIXELS / max(*page.get_size(), 1)
    image = page.render(scale=scale, rev_byteorder=False).to_numpy()[:, :, :3]
    best: tuple[float, list[Any], int] = (-1, [], 0)
    for quarter in (0, 2, 1, 3):
        turned = numpy.ascontiguousarray(numpy.rot90(image, quarter))
        result = _engine()(turned, use_cls=False, text_score=0)
        found = list(zip(result.boxes, result.txts, result.scores, strict=True)) if result.txts else []
        if not found and not quarter:
            return [], 0
        legible = sum(len(text) * score for box, text, score in found if numpy.ptp(box[:, 0]) > numpy.ptp(box[:, 1]))
        if legible > best[0]:
            best = legible, found, len(turned)
        if legible > _SURE * sum(len(text) for _, text, _ in found):
            break
    _, found, height = best
    lines = [
        _scanned_line(box / scale, text, number, height / scale) for box, text, score in found if score >= _LEAST_SCORE
    ]
    usual = median(line.size for line in lines) if lines else 0
    for line in lines:  # A box is as tall as the letters that happen to be in it.
        line.size = round(usual if line.size < 1.4 * usual else line.size)
    return lines, sum(score < _LEAST_SCORE and len(text) > 3 for _, text, score in found)


def _scanned_line(box: Any, text: str, number: int, height: float) -> PdfLine:
    left, right = float(box[:, 0].min()), float(box[:, 0].max())
    size = _BOX_TO_FONT * float(box[3, 1] - box[0, 1])
    return PdfLine(
        text, number, left, right, height - float(box[:, 1].mean()), size, pieces=(Piece(left, right, text),)
    )


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
