"""Commands that move a whole graph to a file and back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from research.cli.application import Run, command, group
from research.presentation import counted

if TYPE_CHECKING:
    from kg.archive import Exported, Imported

commands = group()


@command(commands)
def export(
    run: Run, file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines; compressed if it ends in .gz.")]
) -> None:
    """Write the graph, with all its history and sessions, to a file."""
    done = run.engine.export(file)
    run.show(done, lambda: f"Exported {_contents(done)} to {done.path}.")


@command(commands, "import")
def import_(
    run: Run, file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `knowhen export` wrote.")]
) -> None:
    """Load an export into a new graph, or bring an earlier copy up to date."""
    done = run.engine.import_(file)
    if done.new:
        summary = f"Imported {_contents(done)}; {done.new:,} of {counted(done.records, 'record')} were new."
    else:
        summary = "The graph already holds all that is in this export."
    run.show(done, lambda: summary)


def _contents(done: "Exported | Imported") -> str:
    return f"{counted(done.sources, 'source')}, {counted(done.facts, 'fact')} and {counted(done.sessions, 'session')}"
