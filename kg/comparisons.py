"""Which statements a mind must compare, and the links that record what it found."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from kg import entities
from kg.entities import Aliases
from kg.graph import Graph, Row, Transaction
from kg.names import name_key
from kg.records import Relation, Statement
from kg.statements import STATEMENT, statement

Compare = Callable[[Sequence[tuple[Statement, Statement]]], list[Relation]]
_Pairs = dict[tuple[str, str], tuple[Statement, Statement]]

_LOADED_AT_ONCE = 500
_PAIRS_AT_ONCE = 20_000
"""A thousand values of one attribute make half a million pairs, which no one transaction could hold."""


def compare_pending(graph: Graph, compare: Compare) -> None:
    """Compare each new statement with all that share its subject and a topic, whichever of them came first."""
    met: dict[str, Set[str]] = {}  # For each statement done, those that were there to be compared with it.
    aliases = Aliases({}, {})
    while rows := graph.read(
        f"""MATCH (f:Uncompared {{group_id: $graph}}) WITH f LIMIT $limit
        RETURN f {STATEMENT} AS f, f.subject_key IS NOT NULL AS comparable""",
        limit=_LOADED_AT_ONCE,
    ):
        before, aliases = aliases, entities.aliases(graph)
        if aliases.groups != before.groups or any(row["f"]["id"] in met for row in rows):
            met.clear()
        said = _with_neighbours(graph, [row["f"] for row in rows if row["comparable"]], aliases)
        present = frozenset(said)
        for ids, pairs in _batches([row["f"]["id"] for row in rows], said, met):
            asked = list(dict.fromkeys(pairs.values()))
            judged = dict(zip(asked, compare(asked) if asked else [], strict=True))
            with graph.write() as tx:
                if entities.aliases(tx).groups != aliases.groups:
                    break  # Another process joined or parted names meanwhile, so the pairs may be other ones.
                _link(tx, ids, {key: judged[pair] for key, pair in pairs.items() if judged[pair] != "independent"})
            met |= dict.fromkeys(present.intersection(ids), present)


def _link(tx: Transaction, ids: list[str], relations: Mapping[tuple[str, str], Relation]) -> None:
    """Mark these statements as compared. Each pair holds one of them; a link that is there already stands."""
    rows = tx.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Uncompared
        RETURN id, [(f)-[:COMPARED]-(other) | other.id] AS others""",
        ids=ids,
    )
    linked = {frozenset([row["id"], other]) for row in rows for other in row["others"]}
    if new := [[*pair, relation] for pair, relation in relations.items() if frozenset(pair) not in linked]:
        tx.run(
            """UNWIND $rows AS row MATCH (a:Fact {uuid: $prefix + row[0]}) MATCH (b:Fact {uuid: $prefix + row[1]})
            CREATE (a)-[:COMPARED {relation: row[2]}]->(b) SET a:Unsettled, b:Unsettled""",
            rows=new,
        )


def _batches(
    pending: list[str], said: Mapping[str, Statement], met: Mapping[str, Set[str]]
) -> Iterator[tuple[list[str], _Pairs]]:
    """Some of the pending statements at a time, with the new pairs that they make."""
    blocks: dict[tuple[str, str], list[str]] = {}
    for id, one in said.items():
        for topic in one.topics:
            blocks.setdefault((name_key(one.subject), topic), []).append(id)
    ids: list[str] = []
    pairs: _Pairs = {}
    for id in pending:
        ids.append(id)
        for topic in said[id].topics if id in said else ():
            others = (o for o in blocks[name_key(said[id].subject), topic] if o != id and id not in met.get(o, ()))
            pairs |= {(a, b): (said[a], said[b]) for a, b in (sorted((id, other)) for other in others)}
        if len(pairs) >= _PAIRS_AT_ONCE or id == pending[-1]:
            yield ids, dict(sorted(pairs.items()))
            ids, pairs = [], {}


def _with_neighbours(graph: Graph, pending: list[Row], aliases: Aliases) -> dict[str, Statement]:
    """These statements, and all that share a subject and a topic with one, by id."""
    topics: dict[str, set[str]] = {}
    for row in pending:
        for id in aliases.ids(row["subject"]):
            topics.setdefault(id, set()).update(row["topics"])
    # Those that wait for a later batch are met too: another process may take that batch at the same time.
    found = graph.read(
        f"""UNWIND $rows AS row MATCH (f:Fact {{subject_key: $prefix + row.id}})
        WHERE any(topic IN f.topics WHERE topic IN row.topics)
        RETURN f {STATEMENT} AS f""",
        rows=[{"id": id, "topics": list(wanted)} for id, wanted in topics.items()],
    )
    return {row["id"]: _under_one_name(statement(row), aliases) for row in (*pending, *(row["f"] for row in found))}


def _under_one_name(said: Statement, aliases: Aliases) -> Statement:
    """The statement with each alias replaced by its entity's longest name."""
    for name in dict.fromkeys((said.subject, *said.entities)):
        canonical = aliases.canonical(name)
        if name_key(canonical) != name_key(name):
            pattern, written = re.compile(rf"(?<!\w){re.escape(name)}(?![\w+#])"), canonical.replace("\\", r"\\")
            renamed: dict[str, Any] = {
                part: pattern.sub(written, text)
                for part in ("text", "value", "scope")
                if canonical not in (text := getattr(said, part))
            }
            renamed["entities"] = tuple(canonical if one == name else one for one in said.entities)
            said = replace(said, **renamed, subject=canonical if name == said.subject else said.subject)
    return said
