"""Calls the real Messages API. Needs KNOWHEN_LIVE_TESTS=1 and ANTHROPIC_API_KEY, and spends at most $1."""

import os
from collections.abc import Iterator
from contextlib import closing

import pytest

from kg.records import Statement
from kg.trail import Gap
from research.minds.claude.access import check_access
from research.minds.claude.meter import Meter
from research.minds.claude.mind import ClaudeMind
from research.minds.claude.settings import ClaudeSettings
from research.minds.claude.websearch import ClaudeSearch
from research.minds.local.mind import LocalMind
from research.minds.protocol import Situation
from research.sources.protocol import Query
from tests.claude.bench import MODELS, QUESTION, MemoryLedger, dossier, excerpt, fact, large_dossier
from tests.claude.test_slots import whole

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        os.environ.get("KNOWHEN_LIVE_TESTS") != "1" or not os.environ.get("ANTHROPIC_API_KEY"),
        reason="needs KNOWHEN_LIVE_TESTS=1 and ANTHROPIC_API_KEY",
    ),
]


@pytest.fixture(scope="module")
def settings() -> ClaudeSettings:
    address = os.environ.get("ANTHROPIC_BASE_URL") or ClaudeSettings().anthropic_base_url
    return ClaudeSettings(anthropic_api_key=os.environ["ANTHROPIC_API_KEY"], anthropic_base_url=address, budget=1.0)


@pytest.fixture(scope="module")
def meter(settings) -> Iterator[Meter]:
    with closing(Meter(settings, MemoryLedger(), print)) as meter:
        meter.begin_report()
        yield meter


@pytest.fixture
def mind(settings, meter) -> ClaudeMind:
    return ClaudeMind(settings, meter, print, LocalMind(MODELS))


def test_the_key_and_the_models_work(settings):
    assert "accepts the key" in check_access(settings)


def test_it_briefs_and_plans(mind):
    brief = mind.brief("How do heat pumps and gas boilers compare in running cost?", ["in Norway"])
    plan = mind.plan(Situation(brief, 1, 5, 5, [Gap(kind="unanswered", text=q.text) for q in brief.questions]))
    assert plan.thought
    assert 3 <= len(plan.tasks) <= 5


def test_it_reads_and_compares(mind):
    [readings] = mind.read([excerpt("Esk Ferries was founded in 1952. Since June 2019 it has been led by Mara Lind.")])
    assert "2019-06" in [reading.statement.valid_from for reading in readings]
    founded, rival = (Statement(f"Esk Ferries was founded in {year}.") for year in (1952, 1957))
    other = Statement("Esk Ferries has six ships.")
    assert mind.compare([(founded, rival), (founded, other)]) == ["conflicts", "independent"]


def test_it_describes_and_fills_a_slot(mind):
    slot = mind.slot("Who leads Esk Ferries?", [])
    assert (slot.shape, slot.changeable) == ("name", True)
    found = mind.answer(slot, whole("Mara Lind is the new head of Esk Ferries.", "Per Holm leads Norland Rail."), [])
    assert [[fill.value for fill in fills] for fills in found] == [["Mara Lind"], []]
    assert not mind.dropped


def test_it_hypothesises(mind):
    facts = [fact("a", "Ida Voss became chief executive of Norland Rail."), fact("b", "Per Holm left Norland Rail.")]
    assert mind.hypothesise(dossier({QUESTION: facts}))[0].supporting


def test_it_writes_reviews_and_rewords(mind):
    found = large_dossier(2, 4)
    found.facts["0-0"] = fact("0-0", "Ida Voss leads Norland Rail.")
    draft = mind.write(found)
    assert "0-0" in draft.cited()
    assert 1 <= mind.review(found, draft).score <= 10
    assert "40" in mind.reword("The firm has 50 staff.", ["The firm has 40 staff."], "50 is in no quote")


def test_it_searches_the_web(settings, meter):
    assert ClaudeSearch(settings, meter).search(Query("Neo4j vector index documentation"))
