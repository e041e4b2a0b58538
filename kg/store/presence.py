"""Where each source's file is, and whether it is still there.

A source keeps the URI that it was first stored under. Its `moves` and `absences` are only ever appended to, so any
recorded time can be replayed. Each move is a time and the URI of the new place; absences alternate between the time
when the file was found gone and the time when it was back.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from kg.graph import Graph
from kg.store.slots import MARK_SLOTS_OF_SOURCE
from kg.store.sources import UNSETTLE_FACTS_OF_SOURCE, source_id

IS_GONE = "size([time IN coalesce(s.absences, []) WHERE time <= $known_at]) % 2 = 1"
"""The Cypher condition that the file of the source `s` was gone at `$known_at`."""

_PLACE = "substring(last([move IN s.moves WHERE left(move, 32) <= $known_at]), 33)"
_EACH = "UNWIND $rows AS row MATCH (s:Source {uuid: $prefix + row.id})"


@dataclass(frozen=True, slots=True)
class Filed:
    """A source that came from a file."""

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


def mark(graph: Graph, uris: Collection[str], *, gone: bool) -> None:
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
