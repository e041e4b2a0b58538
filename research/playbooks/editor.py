"""What the loop calls on to write, review and finish a playbook's report."""

from collections.abc import Sequence
from dataclasses import replace

from kg.journal import Journal
from kg.trail import Draft, Review, Search, Section
from research.minds.protocol import Dossier, Mind
from research.models import Models
from research.playbooks import comparison
from research.playbooks.definition import Playbook
from research.playbooks.edition import Edition, outputs_of
from research.playbooks.handoffs import asked_by, unanswered_labels
from research.playbooks.sentences import paragraph, series


class Editor:
    """Stands in for a mind as the writer and the reviewer. Without `mind` the report is extractive."""

    def __init__(self, playbook: Playbook, models: Models, mind: Mind | None, journal: Journal) -> None:
        self._playbook, self._models, self._mind, self._journal = playbook, models, mind, journal

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft:
        notes = [search.note for search in self._journal.entries(Search)]
        return Edition(self._playbook, self._models, self._mind, dossier, notes).draft(revising)

    def review(self, dossier: Dossier, draft: Draft) -> Review:
        """Only a model reviews. It is told what the playbook wants of each section."""
        assert self._mind, "an extractive draft is not reviewed"
        wanted = (f"{one.heading}: {outputs_of(self._playbook, one)}" for one in self._playbook.sections)
        constraints = (*dossier.brief.constraints, f"The report has these sections. {' '.join(wanted)}")
        brief = dossier.brief.model_copy(update={"constraints": constraints})
        return self._mind.review(replace(dossier, brief=brief), draft)

    def finish(self, dossier: Dossier, written: Draft, checked: Draft) -> Draft:
        """After the citation check, which may have emptied a cell or a section: sum up, and own up."""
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
