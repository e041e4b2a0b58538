"""Progress on stderr: live bars on a terminal, plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from research.cli.output import harmless, warn
from research.progress import Progress

_SECONDS_BETWEEN_LINES = 10


def for_stderr() -> Progress:
    return Bars() if sys.stderr.isatty() else Lines()


class Lines(Progress):
    def say(self, message: str) -> None:
        warn(message)

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        done, shown = 0, time.monotonic()

        def advance(steps: int) -> None:
            nonlocal done, shown
            done += steps
            if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                warn(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance


class Bars(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._lock = threading.Lock()

    def say(self, message: str) -> None:
        self._console.print(harmless(message), soft_wrap=True)

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        with self._lock:
            task = self._bars.add_task(harmless(label), total=total)
            self._bars.start()
        try:
            yield lambda steps: self._bars.advance(task, steps)
        finally:
            with self._lock:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self._bars.stop()
