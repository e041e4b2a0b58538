"""Running a command on a set of files, in a sandbox that is tested before use.

It has no network, no home folder, no variables, and nothing writable but /tmp.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files as resources
from pathlib import Path
from typing import Literal

from research.config import SandboxSettings
from research.experiments.steps import NoSandboxError, StepError
from research.experiments.tree import File

Cap = Literal["", "time", "memory", "processes", "disk", "output"]

WORK = "/tmp/workspace"
_PROGRAMS = {"bubblewrap": "bwrap", "podman": "podman", "docker": "docker"}
_LONGEST_COMMAND = 20_000
_SECONDS_TO_START = 120
_DESCRIBE = """
import importlib.metadata, json, os, platform, shutil
programs = "bash gcc g++ make go cargo node java Rscript ruby perl sqlite3 jq git chromium".split()
print(json.dumps({
    "system": f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} CPUs",
    "programs": [name for name in programs if shutil.which(name)],
    "packages": sorted({f"{one.name} {one.version}" for one in importlib.metadata.distributions()}, key=str.lower),
}))
"""

MB = 1 << 20
_SHARED_MEMORY = 64 * MB
_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/fonts /etc/chromium.d
    /etc/matplotlibrc /etc/R /var/cache/fontconfig""".split()
_NOT_SYSTEM = ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var")
"""Where people keep projects and settings."""
_OF_A_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
_VARIABLES = {"HOME": "/tmp/home", "LANG": "C.UTF-8", "MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str
    seconds: tuple[float, ...]
    """Of each run. The output is that of the last."""
    stopped: Cap
    """The cap that ended it."""
    written: Mapping[str, File]
    deleted: tuple[str, ...]
    folders: tuple[str, ...]

    @property
    def failed(self) -> bool:
        return bool(self.status or self.stopped)


class Sandbox:
    """Runs commands in isolation. Making one raises `NoSandboxError` unless a trial command runs in it."""

    def __init__(self, settings: SandboxSettings, private: Sequence[Path] = ()) -> None:
        """`private` folders, and the user's home, stay hidden even if they lie among the system's files."""
        self.settings, self.private = settings, (Path.home(), *private)
        for path in settings.sandbox_paths:
            if not path.expanduser().exists():
                raise NoSandboxError(f"The setting sandbox_paths names {path}, which does not exist. Mend it.")
            if any(one.resolve().is_relative_to(path.expanduser().resolve()) for one in self.private):
                raise NoSandboxError(f"sandbox_paths names {path}, which holds your home or knowhen's. Name less.")
        usual = [name for name in _PROGRAMS if name != "bubblewrap" or sys.platform == "linux"]
        faults = []
        for self.engine in [settings.sandbox] if settings.sandbox else usual:
            try:
                self._try()
            except StepError as error:
                faults.append(f"{self.engine}: {str(error).rstrip('.')}")
            else:
                return
        mend = "Install bubblewrap 0.8 or later" if sys.platform == "linux" else "Bubblewrap needs Linux"
        raise NoSandboxError(
            f"No sandbox works here, so nothing is run ({'; '.join(faults)}). {mend}; "
            f"or start Podman or Docker, and pull {settings.sandbox_image}."
        )

    def run(
        self,
        command: str,
        files: Mapping[str, File],
        folders: Iterable[str] = (),
        *,
        repeats: int = 1,
        patience: float = 1.0,
    ) -> Result:
        """Run a shell command in a fresh sandbox that holds these files. `patience` multiplies the time allowed."""
        if "\0" in command or len(command.encode(errors="replace")) > _LONGEST_COMMAND:
            raise StepError(f"A command is at most {_LONGEST_COMMAND:,} bytes of text: put more in a file.")
        seconds = self.settings.sandbox_seconds * patience
        return self._exchange(["/bin/sh", "-c", command], _packed(files, folders), seconds, repeats)

    def attached(self, argv: Sequence[str], seconds: float, also: Sequence[Path] = ()) -> list[str]:
        """The command line that runs a program with its streams passed through. It may read the folders `also`."""
        return self._line({"argv": argv, "seconds": seconds, "attached": True}, also)

    def passed(self, cap: Cap, patience: float = 1.0) -> str:
        """What a cap's stopping of a command means."""
        settings = self.settings
        return {
            "time": f"It was stopped after {settings.sandbox_seconds * patience:g} s (sandbox_seconds)",
            "memory": f"It was stopped at {settings.sandbox_memory_mb:,} MB of memory (sandbox_memory_mb)",
            "processes": f"It was stopped at {settings.sandbox_processes:,} processes (sandbox_processes)",
            "disk": f"It was stopped at {settings.sandbox_disk_mb:,} MB or 100,000 files (sandbox_disk_mb)",
            "output": f"It was stopped at {settings.sandbox_output_kb:,} kB of output (sandbox_output_kb)",
        }[cap]

    @property
    def plotting_advice(self) -> str:
        """What to do so that scripts can draw plots. Empty if they already can."""
        if any(package.startswith("matplotlib ") for package in self.packages):
            return ""
        if self.engine == "bubblewrap":
            return f"Plots need Matplotlib: run `{sys.executable} -m pip install matplotlib`."
        return "Plots need Matplotlib: choose an image that has it, with sandbox_image."

    def _try(self) -> None:
        if (program := shutil.which(_PROGRAMS[self.engine])) is None:
            raise StepError("not installed")
        self._program = program
        result = self._exchange(["python3", "-c", _DESCRIBE], _packed({}, ()), _SECONDS_TO_START, 1, trial=True)
        if result.failed:
            raise StepError(_last_line(result.stderr) or f"python3 failed with status {result.status}")
        found = json.loads(result.stdout)
        self.system: str = f"{found['system']}, {self.engine}"
        self.programs: tuple[str, ...] = tuple(found["programs"])
        self.packages: tuple[str, ...] = tuple(found["packages"])

    def _line(self, job: Mapping[str, object], also: Sequence[Path] = (), *, trial: bool = False) -> list[str]:
        settings = self.settings
        if self.engine == "bubblewrap":
            start = bubblewrap(self._program, settings, self.private, also)
        else:
            start = container(self._program, settings)
        limits = SandboxSettings() if trial else settings
        caps = {
            "memory": limits.sandbox_memory_mb * MB,
            "processes": limits.sandbox_processes,
            "disk": limits.sandbox_disk_mb * MB,
            "output": limits.sandbox_output_kb * 1024,
        }
        source = (resources(__package__) / "inside.py").read_text(encoding="utf-8")
        return [*start, "-I", "-S", "-c", source, json.dumps({**job, **caps})]

    def _exchange(self, argv: list[str], archive: bytes, seconds: float, repeats: int, trial: bool = False) -> Result:
        line = self._line({"argv": argv, "seconds": seconds, "repeats": repeats, "attached": False}, trial=trial)
        # A container's client needs the user's variables to find its engine, and passes none on.
        variables: dict[str, str] | None = {} if self.engine == "bubblewrap" else None
        try:
            done = subprocess.run(
                line, input=archive, capture_output=True, env=variables, timeout=repeats * seconds + _SECONDS_TO_START
            )
        except subprocess.TimeoutExpired:
            raise StepError("The sandbox stopped answering.") from None
        if done.returncode:
            raise StepError(_last_line(done.stderr.decode(errors="replace")) or f"It ended with {done.returncode}.")
        return _unpacked(done.stdout)


def _packed(files: Mapping[str, File], folders: Iterable[str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in folders:
            member = tarfile.TarInfo(name)
            member.type = tarfile.DIRTYPE
            archive.addfile(member)
        for name, file in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode, member.mtime = len(file.content), file.mode, file.modified
            archive.addfile(member, io.BytesIO(file.content))
    return buffer.getvalue()


def _unpacked(data: bytes) -> Result:
    """The archive is only read. Nothing in it is written to the host's disk."""
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        found = {
            member.name: File(content.read(), bool(member.mode & 0o100))
            for member in archive
            if member.isreg() and (content := archive.extractfile(member))
        }
    said = json.loads(found.pop("result").content)
    stdout, stderr = (found.pop(name).content.decode(errors="replace") for name in ("stdout", "stderr"))
    written = {name.removeprefix("files/"): file for name, file in found.items()}
    seconds = tuple(round(one, 4) for one in said["seconds"])
    return Result(
        said["status"], stdout, stderr, seconds, said["stopped"], written, (*said["deleted"],), (*said["folders"],)
    )


def _last_line(text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip() and "--help" not in line]
    return lines[-1].strip()[:300] if lines else ""


def bubblewrap(program: str, settings: SandboxSettings, private: Sequence[Path], also: Sequence[Path]) -> list[str]:
    """The system's programs and knowhen's own Python are there to read. `private` folders among them are covered."""
    line = [program, "--die-with-parent", "--new-session", "--as-pid-1", "--clearenv", "--hostname", "sandbox"]
    line += [f"--unshare-{what}" for what in ("net", "pid", "ipc", "uts", "cgroup-try")]
    line += ["--cap-drop", "ALL"]
    if os.geteuid() == 0:  # The first process uses these to give up root.
        line += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        line += ["--unshare-user", "--disable-userns"]
    line += ["--proc", "/proc", "--dev", "/dev"]
    for place, size in (("/tmp", settings.sandbox_disk_mb * MB), ("/dev/shm", _SHARED_MEMORY)):
        line += ["--perms", "1777", "--size", str(size), "--tmpfs", place]
    pythons = [Path(prefix, part) for prefix in (sys.base_prefix, sys.prefix) for part in _OF_A_PYTHON]
    shown = [path for path in (*map(Path, _SYSTEM), *pythons) if path.exists()]
    for path in dict.fromkeys(shown):
        if not any(other in path.parents for other in shown):
            line += _read_only(path)
    for path in dict.fromkeys(one.resolve() for one in (*map(Path, _NOT_SYSTEM), *private) if one.is_dir()):
        if any(other in path.parents for other in shown):
            line += ["--tmpfs", str(path)]
            line += [part for kept in pythons if path in kept.parents and kept.exists() for part in _read_only(kept)]
    line += [part for path in (*_extra(settings), *also) for part in _read_only(path)]
    line += ["--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/tmp"]
    for name, value in _variables(settings, Path(sys.executable).parent).items():
        line += ["--setenv", name, value]
    return [*line, sys.executable]


def container(program: str, settings: SandboxSettings) -> list[str]:
    """Podman and Docker take the same flags. A container's files in /tmp count as its memory."""
    memory = (settings.sandbox_memory_mb + settings.sandbox_disk_mb) * MB + 2 * _SHARED_MEMORY
    line = [program, "run", "--rm", "--interactive", "--pull=never", "--network=none", "--read-only", "--init=false"]
    line += ["--cap-drop=ALL", "--security-opt=no-new-privileges", "--user=65534:65534", "--log-driver=none"]
    line += [f"--memory={memory}", f"--pids-limit={2 * settings.sandbox_processes + 16}", "--workdir=/tmp"]
    line += [f"--tmpfs=/tmp:rw,exec,mode=1777,size={settings.sandbox_disk_mb * MB}"]
    if Path(program).name == "podman":
        line += ["--read-only-tmpfs=false", "--http-proxy=false"]
    else:  # Docker would pass on the proxies of its configuration, logins included.
        names = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "all", "no")]
        line += [f"--env={spelled}=" for name in names for spelled in (name, name.upper())]
    line += [f"--volume={path}:{path}:ro" for path in _extra(settings)]
    line += [f"--env={name}={value}" for name, value in _VARIABLES.items()]
    return [*line, "--entrypoint=python3", settings.sandbox_image]


def _read_only(path: Path) -> list[str]:
    """Its parents are made first, since bubblewrap would make them for root alone."""
    parents = [part for parent in reversed(path.parents[:-1]) for part in ("--dir", str(parent))]
    return [*parents, "--ro-bind", str(path), str(path)]


def _extra(settings: SandboxSettings) -> list[Path]:
    return [path.expanduser().absolute() for path in settings.sandbox_paths]


def _variables(settings: SandboxSettings, python: Path) -> dict[str, str]:
    programs = [path / "bin" for path in _extra(settings) if (path / "bin").is_dir()]
    return _VARIABLES | {"PATH": ":".join(map(str, [*programs, python, "/usr/local/bin", "/usr/bin", "/bin"]))}
