"""BibTeX and BibLaTeX: each entry is a document, whose text is its abstract."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from urllib.parse import quote

from kg.dates import MONTHS
from kg.errors import DocumentError
from kg.records import Document
from research.documents import limits
from research.documents.charsets import clean, one_line
from research.documents.dating import stated_date
from research.documents.latex import strip_latex
from research.documents.metadata import build_document, work_ids
from research.documents.outline import Block, Outline

# Entries are found by their opening line, so one with an unclosed brace cannot swallow the next.
_ENTRY = re.compile(r"(?:^|(?<=\}))[ \t]*+@([a-zA-Z]{2,30})[ \t]*+[{(]", re.MULTILINE)
_GAP = r"(?:[\s,]++|%.*+)*+"
_KEY = re.compile(r"\s*+([^\s,={}]*+)\s*+,")
_FIELD = re.compile(rf"{_GAP}(?:(?P<end>[}})])|(?P<name>[\w:.+/-]++)\s*+=\s*+)")
_BARE = re.compile(r"[^\s,#{}()\"]+")
_JOIN = re.compile(r"\s*+#\s*+")
_DELIMITER = re.compile(r"\\.|[{}\"]")
_LONGEST_MACRO = 1000
_SHARED_WITH_CHILD = ("year", "month", "date", "publisher")


def read_bibtex(text: str, uri: str) -> Iterator[tuple[int, Document | DocumentError]]:
    """Each entry with its line number."""
    entries = list(_entries(clean(text)))
    if not entries:
        raise DocumentError("There is no BibTeX entry in it: an entry begins like @article{key,")
    by_key = {entry[0].lower(): entry[1] for _, entry in entries if not isinstance(entry, DocumentError)}
    taken: set[str] = set()
    for line, entry in entries:
        if isinstance(entry, DocumentError):
            yield line, entry
            continue
        key, fields = entry
        parent = by_key.get(fields.get("crossref", "").lower(), {})
        fields = {name: parent[name] for name in _SHARED_WITH_CHILD if name in parent} | fields
        outline = _outline(key, fields)
        # Chapters of one book may share its address, and must not pass for versions of one source.
        address = next((name for name in _addresses(fields) if name not in taken), f"{uri}#{quote(key)}")
        taken.add(address)
        try:
            yield line, build_document(outline, address)
        except DocumentError as error:
            yield line, error


def _entries(text: str) -> Iterator[tuple[int, tuple[str, dict[str, str]] | DocumentError]]:
    macros: dict[str, str] = {}
    line, counted = 1, 0
    for opening, following in pairwise(chain(_ENTRY.finditer(text), [None])):
        assert opening
        line, counted = line + text.count("\n", counted, opening.start()), opening.start()
        kind, body = opening[1].lower(), text[opening.end() : following.start() if following else None]
        try:
            if kind == "string":
                macros |= {name: value[:_LONGEST_MACRO] for name, value in _fields(body, 0, macros).items()}
            elif kind not in ("comment", "preamble", "set", "xdata"):
                if not (key := _KEY.match(body)):
                    raise DocumentError("The entry has no key: begin it like @article{key,")
                yield line, (key[1], _fields(body, key.end(), macros))
        except DocumentError as error:
            yield line, error


def _fields(body: str, at: int, macros: dict[str, str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    room = len(body) + 20 * _LONGEST_MACRO
    while match := _FIELD.match(body, at):
        if match["end"]:
            return fields
        parts = []
        joint: re.Match[str] | None = match
        while joint:
            part, at = _value(body, joint.end(), macros)
            parts.append(part)
            if (room := room - len(part)) < 0:
                raise DocumentError("The entry's @string names expand to too much text: write the values out.")
            joint = _JOIN.match(body, at)
        fields.setdefault(match["name"].lower(), "".join(parts))
    raise DocumentError("The entry is not closed, or a field is not `name = {value}`: check its braces and commas.")


def _value(body: str, at: int, macros: dict[str, str]) -> tuple[str, int]:
    if bare := _BARE.match(body, at):
        return macros.get(bare[0].lower(), bare[0]), bare.end()
    if body.startswith(("{", '"'), at):
        closer = "}" if body[at] == "{" else '"'
        depth = 0
        for mark in _DELIMITER.finditer(body, at + 1):
            if mark[0] == closer and depth == 0:
                return body[at + 1 : mark.start()], mark.end()
            depth += {"{": 1, "}": -1}.get(mark[0], 0)
            limits.check_nesting(depth)
    raise DocumentError("A field's value is missing or is never closed: check the entry's braces and quotes.")


def _addresses(fields: dict[str, str]) -> list[str]:
    dois = [name.removeprefix("doi:") for name in work_ids(_verbatim(fields, "doi")) if name.startswith("doi:")]
    url = _verbatim(fields, "url")
    return [f"https://doi.org/{doi}" for doi in dois] + ([url] if re.fullmatch(r"https?://\S+", url) else [])


def _verbatim(fields: dict[str, str], name: str) -> str:
    return re.sub(r"\\url|[\\{}]", "", one_line(fields.get(name, "")))


def _outline(key: str, fields: dict[str, str]) -> Outline:
    def plain(*names: str) -> str:
        return next((strip_latex(fields[name]) for name in names if fields.get(name)), "")

    title = ": ".join(filter(None, [plain("title"), plain("subtitle")]))
    authors = _names(fields.get("author") or fields.get("editor", ""))
    published = _date(plain("date"), plain("year"), plain("month"), plain("day"))
    venue = plain("journal", "journaltitle", "booktitle", "institution", "school", "publisher", "howpublished")
    citation = ". ".join(filter(None, [", ".join(authors), title, venue, published])) or key
    blocks = [
        Block("prose", strip_latex(part))
        for part in re.split(r"\n[ \t]*\n", fields.get("abstract", ""))
        if part.strip()
    ]
    on_arxiv = plain("archiveprefix", "eprinttype").lower() == "arxiv"
    preprint = re.search(r"arXiv:\S+", venue)
    names = [_verbatim(fields, "doi"), _verbatim(fields, "url"), preprint[0] if preprint else ""]
    names += ["arxiv:" + _verbatim(fields, "eprint")] * on_arxiv
    return Outline(blocks or [Block("references", citation)], title, authors, published, tuple(names))


def _names(field: str) -> tuple[str, ...]:
    """ "Last, First and Last, Jr, First" in reading order. What braces hold together stays together."""
    names: list[list[list[str]]] = [[[]]]
    depth = 0
    for token in re.split(r"([{},]| and )", one_line(field)):
        depth += {"{": 1, "}": -1}.get(token, 0)
        if depth == 0 and token == " and ":
            names.append([[]])
        elif depth == 0 and token == ",":
            names[-1].append([])
        else:
            names[-1][-1].append(token)
    spelled = (strip_latex(" ".join("".join(part) for part in [parts[-1], *parts[:-1]])) for parts in names)
    return tuple(name for name in spelled if name and name != "others")


def _date(date: str, year: str, month: str, day: str) -> str | None:
    number = month if month.isdecimal() else MONTHS.get(month[:3].lower())
    spellings = [date, date.partition("/")[0], f"{year}-{number}-{day}", f"{year}-{number}", year]
    return next(filter(None, map(stated_date, spellings)), None)
