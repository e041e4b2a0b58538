"""The parts of a literature review that code sets: the counts, the table of papers and the main claims."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from kg.records import Fact
from kg.trail import Block, Note, Paper, Position, Screening, Sentence
from research.language.themes import OTHER
from research.playbooks import phrasing
from research.playbooks.phrasing import paragraph, remark, remarks, series, table
from research.playbooks.screening import MOST_BORDERLINE
from research.ui import counted

BORDERLINE = "Borderline: near the topic, and perhaps on it"

_HEADER = ("Paper", "Year", "Main finding")
_NAMED_THEMES = 3


def latest_screening(notes: Iterable[Note]) -> Screening | None:
    return next((note.screening for note in reversed(list(notes)) if note.screening), None)


class LiteratureReview:
    def __init__(self, screening: Screening, facts: Mapping[str, Fact]) -> None:
        """A paper that was retracted since the screening is left out."""
        self._screening = screening
        self._facts = {id: fact for id, fact in facts.items() if fact.status != "retracted"}
        self.papers = [one for one in screening.papers if one.finding is None or one.finding in self._facts]
        self._included = [one for one in self.papers if not one.borderline]
        self._positions = [one for one in screening.positions if one.claim in self._facts]
        self._themes: dict[str, list[Paper]] = {}
        for paper in self._included:
            self._themes.setdefault(paper.theme, []).append(paper)

    def summary(self, *, claim: bool) -> list[Block]:
        years = sorted(paper.published[:4] for paper in self._included if paper.published)
        span = f", from {years[0]}" + f" to {years[-1]}" * (years[0] != years[-1]) if years else ""
        themes = sorted(self._themes.items(), key=lambda theme: -len(theme[1]))
        named = [f"“{name}” ({len(papers)})" for name, papers in themes if name not in ("", OTHER)][:_NAMED_THEMES]
        lacking = [f"“{word}”" for word in self._screening.unmatched]
        count, borderline = len(self._included), len(self.papers) - len(self._included)
        opening = paragraph(
            f"No paper that was assessed has {series(lacking, 'or')} in its title or abstract." if lacking else "",
            f"{counted(count, 'paper')} of {self._screening.library:,} {'is' if count == 1 else 'are'} "
            f"{'nearest to' if lacking else 'on'} the topic{span}"
            + (f", and {borderline} more {'is' if borderline == 1 else 'are'} borderline." if borderline else "."),
            f"The largest themes are {series(named)}." if len(named) > 1 else "",
        )
        if not (claim and self._positions):
            return [opening]
        best = self._positions[0]
        sides = f"({self._tally(best)})"
        lead = remark(f"The claim that most other papers take up {sides}:")
        return [opening, Block(kind="paragraph", rows=((lead, self._quoted(best.claim)),))]

    def tables(self) -> list[Block]:
        """The most relevant theme comes first, and within it the oldest paper."""
        groups = {name: sorted(some, key=lambda one: one.published or "9") for name, some in self._themes.items()}
        groups = dict(sorted(groups.items(), key=lambda group: group[0] == OTHER))
        groups[BORDERLINE] = [one for one in self.papers if one.borderline]
        tables = [table(name, _HEADER, map(self._row, papers)) for name, papers in groups.items() if papers]
        return [self._counts(), *tables]

    def claims(self) -> list[Block]:
        tables = []
        for n, one in enumerate(self._positions, 1):
            sides = {"Claim": [one.claim], "For": self._known(one.supporting), "Against": self._known(one.opposing)}
            rows = [(remark(side), *self._paper_of(id), self._quoted(id)) for side, ids in sides.items() for id in ids]
            tables.append(
                table(f"Claim {n}: {self._tally(one)}", ("Side", "Paper", "Year", "In the paper's words"), rows)
            )
        if not tables:
            return [paragraph("No claim was found that several abstracts share, or that one disputes.")]
        caveat = "A small model matched these among the abstracts. A paper that repeats a claim may not have tested it."
        return [paragraph(caveat), *tables]

    def by_year(self) -> list[Block]:
        years: dict[str, list[Paper]] = {}
        for paper in sorted(self._included, key=lambda one: one.published or ""):
            if paper.published:
                years.setdefault(paper.published[:4], []).append(paper)
        if len(years) < 2 or len(self._themes) < 2:
            return []
        rows = []
        for year, papers in years.items():
            [(theme, count)] = Counter(paper.theme for paper in papers).most_common(1)
            rows.append((remark(year), remark(str(len(papers))), remark(f"{theme} ({count})" if count > 1 else "—")))
        return [table("", ("Year", "Papers", "Commonest theme"), rows)]

    def _counts(self) -> Block:
        counts = self._screening
        bounded = f", {counts.within_bounds:,} of them within the dates and domains asked for"
        bounded *= counts.within_bounds < counts.library
        ending = "." if counts.assessed == counts.matching else ", best match first, until few more were on the topic."
        limited = ". That is the preset's limit, and more were still turning up: narrow the topic or the dates."
        borderline = len(self.papers) - len(self._included)
        is_cut = borderline == MOST_BORDERLINE
        return paragraph(
            f"The library holds {counted(counts.library, 'source')}{bounded}.",
            f"Found by keyword: {counts.matching:,}.",
            f"Screened by title and abstract: {counts.assessed:,}{ending if counts.exhausted else limited}",
            f"Included: {len(self._included)}. Borderline: {borderline}{', the nearest only' * is_cut}.",
            f"Copies of a listed paper: {counts.duplicates}." if counts.duplicates else "",
        )

    def _row(self, paper: Paper) -> Sequence[Sentence]:
        finding = self._quoted(paper.finding) if paper.finding else remark(f"No abstract was read. See {paper.uri}")
        return remark(paper.title), remark(_year(paper.published)), finding

    def _quoted(self, id: str) -> Sentence:
        """Beside the paper's title, even a sentence about "it" can be given in the paper's own words."""
        quote = self._facts[id].evidence[0].quote
        return Sentence(text=quote if quote.endswith(".") else phrasing.bare(self._facts[id]), facts=(id,))

    def _paper_of(self, id: str) -> tuple[Sentence, ...]:
        """The title and year of the paper that states a fact."""
        evidence = self._facts[id].evidence[0]
        return remarks(evidence.title or "Untitled", _year(evidence.published))

    def _tally(self, position: Position) -> str:
        supporting, opposing = (len(self._known(ids)) for ids in (position.supporting, position.opposing))
        return f"{supporting} for, {opposing or 'none found'} against"

    def _known(self, ids: Iterable[str]) -> list[str]:
        return [id for id in ids if id in self._facts]


def _year(published: str | None) -> str:
    return published[:4] if published else "Undated"
