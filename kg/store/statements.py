"""Statements as they are read. They become visible facts once they are compared and settled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from kg.graph import Graph, Row, Transaction
from kg.records import Excerpt, Reading, Statement, with_context
from kg.search import query
from kg.store import entities
from kg.store.entities import Embed, Vector
from kg.text.dates import first_day
from kg.text.words import digest, name_key

_FIELDS = [field.name for field in fields(Statement) if field.name not in ("sentence", "context")]
"""Those that are stored as they are. The other two are stored joined, as `text`."""
STATEMENT = "{.id, .text, " + ", ".join(f".{name}" for name in _FIELDS) + "}"


def fact_id(text: str) -> str:
    return digest("fact", " ".join(text.split()))


def from_row(row: Row) -> Statement:
    """The statement of a `Fact` node. It has a context if its text begins with its scope."""
    values: dict[str, Any] = {name: tuple(row[name]) if isinstance(row[name], list) else row[name] for name in _FIELDS}
    text, prefix = row["text"], with_context(row["scope"], "")
    if text.startswith(prefix):
        return Statement(text.removeprefix(prefix), context=row["scope"], **values)
    return Statement(text, **values)


def store(
    graph: Graph,
    readings: Mapping[Excerpt, Sequence[Reading]],
    embed: Embed,
    aliases: Sequence[tuple[str, str]] = (),
    *,
    partly: bool = False,
) -> list[str]:
    """Store what was read and mark the passages as read. Returns the ids of the statements that were new.

    Passages that were read only `partly`, for some questions, are not marked, and may have been read before.
    """
    quotes: list[Row] = []
    read: dict[str, tuple[Statement, list[str]]] = {}
    for excerpt, found in readings.items():
        for reading in {(fact_id(one.statement.text), one.start, one.end): one for one in found}.values():
            if not 0 <= reading.start < reading.end <= len(excerpt.passage.text):
                raise ValueError(f"The quote of {reading.statement.text!r} is not a span of its passage")
            id = fact_id(reading.statement.text)
            read.setdefault(id, (_tidied(reading.statement), _about(reading.statement, excerpt)))
            place = {"start": reading.start, "end": reading.end, "marks": list(reading.marks) or None}
            quotes.append({"fact": id, "passage": excerpt.id} | place)
    for row in graph.read("UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id}) RETURN id", ids=list(read)):
        del read[row["id"]]
    vectors = embed([said.text for said, _ in read.values()]) if read else []
    new_entities = entities.prepare(graph, [name for _, names in read.values() for name in names], embed)
    rows: list[Row] = [
        {
            "fields": fact_fields(graph, said),
            "vector": vector,
            "about": list(dict.fromkeys(map(entities.entity_id, names))),
        }
        for (said, names), vector in zip(read.values(), vectors, strict=True)
    ]
    with graph.write() as tx:
        unread = tx.read(
            """UNWIND $ids AS id MATCH (p:Episodic {uuid: $prefix + id})<-[:HAS_PASSAGE]-(s) WHERE p.read_at IS NULL
            SET p.read_at = $now
            FOREACH (_ IN CASE WHEN COUNT { (s)-[:HAS_VERSION]->() } > 1 THEN [1] ELSE [] END | SET s:Revised)
            RETURN id""",
            ids=[] if partly else [excerpt.id for excerpt in readings],
        )
        # Another process may have read some of these passages meanwhile; its reading stands.
        ours = {row["id"] for row in unread}
        quotes = [quote for quote in quotes if partly or quote["passage"] in ours]
        quoted = {quote["fact"] for quote in quotes}
        entities.save(tx, new_entities)
        created = save(tx, [row for row in rows if row["fields"]["id"] in quoted])
        tx.run("UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) SET f:Uncompared", ids=created)
        tx.run(
            """UNWIND $rows AS row
            MATCH (f:Fact {uuid: $prefix + row.fact}) MATCH (p:Episodic {uuid: $prefix + row.passage})
            MERGE (f)-[q:QUOTES {start: row.start, end: row.end}]->(p)
            ON CREATE SET q.marks = row.marks, q.recorded_at = $now, f:Unsettled""",
            rows=quotes,
        )
        entities.note_aliases(tx, aliases)
    return created


def save(tx: Transaction, rows: Sequence[Row]) -> list[str]:
    """Write the facts that are not there yet, and return their ids. A row has `fields`, `vector` and `about`."""
    created = tx.read(
        """UNWIND $rows AS row WITH row WHERE NOT EXISTS { (:Fact {uuid: $prefix + row.fields.id}) }
        CREATE (f:Fact {uuid: $prefix + row.fields.id, group_id: $graph, recorded_at: $now})
        SET f += row.fields, f:$($label)
        WITH f, row CALL db.create.setNodeVectorProperty(f, 'embedding', row.vector)
        CALL (f, row) {
            UNWIND range(0, size(row.about) - 1) AS n MATCH (e:Entity {uuid: $prefix + row.about[n]})
            CREATE (f)-[:ABOUT {position: n}]->(e) }
        RETURN f.id AS id""",
        rows=rows,
        label=tx.graph.fact_label,
    )
    return [row["id"] for row in created]


def fact_fields(graph: Graph, said: Statement) -> Row:
    """The properties of a statement's `Fact` node."""
    return {name: getattr(said, name) for name in _FIELDS} | {
        "id": fact_id(said.text),
        "text": said.text,
        "name": said.text,
        "grams": query.lucene_grams(said.text),
        "subject_key": entities.subject_key(graph, said.subject) if name_key(said.subject) and said.topics else None,
    }


def is_stated_date(when: str) -> bool:
    """Whether it is a date as `kg.text.dates` holds them, or such a date without its year."""
    try:
        first_day(when.replace("--", "2000-", 1))
    except ValueError:
        return False
    return bool(re.fullmatch(r"\d{4}(-\d\d){0,2}|-(-\d\d){1,2}", when, re.ASCII))


def _tidied(said: Statement) -> Statement:
    """The statement with its white space normalised, and without dates that the calendar lacks.

    Stored, such a date would stop every later decision.
    """
    start, end = (when if when and is_stated_date(when) else None for when in (said.valid_from, said.valid_to))
    context, sentence = (" ".join(part.split()) for part in (said.context, said.sentence))
    return replace(said, context=context, sentence=sentence, valid_from=start, valid_to=end)


def _about(said: Statement, excerpt: Excerpt) -> list[str]:
    """Its entities, the subject first. One that names nothing is about its document."""
    names = [name for name in (said.subject, *said.entities) if name_key(name)]
    return names or [excerpt.designation or excerpt.title or excerpt.uri]


def vectors(graph: Graph, facts: Iterable[str]) -> dict[str, Vector]:
    """The stored embedding of each fact."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) WHERE f.embedding IS NOT NULL
        RETURN id, f.embedding AS vector""",
        ids=list(set(facts)),
    )
    return {row["id"]: row["vector"] for row in rows}


def entity_names(graph: Graph, facts: Iterable[str], known_at: str) -> dict[str, list[str]]:
    """The entities of each fact, its subject first, each under its longest name."""
    rows = graph.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})
        RETURN id, COLLECT { MATCH (f)-[a:ABOUT]->(e) RETURN e.name ORDER BY a.position } AS names""",
        ids=list(dict.fromkeys(facts)),
    )
    aliases = entities.aliases(graph, known_at)
    return {row["id"]: list(dict.fromkeys(map(aliases.canonical, row["names"]))) for row in rows}
