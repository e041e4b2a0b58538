"""The Claude mind: Claude proposes, and code checks all that it proposes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from kg.errors import ReplyError
from kg.records import Excerpt, Reading, Relation, Statement
from kg.store.slot_values import Judgement, Sighting
from kg.store.slots import Fill, Slot
from kg.trail import Brief, Draft, Hypothesis, Plan, Review
from research.experiments.steps import Move, Notebook
from research.minds.claude import experimenting, extraction, filling, hypotheses, planning, writing
from research.minds.claude.asker import Asker
from research.minds.claude.extraction import Gatherer
from research.minds.claude.filling import Grouping, Key
from research.minds.claude.meter import Meter
from research.minds.claude.settings import ClaudeSettings
from research.minds.protocol import (
    Dossier,
    Extract,
    Gathered,
    Mind,
    Nearby,
    Noticed,
    Noticer,
    Situation,
    SlotSearch,
    SpecialistCard,
    Worded,
)
from research.ui import counted

if TYPE_CHECKING:
    from research.sources.protocol import Provider

T = TypeVar("T")

READER = "claude"
LEFT_TO_LOCAL = "steps left to the local mind"
_MOST_GATHERING_REQUESTS = 100


class ClaudeMind:
    """A step that the model declines or cannot do is done by the `local` mind.

    Any method may raise `ModelError` if the service fails. Any but `write` and `reword`, which make do, may raise
    `BudgetError`.
    """

    generative = True

    def __init__(self, settings: ClaudeSettings, meter: Meter, say: Callable[[str], None], local: Mind) -> None:
        self.asker = Asker(settings, meter, say)
        self.dropped: Counter[str] = self.asker.dropped
        """What failed a check, by a plural noun such as "invented quotes" or "invented fact ids"."""
        self._settings, self._meter, self._local = settings, meter, local
        self._said: set[str] = set()
        self._groupings: dict[str, Grouping] = {}
        """By slot, what the model made of its values when it last read for it."""

    @property
    def reader(self) -> str:
        """A model that may be weak fills no slots: the local reader's finds would give way to its word."""
        return READER if self.asker.is_capable else self._local.reader

    @property
    def reads_whole_passages(self) -> bool:
        return self.asker.is_capable

    @property
    def noticer(self) -> Noticer | None:
        return self.notice if self.asker.is_capable else None

    def slot(self, question: str, near: Sequence[Slot]) -> Slot:
        if not self.asker.is_capable:
            return self._local.slot(question, near)
        return self._either("slot", filling.slot, self._local.slot, question, near)

    def choose(self, search: SlotSearch) -> Iterator[Sequence[Extract]]:
        return iter([search.unread()]) if self.asker.is_capable else self._local.choose(search)

    def answer(self, slot: Slot, extracts: Sequence[Extract], known: Sequence[Sighting]) -> list[list[Fill]]:
        """The same request judges the values, so that `judge` need not make another."""
        if not self.asker.is_capable:
            return self._local.answer(slot, extracts, known)
        found, grouping = filling.read(self.asker, slot, [one.passage.excerpt for one in extracts], known)
        if grouping:
            self._groupings[slot.id] = grouping
        # A passage is read only once for a slot, so one that came back empty here would be lost for good.
        if left := [one for one in extracts if one.passage.excerpt not in found]:
            self.asker.drop(LEFT_TO_LOCAL)
            self.asker.say(f"The model did not read {counted(len(left), 'passage')}, so the local reader did.")
            found |= zip((one.passage.excerpt for one in left), self._local.answer(slot, left, known), strict=True)
        return [found[one.passage.excerpt] for one in extracts]

    def judge(self, slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
        if not self.asker.is_capable:
            return self._local.judge(slot, sightings)
        grouping = self._groupings.get(slot.id)
        if not (grouping and grouping.covers(sightings)):
            grouping = self._either("fill", filling.judge, lambda *_: Grouping(), slot, sightings)
        return grouping.judgement(slot, sightings, self._local.judge)

    def notice(self, excerpts: Sequence[Excerpt], nearby: Nearby) -> Iterator[list[Noticed]]:
        """The values in new passages that can change. Those of a slot that has no others need no further judging."""
        members: dict[str, dict[Key, str]] = {}
        for found in filling.notice(self.asker, excerpts, nearby):
            for one in found:
                members.setdefault(one.slot.id, {})[one.excerpt.id, one.fill] = one.group
            yield found
        for id, own in members.items():
            self._groupings[id] = Grouping(own, dict.fromkeys(own.values(), "answer"), [sorted(set(own.values()))])

    def brief(self, question: str, constraints: Sequence[str]) -> Brief:
        return self._either("brief", planning.brief, self._local.brief, question, constraints)

    def plan(self, situation: Situation) -> Plan:
        return self._either("plan", planning.plan, self._local.plan, situation)

    def read(self, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        return self._either("read", extraction.read, self._local.read, excerpts)

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        """A model on the user's own server may be weak, and a wrong verdict retires a true fact."""
        if not self.asker.is_capable:
            return self._local.compare(pairs)
        return self._either("compare", extraction.compare, self._local.compare, pairs)

    def hypothesise(self, dossier: Dossier) -> list[Hypothesis]:
        return self._either("hypothesise", hypotheses.hypothesise, self._local.hypothesise, dossier)

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft:
        return self._either("write", writing.write, self._local.write, dossier, revising)

    def review(self, dossier: Dossier, draft: Draft) -> Review:
        return self._either("review", writing.review, self._local.review, dossier, draft)

    def reword(self, sentence: str, quotes: Sequence[str], problem: str) -> str | None:
        """For a sentence that failed the citation check, one that says only what the quotes do: perhaps the same."""
        return writing.reword(self.asker, sentence, quotes, problem)

    def can_gather(self, brief: Brief, excerpts: Sequence[Excerpt]) -> bool:
        batches = Gatherer(self.asker, brief, [one.text for one in brief.questions]).batches(excerpts)
        size = sum(len(one.searchable.encode()) for one in excerpts)
        return len(batches) <= _MOST_GATHERING_REQUESTS and self._meter.can_read(size)

    def gather(self, brief: Brief, questions: Sequence[str], excerpts: Sequence[Excerpt]) -> Gathered:
        gatherer = Gatherer(self.asker, brief, questions)
        return gatherer.gather(gatherer.batches(excerpts))

    def specialise(self, card: SpecialistCard, dossier: Dossier, handed: Sequence[str]) -> Worded:
        try:
            return planning.specialise(self.asker, card, dossier, handed)
        except ReplyError as error:
            self.asker.say(f"The specialist {card.name} asks the playbook's own questions. {error}")
            return Worded()

    def experiment(self, notebook: Notebook) -> Move:
        return experimenting.choose(self.asker, notebook)

    def web_search(self) -> "Provider":
        from research.minds.claude.websearch import ClaudeSearch

        return ClaudeSearch(self._settings, self._meter)

    def begin_round(self) -> None:
        self._meter.begin_round()

    def begin_report(self) -> None:
        self._meter.begin_report()

    def close(self) -> None:
        self._meter.close()
        if receipt := self._meter.receipt():
            self.asker.say(receipt)

    def _either(self, task: str, by_model: Callable[..., T], by_local: Callable[..., T], *arguments: object) -> T:
        try:
            self.asker.require(task)
            return by_model(self.asker, *arguments)
        except ReplyError as error:
            self.asker.drop(LEFT_TO_LOCAL)
            if task not in self._said:
                self._said.add(task)
                self.asker.say(f"{error} The local mind does it instead.")
            return by_local(*arguments)
