"""Mending the logs of a Neo4j whose disk filled.

When a write to its log stops short, Neo4j later writes the same bytes again, behind the first ones. It recovers from
a transaction that merely breaks off, but it cannot read past that repeat, and would never start again.
"""

import os
import shutil
import time
from bisect import bisect_left
from pathlib import Path

_BLOCK = 512
"""A full disk stops a write at a multiple of this."""
_SEARCHED = 16 * 2**20
"""Several times Neo4j's largest log buffer."""
_UNIQUE = 32
"""The last bytes of a whole log are a time and a checksum, which stand nowhere else. So no commit is ever cut."""


def mend(transactions: Path, copies: Path) -> list[Path]:
    """Cut the repeat off the newest transaction and checkpoint logs of each database. The server must be stopped.

    A log is first copied whole into the folder `copies`, and is not cut if that fails. Returns the copies.
    """
    kept = []
    for database in transactions.glob("*/"):
        for pattern in ("neostore.transaction.db.*", "checkpoint.*"):
            if logs := [log for log in database.glob(pattern) if log.suffix[1:].isdecimal()]:
                log = max(logs, key=lambda log: int(log.suffix[1:]))
                if (length := _sound_length(log)) is not None:
                    kept.append(_copy(log, copies / f"{time.strftime('%Y-%m-%dT%H%M%S')}-{database.name}-{log.name}"))
                    os.truncate(log, length)
    return kept


def _copy(log: Path, copy: Path) -> Path:
    copy.parent.mkdir(exist_ok=True)
    partial = copy.with_name("partial")
    try:
        with log.open("rb") as source, partial.open("wb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
        return partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)


def _sound_length(log: Path) -> int | None:
    """Where the repeat begins, if there is one."""
    with log.open("rb") as file:
        start = file.seek(max(log.stat().st_size - _SEARCHED, 0) // _BLOCK * _BLOCK)
        data = file.read()
        ends = range(_BLOCK, len(data) - _UNIQUE + 1, _BLOCK)
        # If all that follows one place repeats earlier bytes, so does all that follows a later one.
        first = bisect_left(ends, True, key=lambda end: data[end:] in data[:end])
        is_torn = first < len(ends) and any(data[-_UNIQUE:])  # A log's header is padded with zeros.
        return start + ends[first] if is_torn else None
