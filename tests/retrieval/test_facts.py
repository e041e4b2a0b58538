"""Fact search: each leg, on both clocks."""

import pytest

from kg.search import fact_search
from tests.kg.stories import ceo, doc

MODES = ("hybrid", "semantic", "bm25", "graph")
ASKED = "Who is the CEO of Acme?"


def texts(teller, query, **options):
    return [fact.text for fact in teller.engine.search(query, **options)]


def test_time_filters_hold_in_every_leg(teller):
    teller.add(doc("a", "2019", ceo("Ann")))
    then = teller.graph.clock()
    teller.add(doc("b", "2022", ceo("Bo")))
    for mode in MODES:
        assert texts(teller, ASKED, mode=mode) == [ceo("Bo")]
        assert texts(teller, ASKED, mode=mode, as_of="2020") == [ceo("Ann")]
        assert texts(teller, ASKED, mode=mode, as_of="2018") == []
        assert texts(teller, ASKED, mode=mode, known_at=then) == [ceo("Ann")]
        assert texts(teller, ASKED, mode=mode, known_at=then, as_of="2018") == []


@pytest.mark.parametrize("scanned", [2500, 1])
def test_retired_facts_do_not_crowd_out_live_ones(teller, monkeypatch, scanned):
    """More of them match better than any leg's first look takes in. A large graph is never scanned, only probed."""
    monkeypatch.setattr(fact_search, "_SCANNED", scanned)
    past = [f"The partner of Acme is Firm {n} from {1800 + n} until {1800 + n}." for n in range(130)]
    live = "The partner of Acme is a very old and little known maker of hand tools in the far north from 2001."
    others = [f"The colour of Thing {n} is grey from 2001." for n in range(20)]
    teller.add(doc("a", "2020", " ".join([*past, live, *others])))
    now = teller.graph.clock()
    for mode in MODES:
        for known_at in (None, now):
            asked = {"query": "The partner of Acme is which Firm?", "mode": mode, "known_at": known_at}
            assert texts(teller, k=3, **asked)[0] == live
            assert texts(teller, as_of="1850", **asked) == [past[50]]


def test_a_replay_keeps_its_order_as_the_graph_grows(teller):
    prices = [f"The price of {thing} is {n} euros." for n, thing in enumerate(["tea", "green tea", "rice", "a teapot"])]
    teller.add(doc("a", "2019", *prices, ceo("Ann", of="Green Tea Board")))
    then, asked = teller.graph.clock(), "price of green tea at the Green Tea Board of Kent"
    before = teller.engine.search(asked, k=4)
    later = " ".join(f"The price of green tea {n} is {n} euros." for n in range(110))
    teller.add(doc("b", "2021", later, ceo("Bo", of="Green Tea Board"), ceo("Cy", of="Green Tea Board of Kent")))
    assert teller.engine.search(asked, k=4, known_at=then) == before != teller.engine.search(asked, k=4)


def test_an_alias_finds_the_facts_that_use_the_other_name(teller):
    wanted = ceo("Bo", of="Nordic Grain Council")
    teller.add(doc("a", "2020", wanted, "The colour of NGC is red.", ceo("Ann", of="NBC"), ceo("Cy", of="GCC")))
    teller.engine.merge("NGC", "Nordic Grain Council")
    assert texts(teller, "CEO of NGC")[0] == wanted


def test_traversal_goes_on_to_a_second_entity(teller):
    born = "The birthplace of Ann Lee is Ghent."
    teller.add(doc("a", "2020", ceo("Ann Lee"), born, "The birthplace of Bo Ray is Lyon."))
    assert texts(teller, "Where was Acme's head born?", mode="graph") == [ceo("Ann Lee"), born]


def test_a_hub_neither_hides_a_fact_nor_bridges_to_all_its_others(teller, monkeypatch):
    monkeypatch.setattr(fact_search, "HUB", 5)
    monkeypatch.setattr(fact_search, "BRIDGE", 5)
    partners = [f"The partner of Firm {n} is Acme." for n in range(40)]
    teller.add(doc("a", "2020", " ".join(partners)))
    assert texts(teller, "Is Acme the partner of Firm 7?")[0] == partners[7]
    assert texts(teller, "Firm 7", mode="graph") == [partners[7]]
    assert len(texts(teller, "Acme", mode="graph")) == 10


def test_a_small_graph_loses_no_recall_beside_a_larger_one(teller, new_teller):
    teller.add(doc("a", "2020", " ".join(ceo(f"Person {n}", of=f"Acme {n}") for n in range(120))))
    small = new_teller()
    ours = ["The colour of Acme is red.", "The size of Acme is small."]
    small.add(doc("a", "2020", *ours))
    for mode in MODES:
        assert sorted(texts(small, ASKED, mode=mode)) == ours
