"""The slots of a session's brief: filling them after each round, and the gaps that they leave for the next."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from kg.errors import ModelError
from kg.search.slot_search import ACROSS_TIME, Reach
from kg.store import facts, slot_gaps, sources
from kg.store.session_slots import slots_of
from kg.store.slot_states import Filled
from kg.store.slots import LOCAL
from kg.text.dates import first_day
from kg.trail import EARLIER_VALUE, Brief, Gap, Note, Question, Round, Task
from research.answers.filling import Filler
from research.ingest import Memory
from research.loop import findings, out_of_scope
from research.loop.dispatch import Dispatcher
from research.loop.session import Context
from research.minds.claude.budget import RoundBudgetError
from research.threads import side_by_side

_HOLES_A_ROUND = 3
_LEADS = 50
_IN_A_HOLE = Reach(best=4, newest=6, periods=0)
_BEST_SCORE = 10.0
"""On the scale of a finding's relevance, that of a value with full weight."""


def fill(context: Context, dispatcher: Dispatcher, round: Round) -> None:
    """Bring the brief's slots up to what has been stored, and record the values that are new to the session."""
    if not round.number or not any(question.slots for question in round.brief.questions):
        return
    filler = Filler(_within_bounds(context))
    noted = {note.task: set(note.facts) for note in findings.notes_of(context.journal) if note.task.fills}
    wants_history = any(question.kind == "temporal" for question in round.brief.questions)

    def work(question: Question) -> None:
        for asked, filled in _filled(question, filler, context, wants_history, round.number > 1):
            task = Task(query=asked, question=question.text, fills=True)
            if task not in noted or not noted[task] >= {one.fact.id for one in filled.entries}:
                dispatcher.record(round.number, _note(task, filled))

    try:
        side_by_side(work, round.brief.questions, 1 if context.mind.reader == LOCAL else len(round.brief.questions))
    except RoundBudgetError as error:
        context.say(f"Some slots wait for the next round. {error}")
    except ModelError as error:
        context.failures.append(f"Some passages could not be read for a slot. {error}")


def gaps(context: Context, brief: Brief) -> list[Gap]:
    """Most useful first. A hole matters only to a question about how something changed."""
    wants_history = any(question.kind == "temporal" for question in brief.questions)
    last = [one for some in slots_of(context.journal, brief, context.when).values() for one in _own(some)]
    found = dict.fromkeys(gap for one in last for gap in slot_gaps.of_slot(one, context.when))
    kinds = [kind for kind in slot_gaps.MOST_USEFUL_FIRST if wants_history or kind != "hole"]
    return [gap for kind in kinds for gap in found if gap.kind == kind]


def _own(filled: list[Filled]) -> list[Filled]:
    """An empty slot is no gap once another of its question's has the answer."""
    return [one for one in filled if one.lead] or filled


def _filled(
    question: Question, filler: Filler, context: Context, wants_history: bool, mends_holes: bool
) -> Iterator[tuple[str, Filled]]:
    when = context.when
    for asked in question.slots:
        context.actions.check_running()
        slot = filler.slot(asked)
        out_of_scope.look(context.memory, slot, when)
        filled = filler.fill(slot, when, ACROSS_TIME if wants_history else None, _leads(context, asked))
        holes = (gap.before for gap in slot_gaps.of_slot(filled, when) if gap.before and wants_history and mends_holes)
        for closing in islice(holes, _HOLES_A_ROUND):
            day = first_day(closing) - timedelta(days=1)
            filler.fill(slot, replace(when, as_of=day.isoformat()), _IN_A_HOLE)
            filled = filler.judge(slot, when)
        yield asked, filled
    value = ""
    for hop in question.hops:  # A found value opens the next slot.
        asked = hop.replace(EARLIER_VALUE, value)
        filled = filler.fill(filler.slot(asked), when)
        if filled.lead is None:
            return
        value = filled.lead.value.value
        yield asked, filled


def _leads(context: Context, slot: str) -> list[str]:
    """The passages of the best findings of the questions that have a slot. A model reads them in the same request."""
    if context.mind.reader == LOCAL:
        return []
    served = {question.text for question in context.latest_round().brief.questions if slot in question.slots}
    notes = [one for one in findings.notes_of(context.journal) if one.task.question in served]
    best = list(findings.ranked([one for one in notes if not one.task.fills]))[:_LEADS]
    return sorted({one.passage for fact in facts.by_id(context.graph, best, context.when) for one in fact.evidence})


def _note(task: Task, filled: Filled) -> Note:
    told = [f"{one.value.value} ({one.value.status}, last seen {one.value.last_seen})" for one in filled.entries[:6]]
    return Note(
        task=task,
        summary=f"{filled.state.capitalize()}: {'; '.join(told)}." if filled.lead else "Nothing answers it yet.",
        facts=tuple(one.fact.id for one in filled.entries),
        scores=tuple(round(_BEST_SCORE * one.weight, 2) for one in filled.entries),
    )


def _within_bounds(context: Context) -> Memory:
    if not context.bounds.are_set:
        return context.memory
    stored = sources.listing(context.graph, context.graph.narrowed())
    admitted = [one.uri for one in stored if context.bounds.admits(one.uri, one.published)]
    return context.workspace.memory(lambda: context.minds, context.graph.within(admitted))
