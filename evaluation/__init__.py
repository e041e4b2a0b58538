"""RACE and FACT scores of a report, computed from the graph."""

from evaluation.race import score
from evaluation.scores import EXCELLENT, GOOD, MINIMUM, TARGETS, WEIGHTS, FactScores, RaceScores, Scores

__all__ = ["EXCELLENT", "GOOD", "MINIMUM", "TARGETS", "WEIGHTS", "FactScores", "RaceScores", "Scores", "score"]
