"""What a source must do. A plug-in implements `Provider` and names it in the entry point group `knowhen.sources`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from kg.records import Document
from kg.text.dates import clearly_before

SourceKind = Literal["academic", "web"]


@dataclass(frozen=True, slots=True)
class Query:
    """Plain words to search for. `since` and `until` bound the publication date (ISO), both included."""

    text: str
    limit: int = 5
    since: str | None = None
    until: str | None = None
    patience: float = 1.0
    """Multiplies the timeouts."""

    def admits(self, published: str | None) -> bool:
        """Whether a date may lie within the bounds. An unknown one may."""
        return not clearly_before(published, self.since) and not clearly_before(self.until, published)


@dataclass(frozen=True, slots=True)
class Hit:
    """One search result."""

    uri: str
    title: str | None = None
    published: str | None = None
    authors: tuple[str, ...] = ()
    text: str = ""
    """An abstract or the content, if the service gave it. Never a snippet, which is cut to fit the query."""
    full_text_url: str | None = None
    """Where the whole is. If it is `uri` itself, `text` is a copy to use when the page cannot be fetched."""
    work_ids: tuple[str, ...] = ()
    """Such as "doi:10.1000/xyz" and "arxiv:1706.03762"."""
    retraction: str | None = None
    snippet: str = ""
    """A few words by which to choose among hits. It is never stored as evidence."""


@runtime_checkable
class Provider(Protocol):
    """A service that can be searched, from several threads at once."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> SourceKind: ...

    def search(self, query: Query) -> list[Hit]:
        """The best hits first; `[]` if it found nothing. Raises `SourceError` if it could not search."""


@runtime_checkable
class Citations(Protocol):
    """A provider that knows which works cite which."""

    def related(self, hit: Hit) -> list[Hit]:
        """Works that this one cites, and works that cite it."""


@runtime_checkable
class Retractions(Protocol):
    """A provider that knows which works were retracted."""

    def retractions(self, work_ids: Sequence[str]) -> dict[str, str]:
        """The reason for each of these works that was retracted."""


@runtime_checkable
class Fetcher(Protocol):
    """A provider that has a better way to some documents than downloading their page."""

    def fetch(self, url: str, patience: float) -> Document | None:
        """The document, or None if the URL is not one of its own."""
