"""Bringing a finished session up to date: `refresh` looks at its sources again, and `rerun` repeats its experiments."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kg.belief.beliefs import When
from kg.errors import BudgetError, ModelError, SourceError, UsageError
from kg.graph import Graph
from kg.records import Fact
from kg.store import facts, sources
from kg.text.words import is_web
from kg.trail import Experiment, Report, Run, Search, Sentence, Task
from research.answers import out_of_scope, upkeep
from research.experiments import results
from research.experiments.bench import Bench, CommandError
from research.experiments.steps import Step, StepError
from research.experiments.tree import diff
from research.ingest import Memory
from research.loop import findings
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.options import CLAUDE_SEARCH
from research.loop.researcher import Dispatcher, only
from research.loop.search import Outside, SearchResults, spread_retractions
from research.loop.state import SessionState, changed_since
from research.loop.supervisor import Stages
from research.report.annex import ANNEXES
from research.threads import side_by_side
from research.types import Edit

_MOST_SEARCHES = 6
_MOST_FRESH = 30


def refresh_report(stages: Stages) -> tuple[Report, list[Edit]]:
    """Look at the sources again. The report is rewritten, and a model paid, only if its evidence has changed."""
    state, memory = stages.state, stages.memory
    graph, old = state.graph, state.journal.latest(Report)
    if old is None or not old.stop_reason:
        raise UsageError(f"Session {state.session.id} is not finished. Run `knowhen resume {state.session.id}`.")
    author, searches = stages.author, _searches(state)
    stages.ask_before_sending()
    stages.own_sources.take_in()
    if state.options.sources:
        _search_again(state, stages.outside, searches)
        _check_cited(state, stages.outside, memory, old)
        upkeep.catch_up(memory, state.progress, local=True)
    try:
        memory.decide()
        fresh = sources.added_since(graph, old.known_at)
        news = {change.fact for change in facts.changes(graph, old.known_at)}
        if fresh or news:
            _study_again(state, stages.dispatcher, list(searches), fresh, news)
            stages.slots.fill(state.latest_round())
    except (BudgetError, ModelError) as error:
        raise type(error)(
            f"The sources have changed, but the report could not be brought up to date. {error}"
        ) from None
    changed = changed_since(graph, old)
    told = out_of_scope.remark(graph, old.draft.cited(), state.when) == out_of_scope.remark_of(old.draft)
    left = old.scope is not None and not set(facts.held(graph, old.draft.cited(), state.when)) >= {*old.draft.cited()}
    if changed or left or not told or state.journal.since_latest(Search, Report):
        new = author.publish(author.draft(None), old.stop_reason)
        return new, _edits(graph, old, new, changed)
    report = old
    if fresh or news:
        # Recording the look spares the next one this work.
        report = old.model_copy(update={"known_at": graph.clock()})
        state.journal.append(report, state.session.question, facts=report.draft.cited())
    if not author.path.exists():
        author.save(report)
    return report, []


def _searches(state: SessionState) -> dict[Task, bool]:
    """The best search of each question and then the most fruitful others, each with whether it went to every source."""
    made = [search for search in state.journal.entries(Search) if not (search.note.task.uri or search.note.task.fills)]
    made.sort(key=lambda search: (search.round, -search.note.new_facts, search.note.task.query))
    firsts = {search.note.task.question: search for search in reversed(made)}
    others = sorted((search for search in made if search.note.new_facts), key=lambda search: -search.note.new_facts)
    chosen = {search.note.task: search.round for search in reversed([*firsts.values(), *others])}
    tasks = list(dict.fromkeys(search.note.task for search in (*firsts.values(), *others)))
    return {task: chosen[task] == firsts[task.question].round for task in tasks[: max(_MOST_SEARCHES, len(firsts))]}


def _search_again(state: SessionState, outside: Outside, searches: dict[Task, bool]) -> None:
    """Claude's web search is left out, since it would cost money on every run."""
    if set(state.options.sources) == {CLAUDE_SEARCH}:
        return
    results = side_by_side(
        lambda task: outside.gather(task, everywhere=searches[task], paying=False),
        list(searches),
        state.options.limits.tasks,
    )
    failures = list(dict.fromkeys(failure for search_results in results for failure in search_results.failures))
    state.failures += failures
    if results and not any(search_results.answered for search_results in results) and not state.own_uris:
        raise SourceError(f"Nothing could be searched, so the report may be out of date. {' '.join(failures)}")


def _check_cited(state: SessionState, outside: Outside, memory: Memory, report: Report) -> None:
    """Fetch each cited page again. A paper's record is not its web page, so papers are checked for retraction."""
    graph = state.graph
    cited = facts.by_id(graph, report.draft.cited(), state.when)
    works = sources.work_ids(graph, list({evidence.uri for fact in cited for evidence in fact.evidence}))
    seen = {*outside.fetched(), *state.own_uris, *state.options.urls}
    for uri in sorted(works.keys() - seen):
        try:
            if is_web(uri) and not works[uri]:
                memory.store([outside.fetch(uri, trusted=False)])
        except (GaveUpError, DeclinedError) as error:
            state.failures.append(str(error))
    ids = sorted({id for ids in works.values() for id in ids})
    spread_retractions(graph, outside.searcher.retractions(ids, state.failures))


def _study_again(
    state: SessionState, dispatcher: Dispatcher, searches: list[Task], fresh: list[str], news: set[str]
) -> None:
    """Record only the findings that are news: in a new version of a source, or learnt since the report."""
    round = state.latest_round().number
    notes = findings.notes_of(state.journal)
    known = set(findings.ranked(notes))
    # After a large import the search itself must pick the documents.
    search_results = SearchResults(uris=fresh if len(fresh) <= _MOST_FRESH else [])
    for task in [*searches, *dict.fromkeys(note.task for note in notes if note.task.uri in fresh)]:
        note, unpaid = dispatcher.study(task, search_results)
        if unpaid or note.failed:
            raise unpaid or ModelError(note.failures[-1])
        found = facts.by_id(state.graph, note.facts, state.when)
        new = {fact.id for fact in found if fact.id in news or any(e.uri in fresh for e in fact.evidence)} - known
        if new:
            dispatcher.record(round, only(note, new))
            known |= new


@dataclass(frozen=True)
class Repeat:
    uri: str
    title: str
    outcome: Literal["same", "different", "failed"]
    detail: tuple[str, ...]
    """The lines that went and came, marked - and +, or the cause of the failure."""


@dataclass(frozen=True)
class Rerun:
    session: str
    report: Path
    results: tuple[Repeat, ...]
    edits: tuple[Edit, ...]
    failures: tuple[str, ...]
    """What else could not be checked again."""


def rerun_experiments(stages: Stages) -> Rerun:
    """Repeat the experiments, with no model. A result that differs becomes a new version of its source."""
    state, experimenter = stages.state, stages.experimenter
    journal, id = state.journal, state.session.id
    old, report = journal.latest(Experiment), journal.latest(Report)
    if state.options.workspace and not (report and report.stop_reason):
        raise UsageError(f"Session {id} is not finished. Run `knowhen resume {id}`.")
    if old is None or not old.results:
        raise UsageError(f"Session {id} has no experiment to repeat. `knowhen research --workspace DIR` makes some.")
    folder = Path(old.workspace)
    if not folder.is_dir():
        raise UsageError(f"The workspace {folder} is gone. Put it back, or research again with --workspace.")
    bench = experimenter.copy_in(folder)
    runs, repeats, broken = [], [], ""
    for run in old.runs:
        try:
            if broken:
                raise StepError(broken)
            new = _again(state, stages.actions, bench, run, old)
        except (StepError, DeclinedError) as error:
            runs.append(run)
            if run.uri:
                repeats.append(Repeat(run.uri, run.title, "failed", (str(error),)))
            if run.changed_files and not broken:
                broken = f"It may need the files of `{run.target}`, which failed: {error}"
            continue
        changed = results.differs(run, new)
        runs.append(new if changed else run)
        if run.uri:
            detail = _differences(run, new, folder.name) if changed else ()
            repeats.append(Repeat(run.uri, run.title, "different" if changed else "same", detail))
    different = {one.uri for one in repeats if one.outcome == "different"}
    experimenter.store([run for run in runs if run.uri in different], folder)
    unrepeated = {one.uri: one.detail[0] for one in repeats if one.outcome == "failed"}
    update = {"runs": tuple(runs), "unrepeated": unrepeated, "ended_at": state.graph.clock()}
    new_state = old.model_copy(update=update | ({} if unrepeated else {"patch": bench.tree.patch()}))
    journal.append(new_state, f"Experiments on {folder.name}, repeated")
    report, edits = refresh_report(stages)
    if report.known_at < new_state.ended_at:  # No sentence has changed, but the report also shows the runs.
        report = report.model_copy(update={"known_at": state.graph.clock()})
        journal.append(report, state.session.question, facts=report.draft.cited())
    if not edits and (different or unrepeated != old.unrepeated):
        stages.author.save(report)
    failures = [*state.failures, *(f"{one.path}: {one.reason}" for one in state.skipped)]
    return Rerun(id, stages.author.path, tuple(repeats), tuple(edits), tuple(dict.fromkeys(failures)))


def _again(state: SessionState, actions: Actions, bench: Bench, run: Run, experiment: Experiment) -> Run:
    before = dict(bench.tree.files)
    for path in bench.redo(run.edits, run.folders):
        state.say(f"  You have changed {path} since, so your version is used.")
    step, attempt = (
        Step(run.action, run.target, repeats=run.repeats, may_fail=run.may_fail),
        Attempt(run.action, run.target),
    )
    diffs = (diff(edit.path, before.get(edit.path), bench.tree.files.get(edit.path)) for edit in run.edits)
    if run.action != "analyze_code" or run.edits:
        actions.approve(attempt, "".join(diffs))
    try:
        new = actions.once(attempt, lambda _: bench.take(step, run.patience), lambda done: done.summary).run
    except CommandError as error:
        if error.stopped or not run.named:
            raise
        new = error.outcome.run
    if new is None:
        raise StepError("The workspace no longer holds any code.")
    kept = {
        name: getattr(run, name) for name in ("uri", "title", "named", "edits", "folders", "first_error", "written")
    }
    kept["changed_files"] = run.changed_files or new.changed_files
    output = results.without(new.output, results.dictated(new, experiment.written[: run.written]))
    kept["output"] = output if run.uri else {}
    kept["plots"] = new.plots if run.uri else ()
    return new.model_copy(update=kept)


def _differences(old: Run, new: Run, project: str) -> tuple[str, ...]:
    before, after = (
        [*(line for lines in run.output.values() for line in lines), *results.circumstances(run, project)]
        for run in (old, new)
    )
    changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return tuple(f"{line[0]} {line[1:]}" for line in changes if line[0] in "+-") or ("The picture differs.",)


def _edits(graph: Graph, old: Report, new: Report, changed: Mapping[str, Fact]) -> list[Edit]:
    """The sentences that differ, and why. They are matched by the facts that they cite, so a rewording is no change."""
    graph = graph.within(old.scope and new.scope and {*old.scope, *new.scope})
    before, after, now = _body(old), _body(new), When(new.as_of)
    citing = {id: sentence.text for sentence in reversed(after) for id in sentence.facts}
    current = facts.with_relatives(graph, list(changed), now)
    found, explained = [], {id for sentence in before for id in sentence.facts}
    for sentence in before:
        if fact := next((changed[id] for id in sentence.facts if id in changed), None):
            others = [current[id] for id in fact.disputed_by] or _heir(fact, current)
            explained |= {other.id for other in others}
            instead = " ".join(citing.get(other.id, other.text) for other in others)
            outdated = fact.status == "current" and fact.outdated_by
            if fact.status in ("current", "disputed") and not outdated:
                instead = f"{sentence.text} Against it: {instead}" if instead else sentence.text
            source = f" See {others[0].evidence[0].uri}" if others else ""
            state = "out of date." if outdated else f"{fact.status}. {facts.history(graph, fact.id)[-1].reason}"
            why = f"Now {state}{source}"
            found.append(Edit("changed" if instead else "removed", sentence.text, instead or None, why))
        elif not any(id in citing for id in sentence.facts):
            found.append(
                Edit("removed", sentence.text, None, "It gave way to other findings; its facts are as before.")
            )
    for sentence in after:
        if unexplained := [id for id in sentence.facts if id not in explained]:
            [fact, *_] = facts.by_id(graph, unexplained, now)
            found.append(Edit("added", None, sentence.text, f"Found in {fact.evidence[0].uri}"))
    return list(dict.fromkeys(found))


def _body(report: Report) -> list[Sentence]:
    sections = [section for section in report.draft.sections if section.heading not in ANNEXES]
    return [s for s in report.draft.model_copy(update={"sections": sections}).sentences() if s.facts]


def _heir(fact: Fact, current: Mapping[str, Fact]) -> list[Fact]:
    """What holds in the end in the place of a superseded or outdated fact."""
    heir = current[fact.outdated_by] if fact.outdated_by and not fact.superseded_by else fact
    for _ in current:
        heir = current[heir.superseded_by] if heir.status == "superseded" and heir.superseded_by else heir
    return [] if heir is fact else [heir]
