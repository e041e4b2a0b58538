"""The local mind's judgement of a slot's values: which are the same, how far each is believed, and which are rivals.

Small models judge rivalry badly, so only strong signs of it count.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, groupby
from urllib.parse import urlsplit

from kg.store.slot_values import LEADING, Judgement, Sighting
from kg.store.slots import Slot
from kg.text.dates import clearly_before
from kg.text.figures import figures
from research.language.proper_names import names
from research.language.questions import asks_for_latest
from research.language.reading import parse
from research.language.short_values import are_comparable, kind, same_value
from research.language.vocabulary import roots
from research.minds.local.near_copies import Wording
from research.minds.local.reader import announces, ends, is_notice_of_end
from research.minds.protocol import Extract

# All in logits.
_SURE = 10.0
"""The score of what a stronger reader found, if the local one found nothing."""
_NEAR = 3.0
"""How far behind the best a sighting may be and still give the answer."""
_WEAKER = 2.0
"""A newer value that is further behind needs some other sign that it replaces the best."""
_EARLIER = 5.0
"""How much more is allowed to one that is older than the best."""
_GOOD, _BEYOND_GOOD = 10.0, 0.4
"""Beyond a good score only a share counts, so that a very well worded old answer does not bury a new one."""
_SHOWN = 8.0
_A_COPY, _MOST_LENT = 1.0, 4.0
"""What a near copy of a good quote scores less than it, and the most that it gains."""
_TWICE_THE_PUBLISHERS = 3.5
_ODD_KIND = 3.0

_WORDINGS = 8
_COMPARED = 50

Sets = list[list[int]]

_BRIEF = 400
"""Characters. A passage this short has little else that the reader could mistake for the value."""
_BEHIND_IF_BRIEF, _EVEN = 6.0, 4.0
"""Logits."""
_WEAK = 2.0
"""A sighting that scores less may well answer some other question."""
_FEW_VOICES = 3
_PAIRED = 4


def judge(slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
    best = max((one.fill.score for one in sightings if one.fill.score is not None), default=_SURE)
    own = [best if one.fill.score is None else one.fill.score for one in sightings]
    if all(one.fill.doubtful for one, score in zip(sightings, own, strict=True) if score >= best - 1):
        return Judgement([0.0] * len(own))
    values = _grouped(sightings, own)
    if slot.shape == "yes_no":
        weights = _weights(slot, sightings, own)
        return Judgement(weights, values, *_rival_sides(slot, sightings, values, weights))
    scores = _supported(slot, sightings, own)
    weights = _weights(slot, sightings, scores)
    if not slot.single:
        return Judgement(weights, values)
    for members in values if slot.changeable else ():
        # A doubtful mention must not stretch a value's term, and so retire the value that really held then.
        if any(weights[n] >= LEADING and sightings[n].since for n in members):
            for n in (n for n in members if weights[n] < LEADING and sightings[n].since):
                weights[n] = 0.0
    values.sort(key=lambda members: -max(scores[n] for n in members))
    rivals = _Rivals(slot, sightings, own, weights)
    return Judgement(weights, values, rivals.successions(values), rivals.disputes(values))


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


def _supported(slot: Slot, sightings: Sequence[Sighting], own: Sequence[float]) -> list[float]:
    """Scores, moved by what the other sightings say: the same wording, the same value, or the same kind of value."""
    scores, kinds = list(own), [kind(one.fill.value) for one in sightings]
    for n in sorted(range(len(own)), key=lambda n: -own[n])[: _WORDINGS if slot.changeable else 0]:
        wording = Wording.of(slot, sightings[n])
        for m, other in enumerate(sightings):
            is_open = own[n] - _A_COPY > scores[m] and other.since != sightings[n].since
            is_open = is_open and are_comparable(other.fill.value, sightings[n].fill.value)
            if is_open and (wording.likeness(other.quote) or _tells_of_replacing(slot, other, sightings[n])):
                scores[m] = max(scores[m], min(own[n] - _A_COPY, own[m] + _MOST_LENT))
    votes: defaultdict[str, float] = defaultdict(float)
    top = max(scores)
    for one, score in zip(kinds, scores, strict=True):
        votes[one] += math.exp((score - top) / _NEAR)
    most = max(votes.values())
    return [
        score + _TWICE_THE_PUBLISHERS * math.log2(heard) - _ODD_KIND * (1 - votes[one] / most)
        for one, score, heard in zip(kinds, scores, _publishers_naming(slot, sightings), strict=True)
    ]


def _publishers_naming(slot: Slot, sightings: Sequence[Sighting]) -> list[int]:
    """For each, how many publishers have its value in their passages, whatever the reader made of those."""
    told: defaultdict[str, set[str]] = defaultdict(set)
    for publisher, text in {(_publisher(one), one.passage.excerpt.passage.text) for one in sightings}:
        told[publisher] |= roots(text)
    asked = roots(slot.question)
    values = [roots(one.fill.value) - asked for one in sightings]
    return [max(sum(value <= own for own in told.values()), 1) if value else 1 for value in values]


def _tells_of_replacing(slot: Slot, new: Sighting, old: Sighting) -> bool:
    """A later quote with a word of change, which names the old value or has all the question's words."""
    is_later = bool(old.since and new.since and old.since < new.since)
    is_about_it = old.fill.value in new.quote or roots(slot.question) <= roots(new.quote)
    return is_later and is_about_it and announces(new.quote) and not same_value(old.fill.value, new.fill.value)


def _weights(slot: Slot, sightings: Sequence[Sighting], scores: Sequence[float]) -> list[float]:
    """A sighting leads if it is near the best. Where values change, that is the best up to its own date."""
    top, outdone = max(scores), set()
    bars = [top] * len(scores)
    if slot.changeable and slot.shape != "yes_no":
        holders = _best_so_far(sightings, scores)
        if slot.single:
            outdone = {
                n for n, m in enumerate(holders) if _yields(slot, sightings[n], sightings[m], scores[m] - scores[n])
            }
        scores = [min(score, _GOOD + _BEYOND_GOOD * (score - _GOOD)) for score in scores]
        top = max(scores)
        bars = [max(scores[m], top - _EARLIER) for m in holders]
    if slot.single:  # One text is not read as disagreeing with itself.
        texts = [(one.uri, one.since, one.fill.valid_to) for one in sightings]
        best_of = dict(sorted(zip(texts, scores, strict=True), key=lambda pair: pair[1]))
        outdone |= {n for n, text in enumerate(texts) if scores[n] < best_of[text]}
    weights = []
    for n, score in enumerate(scores):
        closeness = math.exp((score - top) / _SHOWN)
        leads = score >= bars[n] - _NEAR and n not in outdone
        weight = LEADING * (1 + closeness if leads else closeness * 0.99)
        weights.append(round(weight, 3) if score >= bars[n] - _SHOWN else 0.0)
    return weights


def _best_so_far(sightings: Sequence[Sighting], scores: Sequence[float]) -> list[int]:
    """For each, the place of the best sighting that is not known to be later."""
    undated = [n for n, one in enumerate(sightings) if not one.since]
    best = sorted(undated, key=lambda n: -scores[n])[:1]
    found: dict[int, int] = {}
    in_time = sorted(range(len(sightings)), key=lambda n: sightings[n].since or "9")
    for _, places in groupby(in_time, lambda n: sightings[n].since):
        some = list(places)
        best = [max([*best, *some], key=lambda n: scores[n])]
        found |= dict.fromkeys(some, best[0])
    return [found[n] for n in range(len(sightings))]


def _yields(slot: Slot, one: Sighting, better: Sighting, behind: float) -> bool:
    """Whether being newer is not enough for a sighting to give the answer in a better one's place."""
    if same_value(one.fill.value, better.fill.value):
        return False
    is_weaker = behind > _WEAKER
    if not are_comparable(one.fill.value, better.fill.value):
        return True
    if is_weaker and _publisher(one) != _publisher(better):  # A page's date says little of its content.
        return True
    is_in_doubt = (is_weaker and kind(one.fill.value) == "figure") or (one.fill.unsure and not better.fill.unsure)
    return is_in_doubt and not (announces(one.quote) or Wording.of(slot, better).likeness(one.quote))


def _publisher(sighting: Sighting) -> str:
    """The site of a page. The user's own files and records count as one publisher."""
    try:
        return (urlsplit(sighting.uri).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _rival_sides(slot: Slot, sightings: Sequence[Sighting], sides: Sets, weights: Sequence[float]) -> tuple[Sets, Sets]:
    """Successions and disputes between yes and no. Both must be stated plainly, and not by one voice against many."""
    plain = [[n for n in members if weights[n] >= LEADING and not sightings[n].fill.unsure] for members in sides]
    if len(plain) != 2 or not all(plain):
        return [], []
    both, said = [n for side in plain for n in side], [[sightings[n] for n in side] for side in plain]
    old, new = said if _before(*said) else said[::-1]
    # A finding is not overturned by being older, so it takes a matter that is known to change.
    can_turn = asks_for_latest(slot.question) or parse(slot.claim).changeable
    is_turn = can_turn and (_publishers(old) & _publishers(new) or _announce(new))
    is_over = any(
        ends(slot.claim, one.quote) or is_notice_of_end(slot.claim, Extract.whole(one.passage).heading + one.quote)
        for one in new
    )
    if slot.changeable and _before(old, new) and (is_turn or is_over):
        return [both], []
    fewer, more = sorted(map(_voices, said))
    return [], [both] if fewer > 1 or more <= _FEW_VOICES or _is_tested([*old, *new]) else []


class _Rivals:
    """For a slot with one value at a time. Values are sets of places among the sightings, the best value first."""

    def __init__(
        self, slot: Slot, sightings: Sequence[Sighting], scores: Sequence[float], weights: Sequence[float]
    ) -> None:
        self._slot, self._sightings, self._scores, self._weights = slot, sightings, scores, weights
        self._is_named = any(not slot.question.endswith(f"is the {name}?") for name in names(slot.question))

    def successions(self, values: Sets) -> Sets:
        """A publisher's later word replaces its earlier one. Between publishers it takes more."""
        if not self._slot.changeable:
            return []
        leading = [some for members in values if (some := [n for n in members if self._weights[n] >= LEADING])]
        series: Sets = []
        for n in sorted((n for members in leading for n in members), key=lambda n: -self._scores[n]):
            if self._sightings[n].since:
                if (found := next((one for one in series if self._continues(one[0], n)), None)) is None:
                    series.append(found := [])
                found.append(n)
        pairs = combinations(leading[:_PAIRED], 2)
        return series + [[*a, *b] for a, b in pairs if self._replaces(a, b) or self._replaces(b, a)]

    def disputes(self, values: Sets) -> Sets:
        """The best value, with those that other sources give about as surely and that no date puts in order."""
        first, *rest = values
        ours, rivals = [n for n in first if self._weights[n]], []
        sources = {one.uri for one in self._at(ours)}
        close = sum(self._scores[members[0]] >= self._scores[first[0]] - _EVEN for members in values)
        for members in rest:
            theirs = [n for n in members if self._weights[n] and self._sightings[n].uri not in sources]
            theirs = [n for n in theirs if not self._sightings[n].fill.unsure]
            if ours and theirs and self._could_dispute(ours, theirs) and self._is_clear(ours, theirs, close):
                rivals += theirs
        return [[*ours, *rivals]] if rivals else []

    def _at(self, places: Iterable[int]) -> list[Sighting]:
        return [self._sightings[n] for n in places]

    def _continues(self, n: int, m: int) -> bool:
        """Plain words may all be true at once, so they need one wording or a word of change. So do weak sightings."""
        a, b = self._at((n, m))
        if _publisher(a) != _publisher(b) or not self._alike(n, m):
            return False
        if a.uri == b.uri:
            return True
        if {len(figures(one.fill.value)) for one in (a, b)} == {1, 2}:  # A range and a figure seldom measure one thing.
            return False
        is_clear = kind(a.fill.value) != "words" and min(self._scores[n], self._scores[m]) >= _WEAK
        return is_clear or _announce([a, b]) or bool(Wording.of(self._slot, a).likeness(b.quote))

    def _could_dispute(self, a: Sequence[int], b: Sequence[int]) -> bool:
        """Values that can change are in dispute only if no dates tell them apart."""
        ours, theirs = self._at(a), self._at(b)
        if kind(theirs[0].fill.value) == "words" or not self._alike(a[0], b[0]):
            return False
        is_dated = self._slot.changeable and all(any(one.since for one in side) for side in (ours, theirs))
        return not (
            is_dated and (_publishers(ours) & _publishers(theirs) or self._replaces(a, b) or self._replaces(b, a))
        )

    def _is_clear(self, a: Sequence[int], b: Sequence[int], close_values: int) -> bool:
        """In long passages, it takes two even camps. A text that names both values shows that both can be true."""
        ours, theirs, behind = self._at(a), self._at(b), self._scores[a[0]] - self._scores[b[0]]
        if _is_tested([*ours, *theirs]):
            return True
        if all(len(side[0].passage.excerpt.passage.text) < _BRIEF for side in (ours, theirs)):
            return behind <= _BEHIND_IF_BRIEF
        are_camps = behind <= _EVEN and close_values <= 2 and _voices(ours) <= _voices(theirs)
        return are_camps and not (self._mention(ours, theirs[0]) or self._mention(theirs, ours[0]))

    def _mention(self, side: Sequence[Sighting], other: Sighting) -> bool:
        value = roots(other.fill.value) - roots(self._slot.question)
        return bool(value) and any(value <= roots(one.passage.excerpt.passage.text) for one in side)

    def _replaces(self, new: Sequence[int], old: Sequence[int]) -> bool:
        """It takes two of these: the question asks for the latest, a word of change, and several publishers."""
        later = self._at(new)
        if not (_before(self._at(old), later) and self._alike(new[0], old[0])):
            return False
        return asks_for_latest(self._slot.question) + _announce(later) + (len(_publishers(later)) > 1) >= 2

    def _alike(self, n: int, m: int) -> bool:
        """Whether two sightings give one kind of value for one thing. Two firms' "the CEO" do not."""
        a, b = self._at((n, m))
        if not are_comparable(a.fill.value, b.fill.value):
            return False
        if self._is_named or a.uri == b.uri or _publisher(a) or _publisher(b):
            return True
        ours, theirs = _subjects(a, self._slot), _subjects(b, self._slot)
        return not (ours and theirs) or any(one <= other or other <= one for one in ours for other in theirs)


def _voices(side: Sequence[Sighting]) -> int:
    return len({one.uri for one in side})


def _publishers(side: Sequence[Sighting]) -> set[str]:
    return set(map(_publisher, side))


def _announce(side: Sequence[Sighting]) -> bool:
    return any(announces(one.quote) for one in side)


def _is_tested(sightings: Sequence[Sighting]) -> bool:
    """An experiment is made to test the question, so how well its output reads is no matter."""
    return any(one.uri.startswith("experiment:") for one in sightings)


def _before(old: Sequence[Sighting], new: Sequence[Sighting]) -> bool:
    earlier, later = ([one.since for one in side if one.since] for side in (old, new))
    return bool(earlier and later) and clearly_before(max(earlier), min(later))


def _subjects(sighting: Sighting, slot: Slot) -> list[frozenset[str]]:
    """The names of what a quote is about: its own, or else its passage's or its document's."""
    excerpt, asked = sighting.passage.excerpt, roots(slot.question)
    for text in (sighting.quote, excerpt.passage.text, excerpt.title or ""):
        others = (name for name in names(text) if not same_value(name, sighting.fill.value))
        if found := [own for name in others if (own := roots(name) - asked)]:
            return found
    return []
