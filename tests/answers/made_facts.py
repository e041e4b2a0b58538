"""Facts as reading makes them, with no graph."""

from dataclasses import replace
from typing import Any

from kg.names import digest
from kg.records import Evidence, Excerpt, Fact
from research.documents import read_text
from research.language.reading import read


def facts_of(text: str, title: str | None = None, published: str | None = None) -> list[Fact]:
    uri = f"https://example.org/{digest(text)}"
    document = read_text(text, uri, title=title, published=published)
    found = []
    for passage in document.passages:
        id = digest(uri, passage.text)
        for reading in read(Excerpt(id, passage, uri, document.title, document.designation)):
            stated, quote = reading.statement, passage.text[reading.start : reading.end]
            evidence = (Evidence(uri, document.title, published, None, quote, passage.section, id),)
            valid = stated.valid_from or published, stated.valid_to
            found.append(Fact(digest(stated.text), stated.text, "current", "high", 0.6, *valid, "", None, (), evidence))
    return found


def fact_of(text: str, published: str | None = None, **changes: Any) -> Fact:
    [fact] = facts_of(text, published=published)
    return replace(fact, **changes)


def in_dispute(one: str, other: str) -> list[Fact]:
    a, b = fact_of(one), fact_of(other)
    return [replace(x, status="disputed", tag="contradicted", disputed_by=(y.id,)) for x, y in ((a, b), (b, a))]
