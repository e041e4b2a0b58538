"""The command lines that start a sandbox: no network, no home folder, no variables, and nothing writable but /tmp."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from research.experiments.settings import SandboxSettings

MB = 1 << 20
_SHARED_MEMORY = 64 * MB
_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/fonts /etc/chromium.d
    /etc/matplotlibrc /etc/R /var/cache/fontconfig""".split()
_NOT_SYSTEM = ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var")
"""Where people keep projects and settings."""
_OF_A_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
_VARIABLES = {"HOME": "/tmp/home", "LANG": "C.UTF-8", "MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1"}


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
