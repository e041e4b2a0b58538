"""Word documents, streamed from their XML."""

import re
import zipfile
from dataclasses import dataclass

from lxml import etree

from research.documents import limits
from research.documents.formulas import formula_text, raised, settle_raised
from research.documents.metadata import split_authors
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields
from research.documents.packages import attribute, local_name, open_package, streamed
from research.documents.tables import SPAN, table_blocks

_MARKS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, formatting, and the second copy of a text box that is kept for old programs.
_UNREAD = frozenset("del moveFrom pPr Fallback rt".split())
_STYLE_KINDS = re.compile(
    r"(?P<boilerplate>toc )|(?P<references>bibliography)|(?P<code>.*(?:code|preformatted))|(?P<list>list)"
)
_STRUCK = ("strike", "dstrike", "vanish")
# What Word's Symbol font draws for these codes.
_SYMBOLS = {
    "B1": "±",
    "B4": "×",
    "B0": "°",
    "A3": "≤",
    "B3": "≥",
    "BB": "≈",
    "2D": "−",
    "6D": "µ",
    "61": "α",
    "62": "β",
}


@dataclass(frozen=True, slots=True)
class _Style:
    name: str = ""
    outline_level: str = ""
    numbered: bool = False
    struck: bool = False
    raised: bool = False


def read_docx(data: bytes) -> Outline:
    with open_package(data, limits.FILE_BYTES) as archive:
        reader = _DocxReader(archive)
        body = next(name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
        blocks = [block for element in streamed(archive, body, "p", "tbl") for block in reader.blocks(element)]
        properties = streamed(archive, "docProps/core.xml", "title", "creator")
        core = {local_name(field): field.text or "" for field in properties}
    limits.check_size(sum(len(block.text) for block in blocks), limits.TEXT_BYTES, "Its text")
    # The title on the page wins: the one in the properties is often left over from a template.
    at = next((n for n, block in enumerate(blocks[:5]) if block.kind == "heading" and block.level == 0), None)
    title = core.get("title") if at is None or len(blocks) == 1 else blocks.pop(at).text
    return Outline(blocks, title, split_authors(core.get("creator", "")))


class _DocxReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.styles = {
            attribute(style, "styleId"): _Style(
                _setting(style, "{*}name").lower(),
                _setting(style, "{*}pPr/{*}outlineLvl"),
                _setting(style, "{*}pPr/{*}numPr/{*}numId") not in ("", "0"),
                any(_switch(style, name) for name in _STRUCK),
                _setting(style, "{*}rPr/{*}vertAlign") == "superscript",
            )
            for style in streamed(archive, "word/styles.xml", "style")
        }
        self.open_boxes = _open_boxes(archive)
        self.aside: list[TextBlock] = []
        self.notes: dict[tuple[str, str], str] = {}
        for part in ("footnote", "endnote"):
            for note in streamed(archive, f"word/{part}s.xml", part):
                self.notes[f"{part}Reference", attribute(note, "id")] = self.text(note)

    def blocks(self, element: etree._Element) -> list[TextBlock]:
        """The blocks of a paragraph or a table, and then those of its footnotes and text boxes."""
        blocks = self._table(element) if local_name(element) == "tbl" else self._paragraph(element)
        aside, self.aside = self.aside, []
        return blocks + aside

    def text(self, element: etree._Element) -> str:
        return settle_raised(self._text(element, _Style())).strip()

    def _paragraph(self, paragraph: etree._Element) -> list[TextBlock]:
        text = self.text(paragraph)
        if not text:
            return []
        style = self._style(paragraph, "{*}pPr/{*}pStyle")
        level = _setting(paragraph, "{*}pPr/{*}outlineLvl") or style.outline_level
        if style.name == "title":
            return [TextBlock("heading", text, 0)]
        if heading := re.fullmatch(r"heading (\d)", style.name):
            return [TextBlock("heading", text, int(heading[1]))]
        if re.fullmatch("[0-8]", level) and len(text) < 200:
            return [TextBlock("heading", text, int(level) + 1)]
        numbering = _setting(paragraph, "{*}pPr/{*}numPr/{*}numId")
        if (numbering, _setting(paragraph, "{*}pPr/{*}numPr/{*}ilvl") or "0") in self.open_boxes:
            return [TextBlock("list", f"☐ {text}")]
        match (kind := _STYLE_KINDS.match(style.name)) and kind.lastgroup:
            case "boilerplate" | "references" | "code" as name:
                return [TextBlock(name, text)]
            case name if numbering != "0" and (name or numbering or style.numbered):
                return [TextBlock("list", text)]
        fields = parse_fields(text.split("\n"))
        is_terse = all(0 < len(value) < 80 and not value.endswith(".") for _, value in fields)
        is_caption = style.name == "caption" or re.match(r"Tab\w* \d", text)
        return field_blocks(fields) if fields and is_terse and not is_caption else [TextBlock("prose", text)]

    def _table(self, table: etree._Element) -> list[TextBlock]:
        rows: list[list[str]] = []
        marked: list[bool] = []
        for row in table.xpath("*[local-name()='tr'] | *[local-name()='sdt']/*/*[local-name()='tr']"):
            if row.find("{*}trPr/{*}del") is not None:
                continue
            cells = [""] * _count(row, "{*}trPr/{*}gridBefore")
            for cell in row.xpath("*[local-name()='tc'] | *[local-name()='sdt']/*/*[local-name()='tc']"):
                merged = cell.find("{*}tcPr/{*}vMerge")
                runs_on = merged is not None and attribute(merged, "val") != "restart"
                # A cell that is merged downwards holds for each row that it spans.
                is_below = runs_on and rows and len(cells) < len(rows[-1])
                cells.append(rows[-1][len(cells)][:200] if is_below else self.text(cell))
                cells += [SPAN] * (_count(cell, "{*}tcPr/{*}gridSpan") - 1)
            rows.append(cells)
            marked.append(len(rows) < 3 and _is_header(row))
        if all(len(row) == 1 for row in rows):  # A box around text.
            return [TextBlock("prose", line) for row in rows for line in row[0].split("\n")]
        is_styled = _setting(table, "{*}tblPr/{*}tblStyle") not in ("", "TableGrid", "TableNormal")
        return table_blocks(rows, "marked" if marked[0] else "usual" if is_styled else "unknown")

    def _text(self, element: etree._Element, around: _Style) -> str:
        name = local_name(element)
        match name:
            case "t":
                return element.text or ""
            case "oMath":
                return f" {formula_text(element)} " if _follows_digit(element) else formula_text(element)
            case "sym":
                is_symbol = attribute(element, "font") == "Symbol"
                return _SYMBOLS.get(attribute(element, "char")[-2:].upper(), "") if is_symbol else ""
            case "checkBox":
                states = [attribute(child, "val") for child in element if local_name(child) in ("default", "checked")]
                return "☐ " if not states or states[-1] in ("0", "false") else "☑ "
            case "footnoteReference" | "endnoteReference":
                self.aside.append(TextBlock("note", self.notes.pop((name, attribute(element, "id")), "")))
                return ""
            case "txbxContent":
                earlier, self.aside = self.aside, []
                inner = [child for child in element if local_name(child) in ("p", "tbl", "sdt")]
                self.aside = earlier + [block for child in inner for block in self.blocks(child)]
                return ""
            case "p":
                around = self._style(element, "{*}pPr/{*}pStyle")
            case "r":
                return self._run(element, around)
        if name in _UNREAD:
            return ""
        text = _MARKS.get(name) or "".join(self._text(child, around) for child in element)
        return f"\n{text}" if name == "p" else f"{text} " if name == "tc" else text

    def _run(self, run: etree._Element, around: _Style) -> str:
        is_plain = run.find("{*}rPr") is None
        style = _Style() if is_plain else self._style(run, "{*}rPr/{*}rStyle")
        own = [] if is_plain else [switch for name in _STRUCK if (switch := _switch(run, name)) is not None]
        if any(own) or (not own and (style.struck or around.struck)):
            return ""
        text = "".join(self._text(child, around) for child in run if local_name(child) != "rPr")
        if style.name.endswith("note reference"):
            return ""
        is_raised = not is_plain and (style.raised or _setting(run, "{*}rPr/{*}vertAlign") == "superscript")
        return raised(text) if is_raised else text

    def _style(self, element: etree._Element, path: str) -> _Style:
        return self.styles.get(_setting(element, path), _Style())


def _open_boxes(archive: zipfile.ZipFile) -> set[tuple[str, str]]:
    """The lists, by id and level, whose bullet is an unticked box."""
    levels: dict[str, list[str]] = {}
    found: set[tuple[str, str]] = set()
    for one in streamed(archive, "word/numbering.xml", "abstractNum", "num"):
        if local_name(one) == "abstractNum":
            boxed = (level for level in one.iter("{*}lvl") if _setting(level, "{*}lvlText") == "☐")
            levels[attribute(one, "abstractNumId")] = [attribute(level, "ilvl") for level in boxed]
        else:
            found |= {(attribute(one, "numId"), level) for level in levels.get(_setting(one, "{*}abstractNumId"), ())}
    return found


def _follows_digit(formula: etree._Element) -> bool:
    before = formula.getprevious()
    return before is not None and "".join(before.itertext())[-1:].isdecimal()


def _is_header(row: etree._Element) -> bool:
    runs = [run for run in row.iter("{*}r") if (run.findtext("{*}t") or "").strip()]
    return row.find("{*}trPr/{*}tblHeader") is not None or (bool(runs) and all(_switch(run, "b") for run in runs))


def _switch(element: etree._Element, name: str) -> bool | None:
    """Whether a property of a run or a style is on, or None if it is not set there."""
    found = element.find(f"{{*}}rPr/{{*}}{name}")
    return None if found is None else attribute(found, "val") not in ("0", "false", "off")


def _count(element: etree._Element, path: str) -> int:
    return int(count) if re.fullmatch(r"\d\d?", count := _setting(element, path)) else 0


def _setting(element: etree._Element, path: str) -> str:
    return attribute(element.find(path), "val")
