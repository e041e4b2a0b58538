"""From a graph to records. Vectors and other views are left out: an import makes them again."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kg.archive import file, format
from kg.belief.beliefs import FOREVER
from kg.errors import FormatError, NotFoundError, UsageError
from kg.graph import Graph, Row

Bar = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
"""Opens a progress bar, given its label and its total, and yields the function that advances it."""


def _each(label: str, order: str = "n.uuid") -> str:
    return f"MATCH (n:{label}) WHERE n.uuid STARTS WITH $prefix WITH n ORDER BY {order} "


_IN_TIME = "n.recorded_at, n.uuid"
_DESCRIBED = ".title, .designation, .authors"

# In the order of the file: each type names only types above it.
_QUERIES: dict[type[format.ExportRecord], str] = {
    format.EntityRecord: _each("Entity") + "RETURN n {.id, .name} AS record",
    format.SourceRecord: _each("Source")
    + f"""RETURN n {{.uri, {_DESCRIBED}, .published, .path, .trust, .origin, .work_ids, .dated_by,
        .moves, .absences,
        describes: COLLECT {{ MATCH (n)-[:DESCRIBES]->(e) RETURN e.id ORDER BY e.id }}}} AS record""",
    format.PassageRecord: _each("Source")
    + f"""CALL (n) {{ MATCH (n)-[:HAS_PASSAGE]->(p) RETURN p ORDER BY p.position, p.id }}
        RETURN p {{.id, .uri, text: p.content, .kind, .lead, .date, .section, .page, .position, {_DESCRIBED}, .read_at,
        .links, published: head(COLLECT {{ MATCH (v)-[:CONTAINS]->(p) RETURN v.published ORDER BY v.number LIMIT 1 }}),
        indexed: p.embedding IS NOT NULL,
        mentions: COLLECT {{ MATCH (p)-[:MENTIONS]->(e) RETURN e.id ORDER BY e.id }}}} AS record""",
    format.VersionRecord: _each("Version", "n.fetched, n.uuid")
    + f"""MATCH (s)-[:HAS_VERSION]->(n)
        RETURN n {{.id, uri: s.uri, .number, .hash, {_DESCRIBED}, .published, .path, .origin_keys,
        .published_at, .dated_by, .input_hash,
        passages: COLLECT {{ MATCH (n)-[:CONTAINS]->(p) RETURN p.id ORDER BY p.position, p.id }},
        recorded_at: n.fetched}} AS record""",
    format.FactRecord: _each("Fact")
    + """RETURN n {.id, .text, .subject, .attribute, .value, .scope, .topics, .entities, .valid_from, .valid_to,
        .correction, .hedged, .changeable, .recorded_at,
        about: COLLECT { MATCH (n)-[a:ABOUT]->(e) RETURN e.id ORDER BY a.position }} AS record""",
    format.QuoteRecord: _each("Fact")
    + """CALL (n) { MATCH (n)-[q:QUOTES]->(p) RETURN q, p ORDER BY p.id, q.start, q.end }
        RETURN q {fact: n.id, passage: p.id, .start, .end, .recorded_at, .marks} AS record""",
    format.ComparisonRecord: _each("Fact")
    + """CALL (n) { MATCH (n)-[c:COMPARED]->(o) RETURN c, o ORDER BY o.id }
        RETURN {one: n.id, other: o.id, relation: c.relation} AS record""",
    format.SlotRecord: _each("Slot", _IN_TIME)
    + "RETURN n {.id, .question, .shape, .single, .changeable, .wordings, .claim, .recorded_at} AS record",
    format.UpkeepRecord: _each("Slot") + "RETURN n {slot: n.id, .keys, .watched, .judged, .filled_at} AS record",
    format.ReadingRecord: _each("Slot")
    + """CALL (n) { MATCH (n)-[r:READ]->(p) RETURN r, p ORDER BY p.id, r.reader }
        RETURN r {slot: n.id, passage: p.id, .reader, .windows, .recorded_at} AS record""",
    format.ValueRecord: _each("Slot")
    + """CALL (n) { MATCH (f)-[l:FILLS]->(n) RETURN l, f ORDER BY f.id }
        RETURN l {slot: n.id, fact: f.id, .passages, .weights} AS record""",
    format.AliasRecord: _each("Alias", _IN_TIME) + "RETURN n {.id, .short, .long, .verdict, .recorded_at} AS record",
    format.RetractionRecord: _each("Retraction", _IN_TIME)
    + """MATCH (n)-[:RETRACTS]->(t) RETURN n {.id, of: CASE WHEN t:Source THEN 'source' ELSE 'fact' END,
        target: coalesce(t.uri, t.id), .reason, .recorded_at} AS record""",
    format.BeliefRecord: _each("Belief", _IN_TIME)
    + """MATCH (n)-[:OF]->(f)
        RETURN n {.id, fact: f.id, .status, .valid_from, .valid_to, .reason, .cause, .body, .recorded_at} AS record""",
    format.SessionRecord: _each("Session", "n.started_at")
    + "RETURN n {.id, .question, recorded_at: n.started_at} AS record",
    format.OptionsRecord: _each("Session", "n.started_at")
    + "WHERE n.options <> '' RETURN n {session: n.id, .options} AS record",
    format.EntryRecord: _each("Session", "n.started_at")
    + """CALL (n) { MATCH (n)-[:RECORDED]->(e) RETURN e ORDER BY e.recorded_at, e.id }
        RETURN e {.id, session: n.id, label: labels(e)[0], caption: e.name, .key, indexed: e.embedding IS NOT NULL,
        facts: COLLECT { MATCH (e)-[:USED]->(f) RETURN f.id ORDER BY f.id }, .body, .recorded_at} AS record""",
    format.PendingRecord: """CALL () {
        MATCH (n:Revised {group_id: $graph}) RETURN 'revise' AS work, n.uri AS target UNION
        MATCH (n:Uncompared {group_id: $graph}) RETURN 'compare' AS work, n.id AS target UNION
        MATCH (n:Unsettled {group_id: $graph}) RETURN 'settle' AS work, n.id AS target }
        RETURN {work: work, target: target} AS record ORDER BY work, target""",
}


@dataclass(frozen=True)
class Exported:
    path: Path
    records: int
    sources: int
    facts: int
    """Each wording counts, whatever its status."""
    sessions: int


def export(graph: Graph, path: Path, bar: Bar) -> Exported:
    """Write the graph with all its history. Writers wait meanwhile, so the file holds one state.

    A graph that was never migrated keeps its format, so that the release which wrote it can import the file.
    """
    path = path.expanduser()
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Name the file to write, such as {graph.name}.jsonl.")
    if path.exists() and not file.is_replaceable(path):
        raise UsageError(f"{path} is not an export, so it will not be replaced. Name another file, or move that one.")
    path = path.resolve()
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or export to another.")
    if not graph.exists():
        raise NotFoundError(f"There is no graph {graph.name!r} to export. `knowhen graphs` lists them.")
    counts: Counter[str] = Counter()

    def whole(now: str, number: Any, advance: Callable[[int], None]) -> Iterator[format.ExportRecord]:
        yield format.HeaderRecord(application="knowhen", format=number, graph=graph.name, exported_at=now)
        for record in records(graph):
            counts[record.type()] += 1
            advance(1)
            yield record
        yield format.EndRecord(records=counts.total())

    with graph.standstill() as now, bar("Exporting", None) as advance:
        number = graph.stored_format()
        file.write_records(path, whole(now, number, advance), number)
    return Exported(path, counts.total(), counts["source"], counts["fact"], counts["session"])


def records(graph: Graph) -> Iterator[format.ExportRecord]:
    for kind, cypher in _QUERIES.items():
        for row in graph.stream(cypher):
            try:
                yield kind.model_validate(_unpacked(kind, row["record"]))
            except ValidationError as error:
                fault = error.errors()[0]
                raise FormatError(
                    f"The graph {graph.name!r} holds a {kind.type()} whose {fault['loc'][0]!r} is damaged "
                    f"({fault['msg']}). Run `knowhen doctor --graph`."
                ) from None


def _unpacked(kind: type[format.ExportRecord], fields: Row) -> Row:
    """A record's fields, with the nested values that the graph keeps as JSON text parsed."""
    if kind is format.EntryRecord:
        fields["body"] = json.loads(fields["body"])
    elif kind is format.ReadingRecord:
        fields["windows"] = json.loads(fields["windows"])
    elif kind is format.BeliefRecord:
        fields.update(json.loads(fields.pop("body")))
        for dispute in fields["disputes"]:
            last = dispute.pop("last")
            dispute["until"] = None if last == FOREVER else date.fromordinal(max(last, 1)).isoformat()
    return fields
