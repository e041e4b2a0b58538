"""OpenAlex: search, and the retractions that it takes from Retraction Watch."""

from collections.abc import Sequence
from urllib.parse import quote

from pydantic import BaseModel

from kg.text.dates import first_day, last_day
from research.sources.errors import MissingError
from research.sources.hits import date_of, paper_link, plain
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.providers.terms import search_by_terms
from research.sources.uris import ids_of, work_ids

_RETRACTED = "Retracted, according to OpenAlex"
_BATCH = 50


class _Author(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _Author | None = None


class _Location(BaseModel):
    pdf_url: str | None = None
    landing_page_url: str | None = None


class _Work(BaseModel):
    id: str
    doi: str | None = None
    title: str | None = None
    publication_date: str | None = None
    authorships: list[_Authorship] | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None
    best_oa_location: _Location | None = None
    is_retracted: bool | None = None


class _Works(BaseModel):
    results: list[_Work]


class OpenAlex:
    name = "openalex"
    kind: SourceKind = "academic"

    def __init__(self, http: Http) -> None:
        self._http = http
        settings = http.settings
        self._service = Service(
            "OpenAlex",
            settings.openalex_url,
            settings.openalex_api_key,
            if_denied="check openalex_api_key",
            if_busy="" if settings.openalex_api_key else "set openalex_api_key, which is free",
        )

    def search(self, query: Query) -> list[Hit]:
        bounds = [f"from_publication_date:{first_day(query.since)}"] if query.since else []
        bounds += [f"to_publication_date:{last_day(query.until)}"] if query.until else []
        # Many records have nothing to read, so twice as many are asked for.
        params: dict[str, str | int] = {"per_page": min(2 * query.limit, 100), "select": ",".join(_Work.model_fields)}
        if bounds:
            params["filter"] = ",".join(bounds)

        def ask(terms: list[str], operator: str) -> list[Hit]:
            asked = {**params, "search": (" " if operator == "AND" else " OR ").join(terms)}
            read = _Works.model_validate_json
            found = self._http.call(self._service, "/works", read, params=asked, patience=query.patience)
            return [hit for work in found.results if (hit := _hit(work))]

        return search_by_terms(query.text, ask)

    def retractions(self, work_ids: Sequence[str]) -> dict[str, str]:
        asked = {doi.lower(): doi for doi in ids_of("doi", list(work_ids))}
        # The filter language cannot hold these marks, so such a DOI is looked up alone.
        alone = [doi for doi in asked if set(doi) & set(",|+")]
        rest = [doi for doi in asked if doi not in alone]
        retracted = [doi for doi in alone if self._is_retracted(doi)]
        for start in range(0, len(rest), _BATCH):
            retracted += self._retracted_among(rest[start : start + _BATCH])
        return {f"doi:{asked[doi]}": _RETRACTED for doi in retracted if doi in asked}

    def _retracted_among(self, dois: list[str]) -> list[str]:
        params = {"filter": f"is_retracted:true,doi:{'|'.join(dois)}", "select": "id,doi", "per_page": "100"}
        found = self._http.call(self._service, "/works", _Works.model_validate_json, params=params, reuse=False)
        return [doi for work in found.results for doi in ids_of("doi", work_ids(doi=work.doi))]

    def _is_retracted(self, doi: str) -> bool:
        path, params = f"/works/doi:{quote(doi, safe='')}", {"select": "id,is_retracted"}
        try:
            work = self._http.call(self._service, path, _Work.model_validate_json, params=params, reuse=False)
        except MissingError:  # A work that it does not know has no known retraction.
            return False
        return bool(work.is_retracted)


def _hit(work: _Work) -> Hit | None:
    places = {place: word for word, found in (work.abstract_inverted_index or {}).items() for place in found}
    abstract = " ".join(places[place] for place in sorted(places))
    ids, copy = work_ids(doi=work.doi), work.best_oa_location or _Location()
    link = paper_link(ids, copy.pdf_url or copy.landing_page_url, has_abstract=bool(abstract))
    if not abstract and not link:
        return None
    authors = (entry.author.display_name for entry in work.authorships or () if entry.author)
    return Hit(
        uri=work.id,
        title=plain(work.title) or None,
        # OpenAlex writes 1 January when it knows only the year.
        published=date_of((work.publication_date or "").removesuffix("-01-01")),
        authors=tuple(filter(None, authors)),
        text=abstract,
        full_text_url=link,
        work_ids=ids,
        retraction=_RETRACTED if work.is_retracted else None,
    )
