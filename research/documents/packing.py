"""Packing a document's blocks into passages, each with its headings, page and kind.

Packing starts afresh in each section, so an edit moves no boundary outside its own.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from kg.records import Passage, PassageKind
from research.documents.charsets import clean, one_line
from research.documents.formulas import settle_raised
from research.documents.outline import TextBlock
from research.language.sentences import sentence_spans

ENOUGH = 600
FULL = 1200
WHOLE = 2000
"""A paragraph, a row or a whole record is cut only when longer than this."""
_LONGEST_HEADING = 200
_LONGEST_CAPTION = 300

_NUMBERING = re.compile(r"^(?:[\dA-Z]{1,3}(?:\.\d{1,3})*[.)]?\s+)")
_REFERENCES = re.compile(
    r"(?:references?|(?:foot|end)notes(?= ))(?: (?:and|&) (?:footnotes|notes|references|links))?|notes and references"
    r"|bibliography|works cited|literature cited|(?:normative|informative) references|further reading|external links"
    r"|see also|literatur(?:verzeichnis)?|références|bibliographie|referencias|참고 ?문헌|参考文献|각주"
)
_ASIDES = re.compile(
    r"acknowledge?ments?|thanks|(?:table of )?contents|authors?'s?'? address(?:es)?|致谢|謝辞|감사의 글|목차|目录"
)
_NOTICES = re.compile(r"(?:full )?copyright(?: notice| statement|(?: and | & |/)licen[cs]e)?|licen[cs]e")
_NOTICE = re.compile(
    r"(?:copyright\s*(?:©|\(c\)|\d{4})|©|\(c\) \d{4}|all rights reserved|spdx-license-identifier"
    r"|permission (?:is hereby granted|to make digital)|licensed under (?:the|a) "
    r"|(?:except where otherwise noted, .{0,40}|this (?:work|document|article|page|post) )"
    r"(?:is|are|has been) (?:licensed under|placed in the public domain))",
    re.IGNORECASE,
)
_CAPTION = re.compile(
    r"(?:Table|TABLE|Tab\.|Tabelle|Tableau|Tabla|Cuadro|FactTable) [A-Z]?[\dIVX]+(?:[.-]\d+)*(?:[:.]| [^a-z]|$)"
)
_TASK = re.compile(r"(?:[-*•] )?(?:(?P<open>\[[ /?>-]\] |[☐⬜🔲] ?)|\[[xX]\] |[☑☒] ?)")
_CITATION = re.compile(
    r"^(?:See|Cf\.|Ibid|Id\.|Op\. cit|Vgl\.)|\bdoi\b|\bISBN\b|\bRetrieved \w+ \w+,? \d|\bpp\. ?\d"
    r"|^[^\W\d][\w'-]+, [A-Z](?:\.|\w+[ .]+\(?\d{4})"
)
_ADDRESS = re.compile(r"\S*(?:https?://|www\.|@)\S+")
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|below)\b|[^.!?。\"”)]$")


class _Place(NamedTuple):
    """What all the text of one passage shares."""

    section: tuple[str, ...]
    page: int | None
    kind: PassageKind
    lead: str
    date: str | None


def pack(blocks: Sequence[TextBlock]) -> tuple[Passage, ...]:
    placed = _place(_with_notes(_with_captions(blocks)))
    is_short = sum(len(text) for _, text in placed) <= WHOLE
    passages: list[Passage] = []
    for place, run in groupby(placed, key=lambda pair: pair[0]):
        joint = "\n\n" if place.kind in ("prose", "boilerplate") else "\n"
        pieces = [piece for _, text in run for piece in _cut(text)]
        texts = [joint.join(pieces)] if is_short else _fill(pieces, joint)
        passages.extend(Passage(text, *place) for text in texts)
    return tuple(passages)


def _with_captions(blocks: Sequence[TextBlock]) -> Iterator[TextBlock]:
    """The blocks, with each table given the caption next to it. Between two, it does as the other tables do."""

    def caption_at(n: int, step: int) -> int | None:
        at = n + step
        while 0 <= at < len(blocks) and abs(at - n) < 4 and _is_part(blocks[at], blocks[at - step], step):
            at += step
        is_caption = 0 <= at < len(blocks) and blocks[at].kind != "table" and _CAPTION.match(blocks[at].text)
        return at if is_caption and blocks[at].page == blocks[n].page else None

    sides = {n: (caption_at(n, -1), caption_at(n, 1)) for n, one in enumerate(blocks) if one.kind == "table"}
    votes = sum((above is None) - (below is None) for above, below in sides.values())
    # With nothing to go by, a caption that follows an uncaptioned table on its page is that table's.
    bare = {blocks[n].page: n for n, pair in reversed(sides.items()) if pair == (None, None) and blocks[n].page}
    is_below = votes > 0 or (not votes and any(bare.get(blocks[n].page, n) < n for n in sides if None not in sides[n]))
    owners: dict[int, int] = {}
    for side in (is_below, not is_below):
        free = {at for pair in sides.values() if (at := pair[side]) is not None} - set(owners.values())
        owners |= {
            n: at for n, pair in sides.items() if n not in owners and (at := pair[side]) is not None and at in free
        }
    for n, block in enumerate(blocks):
        if n in sides and not block.caption:
            block = replace(block, caption=blocks[owners[n]].text if n in owners else _introduction(blocks, n))
        yield block


def _introduction(blocks: Sequence[TextBlock], at: int) -> str:
    """On a page, a table with no numbered caption has the title or the sentence with a colon that leads into it."""
    while at and blocks[at - 1].kind == "table" and blocks[at - 1].header == blocks[at].header:
        at -= 1
    above = blocks[at - 1]
    if not at or above.page is None or above.kind not in ("prose", "boilerplate") or _CAPTION.match(above.text):
        return ""
    if len(above.text) < _LONGEST_HEADING and not above.text.endswith("."):
        return above.text
    return above.text[sentence_spans(above.text)[-1][0] :] if above.text.endswith(":") else ""


def _is_part(block: TextBlock, neighbour: TextBlock, step: int) -> bool:
    """Whether two blocks are one table that a rule or a gap has parted."""
    return block.kind == "table" and not (block if step > 0 else neighbour).header


def _with_notes(blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
    """Footnotes end the section that cites them. One that only names a source is a reference."""
    notes: list[TextBlock] = []
    for block in blocks:
        if block.kind == "note":
            says = len(_ADDRESS.sub("", block.text).split()) > (7 if _ADDRESS.search(block.text) else 2)
            notes.append(replace(block, kind="prose" if says and not _CITATION.search(block.text) else "references"))
            continue
        if block.kind == "heading":
            yield from notes
            notes.clear()
        yield block
    yield from notes


def _place(blocks: Iterable[TextBlock]) -> list[tuple[_Place, str]]:
    placed: list[tuple[_Place, str]] = []
    headings: list[TextBlock] = []
    date: str | None = None
    section: tuple[str, ...] = ()
    section_kind: PassageKind | None = None
    lead = ""
    for block in blocks:
        if block.kind == "heading":
            name = one_line(block.text)[:_LONGEST_HEADING]
            headings = [*(above for above in headings if above.level < block.level), replace(block, text=name)]
            headings = headings if name else headings[:-1]
            section = tuple(heading.text for heading in headings)
            date = next((heading.date for heading in reversed(headings) if heading.date), None)
            section_kind, lead = _section_kind(section), ""
            continue
        assert block.kind != "note"
        kind = section_kind if section_kind and block.kind != "code" else block.kind
        lines = _lines(block)
        if lines and kind in ("prose", "list") and (task := _TASK.match(lines[0])):
            if task["open"]:  # What is still to be done has not happened.
                continue
            lines = list(filter(None, [lines[0][task.end() :]]))
        if not lines:
            continue
        if kind == "prose" and len(lines[0]) < FULL and _NOTICE.match(lines[0]):
            kind = "boilerplate"
        if kind == "list" and placed and placed[-1][0].kind == "prose" and placed[-1][0].section == section:
            lead = _take_lead(placed)
        elif kind not in ("list", "code"):  # A list goes on after an item's example.
            lead = ""
        where = (*section, _shortened(block.caption)) if block.caption.strip() not in ("", *section[-1:]) else section
        place = _Place(where, block.page, kind, {"list": lead, "table": block.header[:WHOLE]}.get(kind, ""), date)
        placed.extend((place, line) for line in lines)
    return placed


def _shortened(caption: str) -> str:
    caption = one_line(caption)
    ends = [end for _, end in sentence_spans(caption[: 2 * _LONGEST_CAPTION]) if 20 < end <= _LONGEST_CAPTION]
    return caption if len(caption) <= _LONGEST_HEADING else caption[: min(ends, default=_LONGEST_CAPTION)]


def _lines(block: TextBlock) -> list[str]:
    if block.kind == "table":
        return [line for line in settle_raised(block.text).split("\n") if line.strip()]
    if block.kind == "code":
        code = clean(block.text).strip("\n").rstrip()
        return [code] if len(code) <= FULL and code else [line for line in code.split("\n") if line.strip()]
    text = one_line(settle_raised(block.text))
    return [text] if re.search(r"\w", text) else []


def _section_kind(section: tuple[str, ...]) -> PassageKind | None:
    for depth, heading in enumerate(section):
        name = _NUMBERING.sub("", heading).lower().rstrip(".:")
        if _REFERENCES.fullmatch(name) and name != "reference":
            return "references"
        # Deeper down, "License" is likelier the document's subject than its own notice.
        if _ASIDES.fullmatch(name) or (depth == 0 and _NOTICES.fullmatch(name)):
            return "boilerplate"
    return None


def _take_lead(placed: list[tuple[_Place, str]]) -> str:
    """The sentence that introduces a list. A bare label such as "Expected:" is then no paragraph of its own."""
    paragraph = placed[-1][1]
    start, end = sentence_spans(paragraph)[-1]
    sentence = paragraph[start:end]
    if len(sentence) > ENOUGH or not _POINTS_AHEAD.search(sentence):
        return ""
    if start == 0 and sentence.endswith((":", "：")) and len(sentence) < 30 and sentence.count(" ") < 3:
        placed.pop()
    return sentence


def _cut(text: str) -> Iterator[str]:
    """A long paragraph in pieces of whole sentences."""
    if len(text) <= WHOLE:
        yield text
        return
    start = last = 0
    for begin, end in sentence_spans(text):
        if end - start > FULL and last > start and len(text) - begin > ENOUGH / 3:
            yield text[start:last]
            start = begin
        while end - start > WHOLE:
            stop = _pause(text, start)
            yield text[start:stop].strip()
            start = stop + text[stop].isspace()
        last = end
    yield text[start:last]


def _pause(text: str, start: int) -> int:
    """The least bad place to cut a sentence that does not end."""
    for mark in (" | ", "; ", ", ", "，", "、", " "):
        if (at := text.rfind(mark, start + ENOUGH, start + FULL)) >= 0:
            return at + len(mark.rstrip())
    return start + FULL


def _fill(pieces: list[str], joint: str) -> Iterator[str]:
    groups: list[list[str]] = [[]]
    size = 0
    for piece in pieces:
        # A scrap is better joined to a full passage than left by itself.
        room = FULL + ENOUGH / 2 if min(size, len(piece)) < ENOUGH / 3 and joint != "\n" else FULL
        if size and size + len(piece) > room:
            groups.append([])
            size = 0
        groups[-1].append(piece)
        size += len(piece) + len(joint)
    return map(joint.join, groups)
