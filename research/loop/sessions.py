"""Finding a stored session, and running one under its lock. The loop is slow to import, so that waits until needed."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from kg import journal
from kg.belief.beliefs import When
from kg.errors import KnowhenError, ModelError, NotFoundError, UsageError
from kg.graph import Graph
from kg.journal import Journal
from kg.store import facts
from kg.text.names import digest
from kg.trail import Action, Call, Report, Session
from research.loop.options import Options
from research.resources import Resources
from research.types import Research
from research.ui import User

if TYPE_CHECKING:
    from research.loop.supervisor import Stages


def find(graph: Graph, typed: str | None) -> tuple[Session, Options]:
    """The session whose id starts so, or with None the newest."""
    found = journal.find_session(graph, typed)
    if not found.options:
        raise UsageError(f"Session {found.id} only records what reading cost. `knowhen sessions` shows that.")
    return found, Options.model_validate_json(found.options)


def report_of(graph: Graph, typed: str | None) -> Report:
    found, _ = find(graph, typed)
    report = Journal(graph, found.id).latest(Report)
    if report is None:
        raise NotFoundError(f"Session {found.id} has no report yet. `knowhen resume {found.id}` finishes it.")
    return report


def unfinished(graph: Graph, question: str, options: str) -> Session | None:
    """A session that was started in just this way, and cut short."""
    from research.loop.state import stop_reason

    sessions = journal.sessions(graph) if graph.exists() else []
    alike = (one for one in sessions if (one.question, one.options) == (question, options))
    return next((one for one in alike if stop_reason(Journal(graph, one.id)) is None), None)


def cost(trail: Journal) -> float:
    return round(sum((call.cost_usd for call in trail.entries(Call)), 0.0), 6)


@contextmanager
def opened(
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
    with turn, closing(Stages(resources, session, options, user or User(), logins)) as parts:
        resources.outputs.adopt(parts.state.journal.entries(Action))
        try:
            yield parts
        except Exception:
            # Whatever a dropped graph made fail, that is the cause to tell.
            resources.graph.check_not_dropped()
            parts.state.graph.check_not_dropped()
            raise


def run(
    resources: Resources, session: Session, options: Options, user: User | None, logins: Mapping[str, str] | None = None
) -> Research:
    """Start a session, or go on with it, until its report is published."""
    from research.loop.supervisor import Supervisor

    resuming = f"`knowhen resume {session.id}` goes on from here."
    try:
        with opened(resources, session, options, user, logins) as parts:
            parts.state.say(f"Session {session.id}, with the {parts.state.options.mind} mind")
            if options.model_dump_json() != session.options:
                journal.set_options(resources.graph, session.id, options.model_dump_json())
            if (ended := parts.state.journal.latest(Report)) and ended.stop_reason:
                # It is unfinished again, should this run be cut short.
                reopened = ended.model_copy(update={"stop_reason": ""})
                parts.state.journal.append(reopened, session.question, facts=ended.draft.cited())
            return result(parts, Supervisor(parts).run())
    except ModelError as error:
        raise ModelError(f"{error} Then {resuming}") from None
    except KeyboardInterrupt:
        resources.progress.say(resuming)
        raise


def result(parts: "Stages", report: Report) -> Research:
    from research.loop import findings

    session, when = parts.state.session, When(report.as_of, report.known_at)
    graph = parts.state.graph.within(report.scope)
    found = {
        one.id for one in facts.held(graph, findings.ranked(findings.notes_of(parts.state.journal)), when).values()
    }
    reused = len(facts.held(graph, found, When(known_at=session.started_at)))
    return Research(
        session=session.id,
        stop_reason=report.stop_reason,
        rounds=parts.state.latest_round().number,
        report=parts.author.saved_as,
        facts=tuple(facts.by_id(graph, report.draft.cited(), when)),
        new_facts=len(found) - reused,
        reused_facts=reused,
        cost_usd=cost(parts.state.journal),
        skipped=tuple(parts.state.skipped),
        failures=report.failures,
        checked=report.checked,
        dropped=report.dropped,
        written=parts.author.written,
    )
