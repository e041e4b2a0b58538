"""Which files of a folder are documents."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from research.documents.charsets import is_binary
from research.documents.formats import SUFFIXES, UNREAD_SUFFIXES, suffix_of
from research.documents.skipped import Skipped, skip

_TOOL_FOLDERS = frozenset("node_modules __pycache__ __MACOSX site-packages".split())
_TOOL_FILES = frozenset(
    """makefile dockerfile containerfile gemfile rakefile procfile jenkinsfile vagrantfile justfile pipfile codeowners
    license licence copying license.txt license.md cmakelists.txt requirements.txt robots.txt""".split()
)

OUT_OF_BOUNDS = "It is hidden, or outside the folders that may be read."


def is_within(path: Path, folders: Sequence[Path]) -> bool:
    """Whether a path, with its links and `..` followed, is below one of these resolved folders and not hidden there."""
    real = Path(os.path.realpath(path))
    return any(
        real.is_relative_to(folder) and not any(part.startswith(".") for part in real.relative_to(folder).parts)
        for folder in folders
    )


def find_files(paths: Iterable[Path], within: Sequence[Path] | None = None) -> Iterator[Path | Skipped]:
    """The files named, and the documents in the folders named, each once and in a stable order.

    Inside a folder, whatever is hidden or plainly no document is passed over in silence. Given `within`,
    whatever leads out of those folders is skipped unopened.
    """
    seen: set[str] = set()
    for root in paths:
        pending = [root]
        while pending:
            path = pending.pop()
            named = path is root
            if within is not None and not is_within(path, within):
                yield skip(path, OUT_OF_BOUNDS)
                continue
            try:
                is_folder = stat.S_ISDIR(path.stat().st_mode)
                real = os.path.realpath(path)
                if real in seen or not (named or (_is_wanted_folder(path) if is_folder else _is_document(path))):
                    continue
                seen.add(real)
                if is_folder:
                    pending += sorted(_entries(path), key=lambda entry: entry.name, reverse=True)
                else:
                    yield path
            except OSError as error:
                if named or not path.is_symlink() or suffix_of(path.name) in SUFFIXES:
                    yield skip(path, error)


def _entries(folder: Path) -> Iterator[Path]:
    """What a folder holds, less what is hidden, Word's lock files, and links that lead back up."""
    real = folder.resolve()
    for entry in folder.iterdir():
        leads_up = entry.is_symlink() and real.is_relative_to(os.path.realpath(entry))
        if not entry.name.startswith((".", "~$")) and not leads_up:
            yield entry


def _is_wanted_folder(path: Path) -> bool:
    is_page_assets = (
        path.name.endswith("_files") and path.with_name(f"{path.name.removesuffix('_files')}.html").exists()
    )
    return path.name not in _TOOL_FOLDERS and not is_page_assets and not (path / "pyvenv.cfg").exists()


def _is_document(path: Path) -> bool:
    suffix = suffix_of(path.name)
    if not path.is_file() or path.name.lower() in _TOOL_FILES or path.name.endswith("~"):
        return False
    if suffix in SUFFIXES or suffix in UNREAD_SUFFIXES:
        return True
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"%PDF-"):
        return suffix != ".ai"
    if suffix == ".json":
        return b'"uri"' in head and b'"text"' in head and head.startswith(b'{"')
    has_type = suffix[1:2].isalpha() and " " not in suffix  # "2305.12345" and "Dr. Who" name no type.
    return not has_type and bool(head.strip()) and not head.startswith(b"#!") and not is_binary(head)
