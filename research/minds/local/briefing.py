"""A question taken apart by rule: its clauses, its topic, and what kind of answer each clause wants."""

import re
from collections.abc import Sequence
from typing import Literal

from kg.text.words import keywords
from kg.trail import Brief, Question
from research.language.periods import timeless, without_period
from research.language.proper_names import names
from research.language.questions import core
from research.language.sentences import sentence_spans
from research.language.themes import topic
from research.minds.local import narrowing

_WH = "what|which|why|how|who|whom|whose|when|where"
_AUXILIARY = "(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must)(?:n?['’]t)?"
_CLAUSE_BREAK = re.compile(
    rf"(?<=[?？])\s+|;\s+|,\s+(?:and|but|or)\s+(?=(?:{_WH}|{_AUXILIARY}|(?:to|at|in|for|by) (?:{_WH}))\b)"
    rf"|(?:,|\s+and)\s+(?=(?:what|why|how|who|when|where|(?:which|whose|what) \w+)\s+"
    rf"(?:{_AUXILIARY}|much|many|it|they)\b)",
    re.IGNORECASE,
)
_ASKS = re.compile(rf"(?:\w+ )?(?:{_WH})\b|(?:{_AUXILIARY})\b", re.IGNORECASE)
_ASKS_ANYWHERE = re.compile(rf"\b(?:{_WH}|{_AUXILIARY}|explain|describe|compare|tell|give|list)\b", re.IGNORECASE)
_BETWEEN_FACETS = re.compile(r"[,;()]\s*(?:and |or )?| (?:and|or|versus|vs\.?) ")
_MOST_QUESTIONS = 5
_LONGEST_WITH_FACETS = 30

_CHANGE = re.compile(
    r"\b(?:evol\w+|over (?:time|the years)|history|timeline|attempts|originally|(?:how|what|since)\b.*\bchanged"
    r"|how did\b.*\b(?:change|develop|come|get (?:t?here|to\b))|how\b.*\bha(?:s|ve)\b.*\b(?:developed|grown|moved))\b",
    re.IGNORECASE,
)
_PRESENT = re.compile(r"\b(?:today|now|nowadays|current(?:ly)?|still|latest|present|in force|stands?)\b", re.IGNORECASE)
_CAUSE = re.compile(r"\b(?:why|reasons?|causes?|caused|motivat\w+|led to)\b", re.IGNORECASE)
_COMPARISON = re.compile(r"\b(?:compar\w+|versus|vs\.?|differ(?:s|ences?)?|better|worse|trade-?offs?)\b", re.IGNORECASE)

_FAILURE = r"\b(?:fail\w*|reject\w*|abandon\w*|withdrawn|dropped)\b"
_INTENTS = (
    (r"\b(?:costs?|price|downsides?|drawbacks?|trade-?offs?)\b", "overhead performance slower drawbacks"),
    (_FAILURE, "rejected withdrawn because"),
    (r"\b(?:limit\w*|weakness\w*|problems?|challenges?)\b", "limitations problems cannot"),
)
"""Documents seldom use the question's own word for what it asks."""


def brief(question: str, constraints: Sequence[str]) -> Brief:
    clauses = [clause for part in _CLAUSE_BREAK.split(question) if keywords(clause := part.strip(" ,")) or part.strip()]
    if clauses[1:] and not _ASKS_ANYWHERE.search(clauses[0]) and question.startswith(f"{clauses[0]}, "):
        clauses[:2] = [f"{clauses[0]}, {clauses[1]}"]  # As in "For a new hire, what is the first step?"
    if not 1 < len(clauses) <= _MOST_QUESTIONS:
        clauses = [question]
    subject = topic(timeless(clauses[0])) or clauses[0]
    first = _as_question(clauses[0]) if len(clauses) > 1 else clauses[0]
    scene = topic(first.partition(core(first))[0])
    slots = () if _kind(first) == "comparative" else narrowing.of_first(first)
    questions = [Question(text=first, kind=_kind(first), slots=slots, hops=narrowing.hops(first) if slots else ())]
    for clause in map(_as_question, clauses[1:]):
        slots = narrowing.of_follow_up(
            clause, first, questions[0].slots, topic(without_period(core(first))), bool(topic(clause))
        )
        slots = () if questions[0].kind == "comparative" else slots  # There is a value for each side.
        kind = "temporal" if slots and is_about_forerunners(clause) else _kind(clause)
        # A part with words of its own needs only the scene, and the first part's words would lead it astray.
        about = scene if scene and len(topic(clause).split()) > 2 else subject
        questions.append(Question(text=clause, kind=kind, topic=about, slots=slots))
    simple = len(questions) == 1 and questions[0].kind == "factual"
    return Brief(
        question=question,
        questions=tuple(questions),
        constraints=tuple(constraints),
        difficulty="simple" if simple else "moderate",
    )


def facets(text: str) -> list[str]:
    """The several things that one part asks about, as in "the cost, the staff and the sites". One search finds one."""
    plain, found = timeless(text), []
    for start, end in sentence_spans(plain):
        phrases = [one for phrase in _BETWEEN_FACETS.split(plain[start:end]) if topic(one := phrase.strip(" ?."))]
        found += [topic(one) if is_about_change(text) else one for one in phrases if len(phrases) > 1]
    return found if len(found) <= _MOST_QUESTIONS and len(text.split()) <= _LONGEST_WITH_FACETS else []


def matter(text: str) -> str:
    """The topic without its names, which in a corpus about them match every passage alike."""
    named = " ".join(names(text)).split()
    plain = [word for word in topic(timeless(text)).split() if not any(name.startswith(word) for name in named)]
    return " ".join(plain) if len(plain) > 1 else topic(text)


def intent_words(text: str) -> str:
    return next((extra for pattern, extra in _INTENTS if re.search(pattern, text, re.IGNORECASE)), "")


def is_about_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def is_about_failure(text: str) -> bool:
    return bool(re.search(_FAILURE, text, re.IGNORECASE))


def is_about_forerunners(text: str) -> bool:
    return not topic(text) and bool(re.search(r"\b(?:tried|before|previous\w*|earlier|predecessors?|rejected)\b", text))


def is_about_the_present(text: str) -> bool:
    return bool(_PRESENT.search(text))


def asks_if_still(text: str) -> bool:
    return bool(re.search(r"\b(?:still|any ?more|any longer)\b", text, re.IGNORECASE))


def _kind(clause: str) -> Literal["factual", "comparative", "causal", "temporal"]:
    if _CAUSE.search(clause):
        return "causal"
    if is_about_change(clause) or narrowing.asks_who_has_held(clause):
        return "temporal"
    return "comparative" if _COMPARISON.search(clause) else "factual"


def _as_question(clause: str) -> str:
    return clause[0].upper() + clause[1:] + ("" if clause[-1] in "?？." else "?" if _ASKS.match(core(clause)) else ".")
