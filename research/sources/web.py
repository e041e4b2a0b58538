"""The web providers: Wikipedia, Tavily and SearXNG. Like a plug-in, each works through `Http`."""

import re
from datetime import timedelta
from urllib.parse import quote

from pydantic import BaseModel, Field

from kg.errors import UsageError
from kg.records import Document
from kg.text.dates import first_day, last_day
from research.sources.errors import BusyError, MissingError, QueryRefusedError
from research.sources.hits import date_of, plain, search_by_terms, text_document
from research.sources.http import Http, Service
from research.sources.network import one_line
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.uris import canonical, host_of, web_url

_HEADING = re.compile(r"(={2,6}) *(.+?) *\1")
_BUSY_CODES = ("ratelimited", "maxlag", "readonly", "cirrussearch-too-busy-error", "cirrussearch-backend-error")
_LONGEST_WIKI_QUERY = 300
_ANONYMOUS_A_MINUTE = 10

_LONGEST_TAVILY_QUERY = 400
_DAY = timedelta(days=1)


class _WikiRevision(BaseModel):
    timestamp: str


class _WikiPage(BaseModel):
    title: str
    snippet: str = ""
    timestamp: str | None = None
    extract: str = ""
    revisions: list[_WikiRevision] = []


class _WikiPages(BaseModel):
    search: list[_WikiPage] = []
    pages: list[_WikiPage] = []


class _WikiError(BaseModel):
    code: str
    info: str = ""


class _WikiReply(BaseModel):
    query: _WikiPages | None = None
    error: _WikiError | None = None


class Wikipedia:
    name = "wikipedia"
    kind: SourceKind = "web"

    def __init__(self, http: Http) -> None:
        self._http, settings = http, http.settings
        interval, burst, self._most_hits = settings.wikipedia_interval, 1, 500
        if interval is None and not settings.contact:
            # Each article is a request of its own, so only the best two are offered.
            interval, burst, self._most_hits = 60 / _ANONYMOUS_A_MINUTE, _ANONYMOUS_A_MINUTE, 2
        mend = "set contact to your e-mail address, as Wikimedia asks of scripts"
        self._service = Service(
            "Wikipedia",
            settings.wikipedia_url,
            interval=0.3 if interval is None else interval,
            burst=burst,
            if_denied=mend,
            if_busy="" if settings.contact else mend,
        )

    def search(self, query: Query) -> list[Hit]:
        def ask(terms: list[str], operator: str) -> list[Hit]:
            text = (" " if operator == "AND" else " OR ").join(terms)
            if len(text) > _LONGEST_WIKI_QUERY:
                text = text[:_LONGEST_WIKI_QUERY].rsplit(" ", 1)[0].removesuffix(" OR")
            params = {"list": "search", "srsearch": text, "srlimit": str(min(query.limit, 500))}
            return [
                Hit(self._uri(page.title), page.title, date_of(page.timestamp), snippet=plain(page.snippet))
                for page in self._ask(params, query.patience, reuse=True).search
            ]

        return search_by_terms(query.text, ask)[: self._most_hits]

    def fetch(self, url: str, patience: float) -> Document | None:
        address, articles = web_url(canonical(url)), web_url(f"{self._service.url}/wiki/")
        if (host_of(address), address.port) != (host_of(articles), articles.port) or address.query:
            return None
        title = address.path.removeprefix(articles.path)
        if not title or not address.path.startswith(articles.path):
            return None
        params = {"prop": "extracts|revisions", "titles": title, "redirects": "1", "rvprop": "timestamp"}
        pages = self._ask(params | {"explaintext": "1", "exsectionformat": "wiki"}, patience, reuse=False).pages
        if not pages or not pages[0].extract.strip():
            raise MissingError(f"Wikipedia has no article {one_line(title)!r}: check the title.")
        page = pages[0]
        edited = date_of(page.revisions[0].timestamp) if page.revisions else None
        return text_document(Hit(self._uri(page.title), page.title, edited, text=_with_headings(page.extract)))

    def _ask(self, params: dict[str, str], patience: float, *, reuse: bool) -> _WikiPages:
        params = {"action": "query", "format": "json", "formatversion": "2", **params}
        return self._http.call(self._service, "/w/api.php", _wiki_reply, params=params, patience=patience, reuse=reuse)

    def _uri(self, title: str) -> str:
        return canonical(f"{self._service.url}/wiki/{quote(title.replace(' ', '_'), safe=';@$!*(),/~:')}")


def _wiki_reply(content: bytes) -> _WikiPages:
    """Parse Wikipedia's reply, and raise the error that it may hold: it reports errors with HTTP 200."""
    answer = _WikiReply.model_validate_json(content)
    if answer.error:
        said = one_line(answer.error.info or answer.error.code)
        if answer.error.code in _BUSY_CODES or answer.error.code.startswith("internal_api_error"):
            raise BusyError(f"Wikipedia is busy ({said}): try again in 5 s.", 5)
        raise QueryRefusedError(f"Wikipedia refused the query ({said}): reword it.")
    if answer.query is None:
        raise ValueError("neither a result nor an error")
    return answer.query


def _with_headings(extract: str) -> str:
    """An extract has a paragraph a line and `== Headings ==`. Give it blank lines and Markdown headings."""
    lines = filter(None, map(str.strip, extract.splitlines()))
    return "\n\n".join(f"{'#' * len(m[1])} {m[2]}" if (m := _HEADING.fullmatch(line)) else line for line in lines)


class _TavilyResult(BaseModel):
    url: str
    title: str | None = None
    content: str | None = None
    raw_content: str | None = None
    published_date: str | None = None


class _TavilyReply(BaseModel):
    results: list[_TavilyResult]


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
            "query": query.text[:_LONGEST_TAVILY_QUERY],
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
        read = _TavilyReply.model_validate_json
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


class _SearxngResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class _SearxngReply(BaseModel):
    results: list[_SearxngResult]
    unresponsive_engines: list[list[str | None]] = []


class Searxng:
    name = "searxng"
    kind: SourceKind = "web"

    def __init__(self, http: Http) -> None:
        self._http = http
        if not http.settings.searxng_url:
            raise UsageError("SearXNG needs an address: set searxng_url (KNOWHEN_SEARXNG_URL).")
        mend = "add json to search.formats in its settings.yml"
        # Its limiter takes a request without these for a bot's.
        headers = (("Accept", "application/json, text/html;q=0.1"), ("Accept-Language", "en, *;q=0.5"))
        self._service = Service("SearXNG", http.settings.searxng_url, if_denied=mend, headers=headers)

    def search(self, query: Query) -> list[Hit]:
        # A word that starts with one of these marks picks an engine, a language or a timeout, or redirects.
        text = " ".join(filter(None, (word.lstrip("!:<?") for word in query.text.split())))
        params = {"q": text, "format": "json"}
        return self._http.call(self._service, "/search", _searxng_reply, params=params, patience=query.patience)


def _searxng_reply(content: bytes) -> list[Hit]:
    found = _SearxngReply.model_validate_json(content)
    if not found.results and found.unresponsive_engines:
        engines = one_line(", ".join(" ".join(filter(None, engine)) for engine in found.unresponsive_engines))
        raise BusyError(f"SearXNG's engines did not answer ({engines}): try again later.", 5)
    return [
        Hit(result.url, plain(result.title) or None, date_of(result.published), snippet=plain(result.content))
        for result in found.results
        if result.url
    ]
