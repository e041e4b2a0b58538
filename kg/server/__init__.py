"""The Neo4j that knowhen installs and runs when the user names no server."""

from kg.server.managed import ManagedServer, ServerStatus

__all__ = ["ManagedServer", "ServerStatus"]
