"""The command on a pseudo-terminal: approval, clarifying choices, the keys of --forever and the live display."""

import os
import re
import select
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.claude import replies
from tests.conftest import CORPUS
from tests.loop.world import BUDGET, COST, planned
from tests.standins.anthropic_api import reply

pty = pytest.importorskip("pty")

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


class Screen:
    def __init__(self, process, terminal):
        self.process, self._terminal = process, terminal
        self._raw, self._seen = b"", 0

    @property
    def raw(self):
        return self._raw.decode(errors="ignore")

    @property
    def text(self):
        return _ESCAPES.sub("", self.raw)

    def wait_for(self, words):
        deadline = time.monotonic() + 120
        while (at := self.text.find(words, self._seen)) < 0:
            assert self._read(1) is not None, self.text
            assert time.monotonic() < deadline, self.text
        self._seen = at + len(words)

    def at_prompt(self, words):
        """Wait for a question, and see that nothing is drawn over it."""
        self.wait_for(words)
        self.wait_for("\n> ")
        while self._read(0.25):
            pass
        assert self.raw.endswith("\n> "), self.text

    def answer(self, words, typed):
        self.at_prompt(words)
        self.type(typed)

    def type(self, typed):
        os.write(self._terminal, f"{typed}\n".encode())

    def ended(self):
        while self._read(1) is not None:
            pass
        assert "Traceback" not in self.text
        return self.process.wait()

    def _read(self, seconds):
        """The new bytes, or None once the command has ended."""
        if not select.select([self._terminal], [], [], seconds)[0]:
            return None if self.process.poll() is not None else b""
        try:
            data = os.read(self._terminal, 65536)
        except OSError:  # Linux's way of saying that the other end is closed.
            return None
        self._raw += data
        return data or None


@contextmanager
def on_terminal(knowhen, *arguments, **variables):
    ours, theirs = pty.openpty()
    env = knowhen.env({"TERM": "xterm", "COLUMNS": "160", "LINES": "40"} | variables)
    process = subprocess.Popen(knowhen.line(*arguments), env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        yield Screen(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_nothing_goes_out_before_it_is_approved(world, api, knowhen, engine, tmp_path):
    out = tmp_path / "report.md"
    api.script("plan", planned("price of copper", "weather in Lima", "history of chess"))
    world.searxng.fail(403)
    arguments = ("research", BUDGET, "--sources", "searxng", "--url", f"{world.site.url}/delay", "--approve")
    with on_terminal(knowhen, *arguments, "--max-rounds", 1, "--out", out) as screen:
        screen.at_prompt("to Claude at 127.0.0.1")
        assert not api.requests()
        screen.type("y")
        screen.answer("🌐 fetch", "s")
        screen.answer("3. history of chess", "-3")
        screen.answer("2. weather in Lima", "-2")
        screen.answer("1. price of copper", "1 Skarra Tidal budget")
        screen.answer("1. Skarra Tidal budget", "")
        screen.at_prompt("🔍 search searxng: Skarra Tidal budget")
        assert not any(server.requests for server in world.servers)
        screen.type("y")
        screen.answer("I have [m]ended it", "m")
        screen.at_prompt(f"🌐 fetch {world.site.url}/money")
        assert not world.site.requests
        screen.type("y")
        screen.answer(f"🌐 fetch {world.site.url}/delay", "n")
        screen.answer("📝 write", "n")
        screen.wait_for(COST)
        screen.wait_for("Report: not written")
        assert screen.ended() == 3
    assert world.site.paths() == ["/money"]
    assert [request.params["q"] for request in world.searxng.requests] == ["Skarra Tidal budget"] * 2
    assert not out.exists()
    assert COST in engine.report()
    outcomes = [action.outcome for action in engine.log()]
    assert outcomes == ["skipped", "failed", "done", "done", "refused", "refused"]


@pytest.mark.slow
def test_a_clarifying_choice_the_live_display_and_the_keys_of_forever(api, knowhen, engine):
    choices = ["What is the budget of Skarra Sound?", BUDGET]
    api.script("brief", lambda request: reply(replies.brief(request.data) | {"choices": choices}))
    with on_terminal(knowhen, "research", "What is the budget of Skarra?", "--docs", CORPUS, "--forever") as screen:
        screen.answer(f"2. {BUDGET}", "2")
        screen.wait_for("Round 1 of at most 100. ")
        screen.type("s")
        screen.wait_for("Paused")
        paused = engine.status()
        assert (paused.stop_reason, paused.rounds) == (None, 1)
        assert COST in engine.report()
        screen.type("r")
        screen.wait_for("Round 2 of at most 100. ")
        screen.type("q")
        screen.wait_for("because you asked it to")
        assert screen.ended() == 0
    assert f"The question means: {BUDGET}" in api.requests("plan")[0].data["constraints"]
    for pinned in ("facts  What is the budget", "sure  The answer turns on", "of $10.00 spent", "caching saved"):
        assert pinned in screen.text
    assert screen.raw.rfind("\x1b[?25h") > screen.raw.rfind("\x1b[?25l")
