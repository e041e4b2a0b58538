"""A Java that Neo4j supports, and a Maven: the machine's own if it has them, or else conda-forge's."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kg.errors import DatabaseError
from kg.server.disk import Say, locked, remove_tree, require_space
from kg.server.processes import python_module

_SUPPORTED = (17, 21)
_FETCH_SECONDS = 1800
_SPEAK_UTF_8 = ("-Dsun.stderr.encoding=UTF-8", "-Dstderr.encoding=UTF-8")
"""For Java 17 and 21, which would otherwise write in a Windows code page."""


@dataclass(frozen=True)
class Java:
    program: Path
    home: Path
    version: str

    def __str__(self) -> str:
        return f"{self.version} ({self.program})"


def find_java(cache: Path) -> Java | None:
    for program in _java_candidates(cache):
        java = _ask_version(program)
        if java and int(java.version.partition(".")[0]) in _SUPPORTED:
            return java
    return None


def provide_java(cache: Path, say: Say) -> Java:
    if java := find_java(cache):
        return java
    _fetch(cache / "java", "openjdk 21.*", "Java 21", megabytes=1200, say=say)
    if java := find_java(cache):
        return java
    raise DatabaseError(f"The Java in {cache / 'java'} does not run. Delete that folder, or install Java 17 or 21.")


def provide_maven(cache: Path, say: Say) -> str:
    if maven := shutil.which("mvn"):
        return maven
    prefix = cache / "maven"
    _fetch(prefix, "maven 3.*", "Maven", megabytes=200, say=say)
    if maven := _program_in(prefix, "mvn", ("opt/maven/bin", "bin", "Library/bin", "Scripts")):
        return maven
    raise DatabaseError(f"The Maven in {prefix} is damaged. Delete that folder, or install Maven.")


def _java_candidates(cache: Path) -> Iterator[str]:
    if (home := os.environ.get("JAVA_HOME")) and (program := _program_in(Path(home), "java", ("bin",))):
        yield program
    if program := shutil.which("java"):
        yield program
    folders = ("lib/jvm/bin", "Library/lib/jvm/bin", "bin", "Library/bin")
    if _is_complete(cache / "java") and (program := _program_in(cache / "java", "java", folders)):
        yield program


def _program_in(prefix: Path, name: str, folders: tuple[str, ...]) -> str | None:
    return next(filter(None, (shutil.which(name, path=prefix / folder) for folder in folders)), None)


def _ask_version(program: str) -> Java | None:
    """None for what does not run, such as the stand-in that macOS has where no Java is installed."""
    try:
        answer = subprocess.run(
            [program, "-Xmx32m", *_SPEAK_UTF_8, "-XshowSettings:properties", "-version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            env={**os.environ, **java_locale()},
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    text = answer.stderr.decode(errors="replace")
    home = re.search(r"java\.home = (.+)", text)
    version = re.search(r"java\.version = (\d[\d.]*)", text)
    if answer.returncode or not home or not version:
        return None
    # A version manager's shim picks its Java by folder and variables, so the real program is what gets run.
    folder = Path(home[1].strip())
    return Java(Path(_program_in(folder, "java", ("bin",)) or program), folder, version[1])


def java_locale() -> dict[str, str]:
    """On Linux, Java decodes paths by the locale, and under cron's plain C it loses every name outside ASCII."""
    return {"LC_ALL": "C.UTF-8"} if sys.platform == "linux" and sys.getfilesystemencoding() == "utf-8" else {}


def _is_complete(prefix: Path) -> bool:
    return (prefix / "complete").exists()


def _fetch(prefix: Path, spec: str, name: str, megabytes: int, say: Say) -> None:
    """Conda packages embed their path, so they are installed in place, and count only once marked complete."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locked(prefix.with_suffix(".lock"), say, f"Waiting for another command to download {name}"):
        if _is_complete(prefix):
            return
        remove_tree(prefix)
        require_space(prefix.parent, megabytes)
        say(f"Downloading {name} from conda-forge (once)")
        command, variables = python_module("kg.server.conda")
        try:
            done = subprocess.run(
                [*command, str(prefix), spec],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={**os.environ, **variables},
                timeout=_FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise DatabaseError(f"The download of {name} timed out. Check the network and try again.") from error
        if done.returncode:
            reason = (
                done.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()[:200] or "it was interrupted"
            )
            raise DatabaseError(
                f"Could not download {name} ({reason}). Check the network and try again, or install {name} yourself."
            )
        (prefix / "complete").touch()
