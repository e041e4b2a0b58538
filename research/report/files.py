"""Reports as files. They are views: the graph holds the record, and any of them can be written again.

A report may be shared, so it names the user's files without saying where they are. It replaces a file only if that is
empty or just as knowhen wrote it: the home keeps a digest of all that it wrote.
"""

import hashlib
import html
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import evaluation
from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.graph import Graph
from kg.journal import Journal
from kg.records import TAG_MARKS
from kg.store import facts, sources
from kg.store.entities import Embed
from kg.store.facts import why_past
from kg.trail import Action, Hypothesis, Report, Round, Search
from research.documents.own_output import FOLDER_PAGES
from research.report import experiments, exports, markdown
from research.report.escaping import escaped, link
from research.report.references import source_line
from research.report.view import view_of
from research.ui import harmless

Format = Literal["md", "html", "json", "bibtex", "csv"]
_SUFFIXES: dict[str, Format] = {".html": "html", ".htm": "html", ".json": "json", ".bib": "bibtex", ".csv": "csv"}

_URI = r"file:///(?:[\w.~/%:-]|\\[_%~]|\{\\textasciitilde\})*[\w%~-](?:\\?#\d+\b)?"
"""A file's URI up to any fragment, in each of the ways that the formats escape it."""
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "md": escaped,
    "csv": lambda name: re.sub(r'[,"\n]', "-", name),  # Its cell may have no quotation marks.
    "html": html.escape,
    "json": lambda name: json.dumps(name)[1:-1],
    "bibtex": lambda name: re.sub(r"[&%$#_]", r"\\\g<0>", re.sub(r"[\\{}~^]", "-", name)),
}


def write(path: Path, text: str) -> None:
    """A reader never sees half a file, and a failed write leaves the old one."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def folder_files(folder: str | Path | None) -> list[Path]:
    return [Path(folder, f"{name}.md") for name in ("report", *FOLDER_PAGES)] if folder else []


class Outputs:
    def __init__(self, home: Path, say: Callable[[str], None]) -> None:
        self._digests, self._say = home / "written", say
        self._told: set[Path] = set()

    def check(self, paths: Iterable[Path], inputs: Sequence[str] = ()) -> None:
        """Refuse, before any work is done, the files that could not be written in the end."""
        for path in paths:
            if not self._is_free(path):
                is_input = any(path.resolve().is_relative_to(one) for one in inputs)
                raise UsageError(
                    f"{path} {'is among the documents given, and ' * is_input}is not a report as knowhen left it, "
                    "so it will not be replaced. Name another file, or move that one away."
                )

    def place(self, path: Path) -> Path:
        """The path itself, or if that holds the user's work, a name beside it."""
        names = (f"{path.stem}.new{number if number > 1 else ''}{path.suffix}" for number in count(1))
        return path if self._is_free(path) else next(filter(self._is_free, map(path.with_name, names)))

    def write(self, path: Path, text: str) -> Path:
        """Returns where it was written; see `place`."""
        if (free := self.place(path)) != path and path not in self._told:
            self._told.add(path)
            self._say(f"{path} was edited, so it is left as it is. The new version is {free.name}, beside it.")
        self._note(text.encode(errors="replace"))
        write(free, text)
        return free

    def adopt(self, actions: Iterable[Action]) -> None:
        """Count a file as unedited if its time falls within a session's own write, though this home has no digest."""
        for action in actions:
            if (action.kind, action.outcome) == ("write", "done"):
                began, target = datetime.fromisoformat(action.started_at).timestamp(), Path(action.target)
                for path in filter(Path.is_file, folder_files(target) if target.is_dir() else [target]):
                    if began <= path.stat().st_mtime <= began + action.seconds + 0.001 and not self._is_free(path):
                        self._note(path.read_bytes())

    def _is_free(self, path: Path) -> bool:
        if not path.is_file():
            return not path.is_dir()
        return path.stat().st_size == 0 or self._digest(path.read_bytes()).exists()

    def _note(self, content: bytes) -> None:
        self._digests.mkdir(parents=True, exist_ok=True)
        self._digest(content).touch()

    def _digest(self, content: bytes) -> Path:
        return self._digests / hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def format_of(path: Path) -> Format:
    return _SUFFIXES.get(path.suffix.lower(), "md")


def render(graph: Graph, report: Report, embed: Embed, format: Format, *, full_paths: bool = False) -> str:
    """Unless `full_paths` is given, it does not tell where the user's files are."""
    text = _rendered(graph.within(report.scope), report if full_paths else _without_folders(report), embed, format)
    return harmless(_with_present_names(text, format, graph, report, full=full_paths))


def _rendered(graph: Graph, report: Report, embed: Embed, format: Format) -> str:
    view = view_of(graph, report)
    if format == "bibtex":
        return exports.as_bibtex(view)
    if format == "csv":
        return exports.as_csv(view)
    scores = evaluation.score(graph, report, embed)
    if format == "html":
        from research.report import html

        return html.render(view, scores, graph)
    if format == "json":
        return json.dumps(exports.as_data(view, scores), indent=2) + "\n"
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
        "sources": [f"- {source_line(one)}" for one in view_of(journal.graph, report).sources.values()]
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
        outputs.write(
            folder / f"{name}.md", harmless(_with_present_names(text, "md", journal.graph, report, full=full_paths))
        )


def _findings(journal: Journal, report: Report, searches: list[Search]) -> list[str]:
    lines, when = [], When(report.as_of, report.known_at)
    for question in report.brief.questions:
        ids = [id for search in searches if search.note.task.question == question.text for id in search.note.facts]
        lines += ["", f"## {escaped(question.text)}", ""]
        for fact in facts.by_id(journal.graph, ids, when):
            why = why_past([fact.id], {fact.id: fact}, when)
            mark = "*(past)*" if why else TAG_MARKS[fact.tag]
            lines.append(f"- {mark} {escaped(fact.text)} ({why or fact.status}, fact {fact.id[:8]})")
            lines += [f"  - “{escaped(e.quote)}” {link(e.uri)}" for e in fact.evidence]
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


def _without_folders(report: Report) -> Report:
    """Where it tells what was searched and what failed, each file or folder that was given goes by its name."""
    roots = sorted(_roots(report), key=len, reverse=True)

    def shortened(text: str) -> str:
        for root in roots:
            text = text.replace(root, Path(root).name or root)
        return text

    parts = {part: tuple(map(shortened, getattr(report, part))) for part in ("searched", "failures")}
    return report.model_copy(update=parts)


def _with_present_names(text: str, format: str, graph: Graph, report: Report, *, full: bool) -> str:
    """The rendered text, with each file under its present name: its whole URI, or the end of its path."""
    if not (found := {_plain(uri) for uri in re.findall(_URI, text)}):
        return text
    filed = sources.filed(graph)
    known = {one.uri.partition("#")[0]: one.place for one in filed} | {one.uri: one.place for one in filed}
    places = {uri: known[uri].partition("#")[0] for uri in found & known.keys()}
    names = _names(set(places.values()), _roots(report))

    def renamed(match: re.Match[str]) -> str:
        if (uri := _plain(match["uri"])) not in places:
            return match[0]
        if full:
            return match[0] if places[uri] == uri else match[0].replace(match["uri"], places[uri])
        if match["link"]:
            return ""
        name = _SPELLINGS[format](names[places[uri]])
        return name + _SPELLINGS[format](unquote(match["rest"])) if match["rest"] else name

    pattern = rf"""(?:(?P<link> href=")|(?P<auto><))?(?P<uri>{_URI})(?(link)[^"]*")(?(auto)(?P<rest>[^>]*)>)"""
    return re.sub(pattern, renamed, text)


def _plain(written: str) -> str:
    return written.replace(r"{\textasciitilde}", "~").replace("\\", "")


def _roots(report: Report) -> list[str]:
    return [one for one in report.searched if os.path.isabs(one)]  # noqa: PTH117 (It may be a URL.)


def _names(uris: Collection[str], roots: Sequence[str]) -> dict[str, str]:
    """A file's path inside the folder that was given, or else its name; longer only where two would be alike."""
    parts = {uri: unquote(uri).removeprefix("file:///").split("/") for uri in uris}
    folders = [Path(root).as_uri() + "/" for root in roots]
    lengths = {
        uri: min((uri.removeprefix(one).count("/") + 1 for one in folders if uri.startswith(one)), default=1)
        for uri in uris
    }
    while True:
        names = {uri: "/".join(parts[uri][-lengths[uri] :]) for uri in uris}
        uses = Counter(names.values())
        if not (alike := [uri for uri in uris if uses[names[uri]] > 1 and lengths[uri] < len(parts[uri])]):
            return names
        lengths |= {uri: lengths[uri] + 1 for uri in alike}
