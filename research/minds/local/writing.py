"""The extractive report: a direct answer, then each part of the question by date or by theme, then what is unknown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from kg.dates import spell_date
from kg.records import Fact
from kg.trail import Block, Draft, Question, Section, Sentence
from research.minds.local import briefing, profiles, themes, unknowns, wording
from research.minds.local.choosing import Chooser
from research.minds.local.profiles import Profile
from research.minds.protocol import Dossier
from research.models import Models

ANSWER = "Answer"

_CENTRAL_WITHIN, _MOST_CENTRAL = 3.0, 5
_RELATED_WITHIN, _MOST_RELATED = 10.0, 8
_OF_A_DOCUMENT = 5
_OF_A_QUESTION = 20
_OF_A_FOLLOW_UP = 8
_WORTH_THEMES = 6
_WORTH_A_POINT = (0.6, 1.9)
"""The least merit of a point, when a report rests on one or two documents, and when on more."""


def write(dossier: Dossier, models: Models) -> Draft:
    if not any(dossier.findings.values()) or unknowns.misses_the_subject(dossier):
        return unknowns.nothing_found(dossier)
    return _Writer(dossier, models).draft()


def _paragraph(sentences: Sequence[Sentence], title: str = "") -> Block:
    return Block(kind="paragraph", rows=(tuple(sentences),), title=title)


def _list(rows: Sequence[Sequence[Sentence]], title: str = "") -> Block:
    return Block(kind="list", rows=tuple(map(tuple, rows)), title=title)


class _Writer:
    def __init__(self, dossier: Dossier, models: Models) -> None:
        self._dossier, self._questions = dossier, dossier.brief.questions
        self._topic = briefing.topic(self._questions[0].query) or self._questions[0].query
        self._chooser = Chooser(dossier, models)
        self._profiles = {one.source.uri: one for one in profiles.of(dossier, self._topic, models)}
        self._central = profiles.central(
            list(self._profiles.values()),
            _CENTRAL_WITHIN,
            _MOST_CENTRAL,
            with_origins=self._questions[0].kind == "temporal",
        )

    def draft(self) -> Draft:
        answers = {question.text: self._answer(question) for question in self._questions}
        # Follow-ups choose first, since the main question could use nearly any finding.
        bodies = {question.text: self._body(question) for question in reversed(self._questions)}
        sections = [
            Section(
                heading=ANSWER,
                blocks=tuple(_paragraph(sentences) for sentences in answers.values() if sentences),
                questions=tuple(text for text, sentences in answers.items() if sentences),
            ),
            *self._sections(bodies),
            Section(heading="Related documents", blocks=self._related()),
        ]
        draft = Draft(sections=tuple(section for section in sections if section.blocks))
        if not draft.cited():
            return unknowns.nothing_found(self._dossier)
        return draft.model_copy(update={"unknown": unknowns.of(self._dossier, draft, self._central)})

    def _sections(self, bodies: dict[str, tuple[Block, ...]]) -> Iterator[Section]:
        for heading, asked in self._dossier.headings.items():
            yield Section(
                heading=heading, blocks=sum((bodies.pop(text, ()) for text in asked), ()), questions=tuple(asked)
            )
        for question in self._questions:
            alone = "How it changed" if question.kind == "temporal" else "What the sources say"
            heading = question.text if len(self._questions) > 1 else alone
            yield Section(heading=heading, blocks=bodies.get(question.text, ()), questions=(question.text,))

    def _answer(self, question: Question) -> list[Sentence]:
        chooser, main = self._chooser, question is self._questions[0]
        if self._asks_what_stands(question):
            return self._what_stands()
        if question.kind == "temporal" and len(self._central) > 1:
            asked_later = any(map(self._asks_what_stands, self._questions))
            return self._order_of_events() + ([] if asked_later else self._what_stands())
        facts = []
        retired = [profile for profile in profiles.by_date(self._central) if profile.retired]
        if question.topic and briefing.is_about_forerunners(question.text):
            facts = chooser.take((fact for profile in retired for fact in (profile.thesis, profile.fate)), 4)
        elif question.kind == "causal" and briefing.is_about_failure(question.text):
            facts = chooser.take((profile.fate for profile in retired), 1)
        elif main and self._central and briefing.is_broad(question.text):
            leading = next((profile for profile in self._central if not profile.retired), self._central[0])
            if sentences := self._gist(leading, 2):
                return sentences
        ranked = chooser.ranked(question)
        close = [fact for fact in ranked if chooser.merit(question, fact) >= chooser.merit(question, ranked[0]) - 2]
        if question.kind == "temporal" and len({_year(fact) for fact in ranked}) > 2:
            dated = sorted(ranked[:_OF_A_QUESTION], key=_published)
            thirds = (dated[n * len(dated) // 3 : (n + 1) * len(dated) // 3] for n in range(3))
            close = [min(third, key=ranked.index) for third in thirds]
        if briefing.intent_words(question.text):
            close[1:1] = [fact for fact in ranked if wording.QUANTITY.search(fact.text)][:1]
        facts = facts or chooser.take(close, 2 if self._central or not main else 3)
        sides = [[fact, *chooser.take((self._dossier.facts[id] for id in fact.disputed_by), 2)] for fact in facts]
        # The two sides of a dispute stand together, and before anything else.
        ordered = sorted((fact for side in sides for fact in side), key=lambda fact: not fact.disputed_by)
        disagree = [Sentence(text="The sources disagree.", remark=True)] if ordered and ordered[0].disputed_by else []
        return disagree + self._in_a_run(ordered)

    def _asks_what_stands(self, question: Question) -> bool:
        has_statuses = any(profile.status or profile.successor for profile in self._central)
        return has_statuses and bool(question.topic) and briefing.is_about_the_present(question.text)

    def _order_of_events(self) -> list[Sentence]:
        """The one sentence that is put together here and not quoted. It is marked as an inference."""
        steps, premises = [], []
        for profile in profiles.by_date(self._central):
            status = profile.header("status|state")
            notes = [(profile.source.published or "")[:4], profile.status.lower() if profile.retired else ""]
            steps.append(f"{profile.name} ({', '.join(filter(None, notes)) or 'undated'})")
            premises.append((status or profile.thesis or profile.facts[0]).id)
        text = f"In order of date, the main documents are {', '.join(steps[:-1])} and {steps[-1]}."
        return [Sentence(text=text, facts=tuple(dict.fromkeys(premises)), inference=True)]

    def _what_stands(self) -> list[Sentence]:
        """What was retired, then the documents that took its place or, failing that, the latest settled one."""
        retired = [profile for profile in profiles.by_date(self._central) if profile.retired]
        standing = [profile for profile in self._central if not profile.retired]
        heirs = [profile for profile in standing if any(profile.follows(other) for other in retired)]
        settled = [profile for profile in standing if profile.settled] or standing
        latest = profiles.by_date(settled[:3])[-1:]
        shown = profiles.by_date(heirs)[-2:]
        if not shown and any(profile.successor for profile in retired):
            latest = []  # A successor that was not found is still the successor: nothing else may take its place.
        if latest and (not shown or (latest[0].source.published or "") > (shown[-1].source.published or "")):
            shown = latest
        sentences = [sentence for n, profile in enumerate(shown) for sentence in self._gist(profile, 1 if n else 2)]
        fates = self._chooser.take((profile.successor for profile in retired[-4:]), 4)
        return sentences + [self._sentence(fact) for fact in fates]

    def _gist(self, profile: Profile, most: int) -> list[Sentence]:
        """Its thesis, what follows that, and its status."""
        said = self._chooser.take([profile.thesis, *self._after_thesis(profile)], most) if profile.thesis else []
        header = self._chooser.take(self._standing(profile), 2)
        if not said:
            return [self._sentence(fact) for fact in header]
        return [self._sentence(said[0]), *map(wording.sentence, said[1:]), *map(wording.as_in_header, header)]

    def _after_thesis(self, profile: Profile) -> list[Fact]:
        thesis = profile.thesis
        return [
            fact
            for fact in profile.opening
            if thesis
            and fact.evidence[0].section == thesis.evidence[0].section
            and self._place(fact) > self._place(thesis)
            and wording.blemishes(fact) < 2
        ]

    def _standing(self, profile: Profile) -> list[Fact | None]:
        version = None if profile.retired else profile.header(r"\w+ version")
        return [profile.successor or profile.header("status|state"), version]

    def _body(self, question: Question) -> tuple[Block, ...]:
        if self._asks_what_stands(question) or (self._central and briefing.is_about_forerunners(question.text)):
            return ()
        ranked, main = self._chooser.ranked(question), question is self._questions[0]
        if self._central and main:
            order = profiles.by_date(self._central) if question.kind == "temporal" else self._central
            most = max(_OF_A_DOCUMENT, _OF_A_QUESTION * 3 // 4 // len(order))
            return tuple(block for profile in order for block in self._account(profile, question, most))
        if self._central:
            ranked.sort(key=lambda fact: self._profiles[fact.evidence[0].uri] not in self._central)
        facts = self._chooser.take(self._spread(ranked), _OF_A_QUESTION if main else _OF_A_FOLLOW_UP)
        if len({fact.evidence[0].uri for fact in facts}) < _WORTH_THEMES:
            groups = [("", sorted(facts, key=_published) if question.kind == "temporal" else facts)]
        elif question.kind == "temporal":
            groups = [(year, list(some)) for year, some in groupby(sorted(facts, key=_published), _year)]
        else:
            groups = themes.grouped(facts, self._topic, self._chooser.vectors)
        attributed = len({fact.evidence[0].uri for fact in facts} | {one.source.uri for one in self._central}) > 1
        return tuple(_list(self._rows(some, attributed=attributed), title) for title, some in groups if some)

    def _account(self, profile: Profile, question: Question, most: int) -> list[Block]:
        """One document: what it set out to do, what became of it, and its points that bear most on the question."""
        chooser = self._chooser
        thesis = chooser.take([profile.thesis, *self._after_thesis(profile)[:1]], 2)
        lead = [*map(wording.sentence, thesis), *map(wording.as_in_header, chooser.take(self._standing(profile), 2))]
        lead += map(wording.sentence, chooser.take([profile.fate], 1))
        worthy = chooser.within(profile.facts, question, _WORTH_A_POINT[len(self._central) > 2])
        points = chooser.in_reading_order(chooser.take(worthy, most - len(thesis)))
        date = spell_date(profile.source.published[:7]) if profile.source.published else "undated"
        title = f"{profile.source.title or profile.name} ({date})"
        blocks = [_paragraph(lead)] if lead else []
        blocks += [_list(self._rows(points, attributed=False))] if points else []
        return [block.model_copy(update={"title": "" if n else title}) for n, block in enumerate(blocks)]

    def _related(self) -> tuple[Block, ...]:
        if not self._central:
            return ()
        least = max(profile.weight for profile in self._central) - _RELATED_WITHIN
        others = [
            one
            for one in self._profiles.values()
            if one not in self._central
            and (one.weight >= least + (0 if one.thesis else _RELATED_WITHIN / 2) or one.builds_on(self._central[0]))
        ]
        rows = []
        for profile in profiles.by_date(others[:_MOST_RELATED]):
            fit = [fact for fact in profile.facts if wording.blemishes(fact) < 4 and fact.status == "current"]
            if lead := self._chooser.take([profile.thesis, *fit], 1):
                status = self._chooser.take(self._standing(profile)[:1], 1) if not profile.settled else []
                rows.append([self._sentence(lead[0]), *map(wording.as_in_header, status)])
        return (_list(rows),) if rows else ()

    def _spread(self, ranked: Sequence[Fact]) -> Iterator[Fact]:
        """With many documents to hear from, each gets two sentences at most."""
        many = len({fact.evidence[0].uri for fact in ranked}) >= _WORTH_THEMES and not self._central
        heard: Counter[str] = Counter()
        for fact in ranked:
            heard[fact.evidence[0].uri] += 1
            if not many or heard[fact.evidence[0].uri] <= 2:
                yield fact

    def _rows(self, facts: Sequence[Fact], *, attributed: bool) -> list[list[Sentence]]:
        """Sentences from one passage stay together, in their own order."""
        passages: dict[str, list[Fact]] = {}
        for fact in facts:
            passages.setdefault(fact.evidence[0].passage, []).append(fact)
        return [
            [self._sentence(first) if attributed else wording.sentence(first), *map(wording.sentence, rest)]
            for first, *rest in map(self._chooser.in_reading_order, passages.values())
        ]

    def _in_a_run(self, facts: Sequence[Fact]) -> list[Sentence]:
        """A document is named once for all its sentences that stand together."""
        runs = (list(run) for _, run in groupby(facts, lambda fact: fact.evidence[0].uri))
        return [sentence for first, *rest in runs for sentence in (self._sentence(first), *map(wording.sentence, rest))]

    def _sentence(self, fact: Fact) -> Sentence:
        return wording.sentence(fact, self._dossier.sources[fact.evidence[0].uri])

    def _place(self, fact: Fact) -> tuple[int, int]:
        return self._dossier.places[fact.id]


def _published(fact: Fact) -> str:
    return fact.valid_from or fact.evidence[0].published or "9999"


def _year(fact: Fact) -> str:
    return _published(fact)[:4].replace("9999", "Undated")
