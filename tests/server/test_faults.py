"""Faults that show before any server is up."""

import os
import random
import shutil
import ssl
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest

from kg.errors import DatabaseError, UsageError
from kg.server import ManagedServer, installation
from kg.server.home import Home, Launch, mend_torn_logs
from tests.server.support import CACHE, quiet

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses shell scripts or Unix permissions")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_status_and_stop_create_nothing(tmp_path):
    server = ManagedServer(tmp_path / "home", tmp_path / "cache")
    server.stop(quiet)
    status = server.status()
    assert (status.installed, status.running, status.uri, status.bytes_on_disk) == (False, False, None, 0)
    assert list(tmp_path.iterdir()) == []


def test_a_recycled_pid_is_neither_trusted_nor_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as stranger:
        home = Home(tmp_path / "neo4j")
        home.create()
        home.write_launch(Launch("old", 1, 2, "17", 60, pid=stranger.pid, watcher_pid=stranger.pid, ready=True))
        server = ManagedServer(tmp_path, CACHE)
        assert not server.status().running
        server.stop(quiet)
        assert stranger.poll() is None


@pytest.mark.parametrize("setting", [{"idle_minutes": -1}, {"heap_mb": 1}, {"pagecache_mb": 0}])
def test_impossible_settings_are_refused(tmp_path, setting):
    with pytest.raises(UsageError):
        ManagedServer(tmp_path, CACHE, **setting)


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "home").touch()
    server = ManagedServer(tmp_path / "home", CACHE)
    with pytest.raises(DatabaseError, match="KNOWHEN_HOME"):
        server.start(quiet)
    with pytest.raises(DatabaseError, match="KNOWHEN_HOME"), server.lease():
        pass


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a user whom permissions bind")
def test_a_read_only_home_is_named(tmp_path):
    (tmp_path / "home").mkdir(mode=0o500)
    with pytest.raises(DatabaseError, match=r"Permission denied.*KNOWHEN_HOME"):
        ManagedServer(tmp_path / "home", CACHE).start(quiet)


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2**20))
    with pytest.raises(DatabaseError, match="is full"):
        ManagedServer(tmp_path, CACHE).start(quiet)


@pytest.mark.parametrize(("repeat", "kept"), [(0, 8192), (3000, 8192), (512, 8192), (None, 9000)])
def test_only_a_repeated_write_is_cut_from_the_newest_log(tmp_path, repeat, kept):
    written = random.Random(0).randbytes(kept)
    content = written + written[-3000:][: repeat or 0]
    (tmp_path / "neo4j").mkdir()
    logs = [tmp_path / "neo4j" / f"neostore.transaction.db.{number}" for number in (9, 10)]
    for log in logs:
        log.write_bytes(content)
    copies = mend_torn_logs(tmp_path, tmp_path / "copies")
    assert [copy.read_bytes() for copy in copies] == [content] * (content != written)
    assert [log.read_bytes() for log in logs] == [content, written]


def test_too_much_memory_is_named(tmp_path):
    with pytest.raises(DatabaseError, match="too little memory"):
        ManagedServer(tmp_path, CACHE, pagecache_mb=2**30).start(quiet)


def test_only_a_store_that_never_came_up_is_cleared(tmp_path):
    home = Home(tmp_path)
    home.create()
    store = home.data / "databases" / "neo4j"
    home.prepare_store()
    store.mkdir(parents=True)
    home.prepare_store()
    assert not store.exists()
    store.mkdir(parents=True)
    home.finish_store()
    home.prepare_store()
    assert store.exists()


@posix_only
@pytest.mark.parametrize(
    ("version", "usable"), [("1.8.0_392", False), ("17.0.9", True), ("21", True), ("25.0.1", False)]
)
def test_only_a_supported_java_is_used(tmp_path, monkeypatch, version, usable):
    script(tmp_path / "bin" / "java", f"printf 'java.home = {tmp_path}\\njava.version = {version}\\n' >&2")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "gone"))
    assert (installation.find_java(tmp_path / "cache") is not None) == usable


@posix_only
def test_a_half_finished_download_never_counts_as_installed(tmp_path, monkeypatch):
    cache, java = tmp_path / "cache", installation.Java(Path("java"), tmp_path, "21")
    whole = shutil.make_archive(str(tmp_path / "whole"), "zip", Path(__file__).parent)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def provide(maven_does):
        script(tmp_path / "bin" / "mvn", f"mkdir -p lib; {maven_does}")
        return installation.provide_neo4j(cache, java, quiet)

    with pytest.raises(DatabaseError, match="Check the network"):
        provide(f"cp '{whole}' lib/a.jar; exit 1")
    with pytest.raises(DatabaseError, match="damaged"):
        provide(f"head -c 100 '{whole}' > lib/a.jar")
    assert not installation.has_neo4j(cache)

    lib = provide(f"cp '{whole}' lib/a.jar")
    assert installation.has_neo4j(cache)
    (lib / "a.jar").write_bytes(b"cut")
    assert not installation.has_neo4j(cache)

    provide(f"[ -f trusted.jks ] || {{ echo PKIX path building failed; exit 1; }}; cp '{whole}' lib/a.jar")
    assert installation.has_neo4j(cache)


def test_java_reads_the_certificates_that_python_trusts(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    installation.trust_options(tmp_path)
    keytool = installation.provide_java(CACHE, quiet).home / "bin" / "keytool"
    listing = subprocess.check_output(
        [keytool, "-list", "-keystore", tmp_path / "trusted.jks", "-storepass", "changeit"]
    )
    assert listing.count(b"trustedCertEntry") >= len(ssl.create_default_context().get_ca_certs()) > 0


def test_maven_is_told_of_the_proxy_but_not_its_login(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:hunter22@127.0.0.1:3128")
    options = installation.proxy_options()
    assert {"-Dhttps.proxyHost=127.0.0.1", "-Dhttps.proxyPort=3128"} <= set(options)
    assert "hunter22" not in str(options)


def test_the_container_runs_the_same_release_on_loopback():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    assert f"image: neo4j:{installation.VERSION}\n" in compose
    published = [line.strip() for line in compose.splitlines() if line.strip().startswith('- "')]
    assert published == ['- "127.0.0.1:7474:7474"', '- "127.0.0.1:7687:7687"']
