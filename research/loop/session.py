"""One session's parts, put together from its stored options."""

from functools import cached_property
from pathlib import Path

from kg.belief import When
from kg.errors import UsageError
from kg.journal import Journal
from kg.records import Document
from kg.trail import Round, Session
from research import library
from research.documents import Skipped
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.lessons import Lessons
from research.loop.options import Options
from research.loop.outside import Outside
from research.loop.researcher import Researcher
from research.memory import Intake
from research.relevance import Relevance
from research.user import User
from research.workspace import Workspace

CLAUDE_SEARCH = "claude"


class Context:
    def __init__(self, workspace: Workspace, session: Session, options: Options, user: User) -> None:
        self.workspace, self.session, self.options, self.user = workspace, session, options, user
        self.settings = workspace.settings.model_copy(
            update=options.model_dump(include={"mind", "budget", "allow_domains", "block_domains"})
        )
        self.say = workspace.progress.say
        self.journal = Journal(workspace.graph, session.id)
        self.thinker = workspace.thinker(lambda: self.journal, self.settings)
        self.mind = self.thinker.mind
        self.memory = workspace.memory(lambda: self.thinker)
        self.relevance = Relevance(workspace.models, self.settings.reranker)
        self.researcher = Researcher(self.memory, self.relevance, options)
        self.lessons = Lessons(self.journal, self.memory, session.question)
        self.actions = Actions(
            self.journal, workspace.progress, user if options.approve else None, self.thinker.paid_by_this_thread
        )
        self.skipped: list[Skipped] = []
        self.failures: list[str] = []
        """What went wrong outside any task, for the report."""

    @cached_property
    def outside(self) -> Outside:
        catalogue = self.workspace.open_catalogue(self.settings)
        if CLAUDE_SEARCH in self.options.sources and self.thinker.meter:
            from research.minds.claude.websearch import ClaudeSearch

            catalogue.register(ClaudeSearch(self.settings, self.thinker.meter))
        return Outside(catalogue, self.options, self.memory, self.actions, self.relevance, self.lessons)

    @property
    def when(self) -> When:
        return When(self.options.as_of)

    def latest_round(self) -> Round:
        found = self.journal.latest(Round)
        if found is None:
            raise UsageError(f"Session {self.session.id} has not begun. Run `knowhen resume {self.session.id}`.")
        return found

    def take_in(self) -> Intake:
        """Store the user's documents and pages. Only what a task reaches will be embedded and read."""
        self.skipped = []
        total = Intake()
        for path in map(Path, self.options.docs):
            try:
                intake = self.actions.run(
                    Attempt("list" if path.is_dir() else "read", str(path)),
                    lambda attempt: self.memory.store(
                        library.from_files([Path(attempt.target)], self.skipped, self.workspace.progress)
                    ),
                    lambda intake: f"{intake.added:,} new, {intake.unchanged:,} already stored",
                )
            except (GaveUpError, DeclinedError) as error:
                self.skipped.append(Skipped(str(path), str(error)))
            else:
                total.include(intake)
        total.include(self.memory.store(library.from_urls(self.options.urls, self.skipped, self._fetch)))
        return total

    def _fetch(self, url: str) -> Document:
        return self.outside.fetch(url, trusted=True)
