"""Semantic Scholar: search, references and citations."""

import re
from itertools import chain, zip_longest
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from kg.text.dates import first_day, last_day
from research.sources.errors import MissingError, QueryRefusedError
from research.sources.hits import date_of, paper_link
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.uris import ids_of, work_ids

_FIELDS = "title,abstract,authors,year,publicationDate,externalIds,openAccessPdf"
_RECORD = "https://www.semanticscholar.org/paper/"
_RELATED = 20


class _Author(BaseModel):
    name: str | None = None


class _Pdf(BaseModel):
    url: str | None = None


class _Paper(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    paper_id: str | None = None
    title: str | None = None
    abstract: str | None = None
    authors: list[_Author] | None = None
    year: int | None = None
    publication_date: str | None = None
    external_ids: dict[str, str | int | None] | None = None
    open_access_pdf: _Pdf | None = None


class _Results(BaseModel):
    total: int
    data: list[_Paper | None] | None = None


class _Link(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    cited_paper: _Paper | None = None
    citing_paper: _Paper | None = None


class _Links(BaseModel):
    data: list[_Link] | None = None


class SemanticScholar:
    name = "semantic-scholar"
    kind: SourceKind = "academic"

    def __init__(self, http: Http) -> None:
        self._http = http
        self._service = Service(
            "Semantic Scholar",
            http.settings.semantic_scholar_url,
            http.settings.semantic_scholar_api_key,
            key_header="x-api-key",
            if_busy="" if http.settings.semantic_scholar_api_key else "set semantic_scholar_api_key",
            if_denied="check semantic_scholar_api_key, which lapses when idle",
        )

    def search(self, query: Query) -> list[Hit]:
        # A hyphenated word matches nothing there.
        if not (text := " ".join(re.sub(r"[-‐‑–]", " ", query.text).split())):
            raise QueryRefusedError("The query holds no word to search for: reword it.")
        # Many records have nothing to read, so twice as many are asked for.
        params: dict[str, str | int] = {"query": text, "fields": _FIELDS, "limit": min(2 * query.limit, 100)}
        if query.since or query.until:
            start, end = query.since and first_day(query.since), query.until and last_day(query.until)
            params["publicationDateOrYear"] = f"{start or ''}:{end or ''}"
        read = _Results.model_validate_json
        found = self._http.call(self._service, "/paper/search", read, params=params, patience=query.patience)
        return [hit for paper in found.data or () if (hit := _hit(paper))]

    def related(self, hit: Hit) -> list[Hit]:
        """References and citations by turns, so that any first few hold both."""
        names = [hit.uri.removeprefix(_RECORD)] if hit.uri.startswith(_RECORD) else []
        names += [f"{scheme.upper()}:{bare}" for scheme in ("arxiv", "doi") for bare in ids_of(scheme, hit.work_ids)]
        for name in names:
            try:
                both = [self._linked(name, direction) for direction in ("references", "citations")]
            except MissingError:  # It may know the work by its next id.
                continue
            return [found for found in chain.from_iterable(zip_longest(*both)) if found]
        return []

    def _linked(self, name: str, direction: str) -> list[Hit]:
        path = f"/paper/{quote(name, safe=':/').replace('/..', '/%2E%2E')}/{direction}"
        params: dict[str, str | int] = {"fields": _FIELDS, "limit": _RELATED}
        links = self._http.call(self._service, path, _Links.model_validate_json, params=params)
        return [hit for link in links.data or () if (hit := _hit(link.cited_paper or link.citing_paper))]


def _hit(paper: _Paper | None) -> Hit | None:
    if not paper or not paper.paper_id:
        return None
    known = {scheme: str(value) for scheme, value in (paper.external_ids or {}).items() if value}
    ids = work_ids(arxiv=known.get("ArXiv"), doi=known.get("DOI"))
    abstract = " ".join((paper.abstract or "").split())
    link = paper_link(ids, paper.open_access_pdf.url if paper.open_access_pdf else None, has_abstract=bool(abstract))
    if not abstract and not link:
        return None
    return Hit(
        uri=_RECORD + quote(paper.paper_id, safe=""),
        title=paper.title,
        published=date_of(paper.publication_date) or date_of(str(paper.year or "")),
        authors=tuple(author.name for author in paper.authors or () if author.name),
        text=abstract,
        full_text_url=link,
        work_ids=ids,
    )
