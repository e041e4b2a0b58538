"""Two things with one name, and two firms' "the CEO"."""

import pytest

from kg.records import Document, Excerpt, Passage
from kg.store.statements import fact_id
from research.language.reading import read
from research.language.relations import compare
from tests.kg import stories
from tests.language.test_reading import statements, texts


def statuses(monkeypatch, first, second, titles=(None, None), uris=("https://a.edu/", "https://b.edu/"), kind="prose"):
    """That of the last statement of each of two documents, written two years apart."""
    documents = [
        Document(uri, (Passage(text, kind=kind),), title, published=year)
        for text, title, uri, year in zip((first, second), titles, uris, ("2021", "2023"), strict=True)
    ]
    found = {one.passages[0].text: read(Excerpt("id", one.passages[0], one.uri, one.title)) for one in documents}
    monkeypatch.setattr(stories, "readings", found.get)
    monkeypatch.setattr(stories, "relation", compare)
    outcome = stories.Outcome(*documents)
    assert fact_id(found[first][-1].statement.text) != fact_id(found[second][-1].statement.text)
    return outcome.statuses(*(found[text][-1].statement.text for text in (first, second)))


@pytest.mark.parametrize(
    ("first", "second", "titles"),
    [
        ("Ann Roy was born in 1970. She lives in Porto.", "Ann Roy was born in 1985. She lives in Leeds.", [None] * 2),
        ("Orbo was founded in 1920. Orbo has 9 employees.", "Orbo was founded in 2015. It has 70 employees.", "AB"),
        ("Marle is a town in Ohio. It has 900 inhabitants.", "Marle is a town in Oregon. It has 70 inhabitants.", "AB"),
        ("Orbo has 9 members.", "Orbo has 70 members.", ("Orbo (band)", "Orbo (club)")),
        ("The CEO earns $90,000.", "The CEO earns $70,000.", [None] * 2),
        ("The CEO is Ann Roy. It has 9 employees.", "The CEO is Al Pine. It has 70 employees.", ("Orbo", "Kitto")),
        ("The Managing Director lives in Porto.", "The Managing Director lives in Leeds.", ("Orbo", "Kitto")),
        ("The Company has 9 employees.", "The Company has 70 employees.", [None] * 2),
        ("The company has 9 employees.", "The company has 70 employees.", ["Who we are"] * 2),
    ],
)
def test_namesakes_retire_nothing(monkeypatch, first, second, titles):
    assert "superseded" not in statuses(monkeypatch, first, second, titles)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ann Roy was born in 1970. She lives in Porto.", "Ann Roy was born on 3 May 1970. She lives in Leeds."),
        ("Ann Roy was born in 1970. She lives in Porto.", "Ann Roy lives in Leeds."),
        ("Marle is a town in Ohio. It has 900 inhabitants.", "Marle is a town in America. It has 70 inhabitants."),
        ("Ann Roy was born in 1970.", "Correction: Ann Roy was born in 1985."),
        ("The CEO of Orbo is Ann Roy.", "The CEO of Orbo is Al Pine."),
    ],
)
def test_one_thing_still_changes(monkeypatch, first, second):
    assert statuses(monkeypatch, first, second) == ["superseded", "current"]


@pytest.mark.parametrize(
    ("uris", "status"),
    [
        (("https://a.edu/about", "https://b.edu/about"), "disputed"),
        (("file:///orbo/a.md", "file:///kitto/a.md"), "disputed"),
        (("https://a.edu/2021", "https://www.a.edu/2023"), "superseded"),
        (("file:///orbo/2021/a.md", "file:///orbo/2023/a.md"), "superseded"),
    ],
)
def test_a_title_that_names_nothing_means_one_thing_only_within_a_site(monkeypatch, uris, status):
    assert statuses(monkeypatch, "CEO: Ann Roy", "CEO: Al Pine", ["Leadership"] * 2, uris, "list")[0] == status


def test_a_bare_title_is_its_documents_own_and_a_name_is_not():
    assert texts("The CEO is Ann Roy. It has 20 employees.", title="Orbo Optics") == [
        "Orbo Optics: The CEO is Ann Roy.",
        "Orbo Optics has 20 employees.",
    ]
    assert statements("The FDA has 18,000 employees.", title="Orbo Optics")[0].subject == "FDA"
