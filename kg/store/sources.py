"""Sources: their versions, and where their files are."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from kg import graphiti
from kg.belief.trust import COPIED_WORDS, SHORT_TEXT, trust_of
from kg.graph import Graph, Row, Transaction
from kg.records import READABLE_KINDS, Document, Passage, Source
from kg.search import query
from kg.store import slots
from kg.store.slots import MARK_SLOTS_OF_SOURCE
from kg.text.dates import stamp
from kg.text.words import digest, name_key, words

UNSETTLE_FACTS_OF_SOURCE = """
    CALL (s) { MATCH (s)-[:HAS_PASSAGE]->()<-[:QUOTES]-(f:Fact) WITH DISTINCT f SET f:Unsettled }"""
_STAMPED = """UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.id})
    WITH s, row.stamp + ' ' + toString(COUNT { (s)-[:HAS_VERSION]->() }) AS stamp"""

PARTLY_READ = "-part"
"""Ends the hash of an input of which a later reading may get more, as it can once OCR is installed."""


IS_GONE = "size([time IN coalesce(s.absences, []) WHERE time <= $known_at]) % 2 = 1"
"""The Cypher condition that the file of the source `s` was gone at `$known_at`."""

_PLACE = "substring(last([move IN s.moves WHERE left(move, 32) <= $known_at]), 33)"
_EACH = "UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.id})"


@dataclass
class StoreCounts:
    added: int = 0
    unchanged: int = 0


@dataclass
class _Batch:
    sources: dict[str, Row] = field(default_factory=dict)
    versions: list[Row] = field(default_factory=list)
    passages: dict[str, Row] = field(default_factory=dict)


def source_id(uri: str) -> str:
    return digest("source", uri)


def store(graph: Graph, documents: Sequence[Document], trust: Mapping[str, float]) -> StoreCounts:
    """Store each document as a version of its source, unless that version is there. Its text is searchable at once."""
    with graph.write() as tx:
        known = _versions(tx, [source_id(document.uri) for document in documents])
        batch = _Batch()
        relinked: dict[str, list[str] | None] = {}
        for document in documents:
            versions = known.setdefault(source_id(document.uri), [])
            document = _in_order(document, versions)
            if versions and all((document.published or "9") >= (one["published"] or "") for one in versions):
                relinked |= {_passage_id(document, passage): _links(passage) for passage in document.passages}
            content = digest(*(_passage_id(document, passage) for passage in document.passages))
            if _is_new(document, content, versions):
                _add_version(batch, document, content, versions, tx.now, trust)
        if batch.versions:
            _write(tx, batch)
        if relinked:  # A link may be mended while its words, and so its passage, stay the same.
            tx.run(
                "UNWIND $rows AS row MATCH (p:Episodic {uuid: $prefix + row[0]}) SET p.links = row[1]",
                rows=list(map(list, relinked.items())),
            )
    return StoreCounts(added=len(batch.versions), unchanged=len(documents) - len(batch.versions))


def note_stamps(graph: Graph, stamps: Mapping[str, str]) -> None:
    """Note, by URI, the state of the file that each source was just stored from. A later version voids the note."""
    if stamps:
        with graph.write() as tx:
            tx.run(f"{_STAMPED} SET s.stamp = stamp", rows=_stamp_rows(stamps))


def stamped(graph: Graph, stamps: Mapping[str, str]) -> set[str]:
    """The URIs whose files were stored in just this state."""
    rows = graph.read(f"{_STAMPED} WHERE s.stamp = stamp RETURN s.uri AS uri", rows=_stamp_rows(stamps))
    return {row["uri"] for row in rows}


def rerate(graph: Graph, trust: Mapping[str, float]) -> None:
    """Apply a changed trust table to the stored sources, and queue their facts to be decided again."""
    table = digest(sorted(trust.items()))
    if not graph.read("MATCH (g:Graph {name: $graph}) WHERE coalesce(g.trust, '') <> $table RETURN 1", table=table):
        return
    with graph.write() as tx:
        rows = tx.read("MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix RETURN s.uri AS uri, s.trust AS trust")
        changed = [
            {"id": source_id(row["uri"]), "trust": rating}
            for row in rows
            if (rating := trust_of(row["uri"], trust)) != row["trust"]
        ]
        tx.run(
            "UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.id}) SET s.trust = row.trust WITH s"
            + UNSETTLE_FACTS_OF_SOURCE,
            rows=changed,
        )
        tx.run("MATCH (g:Graph {name: $graph}) SET g.trust = $table", table=table)


def listing(graph: Graph, uris: Sequence[str] | None = None) -> list[Source]:
    """All sources, or those with these URIs."""
    match = "WHERE s.uuid STARTS WITH $prefix" if uris is None else "WHERE s.uuid IN [id IN $ids | $prefix + id]"
    rows = graph.read(
        f"""MATCH (s:Source) {match}
        RETURN s.uri AS uri, s.path AS path, s.title AS title, s.published AS published, s.trust AS trust,
            s.designation AS designation, s.authors AS authors, s.origin AS origin, s.dated_by AS dated_by,
            COUNT {{ (s)-[:HAS_VERSION]->() }} AS versions, EXISTS {{ (s)<-[:RETRACTS]-() }} AS retracted,
            size(coalesce(s.absences, [])) % 2 = 1 AS gone
        ORDER BY uri""",
        ids=[source_id(uri) for uri in uris or ()],
    )
    return [replace(Source(**row), authors=tuple(row["authors"])) for row in rows]


def named(graph: Graph, typed: str) -> list[str]:
    """The URIs of the sources that go by this URI, or that came from the file at this path."""
    if graph.read("MATCH (s:Source {uuid: $prefix + $id}) RETURN 1", id=source_id(typed)):
        return [typed]
    rows = graph.read(
        "MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix AND s.path = $path RETURN s.uri AS uri",
        path=os.path.realpath(typed),
    )
    return [row["uri"] for row in rows]


def under(graph: Graph, paths: Sequence[str]) -> list[str]:
    """The URIs of the sources that came from these files, or from files in these folders."""
    rows = graph.read(
        """MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix
            AND (s.path IN $paths OR any(folder IN $folders WHERE s.path STARTS WITH folder)) RETURN s.uri AS uri""",
        paths=list(paths),
        folders=[path.rstrip(os.sep) + os.sep for path in paths],
    )
    return [row["uri"] for row in rows]


def added_since(graph: Graph, moment: str) -> list[str]:
    """The URIs of the sources that gained a version after a recorded time."""
    rows = graph.read(
        """MATCH (s:Source)-[:HAS_VERSION]->(v) WHERE s.uuid STARTS WITH $prefix AND v.fetched > $moment
        RETURN DISTINCT s.uri AS uri""",
        moment=moment,
    )
    return [row["uri"] for row in rows if graph.scope is None or row["uri"] in graph.scope]


def work_ids(graph: Graph, uris: Sequence[str]) -> dict[str, list[str]]:
    """The DOIs and other identifiers of each of these sources."""
    rows = graph.read(
        "UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id}) RETURN s.uri AS uri, s.work_ids AS ids",
        ids=[source_id(uri) for uri in uris],
    )
    return {row["uri"]: row["ids"] for row in rows}


def _stamp_rows(stamps: Mapping[str, str]) -> list[Row]:
    return [{"id": source_id(uri), "stamp": stamp} for uri, stamp in stamps.items()]


def _versions(tx: Transaction, ids: list[str]) -> dict[str, list[Row]]:
    rows = tx.read(
        """UNWIND $ids AS id MATCH (:Source {uuid: $prefix + id})-[:HAS_VERSION]->(v)
        RETURN id, collect(v {.id, .hash, .number, .published, .published_at, .fetched, .path, .dated_by,
            .input_hash}) AS versions""",
        ids=list(set(ids)),
    )
    return {row["id"]: row["versions"] for row in rows}


def _passage_id(document: Document, passage: Passage) -> str:
    """A hash of all that a reader is shown of a passage, so one id always gives the same reading."""
    context = (document.uri, document.title, document.designation, *passage.section)
    dated = [passage.date] if passage.date else []
    return digest("passage", *context, passage.page, passage.kind, passage.lead, passage.text, *dated)


def _origin_keys(document: Document) -> list[str]:
    keys = [work.lower() for work in sorted(document.work_ids)]
    if document.title and document.authors and len(title := words(document.title)) >= 4:
        keys.append("title:" + digest(*title))
    # The opening is enough to know a copy by, and spares reading a whole library word by word.
    opening = " ".join([passage.text for passage in document.passages if passage.kind in READABLE_KINDS][:12])
    said = words(opening) or [document.uri]
    return [*keys, ("text:" if len(said) >= COPIED_WORDS else SHORT_TEXT) + digest(*said)]


def _add_version(
    batch: _Batch, document: Document, content: str, versions: list[Row], now: str, trust: Mapping[str, float]
) -> None:
    source = source_id(document.uri)
    repeats = sum((v["hash"], v["published"]) == (content, document.published) for v in versions)
    described = {
        "name": document.title or document.uri,
        "title": document.title,
        "designation": document.designation,
        "authors": list(document.authors),
        "published": document.published,
        "dated_by": document.dated_by,
        "path": document.path,
    }
    version: Row = described | {
        "id": digest("version", source, content, document.published, repeats),
        "hash": content,
        "input_hash": document.input_hash,
        "published_at": document.published_at,
        "number": len(versions),
        "fetched": now,
        "origin_keys": _origin_keys(document),
    }
    versions.append(version)
    row = batch.sources.setdefault(source, {"id": source, "uri": document.uri, "trust": trust_of(document.uri, trust)})
    if version is max(versions, key=_version_order):
        row |= described | {
            "origin": version["origin_keys"][0],
            "work_ids": list(document.work_ids),
            "designation_key": name_key(document.designation) if document.designation else None,
        }
    ids = {_passage_id(document, passage): passage for passage in document.passages}
    # Code, bibliographies and notices are never searched or read, so they are not stored.
    kept = {id: position for position, id in enumerate(ids) if ids[id].kind in READABLE_KINDS}
    batch.versions.append({"source": source, "fields": version, "passages": list(kept)})
    for id, position in kept.items():
        batch.passages.setdefault(id, _passage_row(id, position, ids[id], document))


def _passage_row(id: str, position: int, passage: Passage, document: Document) -> Row:
    return {
        "content": passage.text,
        "published": document.published,
        "source": source_id(document.uri),
        "fields": {
            "id": id,
            "uri": document.uri,
            "title": document.title,
            "designation": document.designation,
            "authors": list(document.authors),
            "section": list(passage.section),
            "page": passage.page,
            "kind": passage.kind,
            "lead": passage.lead,
            "date": passage.date,
            "position": position,
            "links": _links(passage),
        },
    }


def _links(passage: Passage) -> list[str] | None:
    return [f"{words} {address}" for words, address in passage.links] or None


def save_passages(tx: Transaction, rows: Sequence[Row]) -> None:
    """Write the passages that are not there yet. A row has `content`, `published`, `source` and our own `fields`."""
    present = tx.read(
        "UNWIND $ids AS id MATCH (:Episodic {uuid: $prefix + id}) RETURN id", ids=[row["fields"]["id"] for row in rows]
    )
    stored = {row["id"] for row in present}
    episodes, extras = [], []
    for row in rows:
        fields = row["fields"]
        if fields["id"] in stored:
            continue
        heading = " / ".join(filter(None, [fields["title"], *fields["section"]]))
        episodes.append(
            {
                "uuid": tx.graph.prefix + fields["id"],
                "name": heading or fields["uri"],
                "source_description": fields["uri"],
                "content": row["content"],
                "valid_at": graphiti.midnight(fields["date"] or row["published"]) or datetime.fromisoformat(tx.now),
            }
        )
        searched = {"heading": heading, "grams": query.lucene_grams(f"{heading} {row['content']}")}
        extras.append({"source": row["source"], "fields": fields | searched})
    graphiti.save(tx, episodes=episodes)
    tx.run(
        """UNWIND $rows AS row
        MATCH (p:Episodic {uuid: $prefix + row.fields.id}) MATCH (s:Source {uuid: $prefix + row.source})
        SET p += row.fields, p:$($label) CREATE (s)-[:HAS_PASSAGE]->(p)""",
        rows=extras,
        label=tx.graph.passage_label,
    )


def _write(tx: Transaction, batch: _Batch) -> None:
    tx.run(
        """UNWIND $rows AS row MERGE (s:Source {uuid: $prefix + row.id}) SET s += row, s.group_id = $graph
        WITH s WHERE EXISTS { (s)-[:HAS_PASSAGE]->(p) WHERE p.read_at IS NOT NULL
            OR EXISTS { (p)<-[:QUOTES]-(f) WHERE NOT EXISTS { (f)-[:FILLS]->() } } } SET s:Revised""",
        rows=list(batch.sources.values()),
    )
    save_passages(tx, list(batch.passages.values()))
    tx.run(
        """UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.source})
        CREATE (s)-[:HAS_VERSION]->(v:Version {uuid: $prefix + row.fields.id, group_id: $graph}) SET v += row.fields
        WITH v, row UNWIND row.passages AS id MATCH (p:Episodic {uuid: $prefix + id}) CREATE (v)-[:CONTAINS]->(p)""",
        rows=batch.versions,
    )
    slots.note_versions(tx, list(batch.sources))


def _in_order(document: Document, versions: list[Row]) -> Document:
    """The document, without its date if that was inferred and would sort it before an earlier version of its file.

    An undated version counts from the day it was seen. Where the file's git history is stored, any date but the user's
    counts as inferred. It then goes undated, and counts from the day it was seen. Beside a history, any date but the
    user's is such a one.
    """
    if not versions or not document.uri.startswith("file:"):
        return document
    day, moment, _ = max(map(_version_order, versions))
    is_inferred = document.dated_by in ("path", "git", "title", "sections") or (
        _has_history(versions) and document.dated_by in ("metadata", "text")
    )
    if document.published and not (is_inferred and (document.published, document.published_at or "") < (day, moment)):
        return document
    of_today = moment if day >= stamp()[:10] else ""  # It follows a commit of the same day.
    return replace(document, published=None, published_at=of_today or None, dated_by=None)


def _is_new(document: Document, content: str, versions: list[Row]) -> bool:
    """Whether it is a new version. A file or page that returns to an earlier content is; a reloaded record is not.

    Nor is an input that is as it was, even if today's reader makes other passages of it, or finds another date.
    """
    if document.dated_by == "history":  # Two revisions of one day may be alike, with a third between them.
        return not any(v["published_at"] == document.published_at and _has_same_input(document, v) for v in versions)
    live = document.path is None or document.uri.startswith("file:")
    same_date = sorted((v for v in versions if v["published"] == document.published), key=lambda v: v["number"])
    in_turn = sorted(versions, key=_version_order if _has_history(versions) else lambda v: (v["number"],))
    rivals = same_date if document.dated_by == "user" else in_turn
    if any(_has_same_input(document, version) for version in (rivals[-1:] if live else rivals)):
        return False
    return all(version["hash"] != content for version in (same_date[-1:] if live else same_date))


def _version_order(version: Row) -> tuple[str, str, int]:
    """The sort key of a version's row, the same as `Version.order`."""
    return version["published"] or version["fetched"][:10], version["published_at"] or "", version["number"]


def _has_history(versions: list[Row]) -> bool:
    return any(version["dated_by"] == "history" for version in versions)


def _has_same_input(document: Document, version: Row) -> bool:
    if version["input_hash"]:
        return document.input_hash in (version["input_hash"], version["input_hash"] + PARTLY_READ)
    # Format 1 kept no hash of the input. A file that was not touched since it was stored is the same.
    return bool(document.saved_at and version["path"] == document.path and document.saved_at < version["fetched"])


@dataclass(frozen=True, slots=True)
class Filed:
    """A source that came from a file.

    It keeps the URI that it was first stored under. Its `moves` and `absences` are only ever appended to, so any
    recorded time can be replayed. Each move is a time and the URI of the new place; absences alternate between the time
    when the file was found gone and the time when it was back.
    """

    uri: str
    place: str
    """The URI that it would be given if it were first met today."""
    path: str
    title: str | None
    gone: bool
    device: int | None


def filed(graph: Graph, folders: Sequence[str] = ()) -> list[Filed]:
    """The sources with a `file:` URI, and the records that came from files in these folders."""
    rows = graph.read(
        f"""MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix AND s.path IS NOT NULL
            AND (s.uri STARTS WITH 'file:' OR any(folder IN $folders WHERE s.path STARTS WITH folder))
        RETURN s.uri AS uri, coalesce({_PLACE}, s.uri) AS place, s.path AS path, s.title AS title,
            {IS_GONE} AS gone, s.device AS device ORDER BY uri""",
        folders=[folder.rstrip(os.sep) + os.sep for folder in folders],
        known_at="9",
    )
    return [Filed(**row) for row in rows]


def places(graph: Graph, uris: Collection[str], known_at: str | None = None) -> dict[str, str]:
    """For those of these sources that have moved, the URI of the place that they moved to."""
    rows = graph.read(
        f"{_EACH} WITH s, {_PLACE} AS place WHERE place <> s.uri RETURN s.uri AS uri, place",
        rows=_rows(uris),
        known_at=known_at or "9",
    )
    return {row["uri"]: row["place"] for row in rows}


def identity(graph: Graph, typed: str) -> str:
    """The URI of the source that is shown under this one."""
    found = filed(graph) if typed.startswith("file:") else []
    return next((one.uri for one in found if one.place == typed), typed)


def contents(graph: Graph, uris: Collection[str]) -> dict[str, tuple[str, list[str]]]:
    """For each source, the day by which its latest version is ordered, and that version's passages."""
    rows = graph.read(
        f"""{_EACH} CALL (s) {{ MATCH (s)-[:HAS_VERSION]->(v) WITH v, coalesce(v.published, left(v.fetched, 10)) AS day
            RETURN v, day ORDER BY day DESC, v.number DESC LIMIT 1 }}
        RETURN s.uri AS uri, day, [(v)-[:CONTAINS]->(p) | p.content] AS texts""",
        rows=_rows(uris),
    )
    return {row["uri"]: (row["day"], row["texts"]) for row in rows}


def move(graph: Graph, moves: Mapping[str, tuple[str, str]]) -> None:
    """Record, by URI, each source's new place and path."""
    if moves:
        with graph.write() as tx:
            tx.run(
                f"""{_EACH} SET s.path = row.path WITH s, row WHERE row.place <> coalesce({_PLACE}, s.uri)
                SET s.moves = coalesce(s.moves, []) + ($now + ' ' + row.place)""",
                rows=[{"id": source_id(uri), "place": place, "path": path} for uri, (place, path) in moves.items()],
                known_at="9",
            )


def mark_gone(graph: Graph, uris: Collection[str], *, gone: bool) -> None:
    """Record that these sources' files are gone, or are back, unless that is known. Their facts await a decision."""
    changing = f"{_EACH} WHERE ({IS_GONE}) <> $gone"
    given = {"rows": _rows(uris), "gone": gone, "known_at": "9"}
    if uris and graph.read(f"{changing} RETURN 1 LIMIT 1", **given):
        with graph.write() as tx:
            tx.run(
                f"""{changing} SET s.absences = coalesce(s.absences, []) + $now
                WITH s {UNSETTLE_FACTS_OF_SOURCE} {MARK_SLOTS_OF_SOURCE}""",
                **given,
            )


def note_devices(graph: Graph, devices: Mapping[str, int]) -> None:
    """Note, by URI, the drive that each source's file was seen on. Like a stamp, it is a cache and is not exported."""
    if devices:
        with graph.write() as tx:
            rows = [{"id": source_id(uri), "device": device} for uri, device in devices.items()]
            tx.run(f"{_EACH} SET s.device = row.device", rows=rows)


def _rows(uris: Collection[str]) -> list[dict[str, str]]:
    return [{"id": source_id(uri)} for uri in set(uris)]
