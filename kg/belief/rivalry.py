"""Rival facts: which they are, which replaces which, and which are in dispute.

The rules for one pair are in `kg.belief.runs`. Here they are applied in order of time, so that each run meets only
those near it.
"""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence

from kg.belief.beliefs import FOREVER, Assertion, Case, Dispute, Link, partition
from kg.belief.runs import End, VersionRun, hand_over, in_dispute, periods_apart, supersede
from kg.text.dates import clearly_before, first_day, last_day

IN_SERIES: dict[str, Link] = {"changes": "all_change", "conflicts": "all_conflict"}
"""The link that stands for each relation between rivals within a series."""

_CHANGES = {"changes": True, "all_change": True, "conflicts": False, "all_conflict": False}
_Series = tuple[str, bool]
"""The least id among its members, and whether its value changes."""

MOST_RIVALS = 50
"""A belief names no more rivals than this, or a dispute would take room with the square of its sides."""


def linked_rivals(case: Case) -> dict[tuple[str, str], bool]:
    """The pairs of claims that a link makes rivals, and whether their value changes."""
    asserted = _unretracted(case)
    return {
        (a, b): _CHANGES[link]
        for (a, b), link in case.relations.items()
        if link in _CHANGES and a in asserted and b in asserted
    }


class Rivalry:
    def __init__(self, case: Case, facts: Mapping[str, Sequence[Assertion]]) -> None:
        fact_of = {claim.id: fact for fact, claims in facts.items() for claim in claims}
        self._linked: dict[str, dict[str, bool]] = {}
        for (a, b), changes in linked_rivals(case).items():
            for one, other in ((fact_of[a], fact_of[b]), (fact_of[b], fact_of[a])):
                rivals = self._linked.setdefault(one, {})
                rivals[other] = rivals.get(other, True) and changes

        self._values: dict[str, dict[_Series, set[str]]] = {}
        series_of: dict[str, set[_Series]] = {}
        asserted = _unretracted(case)
        for kind in IN_SERIES.values():
            pairs = [pair for pair, link in case.relations.items() if link == kind]
            for members in partition((id, [pair[0]]) for pair in pairs for id in pair):
                series = min(members), _CHANGES[kind]
                for id in members & case.claims.keys():
                    series_of.setdefault(id, set()).add(series)
                    if id in asserted:
                        own = self._values.setdefault(fact_of[id], {}).setdefault(series, set())
                        own.add(case.claims[id].statement.value)
        self._compatible = {
            (series, *sorted(case.claims[id].statement.value for id in (a, b)))
            for (a, b), link in case.relations.items()
            if link not in _CHANGES and a in series_of and b in series_of
            for series in series_of[a] & series_of[b]
        }

    def contests(self) -> list[set[str]]:
        """The facts that have rivals, in sets that have none outside themselves."""
        linked = [(fact, [fact, *rivals]) for fact, rivals in self._linked.items()]
        in_series = [(fact, [f"series {series}" for series in values]) for fact, values in self._values.items()]
        return partition([*linked, *in_series])

    def can_change(self, fact: str) -> bool:
        """Whether it may have a rival that it succeeds, or is succeeded by."""
        return any(self._linked.get(fact, {}).values()) or any(changes for _, changes in self._values.get(fact, ()))

    def between(self, one: str, other: str) -> bool | None:
        """Whether two rival facts give a value that can change. None if they are not rivals."""
        if one == other:
            return None
        found: bool | None = self._linked[one].get(other) if one in self._linked else None
        if one in self._values and other in self._values:
            for series, values in self._values[one].items():
                if self._differ(series, values, self._values[other].get(series, set())):
                    found = series[1] and found is not False
        return found

    def _differ(self, series: _Series, some: set[str], others: set[str]) -> bool:
        return any(a != b and (series, *sorted((a, b))) not in self._compatible for a in some for b in others)


def _unretracted(case: Case) -> set[str]:
    """The assertions that some source which is not retracted makes. Only these can have rivals."""
    return {
        id for id, claim in case.claims.items() if any(case.sources[q.uri].retraction is None for q in claim.quotes)
    }


def end_replaced(runs: Sequence[VersionRun], rivalry: Rivalry) -> None:
    """End each run that a rival replaces. A successor in the run's own source is preferred."""
    by_source: dict[str, list[VersionRun]] = {}
    for run in runs:
        by_source.setdefault(run.source.uri, []).append(run)
    for own in by_source.values():
        if len(own) > 1:
            successors, versions = _Successors(own, rivalry), _Versions(own, rivalry)
            for old in own:
                successors.replace(old, own_source=True)
                versions.replace(old)
    if len(by_source) > 1:
        successors = _Successors(runs, rivalry)
        for old in runs:
            successors.replace(old, own_source=False)
    if ended := [run for run in runs if run.fills_a_slot and run.span.ending == "ended"]:
        successors = _Successors(runs, rivalry)
        for old in ended:
            successors.follow(old)


def find_disputes(runs: Sequence[VersionRun], rivalry: Rivalry) -> dict[str, tuple[Dispute, ...]]:
    """Each fact's disputes, once all replacing is done. Of too many, those that last longest."""
    if len({run.source.uri for run in runs}) < 2:
        return {}
    # From the latest end to the earliest, a run that has not yet begun can be forgotten for good.
    begun = OrderedDict((run, _reach(run)) for run in sorted(runs, key=_latest_first))
    by_start = sorted(begun.items(), key=lambda item: item[1])
    found: dict[str, dict[str, int]] = {}
    for one, (first, last) in list(begun.items()):
        while by_start and by_start[-1][1][0] > last:
            del begun[by_start.pop()[0]]
        rivals, met = found.setdefault(one.fact, {}), {one.fact}
        for other, (_, other_last) in begun.items():
            if other_last < first or len(met) > MOST_RIVALS:
                break
            if other.fact == one.fact or other.source is one.source:
                continue
            until = min(one.last_held, other.last_held)
            if other.fact in rivals and rivals[other.fact] >= until:
                continue
            if in_dispute(one, other) and rivalry.between(one.fact, other.fact) is not None:
                rivals[other.fact] = until
                met.add(other.fact)
    return {fact: _longest(rivals) for fact, rivals in found.items()}


class _Successors:
    """Runs that may end another by a correction, or by beginning later."""

    def __init__(self, runs: Iterable[VersionRun], rivalry: Rivalry) -> None:
        self._rivalry = rivalry
        credible = [run for run in runs if not run.hedged and not run.reprint]
        self._corrections = sorted(
            (run for run in credible if run.correction),
            key=lambda run: (run.versions.start, run.source.date(run.versions.start) or ""),
        )
        dated = [(_ending(run), run) for run in credible if run.began and rivalry.can_change(run.fact)]
        self._dated = sorted(dated, key=lambda pair: (pair[0], pair[1].versions.start, pair[1].began))
        self._ends = [end for end, _ in self._dated]
        self._next_other = list(range(1, len(dated) + 1))
        """For each of `_dated`, the place of the next run of another fact."""
        for n in reversed(range(len(dated) - 1)):
            if self._dated[n][1].fact == self._dated[n + 1][1].fact:
                self._next_other[n] = self._next_other[n + 1]

    def replace(self, old: VersionRun, *, own_source: bool) -> None:
        for new in self._corrections:
            self._meet(old, new, own_source)
        if not old.began or not self._rivalry.can_change(old.fact):
            return
        day = last_day(old.began).toordinal()
        # Only a run with a time of day can follow another on its own first day.
        n = bisect_left(self._ends, (day - 1, False, old.moment + "\0", ""))
        while n < len(self._dated) and self._ends[n] < old.end:
            new = self._dated[n][1]
            self._meet(old, new, own_source)
            n = self._next_other[n] if new.fact == old.fact else n + 1

    def follow(self, old: VersionRun) -> None:
        """Find the run that may have begun on the stated end of `old`, or on the day after it."""
        end = old.span.end or ""
        n = bisect_left(self._ends, (first_day(end[:4]).toordinal() - 1, False, "", ""))
        while n < len(self._dated) and old.span.ending == "ended" and self._ends[n][0] <= old.span.last:
            new = self._dated[n][1]
            if not clearly_before(new.began, end) and self._rivalry.between(old.fact, new.fact):
                hand_over(old, new)
            n += 1

    def _meet(self, old: VersionRun, new: VersionRun, own_source: bool) -> None:
        wanted = new.versions.start < old.versions.stop if own_source else new.source is not old.source
        if wanted and (changeable := self._rivalry.between(old.fact, new.fact)) is not None:
            supersede(old, new, changeable=changeable)


class _Versions:
    """The runs of one source, any of which may take the place of one that an earlier version stated."""

    def __init__(self, runs: Iterable[VersionRun], rivalry: Rivalry) -> None:
        self._rivalry = rivalry
        self._runs = sorted(runs, key=lambda run: (run.versions.start, run.fact))
        self._starts = [run.versions.start for run in self._runs]
        self._earliest = [FOREVER] * (len(self._runs) + 1)
        """For each run, the earliest day that it or a later one tells of."""
        for n, run in reversed(list(enumerate(self._runs))):
            days = (first_day(when).toordinal() for when in (run.began, run.stated_to) if when)
            self._earliest[n] = min([self._earliest[n + 1], *days])

    def replace(self, old: VersionRun) -> None:
        over = first_day(old.stated_to).toordinal() if old.stated_to else FOREVER
        for n in range(bisect_left(self._starts, old.versions.stop), len(self._runs)):
            new = self._runs[n]
            if over < self._earliest[n]:
                return
            if not periods_apart(old, new) and (changeable := self._rivalry.between(old.fact, new.fact)) is not None:
                supersede(old, new, changeable=changeable)
                return


def _ending(new: VersionRun) -> End:
    """How a run would end if this one replaced it."""
    return first_day(new.began or "").toordinal() - 1, False, new.moment, new.fact


def _reach(run: VersionRun) -> tuple[int, int]:
    """The first and the last day, as ordinals, on which a run could be in dispute."""
    first = min([run.span.first, *(first_day(when).toordinal() for when in (run.began, run.stated_to) if when)])
    return first, min(run.last_held, last_day(run.stated_to).toordinal() if run.stated_to else FOREVER)


def _latest_first(run: VersionRun) -> tuple[int, str, str, int, tuple[str, str]]:
    period = run.stated_from or "", run.stated_to or ""
    return -_reach(run)[1], run.fact, run.source.uri, run.versions.start, period


def _longest(rivals: Mapping[str, int]) -> tuple[Dispute, ...]:
    kept = sorted(rivals, key=lambda rival: (-rivals[rival], rival))[:MOST_RIVALS]
    return tuple(Dispute(rival, rivals[rival]) for rival in sorted(kept))
