"""A round in which a model reads all of the user's own documents, so that no search can miss a passage."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from kg.errors import BudgetError
from kg.records import Excerpt, Reading
from kg.store import passages, sources, statements
from kg.trail import Note, Plan, Round, Search, Task
from research.loop import brief_slots, findings
from research.loop.dispatch import Dispatcher, is_whole
from research.loop.planner import Planner
from research.loop.researcher import EVERYTHING
from research.loop.session import Context
from research.minds.claude.gathering import Finding, Gatherer
from research.presentation import counted

_MOST_PASSAGES = 10_000
_MOST_REQUESTS = 100
_CENTRAL, _BACKGROUND = 8.0, 4.0
_MOST_SWEEPS = 3


class Sweep:
    def __init__(self, context: Context, planner: Planner) -> None:
        self._context, self._planner, self._journal = context, planner, context.journal

    def run(self) -> Literal["complete", "nothing_new"] | None:
        """Begin a session so, if its documents fit a round's money. Says why to stop, if that leaves nothing to do."""
        context, last = self._context, self._context.latest_round()
        if (last.number and not is_sweep(last)) or not (excerpts := self._affordable(last)):
            return None
        if not last.number:
            documents = counted(len({one.uri for one in excerpts}), "document")
            asked = [question.text for question in last.brief.questions]
            last = self._begin(last, Plan(thought=f"Reading all of {documents}."), asked)
        while self._read(last, excerpts) and (following := self._follow_up(last)):
            last = following
        brief_slots.fill(context, Dispatcher(context), last)
        stored = {source.uri for source in sources.listing(self._journal.graph)}
        notes = {note.task: note for note in findings.notes_of(self._journal) if not note.task.fills}.values()
        all_there_is = context.options.own_only or (stored <= context.own_uris and not context.options.sources)
        if not all_there_is or not all(is_whole(note) and not note.failures for note in notes):
            return None
        return "complete" if all(note.facts for note in notes) else "nothing_new"

    def _affordable(self, last: Round) -> list[Excerpt]:
        """The passages of the user's documents, or none if they are too many to read."""
        context, options, graph = self._context, self._context.options, self._journal.graph
        claude, meter = context.minds.claude, context.minds.meter
        if (
            not (claude and meter and context.settings.read_all and claude.asker.is_capable)
            or options.playbook
            or options.forever
            or options.approve
        ):
            return []
        ids = passages.of_sources(graph, sorted(context.own_uris))
        if len(ids) > _MOST_PASSAGES:
            return []
        excerpts = context.bounds.within(passages.by_id(graph, ids))
        batches = Gatherer(claude.asker, last.brief, [one.text for one in last.brief.questions]).batches(excerpts)
        size = sum(len(one.searchable.encode()) for one in excerpts)
        return excerpts if last.number or (len(batches) <= _MOST_REQUESTS and meter.can_read(size)) else []

    def _begin(self, last: Round, plan: Plan, asked: Sequence[str]) -> Round:
        context = self._context
        context.say(f"Round {last.number + 1} of at most {context.options.round_limit}. {plan.thought}")
        tasks = tuple(Task(query=text, question=text, focus=EVERYTHING) for text in asked)
        return self._planner.checkpoint(last.number + 1, last.brief, plan.model_copy(update={"tasks": tasks}))

    def _read(self, round: Round, excerpts: Sequence[Excerpt]) -> bool:
        """Do the round, unless it is done. False if some passages could not be read."""
        context = self._context
        done = {s.note.task for s in self._journal.entries(Search) if s.round == round.number and is_whole(s.note)}
        if done >= set(round.plan.tasks):
            return True
        assert context.minds.claude
        context.begin_round()
        gatherer = Gatherer(context.minds.claude.asker, round.brief, [task.question for task in round.plan.tasks])
        gathered = gatherer.gather(gatherer.batches(excerpts))
        if gathered.unread and not gathered.error:
            context.say(f"The model did not read {counted(len(gathered.unread), 'passage')}, so they will be searched.")
        readings: defaultdict[Excerpt, list[Reading]] = defaultdict(list)
        for finding in gathered.findings:
            readings[finding.excerpt].append(finding.reading)
        context.actions.check_running()
        context.memory.index([excerpt.id for excerpt in readings])
        statements.store(self._journal.graph, readings, context.memory.embed, partly=True)
        context.memory.decide()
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
            Dispatcher(context).record(round.number, note)
        return gathered.error is None

    def _follow_up(self, last: Round) -> Round | None:
        """A question that found nothing may need another's answer in it, and then the documents are read for that."""
        context = self._context
        notes = [note for note in findings.notes_of(self._journal) if note.task in last.plan.tasks]
        answered = {note.task for note in notes if _CENTRAL in note.scores}
        if not answered or answered >= set(last.plan.tasks):
            return None
        if last.number >= min(_MOST_SWEEPS, context.options.round_limit):
            return None
        plan = context.mind.plan(self._planner.situation(last))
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
