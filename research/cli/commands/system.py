"""Commands for setting up: assistants, the managed server, the settings and their check."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg.errors import UsageError
from research.cli.application import Invocation, command, group

commands = group()
_skill = group(no_args_is_help=True, help="Install the Claude Code skill, /knowhen.")
commands.add_typer(_skill, name="skill")

if TYPE_CHECKING:
    from kg.server import ManagedServer, ServerStatus

_db = group(no_args_is_help=True, help="Start, stop or look into the Neo4j that knowhen runs.")
commands.add_typer(_db, name="db")


@command(commands, mind=True)
def mcp(
    run: Invocation,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no add or research; write nothing.")] = False,
    allow: Annotated[
        list[Path] | None,
        typer.Option("--allow", metavar="FOLDER", help="A folder whose files may be read. May be repeated."),
    ] = None,
) -> None:
    """Serve the graph to an assistant, by MCP over stdio."""
    if read_only and allow:
        raise UsageError("A read-only server reads no files. Leave out --allow or --read-only.")
    from research.cli.terminal import Lines
    from research.mcp_server.server import build

    build(run.resources.settings, Lines(), read_only=read_only, allow=allow or ()).run()


@command(_skill, graph=False)
def install(
    run: Invocation,
    project: Annotated[bool, typer.Option("--project", help="Install for the current folder alone.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a copy that was edited.")] = False,
) -> None:
    """Install the skill, or bring it up to date."""
    from research import skill

    path = skill.location(project=project)
    outcome = skill.install(path, force=force)
    run.show({"path": path, "outcome": outcome}, lambda: f"{outcome.capitalize()}: {path}")


@command(_db, graph=False)
def start(run: Invocation) -> None:
    """Start the server, installing it if need be."""
    _server(run).start(run.progress.say)
    _show_status(run)


@command(_db, graph=False)
def stop(run: Invocation) -> None:
    """Stop the server."""
    _server(run).stop(run.progress.say)
    _show_status(run)


@command(_db, graph=False)
def status(run: Invocation) -> None:
    """Say whether the server is running, and where."""
    _show_status(run)


@command(_db, graph=False)
def purge(run: Invocation) -> None:
    """Rebuild the store, so that its files keep nothing that was forgotten or dropped."""
    from research.library import removal

    _server(run)
    removal.purge(run.resources)
    _show_status(run)


@command(_db)
def browser(run: Invocation) -> None:
    """Give the address and login of Neo4j Browser, with ready queries."""
    from kg import neo4j_browser
    from research.report.files import write

    resources = run.resources
    address, style = resources.address, resources.settings.home / "knowhen.grass"
    write(style, neo4j_browser.STYLE)
    # The password of the user's own server is theirs, and is not printed.
    password = address.password if address.browser else None
    queries = [
        {"title": one.title, "cypher": one.cypher, "link": address.browser and neo4j_browser.link(address, one.cypher)}
        for one in neo4j_browser.queries(resources.graph.name)
    ]
    lines = [
        f"Open      {address.browser or 'the Browser of your own server'}",
        f"Connect   {address.uri}",
        f"User      {address.user}",
        f"Password  {password or 'your NEO4J_PASSWORD'}",
        f"Style     drop {style} onto the page",
        *(f"\n// {one['title']}\n{one['cypher']}" for one in queries),
    ]
    login = {"browser": address.browser, "uri": address.uri, "user": address.user, "password": password}
    run.show(login | {"style": style, "queries": queries}, lambda: "\n".join(lines))


@command(commands, graph=False)
def doctor(
    run: Invocation,
    check_graph: Annotated[
        bool, typer.Option("--graph", help="Also check the invariants of the graph NAME, or of the usual one.")
    ] = False,
    name: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    live: Annotated[bool, typer.Option("--live", help="Also make one small request to each outside service.")] = False,
) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    from research.doctor import examine

    run.flags["graph"] = name
    found = examine(run.resources, graph=check_graph or name is not None, live=live)
    lines = [f"{'ok  ' if one.ok else 'FAIL'}  {one.name}: {one.detail}" for one in found]
    run.show({"ok": all(one.ok for one in found), "checks": found}, lambda: "\n".join(lines))
    if not all(one.ok for one in found):
        raise typer.Exit(1)


@command(commands, mind=True)
def config(run: Invocation) -> None:
    """Show each setting, its value and where that came from."""
    from research.cli.output import as_json
    from research.config import described

    found = described(run.flags)
    lines = [f"{one.name} = {as_json(one.value)}  # {one.origin}" for one in found]
    run.show({"settings": found}, lambda: "\n".join(lines))


def _server(run: Invocation) -> "ManagedServer":
    if run.resources.settings.neo4j_uri:
        raise UsageError("NEO4J_URI names your own server, which knowhen does not manage. `knowhen doctor` checks it.")
    return run.resources.server


def _show_status(run: Invocation) -> None:
    found: ServerStatus = _server(run).status()
    state = (
        f"running at {found.uri} (pid {found.pid})"
        if found.running
        else "stopped"
        if found.installed
        else "not installed"
    )
    run.show(
        found, lambda: f"Neo4j {found.version} is {state}.\nData: {found.data} ({found.bytes_on_disk / 1e6:,.0f} MB)"
    )
