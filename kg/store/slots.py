"""Slots: the narrow questions that the graph keeps, and what has been read for each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Literal

from kg.errors import NotFoundError, UsageError
from kg.graph import Graph, Row, Transaction
from kg.store.entities import Vector
from kg.text.words import digest, words

Shape = Literal["name", "number", "date", "text", "yes_no"]
YES, NO = "Yes", "No"
"""The two values of a slot whose shape is `yes_no`."""

IS_IT_TRUE = "Is it true that "
"""Begins the question of a slot that was made from a claim."""

LOCAL = "local"
"""The name of the local mind as a reader. What any other reader found in a passage stands in place of its finds."""


@dataclass(frozen=True, slots=True)
class Slot:
    question: str
    shape: Shape = "text"
    single: bool = True
    """It has one value at a time."""
    changeable: bool = False
    wordings: tuple[str, ...] = ()
    """Other ways to search for it."""
    claim: str = ""
    """For `yes_no`, the statement that "Yes" stands for."""

    @property
    def id(self) -> str:
        return digest("slot", question_key(self.question))

    @property
    def searched(self) -> str:
        """The words to look for, which are also what is embedded."""
        return self.claim if self.question.startswith(IS_IT_TRUE) else self.question


@dataclass(frozen=True, slots=True)
class Fill:
    """A value that a passage gives for a slot. Its quote is `text[start:end]` of the passage."""

    value: str
    start: int
    end: int
    valid_from: str | None = None
    valid_to: str | None = None
    """Also the day on which the text says that the value ends, as in "is leaving"."""
    hedged: bool = False
    correction: bool = False
    inferred: bool = False
    """It was worked out from the quote, which does not state it."""
    score: float | None = None
    """The local mind's confidence, in logits. Other readers give only what they are sure of."""
    doubtful: bool = False
    """The local mind's reader would much rather have given no answer. Such fills alone answer nothing."""
    unsure: bool = False
    """The local mind's reader leans to it, but not enough to dispute another value."""


@dataclass(frozen=True, slots=True)
class Window:
    """A stretch of a passage that was weighed for a slot. `fills` is None until it has been read."""

    start: int
    end: int
    relevance: float | None = None
    fills: tuple[Fill, ...] | None = None


@dataclass(frozen=True)
class Stored:
    """A slot as the graph holds it."""

    slot: Slot
    vector: Vector
    watched: bool = False
    judged: str = ""
    """A digest of the fills that its values were last judged from."""
    filled_at: str = ""
    """The recorded time up to which passages have been searched for it."""


Readings = dict[str, dict[str, list[Window]]]
"""By passage id, then by reader."""

_FIELDS = [field.name for field in fields(Slot)]
_SLOT = "s {" + ", ".join(f".{name}" for name in _FIELDS) + "} AS slot"
_STORED = f"{_SLOT}, s.embedding AS vector, s.watched AS watched, s.judged AS judged, s.filled_at AS filled_at"
_ALL = "MATCH (s:Slot) WHERE s.uuid STARTS WITH $prefix "


def question_key(question: str) -> str:
    """What two spellings of one question share: case, accents and punctuation make no difference."""
    return " ".join(words(question)) or question


def find(graph: Graph, question: str) -> Stored | None:
    """The slot that this very question made, or was found to ask again."""
    rows = graph.read(f"{_ALL} AND $key IN s.keys RETURN {_STORED} LIMIT 1", key=digest(question_key(question)))
    return _stored(rows[0]) if rows else None


def by_id(graph: Graph, ids: Sequence[str]) -> list[Stored]:
    cypher = f"UNWIND $ids AS id MATCH (s:Slot {{uuid: $prefix + id}}) RETURN {_STORED}"
    return [_stored(row) for row in graph.read(cypher, ids=list(ids))]


def listing(graph: Graph, *, watched: bool = False) -> list[Slot]:
    """All slots, or only the watched ones, oldest first."""
    cypher = f"{_ALL} AND (s.watched OR NOT $watched) RETURN {_SLOT} ORDER BY s.recorded_at, s.id"
    return [_slot(row["slot"]) for row in graph.read(cypher, watched=watched)]


def near(graph: Graph, vector: Vector, least: float, most: int) -> list[Slot]:
    """The slots whose question has at least this cosine with a vector, nearest first."""
    rows = graph.read(
        f"""{_ALL} WITH s, 2 * vector.similarity.cosine(s.embedding, $vector) - 1 AS cosine WHERE cosine >= $least
        RETURN {_SLOT} ORDER BY cosine DESC, s.id LIMIT $most""",
        vector=vector,
        least=least,
        most=most,
    )
    return [_slot(row["slot"]) for row in rows]


def near_passages(graph: Graph, passages: Sequence[str], least: float, most: int) -> dict[Slot, list[str]]:
    """The slots that these passages bear on most, each with the passages that have at least this cosine, best first."""
    import numpy as np  # It is ten times as fast as Cypher's cosine, and slow to import.

    asked = graph.read(f"{_ALL} RETURN s.id AS id, s.embedding AS vector ORDER BY id")
    found = graph.read(
        """UNWIND $ids AS id MATCH (p:Episodic {uuid: $prefix + id}) WHERE p.embedding IS NOT NULL
        RETURN id, p.embedding AS vector ORDER BY id""",
        ids=list(passages) if asked else [],
    )
    if not found:
        return {}
    questions, texts = (np.array([row["vector"] for row in rows], np.float32) for rows in (asked, found))
    cosines = questions @ texts.T  # Embeddings have unit length.
    bearing = {
        asked[n]["id"]: [found[m]["id"] for m in np.argsort(-cosines[n], kind="stable") if cosines[n, m] >= least]
        for n in np.argsort(-cosines.max(axis=1), kind="stable")[:most]
    }
    return {one.slot: bearing[one.slot.id] for one in by_id(graph, [id for id, own in bearing.items() if own])}


def save(graph: Graph, slot: Slot, vector: Vector, asked: str) -> None:
    """Store a slot unless it is there, and note that the question `asked` leads to it."""
    with graph.write() as tx:
        tx.run(
            """MERGE (s:Slot {uuid: $prefix + $id})
            ON CREATE SET s += $fields, s.id = $id, s.name = $fields.question, s.group_id = $graph, s.keys = [],
                s.watched = false, s.judged = '', s.filled_at = '', s.recorded_at = $now
            SET s.keys = s.keys + [key IN $keys WHERE NOT key IN s.keys]
            WITH s CALL db.create.setNodeVectorProperty(s, 'embedding', $vector)""",
            id=slot.id,
            fields=asdict(slot),
            keys=sorted({digest(question_key(question)) for question in (slot.question, asked)}),
            vector=vector,
        )


def watch(graph: Graph, slot: Slot, *, watched: bool) -> None:
    with graph.write() as tx:
        tx.run("MATCH (s:Slot {uuid: $prefix + $id}) SET s.watched = $watched", id=slot.id, watched=watched)


def watched_by(graph: Graph, typed: str) -> Slot:
    """The watched slot that has this question, or whose id starts so."""
    same = find(graph, typed)
    found = [one for one in listing(graph, watched=True) if one.id.startswith(typed) or (same and one == same.slot)]
    if not found:
        raise NotFoundError(f"No watched question goes by {typed!r}. `knowhen watch` lists them.")
    if len(found) > 1:
        raise UsageError(f"Several watched questions have an id that starts with {typed!r}. Type more of it.")
    return found[0]


def of_facts(graph: Graph, facts: Sequence[str]) -> dict[str, Slot]:
    """For those of these facts that are values, their slot."""
    cypher = f"UNWIND $ids AS id MATCH (:Fact {{uuid: $prefix + id}})-[:FILLS]->(s) RETURN id, {_SLOT}"
    return {row["id"]: _slot(row["slot"]) for row in graph.read(cypher, ids=list(facts))}


def exist(graph: Graph) -> bool:
    return bool(graph.read(f"{_ALL} RETURN 1 LIMIT 1"))


def resting_on(graph: Graph, uris: Sequence[str]) -> list[Slot]:
    """The slots that have a value from one of these sources."""
    cypher = f"{_ALL} AND EXISTS {{ (s)<-[:FILLS]-()-[:QUOTES]->(p) WHERE p.uri IN $uris }} RETURN {_SLOT}"
    return [_slot(row["slot"]) for row in graph.read(cypher, uris=list(uris))] if uris else []


def readings(graph: Graph, slot: Slot) -> Readings:
    found: Readings = {}
    for row in graph.read(
        "MATCH (:Slot {uuid: $prefix + $id})-[r:READ]->(p) RETURN p.id AS id, r.reader AS reader, r.windows AS windows",
        id=slot.id,
    ):
        found.setdefault(row["id"], {})[row["reader"]] = windows_of(row["windows"])
    return found


def windows_of(stored: str) -> list[Window]:
    return [_window(**one) for one in json.loads(stored)]


def record(graph: Graph, slot: Slot, reader: str, windows: Mapping[str, Sequence[Window]], filled_at: str = "") -> None:
    """Store all that a reader has weighed or read of these passages, given by id."""
    rows = [{"id": id, "windows": json.dumps([asdict(one) for one in some])} for id, some in windows.items()]
    with graph.write() as tx:
        tx.run(
            """MATCH (s:Slot {uuid: $prefix + $id})
            SET s.filled_at = CASE WHEN $filled_at > s.filled_at THEN $filled_at ELSE s.filled_at END
            WITH s UNWIND $rows AS row MATCH (p:Episodic {uuid: $prefix + row.id})
            MERGE (s)-[r:READ {reader: $reader}]->(p) ON CREATE SET r.recorded_at = $now SET r.windows = row.windows""",
            id=slot.id,
            reader=reader,
            rows=rows,
            filled_at=filled_at,
        )


def has_unseen(graph: Graph, filled_at: str) -> bool:
    """Whether a document has come in since a slot was last filled."""
    cypher = "MATCH (v:Version) WHERE v.uuid STARTS WITH $prefix AND v.fetched > $since RETURN 1 LIMIT 1"
    return bool(graph.read(cypher, since=filled_at))


def _slot(row: Row) -> Slot:
    own: Row = row | {"wordings": tuple(row["wordings"])}
    return Slot(**own)


def _stored(row: Row) -> Stored:
    return Stored(_slot(row["slot"]), row["vector"], row["watched"], row["judged"], row["filled_at"])


def _window(start: int, end: int, relevance: float | None, fills: list[Row] | None) -> Window:
    return Window(start, end, relevance, None if fills is None else tuple(Fill(**fill) for fill in fills))


_PROVISIONAL = "provisional"
"""As a slot's `judged`, it matches no evidence. An empty one marks a slot as due."""

_VALUES = "MATCH (s)-[:HAS_PASSAGE]->(p)<-[:QUOTES]-(f)-[:FILLS]->(slot)"
MARK_SLOTS_OF_SOURCE = f" CALL (s) {{ {_VALUES} SET slot.judged = '' }}"


def note_versions(tx: Transaction, sources: Sequence[str]) -> None:
    """These sources, given by id, have a new version. A slot is due only if the versions differ in what it quotes."""
    tx.run(
        f"""UNWIND $ids AS id MATCH (s:Source {{uuid: $prefix + id}})
        WITH s, COUNT {{ (s)-[:HAS_VERSION]->() }} AS versions WHERE versions > 1 {_VALUES} SET f:Unsettled
        WITH slot, p, versions WHERE COUNT {{ (p)<-[:CONTAINS]-() }} < versions SET slot.judged = ''""",
        ids=list(sources),
    )


def due(graph: Graph) -> dict[Slot, list[str]]:
    """The slots to judge again, each with the URIs of those sources of its values that have several versions."""
    rows = graph.read(
        """MATCH (s:Slot) WHERE s.uuid STARTS WITH $prefix AND s.judged = '' AND EXISTS { (s)-[:READ]->() }
        RETURN s.id AS id, COLLECT { MATCH (s)<-[:FILLS]-()-[:QUOTES]->()<-[:HAS_PASSAGE]-(source)
            WITH DISTINCT source WHERE COUNT { (source)-[:HAS_VERSION]->() } > 1 RETURN source.uri } AS revised"""
    )
    revised = {row["id"]: row["revised"] for row in rows}
    return {one.slot: revised[one.slot.id] for one in by_id(graph, sorted(revised))} if rows else {}


def undecided_values(graph: Graph) -> list[str]:
    rows = graph.read("MATCH (f:Unsettled {group_id: $graph}) WHERE EXISTS { (f)-[:FILLS]->() } RETURN f.id AS id")
    return [row["id"] for row in rows]


def mark_provisional(graph: Graph, slot: Slot) -> None:
    """Have whichever mind next asks this slot judge it again."""
    with graph.write() as tx:
        tx.run("MATCH (s:Slot {uuid: $prefix + $id}) SET s.judged = $mark", id=slot.id, mark=_PROVISIONAL)
