import asyncio
import json
import sys
import threading
from pathlib import Path

import pytest

from kg.errors import UsageError
from research.sources.errors import BlockedError, FinalError, TimedOutError
from research.sources.mcp_tools import hits_in
from research.sources.protocol import Query

SERVER = Path(__file__).parents[1] / "standins" / "mcp_library.py"


@pytest.fixture
def with_tool(open_catalogue):
    def opened(tool, settings=None, **source):
        library = {"command": sys.executable, "args": [str(SERVER)], "tool": tool} | source
        return open_catalogue(mcp_sources={"library": library}, **settings or {})

    return opened


def test_a_search_tool_is_a_source_even_inside_an_event_loop(with_tool):
    catalogue = with_tool("find", argument="words")

    async def search():
        return catalogue.search("library", Query("tidal farm"))

    (hit,) = asyncio.run(search())
    document = catalogue.document(hit, full_text=True)
    assert (document.uri, document.title, document.published) == ("notes://orsay", "Orsay", "2024-05-03")
    assert "library" in catalogue.defaults()
    assert catalogue.search("library", Query("falconry")) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            json.dumps({"web": {"results": [{"link": "https://a.test/1", "title": "A"}, {"rank": 2}]}}),
            [("https://a.test/1", "A")],
        ),
        (
            "Results:\nTitle: A\nDescription: x\nURL: https://a.test/1\n\nTitle: B\nURL: https://a.test/2",
            [("https://a.test/1", "A"), ("https://a.test/2", "B")],
        ),
        (
            "1. [A](https://a.test/A_(b)), and https://a.test/2.",
            [("https://a.test/A_(b)", None), ("https://a.test/2", None)],
        ),
        ("No results were found.", []),
    ],
)
def test_text_replies_of_common_shapes(reply, expected):
    assert [(hit.uri, hit.title) for hit in hits_in("library", None, [reply])] == expected


def test_a_bare_passage_gets_an_address(with_tool):
    passage = "The farm feeds four megawatts into the grid. " * 3
    (hit,) = with_tool("echo").search("library", Query(passage))
    assert hit.uri.startswith("mcp://library/") and hit.text == passage.strip()


def test_a_fetch_tool_reads_pages_but_is_never_handed_a_private_address(with_tool, services):
    catalogue = with_tool("read", kind="fetch")
    document = catalogue.fetch(f"{services.site.url}/a#top")
    assert (document.uri, document.title) == (f"{services.site.url}/a", "Read by the tool")
    assert services.site.requests == []
    with pytest.raises(BlockedError):
        catalogue.fetch(f"{services.searxng.url}/config")
    with pytest.raises(UsageError, match="cannot be searched"):
        catalogue.provider("library")


def test_a_page_is_fetched_directly_when_the_tool_fails(with_tool, services, caplog):
    url = services.site.add("/a", "Orsay", "The farm feeds four megawatts into the grid.")
    assert with_tool("refuse", kind="fetch").fetch(url).title == "Orsay"
    assert "library failed" in caplog.text


def test_failures_are_named_without_the_key(with_tool, tmp_path):
    with pytest.raises(FinalError, match=r"The key \[hidden\] is not valid"):
        with_tool("refuse", env={"LIBRARY_KEY": "sesame"}).search("library", Query("x"))
    with pytest.raises(FinalError, match=r"mcp_sources\.library"):
        with_tool("find", command=str(tmp_path / "absent")).search("library", Query("x"))
    with pytest.raises(FinalError, match="no database"):
        with_tool("find", args=["-c", "raise SystemExit('no database')"]).search("library", Query("x"))


def test_a_hanging_tool_times_out(with_tool):
    with pytest.raises(TimedOutError):
        with_tool("hang", {"http_deadline": 1}).search("library", Query("x"))


def test_closing_ends_a_call(with_tool):
    catalogue = with_tool("hang")
    threading.Timer(0.2, catalogue.close).start()
    with pytest.raises(FinalError, match="closed"):
        catalogue.search("library", Query("x"))


def test_a_tool_cannot_take_a_built_in_name(open_catalogue):
    with pytest.raises(UsageError, match="rename"):
        open_catalogue(mcp_sources={"arxiv": {"command": "x", "tool": "y"}})
