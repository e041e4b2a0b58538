"""The real services. Run with `KNOWHEN_LIVE_TESTS=1 pytest tests/live`; keys come from `KNOWHEN_*` variables."""

import os

import pytest

from research.sources.catalogue import Catalogue
from research.sources.protocol import Hit, Query
from research.sources.settings import SourceSettings

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(os.environ.get("KNOWHEN_LIVE_TESTS") != "1", reason="set KNOWHEN_LIVE_TESTS=1 to call services"),
]

# Read on import, before any fixture clears the environment.
GIVEN = {
    name: os.environ[f"KNOWHEN_{name.upper()}"]
    for name in ("contact", "searxng_url", "tavily_api_key", "semantic_scholar_api_key", "openalex_api_key")
    if f"KNOWHEN_{name.upper()}" in os.environ
}


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    opened = Catalogue(SourceSettings(**GIVEN, http_retries=4), tmp_path_factory.mktemp("cache"))
    yield opened
    opened.close()


@pytest.mark.parametrize("name", ["arxiv", "semantic-scholar", "openalex", "wikipedia", "tavily", "searxng"])
def test_a_search_finds_what_it_asked_for(catalogue, name):
    if name not in catalogue.defaults():
        pytest.skip(f"{name} is not configured")
    hits = catalogue.search(name, Query("What is a temporal knowledge graph?", since="2020"))
    assert any("graph" in f"{hit.title} {hit.text} {hit.snippet}".lower() for hit in hits)


def test_an_arxiv_version_has_its_own_date_and_full_text(catalogue):
    document = catalogue.fetch("https://arxiv.org/pdf/1706.03762v1")
    assert (document.uri, document.published) == ("https://arxiv.org/pdf/1706.03762", "2017-06-12")
    assert len(document.passages) > 10


def test_a_wikipedia_article_has_sections_and_a_date(catalogue):
    document = catalogue.fetch("https://en.wikipedia.org/wiki/Knowledge_graph")
    assert document.published and any(passage.section for passage in document.passages)


def test_references_and_citations(catalogue):
    assert (
        len(
            catalogue.related(
                Hit("https://arxiv.org/abs/1706.03762", work_ids=("arxiv:1706.03762",)), catalogue.defaults()
            )
        )
        > 5
    )


def test_a_retracted_paper_is_known(catalogue):
    retracted, sound = "doi:10.1016/s0140-6736(97)11096-0", "doi:10.1038/171737a0"
    assert list(catalogue.retractions([retracted, sound], ["openalex"])) == [retracted]


def test_a_plain_page(catalogue):
    assert "Zen of Python" in catalogue.fetch("https://peps.python.org/pep-0020/").title
