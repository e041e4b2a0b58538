"""Starting, finding and stopping the one server of a home."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from kg.connection import Address
from kg.errors import DatabaseError, UsageError
from kg.server import installation, processes
from kg.server.home import (
    USER,
    Home,
    Launch,
    Say,
    explained,
    hold_lease,
    locked,
    remove_tree,
    require_space,
    write_private,
)

_HOME_VARIABLE = "KNOWHEN_HOME"
_CACHE_VARIABLE = "KNOWHEN_CACHE"
_FREE_MB = 64
_PORT_TRIES = 3
_REMINDER_SECONDS = 20


@dataclass(frozen=True)
class ServerStatus:
    installed: bool
    running: bool
    pid: int | None
    uri: str | None
    browser: str | None
    version: str
    java: str | None
    data: Path
    bytes_on_disk: int


class ManagedServer:
    """A private Neo4j under `home`, run from downloads that all homes share under `cache`.

    It stops after `idle_minutes` with no lease; 0 keeps it up. Memory sizes take effect at its next start.
    """

    def __init__(
        self, home: Path, cache: Path, idle_minutes: float = 60, heap_mb: int = 1024, pagecache_mb: int = 512
    ) -> None:
        if not idle_minutes >= 0:
            raise UsageError("Neo4j's idle time cannot be negative. Give minutes, or 0 to keep it up.")
        if heap_mb < 128 or pagecache_mb < 8:
            raise UsageError("Neo4j needs a heap of at least 128 MB and a page cache of at least 8 MB. Raise them.")
        self._home = Home(home.expanduser().resolve() / "neo4j")
        self._cache = cache.expanduser().resolve()
        self._idle_minutes = idle_minutes
        self._heap_mb = heap_mb
        self._pagecache_mb = pagecache_mb

    def start(self, say: Say) -> Address:
        """Return the server's address, first installing, starting or recovering it if need be."""
        home = self._home
        with explained(home.root, _HOME_VARIABLE):
            home.create()
            home.last_use.touch()  # Before the record is read: the watcher counts on that order.
            record = home.read_launch()
            if not (record and self._is_serving(record) and self._is_watched(record)):
                with locked(home.lock, say, "Waiting for another command that is starting or stopping Neo4j"):
                    record = self._bring_up(say)
                    home.last_use.touch()
            return Address(record.uri, USER, home.read_password() or "", browser=record.browser)

    def stop(self, say: Say) -> None:
        """Stop the server, whoever is using it, and wait until it has gone."""
        home = self._home
        if not processes.find_all(home.mark):
            say("Neo4j is not running")
            return
        with explained(home.root, _HOME_VARIABLE):
            home.create()
            with locked(home.lock, say, "Waiting for another command that is starting or stopping Neo4j"):
                say("Stopping Neo4j")
                for server in processes.find_all(home.mark):
                    processes.end(server, processes.STOP_SECONDS)

    @contextmanager
    def successor(self, say: Say) -> Iterator["ManagedServer"]:
        """An empty server with the same login, whose store `replace_store` can put in the place of this one's."""
        home, folder = self._home, self._home.root / "successor"
        other = ManagedServer(folder, self._cache, 1, self._heap_mb, self._pagecache_mb)

        def clear() -> None:
            other.stop(lambda _: None)
            remove_tree(folder)

        with explained(home.root, _HOME_VARIABLE), locked(home.root / "run" / "successor.lock", say, "Waiting"):
            clear()
            try:
                other._home.create()
                write_private(other._home.password_file, f"{home.read_password()}\n")
                with other.lease():
                    yield other
            finally:
                clear()

    def replace_store(self, successor: "ManagedServer", say: Say) -> None:
        """Stop both servers, and delete this one's store in favour of the other's."""
        home = self._home
        successor.stop(lambda _: None)
        with locked(home.lock, say, "Waiting for another command that is starting or stopping Neo4j"):
            for server in processes.find_all(home.mark):
                processes.end(server, patience=0)  # A gentle stop might let a waiting writer commit.
            successor._home.data.rename(home.new_data)
            home.take_up_new_store()

    def status(self) -> ServerStatus:
        """Look, and change nothing."""
        with explained(self._home.root, _HOME_VARIABLE):
            record = self._home.read_launch()
            server = self._find(record) if record else None
            live = record if server else None
            java = live.java if live else installation.find_java(self._cache)
            return ServerStatus(
                installed=installation.has_neo4j(self._cache),
                running=server is not None,
                pid=server.pid if server else None,
                uri=live.uri if live else None,
                browser=live.browser if live else None,
                version=installation.VERSION,
                java=str(java) if java else None,
                data=self._home.data,
                bytes_on_disk=self._home.bytes_on_disk(),
            )

    def require_room(self) -> None:
        """Ask before a write: a server that finds its disk full stops serving, even to readers."""
        with explained(self._home.root, _HOME_VARIABLE):
            require_space(self._home.root, _FREE_MB)

    def lease(self) -> AbstractContextManager[None]:
        """Keep the server from stopping for idleness. Take it before `start`, and hold it while working."""
        return hold_lease(self._home)

    def _find(self, record: Launch) -> psutil.Process | None:
        if record.pid is None:  # The command that launched it was killed before it could note the pid.
            return next(iter(processes.find_all(record.mark)), None)
        server = processes.find(record.pid, record.mark)
        # A copy of a home has a copy of the record, which names the original's server.
        return server if processes.find(record.pid, self._home.mark) else None

    def _is_serving(self, record: Launch) -> bool:
        if not (record.ready and self._home.read_password() and self._find(record)):
            return False
        return not processes.refuses(record.bolt_port)

    def _is_watched(self, record: Launch) -> bool:
        watcher = processes.find(record.watcher_pid, record.watcher_mark)
        return watcher is not None and record.idle_minutes == self._idle_minutes

    def _bring_up(self, say: Say) -> Launch:
        record = self._home.read_launch()
        if record and self._is_serving(record):
            return self._watch(record)
        server = self._find(record) if record else None
        if record and server and not (record.ready or record.stopping):
            say("Waiting for Neo4j, which an earlier command began to start")
            try:
                return self._await_ready(self._watch(replace(record, pid=server.pid)), say)
            except DatabaseError:
                say("That start failed; trying again")
        for stray in processes.find_all(self._home.mark):
            # One that is not on record belongs to a deleted folder, and must not write its checkpoint into this one.
            processes.end(stray, processes.STOP_SECONDS if stray == server else 0)
        ports = (record.bolt_port, record.http_port) if record else (0, 0)
        for _ in range(_PORT_TRIES - 1):
            try:
                return self._await_ready(self._launch(ports, say), say)
            except processes.PortTakenError:
                say("Another program took Neo4j's port; choosing a new one")
                ports = (0, 0)
        return self._await_ready(self._launch(ports, say), say)

    def _launch(self, wanted_ports: tuple[int, int], say: Say) -> Launch:
        home = self._home
        self.require_room()
        with explained(self._cache, _CACHE_VARIABLE):
            java = installation.provide_java(self._cache, say)
            classpath = installation.provide_classpath(self._cache, java, say)
        say("Starting Neo4j")
        home.prepare_store(say)
        record = Launch(os.urandom(8).hex(), *processes.choose_ports(wanted_ports), str(java), self._idle_minutes)
        processes.write_settings(home, record, self._pagecache_mb)
        home.write_launch(record)
        command = processes.server_command(home, record, java.program, classpath, self._heap_mb)
        # glibc would keep up to eight pools of freed memory for each core.
        pid = processes.detach(command, home.console_log, {**installation.java_locale(), "MALLOC_ARENA_MAX": "2"})
        return self._watch(replace(record, pid=pid))

    def _watch(self, record: Launch) -> Launch:
        """See that the server has a watcher, and that it goes by this caller's idle time."""
        home = self._home
        record = home.write_launch(replace(record, idle_minutes=self._idle_minutes))
        if self._is_watched(record):
            return record
        command, variables = processes.python_call(processes.watch)
        pid = processes.detach([*command, str(home.root), record.watcher_mark], home.watcher_log, variables)
        return home.write_launch(replace(record, watcher_pid=pid))

    def _await_ready(self, record: Launch, say: Say) -> Launch:
        """Wait for as long as the process lives: after a kill, a large store takes minutes to recover."""
        began = reminded = time.monotonic()
        while self._find(record):
            if processes.has_started(self._home):
                self._home.finish_store()
                return self._home.write_launch(replace(record, ready=True))
            require_space(self._home.root, 1)  # On a full disk, the line that is awaited cannot be logged.
            if time.monotonic() - reminded > _REMINDER_SECONDS:
                reminded = time.monotonic()
                say(f"Neo4j is still starting ({reminded - began:.0f} s). After a crash it first recovers its data")
            time.sleep(0.1)
        raise processes.start_failure(self._home)
