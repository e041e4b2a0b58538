"""Claude's server-side web search as a source. It gives addresses only: the pages are fetched like any others."""

from datetime import date
from urllib.parse import urlsplit

from kg.errors import ModelError, SourceError, UsageError
from kg.text.dates import clearly_before, parse_date
from kg.text.words import digest
from research.minds.claude.messages import Json, Message, Request, clip, fence, plain, sparse
from research.minds.claude.meter import Meter
from research.minds.claude.prompt import load
from research.minds.claude.settings import ClaudeSettings
from research.sources.protocol import Hit, Query, SourceKind

# The later versions of the tool filter results by running code, which not every model can do.
_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 1}


class ClaudeSearch:
    """Raises `BudgetError` when a search cannot be paid for."""

    name = "claude"
    kind: SourceKind = "web"

    def __init__(self, settings: ClaudeSettings, meter: Meter) -> None:
        self._settings, self._meter = settings, meter

    def search(self, query: Query) -> list[Hit]:
        prompt = load("search")
        material = fence(sparse(query=clip(query.text, prompt.max_bytes), since=query.since, until=query.until))
        body = {
            "max_tokens": prompt.max_tokens,
            "system": prompt.system,
            "messages": [{"role": "user", "content": material}],
            "tools": [_TOOL],
        }
        # The web changes, so results are replayed only on the day that they were found.
        key = digest(prompt.task, prompt.version, prompt.system, material, date.today())
        request = Request(key, prompt.task, prompt.tier, body, prompt.effort, gathering=True)
        try:
            message = self._meter.send(request, lambda reply: _results(reply) is not None)
        except ModelError as error:
            raise SourceError(f"Claude's web search failed. {error}") from None
        if (results := _results(message)) is None:
            raise SourceError(f"Claude's web search failed ({self._cause(message)}): try later, or use another source.")
        hits = {hit.uri: hit for hit in map(_hit, results) if hit and _in_period(hit, query)}
        return list(hits.values())[: query.limit]

    def _cause(self, message: Message) -> str:
        for block in message.blocks("web_search_tool_result"):
            if isinstance(error := block.get("content"), dict):
                return plain(str(error.get("error_code")), 60)
        if message.stop_reason == "refusal":
            return "the query was refused"
        return f"{self._settings.reading_model} made no search"


def _results(message: Message) -> list[Json] | None:
    """None if no search ran, which is not the same as finding nothing."""
    contents = [block.get("content") for block in message.blocks("web_search_tool_result")]
    searches = [content for content in contents if isinstance(content, list)]
    return [result for results in searches for result in results if isinstance(result, dict)] if searches else None


def _hit(result: Json) -> Hit | None:
    url = str(result.get("url"))
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return Hit(uri=url, title=plain(str(result.get("title") or ""), 300) or None, published=_date(result))


def _date(result: Json) -> str | None:
    try:
        return parse_date(str(result.get("page_age") or ""))
    except UsageError:  # Such as "3 days ago".
        return None


def _in_period(hit: Hit, query: Query) -> bool:
    return not (clearly_before(hit.published, query.since) or clearly_before(query.until, hit.published))
