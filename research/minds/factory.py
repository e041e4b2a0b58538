"""Making a mind. The rest of the program gets its minds here, and knows them only by `protocol`."""

import threading
from collections.abc import Callable
from functools import cache

from kg import journal as journals
from kg.graph import Graph
from kg.journal import Journal
from kg.trail import Call
from research.config import Settings
from research.minds import spending
from research.minds.local.mind import LocalMind
from research.minds.protocol import Assistant, Mind
from research.models import Models


def open_mind(
    settings: Settings,
    graph: Graph,
    models: Models,
    journal: Callable[[], Journal],
    say: Callable[[str], None],
    *,
    new_session: bool = False,
) -> Mind:
    """The mind that the settings choose.

    What it pays is recorded in the journal. A `new_session` is opened only when there is a call to record.
    """
    local = local_mind(models)
    if not settings.uses_claude:
        return local
    from research.minds.claude.access import resolved
    from research.minds.claude.meter import Meter
    from research.minds.claude.mind import ClaudeMind

    settings = resolved(settings, say)
    meter = Meter(settings, _Ledger(graph, journal, new_session), say)
    # Until a session begins its rounds there is no report to provide for, and no round to cap.
    meter.begin_report()
    return ClaudeMind(settings, meter, say, local)


def local_mind(models: Models) -> Mind:
    """The mind that sends and pays nothing, whichever the settings choose."""
    return LocalMind(models)


def assistant_mind(models: Models) -> Assistant:
    from research.minds.assistant import AssistantMind

    return AssistantMind(models)


def try_model_service(settings: Settings) -> str:
    """One line on whether the key and the models work. Raises `UsageError` or `ModelError` if they do not."""
    from research.minds.claude.access import check_access

    return check_access(settings)


class _Ledger:
    """Keeps the meter's calls in a session's journal."""

    def __init__(self, graph: Graph, journal: Callable[[], Journal], is_new: bool) -> None:
        self._graph, self._journal, self._is_new = graph, cache(journal), is_new
        self._opening = threading.Lock()

    def find(self, key: str) -> Call | None:
        return next(iter(journals.stored_calls(self._graph, key)), None)

    def record(self, call: Call) -> None:
        with self._opening:
            journal, self._is_new = self._journal(), False
        journal.append(call, f"{call.task} by {call.model}")
        spending.add_to_tallies(call)

    def calls(self) -> list[Call]:
        return [] if self._is_new else self._journal().entries(Call)
