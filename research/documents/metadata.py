"""What a document says about itself: title, short name, authors, ids, and when it and its sections were written."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from kg.errors import DocumentError, UsageError
from kg.records import DateOrigin, Document
from kg.text.dates import clearly_before, first_day, parse_date
from kg.text.words import DOI, words
from research.documents.charsets import one_line
from research.documents.links import with_links
from research.documents.outline import Outline, TextBlock, field_blocks
from research.documents.packing import pack
from research.language.designations import designate

TITLE_KEYS = ("title", "subject", "betreff", "titel", "objet", "titre", "asunto", "título", "제목", "标题")
AUTHOR_KEYS = ("author", "authors", "by", "from", "autor", "auteur", "von", "저자", "작성자", "作者")
_LONGEST_TITLE = 400
_SECTION = re.compile(
    r"(?:\d{1,2}(?:\.\d+)*|[IVX]{1,4}\.|[A-Z]\.)\.? |(?:chapter|section|part|table|figure) [\dIVX]", re.I
)

_ARXIV = re.compile(
    r"(?:arxiv:\s*|https?://(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/|10\.48550/arxiv\.)"
    r"(\d{4}\.\d{4,5}|[a-z.-]{2,20}/\d{7})(?:v\d+)?(?:\.pdf)?/?",
    re.IGNORECASE,
)

_DAY_FIRST_KEYS = ("datum", "stand", "fecha", "data")
_WRITTEN_KEYS = (
    *("published", "publication date", "date published", "publish date", "publishdate", "pubdate", "pub date"),
    *("published at", "published on", "date", "dated", "meeting date", "issued", "issue date", "posted", "sent"),
    *("created", "created at", "date created", "ms.date", *_DAY_FIRST_KEYS, "날짜", "작성일", "日期", "日付"),
)
_EDITED_KEYS = (
    *("updated", "last updated", "last update", "updated at", "updated date", "date updated", "lastmod", "revised"),
    *("modified", "last modified", "last modified at", "date modified", "last edited", "last revised"),
    *("aktualisiert", "mis à jour", "mise à jour", "actualizado"),
)
DATE_KEYS = (*_WRITTEN_KEYS, *_EDITED_KEYS)

_YEAR = r"(?:1[5-9]|20)\d\d"
_MONTH = r"[^\W\d_]{3,10}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.?º|\.)?"
_DATE = re.compile(
    rf"(?<![\w./])(?=({_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_YEAR}-\d\d(?!-)"
    rf"|{_DAY}[ -](?:of |de )?{_MONTH},?[ -](?:del? )?{_YEAR}|{_MONTH} (?:{_DAY},? |de )?{_YEAR}"
    rf"|{_YEAR} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?)(?!\d|\.\d))"
)
_DAYS = re.compile(r"(?<![\d-])\d\d?(?:st|nd|rd|th)?(?: ?– ?|-| and )(?=\d\d?(?:st|nd|rd|th)?(?:, \d{4}| [^\W\d]))")
_TIME = re.compile(
    r",?(?:T| | at | um | à )(\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[+-][\d:]{2,5}))?)"
)
_ABOUT_A_DATE = re.compile(
    r"\b(?:by|until|till|before|after|since|from|to|through|in|due|deadline|effective|expires?|born|died|ab|bis|seit"
    r"|avant|depuis|hasta|desde)\W*$",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"(?:.*[|·•—–] *)?(?:by .{{3,60}}?|(?:first |originally )?(?:{'|'.join(DATE_KEYS)}|released?|release date"
    r"|written|as of|version\b.{0,12}|draft|veröffentlicht|publié|publicado)"
    r"|(?-i:[A-ZÀ-Ý])[^\s,]{1,25}(?: [^\s,]{1,20}){0,2},|\w+day)?"
    r"\W*(?:\w+day\W+)?(?:(?:on|am|den|vom|le|el|a)\W+)?",
    re.IGNORECASE,
)
_IN_NAME = re.compile(
    r"(?<![\d.])((?:19|20)\d\d)([-_. ]?)(0[1-9]|1[0-2])"
    r"(?:\2([0-3]\d)(?:[T_ -]?([0-2]\d)[-_.:h]?([0-5]\d)(?:[-_.:]?\d\d)?)?)?(?!\d)"
)
_HEAD_BLOCKS = 8


def build_document(outline: Outline, uri: str) -> Document:
    """Settle the metadata, in which the outline's own wins over its header fields, and pack the passages."""
    fields = _header_fields([*field_blocks(outline.properties), *outline.blocks])
    stated = one_line(outline.title or "") or _first(fields, TITLE_KEYS)
    title, blocks = _take_title(outline.blocks, stated) if outline.has_title_heading else (stated, outline.blocks)
    blocks = date_sections(blocks)
    passages = with_links(pack(blocks), blocks, uri)
    passages = passages or pack([TextBlock("prose", block.text) for block in outline.blocks])
    if not passages and any(re.search(r"\w", block.text) for block in outline.blocks):  # Such as only open tasks.
        passages = pack([TextBlock("boilerplate", block.text) for block in outline.blocks])
    if not passages:
        raise DocumentError(" ".join(["There is no text in it.", *outline.remarks[:3]]))
    designation, title = designate(fields, title[:_LONGEST_TITLE])
    dated = date_document(outline, fields, title, blocks)
    authors = outline.authors or split_authors(_first(fields, AUTHOR_KEYS))
    return Document(
        uri=uri,
        passages=passages,
        title=title or None,
        designation=designation,
        authors=tuple(filter(None, map(one_line, authors))),
        published=dated.day,
        published_at=dated.moment,
        dated_by=dated.origin,
        remarks=tuple(outline.remarks),
        work_ids=work_ids(*outline.work_ids, uri, fields.get("doi", ""), "arxiv:" + fields.get("arxiv", "")),
    )


def input_hash(data: bytes) -> str:
    """What tells an unchanged input from an edited one, whichever line ends a checkout gave it."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def split_authors(text: str) -> tuple[str, ...]:
    text = re.sub(r"<[^<>]*>|\([^()]*\)|(?<!\S)\S+@\S+", "", one_line(text)[:20_000])
    parts = re.split(r";| and | & |、", text)
    names: list[str] = []
    for part in parts:
        pieces = [piece.strip() for piece in re.split(r",(?! ?[JS]r\b)", part) if piece.strip()]
        is_surname_first = len(pieces) == 2 and " " not in pieces[0] and part.isascii()
        names.extend([f"{pieces[1]} {pieces[0]}"] if is_surname_first else pieces)
    return tuple(names)


def work_ids(*names: str) -> tuple[str, ...]:
    """The DOIs and arXiv ids among names and addresses that stand for the document itself."""
    found: list[str] = []
    for name in names:
        name = one_line(unquote(name))
        if doi := DOI.fullmatch(name):
            name = doi[1]
        if arxiv := _ARXIV.fullmatch(name):
            found.append(f"arxiv:{arxiv[1].lower()}")
        elif doi:
            found.append(f"doi:{name.lower()}")
    return tuple(dict.fromkeys(found))


def _header_fields(blocks: Sequence[TextBlock]) -> dict[str, str]:
    """The fields above the text, by lower-case key. The first also stands under "", as it was written."""
    fields: dict[str, str] = {}
    for n, block in enumerate(blocks):
        if block.kind == "fields":
            key, _, value = one_line(block.text).partition(": ")
            fields.setdefault("", f"{key} {value}")
            fields.setdefault(field_name(key), value)
        elif block.kind != "heading" or (n and blocks[n - 1].kind == "heading" and n > 1):
            break
    return fields


def _first(fields: dict[str, str], keys: Sequence[str]) -> str:
    return next((fields[key] for key in keys if fields.get(key)), "")


def _take_title(blocks: list[TextBlock], stated: str) -> tuple[str, list[TextBlock]]:
    """The title, and the blocks without the heading that gives it."""
    at = sum(1 for _ in takewhile(lambda block: block.kind in ("fields", "boilerplate") or not block.text, blocks))
    if at == len(blocks) or len(blocks[at].text) > _LONGEST_TITLE:
        return stated, blocks
    first, rest = blocks[at], blocks[at + 1 :]
    text = one_line(first.text)
    repeats_title = bool(stated and rest) and words(text) == words(stated)
    if first.kind != "heading":
        return stated, blocks[:at] + rest if repeats_title and not text.endswith(".") else blocks
    levels = [block.level for block in rest if block.kind == "heading"]
    stands_over_all = all(level > first.level for level in levels) and text.lower() not in ("abstract", "introduction")
    stands_over_all = stands_over_all and not (first.page and _SECTION.match(text))
    # Under a stated title, a lone heading may be a section: it is dropped only when it says the same.
    if repeats_title or (stands_over_all and (not stated or text in stated or stated in text)):
        return stated or text, blocks[:at] + rest
    return stated, blocks


class DocumentDate(NamedTuple):
    day: str | None = None
    """With the precision that was stated: a day, a month or a year."""
    moment: str | None = None
    origin: DateOrigin | None = None


def date_document(outline: Outline, fields: Mapping[str, str], title: str, blocks: Sequence[TextBlock]) -> DocumentDate:
    """The date of the last edit that the document admits to. A date that the user gave stands."""
    own = dated(outline.published or "", outline.dated_by)
    if own.origin == "user":
        return own
    properties = {field_name(key) for key, _ in outline.properties}
    stated = {
        key: dated(fields[key], "metadata" if key in properties else "text", day_first=key in _DAY_FIRST_KEYS)
        for key in DATE_KEYS
        if key in fields
    }
    lines = [found for block in _head(blocks) if (found := _dateline(block.text)).day]
    firsts = [own, *stated.values(), *lines, dated(heading_date(title) or "", "title")]
    latest = next((found for found in firsts if found.day), DocumentDate())
    edits = [stated[key] for key in _EDITED_KEYS if key in stated]
    edits += [_dateline(block.text) for block in (*_head(blocks), *blocks[-2:]) if _tells_of_edit(block.text)]
    sections = [DocumentDate(block.date, None, "sections") for block in blocks if block.date]
    if any(len(found.day or "") > 4 for found in sections):  # Bare years may as well be the chapters of a history.
        edits += sections
    for edit in edits:
        if edit.day and not _is_ahead(edit.day) and (not latest.day or clearly_before(latest.day, edit.day)):
            latest = edit
    return latest


def date_sections(blocks: Sequence[TextBlock]) -> list[TextBlock]:
    """The blocks, with a date on each heading that begins an entry of a log, a diary or a changelog."""
    bare = [n for n, block in enumerate(blocks[:-1]) if _is_bare_date(block) and not _is_bare_date(blocks[n + 1])]
    entries = {n for n in bare if not n or blocks[n - 1].kind != "heading"}
    entries = set(bare) if len(bare) > 1 and entries else set()
    deepest = max((block.level for block in blocks), default=0) + 1
    found = [replace(block, kind="heading", level=deepest) if n in entries else block for n, block in enumerate(blocks)]
    above: list[TextBlock] = []
    for n, block in enumerate(found):
        if block.kind == "heading":
            above = [heading for heading in above if heading.level < block.level]
            year = next((heading.date[:4] for heading in above if heading.date), None)
            below = found[n + 1] if 0 < n < len(found) - 1 and found[n + 1].kind in ("prose", "fields") else None
            when = block.date or heading_date(block.text) or _year_alone(block.text)
            when = when or (stated_date(f"{block.text} {year}") if year else None)
            when = when or (_dateline(below.text).day if below else None)
            found[n] = replace(block, date=when if when and not _is_ahead(when) else None)
            above.append(found[n])
    return found


def date_of_path(path: PurePath) -> DocumentDate:
    """From the file's name, else from folders that are named for a date: `2026/08/20/notes.md`."""
    for name in (path.name, path.parent.name if path.parent.name[:1].isdigit() else ""):
        match = _IN_NAME.search(name)
        is_month = (
            match and match[2] in ("-", "_") and not re.match(r"-?[^\W\d_](?![^\W\d_])|[^\W\d_]", name[match.end() :])
        )
        if match and (match[4] or is_month):  # "2019_10K" names no month.
            time = f"T{match[5]}:{match[6]}" if match[5] else ""
            found = dated("-".join(filter(None, match.group(1, 3, 4))) + time, "path")
        else:
            spaced = re.sub(r"_|(?<=[^\W\d])-|[-.](?=[^\W\d])", " ", name)
            spaced = re.sub(r"(?<=[^\W\d] )(\d\d?)-(?=\d{4})", r"\1 ", spaced)
            found = dated(next((when for when, _, _ in find_dates(spaced)), ""), "path")
        if found.day and not _is_ahead(found.day):
            return found
    near = "/".join(path.parts[-6:-1]) + "/" + path.name
    nested = re.findall(r"(?:^|/)((?:19|20)\d\d)(?=/)(?:/([01]\d)(?:-[^\W\d]+)?(?=/)(?:/([0-3]\d)(?=[-_/.]))?)?", near)
    when = "-".join(filter(None, nested[-1])) if nested else ""
    found = dated(when, "path") if len(when) > 4 or path.parent.name == when else DocumentDate()
    return found if found.day and not _is_ahead(found.day) else DocumentDate()


def dated(text: str, origin: DateOrigin, *, day_first: bool = False) -> DocumentDate:
    """The date that a field holds, with its time of day if it has one."""
    day = stated_date(text, day_first=day_first)
    return DocumentDate(day, _moment(day, text), origin) if day else DocumentDate()


def stated_date(text: str, *, day_first: bool = False) -> str | None:
    """The date that a field holds. One that is ambiguous, or no date, stays unknown."""
    text = _DAYS.sub("", re.sub(r"\(.*\)|,? (?:at|um|à) (?=\d\d?:).*", "", text[:80])).strip()
    if not re.search(r"\d{4}", text):
        return None
    try:  # Those who write dates with dots put the day first.
        return parse_date(text, day_first=day_first or bool(re.match(r"\d\d?\.\d", text)))
    except UsageError:
        return None


def find_dates(line: str) -> Iterator[tuple[str, int, int]]:
    """Each date in a line that names at least its month, with its start and end."""
    end = 0
    for match in _DATE.finditer(line):
        if match.start() >= end and (when := stated_date(match[1])) and len(when) > 4:
            end = match.end(1)
            yield when, match.start(), end


def heading_date(text: str) -> str | None:
    """The date of "Minutes, 2 June 2024" or "[1.2] - 2024-06-02", but not of "May 1968 protests" or "Due by…"."""
    text = _DAYS.sub("", text[:300]).strip()
    found = list(find_dates(text))
    if len(found) != 1:
        return None
    when, start, end = found[0]
    goes_on = re.match(r"\s+[^\W\d]|\s*[-–]\s*\d{2,4}$", text[end:]) and not re.match(r"\d{4}-\d\d-", text[start:])
    is_subject = goes_on and not (len(when) == 10 and (start or text[end:].lstrip()[0].isupper()))
    return None if is_subject or _ABOUT_A_DATE.search(text[:start]) or _is_ahead(when) else when


def field_name(key: str) -> str:
    """One spelling for `last_modified`, `Last-Modified` and `lastModified`."""
    return re.sub(r"[-_]|(?<=[a-z])(?=[A-Z])", " ", key).lower()


def _head(blocks: Sequence[TextBlock]) -> Iterator[TextBlock]:
    """The short lines above the running text."""
    for n, block in enumerate(blocks[:_HEAD_BLOCKS]):
        if len(block.text) > 200 or block.date or (block.kind == "heading" and n > 2):
            return
        if block.kind in ("prose", "fields", "list"):
            yield block


def _dateline(line: str) -> DocumentDate:
    """A line that only dates the text: "Posted on 5 March 2024", "Ulm, den 5. März 2024"."""
    line = _DAYS.sub("", line.strip()) if len(line) <= 120 else ""
    for when, start, end in find_dates(line):
        rest = _TIME.sub("", line[end:], 1)
        if _LABEL.fullmatch(line[:start]) and re.fullmatch(r"\W*(?:[A-Z]{2,4}\W*)?|\s*(?:[|·•]|by ).*", rest):
            return DocumentDate(when, _moment(when, line[end:]), "text")
    return DocumentDate()


def _tells_of_edit(line: str) -> bool:
    return line[:40].lower().lstrip("(").startswith(_EDITED_KEYS)


def _is_bare_date(block: TextBlock) -> bool:
    return block.kind == "prose" and len(block.text) < 40 and len(stated_date(block.text.rstrip(":")) or "") == 10


def _year_alone(text: str) -> str | None:
    return text.strip() if re.fullmatch(r"(?:19|20)\d\d", text.strip()) else None


def _is_ahead(when: str) -> bool:
    """Whether a date is still to come. It then cannot be the day on which the text was written."""
    return first_day(when) > date.today() + timedelta(days=1)


def _moment(day: str, text: str) -> str | None:
    """The day with the time that the text gives, in UTC.

    A time with no zone is taken as written, so that every machine reads it alike.
    """
    if len(day) < 10 or not (time := _TIME.search(text)):
        return None
    clock = re.sub(r"^(\d):", r"0\1:", time[1]).replace("UTC", "Z").replace("GMT", "Z").replace(" ", "")
    with suppress(ValueError, OverflowError):
        if half := re.match(r"(\d\d:\d\d)[\d:]*([AP]M)", clock):
            clock = datetime.strptime(half[1] + half[2], "%I:%M%p").strftime("%H:%M")
        moment = datetime.fromisoformat(f"{day}T{clock}")
        return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:19]
    return None
