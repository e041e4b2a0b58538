"""The extractive report: the answer to each part, then the passages that say more, then what is unknown."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kg.store.slot_values import LEADING
from kg.text.dates import spell_date
from kg.trail import Block, Draft, Question, Section, Sentence
from research.language import themes
from research.language.designations import Numbered
from research.language.periods import start_of
from research.language.questions import core
from research.minds.local import briefing, quoting, succession, unknowns
from research.minds.local.best_lines import BestLines
from research.minds.local.opening import Opening
from research.minds.local.quoting import Line
from research.minds.local.reader import announces
from research.minds.local.selection import Quotable, Selection
from research.minds.protocol import Dossier, in_turns
from research.models import Models

ANSWER = "Answer"

_WORDS, _WORDS_AFTER_A_VALUE = 850, 400
_OF_A_SNIPPET, _LEAST_OF_A_DOCUMENT, _MOST_OF_AN_EVENT = 170, 50, 130
_NEAR, _NEAR_THE_BEST, _NEAR_IN_A_SURVEY, _NEAR_IN_TIME = 4.5, 2.5, 10.0, 7.0
"""In points, how far behind the best a snippet may be."""
_OFF_THE_POINT, _A_NEIGHBOUR = 6.0, 1.5
"""How far behind the best a passage's best line may be, and how much further those around it."""
_MANY, _MOST_DOCUMENTS, _MOST_EVENTS = 4, 12, 12
_A_CHANGE, _A_LEAD, _AS_GOOD = 0.7, 1.0, 3.0
_OLDER, _OLDER_ADVICE, _A_TITLE, _A_FIGURE = 0.3, 0.8, 1.0, 1.0
_BESIDE_THE_POINT, _A_SCRAP, _OUTDATED = 3.5, 3.0, 2.0
_NOTHING = Block(kind="paragraph", rows=((Sentence(text="Nothing found answers this.", remark=True),),))


def write(dossier: Dossier, models: Models) -> Draft:
    if not any(dossier.findings.values()) or unknowns.misses_the_subject(dossier):
        return unknowns.nothing_found(dossier)
    return _Writer(dossier, models).draft()


class _Writer:
    def __init__(self, dossier: Dossier, models: Models) -> None:
        self._dossier, self._questions = dossier, dossier.brief.questions
        self._selection = Selection(dossier, models)
        self._ranked, best = self._selection.ranked, BestLines(dossier, self._selection)
        self._numbered = succession.central(dossier, self._ranked[self._questions[0].text], self._selection.values)
        self._opening = Opening(dossier, self._selection, best, self._numbered)
        if not self._numbered:
            self._ranked = {one.text: best.ranked(one) if self._ranked[one.text] else [] for one in self._questions}

    def draft(self) -> Draft:
        if not (blocks := self._opening.blocks()):
            return unknowns.nothing_found(self._dossier)
        answered = tuple(one.text for one in self._questions if self._opening.slots[one.text] or self._ranked[one.text])
        opening = Section(heading=ANSWER, blocks=tuple(blocks), questions=answered)
        draft = Draft(sections=(opening, *self._sections(answered)))
        unsure = [f"No passage found answers “{core(one.text)}” in so many words." for one in self._opening.unsure]
        return draft.model_copy(update={"unknown": (*unsure, *unknowns.of(self._dossier, draft, self._numbered))})

    def _sections(self, answered: Sequence[str]) -> Iterator[Section]:
        """How the matter came about, then the passages for the other parts. A part that nothing answers says so."""
        main = self._questions[0]
        rest = [one for one in self._questions if not self._opening.asks_what_stands(one)]
        room = _WORDS
        if self._numbered and not self._opening.slots[main.text]:
            order = succession.by_date(self._numbered) if main.kind == "temporal" else self._numbered
            each = min(max(room // len(order), _MOST_OF_AN_EVENT), 3 * _OF_A_SNIPPET)
            yield from _section("The documents", [block for one in order for block in self._account(one, each)], [main])
            rest, room = [one for one in rest if one is not main], room // 3
        elif in_time := next(filter(self._wants_a_timeline, self._questions), None):
            # A part that only asks what holds now is told by the timeline's end.
            told = [one for one in rest if one is not in_time and _asks_no_more(one, in_time)]
            rest = [one for one in rest if one is not in_time and one not in told]
            yield from _section("Timeline", self._timeline(in_time, told, room * 2 // 3 if rest else room), [in_time])
            room //= 3
        blocks = self._body(rest, room) if rest else []
        yield from _section("What the sources say", blocks, [one for one in rest if one.text in answered])
        for question in self._questions:
            if question.text not in answered:
                yield Section(heading=core(question.text), blocks=(_NOTHING,))

    def _wants_a_timeline(self, question: Question) -> bool:
        """So does "Is it still so?", where the documents are of several dates."""
        dates = {one.date for one in self._ranked[question.text] if one.date and one.merit >= -_NEAR_IN_TIME}
        asks_still = len(self._questions) == 1 and briefing.asks_if_still(question.text)
        slots = self._opening.slots[question.text]
        return (question.kind == "temporal" or asks_still) and (len(dates) > 1 or any(one.run for one in slots))

    def _body(self, questions: Sequence[Question], room: int) -> list[Block]:
        """Where the best snippets are spread over many documents, each gets a row. Otherwise sections are quoted."""
        main, is_alone = questions[0], len(self._questions) == 1
        links = self._links(main) if is_alone else []
        if is_alone and self._opening.slots[main.text] and not links:
            return self._passages(questions, _WORDS_AFTER_A_VALUE, _NEAR)
        ranked = sorted((one for q in questions for one in self._ranked[q.text]), key=lambda one: -one.merit)
        firsts = sorted({one.uri: one for one in reversed(ranked)}.values(), key=lambda one: -one.merit)
        if links:
            return self._survey(main, [*links, *(one for one in firsts if one.merit >= -_NEAR - 1)])
        near = [one for one in ranked if one.merit > -_NEAR_IN_A_SURVEY and one.uri not in self._selection.weak]
        heard = [one for one in firsts if one in near][:_MOST_DOCUMENTS]
        best = list({one.excerpt: one for one in near}.values())[: 2 * _MANY]
        spread = len({one.uri for one in best})
        if len(heard) >= _MANY and room == _WORDS and (spread > len(best) // 2 if is_alone else spread == len(best)):
            return self._survey(main, heard)
        return self._passages(questions, room, _NEAR + 1.5 * is_alone)

    def _passages(self, questions: Sequence[Question], room: int, near: float) -> list[Block]:
        """Rules and advice are read in whole paragraphs. The parts take turns, each with its best that is left."""
        newest = max((one.date for q in questions for one in self._ranked[q.text][:_MANY]), default="")
        wanted = [
            [(q, one) for one in ranked if one.merit - _OLDER_ADVICE * one.age(newest) >= -near or one is ranked[0]]
            for q in questions
            if (ranked := self._ranked[q.text])
        ]
        self._selection.say([line for line in self._opening.lines if self._is_told_in_full(line)])
        documents = {one.uri for some in wanted for _, one in some}
        most = min(max(room // max(len(documents), 1), _OF_A_SNIPPET // 2), _OF_A_SNIPPET)
        worths = {
            q: self._selection.worth([line for _, one in some for line in one.lines], q)
            for some in wanted
            for q, _ in some[:1]
        }
        chosen = []
        for question, one in in_turns(wanted):
            lines = self._selection.fresh(holding := [line for line in one.lines if line.holds])
            worth = worths[question]
            least = max(worth.values()) - _OFF_THE_POINT
            is_wanted = _say_something((line for line in lines if worth[line] >= least), self._opening.lines)
            if room >= _LEAST_OF_A_DOCUMENT // 2 and is_wanted:
                best = quoting.window(lines, worth, min(room, most), least - _A_NEIGHBOUR)
                chosen.append(lines := quoting.with_whole_lists(best, holding))
                self._selection.say(lines)
                room -= quoting.length(lines)
        return list(_under_their_headings(chosen))

    def _is_told_in_full(self, line: Line) -> bool:
        """A list of which the opening gives only a part is given again."""
        whole = self._selection.lines(line.excerpt.id)
        return line.excerpt.passage.kind == "prose" or all(one in self._opening.lines for one in whole if one.facts)

    def _survey(self, question: Question, firsts: Sequence[Quotable]) -> list[Block]:
        """Many documents get a row each, sorted into themes."""
        room = min(max(_WORDS // len(firsts), _LEAST_OF_A_DOCUMENT), _MOST_OF_AN_EVENT)
        self._selection.say(self._opening.lines)
        titles = [one.excerpt.title or "" for one in firsts]
        texts = [" ".join(line.text for line in one.lines) for one in firsts]
        vectors = np.array([self._selection.vectors(one.lines).mean(axis=0) for one in firsts])
        groups: dict[str, list[tuple[Sentence, ...]]] = {}
        for theme, one in zip(themes.grouped(titles, texts, vectors, question.query), firsts, strict=True):
            if _say_something(lines := self._selection.fresh([line for line in one.lines if line.holds]), ()):
                self._selection.say(lines := quoting.window(lines, self._selection.worth(lines, question), room))
                groups.setdefault(theme, []).extend(filter(None, [quoting.quoted(lines, quoting.whose(one.excerpt))]))
        return [
            Block(kind="list", rows=tuple(rows), title=theme if len(groups) > 1 else "")
            for theme, rows in sorted(groups.items(), key=lambda group: group[0] == themes.OTHER)
            if rows
        ]

    def _timeline(self, question: Question, others: Sequence[Question], room: int) -> list[Block]:
        """A row for each document, oldest first: where a value first appears, and what bears most on the question."""
        start, events = start_of(question.text), self._first_sightings([question, *others])
        found = [one for q in (question, *others) for one in self._ranked[q.text]]
        documents = self._newsworthy(found, start, _NEAR_IN_TIME if question.kind == "temporal" else _NEAR)
        events = {key: lines for key, lines in events.items() if key[0] >= start}
        if len(events) > _MOST_EVENTS // 2:  # The values tell the story, and other documents would only interrupt it.
            documents = {key: own for n, (key, own) in enumerate(documents.items()) if key in events or n < _MANY}
        room -= sum(map(quoting.length, events.values())) + 10 * len(documents.keys() | events.keys())
        shares = {key: float(np.exp(own[0].merit / _NEAR_IN_TIME)) for key, own in documents.items()}
        # What holds now is what the reader needs most.
        latest = max((key for key, own in documents.items() if own[0].merit >= -_NEAR_THE_BEST), default=None)
        shares |= {latest: 2 * shares[latest]} if latest else {}
        worth = self._selection.worth(
            [line for own in documents.values() for one in own for line in one.lines], question
        )
        least = max(worth.values(), default=0) - _BESIDE_THE_POINT
        rows = []
        for key in sorted(documents.keys() | events.keys()):
            lines = self._selection.fresh(events.get(key, []))
            if key in documents:
                given = quoting.length(lines)
                share = min(int(room * shares[key] / sum(shares.values())), _MOST_OF_AN_EVENT * (1 + (key == latest)))
                own = self._selection.fresh([line for one in documents[key] for line in one.lines])
                if any(worth[line] >= least for line in own):
                    lines = self._key_lines(documents[key], question, lines, share + given)
                room -= quoting.length(lines) - given
                del shares[key]
            self._selection.say(lines)
            date = spell_date(key[0]) if key[0] != "9" else "Undated"
            rows += [quoting.quoted(lines, f"{date}, {quoting.whose(lines[0].excerpt)}")] if lines else []
        return [Block(kind="list", rows=tuple(filter(None, rows)))] if any(rows) else []

    def _newsworthy(self, found: Sequence[Quotable], start: str, near: float) -> dict[tuple[str, str], list[Quotable]]:
        """By date and URI. A document counts for more if it is recent, or if its title tells of a change."""
        documents: dict[tuple[str, str], list[Quotable]] = {}
        for one in sorted(found, key=lambda one: -one.merit):
            if (one.date or "9") >= start:
                documents.setdefault((one.date or "9", one.uri), []).append(one)
        newest = max((one.date for one in found), default="")
        merits = {
            key: best.merit - _OLDER * best.age(newest) + _A_TITLE * announces(best.excerpt.title or "")
            for key, (best, *_) in documents.items()
        }
        ranked = sorted(merits, key=lambda key: -merits[key])[:_MOST_EVENTS]
        return {key: documents[key] for key in ranked if merits[key] >= merits[ranked[0]] - near}

    def _first_sightings(self, questions: Sequence[Question]) -> dict[tuple[str, str], list[Line]]:
        """By date and document, the lines in which the slots' values first appear."""
        slots = {one.slot.id: one for q in questions for one in self._opening.slots[q.text]}.values()
        entries = [
            e for one in slots for e in one.entries if e.weight >= LEADING and self._selection.is_borne_out(one, e)
        ]
        found: dict[tuple[str, str], list[Line]] = {}
        for entry in sorted(entries, key=lambda one: -one.weight)[:_MOST_EVENTS]:
            for line in self._selection.of_sighting(min(entry.sightings, key=lambda one: one.since or "9")):
                own = found.setdefault((line.date or "9", line.excerpt.uri), [])
                own += [line] * (line not in own)
        return found

    def _key_lines(self, snippets: Sequence[Quotable], question: Question, given: list[Line], room: int) -> list[Line]:
        """One document's best sentences, in their own order, each after any that it leans on."""
        merits = {line: one.merit for one in reversed(snippets) for line in one.lines}
        lines = sorted(self._selection.fresh(list(merits)), key=lambda line: line.place)
        worth = self._selection.worth(lines, question)
        for n, line in enumerate(lines):
            is_lead = line.excerpt.position < 2 and n < 2
            worth[line] += (merits[line] - snippets[0].merit) / 3 + _A_CHANGE * announces(line.text) + _A_LEAD * is_lead
            worth[line] += _A_FIGURE * any(map(str.isdigit, line.text)) - _OUTDATED * line.is_past
        chosen = list(given)
        for line in sorted(lines, key=lambda line: -worth[line]):
            needed = [one for one in quoting.understood(line, lines) if one not in chosen]
            fits = quoting.length([*chosen, *needed]) <= room or not chosen
            if fits and line.facts and worth[line] >= max(worth.values()) - _AS_GOOD:
                chosen += needed
        return sorted(chosen, key=lambda line: line.place)

    def _account(self, document: Numbered, room: int) -> Iterator[Block]:
        """What a numbered document set out to do, what became of it, and what it says that bears on the question."""
        source, main = document.source, self._questions[0]
        framing = filter(None, (document.thesis, document.status, document.successor, document.fate))
        lead = [self._selection.of_fact(fact) for fact in framing]
        self._selection.say([line for lines in lead for line in lines])
        own = [one for one in self._ranked[main.text] if one.uri == source.uri]
        points = self._key_lines(own, main, [], room) if own else []
        self._selection.say(points)
        date = spell_date(source.published[:7]) if source.published else "undated"
        title = f"{source.title or source.designation} ({date})"
        for kind, rows in (
            ("paragraph", [tuple(sentence for lines in lead for sentence in quoting.quoted(lines))]),
            ("list", [(sentence,) for sentence in quoting.quoted(points)]),
        ):
            if any(rows):
                yield Block.model_validate({"kind": kind, "rows": tuple(rows), "title": title})
                title = ""

    def _links(self, question: Question) -> list[Quotable]:
        """The documents through which the search went from what the question names to what it asks."""
        is_short = any(one.slot.shape != "text" for one in self._dossier.slots.get(question.text, ()))
        if not question.hops and not (is_short and unknowns.is_spread(self._dossier)):
            return []
        facts = filter(None, (self._selection.holding(self._dossier.facts[id]) for id in self._dossier.links))
        return [
            Quotable(tuple(lines), 0) for fact in facts if (lines := self._selection.lines(fact.evidence[0].passage))
        ]


def _section(heading: str, blocks: Sequence[Block], questions: Sequence[Question]) -> Iterator[Section]:
    if blocks:
        yield Section(heading=heading, blocks=tuple(blocks), questions=tuple(one.text for one in questions))


def _asks_no_more(question: Question, than: Question) -> bool:
    return bool(question.slots and question.slots == than.slots) or briefing.is_about_the_present(question.text)


def _say_something(lines: Iterable[Line], told: Sequence[Line]) -> bool:
    """A scrap that only points to what was quoted before says nothing."""
    return any(line.facts and line not in told and quoting.blemishes(line) < _A_SCRAP for line in lines)


def _under_their_headings(quoted: Sequence[Sequence[Line]]) -> Iterator[Block]:
    """The best document first, and its passages in their own order."""
    documents = list(dict.fromkeys(lines[0].excerpt.uri for lines in quoted))
    last = ""
    for lines in sorted(quoted, key=lambda lines: (documents.index(lines[0].excerpt.uri), lines[0].place)):
        if sentences := quoting.quoted(lines):
            title = quoting.where(lines[0].excerpt)
            yield Block(kind="paragraph", rows=tuple((one,) for one in sentences), title=title * (title != last))
            last = title
