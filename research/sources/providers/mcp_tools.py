"""A tool of an MCP server as a source. The server is started for each call, so none is ever left running."""

import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TextIO

from kg.records import Document
from research.sources.errors import ClosedError, FinalError, TimedOutError
from research.sources.hits import text_document
from research.sources.http import Http
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.providers.mcp_replies import hits_in, page_in
from research.sources.refusals import one_line
from research.sources.uris import canonical

if TYPE_CHECKING:
    from mcp.types import CallToolResult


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
