"""The local mind's judgement of a slot's values. Small models judge rivalry badly, so it acts only on strong signs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from urllib.parse import urlsplit

from kg.names import words
from kg.slot_values import LEADING, Judgement, Sighting
from kg.slots import Slot
from kg.text.figures import figures
from kg.text.values import agreement, dates
from research.language.roots import roots

P = dict(floor=-4.0, near=4.0, early=6.0, shown=6.0, pub=1.5, riv=2.5, dnear=2.0, sure=2.0)


@dataclass
class _Value:
    """The sightings that give one value, by their places."""

    spelling: str
    members: list[int]
    bonus: float = 0.0


def judge(slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
    best = max((one.fill.score for one in sightings if one.fill.score is not None), default=10.0)
    own = [best if one.fill.score is None else one.fill.score for one in sightings]
    values = _grouped(sightings, own)
    scores = list(own)
    for value in values:
        heard = {publisher(sightings[n]) for n in value.members if own[n] >= own[value.members[0]] - P["near"]}
        for n in value.members:
            scores[n] += P["pub"] * math.log2(len(heard))
    weights = _weights(slot, sightings, scores)
    leading = [n for n, weight in enumerate(weights) if weight >= LEADING]
    same = [value.members for value in values]
    if not slot.single:
        return Judgement(weights, same)
    by_publisher: dict[str, list[int]] = {}
    for n in leading:
        if sightings[n].since:
            by_publisher.setdefault(publisher(sightings[n]), []).append(n)
    successions = list(by_publisher.values()) if slot.changeable else []
    return Judgement(weights, same, successions)


def _weights(slot: Slot, sightings: Sequence[Sighting], scores: Sequence[float]) -> list[float]:
    top = max(scores)
    bar = dict.fromkeys(range(len(scores)), top)
    if slot.changeable:
        so_far = -math.inf
        in_time = sorted(bar, key=lambda n: sightings[n].since or "9")
        for _, places in groupby(in_time, lambda n: sightings[n].since):
            some = list(places)
            so_far = max(so_far, *(scores[n] for n in some))
            bar |= dict.fromkeys(some, max(so_far, top - P["early"] + P["near"]))
    weights = []
    for n, score in enumerate(scores):
        if score < P["floor"] or score < bar[n] - P["shown"]:
            weights.append(0.0)
        else:
            closeness = math.exp((score - top) / 8)
            weights.append(round(LEADING * (closeness + 1 if score >= bar[n] - P["near"] else closeness * 0.99), 3))
    return weights


def publisher(sighting: Sighting) -> str:
    """The site of a page. The user's own files and records count as one publisher."""
    try:
        return (urlsplit(sighting.passage.excerpt.uri).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _grouped(sightings: Sequence[Sighting], scores: Sequence[float]) -> list[_Value]:
    values: list[_Value] = []
    known: dict[str, _Value] = {}
    for n in sorted(range(len(sightings)), key=lambda n: -scores[n]):
        spelling = sightings[n].fill.value
        if spelling not in known:
            alike = (one for one in values[:50] if same_value(one.spelling, spelling))
            if (found := next(alike, None)) is None:
                values.append(found := _Value(spelling, []))
            known[spelling] = found
        known[spelling].members.append(n)
    return values


@lru_cache(maxsize=50_000)
def same_value(one: str, other: str) -> bool:
    """Whether two values differ only in spelling, precision or fullness: "Dr Lee" and "Ann Lee", "$5k" and "$5,000"."""
    for read in (dates, figures):
        ours, theirs = read(one), read(other)
        if ours and theirs:
            fits = [agreement(a, b) for a, b in zip(ours, theirs, strict=False)]
            if "unrelated" in fits:
                return ours[0].amount == theirs[0].amount if read is figures else False
            return "different" not in fits
    a, b = (roots(text) or frozenset(words(text)) for text in (one, other))
    a, b = (frozenset(word.removesuffix(".0") for word in own) for own in (a, b))
    if a <= b or b <= a:
        return True
    first, second = one.split(), other.split()
    are_names = all(part[0].isupper() for part in (*first, *second))
    return are_names and first[-1] == second[-1] and (first[0][0] == second[0][0] or len(a & b) > 1)
