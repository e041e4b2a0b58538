"""A whole graph as a JSON Lines file, and back. docs/schema.md describes the format."""

from kg.archive.exporting import Exported, export
from kg.archive.restoring import Imported, restore

__all__ = ["Exported", "Imported", "export", "restore"]
