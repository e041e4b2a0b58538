import pytest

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
