"""Reading a graph as if it held only some of its sources; see `Graph.within`."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from kg.belief.beliefs import Belief
from kg.belief.decide import decide
from kg.belief.evidence import Case, partition
from kg.belief.settle import load_case
from kg.graph import Graph


def quoted_within(fact: str) -> str:
    """The Cypher condition that a fact has a quote in the sources of `$scope`."""
    return f"EXISTS {{ ({fact})-[:QUOTES]->(quoted) WHERE quoted.uri IN $scope }}"


def facts_within(graph: Graph, ids: Iterable[str]) -> set[str]:
    """Those of these statements that a source in the graph's scope makes."""
    if (scope := graph.narrowed()) is None:
        return set(ids)
    cypher = f"UNWIND $ids AS id MATCH (f:Fact {{uuid: $prefix + id}}) WHERE {quoted_within('f')} RETURN id"
    return {row["id"] for row in graph.read(cypher, ids=list(set(ids)), scope=scope)}


def beliefs(graph: Graph, ids: Collection[str], known_at: str | None) -> dict[str, Belief]:
    """What the sources in scope alone give of these facts and their relatives. Nothing is stored.

    A fact that none of them states is left out, so it neither replaces nor disputes one that they do state.
    """
    case, stored = load_case(graph, ids, known_at)
    scope = graph.scope or frozenset()
    claims = {
        id: replace(claim, quotes=quotes)
        for id, claim in case.claims.items()
        if id in stored and (quotes := tuple(quote for quote in claim.quotes if quote.uri in scope))
    }
    found = decide(Case(claims, case.sources, case.relations))
    # Where the rest of the graph has no say, the stored belief stands, since it alone replays exactly.
    for related in partition([*((id, [id]) for id in case.claims), *((a, [b]) for a, b in case.relations)]):
        if all(claims.get(id) == case.claims[id] for id in related & stored.keys()):
            found |= {id: stored[id] for id in related & stored.keys()}
    return found
