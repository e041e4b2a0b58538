"""Lessons: what worked and what failed, kept in the graph for later sessions."""

from collections.abc import Sequence
from functools import cached_property

from kg import journal as journals
from kg.journal import Journal
from kg.text.words import in_other_script
from kg.trail import Lesson, Note
from research.ingest import Memory
from research.models.relevance import word_overlap

_ALIKE = 0.75
_ALIKE_IN_WORDS = 0.4
_MOST_RECALLED = 12
_MOST_PATIENCE = 4.0


class Lessons:
    def __init__(self, journal: Journal, memory: Memory, question: str) -> None:
        self._journal, self._memory, self._question = journal, memory, question
        self._patience: dict[str, float] = {}

    @cached_property
    def recalled(self) -> list[Lesson]:
        """The lessons of other sessions that had a similar question."""
        found = dict.fromkeys(self._like(self._question, _ALIKE, _MOST_RECALLED, apart_from=self._journal.session))
        if not in_other_script(self._question):
            return list(found)
        return [one for one in found if word_overlap(one.situation, self._question) >= _ALIKE_IN_WORDS]

    def patience(self, provider: str) -> float:
        """Start with the timeouts that this source last needed."""
        if provider not in self._patience:
            learnt = (one.patience for one in self._like(_searching(provider), 0.99, 5) if one.provider == provider)
            self._patience[provider] = next(learnt, 1.0)
        return min(self._patience[provider], _MOST_PATIENCE)

    def note_slow(self, provider: str, patience: float) -> None:
        if patience > self._patience.get(provider, 1.0):
            self._patience[provider] = patience
            advice = f"{provider} timed out, and answered when given {patience:g} times as long."
            situation = _searching(provider)
            self._keep(Lesson(situation=situation, advice=advice, worked=True, provider=provider, patience=patience))

    def note_down(self, provider: str, error: str) -> None:
        advice = f"{provider} could not be searched, so do not count on it alone. {error}"
        self._keep(Lesson(situation=self._question, advice=advice, worked=False, provider=provider))

    def note_searches(self, notes: Sequence[Note]) -> None:
        """Keep the session's most fruitful searches, and those that found nothing."""
        searches = [note for note in notes if note.task.uri is None and not (note.failed or note.unfinished)]
        fruitful = sorted((note for note in searches if note.new_facts), key=lambda note: -note.new_facts)
        known = {(one.query, one.worked) for one in (*self.recalled, *self._journal.entries(Lesson))}
        for note in (*fruitful[:2], *[note for note in searches if not note.facts][:2]):
            query, worked = note.task.query, bool(note.facts)
            if (query, worked) not in known:
                advice = f"Searching for {query!r} found {len(note.facts) or 'no'} relevant facts."
                self._keep(Lesson(situation=self._question, advice=advice, worked=worked, query=query))

    def _like(self, situation: str, least: float, limit: int, apart_from: str = "") -> list[Lesson]:
        [vector] = self._memory.embed([situation])
        found = journals.similar(self._journal.graph, Lesson, vector, least=least, limit=limit, apart_from=apart_from)
        return [lesson for _, lesson in found]

    def _keep(self, lesson: Lesson) -> None:
        self._journal.append(lesson, lesson.advice, vector=self._memory.embed([lesson.situation])[0])


def _searching(provider: str) -> str:
    return f"Searching {provider}"
