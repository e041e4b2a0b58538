"""A session's outside sources. `Searcher` asks them and rests those that fail, and `Outside` stores what they find.

A retraction holds for the whole work: its abstract, its full text and every other stored copy.
"""

import math
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kg.belief import settle
from kg.errors import BudgetError, KnowhenError
from kg.graph import Graph
from kg.records import Document
from kg.store import sources
from kg.text.words import keywords
from kg.trail import Role, Task
from research.ingest import Memory
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.lessons import Lessons
from research.loop.options import CLAUDE_SEARCH, Options
from research.models.relevance import RELEVANT, Relevance
from research.sources.catalogue import Catalogue
from research.sources.errors import BusyError, FinalError, QueryRefusedError, ThrottledError
from research.sources.protocol import Citations, Hit, Query, Retractions
from research.sources.uris import without_secrets
from research.threads import side_by_side
from research.ui import counted

_FIRST_REST = 20
"""Times `http_backoff`. It doubles with each failure in a row."""
_LONGEST_REST = 600.0
_MOST_RELATED = 30

_WORTH_FETCHING = RELEVANT - 4
"""A title and a snippet say little, so a result gets the benefit of the doubt."""


@dataclass
class SearchResults:
    uris: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    answered: int = 0
    """How many sources could be searched."""


@dataclass
class _Health:
    misses: int = 0
    missed_at: float = -math.inf
    rests_until: float = -math.inf
    throttled: bool = False
    """It answered, but asked for patience."""
    fault: str = ""


class Searcher:
    def __init__(self, catalogue: Catalogue, options: Options, actions: Actions, lessons: Lessons) -> None:
        self._catalogue, self._options, self._actions, self._lessons = catalogue, options, actions, lessons
        self._lock = threading.Lock()
        self._health = {name: _Health() for name in options.sources}
        self._answers: dict[tuple[str, str], list[Hit]] = {}

    def try_again(self) -> None:
        """Forget which sources were down and what they answered."""
        self._health, self._answers = {name: _Health() for name in self._health}, {}

    def search(self, text: str, names: Sequence[str], role: Role | None, search_results: SearchResults) -> list[Hit]:
        """Search those of the named sources that suit the role; if they all fail, the others.

        If every source is resting, a throttled one is waited for once.
        """
        self._wait_for_one(names)
        suited = [name for name in names if self._catalogue.provider(name).kind == role] or names
        hits = self._search_all(suited, text, search_results)
        if not search_results.answered:
            hits = self._search_all([name for name in names if name not in suited], text, search_results)
        return hits

    def related(self, hit: Hit, search_results: SearchResults) -> list[Hit]:
        """The works that a paper cites, and those that cite it."""
        able = [name for name in self._up() if isinstance(self._catalogue.provider(name), Citations)]
        if not able or not hit.work_ids:
            return []
        try:
            attempt = Attempt("search", f"works related to {hit.uri}", able[0])
            found = self._actions.run(attempt, lambda _: self._catalogue.related(hit, able[:1]), _results)
        except (GaveUpError, DeclinedError) as error:
            search_results.failures.append(str(error))
            return []
        dates = Query("", since=self._options.since, until=self._options.until)
        return [other for other in found if other.text and dates.admits(other.published)][:_MOST_RELATED]

    def retractions(self, work_ids: Sequence[str], failures: list[str]) -> dict[str, str]:
        """The reason for each of these works that one of the session's sources knows to be retracted."""
        found: dict[str, str] = {}
        for name in self._options.sources if work_ids else ():
            if isinstance(self._catalogue.provider(name), Retractions):
                try:
                    found |= self._actions.run(
                        Attempt("search", f"retractions among {len(work_ids)} identifiers", name),
                        lambda attempt: self._catalogue.retractions(work_ids, [attempt.provider or ""]),
                        lambda reasons: f"{len(reasons)} retracted",
                    )
                except (GaveUpError, DeclinedError) as error:
                    failures.append(str(error))
        return found

    def _up(self) -> list[str]:
        return [name for name, health in self._health.items() if health.rests_until <= time.monotonic()]

    def _wait_for_one(self, names: Sequence[str]) -> None:
        resting = [health for name, health in self._health.items() if name in names]
        ends = [health.rests_until for health in resting if health.throttled and health.misses == 1]
        if ends and not self._up() and (wait := min(ends) - time.monotonic()) <= self._catalogue.settings.http_max_wait:
            self._catalogue.closed.wait(wait)

    def _search_all(self, names: Sequence[str], text: str, search_results: SearchResults) -> list[Hit]:
        def one(name: str) -> list[Hit] | KnowhenError:
            try:
                return self._search_one(name, text)
            except (GaveUpError, DeclinedError, BudgetError) as error:
                return error

        found = side_by_side(one, names, max(len(names), 1))
        answers = [result for result in found if isinstance(result, list)]
        for name, result in zip(names, found, strict=True):
            if isinstance(result, BudgetError) and not answers:
                raise result
            if isinstance(result, KnowhenError):
                unpaid = isinstance(result, BudgetError)
                search_results.failures.append(
                    f"Some searches of {name} were not made, for the budget." if unpaid else str(result)
                )
        search_results.answered += len(answers)
        return [hit for hits in answers for hit in hits]

    def _search_one(self, name: str, text: str) -> list[Hit]:
        if name not in self._up():
            raise GaveUpError(self._health[name].fault)
        if (known := self._answers.get((name, text))) is not None:
            return known
        options, patience = self._options, self._lessons.patience(name)

        def search(attempt: Attempt) -> list[Hit]:
            query = Query(attempt.target, options.limits.hits, options.since, options.until, attempt.patience)
            hits = self._catalogue.search(name, query)
            if attempt.patience > patience:
                self._lessons.note_slow(name, attempt.patience)
            return hits

        began = time.monotonic()
        try:
            hits = self._actions.run(Attempt("search", text, name, patience), search, _results, _fewer_words)
        except GaveUpError as error:
            if isinstance(error.__cause__, QueryRefusedError):
                raise
            raise GaveUpError(self._missed(name, error, began)) from error
        self._health[name], self._answers[name, text] = _Health(fault=self._health[name].fault), hits
        return hits

    def _missed(self, name: str, error: GaveUpError, began: float) -> str:
        """Rest the source. Its first failure stands for them all, so that the report names it once."""
        cause = error.__cause__
        with self._lock:
            health, now = self._health[name], time.monotonic()
            first, health.fault = not health.fault, health.fault or str(error)
            if began > health.missed_at:  # Searches that were out together fail as one.
                rest = _FIRST_REST * self._catalogue.settings.http_backoff * 2 ** min(health.misses, 20)
                if isinstance(cause, FinalError) and health.misses:
                    rest = _LONGEST_REST
                asked = cause.wait if isinstance(cause, BusyError) else 0.0
                health.misses, health.missed_at = health.misses + 1, now
                health.rests_until = now + max(min(rest, _LONGEST_REST), asked)
                health.throttled = isinstance(cause, ThrottledError)
        if first:
            self._lessons.note_down(name, str(cause))
        return health.fault


def _results(hits: list[Hit]) -> str:
    return counted(len(hits), "result")


def _fewer_words(query: str) -> str:
    plain = list(dict.fromkeys(keywords(query)))
    return " ".join(plain[:8] if " ".join(plain[:8]) != query else plain[:4]) or query


class Outside:
    def __init__(
        self,
        catalogue: Catalogue,
        searcher: Searcher,
        options: Options,
        memory: Memory,
        actions: Actions,
        relevance: Relevance,
    ) -> None:
        self.searcher = searcher
        self._catalogue, self._options, self._memory = catalogue, options, memory
        self._actions, self._relevance = actions, relevance
        self._fetched: dict[tuple[str, bool], str | None] = {}
        self._turns: dict[tuple[str, bool], threading.Lock] = {}
        self._retracting = threading.Lock()

    def gather(self, task: Task, *, everywhere: bool, paying: bool = True) -> SearchResults:
        """Search the sources that suit the task's role, or all of them, and store what is worth reading."""
        names = [name for name in self._options.sources if paying or name != CLAUDE_SEARCH]
        search_results = SearchResults()
        hits = self.searcher.search(task.query, names, None if everywhere else task.role, search_results)
        best = self._best(task, hits)
        if task.role == "academic" and self._options.limits.full_texts and best:
            best += self._best(task, self.searcher.related(best[0], search_results))[:2]
        struck = self._struck([*hits, *best])
        sound = [hit for hit in best if not hit.retraction and not struck.keys() & set(hit.work_ids)]
        for rank, hit in enumerate(sound):
            self._store(hit, names, search_results, whole=rank < self._options.limits.full_texts)
        # A retracted paper is not worth reading, but that it is retracted is worth knowing.
        for hit in best:
            if hit not in sound and hit.text:
                self._store(hit, names, SearchResults(), whole=False)
        spread_retractions(self._memory.graph, struck)
        return search_results

    def try_again(self) -> None:
        """Forget which sources were down and what was fetched, so that all is looked at afresh."""
        self.searcher.try_again()
        self._fetched = {}

    def fetched(self) -> set[str]:
        """The URIs of the search results that were stored."""
        return {uri for uri in self._fetched.values() if uri}

    def fetch(self, url: str, *, trusted: bool) -> Document:
        return self._actions.run(
            Attempt("fetch", without_secrets(url)),
            lambda attempt: self._catalogue.fetch(url, trusted=trusted, patience=attempt.patience),
            _described,
        )

    @cached_property
    def _retracted(self) -> dict[str, str]:
        return _known_retractions(self._memory.graph)

    def _struck(self, hits: Sequence[Hit]) -> dict[str, str]:
        """The work ids among these that are retracted. One source's word holds for the others' copies."""
        ids = {id for hit in hits for id in hit.work_ids}
        if not ids:
            return {}
        with self._retracting:
            self._retracted.update({id: hit.retraction for hit in hits for id in hit.work_ids if hit.retraction})
            return {id: self._retracted[id] for id in ids if id in self._retracted}

    def _best(self, task: Task, hits: Sequence[Hit]) -> list[Hit]:
        unique = list({hit.uri: hit for hit in reversed(hits)}.values())[::-1]
        texts = [f"{hit.title or hit.uri}. {hit.text[:1500] or hit.snippet}" for hit in unique]
        scores = self._relevance.scores(task.query, texts)
        ranked = sorted(zip(scores, unique, strict=True), key=lambda pair: -pair[0])
        worth = [hit for score, hit in ranked if score >= _WORTH_FETCHING or not (hit.text or hit.snippet)]
        return worth[: 2 * self._options.limits.hits]

    def _store(self, hit: Hit, names: Sequence[str], search_results: SearchResults, *, whole: bool) -> None:
        """A paper's abstract and perhaps its whole text, or a page. Each is fetched once in a session."""
        is_paper = bool(hit.text.strip()) and hit.full_text_url != hit.uri
        for full_text in (False, True) if is_paper and whole and hit.full_text_url else (False,):
            key = (hit.full_text_url or hit.uri) if full_text else hit.uri, full_text
            # Another researcher who wants the same waits until it is stored.
            with self._turns.setdefault(key, threading.Lock()):
                if key not in self._fetched:
                    try:
                        at_hand = is_paper and not full_text
                        document = self._catalogue.document(hit, full_text=False) if at_hand else None
                        self._fetched[key] = self._keep(document or self._get(hit, names, full_text))
                    except (GaveUpError, DeclinedError) as error:
                        search_results.failures.append(str(error))
                        self._fetched[key] = None
                search_results.uris += filter(None, [self._fetched[key]])

    def _keep(self, document: Document) -> str | None:
        """A search result with no date passes the bounds, so the document's own date is tested here."""
        if not Query("", since=self._options.since, until=self._options.until).admits(document.published):
            return None
        self._memory.store([document])
        return document.uri

    def _get(self, hit: Hit, names: Sequence[str], full_text: bool) -> Document:
        try:
            return self._download(hit, full_text)
        except GaveUpError as error:
            copy = self._other_copy(hit, names, full_text)
            if copy is None:
                raise GaveUpError(f"{error} No other copy was found.") from error
            try:
                return self._download(copy, full_text)
            except GaveUpError as second:
                raise GaveUpError(f"{error} Another copy failed too: {second}") from second

    def _download(self, hit: Hit, full_text: bool) -> Document:
        return self._actions.run(
            Attempt("download" if full_text else "fetch", without_secrets(hit.full_text_url or hit.uri)),
            lambda attempt: self._catalogue.document(hit, full_text=full_text, patience=attempt.patience),
            _described,
        )

    def _other_copy(self, hit: Hit, names: Sequence[str], full_text: bool) -> Hit | None:
        if not hit.title:
            return None
        address, title = hit.full_text_url or hit.uri, keywords(hit.title)
        copies = (
            other
            for name in self._catalogue.free_for(hit, names)
            for other in self.searcher.search(hit.title, [name], None, SearchResults())
            if (other.full_text_url or other.uri) != address
            and (other.full_text_url or not (full_text and other.text))
            and (set(other.work_ids) & set(hit.work_ids) or keywords(other.title or "") == title)
        )
        return next(copies, None)


def _described(document: Document) -> str:
    return document.title or f"{len(document.passages)} passages"


def spread_retractions(graph: Graph, reasons: Mapping[str, str]) -> None:
    """Retract each stored source that has one of these work ids, or shares one with a source that has."""
    if not reasons:
        return
    unretracted = {source.uri: not source.retracted for source in sources.listing(graph)}
    works, reasons = sources.work_ids(graph, list(unretracted)), dict(reasons)
    while struck := {uri: reasons[id] for uri, ids in works.items() for id in ids if id in reasons}:
        for uri, reason in struck.items():
            reasons |= dict.fromkeys(works.pop(uri), reason)
            if unretracted[uri]:
                settle.retract_source(graph, uri, reason)


def _known_retractions(graph: Graph) -> dict[str, str]:
    """The work ids of the sources that are retracted already."""
    retracted = [source.uri for source in sources.listing(graph) if source.retracted]
    works = sources.work_ids(graph, retracted)
    return {id: f"It is the same work as {uri}, which was retracted." for uri, ids in works.items() for id in ids}
