"""Each action on the scratch copy."""

import json
import subprocess

import pytest

from kg.errors import UsageError
from kg.trail import Run
from research.experiments import results
from research.experiments.bench import CommandError, faults_in, query_for
from research.experiments.steps import Step, StepError
from research.experiments.tree import Tree


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_change_only_in_the_copy_and_the_patch_makes_the_same_changes(bench):
    bench = bench({"a.txt": "one\ntwo", "dos.txt": "x\r\ny\r\n", "old name.txt": "bye\n", "data/n.csv": "1\n"})
    folder = bench.tree.folder
    before = contents(folder)
    assert bench.take(Step("create_file", "new/run.sh", "#!/bin/sh\necho é > made.txt\n")).summary == "+2 −0 lines"
    assert bench.take(Step("modify_file", "a.txt", "three", old="two")).summary == "+1 −1 lines"
    bench.take(Step("modify_file", "dos.txt", "x\nz", old="x\ny"))
    bench.take(Step("delete_file", "old name.txt"))
    bench.take(Step("run_command", "new/run.sh"))
    assert bench.take(Step("read_file", "a.txt", line=2)).told == "lines 2 to 2 of 2\nthree"
    assert bench.take(Step("list_files", "data")).told == "data/n.csv (2 bytes)"
    assert contents(folder) == before
    subprocess.run(["patch", "-p1", "--binary", "-d", folder], input=bench.tree.patch().encode(), check=True)
    assert contents(folder) == {name: file.content for name, file in bench.tree.files.items()}
    assert (folder / "dos.txt").read_bytes() == b"x\r\nz\r\n"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Step("create_file", "../outside", "x"), "no path inside"),
        (Step("create_file", "a.txt/b", "x"), "both a file and a folder"),
        (Step("create_file", "big", "x" * (1 << 21)), "is full"),
        (Step("read_file", "/a.txt"), "no path inside"),
        (Step("read_file", "b.txt"), "Did you mean a.txt"),
        (Step("read_file", "blob"), "not UTF-8"),
        (Step("modify_file", "a.txt", "y", old="x"), "occurs 2 times"),
        (Step("delete_file", "none"), "no file"),
        (Step("list_files", "none"), "no folder"),
        (Step("run_command", " "), "empty"),
        (Step("get_logs"), "Nothing has been run"),
        (Step("refresh_preview"), "give navigate_to"),
        (Step("navigate_to", "http://site.invalid/"), "Only a page in the workspace"),
    ],
)
def test_a_step_that_cannot_be_taken_says_why_and_changes_nothing(bench, step, words):
    bench = bench({"a.txt": "x x", "blob": b"\xff\0"})
    with pytest.raises(StepError, match=words):
        bench.take(step)
    assert not bench.tree.changes()


def test_keys_and_links_stay_out_of_the_copy_and_of_the_patch(project, tmp_path):
    folder = project({".env": "made-up", "tls.pem": "made-up", "env/pyvenv.cfg": "", "a.txt": "a"})
    (tmp_path / "secret").write_text("made-up")
    (folder / "out").symlink_to(tmp_path / "secret")
    (folder / "in").symlink_to(".env")
    tree = Tree(folder, 1000)
    assert list(tree.files) == ["a.txt"]
    assert tree.left_out.keys() == {".env", "tls.pem", "env", "out", "in"}
    for name in ("out", ".git/hooks/pre-commit", "env/x"):
        tree.write(name, tree.files["a.txt"])
    assert tree.patch() == ""
    with pytest.raises(UsageError, match="sandbox_disk_mb"):
        Tree(folder, 0)


def test_a_failure_gives_its_log_and_errors_and_leaves_no_files(bench):
    bench = bench({"job.py": "import os\nprint('\\x1b[31mstart\\x1b[0m')\nopen('half', 'w')\nopen('out/x.txt', 'w')\n"})
    with pytest.raises(CommandError, match=r"FileNotFoundError.*exit status 1"):
        bench.take(Step("run_command", "python job.py"))
    assert not bench.tree.changes()
    assert bench.take(Step("get_logs")).told.splitlines()[1] == "start"
    [error] = json.loads(bench.take(Step("get_errors")).told)
    assert (error["kind"], error["file"], error["line"], error["path"]) == ("missing_path", "job.py", 4, "out/x.txt")
    assert bench.take(Step("run_command", "exit 3", may_fail=True)).run.status == 3


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("  File \"a.py\", line 2\n    x = (\n        ^\nSyntaxError: '(' was never closed", ("syntax", "a.py", 2)),
        ("main.c:7:3: error: expected ';' before 'return'", ("other", "main.c", 7)),
        ("/tmp/workspace/a.js:3\nfoo(\n\nSyntaxError: Unexpected end of input", ("syntax", "a.js", 3)),
        ("/bin/sh: 1: frob: not found", ("missing_program", None, None)),
    ],
)
def test_errors_of_several_languages(output, expected):
    assert [(one.kind, one.file, one.line) for one in faults_in(output)] == [expected]


def test_a_search_for_an_error_holds_no_path_or_value():
    assert query_for("KeyError: 'Jo Doe' in /srv/pay.csv token=abc") == "KeyError: in"
    assert "'yaml'" in query_for("ModuleNotFoundError: No module named 'yaml'")


def test_a_time_is_given_only_with_its_spread_and_noise_is_no_change(bench):
    run = bench({}).take(Step("run_command", "true", repeats=3)).run
    assert "over 3 runs, with a standard deviation of" in results.document(run, "tides").passages[0].text

    def timed(*seconds):
        return Run(action="run_command", target="x", seconds=seconds)

    assert results.timing(timed(1)) == ""
    assert not results.differs(timed(1, 1.2), timed(1.1, 1.3))
    assert results.differs(timed(1, 1.2), timed(2, 2.2))


def test_code_is_analysed_and_not_run(bench):
    told = (
        bench(
            {
                "pyproject.toml": '[project]\ndependencies = ["requests>=2"]\noptional-dependencies.plot = ["bokeh"]',
                "requirements-dev.txt": "pytest==8  # tests\r\n".encode("utf-16"),
                "pkg/__init__.py": "import os, pkg.requests\nraise SystemExit\nclass Tide: ...",
                "pkg/requests.py": "import requests",
                "broken.py": "def (",
                "web/package.json": '{"dependencies": {"@a/b": "^1"}}',
                "web/a.ts": 'import x from "@a/b/c"; import fs from "fs"; import "./d"; export function draw() {}',
                "go/go.mod": "module e.org/own\nrequire e.org/dep v1.2.0\n",
                "go/a.go": 'package a\nimport ("fmt"; "e.org/dep"; "e.org/own/b")\nfunc Ebb() {}\n',
                "rs/Cargo.toml": '[dependencies]\nserde = { version = "1" }',
                "rs/a.rs": "mod b; use b::C; use std::io; use serde::Serialize; struct Flow;",
                "A.java": "",
            }
        )
        .take(Step("analyze_code"))
        .told
    )
    for words in (
        "tides depends on requests >=2, as declared in pyproject.toml.",
        "bokeh only among its plot dependencies",
        "pytest ==8 only among its dev dependencies",
        "depends on e.org/dep v1.2.0",
        "depends on serde 1,",
        "has 4 third-party dependencies, by the imports in 5 files of its code: @a/b, e.org/dep, requests and serde.",
        "depends on the package requests, which it imports in pkg/requests.py.",
        *(f"defines the {what}." for what in ("class Tide", "function draw", "function Ebb", "type Flow")),
        "broken.py of tides could not be parsed",
        "1 .java file of tides went unparsed",
    ):
        assert words in told
