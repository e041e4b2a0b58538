"""A slot's gaps: it is empty, disputed, stale or thin, or there is a hole in its run of values."""

from collections.abc import Iterator
from itertools import pairwise

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.store import slot_states, slots
from kg.store.slot_states import Filled
from kg.text.dates import first_day, last_day, spell_date
from kg.trail import Gap, GapKind

STALE_DAYS = 730
HOLE_DAYS = 365
MOST_USEFUL_FIRST: tuple[GapKind, ...] = ("disputed", "stale", "empty", "hole", "thin")

_LOOKED_AT = 100


def of_graph(graph: Graph, limit: int) -> list[Gap]:
    """Up to `limit` gaps of each kind, among the watched slots and then the newest."""
    chosen = list(dict.fromkeys([*slots.listing(graph, watched=True), *slots.listing(graph)[: -_LOOKED_AT - 1 : -1]]))
    found = [
        gap
        for one in slots.by_id(graph, [slot.id for slot in chosen])
        for gap in of_slot(slot_states.stored(graph, one.slot, When()), When(), slots.has_unseen(graph, one.filled_at))
    ]
    return [gap for kind in MOST_USEFUL_FIRST for gap in [one for one in found if one.kind == kind][:limit]]


def of_slot(filled: Filled, when: When, has_unseen: bool = False) -> Iterator[Gap]:
    """`has_unseen` says that documents have come in since it was filled."""

    def gap(kind: GapKind, detail: str, *facts: str) -> Gap:
        return Gap(kind=kind, text=filled.slot.question, facts=facts, slot=filled.slot.id, detail=detail)

    if (lead := filled.lead) is None:
        yield gap("empty", "New documents have not been read for it." if has_unseen else "Nothing answers it.")
        return
    value, seen = lead.value.value, lead.value.last_seen
    if rivals := filled.rivals:
        against = "; ".join(one.value.value for one in rivals[:3])
        yield gap("disputed", f"{value}, against {against}.", lead.fact.id, *(one.fact.id for one in rivals))
    if filled.slot.changeable and has_unseen:
        yield gap("stale", f"{value}, before documents that have not been read for it.", lead.fact.id)
    elif filled.slot.changeable and seen and when.day - last_day(seen).toordinal() > STALE_DAYS:
        yield gap("stale", f"{value}, last seen {spell_date(seen)}.", lead.fact.id)
    for one, later in pairwise(filled.run):
        seen, next_seen = one.last_seen, later.first_seen
        if seen and next_seen and (first_day(next_seen) - last_day(seen)).days > HOLE_DAYS:
            between = f"{spell_date(seen)} ({one.value}) and {spell_date(next_seen)} ({later.value})"
            made = gap("hole", f"Nothing is known between {between}.", one.facts[0].id, later.facts[0].id)
            yield made.model_copy(update={"before": next_seen})
    if lead.value.origins == 1:
        yield gap("thin", f"{value}, from one origin.", lead.fact.id)
