"""Answers and verdicts from facts, and the check that a claim follows from its quotes."""
