"""Markdown, with its front matter and the markup of Obsidian, MDX, Hugo, Jekyll and Quarto; and Jupyter notebooks."""

import json
import re
import textwrap
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from kg.errors import DocumentError
from kg.records import Hyperlink
from research.documents import limits
from research.documents.charsets import clean
from research.documents.formulas import raised, settle_raised
from research.documents.metadata import AUTHOR_KEYS, DATE_KEYS, TITLE_KEYS, field_name
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields, unwrap
from research.documents.tables import is_figure, table_blocks
from research.language.designations import names_a_series
from research.language.sentences import sentence_spans

_FOOTNOTE = re.compile(
    r"^\[\^([^\]\s]{1,40})\]:[ \t]*(.*(?:\n(?!\[\^|#|[-*] )\S.*|\n++(?: {2,}+|\t)\S.*)*)", re.MULTILINE
)
_NOTE = re.compile(r"\[\^([^\]\s]{1,40})\]|(?<!\[)\^\[((?:[^\[\]]|\[[^\[\]]{0,200}\]){10,1000})\]")
# Any other tag is left as text: in "List<String>" it is no markup.
_TAG = re.compile(
    r"</?(?:a|abbr|b|big|blockquote|br|center|cite|code|del|details|div|em|figcaption|figure|font|h[1-6]|hr|i|img|ins"
    r"|kbd|li|mark|ol|p|picture|pre|s|small|source|span|strong|sub|summary|sup|t[dhrt]|table|tbody|thead|u|ul)"
    r"(?:[\s/][^<>]*)?>|<!--.*?(?:-->|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_SUPERSCRIPT = re.compile(r"<sup(?: [^<>]{0,100})?>(.{0,300}?)</sup>", re.IGNORECASE)
_INLINE_MARK = re.compile(r"[*_`\[<&\\~]")
_LONGEST_INLINE = 5000
_INLINE_NESTING = 6

Fields = list[tuple[str, str]]

_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n(.{0,50000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_GENERATOR_KEYS = re.compile(
    r"layout|template|permalink|slug|draft|weight|menu|toc|theme|output|format|execute|jupyter|path|redirect.*"
    r"|(?:sidebar|nav|link|hero|show|hide|ms)\b.*"
)
"""Keys that only a site generator reads. Beside one of them, the keys of its theme cannot be told from statements."""
_FILING_KEYS = re.compile(
    r"(?:tags?|categor(?:y|ies)|keywords|alias(?:es)?|series|topics|type|id|uid|lang(?:uage)?|locale|order|css.*|author.*"
    r"|description|summary|excerpt|teaser|subtitle|source|url|time|icon|colou?r|(?:.* )?(?:image|cover|thumbnail).*)"
)
_SETTING = re.compile(r"true|false|null|none|~|\S*[/\\]\S*[a-z]\S*|\S+\.[a-z]{2,4}|#[\da-f]{3,8}|.*\{\{.*", re.I)
WIKILINK = re.compile(r"\[\[(?:[^\[\]|]{1,200}\|)?([^\[\]|]{1,200})\]\]")

_PAIRS = {
    "{{/*": "*/}}",
    "%%": "%%",
    "<!--": "-->",
    "{/*": "*/}",
    "{--": "--}",
    "{>>": "<<}",
    "{~~": "~>",
    "{::comment}": "{:/",
}
_UNREAD_TAGS = r"comment|highlight|code|mermaid|hidden"
_OPENING = re.compile(
    r"(?P<code>^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$)"
    r"|(?<![`\\])(?P<ticks>`{1,3}+)[^`\n](?:[^\n]|\n(?!\n)){0,300}?(?<!`)(?P=ticks)(?!`)"
    rf"|(?P<pair>(?<![\w%])%%|{'|'.join(re.escape(pair) for pair in _PAIRS if pair != '%%')})"
    r"|<(?P<tag>del|s|strike|script|style)(?:\s[^<>]{0,300})?>"
    r"|<(?P<styled>span|div|p)\s[^<>]{0,200}(?:line-through|display: ?none|(?<= )hidden\b)[^<>]{0,200}>"
    rf"|\{{\{{[<%]\s*+(?P<shortcode>{_UNREAD_TAGS})\b[^{{}}]{{0,300}}\}}\}}"
    rf"|\{{%-?\s*+(?P<liquid>{_UNREAD_TAGS})\b[^{{}}]{{0,300}}%\}}"
    r"|^(?P<colons>:{3,}+) *+\{[^{}\n]{0,100}\.(?:content-)?hidden\b(?![^}\n]*when-)[^{}\n]*+\}"
    r"|(?P<gone>^import (?:[\w*, ]{0,100}(?:\{[^{}]{0,1000}\})? ?from )?[\"'][^\"'\n]{1,300}[\"'];?[ \t]*+$"
    r"|^export (?:const|let|default|function|async function|\{)(?:[^\n]|\n(?!\n)){0,5000}+"
    r"|\{\{[<%][^{}]{0,1000}[>%]\}\}|\{%[^{}]{0,1000}%\}|\{# [^{}]{0,1000}#\}|\{:[^{}\n]{1,200}\}"
    r"|\{\+\+|\+\+\}|~~\}|\{==|==\}|!\[\[[^\[\]\n]{1,300}\]\]| \^[a-z\d-]{4,40}$"
    r"|(?<=[\])\w] )\{[#.][a-zA-Z][^{}\n]{0,200}\}$|(?<=[\])])\{[#.a-z][^{}\n]{0,200}\}"
    r"| ?\[-?@[\w:-][^\[\]\n]{0,200}\](?!\()"
    r"|(?<![^\s(])~(?=[^\s~/])[^~\n]{0,200}[^\s~]~(?![\w~/]))"
    r"|(?P<parting>^[ \t]*+(?::{3,}+.*|\[TOC\]))"
    r"|(?P<callout>(?<=>)[ \t]*+\[![\w-]{1,20}\][+-]?(?P<title>.*))"
    r"|(?P<indented>^(?:!!!|\?\?\?\+?|===) [\w\"].*+\n(?P<body>(?:(?: {4}|\t).*+\n?|[ \t]*+\n)*+))"
    r"|</?(?P<component>[A-Z][\w.]{0,40})(?P<props>(?:\s++[\w-]++(?:=(?:\"[^\"]{0,500}\"|'[^']{0,500}'"
    r"|\{(?:[^{}]|\{[^{}]{0,1000}+\}){0,2000}+\}))?)*+\s*+/?)>"
    r"|(?P<variable>\{\{[^{}\n]{1,200}\}\})"
    r"|(?<![\w=])==(?P<marked>[^\s=](?:[^=\n]{0,500}[^\s=])?)==(?![\w=])"
    r"|(?<![\[^])\^(?P<power>[\w.−+-]{1,10})\^|(?<=\w)~(?P<index>\w{1,6})~(?!~)"
    r"|(?<![\\$])\$\$(?P<display>(?:[^$\n]|\n(?!\n)){1,1000})\$\$"
    r"|(?:(?<![\\$\w])|(?=\$\\))\$(?P<math>(?=[^$\n]{0,300}[\\^])[^\s$][^$\n]{0,300})(?<!\s)\$(?![\d$])",
    re.MULTILINE,
)
_INDENT = re.compile(r"(?:[ \t]*+\n)++([ \t]*+)")
_ADMONITION = re.compile(r"\s*\{(?:note|warning|tip|important|hint|caution|attention|admonition|danger)\}|ad-\w+")


def read_markdown(text: str) -> Outline:
    limits.check_size(len(text), limits.MARKUP_BYTES, "The Markdown")
    fields, text = split_front_matter(text)
    text = plain_markdown(text)
    reader = _MarkdownReader(dict(_FOOTNOTE.findall(text)))
    blocks = reader.read(_FOOTNOTE.sub("", text))
    uncited = [TextBlock("references", reader.plain(note)) for note in list(reader.footnotes.values())]
    return Outline(stated_fields(fields) + blocks + uncited, properties=fields)


@cache
def _parser(nesting: int) -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": nesting}).enable(["table", "strikethrough"])


class _MarkdownReader:
    def __init__(self, footnotes: dict[str, str]) -> None:
        self.links: dict[str, object] = {}
        self.footnotes = footnotes
        self.cited: list[str] = []
        self.linked: list[Hyperlink] = []
        """Those met since the last block was made."""

    def read(self, text: str) -> list[TextBlock]:
        tokens: list[Token] = []
        parser = _parser(2 * limits.NESTING + 5)  # Past its own limit the parser drops text, so ours is met first.
        parser.block.parse(text, parser, self.links, tokens)
        blocks: list[TextBlock] = []
        rows: list[list[str]] = []
        items = 0
        open_task = 0
        """The depth of the unticked task whose details are being read."""
        for n, token in enumerate(tokens):
            limits.check_nesting(token.level // 2)
            done = len(blocks)
            match token.type:
                case "list_item_open" | "list_item_close":
                    items += token.nesting
                    open_task *= items >= open_task
                case "paragraph_open" if items and (open_task or tokens[n + 1].content.startswith("[ ] ")):
                    open_task = open_task or items
                    text = unwrap(self.plain(tokens[n + 1].content).split("\n"))
                    blocks.append(TextBlock("list", text if re.match(r"\[.\] ", text) else f"☐ {text}"))
                case "fence" | "code_block":
                    blocks.append(TextBlock("code", token.content))
                case "html_block":
                    blocks += self._html(token.content)
                case "heading_open":
                    blocks.append(TextBlock("heading", self.plain(tokens[n + 1].content), int(token.tag[1])))
                case "paragraph_open":
                    blocks += self._paragraph(tokens[n + 1].content, in_list=items > 0, at_head=len(blocks) < 8)
                case "tr_open":
                    rows.append([])
                case "th_open" | "td_open":
                    rows[-1].append(self.plain(tokens[n + 1].content))
                case "table_close":
                    # The syntax demands a header, so a fact sheet's first row is often written as one.
                    blocks += table_blocks(
                        rows,
                        "unknown"
                        if not any(rows[0])
                        else "usual"
                        if len(rows[0]) == 2 and is_figure(rows[0][1])
                        else "marked",
                    )
                    rows = []
            while self.cited:
                blocks.append(TextBlock("note", unwrap(self.plain(self.cited.pop(0)).split("\n"))))
            if self.linked and blocks[done:]:
                for block in blocks[done:]:
                    block.links += tuple(self.linked)
                self.linked.clear()
        return blocks

    def plain(self, source: str) -> str:
        """The text without its inline markup, and with its line breaks."""
        if not _INLINE_MARK.search(source):
            return settle_raised(source)
        source = _SUPERSCRIPT.sub(_superscript, _NOTE.sub(self._cite, source))
        parser = _parser(_INLINE_NESTING)
        parts: list[str] = []
        for piece in _pieces(source):
            tokens: list[Token] = []
            parser.inline.parse(piece, parser, self.links, tokens)
            struck, opened, address = 0, 0, ""
            for token in tokens:
                struck += token.nesting * (token.tag == "s")
                parts.append("" if struck else _token_text(token))
                if token.type == "link_open":
                    opened, address = len(parts), str(token.attrs["href"])
                elif token.type == "link_close":
                    self.linked.append(Hyperlink("".join(parts[opened:]), address))
        return settle_raised("".join(parts))

    def _cite(self, mark: re.Match[str]) -> str:
        if mark.string.count("`", max(0, mark.start() - 1000), mark.start()) % 2:
            return mark[0]
        is_struck = mark.string.count("~~", max(0, mark.start() - 1000), mark.start()) % 2
        if (note := mark[2] or self.footnotes.pop(mark[1], None)) and not is_struck:
            self.cited.append(note)
        return ""

    def _paragraph(self, source: str, *, in_list: bool, at_head: bool) -> list[TextBlock]:
        lines = self.plain(source).strip().split("\n")
        fields = parse_fields(lines)
        is_byline = at_head and fields and fields[0][0].lower() in (*AUTHOR_KEYS, *DATE_KEYS) and len(source) < 200
        if is_byline or (len(fields) > 1 and not in_list):
            return field_blocks(fields)
        if in_list:
            return [TextBlock("list", unwrap(lines))]
        return [TextBlock("code", source) if source.startswith("$$") else TextBlock("prose", unwrap(lines))]

    def _html(self, source: str) -> list[TextBlock]:
        from research.documents.html_blocks import html_blocks, parse_html

        blocks = html_blocks(parse_html(source))
        for block in blocks:  # Markdown is often written right under a tag.
            if block.kind in ("prose", "list") and re.search(r"\*\*|~~|\]\(|\[\^", block.text):
                block.text = self.plain(block.text)
        return blocks


def _pieces(source: str) -> Iterator[str]:
    """A paragraph in pieces that end with a sentence where they can. The inline parser is not linear in length."""
    start = 0
    while len(source) - start > _LONGEST_INLINE:
        window = source[start : start + _LONGEST_INLINE]
        spans = sentence_spans(window)
        size = spans[-1][0] if spans and spans[-1][0] > _LONGEST_INLINE / 2 else len(window)
        if window.count("~~", 0, size) % 2:  # What is struck out stays in one piece.
            size = window.rfind("~~", 0, size) or size
        yield window[:size]
        start += size
    yield source[start:]


def _superscript(match: re.Match[str]) -> str:
    return "" if re.search(r"<a\b|\[", match[1]) else raised(match[1])


def _token_text(token: Token) -> str:
    match token.type:
        case "text":
            return WIKILINK.sub(r"\1", token.content) if "[" in token.content else token.content
        case "text_special":
            return token.content
        case "code_inline":
            return token.content if "`" in token.content else f"`{token.content}`"
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline":
            return " " if token.content.lower().startswith("<br") else _TAG.sub("", token.content)
    return ""


def split_front_matter(text: str) -> tuple[Fields, str]:
    """The fields of the front matter, and the text below it."""
    match = _FRONT_MATTER.match(text)
    fields = _load(match[2], toml=match[1] == "+++") if match else []
    return fields, text[match.end() :] if match and fields else text


def stated_fields(fields: Fields) -> list[TextBlock]:
    """What front matter states about its subject, such as `status: accepted`. Settings and filing are left out."""
    names = {field_name(key) for key, _ in fields}
    abstract = [TextBlock("prose", value) for key, value in fields if key.lower() == "abstract"]
    if names_a_series(names):
        return field_blocks(fields)  # The header of a numbered proposal is part of its text.
    is_site_page = any(map(_GENERATOR_KEYS.fullmatch, names))
    kept = [
        (key, value)
        for key, value in fields
        if (name := field_name(key)) == "status" or not (is_site_page or _is_filing(name) or _SETTING.fullmatch(value))
    ]
    return field_blocks(kept) + abstract


def _is_filing(name: str) -> bool:
    return name in (*TITLE_KEYS, *AUTHOR_KEYS, *DATE_KEYS, "abstract") or bool(_FILING_KEYS.fullmatch(name))


def _load(source: str, *, toml: bool) -> Fields:
    try:
        # The base loader builds only text, lists and mappings, so "3.10" and "no" stay as they were written.
        loaded = tomllib.loads(source) if toml else yaml.load(source, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        # Such as an unquoted colon or a template's placeholder. The lines that are whole still count.
        lines = [line for line in re.sub(r"(?m)^([\w-]+) = ", r"\1: ", source).split("\n") if line.strip()]
        is_fields = bool(parse_fields(lines[:1]))
        return [(key, value.strip("\"'")) for line in lines if is_fields for key, value in parse_fields([line])]
    if not isinstance(loaded, dict):
        return []
    fields: Fields = []
    room = 2 * len(source)  # Aliases could repeat a long value without end.
    for key, value in loaded.items():
        names: list[str] = []
        for item in value if isinstance(value, list) else [value]:
            name = item.get("name", item.get("date", "")) if isinstance(item, dict) else item
            if not isinstance(name, list | dict) and (room := room - len(str(name)) - 1) >= 0:
                names.append(WIKILINK.sub(r"\1", str(name)))
            elif room < 0:
                return fields
        fields.append((str(key), ("; " if any("," in name for name in names) else ", ").join(names)))
    return fields


def plain_markdown(text: str) -> str:
    """CommonMark that says the same. Code is left as it is."""
    closed = set(re.findall(r"</([A-Z][\w.]{0,40})>", text))
    unclosed: set[str] = set()
    parts: list[str] = []
    done: list[str] = []
    margins = [("", 0)]
    """The components that are open, each with the indent of its content, which is no sign of code."""
    at = 0
    while match := _OPENING.search(text, at):
        parts.append(text[at : match.start()])
        at = match.end()
        if closer := _closer(match):
            end = None if closer in unclosed else re.compile(closer, re.MULTILINE).search(text, at)
            if end is None:
                unclosed.add(closer)
            if match["code"]:
                stop = end.end() if end else len(text)
                is_prose = end and _ADMONITION.match(match["info"])
                parts.append(f"\n{text[at : end.start()]}\n" if end and is_prose else text[match.start() : stop])
                at = stop
            elif end:
                at = end.end()
            else:
                parts.append(match[0] if match["pair"] or match["tag"] or match["styled"] else "")
        else:
            parts.append(_replacement(match, closed))
            if (name := match["component"]) in closed and not match["props"].endswith("/"):
                done.append(_outdented("".join(parts), margins[-1][1]))
                parts.clear()
                if not match[0].startswith("</"):
                    indent = _INDENT.match(text, at)
                    margins.append((name, len(indent[1]) if indent else margins[-1][1]))
                elif margins[-1][0] == name:
                    margins.pop()
    return "".join([*done, *parts, text[at:]])


def _outdented(text: str, margin: int) -> str:
    return re.sub(rf"\n[ \t]{{0,{margin}}}", "\n", text)


def _closer(match: re.Match[str]) -> str | None:
    """The pattern that ends what this match opens."""
    if match["code"]:
        return rf"^[ \t>]*+{match['fence']}{match['fence'][0]}*+[ \t]*+$"
    if match["pair"]:
        return re.escape(_PAIRS[match["pair"]]) + (r"\w*\}" if match["pair"] == "{::comment}" else "")
    if tag := match["tag"] or match["styled"]:
        return f"</{tag}>"
    if match["shortcode"]:
        return rf"\{{\{{[<%]\s*+/\s*+{match['shortcode']}\s*+[>%]\}}\}}"
    if match["liquid"]:
        return rf"\{{%-?\s*+end{match['liquid']}\s*+-?%\}}"
    return rf"^{match['colons']}[ \t]*+$" if match["colons"] else None


def _replacement(match: re.Match[str], closed: set[str]) -> str:
    if match["ticks"]:
        return match[0]
    if match["callout"]:
        return f"{match['title']}\n>"
    if match["indented"]:
        return f"\n{plain_markdown(textwrap.dedent(match['body']))}\n"
    if match["component"]:  # In "List<String>" it is no markup.
        is_markup = match["component"] in closed or "=" in match["props"] or match["props"].endswith("/")
        return "" if is_markup else match[0]
    if match["variable"]:
        return "…"
    if match["power"]:
        return raised(match["power"])
    if formula := match["math"] or match["display"]:
        from research.documents.latex import strip_latex

        follows_digit = match.string[match.start() - 1 : match.start()].isdecimal() and "frac" in formula[:8]
        return " " * follows_digit + re.sub(r"([*_`\[<\\])", r"\\\1", strip_latex(f"${formula.strip()}$"))
    return match["marked"] or match["index"] or ""


def read_notebook(text: str) -> Outline:
    notebook = json.loads(text, strict=False)
    if "cells" not in notebook:
        raise DocumentError("The notebook is in a format from before 2015: open it in Jupyter and save it.")
    parts: list[str] = []
    for cell in notebook["cells"]:
        source = _text(cell.get("source", ""))
        if cell.get("cell_type") == "markdown" or (cell.get("cell_type") == "raw" and source.startswith("---")):
            # A fence that a cell leaves open must not take in the next cell.
            parts.append(source + "\n```" * (sum(line.startswith("```") for line in source.split("\n")) % 2))
        elif cell.get("cell_type") == "code":
            parts.append("~~~~~~~~\n" + source.replace("~~~~~~~~", "") + "\n~~~~~~~~")
            parts += (_shown(output.get("data", {})) for output in cell.get("outputs", ()))
    markdown = "\n\n".join(parts)
    limits.check_size(len(markdown), limits.MARKUP_BYTES, "Its text")
    outline = read_markdown(clean(markdown))
    title = notebook.get("metadata", {}).get("title")
    outline.title = title if isinstance(title, str) else None
    return outline


def _shown(data: dict[str, Any]) -> str:
    page = _text(data.get("text/html", ""))
    start, end = page.find("<table"), page.rfind("</table>")
    if 0 <= start < end:
        return " ".join(page[start:end].split()) + "</table>"
    return _text(data.get("text/markdown", ""))


def _text(source: str | list[str]) -> str:
    return "".join(source)
