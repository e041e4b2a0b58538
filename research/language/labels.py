"""How a fact names the document and the section that it stands in."""

import re
from functools import lru_cache
from urllib.parse import unquote

from kg.records import Excerpt
from kg.text.names import name_key, words
from research.language.entities import names
from research.language.vocabulary import word_set

# Under such a heading stands what the document does not hold, or not yet.
_STANCE = re.compile(
    r"\b(?:reject(?:ed)?|alternatives?(?! \w+ (?:of|in)\b| splicing| medicine| energy)"
    r"|alternate (?:propos|idea|approach|syntax)\w*|open (?:issues?|questions?)|deferred(?! evaluation)"
    r"|postponed ideas|withdrawn|objections?|out of scope|non-goals?"
    r"|future (?:work|directions?|extensions?|possibilities)|criticisms?|myths?|unresolved|misconceptions?|discarded"
    r"|abandoned|(?:other|previous|earlier) (?:proposals?|ideas|approaches|options))\b",
    re.IGNORECASE,
)
_PLAIN_HEADINGS = word_set(
    """abstract introduction summary overview background motivation rationale specification proposal discussion
    conclusion conclusions results details description history biography notes contents about"""
)
_PLAIN_TITLE_WORDS = _PLAIN_HEADINGS | word_set(
    """readme home index page untitled document pricing prices plans us changelog release faq documentation docs
    minutes meeting annual report news team our the getting started installation configuration schedule roadmap"""
)
_SHORT_TITLE = 45
_CITATION = re.compile(r"[^\s]+ (?:et al\.|and \S+) \(“[^”]*”\)|“[^”]*”")


@lru_cache(maxsize=16)
def document_name(excerpt: Excerpt) -> str:
    """The shortest name that tells the document from others. A title such as "Pricing" does not."""
    if excerpt.designation:
        return excerpt.designation
    title = " ".join((excerpt.title or "").split()).rstrip(".")
    if not _PLAIN_TITLE_WORDS.issuperset(words(title)):
        return title
    address = re.sub(r"^https?://(?:www\.)?|[?#].*", "", unquote(excerpt.uri)).rstrip("/")
    if address.startswith("file:"):
        address = "/".join(address.split("/")[-2 if title else -1 :])
    return f"{title} ({address})" if title else address


def cited_name(excerpt: Excerpt) -> str:
    """The document's name as part of a sentence."""
    return excerpt.designation or f"“{document_name(excerpt)}”"


def without_citation(text: str) -> str:
    """The sentence with a plain word in the place of the authors and the title that it cites."""
    return _CITATION.sub(lambda match: "they" if match[0].endswith(")") else "it", text, count=1)


def theme(excerpt: Excerpt) -> str:
    """Whom or what the document is about, if its title is just a name."""
    return "" if excerpt.designation else _name_in(document_name(excerpt))


@lru_cache(maxsize=16)
def stance(excerpt: Excerpt) -> str:
    return next((heading for heading in _section(excerpt) if _STANCE.search(heading)), "")


def headings(excerpt: Excerpt, *, specific: bool) -> list[str]:
    """A heading such as "Rejected Ideas" and the nearest one under it, or if `specific` the nearest in any case."""
    above = stance(excerpt)
    nearest = [h for h in _section(excerpt)[-1:] if h.lower() not in _PLAIN_HEADINGS and len(h) <= 80]
    return list(dict.fromkeys(filter(None, [above, *nearest]))) if specific or above else []


@lru_cache(maxsize=16)
def context_label(excerpt: Excerpt, *, specific: bool) -> str:
    """What is put before a sentence that does not stand alone."""
    return ", ".join([shown_name(excerpt), *headings(excerpt, specific=specific)])


def shown_name(excerpt: Excerpt) -> str:
    """The document's name, in quotation marks if it could be misread as part of a claim."""
    name = document_name(excerpt)
    worded = ": " in name or (len(name.split()) > 4 and not theme(excerpt))
    return cited_name(excerpt) if worded else name


def entry_label(excerpt: Excerpt) -> str:
    """What is put before a bare entry, which needs the title to be understood: "3.8.1" of what?"""
    if not excerpt.designation:
        return shown_name(excerpt)
    title = (excerpt.title or "").removeprefix(excerpt.designation).lstrip(":–—- ")
    return f"{title} ({excerpt.designation})" if 0 < len(title) <= _SHORT_TITLE else excerpt.designation


def _section(excerpt: Excerpt) -> list[str]:
    title = f" {name_key(excerpt.title or '')}"
    return [heading.rstrip(".:") for heading in excerpt.passage.section if not title.endswith(f" {name_key(heading)}")]


@lru_cache(maxsize=1000)
def _name_in(title: str) -> str:
    name = re.sub(r" \(.*\)$", "", title)
    plain = _PLAIN_TITLE_WORDS.intersection(words(name)[-1:])
    return name if not plain and len(name.split()) <= 6 and names(f"of {name}") == [name] else ""
