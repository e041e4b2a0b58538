"""Commands that look back at sessions."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from research.cli import output
from research.cli.application import Invocation, SessionId, command, group
from research.ui import counted

if TYPE_CHECKING:
    from research.loop.state import Status
    from research.types import SessionSummary

commands = group()

_GAP_HEADINGS = {
    "disputed": "Disputed",
    "stale": "Stale: may be out of date",
    "empty": "Empty: asked, and not answered",
    "hole": "Holes in a run of values",
    "thin": "Thin: one origin",
    "dispute": "Sentences in dispute",
    "unanswered": "Unanswered",
    "empty_cell": "Empty cells of a comparison",
    "untested": "Never searched against",
    "unexplored": "Much mentioned, never looked into",
    "one_origin": "Resting on one origin",
}


class Format(StrEnum):
    md = "md"
    html = "html"
    json = "json"
    bibtex = "bibtex"
    csv = "csv"


@command(commands)
def report(
    run: Invocation,
    session: SessionId = None,
    format: Annotated[Format | None, typer.Option(help="Default: by the ending of --out, else md.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here, not to stdout.")] = None,
    out_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write findings and logs here.")] = None,
    full_paths: Annotated[bool, typer.Option("--full-paths", help="Show, and link to, where each file is.")] = False,
) -> None:
    """Show a session's report."""
    from kg.journal import Journal, find_session
    from research.report import experiments, files

    chosen = format.value if format else files.format_of(out) if out else "json" if run.json else "md"
    run.resources.outputs.check([out] if out else [])
    text = run.engine.report(session, format=chosen, out_dir=out_dir, full_paths=full_paths)
    if out:
        run.resources.outputs.write(out, text)
        graph = run.resources.graph
        experiments.write_beside(out, Journal(graph, find_session(graph, session).id))
    if written := out or out_dir:
        run.show({"report": written.absolute()}, lambda: str(written))
    elif chosen == "json":
        run.show(json.loads(text), text.rstrip)
    else:
        run.show({"format": chosen, "text": text}, text.rstrip)


@command(commands)
def sessions(run: Invocation) -> None:
    """List the sessions, and mark reports that are out of date."""
    found = run.engine.sessions()
    run.show({"sessions": found}, lambda: "\n".join(map(_session, found)) or "No sessions yet.")


@command(commands)
def status(run: Invocation, session: SessionId = None) -> None:
    """Show a session's progress and spend."""
    found = run.engine.status(session)
    run.show(found, lambda: _status(found))


@command(commands)
def log(run: Invocation, session: SessionId = None) -> None:
    """Show what a session did outside the graph."""
    from research.loop.actions import line

    found = run.engine.log(session)
    lines = [f"{output.moment(action.started_at)}  {line(action)}" for action in found]
    run.show({"actions": found}, lambda: "\n".join(lines) or "It has done nothing outside the graph.")


@command(commands, "eval")
def evaluate(run: Invocation, session: SessionId = None) -> None:
    """Score a session's report by RACE and FACT."""
    from evaluation import TARGETS, WEIGHTS

    scores = run.engine.evaluate(session)
    race, fact = asdict(scores.race), asdict(scores.fact)
    lines = [
        f"RACE {scores.race.overall:.2f} ({scores.grade})",
        *(f"  {name:<19}{race[name]:.2f}  weight {weight:.2f}" for name, weight in WEIGHTS.items()),
        "FACT",
        *(f"  {name.replace('_', ' '):<19}{fact[name]:.2f}  target {least:.2f}" for name, least in TARGETS.items()),
    ]
    run.show({"race": race, "fact": fact, "grade": scores.grade}, lambda: "\n".join(lines))


@command(commands)
def gaps(run: Invocation, limit: Annotated[int, typer.Option(metavar="N", help="How many of each kind.")] = 10) -> None:
    """List what is missing or in doubt."""
    found = run.engine.gaps(limit)
    groups = [
        "\n".join([heading, *lines])
        for kind, heading in _GAP_HEADINGS.items()
        if (
            lines := [
                f"  {gap.text} {' '.join(f'[{id[: output.SHORT_ID]}]' for id in gap.facts[:4])}".rstrip()
                + (f"\n    {gap.detail}" if gap.detail else "")
                for gap in found
                if gap.kind == kind
            ]
        )
    ]
    run.show({"gaps": found}, lambda: "\n\n".join(groups) or "No gaps.")


def _session(one: "SessionSummary") -> str:
    state = (one.stop_reason or "unfinished").replace("_", " ")
    line = f"{one.session}  {output.moment(one.started_at)}  {state:<11} ${one.cost_usd:.2f}  {one.question}"
    stale = f"\n          ⚠ rests on {counted(len(one.outdated), 'fact')} since changed: knowhen refresh {one.session}"
    return line + (stale if one.outdated else "")


def _status(status: "Status") -> str:
    from research.loop.state import spending_line
    from research.report.markdown import STOP_REASONS

    state = f"Stopped because {STOP_REASONS[status.stop_reason]}" if status.stop_reason else "Not finished"
    lines = [f"{status.session}  {status.question}", f"{state}: round {status.rounds} of at most {status.max_rounds}."]
    lines += ["", "Questions"]
    lines += [f"  {counted(q.facts, 'fact'):>10} from {q.searches} of the tasks: {q.text}" for q in status.questions]
    if status.hypotheses:
        lines += ["", "Hypotheses"]
        lines += [
            f"  {one.confidence:.2f}  {one.text} ({len(one.supporting)} for, {len(one.opposing)} against)"
            for one in status.hypotheses
        ]
    return "\n".join([*lines, "", spending_line(status) if status.spending.calls else "Nothing was paid for."])
