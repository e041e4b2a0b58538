"""Tavily web search. It is never called without a key, although the service would answer."""

from datetime import timedelta

from pydantic import BaseModel

from kg.errors import UsageError
from kg.text.dates import first_day, last_day
from research.sources.hits import date_of
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind

_LONGEST_QUERY = 400
_DAY = timedelta(days=1)


class _Result(BaseModel):
    url: str
    title: str | None = None
    content: str | None = None
    raw_content: str | None = None
    published_date: str | None = None


class _Results(BaseModel):
    results: list[_Result]


class Tavily:
    name = "tavily"
    kind: SourceKind = "web"

    def __init__(self, http: Http) -> None:
        self._http, settings = http, http.settings
        if not settings.tavily_api_key:
            raise UsageError("Tavily needs a key: set tavily_api_key (KNOWHEN_TAVILY_API_KEY).")
        mend = "check tavily_api_key and your plan's credits"
        self._service = Service("Tavily", settings.tavily_url, settings.tavily_api_key, if_denied=mend)

    def search(self, query: Query) -> list[Hit]:
        settings = self._http.settings
        payload = {
            "query": query.text[:_LONGEST_QUERY],
            "max_results": min(query.limit, 20),
            "search_depth": "basic",
            "include_raw_content": "markdown",
            "include_domains": settings.allow_domains,
            "exclude_domains": settings.block_domains,
            # Its bounds are "after" and "before".
            "start_date": query.since and str(first_day(max(query.since, "1900")) - _DAY),
            "end_date": query.until and str(last_day(min(query.until, "2999")) + _DAY),
        }
        given = {name: value for name, value in payload.items() if value}
        read = _Results.model_validate_json
        found = self._http.call(self._service, "/search", read, payload=given, patience=query.patience)
        return [
            Hit(
                uri=result.url,
                title=result.title,
                published=date_of(result.published_date),
                text=result.raw_content or "",
                full_text_url=result.url,
                snippet=result.content or "",
            )
            for result in found.results
        ]
