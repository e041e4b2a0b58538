"""Starting, resuming and finding sessions: the work behind the API's methods for research.

The rest of the loop is slow to import, so that waits until a session is run.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kg import journal
from kg.belief.beliefs import When
from kg.errors import KnowhenError, ModelError, NotFoundError, UsageError
from kg.graph import Graph
from kg.journal import Journal
from kg.store import facts
from kg.text.dates import clearly_before
from kg.text.words import digest
from kg.trail import Action, Call, Report, Session
from research.answers.upkeep import Watch
from research.loop.options import CLAUDE_SEARCH, Options
from research.resources import Resources
from research.types import Refreshed, Research, SessionSummary, checked_budget, checked_rounds
from research.ui import User

if TYPE_CHECKING:
    from research.loop.refresh import Rerun
    from research.loop.state import Status
    from research.loop.supervisor import Stages

NO_SOURCES, WHOLE_GRAPH = "none", "graph"
"""The two words of `--sources` that name no outside source."""


def outside_sources(resources: Resources, named: Sequence[str] | None, *, own: bool) -> tuple[str, ...]:
    """The sources that a new session searches. `own` says that the user gave documents, pages or a workspace."""
    settings = resources.settings
    if named is None:
        if own:
            return ()
        has_web_search = settings.tavily_api_key or settings.searxng_url
        return (
            *resources.catalogue.defaults(),
            *[CLAUDE_SEARCH] * (settings.uses_claude and not (has_web_search or settings.model_url)),
        )
    names = [name for name in named if name not in ("", NO_SOURCES, WHOLE_GRAPH)]
    if CLAUDE_SEARCH in names and (settings.model_url or not settings.uses_claude):
        raise UsageError("The source `claude` needs the Claude mind. Set ANTHROPIC_API_KEY, or leave it out.")
    known = (name if name == CLAUDE_SEARCH else resources.catalogue.provider(name).name for name in names)
    return tuple(dict.fromkeys(known))


def begin(resources: Resources, question: str, options: Options, *, take_up: bool) -> Session:
    """Check that a session could be finished, and store it. With `take_up`, an unfinished one just like it serves."""
    from research.report.files import folder_files

    if clearly_before(options.until, options.since):
        raise UsageError(f"--until {options.until} is before --since {options.since}. Swap them.")
    written = [*([Path(options.out)] if options.out else []), *folder_files(options.out_dir)]
    resources.outputs.check(written, options.docs)
    resources.check_mind(resources.settings)
    graph, stored = resources.graph, options.model_dump_json()
    graph.check_embedder()
    unfinished = _unfinished(graph, question, stored) if take_up else None
    return unfinished or journal.open_session(graph, question, stored)


def run(
    resources: Resources, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
) -> Research:
    """Start a session, or go on with it, until its report is published."""
    from research.loop.supervisor import Supervisor

    resuming = f"`knowhen resume {session.id}` goes on from here."
    try:
        with _opened(resources, session, options, user, logins) as stages:
            stages.state.say(f"Session {session.id}, with the {stages.state.options.mind} mind")
            if options.model_dump_json() != session.options:
                journal.set_options(resources.graph, session.id, options.model_dump_json())
            if (ended := stages.state.journal.latest(Report)) and ended.stop_reason:
                # It is unfinished again, should this run be cut short.
                reopened = ended.model_copy(update={"stop_reason": ""})
                stages.state.journal.append(reopened, session.question, facts=ended.draft.cited())
            return _result(stages, Supervisor(stages).run())
    except ModelError as error:
        raise ModelError(f"{error} Then {resuming}") from None
    except KeyboardInterrupt:
        resources.progress.say(resuming)
        raise


def resume(
    resources: Resources, id: str | None, max_rounds: int | None, budget: float | None, user: User | None
) -> Research:
    """Run a stored session again. If it is finished and gets no new limit, only its result is given."""
    from research.loop.state import stop_reason

    session, options = find(resources.graph, id)
    reason = stop_reason(Journal(resources.graph, session.id))
    if reason not in (None, "failures", "user") and max_rounds is None and budget is None:
        more = {"budget": "--budget USD", "max_rounds": "--max-rounds N"}.get(reason or "")
        resources.progress.say(
            "That session is finished. `knowhen refresh` brings its report up to date"
            + (f", and `knowhen resume {more}` takes it further." if more else ".")
        )
        report = report_of(resources.graph, session.id)
        with _opened(resources, session, options.model_copy(update={"mind": "local", "sources": ()}), user) as stages:
            if not stages.author.path.exists():
                stages.author.save(report)
            return _result(stages, report)
    limits = {
        "max_rounds": checked_rounds(max_rounds) or options.max_rounds,
        "budget": checked_budget(budget, options.budget),
    }
    if options.approve and user is None:
        raise UsageError("That session asks for approval. Resume it in a terminal, without --yes.")
    return run(resources, session, options.model_copy(update=limits), user)


def refresh(resources: Resources, id: str | None, budget: float | None, user: User | None) -> Refreshed:
    """Bring a finished session's report up to date, and then the watched answers."""
    from research.loop.refresh import refresh_report

    session, options = find(resources.graph, id)
    if options.approve and user is None:
        raise UsageError("That session asks for approval. Refresh it in a terminal.")
    options = options.model_copy(update={"budget": checked_budget(budget, options.budget)})
    with _opened(resources, session, options, user) as stages:
        if budget is not None:
            journal.set_options(resources.graph, session.id, options.model_dump_json())
        paid, watch = _cost(stages.state.journal), Watch.before_storing(resources.memory, resources.progress)
        _, edits = refresh_report(stages)
    moved = watch.update() if watch else ()
    spent, failures = round(_cost(stages.state.journal) - paid, 6), tuple(dict.fromkeys(stages.state.failures))
    return Refreshed(
        session.id, stages.author.saved_as, tuple(edits), spent, tuple(stages.state.skipped), failures, moved
    )


def rerun(resources: Resources, id: str | None, user: User | None) -> "Rerun":
    from research.loop.refresh import rerun_experiments

    session, options = find(resources.graph, id)
    if options.approve and user is None:
        raise UsageError("That session asks for approval. Rerun it in a terminal.")
    with _opened(resources, session, options, user) as stages:
        return rerun_experiments(stages)


def find(graph: Graph, id: str | None) -> tuple[Session, Options]:
    """The session whose id starts so, or with None the newest."""
    found = journal.find_session(graph, id)
    if not found.options:
        raise UsageError(f"Session {found.id} only records what reading cost. `knowhen sessions` shows that.")
    return found, Options.model_validate_json(found.options)


def report_of(graph: Graph, id: str | None) -> Report:
    found, _ = find(graph, id)
    report = Journal(graph, found.id).latest(Report)
    if report is None:
        raise NotFoundError(f"Session {found.id} has no report yet. `knowhen resume {found.id}` finishes it.")
    return report


def status(graph: Graph, id: str | None) -> "Status":
    from research.loop.state import status_of

    session, options = find(graph, id)
    return status_of(Journal(graph, session.id), session, options)


def summaries(graph: Graph) -> list[SessionSummary]:
    """Newest first. A session with no options only records what reading cost, and counts as complete."""
    from research.loop.state import changed_since

    found = []
    for session in journal.sessions(graph):
        trail = Journal(graph, session.id)
        report = trail.latest(Report)
        reason = (report and report.stop_reason) or (None if session.options else "complete")
        outdated = tuple(changed_since(graph, report)) if report else ()
        found.append(SessionSummary(session.id, session.question, session.started_at, reason, _cost(trail), outdated))
    return found


def _unfinished(graph: Graph, question: str, options: str) -> Session | None:
    """A session that was started in just this way, and cut short."""
    from research.loop.state import stop_reason

    sessions = journal.sessions(graph) if graph.exists() else []
    alike = (one for one in sessions if (one.question, one.options) == (question, options))
    return next((one for one in alike if stop_reason(Journal(graph, one.id)) is None), None)


@contextmanager
def _opened(
    resources: Resources, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
) -> Iterator["Stages"]:
    """A session's stages, under a lock: two processes that ran it at once would each spend the whole budget."""
    from filelock import FileLock, Timeout

    from research.loop.supervisor import Stages

    folder = resources.settings.home / "sessions"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        turn = FileLock(folder / f"{digest(resources.graph.name, session.id)}.lock").acquire(blocking=False)
    except Timeout:
        raise KnowhenError(f"Session {session.id} is running. `knowhen status {session.id}` shows how.") from None
    with turn, closing(Stages(resources, session, options, user or User(), logins)) as stages:
        resources.outputs.adopt(stages.state.journal.entries(Action))
        try:
            yield stages
        except Exception:
            # Whatever a dropped graph made fail, that is the cause to tell.
            resources.graph.check_not_dropped()
            stages.state.graph.check_not_dropped()
            raise


def _result(stages: "Stages", report: Report) -> Research:
    from research.loop import findings

    session, when = stages.state.session, When(report.as_of, report.known_at)
    graph = stages.state.graph.within(report.scope)
    found = {
        one.id for one in facts.held(graph, findings.ranked(findings.notes_of(stages.state.journal)), when).values()
    }
    reused = len(facts.held(graph, found, When(known_at=session.started_at)))
    return Research(
        session=session.id,
        stop_reason=report.stop_reason,
        rounds=stages.state.latest_round().number,
        report=stages.author.saved_as,
        facts=tuple(facts.by_id(graph, report.draft.cited(), when)),
        new_facts=len(found) - reused,
        reused_facts=reused,
        cost_usd=_cost(stages.state.journal),
        skipped=tuple(stages.state.skipped),
        failures=report.failures,
        checked=report.checked,
        dropped=report.dropped,
        written=stages.author.written,
    )


def _cost(trail: Journal) -> float:
    return round(sum((call.cost_usd for call in trail.entries(Call)), 0.0), 6)
