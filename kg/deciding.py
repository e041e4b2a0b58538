"""From evidence to belief. `decide` is pure: it reads no clock, and the order of its input makes no difference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from kg import trust
from kg.belief import Belief, Dispute, Span
from kg.evidence import Case, Claim, History, Quote
from kg.origins import origins
from kg.records import Evidence
from kg.runs import Run, in_dispute, runs_of, supersede


def decide(case: Case) -> dict[str, Belief]:
    """The belief about each claim."""
    rivals = _rivals(case)
    facts = _facts(case, rivals)
    fact_of = {claim.id: fact for fact, claims in facts.items() for claim in claims}
    runs = {
        fact: [] if _retraction(claims) is not None else runs_of(fact, claims, case.sources)
        for fact, claims in facts.items()
    }
    changeable: dict[tuple[str, str], bool] = {}
    for claim, others in rivals.items():
        for rival, changes in others.items():
            pair = fact_of[claim], fact_of[rival]
            changeable[pair] = changeable.get(pair, True) and changes

    # The nearest later version goes first, so that it is named as the replacement.
    rivalries = [(old, new) for a, b in changeable for old, new in product(runs[a], runs[b])]
    for old, new in sorted(rivalries, key=lambda pair: _replacing_order(*pair)):
        supersede(old, new, changeable=changeable[old.fact, new.fact])
    disputes: dict[str, dict[str, int]] = {fact: {} for fact in facts}
    for one, other in rivalries:
        if in_dispute(one, other):
            last = min(one.last_standing, other.last_standing)
            disputes[one.fact][other.fact] = max(last, disputes[one.fact].get(other.fact, last))

    beliefs = {claim: Belief(merged_into=fact) for claim, fact in fact_of.items()}
    return beliefs | {fact: _belief(facts[fact], runs[fact], disputes[fact], case.sources) for fact in facts}


def _replacing_order(old: Run, new: Run) -> tuple[bool, int, str]:
    return old.source.uri != new.source.uri, new.versions.start, new.fact


def _rivals(case: Case) -> dict[str, dict[str, bool]]:
    """Each claim's rivals, and whether their value is one that changes. A wording of retracted sources has none."""
    standing = {
        id for id, claim in case.claims.items() if any(case.sources[q.uri].retraction is None for q in claim.quotes)
    }
    rivals: dict[str, dict[str, bool]] = {claim: {} for claim in case.claims}
    for (a, b), relation in case.relations.items():
        if relation in ("changes", "conflicts") and a in standing and b in standing:
            rivals[a][b] = rivals[b][a] = relation == "changes"
    return rivals


def _facts(case: Case, rivals: Mapping[str, Mapping[str, bool]]) -> dict[str, list[Claim]]:
    """Claims that say the same, under the id of the one that speaks for them. Rivals are never joined."""
    group = {claim: {claim} for claim in case.claims}
    for a, b in sorted(sorted(pair) for pair, relation in case.relations.items() if relation == "same"):
        if group[a] is not group[b] and all(group[b].isdisjoint(rivals[member]) for member in group[a]):
            group[a] |= group[b]
            group.update(dict.fromkeys(group[b], group[a]))
    facts = {}
    for members in {id(members): members for members in group.values()}.values():
        claims = sorted((case.claims[member] for member in members), key=lambda c: _seniority(c, case.sources))
        facts[claims[0].id] = claims
    return facts


def _seniority(claim: Claim, sources: Mapping[str, History]) -> tuple[tuple[bool, bool, str], str]:
    """The earliest wording that a source still stands by speaks for the fact."""
    return min(_quote_order(quote, sources[quote.uri]) for quote in claim.quotes), claim.id


def _quote_order(quote: Quote, source: History) -> tuple[bool, bool, str]:
    first = next(version for version in source.versions if version.id in quote.versions)
    return source.retraction is not None, source.versions[-1].id not in quote.versions, first.published or "9999"


def _retraction(claims: Sequence[Claim]) -> str | None:
    return min((claim.retraction for claim in claims if claim.retraction is not None), default=None)


def _belief(claims: list[Claim], runs: list[Run], disputes: dict[str, int], sources: Mapping[str, History]) -> Belief:
    quotes = [quote for claim in claims for quote in claim.quotes]
    if not runs:
        reason = _retraction(claims) or min(sources[quote.uri].retraction or "" for quote in quotes)
        return Belief(evidence=_evidence(quotes, sources), retraction=reason)
    quotes = [quote for quote in quotes if sources[quote.uri].retraction is None]
    spans = _joined([run.span for run in runs])
    # A value that came back is as sure as its present witnesses make it.
    witnesses = [run for run in runs if run.span.last == spans[-1].last]
    voices = origins({run.source.uri for run in witnesses}, quotes, sources)
    ratings = [max(sources[uri].trust for uri in origin) for origin in voices]
    published = [date for run in witnesses if (date := run.source.versions[run.versions[-1]].published)]
    return Belief(
        spans=spans,
        disputes=tuple(Dispute(*dispute) for dispute in sorted(disputes.items())),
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
        first = next(version for version in sources[uri].versions if any(version.id in q.versions for q in alike))
        shown = alike[0]
        found.append(Evidence(uri, first.title, first.published, shown.page, text, shown.section, shown.passage))
    return tuple(found)
