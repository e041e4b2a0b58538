"""The user's own files and URLs, as documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kg.errors import DocumentError, SourceError, UsageError
from kg.records import Document
from research.documents import Skipped, find_files, read_file
from research.progress import Progress


def is_url(item: str | Path) -> bool:
    return isinstance(item, str) and item.lower().startswith(("http://", "https://"))


def from_files(paths: Sequence[Path], skipped: list[Skipped], progress: Progress) -> Iterator[Document]:
    """What can be read; the rest is appended to `skipped`."""
    files = list(find_files(paths))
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
    return (replace(document, published=published or document.published) for document in documents)
