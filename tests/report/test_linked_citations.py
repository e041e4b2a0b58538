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
        "**Children went free.** It took on 85 sailors ([3 June 2024][s3]).\n\n## More\n\n"
        "- It carried 1.2 million [in 2023][s2].\n"
        "- Children went free.\n"
        "- It took on 85 sailors ([3 June 2024][s3]). It took on 85 sailors.\n"
        "- Children went free ([1 April 2024][s2]).\n"
        "- So it was busy.\n"
        "- Dough rose at 26 degrees ([Baking at home][s4]). *(weak source)*\n\n"
    )
    assert "## Sources" in rest and f"- [2] “{ferry.CHILDREN}” “{ferry.RIDERS}” (Details)" in rest
    assert "- So it was busy. [1, 2]" in rest and f"[s3]: {NEWS}" in rest


def test_a_table_has_no_column_of_sources_and_a_warning_stays(library):
    doubted = said("85 sailors", ferry.CREW, doubtful=True)
    rows = ((said("Year"), said("News")), (said("2023"), LINKED), (said("2024"), doubted))
    text = rendered(library, Section(heading="Answer", blocks=(Block(kind="table", rows=rows),)))
    assert "| Year | News |\n|---|---|\n| 2023 | It carried 1.2 million [in 2023][s1]. |\n" in text
    assert "| 2024 | 85 sailors *(unconfirmed)* ([3 June 2024][s2]) |\n" in text


def test_a_file_keeps_its_number(library):
    note = "The Marlow ferry was painted blue."
    library.add(ferry.document("file:///notes/paint.txt", "Paint", None, [note]))
    text = rendered(library, section("Answer", [LINKED, UNLINKED]), listing((said("It was blue.", note),)))
    assert "- It was blue. [3]\n" in text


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
