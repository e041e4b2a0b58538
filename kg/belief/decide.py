"""From evidence to belief. `decide` is pure: it reads no clock, and the order of its input makes no difference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kg.belief import trust
from kg.belief.beliefs import Assertion, Belief, Case, Dispute, History, Quote, Span
from kg.belief.rivalry import Rivalry, end_replaced, find_disputes, linked_rivals
from kg.belief.runs import VersionRun, runs_of
from kg.belief.trust import Voices
from kg.records import Evidence


def decide(case: Case) -> dict[str, Belief]:
    """The belief about each claim."""
    facts = _facts(case)
    rivalry, voices = Rivalry(case, facts), Voices(case.sources)
    runs = {
        fact: [] if _retraction(claims) is not None else runs_of(fact, claims, case.sources, voices)
        for fact, claims in facts.items()
    }
    disputes: dict[str, tuple[Dispute, ...]] = {}
    for contest in rivalry.contests():
        rival_runs = [run for fact in sorted(contest) for run in runs[fact]]
        end_replaced(rival_runs, rivalry)
        disputes |= find_disputes(rival_runs, rivalry)

    beliefs = {claim.id: Belief(merged_into=fact) for fact, claims in facts.items() for claim in claims}
    return beliefs | {
        fact: _belief(claims, runs[fact], disputes.get(fact, ()), case.sources, voices)
        for fact, claims in facts.items()
    }


def _facts(case: Case) -> dict[str, list[Assertion]]:
    """Group the assertions that say the same, each group under the id of its senior one. Rivals are never joined."""
    group = {claim: {claim} for claim in case.claims}
    rivals: dict[str, set[str]] = {}
    for a, b in linked_rivals(case):
        rivals.setdefault(a, set()).add(b)
        rivals.setdefault(b, set()).add(a)
    for pair in sorted(sorted(pair) for pair, link in case.relations.items() if link == "same"):
        small, large = sorted((group.setdefault(id, {id}) for id in pair), key=len)
        if small is not large and all(large.isdisjoint(rivals.get(member, ())) for member in small):
            large |= small
            group.update(dict.fromkeys(small, large))
    facts = {}
    for members in {id(members): members for members in group.values()}.values():
        present = (case.claims[member] for member in members if member in case.claims)
        if claims := sorted(present, key=lambda claim: _seniority(claim, case.sources)):
            facts[claims[0].id] = claims
    return facts


def _seniority(claim: Assertion, sources: Mapping[str, History]) -> tuple[tuple[bool, bool, str], str]:
    """A sort key that puts first the earliest wording that a source still gives. The fact is shown in that wording."""
    return min(_quote_order(quote, sources[quote.uri]) for quote in claim.quotes), claim.id


def _quote_order(quote: Quote, source: History) -> tuple[bool, bool, str]:
    first = source.versions[source.indexes(quote.versions)[0]]
    return source.retraction is not None, source.versions[-1].id not in quote.versions, first.published or "9999"


def _retraction(claims: Sequence[Assertion]) -> str | None:
    return min((claim.retraction for claim in claims if claim.retraction is not None), default=None)


def _belief(
    claims: list[Assertion],
    runs: list[VersionRun],
    disputes: tuple[Dispute, ...],
    sources: Mapping[str, History],
    voices: Voices,
) -> Belief:
    quotes = [quote for claim in claims for quote in claim.quotes]
    if not runs:
        reason = _retraction(claims) or min(sources[quote.uri].retraction or "" for quote in quotes)
        return Belief(evidence=_evidence(quotes, sources), retraction=reason)
    quotes = [quote for quote in quotes if sources[quote.uri].retraction is None]
    spans = _joined([run.span for run in runs])
    # A value that came back is as sure as its present witnesses make it.
    witnesses = [run for run in runs if run.span.last == spans[-1].last]
    origins = voices.of({run.source.uri for run in witnesses}, quotes)
    ratings = [max(sources[uri].trust for uri in origin) for origin in origins]
    published = [date for run in witnesses if (date := run.written or run.source.versions[run.versions[-1]].published)]
    return Belief(
        spans=spans,
        disputes=disputes,
        evidence=_evidence(quotes, sources),
        origins=len(ratings),
        confidence=trust.confidence(ratings),
        tag=trust.tag(ratings, hedged=all(run.hedged for run in witnesses)),
        affirmed=max(published, default=None),
    )


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    """Overlapping intervals as one. A value that returned on the day it was replaced still has two."""
    joined: list[Span] = []
    for span in sorted(spans, key=_span_order):
        last = joined[-1] if joined else None
        if last is None or span.first > max(last.last + (last.by is None), last.first):
            joined.append(span)
        else:
            # An unknown start gives way to a known one that lies inside its interval.
            start = last.start or (span.start if span.first <= last.last else None)
            joined[-1] = replace(max(last, span, key=lambda one: (one.last, one.by is not None)), start=start)
    return tuple(sorted(joined, key=lambda span: span.last))


def _span_order(span: Span) -> tuple[int, int, bool, tuple[str, ...]]:
    names = (span.by, span.start, span.end, span.ending)
    return span.first, span.last, span.by is None, tuple(name or "" for name in names)


def _evidence(quotes: list[Quote], sources: Mapping[str, History]) -> tuple[Evidence, ...]:
    """Each quote once for each source, with the first version that had it; those still standing come first."""
    places: dict[tuple[str, str], list[Quote]] = {}
    for quote in sorted(quotes, key=lambda q: (_quote_order(q, sources[q.uri]), q.uri, q.text, q.passage)):
        places.setdefault((quote.uri, quote.text), []).append(quote)
    found = []
    for (uri, text), alike in places.items():
        first = sources[uri].versions[sources[uri].indexes(id for quote in alike for id in quote.versions)[0]]
        shown = alike[0]
        published = shown.date or first.published
        found.append(Evidence(uri, first.title, published, shown.page, text, shown.section, shown.passage))
    return tuple(found)
