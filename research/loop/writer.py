"""From findings to a stored report: write, review, check the citations, and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import evaluation
from kg.belief.beliefs import When
from kg.errors import BudgetError, KnowhenError, ModelError
from kg.trail import Block, Draft, Question, Report, Review, Section, Sentence
from research.loop import findings, out_of_scope
from research.loop.actions import Attempt, DeclinedError, GaveUpError
from research.loop.session import Context
from research.minds.local.mind import LocalMind
from research.minds.protocol import Dossier
from research.playbooks.editor import Editor
from research.report import annex, checking, experiments, files

ResearchMore = Callable[[Sequence[Question]], bool]

_PASSES = 9
_WORTH_REVISING = 5
_NOTHING_FOUND = Section(
    heading="Answer",
    blocks=(Block(kind="paragraph", rows=((Sentence(text="Nothing was found that answers this question."),),)),),
)


@dataclass(frozen=True)
class Written:
    """A draft, with the findings that it was written from and the recorded time of those."""

    dossier: Dossier
    draft: Draft
    known_at: str
    extractive: bool
    score: int = 0
    reviews: tuple[Review, ...] = ()
    checked: Mapping[str, int] = field(default_factory=dict)


class Author:
    def __init__(self, context: Context) -> None:
        self._context = context
        playbook, models = context.options.playbook, context.workspace.models
        self._writer = Editor(playbook, models, context.minds.claude, context.journal) if playbook else context.mind
        self._local = Editor(playbook, models, None, context.journal) if playbook else LocalMind(models)

    def interim(self) -> Written:
        """An extractive draft of the findings so far. It costs nothing."""
        dossier, known_at = self._dossier()
        return Written(dossier, self._local.write(dossier), known_at, extractive=True)

    def draft(self, research_more: ResearchMore | None) -> Written:
        """The best draft that the preset and the budget allow, with its citations checked."""
        context = self._context
        context.say("Writing the report")
        drafts: list[Written] = []
        reviews: list[Review] = []
        try:
            self._write_and_review(drafts, reviews, research_more)
        except (BudgetError, ModelError) as error:
            if drafts:
                context.say(f"Keeping the best draft so far. {error}")
            else:
                context.failures.append(f"Claude could not write, so this report is extractive. {error}")
        best = max(reversed(drafts), key=lambda written: written.score, default=None) or self.interim()
        checked = self._checked(best)
        if best.draft.cited() and not checked.draft.cited() and not best.extractive:
            context.failures.append("No sentence of Claude's passed the citation check, so this report is extractive.")
            checked = self._checked(self.interim())
        context.say(f"Citation check: {_listed(checked.checked, '{number} {what}') or 'nothing to check'}.")
        if dropped := _listed(context.dropped, "{what}: {number}"):
            context.say(f"Caught in Claude's replies: {dropped}.")
        return replace(checked, reviews=tuple(reviews))

    def scores(self, written: Written) -> evaluation.Scores:
        return evaluation.score(self._context.journal.graph, self._report(written, ""), self._context.memory.embed)

    def publish(self, written: Written, stop_reason: str) -> Report:
        """Store the report in the graph, then write its files."""
        context, report = self._context, self._report(written, stop_reason)
        context.journal.append(report, context.session.question, facts=report.draft.cited())
        if remark := out_of_scope.remark_of(report.draft):
            context.say(remark)
        self.save(report)
        return report

    def publish_interim(self) -> None:
        """A file that cannot be written now does not end the research."""
        try:
            self.publish(self._checked(self.interim()), "")
        except UnwrittenError as error:
            self._context.say(str(error))

    def save(self, report: Report) -> None:
        context, out_dir = self._context, self._context.options.out_dir
        graph, embed = context.journal.graph, context.memory.embed
        path, outputs = context.report_path, context.workspace.outputs
        safe = f"The report is safe in the graph: `knowhen report {report.session}` prints it."
        context.written = False
        try:
            context.saved_as = context.actions.run(
                Attempt("write", str(path)),
                lambda _: outputs.write(path, files.render(graph, report, embed, files.format_of(path))),
            )
            context.written = True
            experiments.write_beside(path, context.journal)
            if out_dir:
                context.actions.run(
                    Attempt("write", out_dir),
                    lambda _: files.write_folder(outputs, Path(out_dir), context.journal, report, embed),
                    lambda _: "findings, hypotheses, sources and rounds",
                )
        except DeclinedError:
            context.say(safe)
        except GaveUpError as error:
            raise UnwrittenError(f"{error} {safe}") from None

    def _write_and_review(
        self, drafts: list[Written], reviews: list[Review], research_more: ResearchMore | None
    ) -> None:
        context, limit = self._context, self._context.options.limits.reviews
        context.begin_report()
        dossier, known_at = self._dossier()
        revising: tuple[Draft, Review] | None = None
        for attempt in range(limit + 1):
            if not any(dossier.findings.values()):
                return
            draft = self._writer.write(dossier, revising)
            if revising and draft == revising[0]:
                return
            drafts.append(Written(dossier, draft, known_at, extractive=context.minds.claude is None))
            if not limit or drafts[-1].extractive:  # Rules cannot judge a draft better than its scores do.
                return
            review = self._writer.review(dossier, draft)
            reviews.append(review)
            drafts[-1] = replace(drafts[-1], score=review.score)
            context.say(f"The reviewer gives the draft {review.score} of 10. {' '.join(review.notes)}".rstrip())
            if review.score >= _PASSES or attempt == limit:
                return
            revising = (draft, review)
            if review.score < _WORTH_REVISING and research_more:
                researched = research_more(review.missing)
                context.begin_report()
                if researched:
                    dossier, known_at = self._dossier()

    def _checked(self, written: Written) -> Written:
        claude = None if written.extractive else self._context.minds.claude
        draft, counts = checking.check(
            written.draft, written.dossier, self._context.memory, claude.reword if claude else None
        )
        if isinstance(self._local, Editor):
            draft = self._local.finish(written.dossier, written.draft, draft)
        return replace(written, draft=draft, checked=counts)

    def _dossier(self) -> tuple[Dossier, str]:
        context = self._context
        known_at = context.journal.graph.clock()
        when = When(context.options.as_of, known_at)
        return findings.dossier(context.journal, context.latest_round().brief, when), known_at

    def _report(self, written: Written, stop_reason: str) -> Report:
        context, dossier, draft = self._context, written.dossier, written.draft
        if not draft.sections:
            unknown = draft.unknown or tuple(question.text for question in dossier.brief.questions)
            draft = Draft(sections=(_NOTHING_FOUND,), unknown=unknown)
        notes = findings.notes_of(context.journal)
        # A task that failed and was later done has nothing left to report.
        latest = {note.task: note for note in notes}.values()
        failures = [f"{one.path}: {one.reason}" for one in context.skipped]
        failures += [failure for note in latest for failure in note.failures] + context.failures
        if unread := sum(note.unfinished for note in latest):
            failures.append(f"The budget cut short the reading for {unread} of {len(latest)} searches.")
        graph, draft = (
            context.graph,
            annex.extended(draft, dossier, early=written.extractive and not context.options.playbook),
        )
        options = context.options
        return Report(
            session=context.session.id,
            brief=dossier.brief,
            draft=out_of_scope.noted(
                draft, out_of_scope.remark(graph, draft.cited(), When(dossier.as_of, written.known_at))
            ),
            known_at=written.known_at,
            as_of=context.options.as_of,
            stop_reason=stop_reason,
            searched=tuple(filter(None, (options.workspace, *options.docs, *options.urls, *options.sources))),
            scope=None if graph.scope is None else tuple(sorted(graph.scope)),
            failures=tuple(dict.fromkeys(failures)),
            hypotheses=tuple(dossier.hypotheses),
            reviews=written.reviews,
            checked=dict(written.checked),
            dropped=context.dropped,
        )


class UnwrittenError(KnowhenError):
    """The report is in the graph, but its file could not be written."""


def _listed(counts: Mapping[str, int], form: str) -> str:
    return ", ".join(form.format(what=what, number=number) for what, number in counts.items() if number)
