"""One named graph in a Neo4j database: its transactions, its clock and its format."""

import copy
import re
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from kg import clock, schema
from kg.connection import explain
from kg.errors import FormatError, NotFoundError, UsageError
from kg.text.dates import stamp
from kg.text.words import digest

Row = dict[str, Any]

_HEADER = "g {.format, .embedder, .importing, .reindexing, .clock, .lineage} AS header"
_DROPPING = 0
"""The format of a graph from the moment that it begins to be dropped."""


@dataclass(frozen=True)
class GraphSummary:
    name: str
    format: int
    embedder: str
    sources: int
    facts: int
    sessions: int


@dataclass(frozen=True)
class Host:
    """What a graph asks of the program that opened it."""

    require_room: Callable[[], None] = lambda: None
    before_migration: Callable[["Graph"], None] = lambda graph: None
    say: Callable[[str], None] = lambda message: None


class Transaction:
    """A write transaction. `now` is the recorded time of all that it writes, and is `$now` in its queries."""

    def __init__(self, graph: "Graph", raw: neo4j.Transaction, now: str) -> None:
        self.graph, self.raw, self.now = graph, raw, now

    def read(self, cypher: str, **parameters: Any) -> list[Row]:
        return [dict(record) for record in self.raw.run(cypher, self.graph.parameters | parameters, now=self.now)]

    run = read


class Graph:
    """One named graph. Every query gets `$graph` (the name) and `$prefix`, which makes a record's id its `uuid`."""

    def __init__(
        self,
        driver: neo4j.Driver,
        name: str,
        embedder: str,
        database: str | None = None,
        host: Host | None = None,
    ) -> None:
        self.check_name(name)
        self.driver, self.name, self.embedder, self.database = driver, name, embedder, database
        self.prefix = f"{name}:"
        self.fact_label, self.passage_label = f"Fact_{digest(name)}", f"Passage_{digest(name)}"
        self.parameters = {"graph": name, "prefix": self.prefix}
        self._host = host or Host()
        self._header: Row | None = None
        self._opens_half_imported = False
        self._is_twin = False
        self._migrating = threading.Lock()
        self._warnings: set[str] = set()
        self.scope: frozenset[str] | None = None
        """The URIs of the only sources that retrieval and beliefs may draw on. None is all of them."""
        self._has_others = False

    def within(self, uris: Iterable[str] | None) -> "Graph":
        """The same graph, read as if it held only these sources. What is written goes to the whole.

        It serves one piece of work: if the graph is dropped, it never goes on to another of the same name.
        """
        twin = copy.copy(self)
        twin._is_twin = True
        twin.set_scope(uris)
        return twin

    def set_scope(self, uris: Iterable[str] | None) -> None:
        self.scope, self._has_others = None if uris is None else frozenset(uris), False

    def narrowed(self) -> list[str] | None:
        """The scope, as a query's parameter; None if it leaves no stored source out."""
        if self.scope is None:
            return None
        uris = list(self.scope)
        others = "MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix AND NOT s.uri IN $uris RETURN 1 LIMIT 1"
        self._has_others = self._has_others or bool(self.read(others, uris=uris))
        return uris if self._has_others else None

    def even_half_imported(self) -> "Graph":
        """The same graph, for the work that may touch it while an import is unfinished."""
        twin = Graph(self.driver, self.name, self.embedder, self.database, self._host)
        twin._opens_half_imported = True
        return twin

    @staticmethod
    def check_name(name: str) -> None:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
            raise UsageError(f"{name!r} cannot name a graph: use up to 64 letters, digits, '_' and '-'.")

    def read(self, cypher: str, **parameters: Any) -> list[Row]:
        return list(self.stream(cypher, **parameters))

    def stream(self, cypher: str, **parameters: Any) -> Iterator[Row]:
        with self._session() as session:
            yield from map(dict, session.run(cypher, self.parameters | parameters))

    @contextmanager
    def write(self, *, reindexing: bool = False, any_date: bool = False) -> Iterator[Transaction]:
        """A write transaction.

        Writers of one graph take turns, so its recorded times only ever rise, even if a clock is set back. Only a write
        that says `reindexing` may go ahead while the graph holds the vectors of two models, and only one that says
        `any_date` after a pause so long that the clock may be wrong.
        """
        self._host.require_room()
        self.migrate(any_date=any_date)
        with self._turn(reindexing=reindexing) as (tx, last):
            if not any_date:
                self._check_date(last)
            yield tx

    @contextmanager
    def standstill(self) -> Iterator[str]:
        """Keep writers waiting, so that many reads see one state. Yields its recorded time, and writes nothing."""
        with self._turn(reindexing=True) as (tx, _):
            yield tx.now
            tx.raw.rollback()

    def clock(self) -> str:
        """A recorded time that covers all that has been written, and nothing that will be."""
        rows = self.read("MATCH (g:Graph {name: $graph}) RETURN g.clock AS clock")
        return str(rows[0]["clock"]) if rows else stamp()

    def change_schema(self, statements: Sequence[str]) -> None:
        def apply(raw: neo4j.ManagedTransaction) -> None:
            for statement in statements:
                raw.run(statement).consume()

        with self._session() as session:
            try:
                session.execute_write(apply)
            except Neo4jError as error:
                if "AlreadyExists" not in (error.code or ""):
                    raise
                session.execute_write(apply)  # Another process made the same index at the same moment.

    def exists(self) -> bool:
        """Whether the graph is there. An older format is read as it is, and a newer one is refused untouched."""
        return self._header is not None or self._read_header() is not None

    def stored_format(self) -> int:
        """The format that the graph is stored in. An older one is upgraded only by the first write."""
        header = self._read_header()
        return int(header["format"]) if header else schema.FORMAT

    def check_not_dropped(self) -> None:
        self._read_header()

    def migrate(self, *, any_date: bool = False) -> None:
        """Bring the graph into being, or up to this release's format. Every write does this first."""
        self.create()
        if self._header and self._header["format"] == schema.FORMAT:
            return
        with self._migrating:
            if (header := self._read_header()) is None or header["format"] == schema.FORMAT:
                return
            if not any_date:
                self._check_date(header["clock"])
            if not header["importing"]:  # Half an import is no graph to save, and its file is the backup.
                self._host.before_migration(self)
            for number in range(header["format"] + 1, schema.FORMAT + 1):
                schema.MIGRATIONS[number](self)
                self.read("MATCH (g:Graph {name: $graph, format: $format - 1}) SET g.format = $format", format=number)
            self._read_header()

    def create(self) -> None:
        if not self.exists():
            schema.create_indexes(self)
            self.read(
                """MERGE (g:Graph {name: $graph}) ON CREATE SET g.format = $format, g.embedder = $embedder,
                g.lineage = $lineage, g.created_at = $now, g.clock = $now, g.writes = 0""",
                format=schema.FORMAT,
                embedder=self.embedder,
                lineage=uuid.uuid4().hex,
                now=stamp(),
            )
            self.exists()

    def check_embedder(self) -> None:
        """Refuse to mix the vectors of two models. It asks each time, since another process may be reindexing."""
        if (header := self._read_header()) is None:
            return
        self._check_one_model(header)
        if (theirs := header["embedder"]) != self.embedder:
            raise FormatError(
                f"The graph {self.name!r} was embedded with {theirs}, but the setting `embedder` is {self.embedder}. "
                f"Set it to {theirs}, or run `knowhen reindex`."
            )

    def drop(self) -> None:
        """Delete the graph.

        Commands at work on it fail at their next write. If this is cut short, the graph refuses all but another drop.
        """
        if not (rows := self.read(f"MATCH (g:Graph {{name: $graph}}) RETURN {_HEADER}")):
            raise NotFoundError(f"There is no graph {self.name!r}. `knowhen graphs` lists them.")
        self._check_not_newer(rows[0]["header"])
        self.read("MATCH (g:Graph {name: $graph}) SET g.format = $format", format=_DROPPING)
        schema.drop_indexes(self)
        self.read(
            """MATCH (f:Fact)-[link:COMPARED]->() WHERE f.uuid STARTS WITH $prefix
            CALL (link) { DELETE link } IN TRANSACTIONS OF 20000 ROWS"""
        )
        for label in reversed(schema.LABELS):
            self.read(
                f"""MATCH (n:{label}) WHERE n.uuid STARTS WITH $prefix
                CALL (n) {{ DETACH DELETE n }} IN TRANSACTIONS OF 2000 ROWS"""
            )
        self.read("MATCH (g:Graph {name: $graph}) DELETE g")
        self._header = None

    def neighbours(self) -> list[GraphSummary]:
        """Every graph in the database."""
        rows = self.read(
            """MATCH (g:Graph) WITH g, g.name + ':' AS prefix
            RETURN g.name AS name, g.format AS format, g.embedder AS embedder,
                COUNT { (n:Source) WHERE n.uuid STARTS WITH prefix } AS sources,
                COUNT { (n:Fact {group_id: g.name}) WHERE n.standing <> 'merged' } AS facts,
                COUNT { (n:Session) WHERE n.uuid STARTS WITH prefix } AS sessions
            ORDER BY name"""
        )
        return [GraphSummary(**row) for row in rows]

    @contextmanager
    def _turn(self, *, reindexing: bool) -> Iterator[tuple[Transaction, str]]:
        """A transaction that holds the graph's lock, and the recorded time of the one before it."""
        self.create()
        with self._session() as session, session.begin_transaction() as raw:
            found = raw.run(
                f"MATCH (g:Graph {{name: $graph}}) SET g.writes = g.writes + 1 RETURN {_HEADER}", self.parameters
            ).single()
            if found is None:
                raise self._dropped()
            self._check_header(header := found["header"])
            if not reindexing:
                self._check_one_model(header)
                if self._header and self._header["embedder"] != header["embedder"]:
                    self._header = None
                    raise FormatError(f"The graph {self.name!r} was reindexed meanwhile. Run the command again.")
            after_last = datetime.fromisoformat(header["clock"]) + timedelta(microseconds=1)
            tx = Transaction(self, raw, max(stamp(), stamp(after_last)))
            tx.run("MATCH (g:Graph {name: $graph}) SET g.clock = $now")
            yield tx, header["clock"]

    def _read_header(self) -> Row | None:
        rows = self.read(f"MATCH (g:Graph {{name: $graph}}) RETURN {_HEADER}")
        header: Row | None = rows[0]["header"] if rows else None
        if header:
            self._check_header(header)
        elif self._header:
            raise self._dropped()
        self._header = header
        return header

    def _check_header(self, header: Row) -> None:
        if self._header and (header["format"] == _DROPPING or header["lineage"] != self._header["lineage"]):
            raise self._dropped()
        if header["format"] == _DROPPING:
            raise FormatError(
                f"The graph {self.name!r} is being dropped, or that was cut short. "
                f"`knowhen graphs drop {self.name}` finishes it."
            )
        self._check_not_newer(header)
        self._check_whole(header["importing"])

    def _dropped(self) -> NotFoundError:
        if not self._is_twin:
            self._header = None
        return NotFoundError(f"The graph {self.name!r} was dropped meanwhile. Run the command again to start anew.")

    def _check_date(self, last: str) -> None:
        clock.check_pause(self.name, last, stamp())
        if clock.is_ahead(last) and not self._opens_half_imported and "ahead" not in self._warnings:
            self._warnings.add("ahead")
            self._host.say(clock.ahead_warning(self.name, last))

    def _check_one_model(self, header: Row) -> None:
        if target := header["reindexing"]:
            raise FormatError(
                f"A reindex of the graph {self.name!r} from {header['embedder']} to {target} is running, or was cut "
                f"short. Wait for it, or set `embedder` to {target} and run `knowhen reindex` again."
            )

    def _check_whole(self, importing: str | None) -> None:
        if importing and not self._opens_half_imported:
            raise FormatError(
                f"An import into the graph {self.name!r} is running, or was cut short. "
                "Wait for it, run `knowhen import` again, or drop the graph."
            )

    def _check_not_newer(self, header: Row) -> None:
        if (found := header["format"]) > schema.FORMAT:
            raise FormatError(
                f"The graph {self.name!r} has format {found}, and this knowhen reads up to {schema.FORMAT}. "
                "Upgrade knowhen; the graph was not touched."
            )

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        bookmarks = self.driver.execute_query_bookmark_manager
        try:
            with self.driver.session(database=self.database, bookmark_manager=bookmarks) as session:
                yield session
        except (DriverError, Neo4jError) as error:
            raise explain(error) from error
