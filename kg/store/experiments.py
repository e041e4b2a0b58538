"""What the graph holds about a session's experiments: enough to show each result, and to repeat it."""

import hashlib
from typing import Literal

from pydantic import ConfigDict, Field

from kg.journal import Journal
from kg.trail import Record

RunKind = Literal["run_command", "analyze_code", "navigate_to"]


class _Binary(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class FileEdit(_Binary):
    """A change to the scratch copy that no command made."""

    path: str
    content: bytes | None
    """None deletes the file."""
    executable: bool = False
    base: str | None = None
    """The digest of the user's own file at that path, if they had one."""


class Plot(_Binary):
    name: str
    png: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.png).hexdigest()[:12]


class Run(Record):
    """A command, an analysis or a rendered page, with its result."""

    action: RunKind
    target: str
    uri: str = ""
    """The source that holds its result. Without one, it only made files that later runs need."""
    title: str = ""
    named: bool = False
    """The user gave the command."""
    may_fail: bool = False
    repeats: int = 1
    patience: float = 1.0
    edits: tuple[FileEdit, ...] = ()
    folders: tuple[str, ...] = ()
    """With `edits`, what was done to the scratch copy since the run before."""
    written: int = 0
    """How many of the experiment's `written` texts came before it."""
    ran_at: str = ""
    environment: str = ""
    files: dict[str, str] = Field(default_factory=dict)
    """The digest of each file that it ran on. Of a large project, only some are listed."""
    file_count: int = 0
    altered: tuple[str, ...] = ()
    """Those of the user's files that differed in the scratch copy."""
    first_error: str = ""
    """How it failed before it was mended."""
    status: int = 0
    changed_files: bool = False
    output: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Lines, by heading."""
    seconds: tuple[float, ...] = ()
    plots: tuple[Plot, ...] = ()


class Experiment(Record):
    """A session's runs in order. Repeating them appends another."""

    workspace: str
    runs: tuple[Run, ...]
    ended_at: str
    patch: str = ""
    failures: tuple[str, ...] = ()
    unrepeated: dict[str, str] = Field(default_factory=dict)
    """Why a result, by its URI, could not be had again."""
    written: tuple[str, ...] = ()
    """The scripts and commands that the mind wrote. A line of output that only repeats them is no evidence."""

    @property
    def results(self) -> list[Run]:
        return [run for run in self.runs if run.uri]


def as_known(journal: Journal, known_at: str) -> Experiment | None:
    """The session's experiment as it stood at a recorded time."""
    return next((one for one in reversed(journal.entries(Experiment)) if one.ended_at <= known_at), None)
