"""A playbook's sections with the local mind: the evidence under each label, in the sources' own words."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from kg.names import stems
from kg.records import Fact
from kg.trail import Block, Question, Sentence
from research.minds.claude.material import in_turns
from research.minds.local import themes, wording
from research.minds.local.choosing import Chooser
from research.minds.protocol import Dossier
from research.models import Models
from research.playbooks.model import Form
from research.playbooks.sharing import label_of
from research.playbooks.sieve import cue_strength, is_titled
from research.playbooks.subject import mentions
from research.relevance import in_context

_OF_A_LABEL = 6
_OF_A_SURVEY = 16
_OF_A_YEAR = 3
_WORTH_THEMES = 6
_UNFIT = 4.0
_NEAR_THE_BEST = 7.0


class Extractor:
    def __init__(self, dossier: Dossier, models: Models, topic: str) -> None:
        self._dossier, self._topic, self._chooser = dossier, topic, Chooser(dossier, models)
        self._merits = {question: self._merits_for(question) for question in dossier.brief.questions}
        # A finding that suits several questions goes under the one that it suits best.
        suited = (
            (merit, fact, q) for q, merits in self._merits.items() for fact, merit in merits.items() if _listed(q)
        )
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

    def cells(self, row: Mapping[str, Question]) -> dict[str, Sentence]:
        """The best finding for each cell of one option's row."""
        best = {criterion: next(iter(self._merits[question]), None) for criterion, question in row.items()}
        self._chooser.take(best.values(), len(best))
        return {criterion: wording.as_in_header(fact) for criterion, fact in best.items() if fact}

    def apart_from(self, used: Collection[Fact], questions: Sequence[Question], title: str) -> list[Block]:
        spare = [fact for fact in self.ranked(questions) if fact not in used]
        facts = self._chooser.take(spare, _OF_A_LABEL)
        return [self._list(facts, title)] if facts else []

    def ranked(self, questions: Iterable[Question]) -> list[Fact]:
        return list(dict.fromkeys(in_turns([list(self._merits[question]) for question in questions])))

    def _groups(self, form: Form, label: str, asked: Sequence[Question]) -> list[tuple[str, list[Fact]]]:
        ranked = self.ranked(asked)
        own = [fact for fact in ranked if self._homes[fact] == label]
        if form == "timeline":
            years = [(year, list(some)) for year, some in groupby(sorted(_spread(ranked, 2), key=_year), _year)]
            most = max(_OF_A_YEAR if len(years) <= _OF_A_LABEL else 1, _OF_A_LABEL // max(len(years), 1))
            groups = [
                (year, self._chooser.take(_spread(some, 1, among=2), most)) for year, some in years[-_OF_A_SURVEY:]
            ]
        elif form == "themes":
            facts = self._chooser.take(_spread(own, 1), _OF_A_SURVEY)
            many = len({fact.evidence[0].uri for fact in facts}) >= _WORTH_THEMES
            groups = themes.grouped(facts, self._topic, self._chooser.vectors) if many else [("", facts)]
        else:
            groups = [("", self._disputed() * (form == "disputes") + self._chooser.take(_spread(own, 2), _OF_A_LABEL))]
        # To repeat a finding is better than to say that there is none.
        return [group for group in groups if group[1]] or ([("", ranked[:1])] if ranked else [])

    def _disputed(self) -> list[Fact]:
        """Each side of what the sources dispute, whichever specialist came upon it."""
        facts = self._dossier.facts
        disputed = [facts[id] for ids in self._dossier.findings.values() for id in ids if facts[id].disputed_by]
        sides = (side for fact in disputed for side in (fact, *(facts[id] for id in fact.disputed_by)))
        return self._chooser.take(sides, _OF_A_LABEL)

    def _merits_for(self, question: Question) -> dict[Fact, float]:
        merits: dict[Fact, float] = {}
        option = question.remit.option if question.remit else ""
        for id, score in self._dossier.scores[question.text].items():
            if (fact := self._chooser.holding(self._dossier.facts[id])) is None:
                continue
            # "Licence: MIT" is no sentence, but it is a fine cell.
            blemishes = 0 if wording.field(fact) and not _listed(question) else wording.blemishes(fact)
            merit = 0.7 * score + wording.section_worth(fact) - blemishes
            if question.remit and question.remit.cues:
                merit += 2 * cue_strength(fact, question.remit)
            else:
                merit += 2 * wording.speaks_for_itself(fact)
            if option:
                merit += 2 * mentions(wording.bare(fact), option) + 3 * is_titled(fact.evidence[0].title or "", option)
            if blemishes < _UNFIT or not _listed(question):
                merits[fact] = max(merit, merits.get(fact, merit))
        # Where enough findings have every word of the topic, the others are about something near it.
        topic = set(stems(self._topic))
        on_topic = {fact: merit for fact, merit in merits.items() if topic <= set(stems(in_context(fact)))}
        merits = on_topic if len(on_topic) >= _OF_A_LABEL and not option else merits
        least = max(merits.values(), default=0) - _NEAR_THE_BEST
        return {
            fact: merits[fact] for fact in sorted(merits, key=lambda f: (-merits[f], f.id)) if merits[fact] >= least
        }

    def _list(self, facts: Sequence[Fact], title: str) -> Block:
        rows = tuple((wording.sentence(fact, self._dossier.sources[fact.evidence[0].uri]),) for fact in facts)
        return Block(kind="list", rows=rows, title=title)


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
