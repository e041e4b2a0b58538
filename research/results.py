"""What the Python API returns. `--json` and the MCP server give the same fields."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kg.facts import Change
from kg.records import Fact

if TYPE_CHECKING:
    from research.documents import Skipped


@dataclass(frozen=True)
class Added:
    added: int
    unchanged: int
    skipped: "tuple[Skipped, ...]"


@dataclass(frozen=True)
class FoundPassage:
    uri: str
    title: str | None
    text: str
    score: float
    section: tuple[str, ...]
    page: int | None


@dataclass(frozen=True)
class Why:
    """A fact with its evidence, and every belief that was held about it, oldest first."""

    fact: Fact
    history: tuple[Change, ...]
    related: tuple[Fact, ...]
    """The facts that it replaced, was replaced by or is disputed by."""
