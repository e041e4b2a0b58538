"""Lines up the parts of two frames, role by role."""

from typing import Literal

from kg.text.names import name_key
from kg.text.values import Agreement, agreement
from research.language import places
from research.language.attributes import EXCLUSIVE
from research.language.frames import Frame
from research.language.phrases import Part
from research.language.vocabulary import RELATIVES, without_negation

Match = Agreement | Literal["opposite", "succeeds", "missing"]
"""Beyond values: `opposite` words exclude each other, `succeeds` if a thing can pass from one to the other, and
`missing` is a role that only one statement fills."""

PLACED = ("seat", "location", "address", "venue")


def match_parts(a: Frame, b: Frame) -> list[tuple[str, Match]]:
    """For each part of either frame, its role and how it matches the other's."""
    found: list[tuple[str, Match]] = []
    for role in sorted({part.role for part in a.parts + b.parts}):
        xs, ys = ([part for part in f.parts if part.role == role] for f in (a, b))
        for x in list(xs):
            if twin := next((y for y in ys if _match(x, y, a, b) == "equal"), None):
                xs.remove(x)
                ys.remove(twin)
                found.append((role, "equal"))
        if len(xs) == len(ys) == 1:
            found.append((role, _match(xs[0], ys[0], a, b)))
        elif xs or ys:
            found.append((role, "unrelated" if xs and ys else "missing"))
    return found


def _match(x: Part, y: Part, a: Frame, b: Frame) -> Match:
    # Word order is free in "risk of stroke" and "stroke risk", but not in a name or a clause.
    ordered = len(x.words) > 5 or x.named or y.named or bool(RELATIVES.intersection(x.words))
    if (x.words == y.words or (not ordered and sorted(x.words) == sorted(y.words))) and len(x.values) == len(y.values):
        agreements = [agreement(p, q) for p, q in zip(x.values, y.values, strict=True)]
        if agreements.count("different") > 1 or "unrelated" in agreements:
            return "unrelated"
        return "different" if "different" in agreements else "compatible" if "compatible" in agreements else "equal"
    if x.values or y.values:
        return "unrelated"
    if x.named and y.named and (x.role == "value" or a.event):
        return _names(x, y, placed=x.role == "place" or a.attribute in PLACED)
    only_x, only_y = set(x.words) - set(y.words), set(y.words) - set(x.words)
    if x.role == "value" and a.worded and b.worded and max(len(x.words), len(y.words)) <= 3:
        return "different" if only_x and only_y else "compatible"
    if len(only_x) != 1 or len(only_y) != 1:
        return "unrelated"
    (p,), (q,) = only_x, only_y
    if x.role == "object" and a.attribute == "require" and x.named and p[0].isdigit() and q[0].isdigit():
        return "succeeds"  # A program supports many versions of another, and requires one.
    if x.role == "manner" or (x.role == "object" and a.attribute in ("be", "associate", "have")):
        if (changeable := EXCLUSIVE.get(frozenset((p, q)))) is not None:
            return "succeeds" if changeable and len(x.words) <= 2 else "opposite"
        if without_negation(p) == q or without_negation(q) == p:
            return "opposite"
    return "unrelated"


def _names(x: Part, y: Part, *, placed: bool) -> Match:
    """A name that shortens the other, or a place that may hold the other, is no rival."""
    short, long = sorted((x.words, y.words), key=lambda words: (len(words), len("".join(words)), words))
    if len(long) == 1 and long[0].startswith(f"{short[0]}."):
        return "compatible"  # Version 3.2 may be 3.2.1.
    initials = "".join(word[0] for word in long if word not in ("of", "the"))
    abbreviated = all(any(word in (full, full[0] * word.isalpha()) for full in long) for word in short)
    if abbreviated or "".join(short) in (initials, "".join(long)):
        return "compatible"
    if placed:
        p, q = (places.SPELLINGS.get(key, key) for key in (name_key(part.text.split(",")[0]) for part in (x, y)))
        if p == q or places.level(p) != places.level(q):
            return "compatible"
    return "different"
