"""Quoting a passage in an answer or a report: cutting the quote to fit, and marking it as the source's words."""

import re

from kg.records import Fact
from kg.store.slot_values import Sighting
from kg.trail import Sentence
from research.language.sentences import sentence_spans

_ITEM_END = re.compile(r"(?<![.!?:\n])\n+")


def units(text: str) -> list[tuple[int, int]]:
    """The sentences of a text. A line's end ends one too."""
    lines = re.finditer(r".+", text)
    return [(line.start() + a, line.start() + b) for line in lines for a, b in sentence_spans(line[0])]


def sentence(facts: list[Fact], words: str, frame: str = "") -> Sentence:
    """`words` are a stretch of the first fact's passage, and `frame` says whose they are or what they give."""
    frame = frame.replace("“", '"').replace("”", '"')
    paragraphs = (" ".join(one.split()) for one in _ITEM_END.sub(" • ", words.strip()).split("\n\n"))
    text = f"{frame}{': ' * bool(frame)}“" + "\n\n".join(filter(None, paragraphs)) + "”"
    return Sentence(text=text, facts=tuple(fact.id for fact in facts), quoted=True)


def around(sighting: Sighting, room: int, *, in_paragraph: bool = False) -> str:
    """The quote, with as many of its neighbours as fit. A row or a labelled line stands alone, after its lead."""
    fill, passage = sighting.fill, sighting.passage.excerpt.passage
    text, start, end = passage.text, fill.start, fill.end
    if passage.kind != "prose" and (passage.kind != "list" or (": " in sighting.quote and not fill.unsure)):
        led = f"{passage.lead} … {sighting.quote}" if passage.lead else sighting.quote
        return led if len(led) <= room else _cut(sighting, room)
    if end - start > room:
        return _cut(sighting, room)
    spans = [(a, b) for a, b in units(text) if not (in_paragraph and "\n\n" in text[min(b, start) : max(a, end)])]
    before, after = [a for a, _ in spans if a < start], [b for _, b in spans if b > end]
    after = after[:-1] if after and text[: after[-1]].endswith(":") else after  # Its list is another passage.
    while before or after:
        if after:
            end, after = (after[0], after[1:]) if after[0] - start <= room else (end, [])
        if before:
            start, before = (before[-1], before[:-1]) if end - before[-1] <= room else (start, [])
    is_led = passage.kind == "list" and 0 < len(passage.lead) + 3 <= room - (end - start) and passage.lead
    return f"{passage.lead} … {text[start:end]}" if is_led else text[start:end]


def _cut(sighting: Sighting, room: int) -> str:
    """The part of a quote that has its value."""
    quote, value = sighting.quote, sighting.fill.value
    if len(quote) <= room:
        return quote
    start = min(max(quote.find(value) + len(value) // 2 - room // 2, 0), len(quote) - room + 2)
    part = quote[start : start + room - 2].split(" ")
    ends = start + room - 2 >= len(quote)
    return "…" * bool(start) + " ".join(part[bool(start) : None if ends else -1] or part) + "…" * (not ends)
