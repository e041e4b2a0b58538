"""Passage search: chains through entities, versions, and passages that nothing has embedded."""

import pytest

from kg.records import Document, Passage
from kg.search import passage_search
from tests.kg.stories import doc

MODES = ("hybrid", "semantic", "bm25", "graph")
CHAIN = {
    "Winter Orchard (film)": "Winter Orchard is a 1961 drama directed by Ilse Varga.",
    "Ilse Varga": "Ilse Marta Varga (1920-1999) grew up on a farm near Tessendorf.",
    "Tessendorf": "Tessendorf lies on the river Olm.",
}
DECOYS = {
    f"{name} Stone": f"{name} Stone is a film director who was born and raised in a town by a river."
    for name in ("Abe", "Bea", "Cal", "Dot", "Eli", "Fay", "Gus", "Hal")
}


def pages(texts, titled=True):
    return [Document(f"urn:{title}", (Passage(text),), title if titled else None) for title, text in texts.items()]


def index(teller, *documents):
    teller.memory.index(teller.store(*documents))


def texts(teller, query, **options):
    return [passage.text for passage in teller.engine.search_passages(query, **options)]


@pytest.mark.parametrize("titled", [True, False])
def test_a_chain_reaches_passages_that_share_nothing_with_the_question(teller, titled):
    index(teller, *pages(CHAIN | DECOYS, titled))
    film, director, _ = CHAIN.values()
    asked = "Where was the director of the film Winter Orchard raised?"
    assert director not in texts(teller, asked, k=5, mode="bm25")
    assert {film, director} <= set(texts(teller, asked, k=3))
    assert texts(teller, asked, mode="graph") == list(CHAIN.values())


def test_a_long_document_is_entered_at_the_passage_that_the_question_needs(teller):
    chapters = [f"In {1930 + n} she made {n} short pictures about mountains." for n in range(60)]
    wanted = "She died in a hospital in Graz."
    life = Document("urn:life", tuple(map(Passage, [*chapters, wanted])), "Ilse Varga")
    index(teller, pages(CHAIN)[0], life, *pages(DECOYS))
    assert wanted in texts(teller, "Where did the director of Winter Orchard die?", k=3)


def test_a_hub_is_no_bridge(teller, monkeypatch):
    monkeypatch.setattr(passage_search, "BRIDGE", 5)
    towns = {f"Town {n}": f"Town {n} is in Ruritania." for n in range(8)}
    index(teller, *pages(towns | {"Ruritania": "It is a kingdom."}))
    assert texts(teller, "Town 3", mode="graph") == ["Town 3 is in Ruritania.", "It is a kingdom."]


def test_only_the_version_in_force_is_found_however_many_went_before(teller):
    old = [f"The fare of Acme Rail is {n} euros." for n in range(110)]
    new = "Since the summer, and after a long quarrel in parliament, tickets on Acme Rail cost nothing."
    index(teller, *(doc("a", str(1900 + n), text) for n, text in enumerate(old)))
    then = teller.graph.clock()
    index(teller, doc("a", "2020", new), doc("wrong", "2021", "The fare of Acme Rail is a secret."))
    teller.retract(doc("wrong", "2021"))
    for mode in MODES:
        asked = {"query": "The fare of Acme Rail", "mode": mode}
        assert texts(teller, **asked) == [new]
        assert texts(teller, as_of="1950", **asked) == [old[50]]
        assert texts(teller, known_at=then, **asked) == [old[-1]]
        assert texts(teller, as_of="1850", **asked) == []


def test_only_passages_that_a_question_reaches_are_embedded(teller):
    teller.store(*pages(CHAIN | DECOYS))
    assert texts(teller, "river Olm")[0] == CHAIN["Tessendorf"]
    assert texts(teller, "river Olm", mode="semantic") == []
    assert teller.memory.reach("Olm", None, 2)[0].excerpt.title == "Tessendorf"
    assert texts(teller, "river Olm", mode="semantic") == [CHAIN["Tessendorf"]]
