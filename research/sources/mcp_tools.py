"""A tool of an MCP server as a source. The server is started for each call, so none is ever left running."""

import json
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TextIO
from urllib.parse import quote

from kg.records import Document
from kg.text.words import digest
from research.sources.errors import ClosedError, FinalError, TimedOutError
from research.sources.hits import date_of, text_document
from research.sources.http import Http
from research.sources.network import one_line
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.uris import canonical, work_ids

if TYPE_CHECKING:
    from mcp.types import CallToolResult

_ADDRESS_KEYS = ("url", "uri", "link", "href")
_TEXT_KEYS = ("raw_content", "text", "markdown", "content", "abstract")
_DATE_KEYS = ("published", "published_date", "publisheddate", "date")
_LABELLED = re.compile(r"^(title|url|description|snippet|content|text|published|date):[ \t]*", re.IGNORECASE | re.M)
_URL = re.compile(r"https?://[^\s<>\"\]]+")
_SHORTEST_PASSAGE = 20
"""Fewer words than this, with no address, are taken for a remark such as "No results"."""


class _Tool:
    def __init__(self, name: str, http: Http) -> None:
        self.name, self._settings, self._closed = name, http.settings, http.closed
        self._source = http.settings.mcp_sources[name]
        self._env = {variable: value.get_secret_value() for variable, value in self._source.env.items()}

    def _call(self, value: str, patience: float) -> tuple[object, list[str]]:
        """The tool's structured result, if any, and its blocks of text."""
        from mcp.types import EmbeddedResource, ResourceLink, TextContent, TextResourceContents

        result = self._run(value, self._settings.http_deadline * patience)
        texts = []
        for block in result.content:
            if isinstance(block, TextContent):
                texts.append(block.text)
            elif isinstance(block, ResourceLink):
                link = {"uri": str(block.uri), "title": block.title or block.name, "snippet": block.description}
                texts.append(json.dumps(link))
            elif isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
                texts.append(json.dumps({"uri": str(block.resource.uri), "text": block.resource.text}))
        if result.is_error:
            raise self._failure(" ".join(texts))
        if sum(map(len, texts)) > self._settings.http_max_bytes:
            raise FinalError(f"The reply from {self.name} is too large: raise http_max_bytes to read it.")
        return result.structured_content, texts

    def _run(self, value: str, seconds: float) -> "CallToolResult":
        import anyio

        abandoned = threading.Event()
        # A thread of its own, since the caller's may already run an event loop.
        with tempfile.TemporaryFile("w+", errors="replace") as stderr, ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(anyio.run, self._converse, value, seconds, stderr, abandoned).result()
            except Exception as error:  # The SDK raises many kinds, often in groups.
                if self._closed.is_set():
                    raise ClosedError from error
                cause: BaseException = error
                while isinstance(cause, BaseExceptionGroup):
                    cause = cause.exceptions[0]
                if isinstance(cause, TimeoutError):
                    raise TimedOutError(f"{self.name} timed out: try again, or raise http_deadline.") from error
                stderr.seek(0)
                raise self._failure("; ".join([str(cause), *stderr.read().strip().splitlines()[-1:]])) from error
            finally:
                abandoned.set()

    async def _converse(
        self, value: str, seconds: float, stderr: TextIO, abandoned: threading.Event
    ) -> "CallToolResult":
        import anyio
        from mcp import Client, StdioServerParameters, stdio_client

        source = self._source
        server = StdioServerParameters(command=source.command, args=list(source.args), env=self._env)
        argument = source.argument or {"search": "query", "fetch": "url"}[source.kind]

        async def watch() -> None:
            while not (abandoned.is_set() or self._closed.is_set()):
                await anyio.sleep(0.1)
            raise ClosedError

        with anyio.fail_after(seconds):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(watch)
                async with Client(stdio_client(server, stderr)) as client:
                    result = await client.call_tool(source.tool, {argument: value})
                tasks.cancel_scope.cancel()
        return result

    def _failure(self, said: str) -> FinalError:
        said = one_line(said, self._env.values())
        return FinalError(f"The MCP source {self.name} failed ({said}): check mcp_sources.{self.name}.")


class McpSearch(_Tool):
    kind: SourceKind = "web"

    def search(self, query: Query) -> list[Hit]:
        return hits_in(self.name, *self._call(query.text, query.patience))


class McpFetch(_Tool):
    def fetch(self, url: str, patience: float) -> Document:
        page = page_in(canonical(url), *self._call(url, patience))
        if not page.text:
            raise self._failure("it gave no text")
        return text_document(page)


def hits_in(source: str, structured: object, texts: list[str]) -> list[Hit]:
    """The hits in a search tool's structured result or, failing that, in its blocks of text."""
    records = list(_records(structured)) or [record for text in texts for record in _records_in_text(text)]
    unnamed = f"mcp://{quote(source, safe='')}/"
    return [_hit(_first(r, _ADDRESS_KEYS) or unnamed + digest(_first(r, _TEXT_KEYS)), r) for r in records]


def page_in(uri: str, structured: object, texts: list[str]) -> Hit:
    """The page in a fetch tool's reply: the first object that has a text, or else all that the tool wrote."""
    whole = "\n\n".join(texts)
    records = (record for data in (structured, _json(whole)) for record in _records(data))
    return _hit(uri, next((record for record in records if _first(record, _TEXT_KEYS)), {"text": whole}))


def _hit(uri: str, record: Mapping[str, object]) -> Hit:
    authors = record.get("authors")
    return Hit(
        uri=uri,
        title=_first(record, ("title", "name")) or None,
        published=date_of(_first(record, _DATE_KEYS)),
        authors=tuple(name for name in authors if isinstance(name, str)) if isinstance(authors, list) else (),
        text=_first(record, _TEXT_KEYS),
        work_ids=work_ids(doi=_first(record, ("doi",))),
        snippet=_first(record, ("snippet", "description", "summary", "body")),
    )


def _first(record: Mapping[str, object], keys: tuple[str, ...]) -> str:
    return next((value.strip() for key in keys if isinstance(value := record.get(key), str) and value.strip()), "")


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _records(data: object, depth: int = 6) -> Iterator[Mapping[str, object]]:
    """The objects that have an address or a text, however the tool wraps them."""
    if isinstance(data, dict):
        record = {key.lower(): value for key, value in data.items()}
        if _first(record, _ADDRESS_KEYS + _TEXT_KEYS):
            yield record
            return
        data = list(data.values())
    if isinstance(data, list) and depth:
        for item in data:
            yield from _records(item, depth - 1)


def _records_in_text(text: str) -> list[Mapping[str, object]]:
    """JSON; or runs of `Title:` and `URL:` lines; or a list of links; or else one passage."""
    if isinstance(data := _json(text), dict | list):
        return list(_records(data))
    labelled: list[dict[str, object]] = [{}]
    parts = _LABELLED.split(text)
    for label, value in zip(map(str.lower, parts[1::2]), parts[2::2], strict=True):
        if label in labelled[-1]:
            labelled.append({})
        labelled[-1][label] = value if label in _TEXT_KEYS else value.partition("\n")[0]
    if any("url" in record for record in labelled):
        return [record for record in labelled if "url" in record]
    links = [_trimmed(link) for link in _URL.findall(text)]
    if len(text.split()) >= _SHORTEST_PASSAGE * (1 + 2 * len(links)):
        return [{"text": text}]
    return [{"url": link} for link in links]


def _trimmed(link: str) -> str:
    """A link without the punctuation of the sentence or the Markdown around it."""
    link = link.rstrip(".,;:")
    while link.endswith(")") and link.count(")") > link.count("("):
        link = link[:-1]
    return link
