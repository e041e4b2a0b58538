"""Settling: load the evidence of the facts that something touched, decide, and store the beliefs that changed.

Beliefs are only appended. The views of the present ones are derived, so they are rewritten: each fact carries what
retrieval filters on, `SUPERSEDED_BY` and `DISPUTED_BY` join facts for Neo4j Browser, and `RELATES_TO` joins entities
in Graphiti's format.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from kg import graphiti
from kg.belief.beliefs import (
    FOREVER,
    GONE,
    Assertion,
    Belief,
    Case,
    History,
    Link,
    Quote,
    Span,
    Version,
    When,
    explain_change,
)
from kg.belief.decide import decide
from kg.belief.rivalry import MOST_RIVALS
from kg.errors import NotFoundError
from kg.graph import Graph, Row, Transaction
from kg.records import Excerpt
from kg.store.sources import IS_GONE, UNSETTLE_FACTS_OF_SOURCE, source_id
from kg.store.statements import STATEMENT, from_row
from kg.text.words import digest

_SETTLED_AT_ONCE = 500
_CONTEXT = 300

SET_ASIDE = "Beside its slot's other values, it answers some other question."
"""Why a value is retracted when none of its quotes counts. A later judgement may bring it back."""

AWAITS_EVIDENCE = """(f:Uncompared OR EXISTS { (f)-[:QUOTES]->()<-[:HAS_PASSAGE]-(:Revised) }
    OR EXISTS { (f)-[:FILLS]->({judged: ''}) })"""
"""Deciding such a fact now would record a belief that the work in hand is about to overturn."""

_BACKLOG = """MATCH (f:Uncompared {group_id: $graph}) RETURN f.id AS id
    UNION MATCH (f:Unsettled {group_id: $graph}) RETURN f.id AS id"""

LATEST = "head(COLLECT { MATCH (b)-[:OF]->(f) RETURN b ORDER BY b.recorded_at DESC LIMIT 1 })"
"""The present `Belief` record of the fact `f`."""

EDGE_PARTS = f"""f.id AS id, f.text AS text, f.attribute AS attribute, f.recorded_at AS recorded,
    {LATEST}.recorded_at AS decided,
    COLLECT {{ MATCH (f)-[a:ABOUT]->(e) RETURN e.uuid ORDER BY a.position LIMIT 2 }} AS ends"""
"""What `edge` needs to know of the fact `f`."""


def settle(graph: Graph, only: Sequence[str] | None = None, advance: Callable[[int], None] = lambda _: None) -> None:
    """Decide the facts marked `Unsettled`, and store their beliefs: all, or `only` these and their relatives."""
    each = "MATCH (f:Unsettled {group_id: $graph})"
    some = "UNWIND $ids AS wanted MATCH (f:Fact:Unsettled {uuid: $prefix + wanted})"
    waiting = f"{each if only is None else some} WHERE NOT {AWAITS_EVIDENCE} RETURN f.id AS id LIMIT $limit"
    while graph.read(waiting, ids=only, limit=1):
        with graph.write() as tx:
            ids = [row["id"] for row in tx.read(waiting, ids=only, limit=_SETTLED_AT_ONCE)]
            settle_now(tx, ids)
        advance(len(ids))


def settle_now(tx: Transaction, ids: Collection[str]) -> None:
    """Decide these facts and all that they are related to."""
    case, held = load_case(tx, ids)
    decided = decide(case)
    changed = {id: belief for id, belief in decided.items() if belief != held.get(id)}
    _append(tx, changed, held)
    refresh_views(tx, {id: b for id, b in decided.items() if id in changed or b.merged_into in changed}, decided)
    tx.run("UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Unsettled", ids=list(decided))


def retract_source(graph: Graph, uri: str, reason: str) -> None:
    """Record that nothing may rest on this source, in any version, now or when it is met again."""
    _retract(graph, "Source", source_id(uri), reason, UNSETTLE_FACTS_OF_SOURCE)


def retract_fact(graph: Graph, id: str, reason: str) -> None:
    _retract(graph, "Fact", id, reason, " SET s:Unsettled")


def load_case(
    reader: Graph | Transaction, ids: Collection[str], known_at: str | None = None
) -> tuple[Case, dict[str, Belief]]:
    """The evidence of these facts and of all that they are related to, with the beliefs held about them.

    With `known_at`, only what was recorded by then; comparisons and trust are always today's.
    """
    claims: dict[str, Assertion] = {}
    held: dict[str, Belief] = {}
    relations: dict[tuple[str, str], Link] = {}
    frontier = set(ids)
    while frontier:
        rows = reader.read(
            f"""UNWIND $ids AS id MATCH (f:Fact {{uuid: $prefix + id}})
            RETURN f {STATEMENT} AS f,
                [(f)-[q:QUOTES]->(p) WHERE q.recorded_at <= $known_at
                    | p {{.id, .uri, .page, .section, .date, .content, start: q.start, end: q.end, marks: q.marks,
                    versions: [(v)-[:CONTAINS]->(p) | v.id]}}] AS quotes,
                [(f)-[c:COMPARED]-(other) | [other.id, c.relation]] AS related,
                head([(f)-[l:FILLS]->() | l.passages]) AS counted,
                [(r)-[:RETRACTS]->(f) WHERE r.recorded_at <= $known_at | r.reason] AS retractions,
                head(COLLECT {{ MATCH (b)-[:OF]->(f) WHERE b.recorded_at <= $known_at
                    RETURN b ORDER BY b.recorded_at DESC LIMIT 1 }}).body AS belief""",
            ids=list(frontier),
            known_at=known_at or "9",
        )
        for row in rows:
            id = row["f"]["id"]
            quotes = tuple(map(_quote, row["quotes"]))
            counted = tuple(one for one in quotes if row["counted"] is None or one.passage in row["counted"])
            reason = min(row["retractions"], default=None if counted or not quotes else SET_ASIDE)
            claims[id] = Assertion(id, from_row(row["f"]), counted or quotes, reason)
            relations |= {(min(id, other), max(id, other)): relation for other, relation in row["related"]}
            if row["belief"]:
                held[id] = Belief.loads(row["belief"])
        frontier = {other for row in rows for other, _ in row["related"]} - claims.keys()
    uris = {quote.uri for claim in claims.values() for quote in claim.quotes}
    sources = histories(reader, uris, known_at)
    for id, claim in claims.items():  # A value with no source left goes as they did, and not as set aside.
        if claim.retraction == SET_ASIDE and all(sources[one.uri].retraction is not None for one in claim.quotes):
            claims[id] = replace(claim, retraction=None)
    return Case(claims, sources, relations), held


def quote_of(excerpt: Excerpt, start: int, end: int, versions: Collection[str]) -> Quote:
    passage = excerpt.passage
    place = {"id": excerpt.id, "uri": excerpt.uri, "page": passage.page, "section": passage.section}
    return _quote(place | {"content": passage.text, "start": start, "end": end, "versions": versions})


def _quote(row: Row) -> Quote:
    content, start, end = row["content"], row["start"], row["end"]
    place = row["id"], row["page"], tuple(row["section"])
    around = content[max(start - _CONTEXT, 0) : start], content[end : end + _CONTEXT]
    told = row.get("date"), tuple(row.get("marks") or ())
    return Quote(content[start:end], row["uri"], frozenset(row["versions"]), *place, *around, *told)


def histories(reader: Graph | Transaction, uris: Collection[str], known_at: str | None) -> dict[str, History]:
    rows = reader.read(
        """UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id})
        RETURN s.uri AS uri, s.trust AS trust, """
        + f"{IS_GONE} AS gone,"
        + """
            [(r)-[:RETRACTS]->(s) WHERE r.recorded_at <= $known_at | r.reason] AS retractions,
            [(s)-[:HAS_VERSION]->(v) WHERE v.fetched <= $known_at
                | v {.id, .number, .published, .fetched, .title, .origin_keys, .published_at}] AS versions""",
        ids=[source_id(uri) for uri in uris],
        known_at=known_at or "9",
    )
    return {
        row["uri"]: History(row["uri"], row["trust"], _in_order(row["versions"]), reason)
        for row in rows
        for reason in [min(row["retractions"], default=GONE if row["gone"] else None)]
    }


def _in_order(rows: Sequence[Row]) -> tuple[Version, ...]:
    versions = (replace(Version(**row), origin_keys=tuple(row["origin_keys"])) for row in rows)
    return tuple(sorted(versions, key=lambda version: version.order))


def _append(tx: Transaction, changed: Mapping[str, Belief], held: Mapping[str, Belief]) -> None:
    rows = []
    for id, belief in changed.items():
        reason, cause = explain_change(held.get(id), belief)
        fact = belief.fact(id, "", tx.now, When())
        status = "merged" if belief.merged_into else fact.status
        fields = {
            "id": digest("belief", id, tx.now),
            "name": status,
            "status": status,
            "valid_from": fact.valid_from,
            "valid_to": fact.valid_to,
            "confidence": fact.confidence,
            "reason": reason,
            "cause": cause,
            "body": belief.dumps(),
        }
        rows.append({"fact": id, "fields": fields})
    tx.run(
        """UNWIND $rows AS row MATCH (f:Fact {uuid: $prefix + row.fact})
        CREATE (b:Belief {uuid: $prefix + row.fields.id, group_id: $graph, recorded_at: $now})-[:OF]->(f)
        SET b += row.fields""",
        rows=rows,
    )


def _retract(graph: Graph, label: str, id: str, reason: str, unsettle: str) -> None:
    with graph.write() as tx:
        found = tx.read(
            f"""MATCH (s:{label} {{uuid: $prefix + $id}})
            MERGE (r:Retraction {{uuid: $prefix + $retraction}})
            ON CREATE SET r.id = $retraction, r.name = $reason, r.reason = $reason, r.group_id = $graph,
                r.recorded_at = $now
            MERGE (r)-[:RETRACTS]->(s) WITH s {unsettle} RETURN 1""",
            id=id,
            retraction=digest("retraction", id),
            reason=reason,
        )
        if not found:
            raise NotFoundError(f"There is no such {label.lower()} to retract.")


def backlog(graph: Graph, uris: Collection[str] | None = None) -> list[str]:
    """The ids of the statements that are not yet compared or settled: all, or those of these sources."""
    if uris is None:
        return [row["id"] for row in graph.read(_BACKLOG)]
    rows = graph.read(
        """UNWIND $ids AS id MATCH (:Source {uuid: $prefix + id})-[:HAS_PASSAGE]->()<-[:QUOTES]-(f)
        WHERE f:Uncompared OR f:Unsettled RETURN DISTINCT f.id AS id""",
        ids=[source_id(uri) for uri in uris],
    )
    return [row["id"] for row in rows]


def _standing(belief: Belief) -> str:
    """The `standing` property of a fact's node: its status, whatever the day.

    An end date may lie ahead, so a query must also compare `last_day` with the day.
    """
    if belief.merged_into:
        return "merged"
    if not belief.spans:
        return belief.status(FOREVER)
    return "disputed" if belief.status(FOREVER) == "disputed" else belief.spans[-1].ending or "current"


def present_beliefs(reader: Graph | Transaction, ids: Iterable[str]) -> dict[str, Belief]:
    """The present beliefs about these facts, and about those that they were merged into."""
    cypher = f"UNWIND $ids AS id MATCH (f:Fact {{uuid: $prefix + id}}) RETURN id, {LATEST}.body AS body"
    beliefs: dict[str, Belief] = {}
    wanted = set(ids)
    while wanted:
        found = {row["id"]: Belief.loads(row["body"]) for row in reader.read(cypher, ids=list(wanted)) if row["body"]}
        beliefs |= found
        wanted = {belief.merged_into for belief in found.values() if belief.merged_into} - beliefs.keys()
    return beliefs


def refresh_views(tx: Transaction, beliefs: Mapping[str, Belief], related: Mapping[str, Belief]) -> None:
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
        rows=[fact_view(id, belief, related[belief.merged_into or id]) for id, belief in beliefs.items()],
    )
    edges = [
        graphiti_edge(tx.graph.prefix, fact, beliefs[fact["id"]]) | {"fact_embedding": fact["vector"]} for fact in facts
    ]
    graphiti.save(tx, relations=edges)


def fact_view(id: str, belief: Belief, speaker: Belief) -> Row:
    """What a fact's node shows, and the facts that it is joined to."""
    return {
        "id": id,
        "shown": not belief.merged_into,
        "successors": sorted({span.by for span in belief.spans if span.by}),
        "rivals": [dispute.rival for dispute in belief.disputes if dispute.last == FOREVER][:MOST_RIVALS],
        "fields": {
            "standing": _standing(belief),
            "first_day": min((span.first for span in speaker.spans), default=FOREVER),
            "last_day": max((span.last for span in speaker.spans), default=-1),
            "origins": belief.origins,
            "affirmed": belief.affirmed,
        },
    }


def graphiti_edge(prefix: str, fact: Row, belief: Belief) -> Row:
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
        "attributes": {"standing": _standing(belief), "confidence": belief.confidence},
    }
