"""Word documents, streamed from their XML."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from kg.errors import DocumentError
from research.documents import limits
from research.documents.metadata import split_authors
from research.documents.outline import Block, Outline, field_blocks, parse_fields, table_blocks

_MARKS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, formatting, and the second copy of a text box that is kept for old programs.
_UNREAD = frozenset("del moveFrom pPr Fallback rt".split())
_STYLE_KINDS = re.compile(
    r"(?P<boilerplate>toc )|(?P<references>bibliography)|(?P<code>.*(?:code|preformatted))|(?P<list>list)"
)
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, etree.LxmlError)


@dataclass(frozen=True, slots=True)
class _Style:
    name: str = ""
    outline_level: str = ""
    numbered: bool = False


def read_docx(data: bytes) -> Outline:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read_archive(archive)
    except _FAULTS as error:
        raise DocumentError("The DOCX file is truncated or damaged: get another copy, or save it again.") from error


def _read_archive(archive: zipfile.ZipFile) -> Outline:
    body = next((name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name)), None)
    if not body:
        raise DocumentError("It is a ZIP archive but no Word document: unpack it, or save it as DOCX or PDF.")
    styles = {
        _attribute(style, "styleId"): _Style(
            _setting(style, "{*}name").lower(),
            _setting(style, "{*}pPr/{*}outlineLvl"),
            _setting(style, "{*}pPr/{*}numPr/{*}numId") not in ("", "0"),
        )
        for style in _elements(archive, "word/styles.xml", "style")
    }
    blocks: list[Block] = []
    for element in _elements(archive, body, "p", "tbl"):
        blocks += _table(element) if _name(element) == "tbl" else _paragraph(element, styles)
    for part in ("footnote", "endnote"):
        blocks += (Block("references", _text(note)) for note in _elements(archive, f"word/{part}s.xml", part))
    limits.check_size(sum(len(block.text) for block in blocks), limits.TEXT_BYTES, "Its text")
    core = {_name(field): field.text or "" for field in _elements(archive, "docProps/core.xml", "title", "creator")}
    # The title on the page wins: the one in the properties is often left over from a template.
    at = next((n for n, block in enumerate(blocks[:5]) if block.kind == "heading" and block.level == 0), None)
    title = core.get("title") if at is None or len(blocks) == 1 else blocks.pop(at).text
    return Outline(blocks, title, split_authors(core.get("creator", "")))


def _elements(archive: zipfile.ZipFile, part: str, *names: str) -> Iterator[etree._Element]:
    """The outermost elements of these names, each freed once it was used."""
    if part not in archive.namelist():
        return
    limits.check_size(archive.getinfo(part).file_size, limits.FILE_BYTES, "Unpacked, the file")
    with archive.open(part) as xml:
        depth = 0
        tags = [f"{{*}}{name}" for name in names]
        for event, element in etree.iterparse(xml, ("start", "end"), tag=tags, resolve_entities=False, huge_tree=False):
            depth += 1 if event == "start" else -1
            if depth == 0:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _paragraph(paragraph: etree._Element, styles: dict[str, _Style]) -> list[Block]:
    text = _text(paragraph).strip()
    if not text:
        return []
    style = styles.get(_setting(paragraph, "{*}pPr/{*}pStyle"), _Style())
    level = _setting(paragraph, "{*}pPr/{*}outlineLvl") or style.outline_level
    if style.name == "title":
        return [Block("heading", text, 0)]
    if heading := re.fullmatch(r"heading (\d)", style.name):
        return [Block("heading", text, int(heading[1]))]
    if re.fullmatch("[0-8]", level) and len(text) < 200:
        return [Block("heading", text, int(level) + 1)]
    numbering = _setting(paragraph, "{*}pPr/{*}numPr/{*}numId")
    match (kind := _STYLE_KINDS.match(style.name)) and kind.lastgroup:
        case "boilerplate" | "references" | "code" as name:
            return [Block(name, text)]
        case name if numbering != "0" and (name or numbering or style.numbered):
            return [Block("list", text)]
    fields = parse_fields(text.split("\n"))
    if (
        fields
        and style.name != "caption"
        and all(0 < len(value) < 80 and not value.endswith(".") for _, value in fields)
    ):
        return field_blocks(fields)
    return [Block("prose", text)]


def _table(table: etree._Element) -> list[Block]:
    rows: list[list[str]] = []
    for row in table.iterfind("{*}tr"):
        cells = _blanks(_setting(row, "{*}trPr/{*}gridBefore"))
        for cell in row.xpath("*[local-name()='tc'] | *[local-name()='sdt']/*/*[local-name()='tc']"):
            merged = cell.find("{*}tcPr/{*}vMerge")
            runs_on = merged is not None and _attribute(merged, "val") != "restart"
            # A cell that is merged downwards holds for each row that it spans.
            cells.append(rows[-1][len(cells)][:200] if runs_on and rows and len(cells) < len(rows[-1]) else _text(cell))
            cells += _blanks(_setting(cell, "{*}tcPr/{*}gridSpan"))[1:]
        rows.append(cells)
    if all(len(row) == 1 for row in rows):  # A box around text.
        return [Block("prose", line) for row in rows for line in row[0].split("\n")]
    return table_blocks(rows)


def _blanks(count: str) -> list[str]:
    return [""] * (int(count) if re.fullmatch(r"\d\d?", count) else 0)


def _text(element: etree._Element) -> str:
    name = _name(element)
    if name == "t":
        return element.text or ""
    if name in _UNREAD or (name == "r" and element.find("{*}rPr/{*}vanish") is not None):
        return ""
    text = _MARKS.get(name) or "".join(map(_text, element))
    if name == "r" and text.isdecimal() and _setting(element, "{*}rPr/{*}vertAlign") == "superscript":
        return "^" + text
    return f"\n{text}" if name == "p" else text


def _name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _attribute(element: etree._Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _setting(element: etree._Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else _attribute(found, "val")
