"""The slots of a session's brief: filling them after each round, and the gaps that they leave for the next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache

from kg.belief.beliefs import When
from kg.errors import ModelError, RoundBudgetError
from kg.gaps import MOST_USEFUL_FIRST, of_slot
from kg.search.slot_search import ACROSS_TIME, Reach
from kg.store import facts, sources
from kg.store.slot_states import Filled, of_session
from kg.text.dates import first_day
from kg.trail import EARLIER_VALUE, Brief, Gap, Note, Question, Round, Task
from research.answers import out_of_scope
from research.answers.filler import Filler
from research.ingest import Memory
from research.loop import findings
from research.loop.actions import Actions
from research.loop.options import Bounds
from research.loop.researcher import Dispatcher
from research.loop.state import SessionState
from research.threads import side_by_side

_HOLES_A_ROUND = 5
_LEADS = 50
_IN_A_HOLE = Reach(best=4, newest=6, periods=0)
_BEST_SCORE = 10.0
"""On the scale of a finding's relevance, that of a value with full weight."""


@dataclass(frozen=True)
class BriefSlots:
    state: SessionState
    memory: Memory
    actions: Actions
    bounds: Bounds
    dispatcher: Dispatcher

    def fill(self, round: Round) -> None:
        """Bring the brief's slots up to what has been stored, and record the values that are new to the session."""
        if not round.number or not any(question.slots for question in round.brief.questions):
            return
        filler = Filler(self._within_bounds())
        noted = {note.task: set(note.facts) for note in findings.notes_of(self.state.journal) if note.task.fills}
        wants_history = any(question.kind == "temporal" for question in round.brief.questions)

        @cache
        def fill(asked: str) -> Filled:
            return self._fill(asked, filler, wants_history, mends_holes=wants_history and round.number > 1)

        def work(question: Question) -> None:
            for asked, filled in self._filled(question, filler, fill):
                task = Task(query=asked, question=question.text, fills=True)
                if task not in noted or not noted[task] >= {one.fact.id for one in filled.entries}:
                    self.dispatcher.record(round.number, _note(task, filled))

        try:
            questions = round.brief.questions
            side_by_side(work, questions, len(questions) if self.memory.mind.reads_whole_passages else 1)
        except RoundBudgetError as error:
            self.state.say(f"Some slots wait for the next round. {error}")
        except ModelError as error:
            self.state.failures.append(f"Some passages could not be read for a slot. {error}")

    def _fill(self, asked: str, filler: Filler, wants_history: bool, *, mends_holes: bool) -> Filled:
        self.actions.check_running()
        when, slot = self.state.when, filler.slot(asked)
        out_of_scope.look(self.memory, slot, when)
        filled = filler.fill(slot, when, ACROSS_TIME if wants_history else None, self._leads(asked))
        holes = [gap.before for gap in _gaps_of(filled, when) if gap.before and mends_holes]
        for closing in holes[:_HOLES_A_ROUND]:
            day = first_day(closing) - timedelta(days=1)
            filler.fill(slot, replace(when, as_of=day.isoformat()), _IN_A_HOLE)
            filled = filler.judge(slot, when)
        return filled

    def _filled(
        self, question: Question, filler: Filler, fill: Callable[[str], Filled]
    ) -> Iterator[tuple[str, Filled]]:
        when = self.state.when
        yield from ((asked, fill(asked)) for asked in question.slots)
        value = ""
        for hop in question.hops:  # A found value opens the next slot.
            asked = hop.replace(EARLIER_VALUE, value)
            filled = filler.fill(filler.slot(asked), when)
            if filled.lead is None:
                return
            value = filled.lead.value.value
            yield asked, filled

    def _leads(self, slot: str) -> list[str]:
        """The passages of the best findings of a slot's questions. A model reads them in the same request."""
        if not self.memory.mind.reads_whole_passages:
            return []
        served = {question.text for question in self.state.latest_round().brief.questions if slot in question.slots}
        notes = [one for one in findings.notes_of(self.state.journal) if one.task.question in served]
        best = list(findings.ranked([one for one in notes if not one.task.fills]))[:_LEADS]
        return sorted(
            {one.passage for fact in facts.by_id(self.state.graph, best, self.state.when) for one in fact.evidence}
        )

    def _within_bounds(self) -> Memory:
        if not self.bounds.are_set:
            return self.memory
        stored = sources.listing(self.state.graph, self.state.graph.narrowed())
        admitted = [one.uri for one in stored if self.bounds.admits(one.uri, one.published)]
        return self.memory.within(admitted)


def gaps(state: SessionState, brief: Brief) -> list[Gap]:
    """Most useful first. A hole matters only to a question about how something changed."""
    wants_history = any(question.kind == "temporal" for question in brief.questions)
    last = [one for some in of_session(state.journal, brief, state.when).values() for one in _own(some)]
    found = dict.fromkeys(gap for one in last for gap in _gaps_of(one, state.when))
    kinds = [kind for kind in MOST_USEFUL_FIRST if wants_history or kind != "hole"]
    return [gap for kind in kinds for gap in found if gap.kind == kind]


def _gaps_of(filled: Filled, when: When) -> list[Gap]:
    """There is no hole between phrases that a small model cut from sentences, as there is between names or figures."""
    phrases = sum(value.value.islower() and not any(map(str.isdigit, value.value)) for value in filled.run)
    has_holes = not filled.is_guessed or 2 * phrases < len(filled.run)
    return [gap for gap in of_slot(filled, when) if has_holes or gap.kind != "hole"]


def _own(filled: list[Filled]) -> list[Filled]:
    """An empty slot is no gap once another of its question's has the answer."""
    return [one for one in filled if one.lead] or filled


def _note(task: Task, filled: Filled) -> Note:
    told = [f"{one.value.value} ({one.value.status}, last seen {one.value.last_seen})" for one in filled.entries[:6]]
    return Note(
        task=task,
        summary=f"{filled.state.capitalize()}: {'; '.join(told)}." if filled.lead else "Nothing answers it yet.",
        facts=tuple(one.fact.id for one in filled.entries),
        scores=tuple(round(_BEST_SCORE * one.weight, 2) for one in filled.entries),
    )
