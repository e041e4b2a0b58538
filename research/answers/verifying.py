"""Whether the facts support a claim, contradict it, or do not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kg.records import Fact
from research.answers.subjects import Subject
from research.models import Models


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: tuple[Fact, ...]


def verify(claim: str, facts: Sequence[Fact], models: Models) -> Verdict:
    subject = Subject(claim)
    fitting = [fact for fact in facts if not subject.differs(fact)]
    logits = models.rerank(claim, [fact.text for fact in fitting])
    if not logits or max(logits) < 0:
        return Verdict("unknown", ())
    best = fitting[logits.index(max(logits))]
    entail, neutral, contradict = models.entail([(best.text, claim)])[0]
    if neutral > max(entail, contradict):
        return Verdict("unknown", ())
    if best.disputed_by:
        return Verdict("disputed", (best, *(fact for fact in facts if fact.id in best.disputed_by)))
    return Verdict("supported" if entail > contradict else "contradicted", (best,))
