"""Running one call of a tool: in a thread, on an engine of its own, with its progress sent to the client.

Only the models outlive a call. So calls may overlap, each finds Neo4j afresh, and none keeps it from its idle stop.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import count
from typing import Any, Generic, TypeVar

import anyio.to_thread
from mcp.server.mcpserver import Context

from kg.records import Document
from kg.trail import Session
from research.api import Knowhen
from research.config import Settings
from research.minds.spending import tally
from research.models import Models
from research.resources import Resources
from research.sources.catalogue import Catalogue
from research.types import Research
from research.ui import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_COUNTS = 2


class Calls:
    def __init__(self, settings: Settings, log: Progress) -> None:
        self._settings = settings
        self._models = Resources(settings, log).models

    def start(self, work: Callable[[Knowhen], T], *, pays: bool = True) -> "Job[T]":
        settings = self._settings if pays else self._settings.model_copy(update={"mind": "local"})
        return Job(lambda relay: _Engine(_Resources(settings, relay, self._models), relay), work)

    async def run(self, context: Context, work: Callable[[Knowhen], T], *, pays: bool = False) -> T:
        """Unless it `pays`, the work is done by the local mind, and nothing goes to a model service."""
        job = self.start(work, pays=pays)
        try:
            await job.follow(context)
            return job.result()
        finally:
            job.stop()

    async def paid(self, context: Context, work: Callable[[Knowhen], T]) -> tuple[T, float]:
        """The result, and what it cost in US dollars."""
        with tally() as costs:
            return await self.run(context, work, pays=True), round(sum(costs, 0.0), 6)


class Job(Generic[T]):
    """Work that goes on whether or not a call is following it."""

    def __init__(self, engine: Callable[["_Relay"], Knowhen], work: Callable[[Knowhen], T]) -> None:
        self._relay = relay = _Relay()

        def on_an_engine() -> T:
            with engine(relay) as opened:
                return work(opened)

        self._task = asyncio.ensure_future(anyio.to_thread.run_sync(on_an_engine, abandon_on_cancel=True))
        self._task.add_done_callback(lambda _: relay.end())

    @property
    def done(self) -> bool:
        return self._task.done()

    @property
    def session(self) -> str | None:
        return self._relay.session

    @property
    def lines(self) -> list[str]:
        return self._relay.lines

    async def follow(self, context: Context, seconds: float = math.inf) -> None:
        """Pass on its progress until it is done or, once it has a session to be found by, for so long."""
        deadline, sent, steps = time.monotonic() + seconds, len(self.lines), count(1)
        while True:
            changed = self._relay.changed
            for line in self.lines[sent:]:
                sent += 1
                await context.report_progress(next(steps), message=line)
            left = deadline - time.monotonic() if self.session else math.inf
            if (self.done and sent == len(self.lines)) or left <= 0:
                return
            with anyio.move_on_after(left):
                await changed.wait()

    def result(self) -> T:
        return self._task.result()

    def stop(self) -> None:
        self._relay.abandoned.set()
        self._task.cancel()


class _Abandoned(BaseException):
    """Ends the work of a cancelled call. Like Ctrl-C, it must pass the handlers that recover from errors."""


class _Relay(Progress):
    """Hands lines from the engine's threads to the event loop, and stops those threads once nobody is listening."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.session: str | None = None
        self.changed = asyncio.Event()
        self.abandoned = threading.Event()
        self._loop = asyncio.get_running_loop()

    def say(self, message: str) -> None:
        if self.abandoned.is_set():
            raise _Abandoned
        self._loop.call_soon_threadsafe(self._hear, message.strip())

    def end(self) -> None:
        self.abandoned.set()
        self.changed.set()

    def _hear(self, line: str) -> None:
        self.lines.append(line)
        self.changed.set()
        self.changed = asyncio.Event()

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        done, said = 0, time.monotonic()

        def advance(steps: int) -> None:
            nonlocal done, said
            done += steps
            if time.monotonic() - said > _SECONDS_BETWEEN_COUNTS:
                said = time.monotonic()
                self.say(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance


class _WaryCatalogue(Catalogue):
    def fetch(self, url: str, *, trusted: bool = False, patience: float = 1.0) -> Document:
        """No URL here was typed by the user, so none is exempt from the address check or the domain lists."""
        return super().fetch(url, trusted=False, patience=patience)


class _Resources(Resources):
    def __init__(self, settings: Settings, progress: Progress, models: Models) -> None:
        super().__init__(settings, progress)
        self.models = models

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._open.enter_context(closing(_WaryCatalogue(self.settings, self.settings.cache)))


class _Engine(Knowhen):
    def __init__(self, resources: Resources, relay: _Relay) -> None:
        self._resources, self._relay = resources, relay

    def _run(self, session: Session, *arguments: Any, **options: Any) -> Research:
        self._relay.session = session.id
        return super()._run(session, *arguments, **options)
