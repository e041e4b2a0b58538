"""The graph on a report's page. It is laid out here, so that it looks the same each time and needs no script."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kg.graph import Graph
from kg.records import Fact
from kg.store import entities, statements
from kg.text.words import name_key, words

_WIDTH = 720
_MOST_ENTITIES, _MOST_FACTS = 24, 120
_FEW_ENTITIES = 14
"""Up to this many, even an entity with a single fact is drawn."""
_LABEL_COLUMNS = 30
_COLUMN_WIDTH, _LABEL_HEIGHT, _DOT = 7.0, 26, 14
_STEPS = 250

Points = NDArray[np.float64]


@dataclass(frozen=True)
class Node:
    key: str
    """A fact's id, or an entity's key."""
    x: float
    y: float
    width: float
    label: str = ""


@dataclass(frozen=True)
class Network:
    width: int
    height: int
    keys: dict[str, str]
    """The key of every entity, drawn or not, by its name. The one with most facts comes first."""
    about: dict[str, list[str]]
    """The names of each fact's entities."""
    entities: list[Node]
    facts: list[Node]
    lines: list[tuple[Node, Node, str]]


def network_of(graph: Graph, facts: Sequence[Fact], known_at: str) -> Network | None:
    about = _about(graph, facts, known_at)
    counts = Counter(name for names in about.values() for name in names)
    if not counts:
        return None
    keys = {name: f"e{n}" for n, (name, _) in enumerate(counts.most_common())}
    shown = [name for n, name in enumerate(list(keys)[:_MOST_ENTITIES]) if n < _FEW_ENTITIES or counts[name] > 1]
    labels = {keys[name]: _shortened(name) for name in shown}
    drawn = [fact for fact in facts if any(keys[name] in labels for name in about[fact.id])][:_MOST_FACTS]
    order = {key: n for n, key in enumerate([*labels, *(fact.id for fact in drawn)])}
    links = [
        (order[fact.id], order[other], kind)
        for fact in drawn
        for kind, others in (
            ("about", [keys[name] for name in about[fact.id]]),
            ("superseded", [fact.superseded_by or ""]),
            ("disputed", [rival for rival in fact.disputed_by if rival > fact.id]),
        )
        for other in others
        if other in order
    ]
    sizes = np.array(
        [
            (_columns(labels[key]) * _COLUMN_WIDTH + 20, _LABEL_HEIGHT) if key in labels else (_DOT, _DOT)
            for key in order
        ]
    )
    height = min(150 + 8 * len(order), 540)
    points = _apart(_spread(len(order), links), sizes, np.array([_WIDTH, height], dtype=float))
    nodes = [
        Node(key, round(float(x), 1), round(float(y), 1), float(size[0]), labels.get(key, ""))
        for key, (x, y), size in zip(order, points, sizes, strict=True)
    ]
    lines = [(nodes[a], nodes[b], kind) for a, b, kind in links]
    return Network(_WIDTH, height, keys, about, nodes[: len(labels)], nodes[len(labels) :], lines)


def _about(graph: Graph, facts: Sequence[Fact], known_at: str) -> dict[str, list[str]]:
    """The entities that each fact was linked to when it was read, and any other on the page that its text names."""
    about = statements.entity_names(graph, (fact.id for fact in facts), known_at)
    aliases = entities.aliases(graph, known_at)
    spellings = {
        name: {aliases.names.get(id, name) for id in aliases.ids(name)} for names in about.values() for name in names
    }
    keys = [(name, one, f" {name_key(one)} ") for name, some in spellings.items() for one in sorted(some)]
    for fact in facts:
        said = f" {' '.join(words(fact.text))} "
        # A name of one word must keep its capitals, or "Go" would be named by "go".
        named = [name for name, one, key in keys if key in said and (" " in key.strip() or one in fact.text)]
        about[fact.id] = list(dict.fromkeys([*about[fact.id], *named]))
    return about


def _spread(count: int, links: Sequence[tuple[int, int, str]]) -> Points:
    """Stress majorisation: distances on the page approach those in the graph. The result fills the unit square."""
    hops = np.full((count, count), np.inf)
    np.fill_diagonal(hops, 0)
    for a, b, _ in links:
        hops[a, b] = hops[b, a] = 1
    for middle in range(count):
        hops = np.minimum(hops, hops[:, [middle]] + hops[[middle], :])
    hops[np.isinf(hops)] = 0.6 * hops[np.isfinite(hops)].max() + 1.5
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    turns = np.arange(count) * math.pi * (3 - math.sqrt(5))
    points: Points = np.sqrt(np.arange(count) + 1)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    for _ in range(_STEPS):
        gaps = points[:, None] - points[None]
        wanted = points[None] + gaps * (hops / (np.linalg.norm(gaps, axis=2) + 1e-9))[..., None]
        points = (points + (weights[..., None] * wanted).sum(axis=1) / (weights.sum(axis=1)[:, None] + 1e-9)) / 2
    # The longer axis is turned to lie across the page.
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    middle_point = (points.max(axis=0) + points.min(axis=0)) / 2
    filled: Points = (points - middle_point) / np.maximum(np.ptp(points, axis=0), (5, 2)) + 0.5
    return filled


def _apart(unit: Points, sizes: Points, box: Points) -> Points:
    """Fit the points to the box, and push apart what overlaps, each pair by the shorter way."""
    margin = sizes / 2 + 6
    points = (60, 24) + unit * (box - (120, 48))
    room = (sizes[:, None] + sizes[None]) / 2 + 5
    order = np.sign(np.subtract.outer(np.arange(len(sizes)), np.arange(len(sizes))))[..., None]
    for _ in range(_STEPS):
        points = np.clip(points, margin, box - margin)
        gaps = points[:, None] - points[None] + 1e-3 * order
        depth = room - np.abs(gaps)
        touching = (depth > 0.5).all(axis=2, keepdims=True) & (order != 0)
        if not touching.any():
            break
        points += 0.4 * (touching * (depth == depth.min(axis=2, keepdims=True)) * np.sign(gaps) * depth).sum(axis=1)
    fitted: Points = np.clip(points, margin, box - margin)
    return fitted


def _columns(text: str) -> float:
    return sum(2 if unicodedata.east_asian_width(mark) in "WF" else 1.25 if mark.isupper() else 1 for mark in text)


def _shortened(name: str) -> str:
    label = name = name.replace("`", "")
    while _columns(label) > _LABEL_COLUMNS:
        label = label[:-1]
    return (label if label == name else label.rstrip() + "…") or "…"
