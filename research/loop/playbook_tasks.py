"""The tasks of a playbook that no ordinary researcher does: filling a cell, and reviewing a library."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kg.belief import settle
from kg.records import Excerpt, Fact
from kg.store import facts, passages, slot_states, sources
from kg.trail import Note, Paper, Question, Task
from research.answers.filler import ROWS, Filler
from research.ingest import Memory
from research.language import themes
from research.loop import findings
from research.loop.actions import Actions
from research.loop.options import Bounds
from research.loop.search import SearchResults
from research.loop.state import SessionState
from research.models.relevance import Relevance, in_context, screen
from research.playbooks import abstracts, assignments
from research.playbooks.abstracts import Said
from research.playbooks.comparison import Cell
from research.playbooks.review import latest_screening
from research.playbooks.screening import Candidate, Screener
from research.ui import counted

_ASSESSED_FOR_A_PASSAGE = 60
"""The preset's number of passages, times this, limits a screening."""
_CUED_PASSAGES = 4
_CLAIMING_PAPERS = 60
_MOST_FACTS = 40
_CELL_SCORE = 5.0


@dataclass(frozen=True)
class PlaybookTasks:
    state: SessionState
    memory: Memory
    actions: Actions
    bounds: Bounds
    relevance: Relevance
    reading: bool = True
    """Without it, the mind is shown no passage, and a note holds only what the graph knows already."""

    def study(self, task: Task, search_results: SearchResults) -> Note | None:
        """Do a task if it is a cell or part of a review. None if it is an ordinary one."""
        playbook = self.state.options.playbook
        if playbook is None:
            return None
        questions = self.state.latest_round().brief.questions
        question = next((one for one in questions if one.text == task.question), Question(text=task.question))
        if question.remit and question.remit.cell:
            options = {one.remit.option for one in questions if one.remit and one.remit.cell}
            note = self._fill(task, Cell(question.text, question.remit, options))
        elif not playbook.screens:
            return None
        elif assignments.screens(playbook, question) and task == assignments.first_task(question):
            note = self._screen(task, question)
        else:
            note = self._ask(task, question, search_results)
        return note.model_copy(update={"failures": tuple(search_results.failures)})

    def _fill(self, task: Task, cell: Cell) -> Note:
        """The option's own sources are asked first. Their tables are read by code, and the rest by the mind."""
        graph, when = self.memory.graph, self.state.when
        slot = Filler(self.memory).slot(cell.question, made=cell.slot)
        by_rule = not self.memory.mind.reads_whole_passages
        own, others = cell.sources(graph, self.bounds.admits)
        for uris in filter(None, (own, others)):
            self.actions.check_running()
            memory = self.memory.within(uris)
            filler = Filler(memory, admits=partial(cell.admits, own=uris is own, by_cues=by_rule))
            if self.reading:
                stored = passages.by_id(graph, passages.of_sources(graph, sorted(uris)))
                read = {one: cell.read(one, own=uris is own) for one in stored}
                # A table that gave nothing counts as read, or the general rules would take a row that only mentions it.
                tables = {one for one in stored if one.passage.kind == "table" and by_rule}
                if rows := {one.id: fills for one, fills in read.items() if fills or one in tables}:
                    Filler(memory).accept(slot, ROWS, rows, when)
            filled = filler.fill(slot, when) if self.reading else slot_states.stored(memory.graph, slot, when)
            if filled.lead:
                values = [one.fact.id for one in (filled.lead, *filled.rivals)]
                return _note(task, filled.lead.fact.text, dict.fromkeys(values, _CELL_SCORE))
        return _note(task, "Found no value.", {})

    def _screen(self, task: Task, question: Question) -> Note:
        topic = assignments.read_subject(question.text, (), comparing=False).topic
        screener = Screener(self.memory, self.relevance, topic, self.actions.check_running)
        found = screener.screen(self.bounds.admits, _ASSESSED_FOR_A_PASSAGE * self.state.options.limits.passages)
        listed, included = [*found.included, *found.borderline], found.included
        said = self._sentences(listed)
        vectors = np.array([one.vector for one in included])
        named = themes.grouped([one.title for one in included], [one.text for one in included], vectors, topic)
        dates = {one.uri: one.published for one in sources.listing(self.memory.graph, list(said))}
        papers = []
        scores: dict[str, float] = {}
        for n, one in enumerate(listed):
            finding = abstracts.main_finding(said[one.uri], question.remit.cues if question.remit else ())
            scores |= {finding.fact: one.logit} if finding else {}
            papers.append(
                Paper(
                    uri=one.uri,
                    title=one.title,
                    published=dates[one.uri],
                    theme=named[n] if n < len(named) else "",
                    borderline=n >= len(included),
                    finding=finding.fact if finding else None,
                )
            )
        claiming = [sentence for one in included[:_CLAIMING_PAPERS] for sentence in said[one.uri]]
        positions = abstracts.positions(claiming, self.memory.models)
        scores = {id: 0.0 for one in positions for id in (one.claim, *one.supporting, *one.opposing)} | scores
        summary = f"{counted(len(included), 'paper')} included, of {found.counts.assessed} assessed."
        screening = found.counts.model_copy(update={"papers": tuple(papers), "positions": tuple(positions)})
        return _note(task, summary, scores).model_copy(update={"screening": screening})

    def _ask(self, task: Task, question: Question, search_results: SearchResults) -> Note:
        """What the included papers say to a question, and any that its own search brought in."""
        graph = self.memory.graph
        screening = latest_screening(findings.notes_of(self.state.journal))
        uris = [
            *(one.uri for one in (screening.papers if screening else ()) if not one.borderline),
            *search_results.uris,
        ]
        whole = self.bounds.within(passages.by_id(graph, passages.of_sources(graph, uris)))
        cues, most = question.remit.cues if question.remit else (), self.state.options.limits.passages
        cued = [one for one in whole if assignments.has_cue(one.searchable, cues)] if cues else whole
        chosen = screen(task.query, cued, _CUED_PASSAGES * most if cues else most)
        read = list(dict.fromkeys(fact for some in self._read(chosen).values() for fact in some))
        read = assignments.answering(read, question.text, self.state.latest_round().brief)
        rated = zip(self.relevance.scores(question.text, list(map(in_context, read))), read, strict=True)
        best = sorted(rated, key=lambda pair: -pair[0])[:_MOST_FACTS]
        summary = " ".join([f"{counted(len(best), 'fact')} in the papers included.", *(f.text for _, f in best[:4])])
        return _note(task, summary, {fact.id: score for score, fact in best})

    def _sentences(self, papers: Sequence[Candidate]) -> dict[str, list[Said]]:
        read = self._read([one for paper in papers for one in paper.abstract])
        return {
            paper.uri: [
                Said(paper.uri, fact.id, fact.evidence[0].quote) for one in paper.abstract for fact in read[one.id]
            ]
            for paper in papers
        }

    def _read(self, excerpts: Sequence[Excerpt]) -> dict[str, list[Fact]]:
        """The facts of each passage, in order."""
        memory, when, ids = self.memory, self.state.when, [one.id for one in excerpts]
        if self.reading:
            memory.index(ids)
            self.actions.check_running()
            memory.read(ids)
            memory.decide()
        else:
            settle.settle(memory.graph)
        read = facts.of_passages(memory.graph, ids)
        held = facts.held(memory.graph, [id for some in read.values() for id in some], when)
        begun = {
            id: one.fact(when)
            for id, one in held.items()
            if any(not when.as_of or span.first <= when.day for span in one.belief.spans)
        }
        return {passage: [begun[id] for id in read[passage] if id in begun] for passage in ids}


def _note(task: Task, summary: str, scores: dict[str, float]) -> Note:
    ranked = sorted(scores, key=lambda id: -scores[id])
    return Note(task=task, summary=summary, facts=tuple(ranked), scores=tuple(round(scores[id], 2) for id in ranked))
