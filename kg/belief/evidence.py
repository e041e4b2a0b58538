"""The evidence that beliefs are decided from, as plain values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kg.records import Relation, Statement

Link = Relation | Literal["all_change", "all_conflict"]
"""What is stored of a pair. The last two are `changes` and `conflicts` within a series: they also hold between any two
statements that a path of such links joins, unless their values are equal, or linked as `same` or `independent`."""


@dataclass(frozen=True, slots=True)
class Version:
    id: str
    number: int
    """Its place in the order of arrival, which only breaks ties between dates."""
    published: str | None
    fetched: str
    title: str | None = None
    origin_keys: tuple[str, ...] = ()
    published_at: str | None = None

    @property
    def order(self) -> tuple[str, str, int]:
        return self.published or self.fetched[:10], self.published_at or "", self.number


@dataclass(frozen=True)
class History:
    """A source with all its versions, oldest first."""

    uri: str
    trust: float
    versions: tuple[Version, ...]
    retraction: str | None = None

    def date(self, index: int) -> str | None:
        """When a version took effect. An edit that left the stated date alone counts from the day it was seen."""
        published = self.versions[index].published
        timed = self.versions[index].published_at != self.versions[index - 1].published_at
        restated = index > self._last_dated and not timed
        return self.versions[index].fetched[:10] if index and (restated or not published) else published

    def indexes(self, ids: Iterable[str]) -> list[int]:
        """The places of these versions, in order."""
        return sorted(self._places[id] for id in ids if id in self._places)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {version.id: n for n, version in enumerate(self.versions)}

    @cached_property
    def _last_dated(self) -> int:
        """The last version that states another date than the one before it."""
        dates = [version.published for version in self.versions]
        return max((n for n in range(1, len(dates)) if dates[n] != dates[n - 1]), default=0)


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
    date: str | None = None
    """Of its own section, in a log. It then stands for the date of each version."""
    marks: tuple[str, ...] = ()
    """See `Reading.marks`."""


@dataclass(frozen=True, slots=True)
class Assertion:
    """One wording of a fact, with every quote that it was read from."""

    id: str
    statement: Statement
    quotes: tuple[Quote, ...]
    retraction: str | None = None


@dataclass(frozen=True)
class Case:
    """Claims, closed under their relations, with the histories of their sources."""

    claims: Mapping[str, Assertion]
    sources: Mapping[str, History]
    relations: Mapping[tuple[str, str], Link] = field(default_factory=dict)
    """A link may name a claim that was left out. It then only joins others, as one fact or as a series."""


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
