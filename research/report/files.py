"""Reports as files. They are views: the graph holds the record, and any of them can be written again."""

from pathlib import Path
from typing import Literal

import evaluation
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.journal import Journal
from kg.records import TAG_MARKS
from kg.store import facts
from kg.store.entities import Embed
from kg.store.session_slots import past
from kg.trail import Hypothesis, Report, Round, Search
from research.outputs import Outputs
from research.presentation import harmless
from research.report import experiments, markdown, paths
from research.report.markdown import escaped
from research.report.view import view_of

Format = Literal["md", "html", "json", "bibtex", "csv"]
_SUFFIXES: dict[str, Format] = {".html": "html", ".htm": "html", ".json": "json", ".bib": "bibtex", ".csv": "csv"}


def format_of(path: Path) -> Format:
    return _SUFFIXES.get(path.suffix.lower(), "md")


def render(graph: Graph, report: Report, embed: Embed, format: Format, *, full_paths: bool = False) -> str:
    """Unless `full_paths` is given, it does not tell where the user's files are."""
    text = _rendered(graph.within(report.scope), report if full_paths else paths.without_folders(report), embed, format)
    return harmless(paths.shown(text, format, graph, report, full=full_paths))


def _rendered(graph: Graph, report: Report, embed: Embed, format: Format) -> str:
    view = view_of(graph, report)
    if format == "bibtex":
        from research.report import bibtex

        return bibtex.render(view)
    if format == "csv":
        from research.report import spreadsheet

        return spreadsheet.render(view)
    scores = evaluation.score(graph, report, embed)
    if format == "html":
        from research.report import html

        return html.render(view, scores, graph)
    if format == "json":
        import json

        from research.report.data import as_data

        return json.dumps(as_data(view, scores), indent=2) + "\n"
    return markdown.render(view, scores)


def write_folder(
    outputs: Outputs, folder: Path, journal: Journal, report: Report, embed: Embed, *, full_paths: bool = False
) -> None:
    """The report, and beside it the session's findings, hypotheses, sources and rounds."""
    journal = Journal(journal.graph.within(report.scope), journal.session)
    searches = journal.entries(Search)
    pages = {
        "findings": _findings(journal, report, searches),
        "hypotheses": [_version(one) for one in journal.entries(Hypothesis)] or ["None were formed."],
        "sources": [f"- {markdown.source_line(one)}" for one in view_of(journal.graph, report).sources.values()]
        or ["None are cited."],
        "rounds": [
            *(line for round in journal.entries(Round) if round.number for line in _round(round, searches)),
            *_writing(report),
        ],
    }
    outputs.write(folder / "report.md", render(journal.graph, report, embed, "md", full_paths=full_paths))
    experiments.write_beside(folder / "report.md", journal)
    signature = f"Written by knowhen in session {report.session}."
    for name, lines in pages.items():
        text = "\n".join([f"# {name.title()}", "", *lines, "", signature, ""]).replace("\n\n\n", "\n\n")
        outputs.write(folder / f"{name}.md", harmless(paths.shown(text, "md", journal.graph, report, full=full_paths)))


def _findings(journal: Journal, report: Report, searches: list[Search]) -> list[str]:
    lines, when = [], When(report.as_of, report.known_at)
    for question in report.brief.questions:
        ids = [id for search in searches if search.note.task.question == question.text for id in search.note.facts]
        lines += ["", f"## {escaped(question.text)}", ""]
        for fact in facts.by_id(journal.graph, ids, when):
            why = past([fact.id], {fact.id: fact}, when)
            mark = "*(past)*" if why else TAG_MARKS[fact.tag]
            lines.append(f"- {mark} {escaped(fact.text)} ({why or fact.status}, fact {fact.id[:8]})")
            lines += [f"  - “{escaped(e.quote)}” {markdown.link(e.uri)}" for e in fact.evidence]
    return lines


def _version(one: Hypothesis) -> str:
    sides = [" ".join(id[:8] for id in ids) or "none" for ids in (one.supporting, one.opposing)]
    return (
        f"- {escaped(one.text)} (version {one.version}, confidence {one.confidence:.2f})\n"
        f"  - For: {sides[0]}\n  - Against: {sides[1]}"
    )


def _round(round: Round, searches: list[Search]) -> list[str]:
    notes = [search.note for search in searches if search.round == round.number]
    lines = ["", f"## Round {round.number}", "", escaped(round.plan.thought), ""]
    for note in notes:
        lines.append(f"- **{escaped(note.task.query)}** ({note.task.role}): {escaped(note.summary)}")
        lines += [f"  - {escaped(failure)}" for failure in note.failures]
    return lines


def _writing(report: Report) -> list[str]:
    lines = [
        f"- Draft {n} scored {review.score} of 10. {escaped(' '.join(review.notes))}".rstrip()
        for n, review in enumerate(report.reviews, 1)
    ]
    for label, counts in (("Citation check", report.checked), ("Caught in the mind's replies", report.dropped)):
        if any(counts.values()):
            lines.append(f"- {label}: " + ", ".join(f"{what} {n}" for what, n in counts.items() if n) + ".")
    return ["", "## Writing", "", *lines] if lines else []
