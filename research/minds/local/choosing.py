"""Which findings a report uses: the most relevant that read well, each once, and no two alike."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kg.names import stems, words
from kg.records import Fact
from kg.trail import Question
from research.minds.local import briefing, wording
from research.minds.protocol import Dossier
from research.models import Models
from research.relevance import RELEVANT

_ALIKE = 0.86
_UNFIT = 4.0
_WEIGHED = 120
_SAME_LEAD = 60
_NEAR_THE_BEST = 7.0
_STATUS_QUO = re.compile(r"\b(?:currently|today|at present|status quo|default behaviou?r (?:in|is))\b", re.IGNORECASE)
"""A proposal describes what it means to replace as the present, which a later reader would take for theirs."""
_REASON = re.compile(r"\b(?:because|due to|so that|in order to|reasons?|caused|owing to|since)\b", re.IGNORECASE)
_RESULT = re.compile(r"\b(?:propose|introduce|present|show|find|found|reveal|demonstrate|achieve|outperform|improve)")


class Chooser:
    def __init__(self, dossier: Dossier, models: Models) -> None:
        self._dossier = dossier
        self._models = models
        self.vectors: dict[str, NDArray[np.float32]] = {}
        questions = dossier.brief.questions
        asked = models.embed([f"{question.query} {briefing.intent_words(question.text)}" for question in questions])
        self._asked = {question.text: vector for question, vector in zip(questions, asked, strict=True)}
        self._used: list[Fact] = []
        self._merits = {question.text: self._merits_for(question) for question in dossier.brief.questions}

    def ranked(self, question: Question) -> list[Fact]:
        """The findings that answer this question better than any other, best first."""
        merits = self._merits[question.text]
        later = self._dossier.brief.questions[self._dossier.brief.questions.index(question) + 1 :]
        # A follow-up asks something narrower, so it has first claim on a fact that suits both.
        claimed = {id for other in later if other.topic for id in list(self._merits[other.text])[:6]}
        return [self._dossier.facts[id] for id in merits if id not in claimed or id == next(iter(merits))]

    def within(self, facts: Sequence[Fact], question: Question, least: float) -> Iterator[Fact]:
        """The points of one document, best first, and no more than two from any of its sections.

        All of a central document is on the topic, so where a sentence stands says more than its score does.
        """
        scores = self._dossier.scores[question.text]
        wants_reasons = question.kind == "causal"

        def merit(fact: Fact) -> float:
            opens_passage = self._dossier.places[fact.id][1] == 0
            motivates = any("motivation" in heading.lower() for heading in fact.evidence[0].section)
            return (
                0.3 * max(scores[fact.id], 0)
                + wording.section_worth(fact)
                - wording.blemishes(fact)
                + 0.7 * opens_passage
                - 2 * bool(_STATUS_QUO.search(fact.text))
                - 1.5 * _is_about_another(fact, self._dossier)
                + motivates * (2 if wants_reasons else -0.5)
            )

        heard: Counter[tuple[str, ...]] = Counter()
        fit = [fact for fact in facts if fact.id in scores and self.holding(fact) is fact and merit(fact) >= least]
        for fact in sorted(fit, key=lambda fact: -merit(fact)):
            section = fact.evidence[0].section
            if heard[section] < (2 if wording.section_worth(fact) < 2 else 4) and self._is_fresh(fact):
                heard[section] += 1
                yield fact

    def merit(self, question: Question, fact: Fact) -> float:
        return self._merits[question.text].get(fact.id, RELEVANT - _NEAR_THE_BEST)

    def take(self, facts: Iterable[Fact | None], most: int) -> list[Fact]:
        """The first few that say nothing that the report has already said."""
        taken: list[Fact] = []
        for fact in facts:
            if len(taken) == most:
                break
            if fact and self._is_fresh(fact):
                taken.append(fact)
                self._used.append(fact)
        return taken

    def in_reading_order(self, facts: Sequence[Fact]) -> list[Fact]:
        return sorted(facts, key=lambda fact: self._dossier.places[fact.id])

    def _embed(self, facts: Iterable[Fact]) -> None:
        if new := {fact.id: wording.bare(fact) for fact in facts if fact.id not in self.vectors}:
            self.vectors.update(zip(new, self._models.embed(list(new.values())), strict=True))

    def _is_fresh(self, fact: Fact) -> bool:
        self._embed([fact])
        return not any(self._repeats(fact, other) for other in self._used)

    def _repeats(self, fact: Fact, other: Fact) -> bool:
        if fact.id == other.id:
            return True
        one, two = fact.evidence[0], other.evidence[0]
        if one.uri == two.uri and (one.quote in two.quote or two.quote in one.quote):
            return True
        if fact.id in other.disputed_by or wording.field(fact) or wording.field(other):
            return False
        if one.passage == two.passage and wording.bare(fact)[:_SAME_LEAD] == wording.bare(other)[:_SAME_LEAD]:
            return True
        return _figures(fact) == _figures(other) and float(self.vectors[fact.id] @ self.vectors[other.id]) >= _ALIKE

    def _merits_for(self, question: Question) -> dict[str, float]:
        own = set(stems(f"{briefing.topic(question.text)} {briefing.intent_words(question.text)}"))
        merits: dict[str, float] = {}
        leading = list(self._dossier.scores[question.text].items())[:_WEIGHED]
        holding = [(fact, score) for id, score in leading if (fact := self.holding(self._dossier.facts[id]))]
        self._embed(fact for fact, _ in holding)
        # An awkward sentence is better than none: the answer may stand in a table or a header.
        fit = [(fact, score) for fact, score in holding if wording.blemishes(fact) < _UNFIT]
        for fact, score in fit or [(fact, score) for fact, score in holding if score >= RELEVANT][:3]:
            if wording.section_worth(fact) < 0 and not briefing.is_about_alternatives(question.text):
                continue
            text = wording.bare(fact)
            shared = len(own.intersection(stems(" ".join([text, *fact.evidence[0].section]))))
            if question.topic and own and not shared:
                continue  # It is about the topic, but not about what this part asks.
            # The score was given with the document's title in view, so the sentence's own likeness counts too.
            likeness = float(self.vectors[fact.id] @ self._asked[question.text])
            merit = 0.7 * score + 6 * likeness + wording.section_worth(fact) - wording.blemishes(fact)
            merit += bool(_RESULT.search(text)) + 2 * (wording.speaks_for_itself(fact) and not question.topic)
            merit += min(shared, 3) * (1.5 if question.topic else 0.5) + 2 * bool(fact.disputed_by)
            if question.topic:
                headed = own.intersection(stems(" ".join(fact.evidence[0].section[:1])))
                merit += 3 * bool(headed) + 3 * bool(
                    briefing.intent_words(question.text) and wording.QUANTITY.search(text)
                )
            merit += 2 * (question.kind == "causal" and bool(_REASON.search(text)))
            merits[fact.id] = max(merit, merits.get(fact.id, merit))
        least = max(merits.values(), default=0) - _NEAR_THE_BEST
        return {
            id: merit for id, merit in sorted(merits.items(), key=lambda item: (-item[1], item[0])) if merit >= least
        }

    def holding(self, fact: Fact) -> Fact | None:
        """The fact, or the one that stands in its place on the date asked about."""
        as_of = self._dossier.as_of
        for _ in self._dossier.facts:
            over = fact.status in ("superseded", "withdrawn", "retracted")
            if as_of and fact.valid_to and fact.valid_to[: len(as_of)] > as_of:
                over = False
            if not over:
                return fact
            if not fact.superseded_by:
                break
            fact = self._dossier.facts[fact.superseded_by]
        return None


def _is_about_another(fact: Fact, dossier: Dossier) -> bool:
    """Another document among the findings can speak for itself."""
    others = (source.designation for source in dossier.sources.values() if source.uri != fact.evidence[0].uri)
    return wording.bare(fact).startswith(tuple(f"{name} " for name in others if name))


def _figures(fact: Fact) -> set[str]:
    return {
        word for word in words(wording.bare(fact)) if not word.isalpha() and not re.fullmatch(r"(?:19|20)\d\d", word)
    }
