"""Constraints, indexes and the numbered migrations between format versions."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kg.graph import Graph

FORMAT = 2

TRAIL_LABELS = ("Question", "Round", "Search", "Action", "Hypothesis", "Lesson", "Call", "Report", "Experiment")
_RECORDS = ("Source", "Version", "Episodic", "Entity", "Alias", "Slot", "Fact", "Belief", "Retraction", "Session")
LABELS = (*_RECORDS, *TRAIL_LABELS)

# Constraints come first: Graphiti's own plain indexes on `uuid` would block them.
_SHARED = {
    "knowhen_graph": "CONSTRAINT {} IF NOT EXISTS FOR (n:Graph) REQUIRE n.name IS UNIQUE",
    **{
        f"knowhen_{label.lower()}_uuid": f"CONSTRAINT {{}} IF NOT EXISTS FOR (n:{label}) REQUIRE n.uuid IS UNIQUE"
        for label in LABELS
    },
    "knowhen_fact_subject": "INDEX {} IF NOT EXISTS FOR (n:Fact) ON (n.subject_key)",
    "knowhen_fact_standing": "INDEX {} IF NOT EXISTS FOR (n:Fact) ON (n.group_id, n.standing)",
    "knowhen_fact_first_day": "INDEX {} IF NOT EXISTS FOR (n:Fact) ON (n.group_id, n.first_day)",
    "knowhen_fact_recorded": "INDEX {} IF NOT EXISTS FOR (n:Fact) ON (n.group_id, n.recorded_at)",
    "knowhen_fact_stale": "INDEX {} IF NOT EXISTS FOR (n:Fact) ON (n.group_id, n.standing, n.changeable, n.affirmed)",
    "knowhen_alias_recorded": "INDEX {} IF NOT EXISTS FOR (n:Alias) ON (n.group_id, n.recorded_at)",
    "knowhen_call_key": "INDEX {} IF NOT EXISTS FOR (n:Call) ON (n.key)",
    "knowhen_source_designation": "INDEX {} IF NOT EXISTS FOR (n:Source) ON (n.designation_key)",
    "knowhen_entity_mentions": "INDEX {} IF NOT EXISTS FOR (n:Entity) ON (n.group_id, n.mentions)",
    "knowhen_belief_recorded": "INDEX {} IF NOT EXISTS FOR (n:Belief) ON (n.group_id, n.recorded_at)",
    # Stock Graphiti looks these up by name.
    "relation_uuid": "INDEX {} IF NOT EXISTS FOR ()-[e:RELATES_TO]-() ON (e.uuid)",
    "episode_content": "FULLTEXT INDEX {} IF NOT EXISTS FOR (e:Episodic) "
    "ON EACH [e.content, e.source, e.source_description, e.group_id]",
    "node_name_and_summary": "FULLTEXT INDEX {} IF NOT EXISTS FOR (n:Entity) ON EACH [n.name, n.summary, n.group_id]",
    "community_name": "FULLTEXT INDEX {} IF NOT EXISTS FOR (n:Community) ON EACH [n.name, n.group_id]",
    "edge_name_and_fact": "FULLTEXT INDEX {} IF NOT EXISTS FOR ()-[e:RELATES_TO]-() "
    "ON EACH [e.name, e.fact, e.group_id]",
}


def _own_indexes(graph: "Graph") -> dict[str, str]:
    """The statements that make a graph's search indexes, by name.

    Index procedures take no filter, so a shared index would lose hits to other graphs.
    """
    indexes = {}
    for label, fields in (
        (graph.fact_label, "n.text, n.grams"),
        (graph.passage_label, "n.content, n.heading, n.grams"),
    ):
        indexes[f"{label}_text"] = (
            f"FULLTEXT INDEX {{}} IF NOT EXISTS FOR (n:{label}) ON EACH [{fields}] "
            "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}"
        )
        indexes[f"{label}_vector"] = (
            f"VECTOR INDEX {{}} IF NOT EXISTS FOR (n:{label}) ON n.embedding "
            "OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine'}}"
        )
    return indexes


def create_indexes(graph: "Graph") -> None:
    present = {row["name"] for row in graph.read("SHOW INDEXES YIELD name")}
    wanted = _SHARED | _own_indexes(graph)
    graph.change_schema(
        ["CREATE " + rule.replace("{}", name, 1) for name, rule in wanted.items() if name not in present]
    )
    graph.read("CALL db.awaitIndexes(600)")


def drop_indexes(graph: "Graph") -> None:
    graph.change_schema([f"DROP INDEX {name} IF EXISTS" for name in _own_indexes(graph)])


def drop_vector_indexes(graph: "Graph") -> None:
    graph.change_schema([f"DROP INDEX {name} IF EXISTS" for name in _own_indexes(graph) if name.endswith("_vector")])


MIGRATIONS: dict[int, Callable[["Graph"], None]] = {1: create_indexes, 2: create_indexes}
"""The step that brings a graph up to each format. A kill may cut one short, so each must be safe to run again."""
