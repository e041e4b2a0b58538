"""A short answer to a question, in the words of the facts that give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.records import Fact
from research.answers.periods import fit, period, without_period
from research.answers.subjects import Subject
from research.answers.wording import in_context
from research.models import Models

__all__ = ["Answer", "answer", "period"]


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str | None
    facts: tuple[Fact, ...]


def answer(question: str, facts: Sequence[Fact], models: Models, *, as_of: str | None = None) -> Answer:
    subject, asked = Subject(question), period(question)
    fitting = [fact for fact in facts if not subject.differs(fact) and subject.named_share(fact)]
    fitting = [fact for fact in fitting if subject.is_exactly(fact)] or fitting
    logits = models.rerank(without_period(question), [in_context(fact) for fact in fitting])
    scores = [
        logit + (6 * (fit(fact, asked) or 0) if asked else 0) for fact, logit in zip(fitting, logits, strict=True)
    ]
    if not scores or max(scores) < 0:
        return Answer(None, ())
    best = fitting[scores.index(max(scores))]
    sides = (best, *(fact for fact in facts if fact.id in best.disputed_by))
    return Answer(" Another source disagrees: ".join(fact.text for fact in sides), sides)
