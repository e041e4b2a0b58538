"""The commands that keep and ask the graph, through the real program."""

import json
import subprocess

import pytest

from tests.conftest import CORPUS

FACT_FIELDS = {"id", "text", "status", "tag", "confidence", "valid_from", "valid_to", "recorded_at", "superseded_by"}


@pytest.mark.slow
def test_a_day_with_the_examples(knowhen, tmp_path):
    assert knowhen.json("add", CORPUS).items() >= {"added": 5, "unchanged": 0, "skipped": []}.items()
    assert "5 unchanged" in knowhen("add", CORPUS).stdout
    assert [source["published"][:4] for source in knowhen.json("sources")["sources"]][:3] == ["2021", "2023", "2024"]

    [best, *_] = knowhen.json("search", "director of Skarra Tidal")["results"]
    assert "Ewan Brodie" in best["text"]
    assert best.keys() >= FACT_FIELDS
    assert "Maren Holt" in knowhen("ask", "Who is the director of Skarra Tidal?", "--as-of", "March 2022").stdout
    assert "Not known" in knowhen("ask", "Who is the mayor of Port Selwyn?").stdout
    assert knowhen.json("verify", "Skarra Tidal has 12 turbines.")["verdict"] == "supported"
    assert "Maren Holt" in knowhen("why", best["id"][:8]).stdout
    timeline = knowhen("timeline", "skarra tidal").stdout
    assert timeline.index("June 2024") < timeline.index("October 2026") < timeline.index("April 2027")
    assert {"dispute", "stale", "one_origin"} <= {gap["kind"] for gap in knowhen.json("gaps")["gaps"]}

    batch = tmp_path / "questions.jsonl"
    questions = [{"query": "What is the budget of Skarra Tidal?", "as_of": year} for year in ("2022", None)]
    batch.write_text("\r\n".join(map(json.dumps, questions)) + "\r\n\r\n", encoding="utf-8-sig")
    then, now = (json.loads(line)["answer"] for line in knowhen("ask", "--batch", batch).stdout.splitlines())
    assert "£48 million" in then
    assert "£61 million" in now

    before = max(fact["recorded_at"] for fact in knowhen.json("facts", "--all")["facts"])
    retracted = knowhen("retract", CORPUS / "2025-island-gazette.md", "--reason", "a hoax").stdout
    assert "superseded → current" in retracted
    assert "Retracted: a hoax" in knowhen("changes", "--since", before).stdout
    assert "Maren Holt" in knowhen("facts", "--entity", "Skarra Tidal").stdout
    assert "Maren Holt" not in knowhen("facts", "--known-at", before).stdout
    assert "agree" in knowhen("doctor", "--graph").stdout


def test_a_bad_file_is_named_and_the_rest_go_in(knowhen, tmp_path):
    (tmp_path / "good.txt").write_text("Lake Imbrel is 212 metres deep.", encoding="utf-8")
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj\n<<")
    done = knowhen.json("add", tmp_path, status=3)
    assert done["added"] == 1
    assert [one["path"] for one in done["skipped"]] == [str(tmp_path / "cut.pdf")]


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["facts", "--as-of", "03/04/2024"], 2, "ambiguous"),
        (["facts", "--known-at", "soon"], 2, "not a date"),
        (["facts", "--graph", "a b"], 2, "cannot name a graph"),
        (["ask", " "], 2, "empty"),
        (["ask", "x" * 20_001], 2, "limit"),
        (["search", "x", "-k", "0"], 2, "results"),
        (["research", "Why?", "--docs", "nowhere"], 2, "no file or folder"),
        (["why", "ffff"], 1, "No fact"),
        (["report"], 1, "no sessions"),
        (["graphs", "drop", "any"], 2, "--yes"),
    ],
    ids=lambda value: " ".join(value)[:30] if isinstance(value, list) else None,
)
def test_bad_input_gets_one_line(knowhen, arguments, status, named):
    [line] = knowhen(*arguments, status=status).stderr.splitlines()
    assert named in line


def test_a_wrong_password_is_one_line(knowhen, engine):
    variables = {"NEO4J_URI": engine._resources.address.uri, "NEO4J_PASSWORD": "not-the-password"}
    [line] = knowhen.spawned("facts", status=1, env=variables).stderr.splitlines()
    assert "NEO4J_PASSWORD" in line
    assert "not-the-password" not in line


def test_output_survives_any_console(knowhen, engine, records):
    text = "The [bold]Orlen[/bold] array of 서울 has \x1b[31m64 antennas."
    engine.add(records({"uri": "https://orlen.example/\x1b[2J", "title": "Orlen \x1b]0;x\x07", "text": text}))

    shown = knowhen.spawned("facts", env={"PYTHONIOENCODING": "ascii", "NO_COLOR": "1"}).stdout
    assert "[bold]Orlen[/bold]" in shown
    assert "\x1b" not in shown
    assert "서울" in knowhen.spawned.json("facts", env={"PYTHONIOENCODING": "ascii"})["facts"][0]["text"]

    with subprocess.Popen(
        knowhen.line("facts"), env=knowhen.env(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""
