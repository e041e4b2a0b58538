from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from kg.errors import BudgetError, UsageError
from research.sources.errors import BlockedError, FinalError, QueryRefusedError
from research.sources.protocol import Hit, Query
from tests.standins.loopback import as_json, redirect
from tests.standins.services import Paper

KEYLESS = ["arxiv", "semantic-scholar", "openalex", "wikipedia"]
TEXT = "The Orsay tidal farm opened in May 2024 and feeds four megawatts into the grid."

PLUG_IN = """
import json
from research.sources.http import Service
from research.sources.protocol import Hit

class Notes:
    name, kind = "notes", "web"

    def __init__(self, http):
        self.http = http

    def search(self, query):
        found = self.http.call(Service("Notes", "{url}"), "/find", json.loads, params=dict(q=query.text))
        return [Hit(**note) for note in found]
"""


@dataclass
class Listing:
    hits: list[Hit] | Exception
    name = "listing"
    kind = "web"

    def search(self, query):
        if isinstance(self.hits, Exception):
            raise self.hits
        return self.hits


def listed(catalogue, hits, **bounds):
    catalogue.register(Listing(hits))
    return catalogue.search("listing", Query("anything", **bounds))


def test_defaults_are_the_keyless_and_the_configured(catalogue, open_catalogue, services):
    assert catalogue.defaults() == [*KEYLESS, "tavily", "searxng"]
    bare = open_catalogue(tavily_api_key=None, searxng_url=None)
    assert bare.defaults() == KEYLESS
    for name, setting in (("tavily", "tavily_api_key"), ("searxng", "searxng_url")):
        with pytest.raises(UsageError, match=setting):
            bare.search(name, Query("kites"))
    assert services.tavily.requests == []


def test_names_are_forgiving_and_a_wrong_one_gets_the_nearest(catalogue):
    assert catalogue.provider("Semantic_Scholar") is catalogue.provider("semanticscholar")
    with pytest.raises(UsageError, match="did you mean arxiv"):
        catalogue.provider("arxive")
    with pytest.raises(UsageError, match="choose from arxiv"):
        catalogue.provider("zzz")


@pytest.mark.parametrize("text", [" ", "?!"])
def test_a_query_without_words_is_not_sent(catalogue, services, text):
    with pytest.raises(QueryRefusedError):
        catalogue.search("arxiv", Query(text))
    assert services.arxiv.requests == []


def test_hits_are_canonical_distinct_and_safe(catalogue):
    uris = ["https://A.test/x?utm_id=1#top", "https://a.test/x", "file:///a", "javascript:x", "/a", "http://[", "my:1"]
    assert [hit.uri for hit in listed(catalogue, [Hit(uri, text=TEXT) for uri in uris])] == ["https://a.test/x", "my:1"]


def test_dates_and_the_limit_hold_for_any_provider(catalogue):
    dates = ["2023-12-31", "March 2024", "2024", "3 days ago", "2025", "2024-07-07"]
    hits = [Hit(f"https://a.test/{n}", published=date) for n, date in enumerate(dates)]
    found = listed(catalogue, hits, since="2024-03-15", until="2024", limit=3)
    assert [hit.published for hit in found] == ["2024-03", "2024", None]


def test_domain_lists_hold_for_hits_and_their_full_texts(open_catalogue):
    catalogue = open_catalogue(allow_domains="a.test", block_domains="bad.a.test")
    hits = [Hit(f"https://{host}/") for host in ("www.a.test", "bad.a.test", "b.test")]
    hits += [
        Hit(f"https://a.test/{host}", text=TEXT, full_text_url=f"https://{host}/") for host in ("bad.a.test", "b.test")
    ]
    found = [(hit.uri, hit.full_text_url) for hit in listed(catalogue, hits)]
    assert found == [("https://www.a.test/", None), ("https://a.test/b.test", None)]
    with pytest.raises(BlockedError):
        catalogue.fetch("https://arxiv.org/abs/2403.00001")


def test_an_index_may_lead_to_an_allowed_domain(open_catalogue, services):
    services.add_paper(Paper("Orsay", TEXT, arxiv="2403.00001"))
    services.add_paper(Paper("Orsay again", TEXT, doi="10.1000/again"))
    catalogue = open_catalogue(allow_domains="arxiv.org")
    (hit,) = catalogue.search("semantic-scholar", Query("orsay"))
    assert catalogue.document(hit, full_text=False).uri == hit.uri == "https://arxiv.org/pdf/2403.00001"


def test_only_a_typed_url_may_be_private_or_unlisted(open_catalogue, services):
    url = services.site.add("/a", "Orsay", TEXT)
    with pytest.raises(BlockedError, match="private"):
        open_catalogue(private_hosts=()).document(Hit(url), full_text=True)
    assert services.site.requests == []
    assert open_catalogue(private_hosts=(), allow_domains="a.test").fetch(url, trusted=True).title == "Orsay"


def test_a_page_is_named_for_where_it_came_from_and_a_hit_fills_its_gaps(catalogue, services):
    url = services.site.add("/a", "Orsay", TEXT)
    services.site.routes["/short"] = redirect("/a?utm_source=feed")
    document = catalogue.document(Hit(f"{services.site.url}/short", "Orsay - Search", "2024-05"), full_text=False)
    assert (document.uri, document.title, document.published) == (url, "Orsay", "2024-05")


def test_a_fault_in_a_provider_is_a_source_error_but_the_budget_is_not(catalogue):
    with pytest.raises(FinalError, match=r"listing broke \(KeyError"):
        listed(catalogue, KeyError("results"))
    with pytest.raises(BudgetError):
        listed(catalogue, BudgetError("spent"))


def test_a_plug_in_is_found_by_its_entry_point(open_catalogue, services, tmp_path, monkeypatch):
    record = tmp_path / "notes-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[knowhen.sources]\nnotes = my_notes:Notes\nlost = my_notes:Lost\n")
    (tmp_path / "my_notes.py").write_text(PLUG_IN.format(url=services.site.url))
    monkeypatch.syspath_prepend(tmp_path)
    services.site.routes["/find"] = as_json([{"uri": "notes://1", "text": TEXT}])
    catalogue = open_catalogue()
    assert "notes" in catalogue.names() and "notes" not in catalogue.defaults()
    (hit,) = catalogue.search("notes", Query("orsay"))
    assert catalogue.document(hit, full_text=True).passages[0].text == TEXT
    with pytest.raises(UsageError, match="lost could not be loaded"):
        catalogue.provider("lost")


def test_many_threads_share_one_catalogue(catalogue, services):
    services.add_paper(Paper("Orsay", TEXT, arxiv="2403.00001"))
    services.wikipedia.add("Orsay", TEXT)
    services.site.add("/a", "Orsay", TEXT)

    def read(name):
        return [catalogue.document(hit, full_text=True).title for hit in catalogue.search(name, Query("orsay"))]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(read, catalogue.defaults() * 2)) == [["Orsay"]] * 12
