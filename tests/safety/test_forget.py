"""`forget` and `graphs drop` leave nothing behind."""

import json

import pytest

from kg import integrity
from kg.errors import NotFoundError
from research.ui import Progress
from tests.loop.world import BUDGET, COST

DIRECTOR = "The director of Skarra Tidal is Ewan Brodie."
MEMO = (
    f"The budget of Skarra Tidal is £75 million. {DIRECTOR} The auditor of Skarra Tidal is Ida Quennell. "
    "The Hidden Reserve Fund (HRF) holds £3 million."
)
SECRETS = ("£75", "Quennell", "memo", "HRF", "Hidden Reserve")


def everything(engine):
    """All that the database and the home's reports hold of the graph, as text."""
    rows = engine._graph.read(
        "MATCH (n {group_id: $graph}) RETURN properties(n) AS node, [(n)-[r]->() | properties(r)] AS links"
    )
    files = engine._resources.reports_of(engine._graph.name).glob("*")
    return json.dumps([rows, *(file.read_text("utf-8") for file in files)], default=str, ensure_ascii=False)


@pytest.mark.slow
def test_nothing_of_a_forgotten_document_stays_and_the_rest_still_works(claude, local, folder, new_graph, tmp_path):
    memo = folder("private", memo=("2024-06-01", MEMO)) / "memo.md"
    public = folder("public", plan=("2023-01-10", f"{COST} {DIRECTOR}"))
    moments = []
    for path in (memo, public):
        claude.add(path)
        moments.append(claude._graph.clock())
    quoting = claude.research(BUDGET, sources=["none"], preset="fast")
    kept = local.research(BUDGET, docs=public, preset="fast")
    assert all(secret in everything(local) for secret in SECRETS)

    told = local.forget(memo, dry_run=True)
    assert (told.sessions, told.left) == ({quoting.session: BUDGET}, (memo,))
    assert quoting.report in told.files and quoting.report.exists() and told.replies
    assert local.forget(memo.parent) == told

    left = everything(local)
    assert [left[at - 80 : at + 80] for secret in SECRETS if (at := left.find(secret)) >= 0] == []
    assert integrity.check(local._graph) == []
    assert local.facts(all=True, known_at=moments[0]) == []
    for known_at in (moments[1], None):
        held = {fact.text: fact.status for fact in local.facts(all=True, known_at=known_at)}
        assert held.items() >= {COST: "current", DIRECTOR: "current"}.items()
    assert kept.report.exists() and "£61" in local.report(kept.session, format="html")
    local.refresh(kept.session)
    copy = new_graph()
    copy.import_(local.export(tmp_path / "graph.jsonl").path)
    assert copy.facts(all=True) == local.facts(all=True)
    with pytest.raises(NotFoundError, match="nothing was removed"):
        local.forget(public, memo)
    assert len(local.sources()) == 1


def test_the_command_shows_what_would_go_and_a_page_leaves_the_cache(local, knowhen, services, tmp_path):
    resources = local._resources
    assert resources.models and resources.graph  # These keep the usual cache, whose pages other tests are using.
    resources.settings = resources.settings.model_copy(update={"cache": tmp_path})
    local.add(url := services.site.add("/memo", "Memo", MEMO))
    cached = list((tmp_path / "replies").iterdir())
    assert any(b"Quennell" in file.read_bytes() for file in cached)
    said = knowhen("forget", url, status=2).stderr
    assert url in said and "Nothing was removed" in said and local.sources()
    local.forget(url)
    assert not any(file.exists() for file in cached) and not local.sources()


def test_a_graph_that_is_dropped_during_research_stays_dropped_and_takes_its_reports(new_graph, folder):
    class Dropper(Progress):
        armed = False

        def say(self, message):
            if self.armed and message == "Writing the report":
                other.drop_graph(other._graph.name)

    docs, dropper = folder("docs", plan=("2023-01-10", COST)), Dropper()
    engine = new_graph(progress=dropper)
    other = new_graph(graph=engine._graph.name)
    report = engine.research(BUDGET, docs=docs, preset="fast").report
    dropper.armed = True
    with pytest.raises(NotFoundError, match="was dropped"):
        engine.research(BUDGET, docs=docs, preset="fast")
    assert not report.exists()
    assert engine._graph.name not in [graph.name for graph in other.graphs()]
