"""Ctrl-C and kill -9, and going on afterwards."""

import signal
import subprocess
import threading

import pytest

from kg.errors import KnowhenError
from kg.journal import Journal
from kg.store import statements
from kg.trail import Call, Hypothesis, Report, Round, Search
from research.ingest import Memory
from tests.loop.world import BUDGET, COST, DELAY, TWO_PARTS, Gate, paid_twice, texts, trail
from tests.standins.anthropic_api import status

DOCUMENTS = [
    {"uri": "plan", "text": "The budget of Skarra Tidal is £48 million.", "published": "2021"},
    {"uri": "report", "text": COST, "published": "2023"},
    {"uri": "delay", "text": DELAY, "published": "2023"},
]


def start(knowhen, *arguments):
    return subprocess.Popen(
        knowhen.line(*arguments), env=knowhen.env(), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.slow
def test_after_kill_and_ctrl_c_nothing_is_paid_for_twice(api, engine, knowhen, records):
    """The held requests are never answered, so an exit shows that the command did not wait for them."""
    planning, writing = Gate(status(500)), Gate(status(500))
    api.script("plan", lambda _request: None, planning)
    with start(knowhen, "research", TWO_PARTS, "--docs", records(*DOCUMENTS), "--max-rounds", 2) as process:
        assert planning.reached.wait(120)
        assert engine.status().stop_reason is None
        with pytest.raises(KnowhenError, match="is running"):
            engine.resume()
        process.kill()
    api.script("write", writing)
    with start(knowhen, "resume") as process:
        assert writing.reached.wait(120)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        said = process.stderr.read()
    assert "knowhen resume" in said
    assert "Traceback" not in said
    done = engine.resume()
    planning.opened.set()
    writing.opened.set()
    assert COST in texts(done)
    answered = [r for r in api.requests() if not any(r is held for held in (*planning.held, *writing.held))]
    assert not paid_twice(answered)
    # The call that Ctrl-C cut may have been billed, so it counts at its worst.
    calls = trail(engine, done.session, Call)
    assert [call.task for call in calls if not call.reply] == ["write"]
    assert sum(call.cost_usd for call in calls if call.reply) == pytest.approx(api.cost_usd, abs=1e-5)
    assert planning.held[0].body == api.requests("plan")[2].body


def test_a_session_cut_after_every_reply_asks_for_none_again(api, claude, records, monkeypatch):
    """The worst moment to die is with a reply paid for and not yet used. Here it dies there at every kind of step."""
    cut_at, append, store = set(), Journal.append, statements.store

    def once(step):
        if step not in cut_at:
            cut_at.add(step)
            raise KeyboardInterrupt

    def fragile_append(self, entry, caption, **more):
        if isinstance(entry, Round | Hypothesis | Report | Search):
            once((type(entry), getattr(entry, "number", 0)))
        append(self, entry, caption, **more)
        if isinstance(entry, Call) and entry.task in ("compare", "write", "review"):
            once(entry.task)

    monkeypatch.setattr(Journal, "append", fragile_append)
    monkeypatch.setattr(statements, "store", lambda *given: once("read") or store(*given))
    with pytest.raises(KeyboardInterrupt):
        claude.research(TWO_PARTS, docs=records(*DOCUMENTS), max_rounds=2)
    done = None
    while done is None:
        try:
            done = claude.resume()
        except KeyboardInterrupt:
            assert claude.status().stop_reason is None
    assert len(cut_at) >= 8
    assert not paid_twice(api.requests())
    assert COST in texts(done)
    assert trail(claude, done.session, Hypothesis)


def test_an_interrupted_call_of_the_api_leaves_no_researcher_working(world, api, claude, monkeypatch):
    world.searxng.hang(times=None)
    before = set(threading.enumerate())

    def interrupt(_futures):
        if threading.current_thread() is threading.main_thread():
            while not world.searxng.requests:
                world.searxng.closing.wait(0.02)
            raise KeyboardInterrupt

    monkeypatch.setattr("research.threads.wait", interrupt)
    monkeypatch.setattr(Memory, "read", lambda *_: pytest.fail("It read on."))
    with pytest.raises(KeyboardInterrupt):
        claude.research(BUDGET, sources=["searxng"])
    researchers = [one for one in set(threading.enumerate()) - before if one.name.startswith("ThreadPool")]
    for researcher in researchers:
        researcher.join(10)
    assert not any(researcher.is_alive() for researcher in researchers)
    assert [request.task for request in api.requests()] == ["brief", "plan"]
    assert not trail(claude, claude.status().session, Search)


def test_a_finished_session_goes_on_only_with_a_new_limit(local, heard, records):
    first = local.research(TWO_PARTS, docs=records(*DOCUMENTS), max_rounds=1)
    first.report.unlink()
    assert local.resume().rounds == 1
    assert "--max-rounds" in heard
    assert first.report.exists()
    assert local.resume(max_rounds=2).rounds == 2
