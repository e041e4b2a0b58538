"""Commands that change what the graph holds, or move it to a file and back."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg.errors import NotFoundError, UsageError
from research.cli import output
from research.cli.application import SOME_SKIPPED, Invocation, command, group
from research.cli.output import warn
from research.ui import counted

if TYPE_CHECKING:
    from kg.store.facts import Change
    from research.documents import Skipped
    from research.library.removal import Forgotten

_LISTED = 12

commands = group()
_graphs = group()
commands.add_typer(_graphs, name="graphs")

if TYPE_CHECKING:
    from kg.archive import Exported, Imported


def finish(skipped: "Sequence[Skipped]") -> None:
    """Name what was skipped, and say so in the exit status."""
    for one in skipped:
        warn(f"Skipped {one.path}: {one.reason}")
    if skipped:
        raise typer.Exit(SOME_SKIPPED)


@command(commands, mind=True)
def add(
    run: Invocation,
    items: Annotated[list[str], typer.Argument(metavar="PATH|URL...", help="Files, folders and pages.")],
    index_only: Annotated[bool, typer.Option("--index-only", help="Leave facts to be read on demand.")] = False,
    uri: Annotated[str | None, typer.Option("--uri", metavar="URI", help="Store one document under this URI.")] = None,
    published: Annotated[str | None, typer.Option(metavar="DATE", help="The publication date to record.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Also store each git revision, with its date.")] = False,
) -> None:
    """Add documents and read their facts."""
    from research.library.intake import by_kind

    done = run.engine.add(*items, index_only=index_only, uri=uri, published=published, history=history)
    summary = f"Added {counted(done.added, 'document')}; {done.unchanged:,} unchanged, {len(done.skipped):,} skipped."
    if sum(done.read.values()) > 1 or (done.read and done.passed_over):
        summary += f"\nRead: {by_kind(done.read)}."
    if done.passed_over:
        summary += f"\nPassed over: {by_kind(done.passed_over)}."
    if done.undated:
        summary += f"\nUndated: {counted(done.undated, 'document')}. Put a date in its name, or give --published."
    run.show(done, lambda: "\n\n".join([summary, *output.moved(done.moved)]))
    finish(done.skipped)


@command(commands, mind=True)
def retract(
    run: Invocation,
    target: Annotated[str, typer.Argument(metavar="SOURCE|FACT", help="A URI, a path, or the start of a fact's id.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why; it is kept in the history.")],
) -> None:
    """Retract a source or a fact, and redo all that rested on it."""
    _show_changes(run, "Retracted.", run.engine.retract(target, reason))


@command(commands, mind=True)
def forget(
    run: Invocation,
    targets: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="URIs, files or folders.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Remove documents for good, with their facts and the reports that quote them."""
    if not yes:
        warn(_removal("This removes", run.engine.forget(*targets, dry_run=True)))
        if not (sys.stdin.isatty() and typer.confirm("It cannot be undone. Go on?", err=True)):
            raise UsageError("Nothing was removed. Add --yes to go ahead.")
    done = run.engine.forget(*targets)
    lingering = "Deleted text lingers in Neo4j's own files" + (
        "; see docs/documents.md." if run.resources.settings.neo4j_uri else " until you run `knowhen db purge`."
    )
    run.show(done, lambda: f"{_removal('Removed', done) if yes else 'Removed.'}\n{lingering}")


@command(commands)
def clock(
    run: Invocation,
    accept: Annotated[bool, typer.Option("--accept", help="Today's date is right, after a long pause.")] = False,
    rewind: Annotated[bool, typer.Option("--rewind", help="Date today what a wrong clock put in the future.")] = False,
) -> None:
    """Compare this machine's clock with the graph's, or mend a jump."""
    from kg import clock
    from kg.belief import settle
    from kg.text.dates import stamp

    graph, moved = run.resources.graph, 0
    if not graph.exists():
        raise NotFoundError(f"There is no graph {graph.name!r}. `knowhen graphs` lists them.")
    if rewind and graph.clock() > stamp():
        run.resources.back_up(graph, "Rewinding")
        moved = clock.rewind(graph)
        settle.settle(graph)
    elif accept:
        clock.accept(graph)
    now, last = stamp(), graph.clock()
    lines = [f"This machine  {output.moment(now)}", f"Last write    {output.moment(last)}"]
    lines += [f"Dated {counted(moved, 'record')} anew."] * rewind
    run.show({"now": now, "last_write": last, "redated": moved}, lambda: "\n".join(lines))


@command(commands, mind=True)
def merge(
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    other: Annotated[str, typer.Argument(metavar="OTHER")],
    undo: Annotated[bool, typer.Option("--undo", help="Say that they are different entities.")] = False,
) -> None:
    """Say that two names are one entity."""
    _show_changes(run, "Kept apart." if undo else "Merged.", run.engine.merge(name, other, undo=undo))


@command(commands)
def reindex(run: Invocation) -> None:
    """Embed the graph again with the model in the `embedder` setting."""
    done = run.engine.reindex()
    summary = f"Embedded {counted(done.records, 'record')} with {done.embedder}."
    unchanged = not done.records and done.previous == done.embedder
    run.show(done, lambda: f"The graph is embedded with {done.embedder} already." if unchanged else summary)


@command(_graphs, graph=False, callback=True)
def graphs(run: Invocation, context: typer.Context) -> None:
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
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a graph with all its history, and its reports in the home."""
    if not yes and not (
        sys.stdin.isatty() and typer.confirm(f"Delete {name!r} with its history and reports?", err=True)
    ):
        raise UsageError(f"Nothing was deleted. Add --yes to drop {name!r}; `knowhen export` saves it first.")
    run.engine.drop_graph(name)
    run.show({"dropped": name}, lambda: f"Dropped {name}.")


def _removal(opening: str, done: "Forgotten") -> str:
    def listed(items: Sequence[object]) -> list[str]:
        more = [f"and {len(items) - _LISTED:,} more"] * (len(items) > _LISTED)
        return [f"    {item}" for item in (*items[:_LISTED], *more)]

    lines = [f"{opening}:", f"  {counted(len(done.sources), 'source')}", *listed(done.sources)]
    lines.append(f"  {counted(done.passages, 'passage')} and {counted(done.facts, 'fact')}, with their history")
    if done.shared_facts:
        lines.append(f"  their quotes for {counted(done.shared_facts, 'fact')} that other sources also state")
    if done.questions:
        lines += [
            f"  {counted(len(done.questions), 'question')} that only they answer or name",
            *listed(done.questions),
        ]
    if done.sessions:
        lines.append(f"  {counted(len(done.sessions), 'session')} whose report quotes them")
        lines += listed([f"{id}  {question}" for id, question in done.sessions.items()])
    if done.replies:
        lines.append(f"  {done.replies:,} of Claude's stored replies, which may have seen them")
    if done.cached_pages:
        lines.append("  the cache of web pages")
    if done.files:
        lines += [f"  {counted(len(done.files), 'file')} in the home", *listed(done.files)]
    if done.left:
        lines += ["Your own files stay, and adding a document again brings it back:", *listed(done.left)]
    return "\n".join(lines)


def _show_changes(run: Invocation, done: str, changes: "list[Change]") -> None:
    summary = f"{done} {counted(len(changes), 'belief')} changed."
    run.show({"changes": changes}, lambda: f"{summary}\n{output.changes(changes)}".rstrip())


@command(commands)
def export(
    run: Invocation,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines; compressed if it ends in .gz.")],
) -> None:
    """Write the graph, with all its history and sessions, to a file."""
    done = run.engine.export(file)
    run.show(done, lambda: f"Exported {_contents(done)} to {done.path}.")


@command(commands, "import")
def import_(
    run: Invocation, file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `knowhen export` wrote.")]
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
