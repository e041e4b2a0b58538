"""Whether a sentence is an extract: a quote, or what the reading rules make of one, under a shorter name."""

import re

from kg.records import Evidence, Excerpt
from research.language import reading

TITLE_AFTER_AUTHORS = re.compile(r" \(“[^“”]+”\)")
TITLE_IN_FRONT = re.compile(r"In “[^“”]+”, ")


def is_extract(text: str, evidence: Evidence, excerpt: Excerpt) -> bool:
    """The rules are run again on the stored passage, so this trusts neither the writer nor the stored fact."""
    said = _core(text, evidence, excerpt)
    read = [
        found.statement.text
        for found in reading.read(excerpt)
        if excerpt.passage.text[found.start : found.end] == evidence.quote
    ]
    # What stands before a colon may be left out only if it was added to the quote.
    tails = [one[colon.end() :] for one in read for colon in re.finditer(": ", one) if _was_added(one, colon, evidence)]
    return any(_core(one, evidence, excerpt) == said for one in (evidence.quote, *read, *tails))


def _was_added(text: str, colon: re.Match[str], evidence: Evidence) -> bool:
    return f"{text[: colon.start()].split()[-1]}:" not in evidence.quote if text[: colon.start()].strip() else False


def _core(text: str, evidence: Evidence, excerpt: Excerpt) -> str:
    """The sentence without the name or the year of its own document."""
    text = text.removeprefix(f"{excerpt.designation}: ").replace(f" ({(evidence.published or '')[:4]})", "")
    return TITLE_IN_FRONT.sub("", TITLE_AFTER_AUTHORS.sub("", text)).removesuffix(".").casefold()
