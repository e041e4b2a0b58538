"""Living reports."""

import os
from dataclasses import replace

import pytest

from kg.errors import BudgetError, SourceError
from kg.trail import Report, Search
from research.library import intake
from tests.conftest import Command
from tests.loop.world import BUDGET, COST, SEAL_PAPER, SEALS, trail

RAISED = "The budget of Skarra Tidal is £75 million."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    note(tmp_path / "notes", "money", COST, "2023-09-04")
    return tmp_path / "notes"


def note(folder, name, text, date):
    (folder / f"{name}.md").write_text(f"---\ndate: {date}\n---\n\n{text}\n")


@pytest.mark.slow
def test_a_changed_file_and_a_new_document_change_their_sentences(local, folder):
    done = local.research(BUDGET, docs=folder, max_rounds=1)
    knowhen = Command(local._graph.name)
    note(folder, "birds", "Herons nest in alders.", "2024-01-01")
    assert local.refresh().edits == ()

    note(folder, "money", RAISED, "2025-01-10")
    local.add(folder)
    assert len(local.sessions()[0].outdated) == 1
    assert f"⚠ rests on 1 fact since changed: knowhen refresh {done.session}" in knowhen("sessions").stdout
    before, after, why = knowhen("refresh").stdout.splitlines()[:3]
    assert (before[0], after[0]) == ("-", "+")
    assert (COST in before, RAISED in after, "Now superseded." in why) == (True, True, True)
    assert RAISED in done.report.read_text()
    assert not local.sessions()[0].outdated

    done = local.research("Describe the budget of Skarra Tidal.", docs=folder, max_rounds=1)
    grant = "A national grant covers half of the budget of Skarra Tidal."
    note(folder, "grant", grant, "2025-02-01")
    [edit] = local.refresh().edits
    assert edit.kind == "added"
    assert grant in edit.after
    assert "grant.md" in edit.why
    assert local.status().rounds == done.rounds


def test_a_file_is_opened_again_only_when_it_or_its_source_has_changed(local, folder, monkeypatch):
    file, opened, read_file = folder / "money.md", [], intake.read_file
    monkeypatch.setattr(intake, "read_file", lambda path: opened.append(path) or read_file(path))

    def openings():
        opened.clear()
        local.refresh()
        return len(opened)

    local.research(BUDGET, docs=folder, max_rounds=1)
    os.utime(file, (1e9, 1e9))
    assert [openings(), openings()] == [1, 0]

    # The same size and the same time, as a copy that keeps file times may leave it.
    file.write_text(file.read_text().replace("2023", "2024"))
    os.utime(file, (1e9, 1e9))
    assert [openings(), openings()] == [1, 0]
    assert local.sources()[0].published == "2024-09-04"

    local.add(file, published="2025")
    assert openings() == 1


def test_it_is_free_until_a_page_changes(world, api, claude):
    done = claude.research(BUDGET, sources=["searxng"], preset="fast")
    calls, searches = len(api.requests()), len(trail(claude, done.session, Search))
    same = claude.refresh()
    assert (same.edits, same.cost_usd, len(api.requests())) == ((), 0, calls)
    assert [len(trail(claude, done.session, kind)) for kind in (Report, Search)] == [1, searches]

    # The search no longer finds the page, so it is fetched because the report cites it.
    world.site.add("/money", "Skarra Tidal budget", RAISED, "2025-01-10")
    world.searxng.found = lambda _query: []
    with pytest.raises(BudgetError, match=r"sources have changed.*--budget"):
        claude.refresh(budget=done.cost_usd)
    changed = claude.refresh(budget=5)
    assert (COST, RAISED) in [(edit.before, edit.after) for edit in changed.edits]
    assert changed.cost_usd == pytest.approx(api.cost_usd - done.cost_usd, abs=1e-5)

    world.searxng.fail(503, times=None)
    with pytest.raises(SourceError, match="may be out of date"):
        claude.refresh()


def test_a_retracted_paper_leaves_the_report(world, local):
    done = local.research(SEALS, sources=["arxiv", "openalex"], max_rounds=1)
    assert "31%" in done.report.read_text()
    world.add_paper(replace(SEAL_PAPER, retracted=True, title="Retracted", abstract=None, version=2))
    [edit] = local.refresh().edits
    assert (edit.kind, edit.after) == ("removed", None)
    assert "Now retracted" in edit.why
    assert "31%" not in done.report.read_text()
    assert not world.semantic_scholar.requests


def test_an_edit_reaches_what_was_read_for_one_question_only(api, new_engine, folder):
    claude = new_engine(read_all=True)
    done = claude.research(BUDGET, docs=folder)
    note(folder, "money", RAISED, "2025-01-10")
    assert claude.refresh().edits
    assert RAISED in done.report.read_text()
    assert COST not in [fact.text for fact in claude.facts()]
