"""Stand-ins for arXiv, Semantic Scholar and OpenAlex, all serving one list of papers."""

import hashlib
import re
import textwrap
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tests.standins.loopback import Loopback, Request, Response, as_json


@dataclass(frozen=True)
class Paper:
    """One version of a paper. arXiv serves those with an `arxiv` id; add it again with a higher `version` to revise."""

    title: str
    abstract: str | None
    published: str = "2024-03-05"
    authors: tuple[str, ...] = ("Ada Quill",)
    arxiv: str | None = None
    version: int = 1
    comment: str | None = None
    doi: str | None = None
    full_text: str | None = None
    """The text of its PDF, if more than the abstract. Blank lines part paragraphs."""
    pdf_url: str | None = None
    retracted: bool = False
    cites: tuple[str, ...] = ()
    """The titles of other papers."""

    @property
    def key(self) -> str:
        return hashlib.sha1((self.arxiv or self.doi or self.title).encode()).hexdigest()

    @property
    def text(self) -> str:
        return f"{self.title} {self.abstract or ''}"


def matching(items: list, query: str, *, every: bool) -> list:
    """The items whose `text` holds every word of the query, or else any longer one, those with most first."""
    wanted = {word for word in re.findall(r"\w+", query.lower()) if every or len(word) > 3}
    counts = [(len(wanted & set(re.findall(r"\w+", item.text.lower()))), item) for item in items]
    least = max(len(wanted) if every else 1, 1)
    return [item for count, item in sorted(counts, key=lambda pair: -pair[0]) if count >= least]


def pdf(text: str) -> bytes:
    """A real PDF, 45 lines to the page."""
    lines = [line for paragraph in text.split("\n\n") for line in (*textwrap.wrap(paragraph, 90), "")]
    pages = [lines[start : start + 45] for start in range(0, len(lines), 45)]
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for n, page in enumerate(pages):
        shown = " ".join("(" + re.sub(r"([()\\])", r"\\\1", line) + ") Tj T*" for line in page)
        stream = f"BT /F1 10 Tf 13 TL 72 700 Td {shown} ET"
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {5 + 2 * n} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + end).encode("cp1252", "replace")


class _Library(Loopback):
    def __init__(self, papers: list[Paper]):
        super().__init__()
        self.papers = papers

    def latest(self) -> list[Paper]:
        return list({paper.key: paper for paper in sorted(self.papers, key=lambda paper: paper.version)}.values())


class Arxiv(_Library):
    _QUERY = re.compile(
        r'\((all:"[^"]+"(?: (?:AND|OR) all:"[^"]+")*)\)(?: AND submittedDate:\[(\d{12}) TO (\d{12})\])?'
    )

    def answer(self, request: Request) -> Response:
        if request.path.startswith("/pdf/"):
            paper = self._named(request.path.removeprefix("/pdf/"))
            if not paper or "withdrawn" in (paper.comment or "").lower():
                return Response("No PDF", 404)
            return Response(pdf(paper.full_text or paper.abstract), headers={"Content-Type": "application/pdf"})
        if request.path != "/api/query":
            return super().answer(request)
        start, size = int(request.params.get("start", 0)), int(request.params.get("max_results", 10))
        if start < 0 or not 0 <= size <= 2000:
            return self._error("max_results must be between 0 and 2000")
        if names := list(filter(None, request.params.get("id_list", "").split(","))):
            if not all(re.fullmatch(r"(\d{4}\.\d{4,5}|[\w.-]+/\d{7})(v\d+)?", name) for name in names):
                return self._error("incorrect id format")
            found = list(filter(None, map(self._named, names)))
        elif query := self._QUERY.fullmatch(request.params.get("search_query", "")):
            terms, papers = " ".join(re.findall(r'"([^"]+)"', query[1])), [p for p in self.latest() if p.arxiv]
            found = matching(papers, terms, every=" OR " not in query[1])
            if query[2]:
                found = [p for p in found if query[2] <= self._submitted(p).replace("-", "") + "1200" <= query[3]]
        else:
            return self._error("malformed search_query")
        return self._feed("".join(map(self._entry, found[start : start + size])), len(found))

    def _named(self, name: str) -> Paper | None:
        versioned = {f"{paper.arxiv}v{paper.version}": paper for paper in self.papers}
        return versioned.get(name) or {paper.arxiv: paper for paper in self.latest()}.get(name)

    def _submitted(self, paper: Paper) -> str:
        return min(other.published for other in self.papers if other.arxiv == paper.arxiv)

    def _entry(self, paper: Paper) -> str:
        name = f"{paper.arxiv}v{paper.version}"
        extras = {"arxiv:comment": paper.comment, "arxiv:doi": paper.doi}
        return f"""<entry><id>http://arxiv.org/abs/{name}</id><title>{escape(paper.title)}</title>
            <updated>{paper.published}T12:00:00Z</updated><published>{self._submitted(paper)}T12:00:00Z</published>
            <link href="https://arxiv.org/abs/{name}" rel="alternate" type="text/html"/>
            <link href="https://arxiv.org/pdf/{name}" rel="related" type="application/pdf" title="pdf"/>
            <summary>{escape(textwrap.fill(paper.abstract or "", break_on_hyphens=False))}</summary>
            <arxiv:primary_category term="cs.AI"/>
            {"".join(f"<{tag}>{escape(value)}</{tag}>" for tag, value in extras.items() if value)}
            {"".join(f"<author><name>{escape(author)}</name></author>" for author in paper.authors)}</entry>"""

    def _error(self, text: str) -> Response:
        entry = f"<entry><id>https://arxiv.org/api/errors#x</id><title>Error</title><summary>{text}</summary></entry>"
        return self._feed(entry, 1, 400)

    def _feed(self, entries: str, total: int, status: int = 200) -> Response:
        feed = f"""<?xml version='1.0' encoding='UTF-8'?>
            <feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"
            xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
            <opensearch:totalResults>{total}</opensearch:totalResults>{entries}</feed>"""
        return Response(feed, status, {"Content-Type": "application/atom+xml"})


class SemanticScholar(_Library):
    KEY = "s2-standin-key"

    def answer(self, request: Request) -> Response:
        params = request.params
        if request.headers.get("x-api-key", self.KEY) != self.KEY:
            return as_json({"message": "Forbidden"}, 403)
        fields = params.get("fields", "title").split(",")
        if unknown := set(fields) - set(self._record(Paper("", None))):
            return as_json({"error": f"Unrecognized or unsupported fields: [{', '.join(unknown)}]"}, 400)

        def shown(paper: Paper) -> dict:
            return {name: self._record(paper)[name] for name in ("paperId", *fields)}

        limit = int(params.get("limit", 100))
        if request.path == "/graph/v1/paper/search":
            dates = re.fullmatch(r"([\d-]*):([\d-]*)", params.get("publicationDateOrYear", ":"))
            if not params.get("query") or not 0 < limit <= 100 or not dates:
                return as_json({"error": "Unacceptable query params"}, 400)
            found = [] if "-" in params["query"] else matching(self.latest(), params["query"], every=False)
            found = [paper for paper in found if dates[1] <= paper.published <= (dates[2] or "9999")]
            data = {"data": [shown(paper) for paper in found[:limit]]} if found else {}
            return as_json({"total": len(found), "offset": 0, **data})
        link = re.fullmatch(r"/graph/v1/paper/(.+)/(references|citations)", request.path)
        named = [p for p in self.latest() if link and link[1] in (p.key, f"DOI:{p.doi}", f"ARXIV:{p.arxiv}")]
        if not named:
            return as_json({"error": "Paper not found"}, 404)
        if link[2] == "references":
            data = [{"citedPaper": shown(paper)} for paper in self.latest() if paper.title in named[0].cites]
            data.append({"citedPaper": {"paperId": None, "title": "A reference that was never matched"}})
        else:
            data = [{"citingPaper": shown(paper)} for paper in self.latest() if named[0].title in paper.cites]
        return as_json({"offset": 0, "data": data[:limit]})

    def _record(self, paper: Paper) -> dict:
        ids = {"ArXiv": paper.arxiv, "DOI": paper.doi, "CorpusId": int(paper.key[:6], 16)}
        return {
            "paperId": paper.key,
            "url": f"https://www.semanticscholar.org/paper/{paper.key}",
            "title": paper.title,
            "abstract": paper.abstract,
            "authors": [{"authorId": None, "name": name} for name in paper.authors],
            "year": int(paper.published[:4]),
            "publicationDate": paper.published,
            "externalIds": {scheme: value for scheme, value in ids.items() if value},
            "openAccessPdf": {"url": paper.pdf_url or "", "status": "GREEN" if paper.pdf_url else None},
        }


class OpenAlex(_Library):
    KEY = "openalex-standin-key"

    def answer(self, request: Request) -> Response:
        params = request.params
        if request.headers.get("authorization", f"Bearer {self.KEY}") != f"Bearer {self.KEY}":
            return as_json({"error": "Unauthorized", "message": "Invalid API key"}, 401)
        known = list(self._record(Paper("", None)))
        fields, size = params.get("select", ",".join(known)).split(","), int(params.get("per_page", 25))
        tests = {
            "from_publication_date": lambda paper, day: paper.published >= day,
            "to_publication_date": lambda paper, day: paper.published <= day,
            "is_retracted": lambda paper, flag: paper.retracted == (flag == "true"),
            "doi": lambda paper, dois: (paper.doi or "").lower() in dois.split("|"),
        }
        filters = [part.partition(":")[::2] for part in params.get("filter", "").split(",") if part]
        if (
            set(params) - {"search", "filter", "select", "per_page", "page"}
            or set(fields) - set(known)
            or not 0 < size <= 100
            or any(name not in tests or value.count("|") >= 100 for name, value in filters)
        ):
            return as_json({"error": "Invalid query parameters error.", "message": "A parameter is not valid."}, 400)
        found = [paper for paper in self.latest() if all(tests[name](paper, value) for name, value in filters)]
        if "search" in params:
            found = matching(found, params["search"].replace(" OR ", " "), every=" OR " not in params["search"])
        works = [{name: self._record(paper)[name] for name in fields} for paper in found]
        if request.path == "/works":
            return as_json({"meta": {"count": len(works), "page": 1, "per_page": size}, "results": works[:size]})
        for paper, work in zip(found, works, strict=True):
            if request.path == f"/works/doi:{paper.doi}".lower():
                return as_json(work)
        return as_json({"error": "Not found", "message": "No such work."}, 404)

    def _record(self, paper: Paper) -> dict:
        index: dict[str, list[int]] = {}
        for place, word in enumerate((paper.abstract or "").split()):
            index.setdefault(word, []).append(place)
        doi = paper.doi or (paper.arxiv and f"10.48550/arxiv.{paper.arxiv}")
        return {
            "id": f"https://openalex.org/W{int(paper.key[:8], 16)}",
            "doi": doi and f"https://doi.org/{doi}".lower(),
            "title": paper.title,
            "publication_date": paper.published,
            "authorships": [{"author": {"id": None, "display_name": name}} for name in paper.authors],
            "abstract_inverted_index": dict(sorted(index.items())) or None,
            "best_oa_location": paper.pdf_url and {"is_oa": True, "pdf_url": paper.pdf_url, "landing_page_url": None},
            "is_retracted": paper.retracted,
        }
