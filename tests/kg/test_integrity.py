import pytest

from kg import integrity
from kg.belief import comparisons
from kg.store import passages
from kg.store.statements import fact_id
from tests.kg.sample import GHENT, OLD_RATE, A, B
from tests.kg.stories import ceo, doc

_LATEST = "MATCH (b)-[:OF]->(f) WITH b ORDER BY b.recorded_at DESC LIMIT 1 "
_VALUE = "MATCH (f)-[:QUOTES]->(p)<-[:QUOTES]-()-[l:FILLS]->(s) "
_EDGE = "MATCH (x)-[e:RELATES_TO {uuid: f.uuid}]->(y) "


def test_work_that_is_only_pending_is_no_fault(teller):
    assert integrity.check(teller.graph) == []
    teller.add(doc("a", "2019", A, GHENT))
    unread = teller.store(doc("a", "2021", B))
    for step in (
        lambda: None,
        lambda: teller.memory.read(unread + teller.store(doc("b", "2022", ceo("Cy")))),
        lambda: passages.finish_revisions(teller.graph, passages.revised(teller.graph)[0]),
        lambda: comparisons.compare_pending(teller.graph, teller.reader.compare),
        teller.memory.decide,
    ):
        step()
        assert integrity.check(teller.graph) == []


@pytest.mark.parametrize(
    ("fact", "damage", "fault"),
    [
        (A, "MATCH (f)-[q:QUOTES]->() SET q.end = q.end + 1", "not a span"),
        (A, "MATCH (f)-[q:QUOTES]->() DELETE q", "no quote"),
        (A, "MATCH (f)-[:QUOTES]->(p) SET p.content = toUpper(p.content)", "does not hold"),
        (A, "MATCH (f)-[:QUOTES]->()<-[c:CONTAINS]-() DELETE c", "in no version"),
        (A, "MATCH (f)-[a:ABOUT]->() DELETE a", "no entity"),
        (A, "MATCH (f)-[:ABOUT]->(e) SET e.group_id = 'other'", "another graph"),
        (A, "REMOVE f.embedding", "search"),
        (A, _LATEST + "DETACH DELETE b", "not what its evidence gives"),
        (A, _LATEST + "SET b.body = '{}'", "cannot be read"),
        (A, _LATEST + "MATCH (b)-[o:OF]->() DELETE o", "of no fact"),
        (GHENT, "MATCH (f)-[c:COMPARED]-() DELETE c", "not what its evidence gives"),
        (OLD_RATE, _VALUE + "DELETE l", "exactly one slot"),
        (OLD_RATE, _VALUE + "SET l.passages = ['abc']", "does not quote"),
        (OLD_RATE, _VALUE + "SET l.passages = [], l.weights = []", "not what its evidence gives"),
        (OLD_RATE, _VALUE + "MATCH (s)-[r:READ]->(p) DELETE r", "never read"),
        (OLD_RATE, _VALUE + "MATCH (s)-[r:READ]->(p) SET r.windows = '[1]'", "is damaged"),
        (OLD_RATE, _VALUE + "REMOVE s.embedding", "by its question"),
        (A, "SET f.standing = 'current'", "does not show"),
        (GHENT, "MATCH (f)-[d:DISPUTED_BY]->() DELETE d", "does not show"),
        (A, _EDGE + "DELETE e", "Graphiti's view of fact"),
        (A, _EDGE + "REMOVE e.invalid_at", "Graphiti's view of fact"),
        (B, _EDGE + "SET e.fact = 'Something else.'", "Graphiti's view of fact"),
        (B, _EDGE + "CREATE (x)-[:RELATES_TO {uuid: f.uuid + 'x'}]->(y)", "of no fact"),
    ],
)
def test_each_damage_is_found(sample, monkeypatch, fact, damage, fault):
    """The damage is done and looked for in one transaction, which is then rolled back."""
    graph = sample.graph
    with graph.write() as tx, monkeypatch.context() as patch:
        tx.run("MATCH (f:Fact {uuid: $prefix + $id}) " + damage, id=fact_id(fact))
        patch.setattr(graph, "stream", tx.read)
        patch.setattr(graph, "standstill", monkeypatch.context)
        found = integrity.check(graph)
        tx.raw.rollback()
    assert any(fault in line for line in found), found
