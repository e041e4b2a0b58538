"""The way into the graph: documents become passages, passages facts, and facts beliefs.

Each step commits by itself and leaves a mark on what is still to do, so any later command finishes what a killed
one began.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kg.belief import comparisons, settle
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Document, Excerpt, Relation, Statement
from kg.search import passage_search
from kg.search.passage_search import PassageHit
from kg.search.query import SearchQuery
from kg.store import facts, passages, sources, statements
from kg.store.entities import Vector
from kg.text.words import mostly_not_english
from research.documents import own_output
from research.models import DEFAULT_EMBEDDER, NOT_ENGLISH, Models
from research.ui import Progress

if TYPE_CHECKING:
    from research.minds.protocol import Mind

_STORED_AT_ONCE = 1500
_READ_AT_ONCE = 250
_EMBEDDED_WHOLE = 2500
_WORTH_A_BAR = 100
_LANGUAGE_SAMPLE = 100
_FINISHING = "First deciding {:,} statements that still wait, as they do when a command is cut short."
_LEAVING = (
    "{:,} statements of other sources are not decided yet, and do not show as facts. "
    "If the command that read them was cut short, run it again."
)


@dataclass
class Intake:
    """What storing some documents did: how many were new or unchanged, and the URIs of all."""

    added: int = 0
    unchanged: int = 0
    uris: dict[str, None] = field(default_factory=dict)

    def include(self, other: "Intake") -> None:
        self.added += other.added
        self.unchanged += other.unchanged
        self.uris |= other.uris


class Memory:
    """A graph with the models and the mind that work on it. A document goes `store`, `index`, `read`, `decide`."""

    def __init__(
        self, graph: Graph, models: Models, mind: Callable[[], "Mind"], trust: Mapping[str, float], progress: Progress
    ) -> None:
        self.graph, self.models = graph, models
        self._mind, self._trust, self._progress = mind, trust, progress
        self._claims = threading.Condition()
        self._being_read: set[str] = set()
        self._deciding = threading.Lock()
        self._own: set[str] = set()
        """The statements that this command read, or has said that another one left."""

    @property
    def mind(self) -> "Mind":
        return self._mind()

    def within(self, uris: Iterable[str] | None, *, local: bool = False) -> "Memory":
        """A memory that reads only these sources, or with None all of them. With `local`, it has the local mind."""
        mind = self.local_mind if local else self._mind
        return Memory(self.graph.within(uris), self.models, mind, self._trust, self._progress)

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        self.graph.check_embedder()
        vectors: list[Vector] = self.models.embed(texts).tolist()
        return vectors

    def query(self, text: str) -> SearchQuery:
        return SearchQuery(text, self.embed([text])[0])

    def store(self, documents: Iterable[Document]) -> Intake:
        """Store documents and index their text. Nothing is embedded or read."""
        self.graph.check_embedder()
        intake = Intake()
        # Neo4j writes one batch while the next is parsed.
        with ThreadPoolExecutor(1) as writer:
            writing: Future[Intake] | None = None
            others = (own_output.without_own(document, self._progress.say) for document in documents)
            for batch in _batches(filter(None, others)):
                if writing:
                    intake.include(writing.result())
                writing = writer.submit(self._store, batch)
            if writing:
                intake.include(writing.result())
        return intake

    def check_language(self) -> None:
        """Say so if the models cannot read most of what the graph holds."""
        english_only = self.models.embedder_name == DEFAULT_EMBEDDER
        if english_only and mostly_not_english(passages.sample(self.graph, _LANGUAGE_SAMPLE)):
            self._progress.say(NOT_ENGLISH)

    def index(self, ids: Sequence[str]) -> None:
        """Embed these passages and link them to entities, unless that is done."""
        linking: Future[None] | None = None
        # Finding names and writing use one core at most, so they go on while the next batch is embedded.
        with ThreadPoolExecutor(1) as linker:
            for excerpts in self._undone(ids, "embedding", "Embedding passages"):
                vectors = self.embed([excerpt.searchable for excerpt in excerpts])
                if linking:
                    linking.result()
                linking = linker.submit(self._link, excerpts, vectors)
            if linking:
                linking.result()

    def index_if_few(self, uris: Sequence[str]) -> None:
        """Embed all of a small corpus, since a question seldom has its answer's words. A large one waits."""
        if len(ids := passages.of_sources(self.graph, uris, lacking="embedding")) <= _EMBEDDED_WHOLE:
            self.index(ids)

    def read(self, ids: Sequence[str]) -> list[str]:
        """Read those of these passages that are unread. Returns the new statements, which `decide` makes facts."""
        wanted = set(ids)
        with self._claims:
            self._claims.wait_for(lambda: self._being_read.isdisjoint(wanted))
            self._being_read |= wanted
        try:
            return [id for some in self._undone(ids, "read_at", "Reading passages") for id in self._read(some)]
        finally:
            with self._claims:
                self._being_read -= wanted
                self._claims.notify_all()

    def decide(self, uris: Collection[str] | None = None) -> None:
        """Compare the statements that wait, and settle beliefs on them, whether this command read them or another.

        With `uris`, much work that was left on other sources is only reported.
        """
        with self._deciding:
            left = set(settle.backlog(self.graph))
            if uris is not None and len(left) > _WORTH_A_BAR:
                left.difference_update(settle.backlog(self.graph, uris))
            only = uris if len(left) > _WORTH_A_BAR else None
            if len(left - self._own) > _WORTH_A_BAR:
                self._progress.say((_FINISHING if only is None else _LEAVING).format(len(left - self._own)))
                self._own |= left
            sources.rerate(self.graph, self._trust)
            revised, unread = passages.revised(self.graph if only is None else self.graph.within(only))
            if revised:
                self.read(unread)
                passages.finish_revisions(self.graph, revised)
            ids = settle.backlog(self.graph, only)
            progress = self._progress if len(ids) > _WORTH_A_BAR else Progress()
            with progress.bar("Comparing statements", len(ids)) as advance:
                comparisons.compare_pending(self.graph, self._compare, None if only is None else ids, advance)
            # Comparing, or a change of trust, may have touched the facts of other sources.
            own = None if only is None else sorted({*ids, *(set(settle.backlog(self.graph)) - left)})
            with progress.bar("Deciding beliefs", len(own or ids)) as advance:
                settle.settle(self.graph, own, advance)

    def reach(self, text: str, when: When | None, k: int) -> list[PassageHit]:
        """The best passages for a query. Those that its keywords lead to are embedded first, if they never were."""
        self.index(list(passage_search.by_keyword(self.graph, text, 2 * k)))
        return passage_search.search(self.graph, self.query(text), when, k)

    def local_mind(self) -> "Mind":
        """The mind that sends and pays nothing, whichever the settings chose."""
        from research.minds import factory

        return factory.local_mind(self.models)

    def _compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        """A statement from outside the scope is shown to no model but the local one."""
        ids = {said: statements.fact_id(said.text) for pair in pairs for said in pair}
        within = facts.facts_within(self.graph, ids.values())
        own = [(a, b) for a, b in pairs if ids[a] in within and ids[b] in within]
        judged = dict(zip(own, self._mind().compare(own) if own else [], strict=True))
        others = [pair for pair in pairs if pair not in judged]
        judged |= zip(others, self.local_mind().compare(others), strict=True)
        return [judged[pair] for pair in pairs]

    def _link(self, excerpts: list[Excerpt], vectors: list[Vector]) -> None:
        indexed = [
            passages.Indexed(one.id, vector, _names(one), one.designation or one.title)
            for one, vector in zip(excerpts, vectors, strict=True)
        ]
        passages.index(self.graph, indexed)

    def _store(self, batch: list[Document]) -> Intake:
        stored = sources.store(self.graph, batch, self._trust)
        sources.mark_gone(self.graph, [document.uri for document in batch], gone=False)
        for document in batch:
            if document.retraction is not None:
                settle.retract_source(self.graph, document.uri, document.retraction)
        return Intake(stored.added, stored.unchanged, dict.fromkeys(document.uri for document in batch))

    def _read(self, excerpts: list[Excerpt]) -> list[str]:
        from research.language.proper_names import aliases

        readings = dict(zip(excerpts, self._mind().read(excerpts), strict=True))
        stated = [pair for excerpt in excerpts for pair in aliases(excerpt.passage.text)]
        self._own |= {statements.fact_id(one.statement.text) for found in readings.values() for one in found}
        return statements.store(self.graph, readings, self.embed, stated)

    def _undone(self, ids: Sequence[str], lacking: str, label: str) -> Iterator[list[Excerpt]]:
        progress = self._progress if len(ids) > _WORTH_A_BAR else Progress()
        with progress.bar(label, len(ids)) as advance:
            for start in range(0, len(ids), _READ_AT_ONCE):
                some = ids[start : start + _READ_AT_ONCE]
                if excerpts := passages.by_id(self.graph, some, lacking=lacking):
                    yield excerpts
                advance(len(some))


def _names(excerpt: Excerpt) -> list[str]:
    from research.language.proper_names import is_personal, names

    found = names(excerpt.passage.text)
    # With no title to say so, "Frank William George Lloyd was …" is also about the "Frank Lloyd" of other passages.
    if found and not excerpt.title and len(parts := found[0].split()) > 2 and is_personal(found[0]):
        found.append(f"{parts[0]} {parts[-1]}")
    return found


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.passages) + 1
        if size >= _STORED_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
