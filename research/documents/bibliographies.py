"""BibTeX and RIS: one document an entry."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any
from urllib.parse import quote

import rispy
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock, String

from kg.errors import DocumentError
from kg.records import Document
from kg.text.dates import MONTHS
from kg.text.words import words
from research.documents.charsets import one_line
from research.documents.html_blocks import html_blocks, parse_html
from research.documents.latex import strip_latex
from research.documents.metadata import build_document, input_hash, stated_date, work_ids
from research.documents.outline import Outline, TextBlock

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # Its faults are reported with their lines here.

_DELIMITER = re.compile(r'\\.|[{}"#]')
_LONGEST_MACRO = 1000
_SHARED_WITH_CHILD = ("year", "month", "date", "publisher")
_BROKEN = "The entry is not closed, or a field is not `name = {value}`: check its key, braces and commas."

_START = re.compile(r"^[ \t]*TY {1,2}[-–] ", re.MULTILINE)
_TAG = re.compile(r"^[ \t]*([A-Z][A-Z\d]) {1,2}[-–](?: |$)", re.MULTILINE)
_REPEATED = [*rispy.LIST_TYPE_TAGS, "AB", "N2"]


@dataclass(frozen=True, slots=True)
class Reference:
    key: str
    source: str
    """The entry as it was written."""
    title: str
    authors: tuple[str, ...]
    published: str | None
    venue: str
    abstract: Sequence[str]
    doi: str
    url: str
    eprint: str = ""


def reference_document(entry: Reference, uri: str, taken: set[str]) -> Document | DocumentError:
    """A bibliography's entry as a document, under its DOI, its URL or its key.

    `taken` gathers the addresses in use: chapters of one book may share one, and must not become versions of one
    source.
    """
    dois = [f"https://doi.org/{name[4:]}" for name in work_ids(entry.doi) if name.startswith("doi:")]
    addresses = [*dois, *[entry.url] * bool(re.fullmatch(r"https?://\S+", entry.url)), f"{uri}#{quote(entry.key)}"]
    address = next(
        (name for name in addresses if name not in taken), f"{addresses[-1]}-{input_hash(entry.source.encode())[:6]}"
    )
    taken.add(address)
    citation = ". ".join(filter(None, [", ".join(entry.authors), entry.title, entry.venue, entry.published]))
    blocks = [TextBlock("prose", part) for part in entry.abstract if part] or [
        TextBlock("references", citation or entry.key or entry.doi)
    ]
    names = (entry.doi, entry.url, *re.findall(r"arXiv:\S+", entry.venue)[:1], entry.eprint)
    try:
        document = build_document(Outline(blocks, entry.title, entry.authors, entry.published, names), address)
    except DocumentError as error:
        return error
    return replace(document, input_hash=input_hash(f"{entry.source}{entry.published}".encode()))


def read_bibtex(text: str, uri: str) -> Iterator[tuple[int, Document | DocumentError]]:
    """Each entry with its line number."""
    entries = list(_entries(text))
    if not entries:
        raise DocumentError("There is no BibTeX entry in it: an entry begins like @article{key,")
    by_key = {entry.key.lower(): fields for _, entry, fields in entries if entry}
    taken: set[str] = set()
    for line, entry, fields in entries:
        if entry is None:
            yield line, DocumentError(_BROKEN)
            continue
        parent = by_key.get(fields.get("crossref", "").lower(), {})
        fields = {name: parent[name] for name in _SHARED_WITH_CHILD if name in parent} | fields
        try:
            yield line, reference_document(_bibtex_reference(entry, fields), uri, taken)
        except DocumentError as error:
            yield line, error


def _entries(text: str) -> Iterator[tuple[int, Entry | None, dict[str, str]]]:
    macros: dict[str, str] = {}
    for found in parse_string(text, parse_stack=[]).blocks:
        line = (found.start_line or 0) + 1
        # An entry with a key or a field that was used before is whole all the same.
        block = found.ignore_error_block if isinstance(found, ParsingFailedBlock) else found
        if isinstance(block, String):
            macros[block.key.lower()] = _value(block.value, macros)[:_LONGEST_MACRO]
        elif isinstance(block, Entry) and block.entry_type.lower() not in ("set", "xdata"):
            names = ((field.key.split("\n")[-1].strip().lower(), field.value) for field in reversed(block.fields))
            yield line, block, {name: _value(value, macros) for name, value in names}
        elif block is None:
            yield line, None, {}


def _value(written: str, macros: dict[str, str]) -> str:
    """The parts that `#` joins, each without its braces or quotes. bibtexparser leaves them unjoined."""
    cuts, depth, quoted = [-1], 0, False
    for mark in _DELIMITER.finditer(written) if "#" in written else ():
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        quoted ^= mark[0] == '"' and not depth
        cuts += [mark.start()] * (mark[0] == "#" and not depth and not quoted and len(cuts) < 20)
    parts = (written[start + 1 : end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True))
    return "".join(part[1:-1] if part.startswith(("{", '"')) else macros.get(part.lower(), part) for part in parts)


def _bibtex_reference(entry: Entry, fields: dict[str, str]) -> Reference:
    def plain(*names: str) -> str:
        return next((strip_latex(fields[name]) for name in names if fields.get(name)), "")

    def verbatim(name: str) -> str:
        return re.sub(r"\\url|[\\{}]", "", one_line(fields.get(name, "")))

    on_arxiv = plain("archiveprefix", "eprinttype").lower() == "arxiv"
    return Reference(
        key=entry.key,
        source=entry.raw or "",
        title=": ".join(filter(None, [plain("title"), plain("subtitle")])),
        authors=_names(fields.get("author") or fields.get("editor", "")),
        published=_date(plain("date"), plain("year"), plain("month"), plain("day")),
        venue=plain("journal", "journaltitle", "booktitle", "institution", "school", "publisher", "howpublished"),
        abstract=[strip_latex(part) for part in re.split(r"\n[ \t]*\n", fields.get("abstract", ""))],
        doi=verbatim("doi"),
        url=verbatim("url"),
        eprint=f"arxiv:{verbatim('eprint')}" if on_arxiv else "",
    )


def _names(field: str) -> tuple[str, ...]:
    people = (parse_single_name_into_parts(name, strict=False) for name in split_multiple_persons_names(field))
    spelled = (strip_latex(" ".join([*one.first, *one.von, *one.last, *one.jr])) for one in people)
    return tuple(name for name in spelled if name and name != "others")


def _date(date: str, year: str, month: str, day: str) -> str | None:
    number = month if month.isdecimal() else MONTHS.get(month[:3].lower())
    spellings = [date, date.partition("/")[0], f"{year}-{number}-{day}", f"{year}-{number}", year]
    return next(filter(None, map(stated_date, spellings)), None)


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
            yield line, reference_document(_ris_reference(records[0], source), uri, taken)
        else:
            yield line, DocumentError("The record has no end, so it may be cut short: end it with `ER  - `.")


def _ris_reference(record: dict[str, Any], source: str) -> Reference:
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
