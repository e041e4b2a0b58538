"""The Python API. The command line and the MCP server are thin faces of it.

The loop is imported only by the methods that run it, which keeps a single search quick.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg import facts, gaps, journal
from kg.belief import When
from kg.dates import clearly_before
from kg.errors import NotFoundError, UsageError
from kg.journal import Journal
from kg.trail import Action, Call, Gap, Report, Session
from research.knowledge import Day, Knowledge, checked, when_of
from research.loop.options import PRESETS, Options, PresetName
from research.results import Refreshed, Research, SessionSummary
from research.user import User

if TYPE_CHECKING:
    from evaluation import Scores
    from research.loop.session import Context
    from research.loop.standing import Status
    from research.report.files import Format

Paths = Sequence[str | Path] | str | Path

_NO_SOURCES = "none"


class Knowhen(Knowledge):
    """One graph, with all that can be done to it. Use it in a `with` block, or call `close`."""

    def research(
        self,
        question: str,
        *,
        docs: Paths = (),
        urls: Sequence[str] = (),
        sources: Sequence[str] | None = None,
        preset: PresetName = "balanced",
        max_rounds: int | None = None,
        budget: float | None = None,
        as_of: Day = None,
        since: Day = None,
        until: Day = None,
        constraints: Sequence[str] = (),
        forever: bool = False,
        approve: bool = False,
        out: str | Path | None = None,
        out_dir: str | Path | None = None,
        user: User | None = None,
    ) -> Research:
        """Research a question and write a cited report.

        With `docs` or `urls` and no `sources`, nothing is searched outside.
        """
        question, settings = checked(question, "question"), self._workspace.settings
        if preset not in PRESETS:
            raise UsageError(f"There is no preset {preset!r}. Use {', '.join(PRESETS)}.")
        if approve and user is None:
            raise UsageError("Approval needs someone to ask. Run it in a terminal, without --yes.")
        options = Options(
            mind="claude" if settings.uses_claude else "local",
            docs=_existing([docs] if isinstance(docs, str | Path) else docs),
            urls=tuple([urls] if isinstance(urls, str) else urls),
            sources=self._sources(sources, own=bool(docs or urls)),
            preset=preset,
            max_rounds=_rounds(max_rounds),
            budget=_budget(budget, settings.budget),
            as_of=when_of(as_of).as_of,
            since=when_of(since).as_of,
            until=when_of(until).as_of,
            allow_domains=settings.allow_domains,
            block_domains=settings.block_domains,
            constraints=tuple(checked(constraint, "constraint") for constraint in constraints),
            forever=forever,
            approve=approve,
            out=_destination(out, folder=False),
            out_dir=_destination(out_dir, folder=True),
        )
        if clearly_before(options.until, options.since):
            raise UsageError(f"--until {options.until} is before --since {options.since}. Swap them.")
        self._workspace.check_mind(settings)
        self._graph.check_embedder()
        return self._run(journal.open_session(self._graph, question, options.model_dump_json()), options, user)

    def resume(
        self,
        session: str | None = None,
        *,
        max_rounds: int | None = None,
        budget: float | None = None,
        user: User | None = None,
    ) -> Research:
        """Go on with a session, by default the newest. A finished one goes on only if given a new limit."""
        from research.loop import standing

        found, options = self._session(session)
        trail = Journal(self._graph, found.id)
        if standing.stop_reason(trail) not in (None, "failures", "user") and max_rounds is None and budget is None:
            self._workspace.progress.say("That session is finished. `knowhen refresh` brings its report up to date.")
            context = self._context(found, options.model_copy(update={"mind": "local"}), User())
            return self._result(context, self._report(found.id))
        limits = {"max_rounds": _rounds(max_rounds) or options.max_rounds, "budget": _budget(budget, options.budget)}
        if options.approve and user is None:
            raise UsageError("That session asks for approval. Resume it in a terminal, without --yes.")
        options = options.model_copy(update=limits)
        journal.set_options(self._graph, found.id, options.model_dump_json())
        return self._run(found, options, user)

    def refresh(self, session: str | None = None, *, user: User | None = None) -> Refreshed:
        """Check a session's sources again, and rewrite its report if anything that it rests on has changed."""
        from research.loop.refreshing import refresh
        from research.report.files import path_of

        found, options = self._session(session)
        if options.approve and user is None:
            raise UsageError("That session asks for approval. Refresh it in a terminal.")
        context = self._context(found, options, user or User())
        paid = _cost(context.journal)
        _, edits = refresh(context)
        path = path_of(context.settings, found, options)
        cost = round(_cost(context.journal) - paid, 6)
        return Refreshed(found.id, path, tuple(edits), cost, tuple(context.skipped), tuple(context.failures))

    def sessions(self) -> list[SessionSummary]:
        """Newest first."""
        from research.loop.standing import moved

        found = []
        for session in journal.sessions(self._graph) if self._graph.exists() else ():
            trail = Journal(self._graph, session.id)
            report = trail.latest(Report)
            reason = (report and report.stop_reason) or (None if session.options else "complete")
            outdated = tuple(moved(self._graph, report)) if report else ()
            found.append(
                SessionSummary(session.id, session.question, session.started_at, reason, _cost(trail), outdated)
            )
        return found

    def status(self, session: str | None = None) -> "Status":
        """Progress by question and hypothesis, and what was spent. It works while the session runs."""
        from research.loop import standing

        found, options = self._session(session)
        return standing.of(Journal(self._graph, found.id), found, options)

    def log(self, session: str | None = None) -> list[Action]:
        """All that a session did outside the graph, oldest first."""
        return Journal(self._graph, self._session(session)[0].id).entries(Action)

    def report(self, session: str | None = None, *, format: "Format" = "md", out_dir: str | Path | None = None) -> str:
        """A session's latest report. With `out_dir`, also write it there with its findings, sources and rounds."""
        from research.report import files

        if format not in ("md", "html", "json", "bibtex"):
            raise UsageError(f"There is no format {format!r}. Use md, html, json or bibtex.")
        report = self._report(session)
        if folder := _destination(out_dir, folder=True):
            files.write_folder(Path(folder), Journal(self._graph, report.session), report, self._memory.embed)
        return files.render(self._graph, report, self._memory.embed, format)

    def evaluate(self, session: str | None = None) -> "Scores":
        """The RACE and FACT scores of a session's latest report."""
        import evaluation

        return evaluation.score(self._graph, self._report(session), self._memory.embed)

    def gaps(self, limit: int = 10) -> list[Gap]:
        """What is missing or in doubt: up to `limit` gaps of each kind."""
        if limit < 1:
            raise UsageError(f"The limit is {limit}. Ask for at least 1.")
        return gaps.of_graph(self._graph, limit) if self._graph.exists() else []

    def _sources(self, named: Sequence[str] | None, *, own: bool) -> tuple[str, ...]:
        from research.loop.session import CLAUDE_SEARCH

        settings = self._workspace.settings
        if named is None:
            if own:
                return ()
            has_web_search = settings.tavily_api_key or settings.searxng_url
            return (
                *self._workspace.catalogue.defaults(),
                *[CLAUDE_SEARCH] * (settings.uses_claude and not has_web_search),
            )
        names = [name.strip() for name in ([named] if isinstance(named, str) else named) if name.strip()]
        if CLAUDE_SEARCH in names and not settings.uses_claude:
            raise UsageError("The source `claude` needs the Claude mind. Set ANTHROPIC_API_KEY, or leave it out.")
        known = (
            n if n == CLAUDE_SEARCH else self._workspace.catalogue.provider(n).name for n in names if n != _NO_SOURCES
        )
        return tuple(dict.fromkeys(known))

    def _session(self, typed: str | None) -> tuple[Session, Options]:
        found = journal.find_session(self._graph, typed)
        if not found.options:
            raise UsageError(f"Session {found.id} only records what reading cost. `knowhen sessions` shows that.")
        return found, Options.model_validate_json(found.options)

    def _report(self, typed: str | None) -> Report:
        found, _ = self._session(typed)
        report = Journal(self._graph, found.id).latest(Report)
        if report is None:
            raise NotFoundError(f"Session {found.id} has no report yet. `knowhen resume {found.id}` finishes it.")
        return report

    def _context(self, session: Session, options: Options, user: User) -> "Context":
        from research.loop.session import Context

        return Context(self._workspace, session, options, user)

    def _run(self, session: Session, options: Options, user: User | None) -> Research:
        from research.loop.supervisor import Supervisor

        context = self._context(session, options, user or User())
        context.say(f"Session {session.id}, with the {options.mind} mind")
        try:
            return self._result(context, Supervisor(context).run())
        except KeyboardInterrupt:
            context.say(f"`knowhen resume {session.id}` goes on from here.")
            raise

    def _result(self, context: "Context", report: Report) -> Research:
        from research.loop import findings
        from research.report import files

        session, when = context.session, When(report.as_of, report.known_at)
        found = {
            one.id
            for one in facts.held(self._graph, findings.ranked(findings.notes_of(context.journal)), when).values()
        }
        reused = len(facts.held(self._graph, found, When(known_at=session.started_at)))
        path = files.path_of(context.settings, session, context.options)
        if not path.exists():
            files.write(path, files.render(self._graph, report, context.memory.embed, files.format_of(path)))
        return Research(
            session=session.id,
            stop_reason=report.stop_reason,
            rounds=context.latest_round().number,
            report=path,
            facts=tuple(facts.by_id(self._graph, report.draft.cited(), when)),
            new_facts=len(found) - reused,
            reused_facts=reused,
            cost_usd=_cost(context.journal),
            skipped=tuple(context.skipped),
            failures=report.failures,
        )


def _cost(trail: Journal) -> float:
    return round(sum((call.cost_usd for call in trail.entries(Call)), 0.0), 6)


def _existing(paths: Sequence[str | Path]) -> tuple[str, ...]:
    for path in paths:
        if not Path(path).expanduser().exists():
            mend = "Give a page with --url." if "://" in str(path) else "Check the path."
            raise UsageError(f"There is no file or folder {path}. {mend}")
    return tuple(str(Path(path).expanduser().resolve()) for path in paths)


def _destination(path: str | Path | None, *, folder: bool) -> str | None:
    if path is None:
        return None
    full = Path(path).expanduser().absolute()
    if full.exists() and full.is_dir() != folder:
        raise UsageError(f"{path} is {'a file' if folder else 'a folder'}. Name {'a folder' if folder else 'a file'}.")
    return str(full)


def _rounds(given: int | None) -> int | None:
    if given is not None and given < 1:
        raise UsageError(f"--max-rounds is {given}. Allow at least 1.")
    return given


def _budget(given: float | None, default: float) -> float:
    if given is not None and not 0 <= given < float("inf"):
        raise UsageError(f"--budget is {given}. Give an amount in US dollars, such as 2.50.")
    return default if given is None else given
