"""RTF. striprtf gives the characters; it knows no formatting, so what that means is marked in the text beforehand."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from kg.errors import DocumentError
from research.documents.charsets import clean
from research.documents.formulas import raised, settle_raised
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields
from research.documents.tables import table_blocks

_TOKEN = re.compile(r"\\([a-z]{1,32})(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CELL, _ROW, _UP, _DOWN, _NOTE, _END, _HEADING, _ITEM = (chr(0xFDE0 + n) for n in range(8))
_STRUCK = ("strike", "striked", "deleted", "v")
_UNREAD = ("pict", "objdata", "fldinst", "info", "listtext", "pntext", "annotation", "themedata", "datastore")
_CHARACTERS = ("u", "emdash", "endash", "lquote", "rquote", "ldblquote", "rdblquote", "bullet")


@dataclass(frozen=True, slots=True)
class _State:
    struck: frozenset[str] = frozenset()
    unread: bool = False
    is_raised: bool = False
    is_note: bool = False


def read_rtf(data: bytes) -> Outline:
    text = rtf_to_text(_marked(data.decode("latin-1")), errors="replace")  # type: ignore[no-untyped-call]
    text = clean(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    text = re.sub(f"{_UP}([^{_UP}{_DOWN}]*){_DOWN}", lambda match: raised(match[1]), text)
    blocks: list[TextBlock] = []
    notes = [TextBlock("note", _plain(note)) for note in re.findall(f"{_NOTE}([^{_END}]*){_END}", text)]
    lines = re.sub(f"{_NOTE}[^{_END}]*{_END}", _NOTE, text).replace(_ROW, _ROW + "\n").split("\n")
    notes.reverse()
    for is_table, run in groupby(filter(str.strip, lines), key=lambda line: line.endswith(_ROW)):
        group = list(run)
        if is_table:
            rows = [[_plain(cell) for cell in row.split(_CELL)[:-1]] for row in group]
            blocks += table_blocks(rows, "unknown")
        for line in group:
            blocks += [] if is_table else _paragraph(line, at_head=len(blocks) < 8)
            blocks += [notes.pop() for _ in range(min(line.count(_NOTE), len(notes)))]
    return Outline(blocks)


def _paragraph(line: str, *, at_head: bool) -> list[TextBlock]:
    text = _plain(line)
    if _HEADING in line and len(text) < 200:
        return [TextBlock("heading", text, line.count(_HEADING))]
    if at_head and len(text) < 100 and not text.endswith(".") and (fields := parse_fields([text])):
        return field_blocks(fields)
    return [TextBlock("list" if _ITEM in line else "prose", text)] if text else []


def _plain(text: str) -> str:
    return " ".join(settle_raised(re.sub("[\ufde0-\ufde7]", "", text)).split())


def _mark(marks: str) -> str:
    return "".join(f"{{\\uc0\\u{ord(mark)} }}" for mark in marks)


def _marked(source: str) -> str:
    """The source without what is struck out, and with characters that stand for cells, notes and headings."""
    out: list[str] = []
    stack: list[_State] = []
    state, level, in_table, at = _State(), 0, False, 0
    while token := _TOKEN.match(source, at):
        at, word, is_on = token.end(), token[1], token[2] != "0"
        text, before = token[0], state
        if text == "{":
            stack.append(state)
        elif text == "}":
            state = stack.pop()
            text = _mark(_END) * (before.is_note and not state.is_note) + text
        elif word == "bin":
            at, text = at + max(int(token[2] or 0), 0), ""
        elif word in _UNREAD:
            state, text = replace(state, unread=True), _mark(_ITEM) * (word in ("listtext", "pntext"))
        elif state.unread:
            text = ""
        elif word in _STRUCK:
            state = replace(state, struck=state.struck | {word} if is_on else state.struck - {word})
        elif word in ("super", "nosupersub", "sub", "up"):
            state = replace(state, is_raised=word in ("super", "up") and is_on)
        elif word == "plain":
            state = _State(is_note=state.is_note)
        elif word == "footnote":
            if out[-1] == "\\*":
                out.pop()
            state, text = replace(state, is_note=True, is_raised=False), _mark(_NOTE)
        elif word in ("pard", "intbl", "outlinelevel") and not state.is_note:
            level = min(int(token[2] or 0), 9) + 1 if word == "outlinelevel" else level * (word == "intbl")
            in_table = word == "intbl" or (in_table and word != "pard")
        elif word in ("par", "line", "nestcell", "nestrow", "tab") or text in ("\\\n", "\\\r"):
            ends = word in ("par", None) and not (in_table or state.is_note)
            text = _mark(_HEADING * (level % 10)) + "\\par " if ends else "{ }"
        elif word in ("cell", "row"):
            text = _mark(_CELL if word == "cell" else _ROW)
        elif state.struck and (word in _CHARACTERS or (word is None and text != "\\*")):
            text = ""
        elif word is None and not text.isascii():
            text = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", text)
        if before.is_raised != state.is_raised and not state.unread:
            text = _mark(_DOWN) + text if before.is_raised else text + _mark(_UP)
        out.append(text)
        if not stack and token[0] == "}":
            return "".join(out)
    raise DocumentError("The RTF file is truncated: get another copy.")
