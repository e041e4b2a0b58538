"""Which files an assistant may have read."""

import os
from collections.abc import Sequence
from pathlib import Path

from kg.errors import UsageError
from research.documents import Skipped, find_files
from research.documents.folders import OUT_OF_BOUNDS, is_within


class Folders:
    """The folders that the user named at the start."""

    def __init__(self, named: Sequence[Path]) -> None:
        self._roots = [Path(os.path.realpath(_expanded(folder))) for folder in named]
        for root in self._roots:
            if not root.is_dir():
                raise UsageError(f"--allow names {root}, which is no folder. Check the path.")

    @property
    def rule(self) -> str:
        if not self._roots:
            return "No files can be read: the user must start `knowhen mcp` with --allow FOLDER."
        listed = ", ".join(map(str, self._roots))
        return f"Only files below {listed} can be read, and no hidden ones. A relative path starts at {self._roots[0]}."

    def readable(self, typed: Sequence[str]) -> tuple[list[Path], list[Skipped]]:
        """Paths that the engine may read in full, and what was left out of them.

        The engine follows links, so a folder with one that leads out is replaced by its other documents.
        """
        paths: list[Path] = []
        left_out: list[Skipped] = []
        for path in map(self._checked, typed):
            found = list(find_files([path], self._roots))
            skipped = [one for one in found if isinstance(one, Skipped)]
            if any(one.reason == OUT_OF_BOUNDS for one in skipped):
                paths += [one for one in found if isinstance(one, Path)]
                left_out += skipped
            else:
                paths.append(path)
        return paths, left_out

    def _checked(self, typed: str) -> Path:
        """The refusal is the same whether or not the path exists."""
        if self._roots and typed.strip() and "\0" not in typed:
            path = Path(os.path.realpath(self._roots[0] / _expanded(typed)))
            if is_within(path, self._roots):
                return path
        raise UsageError(f"{typed!r} is out of bounds. {self.rule}")


def _expanded(path: str | Path) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path's own raises for a name such as "~draft.md".)
