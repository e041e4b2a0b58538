"""Views of current belief. They are derived, so they may be rewritten: the history is in the `Belief` records.

Each fact carries what retrieval filters on; `SUPERSEDED_BY` and `DISPUTED_BY` join facts for Neo4j Browser; and
`RELATES_TO` joins entities in Graphiti's format.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from kg import graphiti
from kg.belief.beliefs import FOREVER, Belief, Span
from kg.belief.sweeps import MOST_RIVALS
from kg.graph import Graph, Row, Transaction

LATEST = "head(COLLECT { MATCH (b)-[:OF]->(f) RETURN b ORDER BY b.recorded_at DESC LIMIT 1 })"
"""The present `Belief` record of the fact `f`."""

EDGE_PARTS = f"""f.id AS id, f.text AS text, f.attribute AS attribute, f.recorded_at AS recorded,
    {LATEST}.recorded_at AS decided,
    COLLECT {{ MATCH (f)-[a:ABOUT]->(e) RETURN e.uuid ORDER BY a.position LIMIT 2 }} AS ends"""
"""What `edge` needs to know of the fact `f`."""


def standing(belief: Belief) -> str:
    """Like a status, but true on any day: an end date may lie ahead, so compare `last_day` with the day."""
    if belief.merged_into:
        return "merged"
    if not belief.spans:
        return belief.status(FOREVER)
    return "disputed" if belief.status(FOREVER) == "disputed" else belief.spans[-1].ending or "current"


def present(reader: Graph | Transaction, ids: Iterable[str]) -> dict[str, Belief]:
    """The present beliefs about these facts, and about those that they were merged into."""
    cypher = f"UNWIND $ids AS id MATCH (f:Fact {{uuid: $prefix + id}}) RETURN id, {LATEST}.body AS body"
    beliefs: dict[str, Belief] = {}
    wanted = set(ids)
    while wanted:
        found = {row["id"]: Belief.loads(row["body"]) for row in reader.read(cypher, ids=list(wanted)) if row["body"]}
        beliefs |= found
        wanted = {belief.merged_into for belief in found.values() if belief.merged_into} - beliefs.keys()
    return beliefs


def refresh(tx: Transaction, beliefs: Mapping[str, Belief], related: Mapping[str, Belief]) -> None:
    """Rewrite the views of these facts. `related` holds the beliefs of the facts that they were merged into."""
    if not beliefs:
        return
    tx.run(
        """UNWIND $ids AS id MATCH ()-[e:RELATES_TO {uuid: $prefix + id}]->() DELETE e""",
        ids=list(beliefs),
    )
    facts = tx.read(
        """UNWIND $rows AS row MATCH (f:Fact {uuid: $prefix + row.id}) SET f += row.fields
        WITH f, row
        CALL (f) { MATCH (f)-[old:SUPERSEDED_BY|DISPUTED_BY]->() DELETE old }
        CALL (f, row) {
            UNWIND row.successors AS id MATCH (o:Fact {uuid: $prefix + id}) CREATE (f)-[:SUPERSEDED_BY]->(o) }
        CALL (f, row) { UNWIND row.rivals AS id MATCH (o:Fact {uuid: $prefix + id}) CREATE (f)-[:DISPUTED_BY]->(o) }
        WITH f, row WHERE row.shown RETURN f.embedding AS vector, """
        + EDGE_PARTS,
        rows=[of_fact(id, belief, related[belief.merged_into or id]) for id, belief in beliefs.items()],
    )
    edges = [edge(tx.graph.prefix, fact, beliefs[fact["id"]]) | {"fact_embedding": fact["vector"]} for fact in facts]
    graphiti.save(tx, relations=edges)


def of_fact(id: str, belief: Belief, speaker: Belief) -> Row:
    """What a fact's node shows, and the facts that it is joined to."""
    return {
        "id": id,
        "shown": not belief.merged_into,
        "successors": sorted({span.by for span in belief.spans if span.by}),
        "rivals": [dispute.rival for dispute in belief.disputes if dispute.last == FOREVER][:MOST_RIVALS],
        "fields": {
            "standing": standing(belief),
            "first_day": min((span.first for span in speaker.spans), default=FOREVER),
            "last_day": max((span.last for span in speaker.spans), default=-1),
            "origins": belief.origins,
            "affirmed": belief.affirmed,
        },
    }


def edge(prefix: str, fact: Row, belief: Belief) -> Row:
    """Graphiti's record of a fact. It has room for one interval, so it shows the last."""
    now = datetime.fromisoformat(fact["decided"])
    span = belief.spans[-1] if belief.spans else Span(ending="withdrawn")
    # An end that the text itself gives is not a change of mind, so it expires nothing.
    expired = span.ending in ("superseded", "withdrawn")
    ends = datetime.fromordinal(span.last + 1).replace(tzinfo=UTC) if 0 < span.last < FOREVER else None
    return {
        "uuid": prefix + fact["id"],
        "source_node_uuid": fact["ends"][0],
        "target_node_uuid": fact["ends"][-1],
        "name": re.sub(r"\W+", "_", fact["attribute"]).strip("_").upper() or "STATES",
        "fact": fact["text"],
        "episodes": list(dict.fromkeys(prefix + evidence.passage for evidence in belief.evidence)),
        "created_at": datetime.fromisoformat(fact["recorded"]),
        "valid_at": graphiti.midnight(span.start),
        "invalid_at": ends or (now if expired else None),
        "expired_at": now if expired else None,
        "attributes": {"standing": standing(belief), "confidence": belief.confidence},
    }
