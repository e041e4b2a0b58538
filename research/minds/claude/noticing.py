"""Finding, in new passages, the values that a later document could change, each under the slot that asks for it."""

from collections.abc import Iterator, Sequence

from kg.errors import ReplyError
from kg.records import Excerpt
from kg.store.slots import Slot
from research.minds.claude import documents, values
from research.minds.claude.asker import Asker
from research.minds.claude.material import clip, fit, sparse
from research.minds.claude.messages import plain
from research.minds.protocol import Nearby, Noticed
from research.ui import counted

_VALUES_SHOWN = 12


def notice(asker: Asker, excerpts: Sequence[Excerpt], nearby: Nearby) -> Iterator[list[Noticed]]:
    """The finds of one request after another. Store each lot before taking the next, so that its slots are reused."""
    room = asker.room("notice")
    for_slots = room // 4
    groups: dict[str, dict[str, str]] = {}
    """By slot id, the first wording of each value's every wording."""

    def ask(batch: Sequence[Excerpt]) -> dict[Excerpt, list[Noticed]]:
        shown = documents.Labelled(batch, room - for_slots)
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
                    for excerpt, fill in values.checked(slot, claimed, shown.find, lambda what, _: asker.drop(what)):
                        group = own.setdefault(fill.value, own.get(plain(one["same_as"], 300), fill.value))
                        found[excerpt].append(Noticed(slot, excerpt, fill, group))
        return found

    for batch in documents.batches(documents.in_order(excerpts), room - for_slots):
        try:
            found = asker.divide(batch, ask, lambda _excerpt, why: asker.say(why))
        except ReplyError as error:
            asker.say(str(error))
            found = {}
        if left := len(batch) - len(found):
            asker.say(f"The values in {counted(left, 'passage')} will be found only when a question reaches them.")
        yield [one for some in found.values() for one in some]
