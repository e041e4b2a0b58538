"""A report for other programs: as JSON, whose keys are only ever added to, as a CSV table, and as BibTeX."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote, unquote

from evaluation import Scores
from kg.errors import UsageError
from kg.records import Fact, Source
from kg.text.words import DOI, digest, keywords, words
from kg.trail import Block, Hypothesis, Section, Sentence
from research.report.annex import ANNEXES
from research.report.diagram import mermaid
from research.report.view import View
from research.ui import harmless

FORMAT = 1
Data = dict[str, Any]


def as_data(view: View, scores: Scores) -> Data:
    """Each key is named here, so that a change to a stored record cannot change the shape by accident."""
    report = view.report
    return {
        "format": FORMAT,
        "session": report.session,
        "question": report.brief.question,
        "as_of": report.as_of,
        "known_at": report.known_at,
        "stop_reason": report.stop_reason,
        "sections": [_section(section, view) for section in report.draft.sections],
        "hypotheses": [_hypothesis(hypothesis) for hypothesis in report.hypotheses],
        "unknown": list(report.draft.unknown),
        "searched": list(report.searched),
        "failures": list(report.failures),
        "facts": [_fact(fact) for fact in view.facts.values()],
        "sources": [_source(number, source, view) for number, source in enumerate(view.sources.values(), 1)],
        "scores": asdict(scores),
    } | ({"experiments": view.experiments.data()} if view.experiments else {})


def _section(section: Section, view: View) -> Data:
    blocks = [
        {
            "kind": block.kind,
            "title": block.title or None,
            "rows": [[_sentence(sentence, view) for sentence in row] for row in block.rows],
        }
        | ({"numbered": True} if block.numbered else {})
        | ({"mermaid": mermaid(block)} if block.kind == "diagram" else {})
        for block in section.blocks
    ]
    return {"heading": section.heading, "questions": list(section.questions), "blocks": blocks}


def _sentence(sentence: Sentence, view: View) -> Data:
    return {
        "text": sentence.text,
        "facts": list(dict.fromkeys(view.facts[id].id for id in sentence.facts)),
        "sources": view.cited(sentence),
        "inference": sentence.inference,
        "remark": sentence.remark,
        "doubtful": sentence.doubtful,
        "tag": view.tag(sentence),
        "dates": view.dates(sentence),
        "past": view.past(sentence),
    } | ({"links": dict(sentence.links)} if sentence.links else {})


def _hypothesis(hypothesis: Hypothesis) -> Data:
    return {
        "text": hypothesis.text,
        "confidence": hypothesis.confidence,
        "agreement": hypothesis.agreement,
        "supporting": list(hypothesis.supporting),
        "opposing": list(hypothesis.opposing),
    }


def _fact(fact: Fact) -> Data:
    return {
        "id": fact.id,
        "text": fact.text,
        "status": fact.status,
        "tag": fact.tag,
        "confidence": fact.confidence,
        "valid_from": fact.valid_from,
        "valid_to": fact.valid_to,
        "recorded_at": fact.recorded_at,
        "superseded_by": fact.superseded_by,
        "disputed_by": list(fact.disputed_by),
        "outdated_by": fact.outdated_by,
        "evidence": [
            {"uri": e.uri, "title": e.title, "published": e.published, "page": e.page, "quote": e.quote}
            for e in fact.evidence
        ],
    }


def _source(number: int, source: Source, view: View) -> Data:
    return {
        "number": number,
        "uri": source.uri,
        "title": source.title,
        "authors": list(source.authors),
        "published": source.published,
        "trust": source.trust,
        "also_at": view.also_at(source.uri),
    }


def as_csv(view: View) -> str:
    """The tables that share a header are one, and of several such the one that cites most is taken."""
    alike: dict[tuple[str, ...], list[Block]] = {}
    for section in view.report.draft.sections:
        for block in section.blocks if section.heading not in ANNEXES else ():
            if block.kind == "table":
                alike.setdefault(tuple(cell.text for cell in block.rows[0]), []).append(block)
    if not alike:
        raise UsageError("This report has no table to give as CSV. `--format bibtex` lists its sources.")

    def reach(header: tuple[str, ...]) -> int:
        return len({number for block in alike[header] for row in block.rows for number in _cited(view, row)})

    header = max(alike, key=reach)
    grouped = any(block.title for block in alike[header])
    sources = list(view.sources.values())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, [*["Group"] * grouped, *header, "Authors", "Sources", "BibTeX keys"]))
    for block in alike[header]:
        for row in block.rows[1:]:
            cited = [sources[number - 1] for number in _cited(view, row)]
            authors = "; ".join(dict.fromkeys(name for source in cited for name in source.authors))
            about = [authors, " ".join(source.uri for source in cited), " ".join(map(bibtex_key, cited))]
            writer.writerow(map(_inert, [*[block.title] * grouped, *(cell.text for cell in row), *about]))
    return text.getvalue()


def _cited(view: View, row: Sequence[Sentence]) -> list[int]:
    return sorted({number for cell in row for number in view.cited(cell)})


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = " ".join(harmless(text).split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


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


def as_bibtex(view: View) -> str:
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
    return "\n".join([f"@misc{{{bibtex_key(source)},", *lines, "}\n"])


def bibtex_key(source: Source) -> str:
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
