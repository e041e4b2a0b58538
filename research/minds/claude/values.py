"""Checks, by code alone, the values that a model or an assistant says it found for a slot."""

from collections.abc import Callable, Sequence

from kg.records import Excerpt
from kg.store.slots import NO, YES, Fill, Slot
from kg.text.figures import unbacked_figure
from kg.text.words import keywords, name_key
from research.language.checks import follows, unbacked_names
from research.minds.claude import documents
from research.minds.claude.grounding import echoes, locate, validity
from research.minds.claude.messages import Json, plain

Find = Callable[[str, str], tuple[Excerpt, int, int] | None]
"""From a passage's id and a quote to where that quote stands."""
Drop = Callable[[str, Json], None]
"""Is told what failed a check, by a plural noun, and the sighting that it was in."""

_SIDES = {"yes": YES, "no": NO}


def checked(slot: Slot, claimed: Sequence[Json], find: Find, drop: Drop) -> list[tuple[Excerpt, Fill]]:
    """Those sightings of one value that their passages bear out. The inferred ones are premises of each other."""
    placed = []
    for one in claimed:
        if place := find(one["passage"], one["quote"]):
            placed.append((one, *place))
        else:
            drop("invented quotes", one)
    premises = list(dict.fromkeys((excerpt, start, end) for one, excerpt, start, end in placed if one["inferred"]))
    found = []
    for one, excerpt, start, end in placed:
        value, grounds = plain(one["value"], 300), documents.grounds(excerpt)
        if slot.shape == "yes_no":
            value = _SIDES.get(name_key(value), "")
        stated = slot.shape == "yes_no" or _is_stated(value, grounds, slot)
        if not value or not (stated or _follows(value, premises if one["inferred"] else [(excerpt, start, end)], slot)):
            drop("unsupported values", one)
            continue
        first, last = _period(one, grounds, drop)
        if one["until"].strip() and last is None:
            # Its end could not be dated, and without one it would pass for the present value.
            if not (last := excerpt.passage.date):
                drop("undated ends", one)
                continue
            first = first if first and first < last else None
        inferred = one["inferred"] or not stated
        found.append((excerpt, Fill(value, start, end, first, last, one["hedged"], one["correction"], inferred)))
    return found


def _period(sighting: Json, grounds: str, drop: Drop) -> tuple[str | None, str | None]:
    """A month with no year is of no use here, since a reader of slots is told the document's date."""
    first, last = validity(sighting["from"], sighting["until"], grounds, lambda what: drop(what, sighting))
    return first if first and first[0] != "-" else None, last if last and last[0] != "-" else None


def _is_stated(value: str, grounds: str, slot: Slot) -> bool:
    """The question may lend it words, but no figure. A gist may be in other words, but may bring in no name."""
    if unbacked_figure(value, grounds):
        return False
    if slot.shape in ("number", "date") and any(map(str.isdigit, value)):
        return True
    told = f"{grounds}\n{slot.question}"
    return echoes(value, grounds, told) if keywords(value) else locate(value, grounds) is not None


def _follows(value: str, premises: Sequence[tuple[Excerpt, int, int]], slot: Slot) -> bool:
    quotes = [excerpt.passage.text[start:end] for excerpt, start, end in premises]
    given = [*(documents.grounds(excerpt) for excerpt, _, _ in premises), slot.question]
    while figure := unbacked_figure(value, "\n".join(given)):
        if figure in given or not follows(figure, value, quotes, given):
            return False
        given.append(figure)
    is_strange_name = slot.shape == "name" and not echoes(value, "\n".join(given), "\n".join(given))
    return not is_strange_name and not unbacked_names(value, "\n".join(given))
