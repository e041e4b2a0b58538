"""Detached processes, known by their arguments: a pid alone may since have gone to a stranger."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

# A process that outlives its command has no use for the command's keys.
_INHERITED = {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "LD_LIBRARY_PATH"}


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


def python_module(name: str) -> tuple[list[str], dict[str, str]]:
    """The command and variables that run a module of this very copy of the package, installed or not."""
    return [sys.executable, "-P", "-m", name], {"PYTHONPATH": str(Path(__file__).resolve().parents[2])}


def _wait(process: psutil.Process, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while alive(process) and time.monotonic() < deadline:
        time.sleep(0.05)
