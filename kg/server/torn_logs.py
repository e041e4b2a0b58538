"""Mending the logs of a Neo4j whose disk filled.

When a write to its log stops short, Neo4j later writes the same bytes again, behind the first ones. It recovers from
a transaction that merely breaks off, but it cannot read past that repeat, and would never start again.
"""

from bisect import bisect_left
from pathlib import Path

_BLOCK = 512
"""A full disk stops a write at a multiple of this."""
_SEARCHED = 16 * 2**20
"""Several times Neo4j's largest log buffer."""
_UNIQUE = 32
"""The last bytes of a whole log are a time and a checksum, which stand nowhere else. So no commit is ever cut."""


def mend(transactions: Path) -> None:
    """Cut the repeat off the newest transaction and checkpoint logs of each database. The server must be stopped."""
    for database in transactions.glob("*/"):
        for pattern in ("neostore.transaction.db.*", "checkpoint.*"):
            if logs := [log for log in database.glob(pattern) if log.suffix[1:].isdecimal()]:
                _cut_repeat(max(logs, key=lambda log: int(log.suffix[1:])))


def _cut_repeat(log: Path) -> None:
    with log.open("r+b") as file:
        start = file.seek(max(log.stat().st_size - _SEARCHED, 0) // _BLOCK * _BLOCK)
        data = file.read()
        ends = range(_BLOCK, len(data) - _UNIQUE + 1, _BLOCK)
        # If all that follows one place repeats earlier bytes, so does all that follows a later one.
        first = bisect_left(ends, True, key=lambda end: data[end:] in data[:end])
        if first < len(ends) and any(data[-_UNIQUE:]):  # A log's header is padded with zeros.
            file.truncate(start + ends[first])
