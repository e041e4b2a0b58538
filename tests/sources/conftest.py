import socket

import pytest

from research.sources.catalogue import Catalogue
from research.sources.settings import SourceSettings
from tests.standins.services import Services


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A fault in a guard must fail the test, not reach another host."""
    resolve = socket.getaddrinfo

    def checked(host, *args, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def services():
    with Services() as running:
        yield running


@pytest.fixture
def open_catalogue(services, tmp_path):
    return lambda **changes: Catalogue(SourceSettings(**services.settings(**changes)), tmp_path)


@pytest.fixture
def catalogue(open_catalogue):
    return open_catalogue()
