"""Taking in the user's own files and URLs: `add` stores and reads them, and `store_changed` stores `--docs`."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kg.belief import settle
from kg.errors import DocumentError, SourceError, UsageError
from kg.records import Document
from kg.store import passages, sources
from research.answers import upkeep
from research.documents import Skipped, find_files, read_file
from research.documents.files import has_ocr, kind_of, printable_path
from research.documents.history import CommitDates, FileHistory
from research.ingest import Intake, Memory
from research.library.tracking import Tracker
from research.resources import Resources
from research.types import Added
from research.ui import Progress

_KINDS_NAMED = 12
_REMARKS = 3
_COARSEST_CLOCK = 2.0
"""Seconds between the file times that FAT can tell apart."""


def is_url(item: str | Path) -> bool:
    return isinstance(item, str) and item.lower().startswith(("http://", "https://"))


@dataclass
class Tally:
    """Files by their kind, which is mostly their suffix."""

    read: Counter[str] = field(default_factory=Counter)
    passed_over: Counter[str] = field(default_factory=Counter)


def by_kind(counts: Mapping[str, int]) -> str:
    """Such as "3 .md, 1 .pdf", commonest first."""
    kinds = Counter(counts).most_common()
    rest = sum(count for _, count in kinds[_KINDS_NAMED:])
    return ", ".join([f"{count:,} {kind}" for kind, count in kinds[:_KINDS_NAMED]] + [f"{rest:,} other"] * bool(rest))


def add(
    resources: Resources,
    items: Sequence[str | Path],
    *,
    index_only: bool,
    uri: str | None,
    published: str | None,
    history: bool,
) -> Added:
    """The steps of `Knowhen.add`, in order. The arguments are that method's."""
    if history and (uri or published or any(map(is_url, items))):
        raise UsageError("--history takes its names and dates from git. Give it only files and folders.")
    memory, graph, progress = resources.memory, resources.graph, resources.progress
    watch = upkeep.Watch.before_storing(memory, progress)
    stored = _store_items(resources, items, uri, published, history)
    uris = list(stored.intake.uris)
    new = passages.of_sources(graph, uris, lacking="embedding")
    if uris:
        memory.check_language()
        memory.index(new)
    if watch:
        upkeep.catch_up(memory, progress, local=index_only)
    if uris and not index_only:
        unread = passages.of_sources(graph, uris, lacking="read_at")
        # Values first: reading marks the passages, and a command that was cut short must find them again.
        upkeep.notice(memory, unread, progress)
        memory.read(unread)
        memory.decide(uris)
    elif stored.came_or_went:
        settle.settle(graph)
    return Added(
        added=stored.intake.added,
        unchanged=stored.intake.unchanged,
        skipped=tuple(stored.skipped),
        moved=watch.update(() if index_only else new) if watch else (),
        read=dict(stored.tally.read),
        passed_over=dict(stored.tally.passed_over),
        undated=sum(not one.published for one in sources.listing(graph, uris)) if uris else 0,
    )


def memory_of(resources: Resources, paths: Sequence[str]) -> Memory:
    """For `ask --docs`: store these files and folders, and return a memory that holds only them."""
    memory, progress = resources.memory.within(()), resources.progress
    graph, skipped, uris = memory.graph, list[Skipped](), set[str]()
    for path in paths:
        uris.update(store_changed(memory, Path(path), skipped, progress).uris)
    if skipped and not uris:
        raise DocumentError(f"Nothing could be read. {skipped[0].path}: {skipped[0].reason}")
    for one in skipped:
        progress.say(f"Skipped {one.path}: {one.reason}")
    graph.set_scope({*uris, *sources.under(graph, paths)})
    memory.index_if_few(sorted(graph.scope or ()))
    upkeep.catch_up(memory, progress, local=True)
    settle.settle(resources.graph, settle.backlog(graph, graph.scope))
    return memory


class _StoredItems(NamedTuple):
    intake: Intake
    skipped: list[Skipped]
    tally: Tally
    came_or_went: bool
    """Whether a stored file was found to be deleted, or to be back."""


def _store_items(
    resources: Resources, items: Sequence[str | Path], uri: str | None, published: str | None, history: bool
) -> _StoredItems:
    """Parse and store files, folders and URLs."""

    def fetch(url: str) -> Document:
        return resources.catalogue.fetch(url, trusted=True)

    memory, progress = resources.memory, resources.progress
    paths, urls = [Path(item) for item in items if not is_url(item)], [str(item) for item in items if is_url(item)]
    skipped, tally = list[Skipped](), Tally()
    tracker = Tracker(memory.graph, paths, skipped, progress.say)
    files = tracker.sift(find_files(paths, None, tally.passed_over))
    # Another name or date makes a new version even of a file that has not changed.
    stamps = _Stamps(memory, tracker, [] if uri or published or history else files)
    tally.read.update(map(kind_of, stamps.unchanged))
    read = _documents([file for file in files if file not in stamps.unchanged], skipped, progress, tally)
    present = tracker.follow(_relabelled(chain(read, from_urls(urls, skipped, fetch, progress)), uri, published))
    past = _from_history(paths, tracker, skipped, progress) if history else ()
    intake = stamps.record(memory.store(chain(past, present)))
    return _StoredItems(intake, skipped, tally, tracker.finish(intake.uris))


def store_changed(memory: Memory, path: Path, skipped: list[Skipped], progress: Progress) -> Intake:
    """Store the documents of a file or folder. A file that has not changed since it was stored is not opened."""
    tracker = Tracker(memory.graph, [path], skipped, progress.say)
    tally = Tally()
    files = tracker.sift(find_files([path], None, tally.passed_over))
    if tally.passed_over.keys() - {"hidden"}:
        progress.say(f"Passed over in {path.name}: {by_kind(tally.passed_over)}.")
    stamps = _Stamps(memory, tracker, files)
    changed = [file for file in files if file not in stamps.unchanged]
    intake = stamps.record(memory.store(tracker.follow(_documents(changed, skipped, progress, tally))))
    tracker.finish(intake.uris)
    return intake


class _Stamps:
    """Tells which files are as they were when last stored, so that they need not be opened. A scan takes minutes."""

    def __init__(self, memory: Memory, tracker: Tracker, files: Sequence[Path | Skipped]) -> None:
        self._graph = memory.graph
        uris = {file: tracker.uri_of(file) for file in files if isinstance(file, Path)}
        self._stamps = {uri: stamp for file, uri in uris.items() if (stamp := _stamp(file))}
        same = sources.stamped(self._graph, self._stamps) if self._stamps and self._graph.exists() else set()
        self.unchanged = {file: uri for file, uri in uris.items() if uri in same}

    def record(self, intake: Intake) -> Intake:
        """Stamp the files that were just stored, and count the unchanged ones in."""
        sources.note_stamps(self._graph, {uri: stamp for uri, stamp in self._stamps.items() if uri in intake.uris})
        intake.include(Intake(unchanged=len(self.unchanged), uris=dict.fromkeys(self.unchanged.values())))
        return intake


def _from_history(
    paths: Sequence[Path], tracker: Tracker, skipped: list[Skipped], progress: Progress
) -> Iterator[Document]:
    """Each committed revision of these files and folders, under the URI of its file today."""
    history = FileHistory(paths, [file for file in tracker.sift(find_files(paths)) if isinstance(file, Path)])
    for root in history.shallow:
        progress.say(f"{root} is a shallow clone, so its history starts late. `git fetch --unshallow` gets the rest.")
    with progress.bar("Storing revisions", len(history.files)) as advance:
        for file in history.files:
            for found in history.read(file):
                if isinstance(found, Skipped):
                    skipped.append(found)
                else:
                    yield replace(found, uri=tracker.uri_of(file)) if found.uri == file.as_uri() else found
            advance(1)


def _stamp(file: Path) -> str | None:
    """What any write to the file would change. None if it is so new that a coarse clock could hide the next one."""
    try:
        status = file.stat()
    except OSError:
        return None
    settled = time.time() - status.st_mtime > _COARSEST_CLOCK
    reader = " ocr" * has_ocr()  # Once it is installed, a scan is worth reading again.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}{reader}" if settled else None


def _documents(
    files: Sequence[Path | Skipped], skipped: list[Skipped], progress: Progress, tally: Tally
) -> Iterator[Document]:
    commits = CommitDates(progress.say)
    with progress.bar("Storing documents", len(files) if len(files) > 1 else None) as advance:
        for file in files:
            if isinstance(file, Skipped):
                skipped.append(file)
                advance(1)
                continue
            read, remarks = 0, Counter[str]()
            for found in read_file(file):
                if isinstance(found, Skipped):
                    skipped.append(found)
                else:
                    read += 1
                    remarks.update(found.remarks)
                    yield commits.dated(found, file)
            if read:
                tally.read[kind_of(file)] += 1
            if remarks:
                more = [f"There are {len(remarks) - _REMARKS:,} more such remarks."] * (len(remarks) > _REMARKS)
                progress.say(" ".join([f"{printable_path(file)}:", *list(remarks)[:_REMARKS], *more]))
            advance(1)


def from_urls(
    urls: Iterable[str], skipped: list[Skipped], fetch: Callable[[str], Document], progress: Progress | None = None
) -> Iterator[Document]:
    for url in urls:
        from research.sources.uris import without_secrets  # It brings in httpx, which files do not need.

        try:
            document = fetch(url)
            if document.remarks and progress:
                progress.say(" ".join([f"{without_secrets(url)}:", *document.remarks]))
            yield document
        except (SourceError, DocumentError) as error:
            skipped.append(Skipped(without_secrets(url), str(error)))


def _relabelled(documents: Iterable[Document], uri: str | None, published: str | None) -> Iterator[Document]:
    """The documents under the URI and date that the user gave."""
    if uri is not None:
        documents = iter(documents)
        first, second = next(documents, None), next(documents, None)
        if second is not None:
            raise UsageError("--uri names one document, but several were given. Add them one at a time.")
        documents = [replace(first, uri=uri)] if first else []
    if published is None:
        return iter(documents)
    return (replace(document, published=published, published_at=None, dated_by="user") for document in documents)
