"""The documents and pages that the user gave a session."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from kg.records import Document
from kg.store import sources
from kg.trail import Report
from research.answers import upkeep
from research.documents import Skipped
from research.ingest import Intake, Memory
from research.library.intake import from_urls, store_changed
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.search import Outside
from research.loop.state import SessionState


@dataclass(frozen=True)
class OwnSources:
    state: SessionState
    memory: Memory
    actions: Actions
    outside: Callable[[], Outside]
    """Called only if there is a page to fetch."""
    logins: Mapping[str, str]
    """Each of `options.guarded_urls` as it was typed. They are never stored."""

    def take_in(self) -> None:
        """Store the user's documents and pages. Only what a task reaches will be embedded and read."""
        state = self.state
        state.skipped = []
        total = Intake()
        for path in map(Path, state.options.docs):
            try:
                intake = self.actions.run(
                    Attempt("list" if path.is_dir() else "read", str(path)),
                    lambda attempt: store_changed(self.memory, Path(attempt.target), state.skipped, state.progress),
                    lambda intake: f"{intake.added:,} new, {intake.unchanged:,} already stored",
                )
            except (GaveUpError, DeclinedError) as error:
                state.skipped.append(Skipped(str(path), str(error)))
            else:
                total.include(intake)
        locked = [url for url in state.options.guarded_urls if url not in self.logins]
        state.failures += [
            f"{url} was not fetched again, since its login is not stored. `knowhen add` with the login fetches it."
            for url in locked
        ]
        urls = [url for url in state.options.urls if url not in locked]
        total.include(self.memory.store(from_urls(urls, state.skipped, self._fetch)))
        self.memory.check_language()
        state.own_uris = {*total.uris, *locked}
        if state.options.own_only:
            # What cannot be read or fetched today is still the user's own, as it was last stored.
            # A file that has been moved out of the folders given is no longer.
            before = (report.scope or ()) if (report := state.journal.latest(Report)) else ()
            whole = all(Path(path).exists() for path in state.options.docs)
            earlier = [uri for uri in before if not (whole and uri.startswith("file:"))]
            stored = sources.under(state.graph, state.options.docs)
            state.graph.set_scope({*state.own_uris, *state.options.urls, *earlier, *stored})
        self.memory.index_if_few(sorted(state.own_uris))
        upkeep.catch_up(self.memory, state.progress, local=True)

    def _fetch(self, url: str) -> Document:
        return self.outside().fetch(self.logins.get(url, url), trusted=True)
