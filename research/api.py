"""The Python API. The command line and the MCP server are thin faces of it.

The loop is imported only by the methods that run it, which keeps a single search quick.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kg import gaps, journal
from kg.belief.beliefs import When
from kg.errors import KnowhenError, ModelError, NotFoundError, UsageError
from kg.journal import Journal
from kg.store import facts
from kg.text.dates import clearly_before
from kg.text.names import digest
from kg.trail import Action, Call, Gap, Report, Session
from research.knowledge import Day, Knowledge, Paths, checked, existing, when_of
from research.loop.options import CLAUDE_SEARCH, PRESETS, Options, PresetName
from research.outputs import folder_files
from research.places import located
from research.playbooks import loader
from research.types import Refreshed, Research, SessionSummary
from research.user import User

if TYPE_CHECKING:
    from evaluation import Scores
    from research.loop.rerun import Rerun
    from research.loop.session import Context
    from research.loop.session_status import Status
    from research.report.files import Format

_NO_SOURCES, _WHOLE_GRAPH = "none", "graph"


class Knowhen(Knowledge):
    """One graph, with all that can be done to it. Use it in a `with` block, or call `close`."""

    @located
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
        playbook: str | Path | None = None,
        forever: bool = False,
        approve: bool = False,
        out: str | Path | None = None,
        out_dir: str | Path | None = None,
        user: User | None = None,
        take_up: bool = False,
        workspace: str | Path | None = None,
        run: Sequence[str] = (),
    ) -> Research:
        """Research a question and write a cited report.

        With `docs` or `urls` and no `sources`, only those are cited or shown to a model; the source "graph" adds all
        that the graph holds. With `take_up`, an unfinished session that was started in just this way is resumed.
        With a `workspace`, the commands `run` and the mind's own experiments are made on a copy of it, in a sandbox.
        """
        question, settings = checked(question, "question"), self._workspace.settings
        if preset not in PRESETS:
            raise UsageError(f"There is no preset {preset!r}. Use {', '.join(PRESETS)}.")
        if approve and user is None:
            raise UsageError("Approval needs someone to ask. Run it in a terminal, without --yes.")
        typed = _addresses([urls] if isinstance(urls, str) else urls)
        named = None if sources is None else [n.strip() for n in ([sources] if isinstance(sources, str) else sources)]
        from research.loop.experimenter import prepared

        lab = prepared(self._workspace, workspace, run)
        options = Options(
            mind="claude" if settings.uses_claude else "local",
            own_model=settings.uses_claude and settings.model_url is not None,
            docs=existing(docs) + lab.readmes,
            workspace=lab.folder,
            run=lab.commands,
            urls=tuple(typed),
            guarded_urls=tuple(url for url in typed if typed[url] != url),
            sources=self._sources(named, own=bool(docs or urls or workspace)),
            whole_graph=_WHOLE_GRAPH in (named or ()),
            preset=preset,
            max_rounds=_rounds(max_rounds),
            budget=_budget(budget, settings.budget),
            as_of=when_of(as_of).as_of,
            since=when_of(since).as_of,
            until=when_of(until).as_of,
            allow_domains=settings.allow_domains,
            block_domains=settings.block_domains,
            constraints=tuple(checked(constraint, "constraint") for constraint in constraints),
            playbook=None if playbook is None else loader.load(playbook),
            forever=forever,
            approve=approve,
            out=_destination(out, folder=False),
            out_dir=_destination(out_dir, folder=True),
        )
        if clearly_before(options.until, options.since):
            raise UsageError(f"--until {options.until} is before --since {options.since}. Swap them.")
        written = [*([Path(options.out)] if options.out else []), *folder_files(options.out_dir)]
        self._workspace.outputs.check(written, options.docs)
        self._workspace.check_mind(settings)
        self._graph.check_embedder()
        stored = options.model_dump_json()
        session = self._unfinished(question, stored) if take_up else None
        return self._run(session or journal.open_session(self._graph, question, stored), options, user, typed)

    @located
    def resume(
        self,
        session: str | None = None,
        *,
        max_rounds: int | None = None,
        budget: float | None = None,
        user: User | None = None,
    ) -> Research:
        """Go on with a session, by default the newest. A finished one goes on only if given a new limit."""
        from research.loop import session_status
        from research.loop.writer import Author

        found, options = self._session(session)
        reason = session_status.stop_reason(Journal(self._graph, found.id))
        if reason not in (None, "failures", "user") and max_rounds is None and budget is None:
            more = {"budget": "--budget USD", "max_rounds": "--max-rounds N"}.get(reason or "")
            self._workspace.progress.say(
                "That session is finished. `knowhen refresh` brings its report up to date"
                + (f", and `knowhen resume {more}` takes it further." if more else ".")
            )
            report = self._report(found.id)
            with self._context(found, options.model_copy(update={"mind": "local", "sources": ()}), user) as context:
                if not context.report_path.exists():
                    Author(context).save(report)
                return self._result(context, report)
        limits = {"max_rounds": _rounds(max_rounds) or options.max_rounds, "budget": _budget(budget, options.budget)}
        if options.approve and user is None:
            raise UsageError("That session asks for approval. Resume it in a terminal, without --yes.")
        return self._run(found, options.model_copy(update=limits), user)

    @located
    def refresh(
        self, session: str | None = None, *, budget: float | None = None, user: User | None = None
    ) -> Refreshed:
        """Check a session's sources again, and rewrite its report if anything that it rests on has changed.

        What it pays counts against the session's budget, which `budget` sets anew.
        """
        from research.loop.refresh import refresh

        found, options = self._session(session)
        if options.approve and user is None:
            raise UsageError("That session asks for approval. Refresh it in a terminal.")
        options = options.model_copy(update={"budget": _budget(budget, options.budget)})
        with self._context(found, options, user) as context:
            if budget is not None:
                journal.set_options(self._graph, found.id, options.model_dump_json())
            paid, watch = _cost(context.journal), self._watch()
            _, edits = refresh(context)
        moved = watch.update() if watch else ()
        path, cost = context.saved_as or context.report_path, round(_cost(context.journal) - paid, 6)
        failures = tuple(dict.fromkeys(context.failures))
        return Refreshed(found.id, path, tuple(edits), cost, tuple(context.skipped), failures, moved)

    def rerun(self, session: str | None = None, *, user: User | None = None) -> "Rerun":
        """Repeat a session's experiments on its workspace as it is now, and bring the report up to date."""
        from research.loop.rerun import rerun

        found, options = self._session(session)
        if options.approve and user is None:
            raise UsageError("That session asks for approval. Rerun it in a terminal.")
        with self._context(found, options, user) as context:
            return rerun(context)

    def sessions(self) -> list[SessionSummary]:
        """Newest first."""
        from research.loop.session_status import moved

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
        from research.loop import session_status

        found, options = self._session(session)
        return session_status.of(Journal(self._graph, found.id), found, options)

    def log(self, session: str | None = None) -> list[Action]:
        """All that a session did outside the graph, oldest first."""
        return Journal(self._graph, self._session(session)[0].id).entries(Action)

    def report(
        self,
        session: str | None = None,
        *,
        format: "Format" = "md",
        out_dir: str | Path | None = None,
        full_paths: bool = False,
    ) -> str:
        """A session's latest report. With `out_dir`, also write it there with its findings, sources and rounds.

        Files go by their names, unless `full_paths` is given.
        """
        from research.report import files

        if format not in ("md", "html", "json", "bibtex", "csv"):
            raise UsageError(f"There is no format {format!r}. Use md, html, json, bibtex or csv.")
        report = self._report(session)
        if folder := _destination(out_dir, folder=True):
            outputs, trail = self._workspace.outputs, Journal(self._graph, report.session)
            outputs.check(folder_files(folder))
            files.write_folder(outputs, Path(folder), trail, report, self._memory.embed, full_paths=full_paths)
        return files.render(self._graph, report, self._memory.embed, format, full_paths=full_paths)

    def evaluate(self, session: str | None = None) -> "Scores":
        """The RACE and FACT scores of a session's latest report."""
        import evaluation

        report = self._report(session)
        return evaluation.score(self._graph.within(report.scope), report, self._memory.embed)

    def gaps(self, limit: int = 10) -> list[Gap]:
        """What is missing or in doubt: up to `limit` gaps of each kind."""
        if limit < 1:
            raise UsageError(f"The limit is {limit}. Ask for at least 1.")
        return gaps.of_graph(self._graph, limit) if self._graph.exists() else []

    def _sources(self, named: Sequence[str] | None, *, own: bool) -> tuple[str, ...]:
        settings = self._workspace.settings
        if named is None:
            if own:
                return ()
            has_web_search = settings.tavily_api_key or settings.searxng_url
            return (
                *self._workspace.catalogue.defaults(),
                *[CLAUDE_SEARCH] * (settings.uses_claude and not (has_web_search or settings.model_url)),
            )
        names = [name for name in named if name not in ("", _NO_SOURCES, _WHOLE_GRAPH)]
        if CLAUDE_SEARCH in names and (settings.model_url or not settings.uses_claude):
            raise UsageError("The source `claude` needs the Claude mind. Set ANTHROPIC_API_KEY, or leave it out.")
        known = (n if n == CLAUDE_SEARCH else self._workspace.catalogue.provider(n).name for n in names)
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

    def _unfinished(self, question: str, options: str) -> Session | None:
        from research.loop.session_status import stop_reason

        sessions = journal.sessions(self._graph) if self._graph.exists() else []
        alike = (one for one in sessions if (one.question, one.options) == (question, options))
        return next((one for one in alike if stop_reason(Journal(self._graph, one.id)) is None), None)

    @contextmanager
    def _context(
        self, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
    ) -> Iterator["Context"]:
        """One process at a time may run a session, since each would otherwise spend the whole budget."""
        from filelock import FileLock, Timeout

        from research.loop.session import Context

        folder = self._workspace.settings.home / "sessions"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            turn = FileLock(folder / f"{digest(self._graph.name, session.id)}.lock").acquire(blocking=False)
        except Timeout:
            raise KnowhenError(f"Session {session.id} is running. `knowhen status {session.id}` shows how.") from None
        with turn, closing(Context(self._workspace, session, options, user or User(), logins)) as context:
            self._workspace.outputs.adopt(context.journal.entries(Action))
            try:
                yield context
            except Exception:
                # Whatever a dropped graph made fail, that is the cause to tell.
                self._graph.check_not_dropped()
                context.graph.check_not_dropped()
                raise

    def _run(
        self, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
    ) -> Research:
        from research.loop.supervisor import Supervisor

        resuming = f"`knowhen resume {session.id}` goes on from here."
        try:
            with self._context(session, options, user, logins) as context:
                context.say(f"Session {session.id}, with the {context.options.mind} mind")
                if options.model_dump_json() != session.options:
                    journal.set_options(self._graph, session.id, options.model_dump_json())
                if (ended := context.journal.latest(Report)) and ended.stop_reason:
                    # It is unfinished again, should this run be cut short.
                    reopened = ended.model_copy(update={"stop_reason": ""})
                    context.journal.append(reopened, session.question, facts=ended.draft.cited())
                return self._result(context, Supervisor(context).run())
        except ModelError as error:
            raise ModelError(f"{error} Then {resuming}") from None
        except KeyboardInterrupt:
            self._workspace.progress.say(resuming)
            raise

    def _result(self, context: "Context", report: Report) -> Research:
        from research.loop import findings

        session, when = context.session, When(report.as_of, report.known_at)
        graph = self._graph.within(report.scope)
        found = {
            one.id for one in facts.held(graph, findings.ranked(findings.notes_of(context.journal)), when).values()
        }
        reused = len(facts.held(graph, found, When(known_at=session.started_at)))
        return Research(
            session=session.id,
            stop_reason=report.stop_reason,
            rounds=context.latest_round().number,
            report=context.saved_as or context.report_path,
            facts=tuple(facts.by_id(graph, report.draft.cited(), when)),
            new_facts=len(found) - reused,
            reused_facts=reused,
            cost_usd=_cost(context.journal),
            skipped=tuple(context.skipped),
            failures=report.failures,
            checked=report.checked,
            dropped=report.dropped,
            written=context.written,
        )


def _cost(trail: Journal) -> float:
    return round(sum((call.cost_usd for call in trail.entries(Call)), 0.0), 6)


def _addresses(urls: Sequence[str]) -> dict[str, str]:
    """Each URL as it was typed, by the form in which it may be stored."""
    if not urls:
        return {}
    from research.sources.uris import without_secrets

    for url in urls:
        if "://" not in url or url.lower().startswith("file:"):
            shown = without_secrets(url if "//" in url else f"//{url}").removeprefix("//")
            raise UsageError(f"{shown!r} is not a web address. Begin it with https://, or give a file with --docs.")
    return {without_secrets(url.strip()): url.strip() for url in urls}


def _destination(path: str | Path | None, *, folder: bool) -> str | None:
    if path is None:
        return None
    full = Path(path).expanduser().absolute()
    if full.exists() and full.is_dir() != folder:
        raise UsageError(f"{path} is {'a file' if folder else 'a folder'}. Name {'a folder' if folder else 'a file'}.")
    # Found out now, it costs no research.
    nearest = next(place for place in (full, *full.parents) if place.exists())
    if (nearest != full and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
        raise UsageError(f"{path} cannot be written, because of {nearest}. Choose another place.")
    return str(full)


def _rounds(given: int | None) -> int | None:
    if given is not None and given < 1:
        raise UsageError(f"--max-rounds is {given}. Allow at least 1.")
    return given


def _budget(given: float | None, default: float) -> float:
    if given is not None and not 0 <= given < float("inf"):
        raise UsageError(f"--budget is {given}. Give an amount in US dollars, such as 2.50.")
    return default if given is None else given
