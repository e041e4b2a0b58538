"""Files under git: dated by their last commit, or read in every revision."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from kg.errors import DocumentError, UsageError
from kg.records import DateOrigin, Document
from research.documents import limits
from research.documents.folders import is_named_as_document
from research.documents.git import Change, Repository, repository_of
from research.documents.readers import read_content
from research.documents.skipped import Skipped, printable_path, skip


class CommitDates:
    """Dates tracked files that state no date. git is asked once for each repository, and only if one is met."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._repositories: dict[Path, Repository | None] = {}

    def dated(self, document: Document, file: Path) -> Document:
        if document.published or document.uri != (real := file.resolve()).as_uri():
            return document
        root = repository_of(real.parent)
        if root is None or (repository := self._repositories.setdefault(root, Repository(root))) is None:
            return document
        try:
            when = repository.last_edit(real)
        except (DocumentError, OSError) as error:
            self._say(f"No dates were taken from the repository {printable_path(root)}. {error}")
            self._repositories[root] = when = None
        return _dated(document, when, "git") if when else document


class History:
    """The committed revisions of some files and folders, among them those of files that were deleted since."""

    def __init__(self, paths: Sequence[Path], files: Sequence[Path]) -> None:
        """`files` are the documents that `paths` hold today."""
        roots: dict[Path, list[Path]] = {}
        for path in paths:
            if (root := repository_of(path.resolve())) is None:
                raise UsageError(f"{path} is in no git repository, so it has no history. Add it without --history.")
            roots.setdefault(root, []).append(path.resolve())
        present = {file.resolve() for file in files}
        self.files: dict[Path, tuple[Repository, list[Change]]] = {}
        self.shallow: list[Path] = []
        for root, named in roots.items():
            repository = Repository(root)
            self.shallow += [root] * bool(repository.cut_off)
            for file, changes in repository.revisions().items():
                is_deleted = changes[0].blob is None and not file.exists()
                if file in present or (is_deleted and any(_held(path, file) for path in named)):
                    self.files[file] = repository, changes[::-1]

    def read(self, file: Path) -> Iterator[Document | Skipped]:
        """Oldest first. A revision that deletes or empties a document gives one with no passages."""
        repository, changes = self.files[file]
        standing: dict[str, Document] = {}
        when = changes[0].when
        for change in changes:
            when = max(when, change.when)  # A commit that was written earlier and applied later counts from then.
            found = list(_revision(repository, change, file))
            for one in found:
                if isinstance(one, Skipped):
                    yield replace(one, reason=f"In commit {change.commit[:8]}: {one.reason}")
                elif one.uri not in standing or standing[one.uri].input_hash != one.input_hash:
                    standing[one.uri] = one
                    yield _dated(one, when, "history") if _follows_file(one, file) else one
            if not any(isinstance(one, Skipped) for one in found):
                for uri in standing.keys() - {one.uri for one in found if isinstance(one, Document)}:
                    if _follows_file(gone := standing.pop(uri), file):
                        yield _dated(replace(gone, passages=(), input_hash=change.commit, remarks=()), when, "history")


def _held(path: Path, file: Path) -> bool:
    return path == file or (file.is_relative_to(path) and is_named_as_document(file.relative_to(path)))


def _revision(repository: Repository, change: Change, file: Path) -> Iterator[Document | Skipped]:
    if change.blob is None:
        return
    try:
        limits.check_size(repository.size(change.blob), limits.FILE_BYTES, "The file")
        data = repository.content(change.blob)
    except DocumentError as error:
        yield skip(file, str(error))
        return
    if data.strip():
        yield from read_content(io.BytesIO(data), len(data), file, change.path.name)


def _follows_file(document: Document, file: Path) -> bool:
    """A record, such as a bibliography's entry or a message, keeps the date that it states."""
    return document.uri == file.as_uri()


def _dated(document: Document, when: datetime, origin: DateOrigin) -> Document:
    moment = when.astimezone(UTC).isoformat()[:19]
    return replace(document, published=when.date().isoformat(), published_at=moment, dated_by=origin)
