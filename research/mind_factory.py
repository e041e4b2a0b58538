"""The mind that the settings choose, with the meter on what it pays."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from kg import journal as journals
from kg.graph import Graph
from kg.journal import Journal
from kg.trail import Call
from research.config import Settings
from research.minds.protocol import Mind
from research.models import Models

if TYPE_CHECKING:
    from research.minds.claude.meter import Meter
    from research.minds.claude.mind import ClaudeMind

_TALLY: ContextVar[tuple[list[float], ...]] = ContextVar("tally", default=())


@contextmanager
def tally() -> Iterator[list[float]]:
    """The cost of each call made in this block, apart from those of researchers that run beside it."""
    costs: list[float] = []
    token = _TALLY.set((*_TALLY.get(), costs))
    try:
        yield costs
    finally:
        _TALLY.reset(token)


class MindFactory:
    """`claude` and `meter` are None with the local mind, which pays nothing."""

    mind: Mind
    claude: "ClaudeMind | None" = None
    meter: "Meter | None" = None

    def __init__(
        self,
        settings: Settings,
        graph: Graph,
        models: Models,
        journal: Callable[[], Journal],
        say: Callable[[str], None],
        *,
        new_session: bool = False,
    ) -> None:
        """A `new_session` is opened, by calling `journal`, only when there is a call to record."""
        from research.minds.local.mind import LocalMind

        self.mind, self._say = LocalMind(models), say
        if settings.uses_claude:
            from research.minds.claude.meter import Meter
            from research.minds.claude.mind import ClaudeMind
            from research.minds.claude.own_server import resolved

            settings = resolved(settings, say)
            self.meter = Meter(settings, _Ledger(graph, journal, new_session), say)
            # Until a session begins its rounds there is no report to provide for, and no round to cap.
            self.meter.begin_report()
            self.mind = self.claude = ClaudeMind(settings, self.meter, say, self.mind)

    def close(self) -> None:
        if self.meter:
            self.meter.close()
            if receipt := self.meter.receipt():
                self._say(receipt)


class _Ledger:
    def __init__(self, graph: Graph, journal: Callable[[], Journal], is_new: bool) -> None:
        self._graph, self._journal, self._is_new = graph, cache(journal), is_new
        self._opening = threading.Lock()

    def find(self, key: str) -> Call | None:
        return next(iter(journals.stored_calls(self._graph, key)), None)

    def record(self, call: Call) -> None:
        with self._opening:
            journal, self._is_new = self._journal(), False
        journal.append(call, f"{call.task} by {call.model}")
        for costs in _TALLY.get():
            costs.append(call.cost_usd)

    def calls(self) -> list[Call]:
        return [] if self._is_new else self._journal().entries(Call)
