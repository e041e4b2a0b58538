"""The sources of a report as BibTeX."""

import re
from urllib.parse import quote, unquote

from kg.records import Source
from kg.text.words import DOI, digest, keywords, words
from research.report.view import View

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
# BibTeX counts braces even after a backslash, so they are written as commands.
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_"}
    | {
        mark: f"{{\\text{name}}}"
        for mark, name in {
            "\\": "backslash",
            "{": "braceleft",
            "}": "braceright",
            "~": "asciitilde",
            "^": "asciicircum",
            "<": "less",
            ">": "greater",
            "|": "bar",
        }.items()
    }
)
_ARXIV = re.compile(r"(?:arxiv:|https?://(?:www\.)?arxiv\.org/(?:abs|pdf)/)([\w./-]+?)(?:\.pdf)?", re.IGNORECASE)
_BODY = re.compile(r"\b(?:and|inc|ltd|team|group|council|committee|university|institute|agency|foundation)\b", re.I)


def render(view: View) -> str:
    """One `@misc` entry for each source, in the order of the report's numbers."""
    return "\n".join(_entry(source, view.report.known_at[:10]) for source in view.sources.values())


def _entry(source: Source, seen: str) -> str:
    year, month, *_ = [*(source.published or "").split("-"), ""]
    doi, arxiv = DOI.fullmatch(source.uri), _ARXIV.fullmatch(source.uri)
    fields = {
        "author": " and ".join(_author(name) for name in source.authors if name.strip()),
        # A second pair of braces keeps a style from lowering the capitals.
        "title": f"{{{_text(source.title or source.uri)}}}",
        "howpublished": _text(source.designation or ""),
        "year": year,
        "month": month and _MONTHS[int(month) - 1],
        "date": source.published,
        "doi": doi and _address(unquote(doi[1])),
        "eprint": arxiv and arxiv[1],
        "archiveprefix": arxiv and "arXiv",
        "url": _address(source.uri),
        "urldate": seen,
        "note": "Retracted" if source.retracted else "",
    }
    lines = [f"  {name} = {value if name == 'month' else f'{{{value}}}'}," for name, value in fields.items() if value]
    return "\n".join([f"@misc{{{key(source)},", *lines, "}\n"])


def key(source: Source) -> str:
    """It depends on the source alone, and not on its date, so every report cites every version of it alike."""
    author = words(source.authors[0].partition(",")[0])[-1:] if source.authors else []
    named = words(source.designation) if source.designation else [*author, *keywords(source.title or "")[:1]]
    stem = re.sub(r"[^a-z0-9]", "", "".join(named))[:30]
    return f"{stem or 'source'}-{digest(source.uri)[:6]}"


def _author(name: str) -> str:
    """What BibTeX would split wrongly, such as the name of a body, is kept whole."""
    return f"{{{_text(name)}}}" if _BODY.search(name) or name.count(",") > 1 or name.endswith(",") else _text(name)


def _text(text: str) -> str:
    printable = "".join(mark if mark.isprintable() else " " for mark in text)
    return " ".join(printable.split()).translate(_ESCAPES)


def _address(uri: str) -> str:
    """Addresses are set verbatim, so what TeX would act on is percent-encoded and not escaped."""
    return quote(uri, safe="%/:?#[]@!$&'()*+,;=", errors="replace")
