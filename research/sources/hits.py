"""What the providers share: from a query to plain terms, from a service's reply to hits, and from hits to documents."""

import html
import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

from kg.errors import UsageError
from kg.records import Document
from kg.text.dates import parse_date
from kg.text.words import STOP_WORDS, is_web, words
from research.sources.errors import QueryRefusedError
from research.sources.protocol import Hit
from research.sources.uris import ids_of

_TAG = re.compile(r"</?(?:span|b|i|em|strong|sub|sup|scp|mark|p|br)\b[^<>]*>", re.IGNORECASE)

_TERM = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
_MOST_TERMS = 16


def plain(marked: str | None) -> str:
    """A title or snippet without the highlighting that services put in it."""
    return " ".join(html.unescape(_TAG.sub("", marked or "")).split())


def date_of(text: str | None) -> str | None:
    """A service's date. One that cannot be read, such as "3 days ago", is unknown."""
    try:
        return parse_date(text) if text else None
    except UsageError:
        return None


def paper_link(ids: tuple[str, ...], open_copy: str | None, *, has_abstract: bool) -> str | None:
    """Where to read a paper: on arXiv, in an open copy or, if there is not even an abstract, at its publisher."""
    if numbers := ids_of("arxiv", ids):
        return f"https://arxiv.org/pdf/{numbers[0]}"
    if open_copy and is_web(open_copy):
        return open_copy
    dois = ids_of("doi", ids)
    return f"https://doi.org/{quote(dois[0])}" if dois and not has_abstract else None


def text_document(hit: Hit) -> Document:
    """The document that the hit's own text makes."""
    from research.documents import read_text

    return described(read_text(hit.text, hit.uri, title=hit.title, published=hit.published, authors=hit.authors), hit)


def described(document: Document, hit: Hit) -> Document:
    """The document under the hit's title, authors and date, which a catalogue knows better than a PDF does."""
    return replace(
        document,
        title=hit.title or document.title,
        authors=hit.authors or document.authors,
        published=hit.published or document.published,
        work_ids=tuple(dict.fromkeys(hit.work_ids + document.work_ids)),
        retraction=hit.retraction or document.retraction,
    )


def completed(document: Document, hit: Hit) -> Document:
    """The document as it describes itself, with the hit filling in what it leaves out."""
    authors, published = document.authors or hit.authors, document.published or hit.published
    return described(document, replace(hit, title=document.title or hit.title, authors=authors, published=published))


def search_by_terms(text: str, ask: Callable[[list[str], str], list[Hit]]) -> list[Hit]:
    """Call `ask(terms, "AND")`. If that finds nothing, ask with "OR" and keep the hits that show half of the terms.

    The terms are lower case and hold no punctuation of any query language, so the text cannot act as a command.
    """
    every = list(dict.fromkeys(_TERM.findall(text.lower())))
    terms = ([term for term in every if term not in STOP_WORDS] or every)[:_MOST_TERMS]
    if not terms:
        raise QueryRefusedError("The query holds no word to search for: reword it.")
    hits = ask(terms, "AND")
    if hits or len(terms) < 3:
        return hits
    return [hit for hit in ask(terms, "OR") if 2 * _shown(terms, hit) >= len(terms)]


def _shown(terms: list[str], hit: Hit) -> int:
    held = set(words(f"{hit.title or ''} {hit.text} {hit.snippet}"))
    return sum(held.issuperset(words(term)) for term in terms)
