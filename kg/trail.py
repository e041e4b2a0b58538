"""What the graph holds about the research itself: questions, plans, hypotheses, lessons, costs and reports."""

import hashlib
import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

GapKind = Literal[
    "empty", "thin", "disputed", "stale", "hole", "unanswered", "one_origin", "dispute", "unexplored", "untested",
    "empty_cell",
]  # fmt: skip
"""The first five are those of a slot. A sentence can be `stale` too, or have `one_origin`, or be in `dispute`."""
EARLIER_VALUE = "{value}"
Role = Literal["web", "academic", "verification"]
StepKind = Literal[
    "create_file",
    "modify_file",
    "delete_file",
    "read_file",
    "list_files",
    "run_command",
    "analyze_code",
    "get_logs",
    "get_errors",
    "navigate_to",
    "refresh_preview",
]
ActionKind = Literal["search", "fetch", "download", "list", "read", "write", "workspace", StepKind]


RunKind = Literal["run_command", "analyze_code", "navigate_to"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Session(Record):
    id: str
    question: str
    started_at: str
    options: str
    """What the session was started with, as JSON. Empty for one that only records what a command paid."""


class Remit(Record):
    """Where a question stands in a playbook, and what a finding must have to answer it."""

    specialist: str
    label: str
    """The subheading that its findings go under, or the criterion of a cell."""
    query: str
    role: Role = "web"
    option: str = ""
    """Findings must be about this one of the things compared."""
    cell: bool = False
    cues: tuple[str, ...] = ()
    figure: bool = False


class Question(Record):
    """One part of what the user asked, or one that the findings raised."""

    text: str
    kind: Literal["factual", "comparative", "causal", "temporal"] = "factual"
    topic: str = ""
    """What it is about, where its own words do not say: "What does it cost?"."""
    remit: Remit | None = None
    slots: tuple[str, ...] = ()
    """The narrow questions that answer it, each a slot. Empty if it wants an account."""
    hops: tuple[str, ...] = ()
    """Slots to fill in turn if those give no sure answer. `EARLIER_VALUE` in one stands for the value before it."""

    @property
    def query(self) -> str:
        return f"{self.topic}: {self.text}" if self.topic else self.text


class Brief(Record):
    question: str
    questions: tuple[Question, ...]
    constraints: tuple[str, ...] = ()
    difficulty: Literal["simple", "moderate", "hard"] = "moderate"
    choices: tuple[str, ...] = ()
    """Readings of an ambiguous question, the likeliest first. Empty when it is clear."""


class Gap(Record):
    """Something that the graph shows to be missing or in doubt."""

    kind: GapKind
    text: str
    """The question, the fact, the entity's name or the hypothesis."""
    facts: tuple[str, ...] = ()
    uri: str | None = None
    """A stored source that would fill it."""
    slot: str | None = None
    detail: str = ""
    before: str | None = None
    """For a hole, the date on which it closes."""


class Task(Record):
    """What one researcher is sent to do."""

    query: str
    question: str
    """The text of the question that it serves."""
    role: Role = "web"
    uri: str | None = None
    """Look in this stored source alone."""
    focus: str = ""
    """What findings are judged against, if not the query itself."""
    fills: bool = False
    """The query is the question of a slot, and the findings are that slot's values."""


class Plan(Record):
    thought: str
    tasks: tuple[Task, ...] = ()
    questions: tuple[Question, ...] = ()
    """Questions to add to the brief."""
    complete: bool = False


class Paper(Record):
    """A work that a literature review includes."""

    uri: str
    title: str
    published: str | None = None
    theme: str = ""
    borderline: bool = False
    finding: str | None = None
    """The fact that gives its main finding."""


class Position(Record):
    """A claim that one paper makes, with the facts of other papers for and against it."""

    claim: str
    supporting: tuple[str, ...] = ()
    opposing: tuple[str, ...] = ()


class Screening(Record):
    """How a library was narrowed to the papers on a topic."""

    library: int
    within_bounds: int
    matching: int
    """The sources that have a word of the topic, or of its best papers."""
    assessed: int
    duplicates: int
    exhausted: bool
    """False if the preset's limit ended it while papers were still turning up."""
    unmatched: tuple[str, ...] = ()
    """Words of the topic that no assessed paper has."""
    papers: tuple[Paper, ...] = ()
    """The most relevant first."""
    positions: tuple[Position, ...] = ()


class Note(Record):
    """What a researcher brings back. It never holds a source's raw text."""

    task: Task
    summary: str
    facts: tuple[str, ...] = ()
    new_facts: int = 0
    """How many of them the session had not found before."""
    failures: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    """The relevance of each fact."""
    failed: bool = False
    """It could not search, or could not read what it found."""
    unfinished: bool = False
    """The round's money ran out, so a later round may take it up again."""
    links: tuple[str, ...] = ()
    """Those of `facts` that a chain of documents leads through, each the best of its passage, in the chain's order."""
    snippets: tuple[tuple[tuple[str, ...], float], ...] = ()
    """The best runs of passages that it read, each as their ids and its score."""
    screening: Screening | None = None


class Round(Record):
    """The plan of a round, recorded before its tasks begin. Round 0 holds the first brief."""

    number: int
    brief: Brief
    plan: Plan
    proposed: str = ""
    """A digest of the tasks as the mind proposed them, before repeats were taken out."""


class Search(Record):
    """A finished task."""

    round: int
    note: Note
    dropped: dict[str, int] = {}
    """What code had thrown out of the mind's replies by then, in the whole session."""


class Action(Record):
    """One thing that was done outside the graph."""

    kind: ActionKind
    target: str
    outcome: Literal["done", "failed", "refused", "skipped"]
    started_at: str
    seconds: float
    provider: str | None = None
    detail: str = ""
    cost_usd: float = 0.0


class Hypothesis(Record):
    id: str
    version: int
    text: str
    confidence: float
    supporting: tuple[str, ...] = ()
    opposing: tuple[str, ...] = ()
    counter_query: str = ""
    """A search that would find evidence against it."""
    focus: str = ""
    """What the results of that search are judged against, if not the search itself."""
    agreement: float | None = None
    """The share of independent judgements that agreed, where several were made."""


class Lesson(Record):
    situation: str
    advice: str
    worked: bool
    provider: str | None = None
    """The outside source that it is about."""
    query: str | None = None
    """The search that it is about."""
    patience: float = 1.0
    """By how much timeouts had to be multiplied."""


class Call(Record):
    """One paid call and its reply, stored so that it is never paid for twice."""

    key: str
    """A digest of the request."""
    task: str
    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float
    saved_usd: float
    """What prompt caching saved."""
    reply: str
    parts: tuple[str, ...] = ()
    """A digest of each item in its batch, so that they are not bought again in another batch."""


class Span(NamedTuple):
    text: str
    bold: bool = False
    address: str = ""


class Sentence(Record):
    """A sentence of a report. Code builds its citations from `facts`; with none it claims nothing."""

    text: str
    facts: tuple[str, ...] = ()
    inference: bool = False
    """Reasoned from `facts`, and not stated by them."""
    doubtful: bool = False
    """The citation check could not confirm it."""
    history: bool = False
    """Its facts no longer hold, but the check found that it does not pass them off as today's."""
    impartial: bool = False
    """One of its facts is disputed, but the check found that it passes off no side as settled."""
    remark: bool = False
    """No claim on the subject, so no source backs it: an assumption, a sum, or a word on what the sources lack."""
    bold: str = ""
    """The stretches of `text` that a skimming reader should see, one to a line."""
    links: tuple[tuple[str, str], ...] = ()
    """Stretches of `text`, each with the address to which a source links."""
    quoted: bool = False
    """Code put it together from a value, its dates and a stretch of a cited passage, which stands last, in “ ”."""
    passage: str = ""
    """The id of the passage that it quotes, since a cited fact may stand in several."""

    def spans(self) -> list[Span]:
        """Its text, cut where a link or the bold begins and ends. Bold takes in all of a link that it meets."""
        text = " ".join(self.text.split())

        def places(words: str) -> Iterator[range]:
            """Those that cut no code, and whole words first."""
            found = [range(*one.span()) for one in re.finditer(re.escape(words), text)] if words else []
            found.sort(key=lambda one: text[one.start - 1 : one.start].isalnum() or text[one.stop :][:1].isalnum())
            return (one for one in found if not any(text.count("`", 0, at) % 2 for at in (one.start, one.stop)))

        links: dict[range, str] = {}
        for words, address in self.links:
            free = (one for one in places(words) if all(set(one).isdisjoint(other) for other in links))
            links |= dict.fromkeys(islice(free, 1), address)
        bold = {at for words in self.bold.splitlines() for at in next(places(words), ())}
        bold = bold.union(*(one for one in links if not bold.isdisjoint(one)))
        addresses = {at: address for one, address in links.items() for at in one}
        runs = groupby(range(len(text)), lambda at: (at in bold, addresses.get(at, "")))
        return [Span("".join(text[at] for at in run), *marks) for marks, run in runs]


class Block(Record):
    """A paragraph is one row of sentences, a list has a row for each item, and a table's first row is its header.

    A diagram has a row for each arrow: where it starts, its label, and where it ends.
    """

    kind: Literal["paragraph", "list", "table", "diagram"]
    rows: tuple[tuple[Sentence, ...], ...]
    title: str = ""
    """A subheading to put before it."""
    numbered: bool = False
    """Whether it is a list of steps, to be taken in order."""


class Section(Record):
    heading: str
    blocks: tuple[Block, ...]
    questions: tuple[str, ...] = ()
    """The texts of the brief's questions that it answers."""
    folded: bool = False
    """Detail that only some readers want. Markdown shows it on a click."""


class Draft(Record):
    """What a mind writes. The first section is the direct answer."""

    sections: tuple[Section, ...]
    unknown: tuple[str, ...] = ()

    def sentences(self) -> list[Sentence]:
        return [sentence for s in self.sections for block in s.blocks for row in block.rows for sentence in row]

    def cited(self) -> list[str]:
        """The ids of the facts cited, in order of first use."""
        return list(dict.fromkeys(fact for sentence in self.sentences() for fact in sentence.facts))


class Review(Record):
    score: int
    """From 1 to 10: 9 passes, 5 to 8 is revised, and less goes back to research."""
    notes: tuple[str, ...] = ()
    missing: tuple[Question, ...] = ()


class Report(Record):
    session: str
    brief: Brief
    draft: Draft
    known_at: str
    """The recorded time of the beliefs that it was written from."""
    as_of: str | None = None
    stop_reason: str = ""
    searched: tuple[str, ...] = ()
    scope: tuple[str, ...] | None = None
    """The URIs of the only sources that it draws on. None is the whole graph."""
    failures: tuple[str, ...] = ()
    """What could not be searched or read, and why."""
    hypotheses: tuple[Hypothesis, ...] = ()
    entities: tuple[str, ...] = ()
    """The entities that the session's findings mention most."""
    reviews: tuple[Review, ...] = ()
    """The review of each draft, in the order in which they were written."""
    checked: dict[str, int] = {}
    """How many sentences the citation check passed, rewrote, marked and dropped."""
    dropped: dict[str, int] = {}
    """What code threw out of the mind's replies, such as "invented quotes"."""


class _Binary(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class FileEdit(_Binary):
    """A change to the scratch copy that no command made."""

    path: str
    content: bytes | None
    """None deletes the file."""
    executable: bool = False
    base: str | None = None
    """The digest of the user's own file at that path, if they had one."""


class Plot(_Binary):
    name: str
    png: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.png).hexdigest()[:12]


class Run(Record):
    """A command, an analysis or a rendered page, with its result."""

    action: RunKind
    target: str
    uri: str = ""
    """The source that holds its result. Without one, it only made files that later runs need."""
    title: str = ""
    named: bool = False
    """The user gave the command."""
    may_fail: bool = False
    repeats: int = 1
    patience: float = 1.0
    edits: tuple[FileEdit, ...] = ()
    folders: tuple[str, ...] = ()
    """With `edits`, what was done to the scratch copy since the run before."""
    written: int = 0
    """How many of the experiment's `written` texts came before it."""
    ran_at: str = ""
    environment: str = ""
    files: dict[str, str] = Field(default_factory=dict)
    """The digest of each file that it ran on. Of a large project, only some are listed."""
    file_count: int = 0
    altered: tuple[str, ...] = ()
    """Those of the user's files that differed in the scratch copy."""
    first_error: str = ""
    """How it failed before it was mended."""
    status: int = 0
    changed_files: bool = False
    output: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Lines, by heading."""
    seconds: tuple[float, ...] = ()
    plots: tuple[Plot, ...] = ()


class Experiment(Record):
    """A session's runs in order. Repeating them appends another."""

    workspace: str
    runs: tuple[Run, ...]
    ended_at: str
    patch: str = ""
    failures: tuple[str, ...] = ()
    unrepeated: dict[str, str] = Field(default_factory=dict)
    """Why a result, by its URI, could not be had again."""
    written: tuple[str, ...] = ()
    """The scripts and commands that the mind wrote. A line of output that only repeats them is no evidence."""

    @property
    def results(self) -> list[Run]:
        return [run for run in self.runs if run.uri]
