"""A finding as a sentence of a playbook's report, and whether it can stand there alone."""

import re
from collections.abc import Iterable, Sequence
from textwrap import shorten

from kg.records import Fact
from kg.trail import Block, Sentence
from research.language.context import leans_on_another, points_elsewhere

_SHORTEST, _LONGEST = 25, 480
_LONGEST_TITLE = 70


def bare(fact: Fact) -> str:
    """The source's own sentence. A row, a line of a list or a sentence about "it" is given as it was read."""
    quote = " ".join(fact.evidence[0].quote.split())
    is_whole = re.search(r"[.!。][”\"')]?$", quote) and not quote[0].islower() and " | " not in quote
    return quote if is_whole and not leans_on_another(quote) else fact.text


def sentence(fact: Fact) -> Sentence:
    """A source's own sentence is quoted under its title."""
    text, evidence = bare(fact), fact.evidence[0]
    if evidence.title and text == " ".join(evidence.quote.split()):
        title = shorten(re.sub("[“”]", '"', evidence.title), _LONGEST_TITLE, placeholder="…")
        return Sentence(text=f"{title}: “{text}”", facts=(fact.id,), quoted=True)
    return Sentence(text=text if re.search(r"[.!?。][”\"')]?$", text) else f"{text}.", facts=(fact.id,))


def blemishes(fact: Fact) -> float:
    """How much worse than a plain, whole sentence it would read, in logits of the reranker."""
    text = bare(fact)
    faults = (
        (6, text.isascii() and len(text) < _SHORTEST),
        (6, len(text) > _LONGEST or text.rstrip().endswith(":")),
        (4, points_elsewhere(text)),
        (4, leans_on_another(text)),
        (2, text != fact.evidence[0].quote),
        (2, "://" in text),
        (1, len(text) > 300),
    )
    return float(sum(weight for weight, present in faults if present))


def remark(text: str) -> Sentence:
    return Sentence(text=text, remark=True)


def remarks(*texts: str) -> tuple[Sentence, ...]:
    return tuple(map(remark, texts))


def paragraph(*texts: str, title: str = "") -> Block:
    return Block(kind="paragraph", rows=(remarks(*filter(None, texts)),), title=title)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Sentence]]) -> Block:
    return Block(kind="table", rows=(remarks(*header), *map(tuple, rows)), title=title)


def series(items: Iterable[str], last: str = "and") -> str:
    *most, final = items
    return f"{', '.join(most)} {last} {final}" if most else final
