"""Whole sessions with each playbook and each mind."""

import csv
import json
import threading

import pytest

from kg.journal import Journal
from kg.trail import Round
from tests.claude import replies
from tests.playbooks.library import CARGO_BIKES, DATABASES, DILIGENCE, METHODS, SLEEP, document
from tests.standins.anthropic_api import refusal, reply

COMPARE = "Compare Quillstore, Marrowbase and Tidepool on price and licence"


def sections(engine):
    return {one["heading"]: one["blocks"] for one in json.loads(engine.report(format="json"))["sections"]}


def text(blocks):
    return " ".join(cell["text"] for block in blocks for row in block["rows"] for cell in row)


def cells(engine):
    header, *rows = sections(engine)["Comparison"][0]["rows"]
    table = {(row[0]["text"], h["text"]): c for row in rows for h, c in zip(header[1:], row[1:], strict=True)}
    assert all(bool(cell["facts"]) != (cell["text"] == "Unknown") for cell in table.values())
    return {place: cell["text"] for place, cell in table.items()}


def empty_cells(engine):
    return {gap.text for gap in engine.gaps() if gap.kind == "empty_cell"}


def test_empty_cells_stay_gaps_until_a_refresh_fills_them(local, records):
    path = records(*DATABASES)
    local.research(COMPARE, docs=path, playbook="comparison", preset="fast")
    table = cells(local)
    assert [place for place in table if table[place] == "Unknown"] == [("Marrowbase", "Licence"), ("Tidepool", "Price")]
    assert "$20" in table["Quillstore", "Price"] and "$90" in table["Marrowbase", "Price"]
    assert empty_cells(local) == {"What is the licence of Marrowbase?", "What is the price of Tidepool?"}
    assert "Tidepool: nothing found on price." in local.report()

    news = document("news", "Tidepool pricing", "2025-06-01", "The price of Tidepool is $5 a month.")
    path.write_text(path.read_text() + json.dumps(news) + "\n")
    assert any("$5" in edit.after for edit in local.refresh().edits)
    assert cells(local)["Tidepool", "Price"] in ("$5", "$5 a month")
    assert empty_cells(local) == {"What is the licence of Marrowbase?"}


def test_a_cell_is_read_from_its_options_own_sources_and_their_tables(local, records):
    local.research("Compare Lattice and Ember on accuracy and memory", docs=records(*METHODS), playbook="comparison")
    assert cells(local) == {
        ("Lattice", "Accuracy"): "Unknown",
        ("Lattice", "Memory"): "12 GB",
        ("Ember", "Accuracy"): "81.5%",
        ("Ember", "Memory"): "3 GB",
    }
    rows = list(csv.DictReader(local.report(format="csv").splitlines()))
    assert [(row["Option"], row["Memory"]) for row in rows] == [("Lattice", "12 GB"), ("Ember", "3 GB")]
    assert local.evaluate().race.completeness < 0.8


def test_options_that_the_user_does_not_name_come_from_the_scout(local, records):
    question = "Compare vector databases on price"
    local.research(question, docs=records(*DATABASES), playbook="comparison", max_rounds=2)
    assert {option for option, _ in cells(local)} == {"Quillstore", "Marrowbase", "Tidepool"}


def test_a_session_outlives_its_playbook_file(local, records, tmp_path):
    (path := tmp_path / "mine.toml").write_text(DILIGENCE)
    first = local.research("cargo bike rental", docs=records(*CARGO_BIKES), playbook=path, max_rounds=1)
    assert first.stop_reason == "max_rounds"
    assert "stopped" in text(sections(local)["Prices"])
    path.unlink()
    local.resume(max_rounds=2)
    assert "Velomo charges €89" in text(sections(local)["Prices"])
    assert "which is the best value" in text(sections(local)["Prices"])
    assert local.refresh().edits == ()


def test_a_business_plan(local, records):
    constraints = ["We charge €80 a month and start with 60 customers", "Only in Germany"]
    done = local.research(
        "A business plan for cargo bike rental",
        docs=records(*CARGO_BIKES),
        playbook="business-plan",
        constraints=constraints,
        max_rounds=3,
    )
    rounds = Journal(local._graph, done.session).entries(Round)[1:]
    stages = [{question.remit.specialist for question in one.plan.questions} for one in rounds]
    assert stages == [{"market", "technology"}, {"business-model", "go-to-market"}, {"finance", "risk"}]
    assert all("Germany" in task.query for one in rounds for task in one.plan.tasks)

    found = sections(local)
    assert "€120 million" in text(found["Market"]) and "Nothing was found on “Obtainable" in text(found["Market"])
    assert "Theft" in text(found["SWOT and mitigations"])
    given = {row[0]["text"]: row[1:] for row in found["Finance"][0]["rows"]}
    assert given["Price of a sale"][1]["text"].startswith("Stated by you")
    assert given["Fixed costs a month"][0]["text"] == "€6,000" and given["Fixed costs a month"][1]["facts"]
    assert given["Cost of a sale"][1]["text"].startswith("Assumed")
    assert "Breaking even takes 125 sales a month" in text(found["Summary"])  # 6,000 / (80 - 32)

    [diagram] = [block for block in found["Finance"] if block["kind"] == "diagram"]
    assert f"```mermaid\n{diagram['mermaid']}\n```" in local.report()
    assert "“Only in Germany” was not judged" in local.report()
    assert '<svg class="diagram"' in local.report(format="html")
    assert local.evaluate().race.evidence == 1


def test_a_literature_review_lists_every_paper_on_the_topic(local, records):
    question = "A literature review of naps and memory"
    local.research(question, docs=records(*SLEEP, *DATABASES), playbook="literature-review", max_rounds=2)
    found = sections(local)
    assert "3 papers of 6 are on the topic, from 2011 to 2024" in text(found["Summary"])
    assert "Screened by title and abstract: 6." in text(found["Papers by theme"])
    assert "Contrary to earlier work" in text(found["Main claims, for and against"])
    assert "open question" in text(found["Open problems"])
    rows = list(csv.DictReader(local.report(format="csv").splitlines()))
    assert [(row["Paper"], row["Year"]) for row in rows] == [(one["title"], one["published"][:4]) for one in SLEEP]
    assert "does not improve memory" in rows[2]["Main finding"]
    assert all(f"@misc{{{row['BibTeX keys']}," in local.report(format="bibtex") for row in rows)


@pytest.mark.parametrize("playbook", ["comparison", "business-plan"])
def test_with_no_evidence_nothing_is_claimed(local, records, playbook):
    done = local.research("zinc smelters", docs=records(SLEEP[0]), playbook=playbook, preset="fast", max_rounds=1)
    assert done.facts == ()
    assert "No relevant evidence was found" in text(sections(local)["Summary"])


def test_claude_is_steered_by_the_cards_and_the_constraints(claude, api, records):
    both = threading.Barrier(2, timeout=20)

    def meet(_request):
        both.wait()

    api.script("specialise", meet, meet)
    api.script("review", reply({"score": 6, "notes": ["Be brief."], "missing": []}))
    constraints = ["for a bank", "price: €80"]
    done = claude.research(
        "cargo bike rental", docs=records(*CARGO_BIKES), playbook="business-plan", constraints=constraints, max_rounds=3
    )
    assert not both.broken
    briefed = {request.data["card"]["name"]: request.data for request in api.requests("specialise")}
    assert len(briefed) == 6 and not briefed["market"]["facts"]
    assert any("Velomo" in fact["text"] for fact in briefed["risk"]["facts"])
    assert any("TAM, SAM and SOM" in question.text for question in claude.status(done.session).questions)
    for task in ("specialise", "write", "review"):
        assert api.requests(task)
        assert all("for a bank; price: €80" in request.data["constraints"] for request in api.requests(task))
    written = {request.data.get("heading"): request.data for request in api.requests("write")}
    assert "Size the market" in written["Market"]["constraints"]
    assert "Size the market" not in written["Technology"]["constraints"]
    assert written["Finance"]["earlier_text"] and "Breaking even" not in str(written["Finance"]["earlier_text"])
    assert "Breaking even takes 125 sales" in str(api.requests("review")[0].data["draft"])
    assert "Breaking even takes 125 sales" in text(sections(claude)["Finance"])


def test_claude_cannot_put_an_unbacked_cell_in_the_table(claude, api, records):
    def lie(request):
        if request.task == "reword":
            return reply({"sentence": ""})
        if request.task == "specialise" and request.data["card"]["name"] == "sceptic":
            return refusal()
        if request.task == "fill":
            return reply(json.loads(json.dumps(replies.fill(request.data)).replace('"value": "$20', '"value": "$2')))
        return None

    api.always = lie
    claude.research(COMPARE, docs=records(*DATABASES), playbook="comparison", preset="fast")
    table = cells(claude)
    assert table["Quillstore", "Price"] == table["Marrowbase", "Licence"] == "Unknown"
    assert "$90" in table["Marrowbase", "Price"]
    assert f"Sources fill {sum(cell != 'Unknown' for cell in table.values())} of its 6 cells" in claude.report()
    assert any(gap["kind"] == "empty_cell" for request in api.requests("plan") for gap in request.data["gaps"])
    assert "cannot spread an index" in text(sections(claude)["Drawbacks"])
