"""Searching the outside world for a task, and storing what is worth reading."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from kg.errors import SourceError
from kg.names import keywords
from kg.records import Document
from kg.trail import Task
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.lessons import Lessons
from research.loop.options import Options
from research.memory import Memory
from research.relevance import RELEVANT, Relevance
from research.sources.catalogue import Catalogue
from research.sources.protocol import Citations, Hit, Query, Retractions

_DOWN_AFTER = 2
_WORTH_FETCHING = RELEVANT - 4
"""A title and a snippet say little, so a result gets the benefit of the doubt."""


@dataclass
class Haul:
    uris: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    answered: int = 0
    """How many sources could be searched."""


class Outside:
    def __init__(
        self,
        catalogue: Catalogue,
        options: Options,
        memory: Memory,
        actions: Actions,
        relevance: Relevance,
        lessons: Lessons,
    ) -> None:
        self._catalogue, self._options, self._memory = catalogue, options, memory
        self._actions, self._relevance, self._lessons = actions, relevance, lessons
        self._lock = threading.Lock()
        self._failures = dict.fromkeys(options.sources, 0)
        self._fetched: dict[tuple[str, bool], str | None] = {}

    def gather(self, task: Task, names: Sequence[str] | None = None) -> Haul:
        """Search the sources named, or those that suit the task's role; if they all fail, the others."""
        up = [name for name in names or self._options.sources if self._failures[name] < _DOWN_AFTER]
        suited = up if names else [name for name in up if self._catalogue.provider(name).kind == task.role] or up
        haul = Haul()
        hits = self._search(suited, task.query, haul)
        if not haul.answered:
            hits = self._search([name for name in up if name not in suited], task.query, haul)
        best = self._best(task, hits)
        if task.role == "academic" and self._options.limits.full_texts and best:
            best += self._best(task, self._related(best[0], haul))[:2]
        for rank, hit in enumerate(best):
            self._store(hit, haul, whole=rank < self._options.limits.full_texts)
        return haul

    def try_again(self) -> None:
        """Forget which sources were down and what was fetched, so that all is looked at afresh."""
        self._failures = dict.fromkeys(self._failures, 0)
        self._fetched = {}

    def fetch(self, url: str, *, trusted: bool) -> Document:
        return self._actions.run(
            Attempt("fetch", url),
            lambda attempt: self._catalogue.fetch(url, trusted=trusted, patience=attempt.patience),
            _described,
        )

    def retractions(self, work_ids: Sequence[str], failures: list[str]) -> dict[str, str]:
        """The reason for each of these works that one of the session's sources knows to be retracted."""
        found: dict[str, str] = {}
        for name in self._options.sources if work_ids else ():
            if isinstance(provider := self._catalogue.provider(name), Retractions):
                try:
                    attempt = Attempt("search", f"retractions among {len(work_ids)} identifiers", name)
                    found |= self._actions.run(attempt, partial(_ask_retractions, provider, work_ids))
                except (GaveUpError, DeclinedError) as error:
                    failures.append(str(error))
        return found

    def _search(self, names: Sequence[str], text: str, haul: Haul) -> list[Hit]:
        def one(name: str) -> list[Hit] | SourceError:
            try:
                return self._search_one(name, text)
            except (GaveUpError, DeclinedError) as error:
                return error

        with ThreadPoolExecutor(max(len(names), 1)) as pool:
            found = list(pool.map(one, names))
        haul.failures += [str(result) for result in found if isinstance(result, SourceError)]
        haul.answered += sum(isinstance(result, list) for result in found)
        return [hit for result in found if isinstance(result, list) for hit in result]

    def _search_one(self, name: str, text: str) -> list[Hit]:
        options, patience = self._options, self._lessons.patience(name)

        def search(attempt: Attempt) -> list[Hit]:
            query = Query(attempt.target, options.limits.hits, options.since, options.until, attempt.patience)
            hits = self._catalogue.search(name, query)
            if attempt.patience > patience:
                self._lessons.note_slow(name, attempt.patience)
            return hits

        try:
            hits = self._actions.run(Attempt("search", text, name, patience), search, _counted, _fewer_words)
        except GaveUpError as error:
            with self._lock:
                self._failures[name] += 1
                down = self._failures[name] == _DOWN_AFTER
            if down:
                self._lessons.note_down(name, str(error.__cause__))
            raise
        self._failures[name] = 0
        return hits

    def _best(self, task: Task, hits: Sequence[Hit]) -> list[Hit]:
        unique = list({hit.uri: hit for hit in reversed(hits)}.values())[::-1]
        texts = [f"{hit.title or hit.uri}. {hit.text[:1500] or hit.snippet}" for hit in unique]
        scores = self._relevance.scores(task.query, texts)
        ranked = sorted(zip(scores, unique, strict=True), key=lambda pair: -pair[0])
        worth = [hit for score, hit in ranked if score >= _WORTH_FETCHING or not (hit.text or hit.snippet)]
        return worth[: 2 * self._options.limits.hits]

    def _related(self, hit: Hit, haul: Haul) -> list[Hit]:
        """The works that the best paper cites, and those that cite it."""
        able = [
            name
            for name, failures in self._failures.items()
            if failures < _DOWN_AFTER and isinstance(self._catalogue.provider(name), Citations)
        ]
        if not able or not hit.work_ids:
            return []
        try:
            attempt = Attempt("search", f"works related to {hit.uri}", able[0])
            found = self._actions.run(attempt, lambda _: self._catalogue.related(hit), _counted)
        except (GaveUpError, DeclinedError) as error:
            haul.failures.append(str(error))
            return []
        bounds = Query("", since=self._options.since, until=self._options.until)
        return [other for other in found if other.text and bounds.admits(other.published)][:30]

    def _store(self, hit: Hit, haul: Haul, *, whole: bool) -> None:
        """A paper's abstract and perhaps its whole text, or a page. Each is fetched once in a session."""
        is_paper = bool(hit.text.strip()) and hit.full_text_url != hit.uri
        for full_text in (False, True) if is_paper and whole and hit.full_text_url else (False,):
            if (hit.uri, full_text) not in self._fetched:
                try:
                    free = is_paper and not full_text
                    document = self._catalogue.document(hit, full_text=False) if free else self._get(hit, full_text)
                except (GaveUpError, DeclinedError) as error:
                    haul.failures.append(str(error))
                    self._fetched[hit.uri, full_text] = None
                else:
                    # It is stored before another researcher is told that it is there.
                    self._memory.store([document])
                    self._fetched[hit.uri, full_text] = document.uri
            haul.uris += filter(None, [self._fetched[hit.uri, full_text]])

    def _get(self, hit: Hit, full_text: bool) -> Document:
        try:
            return self._download(hit, full_text)
        except GaveUpError as error:
            copy = self._other_copy(hit)
            if copy is None:
                raise GaveUpError(f"{error} No other copy was found.") from error
            try:
                return self._download(copy, full_text)
            except GaveUpError as second:
                raise GaveUpError(f"{error} Another copy failed too: {second}") from second

    def _download(self, hit: Hit, full_text: bool) -> Document:
        return self._actions.run(
            Attempt("download" if full_text else "fetch", hit.full_text_url or hit.uri),
            lambda attempt: self._catalogue.document(hit, full_text=full_text, patience=attempt.patience),
            _described,
        )

    def _other_copy(self, hit: Hit) -> Hit | None:
        if not hit.title:
            return None
        up = [name for name, failures in self._failures.items() if failures < _DOWN_AFTER]
        address, title = hit.full_text_url or hit.uri, keywords(hit.title)
        copies = (
            other
            for other in self._search(up, hit.title, Haul())
            if (other.full_text_url or other.uri) != address
            and (set(other.work_ids) & set(hit.work_ids) or keywords(other.title or "") == title)
        )
        return next(copies, None)


def _ask_retractions(provider: Retractions, work_ids: Sequence[str], _: Attempt) -> dict[str, str]:
    return provider.retractions(work_ids)


def _counted(hits: list[Hit]) -> str:
    return f"{len(hits)} result{'' if len(hits) == 1 else 's'}"


def _described(document: Document) -> str:
    return document.title or f"{len(document.passages)} passages"


def _fewer_words(query: str) -> str:
    plain = list(dict.fromkeys(keywords(query)))
    return " ".join(plain[:8] if " ".join(plain[:8]) != query else plain[:4])
