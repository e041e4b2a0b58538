"""Writing reports without replacing anything of the user's.

A file may be replaced only if it is empty or just as knowhen wrote it. The home keeps a digest of all that it wrote.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from kg.errors import UsageError
from kg.trail import Action
from research.own_output import FOLDER_PAGES


def write(path: Path, text: str) -> None:
    """A reader never sees half a file, and a failed write leaves the old one."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def folder_files(folder: str | Path | None) -> list[Path]:
    return [Path(folder, f"{name}.md") for name in ("report", *FOLDER_PAGES)] if folder else []


class Outputs:
    def __init__(self, home: Path, say: Callable[[str], None]) -> None:
        self._digests, self._say = home / "written", say
        self._told: set[Path] = set()

    def check(self, paths: Iterable[Path], inputs: Sequence[str] = ()) -> None:
        """Refuse, before any work is done, the files that could not be written in the end."""
        for path in paths:
            if not self._is_free(path):
                is_input = any(path.resolve().is_relative_to(one) for one in inputs)
                raise UsageError(
                    f"{path} {'is among the documents given, and ' * is_input}is not a report as knowhen left it, "
                    "so it will not be replaced. Name another file, or move that one away."
                )

    def place(self, path: Path) -> Path:
        """The path itself, or if that holds the user's work, a name beside it."""
        names = (f"{path.stem}.new{number if number > 1 else ''}{path.suffix}" for number in count(1))
        return path if self._is_free(path) else next(filter(self._is_free, map(path.with_name, names)))

    def write(self, path: Path, text: str) -> Path:
        """Returns where it was written; see `place`."""
        if (free := self.place(path)) != path and path not in self._told:
            self._told.add(path)
            self._say(f"{path} was edited, so it is left as it is. The new version is {free.name}, beside it.")
        self._note(text.encode(errors="replace"))
        write(free, text)
        return free

    def adopt(self, actions: Iterable[Action]) -> None:
        """Count a file as unedited if its time falls within a session's own write, though this home has no digest."""
        for action in actions:
            if (action.kind, action.outcome) == ("write", "done"):
                began, target = datetime.fromisoformat(action.started_at).timestamp(), Path(action.target)
                for path in filter(Path.is_file, folder_files(target) if target.is_dir() else [target]):
                    if began <= path.stat().st_mtime <= began + action.seconds + 0.001 and not self._is_free(path):
                        self._note(path.read_bytes())

    def _is_free(self, path: Path) -> bool:
        if not path.is_file():
            return not path.is_dir()
        return path.stat().st_size == 0 or self._digest(path.read_bytes()).exists()

    def _note(self, content: bytes) -> None:
        self._digests.mkdir(parents=True, exist_ok=True)
        self._digest(content).touch()

    def _digest(self, content: bytes) -> Path:
        return self._digests / hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]
