"""From findings to a stored report: write, review, check the citations, and save."""

from collections.abc import Callable, Sequence
from pathlib import Path

import evaluation
from kg import gaps
from kg.belief import When
from kg.errors import BudgetError, KnowhenError, ModelError
from kg.trail import Draft, Question, Report, Review
from research.loop import findings
from research.loop.actions import Attempt, DeclinedError, GaveUpError
from research.loop.session import Context
from research.minds.local.mind import LocalMind
from research.minds.protocol import Dossier
from research.report import annex, checking, files

_PASSES = 9
_WORTH_REVISING = 5
_KEY_ENTITIES = 8

Written = tuple[Dossier, Draft, str]
"""A draft, with the findings that it was written from and the recorded time of those."""


class Author:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._local = LocalMind(context.workspace.models)

    def interim(self) -> Written:
        """An extractive draft of the findings so far. It costs nothing."""
        dossier, known_at = self._dossier()
        return dossier, self._local.write(dossier), known_at

    def draft(self, research_more: Callable[[Sequence[Question]], bool]) -> Written:
        """The best draft that the preset and the budget allow, with its citations checked."""
        context = self._context
        context.say("Writing the report")
        drafts: list[tuple[int, Written]] = []
        try:
            self._write_and_review(drafts, research_more)
        except (BudgetError, ModelError) as error:
            if drafts:
                context.say(f"Keeping the best draft so far. {error}")
            else:
                context.failures.append(f"Claude could not write, so this report is extractive. {error}")
                drafts.append((0, self.interim()))
        _, (dossier, draft, known_at) = max(reversed(drafts), key=lambda scored: scored[0])
        claude = context.thinker.claude
        checked, outcome = checking.check(draft, dossier, context.memory, claude.reword if claude else None)
        dropped = ", ".join(f"{n} {what}" for what, n in (claude.dropped if claude else {}).items() if n)
        context.say(f"Citation check: {outcome}" + (f" Dropped from Claude's replies: {dropped}." if dropped else ""))
        return dossier, checked, known_at

    def scores(self, written: Written) -> evaluation.Scores:
        return evaluation.score(self._context.journal.graph, self._report(written, ""), self._context.memory.embed)

    def publish(self, written: Written, stop_reason: str) -> Report:
        """Store the report in the graph, then write its files."""
        context, report = self._context, self._report(written, stop_reason)
        context.journal.append(report, context.session.question, facts=report.draft.cited())
        self.save(report)
        return report

    def save(self, report: Report) -> None:
        context = self._context
        path = files.path_of(context.settings, context.session, context.options)

        def write(_: Attempt) -> None:
            files.write(path, files.render(context.journal.graph, report, context.memory.embed, files.format_of(path)))
            if context.options.out_dir:
                files.write_folder(Path(context.options.out_dir), context.journal, report, context.memory.embed)

        try:
            context.actions.run(Attempt("write", str(path)), write)
        except (GaveUpError, DeclinedError) as error:
            raise KnowhenError(f"{error} The report is safe: `knowhen report {report.session}` prints it.") from None

    def _write_and_review(
        self, drafts: list[tuple[int, Written]], research_more: Callable[[Sequence[Question]], bool]
    ) -> None:
        context, limit = self._context, self._context.options.limits.reviews
        dossier, known_at = self._dossier()
        revising: tuple[Draft, Review] | None = None
        for attempt in range(limit + 1):
            if context.thinker.meter:
                context.thinker.meter.begin_report()
            if not any(dossier.findings.values()):
                drafts.append((0, (dossier, self._local.write(dossier), known_at)))
                return
            draft = context.mind.write(dossier, revising)
            if revising and draft == revising[0]:
                return
            drafts.append((0, (dossier, draft, known_at)))
            if not limit:
                return
            review = context.mind.review(dossier, draft)
            drafts[-1] = (review.score, drafts[-1][1])
            context.say(f"The reviewer gives the draft {review.score} of 10. {' '.join(review.notes)}".rstrip())
            if review.score >= _PASSES or attempt == limit:
                return
            revising = (draft, review)
            if review.score < _WORTH_REVISING and research_more(review.missing):
                dossier, known_at = self._dossier()

    def _dossier(self) -> tuple[Dossier, str]:
        context = self._context
        known_at = context.journal.graph.clock()
        when = When(context.options.as_of, known_at)
        return findings.dossier(context.journal, context.latest_round().brief, when), known_at

    def _report(self, written: Written, stop_reason: str) -> Report:
        context, (dossier, draft, known_at) = self._context, written
        notes = findings.notes_of(context.journal)
        failures = [f"{one.path}: {one.reason}" for one in context.skipped]
        failures += [failure for note in notes for failure in note.failures] + context.failures
        return Report(
            session=context.session.id,
            brief=dossier.brief,
            draft=annex.extended(draft, dossier),
            known_at=known_at,
            as_of=context.options.as_of,
            stop_reason=stop_reason,
            searched=(*context.options.docs, *context.options.urls, *context.options.sources),
            failures=tuple(dict.fromkeys(failures)),
            hypotheses=tuple(dossier.hypotheses),
            entities=tuple(gaps.key_entities(context.journal.graph, list(findings.ranked(notes))[:60], _KEY_ENTITIES)),
        )
