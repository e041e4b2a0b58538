"""Kill knowhen or its Neo4j at random points of a command, run it again, and compare with an undisturbed run.

    python benchmarks/faults.py                       # 30 kills
    python benchmarks/faults.py --first 10 --kills 5  # trials 10 to 14

The jobs are `add`, `research`, `import`, filling a slot, `forget`, adding a folder that has changed, and the first
write to a graph of format 1. The kill comes just after a query, drawn from all that the job sends. The graph's
invariants must hold straight after it and at the end, and what was believed before the job must replay as it was.
Neo4j runs in a scratch home; with `--server-share 0` it is never killed, so the usual one serves. It needs POSIX.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import neo4j

from kg import integrity, schema
from kg.archive.file import check_export
from kg.errors import FormatError, NotFoundError
from kg.records import Fact
from research import cli
from research.api import Knowhen

JOBS = ("slot", "forget", "folder", "migration", "add", "research", "import")
QUESTION = "Who is the CEO of Aldermoor Systems, and when was it founded?"
SLOT = "Who is the CEO of Aldermoor Systems?"
FORMAT_1 = Path(__file__).parents[1] / "tests" / "fixtures" / "format-1.jsonl"

_FIRMS = "Aldermoor Brannock Corvane Dunmore Ellery Fennick Garrow Halvorn".split()
_TRADES = "Systems Foods Marine Optics Freight Energy".split()
_PEOPLE = ["Ilse Varga", "Tomas Reyl", "Odile Marsh", "Kwame Adjei"]
_PRELOADED = ["__main__", "graphiti_core.utils.bulk_utils", "research.loop.supervisor", "research.models.loading"]
"""Each command is forked from a process that has imported these, which saves most of its time."""


def library(firms: int, seed: int) -> list[dict[str, str]]:
    """Invented pages that agree, replace and dispute each other, some of them in several versions."""
    dice, documents = random.Random(seed), []
    for firm in [f"{name} {trade}" for trade in _TRADES for name in _FIRMS][:firms]:
        for year in range(2018, 2024):
            sentences = [
                f"The CEO of {firm} is {dice.choice(_PEOPLE)}.",
                f"{firm} was founded in {dice.choice([1962, 1962, 1962, 1968])}.",
                f"{firm} has {dice.randrange(1, 4) * 120} employees.",
            ]
            uri = f"https://{dice.choice(['a.edu', 'b.edu', 'c.gov', 'blog.example'])}/{firm.replace(' ', '-')}"
            text = "\n\n".join(dice.sample(sentences, dice.choice([2, 3])))
            documents.append({"uri": uri, "title": firm, "published": f"{year}-03-01", "text": text})
    dice.shuffle(documents)
    return documents


def write_library(path: Path, documents: Sequence[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
    return path


def beliefs(engine: Knowhen) -> list[Fact]:
    """Every fact, without the one thing that a rerun may change: when it was recorded."""
    return [replace(fact, recorded_at="") for fact in engine.facts(all=True)]


@dataclass(frozen=True)
class Job:
    arguments: list[str]
    again: Callable[[Knowhen], object]
    """What the user does after the kill."""
    start: Path | None = None
    """An export of the graph that it begins with."""


def command(arguments: list[str], variables: dict[str, str], log: Path, sent: Any, fatal: int, victim: int) -> None:
    """The real command. It counts its queries in `sent`, and after the `fatal` one kills `victim`, or with 0 itself."""
    numbers = count(1)

    def counted(run: Callable[..., Any]) -> Callable[..., Any]:
        def run_and_count(*given: Any, **named: Any) -> Any:
            result = run(*given, **named)
            sent.value = number = next(numbers)
            if number == fatal:
                os.kill(victim or os.getpid(), signal.SIGKILL)
            return result

        return run_and_count

    for kind in (neo4j.Session, neo4j.Transaction):
        kind.run = counted(kind.run)
    os.environ.update(variables)
    sys.argv = ["knowhen", *arguments]
    with log.open("w", encoding="utf-8") as sys.stdout:
        sys.stderr = sys.stdout
        try:
            cli.main()
        except Exception as error:
            print(f"Traceback: {error!r}")


class Bench:
    """One graph serves every trial: after a new one's indexes, Neo4j would plan each query afresh."""

    def __init__(self, folder: Path, settings: dict[str, Any], firms: int, seed: int) -> None:
        self.folder, self.seed = folder, seed
        self.settings = settings | {"graph": f"faults{uuid.uuid4().hex[:8]}", "mind": "local"}
        self.models = Knowhen(**self.settings)._resources.models
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(_PRELOADED)
        self.jobs = self._jobs(library(firms, seed))
        self.undisturbed: dict[str, tuple[int, dict[str, object]]] = {}

    def trial(self, number: int, name: str, server_share: float) -> tuple[str, str, list[str]]:
        """The job, what was killed, and what was wrong afterwards."""
        dice = random.Random(f"{self.seed}:{number}")
        victim = "Neo4j" if dice.random() < server_share else "knowhen"
        if name not in self.undisturbed:
            self._prepare(name)
            queries, faults = self._run(name)
            with self.engine() as engine:
                self.undisturbed[name] = queries, _outcome(engine)
                print(f"{name}: {len(beliefs(engine))} facts after {queries} queries", *faults, flush=True)
        queries, expected = self.undisturbed[name]
        while True:
            began, known = self._prepare(name)
            sent, faults = self._run(name, fatal := dice.randint(1, queries), victim)
            if sent >= fatal:  # Or else this run was a little shorter, and does not count.
                break
        with self.engine() as engine:
            try:
                faults += integrity.check(engine._graph)
            except FormatError:
                if name != "import":  # Only an unfinished import closes the graph.
                    raise
            self.jobs[name].again(engine)
            faults += integrity.check(engine._graph)
            faults += [f"The {what} differ." for what, found in _outcome(engine).items() if found != expected[what]]
            if self.jobs[name].start and name != "forget" and engine.facts(all=True, known_at=began) != known:
                faults.append("What was believed before the job replays differently.")
            for backup in engine._resources.backups_of(engine._graph.name).glob("*.gz"):
                with backup.open("rb") as file:
                    check_export(file, backup, lambda _: None)
        print(f"{number}: killed {victim} at query {fatal} of {name}: {' '.join(faults[:3]) or 'sound'}", flush=True)
        return name, victim, faults

    def engine(self) -> Knowhen:
        engine = Knowhen(**self.settings)
        engine._resources.models = self.models
        return engine

    def _jobs(self, documents: list[dict[str, str]]) -> dict[str, Job]:
        records, desk = write_library(self.folder / "library.jsonl", documents), self.folder / "desk"
        indexed, studied = self.folder / "indexed.jsonl", self.folder / "studied.jsonl"
        desk.mkdir()
        for one in documents:
            text = f"---\ndate: {one['published']}\n---\n\n{one['text']}\n"
            (desk / f"{one['title']} {one['published'][:4]}.md").write_text(text, encoding="utf-8")
        *_, renamed, edited, newest = sorted(f for f in desk.glob("Aldermoor S*") if "CEO" in f.read_text("utf-8"))
        with self.engine() as engine:
            engine.add(desk, index_only=True)
            engine.export(indexed)
            engine.add(desk)
            engine.watch(SLOT)
            engine.research(QUESTION, docs=desk, preset="fast")
            engine.export(studied)
        renamed.rename(desk / "renamed.md")
        edited.write_text(f"---\ndate: 2024-03-01\n---\n\nThe CEO of {_FIRMS[0]} Systems is Bea Lund.\n", "utf-8")
        newest.unlink()

        def research(engine: Knowhen) -> object:
            return engine.resume() if engine.sessions() else engine.research(QUESTION, docs=records)

        def forget(engine: Knowhen) -> None:
            with suppress(NotFoundError):  # The kill came after the removal, and this finishes the rest.
                engine.forget(newest)

        return {
            "slot": Job(["ask", SLOT], lambda engine: engine.ask(SLOT), indexed),
            "forget": Job(["forget", "--yes", str(newest)], forget, studied),
            "folder": Job(["add", str(desk)], lambda engine: engine.add(desk), studied),
            "migration": Job(["add", str(records)], lambda engine: engine.add(records), FORMAT_1),
            "add": Job(["add", str(records)], lambda engine: engine.add(records)),
            "research": Job(["research", QUESTION, "--yes", "--docs", str(records)], research),
            "import": Job(["import", str(studied)], lambda engine: engine.import_(studied)),
        }

    def _prepare(self, name: str) -> tuple[str, list[Fact]]:
        """Put the graph as the job finds it. Returns its recorded time and its facts."""
        with self.engine() as engine:
            graph, resources = engine._graph, engine._resources
            graph.read("MATCH (n {group_id: $graph}) DETACH DELETE n")
            graph.read("MATCH (g:Graph {name: $graph}) SET g.format = $n REMOVE g.importing", n=schema.FORMAT)
            for folder in (resources.reports_of(graph.name), resources.backups_of(graph.name)):
                shutil.rmtree(folder, ignore_errors=True)
            if start := self.jobs[name].start:
                engine.import_(start)
            if name == "forget":
                engine.resume()  # It writes the report that must go.
            if name == "migration":
                graph.read("MATCH (g:Graph {name: $graph}) SET g.format = 1")
            return graph.clock(), engine.facts(all=True)

    def _run(self, name: str, fatal: int = 0, victim: str = "") -> tuple[int, list[str]]:
        """How many queries the command sent, and its traceback, if it had one."""
        variables = {f"KNOWHEN_{setting.upper()}": str(value) for setting, value in self.settings.items()}
        log, sent = self.folder / "command.log", self.processes.RawValue("i", 0)
        with self.engine() as engine:
            pid = engine._resources.server.status().pid if victim == "Neo4j" else 0
        given = self.jobs[name].arguments, variables, log, sent, fatal, pid
        process = self.processes.Process(target=command, args=given)
        process.start()
        process.join()
        faults = [line for line in log.read_text(encoding="utf-8").splitlines() if line.startswith("Traceback")]
        if not fatal and (process.exitcode or faults):
            sys.exit(f"The undisturbed {name} failed: {log.read_text(encoding='utf-8')}")
        return sent.value, faults


def _outcome(engine: Knowhen) -> dict[str, object]:
    graph, resources = engine._graph, engine._resources
    folders = resources.reports_of(graph.name), resources.backups_of(graph.name)
    return {
        "facts": beliefs(engine),
        "sources": engine.sources(),
        "watched answers": engine.watched(),
        "sessions": [(one.question, one.stop_reason) for one in engine.sessions()],
        "reports and backups": [any(folder.glob("[!.]*")) for folder in folders],
        "formats": graph.stored_format(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    parser.add_argument("--firms", type=int, default=3, help="six documents each; at most 48")
    parser.add_argument("--server-share", type=float, default=0.3, help="the share of the kills that hit Neo4j")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        settings = {"home": folder / "home"} if options.server_share else {}
        keeper = stack.enter_context(Knowhen(**settings))
        if options.server_share:
            if keeper._resources.settings.neo4j_uri:
                sys.exit("This kills its server, so it must run its own. Unset NEO4J_URI, or give --server-share 0.")
            stack.callback(keeper._resources.server.stop, lambda _: None)
        bench = Bench(folder, settings, options.firms, options.seed)
        if not options.server_share:
            stack.callback(keeper.drop_graph, bench.settings["graph"])
        numbers = range(options.first, options.first + options.kills)
        trials = [bench.trial(n, options.jobs[n % len(options.jobs)], options.server_share) for n in numbers]
    tally, failed = Counter(trial[:2] for trial in trials), sum(bool(faults) for *_, faults in trials)
    print(", ".join(f"{kills} of {victim} in {job}" for (job, victim), kills in sorted(tally.items())))
    print(f"{len(trials) - failed} of {len(trials)} kills left no trace")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
