"""arXiv, through the `arxiv` package, whose requests go through our HTTP module."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError, fromstring

from kg.records import Document
from kg.text.dates import first_day, last_day
from research.sources.errors import BusyError, FinalError, MissingError, QueryRefusedError, TimedOutError
from research.sources.hits import described, text_document
from research.sources.http import Http, Service
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.providers.terms import search_by_terms
from research.sources.refusals import one_line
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
        client._session = _Session(self._http, self._service, patience, reuse=not id_list)
        hits: list[Hit] = []
        try:
            for result in client.results(arxiv.Search(query=query, id_list=list(id_list), max_results=limit)):
                if hit := _hit(result):
                    self._versions[result.get_short_id()] = hit
                    hits.append(hit)
        except arxiv.UnexpectedEmptyPageError:  # arXiv often counts more results than it gives.
            return hits
        return hits


@dataclass(frozen=True, slots=True)
class _Response:
    content: bytes
    status_code: int = 200


@dataclass(frozen=True, slots=True)
class _Session:
    """What the package uses of a `requests.Session`."""

    http: Http
    service: Service
    patience: float
    reuse: bool

    def get(self, url: str, **_: object) -> _Response:
        return _Response(self.http.call(self.service, url, _feed, patience=self.patience, reuse=self.reuse))


def _feed(content: bytes) -> bytes:
    """The package takes a broken feed or an error entry for "found nothing", so they are caught here."""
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
    """While arXiv is still making a PDF, it answers with a web page."""
    if b"%PDF-" not in content[:1024]:
        raise ValueError("not a PDF")
    return content


def _hit(result: "Result") -> Hit | None:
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
