"""Searching a session's sources, and resting those that fail."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.errors import BudgetError, KnowhenError
from kg.text.names import keywords
from kg.trail import Role
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.lessons import Lessons
from research.loop.options import Options
from research.presentation import counted
from research.sources.catalogue import Catalogue
from research.sources.errors import BusyError, FinalError, QueryRefusedError, ThrottledError
from research.sources.protocol import Citations, Hit, Query, Retractions
from research.threads import side_by_side

_FIRST_REST = 20
"""Times `http_backoff`. It doubles with each failure in a row."""
_LONGEST_REST = 600.0
_MOST_RELATED = 30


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
