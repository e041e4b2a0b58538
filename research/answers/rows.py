"""Values that code can read without a model: the rows of a table, and lines of the form "label: value"."""

import re
from collections.abc import Iterator, Sequence

from kg.errors import UsageError
from kg.records import Excerpt
from kg.store.slots import Fill, Slot
from kg.text.dates import parse_date
from kg.text.names import words
from kg.text.values import Date, Quantity, dates, values
from research.language.entities import names
from research.language.periods import period, stated_fit, without_period
from research.language.roots import roots

EXACT = 14.0
"""The score of a row that has just what is asked. The reader gives a plain sentence about as much."""
_WORD_COST = 4.5
_LONGEST_LABEL = 8
_UNMET_AT_A_CROSSING = 2
"""Words of the question that may be missing where it names both a row and a column."""
_ASIDE = re.compile(r"(?<=\w) \(\d+\)$")
_IDLE = roots("current currently latest now today much many value")
_MONEY = roots("cost price pay paid fee charge worth sell")


def read(slot: Slot, excerpt: Excerpt) -> list[Fill]:
    if slot.shape == "yes_no" or excerpt.passage.kind not in ("table", "list", "fields"):
        return []
    asked = _terms(without_period(slot.question)) - _IDLE
    around = _terms(" ".join([excerpt.title or "", excerpt.designation or "", *excerpt.passage.section]))
    return list((_table if excerpt.passage.kind == "table" else _lines)(slot, excerpt, asked, around))


def _terms(text: str) -> frozenset[str]:
    """Roots, and the single letters and small numbers that tell "Plan A" from "Plan B"."""
    letters = (letter.lower() for letter in re.findall(r"(?<=\w )[A-Z]\b(?!['’])", text))
    return roots(text).union(letters)


def _identifiers(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if any(map(str.isdigit, term)))


def _lines(slot: Slot, excerpt: Excerpt, asked: frozenset[str], around: frozenset[str]) -> Iterator[Fill]:
    around |= _terms(excerpt.passage.lead)
    for line in re.finditer(r"^(.+?): (.+)$", excerpt.passage.text, re.MULTILINE):
        label = _terms(line[1])
        if not label & asked or len(words(line[1])) > _LONGEST_LABEL or _identifiers(label) - asked:
            continue
        if _identifiers(asked) - label - around or _lacks_a_name(slot, label | around):
            continue
        # What the label leaves unsaid, the value's own kind may say: a date needs no word "date".
        unmet = asked - label - around - (roots("date") if slot.shape == "date" else frozenset())
        if (value := _of_shape(slot, line[2])) and len(unmet) <= bool(_identifiers(label)):
            extra = len(label - asked)
            if extra <= bool(_identifiers(label)):
                yield Fill(value, *line.span(), score=EXACT - _WORD_COST * (extra + len(unmet)) / 2)


def _table(slot: Slot, excerpt: Excerpt, asked: frozenset[str], around: frozenset[str]) -> Iterator[Fill]:
    header = excerpt.passage.lead.rpartition("\n")[2].split(" | ")
    columns = [_terms(name) for name in header]
    when = period(slot.question)
    if when and when[0] == when[1] and any(when[0] in column for column in columns):  # A column for each year.
        asked |= {when[0] or ""}
    around |= _terms(excerpt.passage.lead.rpartition("\n")[0])
    for line in re.finditer(r".+", excerpt.passage.text):
        cells = line[0].split(" | ")
        if len(cells) == 1:  # It heads the rows below.
            around |= _terms(line[0])
        if len(cells) != len(header) or len(cells) < 2:
            continue
        day = next(((n, date) for n, cell in enumerate(cells) if (date := _day(cell))), None)
        keys = {n: own for n, cell in enumerate(cells) if (own := _terms(_ASIDE.sub("", cell))) and own <= asked}
        named = frozenset().union(*keys.values())
        if _lacks_a_name(slot, named.union(around, *columns)) or _identifiers(asked) - named.union(around, *columns):
            continue
        open_ = [n for n, cell in enumerate(cells) if n not in keys and _of_shape(slot, cell)]
        open_ = [n for n in open_ if not day or n != day[0] or slot.shape == "date"]
        column = _column(open_, columns, asked - named, cells)
        if column is None or not (keys or (day and len(open_) == len(cells) - 1 and _all_figures(cells, open_))):
            continue
        unmet = asked - named - around - columns[column] - _MONEY - frozenset().union(*(columns[n] for n in keys))
        dated = day[1] if day and day[0] != column else None
        is_crossing = bool(keys and columns[column] & asked)
        if len(unmet) > (_UNMET_AT_A_CROSSING if is_crossing else 1) or (
            when and dated and (stated_fit(dated, when) or 0) <= 0
        ):
            continue
        unit = re.search(r"\(([^()]{1,12})\)$", header[column])
        value = f"{cells[column]} {unit[1]}" if unit else cells[column]
        subject = next((n for n, cell in enumerate(cells) if not day or n != day[0]), 0)
        is_about_another = bool(keys) and subject not in (*keys, column) and not values(cells[subject])
        faults = len(unmet) + 2 * is_about_another
        yield Fill(value, *line.span(), valid_from=dated, score=EXACT - _WORD_COST * faults / 2)


def _column(
    open_: Sequence[int], columns: Sequence[frozenset[str]], asked: frozenset[str], cells: list[str]
) -> int | None:
    """The one column that the question names best, or else the only one that could be meant."""
    wanted = asked | _MONEY if asked & _MONEY else asked
    merits = {n: (len(columns[n] & wanted), -len(columns[n] - wanted)) for n in open_ if columns[n] & wanted}
    best = [n for n, merit in merits.items() if merit == max(merits.values())]
    if not best and len(open_) == 1 and values(cells[open_[0]]) and len(asked) <= 1:
        return open_[0]
    return best[0] if len(best) == 1 else None


def _all_figures(cells: Sequence[str], among: Sequence[int]) -> bool:
    return all(any(isinstance(one, Quantity) for one in values(cells[n])) for n in among)


def _lacks_a_name(slot: Slot, told: frozenset[str]) -> bool:
    return any(_terms(name) - told for name in names(without_period(slot.question)))


def _day(cell: str) -> str | None:
    """The date that is the whole of a cell."""
    try:
        day = parse_date(cell)
    except UsageError:
        return None
    return day if "1500" <= day <= "2200" else None


def _of_shape(slot: Slot, text: str) -> str | None:
    if slot.shape == "date":
        return next((text[one.start : one.end] for one in dates(text)), None)
    if slot.shape == "number" and not any(not isinstance(one, Date) for one in values(text)) and not text.isdigit():
        return None
    if slot.shape == "name" and (text.islower() or text[:1].isdigit()):
        return None
    return text if 0 < len(words(text)) <= 12 else None
