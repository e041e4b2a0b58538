"""From a task's search results to stored documents."""

import threading
from collections.abc import Sequence
from functools import cached_property

from kg.records import Document
from kg.text.names import keywords
from kg.trail import Task
from research.ingest import Memory
from research.loop import retractions
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.options import CLAUDE_SEARCH, Options
from research.loop.search import Searcher, SearchResults
from research.relevance import RELEVANT, Relevance
from research.sources.catalogue import Catalogue
from research.sources.protocol import Hit, Query
from research.sources.uris import without_secrets

__all__ = ["Outside", "SearchResults"]

_WORTH_FETCHING = RELEVANT - 4
"""A title and a snippet say little, so a result gets the benefit of the doubt."""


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
        retractions.spread(self._memory.graph, struck)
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
        return retractions.known(self._memory.graph)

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
