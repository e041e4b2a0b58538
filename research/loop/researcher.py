"""A researcher: given one task, it searches, reads into the graph, and brings back a short note."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg import fact_search, facts, passages
from kg.belief import When
from kg.records import Excerpt, Fact
from kg.trail import Note, Task
from research.loop.options import Options
from research.loop.outside import Haul
from research.memory import Memory, searchable
from research.relevance import RELEVANT, Relevance, in_context, screen

_OPENING_PASSAGES = 4
_OPENING_FACTS = 16
_SCREENED_OF_A_HIT = 4
_MOST_FACTS = 40
_GRACE = 3.0
"""A document that the findings point to is read at a lower relevance than one that a search turned up."""


@dataclass(frozen=True)
class Researcher:
    memory: Memory
    relevance: Relevance
    options: Options

    def study(self, task: Task, haul: Haul) -> Note:
        """Read what the task reaches, among the documents in `haul` and all that the graph holds."""
        focus, limit = task.focus or task.query, self.options.limits.passages
        if task.uri:
            whole = self._passages(task.uri)
            chosen = self._best(focus, screen(task.query, whole, limit), limit // 2, RELEVANT - _GRACE)
            opening = whole[:_OPENING_PASSAGES] if chosen else []
        else:
            fresh = [one for uri in haul.uris for one in screen(task.query, self._passages(uri), _SCREENED_OF_A_HIT)]
            reached = [hit.excerpt for hit in self.memory.reach(task.query, None, 3 * limit)]
            chosen, opening = self._best(focus, [*reached, *fresh], limit, RELEVANT), []
        ids = [excerpt.id for excerpt in (*opening, *chosen)]
        self.memory.index(ids)
        self.memory.read(ids)
        self.memory.decide()

        found = self._facts_of(chosen)
        if not task.uri:
            query = self.memory.query(task.query)
            found += fact_search.search(self.memory.graph, query, self._when, 2 * limit, retired=True)
        scored = self._scored(focus, found, RELEVANT - (_GRACE if task.uri else 0))
        # What a document says of itself (its status, its successor, its thesis) frames all else that it says.
        framing = self._facts_of(opening)[:_OPENING_FACTS] if scored else []
        scored = dict.fromkeys(framing, RELEVANT - _GRACE) | scored
        ranked = sorted(scored, key=lambda fact: -scored[fact])
        return Note(
            task=task,
            summary=_summary(ranked),
            facts=tuple(fact.id for fact in ranked),
            scores=tuple(round(scored[fact], 2) for fact in ranked),
            failures=tuple(haul.failures),
        )

    @property
    def _when(self) -> When:
        return When(self.options.as_of)

    def _passages(self, uri: str) -> list[Excerpt]:
        return passages.by_id(self.memory.graph, passages.of_sources(self.memory.graph, [uri]))

    def _best(self, focus: str, excerpts: Sequence[Excerpt], most: int, least: float) -> list[Excerpt]:
        """No one document may take more than half of the places while others wait."""
        unique = list(dict.fromkeys(excerpts))
        scores = dict(zip(unique, self.relevance.scores(focus, [searchable(one) for one in unique]), strict=True))
        ranked = sorted((one for one in unique if scores[one] >= least), key=lambda one: -scores[one])
        crowding = [sum(other.uri == one.uri for other in ranked[:n]) >= most // 2 for n, one in enumerate(ranked)]
        return [ranked[n] for n in sorted(range(len(ranked)), key=crowding.__getitem__)][:most]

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

    def _scored(self, focus: str, found: Sequence[Fact], least: float) -> dict[Fact, float]:
        unique = list(dict.fromkeys(found))
        scores = zip(unique, self.relevance.scores(focus, [in_context(fact) for fact in unique]), strict=True)
        return dict(sorted((pair for pair in scores if pair[1] >= least), key=lambda pair: -pair[1])[:_MOST_FACTS])


def _summary(found: Sequence[Fact]) -> str:
    if not found:
        return "Found nothing relevant."
    sources = len({evidence.uri for fact in found for evidence in fact.evidence})
    best = " ".join(fact.text + ("" if fact.status == "current" else f" ({fact.status})") for fact in found[:4])
    return f"{len(found)} relevant facts from {sources} sources. {best}"
