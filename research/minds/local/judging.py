"""The local mind's judgement of a slot's values. Small models judge rivalry badly, so it acts only on strong signs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from urllib.parse import urlsplit

from kg.dates import clearly_before
from kg.slot_values import LEADING, Judgement, Sighting
from kg.slots import Slot
from research.language.entities import names
from research.language.roots import roots
from research.minds.local.answering import announces
from research.minds.local.near_copies import Wording
from research.minds.local.questions import asks_for_latest
from research.minds.local.values import kind, same_value

P = dict(near=4.0, early=6.0, shown=8.0, pub=1.5, doc=0.0, dnear=2.0, kind=3.0, copy=1.0, riv=6.0, rs=0.0, two=2, yn=0.6, cross=1, pn=4.3, ratio=1, scatter=2, ln=400, br=1, words=1, cl=2.5)

_SURE = 10.0
"""The score of what a stronger reader found, if the local one found nothing."""
_WORDINGS = 8
_COMPARED = 50


def judge(slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
    best = max((one.fill.score for one in sightings if one.fill.score is not None), default=_SURE)
    own = [best if one.fill.score is None else one.fill.score for one in sightings]
    if all(one.fill.doubtful for one, score in zip(sightings, own, strict=True) if score >= best - 1):
        return Judgement([0.0] * len(own))
    values = _grouped(sightings, own)
    if slot.shape == "yes_no":
        return _sides(slot, sightings, own, values)
    scores = _supported(slot, sightings, own, values)
    weights = _weights(slot, sightings, scores)
    if not slot.single:
        return Judgement(weights, values)
    leading = [[n for n in members if weights[n] >= LEADING] for members in values]
    leading = sorted(filter(None, leading), key=lambda members: -max(scores[n] for n in members))
    rivalry = _Rivalry(slot, sightings, own)
    return Judgement(weights, values, rivalry.successions(leading), list(rivalry.disputes(values, scores, weights)))


def publisher(sighting: Sighting) -> str:
    """The site of a page. The user's own files and records count as one publisher."""
    try:
        return (urlsplit(sighting.passage.excerpt.uri).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _uri(sighting: Sighting) -> str:
    return sighting.passage.excerpt.uri


def _grouped(sightings: Sequence[Sighting], scores: Sequence[float]) -> list[list[int]]:
    """The places of the sightings that give each value, best first."""
    values: list[list[int]] = []
    known: dict[str, list[int]] = {}
    for n in sorted(range(len(sightings)), key=lambda n: -scores[n]):
        spelling = sightings[n].fill.value
        if spelling not in known:
            alike = (one for one in values[:_COMPARED] if same_value(sightings[one[0]].fill.value, spelling))
            if (found := next(alike, None)) is None:
                values.append(found := [])
            known[spelling] = found
        known[spelling].append(n)
    return values


def _supported(
    slot: Slot, sightings: Sequence[Sighting], own: Sequence[float], values: Sequence[Sequence[int]]
) -> list[float]:
    """Scores, raised by what the other sightings say: the same wording, the same value, or the same kind of value."""
    scores, kinds = list(own), [kind(one.fill.value) for one in sightings]
    for n in sorted(range(len(own)), key=lambda n: -own[n])[: _WORDINGS if slot.changeable else 0]:
        wording = Wording.of(slot, sightings[n])
        for m, other in enumerate(sightings):
            is_open = own[n] - P["copy"] > scores[m] and kinds[m] == kinds[n] and other.since != sightings[n].since
            if is_open and wording.likeness(other.quote):
                scores[m] = own[n] - P["copy"]
    for members in values:
        heard = [sightings[n] for n in members if own[n] >= own[members[0]] - P["near"]]
        for n in members:
            scores[n] += P["pub"] * math.log2(len(set(map(publisher, heard))))
    votes: Counter[str] = Counter()
    top = max(scores)
    for one, score in zip(kinds, scores, strict=True):
        votes[one] += math.exp((score - top) / P["near"])  # type: ignore[assignment]
    most = max(votes.values())
    return [score - P["kind"] * (1 - votes[one] / most) for one, score in zip(kinds, scores, strict=True)]


def _weights(slot: Slot, sightings: Sequence[Sighting], scores: Sequence[float]) -> list[float]:
    """A sighting leads if it is near the best. Where values change, that is the best up to its own date."""
    top = max(scores)
    bar = dict.fromkeys(range(len(scores)), top)
    rivalled = set()
    if slot.changeable and slot.shape != "yes_no":
        so_far = -math.inf
        for since, places in groupby(sorted(bar, key=lambda n: sightings[n].since or "9"), lambda n: sightings[n].since):
            some = list(places)
            best = max(scores[n] for n in some)
            so_far = max(so_far, best)
            bar |= dict.fromkeys(some, max(so_far, top - P["early"] + P["near"]))
            rivalled |= {n for n in some if since and slot.single and scores[n] < best - P["dnear"]}
    if slot.single:  # One text is not read as disagreeing with itself.
        places_of = [(_uri(one), one.since, one.fill.valid_to) for one in sightings]
        best_of = dict(sorted(zip(places_of, scores, strict=True), key=lambda pair: pair[1]))
        rivalled |= {n for n, place in enumerate(places_of) if scores[n] < best_of[place]}
    weights = []
    for n, score in enumerate(scores):
        closeness = math.exp((score - top) / 8)
        leads = score >= bar[n] - P["near"] and n not in rivalled
        weight = LEADING * (1 + closeness if leads else closeness * 0.99)
        weights.append(round(weight, 3) if score >= bar[n] - P["shown"] else 0.0)
    return weights


def _sides(
    slot: Slot, sightings: Sequence[Sighting], own: Sequence[float], values: Sequence[Sequence[int]]
) -> Judgement:
    """Yes and no are rivals if both are stated plainly, and neither is one voice against many."""
    weights = _weights(slot, sightings, own)
    plain = [[n for n in members if weights[n] >= LEADING and not sightings[n].fill.unsure] for members in values]
    fewer, more = sorted(len({_uri(sightings[n]) for n in members}) for members in [*plain, []][:2])
    if not fewer:
        return Judgement(weights, values)
    rivals = [n for members in plain for n in members]
    if slot.changeable and _is_turn(*([sightings[n] for n in members] for members in plain)):
        return Judgement(weights, values, successions=[rivals])
    return Judgement(weights, values, disputes=[rivals] if fewer > 1 or more <= P["two"] else [])


def _is_turn(one: Sequence[Sighting], other: Sequence[Sighting]) -> bool:
    """Whether one side came wholly after the other, from the same publisher or with a word of change."""
    old, new = (one, other) if _before(one, other) else (other, one)
    if not _before(old, new):
        return False
    return bool(set(map(publisher, old)) & set(map(publisher, new))) or any(announces(one.quote) for one in new)


def _before(old: Sequence[Sighting], new: Sequence[Sighting]) -> bool:
    dates = [one.since for one in old if one.since], [one.since for one in new if one.since]
    return all(dates) and clearly_before(max(dates[0]), min(dates[1]))


class _Rivalry:
    """Which of the values of a slot with one value at a time exclude each other."""

    def __init__(self, slot: Slot, sightings: Sequence[Sighting], scores: Sequence[float]) -> None:
        self._slot, self._sightings, self._scores = slot, sightings, scores
        self._is_named = bool(names(slot.question))

    def successions(self, leading: Sequence[Sequence[int]]) -> list[list[int]]:
        """A publisher's later word replaces its earlier one. Between publishers it takes more."""
        if not self._slot.changeable:
            return []
        series: list[list[int]] = []
        for n in sorted((n for members in leading for n in members), key=lambda n: -self._scores[n]):
            one = self._sightings[n]
            if one.since:
                own = (s for s in series if publisher(self._sightings[s[0]]) == publisher(one) and self._alike(s[0], n))
                if (found := next(own, None)) is None:
                    series.append(found := [])
                found.append(n)
        pairs = combinations(leading[:4], 2)
        return series + [[*a, *b] for a, b in pairs if self._replaces(a, b) or self._replaces(b, a)]

    def disputes(
        self, values: Sequence[Sequence[int]], scores: Sequence[float], weights: Sequence[float]
    ) -> Iterator[list[int]]:
        """The best value, with those that other sources give as surely and that no date puts in order."""
        first, *rest = sorted(values, key=lambda members: -max(scores[n] for n in members))
        ours, rivals = [n for n in first if weights[n]], []
        close = sum(self._scores[members[0]] >= self._scores[first[0]] - P["near"] for members in values)
        for members in rest:
            theirs = [n for n in members if weights[n] and not self._sightings[n].fill.unsure]
            theirs = [n for n in theirs if _uri(self._sightings[n]) not in {_uri(self._sightings[m]) for m in ours}]
            if not (ours and theirs and self._alike(ours[0], theirs[0])) or self._is_ordered(ours, theirs):
                continue
            behind = self._scores[ours[0]] - self._scores[theirs[0]]
            voices, against = (len({_uri(self._sightings[n]) for n in side}) for side in (theirs, ours))
            if behind > (P["riv"] if voices > 1 else P["pn"]) or (not P["words"] and kind(self._sightings[theirs[0]].fill.value) == "words"):
                continue
            L = lambda n: len(self._sightings[n].passage.excerpt.passage.text) < P["ln"]
            is_brief = {0: any(map(L, theirs)), 1: L(theirs[0]) and L(ours[0]), 2: all(map(L, theirs + ours))}[P["br"]]
            is_clear = behind <= P["cl"] and close <= P["scatter"] and against <= P["ratio"] * voices
            if is_brief or (is_clear and not self._stand_together(ours, theirs)):
                rivals += theirs
        if rivals:
            yield [*ours, *rivals]

    def _stand_together(self, a: Sequence[int], b: Sequence[int]) -> bool:
        """A passage that names both values, as a list or a history does, shows that they can both be true."""

        def names_other(side: Sequence[int], other: int) -> bool:
            value = roots(self._sightings[other].fill.value) - roots(self._slot.question)
            texts = (self._sightings[n].passage.excerpt.passage.text for n in side)
            return bool(value) and any(value <= roots(text) for text in texts)

        return names_other(a, b[0]) or names_other(b, a[0])

    def _is_ordered(self, a: Sequence[int], b: Sequence[int]) -> bool:
        """Values that can change are in dispute only if no dates tell them apart."""
        dated = all(any(self._sightings[n].since for n in side) for side in (a, b))
        same_publisher = {publisher(self._sightings[n]) for n in a} & {publisher(self._sightings[n]) for n in b}
        return self._slot.changeable and dated and bool(same_publisher or self._replaces(a, b) or self._replaces(b, a))

    def _replaces(self, new: Sequence[int], old: Sequence[int]) -> bool:
        later, earlier = ([self._sightings[n] for n in side] for side in (new, old))
        if not (_before(earlier, later) and self._alike(new[0], old[0])):
            return False
        signs = asks_for_latest(self._slot.question), any(announces(one.quote) for one in later)
        return sum(signs) + (len(set(map(publisher, later))) > 1) > P["cross"]

    def _alike(self, n: int, m: int) -> bool:
        """Whether two sightings give one kind of value for one thing. Two firms' "the CEO" do not."""
        a, b = self._sightings[n], self._sightings[m]
        if kind(a.fill.value) != kind(b.fill.value):
            return False
        if self._is_named or _uri(a) == _uri(b) or publisher(a) or publisher(b):
            return True
        ours, theirs = _subjects(a), _subjects(b)
        return not (ours and theirs) or any(one <= other or other <= one for one in ours for other in theirs)


def _subjects(sighting: Sighting) -> list[frozenset[str]]:
    """The names of what a quote is about: its own, or else its document's."""
    excerpt = sighting.passage.excerpt
    for text in (sighting.quote, excerpt.passage.text, excerpt.title or ""):
        found = [roots(name) for name in names(text) if not same_value(name, sighting.fill.value)]
        if found := [name for name in found if name]:
            return found
    return []
