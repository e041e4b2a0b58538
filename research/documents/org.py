"""Org files. orgparse gives the tree of headings, with their states and properties; their text is read here."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

import orgparse

from research.documents.formulas import raised, settle_raised
from research.documents.metadata import split_authors
from research.documents.outline import Outline, TextBlock, field_blocks, unwrap
from research.documents.tables import table_blocks

_KEYWORD = re.compile(r"^[ \t]*#\+(\w+):[ \t]*(.*)$", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-+]|\s\*|\d+[.)]) +(.*)")
_STAMP = re.compile(r"[<\[](\d{4}-\d\d-\d\d)(?: [^\W\d]+\.?)?( \d\d?:\d\d)?[^\]>\n]{0,20}[\]>]")
_BEFORE, _AFTER = r"(?<![^\s('\"{-])", r"(?![^\s.,;:!?'\")}\[-])"
_MARKED = re.compile(rf"{_BEFORE}([*/_+=~])(?=[^\s])(.{{1,1000}}?)(?<=\S)\1{_AFTER}")
_OPEN_STATES = ("TODO", "NEXT", "WAITING", "WAIT", "HOLD", "SOMEDAY", "CANCELLED", "CANCELED")
_FILING = re.compile(
    r"ID|CUSTOM_ID|TOC|CATEGORY|CREATED|ORDERED|STYLE|LAST_REPEAT|VISIBILITY|(?:ARCHIVE|EXPORT|ROAM|header)\b.*|\w+_\w+_\w+",
    re.I,
)


def read_org(text: str) -> Outline:
    keywords = {key.lower(): value for key, value in reversed(_KEYWORD.findall(text))}
    root = orgparse.loads(text)
    blocks = list(_body(root.get_body("raw")))
    hidden_below = None
    for node in root[1:]:
        if hidden_below is not None and node.level > hidden_below:
            continue
        heading = node.get_heading("raw")
        state = node.todo or heading.partition(" ")[0]
        is_open = state in _OPEN_STATES or (node.todo and state not in root.env.done_keys)
        hidden_below = node.level if heading.startswith("COMMENT") or "noexport" in node.shallow_tags else None
        if hidden_below is not None:
            continue
        name = "" if is_open else _plain(re.sub(r" ?\[\d*[/%]\d*\]", "", heading))
        body = field_blocks(
            (key, _plain(str(value))) for key, value in node.properties.items() if not _FILING.fullmatch(key)
        )
        body = [] if is_open else body
        body += _body(node.get_body("raw"))
        is_statement = not body and not node.children and len(name.split()) > 3  # Notes are often only headings.
        if is_statement:
            blocks += [TextBlock("heading", "", node.level), TextBlock("list", name)]
        else:
            blocks += [TextBlock("heading", name, node.level), *body]
    edited = [(key, _plain(keywords[key])) for key in ("last_modified", "lastmod", "updated") if key in keywords]
    return Outline(
        blocks,
        _plain(keywords.get("title", "")),
        split_authors(keywords.get("author", "")),
        _plain(keywords.get("date", "")),
        properties=edited,
    )


def _body(text: str) -> Iterator[TextBlock]:
    lines = iter(text.split("\n"))
    run: list[str] = []
    for line in lines:
        opening = re.match(r"\s*(?:#\+begin_(src|example|comment|export)|:(logbook|properties):\s*$)", line, re.I)
        if opening:
            closer = f"#+end_{opening[1].lower()}" if opening[1] else ":end:"
            inner = list(takewhile(lambda line: not line.strip().lower().startswith(closer), lines))  # noqa: B023
            yield from _blocks(run)
            run = []
            if closer in ("#+end_src", "#+end_example"):
                yield TextBlock("code", "\n".join(inner))
        elif not re.match(r"\s*(?:#(?: |$)|#\+(?!caption:)|:\w+:\s*$|: |%%\(|-{5})", line, re.I):
            run.append(line)
    yield from _blocks(run)


def _blocks(lines: list[str]) -> Iterator[TextBlock]:
    caption = ""
    for kind, run in groupby(
        lines, key=lambda line: line.strip()[:1] if line.strip()[:2].startswith(("|", "#+")) else bool(line.strip())
    ):
        group = [line.rstrip() for line in run]
        if kind == "#":
            caption = _plain(group[-1].partition(":")[2])
        elif kind == "|":
            yield from _table([line.strip() for line in group], caption)
            caption = ""
        elif kind:
            starts = [n for n, line in enumerate(group) if not n or _ITEM.match(line) or line.startswith("[fn:")]
            for start, end in zip(starts, [*starts[1:], None], strict=True):
                yield from _paragraph(group[start:end])


def _paragraph(lines: list[str]) -> Iterator[TextBlock]:
    item = _ITEM.match(lines[0])
    text = unwrap([item[1], *lines[1:]] if item else lines)
    if text.startswith("[fn:"):
        yield TextBlock("note", _plain(text))
    else:
        yield TextBlock("list", _plain(text.replace(" :: ", ": ", 1))) if item else TextBlock("prose", _plain(text))
    yield from (TextBlock("note", _plain(note)) for note in re.findall(r"\[fn:[\w-]*:([^\[\]]+)\]", text))


def _table(lines: list[str], caption: str) -> list[TextBlock]:
    rows = [[_plain(cell) for cell in line[1:].split("|")] for line in lines if not re.match(r"\|-[-+|]*$", line)]
    inner = lines[1:] if lines[0].startswith("|-") else lines
    depth = next((n for n, line in enumerate(inner[:-1]) if line.startswith("|--")), 0)
    rows = [row for row in rows if not all(re.fullmatch(r"<[lcr]?\d*>|/|", cell.strip()) for cell in row)]
    return table_blocks(
        rows, "marked" if 0 < depth < 4 else "unknown", depth=depth if 0 < depth < 4 else 1, caption=caption
    )


def _plain(text: str) -> str:
    text = re.sub(r"\[\[(?:[^\]]*\]\[)?([^\]]*)\]\]", _link_text, text)
    text = re.sub(r"\[fn:[^\[\]]*\]| ?\[cite[/:][^\]]*\]|<<[^<>]*>>|@@\w+:.*?@@|\{\{\{.*?\}\}\}|\\\\$", "", text)
    text = _STAMP.sub(r"\1\2", text)
    for _ in range(2):  # Bold may be italic too.
        text = _MARKED.sub(_unmarked, text)
    text = re.sub(r"\\\(.*?\\\)|\$[^\s$][^$]*\\[^$]*\$|(?<![\w:\\])\\[a-z]{2,}(?:\{\})?(?![\w\\])", _formula, text)
    text = re.sub(r"(?<=\w)_\{(\w{1,20})\}", r"\1", text)
    return settle_raised(re.sub(r"(?<=\S)\^\{([^{}]{1,20})\}", lambda power: raised(power[1]), text)).strip()


def _link_text(link: re.Match[str]) -> str:
    return "" if re.match(r"file:|id:|\S+\.(?:png|jpe?g|gif|svg)$", link[1]) else link[1]


def _unmarked(match: re.Match[str]) -> str:
    return "" if match[1] == "+" else f"`{match[2]}`" if match[1] in "=~" else match[2]


def _formula(match: re.Match[str]) -> str:
    from research.documents.latex import strip_latex

    return strip_latex(match[0])
