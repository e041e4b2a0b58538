"""Keeps requests to one host apart."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from kg.text.names import digest
from research.sources.errors import BusyError, ClosedError, FinalError

log = logging.getLogger(__name__)


class Clock:
    """The time, and waiting that ends when `closed` is set. A test may supply one that does not really wait."""

    def __init__(self) -> None:
        self.closed = threading.Event()

    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        if self.closed.wait(max(seconds, 0)):
            raise ClosedError


class Pacer:
    """Gives each request its turn at a host."""

    def __init__(self, folder: Path, clock: Clock, max_wait: float) -> None:
        self._folder, self._clock, self._max_wait = folder, clock, max_wait
        self._lock = threading.Lock()
        self._turns: dict[str, list[float]] = {}
        self._held_until: dict[str, float] = {}

    def hold(self, host: str, seconds: float) -> None:
        """Keep every thread away from a host that asked for a pause."""
        with self._lock:
            self._held_until[host] = max(self._held_until.get(host, 0), self._clock.now() + seconds)

    @contextmanager
    def turn(self, host: str, interval: float, *, exclusive: bool = False, burst: int = 1) -> Iterator[None]:
        """Wait for the host. An `exclusive` one gets one request at a time from all processes that share the folder."""
        if exclusive:
            with self._alone(host, interval):
                self._wait_out_hold(host)
                yield
            return
        self._wait_out_hold(host)
        with self._lock:
            now = self._clock.now()
            latest = self._turns.get(host, [])[-burst:]
            turn = max(now, latest[0] + burst * interval) if len(latest) == burst else now
            self._turns[host] = [*latest, turn]
        self._clock.sleep(turn - now)
        self._wait_out_hold(host)
        yield

    def _wait_out_hold(self, host: str) -> None:
        wait = self._held_until.get(host, 0) - self._clock.now()
        if wait > self._max_wait:
            raise BusyError(f"{host} asked for a pause: try again in {wait:.0f} s.", wait)
        self._clock.sleep(wait)

    @contextmanager
    def _alone(self, host: str, interval: float) -> Iterator[None]:
        record = self._folder / f"{digest(host)}.time"
        lock = FileLock(record.with_suffix(".lock"))
        self._on_disk(lambda: self._folder.mkdir(parents=True, exist_ok=True))
        self._on_disk(lock.acquire)
        try:
            # A clock that was set back must not make the wait longer than one interval.
            self._clock.sleep(min(interval, self._recorded(record) + interval - self._clock.now()))
            self._on_disk(lambda: record.write_text(repr(self._clock.now())))
            try:
                yield
            finally:
                self._on_disk(lambda: record.write_text(repr(self._clock.now())))
        finally:
            lock.release()

    def _recorded(self, record: Path) -> float:
        try:
            return float(record.read_text()) if record.exists() else 0
        except (OSError, ValueError) as error:
            log.debug("The time of the last request was lost, so it is taken to be now: %s", error)
            return self._clock.now()

    def _on_disk(self, step: Callable[[], object]) -> None:
        try:
            step()
        except OSError as error:
            raise FinalError(f"Cannot write to {self._folder} ({error.strerror}): make it writable.") from error
