"""What every reader produces: a flat run of blocks, and what the file says about itself."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from kg.records import DateOrigin, Hyperlink, PassageKind

BlockKind = PassageKind | Literal["heading", "note"]

_FIELD = re.compile(r"([^\W\d_][\w-]{0,30}(?: [\w-]{1,20}){0,3})(?::(?:[ \t]+|$)|：)(.*)")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


@dataclass(slots=True)
class TextBlock:
    """A heading, a paragraph, a list item, a field, a footnote, a piece of code, or a table with one row a line.

    A heading with no text only ends the sections of its level.
    """

    kind: BlockKind
    text: str
    level: int = 0
    """Of a heading. Only the order counts: a larger level is a deeper one."""
    page: int | None = None
    header: str = ""
    caption: str = ""
    """Both of a table."""
    date: str | None = None
    """Of a heading: when its section was written."""
    links: tuple[Hyperlink, ...] = ()
    """Their addresses are as the file gives them."""


@dataclass(slots=True)
class Outline:
    blocks: list[TextBlock] = field(default_factory=list)
    title: str | None = None
    authors: tuple[str, ...] = ()
    published: str | None = None
    """As the file gives it, perhaps with a time of day."""
    work_ids: tuple[str, ...] = ()
    dated_by: DateOrigin = "metadata"
    properties: list[tuple[str, str]] = field(default_factory=list)
    """Fields that describe the file and are no part of its text, such as front matter."""
    remarks: list[str] = field(default_factory=list)
    """What whoever adds the file should know."""
    has_title_heading: bool = True
    """False when no heading can be the title, as where each names a speaker."""
    is_whole: bool = True
    """False when a later reading may get more out of the same bytes, as it can once OCR is installed."""


def field_blocks(fields: Iterable[tuple[str, str]]) -> list[TextBlock]:
    return [TextBlock("fields", f"{key}: {value}") for key, value in fields if value.strip()]


def page_list(numbers: Sequence[int], noun: str = "page") -> str:
    """Such as "pages 2–4, 9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spelled = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(spelled)}"


def parse_fields(lines: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of a block of `Key: value` lines, whose values may run on indented. Empty for any other block."""
    fields: list[tuple[str, list[str]]] = []
    for line in lines:
        if fields and line[:1].isspace():
            fields[-1][1].append(line.strip())
        elif match := _FIELD.fullmatch(line.rstrip()):
            fields.append((match[1], [match[2]]))
        else:
            return []
    return [(key, " ".join(parts).strip()) for key, parts in fields]


def unwrap(lines: Iterable[str]) -> str:
    """Wrapped lines as one. Chinese and Japanese are wrapped without a space."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts and (line.isascii() or not (_UNSPACED.match(line) and _UNSPACED.match(parts[-1][-1]))):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)
