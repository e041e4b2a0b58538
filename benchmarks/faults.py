"""Kill knowhen or its Neo4j at random moments of `add`, `research` and `import`, rerun, and compare.

    python benchmarks/faults.py                      # 50 kills
    python benchmarks/faults.py --first 10 --kills 5  # trials 10 to 14

After each rerun, the facts and beliefs must equal those of an undisturbed run, and the graph's invariants must hold
both straight after the kill and at the end. It runs a Neo4j of its own in a scratch home, and kills nothing else.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from kg import integrity
from kg.errors import FormatError
from kg.records import Fact
from research.api import Knowhen

JOBS = ("add", "research", "import")
QUESTION = "Who is the CEO of Aldermoor Systems, and when was it founded?"

_FIRMS = "Aldermoor Brannock Corvane Dunmore Ellery Fennick Garrow Halvorn".split()
_TRADES = "Systems Foods Marine Optics Freight Energy".split()
_PEOPLE = ["Ilse Varga", "Tomas Reyl", "Odile Marsh", "Kwame Adjei"]
_SERVER_SHARE = 0.3
_PATIENCE = 600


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


def writes(engine: Knowhen) -> int:
    """How many transactions the graph has committed; -1 while it does not exist."""
    rows = engine._graph.read("MATCH (g:Graph {name: $graph}) RETURN g.writes AS writes")
    return int(rows[0]["writes"]) if rows else -1


def start(engine: Knowhen, job: str, path: Path) -> "subprocess.Popen[str]":
    settings = engine._workspace.settings
    arguments = ["research", QUESTION, "--yes", "--docs"] if job == "research" else [job]
    return subprocess.Popen(
        [sys.executable, "-m", "research.cli", *arguments, str(path)],
        env=os.environ | {"KNOWHEN_HOME": str(settings.home), "KNOWHEN_GRAPH": settings.graph, "KNOWHEN_MIND": "local"},
        cwd=path.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def await_write(engine: Knowhen, process: "subprocess.Popen[str]", number: int) -> None:
    """Moments are counted in transactions, so that they fall in the work and not in Python's start-up."""
    while process.poll() is None and writes(engine) < number:
        time.sleep(0.02)


def run(engine: Knowhen, job: str, path: Path) -> None:
    if job == "add":
        engine.add(path)
    elif job == "import":
        engine.import_(path)
    elif engine.sessions():
        engine.resume()
    else:
        engine.research(QUESTION, docs=path)


@dataclass(frozen=True)
class Undisturbed:
    path: Path
    beliefs: list[Fact]
    writes: int


class Bench:
    def __init__(self, home: Path, firms: int, seed: int) -> None:
        self.home, self.seed = home, seed
        documents, exported = write_library(home / "library.jsonl", library(firms, seed)), home / "export.jsonl"
        self.undisturbed = {}
        for job, path in zip(JOBS, (documents, documents, exported), strict=True):
            with self._engine(name := uuid.uuid4().hex) as engine:
                run(engine, job, path)
                self.undisturbed[job] = Undisturbed(path, beliefs(engine), writes(engine))
                if job == "research":
                    engine.export(exported)
                engine.drop_graph(name)

    def trial(self, number: int) -> tuple[str, str, list[str]]:
        """The job, what was killed, and what was wrong afterwards."""
        dice, job = random.Random(f"{self.seed}:{number}"), JOBS[number % len(JOBS)]
        victim = "Neo4j" if dice.random() < _SERVER_SHARE else "knowhen"
        expected = self.undisturbed[job]
        while (faults := self._kill(name := uuid.uuid4().hex, job, victim, dice)) is None:
            with self._engine(name) as engine:
                engine.drop_graph(name)
        with self._engine(name) as engine:
            try:
                faults += integrity.check(engine._graph)
            except FormatError:
                if job != "import":  # Only an unfinished import closes the graph.
                    raise
            run(engine, job, expected.path)
            faults += integrity.check(engine._graph)
            if differing := set(beliefs(engine)) ^ set(expected.beliefs):
                faults.append(f"{len({fact.id for fact in differing})} facts differ from the undisturbed run's.")
            engine.drop_graph(name)
        return job, victim, faults

    def _kill(self, name: str, job: str, victim: str, dice: random.Random) -> list[str] | None:
        """None if the job ended before the kill, which then does not count."""
        expected = self.undisturbed[job]
        with self._engine(name) as engine, start(engine, job, expected.path) as process:
            try:
                await_write(engine, process, dice.randrange(expected.writes))
                time.sleep(dice.uniform(0, 0.3))
                if victim == "knowhen":
                    process.kill()
                elif process.poll() is None and (server := engine._workspace.server.status().pid):
                    psutil.Process(server).kill()
                said = process.communicate(timeout=_PATIENCE)[1]
            finally:
                process.kill()
        if process.returncode == 0:
            return None
        return [f"The command ended with a traceback: {said.splitlines()[-1]}"] if "Traceback" in said else []

    def _engine(self, graph: str) -> Knowhen:
        return Knowhen(home=self.home, graph=graph, mind="local")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    parser.add_argument("--firms", type=int, default=12, help="six documents each; at most 48")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    failed = 0
    with tempfile.TemporaryDirectory() as folder, Knowhen(home=Path(folder)) as keeper:
        if keeper._workspace.settings.neo4j_uri:
            sys.exit("This kills its server, so it must run its own. Unset NEO4J_URI.")
        try:
            bench = Bench(Path(folder), options.firms, options.seed)
            for job, expected in bench.undisturbed.items():
                print(f"{job}: {len(expected.beliefs)} facts in {expected.writes} transactions", flush=True)
            for number in range(options.first, options.first + options.kills):
                job, victim, faults = bench.trial(number)
                tally[job, victim] += 1
                failed += bool(faults)
                print(f"{number}: killed {victim} in {job}: {' '.join(faults[:3]) or 'sound'}", flush=True)
        finally:
            keeper._workspace.server.stop(lambda _: None)
    print(", ".join(f"{count} of {victim} in {job}" for (job, victim), count in sorted(tally.items())))
    print(f"{tally.total() - failed} of {tally.total()} kills left no trace")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
