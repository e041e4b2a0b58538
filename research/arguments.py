"""What callers pass to the API, checked and put into the form that is used inside."""

import os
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


def page_addresses(urls: Sequence[str]) -> dict[str, str]:
    """Each URL as it was typed, by the form in which it may be stored."""
    if not urls:
        return {}
    from research.sources.uris import without_secrets

    for url in urls:
        if "://" not in url or url.lower().startswith("file:"):
            shown = without_secrets(url if "//" in url else f"//{url}").removeprefix("//")
            raise UsageError(f"{shown!r} is not a web address. Begin it with https://, or give a file with --docs.")
    return {without_secrets(url.strip()): url.strip() for url in urls}


def destination(path: str | Path | None, *, folder: bool) -> str | None:
    if path is None:
        return None
    full = Path(path).expanduser().absolute()
    if full.exists() and full.is_dir() != folder:
        raise UsageError(f"{path} is {'a file' if folder else 'a folder'}. Name {'a folder' if folder else 'a file'}.")
    # Found out now, it costs no research.
    nearest = next(place for place in (full, *full.parents) if place.exists())
    if (nearest != full and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
        raise UsageError(f"{path} cannot be written, because of {nearest}. Choose another place.")
    return str(full)


def checked_rounds(given: int | None) -> int | None:
    if given is not None and given < 1:
        raise UsageError(f"--max-rounds is {given}. Allow at least 1.")
    return given


def checked_budget(given: float | None, default: float) -> float:
    if given is not None and not 0 <= given < float("inf"):
        raise UsageError(f"--budget is {given}. Give an amount in US dollars, such as 2.50.")
    return default if given is None else given
