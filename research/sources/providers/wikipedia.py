"""Wikipedia: search, and articles as plain text, dated by their last edit."""

import re
from urllib.parse import quote

from pydantic import BaseModel

from kg.records import Document
from research.sources.errors import BusyError, MissingError, QueryRefusedError
from research.sources.hits import date_of, plain, text_document
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.providers.terms import search_by_terms
from research.sources.refusals import one_line
from research.sources.uris import canonical, host_of, web_url

_HEADING = re.compile(r"(={2,6}) *(.+?) *\1")
_BUSY_CODES = ("ratelimited", "maxlag", "readonly", "cirrussearch-too-busy-error", "cirrussearch-backend-error")
_LONGEST_QUERY = 300
_ANONYMOUS_A_MINUTE = 10


class _Revision(BaseModel):
    timestamp: str


class _Page(BaseModel):
    title: str
    snippet: str = ""
    timestamp: str | None = None
    extract: str = ""
    revisions: list[_Revision] = []


class _Found(BaseModel):
    search: list[_Page] = []
    pages: list[_Page] = []


class _Error(BaseModel):
    code: str
    info: str = ""


class _Answer(BaseModel):
    query: _Found | None = None
    error: _Error | None = None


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
            if len(text) > _LONGEST_QUERY:
                text = text[:_LONGEST_QUERY].rsplit(" ", 1)[0].removesuffix(" OR")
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

    def _ask(self, params: dict[str, str], patience: float, *, reuse: bool) -> _Found:
        params = {"action": "query", "format": "json", "formatversion": "2", **params}
        return self._http.call(self._service, "/w/api.php", _read, params=params, patience=patience, reuse=reuse)

    def _uri(self, title: str) -> str:
        return canonical(f"{self._service.url}/wiki/{quote(title.replace(' ', '_'), safe=';@$!*(),/~:')}")


def _read(content: bytes) -> _Found:
    """Wikipedia reports its errors with HTTP 200."""
    answer = _Answer.model_validate_json(content)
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
