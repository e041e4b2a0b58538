"""Living reports: look at the sources again, and write the report again if what it rests on has changed."""

from kg.errors import BudgetError, ModelError, SourceError, UsageError
from kg.store import facts, sources
from kg.trail import Report, Search, Task
from research.answers import upkeep
from research.loop import brief_slots, findings, out_of_scope, retractions
from research.loop.actions import DeclinedError, GaveUpError
from research.loop.dispatch import Dispatcher, only
from research.loop.edits import Edit, edits
from research.loop.options import CLAUDE_SEARCH
from research.loop.search import SearchResults
from research.loop.session import Context
from research.loop.session_status import moved
from research.loop.writer import Author
from research.sources.uris import is_web
from research.threads import side_by_side

__all__ = ["Edit", "refresh"]

_MOST_SEARCHES = 6
_MOST_FRESH = 30


def refresh(context: Context) -> tuple[Report, list[Edit]]:
    """The report is written again, and a model paid, only if something that it rests on or reaches has changed."""
    graph, old = context.journal.graph, context.journal.latest(Report)
    if old is None or not old.stop_reason:
        raise UsageError(f"Session {context.session.id} is not finished. Run `knowhen resume {context.session.id}`.")
    author, searches = Author(context), _searches(context)
    context.ask_leave_to_pay()
    context.take_in()
    if context.options.sources:
        _search_again(context, searches)
        _check_cited(context, old)
        upkeep.catch_up(context.memory, context.workspace.progress, local=True)
    try:
        context.memory.decide()
        fresh = sources.added_since(graph, old.known_at)
        news = {change.fact for change in facts.changes(graph, old.known_at)}
        if fresh or news:
            _study_again(context, list(searches), fresh, news)
            brief_slots.fill(context, Dispatcher(context), context.latest_round())
    except (BudgetError, ModelError) as error:
        raise type(error)(
            f"The sources have changed, but the report could not be brought up to date. {error}"
        ) from None
    shaken = moved(graph, old)
    told = out_of_scope.remark(graph, old.draft.cited(), context.when) == out_of_scope.remark_of(old.draft)
    left = old.scope is not None and not set(facts.held(graph, old.draft.cited(), context.when)) >= {*old.draft.cited()}
    if shaken or left or not told or context.journal.since_latest(Search, Report):
        new = author.publish(author.draft(None), old.stop_reason)
        return new, edits(graph, old, new, shaken)
    report = old
    if fresh or news:
        # Recording the look spares the next one this work.
        report = old.model_copy(update={"known_at": graph.clock()})
        context.journal.append(report, context.session.question, facts=report.draft.cited())
    if not context.report_path.exists():
        author.save(report)
    return report, []


def _searches(context: Context) -> dict[Task, bool]:
    """The best search of each question and then the most fruitful others, each with whether it went to every source."""
    made = [
        search for search in context.journal.entries(Search) if not (search.note.task.uri or search.note.task.fills)
    ]
    made.sort(key=lambda search: (search.round, -search.note.new_facts, search.note.task.query))
    firsts = {search.note.task.question: search for search in reversed(made)}
    others = sorted((search for search in made if search.note.new_facts), key=lambda search: -search.note.new_facts)
    chosen = {search.note.task: search.round for search in reversed([*firsts.values(), *others])}
    tasks = list(dict.fromkeys(search.note.task for search in (*firsts.values(), *others)))
    return {task: chosen[task] == firsts[task.question].round for task in tasks[: max(_MOST_SEARCHES, len(firsts))]}


def _search_again(context: Context, searches: dict[Task, bool]) -> None:
    """Claude's web search is left out, since it would cost money on every run."""
    if set(context.options.sources) == {CLAUDE_SEARCH}:
        return
    hauls = side_by_side(
        lambda task: context.outside.gather(task, everywhere=searches[task], paying=False),
        list(searches),
        context.options.limits.tasks,
    )
    failures = list(dict.fromkeys(failure for search_results in hauls for failure in search_results.failures))
    context.failures += failures
    if hauls and not any(search_results.answered for search_results in hauls) and not context.own_uris:
        raise SourceError(f"Nothing could be searched, so the report may be out of date. {' '.join(failures)}")


def _check_cited(context: Context, report: Report) -> None:
    """Fetch each cited page again. A paper's record is not its web page, so papers are checked for retraction."""
    graph, outside = context.journal.graph, context.outside
    cited = facts.by_id(graph, report.draft.cited(), context.when)
    works = sources.work_ids(graph, list({evidence.uri for fact in cited for evidence in fact.evidence}))
    seen = {*outside.fetched(), *context.own_uris, *context.options.urls}
    for uri in sorted(works.keys() - seen):
        try:
            if is_web(uri) and not works[uri]:
                context.memory.store([outside.fetch(uri, trusted=False)])
        except (GaveUpError, DeclinedError) as error:
            context.failures.append(str(error))
    ids = sorted({id for ids in works.values() for id in ids})
    retractions.spread(graph, outside.searcher.retractions(ids, context.failures))


def _study_again(context: Context, searches: list[Task], fresh: list[str], news: set[str]) -> None:
    """Record only the findings that are news: in a new version of a source, or learnt since the report."""
    dispatcher, round = Dispatcher(context), context.latest_round().number
    notes = findings.notes_of(context.journal)
    known = set(findings.ranked(notes))
    # After a large import the search itself must pick the documents.
    search_results = SearchResults(uris=fresh if len(fresh) <= _MOST_FRESH else [])
    for task in [*searches, *dict.fromkeys(note.task for note in notes if note.task.uri in fresh)]:
        note, unpaid = dispatcher.study(task, search_results)
        if unpaid or note.failed:
            raise unpaid or ModelError(note.failures[-1])
        found = facts.by_id(context.journal.graph, note.facts, context.when)
        new = {fact.id for fact in found if fact.id in news or any(e.uri in fresh for e in fact.evidence)} - known
        if new:
            dispatcher.record(round, only(note, new))
            known |= new
