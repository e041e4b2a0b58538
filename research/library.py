"""The user's own files and URLs, as documents."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kg import sources
from kg.errors import DocumentError, SourceError, UsageError
from kg.records import Document
from research.documents import Skipped, find_files, read_file
from research.memory import Intake, Memory
from research.progress import Progress
from research.tracking import Tracker

_COARSEST_CLOCK = 2.0
"""Seconds between the file times that FAT can tell apart."""


def is_url(item: str | Path) -> bool:
    return isinstance(item, str) and item.lower().startswith(("http://", "https://"))


def from_files(
    paths: Sequence[Path], tracker: Tracker, skipped: list[Skipped], progress: Progress
) -> Iterator[Document]:
    """What can be read; the rest is appended to `skipped`."""
    yield from _documents(tracker.sift(find_files(paths)), skipped, progress)


def store_changed(memory: Memory, path: Path, skipped: list[Skipped], progress: Progress) -> Intake:
    """Store the documents of a file or folder, without opening the files that are as they were last time."""
    tracker = Tracker(memory.graph, [path], skipped, progress.say)
    files = tracker.sift(find_files([path]))
    uris = {file: tracker.uri_of(file) for file in files if isinstance(file, Path)}
    stamps = {uri: stamp for file, uri in uris.items() if (stamp := _stamp(file))}
    same = sources.stamped(memory.graph, stamps)
    changed = [file for file in files if isinstance(file, Skipped) or uris[file] not in same]
    intake = memory.store(tracker.follow(_documents(changed, skipped, progress)))
    sources.stamp(memory.graph, {uri: stamp for uri, stamp in stamps.items() if uri in intake.uris})
    intake.include(Intake(unchanged=len(same), uris=dict.fromkeys(same)))
    tracker.finish(intake.uris)
    return intake


def _stamp(file: Path) -> str | None:
    """What any write to the file would change. None if it is so new that a coarse clock could hide the next one."""
    try:
        status = file.stat()
    except OSError:
        return None
    settled = time.time() - status.st_mtime > _COARSEST_CLOCK
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if settled else None


def _documents(files: Sequence[Path | Skipped], skipped: list[Skipped], progress: Progress) -> Iterator[Document]:
    with progress.bar("Storing documents", len(files) if len(files) > 1 else None) as advance:
        for file in files:
            for found in [file] if isinstance(file, Skipped) else read_file(file):
                if isinstance(found, Skipped):
                    skipped.append(found)
                else:
                    yield found
            advance(1)


def from_urls(urls: Iterable[str], skipped: list[Skipped], fetch: Callable[[str], Document]) -> Iterator[Document]:
    for url in urls:
        from research.sources.uris import without_secrets  # It brings in httpx, which files do not need.

        try:
            yield fetch(url)
        except (SourceError, DocumentError) as error:
            skipped.append(Skipped(without_secrets(url), str(error)))


def relabelled(documents: Iterable[Document], uri: str | None, published: str | None) -> Iterator[Document]:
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
