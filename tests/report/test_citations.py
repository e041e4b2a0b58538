"""What Markdown and JSON say beside a sentence: its source's date, and whether it still holds."""

import json

from kg.records import Document, Passage
from kg.trail import Block, Section, Sentence
from research.report import files
from tests.evaluation import library as ferry
from tests.evaluation.library import quoted, said, section


def test_each_sentence_is_dated_and_a_retired_value_has_no_tick(engine):
    library = ferry.with_captains(engine)
    values = [f"{ferry.CAPTAIN} {name}" for name in ("Ada Quill", "Cy Wren")]
    sentences = [
        ferry.captain("Cy Wren"),
        *quoted(ferry.BO),
        said(f"According to Log of 2016: “{ferry.ADA}”", values[0], quoted=True),
        said("Cy Wren holds the post that Ada Quill held.", *values),
    ]

    def rendered(format, **fields):
        report = library.report([section("Answer", sentences)], **fields)
        return files.render(library.graph, report, library.embed, format)

    text = rendered("md")
    assert "**The captain is Cy Wren.** [4]" in text
    assert "**The captain is Cy Wren.** *(source dated February 2024)* [4]" in rendered("md", as_of="2030")
    assert f"{ferry.BO} *(out of date, source dated June 2021)* [3]" in text
    assert "” *(since replaced)* [1]" in text
    assert f"{ferry.BO} [3" in rendered("md", as_of="2022")

    [row] = json.loads(rendered("json"))["sections"][0]["blocks"][0]["rows"]
    assert [one["past"] for one in row] == [None, "outdated", "superseded", None]
    assert [one["tag"] for one in row[:3]] == ["high", None, None]
    assert row[3]["dates"] == ["2016-03-01", "2018-05-01", "2024-02-01"]


def test_prose_that_dates_itself_is_not_dated_and_marked_again(engine):
    library = ferry.with_captains(engine)
    history, present = said("Bo was captain in June 2021.", ferry.BO), said("Bo is captain since 2021.", ferry.BO)
    cell = said("Bo", ferry.BO)
    rows = [(Sentence(text="When"), Sentence(text="Captain"))]
    rows += [(Sentence(text=when), cell) for when in ("2020", "2021", "1 June 2021")]
    table = Section(heading="Captains", blocks=(Block(kind="table", rows=tuple(rows)),))
    report = library.report([section("Answer", [history, present]), table])
    text = files.render(library.graph, report, library.embed, "md")
    assert "**Bo was captain in June 2021.** [1] Bo is captain since 2021. *(out of date)* [1]" in text
    assert "| 2020 | Bo |\n" in text and "| 1 June 2021 | Bo |\n\nSource: [1]\n" in text


def test_a_rows_date_is_its_link_and_marked_words_are_bold(engine):
    library = ferry.with_captains(engine)
    cell = said("Bo, +1 hand", ferry.BO, bold="Bo")
    rows = [(Sentence(text="When"), Sentence(text="Captain")), (Sentence(text="1 June 2021"), cell)]
    rows.append((Sentence(text="February 2024"), ferry.captain("Cy Wren")))
    opening = section("Answer", [said("Cy <b> Wren is captain.", f"{ferry.CAPTAIN} Cy Wren", bold="Cy <b> Wren")])
    report = library.report([opening, Section(heading="Captains", blocks=(Block(kind="table", rows=tuple(rows)),))])
    text = files.render(library.graph, report, library.embed, "md")
    assert "| [1 June 2021][s1] | **Bo**, +1 hand |\n" in text and "[s1]: https://harbour.gov/2021-06-01" in text
    assert "\n**Cy \\<b\\> Wren** is captain." in text
    assert "<b>Cy &lt;b&gt; Wren</b> is captain." in files.render(library.graph, report, library.embed, "html")


def test_a_link_stays_a_link_beside_bold_code_and_an_exclamation_mark(engine):
    library = ferry.with_captains(engine)
    links = (("the log", "https://example.org/a(1)"), ("Bo", "javascript:go()"), ("sail", "https://example.org/b"))
    one = said("Ask Bo!the log has `sail` times.", ferry.BO, bold="log has", links=links)
    report = library.report([section("Answer", [one])])
    text = files.render(library.graph, report, library.embed, "md")
    assert "Ask Bo!**[the log][l1] has** `sail` times." in text and "\n[l1]: https://example.org/a%281%29\n" in text
    plain = library.report([section("Answer", [one.model_copy(update={"bold": "Ask\ntimes"})])])
    assert "**Ask** Bo\\![the log][l1] has `sail` **times**." in files.render(library.graph, plain, library.embed, "md")
    assert "javascript:go" not in files.render(library.graph, report, library.embed, "html")


def test_sentences_pool_their_citations_unless_that_hides_an_old_source(engine):
    library = ferry.library_of(engine)
    library.add(*ferry.ferry_documents())
    rows = [said("It took on 85 sailors.", ferry.CREW), said("It carried 1.2 million.", ferry.RIDERS)]
    report = library.report([section("Answer", [*rows, said("Tidewater Lines runs it.", ferry.OPERATOR)])])
    text = files.render(library.graph, report, library.embed, "md")
    assert "sailors.** It carried 1.2 million. [2, 3] Tidewater Lines runs it. *(source dated May 2021)* [1]" in text


def test_a_papers_pdf_and_its_abstract_are_one_source(engine):
    library, title = ferry.library_of(engine), "An Electric Ferry in Daily Service"
    pdf = Document("https://host.example/a.pdf", (Passage(f"Intro.\n\n{ferry.SPEED}", page=2),), title.upper())
    library.add(
        pdf,
        ferry.document("https://ieee.org/a", title, "2024", [ferry.BATTERY], authors=("Ana Roe",)),
        *(
            ferry.document(f"https://harbour.gov/{n}", "Notice to all who sail", "2024", [text], authors=("Board",))
            for n, text in enumerate((ferry.CREW, ferry.RIDERS))
        ),
    )
    report = library.report([section("Answer", quoted(ferry.SPEED, ferry.BATTERY, ferry.CREW, ferry.RIDERS))])
    data = json.loads(files.render(library.graph, report, library.embed, "json"))
    assert [one["sources"] for one in data["sections"][0]["blocks"][0]["rows"][0]] == [[1], [1], [2], [3]]
    assert (data["sources"][0]["uri"], data["sources"][0]["also_at"]) == ("https://ieee.org/a", [pdf.uri])
    assert files.render(library.graph, report, library.embed, "bibtex").count("@misc") == 3
    for format in ("md", "html"):
        assert pdf.uri in files.render(library.graph, report, library.embed, format)


def test_neighbours_share_a_citation_and_only_exceptions_are_marked(engine):
    library = ferry.with_captains(engine)
    claim = ferry.captain("Cy Wren")
    doubted = claim.model_copy(update={"text": "Cy Wren is a good captain.", "doubtful": True})
    inferred = claim.model_copy(update={"text": "So the ferry has a captain.", "inference": True})
    listing = said("The log: “Duties: • steer • moor”", ferry.BO, quoted=True)
    table = said("The rota: “| Hand | Note • Monday | Bo”", ferry.BO, quoted=True)
    report = library.report([section("Answer", [claim, claim, doubted, inferred, listing, table])])
    body, _, rest = files.render(library.graph, report, library.embed, "md").partition("## Sources")
    cited = "[2]"
    assert (
        f"**{claim.text}** {claim.text} {cited} {doubted.text} *(unconfirmed)* {cited} {inferred.text} {cited}"
    ) in body
    assert "The log *(out of date)* [1 · Jun 2021]:\n\n> Duties:\n> - steer\n> - moor\n\n" in body
    assert "> |  | Hand | Note |\n> |---|---|---|\n> | Monday | Bo |  |\n" in body
    page = files.render(library.graph, report, library.embed, "html")
    assert '<span role="cell">Monday</span>' in page and '<span class="item">moor</span>' in page
    listed, _, folded = rest.partition("<details>")
    assert "2. [Log of 2024](https://" in listed and "“" not in listed
    assert "- [2] “" in folded and f"- {inferred.text} [2]" in folded and "RACE" in folded


def test_a_series_of_pages_is_listed_once_and_steps_are_numbered(engine):
    library = ferry.library_of(engine)
    counts = {f"{2010 + n}": f"The ferry made {100 + n} crossings in {2010 + n}." for n in range(8)}
    library.add(*(ferry.document(f"https://harbour.gov/{year}", "Notice", year, [counts[year]]) for year in counts))
    rows = ((said("Year"), said("Crossings")), *((said(year), said(text, text)) for year, text in counts.items()))
    total = said("Even years saw 412 crossings.", *list(counts.values())[::2], inference=True)
    table = Section(heading="Crossings", blocks=(Block(kind="table", rows=rows),))
    steps = Section(heading="Steps", blocks=(Block(kind="list", rows=((total,), (total,)), numbered=True),))
    report = library.report([section("Answer", [said("In all:"), total]), table, steps])
    text = files.render(library.graph, report, library.embed, "md")
    assert f"2. {total.text} [1, 3, 5, 7]\n" in text and f"- {total.text} [1, 3, 5, 7]" in text
    assert "<ol>" in files.render(library.graph, report, library.embed, "html").partition(">Steps<")[2]
    assert "<summary>[1–8] “Notice”: 8 documents from 2010 to 2017</summary>\n\n- [1] [Notice](https://" in text


def test_a_list_and_its_lead_in_cite_a_source_once_and_detail_is_folded(engine):
    library = ferry.with_captains(engine)
    bo, cy = said("Bo was captain.", ferry.BO), said("Cy Wren came later.", f"{ferry.CAPTAIN} Cy Wren")

    def listing(heading, *items, **fields):
        lead = Block(kind="paragraph", rows=((said("The captains were:", ferry.BO),),))
        return Section(heading=heading, blocks=(lead, Block(kind="list", rows=tuple(zip(items)))), **fields)

    report = library.report([listing("Answer", bo, cy), listing("More <b>", bo, bo, folded=True)])
    text = files.render(library.graph, report, library.embed, "md")
    assert "The captains were:\n\n- Bo was captain. [1]\n- Cy Wren came later. [2]\n" in text
    detail = "The captains were: [1]\n\n- Bo was captain.\n- Bo was captain."
    assert f"<details>\n<summary>More &lt;b&gt;</summary>\n\n{detail}\n\n</details>" in text
    assert "More &lt;b&gt;</h2>" in files.render(library.graph, report, library.embed, "html")


def test_an_opening_that_says_how_old_its_evidence_is_needs_no_dates_added(engine):
    library = ferry.with_captains(engine)
    age = Sentence(text="The sources end in 2024.", remark=True)
    report = library.report([section("Answer", [ferry.captain("Cy Wren"), age])], as_of="2030")
    assert "**The captain is Cy Wren.** [1]" in files.render(library.graph, report, library.embed, "md")
