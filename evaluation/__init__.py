"""RACE and FACT scores of a report, computed from the graph."""
