"""Searching a session's sources, and remembering which of them are down."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.errors import BudgetError, KnowhenError
from kg.names import keywords
from kg.trail import Role
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.lessons import Lessons
from research.loop.options import Options
from research.presentation import counted
from research.sources.catalogue import Catalogue
from research.sources.errors import QueryRefusedError
from research.sources.protocol import Citations, Hit, Query, Retractions
from research.threads import side_by_side

_DOWN_AFTER = 2
_MOST_RELATED = 30


@dataclass
class Haul:
    uris: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    answered: int = 0
    """How many sources could be searched."""


class Searcher:
    def __init__(self, catalogue: Catalogue, options: Options, actions: Actions, lessons: Lessons) -> None:
        self._catalogue, self._options, self._actions, self._lessons = catalogue, options, actions, lessons
        self._lock = threading.Lock()
        self._misses = dict.fromkeys(options.sources, 0)
        self._faults: dict[str, str] = {}
        self._answers: dict[tuple[str, str], list[Hit]] = {}

    def try_again(self) -> None:
        """Forget which sources were down and what they answered."""
        self._misses, self._faults, self._answers = dict.fromkeys(self._misses, 0), {}, {}

    def search(self, text: str, names: Sequence[str], role: Role | None, haul: Haul) -> list[Hit]:
        """Search those of the named sources that suit the role; if they all fail, the others."""
        suited = [name for name in names if self._catalogue.provider(name).kind == role] or names
        hits = self._search_all(suited, text, haul)
        if not haul.answered:
            hits = self._search_all([name for name in names if name not in suited], text, haul)
        return hits

    def related(self, hit: Hit, haul: Haul) -> list[Hit]:
        """The works that a paper cites, and those that cite it."""
        able = [name for name in self._up() if isinstance(self._catalogue.provider(name), Citations)]
        if not able or not hit.work_ids:
            return []
        try:
            attempt = Attempt("search", f"works related to {hit.uri}", able[0])
            found = self._actions.run(attempt, lambda _: self._catalogue.related(hit, able[:1]), _results)
        except (GaveUpError, DeclinedError) as error:
            haul.failures.append(str(error))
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
        return [name for name, misses in self._misses.items() if misses < _DOWN_AFTER]

    def _search_all(self, names: Sequence[str], text: str, haul: Haul) -> list[Hit]:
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
                haul.failures.append(
                    f"Some searches of {name} were not made, for the budget." if unpaid else str(result)
                )
        haul.answered += len(answers)
        return [hit for hits in answers for hit in hits]

    def _search_one(self, name: str, text: str) -> list[Hit]:
        if name not in self._up():
            raise GaveUpError(self._faults[name])
        if (known := self._answers.get((name, text))) is not None:
            return known
        options, patience = self._options, self._lessons.patience(name)

        def search(attempt: Attempt) -> list[Hit]:
            query = Query(attempt.target, options.limits.hits, options.since, options.until, attempt.patience)
            hits = self._catalogue.search(name, query)
            if attempt.patience > patience:
                self._lessons.note_slow(name, attempt.patience)
            return hits

        try:
            hits = self._actions.run(Attempt("search", text, name, patience), search, _results, _fewer_words)
        except GaveUpError as error:
            if isinstance(error.__cause__, QueryRefusedError):
                raise
            raise GaveUpError(self._missed(name, error)) from error
        self._misses[name], self._answers[name, text] = 0, hits
        return hits

    def _missed(self, name: str, error: GaveUpError) -> str:
        """The source's first failure stands for them all, so that the report names it once."""
        with self._lock:
            first = name not in self._faults
            fault = self._faults.setdefault(name, str(error))
            self._misses[name] += 1
        if first:
            self._lessons.note_down(name, str(error.__cause__))
        return fault


def _results(hits: list[Hit]) -> str:
    return counted(len(hits), "result")


def _fewer_words(query: str) -> str:
    plain = list(dict.fromkeys(keywords(query)))
    return " ".join(plain[:8] if " ".join(plain[:8]) != query else plain[:4]) or query
