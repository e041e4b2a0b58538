"""PowerPoint decks: each slide is a page, with its tables, charts, diagrams and speaker's notes."""

import io
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel
from pptx import Presentation

from research.documents import limits
from research.documents.formulas import formula_text, raised, settle_raised
from research.documents.metadata import split_authors
from research.documents.outline import Outline, TextBlock, page_list
from research.documents.packages import attribute, local_name, open_package, parse_xml
from research.documents.tables import SPAN, Cells, table_blocks
from research.documents.xlsx import format_number

_FURNITURE = ("dt", "ftr", "hdr", "sldNum", "sldImg")


def read_pptx(data: bytes) -> Outline:
    open_package(data).close()
    deck = Presentation(io.BytesIO(data))
    outline = Outline(authors=split_authors(deck.core_properties.author or ""))
    hidden: list[int] = []
    pictured: list[int] = []
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            hidden.append(number)
            continue
        blocks = sorted(_blocks(slide.shapes.element, slide.part), key=lambda block: block.kind != "heading")
        if all(block.kind == "heading" for block in blocks) and slide.element.find(".//{*}pic") is not None:
            pictured.append(number)
        if number == 1 and blocks and blocks[0].kind == "heading" and _is_cover(slide.element):
            outline.title = blocks.pop(0).text
        elif not blocks or blocks[0].kind != "heading":  # It must not stand under the slide before.
            blocks.insert(0, TextBlock("heading", "", 1))
        elif len(blocks) == 1 and len(blocks[0].text.split()) > 4:  # A statement that has the slide to itself.
            blocks = [TextBlock("heading", "", 1), TextBlock("prose", blocks[0].text)]
        if slide.has_notes_slide:
            notes = _blocks(slide.notes_slide.shapes.element, slide.notes_slide.part)
            blocks += [TextBlock("prose", note.text) for note in notes]
        for block in blocks:
            block.page = number
        outline.blocks += blocks
    outline.remarks += [f"Hidden, so not read: {page_list(hidden, 'slide')}."] if hidden else []
    outline.remarks += [f"Only pictures, so not read: {page_list(pictured, 'slide')}."] if pictured else []
    return outline


def _is_cover(slide: etree._Element) -> bool:
    return any(holder.get("type") in ("ctrTitle", "subTitle") for holder in slide.iter("{*}ph"))


def _blocks(group: etree._Element, part: Any) -> Iterator[TextBlock]:
    """python-pptx passes over the shapes that hold a formula, so the shapes are taken from its XML."""
    for shape in sorted(group, key=_position):
        holder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        role = "" if holder is None else holder.get("type", "body")
        if role in _FURNITURE or attribute(shape.find("*/{*}cNvPr"), "hidden") in ("1", "true"):
            continue
        match local_name(shape):
            case "grpSp":
                yield from _blocks(shape, part)
            case "AlternateContent":
                yield from _blocks(shape[0], part)
            case "graphicFrame":
                yield from _graphic(shape, part)
            case "sp" if role in ("title", "ctrTitle"):
                yield from (TextBlock("heading", text, 1) for text in [_text(shape)] if text)
            case "sp":
                for paragraph in shape.iter("{*}p"):
                    has_bullet = any(local_name(mark) in ("buChar", "buAutoNum") for mark in paragraph.iter())
                    is_item = has_bullet or (role == "body" and paragraph.find("{*}pPr/{*}buNone") is None)
                    yield from (TextBlock("list" if is_item else "prose", text) for text in [_text(paragraph)] if text)


def _position(shape: etree._Element) -> tuple[int, int]:
    """A shape's sort key: top to bottom in bands of half an inch, then left to right.

    A shape that the layout places comes first.
    """
    corner = next(shape.iter("{*}off"), None)
    return (0, 0) if corner is None else (int(corner.get("y", 0)) // 457_200, int(corner.get("x", 0)))


def _graphic(frame: etree._Element, part: Any) -> Iterator[TextBlock]:
    for table in frame.iter("{*}tbl"):
        rows: list[Cells] = []
        for row in table.iterfind("{*}tr"):
            cells: Cells = []
            for cell in row.iterfind("{*}tc"):
                is_below = cell.get("vMerge") and rows and len(cells) < len(rows[-1])
                cells.append(SPAN if cell.get("hMerge") else rows[-1][len(cells)][:200] if is_below else _text(cell))
            rows.append(cells)
        yield from table_blocks(rows, "usual" if attribute(table.find("{*}tblPr"), "firstRow") else "unknown")
    for chart in frame.iter("{*}chart"):
        yield from _chart(parse_xml(part.related_part(attribute(chart, "id")).blob))
    for diagram in frame.iter("{*}relIds"):
        points = parse_xml(part.related_part(attribute(diagram, "dm")).blob).iter("{*}pt")
        yield from (TextBlock("list", text) for text in map(_text, points) if text)


def _chart(chart: etree._Element) -> list[TextBlock]:
    """The values that the file keeps with a chart, one series to a column."""
    series = list(chart.iter("{*}ser"))
    if not series:
        return []
    title = chart.find("{*}chart/{*}title")
    names = ["", *(one.findtext("{*}tx//{*}v") or "" for one in series)]
    columns = [_points(series[0], "cat", "xVal"), *(_points(one, "val", "yVal") for one in series)]
    rows = [list(row) for row in zip_longest(*columns, fillvalue="")]
    return table_blocks(
        [names, *rows], "marked" if any(names) else "none", caption="" if title is None else _text(title)
    )


def _points(series: etree._Element, *names: str) -> list[str]:
    values: dict[int, str] = {}
    for data in (child for child in series if local_name(child) in names):
        code = data.findtext(".//{*}formatCode")
        for point in data.iter("{*}pt"):
            text = point.findtext("{*}v") or ""
            values.setdefault(int(point.get("idx", 0)), _value(text, code) if code else text)
    limits.check_cells(max(values, default=0))
    return [values.get(n, "") for n in range(max(values, default=-1) + 1)]


def _value(text: str, code: str) -> str:
    try:
        return from_excel(float(text)).date().isoformat() if is_date_format(code) else format_number(float(text), code)
    except (ValueError, AttributeError):  # Such as "#N/A", or a time of day.
        return text


def _text(element: etree._Element) -> str:
    return " ".join(settle_raised(_marked_text(element)).split())


def _marked_text(element: etree._Element) -> str:
    match local_name(element):
        case "r" | "fld":
            text, look = element.findtext("{*}t") or "", element.find("{*}rPr")
            if attribute(look, "strike") in ("sngStrike", "dblStrike"):
                return ""
            return raised(text) if attribute(look, "baseline")[:1] not in ("", "0", "-") else text
        case "oMath":
            return formula_text(element)
        case "Fallback":
            return ""
        case name:
            return "".join(map(_marked_text, element)) + " " * (name in ("p", "br"))
