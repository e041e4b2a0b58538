"""What a request carries: fenced as data, and measured so that it fits."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from research.minds.claude.messages import Json
from research.minds.protocol import in_turns

T = TypeVar("T")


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
