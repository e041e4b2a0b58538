"""Commands that ask the graph what it knows."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kg.errors import UsageError
from research.cli import batches, output, wording
from research.cli.application import AsOf, Batch, KnownAt, Run, command, group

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
    run: Run,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    batch: Batch = None,
) -> None:
    """Answer in a sentence or two from what is known."""

    def one(text: str, day: str | None) -> _Result:
        found = run.engine.ask(text, as_of=day, known_at=known_at)
        unknown = "Not known. `knowhen research` can look for it."
        return (
            found,
            lambda: f"{found.answer}\n\n{wording.facts(found.facts, quotes=True)}" if found.answer else unknown,
        )

    _each(run, question, batch, as_of, one)


@command(commands, mind=True)
def verify(
    run: Run,
    claim: Annotated[str | None, typer.Argument(metavar="CLAIM")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    batch: Batch = None,
) -> None:
    """Say whether a claim is supported, contradicted, disputed or unknown."""

    def one(text: str, day: str | None) -> _Result:
        found = run.engine.verify(text, as_of=day, known_at=known_at)
        return found, lambda: f"{found.verdict.capitalize()}.\n\n{wording.facts(found.facts, quotes=True)}".rstrip()

    _each(run, claim, batch, as_of, one)


@command(commands)
def search(
    run: Run,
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
            return {"results": found}, lambda: wording.passages(found) or "No passages found."
        facts = run.engine.search(text, **options)
        return {"results": facts}, lambda: wording.facts(facts, _NO_FACTS)

    _each(run, query, batch, as_of, one)


@command(commands)
def facts(
    run: Run,
    everything: Annotated[bool, typer.Option("--all", help="Also those that no longer hold.")] = False,
    entity: Annotated[str | None, typer.Option(metavar="NAME", help="Only those about this entity.")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> None:
    """List the facts that hold."""
    found = run.engine.facts(all=everything, entity=entity, as_of=as_of, known_at=known_at)
    run.show({"facts": found}, lambda: wording.facts(found, _NO_FACTS))


@command(commands)
def timeline(
    run: Run, entity: Annotated[str, typer.Argument(metavar="ENTITY")], as_of: AsOf = None, known_at: KnownAt = None
) -> None:
    """Show what held about an entity, and when."""
    found = run.engine.timeline(entity, as_of=as_of, known_at=known_at)
    nothing = f"No facts are about {entity!r}. `knowhen search` shows how the sources spell a name."
    run.show({"facts": found}, lambda: wording.timeline(found) or nothing)


@command(commands)
def why(run: Run, fact: Annotated[str, typer.Argument(metavar="FACT", help="The start of its id.")]) -> None:
    """Show a fact's quotes and the history of belief in it."""
    found = run.engine.why(fact)
    run.show(found, lambda: wording.why(found))


@command(commands)
def changes(run: Run, since: Annotated[str, typer.Option(metavar="TIME", help="A recorded time, or a date.")]) -> None:
    """List the beliefs recorded since a time."""
    found = run.engine.changes(since)
    run.show({"changes": found}, lambda: wording.changes(found) or "Nothing has changed.")


@command(commands)
def sources(run: Run) -> None:
    """List the sources, with their dates and trust."""
    found = run.engine.sources()
    lines = [
        f"{one.published or 'undated':<11}trust {one.trust:.2f}  {one.title or '(no title)'}"
        + (f" ({one.versions} versions)" if one.versions > 1 else "")
        + (" (retracted)" if one.retracted else "")
        + f"\n{'':<23}{one.uri}"
        for one in found
    ]
    run.show({"sources": found}, lambda: "\n".join(lines) or "No sources yet. `knowhen add` adds some.")


def _each(
    run: Run, text: str | None, batch: Path | None, as_of: str | None, one: Callable[[str, str | None], _Result]
) -> None:
    if batch is None and text is not None:
        run.show(*one(text, as_of))
    elif batch is not None and text is None:
        rows = batches.rows(batch, "query")
        with run.progress.bar("Answering", len(rows)) as advance:
            for row in rows:
                output.write(output.as_json(one(row["query"], row.get("as_of") or as_of)[0]))
                sys.stdout.flush()
                advance(1)
    else:
        raise UsageError("Give either one query in quotes or --batch FILE.")
