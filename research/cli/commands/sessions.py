"""Commands that run the research loop, and show its playbooks."""

import json
import textwrap
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg.errors import DatabaseError, KnowhenError, UsageError
from research.cli import application, output
from research.cli.application import SOME_SKIPPED, AsOf, Invocation, SessionId, command, group
from research.cli.commands.documents import finish
from research.ui import counted, dollars

if TYPE_CHECKING:
    from research.types import Edit, Research
    from research.ui import User

commands = group()

MaxRounds = Annotated[int | None, typer.Option("--max-rounds", metavar="N", help="Stop after this many rounds.")]
Budget = Annotated[float | None, typer.Option("--budget", metavar="USD", help="The most to spend. Default: 10.")]
Yes = Annotated[bool, typer.Option("--yes", help="Ask nothing, and take every default.")]

if TYPE_CHECKING:
    from research.playbooks.definition import Playbook


_WIDTH = 100


class PresetChoice(StrEnum):
    fast = "fast"
    balanced = "balanced"
    deep = "deep"


def _many(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} May be repeated.")


@command(commands, mind=True)
def research(
    run: Invocation,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION")] = None,
    docs: Annotated[list[Path] | None, _many("--docs", "PATH", "A file or folder to research in.")] = None,
    urls: Annotated[list[str] | None, _many("--url", "URL", "A page to research in.")] = None,
    sources: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Outside sources (see `knowhen doctor`), `graph` for all stored, or `none`."),
    ] = None,
    preset: Annotated[PresetChoice, typer.Option(help="How far to go.")] = PresetChoice.balanced,
    max_rounds: MaxRounds = None,
    budget: Budget = None,
    as_of: AsOf = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Search only work published from then.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Search only work published by then.")] = None,
    allow: Annotated[list[str] | None, _many("--allow-domain", "DOMAIN", "Use only results from here.")] = None,
    block: Annotated[list[str] | None, _many("--block-domain", "DOMAIN", "Use no results from here.")] = None,
    constraints: Annotated[list[str] | None, _many("--constraint", "TEXT", "A condition on the answer.")] = None,
    playbook: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Specialists and sections. See `knowhen playbooks`.")
    ] = None,
    forever: Annotated[bool, typer.Option("--forever", help="Go on until q; s pauses and r goes on.")] = False,
    approve: Annotated[bool, typer.Option("--approve", help="Ask before each plan and outward action.")] = False,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Experiment on a copy of this folder, in a sandbox.")
    ] = None,
    to_run: Annotated[
        list[str] | None, _many("--run", "CMD", "A command to run there; its output is evidence.")
    ] = None,
    yes: Yes = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write the report.")] = None,
    out_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write findings and logs here.")] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help='JSON Lines of {"id", "prompt"}; articles go to --out.')
    ] = None,
) -> None:
    """Research a question and write a cited report."""
    run.flags |= {"allow_domains": allow or None, "block_domains": block or None}
    options: dict[str, Any] = {
        "docs": docs or (),
        "urls": urls or (),
        "sources": None if sources is None else sources.split(","),
        "preset": preset.value,
        "max_rounds": max_rounds,
        "budget": budget,
        "as_of": as_of,
        "since": since,
        "until": until,
        "constraints": constraints or (),
        "playbook": playbook,
        "workspace": workspace,
        "run": to_run or (),
    }
    if question is not None and batch is None:
        user = _user(run, yes, forever=forever and not approve)
        done = run.engine.research(
            question, **options, forever=forever, approve=approve, out=out, out_dir=out_dir, user=user
        )
        _show(run, done, printed=out is None and out_dir is None)
    elif question is not None or batch is None:
        raise UsageError("Give either one question in quotes or --batch FILE.")
    elif out is None or forever or approve or out_dir:
        raise UsageError("--batch needs --out FILE for its articles, and takes no --forever, --approve or --out-dir.")
    else:
        _research_all(run, batch, out, options)


@command(commands, mind=True)
def resume(
    run: Invocation, session: SessionId = None, max_rounds: MaxRounds = None, budget: Budget = None, yes: Yes = False
) -> None:
    """Go on with a session that was cut short, or that met a limit."""
    done = run.engine.resume(session, max_rounds=max_rounds, budget=budget, user=_user(run, yes))
    _show(run, done, printed=True)


@command(commands, mind=True)
def refresh(run: Invocation, session: SessionId = None, budget: Budget = None) -> None:
    """Check a report's sources again, and show what changed."""
    done = run.engine.refresh(session, budget=budget, user=_user(run, yes=False))
    changed = f"{counted(len(done.edits), 'sentence')} changed in {done.report}"
    same = "Nothing changed in what could be checked." if done.failures or done.skipped else "Nothing changed."
    told = [*map(_edit, done.edits), changed if done.edits else same, *output.moved(done.moved)]
    run.show(done, lambda: "\n\n".join(told))
    for failure in done.failures:
        output.warn(failure)
    finish(done.skipped)


@command(commands)
def rerun(run: Invocation, session: SessionId = None) -> None:
    """Repeat a session's experiments, and show what changed."""
    done = run.engine.rerun(session, user=_user(run, yes=False))
    results = ["\n    ".join([f"{one.outcome:<10}{one.title}", *one.detail]) for one in done.results]
    changed = [f"{counted(len(done.edits), 'sentence')} changed in {done.report}"] * bool(done.edits)
    run.show(done, lambda: "\n\n".join(["\n".join(results), *map(_edit, done.edits), *changed]))
    for failure in done.failures:
        output.warn(failure)
    if any(one.outcome == "failed" for one in done.results):
        raise typer.Exit(SOME_SKIPPED)


def _user(run: Invocation, yes: bool, *, forever: bool = False) -> "User | None":
    """The keys of `--forever` work even when nothing may be asked."""
    from research.cli import terminal

    if not yes and terminal.is_attended():
        return terminal.Terminal(run.progress)
    return terminal.Keys(run.progress) if forever and terminal.can_read() else None


def _show(run: Invocation, done: "Research", *, printed: bool) -> None:
    from research.report.markdown import STOP_REASONS

    run.show(done, lambda: run.engine.report(done.session) if printed or not done.written else str(done.report))
    cost = f" The session has cost {dollars(done.cost_usd)}." if done.cost_usd else ""
    where = done.report if done.written else f"not written; `knowhen report {done.session} --out FILE` writes it"
    output.warn(
        f"Stopped after {counted(done.rounds, 'round')} because {STOP_REASONS[done.stop_reason]}.{cost}\n"
        f"Cited {counted(len(done.facts), 'fact')}. Of those found, {done.new_facts:,} were new and "
        f"{done.reused_facts:,} were already known.\nReport: {where}"
    )
    finish(done.skipped)


def _edit(edit: "Edit") -> str:
    lines = [f"- {edit.before}" if edit.before else "", f"+ {edit.after}" if edit.after else "", f"  {edit.why}"]
    return "\n".join(filter(None, lines))


def _research_all(run: Invocation, batch: Path, out: Path, options: dict[str, Any]) -> None:
    """Articles already in `out` are not made again, and a session that was cut short is resumed."""
    from research.report.files import write

    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name a file for the articles.")
    rows = [
        {"id": row.get("id", n), "prompt": row["prompt"]}
        for n, row in enumerate(application.batch_rows(batch, "prompt"), 1)
    ]
    articles = application.batch_rows(out, "article", questions=False) if out.is_file() else []
    made = [(article.get("id"), article.get("prompt")) for article in articles]
    waiting = [row for row in rows if (row["id"], row["prompt"]) not in made]
    ids = [row["id"] for row in rows]
    failed = []
    for number, row in enumerate(waiting, 1):
        run.progress.say(f"Question {row['id']} ({number} of {len(waiting)} to do)")
        try:
            done = run.engine.research(row["prompt"], **options, take_up=True)
        except (UsageError, DatabaseError):
            raise
        except KnowhenError as error:
            output.warn(f"Skipped {row['id']}: {error}")
            failed.append({"id": row["id"], "reason": str(error)})
        else:
            # An article for a prompt that has since been reworded gives way, since the judge looks them up by id.
            articles = [one for one in articles if one.get("id") != row["id"] or ids.count(row["id"]) > 1]
            articles.append(row | {"article": run.engine.report(done.session)})
            articles.sort(key=lambda one: ids.index(one.get("id")) if one.get("id") in ids else -1)
            write(out, "".join(json.dumps(article, ensure_ascii=False) + "\n" for article in articles))
    result = {"out": out, "written": len(waiting) - len(failed), "kept": len(rows) - len(waiting), "skipped": failed}
    run.show(result, lambda: f"{out}: {result['written']} written, {result['kept']} kept, {len(failed)} skipped.")
    if failed:
        raise typer.Exit(1 if len(failed) == len(rows) else SOME_SKIPPED)


@command(commands, graph=False)
def playbooks(
    run: Invocation,
    playbook: Annotated[str | None, typer.Argument(metavar="NAME|FILE", help="Check and show just this one.")] = None,
    toml: Annotated[bool, typer.Option("--toml", help="Print its file, to start your own from.")] = False,
) -> None:
    """List the playbooks, with their specialists' cards."""
    from research.playbooks import definition

    found = [definition.load(name) for name in (definition.shipped_names() if playbook is None else [playbook])]
    if toml and playbook is None:
        raise UsageError(f"--toml prints one playbook. Name it: {', '.join(definition.shipped_names())}.")
    data = [
        one.model_dump(mode="json") | {"stages": [[specialist.name for specialist in stage] for stage in one.stages()]}
        for one in found
    ]
    text = definition.text_of(playbook).rstrip() if toml and playbook else "\n\n\n".join(map(_described, found))
    run.show({"playbooks": data}, lambda: text)


def _described(playbook: "Playbook") -> str:
    order = " → ".join(" + ".join(one.name for one in stage) for stage in playbook.stages())
    lines = [
        textwrap.fill(f"{playbook.name}: {playbook.description}", _WIDTH, subsequent_indent="  "),
        _field("  order", order),
        _field("  sections", "; ".join(section.heading for section in playbook.sections)),
    ]
    for one in (one for stage in playbook.stages() for one in stage):
        card = {"purpose": [one.purpose], "inputs": one.inputs, "outputs": one.outputs, "depends on": one.depends_on}
        lines += ["", f"  {one.name}", *(_field(f"    {key}", "; ".join(said)) for key, said in card.items() if said)]
    return "\n".join(lines)


def _field(key: str, value: str) -> str:
    return textwrap.fill(value, _WIDTH, initial_indent=f"{key:<16}", subsequent_indent=" " * 16, break_on_hyphens=False)
