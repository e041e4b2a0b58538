"""A report as Markdown. Citations are built here from fact ids."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from textwrap import indent
from typing import Any

from evaluation import Scores
from kg.gaps import STALE_DAYS
from kg.store.facts import Past
from kg.text.dates import last_day, spell_date
from kg.text.values import dates
from kg.trail import Block, Draft, Hypothesis, Section, Sentence
from research.documents.own_output import SIGNATURE
from research.language.questions import is_past
from research.report import references
from research.report.annex import DISPUTED
from research.report.citations import Citation, Citer, is_brief, ranges
from research.report.diagram import mermaid
from research.report.escaping import escaped, folded, inline, listed, unblocked
from research.report.notes import Quotation, cited_by_row, notes_of, set_apart
from research.report.view import LEAST_AGREEMENT, View

STOP_REASONS = {
    "complete": "the gaps were closed",
    "nothing_new": "nothing new was turning up",
    "max_rounds": "it reached its limit of rounds",
    "budget": "it reached its budget",
    "failures": "it met several failures in a row",
    "user": "you asked it to",
}

_CAVEATS: dict[Past, str] = {
    "superseded": "since replaced",
    "outdated": "out of date",
    "ended": "no longer so",
    "withdrawn": "since withdrawn",
    "retracted": "retracted",
}
_LONGEST_HEADLINE = 240
_LABEL = re.compile(r"\A((?:[^:*`\[\n]|\[[^:*\]]+\]){1,60}:) ")


def render(view: View, scores: Scores) -> str:
    return "\n\n".join(_Page(view).parts(scores)) + "\n"


class _Page:
    def __init__(self, view: View) -> None:
        self._view, self._report = view, view.report
        self._headline = _headline(view.report.draft)
        self._citer = Citer(view)
        self._is_opening = True
        self._dated: set[Citation] = set()
        """Those whose date a writer's sentence has been given in this section."""
        opening = Draft(sections=view.report.draft.sections[:1]).sentences()
        self._undated_opening = () if view.opens_with_date else opening
        own = (date.when[:4] for one in opening if not one.quoted for date in dates(one.text))
        self._opening_year = max(own, default="")

    def parts(self, scores: Scores) -> Iterator[str]:
        report, view = self._report, self._view
        yield f"# {escaped(report.brief.question)}"
        if report.as_of:
            yield f"*As of {spell_date(report.as_of)}.*"
        for section in report.draft.sections:
            if section.folded:
                yield folded(section.heading, self._section(section))
            else:
                yield from (f"## {escaped(section.heading)}", *self._section(section))
        if view.experiments:
            yield from view.experiments.markdown(escaped)
        yield from listed("Hypotheses", map(_hypothesis, view.hypotheses))
        yield from listed("Still unknown", map(escaped, report.draft.unknown))
        yield from listed("What could not be searched or read", map(escaped, report.failures))
        if not view.sources:
            yield from ("## About this report", self._about())
            return
        if not report.stop_reason:
            yield "*Research is still going on.*"
        ending = [*references.inferences(view), "## About this report", self._about(), _scores(scores)]
        if self._view.cites_by_link:
            sources = ["## Sources", SIGNATURE, references.sources_with_quotes(view)]
            yield folded("Sources and quotes, and how this report was made", [*sources, *ending])
        else:
            yield from ("## Sources", SIGNATURE, *references.sources(view))
            yield folded("The evidence, and how this report was made", [*references.quotes(view), *ending])
        yield from filter(None, [self._citer.definitions()])

    def _section(self, section: Section) -> Iterator[str]:
        self._dated.clear()
        self._citer.begin_paragraph()
        self._is_opening = section is self._report.draft.sections[0]
        blocks = list(section.blocks)
        for n in range(len(blocks) - 1):
            blocks[n : n + 2] = self._cited_once(blocks[n], blocks[n + 1])
        for block in blocks:
            if block.title:
                yield f"### {escaped(block.title)}"
            yield self._block(block, section)

    def _cited_once(self, lead: Block, below: Block) -> tuple[Block, Block]:
        """A writer's list or table and the sentence that introduces it do not cite the same sources twice."""
        if lead.kind != "paragraph" or below.kind not in ("list", "table") or below.title or self._view.cites_by_link:
            return lead, below
        *rows, (*row, last) = lead.rows
        cells = [one for some in below.rows for one in some]
        if not last.text.endswith(":") or any(one.quoted or self._caveats(one, ()) for one in (last, *cells)):
            return lead, below
        cited = {frozenset(self._citer.of([one])) for one in cells if one.facts}
        if not frozenset().union(*cited).issuperset(self._citer.of([last])):
            return lead, below
        facts: tuple[str, ...] = ()
        if len(cited) == 1:
            facts = tuple(id for one in cells for id in one.facts)
            bare = tuple(tuple(one.model_copy(update={"facts": ()}) for one in some) for some in below.rows)
            below = below.model_copy(update={"rows": bare})
        last = last.model_copy(update={"facts": facts, "history": True, "impartial": True})  # None had a caveat.
        return lead.model_copy(update={"rows": (*rows, (*row, last))}), below

    def _block(self, block: Block, section: Section) -> str:
        if block.kind == "table":
            return self._cited_table(block)
        if block.kind == "diagram":
            return f"```mermaid\n{mermaid(block)}\n```"
        if block.kind == "paragraph":
            return "\n\n".join(map(self._paragraph, block.rows))
        if section.heading == DISPUTED:
            return "\n".join(self._side(row[0]) for row in block.rows)
        texts = [self._run(row).lstrip() for row in block.rows]
        if 2 * sum(bool(_LABEL.match(text)) for text in texts) > len(texts) and not block.rows[0][0].quoted:
            texts = [_LABEL.sub(r"**\1** ", text) for text in texts]
        marks = [f"{n}. " if block.numbered else "- " for n in range(1, len(texts) + 1)]
        items = [mark + indent(text, " " * len(mark)).lstrip() for mark, text in zip(marks, texts, strict=True)]
        return ("\n\n" if any("\n" in item for item in items) else "\n").join(items)

    def _paragraph(self, sentences: Sequence[Sentence]) -> str:
        self._citer.begin_paragraph()
        return self._run(sentences)

    def _cited_table(self, block: Block) -> str:
        """One that is cited by the row needs no column for that if the rows' dates can be links, or all cite alike."""
        header, *body = cited_by_row(block, self._view).rows
        rows = [self._cells(row) for row in (header, *body)]
        if self._view.cites_by_link and len(header) > len(block.rows[0]):
            return "\n".join(_table([rows[0][:-1], *([*row[:-2], " ".join(row[-2:]).strip()] for row in rows[1:])]))
        if len(header) == len(block.rows[0]) or any(self._caveats(row[-1], row) for row in body):
            return "\n".join(_table(rows))
        bare = [cells[:-1] for cells in rows]
        if len(body) > 1 and len({cells[-1] for cells in rows[1:]}) == 1:
            return "\n".join([*_table(bare), "", f"{rows[0][-1]}: {rows[1][-1]}"])
        linked = self._citer.in_place(bare[1:], [row[-1] for row in body])
        return "\n".join(_table([bare[0], *linked] if linked else rows))

    def _cells(self, row: Sequence[Sentence]) -> list[str]:
        self._citer.begin_row(row, is_opening=self._is_opening)
        return [self._run([cell], row) for cell in row]

    def _side(self, sentence: Sentence) -> str:
        evidence = self._view.facts[sentence.facts[0]].evidence[0]
        date = spell_date(evidence.published) if evidence.published else "undated"
        caveats = [one for one in self._caveats(sentence, ()) if one != "disputed"]
        cited = f"{_aside(caveats)} [{ranges(self._view.cited(sentence))}]".strip()
        return f"- {escaped(evidence.title or evidence.uri)} ({date}): “{escaped(evidence.quote)}” {cited}"

    def _run(self, sentences: Sequence[Sentence], row: Sequence[Sentence] = ()) -> str:
        """`row` is the row of a table in which they are a cell."""
        if not row:
            self._citer.begin_row(sentences, is_opening=self._is_opening)
        text = ""
        for group in self._groups(sentences, row):
            caveats, cited = self._caveats(group[0], row), self._citer.of(group)
            is_headline = group[0] is self._headline and not caveats
            quotation = None if row else set_apart(group[0])
            said = [escaped(quotation.frame.removesuffix(":"))] if quotation else list(map(self._emphasised, group))
            dated = self._needs_date(group, row or sentences, text)
            if dated and not (group[0].quoted or row):
                self._dated.add(cited[-1])
                age = f"source dated {spell_date(cited[-1].date[:7])}"
                caveats, dated = [*caveats, age], False
            if self._view.cites_by_link and not group[0].quoted:
                citation = self._citer.missing_link(group[0])
                if citation and said[0].endswith((".", ":")) and not is_headline:
                    said[0], citation = f"{said[0][:-1]} {citation}{said[0][-1]}", ""
            else:
                citation = self._citer.text(cited, dated=dated)
            after = f"{_aside(caveats)} {citation}".strip()
            if is_headline:
                said[0], self._headline = f"**{said[0]}**", None
            part = _block_quote(quotation, said[0], after) if quotation else " ".join([*said, after]).strip()
            text += " " * (not text.endswith("\n") and not part.startswith("\n")) + part
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    def _emphasised(self, sentence: Sentence) -> str:
        text = ""
        for is_bold, spans in groupby(sentence.spans(), attrgetter("bold")):
            text += "**" * is_bold
            for span in spans:
                part = self._citer.link(inline(span.text), span.address) if span.address else inline(span.text)
                text = re.sub("!$", r"\\!", text) if part.startswith("[") else text  # It would make the link a picture.
                text += part
            text += "**" * is_bold
        return unblocked(text)

    def _groups(self, sentences: Sequence[Sentence], row: Sequence[Sentence]) -> list[list[Sentence]]:
        """Sentences that share a citation: each has all the sources of the others, or none besides theirs.

        A writer's own sentences also share one that stays brief, unless that would hide the age of one of them.
        A quotation shares only with others of the same source. One that is set apart, or has a caveat, has its own.
        """
        groups: list[list[Sentence]] = []
        shared = set[Citation]()
        for sentence in sentences:
            is_alone = self._view.cites_by_link or self._caveats(sentence, row) or set_apart(sentence)
            own = set() if is_alone else set(self._citer.of([sentence]))
            last = groups[-1][-1] if groups else sentence
            is_like = own == shared if sentence.quoted or last.quoted else own <= shared or shared <= own
            if own and shared and not (is_like or sentence.quoted) and is_brief(own | shared):
                is_like = not any(self._needs_date([one], sentences, "") for one in (*groups[-1], sentence))
            if own and shared and is_like and sentence.quoted == last.quoted:
                groups[-1].append(sentence)
                shared |= own
            else:
                groups.append([sentence])
                shared = own
        return groups

    def _needs_date(self, group: Sequence[Sentence], run: Sequence[Sentence], before: str) -> bool:
        """A quotation does, unless its frame gives the year. A writer's words do if they are old but read as today's.

        That is said once a section, and not if the opening names the source's year or a later one, as a writer's does
        in saying how old the evidence is. An inference was made today, so it is dated only in an opening with no date.
        `run` is their paragraph, item or row, and `before` is what has been written of it.
        """
        own, newest = [one.text for one in run if not one.quoted], self._citer.of(group)[-1:]
        if group[0].quoted:
            given = dates(" ".join([*own, *(one.text.partition("“")[0] for one in run if one.quoted)]))
            return not any(date.when[:4] == one.date[:4] for date in given for one in newest)
        day = self._view.when.day
        is_old = any(one.date and day - last_day(one.date).toordinal() > STALE_DAYS for one in newest)
        is_old &= self._dated.isdisjoint(newest)
        is_old &= any(one.date[:4] > self._opening_year for one in newest) or bool(self._caveats(group[0], run))
        told = [one for one in group if not one.inference or one in self._undated_opening]
        return is_old and not dates(" ".join([before, *own])) and not all(is_past(one.text) for one in told)

    def _caveats(self, sentence: Sentence, row: Sequence[Sentence]) -> list[str]:
        notes = notes_of(self._view, sentence, row)
        caveats = [
            _CAVEATS[notes.past] if notes.past else "",
            "disputed" * (notes.tag == "contradicted"),
            "unconfirmed" if sentence.doubtful else "weak source" * (notes.tag == "uncertain"),
        ]
        return list(filter(None, caveats))

    def _about(self) -> str:
        report = self._report
        searched = ", ".join([*map(escaped, report.searched), *["the graph"] * (report.scope is None)])
        reason = STOP_REASONS.get(report.stop_reason)
        stopped = f"Research stopped because {reason}." if reason else "Research is still going on."
        weak = "Most claims come from sites that are unrated or little trusted. " * self._view.is_mostly_uncertain
        written = f"Written from what was known at {report.known_at[:19]}Z, in session {report.session}."
        return f"Searched: {searched}. {stopped} {weak}{written}"


def _aside(caveats: Sequence[str]) -> str:
    return f"*({', '.join(caveats)})*" if caveats else ""


def _headline(draft: Draft) -> Sentence | None:
    """The opening's first sentence, if it is a short claim in the writer's own words."""
    first = [
        block.rows[0][0] for section in draft.sections[:1] for block in section.blocks[:1] if block.kind == "paragraph"
    ]
    return next(
        (one for one in first if one.facts and not (one.quoted or one.bold) and len(one.text) <= _LONGEST_HEADLINE),
        None,
    )


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    lines = ["| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row) + " |" for row in rows]
    return [lines[0], "|" + "---|" * len(rows[0]), *lines[1:]]


def _block_quote(quotation: Quotation, frame: str, cited: str) -> str:
    """Its citation stands on the line that introduces it, or else at its end."""
    lead = "\n\n".join(map(escaped, quotation.paragraphs)).splitlines()
    lines = [*lead, *(f"- {escaped(item)}" for item in quotation.items)]
    frame = f"{frame} {cited}".strip() + ":" if frame else ""
    if quotation.rows:
        caption = [escaped(quotation.caption), ""] * bool(quotation.caption)
        lines = [*caption, *_table([list(map(escaped, row)) for row in quotation.rows]), *["", ""] * (not frame)]
    lines[-1] = lines[-1] if frame else f"{lines[-1]} {cited}".strip()
    return f"{frame}\n\n" + "".join(f"> {line}".rstrip() + "\n" for line in lines) + "\n"


def _hypothesis(one: Hypothesis) -> str:
    notes = f"confidence {one.confidence:.2f}; {len(one.supporting)} facts for, {len(one.opposing)} against"
    if one.agreement is not None and one.agreement < LEAST_AGREEMENT:
        notes += f"; ⚠ only {one.agreement:.0%} of independent judgements agreed"
    return f"{escaped(one.text)} *({notes})*"


def _scores(scores: Scores) -> str:
    def spelled(group: Any) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {value:.2f}" for name, value in asdict(group).items() if name != "overall"
        )

    return f"RACE {scores.race.overall:.2f} ({scores.grade}): {spelled(scores.race)}. FACT: {spelled(scores.fact)}."
