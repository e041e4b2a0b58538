"""The real server, started, killed and left idle."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from neo4j.exceptions import DriverError, Neo4jError

from kg.connection import connect, explain
from kg.server import ManagedServer, processes
from kg.server.home import Home, idle_seconds
from research.api import Knowhen
from research.library import removal
from tests.server.support import CACHE, eventually, query, quiet

ROOT = Path(__file__).parents[2]


def command(home, code):
    prelude = "import pathlib, sys; from kg.server import ManagedServer as M; s = M(*map(pathlib.Path, sys.argv[1:]))\n"
    arguments = [sys.executable, "-c", prelude + code, home, CACHE]
    return subprocess.Popen(arguments, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_it_is_private(server_home, managed, running):
    server = psutil.Process(managed.status().pid)
    listening = {tuple(c.laddr) for c in server.net_connections() if c.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)}
    assert listening == {("127.0.0.1", urlsplit(url).port) for url in (running.uri, running.browser)}
    assert running.password not in str([server.cmdline(), server.environ()])
    if os.name == "posix":
        assert (server_home / "neo4j" / "password").stat().st_mode & 0o777 == 0o600
        assert (server_home / "neo4j").stat().st_mode & 0o777 == 0o700
    switches = "['dbms.usage_report.enabled', 'client.allow_telemetry']"
    assert query(running, f"SHOW SETTINGS YIELD name, value WHERE name IN {switches} RETURN value") == ["false"] * 2


def test_browser_is_served_and_may_ask_no_outside_host(running):
    page = httpx.get(running.browser, trust_env=False)
    assert "Neo4j Browser" in page.text
    policy = page.headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert re.findall(r"\w+://[^ ;]+", policy) == [running.uri.replace("bolt:", "ws:")]


def test_a_running_server_is_found_without_heavy_imports(server_home, running):
    code = "print(s.start(print).uri, *{'neo4j', 'asyncio', 'rattler'} & set(sys.modules))"
    assert command(server_home, code).communicate(timeout=60)[0].strip() == running.uri


def test_a_copy_of_a_home_does_not_claim_the_server(server_home, managed, running, tmp_path):
    shutil.copytree(server_home / "neo4j" / "run", tmp_path / "neo4j" / "run")
    copy = ManagedServer(tmp_path, CACHE)
    assert not copy.status().running
    copy.stop(quiet)
    assert managed.status().running


def test_a_killed_watcher_is_replaced(server_home, managed, running):
    home = Home(server_home / "neo4j")
    before = home.read_launch()
    processes.end(processes.find(before.watcher_pid, before.watcher_mark), patience=0)
    assert managed.start(quiet) == running
    after = home.read_launch()
    assert after.pid == before.pid
    assert processes.find(after.watcher_pid, after.watcher_mark)


@pytest.mark.slow
def test_after_a_kill_commands_get_one_server_and_their_data(server_home, managed, running):
    query(running, "CREATE (:Kept {text: 'still here'})")
    with connect(running) as driver, driver.session() as session:
        processes.end(psutil.Process(managed.status().pid), patience=0)
        with pytest.raises(DriverError) as caught:
            session.run("RETURN 1").consume()
    assert "connection to Neo4j was lost" in str(explain(caught.value))
    assert not managed.status().running

    with socket.create_server(("127.0.0.1", urlsplit(running.uri).port)):  # Its old port has been taken,
        with command(server_home, "s.start(print)") as interrupted:  # and the first to restart it is killed too.
            eventually(lambda: managed.status().running)
            interrupted.kill()
        pid = managed.status().pid
        rivals = [command(server_home, "print(s.start(len).uri)") for _ in range(2)]
        # This returns only if the detached processes do not hold the pipes.
        uris = {rival.communicate(timeout=300)[0].strip() for rival in rivals}

    address = managed.start(quiet)
    assert uris == {address.uri} != {running.uri}
    assert [server.pid for server in processes.find_all(Home(server_home / "neo4j").mark)] == [pid]
    assert query(address, "MATCH (kept:Kept) RETURN kept.text") == ["still here"]


@pytest.mark.slow
def test_a_purge_leaves_no_deleted_text_in_the_store_and_keeps_the_rest(server_home, managed, running):
    def holds(text):
        files = (file for file in (server_home / "neo4j").rglob("*") if file.is_file())
        return any(text in file.read_bytes() for file in files)

    gone, kept = "Ida Quennell. " * 20, "Ewan Brodie. " * 20  # Neo4j packs a short string, so that it cannot be seen.
    query(running, f"CREATE (:Purged {{text: '{gone}'}}), (:Spared {{text: '{kept}'}})-[:OF]->(:Spared)")
    query(running, "MATCH (n:Purged) DELETE n")
    assert holds(b"Quennell")
    with Knowhen(home=server_home) as engine:
        removal.purge(engine._resources)
    assert holds(b"Brodie") and not holds(b"Quennell")
    assert query(managed.start(quiet), "MATCH (n:Spared)-[:OF]->() RETURN n.text") == [kept]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file sizes of another process")
@pytest.mark.slow
def test_it_comes_back_after_a_write_that_found_no_room(server_home, managed, running):
    query(running, "CREATE (:Saved {text: 'before'})")
    log, server = server_home / "neo4j/data/transactions/neo4j/neostore.transaction.db.0", managed.status().pid
    full, usual = (log.stat().st_size // 4096 + 2) * 4096, psutil.Process(server).rlimit(psutil.RLIMIT_FSIZE)
    psutil.Process(server).rlimit(psutil.RLIMIT_FSIZE, (full, usual[1]))
    with connect(running) as driver, driver.session() as session, pytest.raises(Neo4jError) as caught:
        session.run("UNWIND range(1, 500) AS n CREATE (:Saved {text: randomUUID()})").consume()
    assert "disk is full" in str(explain(caught.value))
    psutil.Process(server).rlimit(psutil.RLIMIT_FSIZE, usual)
    managed.stop(quiet)
    assert log.stat().st_size > full, "Neo4j no longer repeats the write, so mend_torn_logs may go"
    assert query(managed.start(quiet), "MATCH (saved:Saved) RETURN saved.text") == ["before"]


@pytest.mark.slow
def test_it_stops_when_idle_but_not_under_a_lease_and_comes_back(server_home, managed, running, monkeypatch):
    query(running, "CREATE (:Idle)")
    home = Home(server_home / "neo4j")
    with command(server_home, "with s.lease(): print(flush=True); input()") as holder:
        holder.stdout.readline()
        ManagedServer(server_home, CACHE, idle_minutes=0.005).start(quiet)
        for _ in range(3):  # Each time, the watcher finds the lease and notes the use.
            os.utime(home.last_use, (0, 0))
            eventually(lambda: home.last_use.stat().st_mtime > 0)
        assert managed.status().running
        assert idle_seconds(home) == 0
        holder.kill()
    record = home.read_launch()
    eventually(lambda: not managed.status().running and not processes.find(record.watcher_pid, record.watcher_mark))

    # It comes back although its password is lost, and a port is taken in the moment after it was chosen.
    home.password_file.unlink()
    said, choose = [], processes.choose_ports
    with socket.create_server(("127.0.0.1", 0)) as thief:
        stolen = [(thief.getsockname()[1], choose((0, 0))[1])]
        monkeypatch.setattr(processes, "choose_ports", lambda wanted: stolen.pop() if stolen else choose(wanted))
        address = managed.start(said.append)
    assert any("took Neo4j's port" in line for line in said)
    assert address.password != running.password
    assert query(address, "MATCH (idle:Idle) RETURN count(idle)") == [1]
