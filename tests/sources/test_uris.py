import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from research.sources.errors import FinalError
from research.sources.settings import SourceSettings
from research.sources.uris import canonical, web_url, within, work_ids


@pytest.mark.parametrize(
    ("given_uri", "expected"),
    [
        ("HTTPS://Example.ORG:443?utm_source=x#top", "https://example.org/"),
        ("http://me:word@example.org.:8080/a/../b?id=7&fbclid=x&ref=main", "http://example.org:8080/b?id=7&ref=main"),
        ("https://bücher.example/é", "https://xn--bcher-kva.example/%C3%A9"),
        ("http://export.arxiv.org/abs/2403.00001v3?context=cs", "https://arxiv.org/abs/2403.00001"),
        ("https://arxiv.org/pdf/astro-ph/0601001v2.pdf", "https://arxiv.org/pdf/astro-ph/0601001"),
        ("https://doi.org/10.48550/arXiv.2403.00001", "https://arxiv.org/abs/2403.00001"),
        ("https://notarxiv.org/abs/2403.00001v1", "https://notarxiv.org/abs/2403.00001v1"),
        ("notes://Orsay#2", "notes://Orsay#2"),
    ],
)
def test_canonical(given_uri, expected):
    assert canonical(given_uri) == expected


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"a1./:@?&=#%[]\\ é\n", "utm_x", "xn--", "::1", "%2e", "\ud800"]), max_size=12))
def test_any_address_has_one_stable_spelling_or_is_refused(parts):
    try:
        uri = canonical("http://" + "".join(parts))
    except FinalError as error:
        assert str(error).isprintable()
    else:
        assert canonical(uri) == uri


def test_a_domain_covers_only_itself_and_what_is_below():
    hosts = ("example.org", "a.example.org", "badexample.org", "example.org.evil.test", "example.org@evil.test")
    assert [within(web_url(f"http://{host}/"), ("example.org",)) for host in hosts] == [True, True, False, False, False]


def test_work_ids_have_one_spelling():
    assert work_ids(arxiv="2403.00001v2", doi="https://doi.org/10.48550/ARXIV.2403.00001") == ("arxiv:2403.00001",)
    assert work_ids(arxiv="nonsense", doi="https://doi.org/10.1000/XYZ") == ("doi:10.1000/xyz",)


def test_settings_take_lists_as_text_and_a_blank_key_as_none():
    read = SourceSettings(block_domains="Example.org, *.b.test", tavily_api_key=" ", arxiv_url="http://a.test/")
    assert (read.block_domains, read.tavily_api_key, read.arxiv_url) == (
        ("example.org", "b.test"),
        None,
        "http://a.test",
    )


@pytest.mark.parametrize(
    "bad", [{"searxng_url": "localhost:8888"}, {"allow_domains": "https://a.test/"}, {"tavily_api_key": "sesame\nx"}]
)
def test_bad_settings_are_refused_without_showing_a_key(bad):
    with pytest.raises(ValidationError) as caught:
        SourceSettings(**bad)
    assert "sesame" not in str(caught.value)
