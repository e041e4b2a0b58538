"""Git: the date of a file's last commit, and its revisions as dated documents."""

import hashlib
import io
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from kg.errors import DocumentError, UsageError
from kg.records import DateOrigin, Document
from research.documents import limits
from research.documents.charsets import one_line
from research.documents.files import Skipped, is_named_as_document, printable_path, skip
from research.documents.readers import read_content

# A repository's own settings must start no program, and a partial clone must fetch nothing.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "-c", "diff.relative=false")
_LOG = "log --first-parent -m --root --raw -z --no-abbrev --no-show-signature --no-ext-diff --no-textconv --no-color"


@dataclass(frozen=True, slots=True)
class Revision:
    """What one commit did to one file."""

    commit: str
    when: datetime
    path: Path
    blob: str | None
    """None when the commit deleted the file."""
    renamed_from: Path | None
    is_edit: bool


def repository_of(path: Path) -> Path | None:
    """The top folder of the work tree that a resolved path is in."""
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


class Repository:
    """A git repository. Its methods raise DocumentError when git is missing or refuses."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._searched = 0
        self._last_edits: dict[Path, Revision] = {}

    def last_edit(self, file: Path) -> datetime | None:
        """When a file's content was last committed.

        None if it is untracked or has uncommitted edits, or if a shallow clone lacks that commit.
        """
        # Most files were edited lately, and the whole log of a large repository takes minutes.
        while file not in self._last_edits and file in self._tracked and self._searched < self._commits:
            self._searched = max(200, 10 * self._searched)
            found = self.revisions("-M100%", f"-n{self._searched}")
            self._last_edits = {path: changes[0] for path, changes in found.items()}
        if (edit := self._last_edits.get(file)) is None or edit.commit in self.cut_off:
            return None
        data = file.read_bytes()
        algorithm = "sha1" if len(edit.blob or "") == 40 else "sha256"
        blobs = (b"blob %d\0%s" % (len(form), form) for form in (data, data.replace(b"\r\n", b"\n")))
        return edit.when if any(hashlib.new(algorithm, blob).hexdigest() == edit.blob for blob in blobs) else None

    def revisions(self, *options: str) -> dict[Path, list[Revision]]:
        """By each file's latest name, the commits that changed its content, newest first. Renames are followed."""
        found: dict[Path, list[Revision]] = {}
        names: dict[Path, Path | None] = {}
        for change in self._changes(options):
            latest = names.get(change.path, change.path)
            if change.renamed_from:  # What had the new name before was another file.
                names[change.path], names[change.renamed_from] = None, latest
            if latest and change.is_edit:
                found.setdefault(latest, []).append(change)
        return found

    def size(self, blob: str) -> int:
        return int(self._run("cat-file", "-s", blob))

    def content(self, blob: str) -> bytes:
        return self._run("cat-file", "blob", blob)

    @cached_property
    def cut_off(self) -> set[str]:
        """The first commits of a shallow clone, which seem to have written every file."""
        shallow = self.root / os.fsdecode(self._run("rev-parse", "--git-path", "shallow").strip())
        return set(shallow.read_text().split()) if shallow.exists() else set()

    @cached_property
    def _tracked(self) -> set[Path]:
        return {self.root / os.fsdecode(name) for name in self._run("ls-files", "-z").split(b"\0")}

    @cached_property
    def _commits(self) -> int:
        return int(self._run("rev-list", "--count", "--first-parent", "--ignore-missing", "HEAD", "--"))

    def _changes(self, options: Sequence[str]) -> Iterator[Revision]:
        """The revisions along the main line of the current branch. A side branch's edits count from its merge."""
        if not self._commits:
            return
        fields = iter(self._run(*_LOG.split(), "-M", "--format=%H %aI", *options).split(b"\0"))
        commit, when = "", datetime.min
        for field in fields:
            match field.decode().split():
                case [commit, day]:
                    when = datetime.fromisoformat(day)
                case [_, mode, old, new, status]:
                    paths = [self.root / os.fsdecode(next(fields)) for _ in range(1 + (status[0] == "R"))]
                    blob = new if mode.startswith("100") else None  # Neither a link nor a submodule.
                    yield Revision(commit, when, paths[-1], blob, paths[0] if paths[1:] else None, old != new)

    def _run(self, *arguments: str) -> bytes:
        own = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
        try:
            done = subprocess.run(
                [*_GIT, *arguments], cwd=self.root, env=own, stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError as error:
            raise DocumentError(f"git could not be run ({error.strerror}): install it.") from error
        if done.returncode:
            raise DocumentError(f"git failed: {one_line(done.stderr.decode(errors='replace'))[:300]}")
        return done.stdout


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


class FileHistory:
    """The committed revisions of some files and folders, among them those of files that were deleted since."""

    def __init__(self, paths: Sequence[Path], files: Sequence[Path]) -> None:
        """`files` are the documents that `paths` hold today."""
        roots: dict[Path, list[Path]] = {}
        for path in paths:
            if (root := repository_of(path.resolve())) is None:
                raise UsageError(f"{path} is in no git repository, so it has no history. Add it without --history.")
            roots.setdefault(root, []).append(path.resolve())
        present = {file.resolve() for file in files}
        self.files: dict[Path, tuple[Repository, list[Revision]]] = {}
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
        latest: dict[str, Document] = {}
        when = changes[0].when
        for change in changes:
            when = max(when, change.when)  # A commit that was written earlier and applied later counts from then.
            found = list(_revision(repository, change, file))
            for one in found:
                if isinstance(one, Skipped):
                    yield replace(one, reason=f"In commit {change.commit[:8]}: {one.reason}")
                elif one.uri not in latest or latest[one.uri].input_hash != one.input_hash:
                    latest[one.uri] = one
                    yield _dated(one, when, "history") if _follows_file(one, file) else one
            if not any(isinstance(one, Skipped) for one in found):
                for uri in latest.keys() - {one.uri for one in found if isinstance(one, Document)}:
                    if _follows_file(gone := latest.pop(uri), file):
                        yield _dated(replace(gone, passages=(), input_hash=change.commit, remarks=()), when, "history")


def _held(path: Path, file: Path) -> bool:
    return path == file or (file.is_relative_to(path) and is_named_as_document(file.relative_to(path)))


def _revision(repository: Repository, change: Revision, file: Path) -> Iterator[Document | Skipped]:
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
    """Whether the document is the whole file. A record within it, such as a message, keeps the date that it states."""
    return document.uri == file.as_uri()


def _dated(document: Document, when: datetime, origin: DateOrigin) -> Document:
    moment = when.astimezone(UTC).isoformat()[:19]
    return replace(document, published=when.date().isoformat(), published_at=moment, dated_by=origin)
