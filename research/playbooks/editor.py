"""Writing, reviewing and finishing a playbook's report: its sections in order, with the tables that code makes."""

from collections.abc import Sequence
from dataclasses import replace

from kg.journal import Journal
from kg.records import Fact
from kg.trail import Block, Draft, Note, Question, Review, Search, Section
from research.minds.protocol import Dossier, Mind
from research.models import Models
from research.playbooks import assignments, comparison, projection
from research.playbooks.assignments import asked_by, handed_to, input_of, is_prose, label_of, screens, unanswered_labels
from research.playbooks.definition import Heading, InputName, Playbook, Specialist
from research.playbooks.extractive import Extractor
from research.playbooks.phrasing import paragraph, series
from research.playbooks.projection import Finance
from research.playbooks.review import LiteratureReview, latest_screening
from research.ui import counted

_HANDED_FACTS = 10
_LEFT_TO_CODE = {
    "comparison": "Code sets the table above your text. Make no table, and say what the differences mean.",
    "papers": "Code sets the table of all the papers below your text. Make no table, and say what they add up to.",
    "projection": "Code adds the projections and break-even below your text. Compute and forecast nothing.",
}


class Editor:
    """Stands in for a mind as the writer and the reviewer. Without `mind` the report is extractive."""

    def __init__(self, playbook: Playbook, models: Models, mind: Mind | None, journal: Journal) -> None:
        self._playbook, self._models, self._mind, self._journal = playbook, models, mind, journal

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft:
        notes = [search.note for search in self._journal.entries(Search)]
        return Edition(self._playbook, self._models, self._mind, dossier, notes).draft(revising)

    def review(self, dossier: Dossier, draft: Draft) -> Review:
        """Have the model review a draft, telling it what the playbook wants of each section."""
        assert self._mind, "an extractive draft is not reviewed"
        wanted = (f"{one.heading}: {outputs_of(self._playbook, one)}" for one in self._playbook.sections)
        constraints = (*dossier.brief.constraints, f"The report has these sections. {' '.join(wanted)}")
        brief = dossier.brief.model_copy(update={"constraints": constraints})
        return self._mind.review(replace(dossier, brief=brief), draft)

    def finish(self, dossier: Dossier, written: Draft, checked: Draft) -> Draft:
        """Mend what the citation check emptied, add each table's verdict, and list what is unknown."""
        before = {section.heading: section for section in written.sections[1:]}
        after = {section.heading: section for section in checked.sections}
        sections, verdicts, unknown = [], [], []
        for heading in self._playbook.sections:
            section = after.get(heading.heading) or Section(heading=heading.heading, blocks=())
            blocks, answered = list(section.blocks), list(section.questions)
            questions = asked_by(heading.specialists, dossier.brief)
            if grid := comparison.grid_of(questions):
                if not blocks or blocks[0].rows[0] != before[heading.heading].blocks[0].rows[0]:
                    blocks.insert(0, comparison.tabled(grid, {option: {} for option in grid}))
                blocks[0] = comparison.marked(blocks[0])
                cells = {question.text for row in grid.values() for question in row.values()}
                answered = [*comparison.filled(grid, blocks[0]), *(text for text in answered if text not in cells)]
                verdicts.append(comparison.verdict(grid, blocks[0]))
                unknown += comparison.unknown(grid, blocks[0])
            if missing := unanswered_labels(self._playbook, questions, answered):
                which = f" on {series(missing, 'or')}" if answered or any(b.kind == "table" for b in blocks) else ""
                unknown.append(f"{heading.heading}: nothing found{which}.")
            if not questions:
                unknown.append(f"{heading.heading}: not researched.")
            blocks = blocks or [paragraph("Nothing was found that the citation check could confirm.")]
            sections.append(Section(heading=heading.heading, blocks=tuple(blocks), questions=tuple(answered)))
        opening = after.get(written.sections[0].heading) or Section(heading=written.sections[0].heading, blocks=())
        blocks = [*opening.blocks, *map(paragraph, verdicts)] or [paragraph("The findings follow by section.")]
        opening = opening.model_copy(update={"blocks": tuple(blocks)})
        return Draft(sections=(opening, *sections), unknown=(*unknown, *_own(written.unknown, dossier)))


def _own(unknown: Sequence[str], dossier: Dossier) -> list[str]:
    """Without the questions, which are summed up by label."""
    return [line for line in unknown if all(line != question.text for question in dossier.brief.questions)]


class Edition:
    """One draft of the report."""

    def __init__(
        self, playbook: Playbook, models: Models, mind: Mind | None, dossier: Dossier, notes: Sequence[Note]
    ) -> None:
        self._playbook, self._mind, self._dossier = playbook, mind, dossier
        topic = assignments.read_subject(dossier.brief.question, (), comparing=False).topic
        self._extractor = Extractor(dossier, models, topic)
        self._notes = notes
        screening = latest_screening(notes)
        self._review = LiteratureReview(screening, dossier.facts) if screening else None
        self._questions = {one: asked_by(one.specialists, dossier.brief) for one in playbook.sections}

    def draft(self, revising: tuple[Draft, Review] | None) -> Draft:
        finance = self._finance()
        # The tables choose first, so that the lists do not repeat them.
        tables = {heading: self._table(heading) for heading in self._playbook.sections}
        written = (
            self._mind.write(self._steered(), revising and (_prose_of(revising[0]), revising[1])).sections
            if self._mind
            else ()
        )
        prose = {section.heading: section for section in written}
        sections = []
        for heading, questions in self._questions.items():
            blocks, answered = self._body(heading, prose.get(heading.heading), has_table=bool(tables[heading]))
            computed = finance.blocks() if finance and heading.form == "projection" else []
            if finance and computed and not self._mind:
                asking = [question for question in questions if input_of(self._playbook, question)]
                computed += self._extractor.apart_from(finance.cited, asking, "Other figures found")
            answered += [one.text for one in questions if not is_prose(self._playbook, one) and self._is_found(one)]
            before, after = ([], tables[heading]) if heading.form == "papers" else (tables[heading], [])
            blocks = [*before, *blocks, *after, *computed]
            sections.append(Section(heading=heading.heading, blocks=tuple(blocks), questions=tuple(answered)))
        if written and written[0].heading not in (one.heading for one in self._playbook.sections):
            opening = Section(heading=written[0].heading, blocks=written[0].blocks)
        else:
            opening = Section(heading="Summary", blocks=self._summary(sections))
        if self._review and self._review.papers:
            own = opening.blocks if written else ()
            opening = opening.model_copy(update={"blocks": (*own, *self._review.summary(claim=not written))})
        if finance:
            opening = opening.model_copy(update={"blocks": (*opening.blocks, paragraph(finance.verdict()))})
        asked = {text for section in sections for text in section.questions}
        unknown = [question.text for question in self._dossier.brief.questions if question.text not in asked]
        unknown += finance.unknown() if finance else []
        unknown += [] if self._mind else _unjudged(self._playbook, self._dossier)
        return Draft(sections=(opening, *sections), unknown=tuple(unknown))

    def _is_found(self, question: Question) -> bool:
        if screens(self._playbook, question):
            return bool(self._review and self._review.papers)
        if question.remit and question.remit.cell:
            return bool(comparison.cell(question, self._notes, self._dossier).facts)
        return bool(self._extractor.ranked([question]))

    def _body(self, heading: Heading, prose: Section | None, *, has_table: bool) -> tuple[list[Block], list[str]]:
        """A section's text and the questions that it answers."""
        questions = [one for one in self._questions[heading] if is_prose(self._playbook, one)]
        if not self._questions[heading]:
            return [] if has_table else [paragraph(self._why_not(heading))], []
        if self._mind:
            blocks = list(prose.blocks) if prose else []
            answered = [one.text for one in questions if prose and one.text in prose.questions]
        else:
            blocks, covered = self._extractor.section(heading.form, questions)
            answered = [one.text for one in questions if label_of(one) in covered and self._extractor.ranked([one])]
        missing = unanswered_labels(self._playbook, questions, answered)
        notes = [f"Nothing was found on {series(missing, 'or')}."] if missing and blocks else []
        if not (blocks or has_table or heading.form == "projection"):
            notes = ["Nothing was found for this section."]
        elif not (self._mind or self._review) and (
            undone := [one.judgement for one in self._team(heading) if one.judgement]
        ):
            notes.append(f"Not worked out, since it takes judgement: {'; '.join(undone)}.")
        return [paragraph(*notes), *blocks] if notes else blocks, answered

    def _why_not(self, heading: Heading) -> str:
        templates = [template for one in self._team(heading) for template in one.questions]
        brief, needs_options = self._dossier.brief, any("option" in template.placeholders for template in templates)
        named = needs_options and assignments.read_subject(brief.question, brief.constraints, comparing=True).options
        if all(template.names_from for template in templates) and not named:
            hint = " Name the options with `--constraint 'options: A, B'`."
            return "The research found no names to ask about, or stopped before it came to this." + hint * needs_options
        return "The research stopped before it came to this. `knowhen resume` with a higher limit goes on."

    def _summary(self, sections: Sequence[Section]) -> tuple[Block, ...]:
        cited = Draft(sections=tuple(sections)).cited()
        if not cited:
            return (paragraph("No relevant evidence was found, so this report cites nothing."),)
        if comparison.grid_of(self._dossier.brief.questions):
            return ()  # `Editor.finish` sums up the table.
        sources = {evidence.uri for id in cited for evidence in self._dossier.facts[id].evidence}
        bare = [one.heading for one in sections if not Draft(sections=(one,)).cited()]
        return (
            paragraph(
                f"This report sets out {counted(len(cited), 'finding')} from {counted(len(sources), 'source')}, "
                "in the sources' own words.",
                f"None falls under {series((f'“{heading}”' for heading in bare), 'or')}." if bare else "",
                "The local mind wrote it, and draws no conclusions from them.",
            ),
        )

    def _steered(self) -> Dossier:
        """The dossier with each section's questions and card, and with what its specialists were handed."""
        findings, headings, guidance = dict(self._dossier.findings), {}, {}
        for heading, questions in self._questions.items():
            if questions:
                team, asked = self._team(heading), [question.text for question in questions]
                handed = handed_to(self._playbook, team, self._dossier)[:_HANDED_FACTS]
                if handed and heading.form != "comparison":
                    asked.append(f"What do the earlier findings mean for “{heading.heading}”?")
                    findings[asked[-1]] = handed
                headings[heading.heading] = asked
                guidance[heading.heading] = (
                    f"The job of this section: {' '.join(one.purpose for one in team)} "
                    f"It delivers: {outputs_of(self._playbook, heading)} {_LEFT_TO_CODE.get(heading.form, '')}"
                ).strip()
        return replace(self._dossier, findings=findings, headings=headings, guidance=guidance)

    def _table(self, heading: Heading) -> list[Block]:
        if self._review and heading.form == "papers":
            return self._review.tables()
        if self._review and self._review.papers and heading.form in ("disputes", "timeline"):
            return self._review.claims() if heading.form == "disputes" else self._review.by_year()
        grid = comparison.grid_of(self._questions[heading])
        if not grid:
            return []
        cells = {
            option: {criterion: comparison.cell(one, self._notes, self._dossier) for criterion, one in row.items()}
            for option, row in grid.items()
        }
        return [comparison.tabled(grid, cells)]

    def _finance(self) -> Finance | None:
        playbook, brief = self._playbook, self._dossier.brief
        if not playbook.assumptions or all(section.form != "projection" for section in playbook.sections):
            return None
        found: dict[InputName, list[Fact]] = {}
        for question in brief.questions:
            if name := input_of(playbook, question):
                found.setdefault(name, []).extend(self._extractor.ranked([question]))
        return Finance(
            projection.gather_inputs([brief.question, *brief.constraints], found, playbook.assumptions),
            playbook.assumptions,
        )

    def _team(self, heading: Heading) -> list[Specialist]:
        return [self._playbook.specialist(name) for name in heading.specialists]


def _prose_of(draft: Draft) -> Draft:
    """The draft without what code put in, which a reviser would otherwise copy."""
    sections = (
        section.model_copy(update={"blocks": tuple(block for block in section.blocks if not block.rows[0][0].remark)})
        for section in draft.sections
    )
    return draft.model_copy(update={"sections": tuple(sections)})


def outputs_of(playbook: Playbook, heading: Heading) -> str:
    return "; ".join(output for name in heading.specialists for output in playbook.specialist(name).outputs) + "."


def _unjudged(playbook: Playbook, dossier: Dossier) -> list[str]:
    """Rules can keep to a figure or a list, but to no other constraint."""
    return [
        f"Whether the findings keep to “{constraint}” was not judged."
        for constraint in dossier.brief.constraints
        if not (playbook.criteria and assignments.is_a_list(constraint))
        and not (playbook.assumptions and any(projection.stated_in(constraint)))
    ]
