"""OpenDocument text, spreadsheets and slides, by way of HTML."""

import re
import zipfile
from copy import deepcopy

from lxml import etree
from lxml.html import Element, HtmlElement

from kg.errors import DocumentError
from research.documents import limits
from research.documents.formulas import formula_text
from research.documents.html_blocks import html_blocks, inner_text, translate
from research.documents.metadata import split_authors
from research.documents.outline import Outline, TextBlock
from research.documents.packages import attribute, local_name, open_package, parse_xml, read_part
from research.documents.tables import SPAN, Cells, named_sheet

_UNREAD = frozenset(
    """annotation tracked-changes note-citation table-of-content alphabetical-index illustration-index table-index
    title desc image forms covered-table-cell hidden-text number binary-data""".split()
)
_TAGS = {"list": "ul", "list-item": "li", "table": "table", "table-header-rows": "thead", "table-rows": "tbody"}
_TAGS |= {"table-row": "tr", "text-box": "div", "custom-shape": "div", "notes": "div"}
_SPACES = ("s", "tab", "line-break")
_FURNITURE = ("footer", "header", "date-time", "page-number")


def read_opendocument(data: bytes) -> Outline:
    with open_package(data) as archive:
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in read_part(archive, "META-INF/manifest.xml"):
            raise DocumentError("It has a password: save a copy without one.")
        content, *others = (
            parse_xml(read_part(archive, name)) for name in ("content.xml", "styles.xml", "meta.xml") if name in names
        )
        reader = _OpenDocumentReader(archive, [*others, content])
        body = content.find("{*}body")[0]
        outline = Outline()
        match local_name(body):
            case "spreadsheet":
                for sheet in body.iterfind("{*}table"):
                    if reader.look(sheet).get("display") == "false":
                        outline.remarks.append(f"The hidden sheet {attribute(sheet, 'name')} was not read.")
                    else:
                        outline.blocks += named_sheet(attribute(sheet, "name"), reader.rows(sheet))
            case "presentation" | "drawing":
                for number, slide in enumerate(body.iterfind("{*}page"), 1):
                    if reader.look(slide).get("visibility") == "hidden":
                        outline.remarks.append(f"Hidden, so not read: slide {number}.")
                    else:
                        outline.blocks += _slide(reader.blocks(slide), number)
            case _:
                outline.blocks = reader.blocks(body)
    about = {local_name(field): field.text or "" for part in others for field in part.iterfind("{*}meta/*")}
    outline.title = reader.title or about.get("title")
    outline.authors = split_authors(about.get("initial-creator") or about.get("creator", ""))
    return outline


def _slide(blocks: list[TextBlock], number: int) -> list[TextBlock]:
    blocks.sort(key=lambda block: block.kind != "heading")
    if not blocks or blocks[0].kind != "heading":
        blocks.insert(0, TextBlock("heading", "", 1))
    for block in blocks:
        block.page = number
    return blocks


class _OpenDocumentReader:
    def __init__(self, archive: zipfile.ZipFile, parts: list[etree._Element]) -> None:
        self.archive = archive
        self.title = ""
        self.cells = 0
        self.styles: dict[str, dict[str, str]] = {}
        for style in (style for part in parts for style in part.iter("{*}style")):
            own = {str(key).rpartition("}")[2]: str(value) for one in style for key, value in one.items()}
            own |= {"parent": attribute(style, "parent-style-name")}
            self.styles[attribute(style, "name")] = self.styles.get(own["parent"], {}) | own

    def look(self, element: etree._Element) -> dict[str, str]:
        return self.styles.get(attribute(element, "style-name"), {})

    def blocks(self, element: etree._Element) -> list[TextBlock]:
        for cell in list(element.iter("{*}table-cell")):  # Equal neighbours are stored once.
            for _ in range(min(_count(cell, "number-columns-repeated"), limits.SPAN) - 1):
                limits.check_cells(cells := self.cells + sum(1 for _ in cell.iter()))
                self.cells = cells
                cell.addnext(deepcopy(cell))
        return html_blocks(translate(element, self._rule))

    def rows(self, sheet: etree._Element) -> list[Cells]:
        rows: list[Cells] = []
        above: dict[int, tuple[str, int]] = {}
        """By column, the text of a cell that is merged downwards, and the last row that it spans."""
        for row in sheet.iter("{*}table-row"):
            cells: Cells = []
            gap = covered = 0
            for cell in row:
                text, times = self._cell(cell), _count(cell, "number-columns-repeated")
                if local_name(cell) == "covered-table-cell":
                    spanning, last = above.get(len(cells) + gap, ("", -1))
                    text = SPAN if covered > 0 else spanning if last >= len(rows) else ""
                    covered -= times
                elif text:
                    covered = _count(cell, "number-columns-spanned") - 1
                    above[len(cells) + gap] = text[:200], len(rows) + _count(cell, "number-rows-spanned") - 1
                if text:  # The empty cells that fill a row to the sheet's edge are never made.
                    limits.check_cells(self.cells + len(cells) + gap + times)
                    cells += [""] * gap + [text] * times
                gap = 0 if text else gap + times
            times = _count(row, "number-rows-repeated") if cells else 1
            self.cells += len(cells) * times
            limits.check_cells(self.cells)
            rows += [cells] * times
        return rows

    def _cell(self, cell: etree._Element) -> str:
        if not len(cell) or _is_struck(self.look(cell)) or "error" in cell.values():
            return ""
        if day := attribute(cell, "date-value"):  # As shown, it may be ambiguous.
            return day.removesuffix("T00:00:00").replace("T", " ")[:16]
        if len(cell) == 1 and not len(cell[0]) and local_name(cell[0]) == "p":
            return cell[0].text or ""
        return inner_text(translate(cell, self._rule))

    def _rule(self, element: etree._Element) -> HtmlElement | str | None:
        name, look = local_name(element), self.look(element)
        if name in _UNREAD or attribute(element, "class") in _FURNITURE:
            return None
        if name in ("span", "p", "h", "a") and _is_struck(look):
            return None
        match name:
            case "h":
                return Element(f"h{min(_count(element, 'outline-level'), 6)}")
            case "p" if "Title" in (attribute(element, "style-name"), look.get("parent")) and not self.title:
                self.title = inner_text(translate(element, self._rule))
                return Element("p")
            case "frame" if attribute(element, "class") == "title":
                return Element("h1")
            case "table-cell":
                spans = {"colspan": "number-columns-spanned", "rowspan": "number-rows-spanned"}
                return Element("td", {key: str(_count(element, own)) for key, own in spans.items()})
            case "note":
                return Element("span", {"class": "footnote"})
            case "bibliography":
                return Element("div", {"class": "references"})
            case "math":
                return formula_text(element)
            case "object" if folder := attribute(element, "href").removeprefix("./").rstrip("/"):
                part = f"{folder}/content.xml"
                inner = parse_xml(read_part(self.archive, part)) if part in self.archive.NameToInfo else None
                return formula_text(inner) if inner is not None and local_name(inner) == "math" else None
            case "span" if re.match(r"super|[1-9]", look.get("text-position", "")):
                return Element("sup")
            case "span" if look.get("font-weight") == "bold":
                return Element("b")
        if name == "p" and element.getparent().tag.endswith("table-cell") and look.get("font-weight") == "bold":
            return Element("b")
        return " " if name in _SPACES else Element("p" if name == "p" else _TAGS.get(name, "span"))


def _is_struck(look: dict[str, str]) -> bool:
    return look.get("text-line-through-style", "none") != "none" or look.get("display") == "none"


def _count(element: etree._Element, name: str) -> int:
    return max(int(value), 1) if (value := attribute(element, name)).isdecimal() else 1
