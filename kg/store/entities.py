"""Entities: a node for each name, and the aliases that make several names one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kg import graphiti
from kg.belief.beliefs import partition
from kg.errors import NotFoundError, UsageError
from kg.graph import Graph, Row, Transaction
from kg.text.words import digest, name_key

Vector = list[float]
Embed = Callable[[Sequence[str]], list[Vector]]

_LONGEST_NAME = 200


@lru_cache(maxsize=50_000)
def entity_id(name: str) -> str:
    return digest("entity", name_key(name))


def subject_key(graph: Graph, name: str) -> str:
    return graph.prefix + entity_id(name)


@dataclass(frozen=True)
class Aliases:
    """The sets of names that stand for one entity, by entity id."""

    groups: Mapping[str, frozenset[str]]
    names: Mapping[str, str]

    def ids(self, name: str) -> frozenset[str]:
        return self.of(entity_id(name))

    def of(self, id: str) -> frozenset[str]:
        return self.groups.get(id, frozenset([id]))

    def canonical(self, name: str) -> str:
        """The entity's longest name."""
        spellings = {name_key(one): one for one in (self.names.get(id, name) for id in self.ids(name))}
        return spellings[max(spellings, key=lambda key: (len(key), key))]


def prepare(graph: Graph, names: Iterable[str], embed: Embed) -> list[Row]:
    """Rows for the names with no entity or no vector. Embedding is slow, so it is done before the write begins."""
    by_id: dict[str, str] = {}
    for name in names:
        by_id.setdefault(entity_id(name), name[:_LONGEST_NAME])
    missing = _missing(graph, list(by_id), "name_embedding")
    vectors = embed([by_id[id] for id in missing]) if missing else []
    return [{"id": id, "name": by_id[id], "vector": vector} for id, vector in zip(missing, vectors, strict=True)]


def save(tx: Transaction, prepared: Sequence[Row]) -> None:
    missing = set(_missing(tx, [row["id"] for row in prepared]))
    rows = [
        {
            "uuid": tx.graph.prefix + row["id"],
            "name": row["name"],
            "name_embedding": row["vector"],
            "attributes": {"id": row["id"], "mentions": 0},
        }
        for row in prepared
        if row["id"] in missing
    ]
    graphiti.save(tx, entities=rows)
    tx.run(
        """UNWIND $rows AS row MATCH (e:Entity {uuid: $prefix + row.id})
        CALL db.create.setNodeVectorProperty(e, 'name_embedding', row.vector)""",
        rows=[row for row in prepared if row["id"] not in missing],
    )


def mention(tx: Transaction, names: Mapping[str, Sequence[str]]) -> None:
    """Link each passage, by id, to the entities that it names.

    Those that are new get no vector until a fact is about them: only Graphiti's search of nodes uses it, and a
    passage has many names. Graphiti's writer cannot leave it out.
    """
    spelled = {entity_id(name): name[:_LONGEST_NAME] for found in reversed([*names.values()]) for name in found}
    tx.run(
        """UNWIND $rows AS row MERGE (e:Entity {uuid: $prefix + row.id})
        ON CREATE SET e += row, e.group_id = $graph, e.created_at = datetime($now), e.summary = '',
            e.labels = ['Entity'], e.mentions = 0""",
        rows=[{"id": id, "name": name} for id, name in spelled.items()],
    )
    link(tx, [(passage, id) for passage, found in names.items() for id in dict.fromkeys(map(entity_id, found))])


def link(tx: Transaction, pairs: Sequence[tuple[str, str]]) -> None:
    """Write `MENTIONS` for pairs of passage id and entity id."""
    prefix = tx.graph.prefix
    rows = [
        {"uuid": f"{prefix}{passage}:{id}", "source_node_uuid": prefix + passage, "target_node_uuid": prefix + id}
        for passage, id in pairs
    ]
    graphiti.save(tx, mentions=rows)
    tx.run(
        "UNWIND $ids AS id MATCH (e:Entity {uuid: $prefix + id}) SET e.mentions = COUNT { (e)<-[:MENTIONS]-() }",
        ids=list({id for _, id in pairs}),
    )


def aliases(reader: Graph | Transaction, known_at: str | None = None) -> Aliases:
    """The groups of names that stand for one entity, as known at a recorded time.

    The user's latest ruling on a pair decides. An acronym from a text counts while it has only one meaning in the
    graph.
    """
    rows = reader.read(
        """MATCH (a:Alias {group_id: $graph}) WHERE a.recorded_at <= $known_at
        RETURN a.recorded_at AS latest ORDER BY a.group_id DESC, a.recorded_at DESC LIMIT 1""",
        known_at=known_at or "9",
    )
    if not rows:
        return Aliases({}, {})
    latest = rows[0]["latest"]
    if isinstance(reader, Graph):
        return _committed(reader, latest)
    return _grouped(reader, latest) if latest == reader.now else _committed(reader.graph, latest)


@lru_cache(maxsize=4)
def _committed(graph: Graph, latest: str) -> Aliases:
    """The aliases up to a recorded time, cached.

    Aliases are only ever added, so those up to a recorded time need be read only once.
    """
    return _grouped(graph, latest)


def _grouped(reader: Graph | Transaction, latest: str) -> Aliases:
    [row] = reader.read(
        """MATCH (a:Alias {group_id: $graph}) WHERE a.recorded_at <= $latest
        WITH a ORDER BY a.recorded_at RETURN collect([a.short, a.long, a.verdict]) AS records""",
        latest=latest,
    )
    names: dict[str, str] = {}
    meanings: dict[str, set[str]] = {}
    ruled: dict[frozenset[str], bool] = {}
    for short_name, long_name, verdict in row["records"]:
        short, long = entity_id(short_name), entity_id(long_name)
        for id, name in ((short, short_name), (long, long_name)):
            names[id] = min(name, names.get(id, name))
        if verdict == "stated":
            meanings.setdefault(short, set()).add(long)
        else:
            ruled[frozenset([short, long])] = verdict == "merged"
    stated = {
        frozenset([short, long]): True
        for short, longs in meanings.items()
        if len({name_key(names[long]).removesuffix("s") for long in longs}) == 1
        for long in longs
    }
    pairs = [pair for pair, merged in (stated | ruled).items() if merged]
    groups = map(frozenset, partition((id, [min(pair)]) for pair in pairs for id in pair))
    return Aliases({id: group for group in groups for id in group}, names)


def note_aliases(tx: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Record the (short, long) names that a text gives for one thing."""
    rows = {
        digest("alias", name_key(short), name_key(long)): {"short": short, "long": long, "verdict": "stated"}
        for short, long in pairs
        if name_key(short) and name_key(long) and name_key(short) != name_key(long)
    }
    if rows:
        _record(tx, rows)


def rule(graph: Graph, one: str, other: str, *, merged: bool) -> None:
    """Record the user's ruling that two names are, or are not, one entity."""
    if name_key(one) == name_key(other):
        raise UsageError(f"{one!r} and {other!r} are spellings of one name, and are always one entity.")
    known = aliases(graph)
    for name in (one, other):
        if entity_id(name) not in known.names and _missing(graph, [entity_id(name)]):
            raise NotFoundError(f"No entity is named {name!r}. `knowhen search {name!r}` shows how sources spell it.")
    with graph.write() as tx:
        verdict = "merged" if merged else "split"
        _record(tx, {digest("alias", one, other, tx.now): {"short": one, "long": other, "verdict": verdict}})
        if not merged and entity_id(other) in (joined := aliases(tx)).ids(one):
            between = sorted(joined.names[id] for id in joined.ids(one) - {entity_id(one), entity_id(other)})
            raise UsageError(f"{one!r} and {other!r} are joined through {', '.join(between)}. Split one from that.")


def _record(tx: Transaction, rows: Mapping[str, Row]) -> None:
    before = aliases(tx)
    tx.run(
        """UNWIND $rows AS row MERGE (a:Alias {uuid: $prefix + row.id})
        ON CREATE SET a += row, a.name = row.short, a.group_id = $graph, a.recorded_at = $now""",
        rows=[row | {"id": id} for id, row in rows.items()],
    )
    _compare_again(tx, before, aliases(tx))


def unsay(tx: Transaction, ids: Sequence[str]) -> None:
    """Delete these aliases, which only `kg.store.forgetting` may do."""
    if ids:
        before = _grouped(tx, "9")
        tx.run("UNWIND $ids AS id MATCH (a:Alias {uuid: $prefix + id}) DELETE a", ids=list(ids))
        _compare_again(tx, before, _grouped(tx, "9"))
        _committed.cache_clear()


def _compare_again(tx: Transaction, before: Aliases, after: Aliases) -> None:
    moved = [id for id in {*before.groups, *after.groups} if before.of(id) != after.of(id)]
    # Comparisons are conclusions, not evidence: those that rested on the old names are made again.
    tx.run(
        """UNWIND $ids AS id MATCH (:Entity {uuid: $prefix + id})<-[:ABOUT]-(f:Fact) WHERE size(f.topics) > 0
        WITH DISTINCT f SET f:Uncompared
        WITH f MATCH (f)-[c:COMPARED]-(other) SET f:Unsettled, other:Unsettled DELETE c""",
        ids=moved,
    )


def _missing(reader: Graph | Transaction, ids: list[str], part: str = "uuid") -> list[str]:
    cypher = f"UNWIND $ids AS id MATCH (e:Entity {{uuid: $prefix + id}}) WHERE e.{part} IS NOT NULL RETURN id"
    rows = reader.read(cypher, ids=ids)
    present = {row["id"] for row in rows}
    return [id for id in ids if id not in present]
