"""Whole sessions: reading everything, what is sent to which model, and sources that throttle."""

import time

import pytest

from kg.errors import UsageError
from kg.trail import Block, Brief, Draft, Section, Sentence
from research.loop import sessions
from research.loop.search import SearchResults
from research.minds.protocol import Dossier
from research.report import checking
from tests.loop.world import BUDGET, COST, DELAY, TWO_PARTS, texts
from tests.standins.anthropic_api import AnthropicAPI


@pytest.fixture
def docs(records):
    return records({"uri": "money", "text": COST, "published": "2023-09-04"}, {"uri": "delay", "text": DELAY})


def test_documents_that_fit_the_money_are_all_read_and_the_cost_is_said(api, new_engine, heard, docs):
    done = new_engine(progress=heard, read_all=True).research(TWO_PARTS, docs=docs)
    assert [request.task for request in api.requests()] == ["brief", "gather", "write", "review"]
    assert [document.get("published") for document in api.requests("gather")[0].data["documents"]] == [
        None,
        "2023-09-04",
    ]
    assert (set(texts(done)), done.stop_reason) == ({COST, DELAY}, "complete")
    assert f"Spent ${api.cost_usd:.3f} on 4 calls" in heard


def test_a_session_on_the_users_own_model_never_goes_on_at_anthropic(api, new_engine, docs):
    with AnthropicAPI(local=True) as server:
        own = new_engine(model="small", model_url=server.url, context_window=16_000)
        assert COST in texts(own.research(BUDGET, docs=docs, preset="fast", max_rounds=1))
        sent = len(server.headers)
        with pytest.raises(UsageError, match="--model-url"):
            new_engine().resume(max_rounds=2)
        assert new_engine(mind="local", model_url=server.url).resume(max_rounds=2).facts
        assert (len(server.headers), api.headers) == (sent, [])


def test_with_no_keys_a_report_comes_from_whichever_sources_answer(world, new_engine):
    for server, status in ((world.arxiv, 406), (world.openalex, 503), (world.semantic_scholar, 429)):
        server.fail(status, times=None)
    sources = ["arxiv", "semantic-scholar", "openalex", "wikipedia"]
    done = new_engine().research("Who is the director of Skarra Tidal?", sources=sources, max_rounds=1)
    assert any("Ewan Brodie" in text for text in texts(done))
    assert len(done.failures) == 3


def test_a_throttled_source_rests_and_comes_back(world, new_engine):
    engine = new_engine(http_backoff=0.05)
    engine.research(BUDGET, sources=["searxng", "wikipedia"], max_rounds=1)
    with sessions._opened(engine._resources, *sessions.find(engine._graph, None), None) as parts:

        def answered(names):
            parts.outside.searcher.search(
                f"Skarra Tidal {time.monotonic()}", names, None, search_results := SearchResults()
            )
            return search_results.answered

        world.wikipedia.fail(429, times=3)
        assert not answered(["wikipedia"])
        asked = len(world.wikipedia.requests)
        assert answered(["searxng", "wikipedia"]) == 1 and len(world.wikipedia.requests) == asked
        time.sleep(1)
        assert answered(["searxng", "wikipedia"]) == 2


def test_a_correct_figure_in_another_form_is_not_dropped(local, records):
    said = "An eleven-member board lowered the rate of Orsay Bank by 1/2 percentage point."
    local.add(records({"uri": "bank", "text": said}))
    facts = {fact.id: fact for fact in local.facts()}
    cells = [Sentence(text=text, facts=tuple(facts)) for text in ("Down 0.5", "Cut 0.50", "eleven members", "Down 0.7")]
    rows = [(Sentence(text="Bank"), Sentence(text="Fact")), *((Sentence(text="Orsay Bank"), one) for one in cells)]
    draft = Draft(sections=(Section(heading="Answer", blocks=(Block(kind="table", rows=tuple(rows)),)),))
    dossier = Dossier(Brief(question=BUDGET, questions=()), {}, facts, {})
    checked, _ = checking.check(draft, dossier, local._memory, lambda sentence, *_: sentence)
    assert [one.text for one in checked.sentences() if one.facts] == ["Down 0.5", "Cut 0.50", "eleven members"]


def test_dates_and_sums_that_follow_from_the_quotes_pass_the_check(local, records):
    said = ["Skarra Tidal hired Ewan Brodie last November.", "Skarra Tidal has 12 turbines.", "Orsay has 9 turbines."]
    local.add(records(*({"uri": text[-12:], "text": text, "published": "2023-03-04"} for text in said)))
    facts = {fact.id: fact for fact in local.facts()}
    hired, *turbines = (next(id for id in facts if facts[id].evidence[0].quote == text) for text in said)
    good = [
        Sentence(text="Skarra Tidal hired Ewan Brodie in November 2022.", facts=(hired,)),
        Sentence(text="As of 4 March 2023, Skarra Tidal has 12 turbines.", facts=(turbines[0],)),
        Sentence(text="Skarra Tidal and Orsay have 21 turbines.", facts=tuple(turbines)),
    ]
    bad = [
        Sentence(text="Skarra Tidal hired Ewan Brodie in November 2023.", facts=(hired,)),
        Sentence(text="Skarra Tidal and Orsay have 22 turbines.", facts=tuple(turbines)),
    ]
    draft = Draft(sections=(Section(heading="Answer", blocks=(Block(kind="paragraph", rows=((*good, *bad),)),)),))
    dossier = Dossier(Brief(question=BUDGET, questions=()), {}, facts, {})
    checked, _ = checking.check(draft, dossier, local._memory, lambda *_: None)
    assert [(one.text, one.doubtful) for one in checked.sentences()] == [(one.text, False) for one in good]
    assert [one.inference for one in checked.sentences()] == [False, False, True]
