"""A finding as a sentence of a report: its source's own words, with enough around them to be understood alone."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from urllib.parse import unquote

from kg.records import Evidence, Excerpt, Fact, Passage
from kg.trail import Sentence
from research.language.context import leans_on_another, points_elsewhere, short_title
from research.language.quotations import sentence

_SHORTEST, _LONGEST = 25, 480
_TITLE_WORDS = 12


@dataclass(frozen=True)
class Line:
    """A sentence, an item or a row of a passage, with the facts that were read from it."""

    excerpt: Excerpt
    start: int
    end: int
    facts: tuple[Fact, ...] = field(compare=False)
    date: str
    holds: bool

    @property
    def text(self) -> str:
        return self.excerpt.passage.text[self.start : self.end]

    @property
    def leans_on_another(self) -> bool:
        return self.excerpt.passage.kind == "prose" and leans_on_another(self.text)

    @property
    def place(self) -> tuple[int, int]:
        return self.excerpt.position, self.start

    @property
    def is_past(self) -> bool:
        """Whether a report will mark it as no longer holding."""
        return any(fact.outdated_by or fact.status not in ("current", "disputed") for fact in self.facts)

    def is_next_to(self, other: "Line") -> bool:
        gap = max(self.start - other.end, other.start - self.end)
        return self.excerpt == other.excerpt and 0 <= gap <= 2


def blemishes(line: Line) -> float:
    """In logits, how much worse than a plain, whole sentence it would read alone."""
    text = line.text
    code = sum(map(len, re.findall(r"`[^`]*`", text))) / len(text)
    faults = (
        (4, not line.facts),
        (6, _is_a_menu(line.excerpt.passage)),
        (4, _is_front_matter(line.excerpt)),
        (4, text.isascii() and len(text) < _SHORTEST),
        (2, len(text) > _LONGEST),
        (3, text.rstrip().endswith((":", "?"))),
        (3, points_elsewhere(text)),
        (2, line.leans_on_another),
        (4, line.excerpt.passage.kind == "prose" and _is_an_address(text)),
        (1 if len(text.split()) > 6 else 2, not re.search(r"[.!。”\"')%]$", text)),
        (2, code > 0.25 or "://" in text),
    )
    return float(sum(weight for weight, present in faults if present))


def _is_front_matter(excerpt: Excerpt) -> bool:
    """That of a numbered document says what became of it, and is worth quoting."""
    return excerpt.passage.kind == "fields" and not (excerpt.passage.section or excerpt.designation)


def _is_an_address(text: str) -> bool:
    """Nearly all names and commas, as an author's affiliation is."""
    said = text.split()
    return text.count(",") > 1 and 4 * sum(word.islower() for word in said) < len(said) and text[0].isdigit()


def _is_a_menu(passage: Passage) -> bool:
    """A few words to a line, each with a capital, and no sentence or figure, as the links of a saved page are."""
    lines = passage.text.split("\n")
    is_plain = not re.search(r"[.!:\d|]", passage.text + passage.lead[-1:]) and all(one[:1].isupper() for one in lines)
    return is_plain and len(passage.text.split()) < 4 * len(lines)


def length(lines: Iterable[Line]) -> int:
    """In words. Text with no spaces counts a word to every few characters."""
    return sum(max(len(line.text.split()), len(line.text) // 12) for line in lines)


def understood(line: Line, lines: Sequence[Line]) -> list[Line]:
    """A line with the one that it leans on, or with the short list that it introduces or stands in."""
    passage = line.excerpt.passage
    own = [one for one in lines if one.excerpt == line.excerpt]
    if passage.kind in ("list", "table") and len(passage.text) < _LONGEST:
        return own
    if line.text.endswith(":"):
        after = (one for one in lines if one.excerpt.position == line.excerpt.position + 1)
        return [line, *(one for one in after if one.excerpt.passage.kind != "prose")]
    before = [one for one in own if 0 <= line.start - one.end <= 2]
    return [*before, line] if line.leans_on_another else [line]


def window(lines: Sequence[Line], worth: Mapping[Line, float], room: int, least: float = -math.inf) -> list[Line]:
    """The best line, and as many of its neighbours as fit and are worth `least`. What it needs comes first."""
    first = last = max(range(len(lines)), key=lambda n: worth[lines[n]])

    def need(n: int) -> tuple[bool, float]:
        joins = lines[first].leans_on_another if n < first else lines[last].text.endswith(":")
        same_list = n > last and lines[n].excerpt == lines[last].excerpt and lines[n].excerpt.passage.kind == "list"
        return joins or same_list, worth[lines[n]] + (n > last)

    while fitting := [
        n
        for n in (first - 1, last + 1)
        if 0 <= n < len(lines)
        and length(lines[min(first, n) : max(last, n) + 1]) <= room
        and (need(n)[0] or worth[lines[n]] >= least)
    ]:
        first, last = min(first, chosen := max(fitting, key=need)), max(last, chosen)
    while last > first and lines[last].text.endswith(":"):  # What it introduces is not there.
        last -= 1
    return list(lines[first : last + 1])


def with_whole_lists(chosen: Sequence[Line], lines: Sequence[Line]) -> list[Line]:
    """A list of conditions or a table misleads if a line is left out."""
    lists = {line.excerpt for line in chosen if line.excerpt.passage.kind in ("list", "table")}
    return [
        line
        for line in lines
        if line in chosen or (line.excerpt in lists and len(line.excerpt.passage.text) < 3 * _LONGEST)
    ]


def quoted(lines: Sequence[Line], frame: str = "") -> tuple[Sentence, ...]:
    """A sentence of the report for each passage. What introduces a list or a table goes with it, or not at all."""
    sentences: list[Sentence] = []
    given: list[str] = []
    leads = [line.excerpt.passage.lead for line in lines if len(line.excerpt.passage.lead) < _LONGEST]
    # Prose that no longer holds stands apart, or its mark would be taken for that of its neighbours.
    for (excerpt, _), some in groupby(
        lines, lambda one: (one.excerpt, one.excerpt.passage.kind == "prose" and one.is_past)
    ):
        own, passage = list(some), excerpt.passage
        if passage.kind == "prose" and (own[-1].text in leads or (own[-1].text.endswith(":") and len(lines) > 1)):
            own.pop()
        if facts := list(dict.fromkeys(fact for line in own for fact in line.facts)):
            lead = passage.lead if passage.lead in leads and passage.lead not in given else ""
            said = sentence(facts, _words(own, lead), "" if sentences else frame)
            given.append(lead)
            sentences.append(said.model_copy(update={"passage": excerpt.id}))
    return tuple(sentences)


def _words(lines: Sequence[Line], lead: str) -> str:
    """ "…" stands for what is left out between two lines, and of a list."""
    passage, words = lines[0].excerpt.passage, lines[0].text
    for before, line in pairwise(lines):
        between = passage.text[before.end : line.start]
        words += " …" * bool(between.strip()) + " •" * (passage.kind != "prose" and "\n" in between)
        words += ("\n\n" if passage.kind == "prose" and between == "\n\n" else " ") + line.text
    if passage.kind == "prose" or not (lead or " • " in words):
        return words
    skips, stops = (passage.kind == "list" and is_cut for is_cut in (lines[0].start, lines[-1].end < len(passage.text)))
    return f"{lead}{' …' * bool(lead and skips)} • {words}{' …' * bool(stops)}"


def whose(source: Evidence | Excerpt) -> str:
    """A short name for a source."""
    headings = source.section if isinstance(source, Evidence) else source.passage.section
    title = (source.title or next(iter(headings), "") or unquote(source.uri.rstrip("/").rsplit("/", 1)[-1])).split()
    title = short_title(" ".join(title)).split() if len(title) > _TITLE_WORDS * 2 // 3 else title
    return " ".join(title[:_TITLE_WORDS]).rstrip(".:,") + "…" * (len(title) > _TITLE_WORDS)


def where(excerpt: Excerpt) -> str:
    return " › ".join(dict.fromkeys([whose(excerpt), *(one.rstrip(".:,") for one in excerpt.passage.section[-1:])]))
