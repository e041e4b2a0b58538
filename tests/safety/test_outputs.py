"""Reports replace nobody's work, are never evidence, and tell nothing of where files are."""

import json
import re
import shutil

import pytest

from kg.errors import UsageError
from research.cli import output
from tests.loop.world import BUDGET, COST


def test_a_file_that_is_not_a_report_is_refused_before_any_work(local, folder):
    docs = folder("docs", notes=("2023-01-10", COST), sources=("2023-01-10", COST))
    before = (docs / "notes.md").read_bytes()
    (link := docs.parent / "link.md").symlink_to(docs / "notes.md")
    for where in ({"out": docs / "notes.md"}, {"out": link}, {"out_dir": docs}):
        with pytest.raises(UsageError, match="among the documents given"):
            local.research(BUDGET, docs=docs, **where)
    assert (local.sessions(), (docs / "notes.md").read_bytes()) == ([], before)
    local.add(docs, index_only=True)
    with pytest.raises(UsageError, match="not an export"):
        local.export(docs / "notes.md")


def test_a_report_is_never_evidence_and_an_edited_one_is_never_replaced(local, folder, heard, tmp_path):
    docs = folder("my_docs", the_plan=("2023-01-10", COST))
    out = docs / "report.md"
    for _ in range(2):
        done = local.research(f"{BUDGET}\x1b[2J", docs=docs, preset="fast", out=out, out_dir=docs / "out")
    assert (done.report, done.skipped, done.facts[0].tag) == (out, (), local.facts()[0].tag)

    shown = {format: local.report(format=format) for format in ("md", "html", "json", "bibtex")}
    texts = [*shown.values(), *(file.read_text("utf-8") for file in (docs / "out").iterdir())]
    assert not [text for text in texts if tmp_path.name in text.replace("\\", "") or "\x1b" in text]
    assert all("the_plan.md" in text.replace("\\", "") for text in shown.values())
    assert json.loads(shown["json"])["sources"][0]["uri"] == "the_plan.md"
    assert (docs / "the_plan.md").as_uri() in local.report(full_paths=True)

    copies = {
        "a.html": shown["html"],
        "b.json": shown["json"],
        "c.bib": shown["bibtex"],
        "trimmed.md": "# For the board\n\n## " + shown["md"].partition("\n## ")[2].partition("<details>")[0],
        "as-text.txt": re.sub(r"<style.*?</style>|<script.*?</script>|<[^>]+>", " ", shown["html"], flags=re.S),
        "facts.txt": output.facts(local.facts(), quotes=True),
        "answer.txt": output.answer(local.ask(BUDGET)),
        "values.txt": output.run_of_values(local.values(BUDGET)),
        "table.csv": "Option,Budget,Authors,Sources,BibTeX keys\nSkarra Tidal,£61 million,,the_plan.md,plan-0a1b2c\n",
    }
    for name, text in copies.items():
        (docs / name).write_text(text, encoding="utf-8")
    shutil.copy(docs / "out" / "findings.md", docs / "moved.md")
    own = "The director of Skarra Tidal is Ewan Brodie. He came to the islands after twenty years of building harbours."
    folder("my_docs", memo=("2023-02-01", f"{own} He sails.\n\n{COST} [1 · Jan 2023]"))
    assert local.add(docs).skipped == ()
    assert [source.path for source in local.sources()] == [str(docs / "memo.md"), str(docs / "the_plan.md")]
    assert [len(fact.evidence) for fact in local.facts() if fact.text == COST] == [1]
    assert "knowhen wrote it" in local.add(out).skipped[0].reason

    out.write_text(edited := out.read_text("utf-8") + "\nCheck this with Morag.\n", encoding="utf-8")
    folder("my_docs", update=("2024-06-01", COST.replace("61", "75")))
    assert local.refresh().report == docs / "report.new.md"
    assert out.read_text("utf-8") == edited and "£75" in (docs / "report.new.md").read_text("utf-8")
    assert any("was edited" in line for line in heard.lines)
