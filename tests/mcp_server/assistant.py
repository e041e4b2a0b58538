"""The SDK's real client, talking to the real `knowhen mcp` over stdio."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def begin(self, tool, progress=None, **arguments):
        """A future of the call. Each progress notification is appended to `progress`."""

        async def note(step, total, message):
            progress.append((step, message))

        listener = None if progress is None else note
        return self._portal.start_task_soon(partial(self._client.call_tool, tool, arguments, 300, listener))

    def call(self, tool, **arguments):
        result = self.begin(tool, **arguments).result()
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.begin(tool, **arguments).result()
        assert result.is_error
        assert "\n" not in result.content[0].text
        return result.content[0].text


@contextmanager
def assistant(folder, variables, *arguments):
    """The server gets `variables`, and none of the user's own settings or keys."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "KNOWHEN_CACHE" or not (name.startswith(("KNOWHEN_", "ANTHROPIC_", "NEO4J_")) or "API_KEY" in name)
    }
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "research.cli", "mcp", *map(str, arguments)],
        env=kept | variables,
        cwd=folder,
    )
    log = folder / "stderr.log"
    with (
        log.open("w") as stderr,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(stdio_client(server, stderr))) as client,
    ):
        yield Assistant(portal, client)
    assert "Traceback" not in log.read_text(), log.read_text()
