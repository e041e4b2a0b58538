"""Markdown, with tables, footnotes and YAML or TOML front matter."""

import html
import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from research.documents import limits
from research.documents.dating import DATE_KEYS
from research.documents.front_matter import split_front_matter, stated_fields
from research.documents.metadata import AUTHOR_KEYS
from research.documents.outline import Block, Outline, field_blocks, parse_fields, table_blocks, unwrap
from research.documents.sentences import sentence_spans

_FOOTNOTE = re.compile(r"^\[\^[^\]\s]{1,40}\]:[ \t]*(.*(?:\n {2,}\S.*)*)", re.MULTILINE)
_MARKS = re.compile(r"\[\^[^\]\s]{1,40}\]|^\[![A-Z]{3,9}\]|\[\[(?:[^\[\]|]{1,200}\|)?([^\[\]|]{1,200})\]\]")
# Any other tag is left as text: in "List<String>" it is no markup.
_TAG = re.compile(
    r"</?(?:a|abbr|b|big|blockquote|br|center|cite|code|del|details|div|em|figcaption|figure|font|h[1-6]|hr|i|img|ins"
    r"|kbd|li|mark|ol|p|picture|pre|s|small|source|span|strong|sub|summary|sup|t[dhrt]|table|tbody|thead|u|ul)"
    r"(?:[\s/][^<>]*)?>|<!--.*?(?:-->|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_WORD_TAG = re.compile(r"</?(?:[abiu]|em|strong|span|sub|code)\b", re.IGNORECASE)
_INLINE_MARK = re.compile(r"[*_`\[<&\\~]")
_LONGEST_INLINE = 5000
_INLINE_NESTING = 6


def read_markdown(text: str) -> Outline:
    limits.check_size(len(text), limits.MARKUP_BYTES, "The Markdown")
    fields, text = split_front_matter(text)
    reader = _Reader()
    blocks = reader.read(_FOOTNOTE.sub("", text))
    notes = [Block("references", reader.plain(note)) for note in _FOOTNOTE.findall(text)]
    return Outline(stated_fields(fields) + blocks + notes, properties=fields)


@cache
def _parser(nesting: int) -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": nesting}).enable(["table", "strikethrough"])


class _Reader:
    def __init__(self) -> None:
        self.links: dict[str, object] = {}

    def read(self, text: str) -> list[Block]:
        tokens: list[Token] = []
        parser = _parser(2 * limits.NESTING + 5)  # Past its own limit the parser drops text, so ours is met first.
        parser.block.parse(text, parser, self.links, tokens)
        blocks: list[Block] = []
        rows: list[list[str]] = []
        items = 0
        for n, token in enumerate(tokens):
            limits.check_nesting(token.level // 2)
            match token.type:
                case "list_item_open" | "list_item_close":
                    items += token.nesting
                case "fence" | "code_block":
                    blocks.append(Block("code", token.content))
                case "html_block":
                    blocks += _html_blocks(token.content)
                case "heading_open":
                    name = re.sub(r" ?\{#[\w-]+\}$", "", self.plain(tokens[n + 1].content))
                    blocks.append(Block("heading", name, int(token.tag[1])))
                case "paragraph_open":
                    blocks += self._paragraph(tokens[n + 1].content, in_list=items > 0, at_head=len(blocks) < 8)
                case "tr_open":
                    rows.append([])
                case "th_open" | "td_open":
                    rows[-1].append(self.plain(tokens[n + 1].content))
                case "table_close":
                    blocks += table_blocks(rows, header=any(rows[0]))
                    rows = []
        return blocks

    def plain(self, source: str) -> str:
        """The text without its inline markup, and with its line breaks."""
        if not _INLINE_MARK.search(source):
            return source
        parser = _parser(_INLINE_NESTING)
        parts: list[str] = []
        for piece in _pieces(source):
            tokens: list[Token] = []
            parser.inline.parse(piece, parser, self.links, tokens)
            parts += map(_token_text, tokens)
        return "".join(parts)

    def _paragraph(self, source: str, *, in_list: bool, at_head: bool) -> list[Block]:
        lines = self.plain(source).split("\n")
        fields = parse_fields(lines)
        is_byline = at_head and fields and fields[0][0].lower() in (*AUTHOR_KEYS, *DATE_KEYS) and len(source) < 200
        if is_byline or (len(fields) > 1 and not in_list):
            return field_blocks(fields)
        if in_list:
            return [Block("list", re.sub(r"^\[[ xX]\] ", "", unwrap(lines)))]
        return [Block("code", source) if source.startswith("$$") else Block("prose", unwrap(lines))]


def _pieces(source: str) -> Iterator[str]:
    """A paragraph in pieces that end with a sentence where they can. The inline parser is not linear in length."""
    start = 0
    while len(source) - start > _LONGEST_INLINE:
        window = source[start : start + _LONGEST_INLINE]
        spans = sentence_spans(window)
        size = spans[-1][0] if spans and spans[-1][0] > _LONGEST_INLINE / 2 else len(window)
        yield window[:size]
        start += size
    yield source[start:]


def _token_text(token: Token) -> str:
    match token.type:
        case "text":
            return _MARKS.sub(r"\1", token.content) if "[" in token.content else token.content
        case "text_special":
            return token.content
        case "code_inline":
            return token.content if "`" in token.content else f"`{token.content}`"
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline":
            return {"<br": " ", "<sup": "^"}.get(token.content.rstrip(" />").lower(), _TAG.sub("", token.content))
        case "s_open" | "s_close":  # Without its mark, what was struck out would read as true.
            return "~~"
    return ""


def _html_blocks(source: str) -> list[Block]:
    if re.match(r"\s*<(?:script|style|pre)\b", source, re.IGNORECASE):
        return [Block("code", source)]
    text = html.unescape(_TAG.sub(lambda tag: "" if _WORD_TAG.match(tag[0]) else " ", source))
    heading = re.match(r"\s*<h([1-6])\b", source)
    if heading and source.rstrip().endswith(f"</h{heading[1]}>"):
        return [Block("heading", text, int(heading[1]))]
    return [Block("prose", text)] if text.strip() else []
