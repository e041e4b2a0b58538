"""Long series: few comparisons, and the beliefs that comparing and weighing every pair would give."""

import random
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations, pairwise, product
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg import integrity
from kg.belief import comparisons
from kg.belief.beliefs import Dispute, When
from kg.belief.decide import decide
from kg.belief.runs import in_dispute, supersede
from kg.records import Reading
from kg.store.facts import held
from kg.store.statements import fact_id
from research.language import relations
from research.language.reading import parse
from tests.kg import stories
from tests.kg.stories import case_of, doc
from tests.kg.test_promises import libraries

_WORDINGS = [
    *["The Norda Pass costs ${}."] * 6,
    *["The price of the Norda Pass is ${}."] * 3,
    "As of {day}, the Norda Pass costs ${}.",
    "The Norda Pass reportedly costs ${}.",
    "The Norda Pass no longer costs ${}.",
    "The Norda Pass cost ${}.",
    "The Norda Pass costs ${} in Oslo.",
    "The Norda Pass costs €{}.",
    "The Norda Pass costs ${}.00.",
    "On {day}, the price of the Norda Pass was ${}.",
    "Correction: the Norda Pass costs ${}.",
]


def day(n):
    return str(date(2020, 1, 1) + timedelta(n))


def price(value):
    return f"The price of Pass is {value}."


def _replace_by_pairs(runs, rivalry):
    order = lambda pair: (pair[0].source is not pair[1].source, pair[1].versions.start, pair[1].fact)  # noqa: E731
    for old, new in sorted(product(runs, runs), key=order):
        if (changeable := rivalry.between(old.fact, new.fact)) is not None:
            supersede(old, new, changeable=changeable)


def _disputes_by_pairs(runs, rivalry):
    found = {run.fact: {} for run in runs}
    for one, other in product(runs, runs):
        if rivalry.between(one.fact, other.fact) is not None and in_dispute(one, other):
            last = min(one.last_held, other.last_held)
            found[one.fact][other.fact] = max(last, found[one.fact].get(other.fact, last))
    return {fact: tuple(Dispute(*one) for one in sorted(rivals.items())) for fact, rivals in found.items()}


def decided_by_pairs(case):
    with patch.multiple("kg.belief.decide", end_replaced=_replace_by_pairs, find_disputes=_disputes_by_pairs):
        return decide(case)


def _by_grammar(pairs):
    return [relations.compare(*pair) for pair in pairs]


@settings(max_examples=200)
@given(libraries(), st.integers(0, 3))
def test_sweeping_through_time_gives_what_weighing_every_pair_gives(documents, retracted):
    case = case_of(documents, documents[retracted:1])
    assert decide(case) == decided_by_pairs(case)


@pytest.mark.parametrize("seed", range(24))
def test_a_series_gives_the_beliefs_of_all_pairs_with_the_real_grammar(seed, monkeypatch):
    dice = random.Random(seed)
    monkeypatch.setattr(comparisons, "LARGE_BLOCK", 8)
    monkeypatch.setattr(stories, "readings", lambda text: [Reading(parse(text), 0, len(text))])
    monkeypatch.setattr(stories, "relation", relations.compare)
    sites = [["a"], ["a", "b", "medium.com"], [f"s{n}" for n in range(500)]][seed % 3]
    amounts = range(10, dice.choice([14, 30, 900]))
    documents = []
    for n in dice.sample(range(90), 45):
        text = dice.choice(_WORDINGS).format(dice.choice(amounts), day=day(n))
        documents.append(doc(dice.choice(sites), dice.choice([day(n)] * 8 + [day(n)[:7], None]), text))
    gone = dice.sample(documents, 3)
    for retracted in ([], [one.passages[0].text for one in gone], gone[:1]):
        case = case_of(documents, retracted)
        links = comparisons.series_links({id: claim.statement for id, claim in case.claims.items()}, _by_grammar)
        assert decide(replace(case, relations=links)) == decided_by_pairs(case)


def test_values_that_are_compatible_stay_so_within_a_series(monkeypatch):
    monkeypatch.setattr(stories, "readings", lambda text: [Reading(parse(text), 0, len(text))])
    monkeypatch.setattr(stories, "relation", relations.compare)
    counts = [*range(300, 600, 5), "about 400", "more than 550", "under 320"]
    random.Random(0).shuffle(counts)
    case = case_of([doc(f"s{n}", day(n // 3), f"Orbo has {count} employees.") for n, count in enumerate(counts)])
    links = comparisons.series_links({id: claim.statement for id, claim in case.claims.items()}, _by_grammar)
    assert {"all_change", "independent"} <= set(links.values())
    assert decide(replace(case, relations=links)) == decided_by_pairs(case)


@pytest.mark.parametrize(
    "wording",
    [
        "The Norda Pass costs ${n}.",
        "As of {day}, the Norda Pass costs ${few}.",
        "On {day}, the price of the Norda Pass was ${n}.",
        "The Norda Pass cost ${n}.",
        "Lake Orbo is {n} metres deep.",
    ],
)
def test_comparisons_grow_with_the_length_of_a_series(wording):
    texts = [wording.format(n=100 + n, few=100 + n % 3, day=day(n)) for n in range(200)]
    asked = []
    links = comparisons.series_links(
        {fact_id(t): parse(t) for t in texts}, lambda pairs: asked.extend(pairs) or _by_grammar(pairs)
    )
    assert len(asked) <= 5 * len(texts) and len(links) <= 3 * len(texts)


def test_a_dispute_with_many_sides_names_only_some():
    case = case_of([doc(f"s{n}", None, price(n)) for n in range(70)])
    assert {(b.status(When().today), len(b.disputes)) for b in decide(case).values()} == {("disputed", 50)}


def test_the_time_of_day_orders_the_documents_of_one_day():
    hours = {"08": 30, "12": 31, "17": 35}
    for sites in ("abc", "aaa"):
        documents = [
            doc(site, "2024-05-02", price(value), published_at=f"2024-05-02T{hour}:00:00")
            for site, (hour, value) in zip(sites, hours.items(), strict=True)
        ]
        outcome = stories.Outcome(*reversed(documents))
        assert outcome.statuses(*map(price, hours.values())) == ["superseded", "superseded", "current"]
        assert (outcome[price(30)].superseded_by, outcome[price(30)].valid_to) == (fact_id(price(31)), "2024-05-02")


@pytest.mark.slow
def test_a_series_and_its_history_survive_forgetting_the_facts_that_link_it(teller, monkeypatch):
    monkeypatch.setattr(comparisons, "LARGE_BLOCK", 8)
    documents = [doc(f"s{n}", day(n), price(n)) for n in range(14)]
    teller.add(*documents)
    then = teller.graph.clock()
    hubs = teller.graph.read(
        "MATCH (f:Fact {group_id: $graph}) RETURN f.text AS text ORDER BY COUNT { (f)-[:COMPARED]-() } DESC LIMIT 2"
    )
    gone = [one for one in documents if {"text": one.passages[0].text} in hubs]
    teller.engine.forget(*(one.uri for one in gone))
    expected = decided_by_pairs(case_of([one for one in documents if one not in gone]))
    for when in (When(), When(known_at=then)):
        found = held(teller.graph, expected, when)
        assert {id: one.belief.spans for id, one in found.items()} == {id: one.spans for id, one in expected.items()}
    assert integrity.check(teller.graph) == []


def test_the_graph_believes_the_same_in_any_order_after_a_retraction_and_within_a_scope(new_teller, monkeypatch):
    monkeypatch.setattr(comparisons, "LARGE_BLOCK", 8)
    dice = random.Random(0)
    documents = [doc(f"s{n}", day(n), price(dice.randrange(25))) for n in range(30)]
    gone = [min((one.passages[0].text for one in documents), key=fact_id), documents[-1]]
    expected = decided_by_pairs(case_of(documents, gone))
    stored = []
    for cuts in ([0, 30], [0, 6, 7, 20, 30]):
        teller, shuffled = new_teller(), dice.sample(documents, 30)
        for start, stop in pairwise(cuts):
            teller.add(*shuffled[start:stop])
        for one in gone:
            teller.retract(one)
        found = held(teller.graph, expected, When())
        assert {id: (one.belief.spans, one.belief.disputes) for id, one in found.items()} == {
            id: (belief.spans, belief.disputes) for id, belief in expected.items()
        }
        assert integrity.check(teller.graph) == []
        cypher = "MATCH (a:Fact {group_id: $graph})-[c:COMPARED]->(b) RETURN a.id, b.id, c.relation ORDER BY a.id, b.id"
        stored.append(teller.graph.read(cypher))
    assert stored[0] == stored[1] and len(stored[0]) < len(list(combinations(expected, 2))) / 4

    some = documents[3:28:8]
    within = held(teller.graph.within(one.uri for one in some), expected, When())
    alone = decide(case_of(some, gone))
    assert {id: one.belief.spans for id, one in within.items()} == {id: belief.spans for id, belief in alone.items()}
