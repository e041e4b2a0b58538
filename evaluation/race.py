"""A report's scores, each from 0 to 1, worked out from the graph as it stood when the report was written."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from evaluation import topics
from evaluation.citations import Backing
from evaluation.claims import claims_of
from evaluation.coverage import Coverage
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.journal import Journal
from kg.records import Fact
from kg.store import facts, works
from kg.store.entities import Embed
from kg.store.facts import why_past
from kg.store.slot_states import of_session
from kg.store.works import Provenance
from kg.text.dates import first_day, last_day
from kg.trail import Report

WEIGHTS = {"relevance": 0.25, "accuracy": 0.30, "completeness": 0.25, "evidence": 0.20}
MINIMUM, GOOD, EXCELLENT = 0.7, 0.8, 0.9
TARGETS = {"citation_accuracy": 0.9, "source_diversity": 0.5, "recency": 0.6, "authority": 0.7}

_GRADES = ((EXCELLENT, "excellent"), (GOOD, "good"), (MINIMUM, "acceptable"), (0, "below the minimum"))


@dataclass(frozen=True)
class RaceScores:
    """How good the report is as an answer."""

    relevance: float
    accuracy: float
    completeness: float
    evidence: float
    overall: float

    @classmethod
    def of(cls, **dimensions: float) -> "RaceScores":
        """However well it is cited, a report that answers half of what was asked is no more than acceptable."""
        weighted = sum(weight * dimensions[name] for name, weight in WEIGHTS.items())
        overall = min(weighted, (1 + dimensions["completeness"]) / 2)
        return cls(**{name: round(value, 3) for name, value in dimensions.items()}, overall=round(overall, 3))


@dataclass(frozen=True)
class FactScores:
    """How good its citations and sources are."""

    citation_accuracy: float
    source_diversity: float
    recency: float
    authority: float


@dataclass(frozen=True)
class Scores:
    race: RaceScores
    fact: FactScores
    grade: str
    """`race.overall` in words."""
    weakest: str
    """The name of the lowest RACE dimension."""

    @classmethod
    def of(cls, race: RaceScores, fact: FactScores) -> "Scores":
        grade = next(word for least, word in _GRADES if race.overall >= least)
        # A tie goes to completeness, which more research can always mend.
        weakest = min(WEIGHTS, key=lambda name: (getattr(race, name), name != "completeness"))
        return cls(race, fact, grade, weakest)


_RECENT_DAYS = 730


def score(graph: Graph, report: Report, embed: Embed) -> Scores:
    """A report that claims nothing scores 0 throughout."""
    when = When(report.as_of, report.known_at)
    cited = {id: one.fact(when) for id, one in facts.held(graph, report.draft.cited(), when).items()}
    retired = [id for id in cited if why_past([id], cited, when)]
    related = cited | (facts.with_relatives(graph, retired, when) if retired else {})
    sources = works.provenance(graph, (e.uri for fact in cited.values() for e in fact.evidence), report.known_at)
    claims = claims_of(report)
    judged = list(map(Backing(cited, sources, checked=bool(report.checked)).judge, claims))
    near = dict(zip(claims, topics.nearness(graph, report, claims, cited, embed), strict=True))
    coverage = Coverage(report, near, cited, of_session(Journal(graph, report.session), report.brief, when))
    stale = {claim for claim in claims if not claim.historical and why_past(claim.sentence.facts, related, when)}
    credits = [0 if claim in stale else one.credit for claim, one in zip(claims, judged, strict=True)]
    citations = [id for claim in claims for id in dict.fromkeys(claim.sentence.facts)]
    race = RaceScores.of(
        relevance=_mean(map(coverage.relevance, claims)),
        accuracy=_mean(credits),
        completeness=coverage.completeness([claim for claim, credit in zip(claims, credits, strict=True) if credit]),
        evidence=_mean(any(id in cited for id in claim.sentence.facts) for claim in claims),
    )
    fact = FactScores(
        citation_accuracy=round(sum(one.right_citations for one in judged) / max(len(citations), 1), 3),
        source_diversity=round(_diversity([cited[id] for id in citations if id in cited], sources), 3),
        recency=round(_mean(_is_recent(source, when.day) for source in sources.values()), 3),
        authority=round(_mean(source.trust for source in sources.values()), 3),
    )
    return Scores.of(race, fact)


def _diversity(citations: Sequence[Fact], sources: Mapping[str, Provenance]) -> float:
    """The chance that two citations drawn at random are of different origins."""
    uses = Counter(origin for fact in citations for origin in {sources[e.uri].origin for e in fact.evidence})
    return 1 - sum((count / uses.total()) ** 2 for count in uses.values()) if uses else 0.0


def _is_recent(source: Provenance, day: int) -> bool:
    """Whether a version dates from within two years of the day. An undated source is not known to be recent."""
    return any(
        first_day(date).toordinal() - _RECENT_DAYS <= day <= last_day(date).toordinal() + _RECENT_DAYS
        for date in source.published
    )


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0])
