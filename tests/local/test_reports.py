"""Whole reports by the local mind."""

import re

import pytest

from tests.conftest import CORPUS

FILLER = [
    ("Motivation", "Growers lose fruit when crates from two orchards cannot be stacked on one pallet."),
    ("Rationale", "A crate must be light enough for one picker to lift when it is full of apples."),
    ("Handles", "Every crate has two handles that are cut into its shorter sides."),
    ("Labels", "The label on a crate gives the orchard and the day of picking."),
    ("Cleaning", "Crates are washed in hot water before they go back to an orchard."),
    ("Rejected Ideas", "Apple crates could be made of glass so that the fruit stays visible."),
]


def standard(folder, number, title, created, status, abstract, more=""):
    header = f"OSP: {number}\nTitle: {title}\nStatus: {status}\nCreated: {created}\n{more}"
    sections = [
        ("Abstract", abstract),
        *((name, f"In revision {number}, {text[0].lower()}{text[1:]}") for name, text in FILLER),
    ]
    body = "".join(f"\n\n{name}\n{'=' * len(name)}\n\n{text}" for name, text in sections)
    (folder / f"osp-{number}.rst").write_text(header + body + "\n", encoding="utf-8")


@pytest.fixture
def standards(tmp_path):
    folder = tmp_path / "standards"
    folder.mkdir()
    first = "This document specifies a wooden apple crate that holds 20 kilograms."
    standard(folder, 4, "The standard apple crate", "02-May-2011", "Superseded", first, "Superseded-By: 31\n")
    # The successor shares no telling word with the question, so only the header leads to it.
    second = "This document specifies a folding polymer tote that holds 15 kilograms."
    (folder / "osp-31.rst").write_text(
        "OSP: 31\nTitle: Folding totes\nStatus: Final\nCreated: 09-Jun-2019\n\n\nAbstract\n========\n\n"
        + second
        + "\n",
        encoding="utf-8",
    )
    return folder


def section(report, heading):
    return report.split(f"## {heading}\n")[1].split("\n## ")[0]


def test_a_superseded_document_leads_to_its_successor(engine, standards):
    done = engine.research("How has the standard apple crate changed over time, and what holds today?", docs=standards)
    report = done.report.read_text(encoding="utf-8")

    answer = section(report, "Answer")
    assert "OSP 4 (2011, superseded) and OSP 31 (2019)" in answer
    assert "folding polymer tote" in answer
    assert "wooden" not in answer
    assert "glass" not in report
    assert done.rounds > 1


def test_a_missing_successor_is_admitted(engine, standards):
    (standards / "osp-31.rst").unlink()
    done = engine.research("How has the standard apple crate changed over time, and what holds today?", docs=standards)
    assert "OSP 31" in section(done.report.read_text(encoding="utf-8"), "Still unknown")


def test_the_example_shows_a_change_and_a_dispute_and_is_remembered(knowhen, tmp_path):
    question = "When will Skarra Tidal open, why was it delayed, and does it harm the seals?"
    done = knowhen.json("research", question, "--docs", CORPUS, "--out", tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text(encoding="utf-8")

    answer = section(report, "Answer")
    assert "April 2027" in answer
    assert "soft clay" in answer
    assert "June 2024" not in answer
    assert "The sources disagree." in answer
    assert answer.count("“Turbine noise") == 2
    values = re.findall(r"^\| (\w+ \d+) \|", section(report, "What changed"), re.MULTILINE)
    assert values == ["June 2024", "October 2026", "April 2027"]
    assert section(report, "In dispute").count("“Turbine noise") == 2
    cited = re.findall(r"\[(\d+)[] ]", report.split("## Sources")[0])
    assert cited and all(f"\n{source}. " in section(report, "Sources") for source in cited)
    corpus = " ".join(" ".join(path.read_text(encoding="utf-8").split()) for path in CORPUS.iterdir())
    assert all(evidence["quote"] in corpus for fact in done["facts"] for evidence in fact["evidence"])
    assert done["new_facts"] > 0 == done["reused_facts"]

    again = knowhen.json("research", "Who directs Skarra Tidal, and when will it open?", "--docs", CORPUS)
    assert again["reused_facts"] > again["new_facts"]


def test_a_report_for_a_past_date_gives_what_held_then(engine):
    done = engine.research("When will Skarra Tidal open?", docs=CORPUS, as_of="March 2024")
    report = done.report.read_text(encoding="utf-8")
    assert "October 2026" in section(report, "Answer")
    assert "April 2027" not in report


def test_with_no_evidence_nothing_is_cited(engine):
    done = engine.research("How long should rye dough rest before baking?", docs=CORPUS)
    report = done.report.read_text(encoding="utf-8")
    assert done.facts == ()
    assert "No relevant evidence" in report
    assert "## Sources" not in report


def test_many_short_papers_are_sorted_into_themes(engine, records):
    ways = {
        "Drip Irrigation": ["cuts water use by a third", "keeps leaves dry", "suits steep terraces", "delays ripening"],
        "Cover Crops": ["hold rain in the soil", "cool the ground", "compete with young vines", "shelter mites"],
        "Shade Nets": ["lower berry temperature", "prevent sunburn", "reduce evaporation", "trap humid air"],
    }
    papers = [
        {
            "uri": f"https://arxiv.org/abs/{way[0]}{n}",
            "title": f"{way} in {region} Vineyards",
            "authors": [f"Ada {region}er"],
            "published": f"20{15 + n}",
            "text": f"We find that in vineyards under drought, {way.lower()} {effect}.",
        }
        for way, effects in ways.items()
        for n, (effect, region) in enumerate(zip(effects, ["Douro", "Mosel", "Rioja", "Napa"], strict=True))
    ]
    done = engine.research("How can vineyards cope with drought?", docs=records(*papers))
    themes = set(re.findall(r"^### (.*)", done.report.read_text(encoding="utf-8"), re.MULTILINE))
    assert len(themes & {"Drip irrigation", "Cover crops", "Shade nets"}) >= 2


def test_text_from_a_source_is_never_markup(engine, records):
    text = "The Orlen array uses <script>alert(1)</script> and ![maps](https://orlen.example/m.png) for its antennas."
    document = {"uri": "https://orlen.example/a>b", "title": "# [Orlen](javascript:x)", "text": text}
    done = engine.research("What does the Orlen array use for its <b>antennas</b>?", docs=records(document))
    report = done.report.read_text(encoding="utf-8")
    assert done.facts
    assert not re.search(r"(?<!\\)(<script|<b>)", report)
    assert set(re.findall(r"(?<!\\)\]\((.*?)\)", report)) == {"https://orlen.example/a%3Eb"}


def test_a_manual_is_quoted_by_whole_sections_for_each_part(engine, tmp_path):
    pages = {
        "keys": "# Lost keys\n\nIf you lose your key to the depot, do these at once:\n\n"
        "- Ring the warden on the night line.\n- Note where you last had it.\n- Never borrow a colleague's.\n\n"
        "## Thanks\n\nWe would like to thank everyone who looks after the keys for their support.\n",
        "vans": "# Vans\n\n## Booking\n\nBook a van in the yard diary two days ahead.\n\n"
        "## Washing\n\nThe yard crew washes every van on Fridays.\n",
        "lunch": "# Canteen\n\nThe canteen serves soup from noon, and you need not book a table.\n",
    }
    (folder := tmp_path / "manual").mkdir()
    for name, text in pages.items():
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    done = engine.research("How do I book a van, and what do I do if I lose my depot key?", docs=folder)
    report = done.report.read_text(encoding="utf-8").split("## Sources")[0]

    assert "yard diary" in section(report, "Answer")
    assert "Ring the warden" in section(report, "Answer")
    assert "Never borrow" in report
    assert "soup" not in report
    assert "thank everyone" not in report


def test_a_comparison_opens_with_each_sides_own_document(engine, records):
    docs = records(
        {"uri": "bike", "title": "Bike scheme", "text": "The bike scheme lends up to £2,500 for a bicycle."},
        {"uri": "tech", "title": "Laptop scheme", "text": "The laptop scheme lends up to £900 for a computer."},
    )
    done = engine.research("How do the bike scheme and the laptop scheme compare?", docs=docs)
    answer = section(done.report.read_text(encoding="utf-8"), "Answer")
    assert "£2,500" in answer and "£900" in answer
