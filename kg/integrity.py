"""The graph's invariants. Work that a killed or lazy command left to the next one breaks none of them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from kg.belief import settle
from kg.belief.beliefs import Belief, partition
from kg.belief.decide import decide
from kg.belief.rivalry import MOST_RIVALS
from kg.belief.settle import AWAITS_EVIDENCE, load_case
from kg.graph import Graph, Row
from kg.records import ANSWERS
from kg.store.slots import Window, windows_of
from kg.store.statements import is_stated_date

_AT_ONCE = 1000
_SLOTS = "MATCH (s:Slot) WHERE s.uuid STARTS WITH $prefix "
_FACTS = "MATCH (f:Fact) WHERE f.uuid STARTS WITH $prefix "

# What beliefs are decided from. Each query finds the records that break a rule.
_EVIDENCE_RULES = {
    "Fact {} has no quote.": _FACTS + "AND NOT EXISTS { (f)-[:QUOTES]->(:Episodic) } RETURN f.id AS id",
    "Fact {} has a quote that is not a span of its passage.": _FACTS
    # Cypher's `size` counts characters, as Python's `len` does.
    + """AND EXISTS { (f)-[q:QUOTES]->(p)
        WHERE NOT coalesce(0 <= q.start < q.end <= size(p.content), false) } RETURN f.id AS id""",
    "Fact {} is about no entity.": _FACTS + "AND NOT EXISTS { (f)-[:ABOUT]->(:Entity) } RETURN f.id AS id",
    "Fact {} is linked to another graph.": _FACTS
    + "AND EXISTS { (f)--(other) WHERE other.group_id <> $graph } RETURN f.id AS id",
    "Passage {} is in no version of its source.": """MATCH (p:Episodic) WHERE p.uuid STARTS WITH $prefix
        AND NOT EXISTS { (p)<-[:CONTAINS]-()<-[:HAS_VERSION]-()-[:HAS_PASSAGE]->(p) } RETURN p.id AS id""",
    "Value {} does not fill exactly one slot.": _FACTS
    + """AND (EXISTS { (f)-[:FILLS]->() } OR (f.attribute = $answers AND f.subject = ''))
        AND COUNT { (f)-[:FILLS]->(:Slot) } <> 1 RETURN f.id AS id""",
    "Value {} is weighed by a passage that it does not quote, or that its slot never read.": _SLOTS
    + """MATCH (f)-[l:FILLS]->(s) WHERE NOT coalesce(size(l.passages) = size(l.weights), false)
        OR any(id IN l.passages WHERE NOT EXISTS {
            MATCH (p:Episodic {uuid: $prefix + id})
            WHERE EXISTS { (f)-[:QUOTES]->(p) } AND EXISTS { (s)-[:READ]->(p) } }) RETURN f.id AS id""",
    "Slot {} is linked to another graph.": _SLOTS
    + "AND EXISTS { (s)--(other) WHERE other.group_id <> $graph } RETURN s.id AS id",
    "Belief {} is of no fact.": """MATCH (b:Belief) WHERE b.uuid STARTS WITH $prefix
        AND NOT EXISTS { (b)-[:OF]->(:Fact) } RETURN b.id AS id""",
}
_INDEX_RULES = {
    "Fact {} cannot be found by search.": _FACTS
    + "AND (f.embedding IS NULL OR NOT $label IN labels(f)) RETURN f.id AS id",
    "Slot {} cannot be found by its question.": _SLOTS
    + "AND (s.embedding IS NULL OR coalesce(s.keys, []) = []) RETURN s.id AS id",
    "Graphiti's view has an edge, {}, of no fact.": """MATCH ()-[e:RELATES_TO]->() WHERE e.uuid STARTS WITH $prefix
        AND NOT EXISTS { (:Fact {uuid: e.uuid}) } RETURN e.uuid AS id""",
}


def check(graph: Graph) -> list[str]:
    """A sentence for each fault; none for a sound graph. Writers wait meanwhile, and nothing is written."""
    if not graph.exists():
        return []
    with graph.standstill():
        faults = [*_broken(graph, _EVIDENCE_RULES), *_unreadable_beliefs(graph), *_unsound_readings(graph)]
        # Beliefs cannot be decided again from evidence that is itself damaged.
        faults = faults or list(_wrong_beliefs(graph))
        return sorted({*faults, *_broken(graph, _INDEX_RULES)})


def is_sound(window: Window, length: int) -> bool:
    """Whether what was read for a slot lies within a passage of this length, and its dates are dates."""
    fills = window.fills or ()
    dates = [when for fill in fills for when in (fill.valid_from, fill.valid_to) if when is not None]
    within = 0 <= window.start <= window.end <= length and all(0 <= one.start < one.end <= length for one in fills)
    return within and all(map(is_stated_date, dates))


def _unsound_readings(graph: Graph) -> Iterator[str]:
    cypher = "MATCH (s)-[r:READ]->(p) RETURN s.id AS id, p.id AS passage, size(p.content) AS length, r.windows AS read"
    for row in graph.stream(_SLOTS + cypher):
        try:
            sound = all(is_sound(window, row["length"]) for window in windows_of(row["read"]))
        except (ValueError, TypeError):
            sound = False
        if not sound:
            yield f"What slot {row['id']} read in passage {row['passage']} is damaged."


def _broken(graph: Graph, rules: Mapping[str, str]) -> Iterator[str]:
    for fault, cypher in rules.items():
        yield from (fault.format(row["id"]) for row in graph.stream(cypher, label=graph.fact_label, answers=ANSWERS))


def _unreadable_beliefs(graph: Graph) -> Iterator[str]:
    """A sentence for each belief, past or present, that cannot be loaded or misquotes its passage."""
    for row in graph.stream(
        _FACTS
        + "RETURN f.id AS id, [(b)-[:OF]->(f) | b.body] AS bodies, [(f)-[:QUOTES]->(p) | p {.id, .content}] AS own"
    ):
        passages = {passage["id"]: passage["content"] or "" for passage in row["own"]}
        for body in row["bodies"]:
            try:
                evidence = Belief.loads(body).evidence
            except (ValueError, TypeError, KeyError):
                yield f"Fact {row['id']} has a belief that cannot be read."
                continue
            if others := list({one.passage for one in evidence} - passages.keys()):
                cypher = "UNWIND $ids AS id MATCH (p:Episodic {uuid: $prefix + id}) RETURN id, p.content AS content"
                passages |= {found["id"]: found["content"] or "" for found in graph.read(cypher, ids=others)}
            if any(one.quote not in passages.get(one.passage, "") for one in evidence):
                yield f"Fact {row['id']} is believed on a quote that its passage does not hold."


def _wrong_beliefs(graph: Graph) -> Iterator[str]:
    rows = graph.read(_FACTS + f"RETURN f.id AS id, f:Unsettled OR {AWAITS_EVIDENCE} AS pending")
    pending = {row["id"] for row in rows if row["pending"]}
    unchecked = {row["id"] for row in rows}
    while unchecked:
        case, held = load_case(graph, [unchecked.pop() for _ in range(min(_AT_ONCE, len(unchecked)))])
        unchecked -= case.claims.keys()
        decided = decide(case)
        links = [(id, [id]) for id in case.claims] + [(one, [other]) for one, other in case.relations]
        for related in partition(links):
            if related.isdisjoint(pending):
                wrong = (id for id in related if not _agree(decided[id], held.get(id)))
                yield from (f"The belief about fact {id} is not what its evidence gives." for id in wrong)
        yield from _wrong_views(graph, list(case.claims))


def _agree(decided: Belief, held: Belief | None) -> bool:
    """Whether the stored belief is the one decided. Format 1 named every rival, so it may have more of them."""
    if held and len(held.disputes) > MOST_RIVALS and set(decided.disputes) <= set(held.disputes):
        return decided == replace(held, disputes=decided.disputes)
    return decided == held


def _wrong_views(graph: Graph, ids: list[str]) -> Iterator[str]:
    beliefs = settle.present_beliefs(graph, ids)
    rows = graph.stream(
        f"""UNWIND $ids AS wanted MATCH (f:Fact {{uuid: $prefix + wanted}})
        RETURN {settle.EDGE_PARTS}, f {{.standing, .first_day, .last_day, .origins, .affirmed}} AS fields,
            COLLECT {{ MATCH (f)-[:SUPERSEDED_BY]->(o) RETURN o.id ORDER BY o.id }} AS successors,
            COLLECT {{ MATCH (f)-[:DISPUTED_BY]->(o) RETURN o.id ORDER BY o.id }} AS rivals,
            COLLECT {{ MATCH (a)-[e:RELATES_TO {{uuid: f.uuid}}]->(b)
                RETURN e {{.uuid, .name, .fact, .episodes, .created_at, .valid_at, .invalid_at, .expired_at,
                    source_node_uuid: a.uuid, target_node_uuid: b.uuid, attributes: e {{.standing, .confidence}}}}
            }} AS edges""",
        ids=ids,
    )
    for row in rows:
        id, belief = row["id"], beliefs.get(row["id"])
        if belief:
            shown = settle.fact_view(id, belief, beliefs.get(belief.merged_into or id, belief))
            if any(row[part] != shown[part] for part in ("fields", "successors", "rivals")):
                yield f"Fact {id} does not show the belief that is held about it."
        edges = [settle.graphiti_edge(graph.prefix, row, belief)] if belief and not belief.merged_into else []
        if edges != [_native(edge) for edge in row["edges"]]:
            yield f"Graphiti's view of fact {id} does not match the belief about it."


def _native(edge: Row) -> dict[str, Any]:
    return {name: value.to_native() if hasattr(value, "to_native") else value for name, value in edge.items()}
