"""Whether a fact reads well as a sentence of a report, and how to word it there."""

import re

from kg.names import words
from kg.records import Fact, Source
from kg.trail import Sentence
from research.language.extracts import TITLE_AFTER_AUTHORS, TITLE_IN_FRONT

_FIELD = re.compile(r"([^\W\d][\w -]{0,30}): (.{1,200})")
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:the following|as follows|(?:see|shown|listed|given|described|discussed|noted|mentioned) (?:\w+ )?"
    r"(?:above|below|earlier|later|here)|the (?:above|former|latter)|(?:this|next|previous|that) (?:sub)?"
    r"(?:section|example|table|figure|thread|response)|(?:Figure|Table|Section|Appendix) [\dA-Z]\b"
    r"|(?:above|below)[.,)]|(?:table|figure|list|example) (?:above|below))",
    re.IGNORECASE,
)
_LEANS_ON_ANOTHER = re.compile(
    r"(?:it|they|these|those|that|such|he|she|its|their|both|said another way|in other words|for example|for instance"
    r"|one,|two,|then|otherwise|likewise|similarly|here|again|doing so"
    r"|the same|many of them|some of them|in (?:this|that) case|another|also"
    r"|this(?! (?:\w+ )?(?:pep|paper|work|study|document|proposal|article|report|rfc)\b))\b",
    re.IGNORECASE,
)
_CHATTER = re.compile(r"\b(?:let['’]s|(?:side-)?threads? of|discussion|mailing list|commenters)\b", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"\b(?:code|data(?:set)?s?|models?|implementation)\b.{0,40}\b(?:available|released|found) (?:at|on|here)"
    r"|\bpublicly available\W*$|\bthanks to\b.*\bfor\b|\bthe key ?words\b.*\bMUST\b",
    re.IGNORECASE,
)
_SECTION_WORTH = {
    r"^(?:\d+\W*)?(?:abstract|summary|resolution|conclusions?|overview(?: of .*)?|findings|results|proposal)$"
    r"|\w (?:rejection|withdrawal|acceptance)$|(?:rejection|withdrawal) notice|pronouncement": 2.0,
    r"reject|alternativ|open (?:issue|question)|discussion|thread|appendix|example|acknowledg|change ?log|faq|teach"
    r"|non-goal|terminolog|future|related work|prior art|postponed ideas"
    r"|deferred ideas|\?$|how to|previous|other languages": -4.0,
    r"specification|rationale|introduction|history|goals": 1.0,
}
_FINITE_VERB = re.compile(r"\b(?:is|are|was|were|will|would|can|cannot|could|may|must|should|does|do|has|have)\b")
QUANTITY = re.compile(r"\d\s*(?:%|percent|x\b|times)|[$£€]\d")
_SHORTEST, _LONGEST = 25, 480


def field(fact: Fact) -> tuple[str, str] | None:
    """The key, in lower case, and the value of a fact that was read from a document's header."""
    for evidence in fact.evidence:
        if not evidence.section and not evidence.quote.endswith(".") and (match := _FIELD.fullmatch(evidence.quote)):
            return match[1].lower().replace("-", " "), match[2]
    return None


def bare(fact: Fact) -> str:
    """The fact without what was put in front to say where it stands. A warning such as "Rejected Ideas" stays."""
    evidence = fact.evidence[0]
    if section_worth(fact) < 0:
        return fact.text
    if fact.text.endswith(f": {evidence.quote}") and (fact.text.startswith("“") or _is_sentence(evidence.quote)):
        return evidence.quote
    added, _, rest = fact.text.rpartition(": ") if ": " not in evidence.quote else fact.text.partition(": ")
    named = added.split(", ")[0]
    is_label = named and ((evidence.title or "").startswith(named) or "et al" in named)
    return rest if is_label and not rest[:1].islower() and _is_label(added, fact) else fact.text


def _is_label(added: str, fact: Fact) -> bool:
    """Whether it holds only the names of the document and its sections, and so no part of the statement."""
    evidence = fact.evidence[0]
    known = set(words(" ".join([evidence.title or "", *evidence.section])))
    return known.issuperset(words(added.split("et al")[-1])) and not evidence.quote.startswith(added)


def _is_sentence(text: str) -> bool:
    whole = re.match(r"[A-Z`]", text) and text.endswith(".") and _FINITE_VERB.search(text[:120].split(". ")[0])
    return bool(whole) and not re.match(r"(?:This|It|They|These)\b", text)


def blemishes(fact: Fact) -> float:
    """How much worse than a plain, whole sentence it would read. From 6 on, it should be left out."""
    text = bare(fact)
    code = sum(map(len, re.findall(r"`[^`]*`", text))) / len(text)
    faults = (
        (6, text.isascii() and len(text) < _SHORTEST),
        (6, len(text) > _LONGEST or text.rstrip().endswith(":")),
        (6, _HOUSEKEEPING.search(text)),
        (6, field(fact)),
        (4, _POINTS_ELSEWHERE.search(text)),
        (4, _LEANS_ON_ANOTHER.match(text)),
        (2, not re.search(r"[.!。”\"')%]$", text)),
        (2, re.search(r"\b(?:this|these) (?!paper|work|study|pep|document|proposal)[a-z]+", text[:90])),
        (2, code > 0.25 or "://" in text),
        (2, text.endswith(f": {fact.evidence[0].quote}") and not QUANTITY.search(text)),
        (2, _CHATTER.search(text)),
        (1, len(text) > 300),
        (2, re.search(r"\b(?:I|[Yy]ou|[Yy]our|[Ww]e|[Oo]ur)\b", text)),
    )
    return float(sum(weight for weight, present in faults if present))


def section_worth(fact: Fact) -> float:
    """An abstract speaks for its document; a list of rejected ideas does not."""
    found = [
        next((worth for pattern, worth in _SECTION_WORTH.items() if re.search(pattern, heading, re.IGNORECASE)), 0.0)
        for heading in fact.evidence[0].section
    ]
    return min(found) if any(worth < 0 for worth in found) else max(found, default=1.0)


def as_in_header(fact: Fact) -> Sentence:
    """A header line as the document has it, for a place where the document has just been named."""
    return Sentence(text=f"{fact.evidence[0].quote}.", facts=(fact.id,)) if field(fact) else sentence(fact)


def sentence(fact: Fact, source: Source | None = None) -> Sentence:
    """With `source`, the sentence says whose it is, for a place where nothing else does."""
    text = bare(fact)
    if source and source.designation:
        text = text if text.startswith(source.designation) else f"{source.designation}: {text}"
    # A fact names a paper in full, so that it stands alone. In a report the citation does that.
    year = (fact.evidence[0].published or "")[:4]
    text = TITLE_AFTER_AUTHORS.sub(f" ({year})" if year and source else "", text)
    if not source and (named := TITLE_IN_FRONT.match(text)):
        text = text[named.end() :][:1].upper() + text[named.end() + 1 :]
    return Sentence(text=text if re.search(r"[.!?。][”\"')]?$", text) else f"{text}.", facts=(fact.id,))


def speaks_for_itself(fact: Fact) -> bool:
    """Whether a paper here states its own contribution, and not the background."""
    return bool(
        re.search(r"\b(?:we|our|this (?:paper|work|study)|results|experiments)\b", fact.evidence[0].quote, re.I)
    )
