"""As much of a value's passage as there is room for."""

from kg.store.slot_values import Sighting
from research.minds.local.answering import units


def around(sighting: Sighting, room: int) -> str:
    """The quote, with as many of its neighbours as fit. A row or a labelled line stands alone, after its lead."""
    fill, passage = sighting.fill, sighting.passage.excerpt.passage
    text, start, end = passage.text, fill.start, fill.end
    if passage.kind != "prose" and (passage.kind != "list" or (": " in sighting.quote and not fill.unsure)):
        led = f"{passage.lead} … {sighting.quote}" if passage.lead else sighting.quote
        return led if len(led) <= room else _cut(sighting, room)
    if end - start > room:
        return _cut(sighting, room)
    spans = units(text)
    before, after = [a for a, _ in spans if a < start], [b for _, b in spans if b > end]
    while before or after:
        if after:
            end, after = (after[0], after[1:]) if after[0] - start <= room else (end, [])
        if before:
            start, before = (before[-1], before[:-1]) if end - before[-1] <= room else (start, [])
    return text[start:end]


def _cut(sighting: Sighting, room: int) -> str:
    """The part of a quote that has its value."""
    quote, value = sighting.quote, sighting.fill.value
    if len(quote) <= room:
        return quote
    start = min(max(quote.find(value) + len(value) // 2 - room // 2, 0), len(quote) - room + 2)
    part = quote[start : start + room - 2].split(" ")
    ends = start + room - 2 >= len(quote)
    return "…" * bool(start) + " ".join(part[bool(start) : None if ends else -1] or part) + "…" * (not ends)
