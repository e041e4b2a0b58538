"""The costly things that commands share, each opened on first use: the server, the graph, the models, the sources."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from kg.belief.trust import DEFAULT_TRUST
from kg.connection import Address, connect
from kg.errors import DatabaseError, UsageError
from kg.graph import Graph, Host
from kg.journal import Journal, open_session
from kg.server import ManagedServer
from research.config import Settings
from research.ingest import Memory
from research.models import Models
from research.ui import Progress

if TYPE_CHECKING:
    from research.experiments.sandbox import Sandbox
    from research.minds.protocol import Mind
    from research.report.files import Outputs
    from research.sources.catalogue import Catalogue


class Resources:
    def __init__(self, settings: Settings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self._open = ExitStack()
        self._minds: list[Mind] = []

    @cached_property
    def server(self) -> ManagedServer:
        settings = self.settings
        return ManagedServer(
            settings.home, settings.cache, settings.idle_minutes, settings.heap_mb, settings.pagecache_mb
        )

    @cached_property
    def address(self) -> Address:
        settings = self.settings
        if settings.neo4j_uri:
            password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else ""
            return Address(settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database)
        self._open.enter_context(self.server.lease())
        return self.server.start(self.progress.say)

    @cached_property
    def graph(self) -> Graph:
        Graph.check_name(self.settings.graph)
        driver = self._open.enter_context(connect(self.address))
        room = (lambda: None) if self.settings.neo4j_uri else self.server.require_room
        host = Host(room, lambda graph: self.back_up(graph, "Upgrading"), self.progress.say)
        return Graph(driver, self.settings.graph, self.settings.embedder, self.address.database, host)

    @cached_property
    def outputs(self) -> "Outputs":
        from research.report.files import Outputs

        return Outputs(self.settings.home, self.progress.say)

    def reports_of(self, graph: str) -> Path:
        return self.settings.home / "reports" / graph

    def backups_of(self, graph: str) -> Path:
        return self.settings.home / "backups" / graph

    def back_up(self, graph: Graph, doing: str) -> None:
        """Export a graph into the home, before something changes it in place."""
        from kg import archive

        folder, format = self.backups_of(graph.name), graph.stored_format()
        path = folder / f"format-{format}-{graph.clock()[:19].replace(':', '')}.jsonl.gz"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            archive.export(graph, path, self.progress.bar)
        except OSError as error:
            raise DatabaseError(
                f"The graph {graph.name!r} must be saved first, but {folder} cannot be written ({error.strerror}). "
                "Mend that; the graph was not touched."
            ) from None
        self.progress.say(f"{doing} the graph {graph.name!r}. It was saved first, to {path}")

    @cached_property
    def models(self) -> Models:
        settings = self.settings
        models = Models(
            settings.embedder, settings.reranker, settings.entailer, cache=settings.cache, say=self.progress.say
        )
        self._open.callback(models.close)
        return models

    @cached_property
    def catalogue(self) -> "Catalogue":
        return self.open_catalogue(self.settings)

    @cached_property
    def sandbox(self) -> "Sandbox":
        from research.experiments.sandbox import Sandbox

        return Sandbox(self.settings, (self.settings.home, self.settings.cache))

    def open_catalogue(self, settings: Settings) -> "Catalogue":
        from research.experiments.browser import read_page
        from research.sources.catalogue import Catalogue

        catalogue = Catalogue(settings, settings.cache, read_typed=partial(read_page, sandbox=lambda: self.sandbox))
        self._open.callback(catalogue.close)
        return catalogue

    @staticmethod
    def check_mind(settings: Settings) -> None:
        if settings.uses_claude and not (settings.anthropic_api_key or settings.model_url):
            raise UsageError(
                "The Claude mind needs a key. Set ANTHROPIC_API_KEY, give your own server with --model-url, "
                "or use `--mind local`."
            )

    def open_mind(
        self, journal: Callable[[], Journal], settings: Settings | None = None, *, new_session: bool = False
    ) -> "Mind":
        """The mind that the settings choose. What it pays is recorded in the journal."""
        from research.minds.factory import open_mind

        settings = settings or self.settings
        self.check_mind(settings)
        mind = open_mind(settings, self.graph, self.models, journal, self.progress.say, new_session=new_session)
        self._minds.append(mind)
        self._open.callback(mind.close)
        return mind

    def stop_paying(self) -> None:
        """Begin no more paid calls, and say what was spent. It waits for nothing, so an interrupt may call it."""
        for mind in self._minds:
            mind.close()

    @cached_property
    def memory(self) -> Memory:
        """The whole graph, for work outside a session."""
        return self.memory_with(lambda: self._mind, self.graph)

    @cached_property
    def _mind(self) -> "Mind":
        """The mind for work outside a session. Its paid calls are recorded in a session of their own."""

        def journal() -> Journal:
            return Journal(self.graph, open_session(self.graph, "Reading for add, ask or verify", "").id)

        return self.open_mind(journal, new_session=True)

    def memory_with(self, mind: Callable[[], "Mind"], graph: Graph) -> Memory:
        """The mind is given as a function, so that a command which reads nothing never loads one."""
        trust = DEFAULT_TRUST | {domain.lower(): rating for domain, rating in self.settings.trust.items()}
        return Memory(graph, self.models, mind, trust, self.progress)

    def close(self) -> None:
        self._open.close()
