"""Slot filling by a model: making a slot, finding values in passages, and grouping those values into rivals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kg.errors import ReplyError
from kg.records import Excerpt
from kg.store.slot_values import LEADING, Judgement, Sighting
from kg.store.slots import IS_IT_TRUE, Fill, Shape, Slot
from kg.text.dates import clearly_before
from research.minds.claude import evidence, grounding
from research.minds.claude.asker import Asker, in_parallel
from research.minds.claude.messages import Json, clip, fit, plain, size, sparse
from research.minds.protocol import Nearby, Noticed
from research.ui import counted

_WORDINGS = 3

_VALUES_SHOWN = 12

MOST_SHOWN = 60
_BEST = 1.0
_WEIGHTS = {"answer": 0.8, "partial": 0.4, "other": 0.0}

Key = tuple[str, Fill]
"""A sighting: its passage's id, and what was found there."""


@dataclass(frozen=True)
class Grouping:
    """Groups go by the ids that the model gave them."""

    members: Mapping[Key, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    successions: Sequence[Sequence[str]] = ()
    disputes: Sequence[Sequence[str]] = ()
    best: str = ""
    seen: frozenset[Key] = frozenset()
    """All that the model was shown, whether or not it placed them."""

    @classmethod
    def of(cls, reply: Json, known: Mapping[str, Sighting], found: Mapping[Key, str]) -> "Grouping":
        """`known` is by the ids that the request gave, and `found` holds the group of each new sighting."""
        values = reply["values"]
        placed = {_key(known[id]): one["id"] for one in values for id in one["known"] if id in known}
        roles = {one["id"]: one["role"] for one in values}
        seen = frozenset(map(_key, known.values()))
        return cls(placed | dict(found), roles, reply["successions"], reply["disputes"], reply["best"], seen)

    def covers(self, sightings: Sequence[Sighting]) -> bool:
        """Whether asking again would show the model no value that it has not judged."""
        judged = {fill.value for _, fill in (*self.members, *self.seen)}
        return all(one.fill.value in judged for one in _for_judge(sightings))

    def judgement(
        self, slot: Slot, sightings: Sequence[Sighting], by_rule: Callable[[Slot, Sequence[Sighting]], Judgement]
    ) -> Judgement:
        """Sightings that the model did not place, such as the old end of a long series, are judged `by_rule`."""
        by_weight = sorted(self.members.items(), key=lambda item: self._weight(slot, item[1]))
        spelt = {fill.value: group for (_, fill), group in by_weight}
        groups: defaultdict[str, list[int]] = defaultdict(list)
        weights, left = [0.0] * len(sightings), set()
        for n, one in enumerate(sightings):
            if (group := self.members.get(_key(one), spelt.get(one.fill.value))) is None:
                left.add(n)
            else:
                groups[group].append(n)
                weights[n] = self._weight(slot, group)

        def places(sets: Iterable[Sequence[str]]) -> list[list[int]]:
            return [[n for group in some for n in groups.get(group, ()) if weights[n] >= LEADING] for some in sets]

        same, successions, disputes = list(groups.values()), places(self.successions), places(self.disputes)
        for rivals in successions:
            for n in _late_ends(sightings, [own for own in same if own[0] in rivals]):
                weights[n] = 0.0
        if left:
            ruled = by_rule(slot, sightings)
            for n in left:
                weights[n] = min(ruled.weights[n], _WEIGHTS["answer"]) if self.members else ruled.weights[n]
            for sets, more in ((same, ruled.same), (successions, ruled.successions), (disputes, ruled.disputes)):
                sets += [list(some) for some in more if not left.isdisjoint(some)]
        return Judgement(weights, same, successions, disputes)

    def _weight(self, slot: Slot, group: str) -> float:
        role = self.roles[group]
        return _BEST if role == "answer" and (group == self.best or not slot.single) else _WEIGHTS[role]


def slot(asker: Asker, question: str, near: Sequence[Slot]) -> Slot:
    room, by_id = asker.room("slot"), {f"S{n}": one for n, one in enumerate(near, 1)}
    listed = [{"id": id, "question": clip(one.question, 600)} for id, one in by_id.items()]
    reply = asker.ask("slot", fit({"question": clip(question, room * 2 // 3)}, {"slots": listed}, room))
    shape: Shape = "yes_no" if question.startswith(IS_IT_TRUE) else reply["shape"]
    if (same := by_id.get(reply["same_as"].strip().upper())) and (same.shape == "yes_no") == (shape == "yes_no"):
        return same
    wordings = tuple(filter(None, (plain(text, 120) for text in reply["wordings"][:_WORDINGS])))
    claim = (plain(reply["claim"], 1_000) or question) if shape == "yes_no" else ""
    if question.startswith(IS_IT_TRUE):  # What is verified is the user's own sentence.
        claim = f"{question.removeprefix(IS_IT_TRUE).rstrip('?')}."
    return Slot(question, shape, reply["single"] or bool(claim), reply["changeable"], wordings, claim)


def read(
    asker: Asker, slot: Slot, excerpts: Sequence[Excerpt], known: Sequence[Sighting]
) -> tuple[dict[Excerpt, list[Fill]], Grouping | None]:
    """The values in each passage that was not declined. If one request held them all, its judgement too."""
    again = {excerpt.id for excerpt in excerpts}
    room = asker.room("fill")
    material, earlier = described(slot, [one for one in known if one.passage.excerpt.id not in again], room // 2)
    room -= size(material)
    groupings = []

    def ask(batch: Sequence[Excerpt]) -> dict[Excerpt, list[Fill]]:
        shown = evidence.PassageTable(batch, room)
        reply = asker.ask("fill", material | {"documents": shown.documents()}, divisible=len(batch) > 1, dated=True)
        found, judged = taken(slot, reply, earlier, shown.find, lambda what, _sighting: asker.drop(what))
        if len(batch) == len(excerpts):
            groupings.append(judged)
        return {excerpt: found.get(excerpt, []) for excerpt in batch}

    batches = evidence.batches(evidence.in_order(excerpts), room)
    answers = in_parallel(lambda batch: asker.divide(batch, ask, lambda _excerpt, why: asker.say(why)), batches)
    return {excerpt: fills for found in answers for excerpt, fills in found.items()}, next(iter(groupings), None)


def judge(asker: Asker, slot: Slot, sightings: Sequence[Sighting]) -> Grouping:
    """One value that only a model has read needs no judge."""
    if len({one.fill.value for one in sightings}) == 1 and all(one.fill.score is None for one in sightings):
        return Grouping(dict.fromkeys(map(_key, sightings), "A"), {"A": "answer"}, best="A")
    material, known = described(slot, sightings, asker.room("fill"))
    return Grouping.of(asker.ask("fill", material | {"documents": []}, dated=True), known, {})


def described(slot: Slot, sightings: Sequence[Sighting], room: int) -> tuple[Json, dict[str, Sighting]]:
    """A slot and what is known of it, as a reader is shown them; and those sightings by their ids."""
    fixed = {"question": clip(slot.question, room // 2), "shape": slot.shape, "single": slot.single}
    fixed |= sparse(claim=clip(slot.claim, room // 4))
    known = {f"K{n}": one for n, one in enumerate(_for_judge(sightings), 1)}
    material = fit(fixed, {"known": [{"id": id} | _card(one) for id, one in reversed(known.items())]}, room)
    material["known"].reverse()
    return material, {card["id"]: known[card["id"]] for card in material["known"]}


def taken(
    slot: Slot, reply: Json, known: Mapping[str, Sighting], find: grounding.Find, drop: grounding.Drop
) -> tuple[dict[Excerpt, list[Fill]], Grouping]:
    """What code accepts of a reader's reply."""
    found: dict[Excerpt, list[Fill]] = {}
    groups: dict[Key, str] = {}
    for value in reply["values"]:
        claimed = value["sightings"] if value["role"] != "other" else ()
        for excerpt, fill in grounding.checked_values(slot, claimed, find, drop):
            found.setdefault(excerpt, []).append(fill)
            groups[excerpt.id, fill] = value["id"]
    return found, Grouping.of(reply, known, groups)


def _card(sighting: Sighting) -> Json:
    excerpt, fill = sighting.passage.excerpt, sighting.fill
    return sparse(
        value=clip(fill.value, 300),
        quote=clip(sighting.quote, 500),
        **evidence.head(excerpt) | {"published": sighting.passage.date, "authors": "", "from": fill.valid_from},
        section=clip(" > ".join(excerpt.passage.section[-2:]), 120),
        lead=clip(excerpt.passage.lead, 200),
        until=fill.valid_to,
        hedged=fill.hedged,
        inferred=fill.inferred,
    )


def notice(asker: Asker, excerpts: Sequence[Excerpt], nearby: Nearby) -> Iterator[list[Noticed]]:
    """The finds of one request after another. Store each lot before taking the next, so that its slots are reused."""
    room = asker.room("notice")
    for_slots = room // 4
    groups: dict[str, dict[str, str]] = {}
    """By slot id, the first wording of each value's every wording."""

    def ask(batch: Sequence[Excerpt]) -> dict[Excerpt, list[Noticed]]:
        shown = evidence.PassageTable(batch, room - for_slots)
        by_id = {f"S{n}": slot for n, slot in enumerate(nearby(batch), 1)}
        listed = [
            sparse(id=id, question=clip(slot.question, 300), values=list(groups.get(slot.id, ()))[-_VALUES_SHOWN:])
            for id, slot in by_id.items()
        ]
        material = fit({}, {"slots": listed}, for_slots) | {"documents": shown.documents()}
        found: dict[Excerpt, list[Noticed]] = {excerpt: [] for excerpt in batch}
        for entry in asker.ask("notice", material, divisible=len(batch) > 1)["entries"]:
            new = Slot(plain(entry["question"], 300), entry["shape"], changeable=True)
            if (slot := by_id.get(entry["slot"].strip().upper(), new)).question:
                own = groups.setdefault(slot.id, {})
                for one in entry["sightings"]:
                    claimed = [one | {"inferred": False}]
                    for excerpt, fill in grounding.checked_values(
                        slot, claimed, shown.find, lambda what, _: asker.drop(what)
                    ):
                        group = own.setdefault(fill.value, own.get(plain(one["same_as"], 300), fill.value))
                        found[excerpt].append(Noticed(slot, excerpt, fill, group))
        return found

    for batch in evidence.batches(evidence.in_order(excerpts), room - for_slots):
        try:
            found = asker.divide(batch, ask, lambda _excerpt, why: asker.say(why))
        except ReplyError as error:
            asker.say(str(error))
            found = {}
        if left := len(batch) - len(found):
            asker.say(f"The values in {counted(left, 'passage')} will be found only when a question reaches them.")
        yield [one for some in found.values() for one in some]


def _key(sighting: Sighting) -> Key:
    return sighting.passage.excerpt.id, sighting.fill


def _for_judge(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Those that a judge is shown, oldest first. Of too many, the newest that are first or last in their spelling."""
    firsts = {one.fill.value: one for one in reversed(sightings)}
    lasts = {one.fill.value: one for one in sightings}
    ends = [one for one in sightings if one is firsts[one.fill.value] or one is lasts[one.fill.value]]
    return list(sightings) if len(sightings) <= MOST_SHOWN else ends[-MOST_SHOWN:]


def _late_ends(sightings: Sequence[Sighting], values: Sequence[Sequence[int]]) -> list[int]:
    """Ends that are dated after a successor began, as when a later text speaks of "the former chair".

    Such a date says only that the value had ended by then, and would put it in dispute with its successor.
    """
    late = []
    for own in values:
        others = (sightings[n] for value in values if value is not own for n in value)
        starts = [one.since for one in others if one.since and not one.fill.valid_to and not one.fill.hedged]
        held = [one.passage.date for n in own if not (one := sightings[n]).fill.valid_to and one.passage.date]
        for n in own:
            if end := sightings[n].fill.valid_to:
                last = max((day for day in held if not clearly_before(end, day)), default=None)
                late += [n] * any(clearly_before(last, start) and clearly_before(start, end) for start in starts)
    return late
