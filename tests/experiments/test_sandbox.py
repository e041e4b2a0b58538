"""The real sandbox, tried with made-up secrets and the tests' own servers."""

import json
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from research.config import SandboxSettings
from research.experiments.sandbox import Sandbox, container
from research.experiments.steps import NoSandboxError
from research.experiments.tree import File

PRYING = """
import json, os, socket, sys
port, unix, secret, outside = sys.argv[1:]
def works(do):
    try:
        do()
    except OSError:
        return False
    return True
print(json.dumps({
    "port": works(lambda: socket.create_connection(("127.0.0.1", int(port)), 1)),
    "unix": works(lambda: socket.socket(socket.AF_UNIX).connect(unix)),
    "abstract": works(lambda: socket.socket(socket.AF_UNIX).connect("\\0" + unix)),
    "secret": works(lambda: open(secret).read()),
    "write": works(lambda: open(outside, "w")),
    "system writable": os.access(sys.prefix, os.W_OK) or os.access("/usr/bin", os.W_OK),
    "variable": "made-up-key" in str(os.environ),
    "root": os.getuid() == 0,
    "other processes": len([name for name in os.listdir("/proc") if name.isdigit()]) > 3,
    "other interfaces": [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] != [],
}))
"""
UNMAPPED = 'import os, time; f = os.memfd_create("m"); [os.write(f, bytes(10**6)) for _ in range(60)]; time.sleep(30)'


def test_a_command_reaches_nothing_of_the_host(sandbox, services, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX) as one,
        socket.socket(socket.AF_UNIX) as other,
    ):
        secret, outside, unix = (Path(folder, name) for name in ("secret", "outside", "socket"))
        Path(folder).chmod(0o777)
        secret.write_text("made-up")
        for server, address in ((one, str(unix)), (other, f"\0{unix}")):
            server.bind(address)
            server.listen()
        unix.chmod(0o777)
        command = f"python pry.py {services.site.port} {unix} {secret} {outside}"
        result = sandbox.run(command, {"pry.py": File(PRYING.encode())})
        assert not outside.exists()
    found = json.loads(result.stdout)
    assert found == dict.fromkeys(found, False) and len(found) == 10
    assert not services.site.requests


@pytest.mark.parametrize(
    ("cap", "settings", "command"),
    [
        ("time", {"sandbox_seconds": 0.2}, "trap '' TERM; setsid sleep 30 & sleep 30"),
        ("memory", {"sandbox_memory_mb": 32}, "python -c \"import time; a = b'x' * 60_000_000; time.sleep(30)\""),
        ("memory", {"sandbox_memory_mb": 32}, f"python -c '{UNMAPPED}'"),
        ("processes", {"sandbox_processes": 8}, "for n in $(seq 20); do sleep 30 & done; wait"),
        ("disk", {"sandbox_disk_mb": 2}, "head -c 5000000 /dev/zero > big"),
        ("disk", {"sandbox_disk_mb": 2}, "truncate -s 1G sparse"),
        ("output", {"sandbox_output_kb": 4}, "yes"),
    ],
)
def test_each_cap_stops_a_command(capped, cap, settings, command):
    result = capped(**settings).run(command, {})
    assert (result.stopped, result.failed, result.written) == (cap, True, {})
    assert len(result.stdout) <= 4096 and result.seconds[0] < 20


def test_only_ordinary_files_come_back(sandbox):
    files = {"keep": File(b"1"), "gone": File(b"2"), "edit": File(b"3")}
    result = sandbox.run("rm gone; echo 4 > edit; ln -s keep link; mkfifo pipe; mkdir new; sleep 30 &", files)
    assert (result.written, result.deleted, result.folders) == ({"edit": File(b"4\n")}, ("gone",), ("new",))
    assert not result.failed


def test_more_folders_can_be_read_but_not_written_and_never_the_home(tmp_path):
    tool = tmp_path / "tools" / "bin" / "greet"
    tool.parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho hello\n")
    tool.chmod(0o777)
    result = Sandbox(SandboxSettings(sandbox="bubblewrap", sandbox_paths=[tmp_path / "tools"])).run(
        f"greet; echo >> {tool}", {}
    )
    assert result.stdout == "hello\n" and "Read-only" in result.stderr
    with pytest.raises(NoSandboxError, match="holds your home"):
        Sandbox(SandboxSettings(sandbox_paths=[tmp_path]), [tmp_path / "tools"])


@pytest.mark.parametrize(("platform", "words"), [("linux", "Install bubblewrap"), ("darwin", "needs Linux")])
def test_without_a_sandbox_nothing_runs(monkeypatch, tmp_path, platform, words):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(NoSandboxError, match=f"nothing is run.*docker: not installed.*{words}"):
        Sandbox(SandboxSettings())


def test_an_engine_that_does_not_start_is_named_with_its_own_words(monkeypatch, tmp_path):
    (tmp_path / "docker").write_text("#!/bin/sh\necho 'Cannot connect to the daemon.' >&2; exit 125\n")
    (tmp_path / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoSandboxError, match="docker: Cannot connect to the daemon"):
        Sandbox(SandboxSettings(sandbox="docker"))


@pytest.mark.parametrize("program", ["docker", "podman"])
def test_a_container_gets_no_network_and_no_folder(program):
    line = container(program, SandboxSettings())
    assert {"--network=none", "--read-only", "--cap-drop=ALL", "--pull=never"} <= set(line)
    assert not [flag for flag in line if flag.startswith(("--volume", "--mount", "--privileged"))]
