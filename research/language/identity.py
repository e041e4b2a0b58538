"""Marks that tell two things with one name apart, as far as a passage gives them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from kg.records import Excerpt, Reading, Statement
from kg.text.names import name_key, words
from kg.text.values import dates
from research.language import places
from research.language.framing import frame
from research.language.labels import document_name
from research.language.vocabulary import is_common

_BEGINNINGS = ("birth", "found")


def marked(excerpt: Excerpt, readings: Sequence[Reading]) -> list[Reading]:
    """The readings of one passage, each with what that passage tells of who or what its subject is."""
    marks: dict[str, set[str]] = {}
    for said in (reading.statement for reading in readings):
        marks.setdefault(name_key(said.subject), set()).update(_of_statement(said))
    if title := excerpt.title:
        if qualified := re.fullmatch(r"(.+) \(([^()]+)\)", title):  # "Mercury (band)"
            marks.setdefault(name_key(qualified[1]), set()).add(f"kind={name_key(qualified[2])}")
        if not excerpt.designation and all(map(is_common, words(title))):  # Every firm has its own "Leadership".
            marks.setdefault(name_key(document_name(excerpt)), set()).add(f"site={_site(excerpt.uri)}")
    return [
        replace(one, marks=tuple(sorted(found)))
        if one.statement.topics and (found := marks.get(name_key(one.statement.subject)))
        else one
        for one in readings
    ]


def _of_statement(said: Statement) -> list[str]:
    """The year in which its subject began, or the place by which it defines it: "Paris is a city in Texas"."""
    if said.attribute in _BEGINNINGS and not said.hedged:
        return [f"{said.attribute}={date.when[:4]}" for date in dates(said.value) if date.when[0] != "-"]
    found = frame(said.text) if said.attribute == "be" else None
    kind, place = (found.filling("object"), found.filling("place")) if found else (None, None)
    if not (kind and kind.indefinite and place and place.named):
        return []
    key = " ".join(place.words)
    return [f"place{places.level(key)}={key}"]


def _site(uri: str) -> str:
    """A page's host, or a file's folder. Folders that differ only in their figures are editions of one another."""
    address = urlsplit(uri)
    return (address.hostname or "").removeprefix("www.") or re.sub(r"\d+", "", address.path.rpartition("/")[0])
