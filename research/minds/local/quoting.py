"""A finding as a sentence of a report: its source's own words, with enough around them to be understood alone."""

import re
from urllib.parse import unquote

from kg.records import Evidence, Excerpt, Fact
from kg.store.slot_values import Sighting
from kg.trail import Sentence
from research.minds.local.answering import units

_POINTS_ELSEWHERE = re.compile(
    r"\b(?:the following|as follows|(?:see|shown|listed|given|described|discussed|noted|mentioned) (?:\w+ )?"
    r"(?:above|below|earlier|later|here)|the (?:above|former|latter)|(?:this|next|previous|that) (?:sub)?"
    r"(?:section|example|table|figure|thread)|(?:Figure|Table|Section|Appendix) [\dA-Z]\b|(?:above|below)[.,)])",
    re.IGNORECASE,
)
_LEANS_ON_ANOTHER = re.compile(
    r"(?:(?:however|thus|so|and|but|hence|therefore|instead|since then),? )?"
    r"(?:it|they|these|those|that|such|he|she|his|her|its|their|both|in other words|for example|for instance|then"
    r"|otherwise|likewise|similarly|here|again|doing so|the same|in (?:this|that) case|another|also"
    r"|this(?! (?:\w+ )?(?:pep|paper|work|study|document|proposal|article|report|rfc|post|page)\b))\b",
    re.IGNORECASE,
)
_ITEM_END = re.compile(r"(?<![.!?:\n])\n+")
_SHORTEST, _LONGEST = 25, 480
_TITLE_WORDS = 9


def blemishes(fact: Fact) -> float:
    """In logits, how much worse than a plain, whole sentence its quote would read."""
    text = fact.evidence[0].quote
    code = sum(map(len, re.findall(r"`[^`]*`", text))) / len(text)
    faults = (
        (4, text.isascii() and len(text) < _SHORTEST),
        (2, len(text) > _LONGEST),
        (4, text.rstrip().endswith((":", "?"))),
        (3, _POINTS_ELSEWHERE.search(text)),
        (1, _LEANS_ON_ANOTHER.match(text)),
        (1 if len(text.split()) > 6 else 3, not re.search(r"[.!。”\"')%]$", text)),
        (2, code > 0.25 or "://" in text),
    )
    return float(sum(weight for weight, present in faults if present))


def understood(evidence: Evidence, excerpt: Excerpt | None) -> str:
    """The quote, after the sentence that it leans on, or after what introduces its list or table."""
    quote = evidence.quote
    if excerpt is None or (start := excerpt.passage.text.find(quote)) < 0:
        return quote
    passage = excerpt.passage
    if passage.kind == "list" and len(quote) < 4 * _SHORTEST and len(passage.lead + passage.text) < _LONGEST:
        return f"{passage.lead} … {passage.text}" if passage.lead else passage.text
    if passage.kind != "prose":
        stands_alone = len(quote) > 3 * _SHORTEST and quote.endswith(".") and passage.kind == "list"
        return quote if stands_alone or not 0 < len(passage.lead) < _LONGEST // 2 else f"{passage.lead} … {quote}"
    before = [first for first, last in units(passage.text) if last <= start]
    if before and _LEANS_ON_ANOTHER.match(quote) and start - before[-1] < _LONGEST:
        return passage.text[before[-1] : start + len(quote)]
    return quote


def sentence(facts: list[Fact], words: str, frame: str = "") -> Sentence:
    """`words` are a stretch of the first fact's passage, and `frame` says whose they are or what they give."""
    frame = frame.replace("“", '"').replace("”", '"')
    text = f"{frame}{': ' * bool(frame)}“{' '.join(_ITEM_END.sub(' • ', words).split())}”"
    return Sentence(text=text, facts=tuple(fact.id for fact in facts), quoted=True)


def whose(evidence: Evidence) -> str:
    """A short name for a source."""
    title = (evidence.title or unquote(evidence.uri.rstrip("/").rsplit("/", 1)[-1])).split()
    return " ".join(title[:_TITLE_WORDS]).rstrip(".:,") + "…" * (len(title) > _TITLE_WORDS)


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
    after = after[:-1] if text.endswith(":") else after  # Its list is another passage.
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
