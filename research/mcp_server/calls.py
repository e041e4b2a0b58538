"""Running one call of a tool: in a thread, on an engine of its own, with its progress sent to the client.

Only the models outlive a call. So calls may overlap, each finds Neo4j afresh, and none keeps it from its idle stop.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import count
from typing import TypeVar

import anyio.to_thread
from mcp.server.mcpserver import Context

from kg.records import Document
from research.api import Knowhen
from research.models import Models
from research.progress import Progress
from research.settings import Settings
from research.sources.catalogue import Catalogue
from research.workspace import Workspace

T = TypeVar("T")

_SECONDS_BETWEEN_COUNTS = 2


class Calls:
    def __init__(self, settings: Settings, log: Progress) -> None:
        self._settings = settings
        self._models = Workspace(settings, log).models

    async def run(self, context: Context, work: Callable[[Knowhen], T]) -> T:
        relay = _Relay()

        def on_an_engine() -> T:
            with _Engine(_Workspace(self._settings, relay, self._models)) as engine:
                return work(engine)

        job = asyncio.ensure_future(anyio.to_thread.run_sync(on_an_engine, abandon_on_cancel=True))
        job.add_done_callback(lambda _: relay.lines.put_nowait(None))
        steps = count(1)
        try:
            while (line := await relay.lines.get()) is not None:
                await context.report_progress(next(steps), message=line)
            return job.result()
        finally:
            relay.abandoned.set()
            job.cancel()


class _Abandoned(BaseException):
    """Ends the work of a cancelled call. Like Ctrl-C, it must pass the handlers that recover from errors."""


class _Relay(Progress):
    """Hands lines from the engine's threads to the event loop, and stops those threads once nobody is listening."""

    def __init__(self) -> None:
        self.lines: asyncio.Queue[str | None] = asyncio.Queue()
        self.abandoned = threading.Event()
        self._loop = asyncio.get_running_loop()

    def say(self, message: str) -> None:
        if self.abandoned.is_set():
            raise _Abandoned
        self._loop.call_soon_threadsafe(self.lines.put_nowait, message.strip())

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


class _Workspace(Workspace):
    def __init__(self, settings: Settings, progress: Progress, models: Models) -> None:
        super().__init__(settings, progress)
        self.models = models

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._open.enter_context(closing(_WaryCatalogue(self.settings, self.settings.cache)))


class _Engine(Knowhen):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
