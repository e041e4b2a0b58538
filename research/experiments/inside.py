"""The first process in the sandbox. It runs a command, holds it to its caps, and hands back what it changed.

It is passed as text to the sandbox's own Python, so it uses only the standard library. Its argument is the job, as
JSON. The workspace arrives as a tar archive on stdin, and leaves as another on stdout with the result in it, so no
folder of the host is ever writable. As process 1 it takes no signal from the command, and all ends when it does.
"""

from __future__ import annotations

import contextlib
import ctypes
import io
import json
import os
import resource
import signal
import stat
import subprocess
import sys
import tarfile
import threading
import time
from pathlib import Path
from typing import IO, Any

WORK = Path("/tmp/workspace")
_NOBODY = 65534
_MOST_FILES = 100_000
_LOOK_EVERY = 0.05
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 1, 4
_KEYCTL = {"x86_64": 250, "aarch64": 219}
_JOIN_SESSION_KEYRING = 1


class Monitor:
    """One run of the command. `stopped` names the cap that ended it."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.stopped = ""
        self.output = (bytearray(), bytearray())
        self._job, self._over = job, threading.Event()

    def run(self) -> tuple[int, float]:
        """The exit status and the seconds. An `attached` command has the sandbox's own streams."""
        pipe = None if self._job["attached"] else subprocess.PIPE
        began = time.perf_counter()
        child = subprocess.Popen(
            self._job["argv"], cwd=WORK, stdin=pipe and subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
        threads = [threading.Thread(target=self._guard, args=(began,))]
        if pipe:
            streams = zip((child.stdout, child.stderr), self.output, strict=True)
            threads += [threading.Thread(target=self._collect, args=pair) for pair in streams]
        for thread in threads:
            thread.start()
        while (ended := os.wait())[0] != child.pid:
            pass
        seconds = time.perf_counter() - began
        child.returncode = status = os.waitstatus_to_exitcode(ended[1])
        self._over.set()
        self._stop(self._passed(0) if status else "")
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        for thread in threads:
            thread.join()
        return (128 - status if status < 0 else status), seconds

    def _stop(self, cap: str) -> None:
        self.stopped = self.stopped or cap
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)

    def _collect(self, stream: IO[bytes], kept: bytearray) -> None:
        while chunk := os.read(stream.fileno(), 1 << 16):
            room = max(self._job["output"] - sum(map(len, self.output)), 0)
            kept += chunk[:room]
            if len(chunk) > room:
                self._stop("output")

    def _guard(self, began: float) -> None:
        while not self._over.wait(_LOOK_EVERY):
            if cap := self._passed(time.perf_counter() - began):
                self._stop(cap)

    def _passed(self, seconds: float) -> str:
        used = dict.fromkeys(("Threads", "RssAnon", "RssShmem", "VmSwap"), 0)
        for process in _processes():
            with contextlib.suppress(OSError):
                for line in (process / "status").read_text(errors="replace").split("\n"):
                    name, _, value = line.partition(":")
                    if name in used:
                        used[name] += int(value.split()[0])
        disk = os.statvfs("/tmp")
        passed = {
            "processes": used.pop("Threads") > self._job["processes"],
            "memory": 1024 * sum(used.values()) + _unmapped() > self._job["memory"],
            "disk": not disk.f_bavail or disk.f_files - disk.f_ffree > _MOST_FILES,
            "time": seconds > self._job["seconds"],
        }
        return next((cap for cap, is_passed in passed.items() if is_passed), "")


def _processes() -> list[Path]:
    """The command's. Any of them may end at any moment."""
    return [path for path in Path("/proc").iterdir() if path.name.isdigit() and path.name != "1"]


def _unmapped() -> int:
    """The bytes in memory files and shared segments, which count as no process's own."""
    files = {}
    for process in _processes():
        with contextlib.suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                if str(descriptor.readlink()).startswith("/memfd:"):
                    found = descriptor.stat()
                    files[found.st_ino] = 512 * found.st_blocks
    table = Path("/proc/sysvipc/shm")
    segments = table.read_text().splitlines()[1:] if table.exists() else []
    return sum(files.values()) + sum(int(line.split()[3]) for line in segments)


def _confine(job: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):  # If the host runs out of memory, these processes go first.
        Path("/proc/self/oom_score_adj").write_text("1000")
    # The kernel does not count root's processes, and root could read more of the system's files.
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # A change of user clears it.
    libc.prctl(_PR_SET_DUMPABLE, 0)  # So that the command can neither trace this process nor open its streams.
    if keyctl := _KEYCTL.get(os.uname().machine):
        libc.syscall(keyctl, _JOIN_SESSION_KEYRING, None)  # An empty one, in place of the user's.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The monitor looks only now and then, so the kernel holds the line a little behind it.
    limits = {resource.RLIMIT_NPROC: 2 * job["processes"] + 256, resource.RLIMIT_CORE: 0}
    for limit, most in limits.items():
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    for folder in (WORK, Path(os.environ["HOME"])):
        folder.mkdir()


def _unpack() -> None:
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|") as archive:
        for member in archive:
            path = WORK / member.name
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if content := archive.extractfile(member):
                path.write_bytes(content.read())
                path.chmod(member.mode)
                os.utime(path, (member.mtime, member.mtime))


def _survey() -> tuple[dict[str, tuple[int, int, int]], list[str]]:
    """The workspace's ordinary files, each with its size and what a write would change; and its folders."""
    files, folders = {}, []
    with contextlib.suppress(OSError):
        WORK.chmod(0o755)
    for folder, below, names in os.walk(WORK):
        below[:] = [name for name in below if name != "__pycache__"]
        for path in (Path(folder, name) for name in (*below, *names)):
            with contextlib.suppress(OSError):
                found, name = path.lstat(), str(path.relative_to(WORK))
                if stat.S_ISDIR(found.st_mode):
                    path.chmod(0o755)
                    folders.append(name)
                elif stat.S_ISREG(found.st_mode):
                    files[name] = found.st_size, found.st_mtime_ns, found.st_mode
    return files, folders


def _add(archive: tarfile.TarFile, name: str, content: bytes | bytearray, mode: int = 0o644) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), mode & 0o777
    archive.addfile(member, io.BytesIO(content))


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This runs only as the first process of a sandbox.")
    job = json.loads(sys.argv[1])
    job["argv"] += sys.argv[2:]
    _confine(job)
    if job["attached"]:
        sys.exit(Monitor(job).run()[0])
    _unpack()
    before, first_folders = _survey()
    times = []
    for _ in range(job["repeats"]):
        monitor = Monitor(job)
        status, seconds = monitor.run()
        times.append(seconds)
        if status or monitor.stopped:
            break
    after, folders = _survey()
    # Sparse files and hard links take little room here, but would take all of it outside.
    too_large = len(after) > _MOST_FILES or sum(size for size, _, _ in after.values()) > job["disk"]
    stopped = "disk" if too_large else monitor.stopped
    if stopped == "disk":
        after, folders = before, first_folders
    result = {"status": status, "seconds": times, "stopped": stopped, "folders": folders}
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        _add(archive, "result", json.dumps(result | {"deleted": list(before.keys() - after.keys())}).encode())
        _add(archive, "stdout", monitor.output[0])
        _add(archive, "stderr", monitor.output[1])
        for name, state in after.items():
            if state != before.get(name):
                (WORK / name).chmod(0o600)
                _add(archive, f"files/{name}", (WORK / name).read_bytes(), state[2])


if __name__ == "__main__":
    main()
