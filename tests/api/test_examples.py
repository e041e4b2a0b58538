"""The manual's examples, run as a notebook runs its cells: one after another, inside a running event loop."""

import asyncio
import re
import shutil

from tests.conftest import ROOT


def test_the_examples_print_what_they_say_inside_an_event_loop(graph, monkeypatch, tmp_path, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("KNOWHEN_GRAPH", graph.name)
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    cells = re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert all(f".{method}(" in "".join(cells) for method in ("add", "ask", "research"))

    async def notebook():
        names = {}
        for cell in cells:
            exec(compile(cell, "docs/api.md", "exec"), names)
            assert capsys.readouterr().out.splitlines() == re.findall(r"# > (.*)", cell)

    asyncio.run(notebook())
