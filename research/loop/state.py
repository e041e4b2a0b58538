"""A session's state: what its stages share while it runs, and its status as read from the graph."""

from dataclasses import dataclass, field

from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.graph import Graph
from kg.journal import Journal
from kg.records import Fact
from kg.store import facts
from kg.trail import Call, Hypothesis, Report, Round, Search, Session
from research.documents import Skipped
from research.loop import findings
from research.loop.options import Options
from research.minds.spending import Spending, summarise
from research.ui import Dashboard, Progress, dollars

_PINNED = 6
_PINNED_HYPOTHESES = 3


@dataclass
class SessionState:
    session: Session
    options: Options
    journal: Journal
    progress: Progress
    own_uris: set[str] = field(default_factory=set)
    """Those of the user's documents, pages and experiments that could be read."""
    skipped: list[Skipped] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """What went wrong outside any task, for the report."""

    @property
    def graph(self) -> Graph:
        """The graph as the session sees it. With `own_only`, it is empty until the user's documents are taken in."""
        return self.journal.graph

    @property
    def when(self) -> When:
        return When(self.options.as_of)

    def latest_round(self) -> Round:
        found = self.journal.latest(Round)
        if found is None:
            raise UsageError(f"Session {self.session.id} has not begun. Run `knowhen resume {self.session.id}`.")
        return found

    def say(self, message: str) -> None:
        self.progress.say(message)

    def show_status(self) -> None:
        if isinstance(self.progress, Dashboard):
            self.progress.pin(status_panel(status_of(self.journal, self.session, self.options)))


@dataclass(frozen=True)
class QuestionStatus:
    text: str
    searches: int
    facts: int


@dataclass(frozen=True)
class Status:
    session: str
    question: str
    stop_reason: str | None
    """None while it is running, or if it was cut short."""
    rounds: int
    max_rounds: int
    questions: tuple[QuestionStatus, ...]
    hypotheses: tuple[Hypothesis, ...]
    spending: Spending
    budget_usd: float
    projected_usd: float
    """What it would cost if it used every round at the rate so far."""


def stop_reason(journal: Journal) -> str | None:
    report = journal.latest(Report)
    return (report and report.stop_reason) or None


def changed_since(graph: Graph, report: Report) -> dict[str, Fact]:
    """The cited facts that have changed status, gone out of date or lost a source since the report, as they are now."""
    cited = report.draft.cited()
    then, now = When(report.as_of, report.known_at), When(report.as_of)
    before = {id: held.fact(then) for id, held in facts.held(graph.within(report.scope), cited, then).items()}
    graph = graph.within(report.scope and {*report.scope, *(graph.scope or ())})
    after = {id: held.fact(now) for id, held in facts.held(graph, cited, now).items()}
    return {
        id: after[id]
        for id in cited
        if before[id].status != after[id].status
        or (after[id].outdated_by and not before[id].outdated_by)
        or _sources(before[id]) - _sources(after[id])
    }


def _sources(fact: Fact) -> set[str]:
    return {evidence.uri for evidence in fact.evidence}


def status_of(journal: Journal, session: Session, options: Options) -> Status:
    last, notes = journal.latest(Round), [search.note for search in journal.entries(Search)]
    rounds, spending, reason = last.number if last else 0, summarise(journal.entries(Call)), stop_reason(journal)
    questions = [
        QuestionStatus(question.text, len(own), len(findings.ranked(own)))
        for question in (last.brief.questions if last else ())
        for own in [[note for note in notes if note.task.question == question.text]]
    ]
    at_this_rate = min(spending.cost_usd * options.round_limit / max(rounds, 1), options.budget)
    return Status(
        session=session.id,
        question=session.question,
        stop_reason=reason,
        rounds=rounds,
        max_rounds=options.round_limit,
        questions=tuple(questions),
        hypotheses=tuple(findings.hypotheses_of(journal)),
        spending=spending,
        budget_usd=options.budget,
        projected_usd=spending.cost_usd if reason else max(at_this_rate, spending.cost_usd),
    )


def status_line(status: Status) -> str:
    """The status as one line, printed after each round."""
    answered = sum(question.facts > 0 for question in status.questions)
    counts = ", ".join(str(question.facts) for question in status.questions)
    parts = [f"{answered} of {len(status.questions)} questions have facts ({counts})"]
    if status.hypotheses:
        parts.append("hypotheses at " + ", ".join(f"{one.confidence:.2f}" for one in status.hypotheses))
    return "  " + "; ".join([*parts, spending_line(status)] if status.spending.calls else parts)


def status_panel(status: Status) -> list[str]:
    """The status as the lines that stay in view on a terminal."""
    lines = [f"Round {status.rounds} of at most {status.max_rounds}" if status.rounds else "Planning"]
    lines += [f"{'●' if one.facts else '○'} {one.facts:>3} facts  {one.text}" for one in status.questions[:_PINNED]]
    if len(status.questions) > _PINNED:
        lines.append(f"  and {len(status.questions) - _PINNED} more questions")
    surest = sorted(status.hypotheses, key=lambda one: -one.confidence)[:_PINNED_HYPOTHESES]
    lines += [f"◇ {one.confidence:.2f} sure  {one.text}" for one in surest]
    return [*lines, *spending_line(status).split("; ", 1)] if status.spending.calls else lines


def spending_line(status: Status) -> str:
    spending = status.spending
    shares = ", ".join(f"{model.removeprefix('claude-')} {share:.0%}" for model, share in spending.shares.items())
    return (
        f"{dollars(spending.cost_usd)} of {dollars(status.budget_usd)} spent, {dollars(status.projected_usd)} "
        f"projected, {spending.tokens:,} tokens; caching saved {dollars(spending.saved_usd)}; {shares}"
    )
