"""What callers pass to the API, checked and put into the form that is used inside."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.text.dates import parse_date, parse_moment, stamp
from research.presentation import harmless

Paths = Sequence[str | Path] | str | Path
Day = str | date | None
Moment = str | datetime | None

LONGEST_QUESTION = 20_000
MOST_RESULTS = 1000


def when_of(as_of: Day, known_at: Moment = None) -> When:
    day = None if as_of is None else parse_date(str(as_of))
    return When(day, None if known_at is None else stamp(parse_moment(str(known_at))))


def checked(text: str, what: str) -> str:
    """A question, claim or reason as it will be used and stored."""
    if not harmless(text, " ").strip():
        raise UsageError(f"The {what} is empty. Give it in quotes.")
    if len(text) > LONGEST_QUESTION:
        raise UsageError(f"The {what} has {len(text):,} characters, and the limit is {LONGEST_QUESTION:,}. Shorten it.")
    return " ".join(harmless(text.encode(errors="replace").decode(), " ").split())


def existing(paths: Paths) -> tuple[str, ...]:
    """The files and folders of `--docs`, as absolute paths."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    for path in paths:
        if not Path(path).expanduser().exists():
            if str(path).lower().startswith(("http:/", "https:/")):
                raise UsageError("--docs takes files and folders. Give a page with --url.")
            raise UsageError(f"There is no file or folder {path}. Check the path.")
    return tuple(str(Path(path).expanduser().resolve()) for path in paths)


def is_question(text: str) -> bool:
    return text.endswith(("?", "？")) or text.split()[0].lower() in ("who", "what", "which", "when", "where", "how")
