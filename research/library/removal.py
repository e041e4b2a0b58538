"""Taking things out of the graph.

`retract` keeps the history. `forget` and `drop` delete documents and graphs, with the files in the home that hold
their text, and `purge` removes what lingers of those in Neo4j's own files.
"""

import gzip
import json
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from kg.belief import settle
from kg.belief.beliefs import When
from kg.connection import connect
from kg.errors import DatabaseError, NotFoundError, UsageError
from kg.graph import Graph
from kg.journal import sessions
from kg.store import facts, forgetting, slots, sources
from kg.store.facts import Change
from kg.text.words import words
from research.answers import upkeep
from research.answers.filler import Filler
from research.ingest import Memory
from research.resources import Resources

_SHORTEST_QUOTE = 4
"""Words. Fewer may stand in another report by chance."""


@dataclass(frozen=True)
class Forgotten:
    """What `forget` removed, or would remove."""

    sources: tuple[str, ...]
    passages: int
    facts: int
    """Those that no other source states."""
    shared_facts: int
    """Those that stay on the word of other sources."""
    questions: tuple[str, ...]
    """The slots that go, since their questions may have been learnt from the sources."""
    sessions: dict[str, str]
    """The question of each session whose report quotes the sources, by id."""
    replies: int
    cached_pages: bool
    """Whether the cache of web pages is emptied. It does not know which page is which."""
    files: tuple[Path, ...]
    """Reports and backups in the home."""
    left: tuple[Path, ...]
    """The user's own files, which stay: the documents, and reports outside the home that quote them."""


def retract(memory: Memory, target: str, reason: str) -> list[Change]:
    """Retract the sources, or else the fact, that go by this name. Returns the beliefs that changed."""
    graph = memory.graph
    uris = sources.named(graph, sources.identity(graph, target)) if graph.exists() else []
    try:
        fact = None if uris else facts.resolve(graph, target)
    except NotFoundError:
        raise NotFoundError(
            f"No source or fact goes by {target!r}. `knowhen sources` and `knowhen facts` list them."
        ) from None
    began = graph.clock()
    for uri in uris:
        settle.retract_source(graph, uri, reason)
    if fact:
        settle.retract_fact(graph, fact, reason)
    for slot in slots.resting_on(graph, uris):
        Filler(memory).judge(slot, When())
    memory.decide()
    return facts.changes(graph, began)


def forget(resources: Resources, targets: list[str], *, dry_run: bool) -> Forgotten:
    graph = resources.graph
    found = {target: forgetting.named(graph, target) if graph.exists() else [] for target in targets}
    if unknown := [target for target, uris in found.items() if not uris]:
        if graph.exists() and not dry_run:
            _work_out_again(resources)  # This may be the rerun of a command that was killed near its end.
        raise NotFoundError(f"No source goes by {unknown[0]!r}, so nothing was removed. `knowhen sources` lists them.")
    uris = sorted({uri for some in found.values() for uri in some})
    if not dry_run:
        graph.migrate()  # Now, since the backup that it may take must go as well.
    removal = forgetting.find(graph, uris)
    places = sources.places(graph, uris)
    told = Forgotten(
        sources=tuple(places.get(uri, uri) for uri in uris),
        passages=len(removal.passages),
        facts=len(removal.facts),
        shared_facts=len(removal.shared),
        questions=tuple(sorted(removal.slots.values())),
        sessions=removal.sessions,
        replies=removal.replies,
        cached_pages=removal.fetched,
        files=(*_reports(resources, removal), *_backups(resources, uris)),
        left=_left(graph, removal),
    )
    if not dry_run:
        # Files go first: once the graph has forgotten, a rerun could no longer find them.
        for file in told.files:
            file.unlink(missing_ok=True)
        for folder in _folders(resources, removal):
            shutil.rmtree(folder)
        if told.cached_pages:
            for page in (resources.settings.cache / "replies").glob("*"):
                page.unlink(missing_ok=True)
        forgetting.remove(graph, uris)
        _work_out_again(resources)
    return told


def _work_out_again(resources: Resources) -> None:
    """Slots come first: until they are judged again, their values lack the links that went."""
    memory = resources.memory
    upkeep.catch_up(memory, resources.progress, local=False)
    memory.decide()
    for one in slots.by_id(memory.graph, [slot.id for slot in slots.listing(memory.graph, watched=True)]):
        if not one.filled_at:
            Filler(memory).fill(one.slot, When())


def drop(resources: Resources, name: str) -> None:
    ours = resources.graph
    graph = ours if name == ours.name else Graph(ours.driver, name, ours.embedder, ours.database)
    # `Graph` has checked the name, so it cannot lead out of the home.
    folders = [one for one in (resources.reports_of(name), resources.backups_of(name)) if one.exists()]
    try:
        graph.drop()
    except NotFoundError:
        if not folders:  # Otherwise an earlier drop left them.
            raise
    for folder in folders:
        shutil.rmtree(folder)


def purge(resources: Resources) -> None:
    """Move the managed server's graphs to a new store, and delete the old one with all that lingers in its files."""
    server, ours, progress = resources.server, resources.graph, resources.progress
    with server.successor(progress.say) as successor, ExitStack() as held:
        for one in ours.neighbours():
            if not one.format:
                raise UsageError(f"The graph {one.name!r} is half dropped. Run `knowhen graphs drop {one.name}` first.")
        with connect(successor.start(progress.say)) as new:
            graphs = [Graph(ours.driver, one.name, one.embedder).even_half_imported() for one in ours.neighbours()]
            # Writers wait from here on, and then fail with the old server: none can commit what the copy lacks.
            for graph in graphs:
                held.enter_context(graph.standstill())
            with progress.bar("Copying", forgetting.database_size(ours.driver)) as advance:
                forgetting.copy_database(ours.driver, new, advance)
        server.replace_store(successor, progress.say)
        with suppress(DatabaseError):  # The locks ended with the old server.
            held.close()


def _reports(resources: Resources, removal: forgetting.Removal) -> list[Path]:
    """Those of the sessions that go, and any other that cites one of the facts, such as an edited earlier version."""
    files = sorted(file for file in resources.reports_of(resources.graph.name).glob("*") if file.is_file())
    plots = [file for folder in _folders(resources, removal) for file in sorted(folder.iterdir())]
    cited = {id[:8] for id in removal.facts}
    going = facts.by_id(resources.graph, sorted(removal.facts), When()) if files else []
    said = {" ".join(words(one.quote)) for fact in going for one in fact.evidence}
    said = {quote for quote in said if quote.count(" ") >= _SHORTEST_QUOTE - 1}

    def quotes(file: Path) -> bool:
        text = file.read_text(encoding="utf-8", errors="replace")
        plain = " ".join(words(text))
        is_cited = any(f"fact {id}" in text for id in cited) or any(quote in plain for quote in said)
        return is_cited or removal.traces.is_addressed(text)

    return [*(file for file in files if file.name.startswith(tuple(removal.sessions)) or quotes(file)), *plots]


def _folders(resources: Resources, removal: forgetting.Removal) -> list[Path]:
    """Those that hold the plots and patches of the sessions that go."""
    reports = resources.reports_of(resources.graph.name)
    return [folder for id in removal.sessions for folder in reports.glob(f"*{id}*") if folder.is_dir()]


def _backups(resources: Resources, uris: list[str]) -> list[Path]:
    marks = {f'"uri":{json.dumps(uri, ensure_ascii=False)},'.encode() for uri in uris}

    def holds(backup: Path) -> bool:
        with gzip.open(backup) as lines:
            return any(mark in line for line in lines if line.startswith(b'{"type":"source"') for mark in marks)

    folder = resources.backups_of(resources.graph.name)
    return [*filter(holds, sorted(folder.glob("*.jsonl.gz"))), *folder.glob(".*.part")]


def _left(graph: Graph, removal: forgetting.Removal) -> tuple[Path, ...]:
    options = [json.loads(one.options) for one in sessions(graph) if one.id in removal.sessions]
    reports = [Path(path) for one in options for path in (one.get("out"), one.get("out_dir")) if path]
    return tuple(path for path in dict.fromkeys([*map(Path, sorted(removal.paths)), *reports]) if path.exists())
