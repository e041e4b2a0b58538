"""Commands that change what the graph holds."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from kg.errors import UsageError
from research.cli import answers_text, wording
from research.cli.application import SOME_SKIPPED, Run, command, group
from research.cli.output import warn
from research.presentation import counted

if TYPE_CHECKING:
    from kg.facts import Change
    from research.documents import Skipped

commands = group()
_graphs = group()
commands.add_typer(_graphs, name="graphs")


def finish(skipped: "Sequence[Skipped]") -> None:
    """Name what was skipped, and say so in the exit status."""
    for one in skipped:
        warn(f"Skipped {one.path}: {one.reason}")
    if skipped:
        raise typer.Exit(SOME_SKIPPED)


@command(commands, mind=True)
def add(
    run: Run,
    items: Annotated[list[str], typer.Argument(metavar="PATH|URL...", help="Files, folders and pages.")],
    index_only: Annotated[bool, typer.Option("--index-only", help="Leave facts to be read on demand.")] = False,
    uri: Annotated[str | None, typer.Option("--uri", metavar="URI", help="Store one document under this URI.")] = None,
    published: Annotated[str | None, typer.Option(metavar="DATE", help="The publication date to record.")] = None,
) -> None:
    """Add documents and read their facts."""
    done = run.engine.add(*items, index_only=index_only, uri=uri, published=published)
    summary = f"Added {counted(done.added, 'document')}; {done.unchanged:,} unchanged, {len(done.skipped):,} skipped."
    run.show(done, lambda: "\n\n".join([summary, *answers_text.moved(done.moved)]))
    finish(done.skipped)


@command(commands, mind=True)
def retract(
    run: Run,
    target: Annotated[str, typer.Argument(metavar="SOURCE|FACT", help="A URI, a path, or the start of a fact's id.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why; it is kept in the history.")],
) -> None:
    """Retract a source or a fact, and redo all that rested on it."""
    _show_changes(run, "Retracted.", run.engine.retract(target, reason))


@command(commands, mind=True)
def merge(
    run: Run,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    other: Annotated[str, typer.Argument(metavar="OTHER")],
    undo: Annotated[bool, typer.Option("--undo", help="Say that they are different entities.")] = False,
) -> None:
    """Say that two names are one entity."""
    _show_changes(run, "Kept apart." if undo else "Merged.", run.engine.merge(name, other, undo=undo))


@command(commands)
def reindex(run: Run) -> None:
    """Embed the graph again with the model in the `embedder` setting."""
    done = run.engine.reindex()
    summary = f"Embedded {counted(done.records, 'record')} with {done.embedder}."
    unchanged = not done.records and done.previous == done.embedder
    run.show(done, lambda: f"The graph is embedded with {done.embedder} already." if unchanged else summary)


@command(_graphs, graph=False, callback=True)
def graphs(run: Run, context: typer.Context) -> None:
    """List the named graphs, or drop one."""
    if context.invoked_subcommand is None:
        found = run.engine.graphs()
        lines = [
            f"{one.name}: {counted(one.sources, 'source')}, {counted(one.facts, 'fact')}, "
            f"{counted(one.sessions, 'session')}"
            for one in found
        ]
        run.show({"graphs": found}, lambda: "\n".join(lines) or "No graphs yet.")


@command(_graphs, graph=False)
def drop(
    run: Run,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a graph with all its history."""
    if not yes and not (sys.stdin.isatty() and typer.confirm(f"Delete {name!r} with all its history?", err=True)):
        raise UsageError(f"Nothing was deleted. Add --yes to drop {name!r}; `knowhen export` saves it first.")
    run.engine.drop_graph(name)
    run.show({"dropped": name}, lambda: f"Dropped {name}.")


def _show_changes(run: Run, done: str, changes: "list[Change]") -> None:
    summary = f"{done} {counted(len(changes), 'belief')} changed."
    run.show({"changes": changes}, lambda: f"{summary}\n{wording.changes(changes)}".rstrip())
