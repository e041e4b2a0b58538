"""Settling: load the evidence of the facts that something touched, decide, and append the beliefs that changed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from kg.belief.beliefs import GONE, Belief, When, explain_change
from kg.belief.decide import decide
from kg.belief.evidence import Assertion, Case, History, Link, Quote, Version
from kg.errors import NotFoundError
from kg.graph import Graph, Row, Transaction
from kg.records import Excerpt
from kg.store import views
from kg.store.presence import IS_GONE
from kg.store.sources import UNSETTLE_FACTS_OF_SOURCE, source_id
from kg.store.statements import STATEMENT, statement
from kg.text.names import digest

_SETTLED_AT_ONCE = 500
_CONTEXT = 300

SET_ASIDE = "Beside its slot's other values, it answers some other question."
"""Why a value is retracted when none of its quotes counts. A later judgement may bring it back."""

AWAITS_EVIDENCE = """(f:Uncompared OR EXISTS { (f)-[:QUOTES]->()<-[:HAS_PASSAGE]-(:Revised) }
    OR EXISTS { (f)-[:FILLS]->({judged: ''}) })"""
"""Deciding such a fact now would record a belief that the work in hand is about to overturn."""


def settle(graph: Graph, only: Sequence[str] | None = None, advance: Callable[[int], None] = lambda _: None) -> None:
    """Bring beliefs, and the views of them, up to the evidence: all, or `only` these and their relatives."""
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
    views.refresh(tx, {id: b for id, b in decided.items() if id in changed or b.merged_into in changed}, decided)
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
            claims[id] = Assertion(id, statement(row["f"]), counted or quotes, reason)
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
