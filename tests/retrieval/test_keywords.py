"""Keywords in any script, and queries that look like syntax."""

from kg.records import Document, Passage
from tests.kg.stories import ceo, doc

TEXTS = {
    "서울": "대한민국의 수도는 서울이다.",
    "수도": "대한민국의 수도는 서울이다.",
    "故宫": "北京的故宫建于明朝。",
    "猫": "我家的猫很可爱。",
    "タワー": "東京タワーは港区にある電波塔です。",
    "Besancon": "Victor Hugo est né à Besançon.",
    "besançon": "Victor Hugo est né à Besançon.",
    "Zürich": "The lake of Zurich is deep.",
    "strasse": "Die Straße ist lang.",
    "МОСКВА": "Москва стоит на реке.",
    "C++": "C++ has templates.",
}
SYNTAX = [
    'Acme AND (NOT "CEO',
    "Acme* || text:/.*/ ~2^9 [a TO z] \\",
    "Acme' }) MATCH (n) DETACH DELETE n //",
    "Acme $prefix `x` {limit: 0} \x00",
    "-Acme +nothing OR",
    "Acme " + " ".join(f"word{n}" for n in range(1500)),
    "Acme " + "x" * 15_000,
]


def test_words_of_any_script_are_found_in_passages_and_in_facts(teller):
    said = {text: f"The motto of Town is {text.rstrip('.。')}." for text in [*TEXTS.values(), "C has pointers."]}
    teller.add(*(Document(f"urn:{n}", (Passage(text),)) for n, text in enumerate(said.values())))
    for query, text in TEXTS.items():
        assert [found.text for found in teller.engine.search_passages(query, mode="bm25")] == [said[text]], query
        assert [found.text for found in teller.engine.search(query, mode="bm25")] == [said[text]], query


def test_syntax_in_a_query_stays_text(teller):
    teller.add(doc("a", "2020", ceo("Ann"), "The colour of Zenith is red."), index=True)
    for search in (teller.engine.search, teller.engine.search_passages):
        for query in SYNTAX:
            assert [found.text for found in search(query, mode="bm25")] == [ceo("Ann")]
            assert search(query)[0].text == ceo("Ann")
        assert search("*:* ?", mode="bm25") == search("AND OR NOT", mode="graph") == []
