"""A tool of an MCP server as a source. The server is started for each call, so none is ever left running."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TextIO

from kg.records import Document
from research.sources.errors import FinalError, TimedOutError
from research.sources.hits import text_document
from research.sources.protocol import Hit, Query, SourceKind
from research.sources.providers.mcp_replies import hits_in, page_in
from research.sources.refusals import one_line
from research.sources.settings import SourceSettings
from research.sources.uris import canonical

if TYPE_CHECKING:
    from mcp.types import CallToolResult


class _Tool:
    def __init__(self, name: str, settings: SourceSettings) -> None:
        self.name, self._settings, self._source = name, settings, settings.mcp_sources[name]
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

        # A thread of its own, since the caller's may already run an event loop.
        with tempfile.TemporaryFile("w+", errors="replace") as stderr, ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(anyio.run, self._converse, value, seconds, stderr).result()
            except Exception as error:  # The SDK raises many kinds, often in groups.
                cause: BaseException = error
                while isinstance(cause, BaseExceptionGroup):
                    cause = cause.exceptions[0]
                if isinstance(cause, TimeoutError):
                    raise TimedOutError(f"{self.name} timed out: try again, or raise http_deadline.") from error
                stderr.seek(0)
                raise self._failure("; ".join([str(cause), *stderr.read().strip().splitlines()[-1:]])) from error

    async def _converse(self, value: str, seconds: float, stderr: TextIO) -> "CallToolResult":
        import anyio
        from mcp import Client, StdioServerParameters, stdio_client

        source = self._source
        server = StdioServerParameters(command=source.command, args=list(source.args), env=self._env)
        argument = source.argument or {"search": "query", "fetch": "url"}[source.kind]
        with anyio.fail_after(seconds):
            async with Client(stdio_client(server, stderr)) as client:
                return await client.call_tool(source.tool, {argument: value})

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
