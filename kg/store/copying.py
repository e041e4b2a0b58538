"""Copying a whole database into an empty one, record by record, so that nothing deleted comes along."""

from collections.abc import Callable, Iterator
from itertools import islice

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from kg.connection import explain
from kg.errors import DatabaseError
from kg.graph import Row

_AT_ONCE = 1000
_VECTORS = ("embedding", "name_embedding", "fact_embedding")
_COUNTS = "RETURN COUNT { () } AS nodes, COUNT { ()-[]->() } AS links"
_SET = """SET n = row.fields WITH n, row CALL (n, row) {{
    UNWIND [name IN $vectors WHERE row.fields[name] IS NOT NULL] AS name
    CALL db.create.set{}VectorProperty(n, name, row.fields[name]) }}"""
"""A vector that is set as a plain list takes twice the room."""


def size(driver: neo4j.Driver) -> int:
    return sum(_all(driver, _COUNTS)[0].values())


def copy(old: neo4j.Driver, new: neo4j.Driver, advance: Callable[[int], None]) -> None:
    """Every node, link, constraint and index, knowhen's or not. Nothing may write to `old` meanwhile."""
    try:
        ids = _copy_nodes(old, new, advance)
        _copy_links(old, new, ids, advance)
        for row in (
            *_all(old, "SHOW CONSTRAINTS YIELD createStatement"),
            *_all(old, "SHOW INDEXES YIELD * WHERE owningConstraint IS NULL AND type <> 'LOOKUP'"),
        ):
            _all(new, row["createStatement"])
        _all(new, "CALL db.awaitIndexes(86400)")
        if _all(old, _COUNTS) != _all(new, _COUNTS):
            raise DatabaseError("Something wrote to Neo4j while it was being copied. Nothing changed; try again.")
    except (DriverError, Neo4jError) as error:
        raise explain(error) from error


def _copy_nodes(old: neo4j.Driver, new: neo4j.Driver, advance: Callable[[int], None]) -> dict[str, str]:
    """Returns the new id of each node."""
    ids: dict[str, str] = {}
    cypher = f"""UNWIND $rows AS row CREATE (n:$(row.labels)) {_SET.format("Node")}
        RETURN row.id AS old, elementId(n) AS new"""
    for rows in _batches(old, "MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS fields"):
        ids |= {row["old"]: row["new"] for row in _all(new, cypher, rows=rows, vectors=_VECTORS)}
        advance(len(rows))
    return ids


def _copy_links(old: neo4j.Driver, new: neo4j.Driver, ids: dict[str, str], advance: Callable[[int], None]) -> None:
    cypher = f"""UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row.start MATCH (b) WHERE elementId(b) = row.end
        CREATE (a)-[n:$(row.type)]->(b) {_SET.format("Relationship")}"""
    for rows in _batches(
        old, "MATCH (a)-[n]->(b) RETURN elementId(a) AS start, elementId(b) AS end, type(n) AS type, n {.*} AS fields"
    ):
        _all(new, cypher, rows=[r | {end: ids.get(r[end]) for end in ("start", "end")} for r in rows], vectors=_VECTORS)
        advance(len(rows))


def _all(driver: neo4j.Driver, cypher: str, **parameters: object) -> list[Row]:
    with driver.session() as session:
        return [dict(record) for record in session.run(cypher, parameters)]


def _batches(driver: neo4j.Driver, cypher: str) -> Iterator[list[Row]]:
    with driver.session() as session:
        records = map(dict, session.run(cypher))
        while rows := list(islice(records, _AT_ONCE)):
            yield rows
