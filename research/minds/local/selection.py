"""Which findings a report uses: the documents that bear most on each question, and their best sentences, each once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kg.records import Fact, Source
from kg.text.names import words
from kg.trail import Question
from research.minds.local import briefing, designations, quoting
from research.minds.local.designations import Numbered
from research.minds.protocol import Dossier
from research.models import Models
from research.relevance import shares_words

_WEIGHED = 80
_LIKENESS = 12.0
"""What a cosine of 1 between a question and a sentence is worth in logits."""
_NEAR_DOCUMENT, _NEAR_SENTENCE = 5.5, 6.5
_NOISE, _AKIN = -4.0, 0.3
"""Below that logit the reranker tells nothing apart, and a finding needs this cosine."""
_CLOSE = 3.5
_FAR, _LEAST = 9.0, 2.0
_FEW_DOCUMENTS, _MOST_DOCUMENTS = 7, 10
_OPENING = 4
_ALIKE = 0.88


@dataclass
class Witness:
    """One document's findings for a question."""

    source: Source
    weight: float
    facts: list[Fact] = field(default_factory=list)
    """Best first."""
    numbered: Numbered | None = None


class Selection:
    def __init__(self, dossier: Dossier, models: Models) -> None:
        self._dossier, self._models = dossier, models
        self._values = {entry.fact.id for some in dossier.slots.values() for one in some for entry in one.entries}
        self.vectors: dict[str, NDArray[np.float32]] = {}
        self._any_numbered = any(source.designation for source in dossier.sources.values())
        self.merits = {question.text: self._merits(question) for question in dossier.brief.questions}
        self._said: list[tuple[str, NDArray[np.float32]]] = []
        self._numbered = self._numbered_documents()

    def witnesses(self, question: Question, *, close: bool = False) -> list[Witness]:
        """The weightiest first; with `close`, only what comes close to the best. A numbered one brings its kin."""
        merits, dossier = self.merits[question.text], self._dossier
        best = max(merits.values(), default=0)
        merits = {id: merit for id, merit in merits.items() if not close or merit >= best - _CLOSE}
        found: dict[str, Witness] = {}
        for id, merit in merits.items():
            uri = dossier.facts[id].evidence[0].uri
            own = found.setdefault(uri, Witness(dossier.sources[uri], merit, numbered=self._numbered.get(uri)))
            if merit >= best - _NEAR_SENTENCE or not own.facts:
                own.facts.append(dossier.facts[id])
        for one in found.values():
            citing = (other for other in found.values() if other is not one and one.numbered)
            cited = sum(
                any(one.numbered.is_named_in(f.text) for f in self._of(other)) for other in citing if one.numbered
            )
            one.weight += 0.3 * min(len(one.facts) - 1, 3) + 1.5 * min(cited, 2)
        ranked = sorted(found.values(), key=lambda one: (-one.weight, one.source.uri))
        chosen = [one for one in ranked if one.weight >= ranked[0].weight - _NEAR_DOCUMENT][:_MOST_DOCUMENTS]
        if not self._numbered:  # A few sources make a thin account, so those further behind are heard too.
            chosen += [
                one
                for one in ranked[len(chosen) : _FEW_DOCUMENTS]
                if one.weight >= max(ranked[0].weight - _FAR, _LEAST)
            ]
        for one in chosen:  # The list grows as the line of succession is followed.
            for uri, other in self._numbered.items():
                related = one.numbered and (other.follows(one.numbered) or one.numbered.follows(other))
                if related and all(witness.source.uri != uri for witness in chosen):
                    chosen.append(found.get(uri) or Witness(other.source, one.weight, numbered=other))
        return chosen

    def take(self, facts: Iterable[Fact | None], most: int) -> list[Fact]:
        """The first few that say nothing that the report has already said."""
        taken: list[Fact] = []
        for fact in facts:
            if len(taken) == most:
                break
            if fact and self._is_fresh(fact):
                taken.append(fact)
                self._said.append((fact.evidence[0].quote, self.vectors[fact.id]))
        return taken

    def note(self, text: str) -> None:
        """The report has quoted these words."""
        self._said.append((text, np.zeros(0, np.float32)))

    def holding(self, fact: Fact) -> Fact | None:
        """The fact, or the one that stands in its place on the date asked about."""
        as_of = self._dossier.as_of
        for _ in self._dossier.facts:
            if as_of and fact.valid_from and fact.valid_from[: len(as_of)] > as_of:
                break
            still = bool(as_of and fact.valid_to and fact.valid_to[: len(as_of)] > as_of)
            if still or fact.status not in ("superseded", "withdrawn", "retracted"):
                return fact
            if not fact.superseded_by:
                break
            fact = self._dossier.facts[fact.superseded_by]
        return None

    def _of(self, witness: Witness) -> Sequence[Fact]:
        return [*witness.facts, *(witness.numbered.opening if witness.numbered else ())]

    def _merits(self, question: Question) -> dict[str, float]:
        """A finding's score was given with its title in view, so its own words and its passage count too."""
        dossier = self._dossier
        scores = [(id, score) for id, score in dossier.scores[question.text].items() if id not in self._values]
        scores = scores[:_WEIGHED]
        if all(score < _NOISE for _, score in scores):  # What was found for the other parts may serve this one.
            others = (id for ids in dossier.findings.values() for id in ids[: _WEIGHED // 2] if id not in self._values)
            scores += [(id, _NOISE - 1) for id in others]
        holding = [(fact, score) for id, score in scores if (fact := self.holding(dossier.facts[id]))]
        fit = [pair for pair in holding if not (designations.field(pair[0]) and self._is_numbered(pair[0]))]
        self._embed(fact for fact, _ in fit)
        passages = [dossier.excerpts.get(fact.evidence[0].passage) for fact, _ in fit]
        wanted = (
            briefing.matter(question.query)
            if question.kind == "temporal" and not self._any_numbered
            else question.query
        )
        asked, *around = self._models.embed([wanted, *(one.searchable if one else "" for one in passages)])
        merits: dict[str, float] = {}
        for (fact, score), passage in zip(fit, around, strict=True):
            likeness = float((self.vectors[fact.id] + passage) @ asked) / 2
            if score < _NOISE and likeness < _AKIN and not shares_words(question.text, fact.text):
                continue
            merit = 0.7 * max(score, _NOISE) + _LIKENESS * likeness - quoting.blemishes(fact)
            if not (self._is_numbered(fact) and designations.is_not_adopted(fact)):
                merits[fact.id] = max(merit, merits.get(fact.id, merit))
        return dict(sorted(merits.items(), key=lambda item: (-item[1], item[0])))

    def _is_numbered(self, fact: Fact) -> bool:
        return bool(self._dossier.sources[fact.evidence[0].uri].designation)

    def _numbered_documents(self) -> dict[str, Numbered]:
        dossier = self._dossier
        openings: dict[str, list[Fact]] = {}
        for id in sorted(dossier.facts.keys() - self._values, key=lambda id: dossier.places[id]):
            if self._is_numbered(fact := dossier.facts[id]):
                own = openings.setdefault(fact.evidence[0].uri, [])
                own += [fact] if dossier.places[id][0] <= _OPENING else []
        return {uri: Numbered(dossier.sources[uri], opening) for uri, opening in openings.items()}

    def _embed(self, facts: Iterable[Fact]) -> None:
        if new := {fact.id: fact.evidence[0].quote for fact in facts if fact.id not in self.vectors}:
            self.vectors.update(zip(new, self._models.embed(list(new.values())), strict=True))

    def _is_fresh(self, fact: Fact) -> bool:
        self._embed([fact])
        quote, vector = fact.evidence[0].quote, self.vectors[fact.id]
        for text, other in self._said:
            alike = other.size and float(vector @ other) >= _ALIKE and _figures(text) == _figures(quote)
            if quote in text or text in quote or (alike and not fact.disputed_by):
                return False
        return True


def _figures(text: str) -> set[str]:
    return {word for word in words(text) if not word.isalpha()}
