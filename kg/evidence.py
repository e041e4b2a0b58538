"""The evidence that beliefs are decided from, as plain values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kg.records import Relation, Statement


@dataclass(frozen=True, slots=True)
class Version:
    id: str
    number: int
    """Its place in the order of arrival, which only breaks ties between dates."""
    published: str | None
    fetched: str
    title: str | None = None
    origin_keys: tuple[str, ...] = ()

    @property
    def order(self) -> tuple[str, int]:
        return self.published or self.fetched[:10], self.number


@dataclass(frozen=True, slots=True)
class History:
    """A source with all its versions, oldest first."""

    uri: str
    trust: float
    versions: tuple[Version, ...]
    retraction: str | None = None

    def date(self, index: int) -> str | None:
        """When a version took effect. An edit that left the stated date alone counts from the day it was seen."""
        published = self.versions[index].published
        restated = all(version.published == published for version in self.versions[max(index - 1, 0) :])
        return self.versions[index].fetched[:10] if index and (restated or not published) else published


@dataclass(frozen=True, slots=True)
class Quote:
    text: str
    uri: str
    versions: frozenset[str]
    passage: str = ""
    page: int | None = None
    section: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    """Some of the text on each side, by which a reprint is known."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One wording of a fact, with every quote that it was read from."""

    id: str
    statement: Statement
    quotes: tuple[Quote, ...]
    retraction: str | None = None


@dataclass(frozen=True)
class Case:
    """Claims, closed under their relations, with the histories of their sources."""

    claims: Mapping[str, Claim]
    sources: Mapping[str, History]
    relations: Mapping[tuple[str, str], Relation] = field(default_factory=dict)


def partition(keyed: Iterable[tuple[str, Iterable[str]]]) -> list[set[str]]:
    """Group the names that share a key, directly or through others."""
    parent: dict[str, str] = {}
    holder: dict[str, str] = {}

    def root(name: str) -> str:
        while parent.setdefault(name, name) != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for name, keys in keyed:
        root(name)
        for key in keys:
            parent[root(name)] = root(holder.setdefault(key, name))
    groups: dict[str, set[str]] = {}
    for name in parent:
        groups.setdefault(root(name), set()).add(name)
    return list(groups.values())
