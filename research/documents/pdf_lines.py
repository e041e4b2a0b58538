"""The characters of a PDF page, gathered into lines and put in reading order."""

import ctypes
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from math import hypot

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage

_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|[.-]b$", re.IGNORECASE)
_MONOSPACED = re.compile(rb"mono|courier|consol|cmtt|sftt|menlo", re.IGNORECASE)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_COMBINING = dict(zip("¨´ˆ˜ˇ¸˘˚", "\u0308\u0301\u0302\u0303\u030c\u0327\u0306\u030a", strict=True))
_NOTE_MARK = re.compile(r"[^a-zA-Z™®]+")
CELL_GAP = "\t"
WIDE_SPACE = "\u2002"
"""Stands for a wide space or a footnote mark, which is all that parts the names of a byline."""


@dataclass(slots=True)
class Line:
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


def page_lines(page: PdfPage, number: int) -> list[Line]:
    """Stretches of text in the order in which they were drawn. A wide gap ends one."""
    runs: list[_Run] = []
    for glyph in _with_accents(_glyphs(page)):
        if not runs or not runs[-1].takes(glyph):
            runs.append(_Run(glyph))
        elif (last := runs[-1].glyphs[-1]).text.endswith(" ") and glyph.left - last.right > 0.6 * glyph.size:
            last.text = last.text[:-1] + WIDE_SPACE
        runs[-1].glyphs.append(glyph)
        if glyph.size > runs[-1].anchor.size:
            runs[-1].anchor = glyph
    return [line for run in runs if (line := _line(run.glyphs, number)).text]


def reading_order(lines: list[Line], depth: int = 0) -> list[Line]:
    """Column by column, within the bands that lines across the columns mark off."""
    gutter = _gutter(lines) if depth < 3 else None
    rows = _rows(lines)
    if gutter is None:
        return [_joined(row) for row in rows]
    ordered: list[Line] = []
    band: list[Line] = []
    for row in [*rows, []]:
        if row and not any(line.left < gutter - 2 and line.right > gutter + 2 for line in row):
            band += row
            continue
        if any(_is_running_text(line) and (line.text.count(" ") > 4 or not line.text.isascii()) for line in band):
            ordered += reading_order([line for line in band if line.left < gutter - 2], depth + 1)
            ordered += reading_order([line for line in band if line.left >= gutter - 2], depth + 1)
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
        letter = "-" if code in (2, 0xAD, 0xFFFE) else chr(code) if 0 < code < 0x110000 else "\ufffd"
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


def _with_accents(glyphs: list[_Glyph]) -> list[_Glyph]:
    """TeX draws an accent as a glyph of its own, which may arrive words away from the letter that it stands over."""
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


def _line(glyphs: list[_Glyph], page: int) -> Line:
    sizes = Counter(glyph.size for glyph in glyphs)
    size = max(size for size, count in sizes.items() if count >= min(len(glyphs) / 8, max(sizes.values())))
    y = next(glyph.y for glyph in glyphs if glyph.size == size)
    fonts = Counter(glyph.font for glyph in glyphs if glyph.size > 0.75 * size)

    def mostly(pattern: re.Pattern[bytes]) -> bool:
        return sum(count for font, count in fonts.items() if pattern.search(font)) > 0.9 * fonts.total()

    def is_raised(glyph: _Glyph) -> bool:
        return glyph.upright and glyph.size < 0.85 * size and glyph.y > y + 0.2 * size

    text = ""
    for raised, group in groupby(glyphs, key=is_raised):
        piece = "".join(glyph.text for glyph in group)
        text += _raised(text, piece) if raised else piece
    # Characters beyond the basic plane arrive as pairs of surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    edges = glyphs[0].left, glyphs[-1].right
    return Line(
        text.strip(), page, *edges, y, size, mostly(_BOLD), mostly(_MONOSPACED), glyphs[0].upright, is_raised(glyphs[0])
    )


def _raised(before: str, piece: str) -> str:
    """A power keeps a caret, as in 10^6 and km^2. A footnote mark vanishes."""
    has_base = re.search(r"(?:\d|\b[^\W\d]{1,2})$", before[-4:]) and not re.search(r"\b(?:19|20)\d\d$", before[-5:])
    if has_base and re.fullmatch(r"[−-]?\d+", piece.strip()):
        return f"^{piece}"
    return WIDE_SPACE * piece[-1].isspace() if _NOTE_MARK.fullmatch(piece) else piece


def _is_running_text(line: Line) -> bool:
    return line.right - line.left > 11 * line.size


def _gutter(lines: list[Line]) -> float | None:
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


def _rows(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: -line.y):
        if rows and rows[-1][0].y - line.y < 0.4 * max(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _joined(row: list[Line]) -> Line:
    main = max(row, key=lambda line: len(line.text))
    parts = [row[0].text]
    for before, line in pairwise(row):
        is_label = before is row[0] and len(row) == 2 and re.fullmatch(r"[\dA-Z][\d.]{0,7}|\W", before.text)
        parts += [CELL_GAP if line.left - before.right > 1.3 * main.size and not is_label else WIDE_SPACE, line.text]
    bold = all(line.bold for line in row)
    return replace(main, text="".join(parts), left=row[0].left, right=row[-1].right, bold=bold, marked=row[0].marked)
