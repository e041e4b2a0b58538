"""The opening of an extractive report: the answer to each part of the question, in at most 120 words."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from kg.gaps import STALE_DAYS
from kg.records import Fact
from kg.store.slot_states import Entry, Filled
from kg.store.slots import NO, YES
from kg.text.dates import first_day, spell_date
from kg.trail import Block, Question, Sentence
from research.language import quotations
from research.language.designations import Numbered
from research.language.questions import core
from research.language.short_values import same_value
from research.minds.local import briefing, quoting, succession
from research.minds.local.best_lines import BestLines
from research.minds.local.quoting import Line
from research.minds.local.selection import Selection
from research.minds.protocol import Dossier

_WORDS, _LEAST, _OF_A_VALUE = 120, 20, 60
_CHARACTERS_A_WORD = 5.6
_MOST_FACETS = 3
_UNLIKELY, _AS_LIKELY = 0.0, 1.0
"""Scores of `BestLines`: one that seldom answers, and how far behind the best a value's line may be."""
_EARLIER = Sentence(text="Earlier, and more plainly:", remark=True)
_NEAREST = Sentence(text="The nearest passage:", remark=True)
_WORDS_TO_A_LABEL = 5
_DISAGREE = Sentence(text="The sources disagree.", remark=True)


class Opening:
    def __init__(self, dossier: Dossier, selection: Selection, best: BestLines, numbered: Sequence[Numbered]) -> None:
        self._dossier, self._selection, self._numbered = dossier, selection, numbered
        self._questions = dossier.brief.questions
        self._best, self._last_frame = best, ""
        self.slots = {one.text: self._answering(one) for one in self._questions}
        """For each part, the slots whose values answer it."""
        self.lines: list[Line] = []
        self.unsure: list[Question] = []
        """The parts for which it can only quote what comes nearest."""
        self._most = _WORDS

    def blocks(self) -> list[Block]:
        """A row for each part. What holds now comes before how it came about."""
        wanted = list(self._wanted())
        is_titled = len(self._questions) > 1 and all(one.kind != "temporal" for one in self._questions)
        rows: dict[str, list[tuple[Sentence, ...]]] = {}
        spent = 0
        for n, (question, filled, facet) in enumerate(wanted):
            room = (_WORDS - spent) // (len(wanted) - n)
            self._most = max(_WORDS - spent - _LEAST * (len(wanted) - n - 1), _LEAST)
            row = self._of_slot(filled, room) if filled else []
            if row and filled and not (self._best.is_about_time or filled.rivals or question.hops):
                row += self._besides(question, room - _length(row))
            if row := row or self._of_numbered(question, room) or self._of_lines(question, facet, room):
                rows.setdefault(core(question.text) * is_titled, []).extend(_paragraphs(row))
            spent += _length(row)
        return [Block(kind="paragraph", rows=tuple(own), title=title) for title, own in rows.items()]

    def _wanted(self) -> Iterator[tuple[Question, Filled | None, str]]:
        """Each slot once. Where several things changed and no slot tells how, each facet has a row."""
        main, told = self._questions[0], set[str]()
        facets = briefing.facets(main.text) if main.kind == "temporal" and not self._numbered else []
        by_facet = facets[-_MOST_FACETS:] if not self.slots[main.text] else []
        by_facet = self._sides_compared(main) if main.kind == "comparative" else by_facet
        for question in sorted(self._questions, key=lambda one: one.kind == "temporal"):
            yield from ((question, one, "") for one in self.slots[question.text] if one.slot.id not in told)
            told |= {one.slot.id for one in self.slots[question.text]}
            if question is main and by_facet:
                yield from ((question, None, facet) for facet in by_facet)
            elif not self.slots[question.text] and not (by_facet and question.slots == main.slots):
                yield question, None, ""

    def _sides_compared(self, question: Question) -> list[str]:
        """Its first two facets, if each has a document of its own."""
        facets, ranked = briefing.facets(question.text)[:2], self._selection.ranked[question.text]
        bests = {next((one.uri for one in ranked if facet in one.searches), None) for facet in facets}
        return facets if len(bests - {None}) == 2 else []

    def asks_what_stands(self, question: Question) -> bool:
        return bool(self._numbered and question.topic) and briefing.is_about_the_present(question.text)

    def _answering(self, question: Question) -> list[Filled]:
        """Numbered documents tell by their headers how a matter stands."""
        slots = self._dossier.slots.get(question.text, ())
        if len(self._numbered) > 1 and (question.kind == "temporal" or self.asks_what_stands(question)):
            return []
        filled = [one for one in slots if one.lead]
        if question.hops and len(slots) - len(question.slots) == len(question.hops):
            return filled[-len(question.hops) :][::-1]
        filled = [one for one in filled if self._selection.has_a_value(one) and self._is_likely(one, question)]
        # "What is the leadership?" adds nothing to "Who leads?" but the reader's mistakes.
        every = (one for some in self._dossier.slots.values() for one in some)
        named = [one.lead.value.value for one in every if one.lead and one.slot.shape == "name"]
        return [
            one
            for one in filled
            if one.slot.shape != "text" or not any(same_value(one.entries[0].value.value, name) for name in named)
        ]

    def _is_likely(self, filled: Filled, question: Question) -> bool:
        """A wrong value misleads more than a quote does, so the reader must be sure, and of one of the best lines."""
        sightings = filled.entries[0].sightings
        if filled.state in ("changed", "disputed") or not filled.is_guessed:
            return True
        scores = self._best.of(question)
        least = max(scores.values(), default=0) - _AS_LIKELY
        lines = [line for one in sightings if not one.fill.unsure for line in self._selection.of_sighting(one)]
        return any(scores.get(line, -math.inf) >= least for line in lines)

    def _of_slot(self, filled: Filled, room: int) -> list[Sentence]:
        lead, rivals = filled.entries[0], filled.rivals
        later = (one for one in filled.others if filled.slot.changeable and _is_long_after(one, lead))
        # An old value is not given as today's if much later documents name another, however faintly.
        if newer := next((one for one in later if self._selection.is_borne_out(filled, one)), None):
            return [self._value(newer, "", room // 2), _EARLIER, self._value(lead, "", room // 2)]
        if not rivals:
            lines = self._selection.of_sighting(lead.sightings[0])
            if not (sides := self._sides(lines)):
                is_told = lines and set(lines) <= set(self.lines) and filled.slot.shape != "name"
                room = room if self._best.is_about_time else min(room, _OF_A_VALUE)
                return [] if is_told else [self._value(lead, _since(filled), room)]
            return sides
        if filled.slot.shape == "yes_no":
            count = {one.value.value: one.value.origins for one in (lead, *rivals)}
            split = f"The sources are split, {count.get(YES, 0)} for yes to {count.get(NO, 0)} for no."
        else:
            split = f"The sources disagree, with {len(rivals) + 1} values."
        share = (room - len(split.split())) // 2
        return [Sentence(text=split, remark=True), self._value(lead, "", share), self._value(rivals[0], "", share)]

    def _value(self, entry: Entry, since: str, room: int) -> Sentence:
        """The value, since when, on whose word, and as much of the passage as there is room for."""
        shown, value = entry.sightings[0], entry.value.value
        self._last_frame = quoting.whose(shown.passage.excerpt)
        frame = f"{value[0].upper()}{value[1:]}{since}, according to {self._last_frame}"
        quote = _fitted(
            lambda characters: quotations.around(shown, characters, in_paragraph=True), room - len(frame.split())
        )
        self.lines += [line for line in self._selection.lines(shown.passage.excerpt.id) if line.text in quote]
        return quotations.sentence([entry.fact], quote, frame).model_copy(update={"passage": shown.passage.excerpt.id})

    def _of_numbered(self, question: Question, room: int) -> list[Sentence]:
        documents = self._numbered
        if len(documents) > 1 and question.kind == "temporal":
            stands = [] if any(map(self.asks_what_stands, self._questions)) else succession.what_stands(documents)
            return self._filling(succession.order_of_events(documents), stands, room)
        if self.asks_what_stands(question):
            return self._filling([], succession.what_stands(documents), room)
        if briefing.is_about_failure(question.text):
            return self._filling([], [one.fate for one in documents if one.fate], room)
        return self._filling([], [one.thesis for one in documents[:1] if one.thesis and not question.topic], room)

    def _filling(self, row: list[Sentence], facts: Sequence[Fact], room: int) -> list[Sentence]:
        """Whole sentences while there is room."""
        for lines in filter(None, map(self._selection.of_fact, facts)):
            if lines[0] not in self.lines and (quoting.length(lines) <= room - _length(row) or not row):
                row += self._quoted(lines, room - _length(row))
        return row

    def _of_lines(self, question: Question, facet: str, room: int) -> list[Sentence]:
        """The lines that most likely answer it."""
        # The best line of a later part is left to that part.
        later = self._questions[self._questions.index(question) + 1 :]
        theirs = {line for one in later for line in islice(self._best.of(one), 1)}
        ranked = enumerate(self._best.of(question, facet).items())
        scores = {line: score for n, (line, score) in ranked if not n or facet or line not in theirs}
        if not (documents := self._best.chosen(scores, room, self.lines)):
            return []
        best = next(line for line in scores if line in documents[0])
        remarks = [_NEAREST] if scores[best] < _UNLIKELY else []
        self.unsure += [question] * len(remarks)
        return self._sides([best]) or [*remarks, *(one for lines in documents for one in self._quoted(lines, room))]

    def _besides(self, question: Question, room: int) -> list[Sentence]:
        """After a value, any other lines that are as likely to answer."""
        scores = self._best.of(question)
        least = max(scores.values(), default=0) - _AS_LIKELY
        likely = {line: score for line, score in scores.items() if score >= least and quoting.length([line]) < room}
        documents = self._best.chosen(likely, room, self.lines) if room >= _LEAST else []
        return [one for lines in documents for one in self._quoted(lines, room)]

    def _sides(self, lines: Sequence[Line]) -> list[Sentence]:
        """Both sides, if another source disputes one of these lines."""
        facts = self._dossier.facts
        sides = next(([one, facts[id]] for line in lines for one in line.facts for id in one.disputed_by), None)
        return self._filling([_DISAGREE], sides, _WORDS) if sides else []

    def _quoted(self, lines: Sequence[Line], room: int) -> list[Sentence]:
        """A sentence may take words from later parts, and is cut short only if it would leave them too few."""
        self.lines += lines
        sentences = list(quoting.quoted(lines, frame := self._frame(lines, room)))
        if len(sentences) == 1 and len(said := sentences[0].text.split()) > (most := self._most + len(frame.split())):
            return [sentences[0].model_copy(update={"text": f"{' '.join(said[:most])}…”"})]
        return sentences

    def _frame(self, lines: Sequence[Line], room: int) -> str:
        """Where words are short or the label was just given, the citation alone tells the source."""
        last, self._last_frame = self._last_frame, self._selection.label(lines)
        is_wanted = self._last_frame != last and len(self._last_frame.split()) * _WORDS_TO_A_LABEL <= room
        return self._last_frame if is_wanted else ""


def _paragraphs(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, ...]]:
    """A quotation under a label of its own begins a new one, unless a remark leads into it."""
    starts = [n for n, one in enumerate(sentences) if not n or not (one.text[0] == "“" or sentences[n - 1].remark)]
    return (tuple(sentences[start:end]) for start, end in pairwise([*starts, len(sentences)]))


def _is_long_after(one: Entry, other: Entry) -> bool:
    seen, last = one.value.last_seen, other.value.last_seen
    return bool(seen and last and one.holds and (first_day(seen) - first_day(last)).days > STALE_DAYS)


def _since(filled: Filled) -> str:
    """Only a value that replaced another has a start worth telling."""
    first = filled.run[-1].first_seen if filled.state == "changed" and filled.run else None
    return (
        f" (first seen {spell_date(first)})" if first and filled.run[-1].value == filled.entries[0].value.value else ""
    )


def _fitted(stretch: Callable[[int], str], room: int) -> str:
    """The longest stretch with at most so many words, or else a short one."""
    characters = int(max(room, 12) * _CHARACTERS_A_WORD * 1.2)
    while len((text := stretch(characters)).split()) > max(room, 12):
        characters = characters * 9 // 10
    return text


def _length(row: Sequence[Sentence]) -> int:
    return sum(len(sentence.text.split()) for sentence in row)
