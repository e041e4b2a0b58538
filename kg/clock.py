"""Keeping a wrong system clock out of a graph's recorded times, and taking it out again."""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from kg import schema
from kg.errors import UsageError
from kg.text.dates import stamp

if TYPE_CHECKING:
    from kg.graph import Graph, Transaction

LONGEST_PAUSE = timedelta(days=180)
"""A graph cannot tell a long pause from a clock that ran ahead, so after this long it asks."""
SLACK = timedelta(days=1)

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00")
_TIMES = ("recorded_at", "fetched", "read_at", "started_at", "filled_at")
_LISTS = ("absences", "moves")
_MICROSECOND = timedelta(microseconds=1)


def check_pause(name: str, last: str, now: str) -> None:
    pause = datetime.fromisoformat(now) - datetime.fromisoformat(last)
    if pause > LONGEST_PAUSE:
        raise UsageError(
            f"This machine's clock says {now[:10]}, {pause.days:,} days after the last write to the graph {name!r}. "
            "Nothing was written. If the date is wrong, mend the clock; if it is right, run `knowhen clock --accept`."
        )


def is_ahead(recorded: str) -> bool:
    return recorded > stamp(datetime.now(UTC) + SLACK)


def ahead_warning(name: str, last: str) -> str:
    return (
        f"The graph {name!r} was last written on {last[:10]}, but this machine's clock says {stamp()[:10]}. "
        "If the clock is right, run `knowhen clock --rewind`; until then, new records are dated in the future."
    )


def accept(graph: "Graph") -> None:
    """Take the user's word that the present date is right."""
    with graph.write(any_date=True):
        pass


def rewind(graph: "Graph") -> int:
    """Date all that was recorded in the future just before now, in the same order. Returns how many records moved.

    Beliefs took some of their dates from those times, so their facts are queued to be decided again.
    """
    from kg.belief import settle

    with graph.write(any_date=True) as tx:
        now = stamp()
        nodes = _future_nodes(tx, now)
        links = tx.read(
            """MATCH (n:Episodic)<-[link]-() WHERE n.uuid STARTS WITH $prefix AND link.recorded_at > $present
            RETURN elementId(link) AS id, link {.recorded_at} AS fields""",
            present=now,
        )
        future = sorted({time for row in (*nodes, *links) for time in _STAMP.findall(str(row["fields"])) if time > now})
        first = datetime.fromisoformat(now) - len(future) * _MICROSECOND
        moved = {time: stamp(first + n * _MICROSECOND) for n, time in enumerate(future)}
        for rows, match in ((nodes, "(n)"), (links, "()-[n]->()")):
            tx.run(
                f"UNWIND $rows AS row MATCH {match} WHERE elementId(n) = row.id SET n += row.fields",
                rows=[row | {"fields": _redated(row["fields"], moved)} for row in rows],
            )
        _redate_graphiti(tx, now)
        touched = tx.read(
            """MATCH (f:Fact) WHERE f.uuid STARTS WITH $prefix
            AND (EXISTS { (b)-[:OF]->(f) WHERE b.recorded_at >= $first }
                OR EXISTS { (f)-[:QUOTES]->()<-[:HAS_PASSAGE]-()-[:HAS_VERSION]->(v) WHERE v.fetched >= $first })
            SET f:Unsettled RETURN f.id AS id""",
            first=stamp(first),
        )
        beliefs = settle.present_beliefs(tx, [row["id"] for row in touched])
        settle.refresh_views(tx, beliefs, beliefs)
        tx.run("MATCH (g:Graph {name: $graph}) SET g.clock = $present", present=now)
    return len(nodes) + len(links)


def _future_nodes(tx: "Transaction", now: str) -> list[dict[str, Any]]:
    """The nodes that have a recorded time after `now`.

    A trail entry comes with its body, which holds recorded times too.
    """
    return [
        row
        for label in schema.LABELS
        for times in [(*_TIMES, "body") if label in schema.TRAIL_LABELS else (*_TIMES, *_LISTS)]
        for row in tx.read(
            f"""MATCH (n:{label}) WHERE n.uuid STARTS WITH $prefix
                AND (any(name IN $times WHERE n[name] > $present)
                    OR any(name IN $lists WHERE last(n[name]) > $present))
            RETURN elementId(n) AS id, n {{{", ".join(f".{name}" for name in times)}}} AS fields""",
            times=list(_TIMES),
            lists=list(_LISTS),
            present=now,
        )
    ]


def _redated(value: Any, moved: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _redated(one, moved) for name, one in value.items()}
    if isinstance(value, list):
        return [_redated(one, moved) for one in value]
    return value and _STAMP.sub(lambda time: moved.get(time[0], time[0]), value)


def _redate_graphiti(tx: "Transaction", now: str) -> None:
    """Move Graphiti's future `created_at` back to `now`, and with it the `valid_at` of an undated passage."""
    for match in ("(n:Episodic)", "(n:Entity)", "(:Episodic)-[n:MENTIONS]->()"):
        tx.run(
            f"""MATCH {match} WHERE n.uuid STARTS WITH $prefix AND n.created_at > datetime($present)
            SET n.valid_at = CASE WHEN n.valid_at = n.created_at THEN datetime($present) ELSE n.valid_at END
            SET n.created_at = datetime($present)""",
            present=now,
        )
