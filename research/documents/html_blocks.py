"""An HTML tree as blocks. Other XML formats are first translated into such a tree."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from lxml import etree
from lxml.html import Element, HtmlElement, HTMLParser, document_fromstring

from kg.errors import DocumentError
from kg.records import Hyperlink
from research.documents import limits
from research.documents.formulas import formula_text, raised, settle_raised
from research.documents.outline import BlockKind, TextBlock
from research.documents.tables import SPAN, Header, table_blocks

_UNREAD = frozenset(
    """head script style noscript template svg iframe object button select textarea nav aside footer dialog rt
    annotation""".split()
)
_UNREAD_ROLES = frozenset(
    "navigation banner contentinfo complementary search dialog doc-noteref doc-backlink doc-pagebreak".split()
)
_UNREAD_CLASSES = frozenset(
    """headerlink mw-editsection sr-only screen-reader-text visually-hidden footnote-ref footnote-reference noteref
    footnote-back footnote-backref reversefootnote mw-cite-backlink katex-html ltx_note_mark pagebreak""".split()
)
_REFERENCE_CLASSES = frozenset("references reflist bibliography ltx_bibliography ref-list doc-bibliography".split())
_NOTE_CLASSES = frozenset(
    "footnotes footnote footnote-list endnotes endnote rearnote doc-endnotes doc-endnote doc-footnote".split()
)
_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure form header
    hr li main ol p section summary table td th tr ul pre h1 h2 h3 h4 h5 h6""".split()
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_STRUCK_RULE = re.compile(r"(?:^|(?<=[},]))\s*+\w*+\.([\w-]++)\s*+\{[^{}]{0,500}line-through")
_NOTE_MARK = re.compile(r"\s*+(?:\[[^\]]{1,30}\]\s*+)+")


def parse_html(text: str, styles: str = "") -> HtmlElement:
    """The page without what is struck out, and with its formulas as text."""
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        tree = document_fromstring(text.encode(), parser)
    except etree.LxmlError:
        return Element("html")
    depth = 0
    for event, _ in etree.iterwalk(tree, ("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.TAG_NESTING:
            raise DocumentError(f"Its tags are nested more than {limits.TAG_NESTING} deep: save it again.")
    struck = _struck_classes(styles).union(*(_struck_classes(style.text or "") for style in tree.iter("style")))
    for element in tree.xpath("//del | //s | //strike | //math | //*[contains(@style, 'line-through')]"):
        _replace(element, formula_text(element) if element.tag == "math" else "")
    for element in tree.xpath("//body//*[@class]") if struck else ():
        if struck.intersection(element.get("class").split()):
            _replace(element, "")
    return tree


def translate(source: etree._Element, rule: Callable[[etree._Element], HtmlElement | str | None]) -> HtmlElement:
    """XML as HTML. For each element the rule gives an empty one to fill, the text to put in its place, or nothing."""

    def fill(target: HtmlElement, element: etree._Element) -> None:
        target.text = (target.text or "") + (element.text or "")
        for child in element:
            made = html.unescape(child.text) if child.tag is etree.Entity else rule(child)
            if made is None or isinstance(made, str):
                text, made = made, Element("span")
                made.text = text
            else:
                fill(made, child)
            made.tail = child.tail
            target.append(made)

    root = Element("div")
    fill(root, source)
    return root


def html_blocks(root: HtmlElement) -> list[TextBlock]:
    walker = _HtmlWalker()
    walker.walk(root, "prose")
    walker.flush("prose")
    return walker.blocks


def inner_text(element: HtmlElement) -> str:
    return _HtmlWalker().inner_text(element)


@lru_cache(maxsize=4)
def _struck_classes(styles: str) -> frozenset[str]:
    return frozenset(_STRUCK_RULE.findall(styles) if "line-through" in styles else ())


def _replace(element: HtmlElement, text: str) -> None:
    """Replace an element's content with text. An emptied cell keeps its place in the row."""
    kept = {name: element.get(name) for name in ("colspan", "rowspan") if element.get(name)}
    element.clear(keep_tail=True)
    element.attrib.update(kept)
    element.tag = element.tag if element.tag in _BLOCKS else "span"
    element.text = text


class _HtmlWalker:
    def __init__(self) -> None:
        self.blocks: list[TextBlock] = []
        self.pending: list[str] = []
        self.notes: list[TextBlock] = []
        self.links: list[Hyperlink] = []

    def flush(self, kind: BlockKind) -> None:
        text = settle_raised("".join(self.pending))
        if text.strip() in ("☐", "☑"):  # A task's box, whose text follows in a block of its own.
            return
        self.pending.clear()
        if text.strip():
            self.blocks.append(TextBlock(kind, " ".join(text.split()), links=tuple(self.links)))
        self.links.clear()
        self.blocks += self.notes
        self.notes.clear()

    def walk(self, element: HtmlElement, kind: BlockKind) -> None:
        tag = element.tag
        names = _names(element)
        if _is_unread(element, names):
            return
        if tag == "br":
            if element.getnext() is not None and element.getnext().tag == "br" and not (element.tail or "").strip():
                self.flush(kind)
            self.pending.append(" ")
        elif tag in ("code", "kbd", "tt", "samp"):
            code = element.text_content()
            self.pending.append(f"`{code.strip()}`" if code.strip() and "`" not in code else code)
        elif tag == "sup" or "super" in element.get("style", ""):
            text = element.text_content()
            if not (_NOTE_MARK.fullmatch(text) or element.find(".//a") is not None or element.getparent().tag == "a"):
                self.pending.append(raised(text))
        elif tag == "input" and element.get("type") == "checkbox":
            is_task = next(element.iterancestors("li", "p", "td"), None) is not None
            self.pending.append(("☑ " if "checked" in element.attrib else "☐ ") * is_task)
        elif tag in _BLOCKS:
            self.flush(kind)
            self._block(element, kind, names)
        elif "footnote" in names and tag == "span":
            self.notes.append(TextBlock("note", self.inner_text(element)))
        else:
            if tag == "a" and (address := element.get("href")):
                self.links.append(Hyperlink(element.text_content(), address))
            self._children(element, kind)

    def inner_text(self, element: HtmlElement) -> str:
        walker = _HtmlWalker()
        walker._children(element, "prose")
        walker.flush("prose")
        self.notes += (block for block in walker.blocks if block.kind == "note")
        return " ".join(block.text for block in walker.blocks if block.kind != "note")

    def _children(self, element: HtmlElement, kind: BlockKind) -> None:
        self.pending.append(element.text or "")
        for child in element:
            self.walk(child, kind)
            self.pending.append(child.tail or "")

    def _block(self, element: HtmlElement, kind: BlockKind, names: set[str]) -> None:
        tag = element.tag
        if tag == "pre":
            self.blocks.append(TextBlock("code", element.text_content()))
        elif re.fullmatch(r"h\d", tag):
            name = self.inner_text(element).rstrip(" #¶")
            self.blocks += [TextBlock("heading", name, int(tag[1]))] * bool(name)
        elif tag == "table" and _holds_data(element):
            captions = [self.inner_text(caption) for caption in element.xpath("caption | ../figcaption")]
            self.blocks += [TextBlock(kind, captions[0])] if element.find("caption") is not None else []
            self.blocks += self._table(element, " ".join(captions[:1]))
        else:
            if _REFERENCE_CLASSES & names:
                kind = "references"
            elif _NOTE_CLASSES & names:
                kind = "note"
            elif tag in ("li", "dd") and kind == "prose":
                kind = "list"
            if "unchecked" in names:
                self.pending.append("☐ ")
            self._children(element, kind)
            self.flush(kind)
            if tag in ("li", "p"):
                self.pending.clear()

    def _table(self, table: HtmlElement, caption: str) -> list[TextBlock]:
        rows = [row for row in table.xpath("tr | thead/tr | tbody/tr | tfoot/tr") if row.text_content().strip()]
        above: dict[int, _Spanning] = {}
        lines: list[list[str]] = []
        for row in table.xpath("tr | thead/tr | tbody/tr | tfoot/tr"):
            cells: list[str] = []
            for cell in [*row.iterchildren("td", "th"), None]:
                # A cell that spans rows holds for each of them.
                while (spanning := above.get(len(cells))) and spanning.rows_left:
                    spanning.rows_left -= 1
                    cells += [spanning.text, *[SPAN] * (spanning.columns - 1)]
                if cell is not None:
                    text, columns = self.inner_text(cell), _span(cell, "colspan")
                    above[len(cells)] = _Spanning(text[:200], _span(cell, "rowspan") - 1, columns)
                    cells += [text, *[SPAN] * (columns - 1)]
            lines.append(cells)
        depth = next((n for n, row in enumerate(rows) if not _is_header_row(row)), 1)
        names_rows = len(rows) > 1 and all(row.find("th") is not None and len(row) <= 2 for row in rows[:3])
        header: Header = "none" if names_rows and not _is_header_row(rows[0], 2) else "marked" if depth else "unknown"
        links = tuple(Hyperlink(one.text_content(), one.get("href")) for one in table.iterfind(".//a[@href]"))
        blocks = table_blocks(lines, header, depth=max(depth, 1), caption=caption)
        return [replace(block, links=links) for block in blocks]


def _names(element: HtmlElement) -> set[str]:
    if not isinstance(element.tag, str) or not element.keys():
        return set()
    return {name for key in ("class", "role", "epub:type") for name in element.get(key, "").split()}


def _is_unread(element: HtmlElement, names: set[str]) -> bool:
    if not isinstance(element.tag, str) or (element.tag in _UNREAD and not _NOTE_CLASSES & names):
        return True
    if "mwe-math-mathml-a11y" in names:  # Wikipedia hides a formula's text behind its picture.
        return False
    return bool(element.keys()) and bool(
        (element.get("hidden") not in (None, "until-found"))
        or element.get("role") in _UNREAD_ROLES
        or (element.tag != "body" and _HIDDEN.search(element.get("style", "")))
        or _UNREAD_CLASSES & names
        or (element.get("href", "").startswith("#") and re.fullmatch(r"\[\w{1,3}\]|↩.?", element.text or ""))
    )


def _holds_data(table: HtmlElement) -> bool:
    """Whether a table holds data, and is not there to lay out the page."""
    if table.get("role") == "presentation" or next(table.iterdescendants("h1", "h2", "h3", "pre"), None) is not None:
        return False
    has_header = table.find("tr/th") is not None or table.find("*/tr/th") is not None
    return has_header or (
        table.find(".//table") is None
        and sum(sum(bool(cell.text_content().strip()) for cell in row) > 1 for row in table.iter("tr")) > 1
        and all(len(cell.text_content()) < 600 for cell in table.iter("td"))
    )


def _is_header_row(row: HtmlElement, least: int = 1) -> bool:
    cells = [cell for cell in row.iterchildren("td", "th") if cell.text_content().strip()]
    is_bold = [
        cell.tag == "th"
        or "".join(cell.xpath(".//b//text() | .//strong//text()")).strip() == cell.text_content().strip()
        for cell in cells
    ]
    is_label = len(cells) == 1 and row.getprevious() is not None  # It names a group of the rows below.
    return row.getparent().tag == "thead" or (len(cells) >= least and all(is_bold) and not is_label)


@dataclass(slots=True)
class _Spanning:
    text: str
    rows_left: int
    columns: int


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "")
    return min(int(value), limits.SPAN) if re.fullmatch(r"[1-9]\d{0,3}", value) else 1
