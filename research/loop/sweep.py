"""A round in which a model reads all of the user's own documents, so that no search can miss a passage."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from kg.errors import BudgetError
from kg.records import Excerpt, Reading
from kg.store import passages, sources, statements
from kg.trail import Note, Plan, Round, Search, Task
from research.ingest import Memory
from research.loop import findings
from research.loop.actions import Actions
from research.loop.brief_slots import BriefSlots
from research.loop.options import Bounds
from research.loop.planner import Planner
from research.loop.researcher import EVERYTHING, Dispatcher, is_whole
from research.loop.state import SessionState
from research.minds.protocol import Finding
from research.ui import counted

_MOST_PASSAGES = 10_000
_CENTRAL, _BACKGROUND = 8.0, 4.0
_MOST_SWEEPS = 3


class Sweep:
    def __init__(
        self,
        state: SessionState,
        memory: Memory,
        actions: Actions,
        bounds: Bounds,
        planner: Planner,
        dispatcher: Dispatcher,
        slots: BriefSlots,
    ) -> None:
        self._state, self._journal, self._memory, self._mind = state, state.journal, memory, memory.mind
        self._actions, self._bounds = actions, bounds
        self._planner, self._dispatcher, self._slots = planner, dispatcher, slots

    def run(self) -> Literal["complete", "nothing_new"] | None:
        """Begin a session so, if its documents fit a round's money. Says why to stop, if that leaves nothing to do."""
        last = self._state.latest_round()
        if (last.number and not is_sweep(last)) or not (excerpts := self._affordable(last)):
            return None
        if not last.number:
            documents = counted(len({one.uri for one in excerpts}), "document")
            asked = [question.text for question in last.brief.questions]
            last = self._begin(last, Plan(thought=f"Reading all of {documents}."), asked)
        while self._read(last, excerpts) and (following := self._follow_up(last)):
            last = following
        self._slots.fill(last)
        stored = {source.uri for source in sources.listing(self._journal.graph)}
        notes = {note.task: note for note in findings.notes_of(self._journal) if not note.task.fills}.values()
        all_there_is = self._state.options.own_only or (
            stored <= self._state.own_uris and not self._state.options.sources
        )
        if not all_there_is or not all(is_whole(note) and not note.failures for note in notes):
            return None
        return "complete" if all(note.facts for note in notes) else "nothing_new"

    def _affordable(self, last: Round) -> list[Excerpt]:
        """The passages of the user's documents, or none if they are too many to read."""
        options, graph = self._state.options, self._journal.graph
        if not self._mind.reads_whole_passages or options.playbook or options.forever or options.approve:
            return []
        ids = passages.of_sources(graph, sorted(self._state.own_uris))
        if len(ids) > _MOST_PASSAGES:
            return []
        excerpts = self._bounds.within(passages.by_id(graph, ids))
        return excerpts if last.number or self._mind.can_gather(last.brief, excerpts) else []

    def _begin(self, last: Round, plan: Plan, asked: Sequence[str]) -> Round:
        self._state.say(f"Round {last.number + 1} of at most {self._state.options.round_limit}. {plan.thought}")
        tasks = tuple(Task(query=text, question=text, focus=EVERYTHING) for text in asked)
        return self._planner.checkpoint(last.number + 1, last.brief, plan.model_copy(update={"tasks": tasks}))

    def _read(self, round: Round, excerpts: Sequence[Excerpt]) -> bool:
        """Do the round, unless it is done. False if some passages could not be read."""
        done = {s.note.task for s in self._journal.entries(Search) if s.round == round.number and is_whole(s.note)}
        if done >= set(round.plan.tasks):
            return True
        self._mind.begin_round()
        gathered = self._mind.gather(round.brief, [task.question for task in round.plan.tasks], excerpts)
        if gathered.unread and not gathered.error:
            self._state.say(
                f"The model did not read {counted(len(gathered.unread), 'passage')}, so they will be searched."
            )
        readings: defaultdict[Excerpt, list[Reading]] = defaultdict(list)
        for finding in gathered.findings:
            readings[finding.excerpt].append(finding.reading)
        self._actions.check_running()
        self._memory.index([excerpt.id for excerpt in readings])
        statements.store(self._journal.graph, readings, self._memory.embed, partly=True)
        self._memory.decide()
        why = gathered.error or "The model declined them."
        unread = f"{len(gathered.unread):,} of {counted(len(excerpts), 'passage')} could not be read in full. {why}"
        for task in round.plan.tasks:
            note = _note(task, gathered.findings).model_copy(
                update={
                    "failures": (unread,) * bool(gathered.unread),
                    "unfinished": isinstance(gathered.error, BudgetError),
                    "failed": gathered.error is not None and not isinstance(gathered.error, BudgetError),
                }
            )
            self._dispatcher.record(round.number, note)
        return gathered.error is None

    def _follow_up(self, last: Round) -> Round | None:
        """A question that found nothing may need another's answer in it, and then the documents are read for that."""
        notes = [note for note in findings.notes_of(self._journal) if note.task in last.plan.tasks]
        answered = {note.task for note in notes if _CENTRAL in note.scores}
        if not answered or answered >= set(last.plan.tasks):
            return None
        if last.number >= min(_MOST_SWEEPS, self._state.options.round_limit):
            return None
        plan = self._mind.plan(self._planner.situation(last))
        return self._begin(last, plan, [one.text for one in plan.questions]) if plan.questions else None


def is_sweep(round: Round) -> bool:
    return any(task.focus == EVERYTHING for task in round.plan.tasks)


def _note(task: Task, found: Sequence[Finding]) -> Note:
    """The newest come first, since what a writer has no room for is cut from the end."""
    own = [finding for finding in found if task.question in finding.questions]
    own.sort(key=lambda finding: (finding.central, finding.excerpt.passage.date or ""), reverse=True)
    scores = {
        statements.fact_id(finding.reading.statement.text): _CENTRAL if finding.central else _BACKGROUND
        for finding in reversed(own)
    }
    ids = list(dict.fromkeys(statements.fact_id(finding.reading.statement.text) for finding in own))
    best = " ".join(finding.reading.statement.text for finding in own[:4])
    summary = f"Every document was read for this, so only a new question can find more. {len(ids)} facts. {best}"
    return Note(task=task, summary=summary.strip(), facts=tuple(ids), scores=tuple(scores[id] for id in ids))
