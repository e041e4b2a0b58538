import pytest

from kg.server import ManagedServer
from tests.server.support import CACHE, quiet


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    """A home of these tests' own, since they kill its server."""
    home = tmp_path_factory.mktemp("server") / "연구 home"
    yield home
    ManagedServer(home, CACHE).stop(quiet)


@pytest.fixture
def managed(server_home):
    return ManagedServer(server_home, CACHE)


@pytest.fixture
def running(managed):
    return managed.start(quiet)
