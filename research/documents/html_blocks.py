"""An HTML tree as blocks."""

import re
from dataclasses import dataclass

from lxml.html import HtmlElement

from kg.records import PassageKind
from research.documents.outline import Block, table_blocks

_UNREAD = frozenset(
    """head script style noscript template svg iframe object button select textarea nav aside footer dialog rt
    annotation""".split()
)
_UNREAD_ROLES = frozenset("navigation banner contentinfo complementary search dialog doc-noteref".split())
_UNREAD_CLASSES = frozenset("headerlink mw-editsection sr-only screen-reader-text visually-hidden footnote-ref".split())
_REFERENCE_CLASSES = frozenset("references reflist footnotes bibliography ltx_bibliography ref-list".split())
_BLOCKS = frozenset(
    """address article blockquote body caption center dd details div dl dt fieldset figcaption figure form header hr
    li main ol p section summary table td th tr ul pre h1 h2 h3 h4 h5 h6""".split()
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_NOTE_MARK = re.compile(r"\s*(?:\[[^\]]{1,30}\]\s*)+")
_WIDEST_SPAN = 50


def html_blocks(root: HtmlElement) -> list[Block]:
    walker = _Walker()
    walker.walk(root, "prose")
    walker.flush("prose")
    return walker.blocks


class _Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.pending: list[str] = []

    def flush(self, kind: PassageKind) -> None:
        text = "".join(self.pending)
        self.pending.clear()
        if text.strip():
            self.blocks.append(Block(kind, " ".join(text.split())))

    def walk(self, element: HtmlElement, kind: PassageKind) -> None:
        tag = element.tag
        if _is_unread(element):
            return
        if tag == "br":
            if element.getnext() is not None and element.getnext().tag == "br" and not (element.tail or "").strip():
                self.flush(kind)
            self.pending.append(" ")
        elif tag in ("code", "kbd", "tt", "samp"):
            code = element.text_content()
            self.pending.append(f"`{code.strip()}`" if code.strip() and "`" not in code else code)
        elif tag == "sup":
            text = element.text_content()
            if not (_NOTE_MARK.fullmatch(text) or element.find(".//a") is not None or element.getparent().tag == "a"):
                self.pending.append(text if text.isalpha() else f"^{text}")
        elif tag in _BLOCKS:
            self.flush(kind)
            self._block(element, kind)
        else:
            self._children(element, kind)

    def _children(self, element: HtmlElement, kind: PassageKind) -> None:
        self.pending.append(element.text or "")
        for child in element:
            self.walk(child, kind)
            self.pending.append(child.tail or "")

    def _block(self, element: HtmlElement, kind: PassageKind) -> None:
        tag = element.tag
        if tag == "pre":
            self.blocks.append(Block("code", element.text_content()))
        elif re.fullmatch(r"h\d", tag):
            self.blocks.append(Block("heading", _inner_text(element).rstrip(" #¶"), int(tag[1])))
        elif tag == "table" and _holds_data(element):
            self.blocks += (Block(kind, _inner_text(caption)) for caption in element.iterfind("caption"))
            self.blocks += _table(element)
        else:
            if _REFERENCE_CLASSES.intersection(element.get("class", "").split()):
                kind = "references"
            elif tag in ("li", "dd") and kind == "prose":
                kind = "list"
            self._children(element, kind)
            self.flush(kind)


def _is_unread(element: HtmlElement) -> bool:
    if not isinstance(element.tag, str) or element.tag in _UNREAD:
        return True
    return bool(element.keys()) and bool(
        (element.get("hidden") not in (None, "until-found"))
        or element.get("role") in _UNREAD_ROLES
        or (element.tag != "body" and _HIDDEN.search(element.get("style", "")))
        or _UNREAD_CLASSES.intersection(element.get("class", "").split())
    )


def _inner_text(element: HtmlElement) -> str:
    walker = _Walker()
    walker._children(element, "prose")
    walker.flush("prose")
    return " ".join(block.text for block in walker.blocks)


def _holds_data(table: HtmlElement) -> bool:
    """As against a table that lays out the page."""
    if table.get("role") == "presentation" or next(table.iterdescendants("h1", "h2", "h3", "pre"), None) is not None:
        return False
    has_header = table.find("tr/th") is not None or table.find("*/tr/th") is not None
    return has_header or (
        table.find(".//table") is None
        and len(table.findall(".//td")) > 3
        and all(len(cell.text_content()) < 600 for cell in table.iter("td"))
    )


@dataclass(slots=True)
class _Spanning:
    text: str
    rows_left: int


def _table(table: HtmlElement) -> list[Block]:
    rows = table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
    above: dict[int, _Spanning] = {}
    lines: list[list[str]] = []
    for row in rows:
        cells: list[str] = []
        for cell in [*row.iterchildren("td", "th"), None]:
            # A cell that spans rows holds for each of them.
            while (spanning := above.get(len(cells))) and spanning.rows_left:
                spanning.rows_left -= 1
                cells.append(spanning.text)
            if cell is not None:
                text = _inner_text(cell)
                above[len(cells)] = _Spanning(text[:200], _span(cell, "rowspan") - 1)
                cells += [text, *[""] * (_span(cell, "colspan") - 1)]
        lines.append(cells)
    names_rows = all(row.find("th") is not None for row in rows[1:3]) and len(lines) > 1 and len(lines[1]) == 2
    return table_blocks(lines, header=not names_rows)


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "")
    return min(int(value), _WIDEST_SPAN) if re.fullmatch(r"[1-9]\d{0,3}", value) else 1
