"""Work that a killed command left."""

from contextlib import contextmanager

from kg import integrity
from kg.belief import settle
from research import ingest
from research.ui import Progress
from tests.kg.stories import ceo, doc


class Heard(Progress):
    def __init__(self):
        self.said, self.done = [], {}

    def say(self, message):
        self.said.append(message)

    @contextmanager
    def bar(self, label, total=None):
        steps = []
        yield steps.append
        self.done[label] = sum(steps), total


def test_an_unrelated_command_reports_it_and_any_other_finishes_it_with_progress(teller, new_teller, monkeypatch):
    monkeypatch.setattr(ingest, "_WORTH_A_BAR", 3)
    left = [doc(f"s{n}", f"{2000 + n}", ceo(f"No{n}", of="Apex")) for n in range(6)]
    teller.memory.read(teller.store(*left))

    unrelated, own = new_teller(like=teller), [doc("a", "2019", ceo("Ann")), doc("b", "2021", ceo("Bo"))]
    heard = unrelated.memory._progress = Heard()
    unrelated.memory.read(unrelated.store(*own))
    unrelated.memory.decide([one.uri for one in own])
    assert {text: fact.status for text, fact in teller.facts().items()} == {
        ceo("Ann"): "superseded",
        ceo("Bo"): "current",
    }
    assert [line.split(",")[0] for line in heard.said] == ["6 statements of other sources are not decided yet"]

    finisher = new_teller(like=teller).memory
    heard = finisher._progress = Heard()
    finisher.decide()
    assert heard.said[0].startswith("First deciding 6 statements")
    assert heard.done == {"Comparing statements": (6, 6), "Deciding beliefs": (6, 6)}
    assert (settle.backlog(teller.graph), len(teller.facts()), integrity.check(teller.graph)) == ([], 8, [])
