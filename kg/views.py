"""Views of current belief. They are derived, so they may be rewritten: the history is in the `Belief` records.

Each fact carries what retrieval filters on; `SUPERSEDED_BY` and `DISPUTED_BY` join facts for Neo4j Browser; and
`RELATES_TO` joins entities in Graphiti's format.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from kg import graphiti
from kg.belief import FOREVER, Belief, Span
from kg.graph import Row, Transaction


def standing(belief: Belief) -> str:
    """Like a status, but true on any day: an end date may lie ahead, so compare `last_day` with the day."""
    if belief.merged_into:
        return "merged"
    if not belief.spans:
        return "retracted"
    return "disputed" if belief.status(FOREVER) == "disputed" else belief.spans[-1].ending or "current"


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
        WITH f, row WHERE row.shown
        RETURN f.id AS id, f.text AS text, f.attribute AS attribute, f.embedding AS vector, f.recorded_at AS recorded,
            COLLECT { MATCH (f)-[a:ABOUT]->(e) RETURN e.uuid ORDER BY a.position LIMIT 2 } AS ends""",
        rows=[_row(id, belief, related[belief.merged_into or id]) for id, belief in beliefs.items()],
    )
    graphiti.save(tx, relations=[_relation(tx, fact, beliefs[fact["id"]]) for fact in facts])


def _row(id: str, belief: Belief, speaker: Belief) -> Row:
    return {
        "id": id,
        "shown": not belief.merged_into,
        "successors": sorted({span.by for span in belief.spans if span.by}),
        "rivals": [dispute.rival for dispute in belief.disputes if dispute.last == FOREVER],
        "fields": {
            "standing": standing(belief),
            "first_day": min((span.first for span in speaker.spans), default=FOREVER),
            "last_day": max((span.last for span in speaker.spans), default=-1),
            "origins": belief.origins,
            "affirmed": belief.affirmed,
        },
    }


def _relation(tx: Transaction, fact: Row, belief: Belief) -> Row:
    now = datetime.fromisoformat(tx.now)
    span = belief.spans[-1] if belief.spans else Span(ending="withdrawn")
    # An end that the text itself gives is not a change of mind, so it expires nothing.
    expired = span.ending in ("superseded", "withdrawn")
    ends = datetime.fromordinal(span.last + 1).replace(tzinfo=UTC) if 0 < span.last < FOREVER else None
    return {
        "uuid": tx.graph.prefix + fact["id"],
        "source_node_uuid": fact["ends"][0],
        "target_node_uuid": fact["ends"][-1],
        "name": re.sub(r"\W+", "_", fact["attribute"]).strip("_").upper() or "STATES",
        "fact": fact["text"],
        "fact_embedding": fact["vector"],
        "episodes": [tx.graph.prefix + evidence.passage for evidence in belief.evidence],
        "created_at": datetime.fromisoformat(fact["recorded"]),
        "valid_at": graphiti.midnight(span.start),
        "invalid_at": ends or (now if expired else None),
        "expired_at": now if expired else None,
        "attributes": {"standing": standing(belief), "confidence": belief.confidence},
    }
