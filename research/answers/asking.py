"""A slot as a short answer: the value, its quote, and the earlier and rival values."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.records import Fact
from kg.store.slot_states import Entry, Filled, State, Value
from kg.text.dates import spell_date
from kg.text.names import words
from research.minds.local.answering import LONGEST_VALUE
from research.minds.local.quoting import around
from research.minds.local.values import kind

_LONGEST = 400
_OTHERS_NAMED = 3
_RIVALS_CITED = 20
_AROUND, _LEAD = 700, 60


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str | None
    """At most 400 characters: the value, its quote and what else was found. None if nothing answers."""
    facts: tuple[Fact, ...]
    """The first gives `value`. In a dispute, the other sides follow."""
    value: str | None = None
    """A few words, or None where only the passage will do."""
    state: State = "unknown"
    others: tuple[Value, ...] = ()
    """Rival, earlier and less likely values."""
    origins: int = 0
    last_seen: str | None = None
    passage: str | None = None
    """The quote, among its neighbouring sentences where the value alone says too little."""
    inferred: bool = False
    """The value was worked out from its quotes, which do not state it."""


def answer(filled: Filled) -> Answer:
    others = tuple(one.value for one in filled.others)
    if (lead := filled.lead) is None:
        return Answer(None, (), others=others)
    shown = lead.sightings[0]
    together = [lead, *filled.companions]
    value = ", ".join(one.value.value for one in together)
    value = value if len(words(value)) <= LONGEST_VALUE else lead.value.value
    return Answer(
        _text(filled, lead, value),
        tuple(one.fact for one in (*together, *filled.rivals[:_RIVALS_CITED])),
        value if len(words(value)) <= LONGEST_VALUE else None,
        filled.state,
        tuple(one.value for one in filled.others if one not in together),
        lead.value.origins,
        lead.value.last_seen,
        around(shown, _AROUND if shown.fill.unsure or kind(value) == "words" else len(shown.quote) + _LEAD),
        shown.fill.inferred,
    )


def tally(filled: Filled) -> str:
    """How the origins divide: "Yes, by 4 origins to 3" or "5 values from 12 origins"."""
    sides = [one.value for one in (*filled.entries[:1], *filled.rivals)]
    if filled.slot.shape == "yes_no":
        return " and ".join(f"{side.origins} for {side.value.lower()}" for side in sides)
    return f"{len(sides)} values from {sum(side.origins for side in sides)} origins"


def _text(filled: Filled, lead: Entry, value: str) -> str:
    shown = lead.sightings[0]
    date = f" ({spell_date(shown.seen)})" if shown.seen else ""
    head = f"{value}. " if len(words(value)) <= LONGEST_VALUE and len(value) < _LONGEST // 3 else ""
    if filled.state == "disputed":
        head = f"Sources disagree: {tally(filled)}. {head}"
        tail = _named(" Against it: ", filled.rivals if filled.slot.shape != "yes_no" else ())
    else:
        close = [one for one in filled.others if one.value.status == "current" and one not in filled.companions]
        tail = _named(" Also found: ", close if filled.slot.shape != "yes_no" and not shown.passage.revised else ())
    room = _LONGEST - len(head) - len(date) - 2
    tail = tail if len(tail) <= max(room - len(shown.quote), room // 3) else ""
    return f"{head}“{' '.join(around(shown, room - len(tail)).split())}”{date}{tail}"


def _named(opening: str, entries: Sequence[Entry]) -> str:
    short = [one.value.value for one in entries if len(words(one.value.value)) <= LONGEST_VALUE]
    more = f" and {len(short) - _OTHERS_NAMED} more" if len(short) > _OTHERS_NAMED else ""
    return f"{opening}{'; '.join(short[:_OTHERS_NAMED])}{more}." if short else ""
