"""A playbook's sections with the local mind: the evidence under each label, in the sources' own words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from kg.records import Fact
from kg.text.words import mentions, stems
from kg.trail import Block, Question
from research.language import themes
from research.minds.protocol import Dossier, holding, in_turns
from research.models import Models
from research.models.relevance import in_context
from research.playbooks import phrasing
from research.playbooks.assignments import cue_strength, is_titled, label_of
from research.playbooks.definition import Form

_OF_A_LABEL = 6
_OF_A_SURVEY = 16
_OF_A_YEAR = 3
_WORTH_THEMES = 6
_UNFIT = 4.0
_ALIKE = 0.86
_NEAR_THE_BEST = 7.0


class Extractor:
    def __init__(self, dossier: Dossier, models: Models, topic: str) -> None:
        self._dossier, self._topic, self._models = dossier, topic, models
        self._told: dict[Fact, NDArray[np.float32]] = {}
        self._merits = {
            question: self._merits_for(question) for question in dossier.brief.questions if _listed(question)
        }
        # A finding that suits several questions goes under the one that it suits best.
        suited = ((merit, fact, q) for q, merits in self._merits.items() for fact, merit in merits.items())
        self._homes = {fact: label_of(q) for _, fact, q in sorted(suited, key=lambda entry: entry[0])}

    def section(self, form: Form, questions: Sequence[Question]) -> tuple[list[Block], list[str]]:
        """Its blocks, and the labels that they give evidence for."""
        labels: dict[str, list[Question]] = {}
        for question in questions:
            labels.setdefault(label_of(question), []).append(question)
        blocks, covered = [], []
        for label, asked in labels.items():
            if groups := self._groups(form, label, asked):
                covered.append(label)
                blocks += [self._list(facts, title or label * (len(labels) > 1)) for title, facts in groups]
        return blocks, covered

    def apart_from(self, used: Collection[Fact], questions: Sequence[Question], title: str) -> list[Block]:
        spare = [fact for fact in self.ranked(questions) if fact not in used]
        facts = self._take(spare, _OF_A_LABEL)
        return [self._list(facts, title)] if facts else []

    def ranked(self, questions: Iterable[Question]) -> list[Fact]:
        return list(dict.fromkeys(in_turns([list(self._merits[question]) for question in questions])))

    def _groups(self, form: Form, label: str, asked: Sequence[Question]) -> list[tuple[str, list[Fact]]]:
        ranked = self.ranked(asked)
        own = [fact for fact in ranked if self._homes[fact] == label]
        if form == "timeline":
            years = [(year, list(some)) for year, some in groupby(sorted(_spread(ranked, 2), key=_year), _year)]
            most = max(_OF_A_YEAR if len(years) <= _OF_A_LABEL else 1, _OF_A_LABEL // max(len(years), 1))
            groups = [(year, self._take(_spread(some, 1, among=2), most)) for year, some in years[-_OF_A_SURVEY:]]
        elif form == "themes":
            facts = self._take(_spread(own, 1), _OF_A_SURVEY)
            titles, texts = [fact.evidence[0].title or "" for fact in facts], list(map(in_context, facts))
            named = dict(zip(facts, themes.grouped(titles, texts, self._models.embed(texts), self._topic), strict=True))
            groups = [(name, [one for one in facts if named[one] == name]) for name in dict.fromkeys(named.values())]
        else:
            title = "Findings that go against earlier work" * (form == "disputes")
            groups = [(title, self._disputed() * (form == "disputes") + self._take(_spread(own, 2), _OF_A_LABEL))]
        # To repeat a finding is better than to say that there is none.
        return [group for group in groups if group[1]] or ([("", ranked[:1])] if ranked else [])

    def _disputed(self) -> list[Fact]:
        """Each side of what the sources dispute, whichever specialist came upon it."""
        facts = self._dossier.facts
        disputed = [facts[id] for ids in self._dossier.findings.values() for id in ids if facts[id].disputed_by]
        sides = (side for fact in disputed for side in (fact, *(facts[id] for id in fact.disputed_by)))
        return self._take(sides, _OF_A_LABEL)

    def _merits_for(self, question: Question) -> dict[Fact, float]:
        merits: dict[Fact, float] = {}
        option = question.remit.option if question.remit else ""
        for id, score in self._dossier.scores[question.text].items():
            if (fact := holding(self._dossier.facts[id], self._dossier.facts, self._dossier.as_of)) is None:
                continue
            blemishes = phrasing.blemishes(fact)
            merit = 0.7 * score - blemishes
            if question.remit and question.remit.cues:
                merit += 2 * cue_strength(fact, question.remit)
            if option:
                merit += 2 * mentions(phrasing.bare(fact), option) + 3 * is_titled(fact.evidence[0].title or "", option)
            if blemishes < _UNFIT:
                merits[fact] = max(merit, merits.get(fact, merit))
        # Where enough findings have every word of the topic, the others are about something near it.
        topic = set(stems(self._topic))
        on_topic = {fact: merit for fact, merit in merits.items() if topic <= set(stems(in_context(fact)))}
        merits = on_topic if len(on_topic) >= _OF_A_LABEL and not option else merits
        least = max(merits.values(), default=0) - _NEAR_THE_BEST
        return {
            fact: merits[fact] for fact in sorted(merits, key=lambda f: (-merits[f], f.id)) if merits[fact] >= least
        }

    def _take(self, facts: Iterable[Fact], most: int) -> list[Fact]:
        """The first few that say nothing that the report has already said."""
        taken: list[Fact] = []
        for fact in facts:
            if len(taken) == most:
                break
            [vector] = self._models.embed([phrasing.bare(fact)])
            if not any(_repeats(fact, other, float(vector @ told)) for other, told in self._told.items()):
                taken.append(fact)
                self._told[fact] = vector
        return taken

    def _list(self, facts: Sequence[Fact], title: str) -> Block:
        rows = tuple((phrasing.sentence(fact),) for fact in facts)
        return Block(kind="list", rows=rows, title=title)


def _repeats(fact: Fact, other: Fact, likeness: float) -> bool:
    one, two = fact.evidence[0].quote, other.evidence[0].quote
    same_figures = re.findall(r"\d+", one) == re.findall(r"\d+", two)
    return one in two or two in one or (likeness >= _ALIKE and same_figures and fact.id not in other.disputed_by)


def _listed(question: Question) -> bool:
    return not (question.remit and question.remit.cell)


def _spread(ranked: Sequence[Fact], each: int, among: int = _WORTH_THEMES) -> Iterator[Fact]:
    """With many documents to hear from, each gets only its best."""
    many = len({fact.evidence[0].uri for fact in ranked}) >= among
    heard: Counter[str] = Counter()
    for fact in ranked:
        heard[fact.evidence[0].uri] += 1
        if not many or heard[fact.evidence[0].uri] <= each:
            yield fact


def _year(fact: Fact) -> str:
    return (fact.evidence[0].published or fact.valid_from or "")[:4] or "Undated"
