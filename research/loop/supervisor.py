"""The supervisor: it runs rounds until the gaps close, nothing new turns up, or a limit is met.

It keeps no state of its own. Each step reads the session's trail from the graph and appends to it, so starting a
session and resuming one are the same thing.
"""

from collections.abc import Sequence
from typing import Literal

from kg.errors import BudgetError, ModelError, SourceError
from kg.trail import Hypothesis, Plan, Question, Report, Round, Search
from research.loop import brief_slots, experimenter, findings, progression, session_status
from research.loop.dispatch import Dispatcher
from research.loop.planner import Planner
from research.loop.session import Context
from research.loop.stages import StagePlanner
from research.loop.sweep import Sweep
from research.loop.writer import Author
from research.minds.claude.budget import RoundBudgetError

StopReason = Literal["complete", "nothing_new", "max_rounds", "budget", "failures", "user"]

_IDLE_SECONDS = 60.0


class Supervisor:
    def __init__(self, context: Context) -> None:
        self._context, self._journal, self._options = context, context.journal, context.options
        self._author = Author(context)
        playbook = context.options.playbook
        self._planner = StagePlanner(context, self._author, playbook) if playbook else Planner(context, self._author)
        self._dispatcher = Dispatcher(context)

    def run(self) -> Report:
        context = self._context
        context.ask_leave_to_pay()
        context.take_in()
        if context.skipped and not context.own_uris and not self._options.sources:
            raise SourceError(f"Nothing could be read. {context.skipped[0].path}: {context.skipped[0].reason}")
        if lessons := context.lessons.recalled:
            context.say(f"Lessons recalled from earlier sessions: {len(lessons)}.")
        if self._journal.latest(Round) is None:
            context.begin_round()
            brief = self._planner.brief()
            self._planner.checkpoint(0, brief, Plan(thought="", questions=brief.questions))
        experimenter.conduct(context)
        reason = self._rounds()
        notes = [note for note in findings.notes_of(self._journal) if not note.task.fills]
        if notes and all(note.failed for note in notes):
            errors = " ".join(progression.failing(self._journal.entries(Search)))
            instead = ", or use `--sources none` to answer from what is known" if self._options.sources else ""
            raise SourceError(
                f"Nothing could be searched or read. {errors} "
                f"Mend that and run `knowhen resume {context.session.id}`{instead}."
            )
        context.lessons.note_searches(notes)
        stopped = reason in ("budget", "failures", "user")
        return self._author.publish(self._author.draft(None if stopped else self._research_more), reason)

    def _rounds(self) -> StopReason:
        reason: StopReason | None
        try:
            self._planner.record_questions(self._context.latest_round())
            if reason := Sweep(self._context, self._planner).run():
                return reason
            self._context.begin_round()
            self._finish(self._context.latest_round())
            while (reason := self._limit() or self._round()) is None:
                pass
        except BudgetError as error:
            self._context.say(str(error))
            return "budget"
        return reason

    def _limit(self) -> StopReason | None:
        context, searches, rounds = self._context, self._journal.entries(Search), self._journal.entries(Round)
        while rounds[-1].plan.tasks and (errors := progression.failing(searches)):
            if not context.user.persist(errors):
                return "failures"
            context.try_again()
            context.begin_round()
            self._finish(rounds[-1])
            searches = self._journal.entries(Search)
        if rounds[-1].number >= self._options.round_limit:
            return "max_rounds"
        # That one specialist found nothing says little about the next.
        patient = self._options.forever or self._options.playbook
        return "nothing_new" if not patient and progression.idle(rounds, searches) else None

    def _round(self) -> StopReason | None:
        context, last = self._context, self._context.latest_round()
        if self._options.forever and not self._go_on(last):
            return "user"
        context.begin_round()
        situation = self._planner.situation(last)
        try:
            plan, proposed = self._planner.plan(situation)
        except ModelError as error:
            if not findings.ranked(situation.notes):
                raise
            context.failures.append(f"Round {situation.round} could not be planned. {error}")
            return "failures"
        if not plan.tasks and not self._options.forever:
            context.say(plan.thought if plan.complete else "No search is left that has not been made.")
            still_open = any(gap.kind in ("unanswered", "empty", "disputed", "hole") for gap in situation.gaps)
            return "complete" if plan.complete and not still_open else "nothing_new"
        return None if self._carry_out(last, plan, proposed) else "user"

    def _carry_out(self, last: Round, plan: Plan, proposed: str = "") -> bool:
        """Run the round after `last`. False if the user leaves nothing of its plan."""
        context = self._context
        context.say(f"Round {last.number + 1} of at most {self._options.round_limit}. {plan.thought}")
        if self._options.approve and plan.tasks:
            plan = context.user.edit(plan)
            if not plan.tasks:
                return False
        self._finish(self._planner.checkpoint(last.number + 1, last.brief, plan, proposed))
        context.say(session_status.line(session_status.of(self._journal, context.session, self._options)))
        return True

    def _finish(self, round: Round) -> None:
        """Do what is not yet done of a round: its tasks, and then its hypotheses."""
        context = self._context
        self._dispatcher.carry_out(round)
        brief_slots.fill(context, self._dispatcher, round)
        if not self._found_anything(round) or self._journal.since_latest(Hypothesis, Search):
            return
        try:
            formed = context.mind.hypothesise(findings.dossier(self._journal, round.brief, context.when))
        except (RoundBudgetError, ModelError) as error:
            context.say(f"No hypotheses this round. {error}")
            return
        for hypothesis in formed:
            self._journal.append(hypothesis, hypothesis.text, facts=(*hypothesis.supporting, *hypothesis.opposing))
        context.show_standing()

    def _found_anything(self, round: Round) -> bool:
        return any(progression.yields([round], self._journal.entries(Search)))

    def _go_on(self, last: Round) -> bool:
        """Under `forever`: keep the report current, and when there is nothing to do, wait and look afresh."""
        if last.number == 1 or self._found_anything(last):
            self._author.publish_interim()
        resting = last.number and not last.plan.tasks
        if resting:
            self._context.say(f"Nothing is left to do. Looking again in {_IDLE_SECONDS:g} s.")
        if not self._context.user.between_rounds(_IDLE_SECONDS if resting else 0):
            return False
        if resting:
            self._context.try_again()
            self._context.take_in()
        return True

    def _research_more(self, missing: Sequence[Question]) -> bool:
        """One more round, for what a reviewer missed. False if a limit forbids it, or it has nothing to try."""
        context, last = self._context, self._context.latest_round()
        if last.number >= self._options.round_limit:
            return False
        context.begin_round()
        try:
            plan = self._planner.for_reviewer(last, missing)
            return bool(plan.tasks) and self._carry_out(last, plan)
        except (BudgetError, ModelError) as error:
            context.say(str(error))
            return context.latest_round().number > last.number
