"""The errors in a command's output, each with its kind and its place."""

import re
from dataclasses import dataclass
from typing import Literal

from research.experiments.sandbox import WORK

FaultKind = Literal["syntax", "missing_path", "missing_module", "missing_program", "permission", "network", "other"]

_MOST = 20
_LONGEST_LINE = 500
_KINDS: dict[FaultKind, re.Pattern[str]] = {
    "syntax": re.compile(r"(?:Syntax|Indentation|Tab)Error|[Ss]yntax error"),
    "missing_module": re.compile(
        r"ModuleNotFoundError|No module named|Cannot find (?:module|package)|no package called"
    ),
    "missing_path": re.compile(r"No such file or directory|Directory nonexistent|ENOENT|non-existent directory"),
    "missing_program": re.compile(r": (?:command )?not found$"),
    "permission": re.compile(r"Permission denied|EACCES|Read-only file system"),
    "network": re.compile(
        r"Network is unreachable|name resolution|Could not resolve host|Connection refused|EAI_AGAIN"
    ),
}
_ERROR = re.compile(r"^(?:E +)?[\w.]*(?:Error|Exception)\b|\b(?:error|fatal|panic)(?:\[\w+\])?:|^FAILED \w|panicked at")
_FRAME = re.compile(r'^\s*File "([^"]+)", line (\d+)')
_PLACE = re.compile(r"([\w./-]+\.[A-Za-z]\w*):(?: line | ?)(\d+)\b")
_PATH = re.compile(r"""['"‘]([^'"‘’]+)['"’]\s*(?:: No such|$)|(?:create|open|: )\s*([^\s:'"]+): (?:Dir|No such|Perm)""")


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    message: str
    file: str | None = None
    line: int | None = None
    path: str | None = None
    """What was missing, or could not be used."""


def faults_in(output: str) -> list[Fault]:
    """In order. A Python traceback gives its last frame in the workspace."""
    found: list[Fault] = []
    place: re.Match[str] | None = None
    for whole in output.replace(f"{WORK}/", "").splitlines():
        line = whole[:_LONGEST_LINE].rstrip()
        if frame := _FRAME.match(line):
            place = place if frame[1].startswith(("/", "<frozen")) else frame
        elif alone := _PLACE.fullmatch(line):  # Node gives the place on a line of its own, before the error.
            place = alone
        elif not line.startswith((" ", "\t")) and (kind := _kind(line)):
            place = place or _PLACE.search(line)
            path = _PATH.search(line) if kind in ("missing_path", "permission") else None
            file, number = (place[1], int(place[2])) if place else (None, None)
            found.append(Fault(kind, line, file, number, path and (path[1] or path[2])))
            place = None
    return list(dict.fromkeys(found))[-_MOST:]


def query_for(message: str) -> str:
    """An error as it may be searched for: without its paths and quoted values, which could be private."""
    quoted = r"""'[^']*'|"[^"]*"|‘[^’]*’""" if not _KINDS["missing_module"].search(message) else r"(?!)"
    return " ".join(re.sub(rf"{quoted}|\S*[/\\@=]\S*|\S*\d{{4}}\S*", " ", message).split()[:16]).rstrip(":")


def _kind(line: str) -> FaultKind | None:
    known = (kind for kind, pattern in _KINDS.items() if pattern.search(line))
    return next(known, "other" if _ERROR.search(line) else None)
