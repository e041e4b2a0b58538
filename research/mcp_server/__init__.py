"""The MCP server: the graph as an assistant's memory. docs/api.md describes it."""
