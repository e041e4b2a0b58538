"""An assistant as the mind: it is handed a slot's passages, and code checks the values that it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kg.belief.beliefs import When
from kg.errors import UsageError
from kg.graph import Graph
from kg.records import Excerpt
from kg.store import slot_values, slots
from kg.store.slot_values import Judgement, Sighting
from kg.store.slots import Slot
from research.answers import ask
from research.answers.filler import Filler
from research.ingest import Memory
from research.language import questions
from research.minds.claude import documents, filling
from research.minds.claude.grouping import Grouping
from research.minds.claude.messages import Json, plain
from research.minds.local.mind import LocalMind
from research.models import Models
from research.ui import Progress

READER = "assistant"
_ROOM = 50_000
"""Bytes of passages at a time. Clients cut a tool's result at about 25,000 tokens."""
_FAULTS = {
    "invented quotes": "its quote is not in that passage's text, word for word",
    "unsupported values": "its value is not in the passage, and does not follow from the quotes marked `inferred`",
    "invented dates": "its `from` or `until` is not given by the passage or its date",
    "undated ends": "nothing dates its end, so leave out `until` and make its role partial",
}
_FAULTS_NAMED = 8


@dataclass(frozen=True)
class Sheet:
    """What an assistant was handed. Its reply can name nothing else."""

    slot: Slot
    when: When
    excerpts: Sequence[Excerpt]
    known: Mapping[str, Sighting]
    material: Json
    """The question, what is known of it, and the passages under their documents."""
    more: int
    """Passages that did not fit."""


class Handover:
    def __init__(self, graph: Graph, models: Models) -> None:
        self._graph, self._mind = graph, _AssistedMind(models)
        self._filler = Filler(Memory(graph, models, lambda: self._mind, {}, Progress()))

    def sheet(self, question: str, when: When, *, changeable: bool | None, wordings: Sequence[str]) -> Sheet:
        """`changeable` and `wordings` count only if the graph has no slot for the question yet."""
        made = replace(questions.slot(question), wordings=tuple(plain(text, 120) for text in wordings))
        made = made if changeable is None else replace(made, changeable=changeable)
        slot = self._filler.slot(question, made=made if wordings or changeable is not None else None)
        # The local reader goes first. Otherwise the next `ask` would add its guesses, and judge them all anew.
        self._filler.fill(slot, when)
        unread = [one.passage.excerpt for one in self._filler.unread(slot, when)]
        excerpts = documents.in_order(next(iter(documents.batches(unread, _ROOM)), []))
        sightings = slot_values.sightings(self._graph, slots.readings(self._graph, slot))
        elsewhere = [one for one in sightings if one.passage.excerpt not in excerpts]
        material, known = filling.described(slot, elsewhere, _ROOM // 2)
        material["documents"] = documents.Labelled(excerpts, _ROOM).documents()
        return Sheet(slot, when, excerpts, known, material, len(unread) - len(excerpts))

    def take(self, sheet: Sheet, reply: Json) -> ask.Answer:
        """A passage is read only once for a slot, so nothing is kept unless the whole reply passes."""
        faults = _misnamed(reply, sheet)

        def refuse(what: str, sighting: Json) -> None:
            faults.append(f"{plain(sighting['value'], 60)!r} in {plain(sighting['passage'], 10)}: {_FAULTS[what]}")

        shown = documents.Labelled(sheet.excerpts, _ROOM)
        found, self._mind.grouping = filling.taken(sheet.slot, reply, sheet.known, shown.find, refuse)
        if faults:
            raise UsageError(f"Nothing was stored. {'; '.join(faults[:_FAULTS_NAMED])}. Mend that and call again.")
        fills = {one.id: found.get(one, []) for one in sheet.excerpts}
        return ask.answer_of(self._filler.accept(sheet.slot, READER, fills, sheet.when))


class _AssistedMind(LocalMind):
    grouping: Grouping | None = None

    def judge(self, slot: Slot, sightings: Sequence[Sighting]) -> Judgement:
        by_rule = super().judge
        return self.grouping.judgement(slot, sightings, by_rule) if self.grouping else by_rule(slot, sightings)


def _misnamed(reply: Json, sheet: Sheet) -> list[str]:
    ids = [value["id"] for value in reply["values"]]
    named = {id for some in (*reply["successions"], *reply["disputes"], [reply["best"]]) for id in some if id}
    known = {id for value in reply["values"] for id in value["known"]}
    return [
        *(f"two values have the id {plain(id, 20)!r}" for id in sorted(set(ids)) if ids.count(id) > 1),
        *(f"no value has the id {plain(id, 20)!r}" for id in sorted(named - set(ids))),
        *(f"no known entry has the id {plain(id, 20)!r}" for id in sorted(known - sheet.known.keys())),
    ]
