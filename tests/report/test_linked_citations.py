"""A report whose writer cites by linking words shows no numbers, and still leads from each sentence to a source."""

import pytest

from kg.trail import Block, Section, Sentence
from research.report import files
from tests.evaluation import library as ferry
from tests.evaluation.library import said, section

NOTICE, NEWS = "https://harbour.gov/2024", "https://reuters.com/ferry"
LINKED = said("It carried 1.2 million in 2023.", ferry.RIDERS, links=(("in 2023", NOTICE),))
UNLINKED = said("It took on 85 sailors.", ferry.CREW)


@pytest.fixture
def library(engine):
    library = ferry.library_of(engine)
    library.add(*ferry.ferry_documents())
    return library


def rendered(library, *sections, format="md"):
    return files.render(library.graph, library.report(list(sections)), library.embed, format)


def listing(*rows):
    return Section(heading="More", blocks=(Block(kind="list", rows=rows),))


def test_a_sentence_rests_on_the_nearest_link_or_is_given_one(library):
    free = said("Children went free.", ferry.CHILDREN)
    total = said("So it was busy.", ferry.RIDERS, ferry.SPEED, inference=True)
    bread = said("Dough rose at 26 degrees.", ferry.SOURDOUGH[0])
    body = listing((LINKED,), (free,), (UNLINKED, UNLINKED), (free,), (total,), (bread,))
    text, _, rest = rendered(library, section("Answer", [free, UNLINKED]), body).partition("<details>")
    assert text.endswith(
        "**Children went free.** It took on 85 sailors ([source][s3]).\n\n## More\n\n"
        "- It carried 1.2 million [in 2023][s2].\n"
        "- Children went free.\n"
        "- It took on 85 sailors ([source][s3]). It took on 85 sailors.\n"
        "- Children went free ([source][s2]).\n"
        "- So it was busy.\n"
        "- Dough rose at 26 degrees ([source][s4]). *(weak source)*\n\n"
    )
    assert "## Sources" in rest and f"   - “{ferry.CHILDREN}” “{ferry.RIDERS}” (Details)" in rest
    assert "- So it was busy. [1, 2]" in rest and f"[s3]: {NEWS}" in rest


def test_a_paragraph_has_its_own_link(library):
    more = Section(
        heading="More",
        blocks=(Block(kind="paragraph", rows=((LINKED,), (said("Children went free.", ferry.CHILDREN),))),),
    )
    assert "\n\nChildren went free ([source][s1]).\n" in rendered(library, section("Answer", [LINKED]), more)


def test_a_table_has_no_column_of_sources_and_a_warning_stays(library):
    doubted = said("85 sailors", ferry.CREW, doubtful=True)
    rows = ((said("Year"), said("News")), (said("2023"), LINKED), (said("2024"), doubted))
    text = rendered(library, Section(heading="Answer", blocks=(Block(kind="table", rows=rows),)))
    assert "| Year | News |\n|---|---|\n| 2023 | It carried 1.2 million [in 2023][s1]. |\n" in text
    assert "| 2024 | 85 sailors *(unconfirmed)* ([source][s2]) |\n" in text


def test_a_link_to_a_file_leads_to_its_quotes(library):
    note, uri = "The Marlow ferry was painted blue.", "file:///notes/paint.txt"
    library.add(ferry.document(uri, "Paint", None, [note]))
    opening = section("Answer", [said("It was blue.", note, links=(("blue", uri), ("It", "file:///notes/other.txt")))])
    text = rendered(library, opening, listing((said("It had paint.", note),)))
    assert "**It was [blue][s1].**" in text and "- It had paint ([source][s1])." in text
    assert '1. <a id="source-1"></a>Paint.' in text and f"\n   - “{note}”" in text and "[s1]: #source-1" in text
    assert "It was blue." in rendered(library, opening, format="html")


@pytest.mark.parametrize(("opening", "dated"), [(LINKED, 0), (said("It carried many.", ferry.RIDERS), 2)])
def test_the_page_dates_each_sentence_unless_the_opening_gives_a_date(library, opening, dated):
    many = said("Many came.", ferry.RIDERS, links=(("Many", NOTICE),))
    page = rendered(library, section("Answer", [opening]), listing((many,), (UNLINKED,)), format="html")
    assert page.partition('id="section-2"')[2].partition("</section>")[0].count('class="dated"') == dated


def test_a_link_to_a_page_that_the_sentence_does_not_cite_is_no_citation(library):
    aside = UNLINKED.model_copy(update={"links": (("sailors", NOTICE),)})
    text = rendered(library, section("Answer", [said("It carried 1.2 million.", ferry.RIDERS), aside]))
    assert "It took on 85 [sailors][s1]. [1, 2]\n\n## Sources" in text


def test_a_link_takes_whole_words_and_two_alike_take_one_each():
    one = Sentence(text="Mayor Lee came in May, and in May again.", links=(("May", NOTICE), ("May", NEWS)))
    assert [(span.text, span.address) for span in one.spans()] == [
        ("Mayor Lee came in ", ""),
        ("May", NOTICE),
        (", and in ", ""),
        ("May", NEWS),
        (" again.", ""),
    ]
