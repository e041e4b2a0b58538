"""All that the rest of the program may ask of a mind, and the records that pass between them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from kg.belief.beliefs import When
from kg.errors import BudgetError, ModelError
from kg.records import Excerpt, Fact, Reading, Relation, Source, Statement
from kg.search.slot_search import Dated, Reach
from kg.store.slot_states import Filled
from kg.store.slot_values import Judgement, Sighting
from kg.store.slots import Fill, Readings, Slot
from kg.text.words import keywords
from kg.trail import Brief, Draft, Gap, Hypothesis, Lesson, Note, Plan, Question, Review
from research.experiments.steps import Move, Notebook

if TYPE_CHECKING:
    from research.sources.protocol import Provider

Strategy = Literal["continue", "change", "first_principles", "simplify", "conclude"]

T = TypeVar("T")


@dataclass(frozen=True)
class Situation:
    """What a planner knows. It is rebuilt from the graph each round."""

    brief: Brief
    round: int
    max_rounds: int
    max_tasks: int
    gaps: Sequence[Gap]
    notes: Sequence[Note] = ()
    """Those of all earlier rounds, oldest first."""
    hypotheses: Sequence[Hypothesis] = ()
    lessons: Sequence[Lesson] = ()
    strategy: Strategy = "continue"
    weakest: str | None = None
    """The dimension on which the findings so far score worst."""
    searches_outside: bool = True
    """False if only stored documents can be searched."""


@dataclass(frozen=True)
class Surroundings:
    """The passages in and near which the findings stand. A sentence of theirs becomes a fact if a draft cites it."""

    sentences: Mapping[Excerpt, Mapping[str, Reading]] = field(default_factory=dict)
    """The passages that matter most come first. Each sentence is under the id that its fact would have."""
    lengths: Mapping[str, int] = field(default_factory=dict)
    """By URI, how many passages a document has in all."""


@dataclass(frozen=True)
class Dossier:
    """What a writer may use."""

    brief: Brief
    findings: Mapping[str, Sequence[str]]
    """For each question's text, the ids of the facts that bear on it, best first."""
    facts: Mapping[str, Fact]
    """Those facts, and the ones that they replaced, were replaced by or are disputed by."""
    sources: Mapping[str, Source]
    hypotheses: Sequence[Hypothesis] = ()
    as_of: str | None = None
    headings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Sections that the report must have, each with its questions. Empty leaves the outline to the writer."""
    guidance: Mapping[str, str] = field(default_factory=dict)
    """For some of those headings, what the user's playbook wants of the section."""
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each question's text, the relevance of each of its findings."""
    places: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For each fact, the position of its passage in the document and of its quote in the passage."""
    slots: Mapping[str, Sequence[Filled]] = field(default_factory=dict)
    """For each question's text, its slots as they stand. Where one led to another, that one comes last."""
    links: Sequence[str] = ()
    """The facts that chains of documents lead through. A link of a chain need not look relevant by itself."""
    excerpts: Mapping[str, Excerpt] = field(default_factory=dict)
    """By id, the passage of each fact's first quote, and those of the snippets."""
    snippets: Mapping[str, Mapping[str, Mapping[tuple[str, ...], float]]] = field(default_factory=dict)
    """For each question's text and each wording that it was searched by, runs of passages with their scores."""
    read_through: Sequence[Source] = ()
    """The documents of which every passage was read, cited or not. Only then does their silence mean anything."""
    surroundings: Surroundings = field(default_factory=Surroundings)


@dataclass(frozen=True)
class Extract:
    """What a mind is given to read for a slot: `text[start:end]` of a passage."""

    passage: Dated
    start: int
    end: int
    relevance: float | None = None
    """The reranker's logit, where that chose it."""

    @classmethod
    def whole(cls, passage: Dated) -> "Extract":
        return cls(passage, 0, len(passage.excerpt.passage.text))

    @property
    def text(self) -> str:
        return self.passage.excerpt.passage.text[self.start : self.end]

    @property
    def heading(self) -> str:
        """Its document's title, its last headings, and what introduces its list or table."""
        excerpt = self.passage.excerpt
        parts = [excerpt.title, *excerpt.passage.section[-2:], excerpt.passage.lead[-160:]]
        return "".join(f"{part.rstrip('.:')}. " for part in dict.fromkeys(parts) if part)


class SlotSearch(Protocol):
    """Where a mind finds what to read for a slot. Code has read the tables among the passages that it is offered."""

    slot: Slot
    when: When
    reach: Reach
    readings: Readings
    is_update: bool
    """Nobody is asking, and only new passages are offered. What is passed over is read when somebody does."""

    def shortlist(self) -> list[Dated]:
        """As many passages as the reach asks for, best first."""

    def unread(self) -> list[Extract]:
        """About 70 whole passages, less those that a reader of whole passages has seen."""

    def worded_alike(self, sentence: str) -> list[Dated]: ...

    def sightings(self) -> list[Sighting]:
        """What has been found so far."""

    def weigh(self, extracts: Sequence[Extract]) -> None:
        """Remember their relevance, so that it is worked out only once."""


@dataclass(frozen=True)
class Finding:
    excerpt: Excerpt
    reading: Reading
    questions: tuple[str, ...]
    central: bool
    """It is part of the answer, and not background."""


@dataclass(frozen=True)
class Gathered:
    findings: list[Finding]
    unread: list[Excerpt]
    error: BudgetError | ModelError | None
    """Why some passages are unread, if it is not that they were declined."""


@dataclass(frozen=True)
class Noticed:
    """A value that a new passage gives, under the slot that asks for it."""

    slot: Slot
    excerpt: Excerpt
    fill: Fill
    group: str
    """The first wording of its value."""


Reword = Callable[[str, Sequence[str], str], str | None]
"""A mind's `reword`."""

Nearby = Callable[[Sequence[Excerpt]], Sequence[Slot]]
"""The graph's slots that some passages may bear on, nearest first."""

Noticer = Callable[[Sequence[Excerpt], Nearby], Iterator[list[Noticed]]]


@dataclass(frozen=True)
class SpecialistCard:
    """A playbook's specialist, as a mind is shown it."""

    name: str
    purpose: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    examples: tuple[tuple[str, str], ...]
    """The label and the wording of each of the playbook's own questions."""
    tabulates: bool


@dataclass(frozen=True)
class Worded:
    """What a mind made of a card. Where a part is empty, the playbook's rules stand in."""

    topic: str = ""
    questions: tuple[Question, ...] = ()
    options: tuple[str, ...] = ()
    criteria: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each, the words that a source would use."""


class Mind(Protocol):
    """Any method may be called from several threads at once."""

    generative: bool
    """Whether a language model does the work. Then text leaves the process, calls are slow, and wording is checked."""
    dropped: Counter[str]
    """What code has thrown out of its replies, by a plural noun such as "invented quotes"."""

    @property
    def reader(self) -> str:
        """The name under which a slot remembers what this mind has read."""

    @property
    def reads_whole_passages(self) -> bool:
        """Whether it reads all that is offered for a slot, tables too, in one request. If not, it picks extracts."""

    @property
    def noticer(self) -> Noticer | None:
        """What finds values in new passages with no question asked, if this mind can."""

    def slot(self, question: str, near: Sequence[Slot]) -> Slot:
        """The one of the graph's nearby slots that asks the very same thing, or else a new one."""

    def choose(self, search: SlotSearch) -> Iterator[Sequence[Extract]]:
        """What to read for a slot, lot by lot. Each lot is answered before the next is chosen."""

    def answer(self, slot: Slot, extracts: Sequence[Extract], known: Sequence[Sighting]) -> list[list[Fill]]:
        """The values that each extract gives. `known` is what earlier reading found."""

    def judge(self, slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
        """Which of a slot's values are the same, which are rivals, and which answer some other question."""

    def brief(self, question: str, constraints: Sequence[str]) -> Brief: ...

    def plan(self, situation: Situation) -> Plan: ...

    def read(self, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        """The statements of each excerpt, in the excerpts' order."""

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        """How each pair relates. Both have the same subject, and their order must not matter."""

    def hypothesise(self, dossier: Dossier) -> list[Hypothesis]:
        """New hypotheses, and new versions of those in the dossier that the findings have moved."""

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft: ...

    def review(self, dossier: Dossier, draft: Draft) -> Review: ...

    def reword(self, sentence: str, quotes: Sequence[str], problem: str) -> str | None:
        """For a sentence that failed the citation check, one that says only what the quotes do. None if it cannot."""

    def can_gather(self, brief: Brief, excerpts: Sequence[Excerpt]) -> bool:
        """Whether it can read all of these passages for a brief, within one round's money."""

    def gather(self, brief: Brief, questions: Sequence[str], excerpts: Sequence[Excerpt]) -> Gathered:
        """Read every passage once, for all of the questions."""

    def specialise(self, card: SpecialistCard, dossier: Dossier, handed: Sequence[str]) -> Worded:
        """A specialist's questions. `handed` are the ids of the facts that earlier specialists found."""

    def experiment(self, notebook: Notebook) -> Move:
        """The next steps to take in the sandbox."""

    def web_search(self) -> "Provider | None":
        """Its own search of the web, if it has one."""

    def begin_round(self) -> None:
        """Start a round's allowance of money, with the report's share held back."""

    def begin_report(self) -> None:
        """Release the report's share, and lift the round's cap."""

    def close(self) -> None:
        """Begin no more paid calls, and say what was spent. It waits for nothing, so an interrupt may call it."""


def in_turns(lists: Iterable[Sequence[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on."""
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def best_first(dossier: Dossier, questions: Iterable[str] | None = None) -> list[str]:
    """The findings of these questions, or of all. The questions take turns, so a cut falls evenly on them."""
    lists = [dossier.findings.get(question, ()) for question in (dossier.findings if questions is None else questions)]
    return [fact_id for fact_id in dict.fromkeys(in_turns(lists)) if fact_id in dossier.facts]


def holding(fact: Fact, facts: Mapping[str, Fact], as_of: str | None) -> Fact | None:
    """The fact, or the one that stands in its place on the date asked about."""
    for _ in facts:
        ends_later = as_of and fact.valid_to and fact.valid_to[: len(as_of)] > as_of
        if ends_later or fact.status not in ("superseded", "withdrawn", "retracted"):
            return fact
        if fact.superseded_by is None or fact.superseded_by not in facts:
            break
        fact = facts[fact.superseded_by]
    return None


def nearest(text: str, candidates: Sequence[str]) -> str:
    """The candidate that shares most words with the text, or else the first."""
    wanted = set(keywords(text))
    return text if text in candidates else max(candidates, key=lambda other: len(wanted & set(keywords(other))))


@dataclass(frozen=True)
class Sheet:
    """The passages that an assistant is handed for a slot. Its reply can name no others."""

    slot: Slot
    when: When
    excerpts: Sequence[Excerpt]
    known: Mapping[str, Sighting]
    material: dict[str, Any]
    """The question, what is known of it, and the passages under their documents."""
    more: int
    """Passages that did not fit."""


class Assistant(Mind, Protocol):
    """A mind whose reading for a slot is done by the user's own assistant, over MCP."""

    def worded_slot(self, question: str, changeable: bool | None, wordings: Sequence[str]) -> Slot:
        """A new slot for a question, with what the assistant said about it."""

    def sheet(self, slot: Slot, when: When, unread: Sequence[Excerpt], known: Sequence[Sighting]) -> Sheet:
        """As many of the unread passages as one reply to the assistant can hold."""

    def take(self, sheet: Sheet, reply: dict[str, Any]) -> dict[str, list[Fill]]:
        """The values that it found, by passage id. Raises `UsageError` unless every one passes code's checks."""
