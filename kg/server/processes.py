"""Neo4j as a detached process: its ports, settings and Java options, its log, and the watcher that stops it when idle.

A process is known by its arguments, since a pid alone may have passed to another program.
"""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from kg.errors import DatabaseError
from kg.server.home import HOST, Home, Launch, idle_seconds, write_private

# A sound server stops in a second or so. One whose disk has filled may never, and a kill loses nothing.
STOP_SECONDS = 20.0

_JAVA_OPTIONS = (
    "-XX:+UseSerialGC",  # The smallest collector, and it grows the heap only when it must.
    "-Xms128m",
    "-XX:+ExitOnOutOfMemoryError",  # The next command then gets a sound server instead of a crippled one.
    "-XX:-UsePerfData",
    "-Djava.awt.headless=true",
    "-Djava.net.preferIPv4Stack=true",
    "-Dfile.encoding=UTF-8",
    "-Dlog4j2.disable.jmx=true",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
)
TUNING = {
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "100M size",
    # Recovery from a kill replays all that came after the last checkpoint.
    "db.checkpoint.interval.time": "30s",
    "db.checkpoint.iops.limit": "-1",
    "db.store.files.preallocate": "false",
    # Otherwise a stop idles for ten seconds.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}

# A process that outlives its command has no use for the command's keys.
_INHERITED = {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "LD_LIBRARY_PATH"}


class PortTakenError(DatabaseError):
    """Another program took a port between its choice and its use."""


def choose_ports(wanted: tuple[int, int]) -> tuple[int, int]:
    """Two free ports: those wanted where they are free, so that an open Browser page outlives a restart."""
    ports = []
    with ExitStack() as probes:
        for port in wanted:
            probe = probes.enter_context(socket.socket())
            if os.name == "posix":  # As Java does, so that the last run's closed connections do not count.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, port))
            except OSError:
                probe.bind((HOST, 0))
            probe.listen()
            ports.append(probe.getsockname()[1])
    return ports[0], ports[1]


def refuses(port: int) -> bool:
    """Whether nothing listens. A server too busy to answer is still there."""
    with socket.socket() as probe:
        probe.settimeout(3)
        try:
            probe.connect((HOST, port))
        except OSError as error:
            return isinstance(error, ConnectionError)
    return False


def write_settings(home: Home, launch: Launch, pagecache_mb: int) -> None:
    bolt, http = f"{HOST}:{launch.bolt_port}", f"{HOST}:{launch.http_port}"
    settings = {
        "server.default_listen_address": HOST,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": bolt,
        "server.bolt.advertised_address": bolt,
        "server.http.enabled": "true",
        "server.http.listen_address": http,
        "server.http.advertised_address": http,
        "server.https.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.bolt.telemetry.enabled": "false",
        # Even with telemetry off, Browser would ask outside hosts for fonts and scripts.
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
            f"frame-ancestors 'none'; connect-src 'self' ws://{bolt}"
        ),
        "server.memory.pagecache.size": f"{pagecache_mb}m",
        **TUNING,
    }
    lines = ["# knowhen rewrites this file at every start.", *(f"{key}={value}" for key, value in settings.items())]
    write_private(home.conf / "neo4j.conf", "\n".join(lines) + "\n")


def server_command(home: Home, launch: Launch, java: Path, classpath: str, heap_mb: int) -> list[str]:
    options = [*_JAVA_OPTIONS, f"-Xmx{heap_mb}m", launch.mark, "-cp", classpath]
    server = ["org.neo4j.server.CommunityEntryPoint", home.mark, f"--config-dir={home.conf}", "--console-mode"]
    return [str(java), *options, *server]


def has_started(home: Home) -> bool:
    return bool(re.search(r"INFO +Started\.", _console(home)))


def _console(home: Home) -> str:
    return home.console_log.read_text(encoding="utf-8", errors="replace")


def start_failure(home: Home) -> DatabaseError:
    """Why a server ended before it was ready."""
    log = _console(home)
    if re.search(r"already in use|BindException|PortBindException", log):
        return PortTakenError("Other programs keep taking the ports chosen for Neo4j. Run the command again.")
    causes = {
        r"No space left|not enough space|Disk quota": "its disk is full. Free some space",
        r"FileLockException|locked by another process": "another Neo4j is using its folder. Stop that one",
        r"AccessDeniedException|Permission denied|Read-only file": f"it cannot write to {home.root}. Make that yours",
        r"OutOfMemoryError|[Tt]oo small|Initial heap size": "its heap is too small. Give it a larger one",
        r"memory configuration|Could not reserve|insufficient memory": (
            "the machine has too little memory. Give it a smaller heap and page cache"
        ),
    }
    for pattern, cause in causes.items():
        if re.search(pattern, log):
            return DatabaseError(f"Neo4j did not start: {cause} (see {home.console_log}).")
    errors = re.findall(r"(?:Caused by:|ERROR|Error:) (.+)", log)
    reason = errors[-1].strip()[:200].rstrip(".") if errors else "it ended without saying why"
    return DatabaseError(f"Neo4j did not start: {reason}. See {home.console_log}, and run the command again.")


def find(pid: int | None, mark: str) -> psutil.Process | None:
    """The process `pid`, if it lives and has `mark` among its arguments."""
    if pid is None:
        return None
    try:
        process = psutil.Process(pid)
        return process if mark in process.cmdline() else None
    except psutil.Error:  # It has ended, or is another user's.
        return None


def find_all(mark: str) -> list[psutil.Process]:
    return [process for pid in psutil.pids() if (process := find(pid, mark))]


def alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(process: psutil.Process, patience: float) -> None:
    """Ask a process to stop, and kill it after `patience` seconds. psutil signals no recycled pid."""
    with suppress(psutil.NoSuchProcess):
        if patience:
            process.terminate()
            _wait(process, patience)
        if alive(process):
            process.kill()
            _wait(process, 30)


def detach(command: Sequence[str], log: Path, variables: Mapping[str, str]) -> int:
    """Start a process that outlives this one and holds none of its streams or locks. Return its pid."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    inherited = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    with log.open("wb") as output:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=log.parent,
            env={**inherited, **variables},
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=child.wait, daemon=True).start()  # A long-lived caller would collect zombies.
    return child.pid


def python_call(function: Callable[..., object]) -> tuple[list[str], dict[str, str]]:
    """The command and variables that call a function in a new process, with the arguments that are appended.

    It is taken from this very copy of the package, installed or not.
    """
    code = f"import sys; from {function.__module__} import {function.__name__} as call; call(*sys.argv[1:])"
    return [sys.executable, "-P", "-c", code], {"PYTHONPATH": str(Path(__file__).resolve().parents[2])}


def _wait(process: psutil.Process, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while alive(process) and time.monotonic() < deadline:
        time.sleep(0.05)


def watch(folder: str, mark: str) -> None:
    """The watcher: a small detached process that stops an idle server, and ends when the server does."""
    home = Home(Path(folder))
    launch = home.read_launch()
    if launch is None or launch.watcher_mark != mark:
        return
    server = find(launch.pid, launch.mark)
    while server and alive(server):
        if not home.data.exists():
            end(server, patience=0)  # Its folder was deleted: nothing is left to save, and nobody can log in.
            return
        try:
            launch = home.read_launch() or launch
            if _is_idle(home, launch):
                _stop_if_still_idle(home, server)
        except OSError as error:
            print(f"Cannot tell whether Neo4j is idle: {error}", file=sys.stderr)
            time.sleep(10)
        time.sleep(min(2.0, max(0.2, launch.idle_minutes * 6)) if launch.idle_minutes > 0 else 2.0)


def _is_idle(home: Home, launch: Launch) -> bool:
    return idle_seconds(home) >= launch.idle_minutes * 60 > 0


def _stop_if_still_idle(home: Home, server: psutil.Process) -> None:
    from filelock import FileLock, Timeout

    try:
        with FileLock(home.lock, timeout=0):
            launch = home.read_launch()
            if launch is None or launch.pid != server.pid:
                return
            # A command notes its use and then reads the record, with no lock. Doing the same in the opposite order
            # means that either it sees this stop and waits, or this sees its use.
            home.write_launch(replace(launch, ready=False, stopping=True))
            if _is_idle(home, launch):
                end(server, STOP_SECONDS)
            else:
                home.write_launch(launch)
    except Timeout:
        return  # A command is starting or stopping it.
