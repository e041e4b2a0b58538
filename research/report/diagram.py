"""A diagram block as Mermaid text, and laid out for the HTML page, which loads no script to draw it."""

import re
from dataclasses import dataclass

from kg.trail import Block

_BOX_WIDTH, _BOX_HEIGHT = 150, 36
_COLUMN, _ROW = 270, 56


@dataclass(frozen=True)
class Box:
    text: str
    x: float
    y: float
    """Of its middle."""


@dataclass(frozen=True)
class Arrow:
    text: str
    path: str
    x: float
    y: float


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]
    description: str
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def mermaid(block: Block) -> str:
    ids = {name: f"n{number}" for number, name in enumerate(_columns(block), 1)}
    lines = [f'{id}["{_plain(name)}"]' for name, id in ids.items()]
    lines += [f'{ids[start]} -->|"{_plain(label)}"| {ids[end]}' for start, label, end in _arrows(block)]
    return "\n    ".join(["flowchart LR", *lines])


def drawing(block: Block) -> Drawing:
    columns = _columns(block)
    stacks = [[name for name in columns if columns[name] == n] for n in range(max(columns.values()) + 1)]
    height = _ROW * max(map(len, stacks))
    boxes = {
        name: Box(name, 1 + _BOX_WIDTH / 2 + n * _COLUMN, height / 2 + _ROW * (place - (len(stack) - 1) / 2))
        for n, stack in enumerate(stacks)
        for place, name in enumerate(stack)
    }
    arrows = []
    for start, label, end in _arrows(block):
        a, b = boxes[start], boxes[end]
        left, right = a.x + _BOX_WIDTH / 2, b.x - _BOX_WIDTH / 2
        # An arrow runs level beside the fuller column, and its label stands there, clear of the others.
        fans_out = len(stacks[columns[end]]) > len(stacks[columns[start]])
        bend = left + (right - left) * (0.25 if fans_out else 0.7)
        path = f"M{left:g} {a.y:g}H{bend:g}V{b.y:g}H{right:g}m-7 -4l7 4l-7 4"
        x, y = ((bend + right) / 2, b.y) if fans_out else ((left + bend) / 2, a.y)
        arrows.append(Arrow(label, path, x, y - 7))
    description = "; ".join(f"{start} to {end}: {label}" for start, label, end in _arrows(block))
    return Drawing(2 + _BOX_WIDTH + _COLUMN * (len(stacks) - 1), height, list(boxes.values()), arrows, description)


def _arrows(block: Block) -> list[tuple[str, str, str]]:
    return [(start.text, label.text, end.text) for start, label, end in block.rows]


def _columns(block: Block) -> dict[str, int]:
    """A box stands to the right of all that lead to it, given that those arrows are listed first."""
    columns: dict[str, int] = {}
    for start, _, end in _arrows(block):
        columns[end] = max(columns.setdefault(start, 0) + 1, columns.get(end, 0))
    return columns


def _plain(text: str) -> str:
    """Whatever Mermaid or Markdown could take for syntax becomes an entity."""
    return re.sub(r"[^\w ,.$€£−-]", lambda found: f"#{ord(found[0])};", text)
