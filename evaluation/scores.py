"""The scores, with their weights and targets. Each is from 0 to 1."""

from dataclasses import dataclass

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
