"""What the Python API takes and returns. `--json` and the MCP server give the same fields."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.records import Fact
from kg.store import sources
from kg.store.facts import Change
from kg.text.dates import parse_date, parse_moment, stamp
from research.ui import harmless

if TYPE_CHECKING:
    from research.answers.upkeep import Moved
    from research.documents import Skipped

Paths = Sequence[str | Path] | str | Path
Day = str | date | None
Moment = str | datetime | None

LONGEST_QUESTION = 20_000
MOST_RESULTS = 1000

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Added:
    added: int
    unchanged: int
    skipped: "tuple[Skipped, ...]"
    moved: "tuple[Moved, ...]" = ()
    """The watched answers that the documents changed."""
    read: dict[str, int] = field(default_factory=dict)
    passed_over: dict[str, int] = field(default_factory=dict)
    """Both count files by kind, such as ".pdf". What is passed over is hidden, or no document."""
    undated: int = 0


@dataclass(frozen=True)
class FoundPassage:
    uri: str
    title: str | None
    text: str
    score: float
    section: tuple[str, ...]
    page: int | None


@dataclass(frozen=True)
class Why:
    """A fact with its evidence, and every belief that was held about it, oldest first."""

    fact: Fact
    history: tuple[Change, ...]
    related: tuple[Fact, ...]
    """The facts that it replaced, was replaced by or is disputed by."""
    sides: int = 0
    """How many facts are in its dispute, itself included. `related` holds only some of a large one."""


@dataclass(frozen=True)
class Research:
    session: str
    stop_reason: str
    rounds: int
    report: Path
    facts: tuple[Fact, ...]
    """Those that the report cites."""
    new_facts: int
    reused_facts: int
    """Of the facts that the session found relevant, how many the graph held before it began."""
    cost_usd: float
    skipped: "tuple[Skipped, ...]"
    failures: tuple[str, ...]
    checked: dict[str, int] = field(default_factory=dict)
    """How many sentences the citation check passed, rewrote, marked and dropped."""
    dropped: dict[str, int] = field(default_factory=dict)
    """What code threw out of Claude's replies, such as "invented quotes"."""
    written: bool = True
    """False if the user refused to have the file `report` written. The graph holds the report all the same."""


@dataclass(frozen=True)
class Edit:
    """A sentence that `refresh` changed in a report."""

    kind: Literal["changed", "added", "removed"]
    before: str | None
    after: str | None
    why: str


@dataclass(frozen=True)
class Refreshed:
    session: str
    report: Path
    edits: tuple[Edit, ...]
    cost_usd: float
    skipped: "tuple[Skipped, ...]"
    failures: tuple[str, ...]
    moved: "tuple[Moved, ...]" = ()
    """The watched answers that changed."""


@dataclass(frozen=True)
class SessionSummary:
    session: str
    question: str
    started_at: str
    stop_reason: str | None
    """None if it is not finished."""
    cost_usd: float
    outdated: tuple[str, ...]
    """The facts that its report rests on that have changed their status or lost a source since."""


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


def located(method: Method) -> Method:
    """For a method of the Python API: every `uri` in its result is where that file is, or was at `known_at`."""

    @functools.wraps(method)
    def locate(self: Any, *arguments: Any, **options: Any) -> Any:
        result = method(self, *arguments, **options)
        uris = {uri for uri in _uris(result) if uri.startswith("file:")}
        known_at = options.get("known_at") and stamp(parse_moment(str(options["known_at"])))
        moved = sources.places(self._graph, uris, known_at) if uris else {}
        return _relocated(result, moved) if moved else result

    return cast(Method, locate)


def _parts(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}


def _uris(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for one in value:
            yield from _uris(one)
    elif dataclasses.is_dataclass(value):
        if isinstance(uri := getattr(value, "uri", None), str):
            yield uri
        else:
            yield from _uris([part for part in _parts(value).values() if not isinstance(part, str | None)])


def _relocated(value: Any, moved: Mapping[str, str]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_relocated(one, moved) for one in value)
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return value
    parts = _parts(value)
    if "uri" in parts:
        return dataclasses.replace(value, uri=moved.get(parts["uri"], parts["uri"]))
    return dataclasses.replace(value, **{name: _relocated(part, moved) for name, part in parts.items()})
