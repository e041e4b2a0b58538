"""One real Neo4j for the whole run, and a new graph for each test."""

import json
import os
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from research.api import Knowhen

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

EXAMPLES = Path(__file__).parent.parent / "examples"
_SERVER_VARIABLES = ("NEO4J_URI", "NEO4J_USER", "NEO4J_PASSWORD", "NEO4J_DATABASE")
_GIVEN = dict(os.environ)


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(request, monkeypatch):
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            ours = name.startswith(("KNOWHEN_", "ANTHROPIC_", "NEO4J_")) and name != "KNOWHEN_CACHE"
            if ours or name.endswith("_API_KEY"):
                monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server_variables(tmp_path_factory):
    """The server that `NEO4J_URI` names; else a managed one in `TEST_KNOWHEN_HOME`, or in a scratch home."""
    kept = _GIVEN.get("TEST_KNOWHEN_HOME")
    home = Path(kept) if kept else tmp_path_factory.mktemp("home")
    variables = {name: _GIVEN[name] for name in _SERVER_VARIABLES if name in _GIVEN}
    yield variables | {"KNOWHEN_HOME": str(home)}
    if not kept:
        subprocess.run(
            [sys.executable, "-m", "research.cli", "db", "stop"],
            env=os.environ | {"KNOWHEN_HOME": str(home)},
            capture_output=True,
            check=False,
        )


@pytest.fixture
def new_engine(server_variables, monkeypatch, tmp_path):
    """Makes engines, each on a new graph unless one is named. The graphs are dropped afterwards."""
    for name, value in server_variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    made = []

    def make(**settings):
        settings.setdefault("graph", "test" + uuid.uuid4().hex[:10])
        made.append((Knowhen(**settings), settings["graph"]))
        return made[-1][0]

    yield make
    with Knowhen() as sweeper:
        for name in {name for _, name in made} & {graph.name for graph in sweeper.graphs()}:
            sweeper.drop_graph(name)
    for engine, _ in made:
        engine.close()


@pytest.fixture
def engine(new_engine):
    return new_engine()


@pytest.fixture
def graph(engine):
    """The `kg` graph under `engine`."""
    return engine._graph


@pytest.fixture
def records(tmp_path):
    """Writes documents, given as dicts, to a new JSON Lines file."""

    def write(*documents):
        path = tmp_path / f"{uuid.uuid4().hex}.jsonl"
        path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
        return path

    return write


@dataclass
class Command:
    """The real `knowhen`, in a process of its own, on the graph of `engine`."""

    graph: str

    def line(self, *arguments):
        return [sys.executable, "-m", "research.cli", *map(str, arguments)]

    def env(self, more=None):
        return os.environ | {"KNOWHEN_GRAPH": self.graph} | (more or {})

    def __call__(self, *arguments, status=0, env=None):
        done = subprocess.run(
            self.line(*arguments), env=self.env(env), stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def knowhen(graph):
    return Command(graph.name)
