"""A report as Markdown. Citations are built here from fact ids, and text from a source stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import quote

from evaluation import Scores
from kg.records import TAG_MARKS, Evidence, Source, Tag
from kg.text.dates import spell_date
from kg.trail import Block, Hypothesis, Section, Sentence
from research.report.annex import DISPUTED
from research.report.diagram import mermaid
from research.report.notes import Notes, cited_by_row, notes_of
from research.report.view import LEAST_AGREEMENT, View

STOP_REASONS = {
    "complete": "the gaps were closed",
    "nothing_new": "nothing new was turning up",
    "max_rounds": "it reached its limit of rounds",
    "budget": "it reached its budget",
    "failures": "it met several failures in a row",
    "user": "you asked it to",
}

_LEGEND = (
    "✓✓ several trusted origins · ✓ one trusted origin · ~ inferred or indirect · ? uncertain · ⚠ contradicted. "
    "[2.1] is the first quote from source 2, and the date after it is that source's. What is marked “past” no longer "
    "holds."
)
_UNMARKED: dict[Tag, str] = {
    "high": "from one trusted origin",
    "uncertain": "uncertain, as its source is little trusted",
}
_MANY_CLAIMS = 15
_CODE = re.compile(r"(`[^`\n]+`)")
_BLOCK_MARK = re.compile(r"^(?:[#+=-]|\d+[.)](?= ))")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Inline code stays code, and nothing else is markup."""
    parts = _CODE.split(" ".join(text.split()))
    plain = "".join(part if n % 2 else _MARKUP.sub(r"\\\g<0>", part) for n, part in enumerate(parts))
    return _BLOCK_MARK.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", plain)


def link(uri: str) -> str:
    safe = quote(uri, safe="%/:?#@!$&'()*+,;=")
    return f"<{safe}>" if uri.lower().startswith(("http://", "https://", "file:")) else escaped(uri)


def source_line(source: Source) -> str:
    authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
    described = [f"**{escaped(source.title)}**" if source.title else "", escaped(authors.rstrip("."))]
    date = spell_date(source.published) if source.published else "Undated"
    return ". ".join(filter(None, [*described, date, link(source.uri)]))


def render(view: View, scores: Scores) -> str:
    return "\n\n".join(_Page(view).parts(scores)) + "\n"


class _Page:
    def __init__(self, view: View) -> None:
        self._view, self._report = view, view.report
        self._quotes: dict[str, dict[str, tuple[Evidence, str]]] = {uri: {} for uri in view.sources}
        self._usual = _usual_tag(view)
        for id in view.report.draft.cited():
            for evidence in view.facts[id].evidence:
                self._quotes[view.work(evidence.uri)].setdefault(evidence.quote, (evidence, id))

    def parts(self, scores: Scores) -> Iterator[str]:
        report = self._report
        yield f"# {escaped(report.brief.question)}"
        if report.as_of:
            yield f"*As of {spell_date(report.as_of)}.*"
        for section in report.draft.sections:
            yield f"## {escaped(section.heading)}"
            for block in section.blocks:
                if block.title:
                    yield f"### {escaped(block.title)}"
                yield self._block(block, section)
        if self._view.experiments:
            yield from self._view.experiments.markdown(escaped)
        yield from _listed("Hypotheses", map(_hypothesis, self._view.hypotheses))
        yield from _listed("Still unknown", map(escaped, report.draft.unknown))
        yield from _listed("What could not be searched or read", map(escaped, report.failures))
        if self._quotes:
            yield "## Sources"
            yield from (self._source(source) for source in self._view.sources.values())
        yield "## About this report"
        yield self._about()
        if self._quotes:
            yield _LEGEND + (
                f" A claim with no mark is {_UNMARKED[self._usual]}, or is history." if self._usual else ""
            )
            yield _scores(scores)

    def _block(self, block: Block, section: Section) -> str:
        block = cited_by_row(block)
        rows = [[self._sentence(one, row if block.kind == "table" else ()) for one in row] for row in block.rows]
        if block.kind == "table":
            lines = ["| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row) + " |" for row in rows]
            return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
        if block.kind == "diagram":
            return f"```mermaid\n{mermaid(block)}\n```"
        if block.kind == "paragraph":
            return "\n\n".join(" ".join(row) for row in rows)
        if section.heading == DISPUTED:
            return "\n".join(self._side(row[0]) for row in block.rows)
        return "\n".join("- " + " ".join(row) for row in rows)

    def _side(self, sentence: Sentence) -> str:
        evidence = self._view.facts[sentence.facts[0]].evidence[0]
        date = spell_date(evidence.published) if evidence.published else "undated"
        who = escaped(evidence.title or evidence.uri)
        cited = self._citation(sentence, notes_of(self._view, sentence))
        return f"- {who} ({date}): “{escaped(evidence.quote)}” {cited}"

    def _sentence(self, sentence: Sentence, row: Sequence[Sentence]) -> str:
        notes = notes_of(self._view, sentence, row)
        inference = "*(inference)*" if sentence.inference and sentence.facts else ""
        if self._usual and not sentence.doubtful:
            inference = inference if sentence.text else ""  # A row's tag says it.
            said = notes.tag == self._usual or (inference and notes.tag == "likely")
            notes = replace(
                notes, tag=("likely" if sentence.inference and not inference else None) if said else notes.tag
            )
        cited = self._citation(sentence, notes)
        return " ".join(filter(None, [escaped(sentence.text), inference, cited, notes.date and f"({notes.date})"]))

    def _citation(self, sentence: Sentence, notes: Notes) -> str:
        facts = [self._view.facts[id] for id in sentence.facts]
        places = {
            (self._view.number(e.uri), list(self._quotes[self._view.work(e.uri)]).index(e.quote) + 1)
            for f in facts
            for e in f.evidence
        }
        numbers = ", ".join(f"{source}.{quote}" for source, quote in sorted(places))
        past = "*(past: retracted)*" if notes.past == "retracted" else "*(past)*"
        marks = [notes.past and past, notes.tag and TAG_MARKS[notes.tag]]
        return " ".join(filter(None, [*marks, numbers and f"[{numbers}]"]))

    def _source(self, source: Source) -> str:
        number = self._view.number(source.uri)
        also = "".join(f", also at {link(uri)}" for uri in self._view.also_at(source.uri))
        lines = [f"[{number}] {source_line(source)}{also}", ""]
        for n, (evidence, id) in enumerate(self._quotes[source.uri].values(), 1):
            where = [
                *evidence.section[-1:],
                f"p. {evidence.page}" if evidence.page else "",
                f"version of {evidence.published}"
                if evidence.uri == source.uri and evidence.published not in (None, source.published)
                else "",
                f"fact {id[:8]}",
            ]
            lines.append(f"- [{number}.{n}] “{escaped(evidence.quote)}” ({escaped(', '.join(filter(None, where)))})")
        return "\n".join(lines)

    def _about(self) -> str:
        report = self._report
        searched = ", ".join([*map(escaped, report.searched), *["the graph"] * (report.scope is None)])
        reason = STOP_REASONS.get(report.stop_reason)
        stopped = f"Research stopped because {reason}." if reason else "Research is still going on."
        written = f"Written from what was known at {report.known_at[:19]}Z, in session {report.session}."
        return f"Searched: {searched}. {stopped} {written}"


def _usual_tag(view: View) -> Tag | None:
    """The tag that most claims of a long written report share. It is said once, so that the exceptions stand out."""
    claims = [one for one in view.report.draft.sentences() if one.facts]
    if len(claims) < _MANY_CLAIMS or not view.report.reviews:
        return None
    tags = Counter(filter(None, (view.tag(one) for one in claims if not (one.inference or one.doubtful))))
    return next((tag for tag, count in tags.most_common(1) if tag in _UNMARKED and 2 * count > tags.total()), None)


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"- {item}" for item in items]
    return [f"## {heading}", "\n".join(lines)] if lines else []


def _hypothesis(one: Hypothesis) -> str:
    notes = f"confidence {one.confidence:.2f}; {len(one.supporting)} facts for, {len(one.opposing)} against"
    if one.agreement is not None and one.agreement < LEAST_AGREEMENT:
        notes += f"; ⚠ only {one.agreement:.0%} of independent judgements agreed"
    return f"{escaped(one.text)} *({notes})*"


def _scores(scores: Scores) -> str:
    def spelled(group: Any) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {value:.2f}" for name, value in asdict(group).items() if name != "overall"
        )

    return f"RACE {scores.race.overall:.2f} ({scores.grade}): {spelled(scores.race)}. FACT: {spelled(scores.fact)}."
