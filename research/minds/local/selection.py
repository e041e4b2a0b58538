"""What a report may quote: the snippets that bear most on each question, and their best lines, each once."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice

import numpy as np
from numpy.typing import NDArray

from kg.records import Excerpt, Fact
from kg.store.slot_states import Entry, Filled
from kg.store.slot_values import LEADING, Sighting
from kg.text.dates import first_day
from kg.text.words import words
from kg.trail import Question
from research.language import designations
from research.language.context import is_plain
from research.language.questions import core
from research.language.quotations import units
from research.language.short_values import LONGEST_VALUE, is_phrase, kind
from research.minds.local import briefing, quoting
from research.minds.local.near_copies import Wording
from research.minds.local.quoting import Line
from research.minds.protocol import Dossier, holding
from research.models import Models
from research.models.relevance import Relevance

_OWN_BEST = 0.6
"""A score is taken this much from the best of its own search, and else from the best of all the question's."""
_DOCUMENT, _ABSENT = 0.35, 6.0
"""What a document's prominence in all the searches adds to its snippets, and how far behind it counts as absent."""
_LOGIT, _COSINE, _BLEMISH = 0.35, 6.0, 0.6
_UNRATED = 7.0
"""In logits, how far behind the best a sentence is taken to be that no note has a score for."""
_APART = 0.6
_AS_GOOD, _WEIGHED = 2.0, 36
_SURE, _SURE_OF_A_PART = 8.5, 5.5
"""A search whose best snippet scores less has found no subject of its own."""
_BORNE_OUT, _A_VALUE, _A_GUESS = 5.5, 2.0, 4.0
"""How far behind the best: a passage that bears a value out may be, and such a value, or any other, is put."""
_ASIDES = (
    "We would like to thank everyone for their support.",
    "We are so proud and excited, and we look forward to it.",
    "Please consider donating or becoming a sponsor.",
    "In this post we will tell you about it.",
    "To find out more, visit the website or follow the link.",
)
"""Sentences that are on every subject and say nothing of it. A line loses by its likeness to the nearest."""
_ASIDE, _LIKE_AN_ASIDE = 10.0, 0.25
_HALF_A_YEAR = 183
_ALIKE = 0.88
_FAR_WORSE, _CERTAIN, _WELL_KNOWN = 3.5, 10.0, 1.5
_LONGEST_MEASURE, _LONGEST_LABEL = 5, 12
_SPANS, _LEAST_SHARE = 30, 0.4
_ANY_KIND = ("figure", "date", "name", "words")
_KINDS = {"number": _ANY_KIND[:2], "date": _ANY_KIND[:2]}
"""What a value of each shape may look like."""
_UNNOTED = 30
_NEAR = 4.0

_Scores = dict[tuple[str, ...], float]


@dataclass(frozen=True)
class Quotable:
    """A snippet, line by line."""

    lines: tuple[Line, ...]
    merit: float
    """In the points of `research.loop.ranking`. The best for a question has 0."""
    searches: frozenset[str] = frozenset()
    """The wordings for which it came near the best."""

    @property
    def excerpt(self) -> Excerpt:
        return self.lines[0].excerpt

    @property
    def ids(self) -> set[str]:
        return {line.excerpt.id for line in self.lines}

    @property
    def uri(self) -> str:
        return self.excerpt.uri

    @property
    def date(self) -> str:
        return self.lines[0].date

    def age(self, newest: str) -> float:
        """The logarithm of how much older it is: 0.7 for half a year, 1.6 for two, and 3 for ten."""
        return (
            math.log1p((first_day(newest) - first_day(self.date)).days / _HALF_A_YEAR) if newest > self.date > "" else 0
        )


class Selection:
    def __init__(self, dossier: Dossier, models: Models) -> None:
        self._dossier, self._models = dossier, models
        entries = [entry for some in dossier.slots.values() for one in some for entry in one.entries]
        self.values = {entry.fact.id for entry in entries}
        self._excerpts = {one.passage.excerpt.id: one.passage.excerpt for e in entries for one in e.sightings}
        self._excerpts |= dossier.excerpts
        self._read: dict[str, list[tuple[Fact, str]]] = {}
        for fact in dossier.facts.values():
            for evidence in fact.evidence:
                self._read.setdefault(evidence.passage, []).append((fact, evidence.quote))
        self._lines: dict[str, list[Line]] = {}
        self._said: dict[Line, NDArray[np.float32]] = {}
        self._searches = {one.text: self._searches_for(one) for one in dossier.brief.questions}
        self._sure = _with_a_subject([list(some.values()) for some in self._searches.values() if some])
        self._heard = {id for scores in self._sure for ids in scores if _is_near(ids, scores, _BORNE_OUT) for id in ids}
        slots = (filled for some in dossier.slots.values() for filled in some)
        self._doubted = {e.fact.id for filled in slots for e in filled.entries if not self._is_sound(filled, e)}
        self.prominence = self._prominence([scores for some in self._searches.values() for scores in some.values()])
        self._found = self._searched()
        self.ranked = {question.text: self._ranked(question) for question in dossier.brief.questions}

    def lines(self, passage: str) -> list[Line]:
        """None if nothing was read from it that a citation could name."""
        if passage not in self._lines:
            excerpt = self._excerpts.get(passage)
            self._lines[passage] = self._split(excerpt) if excerpt and passage in self._read else []
        return self._lines[passage]

    def around(self, line: Line) -> list[Line]:
        """The lines of its passage and of the next in its section, where that is at hand."""
        own = line.excerpt
        after = (one for one in self._excerpts.values() if (one.uri, one.position) == (own.uri, own.position + 1))
        same = [one for one in after if one.passage.section == own.passage.section][:1]
        return [line for one in (own, *same) for line in self.lines(one.id)]

    def label(self, lines: Sequence[Line]) -> str:
        """What to put before a quote: a post's title, or a manual's heading unless it is one such as "Summary"."""
        excerpt, sections = lines[0].excerpt, {line.excerpt.passage.section for line in lines}
        heading = next(iter(excerpt.passage.section[-1:]), "") if len(sections) == 1 else ""
        others = (one for one in self._excerpts.values() if one.uri != excerpt.uri)
        is_telling = heading and not any(heading.lower() in map(str.lower, one.passage.section) for one in others)
        if is_telling and not excerpt.passage.date and not is_plain(heading) and len(heading.split()) <= _LONGEST_LABEL:
            return excerpt.designation or heading.rstrip(".:,")
        return excerpt.designation or quoting.whose(excerpt)

    @cached_property
    def weak(self) -> set[str]:
        """The documents whose best snippet scores only a small share of what the best of all does."""
        scored = (pair for some in self._searches.values() for scores in some.values() for pair in scores.items())
        bests = {self._excerpts[ids[0]].uri: score for ids, score in sorted(scored, key=lambda pair: pair[1])}
        least = _LEAST_SHARE * max(bests.values(), default=0)
        return {uri for uri, score in bests.items() if score < least} if least > 0 else set()

    def of_fact(self, fact: Fact) -> list[Line]:
        evidence = fact.evidence[0]
        return [one for one in self.lines(evidence.passage) if fact in one.facts]

    def of_sighting(self, sighting: Sighting) -> list[Line]:
        fill = sighting.fill
        return [one for one in self.lines(sighting.passage.excerpt.id) if one.start < fill.end and fill.start < one.end]

    def is_borne_out(self, filled: Filled, entry: Entry) -> bool:
        """Whether a slot's value may be stated: the searches found its passage too, or it is one of a series.

        The reader takes a figure of the right kind from a passage about something else. The searches seldom agree.
        """
        if any(one.fill.score is None for one in entry.sightings) or _is_in_a_series(filled, entry):
            return True
        value = entry.value.value
        is_measure = kind(value) in ("figure", "date") and len(value.split()) <= _LONGEST_MEASURE
        is_value = filled.slot.shape != "text" and (not is_phrase(value) or is_measure)
        return is_value and any(one.passage.excerpt.id in self._heard for one in entry.sightings)

    def has_a_value(self, filled: Filled) -> bool:
        """Whether its lead is short and borne out, and its values are of one kind, as those of a real run are."""
        lead = filled.entries[0]
        is_of_one_kind = len({kind(one.value) for one in filled.run}) < 2 or lead.sightings[0].fill.score is None
        is_misshapen = filled.is_guessed and kind(lead.value.value) not in _KINDS.get(filled.slot.shape, _ANY_KIND)
        is_short = len(words(lead.value.value)) <= LONGEST_VALUE
        return is_short and is_of_one_kind and not is_misshapen and self.is_borne_out(filled, lead)

    def _is_sound(self, filled: Filled, entry: Entry) -> bool:
        return self.has_a_value(filled) and self.is_borne_out(filled, entry)

    def worth(self, lines: Sequence[Line], question: Question) -> dict[Line, float]:
        """In points, how well each answers the question and reads by itself."""
        scores = self._dossier.scores[question.text]
        best = max((score for id, score in scores.items() if id not in self.values), default=0)
        wanted = briefing.matter(question.query) if question.kind == "temporal" else question.query
        whole, own, *parts = self._models.embed(
            [wanted, *(core(one.text) for one in (question, *self._dossier.brief.questions))]
        )
        # What all the parts share, such as the scene that the user sets, tells no line's part.
        asked = (whole + own) / 2 + _APART * (own - np.mean(parts, axis=0))
        found, faults = {}, self.faults(lines, wanted)
        for line, vector in zip(lines, self.vectors(lines), strict=True):
            rated = [scores[fact.id] for fact in line.facts if fact.id in scores and fact.id not in self.values]
            behind = max([*rated, best - _UNRATED]) - best
            found[line] = _LOGIT * behind + _COSINE * float(vector @ asked) - faults[line]
        return found

    def faults(self, lines: Sequence[Line], asked: str) -> dict[Line, float]:
        """In points, how badly each reads alone, and how like an aside it is, unless that is what was asked for."""
        asides = self._models.embed(_ASIDES)
        least = max(float((asides @ self._models.embed([asked])[0]).max()), _LIKE_AN_ASIDE)
        return {
            line: _BLEMISH * quoting.blemishes(line) + _ASIDE * max(float((asides @ vector).max()) - least, 0)
            for line, vector in zip(lines, self.vectors(lines), strict=True)
        }

    def logits(self, lines: Sequence[Line], wording: str) -> list[float]:
        """The reranker's, for words that the searches were never asked."""
        texts = [f"{quoting.where(line.excerpt)}. {line.excerpt.passage.lead} {line.text}" for line in lines]
        return Relevance(self._models).scores(wording, texts)

    def read(self, lines: Sequence[Line], wording: str) -> dict[Line, float]:
        """The lines in which the reader may find the answer, each with its margin in logits over finding none."""
        heading = f"{quoting.where(lines[0].excerpt)}. "
        [tokens] = self._models.read(wording, [heading + " ".join(line.text for line in lines)])
        ends = list(accumulate((len(line.text) + 1 for line in lines), initial=len(heading)))[1:]
        spans = list(islice(tokens.spans(len(heading)), _SPANS))
        return {lines[bisect(ends, span.start)]: span.margin for span in reversed(spans)}

    def nearness(self, lines: Sequence[Line], wording: str) -> dict[Line, float]:
        """The cosine of each, under its title and heading."""
        asked, *vectors = self._models.embed([wording, *(f"{quoting.where(one.excerpt)}. {one.text}" for one in lines)])
        return {line: float(vector @ asked) for line, vector in zip(lines, vectors, strict=True)}

    def vectors(self, lines: Sequence[Line]) -> NDArray[np.float32]:
        return self._models.embed([line.text for line in lines])

    def fresh(self, lines: Sequence[Line]) -> list[Line]:
        """Those that say nothing that the report has said, in these words or nearly, with these figures and names."""
        return [
            line
            for line, vector in zip(lines, self.vectors(lines), strict=True)
            if not any(_repeats(line, other, float(vector @ said)) for other, said in self._said.items())
        ]

    def say(self, lines: Sequence[Line]) -> None:
        self._said.update(zip(lines, self.vectors(lines), strict=True))

    def holding(self, fact: Fact) -> Fact | None:
        """The fact or its successor, or the value that has made it out of date, unless that value is doubted."""
        facts = self._dossier.facts
        found = holding(fact, facts, self._dossier.as_of)
        if found and found.outdated_by and found.outdated_by not in self._doubted:
            found = holding(facts[found.outdated_by], facts, self._dossier.as_of)
        return found if found and self._has_begun(found) else None

    def _has_begun(self, fact: Fact) -> bool:
        as_of = self._dossier.as_of
        return not (as_of and fact.valid_from and fact.valid_from[: len(as_of)] > as_of)

    def _split(self, excerpt: Excerpt) -> list[Line]:
        text, lines = excerpt.passage.text, []
        placed = [
            (fact, at, at + len(quote)) for fact, quote in self._read[excerpt.id] if (at := text.find(quote)) >= 0
        ]
        dates = (e.published for fact, _, _ in placed for e in fact.evidence if e.passage == excerpt.id)
        date = excerpt.section_date or next(dates, None) or ""
        for start, end in units(text):
            own = list(dict.fromkeys(fact for fact, first, last in placed if first < end and start < last))
            own = [fact for fact in own if fact.id not in self.values] or [
                fact for fact in own if fact.id not in self._doubted
            ]
            if all(self._has_begun(fact) and fact.status != "retracted" for fact in own):
                lines.append(Line(excerpt, start, end, tuple(own), date, all(self.holding(f) is f for f in own)))
        # A line that no fact was read from has no status, so it shares the fate of the rest.
        is_sound = len(lines) == len(units(text)) and all(line.holds for line in lines)
        return [line for line in lines if line.facts or is_sound] if any(line.facts for line in lines) else []

    def _searched(self) -> dict[str, list[Quotable]]:
        """A part that means little alone, such as "What comes first?", keeps to the documents of the other parts."""
        prominence = self._prominence(self._sure)
        top = max(prominence.values(), default=0)
        found: dict[str, list[Quotable]] = {}
        for text, some in self._searches.items():
            best = max((max(scores.values()) for scores in some.values()), default=0)
            merits: dict[tuple[str, ...], float] = {}
            for scores in some.values():
                level = _OWN_BEST * max(scores.values()) + (1 - _OWN_BEST) * best
                for ids, score in scores.items():
                    if (own := prominence.get(self._excerpts[ids[0]].uri, 0)) >= min(
                        _WELL_KNOWN, top
                    ) or scores in self._sure:
                        merit = score - level + _DOCUMENT * (own - top)
                        merits[ids] = max(merit, merits.get(ids, merit))
            quotable = [
                Quotable(lines, merit, frozenset(wording for wording, scores in some.items() if _is_near(ids, scores)))
                for ids, merit in merits.items()
                if (lines := self._joined(ids))
            ]
            found[text] = _from_the_best(quotable) or next(iter(found.values()), [])
        return found

    def _ranked(self, question: Question) -> list[Quotable]:
        """A title lends its score to all that stands under it, a plea for donations too, so the lines count as well."""
        found = self._found[question.text][:_WEIGHED]
        found = [*found, *self._of_slots(question), *self._successors(found)]
        found = [one for one in found if not self._is_turned_down(one)]
        worth = self.worth(list({line for one in found for line in one.lines if line.facts}), question)
        bests = [max(worth[line] for line in one.lines if line.facts) for one in found]
        good = max(bests, default=0) - _AS_GOOD
        weighed = (replace(one, merit=one.merit + min(best - good, 0)) for one, best in zip(found, bests, strict=True))
        return _from_the_best(list(weighed))

    def _searches_for(self, question: Question) -> dict[str, _Scores]:
        """Where the notes have facts and no snippets, as after a model read everything, the facts' passages serve."""
        dossier = self._dossier
        if not (searches := dossier.snippets.get(question.text)):
            rated = [(id, score) for id, score in dossier.scores[question.text].items() if id not in self.values]
            searches = {"": {(dossier.facts[id].evidence[0].passage,): score for id, score in rated[_UNNOTED::-1]}}
        known = {
            wording: {ids: score for ids, score in scores.items() if all(id in self._excerpts for id in ids)}
            for wording, scores in searches.items()
        }
        return {wording: scores for wording, scores in known.items() if scores}

    def _prominence(self, searches: Sequence[_Scores]) -> dict[str, float]:
        """For each document, how near it comes to the best, on average over the searches."""
        prominence: dict[str, float] = {}
        for scores in searches:
            best, own = max(scores.values()), dict[str, float]()
            for ids, score in scores.items():
                uri = self._excerpts[ids[0]].uri
                own[uri] = max(score - best + _ABSENT, own.get(uri, 0))
            for uri, lead in own.items():
                prominence[uri] = prominence.get(uri, 0) + lead / len(searches)
        return prominence

    def _of_slots(self, question: Question) -> Iterable[Quotable]:
        """A slot looks across time and by other means, so the passages of its values are heard too."""
        documents = {self._excerpts[id].uri for id in self._heard}
        for filled in self._dossier.slots.get(question.text, ()):
            for entry in filled.entries:
                shown, is_borne_out = entry.sightings[0], self.is_borne_out(filled, entry)
                is_heard = (
                    entry.weight >= LEADING / 2 if is_borne_out else entry.weight >= LEADING and shown.uri in documents
                )
                if is_heard and (lines := self.lines(shown.passage.excerpt.id)):
                    yield Quotable(tuple(lines), -_A_VALUE if is_borne_out else -_A_GUESS)

    def _successors(self, found: Sequence[Quotable]) -> Iterable[Quotable]:
        for one in found:
            for fact in (fact for line in one.lines if not line.holds for fact in line.facts):
                if (successor := self.holding(fact)) and (lines := self.lines(successor.evidence[0].passage)):
                    yield Quotable(tuple(lines), one.merit)

    def _joined(self, ids: Sequence[str]) -> tuple[Line, ...]:
        return tuple(line for id in ids for line in self.lines(id))

    def _is_turned_down(self, one: Quotable) -> bool:
        facts = [fact for line in one.lines for fact in line.facts]
        return bool(one.excerpt.designation) and (
            designations.is_not_adopted(facts[0]) or one.excerpt.passage.kind == "fields"
        )


def _with_a_subject(parts: Sequence[Sequence[_Scores]]) -> list[_Scores]:
    """The searches that found a subject of their own. Less is asked of a part's best than of a facet's.

    A later part that matches far worse than the first has only matched stray words.
    """
    sure: list[_Scores] = []
    for searches in parts:
        tops = [max(scores.values()) for scores in searches]
        least = min(_SURE, max(*tops, _SURE_OF_A_PART + 1) - 1)
        least = max([least, *(min(max(first.values()) - _FAR_WORSE, _CERTAIN) for first in sure[:1])])
        sure += [scores for scores, top in zip(searches, tops, strict=True) if top >= least]
    return sure or [scores for searches in parts for scores in searches]


def _is_near(ids: tuple[str, ...], scores: _Scores, near: float = _NEAR) -> bool:
    return ids in scores and scores[ids] >= max(scores.values()) - near


def _from_the_best(found: Sequence[Quotable]) -> list[Quotable]:
    best = max((one.merit for one in found), default=0)
    return sorted((replace(one, merit=one.merit - best) for one in found), key=lambda one: (-one.merit, one.excerpt.id))


def _is_in_a_series(filled: Filled, entry: Entry) -> bool:
    """Whether another value was given in nearly the same words, as in announcements of a rate."""
    others = (one.quote for other in filled.entries if other is not entry for one in other.sightings[:2])
    wording = Wording.of(filled.slot, entry.sightings[0])
    return (
        kind(entry.value.value) != "words" and not is_phrase(entry.value.value) and any(map(wording.likeness, others))
    )


def _repeats(line: Line, other: Line, cosine: float) -> bool:
    if line == other or (line.facts and line.facts == other.facts and line.text == other.text):
        return True
    is_side = any(fact.disputed_by for fact in line.facts)
    return cosine >= _ALIKE and line.excerpt.uri != other.excerpt.uri and not is_side and _terms(line) == _terms(other)


def _terms(line: Line) -> set[str]:
    return {word.strip(".,;:()") for word in line.text.split()[1:] if not word.islower()}
