"""The typer application, and what its commands share: options, the engine, and the files of `--batch`."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.errors import UsageError
from research.cli import output

if TYPE_CHECKING:
    from research.api import Knowhen
    from research.resources import Resources
    from research.ui import Progress

SOME_SKIPPED = 3
INTERRUPTED = 130


def group(**options: Any) -> typer.Typer:
    return typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, **options)


app = group(no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})


class MindName(StrEnum):
    local = "local"
    claude = "claude"


AsOf = Annotated[
    str | None, typer.Option("--as-of", metavar="DATE", help="What held on this date: 2024, March 2024, 2024-03-05.")
]
KnownAt = Annotated[
    str | None, typer.Option("--known-at", metavar="TIME", help="What was believed at this time: 2024-03-05T14:30Z.")
]
Batch = Annotated[
    Path | None,
    typer.Option("--batch", metavar="FILE", help='JSON Lines of {"query", "as_of"?}; one JSON result a line out.'),
]
SessionId = Annotated[str | None, typer.Argument(metavar="SESSION", help="The start of its id; default: the newest.")]

_GRAPH = Annotated[str | None, typer.Option("--graph", metavar="NAME", help="The named graph to work in.")]
_MIND = Annotated[MindName | None, typer.Option("--mind", help="Default: claude if a key is set, else local.")]
_MODEL = Annotated[str | None, typer.Option("--model", metavar="NAME", help="One model for every task.")]
_MODEL_URL = Annotated[str | None, typer.Option("--model-url", metavar="URL", help="Your own server of that model.")]
_JSON = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass
class Invocation:
    """One run of a command: its engine and its output."""

    flags: dict[str, Any]
    json: bool

    @functools.cached_property
    def progress(self) -> "Progress":
        from research.cli.terminal import for_stderr

        return for_stderr()

    @functools.cached_property
    def engine(self) -> "Knowhen":
        from research.api import Knowhen

        return Knowhen(progress=self.progress, **self.flags)

    @property
    def resources(self) -> "Resources":
        """For the commands that are about the machinery, which is no part of the Python API."""
        return self.engine._resources

    def show(self, data: Any, text: Callable[[], str]) -> None:
        output.write(output.as_json(data) if self.json else text())

    def close(self) -> None:
        if "engine" in self.__dict__:
            self.engine.close()


def command(
    commands: typer.Typer, name: str | None = None, *, mind: bool = False, graph: bool = True, callback: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a function that takes an `Invocation` first. It gets `--json`, `--graph` and, if it reads, `--mind`."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def invoke(*, json: bool, graph: str | None = None, mind: MindName | None = None, **arguments: Any) -> None:
            chosen = {name: arguments.pop(name, None) for name in ("model", "model_url")}
            run = Invocation({"graph": graph, "mind": mind and mind.value} | chosen, json)
            try:
                function(run, **arguments)
            except KeyboardInterrupt:
                output.warn("Interrupted. What was finished is saved.")
                if "engine" in run.__dict__:
                    run.resources.stop_paying()
                # Researchers may be deep in a model or a request. Every step is safe to cut, so do not wait for them.
                sys.stdout.flush()
                os._exit(INTERRUPTED)
            finally:
                run.close()

        minds = [("mind", _MIND, None), ("model", _MODEL, None), ("model_url", _MODEL_URL, None)]
        shared = [("graph", _GRAPH, None)] * graph + minds * mind + [("json", _JSON, False)]
        parameters = list(inspect.signature(function).parameters.values())[1:] + [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for name, annotation, default in shared
        ]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        (commands.callback(invoke_without_command=True) if callback else commands.command(name))(invoke)
        return function

    return register


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.write(f"knowhen {version('knowhen')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A research engine that remembers: every claim leads to a quote, and every fact has its dates."""


def batch_rows(path: Path, needed: str, *, questions: bool = True) -> list[dict[str, Any]]:
    """Every line is checked before any is run. Each must have the text field `needed`."""
    from research.config import read_user_file  # It loads pydantic, which `--help` can do without.
    from research.types import checked, when_of

    found = []
    for number, line in enumerate(read_user_file(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = _row(line, needed)
            if questions:
                checked(row[needed], needed)
                when_of(row.get("as_of") or None)
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
        found.append(row)
    return found


def _row(line: str, needed: str) -> dict[str, Any]:
    mend = f'Write one object a line, such as {{"{needed}": "..."}}.'
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UsageError(f"It is not valid JSON{where}. {mend}") from None
    if not isinstance(row, dict):
        raise UsageError(f"It is not a JSON object. {mend}")
    if not isinstance(row.get(needed), str):
        raise UsageError(f'It has no text under "{needed}". {mend}')
    return row
