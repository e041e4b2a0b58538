"""The light install of `start.py example`."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import start
from knowhen import ModelError

DECLARED = tomllib.loads((start.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
MODULES = {name.replace("-", "_") for name in start.LEFT_OUT}


@pytest.fixture
def light(monkeypatch):
    """What the light install leaves out can be neither found nor imported."""
    for name in [*MODULES, *(name for name in sys.modules if name.partition(".")[0] in MODULES)]:
        monkeypatch.setitem(sys.modules, name, None)


def test_it_leaves_out_only_what_a_full_install_brings():
    assert {Requirement(line).name for line in {*DECLARED} - {*start.light_requirements()}} == start.LEFT_OUT


def test_only_one_module_imports_at_its_top_what_is_left_out():
    def imported(file):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from [node.module or ""] if isinstance(node, ast.ImportFrom) else (one.name for one in node.names)

    files = [file for package in ("kg", "evaluation", "research") for file in (start.ROOT / package).rglob("*.py")]
    [heavy] = [file for file in files if any(name.partition(".")[0] in MODULES for name in imported(file))]
    assert "SentenceTransformer" in heavy.read_text(encoding="utf-8")


def test_another_model_says_what_to_run(light, new_engine):
    Path("note.md").write_text("Skarra Tidal has six turbines.", encoding="utf-8")
    with pytest.raises(ModelError) as refusal:
        new_engine(embedder="intfloat/e5-small-v2").add("note.md")
    wanted = re.search(rf'`{re.escape(sys.executable)} -m pip install "(.+)"`', str(refusal.value))[1]
    assert wanted in [line.partition(";")[0] for line in DECLARED]
