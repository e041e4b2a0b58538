"""The supervisor: it runs rounds until the gaps close, nothing new turns up, or a limit is met.

It keeps no state of its own. Each step reads the session's trail from the graph and appends to it, so starting a
session and resuming one are the same thing.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from kg import gaps
from kg.errors import BudgetError, ModelError, SourceError
from kg.names import digest
from kg.trail import Brief, Hypothesis, Note, Plan, Question, Report, Round, Search, Task
from research.loop import course, findings, opening, standing
from research.loop.authoring import Author
from research.loop.outside import Haul
from research.loop.session import Context
from research.minds.claude.budget import RoundBudgetError
from research.minds.protocol import Situation, Strategy

StopReason = Literal["complete", "nothing_new", "max_rounds", "budget", "failures", "user"]

_GAPS_OF_A_KIND = 8
_SCORED_EVERY = 5
_IDLE_ROUNDS = 2
_IDLE_SECONDS = 60.0


class Supervisor:
    def __init__(self, context: Context) -> None:
        self._context, self._journal, self._options = context, context.journal, context.options
        self._author = Author(context)
        self._recording = threading.Lock()

    def run(self) -> Report:
        context = self._context
        intake = context.take_in()
        if context.skipped and not intake.uris and not self._options.sources:
            raise SourceError(f"Nothing could be read. {context.skipped[0].path}: {context.skipped[0].reason}")
        if self._journal.latest(Round) is None:
            brief = opening.brief(context)
            self._checkpoint(0, brief, Plan(thought="", questions=brief.questions))
        reason = self._rounds()
        notes = findings.notes_of(self._journal)
        if notes and all(note.failed for note in notes):
            errors = dict.fromkeys(failure for note in notes[:1] for failure in note.failures)
            raise SourceError(
                f"Nothing could be searched or read. {' '.join(errors)} Mend that and run `knowhen resume "
                f"{context.session.id}`, or use `--sources none` to answer from what is already known."
            )
        context.lessons.note_searches(notes)
        return self._author.publish(self._author.draft(self._research_more), reason)

    def repeat(self, tasks: Sequence[Task]) -> None:
        """Carry out tasks again on what is stored, as a round of their own."""
        last = self._context.latest_round()
        self._checkpoint(last.number + 1, last.brief, Plan(thought="Looking again.", tasks=tuple(tasks)))
        self._begin_round()
        for task in tasks:
            self._record(last.number + 1, self._context.researcher.study(task, Haul()))

    def _rounds(self) -> StopReason:
        try:
            self._begin_round()
            self._carry_out(self._context.latest_round())
            while (reason := self._limit()) is None:
                if (reason := self._round()) is not None:
                    break
        except BudgetError as error:
            self._context.say(str(error))
            return "budget"
        return reason

    def _limit(self) -> StopReason | None:
        searches = self._journal.entries(Search)
        rounds = self._journal.entries(Round)
        gains = course.yields(rounds, searches)
        if rounds[-1].plan.tasks and (errors := course.failing(searches)):
            if not self._context.user.persist(errors):
                return "failures"
            self._context.outside.try_again()
        elif not self._options.forever and len(gains) > _IDLE_ROUNDS and not any(gains[-_IDLE_ROUNDS:]):
            return "nothing_new"
        return "max_rounds" if rounds[-1].number >= self._options.round_limit else None

    def _round(self) -> StopReason | None:
        context, last = self._context, self._context.latest_round()
        if self._options.forever and last.number and not self._go_on(last):
            return "user"
        self._begin_round()
        situation = self._situation(last)
        try:
            proposed = opening.earlier_plan(context, last) or context.mind.plan(situation)
        except ModelError as error:
            if not findings.ranked(situation.notes):
                raise
            context.failures.append(f"Round {situation.round} could not be planned. {error}")
            return "failures"
        plan = self._trimmed(proposed, situation)
        if not plan.tasks and not self._options.forever:
            context.say(proposed.thought)
            unanswered = any(gap.kind == "unanswered" for gap in situation.gaps)
            return "complete" if proposed.complete and not unanswered else "nothing_new"
        context.say(f"Round {situation.round} of at most {situation.max_rounds}. {plan.thought}")
        if self._options.approve and plan.tasks:
            plan = context.user.edit(plan)
            if not plan.tasks:
                return "user"
        actions = digest(*sorted((task.query, task.uri or "") for task in proposed.tasks))
        self._carry_out(self._checkpoint(situation.round, last.brief, plan, actions))
        self._hypothesise()
        context.say(standing.line(standing.of(self._journal, context.session, self._options)))
        return None

    def _go_on(self, last: Round) -> bool:
        """Under `forever`: keep the report current, and when there is nothing to do, wait and look afresh."""
        if last.number == 1 or course.yields([last], self._journal.entries(Search))[0]:
            self._author.publish(self._author.interim(), "")
        if not self._context.user.between_rounds(0 if last.plan.tasks else _IDLE_SECONDS):
            return False
        if not last.plan.tasks:
            self._context.take_in()
            self._context.outside.try_again()
        return True

    def _situation(self, last: Round) -> Situation:
        searches = self._journal.entries(Search)
        notes = [search.note for search in searches]
        strategy: Strategy = course.strategy(self._journal.entries(Round), searches, self._options.round_limit)
        if strategy != "continue":
            self._context.say(f"Strategy: {strategy.replace('_', ' ')}.")
        weakest = None
        if last.number and last.number % _SCORED_EVERY == 0:
            scores = self._author.scores(self._author.interim())
            weakest = scores.weakest
            self._context.say(f"The findings so far score {scores.race.overall:.2f}; the weakest side is {weakest}.")
        return Situation(
            brief=last.brief,
            round=last.number + 1,
            max_rounds=self._options.round_limit,
            max_tasks=self._options.limits.tasks,
            gaps=gaps.of_session(self._journal, list(findings.ranked(notes)), _GAPS_OF_A_KIND),
            notes=notes,
            hypotheses=findings.hypotheses_of(self._journal),
            lessons=self._context.lessons.recalled,
            strategy=strategy,
            weakest=weakest,
        )

    def _trimmed(self, plan: Plan, situation: Situation) -> Plan:
        """The plan without repeats, and with a search against a hypothesis however sure it looks."""
        earlier = [note.task for note in situation.notes if not (note.failed or note.unfinished)]
        tasks = [] if plan.complete else course.novel(plan.tasks, earlier, self._context.workspace.models)
        untested = {gap.text for gap in situation.gaps if gap.kind == "untested"}
        main = situation.brief.questions[0]
        against = [
            Task(query=h.counter_query, question=main.text, role="verification", focus=h.focus)
            for h in situation.hypotheses
            if h.text in untested and all(task.query != h.counter_query for task in tasks)
        ]
        room = situation.max_tasks - bool(against and situation.round > 2)
        tasks = [*tasks[:room], *against][: situation.max_tasks]
        if not tasks and self._options.forever and not self._context.latest_round().plan.tasks:
            tasks = list(dict.fromkeys(task for task in earlier if not task.uri))[: situation.max_tasks]
        questions = () if situation.strategy == "conclude" else plan.questions
        return plan.model_copy(update={"tasks": tuple(tasks), "questions": questions})

    def _checkpoint(self, number: int, brief: Brief, plan: Plan, proposed: str = "") -> Round:
        recorded = {question.text for question in self._journal.entries(Question)}
        for question in plan.questions:
            if question.text not in recorded:
                self._journal.append(question, question.text)
        questions = {question.text: question for question in (*brief.questions, *plan.questions)}
        brief = brief.model_copy(update={"questions": tuple(questions.values())})
        round = Round(number=number, brief=brief, plan=plan, proposed=proposed)
        vector = self._context.memory.embed([self._context.session.question])[0] if number == 1 else None
        self._journal.append(round, f"Round {number}", vector=vector)
        return round

    def _carry_out(self, round: Round) -> None:
        """Send a researcher on each task of the round that is not yet done."""
        searches = self._journal.entries(Search)
        done = {search.note.task for search in searches if search.round == round.number and not search.note.failed}
        tasks = [task for task in round.plan.tasks if task not in done]
        searched = {search.note.task.question for search in searches if not search.note.failed}
        # The local mind only computes, so on stored documents threads would just compete for the cores.
        waits = self._options.sources or self._context.thinker.meter
        pool = ThreadPoolExecutor(self._options.limits.tasks if waits else 1)
        try:
            sent = [pool.submit(self._send, round.number, task, task.question not in searched) for task in tasks]
            errors = [error for researcher in sent if (error := researcher.exception())]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if errors:
            raise errors[0]

    def _send(self, round: int, task: Task, first: bool) -> None:
        context, haul = self._context, Haul()
        try:
            if self._options.sources and not task.uri:
                haul = context.outside.gather(task, self._options.sources if first else None)
            note = context.researcher.study(task, haul)
        except RoundBudgetError as error:
            note = Note(task=task, summary=f"Cut short. {error}", failures=tuple(haul.failures), unfinished=True)
        except ModelError as error:
            note = Note(task=task, summary="Could not read.", failures=(*haul.failures, str(error)), failed=True)
        if self._options.sources and not task.uri and not haul.answered and not self._has_own_documents:
            note = note.model_copy(update={"failed": True})
        self._record(round, note)

    @property
    def _has_own_documents(self) -> bool:
        return bool(self._options.docs or self._options.urls)

    def _record(self, round: int, note: Note) -> None:
        with self._recording:
            seen = findings.ranked(findings.notes_of(self._journal))
            note = note.model_copy(update={"new_facts": sum(id not in seen for id in note.facts)})
            self._journal.append(Search(round=round, note=note), note.task.query, facts=note.facts)
        where = f" in {note.task.uri.rstrip('/').rsplit('/', 1)[-1]}" if note.task.uri else ""
        found = f"{len(note.facts)} facts, {note.new_facts} new" if note.facts else note.summary
        self._context.say(f"  · {note.task.query}{where} → {found}")

    def _hypothesise(self) -> None:
        context, last = self._context, self._context.latest_round()
        if not course.yields([last], self._journal.entries(Search))[0]:
            return
        try:
            formed: list[Hypothesis] = context.mind.hypothesise(
                findings.dossier(self._journal, last.brief, context.when)
            )
        except (RoundBudgetError, ModelError) as error:
            context.say(f"No hypotheses this round. {error}")
            return
        for hypothesis in formed:
            self._journal.append(hypothesis, hypothesis.text, facts=(*hypothesis.supporting, *hypothesis.opposing))

    def _research_more(self, questions: Sequence[Question]) -> bool:
        """One more round, for what a reviewer missed. False if a limit forbids it."""
        last = self._context.latest_round()
        if last.number >= self._options.round_limit or not questions:
            return False
        tasks = tuple(Task(query=q.query, question=q.text) for q in questions[: self._options.limits.tasks])
        plan = Plan(thought="The reviewer asks for more evidence.", tasks=tasks, questions=tuple(questions))
        self._context.say(f"Round {last.number + 1}. {plan.thought}")
        self._begin_round()
        try:
            self._carry_out(self._checkpoint(last.number + 1, last.brief, plan))
        except BudgetError as error:
            self._context.say(str(error))
        return True

    def _begin_round(self) -> None:
        if self._context.thinker.meter:
            self._context.thinker.meter.begin_round()
