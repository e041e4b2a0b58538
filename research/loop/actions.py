"""Everything that the loop does outside the graph: approved first if asked, tried again if it fails, and recorded."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from kg.dates import stamp
from kg.errors import DocumentError, SourceError
from kg.journal import Journal
from kg.trail import Action
from research.progress import Progress
from research.sources.errors import BusyError, QueryRefusedError, TimedOutError
from research.user import User

T = TypeVar("T")
Kind = Literal["search", "fetch", "download", "list", "read", "write"]

ICONS: dict[str, str] = {"search": "🔍", "fetch": "🌐", "download": "📥", "list": "📂", "read": "📄", "write": "📝"}
TRIES = 3
_LONGEST_WAIT = 30.0


class DeclinedError(SourceError):
    """The user refused or skipped an action, so no other way to the same end is tried."""


class GaveUpError(SourceError):
    """An action failed, and its message says what was tried."""


@dataclass(frozen=True)
class Attempt:
    """One try at an action. A later try may have more patience, or a reworded target."""

    kind: Kind
    target: str
    provider: str | None = None
    patience: float = 1.0

    def __str__(self) -> str:
        return f"{self.kind} {self.target}" if self.provider is None else f"{self.kind} {self.provider}: {self.target}"


def line(action: Action) -> str:
    """An action as it is shown live and by `knowhen log`."""
    what = Attempt(action.kind, action.target, action.provider)
    outcome = ": ".join(filter(None, [action.outcome if action.outcome != "done" else "", action.detail]))
    cost = f", ${action.cost_usd:.4f}" if action.cost_usd else ""
    return f"{ICONS[action.kind]} {what}{f' → {outcome}' if outcome else ''} ({action.seconds:.1f} s{cost})"


class Actions:
    def __init__(
        self, journal: Journal, progress: Progress, approver: User | None, paid: Callable[[], float] = lambda: 0.0
    ) -> None:
        """`paid` gives what the calling thread has spent so far."""
        self._journal, self._progress, self._approver, self._paid = journal, progress, approver, paid
        self._asking = threading.Lock()
        self._refused: set[tuple[str, str]] = set()

    def run(
        self,
        attempt: Attempt,
        do: Callable[[Attempt], T],
        describe: Callable[[T], str] = lambda _: "",
        reword: Callable[[str], str] | None = None,
    ) -> T:
        """Do it, in up to three tries suited to the error. Raises `DeclinedError` or `GaveUpError`."""
        tried: list[str] = []
        self._approve(attempt)
        while True:
            try:
                return self._once(attempt, do, describe)
            except (SourceError, DocumentError, OSError) as error:
                choice = self._ask_after(attempt, error)
                if choice == "retry":
                    continue
                mended = _mend(attempt, error, reword) if len(tried) + 1 < TRIES else None
                if mended is None:
                    also = f" Also tried: {', '.join(tried)}." if tried else ""
                    raise GaveUpError(f"Could not {attempt}. {error}{also}") from error
                if mended[0].target != attempt.target:
                    self._approve(mended[0])
                attempt = mended[0]
                tried.append(mended[1])

    def _once(self, attempt: Attempt, do: Callable[[Attempt], T], describe: Callable[[T], str]) -> T:
        began, clock, paid = stamp(), time.monotonic(), self._paid()
        try:
            result = do(attempt)
        except (SourceError, DocumentError, OSError) as error:
            self._record(attempt, "failed", str(error), began, time.monotonic() - clock, self._paid() - paid)
            raise
        self._record(attempt, "done", describe(result), began, time.monotonic() - clock, self._paid() - paid)
        return result

    def _approve(self, attempt: Attempt) -> None:
        if self._approver is None:
            return
        alike = (attempt.kind, attempt.provider or "/".join(attempt.target.split("/")[:3]))
        with self._asking:
            answer = "refuse" if alike in self._refused else self._approver.approve(f"{ICONS[attempt.kind]} {attempt}")
            if answer == "refuse":
                self._refused.add(alike)
        if answer != "approve":
            outcome: Literal["refused", "skipped"] = "refused" if answer == "refuse" else "skipped"
            self._record(attempt, outcome, "", stamp(), 0, 0)
            raise DeclinedError(f"You {outcome} this: {attempt}.")

    def _ask_after(self, attempt: Attempt, error: Exception) -> str:
        if self._approver is None:
            return "recover"
        with self._asking:
            choice = self._approver.on_error(str(attempt), str(error))
        if choice == "skip":
            raise DeclinedError(f"Could not {attempt}, and you skipped it. {error}") from error
        return choice

    def _record(
        self,
        attempt: Attempt,
        outcome: Literal["done", "failed", "refused", "skipped"],
        detail: str,
        began: str,
        seconds: float,
        cost: float,
    ) -> None:
        action = Action(
            kind=attempt.kind,
            target=attempt.target,
            provider=attempt.provider,
            outcome=outcome,
            detail=detail,
            started_at=began,
            seconds=round(seconds, 3),
            cost_usd=cost,
        )
        self._journal.append(action, str(attempt))
        self._progress.say(f"  {line(action)}")


def _mend(attempt: Attempt, error: Exception, reword: Callable[[str], str] | None) -> tuple[Attempt, str] | None:
    """The next try and a word for it, or None if trying again cannot help."""
    if isinstance(error, BusyError) and error.wait <= _LONGEST_WAIT:
        time.sleep(error.wait)
        return attempt, f"waiting {error.wait:.0f} s"
    if isinstance(error, TimedOutError):
        return replace(attempt, patience=2 * attempt.patience), "a longer timeout"
    if isinstance(error, QueryRefusedError) and reword and (other := reword(attempt.target)) != attempt.target:
        return replace(attempt, target=other), f"the words {other!r}"
    return None
