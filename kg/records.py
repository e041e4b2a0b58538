"""What the graph holds about the world: documents, passages, statements and facts.

Dates are text that keeps its precision (see `kg.text.dates`). Recorded times are `kg.text.dates.stamp` text.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

PassageKind = Literal["prose", "list", "table", "fields", "code", "references", "boilerplate"]
Status = Literal["current", "disputed", "superseded", "withdrawn", "ended", "retracted"]
Tag = Literal["verified", "high", "likely", "uncertain", "contradicted"]
Relation = Literal["same", "changes", "conflicts", "independent"]
"""How two statements relate: they say the same; they give rival values of something that changes (an office, a
price, a plan) or of something that cannot (a birth, a past event, a finding); or both can be true."""
DateOrigin = Literal["user", "metadata", "text", "title", "sections", "path", "git", "history"]
"""Where a document's date came from. docs/documents.md describes each."""

READABLE_KINDS: tuple[PassageKind, ...] = ("prose", "list", "table", "fields")
TAG_MARKS: dict[Tag, str] = {"verified": "✓✓", "high": "✓", "likely": "~", "uncertain": "?", "contradicted": "⚠"}

ANSWERS = "answers"
"""The attribute of every value of a slot."""


class Hyperlink(NamedTuple):
    words: str
    address: str


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of a document, with markup removed.

    In `prose`, a blank line parts paragraphs and there is no other line break. In a `list`, each line is one item
    with no bullet. In `fields`, each line is `Key: value`. In a `table`, each line is a row of cells parted by " | ".
    """

    text: str
    section: tuple[str, ...] = ()
    page: int | None = None
    kind: PassageKind = "prose"
    lead: str = ""
    """The sentence that introduces a list, or the header row of a table."""
    date: str | None = None
    """The date of its section, in a log or changelog. Read from the graph, any other has that of its first version."""
    links: tuple[Hyperlink, ...] = field(default=(), compare=False)
    """Those of its words that lead to a web page."""


@dataclass(frozen=True, slots=True)
class Document:
    """One content of one source, ready to store."""

    uri: str
    passages: tuple[Passage, ...]
    title: str | None = None
    designation: str | None = None
    """The short name that other documents cite it by, such as "PEP 563" or "RFC 2119"."""
    authors: tuple[str, ...] = ()
    published: str | None = None
    path: str | None = None
    work_ids: tuple[str, ...] = ()
    """Such as "doi:10.1000/xyz" and "arxiv:1706.03762". Sources that share one are one origin."""
    retraction: str | None = None
    """The reason, when its publisher has withdrawn it."""
    published_at: str | None = None
    """The moment of `published` in UTC, such as "2024-05-02T08:00:00". It orders two documents of one day."""
    dated_by: DateOrigin | None = None
    input_hash: str | None = field(default=None, compare=False)
    """Of the bytes that it was read from."""
    saved_at: str | None = field(default=None, compare=False)
    """When its file was last touched, as a recorded time. It is not stored, and never dates a document."""
    remarks: tuple[str, ...] = ()
    """What whoever adds it should know, such as which pages were not read. They are not stored."""


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A stored passage with what a reader must know about its document."""

    id: str
    passage: Passage
    uri: str
    title: str | None = None
    designation: str | None = None
    authors: tuple[str, ...] = ()
    section_date: str | None = None
    """The date of the passage where it is its own, and not its document's."""
    position: int = 0
    """Its place among its document's passages."""

    @property
    def searchable(self) -> str:
        """The passage with its title and headings, as it is embedded and ranked."""
        return ". ".join(filter(None, [self.title, *self.passage.section[-2:], self.passage.lead, self.passage.text]))


@dataclass(frozen=True, slots=True)
class Statement:
    """A claim that a mind read in a passage. The same `text` must mean the same wherever it was found."""

    sentence: str
    subject: str = ""
    attribute: str = ""
    value: str = ""
    scope: str = ""
    """What limits the claim: a place, a period, or its `context` if it has one."""
    topics: tuple[str, ...] = ()
    """Two statements are compared only when they have one subject (or aliases of one) and share a topic."""
    entities: tuple[str, ...] = ()
    valid_from: str | None = None
    """When the text says that it holds. "--03" is a March with no year, which the publication date settles."""
    valid_to: str | None = None
    correction: bool = False
    """The text says that it corrects an earlier report."""
    hedged: bool = False
    """The text only suggests it, or reports it at second hand."""
    changeable: bool = False
    """It gives the value of something that changes (an office, a price, a plan), so it can go stale."""
    context: str = ""
    """The document and heading, or the lead of a list, without which `sentence` cannot be understood."""

    @property
    def text(self) -> str:
        """What is stored and shown. A fact's id is made from it, so a sentence in another context is another fact."""
        return with_context(self.context, self.sentence)


def with_context(context: str, sentence: str) -> str:
    """The one place where the two are joined. `kg.store.statements.from_row` is the one where they are separated."""
    return f"{context}: {sentence}" if context else sentence


@dataclass(frozen=True, slots=True)
class Reading:
    """A statement and where its quote stands in the passage: `text[start:end]`."""

    statement: Statement
    start: int
    end: int
    marks: tuple[str, ...] = ()
    """What the passage tells of which thing its subject is, as `kind=value`. Values that differ mean namesakes."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """A quote, and the source in which it stands."""

    uri: str
    title: str | None
    published: str | None
    page: int | None
    quote: str
    section: tuple[str, ...] = ()
    passage: str = ""
    """The id of the stored passage."""


@dataclass(frozen=True, slots=True)
class Fact:
    """A statement as it was believed at one recorded time."""

    id: str
    text: str
    status: Status
    tag: Tag
    confidence: float
    valid_from: str | None
    valid_to: str | None
    recorded_at: str
    superseded_by: str | None
    disputed_by: tuple[str, ...]
    """At most 50 of its rivals."""
    evidence: tuple[Evidence, ...]
    outdated_by: str | None = None
    """For a sentence that gave a slot a value: the value that has replaced that one."""


@dataclass(frozen=True, slots=True)
class Source:
    """A document's identity, described by its latest version."""

    uri: str
    path: str | None
    title: str | None
    published: str | None
    trust: float
    designation: str | None = None
    authors: tuple[str, ...] = ()
    origin: str = ""
    versions: int = 1
    retracted: bool = False
    dated_by: DateOrigin | None = None
    gone: bool = False
    """Its file is no longer in its folder."""
