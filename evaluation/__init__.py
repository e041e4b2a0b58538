"""RACE and FACT scores of a report, computed from the graph."""

from evaluation.scores import EXCELLENT, GOOD, MINIMUM, TARGETS, WEIGHTS, FactScores, RaceScores, Scores
from evaluation.scoring import score

__all__ = ["EXCELLENT", "GOOD", "MINIMUM", "TARGETS", "WEIGHTS", "FactScores", "RaceScores", "Scores", "score"]
