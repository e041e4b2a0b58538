"""Slots follow their sources. The sentences here never meet by grammar, so only the slots can know."""

import json

from kg import integrity
from kg.store import slots
from tests.safety.test_forget import everything

CHAIR = "Who chairs the harbour board?"
OLD = "Morag Sinclair chairs the harbour board."
NEW = "The harbour board is now chaired by Ida Quennell."


def values(engine, **when):
    found = engine.facts(all=True, **when)
    return {fact.text.removeprefix(CHAIR).strip(): fact.status for fact in found if fact.text.startswith(CHAIR)}


def test_a_value_follows_its_file_through_edits_a_new_name_and_deletion(local, folder):
    docs = folder("docs", minutes=("2021-03-01", OLD), draft=("2024-06-01", NEW))
    assert local.ask(CHAIR, docs=docs).value == "Ida Quennell"
    before, then = values(local), local._graph.clock()
    assert before == {"Morag Sinclair": "superseded", "Ida Quennell": "current"}

    folder("docs", draft=("2024-06-01", f"The ferry was late. {NEW}"))
    local.add(docs, index_only=True)
    assert (values(local), integrity.check(local._graph)) == (before, [])
    assert "withdrawn" not in [change.status for change in local.changes("2000")]

    final = (docs / "draft.md").rename(docs / "final.md")
    assert {one.uri for one in local.ask(CHAIR, docs=docs).facts[0].evidence} == {final.as_uri()}
    text = final.read_bytes()
    final.unlink()
    local.ask("When was the ferry late?", docs=docs)
    assert values(local) == {"Morag Sinclair": "current", "Ida Quennell": "withdrawn"}
    assert (local.watch(CHAIR).value, values(local, known_at=then)) == ("Morag Sinclair", before)
    assert local.ask(CHAIR, known_at=then).value == "Ida Quennell"

    final.write_bytes(text)
    [moved] = local.add(docs).moved
    assert (moved.after, moved.evidence.uri) == ("Ida Quennell", final.as_uri())
    assert (values(local), integrity.check(local._graph)) == (before, [])


def test_a_forgotten_value_leaves_no_reading_quote_or_question(local, folder, new_graph, tmp_path):
    public, private = folder("public", minutes=("2021-03-01", OLD)), folder("private", memo=("2024-06-01", NEW))
    local.add(public, private, index_only=True)
    kept = local.research(CHAIR, docs=public, preset="fast")
    assert local.watch(CHAIR).value == "Ida Quennell"
    then = local._graph.clock()
    local.ask(hop := "Which board does Ida Quennell chair?")

    assert local.forget(private).questions == (hop,)
    assert [secret for secret in ("Quennell", "memo") if secret in everything(local)] == []
    assert values(local) == values(local, known_at=then) == {"Morag Sinclair": "current"}
    assert ([one.value for one in local.watched()], integrity.check(local._graph)) == (["Morag Sinclair"], [])
    assert "Morag Sinclair" in local.report(kept.session)
    copy = new_graph()
    copy.import_(local.export(tmp_path / "graph.jsonl").path)
    assert copy.watched() == local.watched()


def test_docs_keeps_a_slot_to_its_folder_and_says_that_the_rest_differs(claude, local, api, folder, heard):
    public, private = folder("public", minutes=("2021-03-01", OLD)), folder("private", memo=("2024-06-01", NEW))
    local.add(private, index_only=True)
    found = local.ask(CHAIR, docs=public)
    assert (found.value, found.state, found.others) == ("Morag Sinclair", "settled", ())
    assert "Quennell" not in repr(found) and "something newer than 1 fact" in heard.lines[-1]
    assert local.ask(CHAIR).value == "Ida Quennell"

    local.research(CHAIR, docs=public, preset="fast")
    report = local.report()
    assert "Morag Sinclair" in report.partition("\n## ")[2].partition("\n## ")[0]
    assert "Quennell" not in report and "something newer" in report

    local.ask("Does Ida Quennell chair the harbour board?")
    claude.ask("Who is chairing the harbour board?", docs=public)
    assert "Quennell" not in json.dumps([request.body for request in api.requests()])
    local.drop_graph(local._graph.name)
    assert not slots.exist(local._graph)
