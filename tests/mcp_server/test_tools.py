"""One server that may write, on the example corpus, with every outside service on loopback."""

import json
import shutil
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import psutil
import pytest

from tests.conftest import CORPUS, Command
from tests.loop.world import Gate
from tests.mcp_server.assistant import assistant
from tests.standins.loopback import Loopback, Response
from tests.standins.services import Services

DIRECTOR = "Who is the director of Skarra Tidal?"
GRAPH = "test" + uuid.uuid4().hex[:10]


@pytest.fixture(scope="module")
def services():
    with Services() as services:
        yield services


@pytest.fixture(scope="module")
def allowed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    (folder / "private.md").write_text("The code of the Vault of Orsay is 4417.")
    shutil.copytree(CORPUS, folder / "allowed" / "corpus")
    return folder / "allowed"


@pytest.fixture(scope="module")
def server(server_variables, services, allowed):
    variables = server_variables | services.environment()
    with assistant(allowed.parent, variables, "--graph", GRAPH, "--allow", allowed) as server:
        added = server.call("add", items=["corpus"])
        assert added.items() >= {"added": 5, "unchanged": 0, "skipped": [], "moved": [], "cost_usd": 0}.items()
        yield server
    drop = [sys.executable, "-m", "research.cli", "graphs", "drop", GRAPH, "--yes"]
    subprocess.run(drop, env=Command(GRAPH).env(variables), cwd=allowed, capture_output=True, check=True)


@pytest.fixture
def same_graph(server, server_variables, monkeypatch, tmp_path):
    from research import Knowhen

    for name, value in server_variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    with Knowhen(graph=GRAPH) as engine:
        yield engine


def test_tools_are_described_and_annotated(server, allowed):
    tools = server.tools()
    reading = {"search", "timeline", "why", "gaps", "changes", "watched"}
    writing = {"ask", "verify", "values", "watch", "add", "research", "research_result", "read_passages", "give_values"}
    assert set(tools) == reading | writing
    for tool in tools.values():
        assert tool.description and tool.output_schema["properties"]
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())
    assert {n for n, t in tools.items() if t.annotations.read_only_hint} == reading
    assert {n for n, t in tools.items() if t.annotations.open_world_hint} == {"add", "research"}
    assert str(allowed) in tools["add"].description


def test_it_answers_for_now_and_for_a_date(server):
    now = server.call("ask", question=DIRECTOR)
    assert (now["value"], now["state"]) == ("Ewan Brodie", "changed") and "Ewan Brodie" in now["answer"]
    assert ("Maren Holt", "superseded") in [(one["value"], one["status"]) for one in now["others"]]
    assert [one["value"] for one in server.call("values", question=DIRECTOR)["values"]] == ["Maren Holt", "Ewan Brodie"]
    changes = server.call("changes", start="2022", end="2025")["changes"]
    assert (DIRECTOR, "Maren Holt", "Ewan Brodie") in [
        (one["question"], one["before"], one["after"]) for one in changes
    ]
    assert "Maren Holt" in server.call("ask", question=DIRECTOR, as_of="2022")["answer"]
    assert server.call("verify", claim="Skarra Tidal has 12 turbines.")["verdict"] == "supported"


def dated_note(folder, day, text):
    (folder / f"{day}.jsonl").write_text(json.dumps({"uri": f"note:{day}", "published": day, "text": text}))
    return f"{day}.jsonl"


def test_adding_a_document_tells_which_watched_answer_moved(server, allowed):
    question = "Who is the harbourmaster of Vell?"
    server.call("add", items=[dated_note(allowed, "2020-01-05", "The harbourmaster of Vell is Anna Roe.")])
    [watched] = server.call("watch", question=question)["watched"]
    assert watched["value"] == "Anna Roe" and server.call("watched")["watched"] == [watched]
    added = server.call("add", items=[dated_note(allowed, "2024-01-05", "The harbourmaster of Vell is Tom Gray.")])
    [moved] = added["moved"]
    assert (moved["before"], moved["after"], moved["evidence"]["uri"]) == ("Anna Roe", "Tom Gray", "note:2024-01-05")
    assert server.call("watch", question=watched["id"][:6], drop=True)["watched"] == []


def test_the_assistant_reads_for_a_question_and_code_checks_what_it_hands_back(server, allowed):
    question, old, new = (
        "Who keeps the Hestray light?",
        "Bo Lind keeps the Hestray light.",
        "Bo gave the keys to Ula Moss.",
    )
    notes = [dated_note(allowed, "2019-02-01", old), dated_note(allowed, "2023-02-01", f"Hestray light news. {new}")]
    server.call("add", items=notes, index_only=True)
    sheet = server.call("read_passages", question=question, wordings=["lighthouse keeper"])
    passages = [passage for document in sheet["documents"] for passage in document["passages"]]

    def seen(quote, value):
        return [
            {"passage": next(one["id"] for one in passages if quote in one["text"]), "quote": quote, "value": value}
        ]

    def reply(value, **more):
        values = [{"id": "A", "sightings": seen(old, "Bo Lind")}, {"id": "B", "sightings": seen(new, value)}]
        return {"ticket": sheet["ticket"], "values": values, "successions": [["A", "B"]]} | more

    assert "Nothing was stored. 'Kai Berg'" in server.refusal("give_values", **reply("Kai Berg"))
    assert "no value has the id 'C'" in server.refusal("give_values", **reply("Ula Moss", best="C"))
    answer = server.call("give_values", **reply("Ula Moss"))
    assert (answer["value"], answer["state"], answer["facts"][0]["evidence"][0]["quote"]) == (
        "Ula Moss",
        "changed",
        new,
    )
    assert server.call("ask", question=question) == answer
    assert "used up" in server.refusal("give_values", **reply("Ula Moss"))
    again = server.call("read_passages", question=question)
    assert not again["documents"] and {"Bo Lind", "Ula Moss"} <= {one["value"] for one in again["known"]}


def test_results_are_those_of_the_command_line(server, same_graph):
    fact = server.call("search", query="director", k=1)["results"][0]["id"]
    knowhen = Command(GRAPH)
    assert server.call("why", fact=fact[:8]) == knowhen.json("why", fact)
    assert server.call("gaps") == knowhen.json("gaps")
    assert server.call("timeline", entity="Skarra Tidal")["facts"] == knowhen.json("timeline", "Skarra Tidal")["facts"]
    passages = server.call("search", query="soft clay", within="passages", mode="bm25")
    assert passages["results"]
    assert passages == knowhen.json("search", "soft clay", "--in", "passages", "--mode", "bm25")


def test_research_reports_progress_while_other_calls_are_answered(server):
    progress = []
    question = "Why was Skarra Tidal delayed?"
    running = server.begin("research", progress, question=question, docs=["corpus"], max_rounds=1, wait=300)
    others = [server.begin("ask", question=DIRECTOR), server.begin("add", items=["corpus"]), server.begin("gaps")]
    assert not any(call.result().is_error for call in others)
    done = running.result().structured_content
    assert "soft clay" in done["markdown"] and done["facts"] and done["cost_usd"] == 0
    assert Path(done["report"]).is_file()
    assert [step for step, _ in progress] == list(range(1, len(progress) + 1))
    assert done["session"] in progress[0][1] and any("Round 1" in line for _, line in progress)


def test_long_research_returns_a_session_to_poll_and_can_be_stopped_and_taken_up(server, services):
    gate = Gate(Response("{}", 400))
    services.searxng.script(gate)
    services.site.add("/ferry", "The Orsay ferry", "The Orsay ferry sails on Mondays.")
    asking = {"question": "When does the Orsay ferry sail?", "sources": ["searxng"], "max_rounds": 1, "wait": 0}
    session = server.call("research", **asking)["session"]
    assert gate.reached.wait(60)
    running = server.call("research_result", session=session, wait=0.1)
    assert (running["state"], running["markdown"]) == ("running", None) and running["progress"]
    assert server.call("research_result", session=session, stop=True)["state"] == "stopped"
    gate.opened.set()
    assert server.call("research_result", session=session)["state"] == "stopped"
    for _ in range(100):  # Until the stopped run has let go of the session.
        again = server.begin("research", **asking | {"wait": 300}).result()
        if not again.is_error:
            break
        time.sleep(0.1)
    assert (again.structured_content["session"], again.structured_content["state"]) == (session, "done")
    assert "Mondays" in server.call("research_result", session=session)["markdown"]
    assert "no session" in server.refusal("research_result", session="none")


def test_a_cancelled_research_stops_and_nothing_is_held_between_calls(server, services, server_variables):
    asked, released = threading.Event(), threading.Event()

    def slowly(_):
        asked.set()
        released.wait(60)
        return Response("{}", 400)

    services.openalex.script(slowly)
    running = server.begin("research", question="Where do Orsay puffins nest?", sources=["openalex"])
    assert asked.wait(60)
    running.cancel()
    server.call("gaps")
    released.set()
    [process] = [child for child in psutil.Process().children() if GRAPH in child.cmdline()]
    leases = Path(server_variables["KNOWHEN_HOME"])
    for _ in range(600):
        held = [*process.net_connections("tcp"), *leases.glob(f"neo4j/**/{process.pid}-*")]
        if not held:
            break
        time.sleep(0.1)
    assert not held
    newest = Command(GRAPH).json("sessions", env=server_variables)["sessions"][0]
    assert "puffins" in newest["question"] and newest["stop_reason"] is None


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("ask", {"question": " "}, "The question is empty."),
        ("ask", {}, "The argument question: Field required"),
        ("ask", {"question": DIRECTOR, "asof": "2022"}, "ask takes no 'asof'"),
        ("search", {"query": "x", "k": 0}, "The argument k:"),
        ("changes", {"start": "2025", "end": "2020"}, "2020 is before 2025."),
        ("give_values", {"ticket": "x", "values": [{"id": "A", "quotes": []}]}, "The argument values.0.quotes:"),
        ("retract", {}, "There is no tool"),
        ("research", {"question": DIRECTOR, "sources": [], "budget": 99}, "research takes no 'budget'"),
        ("research", {"question": DIRECTOR, "sources": [], "out": "report.md"}, "research takes no 'out'"),
    ],
)
def test_a_failure_is_one_line(server, tool, arguments, words):
    assert server.refusal(tool, **arguments).startswith(words)


def test_paths_that_lead_out_are_refused(server, allowed):
    private = allowed.parent / "private.md"
    (allowed / "link.md").symlink_to(private)
    (allowed / ".env").write_text("The key is hidden.")
    for path in (str(private), "../private.md", "corpus/../../private.md", "link.md", ".env", "../none.md", "", "a\0"):
        assert "out of bounds" in server.refusal("add", items=[path])
        assert "out of bounds" in server.refusal("research", question=DIRECTOR, docs=[path])


def test_links_inside_a_folder_do_not_lead_out(server, services, allowed, same_graph):
    (mixed := allowed / "mixed").mkdir()
    (mixed / "own.md").write_text("The Orsay ferry has 80 seats.")
    (mixed / "inside.md").symlink_to(allowed / "corpus" / "2024-seal-survey.md")
    (mixed / "file.md").symlink_to(allowed.parent / "private.md")
    (beside := allowed.with_name("allowed-not")).mkdir()
    (beside / "private.md").write_text("The code of the Vault of Orsay is 4417.")
    (mixed / "folder").symlink_to(beside)
    done = server.call("add", items=["mixed"])
    assert (done["added"], done["unchanged"]) == (1, 1)
    assert [Path(one["path"]).name for one in done["skipped"]] == ["file.md", "folder"]

    done = server.call(
        "research", question="What is the code of the Vault of Orsay?", docs=["mixed"], max_rounds=1, wait=300
    )
    assert len(done["skipped"]) == 2 and "4417" not in done["markdown"]
    assert not [source for source in same_graph.sources() if "private" in source.uri]

    (only := allowed / "only").mkdir()
    (only / "folder").symlink_to(beside)
    assert server.refusal("research", question=DIRECTOR, docs=["only"]).startswith("Nothing could be read")
    assert not services.wikipedia.requests


def test_a_url_is_not_exempt_from_the_address_check(server, services):
    with Loopback() as private:
        [skipped] = server.call("add", items=[f"{private.url}/page"])["skipped"]
        assert "private address" in skipped["reason"]
        assert "`add`" in server.refusal("research", question=DIRECTOR, docs=[f"{private.url}/page"])
        assert not private.requests
    listed = services.site.add("/kites", "Kites at sea", "The Orsay kite farm opened in 2024 with six kites.")
    assert server.call("add", items=[listed], index_only=True)["added"] == 1
