"""The manual's examples, run on the corpus in `examples/`, print what the manual shows."""

import asyncio
import re
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from research.cli import assembled
from tests.conftest import ROOT


@pytest.fixture(autouse=True)
def _in_a_clone(graph, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("KNOWHEN_GRAPH", graph.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def shows(shown, printed):
    """Whether the words are the same, where "…" stands for any that the page leaves out."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def test_the_commands_of_the_tutorial_print_what_it_shows():
    steps = re.split(r"^\$ knowhen ", "".join(blocks("docs/tutorial.md", "console")), flags=re.MULTILINE)[1:]
    assert {"add", "ask", "research", "refresh"} <= {step.split()[0] for step in steps}
    assert all(block in "".join(blocks("docs/tutorial.md", "console")) for block in blocks("README.md", "console"))
    for line, _, shown in (step.partition("\n") for step in steps):
        done = CliRunner().invoke(assembled(), shlex.split(line), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        assert shows(shown, done.stdout), f"$ knowhen {line}\n{done.stdout}"


def test_the_python_examples_print_what_they_say_inside_an_event_loop(capsys):
    cells = blocks("docs/api.md", "python")
    assert all(f".{method}(" in "".join(cells) for method in ("add", "ask", "research"))

    async def notebook():
        names = {}
        for cell in cells:
            exec(compile(cell, "docs/api.md", "exec"), names)
            assert capsys.readouterr().out.splitlines() == re.findall(r"# > (.*)", cell)

    asyncio.run(notebook())
