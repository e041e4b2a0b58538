"""Files that survive a kill, locks that die with their holder, and plain words for a disk's faults."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kg.errors import DatabaseError

Say = Callable[[str], None]


def write_private(path: Path, text: str) -> None:
    """Replace a file whole or not at all, readable by its owner only from its first byte."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def remove_tree(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


@contextmanager
def locked(path: Path, say: Say, waiting: str) -> Iterator[None]:
    """Hold a lock between processes. If another holds it, say so and wait."""
    from filelock import FileLock, Timeout  # It imports asyncio, which finding a running server does not need.

    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def require_space(folder: Path, megabytes: int) -> None:
    free = shutil.disk_usage(folder).free // 2**20
    if free < megabytes:
        raise DatabaseError(
            f"The disk that holds {folder} is full: {free} MB are free and Neo4j needs {megabytes}. Free some space."
        )


@contextmanager
def explained(folder: Path, variable: str) -> Iterator[None]:
    """Report a failure to use `folder`, naming the setting that moves it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DatabaseError(f"The disk that holds {folder} is full. Free some space.") from error
        raise DatabaseError(
            f"Cannot use {error.filename or folder}: {error.strerror or error}. "
            f"Make {folder} a folder that you can write to, or set {variable} to one."
        ) from error
