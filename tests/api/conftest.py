import pytest

from tests.conftest import Command


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, and an empty current folder beside it. Nothing here starts a server."""
    for name in ("home", "folder", "user"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("KNOWHEN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.chdir(tmp_path / "folder")
    return tmp_path / "home"


@pytest.fixture
def command(home):
    return Command("default")
