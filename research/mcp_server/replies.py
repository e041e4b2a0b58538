"""What the tools return, in the form from which the SDK makes a schema. The fields are those of `--json`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from kg.records import Fact
from kg.trail import Gap
from research.documents import Skipped
from research.results import FoundPassage


class Found(BaseModel):
    results: list[Fact] | list[FoundPassage]


class Timeline(BaseModel):
    facts: list[Fact]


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
    facts: list[Fact]


class Verified(_Paid):
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: list[Fact]


class Stored(_Paid):
    added: int
    unchanged: int
    skipped: list[Skipped]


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
