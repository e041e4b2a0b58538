"""From findings to a stored report: write, review, check the citations, and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import evaluation
from kg.belief import settle
from kg.belief.beliefs import When
from kg.errors import BudgetError, KnowhenError, ModelError
from kg.store import sources
from kg.trail import Block, Draft, Question, Report, Review, Section, Sentence
from research.answers import out_of_scope
from research.ingest import Memory
from research.loop import findings, surroundings
from research.loop.actions import Actions, Attempt, DeclinedError, GaveUpError
from research.loop.options import Bounds
from research.loop.researcher import EVERYTHING
from research.loop.state import SessionState
from research.minds.protocol import Dossier
from research.playbooks.editor import Editor
from research.report import annex, checking, experiments, files
from research.report.files import Outputs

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
    """Drafts a session's report, has it reviewed and checked, and saves it."""

    def __init__(
        self, state: SessionState, memory: Memory, actions: Actions, bounds: Bounds, outputs: Outputs, path: Path
    ) -> None:
        self._state, self._memory, self._mind = state, memory, memory.mind
        self._actions, self._bounds, self._outputs = actions, bounds, outputs
        self.path = path
        self.saved_as = path
        """Where the report was last written. It is beside `path` if the user has edited that file."""
        self.written = True
        """False if the user refused to have the file written."""
        playbook, model = state.options.playbook, self._mind if self._mind.generative else None
        self._writer = Editor(playbook, memory.models, model, state.journal) if playbook else self._mind
        self._local = Editor(playbook, memory.models, None, state.journal) if playbook else memory.local_mind()

    def interim(self) -> Written:
        """An extractive draft of the findings so far. It costs nothing."""
        dossier, known_at = self._dossier()
        return Written(dossier, self._local.write(dossier), known_at, extractive=True)

    def draft(self, research_more: ResearchMore | None) -> Written:
        """The best draft that the preset and the budget allow, with its citations checked."""
        self._state.say("Writing the report")
        drafts: list[Written] = []
        reviews: list[Review] = []
        try:
            self._write_and_review(drafts, reviews, research_more)
        except (BudgetError, ModelError) as error:
            if drafts:
                self._state.say(f"Keeping the best draft so far. {error}")
            else:
                self._state.failures.append(f"Claude could not write, so this report is extractive. {error}")
        best = max(reversed(drafts), key=lambda written: written.score, default=None) or self.interim()
        checked = self._checked(best)
        if best.draft.cited() and not checked.draft.cited() and not best.extractive:
            self._state.failures.append(
                "No sentence of Claude's passed the citation check, so this report is extractive."
            )
            checked = self._checked(self.interim())
        self._state.say(f"Citation check: {_listed(checked.checked, '{number} {what}') or 'nothing to check'}.")
        if dropped := _listed(self._mind.dropped, "{what}: {number}"):
            self._state.say(f"Caught in Claude's replies: {dropped}.")
        return replace(checked, reviews=tuple(reviews))

    def scores(self, written: Written) -> evaluation.Scores:
        return evaluation.score(self._state.graph, self._report(written, ""), self._memory.embed)

    def publish(self, written: Written, stop_reason: str) -> Report:
        """Store the report in the graph, then write its files."""
        report = self._report(written, stop_reason)
        self._state.journal.append(report, self._state.session.question, facts=report.draft.cited())
        if remark := out_of_scope.remark_of(report.draft):
            self._state.say(remark)
        self.save(report)
        return report

    def publish_interim(self) -> None:
        """Publish the findings so far. A file that cannot be written now does not end the research."""
        try:
            self.publish(self._checked(self.interim()), "")
        except UnwrittenError as error:
            self._state.say(str(error))

    def save(self, report: Report) -> None:
        out_dir = self._state.options.out_dir
        graph, embed = self._state.graph, self._memory.embed
        path, outputs = self.path, self._outputs
        safe = f"The report is safe in the graph: `knowhen report {report.session}` prints it."
        self.written = False
        try:
            self.saved_as = self._actions.run(
                Attempt("write", str(path)),
                lambda _: outputs.write(path, files.render(graph, report, embed, files.format_of(path))),
            )
            self.written = True
            experiments.write_beside(path, self._state.journal)
            if out_dir:
                self._actions.run(
                    Attempt("write", out_dir),
                    lambda _: files.write_folder(outputs, Path(out_dir), self._state.journal, report, embed),
                    lambda _: "findings, hypotheses, sources and rounds",
                )
        except DeclinedError:
            self._state.say(safe)
        except GaveUpError as error:
            raise UnwrittenError(f"{error} {safe}") from None

    def _write_and_review(
        self, drafts: list[Written], reviews: list[Review], research_more: ResearchMore | None
    ) -> None:
        limit = self._state.options.limits.reviews
        self._begin_report()
        dossier, known_at = self._surrounded()
        revising: tuple[Draft, Review] | None = None
        for attempt in range(limit + 1):
            if not any(dossier.findings.values()):
                return
            draft = self._writer.write(dossier, revising)
            if revising and draft == revising[0]:
                return
            drafts.append(Written(dossier, draft, known_at, extractive=not self._mind.generative))
            if not limit or drafts[-1].extractive:  # Rules cannot judge a draft better than its scores do.
                return
            if revising and attempt == limit and revising[1].score >= _WORTH_REVISING:
                # It only mends what the review named, and no more notes could be acted on.
                drafts[-1] = replace(drafts[-1], score=revising[1].score)
                return
            review = self._writer.review(dossier, draft)
            reviews.append(review)
            drafts[-1] = replace(drafts[-1], score=review.score)
            self._state.say(f"The reviewer gives the draft {review.score} of 10. {' '.join(review.notes)}".rstrip())
            if review.score >= _PASSES or attempt == limit:
                return
            revising = (draft, review)
            if review.score < _WORTH_REVISING and research_more:
                researched = research_more(review.missing)
                self._begin_report()
                if researched:
                    dossier, known_at = self._surrounded()

    def _begin_report(self) -> None:
        """Release the report's share of the budget, and with it decide what the rounds could not pay to compare."""
        if not self._mind.generative:
            return
        self._mind.begin_report()
        try:
            self._memory.decide()
        except (BudgetError, ModelError) as error:
            self._state.failures.append(f"Some of what was read could not be compared, and is left out. {error}")
            settle.settle(self._state.graph)

    def _checked(self, written: Written) -> Written:
        if stored := surroundings.with_cited(self._memory, written.dossier, written.draft.cited()):
            written = replace(written, dossier=stored[0], known_at=stored[1])
        reword = None if written.extractive else self._mind.reword
        draft, counts = checking.check(written.draft, written.dossier, self._memory, reword)
        if isinstance(self._local, Editor):
            draft = self._local.finish(written.dossier, written.draft, draft)
        return replace(written, draft=draft, checked=counts)

    def _dossier(self) -> tuple[Dossier, str]:
        known_at = self._state.graph.clock()
        when = When(self._state.options.as_of, known_at)
        dossier = findings.dossier(self._state.journal, self._state.latest_round().brief, when)
        sweeps = {one.task: one for one in findings.notes_of(self._state.journal) if one.task.focus == EVERYTHING}
        if sweeps and not any(one.failures for one in sweeps.values()):
            own = sources.listing(self._state.graph, sorted(self._state.own_uris))
            dossier = replace(dossier, read_through=[one for one in own if self._bounds.admits(one.uri, one.published)])
        return dossier, known_at

    def _surrounded(self) -> tuple[Dossier, str]:
        dossier, known_at = self._dossier()
        if self._mind.reads_whole_passages and not self._state.options.playbook:
            around = surroundings.of(self._state.graph, dossier, When(dossier.as_of, known_at), self._bounds)
            dossier = replace(dossier, surroundings=around)
        return dossier, known_at

    def _report(self, written: Written, stop_reason: str) -> Report:
        dossier, draft = written.dossier, written.draft
        if not draft.sections:
            unknown = draft.unknown or tuple(question.text for question in dossier.brief.questions)
            draft = Draft(sections=(_NOTHING_FOUND,), unknown=unknown)
        notes = findings.notes_of(self._state.journal)
        # A task that failed and was later done has nothing left to report.
        latest = {note.task: note for note in notes}.values()
        failures = [f"{one.path}: {one.reason}" for one in self._state.skipped]
        failures += [failure for note in latest for failure in note.failures] + self._state.failures
        if unread := sum(note.unfinished for note in latest):
            failures.append(f"The budget cut short the reading for {unread} of {len(latest)} searches.")
        graph, draft = (
            self._state.graph,
            annex.extended(draft, dossier, early=written.extractive and not self._state.options.playbook),
        )
        options = self._state.options
        return Report(
            session=self._state.session.id,
            brief=dossier.brief,
            draft=out_of_scope.noted(
                draft, out_of_scope.remark(graph, draft.cited(), When(dossier.as_of, written.known_at))
            ),
            known_at=written.known_at,
            as_of=self._state.options.as_of,
            stop_reason=stop_reason,
            searched=tuple(filter(None, (options.workspace, *options.docs, *options.urls, *options.sources))),
            scope=None if graph.scope is None else tuple(sorted(graph.scope)),
            failures=tuple(dict.fromkeys(failures)),
            hypotheses=tuple(dossier.hypotheses),
            reviews=written.reviews,
            checked=dict(written.checked),
            dropped=dict(self._mind.dropped),
        )


class UnwrittenError(KnowhenError):
    """The report is in the graph, but its file could not be written."""


def _listed(counts: Mapping[str, int], form: str) -> str:
    return ", ".join(form.format(what=what, number=number) for what, number in counts.items() if number)
