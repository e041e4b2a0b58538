"""Values that code can read without a model: the rows of a table, and lines of the form "label: value"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from urllib.parse import unquote

from kg.errors import UsageError
from kg.records import Excerpt
from kg.store.slots import Fill, Slot
from kg.text.dates import parse_date
from kg.text.values import Date, Quantity, dates, values
from kg.text.words import words
from research.documents.tables import is_blank, is_figure
from research.language.periods import period, stated_fit, without_period
from research.language.proper_names import names
from research.language.vocabulary import roots

Terms = frozenset[str]

EXACT = 14.0
"""The score of a row that has just what is asked. The reader gives a plain sentence about as much."""
_WORD_COST = 4.5
_LONGEST_LABEL = 8
_UNMET_AT_A_CROSSING = 2
"""Words of the question that may be missing where it names both a row and a column."""
_IDLE = roots("current currently latest now today much many value")
_MONEY = roots("cost price pay paid fee charge worth sell spend")
_MEASURING = roots("score result performance perform get achieve reach obtain report hold well set total fiscal end")
"""What a question says of any figure, so that a table need not."""
_TELLING = frozenset("first second third fourth no not without before after only other".split())
"""Function words that tell one row or column from the next."""
_CITATION = re.compile(r" ?\[\d+(?:, ?\d+)*\]| \((?:[^()]*,? )?\d{4}[a-z]?\)| \(\d\)| et al\b\.?")
_BRACKETS = re.compile(r"(?<=\S) \([^()]*\)")
_UNIT = re.compile(r"\((?!\d)([^()]{1,12})\)$")
_SCALE = re.compile(r"(\w*|\$) ?\bin (thousand|million|billion)s\b(,? except)?", re.IGNORECASE)
_UNSCALED = re.compile(r"%|\b(?:per|percent\w*|rates?|ratios?|price)\b", re.IGNORECASE)


def read(slot: Slot, excerpt: Excerpt) -> list[Fill]:
    if slot.shape == "yes_no" or excerpt.passage.kind not in ("table", "list", "fields"):
        return []
    if excerpt.passage.kind == "table":
        return [fill for fill in _Table(slot, excerpt).fills() if fill.value]
    return list(_lines(slot, excerpt, _terms(without_period(slot.question)) - _IDLE, _around(excerpt)))


def asks_for_gap(slot: Slot, excerpt: Excerpt) -> bool:
    """Whether the question names an empty cell, or a year with no column. A small model would give the next figure."""
    if excerpt.passage.kind != "table":
        return False
    table = _Table(slot, excerpt)
    fills = list(table.fills())
    return (bool(fills) or table.lacks_year) and not any(fill.value for fill in fills)


def is_exact(fill: Fill) -> bool:
    """Whether the row has every word that was asked, and at most an aside or a group's name besides."""
    return (fill.score or 0) >= EXACT - _WORD_COST / 8


def _around(excerpt: Excerpt) -> Terms:
    return _terms(" ".join([excerpt.title or "", excerpt.designation or "", *excerpt.passage.section]))


def _terms(text: str) -> Terms:
    """Roots, and the single letters and small numbers that tell "Plan A" from "Plan B"."""
    letters = (letter.lower() for letter in re.findall(r"(?<=\w )[A-Z]\b(?!['’])", text))
    return roots(text).union(letters)


def _cell_terms(text: str) -> Terms:
    text = re.sub(r"(?<=\w)\+(?=\w)", " ", text.replace("w/o ", "without ").replace("w/ ", "with "))
    return _terms(text) | _TELLING.intersection(words(text))


def _identifiers(terms: Terms) -> Terms:
    return frozenset(term for term in terms if any(map(str.isdigit, term)))


def _lines(slot: Slot, excerpt: Excerpt, asked: Terms, around: Terms) -> Iterator[Fill]:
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


@dataclass(frozen=True, slots=True)
class _Key:
    """A cell that the question names."""

    named: Terms
    faults: float
    is_whole: bool


class _Table:
    """A question put to one passage of a table. It must name a row, and a column unless only one could be meant."""

    def __init__(self, slot: Slot, excerpt: Excerpt) -> None:
        above, _, header = excerpt.passage.lead.rpartition("\n")
        self.slot, self.passage, self.header = slot, excerpt.passage, header.split(" | ") if header else ["", ""]
        self.columns = [_cell_terms(name) for name in self.header]
        self.around = _around(excerpt) | _terms(f"{above} {PurePosixPath(unquote(excerpt.uri)).stem.replace('_', ' ')}")
        self.question = _respelled(without_period(slot.question), f"{header}\n{excerpt.passage.text}")
        self.asked = _cell_terms(self.question) - _IDLE
        lines = (line.split(" | ") for line in excerpt.passage.text.split("\n"))
        self.figure_columns = {n for cells in lines for n, cell in enumerate(cells) if is_figure(cell)}
        self.when = period(slot.question)
        years = {(day or "")[:4] for day in self.when or ()}
        if len(years) == 1 and any(years <= column for column in self.columns):  # A column for each year.
            self.asked |= years
        headed = {one.when[:4] for one in dates(header) if one.when[0] != "-"}
        self.lacks_year = len(years) == 1 and len(headed) > 1 and not years & headed

    def fills(self) -> Iterator[Fill]:
        """One for each cell that is named. That of an empty cell has no value."""
        group = ""
        signs = [""] * len(self.header)  # Accounts print $ or % only on the first of several rows.
        for line in re.finditer(r".+", self.passage.text):
            cells = line[0].split(" | ")
            if len(cells) == 1:  # It heads the rows below.
                group = line[0]
            elif len(cells) <= len(self.header):
                cells += [""] * (len(self.header) - len(cells))
                signs = ["".join(re.findall("[$€£¥%]", cell)) or sign for cell, sign in zip(cells, signs, strict=True)]
                if found := self._cell(cells, group):
                    column, dated, faults = found
                    value = f"{cells[column]} {self._unit(cells, column, group, signs[column])}".strip()
                    value = "" if is_blank(cells[column]) and column in self.figure_columns else value
                    yield Fill(value, *line.span(), valid_from=dated, score=EXACT - _WORD_COST * faults / 2)

    def _cell(self, cells: Sequence[str], group: str) -> tuple[int, str | None, float] | None:
        """The column that answers, the row's own date, and how many words' worth the row is off the question."""
        asked, columns = self.asked, self.columns
        day = next(((n, date) for n, cell in enumerate(cells) if (date := _day(cell))), None)
        keys = {n: key for n, cell in enumerate(cells) if (key := self._key(cell, cells))}
        named = frozenset().union(*(key.named for key in keys.values()))
        around = self.around | _cell_terms(group)
        told = named.union(around, *columns)
        if _identifiers(asked) - told or any(_cell_terms(name) - told - _MEASURING for name in names(self.question)):
            return None
        free = [n for n in range(len(cells)) if n not in keys and (not day or n != day[0] or self.slot.shape == "date")]
        open_ = [n for n in free if _of_shape(self.slot, cells[n])]
        if not (keys or (day and len(open_) == len(cells) - 1 and _all_figures(cells, open_))):
            return None
        # An empty cell under the best name is no reason to take the next best.
        column = self._column([n for n in free if n in open_ or is_blank(cells[n])], asked - named)
        if column is None and len(open_) == 1 == len(free) - sum(not is_blank(cells[n]) for n in {*free} - {*open_}):
            column = open_[0] if values(cells[open_[0]]) and len(asked - named - around - _MEASURING) <= 1 else None
        if column is None or not (column in open_ or column in self.figure_columns):
            return None
        unmet = asked.difference(named, around, columns[column], _MONEY, _MEASURING, *(columns[n] for n in keys))
        is_crossing = bool(keys and columns[column] & asked)
        allowed = _UNMET_AT_A_CROSSING if is_crossing and named - self.around else 1
        if len(unmet) > allowed * all(key.is_whole for key in keys.values()) or self._narrows(unmet, named):
            return None
        dated = day[1] if day and day[0] != column else None
        if self.when and dated and (stated_fit(dated, self.when) or 0) <= 0:
            return None
        subject = next((n for n in range(len(cells)) if not day or n != day[0]), 0)
        is_about_another = bool(keys) and subject not in (*keys, column) and not values(cells[subject])
        over = group or ("".join(self.passage.section[-1:]) if self.passage.page else "")  # Its group, or its caption.
        is_under_another = bool(over) and not _cell_terms(over) & asked
        faults = len(unmet) + 2 * is_about_another + 0.25 * is_under_another + sum(key.faults for key in keys.values())
        return column, dated, faults

    def _key(self, cell: str, cells: Sequence[str]) -> _Key | None:
        """A citation need not be named, nor, at some cost, an aside in brackets, the row's group or a few words."""
        whole, uncited = _cell_terms(cell), _cell_terms(_CITATION.sub("", cell))
        if uncited and uncited <= self.asked:
            return _Key(whole & self.asked, 0, True)
        if not whole & self.asked or is_figure(cell) or not any(map(is_figure, cells)):
            return None
        label = _BRACKETS.sub("", _CITATION.sub("", cell)).rpartition(": ")[2]
        core = _cell_terms(label)
        missing = core - self.asked
        needed = _identifiers(core) | _TELLING | _cell_terms(label.rpartition(" of ")[0])  # "Cost of sales"
        if len(core & self.asked) <= len(missing) or missing & needed:
            return None
        return _Key(whole & self.asked, len(missing) + 0.25 * len(uncited - core - self.asked), not missing)

    def _column(self, among: Sequence[int], asked: Terms) -> int | None:
        """The one column that the question names best."""
        wanted = asked | _MONEY if asked & _MONEY else asked
        shared = {n: self.columns[n] & wanted for n in among}
        merits = {n: (len(own), -len(self.columns[n] - wanted)) for n, own in shared.items() if own}
        best = [n for n, merit in merits.items() if merit == max(merits.values())]
        return best[0] if len(best) == 1 else None

    def _narrows(self, unmet: Terms, named: Terms) -> bool:
        """Whether a word that the table lacks qualifies the row's name: "advertising revenue" is not "Revenue"."""
        pairs = pairwise(re.sub(r"['’]s\b", " of", self.question).split())
        return any(_cell_terms(one) & unmet and _cell_terms(other) & named for one, other in pairs)

    def _unit(self, cells: Sequence[str], column: int, group: str, sign: str) -> str:
        """The unit in the column's name, or the scale that the table states, where it surely holds for this cell."""
        name = self.header[column]
        stated = (_SCALE.search(text) for text in (cells[0], group, name, self.header[0], *self.passage.section[-1:]))
        if not (scale := next(filter(None, stated), None)):
            return unit[1] if (unit := _UNIT.search(name)) else ""
        is_of_money = scale[3] or scale[1].lower() in ("$", "dollars", "euros", "pounds")
        about = _BRACKETS.sub("", f"{group} {cells[0]} {name}")
        is_other = is_of_money and (not sign or re.search(r"(?i)\bshares?\b|number of", about))
        is_bare = re.fullmatch(r"[\W\d]+", cells[column])
        return scale[2].lower() if is_bare and not is_other and not _UNSCALED.search(about + sign) else ""


def _respelled(question: str, table: str) -> str:
    """The question with its names parted as the table parts them: "BERT-large" as "BERTLARGE", "SST2" as "SST-2"."""
    parts = re.findall(r"\w+(?:-\w+)*", table)
    spellings = {part.lower().replace("-", ""): part for part in sorted(parts, key=len, reverse=True)}
    for first, second in pairwise(re.findall(r"\w+", question)):
        if joined := spellings.get((first + second).lower()):
            question = re.sub(rf"\b{first}[ -]{second}\b", joined, question)
    return re.sub(r"\w+", lambda word: one if "-" in (one := spellings.get(word[0].lower(), "")) else word[0], question)


def _all_figures(cells: Sequence[str], among: Sequence[int]) -> bool:
    return all(any(isinstance(one, Quantity) for one in values(cells[n])) for n in among)


def _lacks_a_name(slot: Slot, told: Terms) -> bool:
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
