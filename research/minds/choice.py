"""The mind that the settings choose, with the meter on what it pays."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kg import journal as journals
from kg.graph import Graph
from kg.journal import Journal
from kg.trail import Call
from research.minds.protocol import Mind
from research.models import Models
from research.settings import Settings

if TYPE_CHECKING:
    from research.minds.claude.meter import Meter
    from research.minds.claude.mind import ClaudeMind


class Thinker:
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
    ) -> None:
        self._tally = threading.local()
        if settings.uses_claude:
            from research.minds.claude.meter import Meter
            from research.minds.claude.mind import ClaudeMind

            self.meter = Meter(settings, _Ledger(graph, journal(), self._tally), say)
            self.mind = self.claude = ClaudeMind(settings, self.meter, say)
        else:
            from research.minds.local.mind import LocalMind

            self.mind = LocalMind(models)

    def paid_by_this_thread(self) -> float:
        """Researchers run side by side, so the cost of one's action is told from the others' by thread."""
        return float(getattr(self._tally, "paid", 0.0))

    def close(self) -> None:
        if self.meter:
            self.meter.close()


@dataclass(frozen=True)
class _Ledger:
    graph: Graph
    journal: Journal
    tally: threading.local

    def find(self, key: str) -> Call | None:
        return next(iter(journals.stored_calls(self.graph, key)), None)

    def record(self, call: Call) -> None:
        self.journal.append(call, f"{call.task} by {call.model}")
        self.tally.paid = getattr(self.tally, "paid", 0.0) + call.cost_usd

    def calls(self) -> list[Call]:
        return self.journal.entries(Call)
