"""Lessons: what worked and what failed, kept in the graph for later sessions."""

from collections.abc import Sequence
from functools import cached_property

from kg import journal as journals
from kg.journal import Journal
from kg.trail import Lesson, Note
from research.memory import Memory

_ALIKE = 0.75
_MOST_PATIENCE = 4.0


class Lessons:
    def __init__(self, journal: Journal, memory: Memory, question: str) -> None:
        self._journal, self._memory, self._question = journal, memory, question

    @cached_property
    def recalled(self) -> list[Lesson]:
        """Those of other sessions with a similar question."""
        return [
            lesson for session, lesson in self._like(self._question, _ALIKE, 12) if session != self._journal.session
        ]

    def patience(self, provider: str) -> float:
        """Start with the timeouts that this source last needed."""
        latest = self._like(_searching(provider), 0.99, 5)
        return next((min(one.patience, _MOST_PATIENCE) for _, one in latest if one.provider == provider), 1.0)

    def note_slow(self, provider: str, patience: float) -> None:
        advice = f"{provider} timed out, and answered when given {patience:g} times as long."
        self._keep(
            Lesson(situation=_searching(provider), advice=advice, worked=True, provider=provider, patience=patience)
        )

    def note_down(self, provider: str, error: str) -> None:
        advice = f"{provider} could not be searched, so do not count on it alone. {error}"
        self._keep(Lesson(situation=self._question, advice=advice, worked=False, provider=provider))

    def note_searches(self, notes: Sequence[Note]) -> None:
        """Keep the session's most fruitful searches, and those that found nothing."""
        searches = [note for note in notes if note.task.uri is None and not note.failed]
        fruitful = sorted((note for note in searches if note.new_facts), key=lambda note: -note.new_facts)
        known = {(one.query, one.worked) for one in (*self.recalled, *self._journal.entries(Lesson))}
        for note in (*fruitful[:2], *[note for note in searches if not note.facts][:2]):
            query, worked = note.task.query, bool(note.facts)
            if (query, worked) not in known:
                advice = f"Searching for {query!r} found {len(note.facts) or 'no'} relevant facts."
                self._keep(Lesson(situation=self._question, advice=advice, worked=worked, query=query))

    def _like(self, situation: str, least: float, limit: int) -> list[tuple[str, Lesson]]:
        [vector] = self._memory.embed([situation])
        return journals.similar(self._journal.graph, Lesson, vector, least=least, limit=limit)

    def _keep(self, lesson: Lesson) -> None:
        self._journal.append(lesson, lesson.advice, vector=self._memory.embed([lesson.situation])[0])


def _searching(provider: str) -> str:
    return f"Searching {provider}"
