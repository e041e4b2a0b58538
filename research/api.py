"""The Python API. The command line and the MCP server are thin faces of it."""

from research.knowledge import Knowledge


class Knowhen(Knowledge):
    """One graph, with all that can be done to it."""
