"""One session's parts, put together from its stored options."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from kg.belief import settle
from kg.belief.beliefs import When
from kg.errors import BudgetError, KnowhenError, ModelError, UsageError
from kg.journal import Journal
from kg.records import Document
from kg.store import sources
from kg.trail import Report, Round, Search, Session
from research import library
from research.answers import upkeep
from research.documents import Skipped
from research.ingest import Intake
from research.loop import session_status
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.bounds import Bounds
from research.loop.fetching import Outside
from research.loop.lessons import Lessons
from research.loop.options import CLAUDE_SEARCH, Options
from research.loop.researcher import Researcher
from research.loop.search import Searcher
from research.loop.similarity import Likeness
from research.relevance import Relevance
from research.user import Dashboard, User
from research.workspace import Workspace

if TYPE_CHECKING:
    from research.sources.catalogue import Catalogue


class Context:
    def __init__(
        self,
        workspace: Workspace,
        session: Session,
        options: Options,
        user: User,
        logins: Mapping[str, str] | None = None,
    ) -> None:
        """`logins` gives each of `options.guarded_urls` as it was typed. They are held only in memory."""
        options = options.under(workspace.settings)
        self.workspace, self.session, self.options, self.user = workspace, session, options, user
        self._logins = logins or {}
        self.settings = workspace.settings.model_copy(
            update=options.model_dump(include={"mind", "budget", "allow_domains", "block_domains"})
        )
        self.say = workspace.progress.say
        self.graph = workspace.graph.within(() if options.own_only else None)
        """With `own_only`, it shows nothing until `take_in` has found the user's documents."""
        self.journal = Journal(self.graph, session.id)
        self.minds = workspace.minds(lambda: self.journal, self.settings)
        self.mind = self.minds.mind
        if self.minds.claude and (earlier := self.journal.latest(Search)):
            self.minds.claude.dropped.update(earlier.dropped)
        self.memory = workspace.memory(lambda: self.minds, self.graph)
        self.relevance = Relevance(workspace.models)
        self.bounds = Bounds(workspace.graph, options)
        self.likeness = Likeness(workspace.models)
        self.lessons = Lessons(self.journal, self.memory, session.question)
        self.actions = Actions(self.journal, workspace.progress, user if options.approve else None)
        self.researcher = Researcher(self.memory, self.relevance, options, self.bounds, self.actions)
        self.skipped: list[Skipped] = []
        self.failures: list[str] = []
        """What went wrong outside any task, for the report."""
        self.own_uris: set[str] = set()
        """Those of the user's documents and pages that could be read."""
        self.saved_as: Path | None = None
        """Where the report was last written. It is beside `report_path` if the user has edited that."""
        self.written = True
        """False if the user refused to have the report's file written."""
        self._catalogue: Catalogue | None = None
        if options.sources:
            # Made now, so that researchers who start together cannot each make their own.
            self.outside.try_again()

    @cached_property
    def outside(self) -> Outside:
        self._catalogue = catalogue = self.workspace.open_catalogue(self.settings)
        if CLAUDE_SEARCH in self.options.sources and self.minds.meter:
            from research.minds.claude.websearch import ClaudeSearch

            catalogue.register(ClaudeSearch(self.settings, self.minds.meter))
        searcher = Searcher(catalogue, self.options, self.actions, self.lessons)
        return Outside(catalogue, searcher, self.options, self.memory, self.actions, self.relevance)

    @property
    def when(self) -> When:
        return When(self.options.as_of)

    @property
    def report_path(self) -> Path:
        if self.options.out:
            return Path(self.options.out)
        if self.options.out_dir:
            return Path(self.options.out_dir) / "report.md"
        slug = "-".join(re.findall(r"[a-z0-9]+", self.session.question.lower())[:8])[:60]
        name = "-".join(filter(None, [self.session.id, slug]))
        return self.workspace.reports_of(self.settings.graph) / f"{name}.md"

    @property
    def dropped(self) -> dict[str, int]:
        """What code has thrown out of the mind's replies."""
        return dict(self.minds.claude.dropped) if self.minds.claude else {}

    def close(self) -> None:
        """Also ends the researchers that an interruption left running: they send, pay and record nothing more."""
        self.actions.stop()
        if self._catalogue:
            self._catalogue.close()
        self.minds.close()
        if isinstance(self.workspace.progress, Dashboard):
            self.workspace.progress.pin(())

    def latest_round(self) -> Round:
        found = self.journal.latest(Round)
        if found is None:
            raise UsageError(f"Session {self.session.id} has not begun. Run `knowhen resume {self.session.id}`.")
        return found

    def show_standing(self) -> None:
        if isinstance(self.workspace.progress, Dashboard):
            self.workspace.progress.pin(
                session_status.panel(session_status.of(self.journal, self.session, self.options))
            )

    def ask_leave_to_pay(self) -> None:
        """Under `approve`, not even the question goes to Claude unasked."""
        if self.options.approve and self.minds.meter:
            host = urlsplit(self.settings.model_url or self.settings.anthropic_base_url).hostname
            asked = f"🧠 send the question and the passages that it reaches to Claude at {host}"
            if self.user.approve(f"{asked}, for at most ${self.options.budget:.2f}") != "approve":
                raise KnowhenError("Nothing was sent to Claude. Use `--mind local` to research without it.")

    def begin_round(self) -> None:
        if self.minds.meter:
            self.minds.meter.begin_round()

    def begin_report(self) -> None:
        """Release the report's share of the budget, and with it decide what the rounds could not pay to compare."""
        if self.minds.meter:
            self.minds.meter.begin_report()
            try:
                self.memory.decide()
            except (BudgetError, ModelError) as error:
                self.failures.append(f"Some of what was read could not be compared, and is left out. {error}")
                settle.settle(self.journal.graph)

    def try_again(self) -> None:
        """Forget what was down, refused or fetched."""
        self.actions.ask_again()
        if self.options.sources:
            self.outside.try_again()

    def take_in(self) -> None:
        """Store the user's documents and pages. Only what a task reaches will be embedded and read."""
        self.skipped = []
        total = Intake()
        for path in map(Path, self.options.docs):
            try:
                intake = self.actions.run(
                    Attempt("list" if path.is_dir() else "read", str(path)),
                    lambda attempt: library.store_changed(
                        self.memory, Path(attempt.target), self.skipped, self.workspace.progress
                    ),
                    lambda intake: f"{intake.added:,} new, {intake.unchanged:,} already stored",
                )
            except (GaveUpError, DeclinedError) as error:
                self.skipped.append(Skipped(str(path), str(error)))
            else:
                total.include(intake)
        locked = [url for url in self.options.guarded_urls if url not in self._logins]
        self.failures += [
            f"{url} was not fetched again, since its login is not stored. `knowhen add` with the login fetches it."
            for url in locked
        ]
        urls = [url for url in self.options.urls if url not in locked]
        total.include(self.memory.store(library.from_urls(urls, self.skipped, self._fetch)))
        self.memory.check_language()
        self.own_uris = {*total.uris, *locked}
        if self.options.own_only:
            # What cannot be read or fetched today is still the user's own, as it was last stored.
            # A file that has been moved out of the folders given is no longer.
            before = (report.scope or ()) if (report := self.journal.latest(Report)) else ()
            whole = all(Path(path).exists() for path in self.options.docs)
            earlier = [uri for uri in before if not (whole and uri.startswith("file:"))]
            stored = sources.under(self.graph, self.options.docs)
            self.graph.set_scope({*self.own_uris, *self.options.urls, *earlier, *stored})
        self.memory.index_if_few(sorted(self.own_uris))
        upkeep.catch_up(self.memory, self.workspace.progress, local=True)

    def _fetch(self, url: str) -> Document:
        return self.outside.fetch(self._logins.get(url, url), trusted=True)
