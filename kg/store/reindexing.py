"""Embedding a graph again with another model. Its header keeps the place, so a run that was cut short goes on."""

from dataclasses import dataclass
from typing import Any

from kg import schema
from kg.archive.exporting import Bar
from kg.errors import FormatError, NotFoundError
from kg.graph import Graph, Row, Transaction
from kg.store.entities import Embed
from kg.store.passages import EXCERPT, excerpt
from kg.store.slots import Slot

_AT_ONCE = 250
# For each label: the property that holds its vector, and what is embedded.
_EMBEDDED = {
    "Fact": ("embedding", "p.text"),
    "Episodic": ("embedding", EXCERPT),
    "Entity": ("name_embedding", "p.name"),
    **dict.fromkeys(schema.TRAIL_LABELS, ("embedding", "p.name")),
    "Slot": ("embedding", "p {.question, .claim}"),
}
_LABELS = list(_EMBEDDED)
_HEADER = """MATCH (g:Graph {name: $graph})
    RETURN g.embedder AS embedder, g.reindexing AS target, g.reindexed_to AS place"""


@dataclass(frozen=True)
class Reindexed:
    previous: str
    embedder: str
    records: int
    """Those that this run embedded. It is 0 when the graph had this model already."""


def reindex(graph: Graph, embed: Embed, bar: Bar) -> Reindexed:
    """Give the graph the vectors of `graph.embedder`. Until that is done, it refuses writers and search by meaning."""
    if not graph.exists():
        raise NotFoundError(f"There is no graph {graph.name!r}. `knowhen graphs` lists them.")
    [header] = graph.read(_HEADER)
    if header["embedder"] == graph.embedder and not header["target"]:
        return Reindexed(graph.embedder, graph.embedder, 0)
    embed([graph.name])  # A model that cannot be loaded must leave the graph as it was.
    place = _begin(graph)
    # An index holds vectors of one length, and is built faster in one go.
    schema.drop_vector_indexes(graph)
    done = 0
    with bar("Embedding again", _count_after(graph, place)) as advance:
        for label in _LABELS[_LABELS.index(place[0]) :]:
            while rows := _next(graph, label, place):
                vectors = embed([_text(label, row["what"]) for row in rows])
                with graph.write(reindexing=True) as tx:
                    place = _move(tx, place, [label, rows[-1]["uuid"]])
                    _save(tx, label, [{"uuid": r["uuid"], "vector": v} for r, v in zip(rows, vectors, strict=True)])
                done += len(rows)
                advance(len(rows))
    with bar("Building the vector indexes", None):
        schema.create_indexes(graph)
    with graph.write(reindexing=True) as tx:
        _move(tx, place, place)
        tx.run("MATCH (g:Graph {name: $graph}) SET g.embedder = g.reindexing REMOVE g.reindexing, g.reindexed_to")
    graph.check_embedder()
    return Reindexed(header["embedder"], graph.embedder, done)


def _text(label: str, what: Any) -> str:
    return excerpt(what).searchable if label == "Episodic" else Slot(**what).searched if label == "Slot" else str(what)


def _begin(graph: Graph) -> list[str]:
    """The label and uuid of the last record done. What was done for yet another model counts for nothing."""
    with graph.write(reindexing=True) as tx:
        [header] = tx.read(_HEADER)
        place: list[str] = header["place"] if header["target"] == graph.embedder else [_LABELS[0], graph.prefix]
        tx.run(
            "MATCH (g:Graph {name: $graph}) SET g.reindexing = $target, g.reindexed_to = $place",
            target=graph.embedder,
            place=place,
        )
    return place


def _move(tx: Transaction, place: list[str], to: list[str]) -> list[str]:
    if not tx.read(
        """MATCH (g:Graph {name: $graph, reindexing: $target, reindexed_to: $place})
        SET g.reindexed_to = $to RETURN 1""",
        target=tx.graph.embedder,
        place=place,
        to=to,
    ):
        raise FormatError(f"Another `knowhen reindex` took over the graph {tx.graph.name!r}. Let that one finish.")
    return to


def _after(graph: Graph, label: str, place: list[str], ending: str) -> list[Row]:
    return graph.read(
        f"MATCH (p:{label}) WHERE $after < p.uuid < $end AND p.{_EMBEDDED[label][0]} IS NOT NULL {ending}",
        after=place[1] if place[0] == label else graph.prefix,
        end=graph.prefix + "~",
    )


def _next(graph: Graph, label: str, place: list[str]) -> list[Row]:
    ending = f"WITH p ORDER BY p.uuid LIMIT {_AT_ONCE} RETURN p.uuid AS uuid, {_EMBEDDED[label][1]} AS what"
    return _after(graph, label, place, ending)


def _count_after(graph: Graph, place: list[str]) -> int:
    labels = _LABELS[_LABELS.index(place[0]) :]
    return sum(_after(graph, label, place, "RETURN count(*) AS n")[0]["n"] for label in labels)


def _save(tx: Transaction, label: str, rows: list[Row]) -> None:
    tx.run(
        f"""UNWIND $rows AS row MATCH (p:{label} {{uuid: row.uuid}})
        CALL db.create.setNodeVectorProperty(p, $property, row.vector)""",
        rows=rows,
        property=_EMBEDDED[label][0],
    )
    if label == "Fact":
        tx.run(
            """UNWIND $uuids AS uuid MATCH (f:Fact {uuid: uuid}) MATCH ()-[e:RELATES_TO {uuid: uuid}]->()
            CALL db.create.setRelationshipVectorProperty(e, 'fact_embedding', f.embedding)""",
            uuids=[row["uuid"] for row in rows],
        )
