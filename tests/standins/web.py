"""Stand-ins for a web site, for Tavily and SearXNG, which search it, and for Wikipedia."""

import hashlib
import json
from dataclasses import dataclass
from html import escape

from tests.standins.loopback import Loopback, Request, Response, as_json
from tests.standins.scholarly import matching


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    body: str
    published: str | None = None

    @property
    def text(self) -> str:
        return f"{self.title} {self.body}"


class Site(Loopback):
    """Plain web pages. Put anything else, such as "/robots.txt", in `routes`."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.pages: dict[str, Page] = {}

    def add(self, path: str, title: str, text: str, published: str | None = None) -> str:
        """Serve a page, in place of any at that path, and give its URL. Blank lines part paragraphs."""
        self.pages[path] = Page(self.url + path, title, text, published)
        return self.url + path

    def answer(self, request: Request) -> Response:
        if not (page := self.pages.get(request.path)):
            return super().answer(request)
        date = f'<meta property="article:published_time" content="{page.published}">' if page.published else ""
        paragraphs = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in page.body.split("\n\n"))
        title = escape(page.title)
        html = f"<!doctype html><html><head><title>{title}</title>{date}</head>"
        html += f"<body><article><h1>{title}</h1>{paragraphs}</article></body></html>"
        tag = f'"{hashlib.sha1(html.encode()).hexdigest()}"'
        if request.headers.get("if-none-match") == tag:
            return Response(status=304, headers={"ETag": tag})
        return Response(html, headers={"Content-Type": "text/html; charset=utf-8", "ETag": tag})


class _Engine(Loopback):
    def __init__(self, site: Site):
        super().__init__()
        self._site = site

    def found(self, query: str) -> list[Page]:
        return matching(list(self._site.pages.values()), query, every=False)


class Tavily(_Engine):
    KEY = "tvly-standin-key"
    _OPTIONS = frozenset(
        """query search_depth topic time_range start_date end_date max_results include_domains exclude_domains
        include_raw_content include_answer""".split()
    )

    def answer(self, request: Request) -> Response:
        if (request.method, request.path) != ("POST", "/search"):
            return as_json({"detail": "Method Not Allowed"}, 405)
        if request.headers.get("authorization") != f"Bearer {self.KEY}":
            return as_json({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
        asked = json.loads(request.body) if request.headers.get("content-type") == "application/json" else {}
        size = asked.get("max_results", 5)
        if set(asked) - self._OPTIONS or not 0 < len(asked.get("query", "")) <= 400 or not 0 <= size <= 20:
            return as_json({"detail": {"error": "Invalid request."}}, 400)
        raw = asked.get("include_raw_content")
        results = [
            {
                "url": p.url,
                "title": p.title,
                "content": p.body[:80],
                "score": 0.9,
                "raw_content": p.body if raw else None,
            }
            for p in self.found(asked["query"])[:size]
        ]
        return as_json({"query": asked["query"], "answer": None, "images": [], "results": results})


class Searxng(_Engine):
    json_enabled = True

    def answer(self, request: Request) -> Response:
        if request.path != "/search":
            return super().answer(request)
        if request.params.get("format") != "json":
            return Response("<html>Results for people</html>")
        if not self.json_enabled:
            return Response("<html>Forbidden</html>", 403)
        if not (query := request.params.get("q")):
            return as_json({"error": "No query"}, 400)
        results = [
            {
                "url": page.url,
                "title": page.title,
                "content": page.body[:80],
                "publishedDate": page.published and f"{page.published}T00:00:00",
            }
            for page in self.found(query)
        ]
        return as_json({"query": query, "results": results, "answers": [], "unresponsive_engines": []})


class Wikipedia(Loopback):
    def __init__(self):
        super().__init__()
        self.articles: dict[str, Page] = {}
        self.redirects: dict[str, str] = {}

    def add(self, title: str, text: str, edited: str = "2025-06-02") -> str:
        """Serve an article and give its URL. Its text has a paragraph or a `== Heading ==` on each line."""
        self.articles[title] = Page(f"{self.url}/wiki/{title.replace(' ', '_')}", title, text, edited)
        return self.articles[title].url

    def answer(self, request: Request) -> Response:
        params = request.params
        if not request.headers.get("user-agent", "").startswith("knowhen/"):
            return Response("Please set a user-agent", 403)
        if request.path != "/w/api.php" or params.get("format") != "json":
            return Response("<html>Help for people</html>")
        if params.get("action") != "query" or params.get("formatversion") != "2":
            return as_json({"error": {"code": "badvalue", "info": "Unrecognized value for a parameter."}})
        if params.get("list") == "search":
            return self._search(params.get("srsearch", ""), int(params.get("srlimit", 10)))
        title = params.get("titles", "").replace("_", " ")
        title = self.redirects.get(title, title) if "redirects" in params else title
        page, props = {"ns": 0, "title": title}, params.get("prop", "").split("|")
        if not (article := self.articles.get(title)):
            page["missing"] = True
        if article and "extracts" in props:
            page["extract"] = article.body if "explaintext" in params else f"<p>{article.body}</p>"
        if article and "revisions" in props:
            page["revisions"] = [{"timestamp": f"{article.published}T08:00:00Z"}]
        return as_json({"batchcomplete": True, "query": {"pages": [page]}})

    def _search(self, query: str, limit: int) -> Response:
        if not 0 < len(query) <= 300:
            return as_json({"error": {"code": "request_too_long", "info": "The search is empty or too long."}})
        found = matching(list(self.articles.values()), query.replace(" OR ", " "), every=" OR " not in query)
        results = [
            {
                "ns": 0,
                "title": article.title,
                "snippet": f'<span class="searchmatch">{escape(article.body[:200])}</span>',
                "timestamp": f"{article.published}T08:00:00Z",
            }
            for article in found[:limit]
        ]
        return as_json({"batchcomplete": True, "query": {"searchinfo": {"totalhits": len(found)}, "search": results}})
