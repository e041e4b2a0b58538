"""RIS, as reference managers and databases export it: each record is a document."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import rispy

from kg.errors import DocumentError
from kg.records import Document
from kg.text.names import words
from research.documents.charsets import one_line
from research.documents.dating import stated_date
from research.documents.html_blocks import html_blocks, parse_html
from research.documents.references import Reference, reference_document

_START = re.compile(r"^[ \t]*TY {1,2}[-–] ", re.MULTILINE)
_TAG = re.compile(r"^[ \t]*([A-Z][A-Z\d]) {1,2}[-–](?: |$)", re.MULTILINE)
_REPEATED = [*rispy.LIST_TYPE_TAGS, "AB", "N2"]


def read_ris(text: str, uri: str) -> Iterator[tuple[int, Document | DocumentError]]:
    """Each record with its line number. They are parted first, since rispy drops one that lacks its end."""
    if not _START.search(text):
        raise DocumentError("There is no RIS record in it: a record begins like `TY  - JOUR`.")
    taken: set[str] = set()
    line, counted = 1, 0
    for start, end in pairwise(chain((match.start() for match in _START.finditer(text)), [len(text)])):
        line, counted = line + text.count("\n", counted, start), start
        source = _TAG.sub(r"\1  - ", text[start:end]).strip()
        # A wrapped line is joined here, because rispy would make a second author or abstract of it.
        records = rispy.loads(re.sub(r"\n+(?![A-Z][A-Z\d]  -)", " ", source) + " \n", list_tags=_REPEATED)
        if records:
            yield line, reference_document(_reference(records[0], source), uri, taken)
        else:
            yield line, DocumentError("The record has no end, so it may be cut short: end it with `ER  - `.")


def _reference(record: dict[str, Any], source: str) -> Reference:
    def first(*names: str) -> str:
        value = next(filter(None, map(record.get, names)), "")
        return one_line(value[0] if isinstance(value, list) else value)

    title = " ".join(_paragraphs(first("title", "primary_title")))
    people = record.get("authors") or record.get("first_authors") or ()
    authors = tuple(
        " ".join([*parts[1:2], parts[0], *parts[2:]]).strip() for parts in (re.split(", ?", one) for one in people)
    )
    dates = [first(name) for name in ("date", "publication_year", "year")]
    days = [stated_date(re.sub(r"/+(?:[^/\d].*)?$", "", day)) or stated_date(day[:4]) for day in dates]
    published = max(filter(None, days), key=len, default=None)
    abstract = [
        text for part in record.get("abstract") or record.get("notes_abstract") or () for text in _paragraphs(part)
    ]
    key = "-".join([*words(title)[:8], (published or "")[:4]]).strip("-") or first("id")
    venue = first("journal_name", "secondary_title", "alternate_title3", "publisher")
    return Reference(key, source, title, authors, published, venue, abstract, first("doi"), first("urls"))


def _paragraphs(text: str) -> list[str]:
    """Databases leave HTML in titles and abstracts."""
    is_marked_up = re.search(r"</(?:p|i|b|em|su[bp]|h\d)>", text)
    return [block.text for block in html_blocks(parse_html(text))] if is_marked_up else [text]
