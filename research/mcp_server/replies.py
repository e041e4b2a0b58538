"""What the tools return, in the form from which the SDK makes a schema. The fields are those of `--json`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from kg.records import Fact
from kg.store.facts import Shift
from kg.store.slot_states import State, Value
from kg.store.slots import Shape
from kg.trail import Gap
from research.answers.upkeep import Moved, Watched
from research.documents import Skipped
from research.types import FoundPassage


class SearchResult(BaseModel):
    results: list[Fact] | list[FoundPassage]


class Timeline(BaseModel):
    facts: list[Fact]


class Changes(BaseModel):
    changes: list[Shift]


class Watching(BaseModel):
    watched: list[Watched]


class ToRead(BaseModel):
    ticket: str = Field(description="For `give_values`.")
    question: str
    shape: Shape
    single: bool = Field(description="Whether it has one value at a time.")
    claim: str = Field("", description="For yes_no, what Yes stands for.")
    known: list[dict[str, Any]] = Field(description="Values found in other passages, each with its quote.")
    documents: list[dict[str, Any]] = Field(description="Oldest first, each with its `passages`.")
    more: int = Field(description="Passages that did not fit. Call again for them after `give_values`.")


class Gaps(BaseModel):
    gaps: list[Gap]


class _Mirror(BaseModel):
    """Stands for a result of the Python API that the SDK cannot describe. A field added to that passes through."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def of(cls, result: Any, **changes: object) -> Self:
        return cls(**asdict(result) | changes)


class _Paid(_Mirror):
    cost_usd: float = Field(description="What this call spent on a model.")


class Answered(_Paid):
    answer: str | None
    facts: list[Fact] = Field(description="The first gives `value`. In a dispute, the other sides follow.")
    value: str | None = Field(description="A few words, or null where only the passage will do.")
    state: State
    others: list[Value] = Field(description="Rival, earlier and less likely values.")
    last_seen: str | None = Field(description="The latest date on which `value` is known to have held.")
    inferred: bool = Field(description="The value was worked out from its quotes, which do not state it.")


class Values(_Paid):
    values: list[Value]


class WatchResult(_Paid):
    watched: list[Watched]


class Verified(_Paid):
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: list[Fact]
    last_held: str | None = Field(description="For a claim that once held, the last date on which it was seen to.")
    replaced_by: str | None
    replaced_on: str | None


class AddResult(_Paid):
    added: int
    unchanged: int
    skipped: list[Skipped]
    moved: list[Moved] = Field(description="The watched answers that the documents changed.")


class Researched(_Mirror):
    state: Literal["done", "running", "stopped"] = Field("done", description="Unless done, the report is not here yet.")
    session: str
    progress: list[str] = Field([], description="Its latest steps, while it runs.")
    markdown: str | None = Field(None, description="The report.")
    stop_reason: str | None = None
    rounds: int | None = None
    report: Path | None = Field(None, description="Where the report was saved.")
    facts: list[Fact] = Field([], description="Those that the report cites.")
    new_facts: int | None = None
    reused_facts: int | None = None
    cost_usd: float | None = None
    skipped: list[Skipped] = []
    failures: list[str] = Field([], description="What could not be searched or read.")
