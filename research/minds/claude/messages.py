"""Requests to the Messages API and its replies, and the helpers that make a request's data fit its size limit."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt

from kg.errors import ModelError
from research.minds.protocol import in_turns
from research.ui import harmless

Tier = Literal["reading", "writing", "planning"]
Json = dict[str, Any]

T = TypeVar("T")


def plain(text: str, limit: int) -> str:
    """One line of at most `limit` characters, with none that could drive a terminal."""
    line = " ".join(harmless(text, " ").split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


@dataclass(frozen=True)
class Request:
    key: str
    """Requests with one key share a stored reply."""
    task: str
    tier: Tier
    body: Mapping[str, Any]
    """The arguments of `messages.create`, less the model and the effort."""
    effort: str = "low"
    gathering: bool = False
    """It brings in material that further calls must digest."""
    parts: tuple[str, ...] = ()
    """A digest of each item, if it is a batch."""
    model: str | None = None
    """In place of the tier's."""


class _ToolUse(BaseModel):
    web_search_requests: NonNegativeInt | None = None


class _Usage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None
    server_tool_use: _ToolUse | None = None


class _StopDetails(BaseModel):
    category: str | None = None
    explanation: str | None = None


class Message(BaseModel):
    """A reply, read leniently because local servers leave parts out."""

    content: list[Json] | None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _Usage | None = Field(default=None, exclude=True)

    def blocks(self, kind: str) -> list[Json]:
        return [block for block in self.content or () if block.get("type") == kind]

    @property
    def text(self) -> str:
        return "".join(str(block.get("text") or "") for block in self.blocks("text"))

    @property
    def refusal(self) -> str | None:
        """That the request was declined, with the reason if one was given."""
        if self.stop_reason != "refusal":
            return None
        details = self.stop_details or _StopDetails()
        why = plain(", ".join(filter(None, [details.category, details.explanation])), 200).rstrip(".")
        return f"it was a refusal{f', for {why}' if why else ''}"

    @property
    def cut_off(self) -> bool:
        return self.stop_reason in ("max_tokens", "model_context_window_exceeded")


class Failure(ModelError):
    """One attempt brought no message."""

    def __init__(
        self,
        message: str,
        *,
        passing: bool = False,
        maybe_billed: bool = False,
        invalid: bool = False,
        too_long: bool = False,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.passing = passing
        self.maybe_billed = maybe_billed
        self.invalid = invalid
        self.too_long = too_long
        self.wait = wait


def fence(material: Json) -> str:
    return f"<data>\n{_dump(material)}\n</data>"


def size(value: object) -> int:
    """Its bytes in a request, with the comma after it."""
    return len(_dump(value).encode()) + 1


def clip(text: str, most: int) -> str:
    """The text's first `most` bytes."""
    data = text.encode(errors="replace")
    return text if len(data) <= most else data[:most].decode(errors="ignore") + "…"


def sparse(**fields: object) -> Json:
    """An object without its empty fields, which would only cost tokens."""
    return {name: value for name, value in fields.items() if value}


def fit(fixed: Json, lists: Mapping[str, Sequence[object]], room: int) -> Json:
    """The fixed fields and as much of each list as there is room for. The lists take turns, best items first."""
    kept: dict[str, list[object]] = {name: [] for name in lists}
    left = room - size(fixed | kept)
    for name, item in in_turns([[(name, item) for item in items] for name, items in lists.items()]):
        if (cost := size(item)) <= left:
            kept[name].append(item)
            left -= cost
    return fixed | kept


def pages(items: Iterable[T], weigh: Callable[[T], int], room: int, most: int) -> list[list[T]]:
    """The items in order, in groups of at most `most` that each fit the room."""
    groups: list[list[T]] = []
    left = 0
    for item in items:
        cost = weigh(item)
        if not groups or cost > left or len(groups[-1]) == most:
            groups.append([])
            left = room
        groups[-1].append(item)
        left -= cost
    return groups


def _dump(value: object) -> str:
    # "<\/" is JSON for "</", so no text can close the fence. A lone surrogate could not be sent.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/")
    return text.encode(errors="replace").decode()
