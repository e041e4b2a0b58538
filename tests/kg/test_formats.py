"""Every release opens the exports of every earlier one. The files in tests/fixtures are never made again."""

import json
from pathlib import Path

import pytest

from kg import integrity, journal, schema, trail
from kg.archive import format
from kg.belief.trust import DEFAULT_TRUST
from tests.kg.stories import Outcome, Teller, ceo, doc

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("number", range(1, format.FORMAT + 1))
def test_an_export_of_each_format_opens_whole(teller, knowhen, number, tmp_path):
    path, engine = FIXTURES / f"format-{number}.jsonl", teller.engine
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    done = knowhen.json("import", path, "--graph", teller.graph.name)
    assert done["new"] == records[-1]["records"]
    assert knowhen.json("export", tmp_path / "again.jsonl", "--graph", teller.graph.name)["records"] == done["new"]

    beliefs = [record for record in records if record["type"] == "belief"]
    for moment in {belief["recorded_at"] for belief in beliefs}:
        held = {belief["fact"]: belief for belief in beliefs if belief["recorded_at"] <= moment}
        assert {
            fact.id: (fact.status, [evidence.quote for evidence in fact.evidence])
            for fact in engine.facts(all=True, known_at=moment)
        } == {
            id: (belief["status"], [evidence["quote"] for evidence in belief["evidence"]])
            for id, belief in held.items()
            if not belief["merged_into"]
        }
    assert {"current", "superseded", "disputed", "retracted"} <= {fact.status for fact in engine.facts(all=True)}

    [session] = journal.sessions(teller.graph)
    labels = [record["label"] for record in records if record["type"] == "entry"]
    for label in set(labels):
        assert len(journal.Journal(teller.graph, session.id).entries(getattr(trail, label))) == labels.count(label)
    assert "Skarra Tidal" in engine.report()
    assert any("director" in fact.text for fact in engine.search("Who leads Skarra Tidal?"))
    assert integrity.check(teller.graph) == []
    assert len(engine.watched()) == sum(record["type"] == "upkeep" and record["watched"] for record in records)


def test_a_graph_of_format_1_opens_in_place(teller, new_teller):
    path = FIXTURES / "format-1.jsonl"
    teller.engine.import_(path)
    moments = sorted({json.loads(line).get("recorded_at") for line in path.read_bytes().splitlines()} - {None})[::8]

    def shown(one):
        return one.engine.report(), [one.facts(known_at=moment) for moment in moments]

    before = shown(teller)
    teller.graph.read("MATCH (g:Graph {name: $graph}) SET g.format = 1")
    trust = DEFAULT_TRUST | {"example": 0.8}  # As the fixture was made.
    opened = Teller(new_teller(like=teller).engine, teller.memory.models, trust)
    opened.add(doc("a", "2019", ceo("Ann")))
    assert opened.graph.read("MATCH (g:Graph {name: $graph}) RETURN g.format AS n") == [{"n": schema.FORMAT}]
    assert shown(opened) == before


def test_the_docs_list_every_record_and_field():
    page = (Path(__file__).parents[2] / "docs" / "schema.md").read_text(encoding="utf-8")
    for name, kind in format.TYPES.items():
        assert f"| `{name}` | " + ", ".join(f"`{field}`" for field in kind.model_fields) + " |" in page


def test_a_sentence_that_another_source_ends_is_decided_as_in_format_1():
    """A change to such a rule needs a migration, or `doctor --graph` finds stored beliefs wrong."""
    ended, later = ceo("Ann"), ceo("Bo")
    documents = [doc("a", "2018", ended), doc("b", "2020", ceo("Ann until 2019")), doc("medium.com", "2022", later)]
    assert Outcome(*documents).statuses(ended, later) == ["disputed", "disputed"]
