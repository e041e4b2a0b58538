"""An input that was left out, and why."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kg.errors import DocumentError
from research.documents.charsets import one_line


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


def skip(path: Path, reason: str | OSError, *, line: int | None = None) -> Skipped:
    if isinstance(reason, OSError):
        missing = isinstance(reason, FileNotFoundError)
        reason = (
            "There is no such file or folder." if missing else f"It could not be read: {reason.strerror or reason}."
        )
    return Skipped(printable_path(path), one_line(f"Line {line}: {reason}" if line else reason))


def printable_path(path: Path) -> str:
    """A path that can be stored and shown even when its name is not text."""
    text = str(path)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\xa0\u3000\u202f" else "\ufffd" for c in text)
    )


@contextmanager
def named_failure(kind: str) -> Iterator[None]:
    """Parsers raise errors of every type on a damaged file, and one file must not end the reading of a folder."""
    try:
        yield
    except (DocumentError, ImportError):
        raise
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}")[:120]
        raise DocumentError(
            f"The {kind} file is truncated or damaged ({cause}): save it again, or get another copy."
        ) from error
