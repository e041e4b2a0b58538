"""RACE and FACT scores of a report, computed from the graph."""

from evaluation.race import EXCELLENT, GOOD, MINIMUM, TARGETS, WEIGHTS, FactScores, RaceScores, Scores, score

__all__ = ["EXCELLENT", "GOOD", "MINIMUM", "TARGETS", "WEIGHTS", "FactScores", "RaceScores", "Scores", "score"]
