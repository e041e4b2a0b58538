"""Sending researchers out on a round's tasks, and recording what they bring back."""

import threading
from dataclasses import replace

from kg.errors import BudgetError, ModelError, RoundBudgetError
from kg.store import facts
from kg.trail import Note, Round, Search, Task
from research.loop import findings
from research.loop.playbook_tasks import PlaybookTasks
from research.loop.researcher import Researcher
from research.loop.search import Outside, SearchResults
from research.loop.state import SessionState
from research.playbooks import assignments
from research.threads import side_by_side


class Dispatcher:
    """Runs a round's tasks side by side, and records a note for each."""

    def __init__(
        self, state: SessionState, researcher: Researcher, special: PlaybookTasks, outside: Outside | None
    ) -> None:
        """`outside` is None if the session searches only what is stored."""
        self._state, self._journal, self._options = state, state.journal, state.options
        self._researcher, self._special, self._outside = researcher, special, outside
        self._mind, self._actions, self._bounds = researcher.memory.mind, researcher.actions, researcher.bounds
        self._recording = threading.Lock()

    def carry_out(self, round: Round) -> None:
        """Send a researcher on each task of the round that is not yet done. Raises `BudgetError` when all are back."""
        searches = self._journal.entries(Search)
        done = {search.note.task for search in searches if search.round == round.number and is_whole(search.note)}
        tasks = [task for task in round.plan.tasks if task not in done]
        searched = {s.note.task.question for s in searches if s.round < round.number and not s.note.failed}
        # The local mind only computes, so on stored documents threads would just compete for the cores.
        waits = self._options.sources or self._mind.generative
        side_by_side(
            lambda task: self._send(round.number, task, first=task.question not in searched),
            tasks,
            self._options.limits.tasks if waits else 1,
        )

    def study(self, task: Task, search_results: SearchResults) -> tuple[Note, BudgetError | None]:
        """When the money runs out or the mind fails, the note holds what the graph knows without further reading."""
        try:
            return self._study(task, search_results, reading=True), None
        except BudgetError as error:
            note = self._study(task, search_results, reading=False)
            return note.model_copy(update={"unfinished": True, "summary": f"Cut short. {note.summary}"}), error
        except ModelError as error:
            note = self._study(task, search_results, reading=False)
            failures = (*note.failures, f"Some passages could not be read. {error}")
            return note.model_copy(update={"failed": True, "failures": failures}), None

    def record(self, round: int, note: Note) -> None:
        with self._recording:
            self._actions.check_running()
            seen = findings.ranked(findings.notes_of(self._journal))
            note = note.model_copy(update={"new_facts": sum(id not in seen for id in note.facts)})
            search = Search(round=round, note=note, dropped=dict(self._mind.dropped))
            self._journal.append(search, note.task.query, facts=note.facts)
            where = f" in {note.task.uri.rstrip('/').rsplit('/', 1)[-1]}" if note.task.uri else ""
            state = " (failed)" if note.failed else " (cut short by the budget)" if note.unfinished else ""
            self._state.say(f"  · {note.task.query}{where} → {len(note.facts)} facts, {note.new_facts} new{state}")
            self._state.show_status()

    def _send(self, round: int, task: Task, *, first: bool) -> None:
        """A question's first searches go to every source, and later ones to those that suit their role."""
        outside = None if task.uri else self._outside
        self._actions.check_running()
        try:
            search_results = outside.gather(task, everywhere=first) if outside else SearchResults()
        except BudgetError as error:
            note = self._study(task, SearchResults(), reading=False).model_copy(update={"unfinished": True})
            unpaid: BudgetError | None = error
        else:
            note, unpaid = self.study(task, search_results)
            if outside and not search_results.answered and not self._state.own_uris:
                note = note.model_copy(update={"failed": True, "summary": f"Could not search. {note.summary}"})
        self.record(round, note)
        if unpaid and not isinstance(unpaid, RoundBudgetError):
            raise unpaid

    def _study(self, task: Task, search_results: SearchResults, *, reading: bool) -> Note:
        if special := replace(self._special, reading=reading).study(task, search_results):
            return special
        note = replace(self._researcher, reading=reading).study(task, search_results, self._state.session.question)
        if not (self._bounds.are_set or self._options.playbook):
            return note
        found = facts.by_id(self._journal.graph, note.facts, self._state.when)
        kept = [fact for fact in found if any(self._bounds.admits(e.uri, e.published) for e in fact.evidence)]
        if self._options.playbook:
            kept = assignments.answering(kept, task.question, self._state.latest_round().brief)
        if len(kept) == len(found):
            return note
        summary = " ".join([f"{len(kept)} relevant facts within the bounds.", *(f.text for f in kept)][:5])
        return only(note, {fact.id for fact in kept}).model_copy(update={"summary": summary})


def is_whole(note: Note) -> bool:
    return not (note.failed or note.unfinished)


def only(note: Note, wanted: set[str]) -> Note:
    """The note with just these of its facts."""
    kept = {id: score for id, score in zip(note.facts, note.scores, strict=True) if id in wanted}
    return note.model_copy(update={"facts": tuple(kept), "scores": tuple(kept.values())})
