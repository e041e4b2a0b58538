"""A report as Markdown. Citations are built here from fact ids, and text from a source stays text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from textwrap import indent
from typing import Any
from urllib.parse import quote

from evaluation import Scores
from kg.gaps import STALE_DAYS
from kg.records import Source
from kg.store.facts import Past
from kg.text.dates import last_day, spell_date
from kg.text.values import dates
from kg.text.words import is_web, link_target
from kg.trail import Block, Draft, Hypothesis, Section, Sentence
from research.documents.own_output import SIGNATURE
from research.language.questions import is_past
from research.report.annex import DISPUTED
from research.report.citations import Citation, Citer, is_brief, ranges
from research.report.diagram import mermaid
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
_SHORTEST_SERIES = 5
_OPENING_WORDS = 6
_LONGEST_HEADLINE = 240
_CODE = re.compile(r"(`[^`\n]+`)")
_BLOCK_MARK = re.compile(r"^(?:[#=]|[+-](?!\d)|\d+[.)](?= ))")
_LABEL = re.compile(r"\A((?:[^:*`\[\n]|\[[^:*\]]+\]){1,60}:) ")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Inline code stays code, and nothing else is markup."""
    return _unblocked(_inline(" ".join(text.split())))


def _inline(text: str) -> str:
    return "".join(part if n % 2 else _MARKUP.sub(r"\\\g<0>", part) for n, part in enumerate(_CODE.split(text)))


def _unblocked(text: str) -> str:
    return _BLOCK_MARK.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text)


def link(uri: str) -> str:
    safe = quote(uri, safe="%/:?#@!$&'()*+,;=")
    return f"<{safe}>" if uri.lower().startswith(("http://", "https://", "file:")) else escaped(uri)


def source_line(source: Source) -> str:
    authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
    title = escaped((source.title or "").rstrip("."))
    is_linked = bool(title) and is_web(source.uri)
    described = [_linked(title, source.uri) if is_linked else title, escaped(authors.rstrip(".")), _published(source)]
    *parts, last = filter(None, [*described, "" if is_linked else link(source.uri)])
    return " ".join([*(part + "." * (not part.endswith(("?", "!"))) for part in parts), last])


def render(view: View, scores: Scores) -> str:
    return "\n\n".join(_Page(view).parts(scores)) + "\n"


class _Page:
    def __init__(self, view: View) -> None:
        self._view, self._report = view, view.report
        self._headline = _headline(view.report.draft)
        self._citer = Citer(view)
        self._dated: set[Citation] = set()
        """Those whose date a writer's sentence has been given in this section."""
        opening = Draft(sections=view.report.draft.sections[:1]).sentences()
        self._undated_opening = () if any(dates(one.text) for one in opening) else opening
        own = (date.when[:4] for one in opening if not one.quoted for date in dates(one.text))
        self._opening_year = max(own, default="")

    def parts(self, scores: Scores) -> Iterator[str]:
        report, view = self._report, self._view
        yield f"# {escaped(report.brief.question)}"
        if report.as_of:
            yield f"*As of {spell_date(report.as_of)}.*"
        for section in report.draft.sections:
            if section.folded:
                yield _folded(section.heading, self._section(section))
            else:
                yield from (f"## {escaped(section.heading)}", *self._section(section))
        if view.experiments:
            yield from view.experiments.markdown(escaped)
        yield from _listed("Hypotheses", map(_hypothesis, view.hypotheses))
        yield from _listed("Still unknown", map(escaped, report.draft.unknown))
        yield from _listed("What could not be searched or read", map(escaped, report.failures))
        if not view.sources:
            yield from ("## About this report", self._about())
            return
        if not report.stop_reason:
            yield "*Research is still going on.*"
        yield from ("## Sources", SIGNATURE, *self._sources())
        evidence = [
            *_listed("Quotes", (line for source in view.sources.values() for line in self._quotes(source))),
            *_listed("Worked out from the quotes, and stated by no source", dict.fromkeys(self._inferences())),
            *("## About this report", self._about(), _scores(scores)),
        ]
        yield _folded("The evidence, and how this report was made", evidence)
        yield from filter(None, [self._citer.definitions()])

    def _section(self, section: Section) -> Iterator[str]:
        self._dated.clear()
        blocks = list(section.blocks)
        for n in range(len(blocks) - 1):
            blocks[n : n + 2] = self._cited_once(blocks[n], blocks[n + 1])
        for block in blocks:
            if block.title:
                yield f"### {escaped(block.title)}"
            yield self._block(block, section)

    def _cited_once(self, lead: Block, below: Block) -> tuple[Block, Block]:
        """A writer's list or table and the sentence that introduces it do not cite the same sources twice."""
        if lead.kind != "paragraph" or below.kind not in ("list", "table") or below.title:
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
        last = last.model_copy(update={"facts": facts, "history": True})  # None of them was found out of date.
        return lead.model_copy(update={"rows": (*rows, (*row, last))}), below

    def _block(self, block: Block, section: Section) -> str:
        if block.kind == "table":
            return self._cited_table(block)
        if block.kind == "diagram":
            return f"```mermaid\n{mermaid(block)}\n```"
        if block.kind == "paragraph":
            return "\n\n".join(map(self._run, block.rows))
        if section.heading == DISPUTED:
            return "\n".join(self._side(row[0]) for row in block.rows)
        texts = [self._run(row).lstrip() for row in block.rows]
        if 2 * sum(bool(_LABEL.match(text)) for text in texts) > len(texts) and not block.rows[0][0].quoted:
            texts = [_LABEL.sub(r"**\1** ", text) for text in texts]
        marks = [f"{n}. " if block.numbered else "- " for n in range(1, len(texts) + 1)]
        items = [mark + indent(text, " " * len(mark)).lstrip() for mark, text in zip(marks, texts, strict=True)]
        return ("\n\n" if any("\n" in item for item in items) else "\n").join(items)

    def _cited_table(self, block: Block) -> str:
        """One that is cited by the row needs no column for that if the rows' dates can be links, or all cite alike."""
        header, *body = cited_by_row(block, self._view).rows
        rows = [[self._run([cell], row) for cell in row] for row in (header, *body)]
        if len(header) == len(block.rows[0]) or any(self._caveats(row[-1], row) for row in body):
            return "\n".join(_table(rows))
        bare = [cells[:-1] for cells in rows]
        if len(body) > 1 and len({cells[-1] for cells in rows[1:]}) == 1:
            return "\n".join([*_table(bare), "", f"{rows[0][-1]}: {rows[1][-1]}"])
        linked = self._citer.in_place(bare[1:], [row[-1] for row in body])
        return "\n".join(_table([bare[0], *linked] if linked else rows))

    def _side(self, sentence: Sentence) -> str:
        evidence = self._view.facts[sentence.facts[0]].evidence[0]
        date = spell_date(evidence.published) if evidence.published else "undated"
        caveats = [one for one in self._caveats(sentence, ()) if one != "disputed"]
        cited = f"{_aside(caveats)} [{ranges(self._view.cited(sentence))}]".strip()
        return f"- {escaped(evidence.title or evidence.uri)} ({date}): “{escaped(evidence.quote)}” {cited}"

    def _run(self, sentences: Sequence[Sentence], row: Sequence[Sentence] = ()) -> str:
        """`row` is the row of a table in which they are a cell."""
        text = ""
        for group in self._groups(sentences, row):
            caveats, cited = self._caveats(group[0], row), self._citer.of(group)
            quotation = None if row else set_apart(group[0])
            said = [escaped(quotation.frame.removesuffix(":"))] if quotation else list(map(self._emphasised, group))
            dated = self._needs_date(group, row or sentences, text)
            if dated and not (group[0].quoted or row):
                self._dated.add(cited[-1])
                age = f"source dated {spell_date(cited[-1].date[:7])}"
                after = f"{_aside([*caveats, age])} {self._citer.text(cited, dated=False)}"
            else:
                after = f"{_aside(caveats)} {self._citer.text(cited, dated=dated)}".strip()
            if group[0] is self._headline:
                said[0], self._headline = said[0] if caveats else f"**{said[0]}**", None
            part = _block_quote(quotation, said[0], after) if quotation else " ".join([*said, after]).strip()
            text += " " * (not text.endswith("\n") and not part.startswith("\n")) + part
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    def _emphasised(self, sentence: Sentence) -> str:
        text = ""
        for span in sentence.spans():
            part = self._citer.link(_inline(span.text), span.address) if is_web(span.address) else _inline(span.text)
            text = re.sub("!$", r"\\!", text) if span.address else text  # It would make the link a picture.
            text += f"**{part}**" if span.bold else part
        return _unblocked(text)

    def _groups(self, sentences: Sequence[Sentence], row: Sequence[Sentence]) -> list[list[Sentence]]:
        """Sentences that share a citation: each has all the sources of the others, or none besides theirs.

        A writer's own sentences also share one that stays brief, unless that would hide the age of one of them.
        A quotation shares only with others of the same source. One that is set apart, or has a caveat, has its own.
        """
        groups: list[list[Sentence]] = []
        shared = set[Citation]()
        for sentence in sentences:
            is_alone = self._caveats(sentence, row) or set_apart(sentence)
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

    def _inferences(self) -> Iterator[str]:
        """Each with its premises. The cells of a row that share theirs take one line, named by the row."""
        for block in (block for section in self._report.draft.sections for block in section.blocks):
            for row in block.rows:
                inferred = (one for one in row if one.inference and one.facts)
                for _, alike in groupby(inferred, attrgetter("facts" if block.kind == "table" else "text")):
                    first, *rest = alike
                    label = f"{row[0].text}: " if block.kind == "table" and first is not row[0] else ""
                    text = label + "; ".join(one.text for one in (first, *rest))
                    yield f"{escaped(text)} [{ranges(self._view.cited(first))}]"

    def _sources(self) -> Iterator[str]:
        """A series of pages under one title takes one line, which unfolds."""
        view = self._view
        alike: dict[object, list[Source]] = {}
        for one in view.sources.values():
            alike.setdefault((one.title, one.authors) if one.title and one.published else one.uri, []).append(one)
        series = [run for run in alike.values() if len(run) >= _SHORTEST_SERIES]
        if not series:
            yield "\n".join(f"{view.number(one.uri)}. {self._source(one)}" for one in view.sources.values())
            return
        entries = {uri: f"- [{view.number(uri)}] {self._source(one)}" for uri, one in view.sources.items()}
        for run in series:
            numbers = ranges(view.number(one.uri) for one in run)
            span = f"{_published(run[0])} to {_published(run[-1])}"
            pages = "\n".join(entries.pop(one.uri) for one in run)
            yield _folded(f"[{numbers}] “{run[0].title}”: {len(run)} documents from {span}", [pages])
        yield from filter(None, ["\n".join(entries.values())])

    def _source(self, source: Source) -> str:
        return source_line(source) + "".join(f", also at {link(uri)}" for uri in self._view.also_at(source.uri))

    def _quotes(self, source: Source) -> Iterator[str]:
        """A quote that the report gives in full is listed only to say where it stands, by its first words.

        One that is part of another is not listed.
        """
        view, draft = self._view, self._report.draft
        own = [one for id in draft.cited() for one in view.facts[id].evidence if view.work(one.uri) == source.uri]
        shown = [one.text for one in draft.sentences() if one.quoted]
        quotes = {" ".join(one.quote.split()): one for one in own}
        for words, evidence in quotes.items():
            beside = (other for other, one in quotes.items() if one.passage == evidence.passage and other != words)
            if any(words in other for other in beside):
                continue
            is_other_version = evidence.uri == source.uri and evidence.published not in (None, source.published)
            where = [
                *(heading for heading in evidence.section[-1:] if heading != source.title),
                *[f"p. {evidence.page}"] * bool(evidence.page),
                *[f"version of {evidence.published}"] * is_other_version,
            ]
            said = words.split()
            if any(words in text for text in shown):
                said = [*said[:_OPENING_WORDS], *["…"] * (len(said) > _OPENING_WORDS)] if where else []
            if said:
                place = f" ({escaped(', '.join(where))})" if where else ""
                yield f"[{view.number(source.uri)}] “{escaped(' '.join(said))}”{place}"

    def _about(self) -> str:
        report = self._report
        searched = ", ".join([*map(escaped, report.searched), *["the graph"] * (report.scope is None)])
        reason = STOP_REASONS.get(report.stop_reason)
        stopped = f"Research stopped because {reason}." if reason else "Research is still going on."
        weak = "Most claims come from sites that are unrated or little trusted. " * self._view.is_mostly_uncertain
        written = f"Written from what was known at {report.known_at[:19]}Z, in session {report.session}."
        return f"Searched: {searched}. {stopped} {weak}{written}"


def _linked(text: str, uri: str) -> str:
    return f"[{text}]({link_target(uri)})"


def _published(source: Source) -> str:
    return spell_date(source.published) if source.published else "Undated"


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


def _folded(summary: str, parts: Iterable[str]) -> str:
    label = html.escape(" ".join(summary.split()), quote=False)
    return "\n\n".join([f"<details>\n<summary>{label}</summary>", *parts, "</details>"])


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"- {item}" for item in items]
    return [f"## {heading}", "\n".join(lines)] if lines else []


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
