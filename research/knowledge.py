"""The half of the Python API that adds to the graph and asks it questions."""

from datetime import date, datetime, time
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kg import entities, fact_search, facts, passage_search, passages, settling, sources
from kg.belief import When
from kg.dates import parse_date, parse_moment, stamp
from kg.errors import NotFoundError, UsageError
from kg.facts import Change
from kg.graph import Graph, GraphSummary
from kg.legs import Mode, Query
from kg.records import Fact, Source
from research import settings as configuration
from research.memory import Memory
from research.progress import Progress
from research.results import Added, FoundPassage, Why
from research.workspace import Workspace

if TYPE_CHECKING:
    from kg.archive import Exported, Imported
    from kg.journal import Journal
    from kg.reindexing import Reindexed
    from research.answers.asking import Answer
    from research.answers.verifying import Verdict

Day = str | date | None
Moment = str | datetime | None

LONGEST_QUESTION = 20_000
MOST_RESULTS = 1000


def when_of(as_of: Day, known_at: Moment = None) -> When:
    day = None if as_of is None else parse_date(str(as_of))
    return When(day, None if known_at is None else stamp(parse_moment(str(known_at))))


def checked(text: str, what: str) -> str:
    """A question, claim or reason as it will be used and stored."""
    if not text.strip():
        raise UsageError(f"The {what} is empty. Give it in quotes.")
    if len(text) > LONGEST_QUESTION:
        raise UsageError(f"The {what} has {len(text):,} characters, and the limit is {LONGEST_QUESTION:,}. Shorten it.")
    return " ".join(text.encode(errors="replace").decode().split())


class Knowledge:
    def __init__(self, *, progress: Progress | None = None, **settings: Any) -> None:
        """Keyword arguments are settings, such as `graph` and `home`. Nothing is started until it is needed."""
        self._workspace = Workspace(configuration.load(settings), progress or Progress())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. A managed server stays up for the next command."""
        self._workspace.close()

    def add(self, *items: str | Path, index_only: bool = False, uri: str | None = None, published: Day = None) -> Added:
        """Add files, folders and URLs, and read their facts. With `index_only`, facts are read on demand."""
        from research import library
        from research.documents import Skipped

        day = when_of(published).as_of
        skipped: list[Skipped] = []
        documents = chain(
            library.from_files([Path(i) for i in items if not library.is_url(i)], skipped, self._workspace.progress),
            library.from_urls(
                [str(item) for item in items if library.is_url(item)],
                skipped,
                lambda url: self._workspace.catalogue.fetch(url, trusted=True),
            ),
        )
        intake = self._memory.store(library.relabelled(documents, uri and checked(uri, "URI"), day))
        if intake.uris:
            self._memory.check_language()
            self._memory.index(passages.of_sources(self._graph, list(intake.uris), lacking="embedding"))
            if not index_only:
                self._memory.read(passages.of_sources(self._graph, list(intake.uris), lacking="read_at"))
                self._memory.decide()
        return Added(intake.added, intake.unchanged, tuple(skipped))

    def search(
        self, query: str, *, k: int = 10, mode: Mode = "hybrid", as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that best match a query, among those that hold."""
        when = when_of(as_of, known_at)
        asked = self._query(query, k, mode)
        return fact_search.search(self._graph, asked, when, k, mode) if asked else []

    def search_passages(
        self, query: str, *, k: int = 10, mode: Mode = "hybrid", as_of: Day = None, known_at: Moment = None
    ) -> list[FoundPassage]:
        """The passages that best match a query, from the version of each source that was in force."""
        when = when_of(as_of, known_at)
        asked = self._query(query, k, mode)
        hits = passage_search.search(self._graph, asked, when, k, mode) if asked else []
        return [
            FoundPassage(
                one.uri, one.title, one.passage.text, round(hit.score, 4), one.passage.section, one.passage.page
            )
            for hit in hits
            for one in [hit.excerpt]
        ]

    def ask(self, question: str, *, as_of: Day = None, known_at: Moment = None) -> "Answer":
        """A short answer from the graph, or None if it does not know."""
        from research.answers import asking, lookup

        question, when = checked(question, "question"), when_of(as_of, known_at)
        if not self._graph.exists():
            return asking.Answer(None, ())
        found = lookup.candidates(self._memory, question, when, retired=asking.period(question) is not None)
        return asking.answer(question, found, self._workspace.models, as_of=when.as_of)

    def verify(self, claim: str, *, as_of: Day = None, known_at: Moment = None) -> "Verdict":
        """Whether the graph supports a claim, contradicts it, is in dispute over it, or does not know."""
        from research.answers import lookup, verifying

        claim, when = checked(claim, "claim"), when_of(as_of, known_at)
        if not self._graph.exists():
            return verifying.Verdict("unknown", ())
        return verifying.verify(claim, lookup.candidates(self._memory, claim, when), self._workspace.models)

    def facts(
        self, *, all: bool = False, entity: str | None = None, as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that hold, or with `all` every fact, whatever its status."""
        when = when_of(as_of, known_at)
        return facts.listing(self._graph, when, everything=all, entity=entity) if self._graph.exists() else []

    def timeline(self, entity: str, *, as_of: Day = None, known_at: Moment = None) -> list[Fact]:
        """The facts about an entity in the order in which they held. One that held twice appears twice."""
        when = when_of(as_of, known_at)
        return facts.timeline(self._graph, checked(entity, "name"), when) if self._graph.exists() else []

    def sources(self) -> list[Source]:
        return sources.listing(self._graph) if self._graph.exists() else []

    def why(self, fact: str) -> Why:
        """A fact's evidence and history. The start of its id is enough."""
        self._graph.exists()
        id = facts.resolve(self._graph, fact)
        found = list(facts.with_relatives(self._graph, [id], When()).values())
        if not found:
            raise NotFoundError(f"The fact {id} was read but not yet decided. Run the command that read it again.")
        history = {
            change: None for one in dict.fromkeys([id, found[0].id]) for change in facts.history(self._graph, one)
        }
        return Why(found[0], tuple(sorted(history, key=lambda change: change.recorded_at)), tuple(found[1:]))

    def changes(self, since: str | datetime) -> list[Change]:
        """Every belief recorded after a time, oldest first."""
        moment = stamp(parse_moment(str(since), day_edge=time.min))
        return facts.changes(self._graph, moment) if self._graph.exists() else []

    def retract(self, target: str, reason: str) -> list[Change]:
        """Retract a source (by URI or path) or a fact (by id) for good. Returns the beliefs that this changed."""
        reason, target = checked(reason, "reason"), checked(target, "source or fact")
        named = sources.named(self._graph, target) if self._graph.exists() else []
        try:
            fact = None if named else facts.resolve(self._graph, target)
        except NotFoundError:
            raise NotFoundError(
                f"No source or fact goes by {target!r}. `knowhen sources` and `knowhen facts` list them."
            ) from None
        began = self._graph.clock()
        for uri in named:
            settling.retract_source(self._graph, uri, reason)
        if fact:
            settling.retract_fact(self._graph, fact, reason)
        return self._decided_since(began)

    def merge(self, one: str, other: str, *, undo: bool = False) -> list[Change]:
        """Say that two names are one entity, or with `undo` that they are not. Returns the beliefs that changed."""
        self._graph.exists()
        began = self._graph.clock()
        entities.rule(self._graph, checked(one, "name"), checked(other, "name"), merged=not undo)
        return self._decided_since(began)

    def export(self, path: str | Path) -> "Exported":
        """Write the graph, with all its history and sessions, as JSON Lines; compressed if the name ends in .gz."""
        from kg import archive

        return archive.export(self._graph, Path(path), self._workspace.progress.bar)

    def import_(self, path: str | Path) -> "Imported":
        """Load an export into a new graph, or bring an earlier copy of it up to date."""
        from kg import archive

        models, bar = self._workspace.models, self._workspace.progress.bar
        return archive.restore(self._graph, Path(path), lambda texts: models.embed(texts).tolist(), bar)

    def reindex(self) -> "Reindexed":
        """Embed the graph again with the model that `embedder` names. If it is cut short, call it again."""
        from kg import reindexing

        models, bar = self._workspace.models, self._workspace.progress.bar
        return reindexing.reindex(self._graph, lambda texts: models.embed(texts).tolist(), bar)

    def graphs(self) -> list[GraphSummary]:
        """Every graph in the database."""
        return self._graph.neighbours()

    def drop_graph(self, name: str) -> None:
        """Delete a graph with all its history."""
        ours = self._graph
        (ours if name == ours.name else Graph(ours.driver, name, ours.embedder, ours.database)).drop()

    @property
    def _graph(self) -> Graph:
        return self._workspace.graph

    @cached_property
    def _memory(self) -> Memory:
        return self._workspace.memory(cache(lambda: self._workspace.thinker(self._reading_journal)))

    def _reading_journal(self) -> "Journal":
        """Where calls that were paid for outside any research are recorded."""
        from kg.journal import Journal, open_session

        return Journal(self._graph, open_session(self._graph, "Reading for add, ask or verify", "").id)

    def _query(self, text: str, k: int, mode: Mode) -> Query | None:
        text = checked(text, "query")
        if not 1 <= k <= MOST_RESULTS:
            raise UsageError(f"k is {k}. Ask for 1 to {MOST_RESULTS} results.")
        if mode not in ("hybrid", "semantic", "bm25", "graph"):
            raise UsageError(f"There is no mode {mode!r}. Use hybrid, semantic, bm25 or graph.")
        if not self._graph.exists():
            return None
        return Query(text) if mode == "bm25" else self._memory.query(text)

    def _decided_since(self, moment: str) -> list[Change]:
        self._memory.decide()
        return facts.changes(self._graph, moment)
