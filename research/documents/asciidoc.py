"""AsciiDoc. Its processors are written in Ruby or under the GPL, so the usual constructs are read here."""

import re
from collections.abc import Iterator
from itertools import takewhile

from research.documents import limits
from research.documents.formulas import raised, settle_raised
from research.documents.metadata import split_authors
from research.documents.outline import Outline, TextBlock, unwrap
from research.documents.tables import SPAN, Cells, split_rows, table_blocks

_FENCE = re.compile(r"([-./+])\1{3,}|```.*|[|,:]={3,}")
_ATTRIBUTE = re.compile(r":!?([\w-]+)!?:(?: +(.*))?")
_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ITEM = re.compile(r"\s*(?:\*{1,5}|-|\.{1,5}|\d+\.|<\d+>) +(.*)|\s*(\S.{0,200}?)(?:::{1,3}|;;)(?: +(.*)|$)")
_BREAK = re.compile(r"([=*_])\1{3,}|--|\+|'{3,}|<{3,}|\w+::\S*\[.*\]|")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d+)?(?:\.(\d+))?([+*]))?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_INLINE: list[tuple[re.Pattern[str], str]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (
            r"\[[^\[\]]{0,60}(?:line-through|\.del\b|\.strike\b)[^\[\]]{0,60}\](##?|\*\*?|__?).{1,2000}?\1|<(del|s)>.*?</\2>",
            "",
        ),
        (r"\(\(\(.{0,200}?\)\)\)|\[\[[^\]]{0,200}\]\]|(?:image|icon|anchor|indexterm):[^\s\[]*+\[[^\]]*\]| \+$", ""),
        (r"\b(?:link:|xref:|mailto:|https?://)[^\s\[]*+\[\"?([^\]]+?)\"?(?:\^|, *\w+=[^\]]*)?\]", r"\1"),
        (r"\b(?:link:|xref:|mailto:|(?=https?://))([^\s\[]*+)\[\]|<<(?:[^,<>]*, *)?([^<>]*)>>", r"\1\2"),
        (r"\b(?:pass|kbd|btn|stem|asciimath):\w*\[([^\]]*)\]|\(\((.{1,200}?)\)\)", r"\1\2"),
        (r"\[[.#]?[\w. -]{1,60}\](?=[#*_`])", ""),
        (r"\"`(.{1,1000}?)`\"", r"“\1”"),
        (r"(?<=\w)~(\w{1,8})~|^(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): +", r"\1"),
    ]
]
_EMPHASIS = re.compile(
    r"(`[^`]*`)|(\*\*|__|##|\+\+\+?)(.{1,1000}?)\2|(?<![\w*#+])([*_#+])(?=\S)(.{1,1000}?)(?<=\S)\4(?!\w)"
)
_FOOTNOTE = re.compile(r"footnote:[\w-]*\[((?:[^\[\]]|\[[^\]]*\]){0,2000}+)\]")


def read_asciidoc(text: str) -> Outline:
    return _AsciiDocReader().read(iter(text.split("\n")))


class _AsciiDocReader:
    def __init__(self) -> None:
        self.outline = Outline()
        self.attributes = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "vbar": "|"}
        self.notes: list[str] = []
        self.lines: list[str] = []
        self.is_item = False
        self.style = self.caption = ""

    def read(self, lines: Iterator[str]) -> Outline:
        in_header = False
        for line in map(str.rstrip, self._unconditional(lines)):
            in_header = in_header and bool(line)
            if _FENCE.fullmatch(line) or (line == "--" and self.style.startswith("comment")):
                self._flush()
                closer = "```" if line.startswith("`") else line
                self._fenced(line, list(takewhile(lambda inner: inner.rstrip() != closer, lines)))  # noqa: B023
            elif line.startswith("//"):
                continue
            elif not self.lines and (match := _ATTRIBUTE.fullmatch(line)):
                self.attributes[match[1]] = self._substituted(match[2] or "")[:1000]
            elif in_header and (revision := re.match(r"v?\d[\w.]*, *([^:]+)|(\d[^:]+)", line)):
                self.attributes["revdate"] = revision[1] or revision[2]
            elif in_header:
                self.attributes["author"] = line
            elif not self.lines and (match := _HEADING.fullmatch(line)):
                in_header = len(match[1]) == 1 and not self.outline.blocks
                self.outline.blocks.append(TextBlock("heading", self._plain(match[2]), len(match[1])))
            elif re.fullmatch(r"\[.*\]", line):
                self._flush()
                self.style += line[1:-1]
            elif not self.lines and re.match(r"\.[^\s.]", line):
                self.caption = self._plain(line[1:])
            elif _BREAK.fullmatch(line):
                if line or not (len(self.lines) == 1 and self.is_item and self.lines[0].endswith(":")):
                    self._flush()
                if line.startswith("include::") and not self.outline.remarks:
                    self.outline.remarks.append("The files that it includes are read only if you add them too.")
            elif (item := _ITEM.fullmatch(line)) and (self.is_item or not self.lines or self.lines[-1].endswith(":")):
                self._flush()
                self.lines, self.is_item = [item[1] or f"{item[2]}: {item[3] or ''}".strip()], True
            else:
                self.lines.append(line)
        self._flush()
        self.outline.authors = split_authors(self.attributes.get("author", ""))
        self.outline.published = self.attributes.get("revdate") or self.attributes.get("date")
        return self.outline

    def _unconditional(self, lines: Iterator[str]) -> Iterator[str]:
        """The text without the lines between an `ifdef` or `ifndef` that does not hold and its `endif`."""
        holds: list[bool] = []
        for line in lines:
            if match := re.fullmatch(r"if(n?def|eval)::([^\[]*)\[(.*)\]\s*", line):
                is_set = any(name in self.attributes for name in re.split("[,+]", match[2]))
                is_true = match[1] == "eval" or is_set == (match[1] == "def")
                if match[3] and match[1] != "eval":
                    yield from [match[3]] * (is_true and all(holds))
                else:
                    limits.check_nesting(len(holds))
                    holds.append(is_true)
            elif line.startswith("endif::"):
                del holds[-1:]
            elif all(holds):
                yield line

    def _flush(self) -> None:
        if not self.lines:
            return
        is_code = self.style.startswith(("source", "literal")) or (self.lines[0][:1].isspace() and not self.is_item)
        if is_code:
            self.outline.blocks.append(TextBlock("code", "\n".join(self.lines)))
        elif not self.style.startswith("comment") and "line-through" not in self.style:
            text = self._plain(unwrap(line.removesuffix(" +") for line in self.lines))
            self.outline.blocks += [TextBlock("prose", self.caption)] * bool(self.caption)
            self.outline.blocks.append(TextBlock("list" if self.is_item else "prose", re.sub(r"^\[\*\] ", "", text)))
        self.outline.blocks += [TextBlock("note", self._plain(note)) for note in self.notes[:]]
        self.lines, self.notes, self.is_item, self.style, self.caption = [], [], False, "", ""

    def _fenced(self, fence: str, lines: list[str]) -> None:
        if fence[1] == "=":
            rows, has_header = self._rows(fence, lines)
            self.outline.blocks += table_blocks(rows, "marked" if has_header else "unknown", caption=self.caption)
        elif fence[0] != "/" and not self.style.startswith("comment"):
            self.outline.blocks.append(TextBlock("code", "\n".join(lines)))
        self.style = self.caption = ""

    def _rows(self, fence: str, lines: list[str]) -> tuple[list[Cells], bool]:
        lines = [line for line in lines if not line.startswith("//")]
        has_header = "noheader" not in self.style and (
            "header" in self.style or (lines[1:2] == [""] and bool(lines[0]))
        )
        if fence[0] != "|" or "csv" in self.style:
            cells = split_rows("\n".join(lines), ":" if fence[0] == ":" else ",")
            return [[self._plain(cell) for cell in row] for row in cells], has_header
        source = "\n".join(lines).strip()
        marks = list(_CELL.finditer(source))
        width = _columns(self.style) or sum(int(m[1] or 1) for m in _CELL.finditer(source.partition("\n")[0]))
        rows: list[Cells] = [[]]
        held: dict[int, tuple[str, int]] = {}
        for mark, following in zip(marks, [*marks[1:], None], strict=False):
            text = self._plain(" ".join(source[mark.end() : following.start() if following else None].split()))
            while len(rows[-1]) >= width > 0 or held.get(len(rows[-1]), ("", 0))[1] >= len(rows):
                limits.check_cells(len(rows) * width)
                if len(rows[-1]) >= width:
                    rows.append([])
                else:
                    rows[-1].append(held[len(rows[-1])][0])
            held[len(rows[-1])] = text[:200], len(rows) + min(int(mark[2] or 1), limits.SPAN) - 1
            rows[-1] += [text, *[text if mark[3] == "*" else SPAN] * (min(int(mark[1] or 1), limits.SPAN) - 1)]
        return rows, has_header

    def _substituted(self, text: str) -> str:
        return re.sub(r"\{([\w-]+)\}", lambda name: self.attributes.get(name[1], name[0]), text)

    def _plain(self, text: str) -> str:
        text = _INLINE[0][0].sub("", self._substituted(text))
        self.notes += _FOOTNOTE.findall(text)
        text = _FOOTNOTE.sub("", text)
        for pattern, replacement in _INLINE[1:]:
            text = pattern.sub(replacement, text)
        text = re.sub(r"latexmath:\[([^\]]*)\]", _formula, text)
        text = re.sub(r"\^([^\s^]{1,20})\^", lambda power: raised(power[1]), text)
        for _ in range(2):  # Bold may be italic too.
            text = _EMPHASIS.sub(lambda match: match[1] or match[3] or match[5], text)
        return settle_raised(text.replace("\\|", "|"))


def _formula(match: re.Match[str]) -> str:
    from research.documents.latex import strip_latex

    return strip_latex(f"${match[1].strip('$')}$")


def _columns(style: str) -> int:
    if not (stated := re.search(r'cols=(?:"([^"]*)"|(\S+?)(?:,|$))', style)):
        return 0
    specs = re.split("[,;]", stated[1] or stated[2] or "")
    if len(specs) == 1 and specs[0].isdecimal():
        return min(int(specs[0]), limits.COLUMNS)
    return min(sum(int(times[1]) if (times := re.match(r" *(\d+)\*", spec)) else 1 for spec in specs), limits.COLUMNS)
