"""Everything that the loop does outside the graph: approved first if asked, tried again if it fails, and recorded."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from kg.errors import DocumentError, KnowhenError, SourceError
from kg.journal import Journal
from kg.text.dates import stamp
from kg.trail import Action, ActionKind
from research.minds.spending import tally
from research.sources.errors import QueryRefusedError, TimedOutError
from research.ui import Progress, User

T = TypeVar("T")
Outcome = Literal["done", "failed", "refused", "skipped"]

ICONS: dict[str, str] = {
    "search": "🔍",
    "fetch": "🌐",
    "download": "📥",
    "list": "📂",
    "read": "📄",
    "write": "📝",
    "workspace": "🧪",
    "create_file": "🆕",
    "modify_file": "🔧",
    "delete_file": "❌",
    "read_file": "📖",
    "list_files": "📁",
    "run_command": "⚡",
    "analyze_code": "🔬",
    "get_logs": "📜",
    "get_errors": "🐛",
    "navigate_to": "🧭",
    "refresh_preview": "🔄",
}
TRIES = 3
_RECOVERABLE = (SourceError, DocumentError, OSError)


class DeclinedError(SourceError):
    """The user refused or skipped an action, so no other way to the same end is tried."""


class GaveUpError(SourceError):
    """An action failed, and its message says what was tried."""


class StoppedError(KnowhenError):
    """The session was interrupted. It ends a researcher's thread, so that nothing half done is recorded."""


@dataclass(frozen=True)
class Attempt:
    """One try at an action. A later try may have more patience, or a reworded target."""

    kind: ActionKind
    target: str
    provider: str | None = None
    patience: float = 1.0

    def __str__(self) -> str:
        return " ".join(filter(None, [self.kind, self.provider and f"{self.provider}:", self.target]))

    @property
    def sort(self) -> tuple[str, str]:
        """What a refusal holds for: all searches of a source, all requests to a site, or all files."""
        if self.kind in ("fetch", "download"):
            return "site", "/".join(self.target.split("/")[2:3])
        return self.kind, self.provider or ""


def line(action: Action) -> str:
    """An action as it is shown live and by `knowhen log`."""
    first, *more = action.target.split("\n")
    what = Attempt(action.kind, f"{first} …" if more else first, action.provider)
    outcome = ": ".join(filter(None, [action.outcome if action.outcome != "done" else "", action.detail]))
    cost = f", ${action.cost_usd:.4f}" if action.cost_usd else ""
    return f"{ICONS[action.kind]} {what}{f' → {outcome}' if outcome else ''} ({action.seconds:.1f} s{cost})"


class Actions:
    def __init__(self, journal: Journal, progress: Progress, approver: User | None) -> None:
        self._journal, self._progress, self._approver = journal, progress, approver
        self._asking = threading.Lock()
        self._refused: set[tuple[str, str]] = set()
        self._stopped = threading.Event()

    def run(
        self,
        attempt: Attempt,
        do: Callable[[Attempt], T],
        describe: Callable[[T], str] = lambda _: "",
        reword: Callable[[str], str] | None = None,
    ) -> T:
        """Do it, with more patience after a timeout and other words after a refused query, in up to three tries.

        A busy service has been retried by `Http` already. Raises `DeclinedError` or `GaveUpError`.
        """
        tried: list[str] = []
        self.approve(attempt)
        while True:
            try:
                return self.once(attempt, do, describe)
            except _RECOVERABLE as error:
                if not tried and self.ask_after(attempt, error) == "retry":
                    continue
                mended = _mended(attempt, error, reword) if len(tried) + 1 < TRIES else None
                if mended is None:
                    also = f" Also tried: {', then '.join(tried)}." if tried else ""
                    raise GaveUpError(f"Could not {attempt}. {_cause(error)}{also}") from error
                if mended[0].target != attempt.target:
                    self.approve(mended[0])
                attempt = mended[0]
                tried.append(mended[1])

    def ask_again(self) -> None:
        """Forget what was refused."""
        self._refused = set()

    def stop(self) -> None:
        self._stopped.set()

    def check_running(self) -> None:
        if self._stopped.is_set():
            raise StoppedError("The session was stopped: resume it to go on.")

    def once(self, attempt: Attempt, do: Callable[[Attempt], T], describe: Callable[[T], str]) -> T:
        """One recorded try, for a caller that asks for approval and recovers by itself."""
        self.check_running()
        began, clock = stamp(), time.monotonic()
        with tally() as costs:
            try:
                result = do(attempt)
            except _RECOVERABLE as error:
                self.check_running()
                self._record(attempt, "failed", _cause(error), began, time.monotonic() - clock, sum(costs))
                raise
        self._record(attempt, "done", describe(result), began, time.monotonic() - clock, sum(costs))
        return result

    def approve(self, attempt: Attempt, details: str = "") -> None:
        """Raises `DeclinedError` unless the user, if there is one to ask, approves. `details` may be a diff."""
        if self._approver is None:
            return
        with self._asking:
            self.check_running()
            asked = f"{ICONS[attempt.kind]} {attempt}\n{details}".rstrip("\n")
            refused = attempt.sort in self._refused
            answer = "refuse" if refused else self._approver.approve(asked)
            if answer == "refuse":
                self._refused.add(attempt.sort)
        if answer != "approve":
            outcome: Outcome = "refused" if answer == "refuse" else "skipped"
            self._record(attempt, outcome, "", stamp(), 0, 0)
            raise DeclinedError(f"You {outcome} this: {attempt}.")

    def ask_after(self, attempt: Attempt, error: Exception) -> Literal["recover", "retry"]:
        """What the user wants done about a failure. Raises `DeclinedError` if they skip the action."""
        if self._approver is None:
            return "recover"
        with self._asking:
            self.check_running()
            choice = self._approver.on_error(str(attempt), _cause(error))
        if choice == "skip":
            raise DeclinedError(f"Could not {attempt}, and you skipped it. {_cause(error)}") from error
        return choice

    def _record(self, attempt: Attempt, outcome: Outcome, detail: str, began: str, seconds: float, cost: float) -> None:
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


def _mended(attempt: Attempt, error: Exception, reword: Callable[[str], str] | None) -> tuple[Attempt, str] | None:
    """The changed attempt and a word for the change, or None if no change can help."""
    if isinstance(error, TimedOutError):
        return replace(attempt, patience=2 * attempt.patience), f"{2 * attempt.patience:g} times the timeout"
    if isinstance(error, QueryRefusedError) and reword and (other := reword(attempt.target)) != attempt.target:
        return replace(attempt, target=other), f"the words {other!r}"
    return None


def _cause(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
