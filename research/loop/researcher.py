"""Carrying out a round's tasks. `Dispatcher` gives each to a `Researcher`, who searches, reads and writes a note."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kg.belief import settle
from kg.belief.beliefs import When
from kg.errors import BudgetError, ModelError, RoundBudgetError
from kg.records import Excerpt, Fact
from kg.search import fact_search, passage_search
from kg.search.query import SearchQuery
from kg.store import facts, passages, slots
from kg.text.words import stems
from kg.trail import Note, Round, Search, Task
from research.ingest import Memory
from research.language.periods import timeless
from research.loop import findings
from research.loop.actions import Actions
from research.loop.options import Bounds, Options
from research.loop.playbook_tasks import PlaybookTasks
from research.loop.ranking import Ranker, Snippet
from research.loop.search import Outside, SearchResults
from research.loop.state import SessionState
from research.models.relevance import RELEVANT, Relevance, cut, in_context, screen
from research.playbooks import assignments
from research.threads import side_by_side

EVERYTHING = "all of the documents"
"""The focus that marks the tasks of a round in which every passage is read."""
_OPENING_PASSAGES = 4
_OPENING_FACTS = 45
_SUMMING_UP = re.compile(
    r"(?:\d+\W*)?(?:abstract|summary|overview|specification|proposal|conclusions?)\b", re.IGNORECASE
)
_SURVEYED_PASSAGES = 150
_SCREENED_OF_A_HIT = 4
_MOST_FACTS = 40
_LINKS = 5
_READ_THROUGH = 2
_FAR_BEHIND = 8.0
_GRACE = 3.0
"""A document that the findings point to is read at a lower relevance than one that a search turned up."""


@dataclass(frozen=True)
class _Found:
    scores: Mapping[Fact, float]
    snippets: Sequence[Snippet] = ()
    links: Sequence[Fact] = ()


@dataclass(frozen=True)
class Researcher:
    memory: Memory
    relevance: Relevance
    options: Options
    bounds: Bounds
    actions: Actions
    reading: bool = True
    """Without it, the mind is shown no passage, and the note holds only what the graph knows already."""

    def study(self, task: Task, search_results: SearchResults, question: str) -> Note:
        """Read what the task reaches, among the documents in `search_results` and all that the graph holds.

        `question` is the whole of what the user asked, without which a part of it may mean little.
        """
        wordings = list(dict.fromkeys([_focus(task), timeless(task.question), timeless(question)]))[:2]
        ranker = Ranker(self.memory, self.relevance, wordings, self.bounds.within)
        found = self._in_document(task, task.uri, ranker) if task.uri else self._anywhere(task, search_results, ranker)
        ranked = sorted(found.scores, key=lambda fact: -found.scores[fact])
        return Note(
            task=task,
            summary=_summary(ranked),
            facts=tuple(fact.id for fact in ranked),
            scores=tuple(round(found.scores[fact], 2) for fact in ranked),
            failures=tuple(search_results.failures),
            links=tuple(fact.id for fact in found.links),
            snippets=tuple((tuple(e.id for e in one.excerpts), round(one.score, 2)) for one in found.snippets),
        )

    def _anywhere(self, task: Task, search_results: SearchResults, ranker: Ranker) -> _Found:
        """A long or casual question lowers every score, so snippets and facts are cut by how far they lie behind.

        The search follows chains of entities, and a link of a chain may share no word with the question: it stays.
        """
        focus, limit = _focus(task), self.options.limits.passages
        fresh = [
            one for uri in search_results.uris for one in screen(task.query, self._passages(uri), _SCREENED_OF_A_HIT)
        ]
        reached = self._reached(task.query, 2 * limit)
        met = [*reached, *fresh, *self._of_other_documents(task.query, reached, limit // 2 + 1)]
        met += ranker.search(3 * limit)
        # A document that is on the subject may answer in a section that has none of the question's words.
        for uri in ranker.best_documents(met, _READ_THROUGH):
            met += screen(task.query, self._passages(uri), 3 * limit)
        chain = reached[:_LINKS] if focus == task.query else []
        snippets = ranker.rank(met, 2 * limit - 2)
        if not self.relevance.any_bears_on(focus, {one.searchable: one.logit for one in snippets}):
            return _Found({})
        snippets = _best(snippets, limit)
        dated = [one.uri for one in snippets if one.excerpts[0].passage.date]
        snippets += ranker.leads(list(dict.fromkeys(dated))[:limit])
        chosen = list(dict.fromkeys([*(one for snippet in snippets for one in snippet.excerpts), *chain]))
        self._read(chosen)
        known = fact_search.search(self.memory.graph, self.memory.query(task.query), self._when, limit, retired=True)
        rated = self._of_facts(focus, self._facts_of(chosen) + known)
        own = ([fact for fact in rated if any(e.passage == one.id for e in fact.evidence)] for one in chain)
        links = [max(some, key=rated.__getitem__) for some in own if some]
        return _Found(_leading(rated, cut(rated.values())) | {fact: rated[fact] for fact in links}, snippets, links)

    def _in_document(self, task: Task, uri: str, ranker: Ranker) -> _Found:
        focus, limit, least = _focus(task), self.options.limits.passages, RELEVANT - _GRACE
        whole = self._passages(uri)
        named, framing = _named_for(task.query, whole), _framing(whole)
        ranked = ranker.rank(screen(task.query, whole, limit), limit // 2, named)
        snippets = [one for one in ranked if one.logit >= least or one.excerpts[0] in named][: limit // 2]
        chosen = [one for snippet in snippets for one in snippet.excerpts]
        self._read([*framing, *named, *chosen])
        scored = _leading(self._of_facts(focus, self._facts_of(chosen)), least)
        # A section that is named for the question answers it, whatever words its sentences use.
        floor = max([RELEVANT, *scored.values()]) - 1
        scored |= {fact: max(floor, scored.get(fact, floor)) for fact in self._facts_of(named)}
        # What a document says of itself (its status, its successor, its thesis) frames all else that it says.
        return _Found(dict.fromkeys(self._facts_of(framing)[:_OPENING_FACTS], least) | scored, snippets)

    def _read(self, excerpts: Sequence[Excerpt]) -> None:
        self.memory.index([excerpt.id for excerpt in excerpts])
        self.actions.check_running()
        if self.reading:
            self.memory.read([excerpt.id for excerpt in self.bounds.within(excerpts)])
            self.memory.decide()
            return
        try:
            self.memory.decide()
        except (BudgetError, ModelError):
            # The note gives the cause. What needs no comparing can still be decided.
            settle.settle(self.memory.graph)

    def _reached(self, query: str, most: int) -> list[Excerpt]:
        hits = self.memory.reach(query, None, 3 * most if self.bounds.are_set else most)
        return self.bounds.within([hit.excerpt for hit in hits])[:most]

    @property
    def _when(self) -> When:
        return When(self.options.as_of)

    def _passages(self, uri: str) -> list[Excerpt]:
        return passages.by_id(self.memory.graph, passages.of_sources(self.memory.graph, [uri]))

    def _of_other_documents(self, query: str, reached: Sequence[Excerpt], most: int) -> list[Excerpt]:
        """One long document can fill every place in a search, so the best passages of the next few get a hearing."""
        best = {excerpt.uri: excerpt for excerpt in reached}
        heard = len(best)
        for hit in passage_search.search(self.memory.graph, SearchQuery(query), None, _SURVEYED_PASSAGES, "bm25"):
            best.setdefault(hit.excerpt.uri, hit.excerpt)
        return list(best.values())[heard : heard + most]

    def _facts_of(self, excerpts: Sequence[Excerpt]) -> list[Fact]:
        read = facts.of_passages(self.memory.graph, [excerpt.id for excerpt in excerpts])
        ids = [id for excerpt in excerpts for id in read[excerpt.id]]
        held = facts.held(self.memory.graph, ids, self._when)
        begun = [
            one
            for one in (held[id] for id in ids if id in held)
            if any(not self.options.as_of or span.first <= self._when.day for span in one.belief.spans)
        ]
        return [one.fact(self._when) for one in begun]

    def _of_facts(self, focus: str, found: Sequence[Fact]) -> dict[Fact, float]:
        """The values of slots are left out: a question gets those of its own slots."""
        values = slots.of_facts(self.memory.graph, [fact.id for fact in found])
        unique = [fact for fact in dict.fromkeys(found) if fact.id not in values]
        return dict(zip(unique, self.relevance.scores(focus, [in_context(fact) for fact in unique]), strict=True))


def _best(snippets: Sequence[Snippet], most: int) -> list[Snippet]:
    """The best few, and besides them the best of each other document that is not far behind."""
    near = [one for one in snippets if one.score >= snippets[0].score - _FAR_BEHIND]
    firsts = {one.uri: one for one in reversed(near)}
    return list(dict.fromkeys([*near[:most], *[one for one in near if firsts[one.uri] is one][:most]]))


def _leading(scores: Mapping[Fact, float], least: float) -> dict[Fact, float]:
    """The best facts, and besides them the best of each other document."""
    ranked = sorted((pair for pair in scores.items() if pair[1] >= least), key=lambda pair: -pair[1])
    firsts = {fact.evidence[0].uri: (fact, score) for fact, score in reversed(ranked)}
    return dict(ranked[:_MOST_FACTS]) | dict(firsts.values())


def _framing(whole: Sequence[Excerpt]) -> list[Excerpt]:
    """A document's first passages, and the start of each section in which it sums itself up."""
    starts = {one.passage.section: one for one in reversed(whole)}
    summing = [one for one in whole if starts[one.passage.section] is one and _sums_up(one.passage.section)]
    following = [whole[n + 1] for n, one in enumerate(whole[:-1]) if one in summing and whole[n + 1].passage.lead]
    return list(dict.fromkeys([*whole[:_OPENING_PASSAGES], *summing[:3], *following[:2]]))


def _named_for(query: str, whole: Sequence[Excerpt]) -> list[Excerpt]:
    asked = set(stems(query))
    headings = {one: set(stems(" ".join(one.passage.section))) for one in whole}
    return [one for one, heading in headings.items() if heading and heading <= asked][:_OPENING_PASSAGES]


def _sums_up(section: Sequence[str]) -> bool:
    return 0 < len(section) <= 2 and all(_SUMMING_UP.match(heading) for heading in section)


def _summary(found: Sequence[Fact]) -> str:
    if not found:
        return "Found nothing relevant."
    sources = len({evidence.uri for fact in found for evidence in fact.evidence})
    best = " ".join(fact.text + ("" if fact.status == "current" else f" ({fact.status})") for fact in found[:4])
    return f"{len(found)} relevant facts from {sources} sources. {best}"


def _focus(task: Task) -> str:
    """What passages and facts are rated against."""
    return task.query if task.focus in ("", EVERYTHING) else task.focus


class Dispatcher:
    """Runs a round's tasks side by side, and records a note for each."""

    def __init__(
        self, state: SessionState, researcher: Researcher, special: PlaybookTasks, outside: Outside | None
    ) -> None:
        """`outside` is None if the session searches only what is stored."""
        self._state, self._journal, self._options = state, state.journal, state.options
        self._researcher, self._special, self._outside = researcher, special, outside
        self._mind, self._actions, self._bounds = researcher.memory.mind, researcher.actions, researcher.bounds
        self._recording = threading.Lock()

    def carry_out(self, round: Round) -> None:
        """Send a researcher on each task of the round that is not yet done. Raises `BudgetError` when all are back."""
        searches = self._journal.entries(Search)
        done = {search.note.task for search in searches if search.round == round.number and is_whole(search.note)}
        tasks = [task for task in round.plan.tasks if task not in done]
        searched = {s.note.task.question for s in searches if s.round < round.number and not s.note.failed}
        # The local mind only computes, so on stored documents threads would just compete for the cores.
        waits = self._options.sources or self._mind.generative
        side_by_side(
            lambda task: self._send(round.number, task, first=task.question not in searched),
            tasks,
            self._options.limits.tasks if waits else 1,
        )

    def study(self, task: Task, search_results: SearchResults) -> tuple[Note, BudgetError | None]:
        """When the money runs out or the mind fails, the note holds what the graph knows without further reading."""
        try:
            return self._study(task, search_results, reading=True), None
        except BudgetError as error:
            note = self._study(task, search_results, reading=False)
            return note.model_copy(update={"unfinished": True, "summary": f"Cut short. {note.summary}"}), error
        except ModelError as error:
            note = self._study(task, search_results, reading=False)
            failures = (*note.failures, f"Some passages could not be read. {error}")
            return note.model_copy(update={"failed": True, "failures": failures}), None

    def record(self, round: int, note: Note) -> None:
        with self._recording:
            self._actions.check_running()
            seen = findings.ranked(findings.notes_of(self._journal))
            note = note.model_copy(update={"new_facts": sum(id not in seen for id in note.facts)})
            search = Search(round=round, note=note, dropped=dict(self._mind.dropped))
            self._journal.append(search, note.task.query, facts=note.facts)
            where = f" in {note.task.uri.rstrip('/').rsplit('/', 1)[-1]}" if note.task.uri else ""
            state = " (failed)" if note.failed else " (cut short by the budget)" if note.unfinished else ""
            self._state.say(f"  · {note.task.query}{where} → {len(note.facts)} facts, {note.new_facts} new{state}")
            self._state.show_status()

    def _send(self, round: int, task: Task, *, first: bool) -> None:
        """A question's first searches go to every source, and later ones to those that suit their role."""
        outside = None if task.uri else self._outside
        self._actions.check_running()
        try:
            search_results = outside.gather(task, everywhere=first) if outside else SearchResults()
        except BudgetError as error:
            note = self._study(task, SearchResults(), reading=False).model_copy(update={"unfinished": True})
            unpaid: BudgetError | None = error
        else:
            note, unpaid = self.study(task, search_results)
            if outside and not search_results.answered and not self._state.own_uris:
                note = note.model_copy(update={"failed": True, "summary": f"Could not search. {note.summary}"})
        self.record(round, note)
        if unpaid and not isinstance(unpaid, RoundBudgetError):
            raise unpaid

    def _study(self, task: Task, search_results: SearchResults, *, reading: bool) -> Note:
        if special := replace(self._special, reading=reading).study(task, search_results):
            return special
        note = replace(self._researcher, reading=reading).study(task, search_results, self._state.session.question)
        if not (self._bounds.are_set or self._options.playbook):
            return note
        found = facts.by_id(self._journal.graph, note.facts, self._state.when)
        kept = [fact for fact in found if any(self._bounds.admits(e.uri, e.published) for e in fact.evidence)]
        if self._options.playbook:
            kept = assignments.answering(kept, task.question, self._state.latest_round().brief)
        if len(kept) == len(found):
            return note
        summary = " ".join([f"{len(kept)} relevant facts within the bounds.", *(f.text for f in kept)][:5])
        return only(note, {fact.id for fact in kept}).model_copy(update={"summary": summary})


def is_whole(note: Note) -> bool:
    return not (note.failed or note.unfinished)


def only(note: Note, wanted: set[str]) -> Note:
    """The note with just these of its facts."""
    kept = {id: score for id, score in zip(note.facts, note.scores, strict=True) if id in wanted}
    return note.model_copy(update={"facts": tuple(kept), "scores": tuple(kept.values())})
