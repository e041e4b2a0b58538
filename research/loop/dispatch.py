"""Sending researchers out on a round's tasks, and recording what they bring back."""

import threading
from dataclasses import replace

from kg.errors import BudgetError, ModelError
from kg.store import facts
from kg.trail import Note, Round, Search, Task
from research.loop import findings, playbook_tasks
from research.loop.search import SearchResults
from research.loop.session import Context
from research.minds.claude.budget import RoundBudgetError
from research.playbooks import filters
from research.threads import side_by_side


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self._context, self._journal, self._options = context, context.journal, context.options
        self._recording = threading.Lock()

    def carry_out(self, round: Round) -> None:
        """Send a researcher on each task of the round that is not yet done. Raises `BudgetError` when all are back."""
        searches = self._journal.entries(Search)
        done = {search.note.task for search in searches if search.round == round.number and is_whole(search.note)}
        tasks = [task for task in round.plan.tasks if task not in done]
        searched = {s.note.task.question for s in searches if s.round < round.number and not s.note.failed}
        # The local mind only computes, so on stored documents threads would just compete for the cores.
        waits = self._options.sources or self._context.minds.meter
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
        context = self._context
        with self._recording:
            context.actions.check_running()
            seen = findings.ranked(findings.notes_of(self._journal))
            note = note.model_copy(update={"new_facts": sum(id not in seen for id in note.facts)})
            search = Search(round=round, note=note, dropped=context.dropped)
            self._journal.append(search, note.task.query, facts=note.facts)
            where = f" in {note.task.uri.rstrip('/').rsplit('/', 1)[-1]}" if note.task.uri else ""
            state = " (failed)" if note.failed else " (cut short by the budget)" if note.unfinished else ""
            context.say(f"  · {note.task.query}{where} → {len(note.facts)} facts, {note.new_facts} new{state}")
            context.show_standing()

    def _send(self, round: int, task: Task, *, first: bool) -> None:
        """A question's first searches go to every source, and later ones to those that suit their role."""
        context, goes_out = self._context, self._options.sources and not task.uri
        context.actions.check_running()
        try:
            search_results = context.outside.gather(task, everywhere=first) if goes_out else SearchResults()
        except BudgetError as error:
            note = self._study(task, SearchResults(), reading=False).model_copy(update={"unfinished": True})
            unpaid: BudgetError | None = error
        else:
            note, unpaid = self.study(task, search_results)
            if goes_out and not search_results.answered and not context.own_uris:
                note = note.model_copy(update={"failed": True, "summary": f"Could not search. {note.summary}"})
        self.record(round, note)
        if unpaid and not isinstance(unpaid, RoundBudgetError):
            raise unpaid

    def _study(self, task: Task, search_results: SearchResults, *, reading: bool) -> Note:
        context = self._context
        if special := playbook_tasks.study(context, task, search_results, reading=reading):
            return special
        note = replace(context.researcher, reading=reading).study(task, search_results)
        if not (context.bounds.are_set or self._options.playbook):
            return note
        found = facts.by_id(self._journal.graph, note.facts, context.when)
        kept = [fact for fact in found if any(context.bounds.admits(e.uri, e.published) for e in fact.evidence)]
        if self._options.playbook:
            kept = filters.answering(kept, task.question, context.latest_round().brief)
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
