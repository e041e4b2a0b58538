"""From an export to a graph. Only what the graph lacks is written, so a rerun or a later export costs little.

What a file holds is only ever a parameter of a query, and only under property names that this module lists.
"""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from kg.archive import format
from kg.archive.exporting import Bar, records
from kg.archive.file import Contents, check_export, fingerprint, read_records
from kg.belief import settle
from kg.belief.beliefs import FOREVER, Belief
from kg.errors import FormatError, NotFoundError, UsageError
from kg.graph import Graph, Row, Transaction
from kg.schema import TRAIL_LABELS
from kg.store import entities, passages, sources, statements
from kg.store.entities import Embed
from kg.store.slots import Slot
from kg.store.sources import source_id
from kg.text.dates import last_day
from kg.text.words import name_key

_AT_ONCE = 500

_PENDING = {"revise": ("Source", "Revised"), "compare": ("Fact", "Uncompared"), "settle": ("Fact", "Unsettled")}
_BELIEF_FIELDS = [field.name for field in fields(Belief)]
_FACT = "MATCH (f:Fact {uuid: $prefix + row.fact}) "
_SLOT = "MATCH (s:Slot {uuid: $prefix + row.slot}) "
_COMPARED = "MATCH (a:Fact {uuid: $prefix + row.one}) MATCH (b:Fact {uuid: $prefix + row.other}) "


@dataclass(frozen=True)
class Imported:
    records: int
    new: int
    """The records that were written. It is 0 when the graph held them all."""
    sources: int
    facts: int
    sessions: int


def restore(graph: Graph, path: Path, embed: Embed, bar: Bar) -> Imported:
    """Import an export into an empty graph, or into an earlier copy of the exported one.

    Until the import ends, the graph refuses other work.
    """
    path = path.expanduser()
    if not path.exists():
        raise NotFoundError(f"There is no file {path}. Check the path.")
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Name one that `knowhen export` wrote; a pipe cannot be checked first.")
    graph = graph.even_half_imported()
    new = 0
    with path.open("rb") as file:
        with bar("Checking the export", None) as advance:
            contents = check_export(file, path, advance)
        graph.check_embedder()
        turn = _Turn(graph, secrets.token_hex(8))
        if lacking := turn.begin(contents, path):
            storer = Storer(graph, embed, turn.write)
            wanted = (record for _, record in read_records(file, path) if fingerprint(record) in lacking)
            with bar("Importing", len(lacking)) as advance:
                for _, alike in groupby(wanted, type):
                    while batch := list(islice(alike, _AT_ONCE)):
                        storer.store(batch)
                        advance(len(batch))
                        new += len(batch)
            if new != len(lacking):
                raise FormatError(f"{path} changed while it was being imported. Run the import again.")
        if lacking is not None:
            turn.finish(bar)
    counts = contents.counts
    return Imported(counts.total(), new, counts["source"], counts["fact"], counts["session"])


@dataclass(frozen=True)
class _Turn:
    """One import's hold on a graph. A later import takes it over, as it must when this one was killed."""

    graph: Graph
    token: str

    def begin(self, contents: Contents, path: Path) -> set[bytes] | None:
        """The fingerprints of the records to write; None if the graph is whole and has the file's history."""
        with self.graph.write() as tx:
            [header] = tx.read("MATCH (g:Graph {name: $graph}) RETURN g.importing AS importing")
            lacking = contents.history | contents.state
            outdated, has_more = [], False
            for record in records(self.graph):
                if (mark := fingerprint(record)) in lacking:
                    lacking.remove(mark)
                elif record.history:
                    has_more = True
                elif isinstance(record, format.ComparisonRecord | format.PendingRecord):
                    outdated.append(record)
            if lacking.isdisjoint(contents.history) and not header["importing"]:
                return None
            if has_more:
                raise FormatError(
                    f"The graph {self.graph.name!r} has history that {path} lacks, and the two cannot be interleaved. "
                    "Import into a new graph with --graph NAME; nothing was imported."
                )
            # The trust table is forgotten, so that the next decision rates the sources by this machine's settings.
            tx.run(
                "MATCH (g:Graph {name: $graph}) SET g.importing = $token, g.trust = null, g.clock = $clock",
                token=self.token,
                clock=max(tx.now, contents.exported_at),
            )
            Storer.remove(tx, outdated)
            return lacking

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.graph.write() as tx:
            if not tx.read("MATCH (g:Graph {name: $graph, importing: $token}) RETURN 1", token=self.token):
                raise FormatError(f"Another import took over the graph {self.graph.name!r}. Let that one finish.")
            yield tx

    def finish(self, bar: Bar) -> None:
        """Make the views of the beliefs that came in, and open the graph to other work."""
        with self.write() as tx:
            # A merged wording shows the days of the fact that speaks for it, which may have moved.
            tx.run("MATCH (f:Fact {group_id: $graph, standing: 'merged'}) SET f:Unviewed")
            ids = [row["id"] for row in tx.read("MATCH (f:Unviewed {group_id: $graph}) RETURN f.id AS id")]
        with bar("Linking facts", len(ids)) as advance:
            for start in range(0, len(ids), _AT_ONCE):
                some = ids[start : start + _AT_ONCE]
                with self.write() as tx:
                    beliefs = settle.present_beliefs(tx, some)
                    settle.refresh_views(tx, {id: beliefs[id] for id in some}, beliefs)
                    tx.run("UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Unviewed", ids=some)
                advance(len(some))
        with self.write() as tx:
            tx.run("MATCH (g:Graph {name: $graph}) REMOVE g.importing")


@dataclass(frozen=True)
class Storer:
    """Writes an export's records to a graph, in batches."""

    graph: Graph
    embed: Embed
    write: Callable[[], AbstractContextManager[Transaction]]

    def store(self, batch: Sequence[format.ExportRecord]) -> None:
        """Write records of one type in one transaction. Embedding is slow, so it is done before that begins."""
        kind, rows = type(batch[0]), [record.model_dump() for record in batch]
        texts = [self._embedded_text(kind, row) for row in rows]
        wanted = [text for text in texts if text is not None]
        made = iter(self.embed(wanted) if wanted else ())
        vectors = [None if text is None else next(made) for text in texts]
        with self.write() as tx:
            _WRITERS[kind](tx, [row | {"vector": vector} for row, vector in zip(rows, vectors, strict=True)])

    @staticmethod
    def remove(tx: Transaction, outdated: Sequence[format.ComparisonRecord | format.PendingRecord]) -> None:
        rows = [record.model_dump() for record in outdated if isinstance(record, format.ComparisonRecord)]
        _each(tx, rows, _COMPARED + "MATCH (a)-[c:COMPARED]->(b) DELETE c")
        _mark(tx, [record.model_dump() for record in outdated if isinstance(record, format.PendingRecord)], "REMOVE")

    def _embedded_text(self, kind: type[format.ExportRecord], row: Row) -> Any:
        if kind is format.PassageRecord and row["indexed"]:
            return passages.excerpt(row | {"content": row["text"], "section_date": row["date"]}).searchable
        if kind is format.SlotRecord:
            return Slot(row["question"], claim=row["claim"]).searched
        if kind is format.EntryRecord and row["indexed"]:
            return row["caption"]
        return row["name"] if kind is format.EntityRecord else row["text"] if kind is format.FactRecord else None


def _each(tx: Transaction, rows: Sequence[Row], cypher: str) -> None:
    if rows:
        tx.run("UNWIND $rows AS row " + cypher, rows=rows)


def _without(row: Row, *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in (*names, "vector")}


def _sources(tx: Transaction, rows: list[Row]) -> None:
    for row in rows:
        row["fields"] = _without(row, "describes") | {
            "id": source_id(row["uri"]),
            "name": row["title"] or row["uri"],
            "designation_key": name_key(row["designation"]) if row["designation"] else None,
        }
    _each(
        tx,
        rows,
        """MERGE (s:Source {uuid: $prefix + row.fields.id}) SET s += row.fields, s.group_id = $graph
        WITH s, row UNWIND row.describes AS id MATCH (e:Entity {uuid: $prefix + id}) MERGE (s)-[:DESCRIBES]->(e)""",
    )


def _passages(tx: Transaction, rows: list[Row]) -> None:
    stored = [
        {
            "content": row["text"],
            "published": row["published"],
            "source": source_id(row["uri"]),
            "fields": _without(row, "text", "published", "read_at", "indexed", "mentions"),
        }
        for row in rows
    ]
    sources.save_passages(tx, stored)
    _each(
        tx,
        [{"id": row["id"], "read_at": row["read_at"], "vector": row["vector"]} for row in rows],
        """MATCH (p:Episodic {uuid: $prefix + row.id}) SET p.read_at = coalesce(row.read_at, p.read_at)
        WITH p, row WHERE row.vector IS NOT NULL CALL db.create.setNodeVectorProperty(p, 'embedding', row.vector)""",
    )
    entities.link(tx, [(row["id"], entity) for row in rows for entity in dict.fromkeys(row["mentions"])])


def _versions(tx: Transaction, rows: list[Row]) -> None:
    for row in rows:
        own = {"name": row["title"] or row["uri"], "fetched": row["recorded_at"]}
        row |= {"fields": _without(row, "uri", "passages", "recorded_at") | own, "source": source_id(row["uri"])}
    _each(
        tx,
        rows,
        """MATCH (s:Source {uuid: $prefix + row.source})
        CREATE (s)-[:HAS_VERSION]->(v:Version {uuid: $prefix + row.id, group_id: $graph}) SET v += row.fields
        WITH v, row UNWIND row.passages AS id MATCH (p:Episodic {uuid: $prefix + id}) CREATE (v)-[:CONTAINS]->(p)""",
    )


def _facts(tx: Transaction, rows: list[Row]) -> None:
    for row in rows:
        kept = {"id": row["id"], "recorded_at": row["recorded_at"]}
        row["fields"] = statements.fact_fields(tx.graph, statements.from_row(row)) | kept
    statements.save(tx, [{name: row[name] for name in ("fields", "vector", "about")} for row in rows])


def _quotes(tx: Transaction, rows: list[Row]) -> None:
    cypher = """MATCH (p:Episodic {uuid: $prefix + row.passage})
        CREATE (f)-[:QUOTES {start: row.start, end: row.end, marks: row.marks, recorded_at: row.recorded_at}]->(p)"""
    _each(tx, rows, _FACT + cypher)


def _comparisons(tx: Transaction, rows: list[Row]) -> None:
    _each(tx, rows, _COMPARED + "MERGE (a)-[c:COMPARED]->(b) SET c.relation = row.relation")


def _slots(tx: Transaction, rows: list[Row]) -> None:
    _each(
        tx,
        [{"fields": _without(row), "vector": row["vector"]} for row in rows],
        """CREATE (s:Slot {uuid: $prefix + row.fields.id, group_id: $graph, name: row.fields.question,
            keys: [], watched: false, judged: '', filled_at: ''})
        SET s += row.fields WITH s, row CALL db.create.setNodeVectorProperty(s, 'embedding', row.vector)""",
    )


def _upkeep(tx: Transaction, rows: list[Row]) -> None:
    _each(tx, rows, _SLOT + "SET s += row {.keys, .watched, .judged, .filled_at}")


def _readings(tx: Transaction, rows: list[Row]) -> None:
    cypher = """MATCH (p:Episodic {uuid: $prefix + row.passage})
        MERGE (s)-[r:READ {reader: row.reader}]->(p) SET r += row {.windows, .recorded_at}"""
    _each(tx, [row | {"windows": json.dumps(row["windows"])} for row in rows], _SLOT + cypher)


def _values(tx: Transaction, rows: list[Row]) -> None:
    _each(tx, rows, _SLOT + _FACT + "MERGE (f)-[l:FILLS]->(s) SET l += row {.passages, .weights}")


def _aliases(tx: Transaction, rows: list[Row]) -> None:
    _each(tx, rows, "CREATE (a:Alias {uuid: $prefix + row.id, group_id: $graph, name: row.short}) SET a += row")


def _retractions(tx: Transaction, rows: list[Row]) -> None:
    for label, identify in (("Source", source_id), ("Fact", str)):
        _each(
            tx,
            [row | {"target": identify(row["target"])} for row in rows if row["of"] == label.lower()],
            f"""MATCH (t:{label} {{uuid: $prefix + row.target}})
            CREATE (:Retraction {{uuid: $prefix + row.id, id: row.id, group_id: $graph, name: row.reason,
                reason: row.reason, recorded_at: row.recorded_at}})-[:RETRACTS]->(t)""",
        )


def _beliefs(tx: Transaction, rows: list[Row]) -> None:
    stored = []
    for row in rows:
        for dispute in row["disputes"]:
            until = dispute.pop("until")
            dispute["last"] = last_day(until).toordinal() if until else FOREVER
        body = Belief.loads(json.dumps({name: row[name] for name in _BELIEF_FIELDS})).dumps()
        own = {"name": row["status"], "confidence": row["confidence"], "body": body}
        stored.append({"fact": row["fact"], "fields": _without(row, "fact", *_BELIEF_FIELDS) | own})
    cypher = """CREATE (b:Belief {uuid: $prefix + row.fields.id, group_id: $graph})-[:OF]->(f)
        SET b += row.fields, f:Unviewed"""
    _each(tx, stored, _FACT + cypher)


def _sessions(tx: Transaction, rows: list[Row]) -> None:
    _each(
        tx,
        rows,
        """CREATE (:Session {uuid: $prefix + row.id, id: row.id, group_id: $graph, name: row.question,
            question: row.question, options: '', started_at: row.recorded_at})""",
    )


def _options(tx: Transaction, rows: list[Row]) -> None:
    _each(tx, rows, "MATCH (s:Session {uuid: $prefix + row.session}) SET s.options = row.options")


def _entries(tx: Transaction, rows: list[Row]) -> None:
    for label in TRAIL_LABELS:
        _each(
            tx,
            [row | {"body": json.dumps(row["body"], ensure_ascii=False)} for row in rows if row["label"] == label],
            f"""MATCH (s:Session {{uuid: $prefix + row.session}})
            CREATE (s)-[:RECORDED]->(n:{label} {{uuid: $prefix + row.id, id: row.id, group_id: $graph,
                name: row.caption, body: row.body, recorded_at: row.recorded_at, key: row.key, embedding: row.vector}})
            WITH n, row UNWIND row.facts AS id MATCH (f:Fact {{uuid: $prefix + id}}) CREATE (n)-[:USED]->(f)""",
        )


def _mark(tx: Transaction, rows: list[Row], verb: str = "SET") -> None:
    for work, (label, mark) in _PENDING.items():
        targets = [row["target"] for row in rows if row["work"] == work]
        ids = [{"id": source_id(target) if label == "Source" else target} for target in targets]
        _each(tx, ids, f"MATCH (n:{label} {{uuid: $prefix + row.id}}) {verb} n:{mark}")


_WRITERS: dict[type[format.ExportRecord], Callable[[Transaction, list[Row]], None]] = {
    format.EntityRecord: entities.save,
    format.SourceRecord: _sources,
    format.PassageRecord: _passages,
    format.VersionRecord: _versions,
    format.FactRecord: _facts,
    format.QuoteRecord: _quotes,
    format.ComparisonRecord: _comparisons,
    format.SlotRecord: _slots,
    format.UpkeepRecord: _upkeep,
    format.ReadingRecord: _readings,
    format.ValueRecord: _values,
    format.AliasRecord: _aliases,
    format.RetractionRecord: _retractions,
    format.BeliefRecord: _beliefs,
    format.SessionRecord: _sessions,
    format.OptionsRecord: _options,
    format.EntryRecord: _entries,
    format.PendingRecord: _mark,
}
