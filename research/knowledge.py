"""The half of the Python API that adds to the graph and asks it questions."""

from collections.abc import Sequence
from datetime import date, datetime, time
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kg import clock
from kg.belief import backlog, settle
from kg.belief.beliefs import When
from kg.errors import DocumentError, NotFoundError, UsageError
from kg.graph import Graph, GraphSummary
from kg.records import Fact, Source
from kg.search import fact_search, passage_search
from kg.search.legs import Mode, SearchQuery
from kg.store import entities, facts, passages, presence, slots, sources
from kg.store.facts import Change
from kg.text.dates import clearly_before, parse_date, parse_moment, stamp
from research import config as configuration
from research.answers import upkeep
from research.ingest import Memory
from research.places import located
from research.presentation import harmless
from research.progress import Progress
from research.types import Added, FoundPassage, Why
from research.workspace import Workspace

if TYPE_CHECKING:
    from kg.archive import Exported, Imported
    from kg.journal import Journal
    from kg.store.reindexing import Reindexed
    from kg.store.shifts import Shift
    from kg.store.slot_states import Value
    from research.answers.asking import Answer
    from research.answers.filling import Filler
    from research.answers.verifying import Verdict
    from research.answers.watching import Watch, Watched
    from research.documents import Skipped
    from research.forgetting import Forgotten
    from research.mind_factory import MindFactory

Paths = Sequence[str | Path] | str | Path
Day = str | date | None
Moment = str | datetime | None

LONGEST_QUESTION = 20_000
MOST_RESULTS = 1000


def when_of(as_of: Day, known_at: Moment = None) -> When:
    day = None if as_of is None else parse_date(str(as_of))
    return When(day, None if known_at is None else stamp(parse_moment(str(known_at))))


def checked(text: str, what: str) -> str:
    """A question, claim or reason as it will be used and stored."""
    if not harmless(text, " ").strip():
        raise UsageError(f"The {what} is empty. Give it in quotes.")
    if len(text) > LONGEST_QUESTION:
        raise UsageError(f"The {what} has {len(text):,} characters, and the limit is {LONGEST_QUESTION:,}. Shorten it.")
    return " ".join(harmless(text.encode(errors="replace").decode(), " ").split())


def existing(paths: Paths) -> tuple[str, ...]:
    """The files and folders of `--docs`, as absolute paths."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    for path in paths:
        if not Path(path).expanduser().exists():
            if str(path).lower().startswith(("http:/", "https:/")):
                raise UsageError("--docs takes files and folders. Give a page with --url.")
            raise UsageError(f"There is no file or folder {path}. Check the path.")
    return tuple(str(Path(path).expanduser().resolve()) for path in paths)


def is_question(text: str) -> bool:
    return text.endswith(("?", "？")) or text.split()[0].lower() in ("who", "what", "which", "when", "where", "how")


def _filler(memory: Memory, when: When) -> "Filler":
    from research.answers.filling import Filler

    return Filler(memory, stores=when.known_at is None)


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

    @located
    def add(
        self,
        *items: str | Path,
        index_only: bool = False,
        uri: str | None = None,
        published: Day = None,
        history: bool = False,
    ) -> Added:
        """Add files, folders and URLs, and read their facts. With `index_only`, facts are read on demand.

        With `history`, each revision that git has of the files is stored as a dated version.
        """
        from research import library
        from research.answers import noticing
        from research.tracking import Tracker

        day = when_of(published).as_of
        skipped: list[Skipped] = []
        paths = [Path(item) for item in items if not library.is_url(item)]
        if history and (uri or day or len(paths) < len(items)):
            raise UsageError("--history takes its names and dates from git. Give it only files and folders.")
        progress, tally = self._workspace.progress, library.Tally()
        tracker = Tracker(self._graph, paths, skipped, progress.say)
        documents = chain(
            library.from_files(paths, tracker, skipped, progress, tally),
            library.from_urls(
                [str(item) for item in items if library.is_url(item)],
                skipped,
                lambda url: self._workspace.catalogue.fetch(url, trusted=True),
                progress,
            ),
        )
        watch = self._watch()
        present = tracker.follow(library.relabelled(documents, uri and checked(uri, "URI"), day))
        past = library.from_history(paths, tracker, skipped, progress) if history else ()
        intake = self._memory.store(chain(past, present))
        new = passages.of_sources(self._graph, list(intake.uris), lacking="embedding")
        came_or_went = tracker.finish(intake.uris)
        if intake.uris:
            self._memory.check_language()
            self._memory.index(new)
        if watch:
            upkeep.catch_up(self._memory, self._workspace.progress, local=index_only)
        if intake.uris and not index_only:
            unread = passages.of_sources(self._graph, list(intake.uris), lacking="read_at")
            # Values first: reading marks the passages, and a command that was cut short must find them again.
            noticing.notice(self._memory, unread, self._workspace.progress)
            self._memory.read(unread)
            self._memory.decide(intake.uris)
        elif came_or_went:
            settle.settle(self._graph)
        moved = watch.update(() if index_only else new) if watch else ()
        stored = sources.listing(self._graph, list(intake.uris)) if intake.uris else []
        kinds = dict(tally.read), dict(tally.passed_over)
        return Added(
            intake.added, intake.unchanged, tuple(skipped), moved, *kinds, sum(not s.published for s in stored)
        )

    @located
    def search(
        self, query: str, *, k: int = 10, mode: Mode = "hybrid", as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that best match a query, among those that hold."""
        when = when_of(as_of, known_at)
        asked = self._query(query, k, mode)
        return fact_search.search(self._graph, asked, when, k, mode) if asked else []

    @located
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

    @located
    def ask(self, question: str, *, as_of: Day = None, known_at: Moment = None, docs: Paths = ()) -> "Answer":
        """The value that answers a question, with its quote and with earlier and rival values.

        With `docs`, these files and folders are stored first, and only they are asked.
        """
        from research.answers import asking
        from research.loop import out_of_scope

        question, when = checked(question, "question"), when_of(as_of, known_at)
        memory = self._with_documents(docs) if docs else self._memory
        if not self._graph.exists():
            return asking.Answer(None, ())
        filler = _filler(memory, when)
        slot = filler.slot(question)
        out_of_scope.look(memory, slot, when)
        found = asking.answer(filler.fill(slot, when))
        if remark := out_of_scope.remark(memory.graph, [fact.id for fact in found.facts], when, "leaving out `--docs`"):
            self._workspace.progress.say(remark)
        return found

    @located
    def verify(self, claim: str, *, as_of: Day = None, known_at: Moment = None) -> "Verdict":
        """Whether the graph supports a claim, contradicts it, is in dispute over it, or does not know."""
        from research.answers import verifying

        claim, when = checked(claim, "claim"), when_of(as_of, known_at)
        if not self._graph.exists():
            return verifying.Verdict("unknown", ())
        return verifying.verify(claim, _filler(self._memory, when), when)

    @located
    def values(self, question: str, *, as_of: Day = None, known_at: Moment = None) -> "list[Value]":
        """The run of values that have answered a question or a topic, oldest first."""
        from kg.search.slot_search import ACROSS_TIME

        question, when = checked(question, "question"), when_of(as_of, known_at)
        if not self._graph.exists():
            return []
        filler = _filler(self._memory, when)
        asked = question if is_question(question) else f"What is {question}?"
        filled = filler.fill(filler.slot(asked), when, ACROSS_TIME)
        return list(filled.run) or [one.value for one in filled.entries[:1]]

    def watch(self, question: str) -> "Watched":
        """Keep a question's answer current: `add` and `refresh` then say when it moves."""
        from research.answers import watching

        filler = _filler(self._memory, When())
        self._graph.create()
        slot = filler.slot(checked(question, "question"))
        slots.watch(self._graph, slot, watched=True)
        return watching.watched(filler.fill(slot, When()))

    def watched(self) -> "list[Watched]":
        """The watched questions with their answers, oldest first."""
        from kg.store import slot_states
        from research.answers import watching

        found = slots.listing(self._graph, watched=True) if self._graph.exists() else []
        return [watching.watched(slot_states.stored(self._graph, slot, When())) for slot in found]

    def unwatch(self, question: str) -> None:
        """Stop watching a question, given as it is or by the start of its id. What is known of it stays."""
        self._graph.exists()
        slots.watch(self._graph, slots.watched_by(self._graph, checked(question, "question")), watched=False)

    @located
    def facts(
        self, *, all: bool = False, entity: str | None = None, as_of: Day = None, known_at: Moment = None
    ) -> list[Fact]:
        """The facts that hold, or with `all` every fact, whatever its status."""
        when = when_of(as_of, known_at)
        return facts.listing(self._graph, when, everything=all, entity=entity) if self._graph.exists() else []

    @located
    def timeline(self, entity: str, *, as_of: Day = None, known_at: Moment = None) -> list[Fact]:
        """The facts about an entity in the order in which they held. One that held twice appears twice.

        For a question, they are the facts of its `values`.
        """
        entity, when = checked(entity, "name"), when_of(as_of, known_at)
        if not self._graph.exists():
            return []
        found = [] if entity.endswith("?") else facts.timeline(self._graph, entity, when)
        if found or not is_question(entity):
            return found
        return [one.facts[0] for one in self.values(entity, as_of=as_of, known_at=known_at)]

    @located
    def sources(self) -> list[Source]:
        return sources.listing(self._graph) if self._graph.exists() else []

    @located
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
        in_order = tuple(sorted(history, key=lambda change: change.recorded_at))
        return Why(found[0], in_order, tuple(found[1:]), facts.sides(self._graph, found[0]))

    def changes(self, since: str | datetime) -> list[Change]:
        """Every belief recorded after a time, oldest first."""
        moment = stamp(parse_moment(str(since), day_edge=time.min))
        return facts.changes(self._graph, moment) if self._graph.exists() else []

    @located
    def changes_between(self, start: str | date, end: str | date) -> "list[Shift]":
        """What changed in the world between two dates: the answers of slots first, and the latest change first."""
        from kg.store import shifts

        first, last = parse_date(str(start)), parse_date(str(end))
        if clearly_before(last, first):
            raise UsageError(f"{last} is before {first}. Swap the dates.")
        return shifts.between(self._graph, first, last) if self._graph.exists() else []

    def retract(self, target: str, reason: str) -> list[Change]:
        """Retract a source (by URI or path) or a fact (by id) for good. Returns the beliefs that this changed."""
        reason, target = checked(reason, "reason"), checked(target, "source or fact")
        named = sources.named(self._graph, presence.identity(self._graph, target)) if self._graph.exists() else []
        try:
            fact = None if named else facts.resolve(self._graph, target)
        except NotFoundError:
            raise NotFoundError(
                f"No source or fact goes by {target!r}. `knowhen sources` and `knowhen facts` list them."
            ) from None
        began = self._graph.clock()
        for uri in named:
            settle.retract_source(self._graph, uri, reason)
        if fact:
            settle.retract_fact(self._graph, fact, reason)
        for slot in slots.resting_on(self._graph, named):
            _filler(self._memory, When()).judge(slot, When())
        return self._decided_since(began)

    def forget(self, *targets: str | Path, dry_run: bool = False) -> "Forgotten":
        """Remove sources, given by URI, file or folder, with all that came from them; `dry_run` only lists it."""
        from research import forgetting

        typed = [str(target) for target in targets if checked(str(target), "source")]
        return forgetting.forget(self._workspace, self._memory, typed, dry_run=dry_run)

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
        done = archive.restore(self._graph, Path(path), lambda texts: models.embed(texts).tolist(), bar)
        if done.new and clock.is_ahead(self._graph.clock()):
            moved = clock.rewind(self._graph)
            self._workspace.progress.say(f"{moved:,} records were dated in the future, and are now dated today.")
            settle.settle(self._graph)
        return done

    def reindex(self) -> "Reindexed":
        """Embed the graph again with the model that `embedder` names. If it is cut short, call it again."""
        from kg.store import reindexing

        models, bar = self._workspace.models, self._workspace.progress.bar
        return reindexing.reindex(self._graph, lambda texts: models.embed(texts).tolist(), bar)

    def graphs(self) -> list[GraphSummary]:
        """Every graph in the database."""
        return self._graph.neighbours()

    def drop_graph(self, name: str) -> None:
        """Delete a graph with all its history, and its reports and backups in the home."""
        from research import forgetting

        forgetting.drop(self._workspace, name)

    @property
    def _graph(self) -> Graph:
        return self._workspace.graph

    @cached_property
    def _memory(self) -> Memory:
        return self._workspace.memory(lambda: self._minds)

    @cached_property
    def _minds(self) -> "MindFactory":
        return self._workspace.minds(self._reading_journal, new_session=True)

    def _watch(self) -> "Watch | None":
        """Call it before documents are stored. None if the graph has no slot to keep current."""
        if not (self._graph.exists() and slots.exist(self._graph)):
            return None
        from research.answers.watching import Watch

        return Watch(self._graph, _filler(self._memory, When()), self._workspace.progress)

    def _with_documents(self, docs: Paths) -> Memory:
        """Store files and folders, and give a memory that holds only them."""
        from research import library

        paths = existing(docs)
        graph = self._graph.within(())
        memory = self._workspace.memory(lambda: self._minds, graph)
        skipped: list[Skipped] = []
        uris: set[str] = set()
        for path in paths:
            uris.update(library.store_changed(memory, Path(path), skipped, self._workspace.progress).uris)
        if skipped and not uris:
            raise DocumentError(f"Nothing could be read. {skipped[0].path}: {skipped[0].reason}")
        for one in skipped:
            self._workspace.progress.say(f"Skipped {one.path}: {one.reason}")
        graph.set_scope({*uris, *sources.under(graph, paths)})
        memory.index_if_few(sorted(graph.scope or ()))
        upkeep.catch_up(memory, self._workspace.progress, local=True)
        settle.settle(self._graph, backlog.waiting(graph, graph.scope))
        return memory

    def _reading_journal(self) -> "Journal":
        """Where calls that were paid for outside any research are recorded."""
        from kg.journal import Journal, open_session

        return Journal(self._graph, open_session(self._graph, "Reading for add, ask or verify", "").id)

    def _query(self, text: str, k: int, mode: Mode) -> SearchQuery | None:
        text = checked(text, "query")
        if not 1 <= k <= MOST_RESULTS:
            raise UsageError(f"k is {k}. Ask for 1 to {MOST_RESULTS} results.")
        if mode not in ("hybrid", "semantic", "bm25", "graph"):
            raise UsageError(f"There is no mode {mode!r}. Use hybrid, semantic, bm25 or graph.")
        if not self._graph.exists():
            return None
        return SearchQuery(text) if mode == "bm25" else self._memory.query(text)

    def _decided_since(self, moment: str) -> list[Change]:
        self._memory.decide()
        return facts.changes(self._graph, moment)
