"""Web search through the user's own SearXNG."""

from pydantic import BaseModel, Field

from kg.errors import UsageError
from research.sources.errors import BusyError
from research.sources.hits import date_of, plain
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.refusals import one_line


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class _Results(BaseModel):
    results: list[_Result]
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
        return self._http.call(self._service, "/search", _read, params=params, patience=query.patience)


def _read(content: bytes) -> list[Hit]:
    found = _Results.model_validate_json(content)
    if not found.results and found.unresponsive_engines:
        engines = one_line(", ".join(" ".join(filter(None, engine)) for engine in found.unresponsive_engines))
        raise BusyError(f"SearXNG's engines did not answer ({engines}): try again later.", 5)
    return [
        Hit(result.url, plain(result.title) or None, date_of(result.published), snippet=plain(result.content))
        for result in found.results
        if result.url
    ]
