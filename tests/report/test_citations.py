"""What Markdown and JSON say beside a sentence: its source's date, and whether it still holds."""

import json

from kg.records import Document, Passage
from kg.trail import Block, Review, Section, Sentence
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
    assert "The captain is Cy Wren. ✓ [1.1] (1 February 2024)" in text
    assert f"{ferry.BO} *(past)* [2.1] (1 June 2021)" in text
    assert "” *(past)* [3.1, 4.1] (1 March 2016)" in text
    assert f"{ferry.BO} ✓ [2.1]" in rendered("md", as_of="2022")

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
    assert "Bo was captain in June 2021. [1.1] Bo is captain since 2021. *(past)* [1.1]\n" in text
    assert "| 2020 | Bo | [1.1] (1 June 2021) |\n| 2021 | Bo | [1.1] |" in text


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


def test_a_long_written_report_names_its_usual_tag_once_and_marks_the_exceptions(engine):
    library = ferry.with_captains(engine)
    claim = ferry.captain("Cy Wren")
    doubted = claim.model_copy(update={"text": "Cy Wren is a good captain.", "doubtful": True})
    report = library.report([section("Answer", [*[claim] * 15, doubted])], reviews=(Review(score=9),))
    text = files.render(library.graph, report, library.embed, "md")
    assert "The captain is Cy Wren. [1.1]" in text and "a good captain. ? [1.1]" in text
    assert "A claim with no mark is from one trusted origin" in text
