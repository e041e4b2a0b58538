"""A short answer to a question, in the words of the facts that give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.names import keywords
from kg.records import Fact
from research.answers.periods import Period, fit, misses, period, stated_fit, tense
from research.answers.questions import Question
from research.answers.subjects import with_titles
from research.answers.wording import body, has_known_sense, in_context, is_attribute, surroundings
from research.documents.sentences import sentence_spans
from research.models import Models

__all__ = ["Answer", "answer", "period"]

_LONGEST = 400
_TERSE = 80
_RERANKED = 30
_CLOSE = 1.0
_CLOSE_IN_TIME = 4.0
"""How far behind the best a second sentence may score. Of a period, the story is often told in two."""
_AKIN = 0.5
_VERY_AKIN = 0.65


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str | None
    facts: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class _Candidate:
    fact: Fact
    fit: float | None
    relevance: float
    score: float


def answer(question: str, facts: Sequence[Fact], models: Models, *, as_of: str | None = None) -> Answer:
    """Choose among candidate facts, given best first. The answer is None when none of them tells."""
    asked = Question(with_titles(question, facts))
    admitted = [fact for fact in facts if asked.admits(fact) and _may_hold(fact, asked.period, facts)]
    ranked = _ranked(asked, admitted, as_of, models)
    telling = (one for one in ranked[:8] if _tells(asked, one, models))
    if (best := next(telling, None)) is None:
        return Answer(None, ())
    if best.fact.disputed_by:
        return _both_sides(best.fact, facts)
    text = _shortened(best.fact, asked)
    complete = len(text) <= _TERSE and not (asked.period or asked.wants_reason or asked.unmet(best.fact))
    margin = 0 if complete or asked.subject.exactness(best.fact) else _CLOSE_IN_TIME if asked.period else _CLOSE
    for second in telling if margin else ():
        more = _shortened(second.fact, asked, after=best.fact)
        fresh = body(second.fact) not in text and body(best.fact) not in more
        fits = len(text) + len(more) < _LONGEST
        if best.score - second.score < margin and fresh and fits and not second.fact.disputed_by:
            return Answer(f"{text} {more}", (best.fact, second.fact))
    return Answer(text, (best.fact,))


def _may_hold(fact: Fact, asked: Period | None, facts: Sequence[Fact]) -> bool:
    """A retired fact answers only for the time in which it held, and not if it was corrected or taken back."""
    if fact.status == "retracted":
        return False
    if fact.status in ("current", "disputed") or not asked:
        return True
    if (stated := stated_fit(fact.text, asked)) is not None:
        successors = (stated_fit(other.text, asked) for other in facts if other.id == fact.superseded_by)
        if fact.status == "withdrawn" or any(theirs is not None and theirs >= stated for theirs in successors):
            return False
    timing = fit(fact, asked)
    return timing is not None and timing >= 0


def _ranked(asked: Question, facts: Sequence[Fact], as_of: str | None, models: Models) -> list[_Candidate]:
    """Code scores every fact, and the reranker adds its logit for the most hopeful."""
    fits = {fact.id: _fit(fact, asked, as_of) for fact in facts}
    by_passage: dict[str, float] = {}
    for fact in facts:
        for passage in _passages(fact):
            by_passage[passage] = max(by_passage.get(passage, 0), fits[fact.id] or 0)
    priors = {
        fact.id: _prior(fact, asked, fits[fact.id], max(map(by_passage.__getitem__, _passages(fact)), default=0))
        for fact in facts
    }
    hopes = {fact.id: priors[fact.id] + 10 * asked.subject.exactness(fact) - n / 10 for n, fact in enumerate(facts)}
    few = sorted(facts, key=lambda fact: -hopes[fact.id])[:_RERANKED]
    logits = models.rerank(asked.timeless, [in_context(fact) for fact in few])
    ranked = [_Candidate(f, fits[f.id], logit, logit + priors[f.id]) for f, logit in zip(few, logits, strict=True)]
    return sorted(ranked, key=lambda one: (-asked.subject.exactness(one.fact), -one.score, one.fact.id))


def _prior(fact: Fact, asked: Question, timing: float | None, neighbours: float) -> float:
    """In logits. Only a close fit of dates counts for much; a fact with none takes some of its neighbours' fit."""
    timely = 1.5 * neighbours if timing is None else 2.5 * timing + 5 * max(timing, 0) ** 3
    naming = 2.5 * asked.adds_name(fact) if asked.period or asked.wants_name else 0
    return timely + naming - 2.5 * len(asked.unmet(fact)) / max(len(asked.matter), 1)


def _passages(fact: Fact) -> list[str]:
    return [evidence.passage for evidence in fact.evidence if evidence.passage]


def _fit(fact: Fact, asked: Question, as_of: str | None) -> float | None:
    if asked.period:
        return fit(fact, asked.period)
    return stated_fit(fact.text, (as_of, as_of)) if as_of and not asked.wants_date else None


def _tells(asked: Question, one: _Candidate, models: Models) -> bool:
    """The reranker likes any sentence about the subject, so the matter asked about must be in it too."""
    lenient = asked.period and asked.may_be_implied(one.fact)
    if asked.period:
        elsewhen = tense(one.fact) == "present" if one.fit is None else one.fit < -0.6
        if elsewhen or misses(one.fact.text, asked.period):
            return False
    if lenient and ((one.fit or 0) > 0.3 or one.relevance >= 2):
        return True
    unmet = _without_akin(asked.unmet(one.fact), one.fact, models)
    if not unmet:
        return one.relevance >= -2
    if any(is_attribute(word) for word in unmet):
        return False
    if 2 * len(unmet) <= len(asked.matter):
        return one.relevance >= 2
    return one.relevance >= 6 and not any(map(has_known_sense, unmet))


def _without_akin(wanted: Sequence[str], fact: Fact, models: Models) -> list[str]:
    """The words that are not even close in meaning to one of the fact's."""
    told = list(dict.fromkeys(keywords(surroundings(fact))))
    if not wanted or not told:
        return list(wanted)
    vectors = models.embed([*wanted, *told])
    likeness = (vectors[: len(wanted)] @ vectors[len(wanted) :].T).tolist()
    return [
        word
        for word, row in zip(wanted, likeness, strict=True)
        if not any(
            alike >= _AKIN
            and not (is_attribute(word) and is_attribute(other))
            and (alike >= _VERY_AKIN or not (has_known_sense(word) and has_known_sense(other)))
            for other, alike in zip(told, row, strict=True)
        )
    ]


def _shortened(fact: Fact, asked: Question, after: Fact | None = None) -> str:
    """The fact, less the heading or the opening sentences if it is long or follows a fact from the same source."""
    follows = after is not None and {e.uri for e in fact.evidence} & {e.uri for e in after.evidence}
    text = body(fact) if follows or len(fact.text) > _LONGEST // 2 else fact.text
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    while len(sentences) > 1 and len(" ".join(sentences)) > _LONGEST:
        first, last = ((stated_fit(sentences[n], asked.period) or 0) if asked.period else 0 for n in (0, -1))
        sentences.pop(-1 if first > last else 0)
    text = " ".join(sentences)
    return text if text.rstrip("\"”')").endswith((".", "!", "?", "。")) else f"{text}."


def _both_sides(fact: Fact, facts: Sequence[Fact]) -> Answer:
    rivals = [other for other in facts if other.id in fact.disputed_by]
    texts = [side.text.rstrip(".") for side in (fact, *rivals)]
    others = "".join(f" Another says: {text}." for text in texts[1:])
    return Answer(f"Sources disagree. One says: {texts[0]}.{others}", (fact, *rivals))
