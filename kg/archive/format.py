"""The records of an export. Every later release must read these, so a change here needs a new `FORMAT`."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from kg.belief.beliefs import Ending, Link
from kg.records import DateOrigin, PassageKind, Status, Tag
from kg.schema import TRAIL_LABELS
from kg.store.slots import Shape, Window
from kg.store.statements import is_stated_date
from kg.text.dates import stamp

FORMAT = 2


def _stated_date(text: str) -> str:
    if not is_stated_date(text):
        raise ValueError("it should be a date such as 2024, 2024-03 or 2024-03-05")
    return text


def _time(text: str) -> str:
    if not text.endswith("+00:00") or stamp(datetime.fromisoformat(text)) != text:
        raise ValueError("it should be a time such as 2024-03-05T14:30:00.000000+00:00")
    return text


def _trail_label(label: str) -> str:
    if label not in TRAIL_LABELS:
        raise ValueError(f"it should be one of {', '.join(TRAIL_LABELS)}")
    return label


Id = Annotated[str, Field(pattern=r"^[0-9a-z]{1,64}$")]
StatedDate = Annotated[str, AfterValidator(_stated_date)]
DateText = Annotated[str, Field(pattern=r"^[0-9]"), AfterValidator(_stated_date)]
Time = Annotated[str, AfterValidator(_time)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(ge=0, le=1)]
IndexedText = Annotated[str, Field(max_length=2000)]
"""Text that goes into an index of Neo4j, which holds about 8 kB."""


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


class ExportRecord(_Strict):
    """One line. Its `type` is the name of its class, without "Record", in lower case."""

    history: ClassVar[bool] = True
    """It is never changed or removed. The other records hold a present state, which a later export replaces."""

    @classmethod
    def type(cls) -> str:
        return cls.__name__.removesuffix("Record").lower()


class StateRecord(ExportRecord):
    history = False


class HeaderRecord(ExportRecord):
    application: Literal["knowhen"]
    format: Literal[1, 2]
    graph: str
    exported_at: Time


class EntityRecord(StateRecord):
    id: Id
    name: str


class SourceRecord(StateRecord):
    uri: str
    title: str | None
    designation: IndexedText | None
    authors: list[str]
    published: DateText | None
    path: str | None
    trust: Share
    origin: str
    work_ids: list[str]
    describes: list[Id]
    dated_by: DateOrigin | None = None
    moves: list[Annotated[str, Field(pattern=r"^\S{32} file:")]] | None = None
    absences: list[Time] | None = None


class PassageRecord(StateRecord):
    id: Id
    uri: str
    text: str
    kind: PassageKind
    lead: str
    section: list[str]
    page: Count | None
    position: Count
    title: str | None
    designation: str | None
    authors: list[str]
    published: DateText | None
    read_at: Time | None
    indexed: bool
    mentions: list[Id]
    date: DateText | None = None
    links: list[Annotated[str, Field(pattern=r"^.+ (?i:https?)://\S+$")]] | None = None
    """Each is the linked words, a space and the address."""


class VersionRecord(ExportRecord):
    id: Id
    uri: str
    number: Count
    hash: str
    title: str | None
    designation: str | None
    authors: list[str]
    published: DateText | None
    path: str | None
    origin_keys: list[str]
    passages: list[Id]
    recorded_at: Time
    published_at: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$")] | None = None
    dated_by: DateOrigin | None = None
    input_hash: str | None = None


class FactRecord(ExportRecord):
    id: Id
    text: str
    subject: str
    attribute: str
    value: str
    scope: str
    topics: list[str]
    entities: list[str]
    valid_from: StatedDate | None
    valid_to: StatedDate | None
    correction: bool
    hedged: bool
    changeable: bool
    about: Annotated[list[Id], Field(min_length=1)]
    recorded_at: Time


class QuoteRecord(ExportRecord):
    fact: Id
    passage: Id
    start: Count
    end: Count
    recorded_at: Time
    marks: list[str] | None = None


class ComparisonRecord(StateRecord):
    one: Id
    other: Id
    relation: Link


class SlotRecord(ExportRecord):
    id: Id
    question: str
    shape: Shape
    single: bool
    changeable: bool
    wordings: list[str]
    claim: str
    recorded_at: Time


class UpkeepRecord(StateRecord):
    """What changes about a slot."""

    slot: Id
    keys: list[Id]
    watched: bool
    judged: str
    filled_at: Time | Literal[""]


_WINDOWS = TypeAdapter(list[Window], config=ConfigDict(extra="forbid", allow_inf_nan=False))


class ReadingRecord(StateRecord):
    slot: Id
    passage: Id
    reader: str
    windows: Annotated[list[Window], BeforeValidator(lambda given: _WINDOWS.validate_python(given))]
    recorded_at: Time


class ValueRecord(StateRecord):
    """A fact that fills a slot, with the weight of each passage that counts for it."""

    slot: Id
    fact: Id
    passages: list[Id]
    weights: list[Annotated[float, Field(ge=0)]]


class AliasRecord(ExportRecord):
    id: Id
    short: str
    long: str
    verdict: Literal["stated", "merged", "split"]
    recorded_at: Time


class RetractionRecord(ExportRecord):
    id: Id
    of: Literal["source", "fact"]
    target: str
    reason: str
    recorded_at: Time


class BeliefSpan(_Strict):
    start: DateText | None
    end: DateText | None
    ending: Ending | None
    by: Id | None


class BeliefDispute(_Strict):
    rival: Id
    until: DateText | None


class BeliefEvidence(_Strict):
    uri: str
    title: str | None
    published: DateText | None
    page: Count | None
    quote: str
    section: list[str]
    passage: Id


class BeliefRecord(ExportRecord):
    id: Id
    fact: Id
    status: Status | Literal["merged"]
    valid_from: DateText | None
    valid_to: DateText | None
    confidence: Share
    reason: str
    cause: Id | None
    spans: list[BeliefSpan]
    disputes: list[BeliefDispute]
    evidence: list[BeliefEvidence]
    origins: Count
    tag: Tag
    affirmed: DateText | None
    retraction: str | None
    merged_into: Id | None
    recorded_at: Time


class SessionRecord(ExportRecord):
    id: Id
    question: str
    recorded_at: Time


class OptionsRecord(StateRecord):
    """What a session runs with. Resuming it may change its limits."""

    session: Id
    options: str


class EntryRecord(ExportRecord):
    id: Id
    session: Id
    label: Annotated[str, AfterValidator(_trail_label)]
    caption: str
    key: IndexedText | None
    indexed: bool
    facts: list[Id]
    body: dict[str, Any]
    recorded_at: Time


class PendingRecord(StateRecord):
    """Work that a killed or lazy command left to the next one."""

    work: Literal["revise", "compare", "settle"]
    target: str


class EndRecord(ExportRecord):
    records: Count


TYPES: dict[str, type[ExportRecord]] = {
    kind.type(): kind
    for kind in (*ExportRecord.__subclasses__(), *StateRecord.__subclasses__())
    if kind is not StateRecord
}
