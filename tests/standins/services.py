"""Every outside source on loopback, each on its own port.

with Services() as services:
    services.add_paper(Paper("Tidal kites", "Kites gave 4 MW.", arxiv="2403.00001"))
    services.site.add("/news", "Kites at sea", "The farm opened in 2024.", "2024-05-01")  # Tavily and SearXNG find it
    services.wikipedia.add("Tidal kite", "A tidal kite flies under water.")
    services.arxiv.fail(429, times=2)  # or times=None for good; also .hang(), .script(), .mend()
    settings = SourceSettings(**services.settings())  # or services.environment() for a subprocess
    ...
    assert services.arxiv.requests
"""

from dataclasses import replace

from tests.standins.loopback import Loopback, Response
from tests.standins.scholarly import Arxiv, OpenAlex, Paper, SemanticScholar, pdf
from tests.standins.web import Searxng, Site, Tavily, Wikipedia

__all__ = ["Paper", "Services"]


class Services:
    def __init__(self):
        self._papers: list[Paper] = []
        self.arxiv = Arxiv(self._papers)
        self.semantic_scholar = SemanticScholar(self._papers)
        self.openalex = OpenAlex(self._papers)
        self.wikipedia = Wikipedia()
        self.site = Site()
        self.tavily = Tavily(self.site)
        self.searxng = Searxng(self.site)

    @property
    def servers(self) -> list[Loopback]:
        return [server for server in vars(self).values() if isinstance(server, Loopback)]

    def add_paper(self, paper: Paper) -> Paper:
        """Put a paper in the academic services. The site serves the full text of one that is not on arXiv."""
        if paper.full_text and not paper.arxiv:
            path = f"/papers/{paper.key}.pdf"
            self.site.routes[path] = Response(pdf(paper.full_text), headers={"Content-Type": "application/pdf"})
            paper = replace(paper, pdf_url=self.site.url + path)
        self._papers.append(paper)
        return paper

    def settings(self, **changes: object) -> dict[str, object]:
        """Fields of `SourceSettings` that point every source here, with no pauses and no reuse of replies."""
        return {
            "arxiv_url": self.arxiv.url,
            "semantic_scholar_url": f"{self.semantic_scholar.url}/graph/v1",
            "openalex_url": self.openalex.url,
            "wikipedia_url": self.wikipedia.url,
            "tavily_url": self.tavily.url,
            "tavily_api_key": Tavily.KEY,
            "searxng_url": self.searxng.url,
            "private_hosts": self.site.host,
            "host_interval": 0,
            "arxiv_interval": 0,
            "wikipedia_interval": 0,
            "http_backoff": 0,
            "http_cache_seconds": 0,
        } | changes

    def environment(self, **changes: object) -> dict[str, str]:
        """The same as `KNOWHEN_*` variables. A setting changed to None is left out."""
        settings = self.settings(**changes).items()
        return {f"KNOWHEN_{name.upper()}": str(value) for name, value in settings if value is not None}

    def close(self) -> None:
        for server in self.servers:
            server.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
