"""The table of a comparison. Code sets its rows and columns, and each cell is a slot with a short cited value."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from posixpath import commonpath
from urllib.parse import unquote

from kg.graph import Graph
from kg.records import Excerpt
from kg.search import passage_search
from kg.store import passages, works
from kg.store.slots import Fill, Slot
from kg.text.words import keywords, mentions
from kg.trail import Block, Note, Question, Remit, Sentence
from research.answers.rows import EXACT
from research.minds.protocol import Dossier, holding
from research.playbooks.assignments import has_cue, is_about, is_titled
from research.playbooks.phrasing import remark, series, table

_SEARCHED_PASSAGES = 400
_CUES_SEARCHED = 4
_OTHER_TITLE_WORDS = 3
_FEW_SOURCES = 6
_LONGEST_LABEL, _LONGEST_VALUE = 5, 12
_INTRODUCES = r"\b[Ww]e (?:\w+ )?(?:propose|introduce|present) (?:(?:[A-Z][\w-]* ?){1,6}(?:, or |\())?"
_TITLE_PARTS = re.compile(r": | [-–—|·] ")

UNKNOWN = remark("Unknown")

Grid = dict[str, dict[str, Question]]
"""The question of each cell, by option and then by criterion."""


@dataclass(frozen=True)
class Cell:
    """One option on one criterion: which sources may fill it, and reading it from their tables."""

    question: str
    remit: Remit
    options: Collection[str]
    """All that are compared."""

    @property
    def slot(self) -> Slot:
        wording = " ".join(dict.fromkeys([self.remit.option, *self.remit.cues[:_CUES_SEARCHED]]))
        return Slot(self.question, changeable=True, wordings=(wording,))

    def sources(self, graph: Graph, admits: Callable[[str, str | None], bool]) -> tuple[set[str], set[str]]:
        """The option's own sources, and the others that may be asked when those are silent.

        A source that only uses an option, as a study uses a method, has figures that are not the option's own. So
        another source is asked only if it also names a rival; and of many, only if it does so in a table.
        """
        option = self.remit.option
        admitted = {uri for uri, published in works.dates(graph).items() if admits(uri, published)}
        naming = _naming(graph, option, admitted)
        own = {uri for uri, address in _addresses(admitted) if self._is_only_named(address)}
        own |= {one.uri for one in naming if self._has_own_title(one) or self._introduces(one.passage.text)}
        others = {one.uri for one in naming} - own
        if len(others) > _FEW_SOURCES:
            tables = (one for one in naming if one.passage.kind == "table")
            return own, others & {one.uri for one in tables if self._rivals(one.searchable)}
        rivals = (other for other in self.options if self._rivals(other))
        return own, {one.uri for other in rivals for one in _naming(graph, other, others)}

    def admits(self, excerpt: Excerpt, fill: Fill, *, own: bool, by_cues: bool) -> bool:
        """Whether a value is this option's. A small reader finds one in any sentence, so it must also have a cue."""
        passage, option = excerpt.passage, self.remit.option
        if any(mentions(fill.value, one) for one in self.options) and len(keywords(fill.value)) <= len(
            keywords(option)
        ):
            return False
        quote = passage.text[fill.start : fill.end]
        if by_cues and passage.kind == "table":
            return False  # It cannot tell one column from the next.
        if by_cues and quote.rstrip().endswith(":"):
            return False  # It only introduces a list.
        said = " ".join([quote, passage.lead, *passage.section[-1:]]).replace(option, " ")
        if by_cues and not has_cue(said, self.remit.cues):
            return False
        earlier = passage.text[: fill.start].rpartition("\n")[2]
        about = is_about([quote, earlier, passage.lead, *reversed(passage.section)], option, self.options)
        return own or is_titled(excerpt.title or "", option) if about is None else about or passage.kind == "table"

    def read(self, excerpt: Excerpt, *, own: bool) -> list[Fill]:
        """The value where a row or column for the option meets one for the criterion. The nearest label wins."""
        found = list(self._labelled(excerpt, own))
        named = [(label, fill) for label, fill in found if mentions(label, self.remit.label)]
        return [fill for _, fill in (named or found)[:1]]

    def _labelled(self, excerpt: Excerpt, own: bool) -> Iterator[tuple[str, Fill]]:
        passage, option = excerpt.passage, self.remit.option
        about = is_about([passage.lead, *reversed(passage.section)], option, self.options)
        header = passage.lead.rpartition("\n")[2].split(" | ")
        for line in re.finditer(r".+", passage.text) if passage.kind != "prose" else ():
            cells = line[0].split(" | ") if passage.kind == "table" else line[0].split(": ", 1)
            columns = list(zip(header, cells, strict=False))[1:] if len(header) == len(cells) else []
            if self._is_only_named(cells[0]):
                pairs = columns
            elif under := [(cells[0], cell) for name, cell in columns if self._is_only_named(name)]:
                pairs = under
            else:
                pairs = [(cells[0], cells[1])] if len(cells) == 2 and (own if about is None else about) else []
            for label, value in pairs:
                fits = len(keywords(label)) <= _LONGEST_LABEL and len(keywords(value) or value.strip("-–—?")) > 0
                if fits and len(value.split()) <= _LONGEST_VALUE and self._is_criterion(label):
                    unit = re.search(r"\(([^()]{1,12})\)$", label) if value[-1].isdigit() else None
                    yield label, Fill(f"{value} {unit[1]}" if unit else value, *line.span(), score=EXACT)

    def _is_criterion(self, label: str) -> bool:
        """Whether a label has half of the criterion's words, or another cue. "Text size" is not "full text papers"."""
        words = keywords(self.remit.label)
        own = {word: [cue for cue in self.remit.cues if word.startswith(cue.lower())] for word in words}
        others = [cue for cue in self.remit.cues if not any(cue in some for some in own.values())]
        shared = sum(has_cue(label, cues) for cues in own.values())
        return has_cue(label, others) or 0 < len(own) <= 2 * shared

    def _has_own_title(self, excerpt: Excerpt) -> bool:
        """ "Redis pricing" and "LoRA: low-rank adaptation" are; "LoRA for safety reports at airports" is not."""
        option = self.remit.option
        most = len(keywords(option)) + _OTHER_TITLE_WORDS
        parts = [excerpt.designation or "", *_TITLE_PARTS.split(excerpt.title or "")]
        return not self._rivals(excerpt.title or "") and any(
            is_titled(part, option) and len(part.split()) <= most and not re.search(r" (?:for|in|at) ", part)
            for part in parts
        )

    def _introduces(self, text: str) -> bool:
        """As in "We propose Low-Rank Adaptation, or LoRA", and not in "We propose a LoRA variant"."""
        return bool(re.search(rf"{_INTRODUCES}{re.escape(self.remit.option)}(?![\w-])", text))

    def _is_only_named(self, text: str) -> bool:
        return mentions(text, self.remit.option) and not self._rivals(text)

    def _rivals(self, text: str) -> bool:
        """Whether it names another option. "Pixel 9 Pro" does not name "Pixel 9"."""
        return any(mentions(text, other) for other in self.options if not mentions(self.remit.option, other))


def _naming(graph: Graph, option: str, uris: Collection[str]) -> list[Excerpt]:
    """The passages of these sources that name an option."""
    ids = list(passage_search.by_keyword(graph, option, _SEARCHED_PASSAGES)) if uris else []
    found = (one for one in passages.by_id(graph, ids) if one.uri in uris)
    return [one for one in found if mentions(f"{one.designation or ''} {one.searchable}", option)]


def _addresses(uris: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each URI as words. The folder that holds all of the files says nothing of any one of them."""
    folders = [uri.removeprefix("file://").rpartition("/")[0] + "/" for uri in uris if uri.startswith("file:///")]
    shared = f"file://{commonpath(folders)}" if folders else ""
    return ((uri, re.sub(r"[/_.:#-]", " ", unquote(uri.removeprefix(shared)))) for uri in uris)


def grid_of(questions: Sequence[Question]) -> Grid:
    grid: Grid = {}
    for question in questions:
        if question.remit and question.remit.cell:
            grid.setdefault(question.remit.option, {})[question.remit.label] = question
    return grid


def cell(question: Question, notes: Sequence[Note], dossier: Dossier) -> Sentence:
    """The value that was found last, or the one that has replaced it, with any that disputes it."""
    ids = (id for note in reversed(notes) if note.task.question == question.text for id in note.facts[:1])
    found = (holding(dossier.facts[id], dossier.facts, dossier.as_of) for id in ids if id in dossier.facts)
    if (fact := next(filter(None, found), None)) is None:
        return UNKNOWN
    sides = [fact, *(dossier.facts[id] for id in fact.disputed_by if id in dossier.facts)]
    text = " or ".join(side.text.rpartition("? ")[2] for side in sides)
    return Sentence(text=text, facts=tuple(side.id for side in sides))


def tabled(grid: Grid, cells: Mapping[str, Mapping[str, Sentence]]) -> Block:
    criteria = _criteria(grid)
    rows = ((remark(option), *(cells[option].get(criterion, UNKNOWN) for criterion in criteria)) for option in grid)
    return table("", ("Option", *(criterion[0].upper() + criterion[1:] for criterion in criteria)), rows)


def marked(block: Block) -> Block:
    """The table with "Unknown" in each cell that the citation check emptied."""
    rows = tuple(tuple(cell if cell.facts or cell.remark else UNKNOWN for cell in row) for row in block.rows)
    return block.model_copy(update={"rows": rows})


def filled(grid: Grid, block: Block) -> list[str]:
    """The questions whose cells are cited."""
    return [
        question.text
        for asked, row in zip(grid.values(), block.rows[1:], strict=True)
        for question, cell in zip(asked.values(), row[1:], strict=False)
        if cell.facts
    ]


def unknown(grid: Grid, block: Block) -> list[str]:
    cited = filled(grid, block)
    empty = {option: [name for name, one in row.items() if one.text not in cited] for option, row in grid.items()}
    return [f"{option}: nothing found on {series(some, 'or')}." for option, some in empty.items() if some]


def verdict(grid: Grid, block: Block) -> str:
    cited, cells = len(filled(grid, block)), sum(map(len, grid.values()))
    share = "Every cell is cited." if cited == cells else f"Sources fill {cited} of its {cells} cells."
    return f"The table compares {series(grid)} on {series(_criteria(grid))}. {share}"


def _criteria(grid: Grid) -> list[str]:
    return list(dict.fromkeys(criterion for row in grid.values() for criterion in row))
