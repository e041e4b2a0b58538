"""Whether the facts support a claim, contradict it, or do not say.

Code decides where it can take both sentences apart. Otherwise the entailment model reads the best few sentences of
a source together. It calls any two unlike sentences a contradiction, so that verdict must first pass code's checks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kg.names import name_key
from kg.records import Fact, Statement
from kg.text.figures import unbacked_date, unbacked_figure
from research.answers.particulars import significant, unbacked_names
from research.answers.subjects import Subject
from research.answers.support import is_verbatim
from research.answers.wording import body, roots, senses, surroundings, titles
from research.language.comparing import compare
from research.language.entities import aliases
from research.language.statements import parse
from research.models import Models

_RERANKED = 24
_SOURCES = 2
_WINDOW = 3
_RELEVANT = 0.0
_VERY_RELEVANT = 5.0
"""Reranker logits. A second source is heard if it is very relevant, or nearly as relevant as the first."""
_LIKELY = 0.3
_SURE = 0.9
_SCOPE = re.compile(r"\b(?:in|among) ((?:[^\W\d]+ ){0,2}[^\W\d]+)\.?$")
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|only|neither|without)\b|n['’]t\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class _Finding:
    supports: bool
    facts: tuple[Fact, ...]
    """The one that decides comes first."""
    sure: bool = True


def verify(claim: str, facts: Sequence[Fact], models: Models) -> Verdict:
    """Judge a claim by candidate facts, given best first."""
    stated = parse(claim)
    findings = _by_code(stated, facts[:_RERANKED]) or _by_model(stated, facts, models)
    if not findings:
        return Verdict("unknown", ())
    first = findings[0]
    counted = [finding for finding in findings if finding.supports == first.supports or finding.sure]
    used = {fact.id: fact for finding in counted for fact in finding.facts}
    rivals = {fact.id: fact for fact in facts if fact.id in first.facts[0].disputed_by}
    if first.facts[0].disputed_by or any(finding.supports != first.supports for finding in counted):
        return Verdict("disputed", tuple((used | rivals).values()))
    return Verdict("supported" if first.supports else "contradicted", tuple(used.values()))


def _by_code(claim: Statement, facts: Sequence[Fact]) -> list[_Finding]:
    findings, wanted = [], roots(claim.text)
    for fact in (fact for fact in facts if 3 * len(roots(fact.text) & wanted) >= len(wanted)):
        relation = "same" if is_verbatim(claim.text, fact.text) else compare(claim, parse(fact.text))
        if relation != "independent":
            findings.append(_Finding(relation == "same", (fact,)))
    return findings


def _by_model(claim: Statement, facts: Sequence[Fact], models: Models) -> list[_Finding]:
    windows = _windows(claim.text, facts, models)
    # A source spells a name out once, or says once where and when its study was made.
    sources = ["\n".join(surroundings(fact) for fact in facts if _source(fact) == _source(w[0])) for w in windows]
    heard = [one for one in zip(windows, sources, strict=True) if not _names_others(claim, *one)]
    chances = models.entail([(_premise(claim.text, window), claim.text) for window, _ in heard]).tolist()
    if heard and not any(_wins(yes, no) or _wins(no, yes) for yes, _, no in chances):
        chances[:1] = models.entail([(_explained(*heard[0]), claim.text)]).tolist()
    findings = []
    for (window, source), (entail, _, contradict) in zip(heard, chances, strict=True):
        if _wins(entail, contradict) and _has_values(claim.text, source):
            findings.append(_Finding(True, window, entail >= _SURE))
        elif _wins(contradict, entail) and _same_matter(claim, window, source):
            findings.append(_Finding(False, window, contradict >= _SURE))
    return findings


def _explained(window: Sequence[Fact], source: str) -> str:
    """The sentences under their title, with abbreviations spelled out, for when they decide nothing alone."""
    text = " ".join(map(_sentence, window))
    for short, long in dict(aliases(source)).items():
        if f"({short})" not in text and (match := re.search(rf"\b{re.escape(short)}\b", text)):
            text = f"{text[: match.start()]}{long} ({short}){text[match.end() :]}"
    return " ".join([*titles(window[0])[:1], text])


def _has_values(claim: str, source: str) -> bool:
    """A symbol such as "SREBP2" may be spelled out in the source, but not if the source has "SREBP1"."""
    lacking = unbacked_figure(claim, source)
    symbol = re.fullmatch(r"([a-z]{3,})\d+", lacking or "")
    return not re.search(rf"\b{symbol[1]}-?\d", source, re.IGNORECASE) if symbol else lacking is None


def _wins(chance: float, opposite: float) -> bool:
    return chance >= _LIKELY and chance >= 2 * opposite


def _source(fact: Fact) -> str:
    return fact.evidence[0].uri if fact.evidence else fact.id


def _names_others(claim: Statement, window: Sequence[Fact], source: str) -> bool:
    """Whether the claim names something that the source does not. An abbreviation in passing may be spelled out."""
    missing = unbacked_names(claim.text, source)
    if any(name.istitle() or name in " ".join(claim.text.split()[:3]) for name in missing):
        return True
    return Subject(claim.text).is_replaced([significant(name) for name in missing], " ".join(map(body, window)))


def _windows(claim: str, facts: Sequence[Fact], models: Models) -> list[tuple[Fact, ...]]:
    """For the sources that bear most on the claim, their few most relevant facts."""
    subject = Subject(claim)
    fitting = [fact for fact in facts if not subject.differs(fact)]
    if exact := max(map(subject.exactness, fitting), default=0):
        fitting = [fact for fact in fitting if subject.exactness(fact) == exact]
    fitting = fitting[:_RERANKED]
    logits = models.rerank(claim, [_premise(claim, [fact]) for fact in fitting])
    by_source: dict[str, list[Fact]] = {}
    for _, fact in sorted(zip(logits, fitting, strict=True), key=lambda one: (-one[0], one[1].id)):
        by_source.setdefault(_source(fact), []).append(fact)
    windows = [tuple(found[:_WINDOW]) for found in by_source.values()][: 2 * _SOURCES]
    logits = models.rerank(claim, [" ".join([*titles(window[0])[:1], *map(_sentence, window)]) for window in windows])
    ranked = sorted(zip(logits, windows, strict=True), key=lambda one: -one[0])[:_SOURCES]
    return [window for logit, window in ranked if logit >= min(max(_RELEVANT, ranked[0][0] - 2), _VERY_RELEVANT)]


def _premise(claim: str, window: Sequence[Fact]) -> str:
    """A title misleads the model more often than it helps, so it is given only to supply a name."""
    text = " ".join(map(_sentence, window))
    title = "".join(titles(window[0])[:1])
    may_supply = (roots(claim) & roots(title)) - roots(text)
    supplies = may_supply and len(unbacked_names(claim, f"{title}\n{text}")) < len(unbacked_names(claim, text))
    return f"{title.rstrip('.')}. {text}" if supplies else text


def _sentence(fact: Fact) -> str:
    """Where reading put the document's title in the place of "we", the quote is the plainer sentence."""
    text = body(fact)
    return next((e.quote for e in fact.evidence if e.title and f"“{e.title.rstrip('.')}”" in text), text)


def _same_matter(claim: Statement, window: Sequence[Fact], source: str) -> bool:
    """Whether the evidence is about the claim's own subject, place and time, and not about something alike."""
    if unbacked_date(claim.text, "\n".join(map(surroundings, window))):
        return False
    told, subject = senses(source), roots(claim.subject)
    if 2 * len(subject & told) < len(subject):
        return False
    if (scope := _SCOPE.search(claim.text)) and roots(scope[1]) and not senses(scope[1]) & told:
        return False
    return not _both_can_hold(claim, parse(body(window[0])))


def _both_can_hold(claim: Statement, other: Statement) -> bool:
    """Code took both apart and found no conflict, as between "makes telescopes" and "makes microscopes"."""
    if not claim.subject or name_key(claim.subject) != name_key(other.subject) or claim.attribute != other.attribute:
        return False
    return compare(claim, other) == "independent" and not _DENIAL.search(f"{claim.text} {other.text}")
