"""The supervisor: it runs rounds until the gaps close, nothing new turns up, or a limit is met.

It keeps no state of its own. Each step reads the session's trail from the graph and appends to it, so starting a
session and resuming one are the same thing.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from kg.errors import BudgetError, KnowhenError, ModelError, RoundBudgetError, SourceError
from kg.journal import Journal
from kg.trail import Hypothesis, Plan, Question, Report, Round, Search, Session
from research.loop import findings
from research.loop.actions import Actions
from research.loop.brief_slots import BriefSlots
from research.loop.experimenter import Experimenter
from research.loop.lessons import Lessons
from research.loop.options import CLAUDE_SEARCH, Bounds, Options
from research.loop.own_sources import OwnSources
from research.loop.planner import Planner, is_idle, new_facts_by_round, recent_failures
from research.loop.playbook_tasks import PlaybookTasks
from research.loop.researcher import Dispatcher, Researcher
from research.loop.search import Outside, Searcher
from research.loop.specialists import StagePlanner
from research.loop.state import SessionState, status_line, status_of
from research.loop.sweep import Sweep
from research.loop.writer import Author
from research.models.relevance import Relevance
from research.resources import Resources
from research.ui import Dashboard, User

if TYPE_CHECKING:
    from research.sources.catalogue import Catalogue

StopReason = Literal["complete", "nothing_new", "max_rounds", "budget", "failures", "user"]

_IDLE_SECONDS = 60.0


class Supervisor:
    def __init__(self, stages: "Stages") -> None:
        self._stages, self._state, self._mind, self._user = stages, stages.state, stages.memory.mind, stages.user
        self._journal, self._options = stages.state.journal, stages.state.options
        self._planner, self._author = stages.planner, stages.author

    def run(self) -> Report:
        self._stages.ask_before_sending()
        self._stages.own_sources.take_in()
        if self._state.skipped and not self._state.own_uris and not self._options.sources:
            raise SourceError(f"Nothing could be read. {self._state.skipped[0].path}: {self._state.skipped[0].reason}")
        if lessons := self._stages.lessons.recalled:
            self._state.say(f"Lessons recalled from earlier sessions: {len(lessons)}.")
        if self._journal.latest(Round) is None:
            self._mind.begin_round()
            brief = self._planner.brief(self._stages.choose)
            self._planner.checkpoint(0, brief, Plan(thought="", questions=brief.questions))
        self._stages.experimenter.conduct()
        reason = self._rounds()
        notes = [note for note in findings.notes_of(self._journal) if not note.task.fills]
        if notes and all(note.failed for note in notes):
            errors = " ".join(recent_failures(self._journal.entries(Search)))
            instead = ", or use `--sources none` to answer from what is known" if self._options.sources else ""
            raise SourceError(
                f"Nothing could be searched or read. {errors} "
                f"Mend that and run `knowhen resume {self._state.session.id}`{instead}."
            )
        self._stages.lessons.note_searches(notes)
        stopped = reason in ("budget", "failures", "user")
        written = self._author.draft(None if stopped else self._research_more)
        answered = {text for section in written.draft.sections for text in section.questions}
        is_whole = all(one.text in answered for one in written.dossier.brief.questions)
        return self._author.publish(written, "nothing_new" if reason == "complete" and not is_whole else reason)

    def _rounds(self) -> StopReason:
        reason: StopReason | None
        try:
            self._planner.record_questions(self._state.latest_round())
            if self._stages.reads_all and (reason := self._stages.sweep.run()):
                return reason
            self._mind.begin_round()
            self._finish(self._state.latest_round())
            while (reason := self._limit() or self._round()) is None:
                pass
        except BudgetError as error:
            self._state.say(str(error))
            return "budget"
        return reason

    def _limit(self) -> StopReason | None:
        searches, rounds = self._journal.entries(Search), self._journal.entries(Round)
        while rounds[-1].plan.tasks and (errors := recent_failures(searches)):
            if not self._user.persist(errors):
                return "failures"
            self._stages.try_again()
            self._mind.begin_round()
            self._finish(rounds[-1])
            searches = self._journal.entries(Search)
        if rounds[-1].number >= self._options.round_limit:
            return "max_rounds"
        # That one specialist found nothing says little about the next.
        patient = self._options.forever or self._options.playbook
        return "nothing_new" if not patient and is_idle(rounds, searches) else None

    def _round(self) -> StopReason | None:
        last = self._state.latest_round()
        if self._options.forever and not self._go_on(last):
            return "user"
        self._mind.begin_round()
        situation = self._planner.situation(last)
        try:
            plan, proposed = self._planner.plan(situation)
        except ModelError as error:
            if not findings.ranked(situation.notes):
                raise
            self._state.failures.append(f"Round {situation.round} could not be planned. {error}")
            return "failures"
        if not plan.tasks and not self._options.forever:
            self._state.say(plan.thought if plan.complete else "No search is left that has not been made.")
            still_open = any(gap.kind in ("unanswered", "empty", "disputed", "hole") for gap in situation.gaps)
            return "complete" if plan.complete and not still_open else "nothing_new"
        return None if self._carry_out(last, plan, proposed) else "user"

    def _carry_out(self, last: Round, plan: Plan, proposed: str = "") -> bool:
        """Run the round after `last`. False if the user leaves nothing of its plan."""
        self._state.say(f"Round {last.number + 1} of at most {self._options.round_limit}. {plan.thought}")
        if self._options.approve and plan.tasks:
            plan = self._user.edit(plan)
            if not plan.tasks:
                return False
        self._finish(self._planner.checkpoint(last.number + 1, last.brief, plan, proposed))
        self._state.say(status_line(status_of(self._journal, self._state.session, self._options)))
        return True

    def _finish(self, round: Round) -> None:
        """Do what is not yet done of a round: its tasks, and then its hypotheses."""
        self._stages.dispatcher.carry_out(round)
        self._stages.slots.fill(round)
        if not self._found_anything(round) or self._journal.since_latest(Hypothesis, Search):
            return
        try:
            formed = self._mind.hypothesise(findings.dossier(self._journal, round.brief, self._state.when))
        except (RoundBudgetError, ModelError) as error:
            self._state.say(f"No hypotheses this round. {error}")
            return
        for hypothesis in formed:
            self._journal.append(hypothesis, hypothesis.text, facts=(*hypothesis.supporting, *hypothesis.opposing))
        self._state.show_status()

    def _found_anything(self, round: Round) -> bool:
        return any(new_facts_by_round([round], self._journal.entries(Search)))

    def _go_on(self, last: Round) -> bool:
        """Under `forever`: keep the report current, and when there is nothing to do, wait and look afresh."""
        if last.number == 1 or self._found_anything(last):
            self._author.publish_interim()
        resting = last.number and not last.plan.tasks
        if resting:
            self._state.say(f"Nothing is left to do. Looking again in {_IDLE_SECONDS:g} s.")
        if not self._user.between_rounds(_IDLE_SECONDS if resting else 0):
            return False
        if resting:
            self._stages.try_again()
            self._stages.own_sources.take_in()
        return True

    def _research_more(self, missing: Sequence[Question]) -> bool:
        """One more round, for what a reviewer missed. False if a limit forbids it, or it has nothing to try."""
        last = self._state.latest_round()
        if last.number >= self._options.round_limit:
            return False
        self._mind.begin_round()
        try:
            plan = self._planner.for_reviewer(last, missing)
            return bool(plan.tasks) and self._carry_out(last, plan)
        except (BudgetError, ModelError) as error:
            self._state.say(str(error))
            return self._state.latest_round().number > last.number


class Stages:
    """The stages of one session. `supervisor`, `refresh` and `rerun` drive them, and no stage sees this class."""

    def __init__(
        self,
        resources: Resources,
        session: Session,
        options: Options,
        user: User,
        logins: Mapping[str, str] | None = None,
    ) -> None:
        """`logins` gives each of `options.guarded_urls` as it was typed."""
        options = options.under(resources.settings)
        settings = resources.settings.model_copy(
            update=options.model_dump(include={"mind", "budget", "allow_domains", "block_domains"})
        )
        self._resources, self._settings, self.user = resources, settings, user
        self._catalogue: Catalogue | None = None

        journal = Journal(resources.graph.within(() if options.own_only else None), session.id)
        self.state = state = SessionState(session, options, journal, resources.progress)
        mind = resources.open_mind(lambda: journal, settings)
        if mind.generative and (earlier := journal.latest(Search)):
            mind.dropped.update(earlier.dropped)
        self.memory = memory = resources.memory_with(lambda: mind, journal.graph)
        self.lessons = Lessons(journal, memory, session.question)
        self.actions = actions = Actions(journal, resources.progress, user if options.approve else None)
        self._relevance = relevance = Relevance(resources.models)
        bounds = Bounds(resources.graph, options)
        # Opened now, so that researchers who start together cannot each open their own.
        outside = self.outside if options.sources else None
        if outside:
            outside.try_again()

        self.own_sources = OwnSources(state, memory, actions, lambda: self.outside, logins or {})
        self.experimenter = Experimenter(state, memory, actions, bounds, outside, resources)
        researcher = Researcher(memory, relevance, options, bounds, actions)
        special = PlaybookTasks(state, memory, actions, bounds, relevance)
        self.dispatcher = Dispatcher(state, researcher, special, outside)
        self.slots = BriefSlots(state, memory, actions, bounds, self.dispatcher)
        self.author = Author(state, memory, actions, bounds, resources.outputs, self._report_path())
        self.planner = (
            StagePlanner(state, memory, self.lessons, self.author, options.playbook)
            if options.playbook
            else Planner(state, memory, self.lessons, self.author)
        )
        self.sweep = Sweep(state, memory, actions, bounds, self.planner, self.dispatcher, self.slots)

    @property
    def reads_all(self) -> bool:
        """Whether the settings let a session begin with a sweep."""
        return self._settings.read_all

    @cached_property
    def outside(self) -> Outside:
        options = self.state.options
        self._catalogue = catalogue = self._resources.open_catalogue(self._settings)
        if CLAUDE_SEARCH in options.sources and (provider := self.memory.mind.web_search()):
            catalogue.register(provider)
        searcher = Searcher(catalogue, options, self.actions, self.lessons)
        return Outside(catalogue, searcher, options, self.memory, self.actions, self._relevance)

    def choose(self, choices: Sequence[str]) -> str:
        """Ask the user which reading of the question was meant."""
        return self.user.choose(choices, self._settings.clarify_seconds)

    def ask_before_sending(self) -> None:
        """Under `approve`, ask the user before anything, even the question, is sent to a model."""
        options = self.state.options
        if options.approve and self.memory.mind.generative:
            host = urlsplit(self._settings.model_url or self._settings.anthropic_base_url).hostname
            asked = f"🧠 send the question and the passages that it reaches to Claude at {host}"
            if self.user.approve(f"{asked}, for at most ${options.budget:.2f}") != "approve":
                raise KnowhenError("Nothing was sent to Claude. Use `--mind local` to research without it.")

    def try_again(self) -> None:
        """Forget what was down, refused or fetched."""
        self.actions.ask_again()
        if self.state.options.sources:
            self.outside.try_again()

    def close(self) -> None:
        """Close the sources and the mind. Researchers that an interruption left running send and record no more."""
        self.actions.stop()
        if self._catalogue:
            self._catalogue.close()
        self.memory.mind.close()
        if isinstance(self.state.progress, Dashboard):
            self.state.progress.pin(())

    def _report_path(self) -> Path:
        options, session = self.state.options, self.state.session
        if options.out:
            return Path(options.out)
        if options.out_dir:
            return Path(options.out_dir) / "report.md"
        slug = "-".join(re.findall(r"[a-z0-9]+", session.question.lower())[:8])[:60]
        name = "-".join(filter(None, [session.id, slug]))
        return self._resources.reports_of(self._settings.graph) / f"{name}.md"
