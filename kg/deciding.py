"""From evidence to belief. `decide` is pure: it reads no clock, and the order of its input makes no difference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from kg import trust
from kg.belief import Belief, Dispute, Span
from kg.dates import first_day
from kg.evidence import Case, Claim, History, Quote, partition
from kg.names import words
from kg.records import Evidence
from kg.runs import Run, in_dispute, runs_of, supersede

_COPIED_WORDS = 20
"""Two sources do not write this many words alike by chance."""


def decide(case: Case) -> dict[str, Belief]:
    """The belief about each claim."""
    facts = _facts(case)
    fact_of = {claim.id: fact for fact, claims in facts.items() for claim in claims}
    runs = {
        fact: [] if _retraction(claims) is not None else runs_of(fact, claims, case.sources)
        for fact, claims in facts.items()
    }
    changeable: dict[tuple[str, str], bool] = {}
    for (a, b), relation in case.relations.items():
        if relation in ("changes", "conflicts"):
            for pair in ((fact_of[a], fact_of[b]), (fact_of[b], fact_of[a])):
                changeable[pair] = changeable.get(pair, True) and relation == "changes"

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


def _facts(case: Case) -> dict[str, list[Claim]]:
    """Claims that say the same, under the id of the one that speaks for them. Rivals are never joined."""
    rivals: dict[str, set[str]] = {claim: set() for claim in case.claims}
    for (a, b), relation in case.relations.items():
        if relation in ("changes", "conflicts"):
            rivals[a].add(b)
            rivals[b].add(a)
    group = {claim: {claim} for claim in case.claims}
    for a, b in sorted(sorted(pair) for pair, relation in case.relations.items() if relation == "same"):
        if group[a] is not group[b] and not any(rivals[member] & group[b] for member in group[a]):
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
    origins = _origins({run.source.uri for run in witnesses}, quotes, sources)
    published = [date for run in witnesses if (date := run.source.versions[run.versions[-1]].published)]
    return Belief(
        spans=spans,
        disputes=tuple(Dispute(*dispute) for dispute in sorted(disputes.items())),
        evidence=_evidence(quotes, sources),
        origins=len(origins),
        confidence=trust.confidence(origins),
        tag=trust.tag(origins, hedged=all(run.hedged for run in witnesses)),
        affirmed=max(published, key=lambda date: (first_day(date), date), default=None),
    )


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    """Overlapping intervals as one. An unknown start gives way to a known one."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda s: (s.first, s.last, s.start or "", s.by is None, s.by or "", s.end or "")):
        if not joined or span.first > joined[-1].last + 1:
            joined.append(span)
        else:
            longer = span if span.last > joined[-1].last else joined[-1]
            joined[-1] = replace(longer, start=joined[-1].start or span.start)
    return tuple(sorted(joined, key=lambda span: span.last))


def _origins(uris: set[str], quotes: list[Quote], sources: Mapping[str, History]) -> list[float]:
    """The trust of each independent origin among these sources."""
    keyed = [(uri, version.origin_keys) for uri in uris for version in sources[uri].versions]
    for quote in quotes:
        if quote.uri in uris and len(wording := words(quote.text)) >= _COPIED_WORDS:
            keyed.append((quote.uri, (" ".join(wording),)))
    return [max(sources[uri].trust for uri in origin) for origin in partition(keyed)]


def _evidence(quotes: list[Quote], sources: Mapping[str, History]) -> tuple[Evidence, ...]:
    """Each quote once for each source, with the first version that had it; those still standing come first."""
    found: dict[tuple[str, str], Evidence] = {}
    for quote in sorted(quotes, key=lambda q: (_quote_order(q, sources[q.uri]), q.uri, q.text, q.passage)):
        versions = {v for other in quotes if (other.uri, other.text) == (quote.uri, quote.text) for v in other.versions}
        first = next(version for version in sources[quote.uri].versions if version.id in versions)
        evidence = Evidence(
            quote.uri, first.title, first.published, quote.page, quote.text, quote.section, quote.passage
        )
        found.setdefault((quote.uri, quote.text), evidence)
    return tuple(found.values())
