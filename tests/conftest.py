"""One real Neo4j for the whole run, and an empty graph for each test."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings

from kg import schema
from kg.server import ManagedServer, processes
from research import cli, resources
from research.api import Knowhen
from research.models import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, DEFAULT_RERANKER, Models

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "tests" / "fixtures" / "corpus"
_SERVER_VARIABLES = ("NEO4J_URI", "NEO4J_USER", "NEO4J_PASSWORD", "NEO4J_DATABASE")
_MOST_GRAPHS = 6
_GIVEN = dict(os.environ)


def pytest_collection_modifyitems(items):
    """The files of long scenarios go first, so that neither worker is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("release", "api", "loop", "playbooks", "experiments"))


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(request, monkeypatch):
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            ours = name.startswith(("KNOWHEN_", "ANTHROPIC_", "NEO4J_")) and name != "KNOWHEN_CACHE"
            if ours or name.endswith("_API_KEY"):
                monkeypatch.delenv(name)


def pytest_configure(config):
    """Unless a home is named, the run gets a scratch one, which parallel workers inherit."""
    # A run started in the background ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "TEST_KNOWHEN_HOME" not in os.environ:
        home = os.environ["TEST_KNOWHEN_HOME"] = tempfile.mkdtemp(prefix="knowhen-tests-")
        config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
        config.add_cleanup(lambda: ManagedServer(Path(home), Path(home)).stop(lambda _: None))


class _SharedModels(Models):
    """The real default models, loaded once for all engines. The scenarios share texts, so each is worked out once."""

    def __init__(self, folder):
        super().__init__(cache=folder)
        self._results = {}

    def read(self, question, texts):
        new = [text for text in dict.fromkeys(texts) if ("read", question, text) not in self._results]
        self._results |= zip((("read", question, text) for text in new), super().read(question, new), strict=True)
        return [self._results["read", question, text] for text in texts]

    def entail(self, pairs):
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._results]
        self._results |= zip(new, rows := super().entail(new), strict=True)
        return np.array([self._results[pair] for pair in pairs]) if pairs else rows

    def close(self):
        pass


@pytest.fixture(scope="session", autouse=True)
def _shared_models():
    shared, defaults = cache(_SharedModels), (DEFAULT_EMBEDDER, DEFAULT_RERANKER, DEFAULT_ENTAILER)

    def models(*names, cache, say):
        return shared(cache) if names == defaults else Models(*names, cache=cache, say=say)

    with patch.object(resources, "Models", models):
        yield


@pytest.fixture(scope="session")
def server_variables():
    """The server that `NEO4J_URI` names, or else the managed one of the tests' home."""
    variables = {name: _GIVEN[name] for name in _SERVER_VARIABLES if name in _GIVEN}
    home = os.environ["TEST_KNOWHEN_HOME"]
    if "NEO4J_URI" not in variables:
        # Tests fill and empty their graphs, so Neo4j would find every plan stale and make it again every ten seconds.
        with patch.dict(processes.TUNING, {"dbms.cypher.min_replan_interval": "1h"}), Knowhen(home=home) as engine:
            engine._resources.server.start(lambda _: None)
    return variables | {"KNOWHEN_HOME": home}


@pytest.fixture(scope="session")
def graph_stem(server_variables):
    """What the names of this run's graphs begin with. Their indexes are dropped at its end."""
    stem = "test" + uuid.uuid4().hex[:10]
    yield stem
    settings = {name.removeprefix("KNOWHEN_").lower(): value for name, value in server_variables.items()}
    for number in range(_MOST_GRAPHS):
        with Knowhen(graph=f"{stem}-{number}", **settings) as sweeper:
            schema.drop_indexes(sweeper._graph)


def empty(graph):
    """Delete a graph but keep its indexes: after any change to them, Neo4j plans every query afresh."""
    for label in reversed(schema.LABELS):
        graph.read(f"MATCH (n:{label}) WHERE n.uuid STARTS WITH $prefix DETACH DELETE n")
    graph.read("MATCH (g:Graph {name: $graph}) DELETE g")


@pytest.fixture
def new_engine(server_variables, graph_stem, monkeypatch, tmp_path):
    """Makes engines, each on an empty graph unless one is named. The graphs are deleted afterwards."""
    for name, value in server_variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    names = (f"{graph_stem}-{number}" for number in range(_MOST_GRAPHS))
    made = []

    def make(**settings):
        made.append(Knowhen(**settings | {"graph": settings.get("graph") or next(names)}))
        return made[-1]

    yield make
    for engine in made:
        graph = engine._graph
        empty(graph)
        shutil.rmtree(engine._resources.reports_of(graph.name), ignore_errors=True)
        if graph.embedder != DEFAULT_EMBEDDER or not graph.name.startswith(graph_stem):
            schema.drop_indexes(graph)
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


@dataclass(frozen=True)
class Command:
    """The real `knowhen`, on the graph of `engine`. It runs in this process, since a new one takes seconds to load."""

    graph: str
    own_process: bool = False

    @property
    def spawned(self):
        """The same in a process of its own, for what depends on the console or on a fresh start."""
        return replace(self, own_process=True)

    def line(self, *arguments):
        return [sys.executable, "-m", "research.cli", *map(str, arguments)]

    def env(self, more=None):
        return os.environ | {"KNOWHEN_GRAPH": self.graph} | (more or {})

    def __call__(self, *arguments, status=0, env=None):
        if self.own_process:
            line, env = self.line(*arguments), self.env(env)
            done = subprocess.run(line, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        else:
            done = _run_here(["knowhen", *map(str, arguments)], self.env(env))
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


def _run_here(line, env):
    status, out, err = 0, io.StringIO(), io.StringIO()
    with (
        Path(os.devnull).open() as nothing,
        patch.dict(os.environ, env),
        patch.multiple(sys, argv=line, stdin=nothing, stdout=out, stderr=err),
    ):
        try:
            cli.main()
        except SystemExit as end:
            status = end.code or 0
    return subprocess.CompletedProcess(line, status, out.getvalue(), err.getvalue())


@pytest.fixture
def knowhen(graph, request):
    """The slow scenarios have the time for a process to each command."""
    return Command(graph.name, own_process=bool(request.node.get_closest_marker("slow")))
