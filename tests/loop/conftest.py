"""Every test here has all the base URLs pointed at loopback, so that no session can leave the machine."""

import uuid

import pytest

from kg.schema import LABELS
from research.api import Knowhen
from tests.loop.world import Heard, stock
from tests.standins.anthropic_api import AnthropicAPI
from tests.standins.services import Services


@pytest.fixture(autouse=True)
def services(_no_settings_of_the_user, monkeypatch):
    with Services() as services:
        for name, value in services.environment(http_retries=0, anthropic_base_url=services.site.url).items():
            monkeypatch.setenv(name, value)
        yield services


@pytest.fixture(scope="session")
def shared_graph(server_variables):
    name = "test" + uuid.uuid4().hex[:10]
    yield name
    settings = {variable.removeprefix("KNOWHEN_").lower(): value for variable, value in server_variables.items()}
    with Knowhen(graph=name, **settings) as sweeper:
        if sweeper._graph.exists():
            sweeper.drop_graph(name)


@pytest.fixture
def new_engine(services, server_variables, shared_graph, monkeypatch, tmp_path):
    """These tests empty one graph in turn. A new one has new indexes, for which Neo4j would plan every query again."""
    for name, value in server_variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    made = []

    def make(**settings):
        made.append(Knowhen(graph=shared_graph, **settings))
        return made[-1]

    yield make
    for label in reversed(LABELS) if made else ():
        made[0]._graph.read(f"MATCH (n:{label}) WHERE n.uuid STARTS WITH $prefix DETACH DELETE n")
    for engine in made:
        engine.close()


@pytest.fixture
def world(services):
    """The sources, stocked with pages and papers on a tidal power station."""
    return stock(services)


@pytest.fixture
def api(services, monkeypatch):
    """Claude's stand-in. Engines made after it, and commands, use the Claude mind."""
    with AnthropicAPI() as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("KNOWHEN_ANTHROPIC_BASE_URL")
        yield api
        assert not api.rejected


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def local(new_engine, heard):
    return new_engine(mind="local", progress=heard)


@pytest.fixture
def claude(api, new_engine, heard):
    return new_engine(progress=heard)
