"""Beliefs through the real graph: versions, retraction, trust and the record of each change."""

from dataclasses import replace

import pytest

from kg import integrity
from kg.belief import comparisons
from kg.belief.beliefs import When
from kg.belief.trust import DEFAULT_TRUST
from kg.records import Reading, Statement
from kg.store import facts, passages, statements
from kg.store.statements import fact_id
from tests.kg.stories import Teller, birthplace, ceo, doc

A, B, C = ceo("Ann"), ceo("Bo"), ceo("Cy")
GHENT = birthplace("Ghent")


def test_a_fact_that_is_retired_twice_keeps_both_beliefs(teller):
    teller.add(doc("a", "2019", A))
    teller.add(doc("c", "2023", C))
    then = teller.graph.clock()
    teller.add(doc("b", "2021", B))
    history = teller.engine.why(fact_id(A)).history
    assert [(one.status, one.valid_to, one.cause) for one in history] == [
        ("current", None, None),
        ("superseded", "2023", fact_id(C)),
        ("superseded", "2021", fact_id(B)),
    ]
    assert teller.facts(known_at=then)[A].valid_to == "2023"
    assert list(facts.with_relatives(teller.graph, [fact_id(C)], When(known_at=then))) == [fact_id(C), fact_id(A)]
    assert list(facts.with_relatives(teller.graph, [fact_id(C)], When())) == [fact_id(C), fact_id(B)]
    assert {change.text for change in teller.engine.changes(then)} == {A, B}
    assert [fact.text for fact in teller.engine.search("Who is the CEO of Acme?", k=1)] == [C]
    assert [fact.text for fact in teller.engine.search("Who is the CEO of Acme?", as_of="2020")] == [A]

    teller.add(doc("d", "2024", A, "Again."))
    assert [(fact.text, fact.valid_from) for fact in teller.engine.timeline("acme")] == [
        (A, "2019"),
        (B, "2021"),
        (C, "2023"),
        (A, "2024"),
    ]


def test_a_retraction_revives_the_old_fact_and_holds_when_the_source_is_met_again(teller):
    wrong = doc("b", "2023", B)
    teller.add(doc("a", "2019", A), wrong)
    changed = teller.engine.retract(wrong.uri, "a hoax")
    assert {(change.text, change.status) for change in changed} == {(A, "current"), (B, "retracted")}
    teller.add(wrong, doc("b", "2024", B, C))
    assert teller.statuses(A, B, C) == ["current", "retracted", "retracted"]

    teller.engine.retract(fact_id(A)[:8], "misread")
    teller.add(doc("d", "2018", "The CEO of Acme remains Ann."))
    assert teller.engine.facts() == []
    assert integrity.check(teller.graph) == []


def test_only_changed_passages_are_read(teller):
    teller.add(doc("a", "2020", GHENT, A))
    teller.add(doc("a", "2020", GHENT, A))
    teller.add(doc("a", "2022", GHENT, B))
    teller.add(doc("a", "2024", A, GHENT))
    assert sorted(teller.reader.read_so_far) == sorted([GHENT, A, B])
    assert teller.statuses(GHENT, A, B) == ["current", "current", "superseded"]


def test_an_old_version_that_is_read_lazily_is_never_believed_current(teller):
    moved = f"As was said. {GHENT}"
    unread = teller.store(doc("a", "2020", "Same.", f"{A} {GHENT}"), doc("a", "2022", "Same.", B, moved))
    old = [one.id for one in passages.by_id(teller.graph, unread) if A in one.passage.text]
    teller.memory.read(old)
    teller.memory.decide()
    assert [change.status for change in facts.history(teller.graph, fact_id(A))] == ["superseded"]
    assert teller.statuses(B, GHENT) == ["current", "current"]
    assert "Same." not in teller.reader.read_so_far


def test_a_change_of_trust_is_a_new_belief(teller, models):
    teller.add(doc("a", "2019", A), doc("blog.example", "2023", B))
    then = teller.graph.clock()
    assert teller.statuses(A, B) == ["disputed", "disputed"]
    Teller(teller.engine, models, DEFAULT_TRUST | {"blog.example": 0.9}).memory.decide()
    assert teller.statuses(A, B) == ["superseded", "current"]
    assert teller.facts(known_at=then)[A].status == "disputed"


def test_rivals_in_different_batches_meet_once(teller, monkeypatch):
    monkeypatch.setattr(comparisons, "_LOADED_AT_ONCE", 1)
    asked, compare = [], teller.reader.compare
    monkeypatch.setattr(teller.reader, "compare", lambda pairs: asked.extend(pairs) or compare(pairs))
    teller.add(doc("a", "2019", A), doc("b", "2021", B), doc("c", "2023", C))
    assert (teller.statuses(A, B, C), len(asked)) == (["superseded", "superseded", "current"], 3)


def test_a_reading_with_no_quote_is_refused_and_an_impossible_date_is_unknown(teller):
    [excerpt] = passages.by_id(teller.graph, teller.store(doc("a", None, "It is so.")))
    reading = Reading(Statement("It is so.", valid_from="2023-02-30"), 0, 9)
    with pytest.raises(ValueError, match="not a span"):
        statements.store(teller.graph, {excerpt: [replace(reading, end=10)]}, teller.memory.embed)
    statements.store(teller.graph, {excerpt: [reading, reading]}, teller.memory.embed)
    teller.memory.decide()
    [fact] = teller.engine.facts()
    assert (fact.valid_from, [evidence.quote for evidence in fact.evidence]) == (None, ["It is so."])
