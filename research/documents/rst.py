"""reStructuredText, read line by line: docutils is many times slower, and runs directives."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from research.documents.limits import COLUMNS, check_nesting
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields, unwrap
from research.documents.tables import Header, split_rows, table_blocks
from research.language.designations import RST_ROLES

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++")
_ITEM = re.compile(r"(?:[-*+•]|(?P<counter>\(?(?:\d{1,3}|#|[a-zA-Z]|[ivx]{2,4})[.)]))(?: +|$)")
_FIELD = re.compile(r":([^:`\s][^:`]{0,60}):(?: +|$)")
_DIRECTIVE = re.compile(r"\.\. +([\w:+-]{1,40}?) ?::(?: +|$)")
_FOOTNOTE = re.compile(r"\.\. +\[[^\]\s]{1,60}\](?: +|$)")
_CODE = frozenset("code code-block sourcecode parsed-literal productionlist math doctest testcode graphviz".split())
_UNREAD = frozenset(
    """image include literalinclude raw highlight contents toctree index meta role default-role sectnum module
    todo""".split()
)
_WITH_TEXT = frozenset("note warning attention caution danger error hint important tip seealso epigraph".split())

# Each body is bounded and stops at the next mark of its kind, which keeps the scan linear.
_MARKUP = re.compile(
    r"(?=[`:*\\\[|_ ])(?:"
    r"``(?P<literal>[^\s](?:[^`]|`(?!`)){0,1000}?)``(?!`)"
    r"|(?<!\w):(?P<role>[\w:+.-]{1,40}):`(?P<content>[^`]{1,1000})`"
    r"|(?<![\w`])_?`(?P<phrase>[^`\s][^`]{0,1000})`(?P<link>__?|:\w{1,20}:)?"
    r"| ?\[(?:\d{1,4}|\#[\w.-]{0,60}|\*)\]_(?!\w)"
    r"| ?\[(?P<citation>[\w.-]{1,60})\]_(?!\w)"
    r"|(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*](?:[^*]{0,1000}[^\s*\\])?)(?P=stars)(?![\w*])"
    r"|(?<![\w|])\|(?P<substitution>\w[\w -]{0,40})(?<! )\|_{0,2}(?![\w|])"
    r"|\\(?P<escaped>.)"
    r"|(?<=[^\W_])(?P<reference>__?)(?=[\s.,;:!?)]|$)"
    r")"
)
_HAS_MARKUP = re.compile(r"[`*\\|_]")
_GLUE_BEFORE = re.compile(r"(?<=\w\\ )")
_GLUE_AFTER = re.compile(r"\\ ?\w")
_LABELLED = re.compile(r"(.*?)\s?(?<![^\s])<([^<>]+)>", re.DOTALL)
_WORDED_ROLES = frozenset("ref doc term abbr dfn emphasis strong title guilabel menuselection program pypi".split())

GRID_BORDER = re.compile(r"\+[-=][-=+ ]*\+")
SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++")

_Row = list[list[str]]
"""The lines of one row, each cut into cells."""


def read_rst(text: str) -> Outline:
    lines = [line.rstrip() for line in text.expandtabs(8).split("\n")]
    start = next((n for n, line in enumerate(lines) if line), 0)
    end = _paragraph_end(lines, start)
    fields = parse_fields(lines[start:end])
    if len(fields) < 2:
        fields, end = [], start
    header = field_blocks((key, strip_inline(value)) for key, value in fields)
    return Outline(header + _Body(lines[end:], [], 0).read())


class _Body:
    """The lines at one indentation. Each `_read_*` method takes the construct at `self.at`, if it is of its kind."""

    def __init__(self, lines: list[str], styles: list[str], depth: int) -> None:
        check_nesting(depth)
        self.lines, self.styles, self.depth = lines, styles, depth
        self.at = 0
        self.blocks: list[TextBlock] = []

    def read(self) -> list[TextBlock]:
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if not line:
                self.at += 1
            elif line[0] == " ":
                self.blocks += self._nested(self._indented())
            elif not (
                self._read_explicit(line)
                or self._read_table(line)
                or self._read_heading(line)
                or self._read_item(line)
                or self._read_field(line)
            ):
                self._read_paragraph(line)
        return self.blocks

    def _ahead(self, n: int) -> str:
        return self.lines[self.at + n] if self.at + n < len(self.lines) else ""

    def _nested(self, lines: list[str]) -> list[TextBlock]:
        return _Body(lines, self.styles, self.depth + 1).read()

    def _indented(self) -> list[str]:
        lines, self.at = _indented_from(self.lines, self.at)
        return lines

    def _hanging(self, marker: int) -> list[str]:
        """What follows a marker on this line, with the indented lines below."""
        lines, self.at = _hanging_from(self.lines, self.at, marker)
        return lines

    def _read_explicit(self, line: str) -> bool:
        if not (line == ".." or line.startswith((".. ", "__ "))):
            return False
        if match := _DIRECTIVE.match(line):
            self.at += 1
            self._read_directive(match[1].lower(), line[match.end() :], self._indented())
        elif match := _FOOTNOTE.match(line):
            self.blocks.append(TextBlock("note", strip_inline(unwrap(self._hanging(match.end())))))
        elif line == ".." and not self._ahead(1):
            self.at += 1
        else:  # A comment, a link target or a substitution.
            self._hanging(0)
        return True

    def _read_directive(self, name: str, argument: str, lines: list[str]) -> None:
        head = _paragraph_end(lines, 0)
        options = lines[:head] if lines and _FIELD.match(lines[0]) else []
        body = lines[len(options) :]
        if name in _CODE:
            self.blocks.append(TextBlock("code", "\n".join(body)))
        elif name == "list-table":
            rows = ([self._cell(cell) for cell in _items(row)] for row in _items(body))
            depth = re.search(":header-rows: +([1-9])", " ".join(options))
            header: Header = "marked" if depth else "none"
            self.blocks += table_blocks(rows, header, depth=int(depth[1]) if depth else 1, caption=argument)
        elif name == "csv-table":
            names = [line.removeprefix(":header:").strip() for line in options if line.startswith(":header:")]
            cells = ([strip_inline(cell) for cell in row] for row in split_rows("\n".join(names + body)))
            header = "marked" if any(line.startswith(":header") for line in options) else "none"
            self.blocks += table_blocks(cells, header, caption=argument)
        elif name == "table":
            self.blocks += [replace(block, caption=strip_inline(argument)) for block in self._nested(body)]
        elif name in _WITH_TEXT:
            self.blocks += self._nested([argument, *body])
        elif name not in _UNREAD:
            self.blocks += self._nested(body if options or not argument else lines[head:])

    def _cell(self, lines: list[str]) -> str:
        return " ".join(block.text for block in self._nested(lines))

    def _read_table(self, line: str) -> bool:
        start = end = self.at
        if line[0] == "+" and GRID_BORDER.fullmatch(line):
            end = _paragraph_end(self.lines, start)
            self.blocks += grid_table(self.lines[start:end])
        elif line[0] == "=" and SIMPLE_BORDER.fullmatch(line):
            end = _simple_table_end(self.lines, start)
            self.blocks += simple_table(self.lines[start:end])
        self.at = end
        return end > start

    def _read_heading(self, line: str) -> bool:
        below = self._ahead(1)
        if _ADORNMENT.fullmatch(line) and len(line) >= 3:
            if not (below and self._ahead(2) == line):
                self.at += 1  # A transition.
                return True
            style, name, size = line[:2], below, 3
        elif _ADORNMENT.fullmatch(below) and len(below) >= min(len(line), 4) and below != "::":
            style, name, size = below[0], line, 2
        else:
            return False
        if style not in self.styles:
            self.styles.append(style)
        self.blocks.append(TextBlock("heading", strip_inline(name.strip()), self.styles.index(style) + 1))
        self.at += size
        return True

    def _read_item(self, line: str) -> bool:
        match = _ITEM.match(line)
        below = self._ahead(1)
        # "A. Smith wrote" opens a paragraph, whose next line is not indented.
        if not match or (match["counter"] and below[:1].strip() and not _ITEM.match(below)):
            return False
        self._add_items(self._nested(self._hanging(match.end())))
        return True

    def _add_items(self, blocks: list[TextBlock]) -> None:
        self.blocks += (TextBlock("list", block.text) if block.kind == "prose" else block for block in blocks)

    def _read_field(self, line: str) -> bool:
        if match := _FIELD.match(line):
            self.blocks += field_blocks([(strip_inline(match[1]), strip_inline(unwrap(self._hanging(match.end()))))])
        return bool(match)

    def _read_paragraph(self, line: str) -> None:
        if self._ahead(1).startswith(" ") and not line.endswith("::") and not line.startswith((">>>", "| ")):
            self._read_definition(line)
            return
        start = self.at
        self.at += 1
        while self._ahead(0) and not (self.lines[self.at - 1].endswith("::") and self._ahead(0)[0] == " "):
            self.at += 1
        lines = self.lines[start : self.at]
        if line.startswith(">>>"):
            self.blocks.append(TextBlock("code", "\n".join(lines)))
            return
        text = unwrap(part.removeprefix("|") for part in lines) if line.startswith("| ") else unwrap(lines)
        if not text.endswith("::"):
            self.blocks.append(TextBlock("prose", strip_inline(text)))
            return
        self.blocks.append(TextBlock("prose", strip_inline(text[:-3] if text[-3:-2] in " " else text[:-1])))
        self.blocks.append(TextBlock("code", "\n".join(self._indented())))

    def _read_definition(self, term: str) -> None:
        self.at += 1
        blocks = self._nested(self._indented())
        term = strip_inline(term)
        if blocks and blocks[0].kind == "prose":
            joint = " " if term.endswith((":", ".", "?", ",")) else ": "
            blocks[0].text = term + joint + blocks[0].text
        else:
            self.blocks.append(TextBlock("prose", term))
        self._add_items(blocks)


def _paragraph_end(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at]:
        at += 1
    return at


def _simple_table_end(lines: list[str], start: int) -> int:
    """Past the border that has a blank line below it, or past the third border."""
    borders = 0
    for at in range(start + 1, len(lines)):
        if SIMPLE_BORDER.fullmatch(lines[at]):
            borders += 1
            if borders == 2 or at + 1 == len(lines) or not lines[at + 1]:
                return at + 1
    return start + 1


def _indented_from(lines: list[str], start: int, most: int | None = None) -> tuple[list[str], int]:
    """The indented lines from `start` on, moved left by up to `most`, and where they end."""
    end = start
    while end < len(lines) and lines[end][:1] in " ":
        end += 1
    block = lines[start:end]
    indent = min((len(line) - len(line.lstrip(" ")) for line in block if line), default=0)
    indent = indent if most is None else min(indent, most)
    return [line[indent:] for line in block], end


def _hanging_from(lines: list[str], at: int, marker: int) -> tuple[list[str], int]:
    first = lines[at][marker:]
    rest, end = _indented_from(lines, at + 1, marker if first else None)
    return [first, *rest], end


def _items(lines: list[str]) -> Iterator[list[str]]:
    at = 0
    while at < len(lines):
        if match := _ITEM.match(lines[at]):
            item, at = _hanging_from(lines, at, match.end())
            yield item
        else:
            at += 1


def strip_inline(text: str) -> str:
    return _MARKUP.sub(_unglued, text) if _HAS_MARKUP.search(text) else text


def _unglued(match: re.Match[str]) -> str:
    """Where markup covers part of a word, backticks stay in its place: the joined word is not in the file."""
    text = _plain(match)
    is_glued = _GLUE_AFTER.match(match.string, match.end()) or _GLUE_BEFORE.match(match.string, match.start())
    is_word = text[:1].isalnum() and not match["escaped"]
    return f"`{text}`" if is_glued and is_word else text


def _plain(match: re.Match[str]) -> str:
    if literal := match["literal"]:
        return literal if "`" in literal else f"`{literal}`"
    if match["role"]:
        return _role(match["role"].rpartition(":")[2].lower(), match["content"])
    if phrase := match["phrase"]:
        if not match["link"] and match[0][0] != "_":
            return f"`{phrase}`"
        labelled = _LABELLED.fullmatch(phrase)
        return (labelled[1] or labelled[2]) if labelled else phrase
    if match["stressed"]:
        return strip_inline(match["stressed"])
    if match["citation"]:
        return match[0][:-1]
    if match["escaped"] == " ":
        between_words = (
            match.string[match.start() - 1 : match.start()].isalnum()
            and match.string[match.end() : match.end() + 1].isalnum()
        )
        return " " if between_words else ""
    if match["reference"]:
        word = match.string[max(0, match.start() - 60) : match.start()].rpartition(" ")[2]
        return match[0] if "__" in word or word.startswith("_") else ""  # __init__ is a name, not a link.
    return match["escaped"] or match["substitution"] or ""


def _role(role: str, content: str) -> str:
    if (labelled := _LABELLED.fullmatch(content)) and labelled[1]:
        return labelled[1]
    if role in RST_ROLES:
        return f"{RST_ROLES[role]} {content.partition('#')[0]}"
    if role in ("sup", "superscript", "sub", "subscript"):
        return ("^" if role.startswith("sup") else "_") + content
    if role in ("strike", "del", "strikethrough"):
        return ""
    if role == "math":
        from research.documents.latex import strip_latex

        return strip_latex(f"\\({content}\\)")
    if role in _WORDED_ROLES:
        return content
    name = content.removeprefix("!")
    return f"`{name.rpartition('.')[2].lstrip('~') if name.startswith('~') else name}`"


def grid_table(lines: list[str]) -> list[TextBlock]:
    edges = {at for line in lines if GRID_BORDER.fullmatch(line) for at, mark in enumerate(line) if mark == "+"}
    rows: list[_Row] = []
    head = 0
    for line in lines:
        if line.startswith("+") or "--+" in line:
            head = len(rows) if line.startswith("+=") and not head else head
            rows.append([])
        elif rows:
            bars = [bar.start() for bar in re.finditer(r"\|", line)]
            # Wide characters shift the bars off the border's corners.
            cuts = [at for at in bars if at in edges] if line.isascii() else bars
            rows[-1].append([line[left + 1 : right].strip() for left, right in pairwise(cuts)])
    return _blocks(rows, head)


def simple_table(lines: list[str]) -> list[TextBlock]:
    starts = [column.start() for column in re.finditer("=+", lines[0])][:COLUMNS]
    rows: list[_Row] = []
    head = 0
    for line in lines[1:-1]:
        if SIMPLE_BORDER.fullmatch(line):
            head = head or len(rows)
        elif line.strip("- "):
            # A cell that spans columns is not cut inside a word.
            cuts = [at for at in starts if at < len(line) and (at == 0 or line[at - 1] == " ")]
            cells = [line[left:right].strip() for left, right in pairwise([*cuts, len(line)])]
            if cells[0] or not rows:
                rows.append([])
            rows[-1].append(cells)
    return _blocks(rows, head)


def _blocks(rows: list[_Row], head: int) -> list[TextBlock]:
    header = [_joined([line for row in rows[:head] for line in row])] if head else []
    body = [cells for row in rows[head:] for cells in ([_joined(row)] if _reads_in_order(row) else row)]
    cells = ([strip_inline(cell) for cell in row] for row in header + body)
    return table_blocks(cells, "marked" if any(map(any, header)) else "none")


def _joined(row: _Row) -> list[str]:
    columns: dict[int, list[str]] = {}
    for line in row:
        for n, cell in enumerate(line):
            columns.setdefault(n, []).append(cell)
    return [" ".join(cells).strip() for cells in columns.values()]


def _reads_in_order(row: _Row) -> bool:
    """Whether joining each cell's lines leaves the words in the file's order, so that a quote can be found there."""
    filled = [n for line in row for n, cell in enumerate(line) if cell]
    return filled == sorted(filled)
