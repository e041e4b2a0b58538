"""Citations in Markdown: words that link to a source, or else its number, with a date where one is needed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from kg.text.dates import spell_date
from kg.text.values import dates
from kg.text.words import is_web, link_target
from kg.trail import Sentence
from research.report.view import View

_MOST_RANGES = 6
_MOST_NAMED = 12
_NAMED_OF_MANY = 2
_ROWS_FOR_EACH_CITED = 6


@dataclass(frozen=True, order=True)
class Citation:
    date: str
    """Empty if the source has none."""
    number: int


class Citer:
    def __init__(self, view: View) -> None:
        self._view = view
        self._pages = {n: one for n, one in enumerate(view.sources.values(), 1) if is_web(one.uri)}
        self._labels: dict[str, str] = {}
        self._near = set[int]()
        """The sources that a reader would take the next sentence to rest on."""
        self._last = set[int]()

    def begin_paragraph(self) -> None:
        self._last = set()

    def begin_row(self, row: Sequence[Sentence], *, is_opening: bool) -> None:
        """It rests on its own links and on the last since the paragraph began. Any will do for the opening."""
        own = self._view.all_linked if is_opening else self._view.linked(row)
        self._near, self._last = own | self._last, own or self._last

    def missing_link(self, sentence: Sentence) -> str:
        """A link to its newest source, if none is near. An inference's premises are listed later."""
        cited = self.of([sentence])
        if sentence.inference or not cited or not self._near.isdisjoint(one.number for one in cited):
            return ""
        newest = cited[-1]
        self._near, self._last = self._near | {newest.number}, {newest.number}
        return f"({self.link('source', list(self._view.sources)[newest.number - 1])})"

    def of(self, sentences: Iterable[Sentence]) -> list[Citation]:
        """Oldest first. A source that gives them in several versions is dated by the newest."""
        view = self._view
        found = sorted(Citation(e.published or "", view.number(e.uri)) for s in sentences for e in view.evidence(s))
        return sorted({one.number: one for one in found}.values())

    def text(self, cited: Sequence[Citation], *, dated: bool) -> str:
        """As in "[2, 5]", or if `dated` "[2, 5 · Mar 2024]", with the newest date. A long string is cut short."""
        numbers = ranges(one.number for one in cited)
        if not is_brief(cited) and len(cited) > _MOST_NAMED:
            first = sorted(one.number for one in cited)[:_NAMED_OF_MANY]
            return f"[{ranges(first)} and {len(cited) - len(first)} more]"
        if dated and self._view.is_dated and cited:
            return f"[{numbers} · {_month(cited[-1].date) if cited[-1].date else 'undated'}]"
        return f"[{numbers}]" if cited else ""

    def in_place(self, rows: Sequence[Sequence[str]], citing: Sequence[Sentence]) -> list[list[str]] | None:
        """A table's rows, in which each source's own date links to it. None if too few rows have such a date.

        A source that is linked in no row is cited in the last cell of its own, unless it is only a premise.
        """
        cited = [self.of([one]) for one in citing]
        linked = [self._dates_linked(cells, own) for cells, own in zip(rows, cited, strict=True)]
        numbers = {number for _, some in linked for number in some}
        left = [
            [one for one in own if not some or not (one.number in numbers or row.inference)]
            for (_, some), own, row in zip(linked, cited, citing, strict=True)
        ]
        if _ROWS_FOR_EACH_CITED * sum(map(bool, left)) > len(rows):
            return None
        self._labels |= {self._pages[n].uri: f"s{n}" for n in sorted(numbers)}
        return [
            [*cells[:-1], f"{cells[-1]} {self.text(own, dated=False)}".strip()]
            for (cells, _), own in zip(linked, left, strict=True)
        ]

    def _dates_linked(self, cells: Sequence[str], cited: Sequence[Citation]) -> tuple[list[str], set[int]]:
        linked, numbers = list(cells), set[int]()
        for n, text in enumerate(cells):
            for date in reversed(dates(re.split(r"[`\[]", text)[0])):
                matching = [one.number for one in cited if "-" in date.when and one.date.startswith(date.when)]
                if len(matching) == 1 and (number := matching[0]) not in numbers and number in self._pages:
                    link = f"[{text[date.start : date.end]}][s{number}]"
                    linked[n] = linked[n][: date.start] + link + linked[n][date.end :]
                    numbers.add(number)
        return linked, numbers

    def link(self, text: str, address: str) -> str:
        """By a label, so that no long address stands in the text. A file's leads to its quotes, at the report's end."""
        view = self._view
        number = view.number(address) if view.work(address) in view.sources else None
        if not (is_web(address) or (number and view.cites_by_link)):
            return text
        label = f"s{number}" if address in view.sources else f"l{len(self._labels) + 1}"
        address = address if is_web(address) else f"#source-{number}"
        return f"[{text}][{self._labels.setdefault(address, label)}]"

    def definitions(self) -> str:
        """Where the links lead."""
        return "\n".join(f"[{label}]: {link_target(address)}" for address, label in self._labels.items())


def is_brief(cited: Iterable[Citation]) -> bool:
    return ranges({one.number for one in cited}).count(",") < _MOST_RANGES


def ranges(numbers: Iterable[int]) -> str:
    """As in "1, 2, 5–8"."""
    runs = [[str(n) for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _month(date: str) -> str:
    """As in "Mar 2024"."""
    return " ".join(word[:3] if word.isalpha() else word for word in spell_date(date[:7]).split())
