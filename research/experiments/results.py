"""The results of experiments: which runs are evidence, and what must be done again to repeat them.

Each is stored as a document, so that it is read and cited like any other.
"""

import statistics
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from kg.records import Document
from kg.text.words import digest
from kg.trail import Plot, Run
from research.documents.outline import TextBlock, parse_fields
from research.documents.packing import pack
from research.experiments.sandbox import WORK
from research.experiments.steps import Step
from research.experiments.tree import File
from research.ui import counted, harmless

if TYPE_CHECKING:
    from research.experiments.bench import Bench

_LONGEST_TITLE = 200

_MOST_LINES = 200
_LONGEST_LINE = 2000
_MOST_PLOTS = 4
_LARGEST_PLOT = 2_000_000
_PNG = b"\x89PNG\r\n\x1a\n"
_FEWEST_WORDS_DICTATED = 3


@dataclass(frozen=True)
class Snapshot:
    """The scratch copy and the record at one moment."""

    files: dict[str, File]
    folders: frozenset[str]
    runs: dict[str, Run]
    recorded: tuple[dict[str, File], frozenset[str]]


class RunRecord:
    """The runs of a session's experiments that count as evidence, or that those depend on."""

    def __init__(self, bench: "Bench", session: str) -> None:
        self._bench, self._tree, self._session = bench, bench.tree, session
        self.runs: dict[str, Run] = {}
        """By the id of the step, in order."""
        self.written: list[str] = []
        """The scripts and commands that the mind wrote."""
        self._recorded = dict(self._tree.files), frozenset(self._tree.folders)

    def state(self) -> Snapshot:
        return Snapshot(dict(self._tree.files), frozenset(self._tree.folders), dict(self.runs), self._recorded)

    def restore(self, state: Snapshot) -> None:
        self._tree.files, self._tree.folders = dict(state.files), set(state.folders)
        self.runs, self._recorded = dict(state.runs), state.recorded

    def keep(self, id: str, step: Step, run: Run, before: Snapshot) -> list[str]:
        """Record a run that began in the state `before`. Returns the lines that were not accepted as evidence."""
        files, folders = self._recorded
        refused = dictated(run, self.written)
        run = run.model_copy(
            update={
                "named": step.named,
                "written": len(self.written),
                "edits": self._bench.edits(files, before.files),
                "folders": tuple(sorted(before.folders - folders)),
                "output": without(run.output, refused),
            }
        )
        if step.purpose.strip() or step.named:
            untouched = before.files == self._tree.original
            uri = uri_of(self._tree.folder, run, "" if untouched else self._session)
            self.discard(*(id for id, old in self.runs.items() if (old.action, old.target) == (run.action, run.target)))
            if all(old.uri != uri for old in self.runs.values()):
                run = run.model_copy(update={"uri": uri, "title": self._title(step, run)})
        self.runs[id] = run
        self._recorded = dict(self._tree.files), frozenset(self._tree.folders)
        return refused

    def discard(self, *ids: str) -> list[Run]:
        """Stop counting these runs as evidence, except the results of commands that the user named."""
        gone = {id: run for id in ids if (run := self.runs.get(id)) and run.uri and not run.named}
        self.runs |= {id: run.model_copy(update={"uri": "", "output": {}, "plots": ()}) for id, run in gone.items()}
        return list(gone.values())

    def _title(self, step: Step, run: Run) -> str:
        project = self._tree.folder.name
        if run.action == "analyze_code":
            what = f"an analysis of {run.target or 'its code'}"
        else:
            what = f"a run of {run.target}" if step.named else step.purpose
        return " ".join(f"Experiment on {project}: {what}".split())[:_LONGEST_TITLE]


def uri_of(folder: Path, run: Run, session: str) -> str:
    """The URI of a run. With no `session`, the run was on the user's unchanged files, and any repeat shares it."""
    return f"experiment:{digest(str(folder), run.action, run.target, run.repeats, session)[:12]}"


def lines_of(output: str) -> list[str]:
    """The lines that a terminal would be left showing, without colours."""
    shown = (line.rstrip("\r").rpartition("\r")[2][:_LONGEST_LINE] for line in output.split("\n"))
    plain = (Text.from_ansi(line).plain if "\x1b" in line else line for line in shown)
    return [harmless(line.replace(f"{WORK}/", "")).rstrip() for line in plain if line.strip()]


def abridged(lines: list[str]) -> tuple[str, ...]:
    if len(lines) <= _MOST_LINES:
        return tuple(lines)
    half = _MOST_LINES // 2
    return (*lines[:half], f"[{counted(len(lines) - _MOST_LINES, 'line')} left out]", *lines[-half:])


def dictated(run: Run, written: Iterable[str]) -> list[str]:
    """The lines that stand word for word in what the mind wrote. A run that only repeats them has found nothing."""
    said = "" if run.action == "analyze_code" else "\n".join(written)
    lines = (line for lines in run.output.values() for line in lines)
    return [line for line in lines if len(line.split()) >= _FEWEST_WORDS_DICTATED and line.strip() in said]


def without(output: Mapping[str, tuple[str, ...]], unwanted: Collection[str]) -> dict[str, tuple[str, ...]]:
    kept = {heading: tuple(line for line in lines if line not in unwanted) for heading, lines in output.items()}
    return {heading: lines for heading, lines in kept.items() if lines}


def plots_among(files: Mapping[str, File]) -> tuple[Plot, ...]:
    found = (
        Plot(name=harmless(name), png=file.content)
        for name, file in sorted(files.items())
        if file.content.startswith(_PNG) and len(file.content) <= _LARGEST_PLOT
    )
    return tuple(found)[:_MOST_PLOTS]


def timing(run: Run) -> str:
    """A sentence on how long a run took. It is empty for a single run, which says nothing of the spread."""
    if len(run.seconds) < 2:
        return ""
    mean, spread = statistics.mean(run.seconds), statistics.stdev(run.seconds)
    return (
        f"{mean:.3f} s on average over {len(run.seconds)} runs, with a standard deviation of {spread:.3f} s "
        f"(from {min(run.seconds):.3f} s to {max(run.seconds):.3f} s)"
    )


def differs(old: Run, new: Run) -> bool:
    """Mean times differ only if they are further apart than the two spreads together."""
    if (old.status, old.output, old.plots, old.altered) != (new.status, new.output, new.plots, new.altered):
        return True
    if min(len(old.seconds), len(new.seconds)) < 2:
        return False
    apart = abs(statistics.mean(old.seconds) - statistics.mean(new.seconds))
    return apart > statistics.stdev(old.seconds) + statistics.stdev(new.seconds)


def circumstances(run: Run, project: str) -> list[str]:
    """What code itself knows of a run, in sentences."""
    command = f"The command `{' '.join(run.target.split())[:200]}`"
    said = []
    if run.status:
        said.append(f"{command} fails in {project}, with exit status {run.status}.")
    elif run.action == "run_command" and (run.named or run.may_fail) and not run.altered:
        said.append(f"{command} succeeds in {project}, with exit status 0.")
    if run.altered:
        what = {"run_command": f"{command} was run on", "analyze_code": "The analysis was made of"}.get(
            run.action, f"The page {run.target} was rendered from"
        )
        said.append(f"{what} a copy of {project} with changes to {', '.join(run.altered[:10])}.")
        if run.first_error:
            said.append(f"On {project} as it was, the {command[4:]} failed with {run.first_error.rstrip('.')}.")
    if took := timing(run):
        said.append(f"{command} takes {took}.")
    return said


def document(run: Run, project: str) -> Document:
    """The environment and the list of files stay in the session's record: as passages they would pass for findings."""
    blocks: list[TextBlock] = []
    plots = run.plots if run.action == "run_command" else ()
    drawn = [f"The plot {plot.name} is shown in the Experiments section of the report." for plot in plots]
    for heading, lines in {**run.output, "Outcome": circumstances(run, project) + drawn}.items():
        blocks.append(TextBlock("heading", heading))
        blocks += [TextBlock("fields" if _is_field(line) else "prose", line) for line in lines]
    return Document(run.uri, pack(blocks), title=run.title, published=run.ran_at[:10])


def _is_field(line: str) -> bool:
    return any(value for _, value in parse_fields([line])) and not line.endswith(".")
