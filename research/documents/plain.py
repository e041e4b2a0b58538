"""Plain text, whose structure shows only in how its lines are laid out."""

import re
from itertools import groupby, pairwise

from research.documents.metadata import AUTHOR_KEYS, DATE_KEYS, TITLE_KEYS, stated_date
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields, unwrap
from research.language.designations import RFC_KEY

_BULLET = re.compile(r"\s*+(?:[-*+•◦▪·–]|\(?\d{1,3}[.)])\s+")
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,4})\.?\s+[^\W\d]")
_RULE = re.compile(r"\s*+([-=_*~])\1{2,}+\s*")
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|will|would|can|could|may|must|should|does|did|said|says|won|lost|fell|rose"
    r"|became|left|took|made|He|She|It|They|We|I)\b(?!$)|(?<= )(?<!and )(?<!the )[a-z]{2,}ed\b|[다요]\.?$"
)
_LONGEST_HEADING = 80


def read_plain(text: str, *, headed: bool = True) -> Outline:
    """The outline of plain text. Unless `headed`, a short line is never a heading: in a letter it is a greeting."""
    chunks = [list(lines) for filled, lines in groupby(text.split("\n"), key=lambda line: bool(line.strip())) if filled]
    blocks: list[TextBlock] = []
    if chunks and (header := _memo_header(chunks[0])):
        blocks += field_blocks(header)
        del chunks[0]
    for n, chunk in enumerate(chunks):
        blocks += _chunk_blocks(chunk, at_head=n < 3)
    if headed:
        _mark_headings(blocks)
    return Outline(blocks)


def _memo_header(lines: list[str]) -> list[tuple[str, str]]:
    """The header of an RFC, which has a second column of authors that ends with the date."""
    columns = [re.split(r"\s{3,}", line.rstrip(), maxsplit=1) for line in lines[:30]]
    fields = [field for left, *_ in columns for field in parse_fields([left])]
    if len(lines) > 30 or not any(key == RFC_KEY for key, _ in fields):
        return []
    return fields + [("Date", column[-1]) for column in columns[-1:] if stated_date(column[-1])]


def _chunk_blocks(lines: list[str], *, at_head: bool) -> list[TextBlock]:
    """The blocks among lines that no blank line parts."""
    if len(lines) > 1 and _RULE.fullmatch(lines[1]) and len(lines[0]) <= _LONGEST_HEADING:
        return [TextBlock("heading", lines[0], 1), *_running_text(lines[2:])]
    for start in (0, 1) if at_head else (0,):  # A title may stand right above the fields.
        fields = parse_fields(lines[start:])
        is_byline = at_head and fields and fields[0][0].lower() in (*TITLE_KEYS, *AUTHOR_KEYS, *DATE_KEYS)
        if (len(fields) > 1 or is_byline) and all(len(value) < 300 for _, value in fields):
            return _running_text(lines[:start]) + field_blocks(fields)
    return _running_text(lines)


def _running_text(lines: list[str]) -> list[TextBlock]:
    width = max(map(len, lines), default=0)
    is_list = sum(bool(_BULLET.match(line)) for line in lines) > 1
    groups: list[list[str]] = []
    for above, line in pairwise(["", *lines]):
        starts_item = _BULLET.match(line) and (is_list or above.rstrip().endswith(":"))
        if not groups or starts_item or not _runs_on(above, line, width):
            groups.append([])
        groups[-1].append(line)
    blocks = []
    for group in groups:
        text = unwrap(group)
        bullet = _BULLET.match(text)
        # Alone, a numbered line may be a heading, or a paragraph that numbers its sentences.
        is_other = len(groups) == 1 and _NUMBERED.match(text) and (_could_head(text.rstrip(".")) or ". 2. " in text)
        if bullet and not is_other:
            blocks.append(TextBlock("list", text[bullet.end() :]))
        else:
            blocks.append(TextBlock("prose", text))
    return blocks


def _runs_on(above: str, line: str, width: int) -> bool:
    """Whether a line break is only wrapping: the line above is full, or the sentence plainly goes on."""
    words = line.split(maxsplit=1)
    if words[0][0].islower() or above.rstrip().endswith((",", "，", "、")) or (line[0] == " " and _BULLET.match(above)):
        return True
    narrowest = 45 if above.isascii() else 25
    return narrowest <= width <= 130 and len(above) + len(words[0]) >= 0.8 * width


def _could_head(text: str, longest: int = _LONGEST_HEADING) -> bool:
    return (
        0 < len(text) <= longest
        and len(text.split()) <= longest / 8
        and (text[-1].isalnum() or text[-1] == ")")
        and not text[0].islower()
        and not stated_date(text)
        and not re.match(r"[^,]{2,30}, (?:le|den|a) \d", text)  # The place and date of a letter.
        and not re.search(r"://|^By ", text)
    )


def _mark_headings(blocks: list[TextBlock]) -> None:
    """Turn short lines that stand over running text into headings. In doubt a line stays text, where it can be read."""
    prose = [block.text if block.kind == "prose" else "" for block in blocks]
    # Some exports end each heading with a full stop. A line of one or two words shows that this is one of them.
    dotted = any(
        re.fullmatch(r"[A-Z][a-z]+(?: [a-z]+(?<!ed))?\.", text) and not _VERB.search(text) for text in prose[1:-1]
    )
    names = [text.removesuffix(".") if dotted and text.count(" ") < 7 else text for text in prose]
    first = next((n for n, block in enumerate(blocks) if block.kind != "fields"), 0)
    if first + 1 < len(blocks) and _could_head(prose[first], 2 * _LONGEST_HEADING) and not _VERB.search(prose[first]):
        blocks[first] = TextBlock("heading", prose[first], 0)
        names[first] = ""
    short = [_could_head(name) and not _VERB.search(name + " ") and ": " not in name for name in names]
    for is_short, run in groupby(range(len(blocks)), key=short.__getitem__):
        places = list(run)
        below = blocks[places[-1] + 1] if places[-1] + 1 < len(blocks) else None
        if is_short and below and len(places) <= 3 and (below.kind != "prose" or len(below.text) >= 40):
            for depth, n in enumerate(places):
                numbered = _NUMBERED.match(names[n])
                blocks[n] = TextBlock("heading", names[n], 1 + (numbered[1].count(".") if numbered else depth))
