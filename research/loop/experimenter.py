"""A session's experiments: the mind chooses steps, the user may approve them, and the results are stored as sources.

A failed command gets three tries, a search for its error, three more tries, and then an account in the report.
"""

import posixpath
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kg.errors import BudgetError, ModelError, ReplyError, UsageError
from kg.store import passages
from kg.trail import Call, Experiment, Run
from research.experiments import results
from research.experiments.bench import Bench, CommandError, Outcome, query_for
from research.experiments.results import RunRecord, Snapshot
from research.experiments.steps import Move, Notebook, Step, StepError, TakenStep, Trouble
from research.experiments.tree import Tree, inner
from research.ingest import Memory
from research.loop.actions import TRIES, Actions, Attempt, DeclinedError
from research.loop.options import Bounds
from research.loop.search import Outside, SearchResults
from research.loop.state import SessionState
from research.resources import Resources
from research.ui import counted

_UNASKED = ("read_file", "list_files", "analyze_code", "get_logs", "get_errors")
"""These only look at the scratch copy, which the user has already agreed to."""
_README = re.compile(r"readme(?:\.(?:md|markdown|rst|txt))?", re.IGNORECASE)
_CLAIMS = 8
_MOST_LINKS = 5
_LEFT_OUT_NAMED = 8
_BUDGET_SHARE = 0.5

_MOST_PATIENCE = 4.0
_ADVICE = {
    "syntax": "Read the file at that line, and mend the syntax.",
    "missing_path": "List the files to find the right path, or make what is missing.",
    "missing_module": "Nothing can be installed. Mend the import path, or use a package that the environment lists.",
    "missing_program": "Nothing can be installed. Use a program that the environment lists.",
    "permission": "Only the workspace and /tmp can be written. Run a script through its interpreter.",
    "network": "The sandbox has no network. Use the workspace's own data.",
    "other": "Read the error and the code that it points to.",
    "time": "More time did not help. Make it do less, or look for an endless loop.",
    "memory": "Work on the data in pieces.",
    "processes": "Use fewer processes and threads.",
    "disk": "Write less.",
    "output": "Print less.",
}


class Prepared(NamedTuple):
    folder: str | None = None
    commands: tuple[str, ...] = ()
    readmes: tuple[str, ...] = ()
    """What the project says of itself is read as a document, so that a run can be set against it."""


def prepared(resources: Resources, folder: str | Path | None, commands: Sequence[str]) -> Prepared:
    """Check what the user asked for, before anything is stored or paid."""
    commands = tuple(dict.fromkeys([commands] if isinstance(commands, str) else commands))
    if folder is None:
        if commands:
            raise UsageError("--run needs a folder to run in. Add --workspace DIR.")
        return Prepared()
    if not all(command.strip() for command in commands):
        raise UsageError('--run is empty. Give a command, such as --run "python check.py".')
    path = Path(folder).expanduser().resolve()
    files = open_bench(resources, path).tree.files
    readmes = [str((path / name).resolve()) for name in files if _README.fullmatch(name) and files[name].content]
    return Prepared(str(path), commands, tuple(readmes))


def open_bench(resources: Resources, folder: Path) -> Bench:
    """Copy a folder for experiments. Raises unless a sandbox works and the folder can be copied."""
    sandbox = resources.sandbox
    return Bench(Tree(folder, sandbox.settings.sandbox_disk_mb << 19, sandbox.private), sandbox)


class Experimenter:
    """Takes the steps that the mind chooses on a copy of the user's folder, and stores their results."""

    bench: Bench
    record: RunRecord
    """These two are set once the folder is copied."""

    def __init__(
        self,
        state: SessionState,
        memory: Memory,
        actions: Actions,
        bounds: Bounds,
        outside: Outside | None,
        resources: Resources,
    ) -> None:
        self._state, self._memory, self._mind = state, memory, memory.mind
        self._actions, self._bounds, self._outside, self._resources = actions, bounds, outside, resources
        self._folder = Path(state.options.workspace or "")
        self._entries: list[TakenStep] = []
        self._turns_left = resources.settings.experiment_turns
        self.failures: list[str] = []

    def conduct(self) -> None:
        """Make the session's experiments, unless that is done, and let the session cite their results."""
        if self._state.options.workspace is None:
            return
        experiment = self._state.journal.latest(Experiment) or self._run()
        uris = {run.uri for run in experiment.results}
        self._state.own_uris |= uris
        if self._state.graph.scope is not None:
            self._state.graph.set_scope({*self._state.graph.scope, *uris})

    def copy_in(self, folder: Path) -> Bench:
        """Copy the folder into a sandbox. Raises `DeclinedError` if the user does not want it used."""
        attempt = Attempt("workspace", str(folder))
        shown = ", and Claude may be shown its files and what commands print" * self._mind.generative
        self._actions.approve(attempt, f"It is copied into a sandbox{shown}.")
        return self._actions.once(attempt, lambda _: open_bench(self._resources, folder), _copied)

    def store(self, runs: Sequence[Run], folder: Path) -> None:
        """Store runs as documents. They are embedded at once, since output seldom has the question's keywords."""
        self._memory.store([results.document(run, folder.name) for run in runs])
        self._memory.index(passages.of_sources(self._resources.graph, [run.uri for run in runs]))

    def _run(self) -> Experiment:
        """Results are stored only at the end, so that one which the mind finds mistaken never becomes a fact."""
        runs, patch, written = list[Run](), "", list[str]()
        try:
            self.bench = self.copy_in(self._folder)
        except DeclinedError as error:
            self.failures.append(str(error))
        else:
            self.record = RunRecord(self.bench, self._state.session.id)
            if self._mind.generative and (advice := self.bench.sandbox.plotting_advice):
                self._state.say(advice)
            self._work()
            runs, patch, written = list(self.record.runs.values()), self.bench.tree.patch(), self.record.written
        results = [run for run in runs if run.uri]
        self.store(results, self._folder)
        experiment = Experiment(
            workspace=str(self._folder),
            runs=tuple(runs),
            ended_at=self._state.graph.clock(),
            patch=patch,
            failures=tuple(dict.fromkeys(self.failures)),
            written=tuple(written),
        )
        self._state.journal.append(experiment, f"Experiments on {self._folder.name}")
        self._state.say(f"The experiments gave {counted(len(results), 'result')}.")
        return experiment

    def choose(self, trouble: Trouble | None = None) -> Move:
        """The mind's next steps. There are none once the turns or the experiments' share of the budget are gone."""
        if not self._mind.generative:  # Rules cost nothing, and end by themselves.
            return self._mind.experiment(self._notebook(trouble))
        spent = sum(call.cost_usd for call in self._state.journal.entries(Call))
        if not self._turns_left or spent > _BUDGET_SHARE * self._state.options.budget:
            limit = "half of the budget" if self._turns_left else "the setting experiment_turns"
            self.failures.append(f"The experiments were cut short by {limit}.")
            return Move()
        try:
            self._mind.begin_round()
            move = self._mind.experiment(self._notebook(trouble))
        except (BudgetError, ModelError) as error:
            if not self._entries and not isinstance(error, BudgetError | ReplyError):
                raise  # Nothing is lost by stopping, and `resume` can then make the experiments.
            self.failures.append(f"The experiments were cut short. {error}")
            return Move()
        self._turns_left -= 1
        if move.thought:
            self._state.say(move.thought)
        for run in self.record.discard(*move.discard):
            self.failures.append(f"The mind discarded a result as mistaken: {run.title}")
        self.record.written += [
            text for step in move.steps for text in (step.text, step.target) if text and text not in self.record.written
        ]
        return move

    def take(self, step: Step, patience: float = 1.0, *, first_error: str = "", approved: bool = False) -> None:
        """Take a step, and note it for the mind. Raises `StepError` or `DeclinedError`."""
        id, actions = f"S{len(self._entries) + 1}", self._actions
        try:
            if step.action == "retry":
                raise StepError("No command has failed.")
            if step.action == "web_search":
                self._entries.append(TakenStep(id, step, "\n".join(self.search(step.target)) or "No results."))
                return
            attempt, before = Attempt(step.action, step.target), self.record.state()
            if step.action not in _UNASKED and not approved:
                actions.approve(attempt, self.bench.diff(step))
            outcome = actions.once(attempt, lambda _: self.bench.take(step, patience), lambda done: done.summary)
        except (StepError, DeclinedError) as error:
            output = f"\n{error.outcome.told}" if isinstance(error, CommandError) else ""
            self._entries.append(TakenStep(id, step, f"{error}{output}", failed=True))
            raise
        self._entries.append(TakenStep(id, step, self.keep(id, step, outcome, before, first_error)))

    def keep(self, id: str, step: Step, outcome: Outcome, before: Snapshot, first_error: str = "") -> str:
        """Record the step's run, if it matters. Returns what the mind is told."""
        told = outcome.told or outcome.summary
        if outcome.run and (step.purpose or step.named or outcome.run.changed_files):
            refused = self.record.keep(id, step, outcome.run.model_copy(update={"first_error": first_error}), before)
            if refused and step.purpose:
                told += "\nThese lines are no evidence, since you wrote them word for word: " + " / ".join(refused[:5])
        return told

    def search(self, query: str) -> list[str]:
        """Search the web for the mind. Returns a line for each result, beginning with its address."""
        sources, search_results = self._state.options.sources, SearchResults()
        if self._outside is None:
            raise StepError("This session uses no outside source.")
        try:
            hits = self._outside.searcher.search(query, sources, "web", search_results)
        except BudgetError as error:
            raise StepError(str(error)) from None
        if not search_results.answered:
            raise StepError(" ".join(search_results.failures))
        described = {hit.uri: " ".join(f"{hit.title or ''}. {hit.snippet or hit.text}".split())[:500] for hit in hits}
        return [f"{uri} {text}" for uri, text in described.items()][:_MOST_LINKS]

    def _work(self) -> None:
        for command in self._state.options.run:
            self._attempt(Step("run_command", command, named=True))
        while steps := self.choose().steps:
            for step in steps:
                if not self._attempt(step):
                    break

    def _attempt(self, step: Step) -> bool:
        """Whether it succeeded, at once or after recovery."""
        try:
            self.take(step)
        except CommandError as error:
            return Recovery(self, self._state, self._actions, step, error).run()
        except (StepError, DeclinedError) as error:
            if step.purpose or step.named:
                declined = isinstance(error, DeclinedError)
                self.failures.append(str(error) if declined else f"Could not {step.action} {step.target}. {error}")
            return False
        return True

    def note(self, step: Step, result: str) -> None:
        """Tell the mind of a failure that no single step shows."""
        self._entries.append(TakenStep(f"S{len(self._entries) + 1}", replace(step, purpose=""), result, failed=True))

    @cached_property
    def _claims(self) -> list[dict[str, str]]:
        hits = self._memory.reach(self._state.session.question, None, _CLAIMS)
        said = self._bounds.within([hit.excerpt for hit in hits])
        return [{"document": one.title or one.uri.rpartition("/")[2], "text": one.passage.text} for one in said]

    def _notebook(self, trouble: Trouble | None) -> Notebook:
        sandbox = self.bench.sandbox
        brief = self._state.latest_round().brief
        return Notebook(
            question=brief.question,
            parts=[question.text for question in brief.questions],
            constraints=brief.constraints,
            claims=self._claims if self._mind.generative else [],
            project=self._folder.name,
            files=self.bench.listing(),
            environment=f"{sandbox.system}. Programs: {', '.join(sandbox.programs)}. "
            f"Python packages: {', '.join(sandbox.packages)}.",
            can_search=bool(self._state.options.sources),
            entries=self._entries,
            turns_left=self._turns_left,
            trouble=trouble,
        )


def _copied(bench: Bench) -> str:
    left_out = [f"{name} ({reason})" for name, reason in bench.tree.left_out.items()]
    more = f" and {len(left_out) - _LEFT_OUT_NAMED:,} more" * (len(left_out) > _LEFT_OUT_NAMED)
    without = f"; left out {', '.join(left_out[:_LEFT_OUT_NAMED])}{more}" if left_out else ""
    return f"{counted(len(bench.tree.files), 'file')} copied for {bench.sandbox.engine}{without}"


class Recovery:
    """The attempts to make one failed command run."""

    def __init__(
        self, experimenter: Experimenter, state: SessionState, actions: Actions, step: Step, error: CommandError
    ) -> None:
        self._experimenter, self._state, self._actions, self._tree = (
            experimenter,
            state,
            actions,
            experimenter.bench.tree,
        )
        self._step, self._error, self._patience = step, error, 1.0
        self._first = step, error, experimenter.record.state()
        self._tried: list[str] = []
        self._links: list[str] = []
        self._mended = False

    def run(self) -> bool:
        """Whether the command ran in the end. If not, the attempts to mend it are undone."""
        searched = ""
        try:
            while self._state.options.approve and not self._mended and self._mended_by_hand():
                self._first = self._step, self._first[1], self._experimenter.record.state()
                if self._retry("", approved=True):
                    return True
                self._first = self._step, self._error, self._first[2]
            used = self._tries()
            if not self._mended:
                searched = self._search()
                if used == TRIES or self._links:
                    self._tries()
        except DeclinedError as error:
            return self._give_up(str(error), as_result=False)
        if self._mended:
            return True
        tried = f"Tried: {'; '.join(self._tried)}." if self._tried else "No way to mend it was found."
        if any(fault.kind in ("missing_module", "missing_program") for fault in self._error.faults):
            tried += " The setting sandbox_paths can show the sandbox an environment that has what is missing."
        return self._give_up(f"`{self._step.target}` failed. {self._error} {tried} {searched}", as_result=True)

    def _mended_by_hand(self) -> bool:
        with tempfile.TemporaryDirectory(prefix="knowhen-mend-") as lent:
            self._tree.lend(Path(lent))
            where = StepError(f"{self._error}\nTo mend it by hand, edit your own files or the scratch copy in {lent}")
            try:
                choice = self._actions.ask_after(Attempt("run_command", self._step.target), where)
            except DeclinedError:
                raise DeclinedError(f"`{self._step.target}` failed, and you skipped it. {self._error}") from None
            if choice == "recover":
                return False
            try:
                self._tree.take_back(Path(lent))
            except UsageError as error:
                self._state.say(str(error))
        return True

    def _tries(self) -> int:
        """Make up to three, while there is something to try. Returns how many were made."""
        for used in range(TRIES):
            if self._mended or not (how := self._by_rule() or self._by_mind(TRIES - used)):
                return used
            self._state.say(f"  Try {len(self._tried) + 1} of {2 * TRIES}: {how}")
            self._retry(how)
        return TRIES

    def _retry(self, how: str, *, approved: bool = False) -> bool:
        self._tried += [how] * bool(how)
        first, cause = self._first[0].target, str(self._first[1])
        first_error = cause if first == self._step.target else f"{cause.rstrip('.')}, run as `{first}`."
        try:
            self._experimenter.take(self._step, self._patience, first_error=first_error, approved=approved)
        except CommandError as error:
            self._error = error
        except StepError:
            pass  # It is in the log and the mind's history, and the error in hand still stands.
        else:
            self._mended = True
        return self._mended

    def _by_rule(self) -> str:
        if self._error.stopped == "time" and self._patience < _MOST_PATIENCE:
            self._patience *= 2
            return f"{self._patience:g} times the timeout"
        for fault in self._error.faults:
            if fault.kind == "missing_path" and fault.path:
                folder = fault.path if "non-existent directory" in fault.message else posixpath.dirname(fault.path)
                try:
                    if inner(folder) not in self._tree.folders:
                        self._tree.make_folder(folder)
                        return f"making the folder {inner(folder)}"
                except StepError:  # It has none, or one outside the workspace.
                    continue
        return ""

    def _by_mind(self, tries_left: int) -> str:
        """Take the mind's steps up to its retry. Empty if it gives up."""
        error, changed = self._error, list[str]()
        kind = error.stopped or (error.faults[-1].kind if error.faults else "other")
        trouble = Trouble(self._step.target, str(error), _ADVICE[kind], tries_left, self._links)
        while steps := self._experimenter.choose(trouble).steps:
            for step in steps:
                if step.action == "retry" or (step.action, step.target) == ("run_command", self._step.target):
                    if step.target not in ("", self._step.target):
                        self._step = replace(self._step, target=step.target)
                        changed.append("the command")
                    return f"changing {', '.join(dict.fromkeys(changed))}" if changed else "running it again"
                try:
                    self._experimenter.take(step)
                except (StepError, DeclinedError):
                    break
                changed += [step.target] * (step.action in ("create_file", "modify_file", "delete_file"))
        return ""

    def _search(self) -> str:
        """Look for the error outside, if the session may. Returns what the account says of that."""
        error = self._error
        if not self._state.options.sources:
            return "The error was not searched for, since this session uses no outside source."
        if error.stopped or not error.faults or not (query := query_for(error.faults[-1].message)):
            return "It gave no error message to search for."
        try:
            self._links = self._experimenter.search(query)
        except StepError as failure:
            return f"The error could not be searched for. {failure}"
        links = " ".join(line.partition(" ")[0] for line in self._links)
        return f"A search for “{query}” found {links or 'nothing.'}"

    def _give_up(self, account: str, *, as_result: bool) -> bool:
        """How a command of the user's fails is a result, unless a cap stopped it."""
        step, error, state = self._first
        self._experimenter.record.restore(state)
        if as_result and step.named and not error.stopped:
            self._experimenter.keep(f"failed {step.target}", step, error.outcome, state)
        self._experimenter.failures.append(account)
        self._experimenter.note(step, f"Given up, and the changes made to mend it are undone. {account}")
        self._state.say(account)
        return False
