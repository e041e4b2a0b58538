"""A report as one HTML file that needs nothing else. The template escapes all that it is given."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from urllib.parse import quote, unquote, urlsplit

import jinja2
from markupsafe import Markup, escape

from evaluation import MINIMUM, TARGETS, Scores
from kg.graph import Graph
from kg.records import TAG_MARKS
from kg.text.dates import spell_date
from kg.text.words import is_web
from kg.trail import Block, Sentence
from research.report.annex import DISPUTED
from research.report.diagram import drawing
from research.report.html_evidence import EvidenceIndex
from research.report.html_network import network_of
from research.report.html_timeline import timeline_of
from research.report.markdown import STOP_REASONS
from research.report.notes import cited_by_row, notes_of, period, set_apart
from research.report.view import LEAST_AGREEMENT, TICKS, View
from research.ui import counted, harmless

_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_LONGEST_CELL = {"brief": 18, "middling": 60, "long": 140}
_NOTES = 20
"""About how many characters a citation and its date take."""


def render(view: View, scores: Scores, graph: Graph) -> str:
    report, hypotheses = view.report, view.hypotheses
    index = EvidenceIndex(view, graph, hypotheses)
    style, script = _asset("report.css") + _asset("figures.css"), _asset("report.js")
    page = _template().render(
        report=report,
        # The page sets disputes side by side, in place of the draft's list of them.
        sections=[s for s in report.draft.sections if s.heading != DISPUTED or not index.disputes()],
        hypotheses=hypotheses,
        stopped=STOP_REASONS.get(report.stop_reason),
        view=view,
        index=index,
        timeline=timeline_of(index.held.values(), index.slots, index.when),
        network=network_of(graph, list(index.on_the_day.values()), report.known_at),
        scores=scores,
        race=asdict(scores.race),
        fact_scores=asdict(scores.fact),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    return harmless(page)


def _prose(text: str) -> Markup:
    """Text, with what stands in single backticks set as code."""
    parts = _CODE.split(text)
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else escape(p) for n, p in enumerate(parts))


def _widths(table: Block) -> list[str]:
    """For each column, a class that says how much room its longest cell needs. A heading may wrap."""
    columns = zip_longest(*table.rows[1:] or table.rows)
    longest = [max(len(cell.text) + _NOTES * bool(cell.facts) for cell in column if cell) for column in columns]
    return [next((name for name, most in _LONGEST_CELL.items() if size <= most), "longest") for size in longest]


def _unsaid_period(view: View, sentence: Sentence, row: Sequence[Sentence]) -> str:
    """When its sources were written, unless it names their years itself or stands in a row that does."""
    said = " ".join(one.text for one in row or [sentence])
    published = view.dates(sentence)
    return "" if all(date[:4] in said for date in published[:1] + published[-1:]) else period(published)


def _href(uri: str) -> str | None:
    """Only a page or a local file is linked. A `file:` address with a host would reach a network share."""
    linkable = re.match(r"https?://[^/\\\s]|file:///(?![/\\])", uri, re.IGNORECASE)
    return quote(uri, safe="%/:?#[]@!$&'()*+,;=", errors="replace") if linkable else None


def _place(uri: str) -> str:
    """A short name for where a source is: its host, or the name of its file."""
    if uri.startswith("file:"):
        return unquote(uri.rpartition("/")[2])
    try:
        return (urlsplit(uri).hostname or uri).removeprefix("www.")
    except ValueError:
        return uri


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _asset(name: str) -> str:
    return files("research.report").joinpath("html_assets").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "href": _href, "place": _place, "date": spell_date, "counted": counted}
    environment.filters |= {"drawing": drawing, "widths": _widths, "cited_by_row": cited_by_row}
    environment.tests["web"] = is_web
    environment.globals.update(marks=TAG_MARKS, ticks=TICKS, minimum=MINIMUM, targets=TARGETS)
    environment.globals.update(least_agreement=LEAST_AGREEMENT, notes_of=notes_of, set_apart=set_apart)
    environment.globals.update(unsaid_period=_unsaid_period, period=period)
    return environment.get_template("report.html")
