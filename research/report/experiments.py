"""The part of a report that shows its experiments: how each result came about, with its output and plots."""

import base64
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kg.graph import Graph
from kg.journal import Journal, experiment_as_known
from kg.trail import Experiment, Plot, Report, Run
from research.experiments import results
from research.ui import counted, harmless

_LINES_SHOWN = 20
_FILES_NAMED = 6


@dataclass(frozen=True)
class Experiments:
    experiment: Experiment
    session: str

    @property
    def folder(self) -> str:
        """Where the plots and the patch lie, seen from the report's file."""
        return f"experiments-{self.session}"

    def file(self, plot: Plot) -> str:
        return f"{self.folder}/{plot.digest}.png"

    def inline(self, plot: Plot) -> str:
        return f"data:image/png;base64,{base64.b64encode(plot.png).decode()}"

    def method(self, run: Run) -> str:
        more = run.file_count - _FILES_NAMED
        files = ", ".join(list(run.files)[:_FILES_NAMED]) + f" and {more:,} more" * (more > 0)
        verb = {"run_command": "Run", "analyze_code": "Analysed", "navigate_to": f"{run.target} was rendered"}
        when = f"{run.ran_at[:16].replace('T', ' at ')} UTC"
        said = [f"{verb[run.action]} on {when} ({run.environment}). Files: {files or 'none'}."]
        said += results.circumstances(run, Path(self.experiment.workspace).name)
        if run.first_error and not run.altered:
            said.append(f"The first try failed: {run.first_error}")
        if cause := self.experiment.unrepeated.get(run.uri):
            said.append(f"⚠ It could not be repeated on {self.experiment.ended_at[:10]}. {cause}")
        return " ".join(said)

    def transcript(self, run: Run) -> str:
        lines = [line for lines in run.output.values() for line in lines]
        if len(lines) > _LINES_SHOWN:
            head = _LINES_SHOWN if run.action == "analyze_code" else _LINES_SHOWN // 2
            rest = f"[{counted(len(lines) - _LINES_SHOWN, 'more line')}]"
            lines = [*lines[:head], rest, *lines[len(lines) - _LINES_SHOWN + head :]]
        return harmless("\n".join([f"$ {run.target}"] * (run.action == "run_command") + lines))

    @property
    def closing(self) -> str:
        said = [f"`knowhen rerun {self.session}` repeats these."] * bool(self.experiment.results)
        if self.experiment.patch:
            apply = f"patch -p1 -d {shlex.quote(self.experiment.workspace)} < {self.folder}/changes.patch"
            said.append(f"Your files are unchanged. To take on the scripts and changes, run `{apply}`.")
        return " ".join(said) or "No experiment gave a result."

    def markdown(self, escaped: Callable[[str], str]) -> Iterator[str]:
        yield "## Experiments"
        for run in self.experiment.results:
            yield f"### {escaped(run.title)}"
            yield escaped(self.method(run))
            text = self.transcript(run)
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
            yield f"{fence}text\n{text}\n{fence}"
            yield from (f"![{escaped(plot.name.replace('`', ''))}]({self.file(plot)})" for plot in run.plots)
        if self.experiment.failures:
            yield "### What did not work"
            yield "\n".join(f"- {escaped(failure)}" for failure in self.experiment.failures)
        yield escaped(self.closing)

    def data(self) -> dict[str, Any]:
        fields = {"uri", "title", "action", "target", "ran_at", "environment", "files", "status", "output", "seconds"}
        runs = [
            run.model_dump(include=fields | {"altered"})
            | {"plots": [{"name": plot.name, "file": self.file(plot)} for plot in run.plots]}
            | {"unrepeated": self.experiment.unrepeated.get(run.uri)}
            for run in self.experiment.results
        ]
        return {"runs": runs, **self.experiment.model_dump(include={"workspace", "patch", "failures"})}

    def write(self, beside: Path) -> None:
        """Put the plots and the patch into the folder that holds the report."""
        files = {self.file(plot): plot.png for run in self.experiment.results for plot in run.plots}
        if self.experiment.patch:
            files[f"{self.folder}/changes.patch"] = self.experiment.patch.encode()
        for name, content in files.items():
            (beside / self.folder).mkdir(parents=True, exist_ok=True)
            (beside / name).write_bytes(content)


def of_report(graph: Graph, report: Report) -> Experiments | None:
    experiment = experiment_as_known(Journal(graph, report.session), report.known_at)
    return Experiments(experiment, report.session) if experiment else None


def write_beside(path: Path, journal: Journal) -> None:
    """Write the plots and the patch of a session's latest report, whose file is `path`."""
    if path.is_file() and (report := journal.latest(Report)) and (shown := of_report(journal.graph, report)):
        shown.write(path.parent)
