"""BibTeX and BibLaTeX: each entry is a document."""

import logging
import re
from collections.abc import Iterator

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock, String

from kg.errors import DocumentError
from kg.records import Document
from kg.text.dates import MONTHS
from research.documents.charsets import one_line
from research.documents.dating import stated_date
from research.documents.latex import strip_latex
from research.documents.references import Reference, reference_document

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # Its faults are reported with their lines here.

_DELIMITER = re.compile(r'\\.|[{}"#]')
_LONGEST_MACRO = 1000
_SHARED_WITH_CHILD = ("year", "month", "date", "publisher")
_BROKEN = "The entry is not closed, or a field is not `name = {value}`: check its key, braces and commas."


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
            yield line, reference_document(_reference(entry, fields), uri, taken)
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


def _reference(entry: Entry, fields: dict[str, str]) -> Reference:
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
