"""The Markdown in which a model writes, to blocks and back. Here a sentence's facts and links go by their short ids.

A mark follows each sentence or table row: "[F1, S2]" cites, "[=F1, S2]" infers, and "[-]" makes a remark.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from kg.trail import Block, Sentence
from research.language.checks import is_label
from research.language.grammar import main_clause
from research.language.sentences import sentence_spans

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "code", "lheading"])
_MARK = re.compile(r"\s*\[\s*(?:[-–—]|=?\s*[FS]\d+(?:\s*[,;–-]\s*=?[FS]?\d+)*)\s*\]")
_IDS = re.compile(r"([FS])(\d{1,6})(?:\s*[–-]\s*[FS]?(\d{1,6}))?")
_LONGEST_RANGE = 40


def parse(text: str) -> list[Block]:
    """A heading becomes the title of the block below it."""
    blocks: list[Block] = []
    title = ""
    for node in SyntaxTreeNode(_PARSER.parse(text)).children:
        if node.type == "heading":
            title = _Line.of(node).text
        elif block := _block(node):
            blocks.append(block.model_copy(update={"title": title}))
            title = ""
    return blocks


def _block(node: SyntaxTreeNode) -> Block | None:
    if node.type == "table":
        cells = [[_Line.of(cell) for cell in row.children] for row in node.walk() if row.type == "tr"]
        last = [row[-1] for row in cells[1:] if len(row) > 1]
        if any(cell.marks for cell in last) and not any(cell.text.strip() for cell in last):  # A column of marks.
            cells = [[*row[:-2], replace(row[-2], marks=row[-2].marks + row[-1].marks)] for row in cells]
        return Block(kind="table", rows=tuple(map(_row, cells)))
    lines = (_Line.of(one).labelled() for one in node.walk() if one.type in ("paragraph", "fence", "tr"))
    is_list = node.type.endswith("_list")
    rows = tuple(row for line in lines if (row := tuple((line.unlabelled() if is_list else line).sentences())))
    if not rows:
        return None
    return Block(kind="list" if is_list else "paragraph", rows=rows, numbered=node.type == "ordered_list")


def _row(cells: Sequence["_Line"]) -> tuple[Sentence, ...]:
    """A cell with no mark has those of its row, unless it is the row's label."""
    shared = [mark for cell in cells for _, mark in cell.marks]
    return tuple(
        cell.sentence(
            0, len(cell.text), [mark for _, mark in cell.marks] or shared * bool(n or not is_label(cell.text))
        )
        for n, cell in enumerate(cells)
    )


@dataclass
class _Line:
    """A paragraph or a cell as plain text, with the places of what was marked in it."""

    text: str = ""
    marks: list[tuple[int, str]] = field(default_factory=list)
    bold: list[tuple[int, int]] = field(default_factory=list)
    links: list[tuple[int, int, str]] = field(default_factory=list)

    @classmethod
    def of(cls, node: SyntaxTreeNode) -> "_Line":
        line = cls()
        opened: dict[str, tuple[int, Token]] = {}
        for token in (token for one in node.to_tokens() for token in one.children or [one]):
            at = len(line.text)
            if token.nesting > 0:
                opened[token.tag] = at, token
            elif token.type == "strong_close":
                line.bold.append((opened["strong"][0], at))
            elif token.type == "link_close":
                line.links.append((opened["a"][0], at, str(opened["a"][1].attrs["href"])))
            elif token.type in ("code_inline", "fence"):
                line.text += f"`{' '.join(token.content.split())}`"
            else:
                line._add(" " if token.type.endswith("break") or token.type == "td_close" else token.content)
        return line

    def _add(self, text: str) -> None:
        at = 0
        for mark in _MARK.finditer(text):
            self.text += text[at : mark.start()]
            self.marks.append((len(self.text), mark[0]))
            at = mark.end()
        self.text += text[at:]

    def labelled(self) -> "_Line":
        """With a colon after a heading that is run in, in bold, so that it is not taken for a claim of its own."""
        end = next((end for start, end in self.bold if not start), 0)
        is_heading = self.text[end - 1 : end + 1] == ". " and all(at > end + 1 for at, _ in self.marks)
        if not is_heading or main_clause(self.text[:end]):
            return self
        return replace(self, text=f"{self.text[: end - 1]}:{self.text[end:]}")

    def unlabelled(self) -> "_Line":
        """Without the bold of a label, which a list is given when it is shown."""
        return replace(
            self, bold=[(start, end) for start, end in self.bold if start or ":" not in self.text[end - 1 : end + 1]]
        )

    def sentences(self) -> Iterator[Sentence]:
        """One with no mark has those of the next that cites."""
        places = sentence_spans(self.text)
        limits = [start for start, _ in places[1:]] + [len(self.text)]
        own = [
            [mark for at, mark in self.marks if start < at <= limit]
            for (start, _), limit in zip(places, limits, strict=False)
        ]
        for n, (start, end) in enumerate(places):
            yield self.sentence(
                start, end, own[n] or next((marks for marks in own[n:] if any(map(_IDS.search, marks))), [])
            )

    def sentence(self, start: int, end: int, marks: Sequence[str]) -> Sentence:
        ids = tuple(dict.fromkeys(id for mark in marks for id in _ids(mark)))
        bold = (self.text[max(first, start) : min(last, end)].strip() for first, last in self.bold)
        return Sentence(
            text=self.text[start:end].strip(),
            facts=ids,
            inference=bool(ids) and any("=" in mark or not _IDS.search(mark) for mark in marks),
            remark=bool(marks) and not ids,
            bold="\n".join(filter(None, bold)),
            links=tuple((self.text[first:last], to) for first, last, to in self.links if start <= first < last <= end),
        )


def _ids(mark: str) -> Iterator[str]:
    for letter, first, last in _IDS.findall(mark):
        numbers = range(int(first), int(last or first) + 1)
        yield from (f"{letter}{n}" for n in (numbers if 0 < len(numbers) <= _LONGEST_RANGE else (first, last)))


def lines(blocks: Iterable[Block]) -> list[str]:
    """A title, a paragraph, an item or a row to a line."""
    written: list[str] = []
    for block in blocks:
        written += [f"### {block.title}"] * bool(block.title)
        for n, row in enumerate(block.rows, 1):
            if block.kind == "table":
                marks = [_mark(cell) for cell in row]
                if len(set(marks[1:])) == 1 and marks[0] in ("", marks[-1]):
                    marks = [*[""] * (len(row) - 1), marks[-1]]
                cells = (_text(cell).replace("|", "\\|") + mark for cell, mark in zip(row, marks, strict=True))
                written += [f"| {' | '.join(cells)} |", *["|" + "---|" * len(row)] * (n == 1)]
            else:
                bullet = f"{n}. " if block.numbered else "- " * (block.kind == "list")
                written.append(bullet + " ".join(_text(one) + _mark(one) for one in row))
    return written


def _text(sentence: Sentence) -> str:
    text = ""
    for is_bold, spans in groupby(sentence.spans(), attrgetter("bold")):
        linked = "".join(f"[{one.text}]({one.address})" if one.address else one.text for one in spans)
        text += f"**{linked}**" if is_bold else linked
    return text


def _mark(sentence: Sentence) -> str:
    if sentence.facts or sentence.inference:
        return f" [{'=' * sentence.inference}{', '.join(sentence.facts)}]"
    return " [-]" * sentence.remark
