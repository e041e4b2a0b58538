"""The scholarly providers: arXiv, Semantic Scholar and OpenAlex. Like a plug-in, each works through `Http`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from xml.etree.ElementTree import ParseError, fromstring

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from kg.records import Document
from kg.text.dates import first_day, last_day
from research.sources.errors import BusyError, FinalError, MissingError, QueryRefusedError, TimedOutError
from research.sources.hits import date_of, described, paper_link, plain, search_by_terms, text_document
from research.sources.http import Http, Service
from research.sources.network import one_line
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.uris import arxiv_paper, ids_of, web_url, work_ids

if TYPE_CHECKING:
    from arxiv import Result

_ATOM = "{http://www.w3.org/2005/Atom}"
_PAGE = 100
# arXiv has no flag for a withdrawal, only the author's words. A paper *about* withdrawals must not match.
_THIS_IS_WITHDRAWN = re.compile(
    r"^\W*(?:(?:this|the|our)\s+)?(?:paper|article|manuscript|submission|preprint|work|draft|version)\s+"
    r"(?:(?:has|have|is|was|been|being|now|hereby|temporarily)\s+)*(?:withdrawn|retracted)\b",
    re.IGNORECASE,
)
_WITHDRAWAL_NOTE = re.compile(
    r"^\W*(?:withdrawn|retracted)\b|\b(?:we|i|authors?)\s+(?:\w+\s+){0,4}(?:withdraw|retract)n?\s+(?:this|the|our|my)\s+"
    r"(?:paper|article|manuscript|submission|preprint|work)\b",
    re.IGNORECASE,
)

_FIELDS = "title,abstract,authors,year,publicationDate,externalIds,openAccessPdf"
_RECORD = "https://www.semanticscholar.org/paper/"
_RELATED = 20

_RETRACTED = "Retracted, according to OpenAlex"
_BATCH = 50


class Arxiv:
    """A paper's abstract is `arxiv.org/abs/ID` and its full text `arxiv.org/pdf/ID`, in whichever version."""

    name = "arxiv"
    kind: SourceKind = "academic"

    def __init__(self, http: Http) -> None:
        self._http = http
        self._service = Service(
            "arXiv",
            http.settings.arxiv_url,
            interval=http.settings.arxiv_interval,
            exclusive=True,
            if_denied="check arxiv_url, or try again later",
            throttles_with=(406,),
        )
        self._versions: dict[str, Hit] = {}
        """The versions seen so far, which never change, so that a PDF costs one request."""

    def search(self, query: Query) -> list[Hit]:
        def ask(terms: list[str], operator: str) -> list[Hit]:
            text = "(" + f" {operator} ".join(f'all:"{term}"' for term in terms) + ")"
            if query.since or query.until:
                start, end = first_day(query.since or "1900"), last_day(query.until or "2999")
                text += f" AND submittedDate:[{start:%Y%m%d}0000 TO {end:%Y%m%d}2359]"
            return self._ask(query.patience, min(query.limit, _PAGE), query=text)

        hits = search_by_terms(query.text, ask)
        # A paper that was revised after `until` is given as it first stood.
        late = [hit for hit in hits if not query.admits(hit.published)]
        if not late:
            return hits
        first = [f"{ids_of('arxiv', hit.work_ids)[0]}v1" for hit in late]
        early = {hit.uri: hit for hit in self._ask(query.patience, len(first), id_list=first)}
        return [replace(early.get(hit.uri, hit), retraction=hit.retraction) for hit in hits]

    def fetch(self, url: str, patience: float) -> Document | None:
        if not (paper := arxiv_paper(web_url(url))):
            return None
        form, number, version = paper
        hit = self._versions.get(number + version)
        try:
            hit = hit or next(iter(self._ask(patience, 1, id_list=[number + version])), None)
        except (BusyError, TimedOutError):
            if form == "abs":
                raise
            # The API is often throttled while PDFs are served, and a PDF can describe itself.
            hit = Hit(url, full_text_url=f"https://arxiv.org/pdf/{number}{version}", work_ids=work_ids(arxiv=number))
        if not hit:
            raise MissingError(f"arXiv has no paper {number}{version}: check the id.")
        if form == "abs":
            return text_document(hit)
        if not hit.full_text_url:
            raise FinalError(f"arXiv has no full text of {number}{version}, which was withdrawn: use its abstract.")
        from research.documents import read_bytes

        content = self._http.call(self._service, web_url(hit.full_text_url).path, _pdf, patience=patience)
        return described(read_bytes(content, f"https://arxiv.org/pdf/{number}", "application/pdf"), hit)

    def retractions(self, work_ids: Sequence[str]) -> dict[str, str]:
        numbers = [
            number
            for number in ids_of("arxiv", list(work_ids))
            if arxiv_paper(web_url(f"https://arxiv.org/abs/{number}"))
        ]
        pages = [numbers[start : start + _PAGE] for start in range(0, len(numbers), _PAGE)]
        hits = [hit for page in pages for hit in self._ask(1.0, len(page), id_list=page)]
        return {hit.work_ids[0]: hit.retraction for hit in hits if hit.retraction}

    def _ask(self, patience: float, limit: int, query: str = "", id_list: Sequence[str] = ()) -> list[Hit]:
        import arxiv

        # Pacing and retries are ours. The package takes neither a base URL nor a session as an argument.
        client: Any = arxiv.Client(page_size=limit, delay_seconds=0, num_retries=0)
        client.query_url_format = "/api/query?{}"
        client._session.close()
        client._session = _ArxivSession(self._http, self._service, patience, reuse=not id_list)
        hits: list[Hit] = []
        try:
            for result in client.results(arxiv.Search(query=query, id_list=list(id_list), max_results=limit)):
                if hit := _arxiv_hit(result):
                    self._versions[result.get_short_id()] = hit
                    hits.append(hit)
        except arxiv.UnexpectedEmptyPageError:  # arXiv often counts more results than it gives.
            return hits
        return hits


@dataclass(frozen=True, slots=True)
class _ArxivResponse:
    content: bytes
    status_code: int = 200


@dataclass(frozen=True, slots=True)
class _ArxivSession:
    """What the package uses of a `requests.Session`."""

    http: Http
    service: Service
    patience: float
    reuse: bool

    def get(self, url: str, **_: object) -> _ArxivResponse:
        return _ArxivResponse(self.http.call(self.service, url, _feed, patience=self.patience, reuse=self.reuse))


def _feed(content: bytes) -> bytes:
    """Check arXiv's reply: the package would take a broken feed or an error entry for "found nothing"."""
    try:
        root = fromstring(content)
    except ParseError as error:
        raise ValueError("not XML") from error
    if root.tag != f"{_ATOM}feed":
        raise ValueError("not an Atom feed")
    if "/api/errors" in root.findtext(f"{_ATOM}entry/{_ATOM}id", ""):
        said = one_line(root.findtext(f"{_ATOM}entry/{_ATOM}summary", ""))
        raise QueryRefusedError(f"arXiv refused the query ({said}): reword it.")
    return content


def _pdf(content: bytes) -> bytes:
    """Check that a reply is a PDF. While arXiv is still making one, it answers with a web page."""
    if b"%PDF-" not in content[:1024]:
        raise ValueError("not a PDF")
    return content


def _arxiv_hit(result: "Result") -> Hit | None:
    if not (paper := arxiv_paper(web_url(f"https://arxiv.org/abs/{result.get_short_id()}"))):
        return None
    _, number, version = paper
    abstract = " ".join(result.summary.split())
    retraction = _withdrawal(" ".join((result.comment or "").split()), abstract)
    return Hit(
        uri=f"https://arxiv.org/abs/{number}",
        title=result.title.strip() or None,
        published=result.updated.date().isoformat(),
        authors=tuple(author.name for author in result.authors),
        text=abstract,
        full_text_url=None if retraction else f"https://arxiv.org/pdf/{number}{version}",
        work_ids=work_ids(arxiv=number, doi=result.doi),
        retraction=retraction,
    )


def _withdrawal(comment: str, abstract: str) -> str | None:
    clauses = re.split(r"[.;:,]\s+", comment)
    if any(_THIS_IS_WITHDRAWN.search(clause) or _WITHDRAWAL_NOTE.search(clause) for clause in clauses):
        return f"Withdrawn from arXiv: {one_line(comment)}"
    return f"Withdrawn from arXiv: {one_line(abstract)}" if _THIS_IS_WITHDRAWN.search(abstract) else None


class _PaperAuthor(BaseModel):
    name: str | None = None


class _Pdf(BaseModel):
    url: str | None = None


class _Paper(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    paper_id: str | None = None
    title: str | None = None
    abstract: str | None = None
    authors: list[_PaperAuthor] | None = None
    year: int | None = None
    publication_date: str | None = None
    external_ids: dict[str, str | int | None] | None = None
    open_access_pdf: _Pdf | None = None


class _Papers(BaseModel):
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
        read = _Papers.model_validate_json
        found = self._http.call(self._service, "/paper/search", read, params=params, patience=query.patience)
        return [hit for paper in found.data or () if (hit := _paper_hit(paper))]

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
        return [hit for link in links.data or () if (hit := _paper_hit(link.cited_paper or link.citing_paper))]


def _paper_hit(paper: _Paper | None) -> Hit | None:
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


class _WorkAuthor(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _WorkAuthor | None = None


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
            return [hit for work in found.results if (hit := _work_hit(work))]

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


def _work_hit(work: _Work) -> Hit | None:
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
