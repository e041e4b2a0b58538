"""Which lines answer a part of the question outright. The opening quotes them.

No small model finds them alone, so their votes are added up. A score is the logarithm of the odds that a line holds
the answer. The weights were fitted on questions about a blog, a handbook and some papers.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from kg.text.words import stems
from kg.trail import Question
from research.language.periods import start_of
from research.language.questions import core
from research.minds.local import briefing, quoting
from research.minds.local.quoting import Line
from research.minds.local.reader import announces
from research.minds.local.selection import Quotable, Selection
from research.minds.protocol import Dossier

_WORTH, _SNIPPET, _DOCUMENT, _OF_A_SLOT, _RERANKER, _READER = 0.35, 0.1, 0.3, 1.6, 0.2, 0.11
_LIKE_THE_WHOLE, _LIKE_THE_PART = 6.0, 3.0
_UNSURE, _FAULTS, _A_ROW = 0.6, 0.3, 1.0
_SAME_WORDS = -4.0
"""The other models overrate a line that has the question's words, as when "trial period" finds jury service."""
_OLDER, _OLDER_IF_CHANGING, _OUTDATED, _A_CHANGE = 0.25, 1.2, 3.0, 1.0
_OWN_SNIPPETS, _OTHER_SNIPPETS, _READ_CLOSELY, _PASSAGES_READ = 10, 4, 24, 8
_NO_ANSWER, _FAR_BEHIND = -20.0, -9.0
_AS_LIKELY, _ANOTHER_SECTION, _ANOTHER_DOCUMENT, _NEIGHBOUR = 2.0, 0.5, 0.3, 0.5
_NEXT_SENTENCE, _NEXT_ITEM = 1.1, 0.5
_MOST_SECTIONS = 3
_POINTS = 1.5
"""What a unit of these scores is worth in the points of a snippet."""


class BestLines:
    def __init__(self, dossier: Dossier, selection: Selection) -> None:
        self._dossier, self._selection = dossier, selection
        parts = dossier.brief.questions
        self.is_about_time = any(one.kind == "temporal" or briefing.is_about_the_present(one.text) for one in parts)
        self._scores: dict[tuple[str, str], dict[Line, float]] = {}

    def of(self, question: Question, facet: str = "") -> dict[Line, float]:
        """The likeliest lines for a part, or for one facet of it, best first."""
        if (key := (question.text, facet)) not in self._scores:
            self._scores[key] = self._scored(question, facet)
        return self._scores[key]

    def _scored(self, question: Question, facet: str) -> dict[Line, float]:
        selection, whole = self._selection, self._dossier.brief.question
        if not (priors := self._candidates(question, facet)):
            return {}
        lines, bare = list(priors), facet or core(question.text)
        worth, faults = selection.worth(lines, question), selection.faults(lines, whole)
        like_the_whole, like_the_part = selection.nearness(lines, facet or whole), selection.nearness(lines, bare)
        entries = (entry for filled in self._dossier.slots.get(question.text, ()) for entry in filled.entries[::-1])
        weights = {
            line: one.weight * (_UNSURE if one.sightings[0].fill.unsure else 1)
            for one in entries
            for line in selection.of_sighting(one.sightings[0])
        }
        scores = {
            line: priors[line]
            + _WORTH * worth[line]
            + _DOCUMENT * selection.prominence.get(line.excerpt.uri, 0)
            + _LIKE_THE_WHOLE * like_the_whole[line]
            + _LIKE_THE_PART * like_the_part[line]
            + _OF_A_SLOT * weights.get(line, 0)
            - _OUTDATED * line.is_past
            - _FAULTS * faults[line]
            - _A_ROW * (line.excerpt.passage.kind == "table")
            + _A_CHANGE * (self.is_about_time and announces(line.text))
            for line in lines
        }
        best = sorted(lines, key=lambda line: -scores[line])[:_READ_CLOSELY]
        margins: dict[Line, float] = {}
        for passage in list(dict.fromkeys(line.excerpt.id for line in best))[:_PASSAGES_READ]:
            margins |= selection.read(selection.lines(passage), bare)
        shared = _shared_words(whole, lines)
        for line, logit in zip(best, selection.logits(best, question.query), strict=True):
            scores[line] += _RERANKER * logit + _SAME_WORDS * shared[line]
            scores[line] += _READER * max(margins.get(line, _NO_ANSWER), _NO_ANSWER)
        return {line: scores[line] for line in sorted(best, key=lambda line: -scores[line])}

    def ranked(self, question: Question) -> list[Quotable]:
        """The part's snippets, best first, each raised as far as its best line warrants."""
        scores, ranked = self.of(question), self._selection.ranked
        top = max(scores.values(), default=0)
        merits = {one.lines: -math.inf for some in ranked.values() for one in some}
        merits |= {one.lines: one.merit for one in reversed(ranked[question.text])}
        raised = [
            Quotable(lines, max([merit, *(_POINTS * (scores[line] - top) for line in lines if line in scores)]))
            for lines, merit in merits.items()
        ]
        return sorted((one for one in raised if one.merit > -math.inf), key=lambda one: -one.merit)

    def chosen(self, scores: Mapping[Line, float], room: int, said: Sequence[Line]) -> list[list[Line]]:
        """The best line, and others that are nearly as likely while there is room, by document.

        A line gains by standing next to one that is chosen, since scraps from all over are hard to read.
        """
        told = {line.text for line in said}
        left = {line: score for line, score in scores.items() if line.text not in told}
        chosen: list[Line] = []
        least = max(left.values(), default=0) - _AS_LIKELY

        def merit(line: Line) -> float:
            if any(map(line.is_next_to, chosen)) or not chosen:
                return left[line] + _NEIGHBOUR
            is_new_section = all(_section(one) != _section(line) for one in chosen)
            is_new_document = all(one.excerpt.uri != line.excerpt.uri for one in chosen)
            return left[line] - _ANOTHER_SECTION * is_new_section - _ANOTHER_DOCUMENT * is_new_document

        while left and merit(line := max(left, key=merit)) >= least:
            score = left.pop(line)
            around = [one for one in self._selection.around(line) if one.holds and one not in said]
            wanted = list(dict.fromkeys([*chosen, *quoting.understood(line, around)]))
            wanted = wanted if chosen or self._length(wanted) <= room else [line]
            if not chosen or (self._length(wanted) <= room and len(set(map(_section, wanted))) <= _MOST_SECTIONS):
                chosen = wanted
                told |= {one.text for one in chosen}
                # What follows an answer often completes it, though it has none of the question's words.
                for after in islice((one for one in around if one.facts and one.place > line.place), 1):
                    step = _NEXT_SENTENCE if after.excerpt.passage.kind == "prose" else _NEXT_ITEM
                    [fault] = self._selection.faults([after], self._dossier.brief.question).values()
                    left[after] = max(left.get(after, -math.inf), score - step - _FAULTS * fault)
                left = {one: score for one, score in left.items() if one.text not in told}
        uris = dict.fromkeys(line.excerpt.uri for line in chosen)
        return [sorted((one for one in chosen if one.excerpt.uri == uri), key=lambda one: one.place) for uri in uris]

    def _length(self, lines: Sequence[Line]) -> int:
        """In words, with the label of each document and the lead of each list."""
        labels = {line.excerpt.uri: self._selection.label([line]) for line in reversed(lines)}
        leads = {line.excerpt.passage.lead for line in lines} - {line.text for line in lines}
        return quoting.length(lines) + sum(len(text.split()) for text in (*labels.values(), *leads))

    def _candidates(self, question: Question, facet: str) -> dict[Line, float]:
        """With what their snippets and ages add. A part may mean little alone, so the others' snippets count too."""
        start = start_of(self._dossier.brief.questions[0].text)
        ranked = {
            text: [one for one in some if (one.date or "9") >= start] or some
            for text, some in self._selection.ranked.items()
        }
        own = [one for one in ranked[question.text] if not facet or facet in one.searches][:_OWN_SNIPPETS]
        others = [] if facet else [one for some in ranked.values() for one in some[:_OTHER_SNIPPETS]]
        newest = max((one.date for one in (*own, *others)), default="")
        can_change = any(one.slot.changeable for some in self._dossier.slots.values() for one in some)
        older = _OLDER_IF_CHANGING if self.is_about_time or can_change else _OLDER
        merits = [*((one, _FAR_BEHIND) for one in others), *((one, max(one.merit, _FAR_BEHIND)) for one in own[::-1])]
        return {
            line: _SNIPPET * merit - older * one.age(newest)
            for one, merit in merits
            for line in one.lines
            if line.facts and line.holds
        }


def _section(line: Line) -> tuple[str, tuple[str, ...]]:
    return line.excerpt.uri, line.excerpt.passage.section


def _shared_words(question: str, lines: Sequence[Line]) -> dict[Line, float]:
    """For each line, its share of the question's words. A word that few of the lines have counts for more."""
    asked = set(stems(question))
    own = {line: asked.intersection(stems(line.text)) for line in lines}
    counts = Counter(word for words in own.values() for word in words)
    weights = {word: math.log(1 + len(lines) / (1 + count)) for word, count in counts.items()}
    return {line: sum(map(weights.__getitem__, words)) / (sum(weights.values()) or 1) for line, words in own.items()}
