import pytest

from kg import integrity
from kg.errors import NotFoundError, UsageError
from kg.store import entities
from kg.store.entities import entity_id
from tests.kg.stories import ceo, doc

APART = [
    ("C Standards Committee", "C++ Standards Committee"),
    ("C", "C#"),
    ("Python 3.1", "Python 3.10"),
    ("삼성전자", "삼성전기"),
    ("北京大学", "南京大学"),
    ("はし", "ばし"),
    ("कमल", "कमला"),
]


@pytest.mark.parametrize(("one", "other"), APART)
def test_names_that_look_alike_stay_apart(one, other):
    assert entity_id(one) != entity_id(other)


@pytest.mark.parametrize(("one", "other"), [("The Acme Inc.", "ACME"), ("Zoë's", "Zoe"), ("Ｃ＋＋", "c++")])
def test_spellings_of_one_name_are_one_entity(one, other):
    assert entity_id(one) == entity_id(other)


def test_facts_about_names_that_look_alike_are_never_rivals(teller):
    old, new = ([ceo(value, of=pair[n]) for pair in APART] for n, value in enumerate(["Ann", "Bo"]))
    teller.add(doc("a", "2019", *old), doc("b", "2023", *new))
    assert set(teller.statuses(*old, *new)) == {"current"}


def test_an_acronym_joins_names_whenever_it_arrives_until_it_has_two_meanings(teller):
    old, new = ceo("Ann", of="Nordic Grain Council"), ceo("Bo", of="NGC")
    teller.add(doc("a", "2019", old), doc("b", "2023", new))
    assert teller.statuses(old, new) == ["current", "current"]
    teller.add(doc("c", "2020", "The Nordic Grain Council (NGC) met."))
    then = teller.graph.clock()
    assert teller.statuses(old, new) == ["superseded", "current"]
    with teller.graph.write() as tx:
        entities.note_aliases(tx, [("NGC", "Nordic Grain Councils")])
    assert set(teller.facts(entity="NGC")) == {old, new}

    teller.add(doc("d", "2020", "The National Gas Company (NGC) met."))
    assert teller.statuses(old, new) == ["current", "current"]
    assert set(teller.facts(entity="NGC")) == {new}
    assert set(teller.facts(entity="NGC", known_at=then)) == {old, new}
    assert integrity.check(teller.graph) == []


def test_a_merge_can_be_undone(teller):
    old, new, same = ceo("Ann", of="Facet"), ceo("Bo", of="Prism"), ceo("Ann", of="Prism")
    teller.add(doc("a", "2019", old), doc("b", "2023", new), doc("c", "2020", same, ceo("Cy", of="Orb")))
    before = {text: (fact.id, fact.status, fact.evidence) for text, fact in teller.facts().items()}
    teller.engine.merge("Facet", "Prism")
    assert (teller.statuses(old, new), len(teller.facts()[old].evidence)) == (["superseded", "current"], 2)

    teller.engine.merge("Orb", "Prism")
    with pytest.raises(UsageError, match="joined through Prism"):
        teller.engine.merge("Orb", "Facet", undo=True)
    with pytest.raises(NotFoundError, match="Nobody"):
        teller.engine.merge("Nobody", "Facet")

    teller.engine.merge("Prism", "Orb", undo=True)
    teller.engine.merge("prism", "Facet", undo=True)
    assert {text: (fact.id, fact.status, fact.evidence) for text, fact in teller.facts().items()} == before
    assert integrity.check(teller.graph) == []


def test_names_that_are_joined_during_a_comparison_are_compared_again(teller, monkeypatch):
    old, new = ceo("Ann", of="Facet"), ceo("Bo", of="Prism")
    compare = teller.reader.compare

    def interrupted(pairs):
        monkeypatch.setattr(teller.reader, "compare", compare)
        entities.rule(teller.graph, "Facet", "Prism", merged=True)
        return compare(pairs)

    monkeypatch.setattr(teller.reader, "compare", interrupted)
    teller.add(doc("a", "2019", old), doc("b", "2023", new), doc("c", "2010", ceo("Cy", of="Facet")))
    assert teller.statuses(old, new) == ["superseded", "current"]
