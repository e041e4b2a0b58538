"""`--docs A` draws on A alone, whatever else the graph holds."""

import json

import pytest

from kg.belief.beliefs import When
from kg.search import fact_search, passage_search
from tests.loop.world import BUDGET, COST, texts

PRIVATE = "The budget of Skarra Tidal is £75 million."
SECRETS = ("£75", "Quennell", "private")


@pytest.fixture
def public(folder):
    return folder("public", plan=("2023-01-10", f"{COST} The director of Skarra Tidal is Ewan Brodie."))


@pytest.fixture
def private(folder):
    said = f"{PRIVATE} The director of Skarra Tidal is Ewan Brodie. The auditor of Skarra Tidal is Ida Quennell."
    return folder("private", memo=("2024-06-01", said))


@pytest.mark.slow
def test_a_report_tells_of_newer_evidence_without_showing_it(local, public, private, tmp_path):
    local.add(public, private)
    done = local.research(BUDGET, docs=public, preset="fast", out_dir=tmp_path / "out")
    assert (done.facts[0].evidence[0].quote, done.facts[0].status) == (COST, "current")
    assert done.reused_facts
    shown = [local.report(format=format) for format in ("md", "html", "json", "bibtex")]
    shown += [file.read_text(encoding="utf-8") for file in (tmp_path / "out").iterdir()]
    assert not [secret for secret in SECRETS for text in shown if secret in text]
    assert all("have something newer than" in text for text in shown[:3])
    assert local.refresh().edits == ()
    assert local.sessions()[0].outdated == ()

    whole = local.research(BUDGET, docs=public, sources=["graph"], preset="fast")
    assert whole.facts[0].evidence[0].quote == PRIVATE


def test_claude_is_sent_nothing_of_another_folder(claude, new_engine, api, public, private):
    new_engine(mind="local").research("Who is the auditor of Skarra Tidal, and what is its budget?", docs=private)
    done = claude.research(BUDGET, docs=public, preset="fast")
    sent = json.dumps([request.body for request in api.requests()], ensure_ascii=False)
    assert COST in texts(done)
    assert not [secret for secret in SECRETS if secret in sent]


def test_each_leg_of_retrieval_keeps_to_the_scope(local, public, private):
    local.add(public, private)
    uri = (public / "plan.md").as_uri()
    graph, query = local._graph.within([uri]), local._memory.query("Skarra Tidal budget, director and auditor")
    for mode in ("hybrid", "semantic", "bm25", "graph"):
        assert {hit.excerpt.uri for hit in passage_search.search(graph, query, None, 5, mode)} == {uri}
        found = fact_search.search(graph, query, When(), 5, mode)
        assert len(found) == 2
        assert {(fact.status, e.uri) for fact in found for e in fact.evidence} == {("current", uri)}
