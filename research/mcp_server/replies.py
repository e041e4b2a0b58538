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


class Answered(_Mirror):
    answer: str | None
    facts: list[Fact]


class Verified(_Mirror):
    verdict: Literal["supported", "contradicted", "disputed", "unknown"]
    facts: list[Fact]


class Stored(_Mirror):
    added: int
    unchanged: int
    skipped: list[Skipped]


class Researched(_Mirror):
    markdown: str = Field(description="The report.")
    session: str
    stop_reason: str
    rounds: int
    report: Path = Field(description="Where the report was saved.")
    facts: list[Fact] = Field(description="Those that the report cites.")
    new_facts: int
    reused_facts: int
    cost_usd: float
    skipped: list[Skipped]
    failures: list[str] = Field(description="What could not be searched or read.")
