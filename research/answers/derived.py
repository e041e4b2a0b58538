"""Moved to `research.language.derived`."""

from research.language.derived import follows

__all__ = ["follows"]
