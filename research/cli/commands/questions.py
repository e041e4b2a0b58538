"""Commands that ask the graph what it knows."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kg.errors import UsageError
from research.cli import application, output
from research.cli.application import AsOf, Batch, Invocation, KnownAt, command, group

_DATE_ORIGINS = {
    "user": "you",
    "metadata": "its metadata",
    "text": "its text",
    "title": "its title",
    "sections": "its latest entry",
    "path": "its path",
    "git": "its last commit",
    "history": "its git history",
}

commands = group()

_Result = tuple[Any, Callable[[], str]]
_NO_FACTS = "No facts found. `knowhen add` reads documents, and `knowhen search --in passages` finds unread ones."


class Within(StrEnum):
    facts = "facts"
    passages = "passages"


class SearchMode(StrEnum):
    hybrid = "hybrid"
    semantic = "semantic"
    bm25 = "bm25"
    graph = "graph"


@command(commands, mind=True)
def ask(
    run: Invocation,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    batch: Batch = None,
    docs: Annotated[
        list[Path] | None,
        typer.Option("--docs", metavar="PATH", help="Store these files or folders, and ask only them."),
    ] = None,
) -> None:
    """Give the value that answers a question, its quote, and earlier and rival values."""

    def one(text: str, day: str | None) -> _Result:
        found = run.engine.ask(text, as_of=day, known_at=known_at, docs=docs or ())
        return found, lambda: output.answer(found)

    _each(run, question, batch, as_of, one)


@command(commands, mind=True)
def verify(
    run: Invocation,
    claim: Annotated[str | None, typer.Argument(metavar="CLAIM")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    batch: Batch = None,
) -> None:
    """Say whether a claim is supported, contradicted, disputed or unknown."""

    def one(text: str, day: str | None) -> _Result:
        found = run.engine.verify(text, as_of=day, known_at=known_at)
        return found, lambda: output.verdict(found)

    _each(run, claim, batch, as_of, one)


@command(commands)
def search(
    run: Invocation,
    query: Annotated[str | None, typer.Argument(metavar="QUERY")] = None,
    within: Annotated[Within, typer.Option("--in", help="What to search.")] = Within.facts,
    mode: Annotated[SearchMode, typer.Option(help="All three legs, or one alone.")] = SearchMode.hybrid,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many results.")] = 10,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    batch: Batch = None,
) -> None:
    """Find facts or passages."""

    def one(text: str, day: str | None) -> _Result:
        options: dict[str, Any] = {"k": k, "mode": mode.value, "as_of": day, "known_at": known_at}
        if within is Within.passages:
            found = run.engine.search_passages(text, **options)
            return {"results": found}, lambda: output.passages(found) or "No passages found."
        facts = run.engine.search(text, **options)
        return {"results": facts}, lambda: output.facts(facts, _NO_FACTS)

    _each(run, query, batch, as_of, one)


@command(commands)
def facts(
    run: Invocation,
    everything: Annotated[bool, typer.Option("--all", help="Also those that no longer hold.")] = False,
    entity: Annotated[str | None, typer.Option(metavar="NAME", help="Only those about this entity.")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> None:
    """List the facts that hold."""
    found = run.engine.facts(all=everything, entity=entity, as_of=as_of, known_at=known_at)
    run.show({"facts": found}, lambda: output.listing(found, _NO_FACTS))


@command(commands, mind=True)
def timeline(
    run: Invocation,
    entity: Annotated[str, typer.Argument(metavar="ENTITY|QUESTION|TOPIC")],
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> None:
    """Show what held about an entity, or the values that have answered a question, and when."""
    from research.types import is_question

    asks = bool(entity.strip()) and is_question(entity.strip())
    found = [] if asks and "?" in entity else run.engine.timeline(entity, as_of=as_of, known_at=known_at)
    values = run.engine.values(entity, as_of=as_of, known_at=known_at) if asks or not found else []
    nothing = f"No facts are about {entity!r}. `knowhen search` shows how the sources spell a name."
    run.show(
        {"facts": found or [one.facts[0] for one in values], "values": values},
        lambda: output.run_of_values(values) or output.timeline(found) or nothing,
    )


@command(commands, mind=True)
def watch(
    run: Invocation,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION", help="Without one, list them.")] = None,
    drop: Annotated[bool, typer.Option("--drop", help="Stop watching it. The start of its id will do.")] = False,
) -> None:
    """Keep a question's answer current, and be told when it moves."""
    if drop and question is None:
        raise UsageError("--drop needs the question, or the start of its id. `knowhen watch` lists them.")
    if drop and question is not None:
        run.engine.unwatch(question)
    found = [run.engine.watch(question)] if question is not None and not drop else run.engine.watched()
    run.show({"watched": found}, lambda: output.watched(found) or "Nothing is watched.")


@command(commands)
def why(run: Invocation, fact: Annotated[str, typer.Argument(metavar="FACT", help="The start of its id.")]) -> None:
    """Show a fact's quotes and the history of belief in it."""
    found = run.engine.why(fact)
    run.show(found, lambda: output.why(found))


@command(commands)
def changes(
    run: Invocation,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="The beliefs recorded since this time.")] = None,
    between: Annotated[
        tuple[str, str] | None, typer.Option(metavar="DATE DATE", help="What changed in the world between these.")
    ] = None,
) -> None:
    """Say what changed in the world between two dates, or in the graph since a time."""
    if between and since is None:
        shifts = run.engine.changes_between(*between)
        nothing = (
            "No change is known in that period. Changes show for what was asked or watched, and for what was read."
        )
        run.show({"changes": shifts}, lambda: output.shifts(shifts) or nothing)
        return
    if between or since is None:
        raise UsageError("Give either --since TIME or --between DATE DATE.")
    found = run.engine.changes(since)
    run.show({"changes": found}, lambda: output.changes(found) or "Nothing has changed.")


@command(commands)
def sources(run: Invocation) -> None:
    """List the sources, with their dates and trust."""
    found = run.engine.sources()
    lines = [
        f"{one.published or 'undated':<11}trust {one.trust:.2f}  {one.title or '(no title)'}"
        + (f" (date from {_DATE_ORIGINS[one.dated_by]})" if one.published and one.dated_by else "")
        + (f" ({one.versions} versions)" if one.versions > 1 else "")
        + (" (retracted)" if one.retracted else "")
        + (" (gone)" if one.gone else "")
        + f"\n{'':<23}{one.uri}"
        for one in found
    ]
    run.show({"sources": found}, lambda: "\n".join(lines) or "No sources yet. `knowhen add` adds some.")


def _each(
    run: Invocation, text: str | None, batch: Path | None, as_of: str | None, one: Callable[[str, str | None], _Result]
) -> None:
    if batch is None and text is not None:
        run.show(*one(text, as_of))
    elif batch is not None and text is None:
        rows = application.batch_rows(batch, "query")
        with run.progress.bar("Answering", len(rows)) as advance:
            for row in rows:
                output.write(output.as_json(one(row["query"], row.get("as_of") or as_of)[0]))
                sys.stdout.flush()
                advance(1)
    else:
        raise UsageError("Give either one query in quotes or --batch FILE.")
