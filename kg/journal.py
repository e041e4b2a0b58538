"""Sessions and their trail. Entries are only ever appended."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from kg.errors import NotFoundError, UsageError
from kg.graph import Graph, Row
from kg.schema import TRAIL_LABELS
from kg.store.entities import Vector
from kg.text.words import digest
from kg.trail import Call, Experiment, Record, Report, Session

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Journal:
    """The trail of one session. An entry's label is the name of its class."""

    graph: Graph
    session: str

    def append(self, entry: Record, caption: str, *, facts: Iterable[str] = (), vector: Vector | None = None) -> None:
        """Add an entry. `caption` names it in Neo4j Browser, and with the caption's `vector`, `similar` can find it."""
        label = type(entry).__name__
        assert label in TRAIL_LABELS
        with self.graph.write() as tx:
            tx.run(
                f"""MATCH (s:Session {{uuid: $prefix + $session}})
                CREATE (s)-[:RECORDED]->(n:{label} {{uuid: $prefix + $id, id: $id, group_id: $graph, name: $caption,
                    body: $body, recorded_at: $now, key: $key, embedding: $vector}})
                WITH n UNWIND $facts AS id MATCH (f:Fact {{uuid: $prefix + id}}) CREATE (n)-[:USED]->(f)""",
                session=self.session,
                id=digest(label, self.session, tx.now),
                caption=caption,
                body=entry.model_dump_json(),
                key=entry.key if isinstance(entry, Call) else None,
                vector=vector,
                facts=list(dict.fromkeys(facts)),
            )

    def entries(self, kind: type[R]) -> list[R]:
        """The session's entries of one kind, oldest first."""
        return self._entries(kind, "ORDER BY n.recorded_at")

    def latest(self, kind: type[R]) -> R | None:
        return next(iter(self._entries(kind, "ORDER BY n.recorded_at DESC LIMIT 1")), None)

    def since_latest(self, kind: type[R], mark: type[Record]) -> list[R]:
        """The entries of one kind that came after the latest of another, oldest first."""
        later = f"MATCH (s)-[:RECORDED]->(m:{mark.__name__}) WHERE m.recorded_at > n.recorded_at"
        return self._entries(kind, "ORDER BY n.recorded_at", f"WHERE NOT EXISTS {{ {later} }}")

    def _entries(self, kind: type[R], order: str, where: str = "") -> list[R]:
        rows = self.graph.read(
            f"""MATCH (s:Session {{uuid: $prefix + $session}})-[:RECORDED]->(n:{kind.__name__}) {where}
            RETURN n.body AS body {order}""",
            session=self.session,
        )
        return [kind.model_validate_json(row["body"]) for row in rows]


def open_session(graph: Graph, question: str, options: str) -> Session:
    with graph.write() as tx:
        session = Session(id=secrets.token_hex(4), question=question, started_at=tx.now, options=options)
        tx.run(
            """CREATE (s:Session {uuid: $prefix + $session.id, group_id: $graph, name: $session.question})
            SET s += $session""",
            session=session.model_dump(),
        )
    return session


def set_options(graph: Graph, session: str, options: str) -> None:
    with graph.write() as tx:
        tx.run(
            "MATCH (s:Session {uuid: $prefix + $session}) SET s.options = $options", session=session, options=options
        )


def sessions(graph: Graph, typed: str = "") -> list[Session]:
    """The graph's sessions, newest first; with `typed`, those whose id starts so."""
    rows = graph.read(
        """MATCH (s:Session) WHERE s.uuid STARTS WITH $prefix + $typed
        RETURN s {.id, .question, .started_at, .options} AS s ORDER BY s.started_at DESC""",
        typed=typed,
    )
    return [Session(**row["s"]) for row in rows]


def find_session(graph: Graph, typed: str | None) -> Session:
    """The session whose id starts with what the user typed, or the newest."""
    found = sessions(graph, typed or "") if graph.exists() else []
    found = [session for session in found if typed or session.options]
    if not found:
        which = f"no session {typed!r}" if typed else "no sessions yet"
        raise NotFoundError(f"The graph {graph.name!r} has {which}. `knowhen sessions` lists them.")
    if typed and len(found) > 1:
        raise UsageError(f"Several sessions have an id that starts with {typed!r}. Type more of it.")
    return found[0]


def similar(
    graph: Graph, kind: type[R], vector: Vector, *, least: float, limit: int, apart_from: str = ""
) -> list[tuple[str, R]]:
    """Entries of other sessions whose captions are like the vector, each with its session's id, the likest first.

    Under a scope, only sessions that kept within it count: the others' queries may name what they read.
    """
    scope = graph.narrowed()
    kept = None if scope is None else [one.id for one in sessions(graph) if _kept_within(graph, one.id, scope)]
    rows = graph.read(
        f"""MATCH (s:Session)-[:RECORDED]->(n:{kind.__name__}) WHERE n.uuid STARTS WITH $prefix AND s.id <> $own
            AND ($kept IS NULL OR s.id IN $kept)
        WITH s, n, 2 * vector.similarity.cosine(n.embedding, $vector) - 1 AS cosine WHERE cosine >= $least
        RETURN s.id AS session, n.body AS body ORDER BY round(cosine, 2) DESC, n.recorded_at DESC LIMIT $limit""",
        vector=vector,
        least=least,
        own=apart_from,
        kept=kept,
        limit=limit,
    )
    return [(row["session"], kind.model_validate_json(row["body"])) for row in rows]


def _kept_within(graph: Graph, session: str, scope: list[str]) -> bool:
    report = Journal(graph, session).latest(Report)
    return report is not None and report.scope is not None and set(report.scope) <= set(scope)


def stored_calls(graph: Graph, key: str) -> Sequence[Call]:
    """The paid calls of any session that made this request, oldest first."""
    rows: list[Row] = graph.read(
        "MATCH (n:Call {key: $key}) WHERE n.group_id = $graph RETURN n.body AS body ORDER BY n.recorded_at", key=key
    )
    return [Call.model_validate_json(row["body"]) for row in rows]


def experiment_as_known(journal: Journal, known_at: str) -> Experiment | None:
    """The session's experiment as it stood at a recorded time."""
    return next((one for one in reversed(journal.entries(Experiment)) if one.ended_at <= known_at), None)
