"""Citations in Markdown. Each is its source's date, as a link. Where a sentence gives that date, it is the link."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import quote

from kg.text.dates import spell_date
from kg.text.values import dates
from kg.trail import Sentence
from research.report.view import View

MOST_LISTED = 3
"""Of more sources than this, a citation gives the first and the last."""


@dataclass(frozen=True, order=True)
class Citation:
    date: str
    """Empty if the source has none."""
    number: int


class Citations:
    def __init__(self, view: View) -> None:
        self._view = view
        self._linked: set[int] = set()
        every = self.of(view.report.draft.sentences())
        self._sharing = Counter(date for one in every for date in {one.date[:7], one.date})

    def of(self, sentences: Iterable[Sentence]) -> list[Citation]:
        """Oldest first. A source that gives them in several versions is dated by the newest."""
        view = self._view
        found = sorted(Citation(e.published or "", view.number(e.uri)) for s in sentences for e in view.evidence(s))
        return sorted({one.number: one for one in found}.values())

    def in_place(self, texts: Sequence[str], cited: Sequence[Citation]) -> tuple[list[str], list[Citation]]:
        """These stretches of Markdown with the sources' own dates as links, and the sources that are left to cite."""
        linked, left = list(texts), list(cited)
        ends = [cited[0], cited[-1]] if len(cited) > MOST_LISTED else cited
        for n, text in enumerate(texts):
            own = text.partition("“")[0].partition("`")[0]
            for date in reversed(dates(own)):
                matching = [one for one in cited if "-" in date.when and one.date.startswith(date.when)]
                if len(matching) == 1 and (one := matching[0]) in left and one in ends and self._label(one):
                    link = self._link(own[date.start : date.end], one)
                    linked[n] = linked[n][: date.start] + link + linked[n][date.end :]
                    left.remove(one)
        is_spanned = bool(cited) and cited[0] not in left and cited[-1] not in left
        return linked, [] if is_spanned else list(cited if len(cited) > MOST_LISTED else left)

    def text(self, cited: Sequence[Citation], *, is_dated: bool = False, bare: bool = False) -> str:
        """As in "(Mar 2024, Jun 2025)", or "[2, 5]" if no date helps. With `is_dated`, the text gives the dates."""
        if not cited:
            return ""
        if (is_dated or not self._view.is_dated) and not all(map(self._label, cited)):
            return f"[{ranges([one.number for one in cited])}]"
        dated = [one for one in cited if one.date]
        if len(cited) <= MOST_LISTED:
            text = "; ".join(map(self._one, cited))
        elif len(dated) == len(cited) and self._label(cited[0]) and self._label(cited[-1]):
            text = f"{len(cited)} sources, {self._one(cited[0])} to {self._one(cited[-1])}"
        else:
            years = "–".join(dict.fromkeys(one.date[:4] for one in (*dated[:1], *dated[-1:])))
            text = f"sources {ranges([one.number for one in cited])}; {years or 'undated'}"
        return text if bare else f"({text})"

    def definitions(self) -> str:
        """Where the links lead: to a source's page, or else to the list of sources."""
        lines = []
        for number, source in enumerate(self._view.sources.values(), 1):
            title = " ".join(re.sub(r'[\\"<>\[\]`]', " ", source.title or source.uri).split())
            target = address(source.uri) if is_page(source.uri) else "#sources"
            lines += [f'[s{number}]: {target} "{title}"'] * (number in self._linked)
        return "\n".join(lines)

    def _one(self, one: Citation) -> str:
        return self._link(self._label(one) or f"source {one.number}, {_short(one.date[:7]) or 'undated'}", one)

    def _label(self, one: Citation) -> str:
        """The shortest date that tells the source from all the others, if any does."""
        return next((_short(date) for date in (one.date[:7], one.date) if "-" in date and self._sharing[date] == 1), "")

    def _link(self, text: str, one: Citation) -> str:
        self._linked.add(one.number)
        return f"[{text}][s{one.number}]"


def is_page(uri: str) -> bool:
    return uri.lower().startswith(("http://", "https://"))


def address(uri: str) -> str:
    return quote(uri, safe="%/:?#@!$&*+,;=")


def ranges(numbers: Iterable[int]) -> str:
    """As in "1, 2, 5–8"."""
    runs = [[str(n) for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _short(date: str) -> str:
    """As in "4 Mar 2024"."""
    return " ".join(word[:3] if word.isalpha() else word for word in spell_date(date).split()) if date else ""
