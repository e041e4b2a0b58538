"""The graph's invariants. Work that a killed or lazy command left to the next one breaks none of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from kg import views
from kg.belief import Belief
from kg.deciding import decide
from kg.evidence import partition
from kg.graph import Graph, Row
from kg.settling import AWAITS_EVIDENCE, load_case

_AT_ONCE = 1000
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
    "Belief {} is of no fact.": """MATCH (b:Belief) WHERE b.uuid STARTS WITH $prefix
        AND NOT EXISTS { (b)-[:OF]->(:Fact) } RETURN b.id AS id""",
}
_INDEX_RULES = {
    "Fact {} cannot be found by search.": _FACTS
    + "AND (f.embedding IS NULL OR NOT $label IN labels(f)) RETURN f.id AS id",
    "Graphiti's view has an edge, {}, of no fact.": """MATCH ()-[e:RELATES_TO]->() WHERE e.uuid STARTS WITH $prefix
        AND NOT EXISTS { (:Fact {uuid: e.uuid}) } RETURN e.uuid AS id""",
}


def check(graph: Graph) -> list[str]:
    """A sentence for each fault; none for a sound graph. Writers wait meanwhile, and nothing is written."""
    if not graph.exists():
        return []
    with graph.standstill():
        faults = [*_broken(graph, _EVIDENCE_RULES), *_unreadable_beliefs(graph)]
        # Beliefs cannot be decided again from evidence that is itself damaged.
        faults = faults or list(_wrong_beliefs(graph))
        return sorted({*faults, *_broken(graph, _INDEX_RULES)})


def _broken(graph: Graph, rules: Mapping[str, str]) -> Iterator[str]:
    for fault, cypher in rules.items():
        yield from (fault.format(row["id"]) for row in graph.stream(cypher, label=graph.fact_label))


def _unreadable_beliefs(graph: Graph) -> Iterator[str]:
    """Past beliefs too must load and must quote their passages, since a replay shows them."""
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
                wrong = (id for id in related if decided[id] != held.get(id))
                yield from (f"The belief about fact {id} is not what its evidence gives." for id in wrong)
        yield from _wrong_views(graph, list(case.claims))


def _wrong_views(graph: Graph, ids: list[str]) -> Iterator[str]:
    beliefs = views.present(graph, ids)
    rows = graph.stream(
        f"""UNWIND $ids AS wanted MATCH (f:Fact {{uuid: $prefix + wanted}})
        RETURN {views.EDGE_PARTS}, f {{.standing, .first_day, .last_day, .origins, .affirmed}} AS fields,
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
            shown = views.of_fact(id, belief, beliefs.get(belief.merged_into or id, belief))
            if any(row[part] != shown[part] for part in ("fields", "successors", "rivals")):
                yield f"Fact {id} does not show the belief that is held about it."
        edges = [views.edge(graph.prefix, row, belief)] if belief and not belief.merged_into else []
        if edges != [_native(edge) for edge in row["edges"]]:
            yield f"Graphiti's view of fact {id} does not match the belief about it."


def _native(edge: Row) -> dict[str, Any]:
    return {name: value.to_native() if hasattr(value, "to_native") else value for name, value in edge.items()}
