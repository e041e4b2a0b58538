"""What `decide` takes and gives, as plain values: the evidence of a case, and the belief about each of its facts."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

from kg.records import Evidence, Fact, Relation, Statement, Status, Tag
from kg.text.dates import first_day, last_day, stamp

Link = Relation | Literal["all_change", "all_conflict"]
"""What is stored of a pair. The last two are `changes` and `conflicts` within a series: they also hold between any two
statements that a path of such links joins, unless their values are equal, or linked as `same` or `independent`."""

Ending = Literal["superseded", "withdrawn", "ended"]
FOREVER = date.max.toordinal()
GONE = "Its file is gone from the folder that it was in."
"""Such a source counts for no more than a retracted one, but it may come back, so its facts are only withdrawn."""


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
    """All that `decide` needs: some assertions, all that are related to them, and the histories of their sources."""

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


@dataclass(frozen=True, slots=True)
class When:
    """A day asked about (`as_of`) and a recorded time (`known_at`). Left empty, it is today as now known."""

    as_of: str | None = None
    known_at: str | None = None

    @property
    def today(self) -> int:
        """The day that counts as today: that of `known_at`, so that a replay gives the same result on any later day."""
        return first_day(min(self.known_at or "9", stamp())[:10]).toordinal()

    @property
    def day(self) -> int:
        """The day asked about. A year or a month means its last day, or today while it is still running."""
        if not self.as_of:
            return self.today
        first, last = first_day(self.as_of).toordinal(), last_day(self.as_of).toordinal()
        return self.today if first <= self.today <= last else last


@dataclass(frozen=True, slots=True)
class Span:
    """An interval in which a fact held. An `ending` with no `end` is one whose date is unknown."""

    start: str | None = None
    end: str | None = None
    ending: Ending | None = None
    by: str | None = None
    """The fact that superseded it."""

    @property
    def first(self) -> int:
        return first_day(self.start).toordinal() if self.start else 0

    @property
    def last(self) -> int:
        """Its last day, as an ordinal. A stated end is inside the interval; the day of a replacement is not."""
        if self.end is None:
            return -1 if self.ending else FOREVER
        return last_day(self.end).toordinal() if self.ending == "ended" else first_day(self.end).toordinal() - 1


@dataclass(frozen=True, slots=True)
class Dispute:
    rival: str
    last: int = FOREVER
    """The last day on which both sides stood."""


@dataclass(frozen=True, slots=True)
class Belief:
    spans: tuple[Span, ...] = ()
    """In time order, and not overlapping."""
    disputes: tuple[Dispute, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    origins: int = 0
    confidence: float = 0.0
    tag: Tag = "uncertain"
    affirmed: str | None = None
    """The publication date of the latest version that states it."""
    retraction: str | None = None
    merged_into: str | None = None
    """Another wording of the same fact, which speaks for both."""

    def holds(self, when: When) -> bool:
        """Whether the fact holds on the day asked about.

        With no date asked, what is announced for the future holds too.
        """
        day = when.day
        return any(day <= span.last and (span.first <= day or not when.as_of) for span in self.spans)

    def status(self, today: int) -> Status:
        if not self.spans:
            return "withdrawn" if self.retraction == GONE else "retracted"
        if any(today <= dispute.last for dispute in self.disputes):
            return "disputed"
        final = self.spans[-1]
        return final.ending if final.ending and today > final.last else "current"

    def fact(self, id: str, text: str, recorded_at: str, when: When) -> Fact:
        """The public `Fact` for this belief.

        Its status is as of `known_at`; its interval and its rivals are as of `as_of`.
        """
        day = when.day
        span = next((span for span in self.spans if day <= span.last), self.spans[-1] if self.spans else Span())
        rivals = tuple(dispute.rival for dispute in self.disputes if day <= dispute.last)
        return Fact(
            id=id,
            text=text,
            status=self.status(when.today),
            tag="contradicted" if rivals else self.tag,
            confidence=self.confidence,
            valid_from=span.start,
            valid_to=span.end,
            recorded_at=recorded_at,
            superseded_by=span.by,
            disputed_by=rivals,
            evidence=self.evidence,
        )

    def dumps(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def loads(cls, body: str) -> "Belief":
        fields = json.loads(body)
        fields["spans"] = tuple(Span(**span) for span in fields["spans"])
        fields["disputes"] = tuple(Dispute(**dispute) for dispute in fields["disputes"])
        fields["evidence"] = tuple(Evidence(**e | {"section": tuple(e["section"])}) for e in fields["evidence"])
        return cls(**fields)


def explain_change(old: Belief | None, new: Belief) -> tuple[str, str | None]:
    """Why a new belief was recorded, and the fact that caused it, if one did."""
    if new.merged_into:
        return "Says the same as another fact, which now holds its evidence.", new.merged_into
    if new.retraction is not None:
        return GONE if new.retraction == GONE else f"Retracted: {new.retraction}", None
    before = old if old and old.spans else None
    was, now = before.spans[-1] if before else Span(), new.spans[-1]
    had = {dispute.rival for dispute in before.disputes if dispute.last == FOREVER} if before else set()
    has = {dispute.rival for dispute in new.disputes if dispute.last == FOREVER}
    if has - had:
        return "Another source gives a rival value, and neither clearly replaces the other.", min(has - had)
    if (was.ending, was.end, was.by) != (now.ending, now.end, now.by):
        on = f" as of {now.end}" if now.end else ""
        reasons = {
            "superseded": f"Replaced by a later value or a correction{on}.",
            "withdrawn": f"Its source no longer says it{on}, and no other does.",
            "ended": f"Its own text says that it holds until {now.end}.",
            None: "Holds again: it was stated anew, or what had retired it no longer stands.",
        }
        return reasons[now.ending], now.by or was.by
    if had - has:
        return "The dispute is over: its rival no longer stands.", min(had - has)
    if before is None:
        return f"Read in {new.evidence[0].uri}.", None
    if added := [e.uri for e in new.evidence if e not in before.evidence]:
        return f"More evidence, in {added[0]}.", None
    if before.spans != new.spans:
        return "Other evidence moved the interval in which it held.", None
    if (new.affirmed or "") > (before.affirmed or ""):
        return f"Its source still says it as of {new.affirmed}.", None
    return "Its sources, or the trust in them, changed.", None
