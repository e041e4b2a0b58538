import copy

import pytest

from research.config import SandboxSettings
from research.experiments.bench import Bench
from research.experiments.sandbox import Sandbox
from research.experiments.tree import Tree
from tests.loop.conftest import api, claude, heard, local, new_engine, services  # noqa: F401


@pytest.fixture(scope="session")
def sandbox():
    return Sandbox(SandboxSettings(sandbox="bubblewrap"))


@pytest.fixture
def capped(sandbox):
    """The sandbox with other settings, without another trial."""

    def make(**settings):
        other = copy.copy(sandbox)
        other.settings = SandboxSettings(**settings)
        return other

    return make


@pytest.fixture
def project(tmp_path):
    """Writes files into a folder named `tides`, and gives the folder."""

    def write(files):
        folder = tmp_path / "tides"
        folder.mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture
def bench(project, sandbox):
    return lambda files: Bench(Tree(project(files), 1 << 20), sandbox)
