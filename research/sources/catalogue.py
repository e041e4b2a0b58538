"""Every source by name, with the rules that hold for all of them."""

import difflib
import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from kg.errors import DocumentError, KnowhenError, SourceError, UsageError
from kg.records import Document
from kg.text.words import is_web
from research.sources.errors import BlockedError, FinalError, QueryRefusedError
from research.sources.hits import completed, date_of, described, text_document
from research.sources.http import Http
from research.sources.mcp_tools import McpFetch, McpSearch
from research.sources.network import Reply, Transport, one_line
from research.sources.protocol import Citations, Fetcher, Hit, Provider, Query, Retractions
from research.sources.scholarly import Arxiv, OpenAlex, SemanticScholar
from research.sources.settings import SourceSettings
from research.sources.uris import canonical, web_url, within
from research.sources.web import Searxng, Tavily, Wikipedia

log = logging.getLogger(__name__)

_KEYLESS = (Arxiv, SemanticScholar, OpenAlex, Wikipedia)
_BUILT_IN: dict[str, Callable[[Http], Provider]] = {kind.name: kind for kind in (*_KEYLESS, Tavily, Searxng)}
_UNSAFE_SCHEMES = ("file", "experiment", "data", "javascript", "vbscript")


class Catalogue:
    """Searches the sources and turns hits and URLs into documents. Thread-safe."""

    def __init__(
        self,
        settings: SourceSettings,
        cache: Path,
        network: Transport | None = None,
        read_typed: Callable[[Reply, str, Http], Document] | None = None,
    ) -> None:
        """`read_typed` reads the reply to an address that the user typed, and may run the page's scripts."""
        self._read_typed = read_typed
        if taken := sorted(settings.mcp_sources.keys() & _BUILT_IN.keys()):
            raise UsageError(f"mcp_sources.{taken[0]} has the name of a built-in source: rename it.")
        self.settings, self._http = settings, Http(settings, cache, network)
        self.closed = self._http.closed
        self._lock = threading.RLock()
        tools = settings.mcp_sources.items()
        self._tools = [name for name, tool in tools if tool.kind == "search"]
        self._fetch_tools = [McpFetch(name, self._http) for name, tool in tools if tool.kind == "fetch"]
        self._providers: dict[str, Provider] = {kind.name: kind(self._http) for kind in _KEYLESS}
        self._providers |= {name: McpSearch(name, self._http) for name in self._tools}

    def names(self) -> list[str]:
        """Every source that can be named, whether or not its key is set."""
        with self._lock:
            return list(dict.fromkeys([*_BUILT_IN, *self._providers, *self._plug_ins]))

    def defaults(self) -> list[str]:
        """The keyless sources and those that the settings configure. Plug-ins and registered ones must be named."""
        configured = {Tavily.name: self.settings.tavily_api_key, Searxng.name: self.settings.searxng_url}
        return [kind.name for kind in _KEYLESS] + [name for name, given in configured.items() if given] + self._tools

    def free_for(self, hit: Hit, names: Sequence[str]) -> list[str]:
        """Those of the named sources that may know of another copy of the hit, and charge nothing for a search."""
        return [
            name for name in names if name in ((Arxiv.name, SemanticScholar.name) if hit.work_ids else (Searxng.name,))
        ]

    def provider(self, name: str) -> Provider:
        """The source of that name. Case, hyphens and underscores make no difference."""
        with self._lock:
            if name not in self._providers:
                name = self._spelled(name)
            if name not in self._providers:
                self._providers[name] = _BUILT_IN[name](self._http) if name in _BUILT_IN else self._plugged_in(name)
            return self._providers[name]

    def register(self, provider: Provider) -> None:
        """Add a source, in place of any other of its name."""
        with self._lock:
            self._providers[provider.name] = provider

    def search(self, name: str, query: Query) -> list[Hit]:
        """The source's hits that pass the dates and the domain lists. An undated hit passes the dates."""
        provider = self.provider(name)
        if query.limit < 1 or query.patience <= 0:
            raise UsageError("A query's limit and patience must be above zero.")
        if not query.text.strip():
            raise QueryRefusedError("The query holds no word to search for: reword it.")
        try:
            hits = self._usable(provider.search(query))
        except KnowhenError:
            raise
        except Exception as error:  # A fault in one source, such as a plug-in, must not end the research.
            fault = f"{type(error).__name__}: {one_line(str(error), self._keys())}"
            raise FinalError(f"The source {provider.name} broke ({fault}): leave it out of --sources.") from error
        return [hit for hit in hits if query.admits(hit.published)][: query.limit]

    def document(self, hit: Hit, *, full_text: bool, patience: float = 1.0) -> Document:
        """The hit's own text or, if it has none or `full_text` is asked for and exists, what its address holds."""
        is_copy = hit.full_text_url is not None and _same_page(hit.full_text_url, hit.uri)
        if hit.text.strip() and not is_copy and not (full_text and hit.full_text_url):
            return text_document(hit)
        try:
            document, is_catalogued = self._fetch(hit.full_text_url or hit.uri, False, patience)
        except (SourceError, DocumentError) as error:
            # The page itself comes first, since it bears its date and reads the same whichever source led to it.
            if not (is_copy and hit.text.strip()):
                raise
            log.info("Using the search service's copy. %s", error)
            return text_document(hit)
        return described(document, hit) if hit.work_ids and not is_catalogued else completed(document, hit)

    def fetch(self, url: str, *, trusted: bool = False, patience: float = 1.0) -> Document:
        """The document at a URL. `trusted` is for one that the user typed: its own site may be private or unlisted."""
        return self._fetch(url, trusted, patience)[0]

    def related(self, hit: Hit, names: Sequence[str]) -> list[Hit]:
        """Works that the hit cites or is cited by, from those of the named sources that know."""
        able = [provider for provider in map(self.provider, names) if isinstance(provider, Citations)]
        found = self._usable(other for provider in able for other in provider.related(hit))
        return [other for other in found if other.uri != hit.uri and not set(other.work_ids) & set(hit.work_ids)]

    def retractions(self, work_ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
        """The reason for each of these works that one of the named sources knows to be retracted or withdrawn."""
        able = [provider for provider in map(self.provider, names) if isinstance(provider, Retractions)]
        return {work: reason for provider in able for work, reason in provider.retractions(work_ids).items()}

    def close(self) -> None:
        """End the requests in progress, from any thread, and refuse further ones."""
        self._http.close()

    def _fetch(self, url: str, trusted: bool, patience: float) -> tuple[Document, bool]:
        """The document, and whether a provider vouches for its title and date."""
        if self._fetch_tools and not is_web(url) and _is_safe(url):
            return self._by_tool(url, patience), False
        address = web_url(url)
        if not trusted:
            self._http.check_domain(address)
        if document := self._by_provider(url, patience):
            return document, True
        if self._fetch_tools and not address.userinfo:
            if not trusted:
                self._http.check_address(address)
            try:
                return self._by_tool(url, patience), False
            except SourceError as error:
                log.warning("%s Fetching the page directly.", error)
        reply = self._http.page(url, trusted=trusted, patience=patience)
        if reply.url != address and (document := self._by_provider(str(reply.url), patience)):
            return document, True
        if trusted and self._read_typed:
            return self._read_typed(reply, url, self._http), False
        from research.documents import read_bytes

        # It is named for where it came from, so that a redirect cannot borrow another site's trust.
        return read_bytes(reply.body, canonical(str(reply.url)), reply.headers.get("content-type")), False

    def _by_provider(self, url: str, patience: float) -> Document | None:
        able = (provider for provider in self._in_use() if isinstance(provider, Fetcher))
        return next(filter(None, (provider.fetch(url, patience) for provider in able)), None)

    def _by_tool(self, url: str, patience: float) -> Document:
        for tool in self._fetch_tools[:-1]:
            try:
                return tool.fetch(url, patience)
            except SourceError as error:
                log.warning("%s Trying the next fetch tool.", error)
        return self._fetch_tools[-1].fetch(url, patience)

    def _usable(self, hits: Iterable[Hit]) -> list[Hit]:
        kept: dict[str, Hit] = {}
        for hit in hits:
            try:
                hit = self._checked(hit)
            except FinalError as error:
                log.debug("Dropped a hit. %s", error)
            else:
                kept.setdefault(hit.uri, hit)
        return list(kept.values())

    def _checked(self, hit: Hit) -> Hit:
        uri, link = canonical(hit.uri), hit.full_text_url
        if is_web(uri) and not self._http.allows(web_url(uri)):
            if not link or within(web_url(uri), self.settings.block_domains):
                raise BlockedError(f"{uri} is on a domain that is ruled out.")
            # An index may lead to a work on an allowed domain, although its own record is not to be used.
            self._http.check_domain(web_url(link))
            uri, hit = canonical(link), replace(hit, text="")
        elif not is_web(uri) and not (_is_safe(uri) and (hit.text or link or self._fetch_tools)):
            raise BlockedError(f"{one_line(uri)!r} is no address of a source.")
        if link and is_web(link) and not self._http.allows(web_url(link)):
            if not hit.text or within(web_url(link), self.settings.block_domains):
                raise BlockedError(f"{uri} describes a work on a domain that is ruled out.")
            link = None
        return replace(hit, uri=uri, full_text_url=link, published=date_of(hit.published))

    def _in_use(self) -> list[Provider]:
        with self._lock:
            return list(self._providers.values())

    def _keys(self) -> list[str]:
        settings = self.settings
        keys = (settings.tavily_api_key, settings.semantic_scholar_api_key, settings.openalex_api_key)
        return [key.get_secret_value() for key in keys if key]

    def _spelled(self, name: str) -> str:
        names = self.names()
        if name in names:
            return name
        if known := [known for known in names if _loose(known) == _loose(name)]:
            return known[0]
        if any(tool.name == name for tool in self._fetch_tools):
            raise UsageError(f"{name} fetches pages and cannot be searched: leave it out of the sources.")
        nearest = difflib.get_close_matches(name.lower(), names, n=1)
        mend = f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(names)}."
        raise UsageError(f"There is no source {name!r}: {mend}")

    @cached_property
    def _plug_ins(self) -> dict[str, EntryPoint]:
        return {point.name: point for point in entry_points(group="knowhen.sources")}

    def _plugged_in(self, name: str) -> Provider:
        try:
            provider = self._plug_ins[name].load()(self._http)
        except KnowhenError:
            raise
        except Exception as error:
            fault = f"{type(error).__name__}: {one_line(str(error), self._keys())}"
            raise UsageError(f"The plug-in {name} could not be loaded ({fault}): mend or remove it.") from error
        if not isinstance(provider, Provider):
            raise UsageError(f"The plug-in {name} is not a source: it needs `name`, `kind` and `search`.")
        return provider


def _loose(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _is_safe(uri: str) -> bool:
    """Whether a hit's URI may be stored. It may have a scheme of its own, but not one for local files or code."""
    scheme, colon, _ = uri.strip().lower().partition(":")
    return bool(colon) and len(scheme) > 1 and uri.isprintable() and scheme not in _UNSAFE_SCHEMES


def _same_page(first: str, second: str) -> bool:
    return canonical(first) == canonical(second)
