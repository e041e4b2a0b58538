"""Which statements a mind must compare, and the links that record what it found."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from kg.belief import series
from kg.belief.evidence import Link, partition
from kg.belief.series import Compare, Pair
from kg.graph import Graph, Row, Transaction
from kg.records import Statement
from kg.store import entities
from kg.store.entities import Aliases
from kg.store.statements import STATEMENT, statement
from kg.text.names import name_key

_Pairs = dict[Pair, tuple[Statement, Statement]]
_Blocks = dict[tuple[str, str], list[str]]
"""The ids of the statements that share a subject and a topic."""

_LOADED_AT_ONCE = 500
_PAIRS_AT_ONCE = 20_000
_WAITING = "UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) WHERE f:Uncompared"


def compare_pending(
    graph: Graph, compare: Compare, only: Sequence[str] | None = None, advance: Callable[[int], None] = lambda _: None
) -> None:
    """Compare each new statement, or `only` these, with all that share its subject and a topic, in any order."""
    met: dict[str, Set[str]] = {}  # For each statement done, those that were there to be compared with it.
    aliases = Aliases({}, {})
    for rows in _pending(graph, only):
        before, aliases = aliases, entities.aliases(graph)
        if aliases.groups != before.groups or any(row["f"]["id"] in met for row in rows):
            met.clear()
        said = _with_neighbours(graph, [row["f"] for row in rows if row["comparable"]], aliases)
        blocks, pending = _blocks(said), [row["f"]["id"] for row in rows]
        # Large blocks that share a statement are one, so that no statement is in two series.
        large = partition((id, [str(key)]) for key, ids in blocks.items() if len(ids) > series.LARGE for id in ids)
        large = [block for block in large if not block.isdisjoint(pending)]
        for block in large:
            pending += sorted(block.difference(pending))
        present = frozenset(said)
        try:
            for block in large:
                _link_large(graph, {id: said[id] for id in block}, compare, aliases)
            for ids, pairs in _batches(_waiting(graph, pending) if large else pending, said, blocks, large, met):
                asked = list(dict.fromkeys(pairs.values()))
                judged = dict(zip(asked, compare(asked) if asked else [], strict=True))
                with graph.write() as tx:
                    _check_names(tx, aliases)
                    _link(tx, ids, {key: judged[pair] for key, pair in pairs.items() if judged[pair] != "independent"})
                met |= dict.fromkeys(present.intersection(ids), present)
                advance(len(ids))
        except _NamesChangedError:
            continue


class _NamesChangedError(Exception):
    """Another process joined or parted names meanwhile, so the pairs may be other ones."""


def _check_names(tx: Transaction, aliases: Aliases) -> None:
    if entities.aliases(tx).groups != aliases.groups:
        raise _NamesChangedError


def _pending(graph: Graph, only: Sequence[str] | None) -> Iterator[list[Row]]:
    """Some of the statements that wait, again and again until none does."""
    fields = f"WITH f LIMIT $limit RETURN f {STATEMENT} AS f, f.subject_key IS NOT NULL AS comparable"
    if only is None:
        while rows := graph.read(f"MATCH (f:Uncompared {{group_id: $graph}}) {fields}", limit=_LOADED_AT_ONCE):
            yield rows
    for start in range(0, len(only or ()), _LOADED_AT_ONCE):
        some = list(only or ())[start : start + _LOADED_AT_ONCE]
        while rows := graph.read(f"{_WAITING} {fields}", ids=some, limit=_LOADED_AT_ONCE):
            yield rows


def _waiting(reader: Graph | Transaction, ids: Iterable[str]) -> list[str]:
    return [row["id"] for row in reader.read(f"{_WAITING} RETURN id", ids=list(ids))]


def _link_large(graph: Graph, block: Mapping[str, Statement], compare: Compare, aliases: Aliases) -> None:
    """Put the links of a large block in the place of those that it had."""
    links = series.links(block, compare)
    with graph.write() as tx:
        _check_names(tx, aliases)
        if not _waiting(tx, block):
            return  # Another process did it meanwhile, and may have seen more of the block.
        rows = tx.read(
            """UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id})-[c:COMPARED]->(other)
            RETURN id, other.id AS other, c.relation AS link, elementId(c) AS element""",
            ids=list(block),
        )
        stored = {(min(row["id"], row["other"]), max(row["id"], row["other"])): row for row in rows}
        kept = {pair for pair, row in stored.items() if row["other"] not in block or links.get(pair) == row["link"]}
        tx.run(
            """UNWIND $elements AS element MATCH (a)-[c:COMPARED]->(b) WHERE elementId(c) = element
            SET a:Unsettled, b:Unsettled DELETE c""",
            elements=[row["element"] for pair, row in stored.items() if pair not in kept],
        )
        _create(tx, {pair: link for pair, link in links.items() if pair not in kept})


def _link(tx: Transaction, ids: list[str], relations: Mapping[Pair, Link]) -> None:
    """Mark these statements as compared. Each pair holds one of them; a link that is there already stands."""
    rows = tx.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Uncompared
        RETURN id, [(f)-[:COMPARED]-(other) | other.id] AS others""",
        ids=ids,
    )
    linked = {frozenset([row["id"], other]) for row in rows for other in row["others"]}
    _create(tx, {pair: relation for pair, relation in relations.items() if frozenset(pair) not in linked})


def _create(tx: Transaction, links: Mapping[Pair, Link]) -> None:
    if links:
        tx.run(
            """UNWIND $rows AS row MATCH (a:Fact {uuid: $prefix + row[0]}) MATCH (b:Fact {uuid: $prefix + row[1]})
            CREATE (a)-[:COMPARED {relation: row[2]}]->(b) SET a:Unsettled, b:Unsettled""",
            rows=[[*pair, link] for pair, link in links.items()],
        )


def _blocks(said: Mapping[str, Statement]) -> _Blocks:
    blocks: _Blocks = {}
    for id, one in said.items():
        for topic in one.topics:
            blocks.setdefault((name_key(one.subject), topic), []).append(id)
    return blocks


def _batches(
    pending: list[str],
    said: Mapping[str, Statement],
    blocks: _Blocks,
    large: Collection[Set[str]],
    met: Mapping[str, Set[str]],
) -> Iterator[tuple[list[str], _Pairs]]:
    """Some of the pending statements at a time, with the new pairs that they make outside the large blocks."""
    large_of = {id: block for block in large for id in block}
    ids: list[str] = []
    pairs: _Pairs = {}
    for id in pending:
        ids.append(id)
        for topic in said[id].topics if id in said else ():
            if len(block := blocks[name_key(said[id].subject), topic]) <= series.LARGE:
                others = (o for o in block if o != id and o not in large_of.get(id, ()) and id not in met.get(o, ()))
                pairs |= {(a, b): (said[a], said[b]) for a, b in (sorted((id, other)) for other in others)}
        if len(pairs) >= _PAIRS_AT_ONCE or id == pending[-1]:
            yield ids, dict(sorted(pairs.items()))
            ids, pairs = [], {}


def _with_neighbours(graph: Graph, pending: list[Row], aliases: Aliases) -> dict[str, Statement]:
    """These statements, and all that share a subject and a topic with one, or with a member of a large block, by id."""
    said = {row["id"]: _under_one_name(statement(row), aliases) for row in pending}
    loaded: set[tuple[str, str]] = set()
    reaching = list(said.values())
    while wanted := {(id, t) for one in reaching for id in aliases.ids(one.subject) for t in one.topics} - loaded:
        loaded |= wanted
        topics: dict[str, list[str]] = {}
        for id, topic in wanted:
            topics.setdefault(id, []).append(topic)
        # Those that wait for a later batch are met too: another process may take that batch at the same time.
        found = graph.read(
            f"""UNWIND $rows AS row MATCH (f:Fact {{subject_key: $prefix + row.id}})
            WHERE any(topic IN f.topics WHERE topic IN row.topics)
            RETURN f {STATEMENT} AS f""",
            rows=[{"id": id, "topics": some} for id, some in topics.items()],
        )
        said |= {row["f"]["id"]: _under_one_name(statement(row["f"]), aliases) for row in found}
        reaching = [said[id] for ids in _blocks(said).values() if len(ids) > series.LARGE for id in ids]
    return said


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
