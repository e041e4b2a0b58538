"""Other languages than English, and changing the model for them."""

import pytest

from kg import integrity, journal
from kg.errors import FormatError, ModelError, NotFoundError
from kg.store import reindexing
from kg.text.words import mostly_not_english
from kg.trail import Question
from research.models import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, NOT_ENGLISH
from research.ui import Progress
from tests.kg.stories import ceo, doc

ENGLISH = "The bridge was opened in 1932, and it carries the railway and eight lanes of traffic across the harbour."
FOREIGN = [
    "Die Brücke wurde 1932 eröffnet und führt die Eisenbahn sowie acht Fahrspuren über den Hafen der Stadt.",
    "Le pont a été ouvert en 1932 et il porte le chemin de fer et huit voies de circulation au-dessus du port.",
    "이 다리는 1932년에 개통되었다.",
    "这座桥于1932年通车。",
]
_VECTORS = """MATCH (n {group_id: $graph}) WITH labels(n) AS labels, coalesce(n.embedding, n.name_embedding) AS vector
    WHERE vector IS NOT NULL RETURN DISTINCT size(vector) AS size
    UNION MATCH ()-[e:RELATES_TO {group_id: $graph}]->() RETURN DISTINCT size(e.fact_embedding) AS size"""


class Heard(Progress):
    def __init__(self):
        self.said = []

    def say(self, message):
        self.said.append(message)


class Shortened:
    """The real model's vectors, cut to another length. It is interrupted once it has embedded `until` texts."""

    embedder_name = "shortened"

    def __init__(self, models, until=float("inf")):
        self.models, self.until, self.texts = models, until, []

    def embed(self, texts):
        if len(self.texts) >= self.until:
            raise KeyboardInterrupt
        self.texts += texts
        return self.models.embed(texts)[:, :200]


def with_model(new_engine, teller, model):
    engine = new_engine(graph=teller.graph.name, embedder=model.embedder_name)
    engine._resources.models = model
    return engine


@pytest.mark.parametrize("text", FOREIGN)
def test_a_corpus_is_foreign_when_most_of_its_prose_is(text):
    assert mostly_not_english([text] * 9 + [ENGLISH, "Fig. 3"])
    assert not mostly_not_english([text, ENGLISH, ENGLISH, "Fig. 3", "1932"])


def test_add_and_research_name_the_setting_for_a_foreign_corpus(new_engine, records, models):
    heard = Heard()
    engine = new_engine(progress=heard, mind="local")
    engine._resources.models = models
    engine.add(records({"uri": "urn:en", "text": ENGLISH}), index_only=True)
    assert NOT_ENGLISH not in heard.said
    corpus = records(*({"uri": f"urn:{n}", "text": text} for n, text in enumerate(FOREIGN)))
    engine.add(corpus, index_only=True)
    engine.research("Wann wurde die Brücke eröffnet?", docs=corpus, max_rounds=1)
    assert heard.said.count(NOT_ENGLISH) == 2
    assert "`embedder`" in NOT_ENGLISH


def test_a_reindex_that_is_cut_short_is_named_and_goes_on(teller, new_engine, models, monkeypatch, tmp_path):
    monkeypatch.setattr(reindexing, "_AT_ONCE", 2)
    teller.add(doc("a", "2019", ceo("Ann"), "The colour of Zenith is red."), doc("b", "2021", ceo("Bo")), index=True)
    teller.store(doc("c", "2021", "Nothing has reached this passage."))
    trail = journal.Journal(teller.graph, journal.open_session(teller.graph, "Who?", "").id)
    trail.append(Question(text="Who runs Acme?"), "Who runs Acme?", vector=teller.memory.embed(["Who runs Acme?"])[0])
    before = teller.facts()

    first = Shortened(models, until=6)
    changed = with_model(new_engine, teller, first)
    with pytest.raises(FormatError, match=f"embedded with {DEFAULT_EMBEDDER}.* is shortened"):
        changed.search("Acme")
    with pytest.raises(KeyboardInterrupt):
        changed.reindex()
    for act in (lambda: changed.search("Acme"), lambda: teller.add(doc("d", "2022", ceo("Cy"))), teller.graph.write):
        with pytest.raises(FormatError, match=r"to shortened is running, or was cut short.*knowhen reindex"), act():
            pass
    assert (teller.facts(), len(changed.search("Acme", mode="bm25"))) == (before, 1)
    teller.engine.export(tmp_path / "graph.jsonl")

    second = Shortened(models)
    changed = with_model(new_engine, teller, second)
    assert changed.reindex() == reindexing.Reindexed(DEFAULT_EMBEDDER, "shortened", len(second.texts) - 1)
    assert len(first.texts) - 1 + len(second.texts) - 1 == len(
        teller.graph.read(
            "MATCH (n {group_id: $graph}) WHERE coalesce(n.embedding, n.name_embedding) IS NOT NULL RETURN 1"
        )
    )
    assert teller.graph.read(_VECTORS) == [{"size": 200}]
    assert changed.search("Who leads Acme?", mode="semantic")[0].text == ceo("Bo")
    assert len(changed.search_passages("Who leads Acme?", mode="semantic")) == 3
    assert (changed.reindex().records, integrity.check(changed._graph), teller.facts()) == (0, [], before)
    # A process that embedded with the old model before all this must not write those vectors now.
    with pytest.raises(FormatError, match="reindexed meanwhile"), teller.graph.write():
        pass


def test_a_half_done_reindex_can_be_turned_back(teller, new_engine, models, monkeypatch):
    monkeypatch.setattr(reindexing, "_AT_ONCE", 1)
    teller.add(doc("a", "2019", ceo("Ann"), "The colour of Zenith is red."))
    with pytest.raises(KeyboardInterrupt):
        with_model(new_engine, teller, Shortened(models, until=2)).reindex()
    teller.engine.reindex()
    assert teller.graph.read(_VECTORS) == [{"size": 384}]
    assert len(teller.engine.search("Acme", mode="semantic")) == 2


def test_a_korean_question_finds_an_english_passage(teller, new_engine, tmp_path):
    with pytest.raises(NotFoundError):
        teller.engine.reindex()
    others = ["Bees make honey from the nectar of flowers.", "The central bank raised interest rates in March."]
    teller.add(doc("a", "2020", *others, ENGLISH), index=True)
    with pytest.raises(ModelError):
        new_engine(graph=teller.graph.name, embedder=str(tmp_path)).reindex()
    teller.graph.check_embedder()
    korean = new_engine(graph=teller.graph.name, embedder=MULTILINGUAL_EMBEDDER)
    korean.reindex()
    assert korean.search_passages("항구의 다리는 언제 개통되었나요?")[0].text == ENGLISH
    assert korean.search_passages("꿀벌은 무엇을 만드나요?")[0].text == others[0]
