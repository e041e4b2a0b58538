"""What the keyless services are reported to do to a caller with no key or contact."""

import pytest
import truststore

from research.sources.errors import ThrottledError
from research.sources.http import Pacer
from research.sources.network import Transport
from research.sources.protocol import Hit, Query
from research.sources.settings import SourceSettings
from tests.sources.test_http import InstantClock
from tests.standins.loopback import Response, as_json
from tests.standins.services import Paper

KITES = Query("tidal kites")


def test_arxivs_406_is_throttling_and_a_pdf_is_fetched_in_spite_of_it(services, catalogue):
    services.add_paper(Paper("Tidal kites", "Kites gave four megawatts in the sound.", arxiv="2403.00001"))
    services.arxiv.routes["/api/query"] = Response(status=406)
    with pytest.raises(ThrottledError, match="limiting requests") as raised:
        catalogue.search("arxiv", KITES)
    assert "key" not in str(raised.value)
    document = catalogue.fetch("https://arxiv.org/pdf/2403.00001")
    assert "megawatts" in document.passages[0].text and "arxiv:2403.00001" in document.work_ids


@pytest.mark.parametrize(
    ("name", "setting"),
    [("openalex", "openalex_api_key"), ("semantic_scholar", "semantic_scholar_api_key"), ("wikipedia", "contact")],
)
def test_a_limit_is_explained_and_the_setting_that_lifts_it_is_named(services, catalogue, name, setting):
    getattr(services, name).script(as_json({"message": "Anonymous use is paused."}, 429), times=None)
    with pytest.raises(ThrottledError, match=f"Anonymous use is paused.*set {setting}"):
        catalogue.search(name, KITES)


def test_without_a_contact_wikipedia_gets_ten_requests_a_minute_and_offers_two_articles(
    services, open_catalogue, tmp_path
):
    for number in range(5):
        services.wikipedia.add(f"Tidal kites {number}", "Tidal kites fly under water.")
    assert len(open_catalogue(wikipedia_interval=None).search("wikipedia", KITES)) == 2
    clock = InstantClock()
    pacer = Pacer(tmp_path, clock, SourceSettings().http_max_wait)
    for _ in range(15):
        with pacer.turn("wikipedia.test", 6, burst=10):
            pass
    pacer.hold("wikipedia.test", 39)
    with pacer.turn("wikipedia.test", 6, burst=10):
        assert clock.waits == [60, 39]


def test_searxngs_limiter_is_sent_the_headers_that_it_wants(services, catalogue):
    catalogue.search("searxng", KITES)
    headers = services.searxng.requests[0].headers
    assert headers["accept-language"] and "text/html" in headers["accept"]


def test_another_copy_is_sought_only_where_a_search_is_free(catalogue):
    names = catalogue.defaults()
    assert catalogue.free_for(Hit("https://example.org/a"), names) == ["searxng"]
    assert catalogue.free_for(Hit("x:a", work_ids=("doi:10.1000/a",)), names) == ["arxiv", "semantic-scholar"]


def test_certificates_are_checked_by_the_operating_system():
    assert isinstance(Transport()._tls, truststore.SSLContext)
