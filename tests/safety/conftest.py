import pytest

from research.api import Knowhen
from tests.conftest import empty
from tests.loop.conftest import api, claude, heard, local, new_engine, services  # noqa: F401


@pytest.fixture
def folder(tmp_path):
    """Makes a folder of Markdown files, or writes more into it. Each is given as `name=(date, text)`."""

    def make(name, **files):
        path = tmp_path / name
        path.mkdir(exist_ok=True)
        for stem, (date, text) in files.items():
            (path / f"{stem}.md").write_text(f"---\ndate: {date}\n---\n\n{text}\n", encoding="utf-8")
        return path

    return make


@pytest.fixture
def new_graph(local, graph_stem):  # noqa: F811
    """Makes engines on a second graph, beside that of `local`. They share its models, which are slow to load."""
    made = []

    def make(**settings):
        made.append(Knowhen(**{"graph": f"{graph_stem}-1", "mind": "local"} | settings))
        made[-1]._workspace.models = local._workspace.models
        return made[-1]

    yield make
    for engine in made:
        empty(engine._graph)
        engine.close()
