"""Runs: the stretches of versions in which one source states one fact, and what rival runs do to each other."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR
from functools import cached_property
from itertools import groupby

from kg.belief.beliefs import FOREVER, Assertion, History, Span
from kg.belief.trust import Voices, far_less_trusted
from kg.records import ANSWERS
from kg.text.dates import clearly_before, first_day, last_day

_Period = tuple[str | None, str | None, str | None]
"""The start and end that a statement gives, and the date of its section."""
End = tuple[int, bool, str, str]
"""Orders the ways in which a run may end: by its last day, then by the moment and the id of what replaces it."""


@dataclass(eq=False)
class VersionRun:
    fact: str
    source: History
    versions: range
    stated_from: str | None
    stated_to: str | None
    correction: bool
    hedged: bool
    span: Span
    reprint: bool = False
    """It copies an earlier source, so its date is no sign that the fact still held."""
    written: str | None = None
    """The date of its entry in a log, which later versions of the log do not renew."""
    marks: Set[str] = frozenset()
    """What its source tells of which thing the subject is."""
    fills_a_slot: bool = False
    closed_at: str = ""
    """The `moment` of the run that replaced it."""

    @property
    def dropped(self) -> bool:
        return self.versions.stop < len(self.source.versions)

    @cached_property
    def began(self) -> str | None:
        """Its start as the source dates it. The day on which it was fetched does not count."""
        published = self.written or self.source.versions[self.versions.start].published
        return self.stated_from or (None if clearly_before(self.stated_to, published) else published)

    @cached_property
    def moment(self) -> str:
        """The time of day at which it began, if its source gives one."""
        return "" if self.stated_from or self.written else self.source.versions[self.versions.start].published_at or ""

    @cached_property
    def affirmed(self) -> str | None:
        """The latest date on which the source vouches for it."""
        published = self.written or self.source.versions[self.versions[-1]].published
        if self.stated_to and not clearly_before(published, self.stated_to):
            return self.stated_to
        return published or self.stated_from

    @property
    def last_held(self) -> int:
        """The last day on which the source stands by it. A period that it gives as over is still asserted.

        So is a sentence that another source's end date closed: stored beliefs of format 1 rest on that.
        """
        return FOREVER if self.span.ending == "ended" and (self.stated_to or not self.fills_a_slot) else self.span.last

    @property
    def end(self) -> End:
        return _end(self.span, self.closed_at)

    def close(self, span: Span, moment: str = "") -> None:
        """End the run as `span` says, unless it already ends sooner."""
        if _end(span, moment) < self.end:
            self.span, self.closed_at = span, moment


def runs_of(fact: str, claims: Sequence[Assertion], sources: Mapping[str, History], voices: Voices) -> list[VersionRun]:
    """The runs of one fact, given its wordings. Retracted sources give none."""
    stated: dict[str, dict[_Period, dict[int, list[Assertion]]]] = {}
    marks: dict[str, set[str]] = {}
    for claim in claims:
        for quote in claim.quotes:
            source = sources[quote.uri]
            indexes = source.indexes(quote.versions)
            if source.retraction is None and indexes:
                published = quote.date or source.versions[indexes[0]].published
                start = _with_year(claim.statement.valid_from, published, past=True)
                end = _with_year(claim.statement.valid_to, start or published, past=False)
                by_index = stated.setdefault(quote.uri, {}).setdefault((start, end, quote.date), {})
                marks.setdefault(quote.uri, set()).update(quote.marks)
                for index in indexes:
                    by_index.setdefault(index, []).append(claim)
    runs = [run for uri, periods in stated.items() for run in _runs_in(fact, sources[uri], periods)]
    for run in runs:
        run.marks = marks[run.source.uri]
    open_ended = [run for run in runs if not run.stated_to]
    for closed in [run for run in runs if run.stated_to and not run.dropped and not run.hedged]:
        for run in open_ended:
            if _is_closed_by(run, closed):
                run.close(Span(run.span.start, closed.stated_to, "ended"))
    for origin in voices.of(stated, [quote for claim in claims for quote in claim.quotes], certain=True):
        if len(origin) > 1:
            _mark_reprints([run for run in runs if run.source.uri in origin and run.began])
    return runs


def supersede(old: VersionRun, new: VersionRun, *, changeable: bool) -> None:
    """End `old` if the rival `new` replaces it."""
    if periods_apart(old, new):
        return
    one_source = old.source is new.source
    if one_source and new.versions.start >= old.versions.stop:
        if old.span.ending == "withdrawn" or new.versions.start == old.versions.stop:
            old.close(Span(old.span.start, old.span.end, "superseded", new.fact), old.closed_at)
        return
    if (one_source and old.versions.start >= new.versions.stop) or not _may_retire(new, old):
        return
    if _corrects(new, old):
        old.close(Span(old.span.start, new.source.date(new.versions.start), "superseded", new.fact))
    elif changeable and _precedes(old, new) and not _corrects(old, new) and not _namesakes(old, new):
        old.close(Span(old.span.start, new.began, "superseded", new.fact), new.moment)


def hand_over(old: VersionRun, new: VersionRun) -> None:
    """Record `new` as the successor of `old`, given that it began just as `old` was said to end."""
    if _may_retire(new, old) and not _namesakes(old, new) and not clearly_before(new.began, old.began):
        old.span = Span(old.span.start, max(new.began or "", old.span.end or ""), "superseded", new.fact)


def in_dispute(a: VersionRun, b: VersionRun) -> bool:
    """Whether two rivals, once all replacing is done, are asserted together by different sources."""
    together = a.span.first <= b.last_held and b.span.first <= a.last_held
    return a.source.uri != b.source.uri and together and not periods_apart(a, b)


def periods_apart(a: VersionRun, b: VersionRun) -> bool:
    """Whether one's stated period is over when the other's begins. "To 1998" and "from 1998" follow each other."""
    for first, second in ((a, b), (b, a)):
        if not first.stated_to or (first.stated_from, first.stated_to) == (second.stated_from, second.stated_to):
            continue
        if second.began is None or first_day(first.stated_to) <= last_day(second.began):
            return True
    return False


def _runs_in(fact: str, source: History, periods: Mapping[_Period, Mapping[int, list[Assertion]]]) -> list[VersionRun]:
    """The runs of one fact in one source.

    A version that restates the fact with other dates has not dropped it: the new run takes the old one's place.
    """
    stretches = [
        (versions, period) for period, by_index in periods.items() for versions in _stretches(sorted(by_index))
    ]
    ending_at: dict[int, list[VersionRun]] = {}
    for versions, period in sorted(stretches, key=lambda stretch: stretch[0].start):
        end = period[1]
        continued = [
            run.versions.start
            for run in ending_at.get(versions.start, ())
            if not clearly_before(run.stated_to, source.date(versions.start))
            and not clearly_before(end, run.span.start)
        ]
        claims = [claim for n in versions for claim in periods[period][n]]
        first = min(continued, default=versions.start)
        run = _run(fact, source, range(first, versions.stop), period, claims)
        ending_at.setdefault(versions.stop, []).append(run)
    stating = {index for versions, _ in stretches for index in versions}
    return [run for stop, runs in ending_at.items() if stop not in stating for run in runs]


def _run(fact: str, source: History, versions: range, period: _Period, claims: list[Assertion]) -> VersionRun:
    start, end, written = period
    date = written or source.date(versions.start)
    opened = start or (None if clearly_before(end, date) else date)
    span = Span(opened, end, "ended" if end else None)
    if versions.stop < len(source.versions):
        dropped = source.date(versions.stop)
        span = Span(opened, end if clearly_before(end, dropped) else dropped, "withdrawn")
    correction = any(claim.statement.correction for claim in claims)
    hedged = all(claim.statement.hedged for claim in claims)
    fills = claims[0].statement.attribute == ANSWERS
    return VersionRun(fact, source, versions, start, end, correction, hedged, span, written=written, fills_a_slot=fills)


def _end(span: Span, moment: str) -> End:
    return span.last, span.by is None, moment, span.by or ""


def _mark_reprints(copies: list[VersionRun]) -> None:
    if copies:
        first = min(copies, key=lambda run: (last_day(run.began or ""), run.source.uri))
        for run in copies:
            run.reprint = run.source is not first.source and clearly_before(first.began, run.began)


def _stretches(indexes: list[int]) -> Iterator[range]:
    for _, stretch in groupby(enumerate(indexes), lambda pair: pair[1] - pair[0]):
        members = [index for _, index in stretch]
        yield range(members[0], members[-1] + 1)


def _with_year(when: str | None, anchor: str | None, *, past: bool) -> str | None:
    """Give a month its year: "since March" is the last March before the anchor date, and "until March" the next."""
    if not when or not when.startswith("--"):
        return when
    if not anchor:
        return None
    year, month = first_day(anchor).year, when[1:4]
    if past:
        year -= clearly_before(anchor, f"{year:04}{month}")
    else:
        year += clearly_before(f"{year:04}{month}", anchor)
    return f"{year:04}{month if when.endswith('02-29') else when[1:]}" if MINYEAR <= year <= MAXYEAR else None


def _is_closed_by(run: VersionRun, closed: VersionRun) -> bool:
    """Whether the end date that `closed` states applies also to `run`, which states none."""
    return (
        run.affirmed is not None
        and not clearly_before(closed.stated_to, run.affirmed)
        and not clearly_before(run.affirmed, closed.stated_from)
        and not far_less_trusted(closed.source.trust, run.source.trust)
    )


def _may_retire(new: VersionRun, old: VersionRun) -> bool:
    """Whether `new` is strong enough to end `old`. A rumour, a reprint or a far weaker source can only dispute it."""
    return not (new.hedged or new.reprint or far_less_trusted(new.source.trust, old.source.trust))


def _corrects(new: VersionRun, old: VersionRun) -> bool:
    if not new.correction:
        return False
    return clearly_before(old.affirmed, new.began) if old.correction else not clearly_before(new.affirmed, old.began)


def _precedes(old: VersionRun, new: VersionRun) -> bool:
    if not clearly_before(old.began, new.began):
        return _earlier_that_day(old, new)
    if clearly_before(old.affirmed, new.began):
        return True
    # "Since 2021" replaces an older value that was still being printed in 2022, if it was itself printed no earlier.
    return bool(new.stated_from) and not old.stated_to and not clearly_before(new.affirmed, old.affirmed)


def _earlier_that_day(old: VersionRun, new: VersionRun) -> bool:
    """Whether two documents of one day give their times, and the old one's is the earlier."""
    last_said = old.source.versions[old.versions[-1]].published_at
    return bool(old.moment and last_said and old.affirmed == new.began and last_said < new.moment)


def _namesakes(a: VersionRun, b: VersionRun) -> bool:
    """Whether both sources give a mark of one kind, such as a year of birth, and they agree on none."""
    if not (a.marks and b.marks):
        return False
    own, theirs, agreed = ({mark.partition("=")[0] for mark in some} for some in (a.marks, b.marks, a.marks & b.marks))
    return a.source is not b.source and bool((own & theirs) - agreed)
