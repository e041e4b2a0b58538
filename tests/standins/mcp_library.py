"""A real MCP server, run as a script, whose tools answer in the various shapes that servers use."""

import json
import os
import time

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("library")

NOTE = "The Orsay tidal farm opened in May 2024 and feeds four megawatts into the grid of the island."


@server.tool()
def find(words: str) -> list[dict[str, str]]:
    notes = [{"url": "notes://orsay", "title": "Orsay", "text": NOTE, "date": "May 3, 2024"}]
    return [note for note in notes if words.lower() in note["text"].lower()]


@server.tool(structured_output=False)
def echo(query: str) -> str:
    return query


@server.tool()
def read(url: str) -> str:
    return json.dumps({"title": "Read by the tool", "markdown": f"{NOTE} It is described at {url} in full."})


@server.tool()
def refuse(query: str = "", url: str = "") -> str:
    raise ToolError(f"The key {os.environ.get('LIBRARY_KEY')} is not valid")


@server.tool()
def hang(query: str) -> str:
    time.sleep(60)
    return query


if __name__ == "__main__":
    server.run()
