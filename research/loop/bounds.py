"""The dates and domains that a session keeps to. They hold for what the graph already knew, too."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from kg import sources
from kg.graph import Graph
from research.loop.options import Options
from research.sources.protocol import Query


class Bounds:
    def __init__(self, graph: Graph, options: Options) -> None:
        self._graph, self._options = graph, options
        self._dates = Query("", since=options.since, until=options.until)
        self._typed = {_host(url) for url in options.urls}
        self.are_set = bool(options.since or options.until or options.allow_domains or options.block_domains)

    def admits(self, uri: str, published: str | None) -> bool:
        """An unknown date may lie within the dates. Files, and the sites of typed URLs, are on no list of domains."""
        host, allowed = _host(uri), self._options.allow_domains
        listed = not _within(host, self._options.block_domains) and (not allowed or _within(host, allowed))
        return self._dates.admits(published) and (listed or not host or host in self._typed)

    def ruled_out(self, uris: Iterable[str]) -> set[str]:
        """Those of these stored sources that the session must not use."""
        stored = sources.listing(self._graph, list(set(uris))) if self.are_set else []
        return {source.uri for source in stored if not self.admits(source.uri, source.published)}


def _host(uri: str) -> str:
    try:
        parts = urlsplit(uri)
    except ValueError:  # A record may have any text as its URI.
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def _within(host: str, domains: Iterable[str]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)
