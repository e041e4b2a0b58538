"""Plain words for services that have a query language and want every word to match."""

import re
from collections.abc import Callable

from kg.text.names import STOP_WORDS, words
from research.sources.errors import QueryRefusedError
from research.sources.protocol import Hit

_TERM = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
_MOST_TERMS = 16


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
