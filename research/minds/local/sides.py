"""The local mind's reading for a yes/no slot: which side does an extract take?"""

from collections.abc import Sequence

from kg.slots import NO, YES, Fill, Slot
from research.minds.local.answering import FEATURES, names_lacking
from research.minds.protocol import Extract
from research.models import Models


def read(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[list[Fill]]:
    chances = models.entail([(one.text, slot.claim) for one in extracts]).tolist()
    found = []
    for one, (yes, _, no) in zip(extracts, chances, strict=True):
        FEATURES.append(
            {
                "relevance": one.relevance,
                "yes": yes,
                "no": no,
                "lacking": names_lacking(slot.claim, one),
                "window": one.text,
                "id": one.passage.excerpt.id,
                "at": one.start,
                "heading": one.heading,
                "value": YES if yes > no else NO,
            }
        )
        found.append(
            [Fill(YES if yes > no else NO, one.start, one.end, score=(one.relevance or 0) + 4 * max(yes, no))]
            if max(yes, no) > 0.5
            else []
        )
    return found
