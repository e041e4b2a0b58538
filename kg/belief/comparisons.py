"""Which statements a mind must compare, and the links that record what it found.

A block is the statements that share a subject and a topic. A small one is compared pair by pair, and a large one is
linked as a series.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import combinations, groupby, islice, pairwise, product
from typing import Any

from kg.belief.beliefs import Link, partition
from kg.belief.rivalry import IN_SERIES
from kg.graph import Graph, Row, Transaction
from kg.records import Relation, Statement
from kg.store import entities
from kg.store.entities import Aliases
from kg.store.statements import STATEMENT, from_row
from kg.text.values import Date, values
from kg.text.words import name_key, stems, words

Compare = Callable[[Sequence[tuple[Statement, Statement]]], list[Relation]]
IdPair = tuple[str, str]
_Pairs = dict[IdPair, tuple[Statement, Statement]]
_Blocks = dict[tuple[str, str], list[str]]
"""The ids of the statements that share a subject and a topic."""

_LOADED_AT_ONCE = 500
_PAIRS_AT_ONCE = 20_000
_WAITING = "UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) WHERE f:Uncompared"

LARGE_BLOCK = 50
"""Up to this many statements are compared pair by pair."""

_PIVOT_TRIALS = 8
_WORDINGS_OF_A_VALUE = 8
_Key = tuple[tuple[str, ...], tuple[tuple[str, float, str], ...]]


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
        large = partition((id, [str(key)]) for key, ids in blocks.items() if len(ids) > LARGE_BLOCK for id in ids)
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
    """Batches of uncompared statements, until none is left."""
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
    """Replace the stored links of a large block with new ones."""
    links = series_links(block, compare)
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


def _link(tx: Transaction, ids: list[str], relations: Mapping[IdPair, Link]) -> None:
    """Mark these statements as compared, and store those of their relations that are not stored yet."""
    rows = tx.read(
        """UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Uncompared
        RETURN id, [(f)-[:COMPARED]-(other) | other.id] AS others""",
        ids=ids,
    )
    linked = {frozenset([row["id"], other]) for row in rows for other in row["others"]}
    _create(tx, {pair: relation for pair, relation in relations.items() if frozenset(pair) not in linked})


def _create(tx: Transaction, links: Mapping[IdPair, Link]) -> None:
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
            if len(block := blocks[name_key(said[id].subject), topic]) <= LARGE_BLOCK:
                others = (o for o in block if o != id and o not in large_of.get(id, ()) and id not in met.get(o, ()))
                pairs |= {(a, b): (said[a], said[b]) for a, b in (sorted((id, other)) for other in others)}
        if len(pairs) >= _PAIRS_AT_ONCE or id == pending[-1]:
            yield ids, dict(sorted(pairs.items()))
            ids, pairs = [], {}


def _with_neighbours(graph: Graph, pending: list[Row], aliases: Aliases) -> dict[str, Statement]:
    """These statements, and all that share a subject and a topic with one, or with a member of a large block, by id."""
    said = {row["id"]: _under_one_name(from_row(row), aliases) for row in pending}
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
        said |= {row["f"]["id"]: _under_one_name(from_row(row["f"]), aliases) for row in found}
        reaching = [said[id] for ids in _blocks(said).values() if len(ids) > LARGE_BLOCK for id in ids]
    return said


def _under_one_name(said: Statement, aliases: Aliases) -> Statement:
    """The statement with each alias replaced by its entity's longest name."""
    for name in dict.fromkeys((said.subject, *said.entities)):
        canonical = aliases.canonical(name)
        if name_key(canonical) != name_key(name):
            pattern, written = re.compile(rf"(?<!\w){re.escape(name)}(?![\w+#])"), canonical.replace("\\", r"\\")
            renamed: dict[str, Any] = {
                part: pattern.sub(written, text)
                for part in ("sentence", "context", "value", "scope")
                if canonical not in (text := getattr(said, part))
            }
            renamed["entities"] = tuple(canonical if one == name else one for one in said.entities)
            said = replace(said, **renamed, subject=canonical if name == said.subject else said.subject)
    return said


def series_links(said: Mapping[str, Statement], compare: Compare) -> dict[IdPair, Link]:
    """The links among these statements, given by id. Different values are rivals only within one scope."""
    scopes: dict[_Key, list[str]] = {}
    for id in sorted(said):
        rest, figures = _parts(said[id].scope)
        scopes.setdefault((tuple(sorted(stems(rest))), tuple(sorted(figures))), []).append(id)
    linker = _Linker(said, compare)
    linker.ask(pair for ids in scopes.values() if len(ids) <= LARGE_BLOCK for pair in combinations(ids, 2))
    for ids in scopes.values():
        if len(ids) > LARGE_BLOCK:
            linker.link(ids)
    linker.meet_across_scopes()
    return linker.links()


class _Linker:
    """Links a block that is too large to compare pair by pair.

    Three statements that are rivals of one another serve as pivots, and any that is a rival of two of them joins their
    series. `decide` takes all its members for rivals, so only the exceptions must be found, and those lie among the
    nearest values. The links depend on the block alone, never on the order in which it filled.
    """

    def __init__(self, said: Mapping[str, Statement], compare: Compare) -> None:
        self._said, self._compare = said, compare
        self._value = {id: _value_key(one) for id, one in said.items()}
        self._found: dict[IdPair, Relation] = {}
        self._series: dict[str, tuple[int, Relation]] = {}
        self._kept: dict[IdPair, Link] = {}

    def links(self) -> dict[IdPair, Link]:
        """The relations to store: all that were found, except those that a series implies."""
        stated = {pair: found for pair, found in self._found.items() if found != self._implied(*pair)}
        return {pair: found for pair, found in stated.items() if found != "independent"} | self._kept

    def ask(self, pairs: Iterable[IdPair]) -> None:
        new = sorted({_pair(a, b) for a, b in pairs if a != b} - self._found.keys())
        if new:
            self._found |= zip(new, self._compare([(self._said[a], self._said[b]) for a, b in new]), strict=True)

    def link(self, ids: Sequence[str]) -> None:
        """Find the relations among these statements.

        `ids` are sorted, which is as good as shuffled, since they are hashes.
        """
        while len(ids) > LARGE_BLOCK and (found := self._pivots(ids)):
            members = self._gather(ids, *found)
            self._join_equal(members)
            self._find_exceptions(members, found[1])
            ids = [id for id in ids if id not in self._series]
            self._meet_strays(ids, members, found[0])
        if len(ids) > LARGE_BLOCK:
            self._join_equal(ids)
        else:
            self.ask(combinations(ids, 2))

    def meet_across_scopes(self) -> None:
        """Compare the statements that have no scope with the scoped ones of the same value.

        A denial with no scope also denies its value in any scope. One statement of each wording is tried.
        """
        scoped: dict[_Key, list[str]] = {}
        for id in sorted(self._said):
            if self._said[id].scope:
                scoped.setdefault(self._value[id], []).append(id)
        plain = {id: (self._value[id], _wording(one)) for id, one in self._said.items() if not one.scope}
        self.ask(
            (id, other) for id in _first_of_each(sorted(plain), plain) for other in scoped.get(self._value[id], ())
        )

    def _pivots(self, ids: Sequence[str]) -> tuple[Sequence[str], Relation] | None:
        """Three rivals with the relation that is commonest between statements that are worded alike."""
        alike = sorted(ids, key=lambda id: (self._said[id].changeable, _wording(self._said[id])))
        self.ask(pairwise(alike))
        seeds = [
            (pair, self._of(*pair))
            for pair in sorted(_pair(a, b) for a, b in pairwise(alike) if self._value[a] != self._value[b])
            if self._of(*pair) in IN_SERIES
        ]
        if not seeds:
            return None
        [(relation, _)] = Counter(found for _, found in seeds).most_common(1)
        rivals = [id for pair, found in seeds if found == relation for id in pair]
        trials = list(islice(_first_of_each(rivals, self._value), _PIVOT_TRIALS))
        self.ask(combinations(trials, 2))
        # A value that only alternates with one other has no third rival.
        for pivots in (*combinations(trials, 3), *combinations(trials, 2)):
            if all(self._of(*pair) == relation for pair in combinations(pivots, 2)):
                return pivots, relation
        return None

    def _gather(self, ids: Sequence[str], pivots: Sequence[str], relation: Relation) -> list[str]:
        """The members of the pivots' series. "No longer costs $5" rivals one price alone, so it is no member."""
        self.ask(product(ids, pivots[:2]))
        self.ask(product((id for id in ids if any(self._of(id, p) != relation for p in pivots[:2])), pivots[2:]))
        members, series = [], (len(self._series), relation)
        for id in ids:
            others = [pivot for pivot in pivots if self._value[pivot] != self._value[id]]
            rivals = [pivot for pivot in others if self._found.get(_pair(id, pivot)) == relation]
            if len(rivals) >= min(len(others), 2):
                members.append(id)
                self._series[id] = series
                self._kept[_pair(id, rivals[0])] = IN_SERIES[relation]
        return members

    def _join_equal(self, ids: Sequence[str]) -> None:
        """Find the statements that say the same, by comparing each with the first of those that have its value."""
        groups = [list(group) for _, group in groupby(sorted(ids, key=self._value.__getitem__), self._value.get)]
        for _ in range(_WORDINGS_OF_A_VALUE):
            self.ask((first, id) for first, *rest in groups for id in rest)
            groups = [left for first, *rest in groups if (left := [i for i in rest if self._of(first, i) != "same"])]

    def _find_exceptions(self, members: Sequence[str], relation: Relation) -> None:
        """Find the members that are not plain rivals, by comparing each value with its nearest ones until one is."""
        spelled = {id: self._said[id].value for id in members}
        order = sorted(_first_of_each(members, spelled), key=lambda id: (self._value[id], spelled[id]))
        walks = [(n, step) for n in range(len(order)) for step in (1, -1)]
        while walks := [(n, step) for n, step in walks if 0 <= n + step < len(order)]:
            pairs = [_pair(order[n], order[n + step]) for n, step in walks]
            self.ask(pairs)
            self._kept |= {pair: "independent" for pair in pairs if self._found[pair] == "independent"}
            going = (walk for walk, pair in zip(walks, pairs, strict=True) if self._found[pair] != relation)
            walks = [(n, step + (1 if step > 0 else -1)) for n, step in going]

    def _meet_strays(self, strays: Sequence[str], members: Sequence[str], pivots: Sequence[str]) -> None:
        """Compare a statement outside the series with every member, if it is related to a pivot or to a near value."""
        order = sorted(_first_of_each(members, self._value), key=self._value.__getitem__)
        probes = {}
        for id in strays:
            at = bisect_left(order, self._value[id], key=self._value.__getitem__)
            probes[id] = [*pivots, *order[max(at - 1, 0) : at + 2]]
        self.ask((id, probe) for id in strays for probe in probes[id])
        related = [id for id in strays if any(self._of(id, probe) != "independent" for probe in probes[id])]
        self.ask(product(related, members))

    def _of(self, a: str, b: str) -> Relation:
        return "same" if a == b else self._found[_pair(a, b)]

    def _implied(self, a: str, b: str) -> Relation:
        together = a in self._series and self._series[a] == self._series.get(b)
        return self._series[a][1] if together and self._said[a].value != self._said[b].value else "independent"


def _pair(a: str, b: str) -> IdPair:
    return (a, b) if a < b else (b, a)


def _first_of_each(ids: Iterable[str], keys: Mapping[str, object]) -> Iterator[str]:
    first: dict[object, str] = {}
    for id in ids:
        first.setdefault(keys[id], id)
    return iter(first.values())


def _parts(text: str) -> tuple[str, list[tuple[str, float, str]]]:
    """A text without its figures and dates, and those in a form that does not depend on their spelling."""
    rest, figures = text, []
    for found in reversed(values(text)):
        rest = f"{rest[: found.start]} {rest[found.end :]}"
        figures.append(("", 0.0, found.when) if isinstance(found, Date) else (found.dimension, found.amount, ""))
    return rest, figures[::-1]


def _value_key(said: Statement) -> _Key:
    """Sorts amounts by size, and names by their last word, so that values which may be compatible are neighbours."""
    rest, figures = _parts(said.value)
    return tuple(reversed(words(rest))), tuple(figures)


def _wording(said: Statement) -> str:
    return re.sub(r"\d+", "", said.text.replace(said.value, ""))
