"""Which findings answer a playbook's question.

A reranker rates nearly anything about the topic as relevant to any question on it. Without this check no question
would ever be unanswered.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from kg.records import Fact
from kg.text.values import quantities
from kg.trail import Brief, Remit
from research.language.entities import names
from research.language.particulars import are_rivals, significant
from research.playbooks import sentences
from research.playbooks.subject import mentions


def answering(found: Sequence[Fact], question: str, brief: Brief) -> list[Fact]:
    remits = {one.text: one.remit for one in brief.questions if one.remit}
    options = {remit.option for remit in remits.values() if remit.option}
    return [fact for fact in found if question not in remits or _answers(fact, remits[question], options)]


def _answers(fact: Fact, remit: Remit, options: set[str]) -> bool:
    if remit.option and not _is_about(fact, remit.option, options):
        return False
    if remit.figure and not any(one.dimension or one.amount > 1 for one in quantities(fact.evidence[0].quote)):
        return False
    return not remit.cues or cue_strength(fact, remit) > 0


def cue_strength(fact: Fact, remit: Remit) -> int:
    """2 for a cue in the sentence, and 1 for a cue in the heading above it."""
    evidence = fact.evidence[0]
    headings = " ".join(heading for heading in evidence.section[-1:] if heading != evidence.title)
    # A name such as "Fastmail" says nothing of speed.
    sentence = sentences.bare(fact).replace(remit.option, " ") if remit.option else sentences.bare(fact)
    return 2 * has_cue(sentence, remit.cues) + has_cue(headings, remit.cues)


def has_cue(text: str, cues: Sequence[str]) -> bool:
    """A cue matches the start of a word. One in capitals is an abbreviation, and matches only itself."""
    for cue in cues:
        edge = r"(?<!\w)" if cue[0].isascii() and cue[0].isalnum() else ""
        if re.search(edge + (rf"{re.escape(cue)}\b" if cue.isupper() else f"(?i:{re.escape(cue)})"), text):
            return True
    return False


def is_about(texts: Iterable[str], option: str, options: Collection[str]) -> bool | None:
    """The first option in the first text that names any is the subject. None if none is named."""
    for text in texts:
        if named := [one for one in options if mentions(text, one)]:
            first = min(named, key=lambda one: (_position(text, one), -len(one)))
            return first == option or (option in named and _joins(text, first, option))
    return None


def _is_about(fact: Fact, option: str, options: set[str]) -> bool:
    """If a sentence names no option, its headings or its title decide."""
    evidence = fact.evidence[0]
    if (about := is_about([sentences.bare(fact), *reversed(evidence.section)], option, options)) is not None:
        return about
    title = evidence.title or fact.text
    # "Pixel 9 Pro" has "Pixel 9" in it, and a title with two options says nothing of which is meant.
    others = (other for other in options if not mentions(option, other))
    return is_titled(title, option) and not any(is_titled(title, other) for other in others)


def is_titled(title: str, option: str) -> bool:
    """Whether it is the option's own document. "RFC 9112: a companion to RFC 9110" is not that of RFC 9110."""
    before = names(title[: _position(title, option)])
    return mentions(title, option) and not any(are_rivals(significant(name), significant(option)) for name in before)


def _position(text: str, name: str) -> int:
    found = text.casefold().find(name.casefold())
    return found if found >= 0 else len(text)


def _joins(text: str, first: str, other: str) -> bool:
    """Whether the two stand in one list, as in "A, B and C are free"."""
    between = text[_position(text, first) + len(first) : _position(text, other)]
    return bool(re.fullmatch(r"(?:, [\w.+-]+(?: [A-Z\d][\w.+-]*)*)*(?:,|,? and|,? or) ", between))
