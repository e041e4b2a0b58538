"""An assistant as the mind: it is handed a slot's passages, and code checks the values that it hands back."""

from collections.abc import Sequence
from dataclasses import replace

from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.records import Excerpt
from kg.store.slot_values import Judgement, Sighting
from kg.store.slots import Fill, Slot
from research.language import questions
from research.minds.claude import evidence, filling
from research.minds.claude.filling import Grouping
from research.minds.claude.messages import Json, plain
from research.minds.local.mind import LocalMind
from research.minds.protocol import Sheet

_ROOM = 50_000
"""Bytes of passages at a time. Clients cut a tool's result at about 25,000 tokens."""
_FAULTS = {
    "invented quotes": "its quote is not in that passage's text, word for word",
    "unsupported values": "its value is not in the passage, and does not follow from the quotes marked `inferred`",
    "invented dates": "its `from` or `until` is not given by the passage or its date",
    "undated ends": "nothing dates its end, so leave out `until` and make its role partial",
}
_FAULTS_NAMED = 8


class AssistantMind(LocalMind):
    """The local mind, except that it judges a slot's values as the assistant grouped them."""

    _grouping: Grouping | None = None

    def worded_slot(self, question: str, changeable: bool | None, wordings: Sequence[str]) -> Slot:
        made = replace(questions.slot(question), wordings=tuple(plain(text, 120) for text in wordings))
        return made if changeable is None else replace(made, changeable=changeable)

    def sheet(self, slot: Slot, when: When, unread: Sequence[Excerpt], known: Sequence[Sighting]) -> Sheet:
        excerpts = evidence.in_order(next(iter(evidence.batches(unread, _ROOM)), []))
        elsewhere = [one for one in known if one.passage.excerpt not in excerpts]
        material, by_id = filling.described(slot, elsewhere, _ROOM // 2)
        material["documents"] = evidence.PassageTable(excerpts, _ROOM).documents()
        return Sheet(slot, when, excerpts, by_id, material, len(unread) - len(excerpts))

    def take(self, sheet: Sheet, reply: Json) -> dict[str, list[Fill]]:
        faults = _misnamed(reply, sheet)

        def refuse(what: str, sighting: Json) -> None:
            faults.append(f"{plain(sighting['value'], 60)!r} in {plain(sighting['passage'], 10)}: {_FAULTS[what]}")

        shown = evidence.PassageTable(sheet.excerpts, _ROOM)
        found, self._grouping = filling.taken(sheet.slot, reply, sheet.known, shown.find, refuse)
        if faults:
            raise UsageError(f"Nothing was stored. {'; '.join(faults[:_FAULTS_NAMED])}. Mend that and call again.")
        return {one.id: found.get(one, []) for one in sheet.excerpts}

    def judge(self, slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
        by_rule = super().judge
        return self._grouping.judgement(slot, sightings, by_rule) if self._grouping else by_rule(slot, sightings)


def _misnamed(reply: Json, sheet: Sheet) -> list[str]:
    ids = [value["id"] for value in reply["values"]]
    named = {id for some in (*reply["successions"], *reply["disputes"], [reply["best"]]) for id in some if id}
    known = {id for value in reply["values"] for id in value["known"]}
    return [
        *(f"two values have the id {plain(id, 20)!r}" for id in sorted(set(ids)) if ids.count(id) > 1),
        *(f"no value has the id {plain(id, 20)!r}" for id in sorted(named - set(ids))),
        *(f"no known entry has the id {plain(id, 20)!r}" for id in sorted(known - sheet.known.keys())),
    ]
