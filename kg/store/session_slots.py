"""The slots that a session filled, and which sentences of its report are about the past."""

from collections.abc import Mapping, Sequence
from typing import Literal

from kg.belief.beliefs import Span, When
from kg.journal import Journal
from kg.records import Fact
from kg.store import slot_states, slots
from kg.store.slot_states import Filled
from kg.trail import Brief, Question, Search

Past = Literal["superseded", "withdrawn", "ended", "retracted", "outdated"]


def asked(question: Question) -> tuple[str, ...]:
    """The questions of its slots. A cell of a comparison is one itself, which its playbook fills."""
    return (question.text,) if question.remit and question.remit.cell else question.slots


def slots_of(journal: Journal, brief: Brief, when: When) -> dict[str, list[Filled]]:
    """For each question's text: its own slots, then those that its hops led to. One never made is left out."""
    tasks = [search.note.task for search in journal.entries(Search) if search.note.task.fills]
    own = {q.text: [*asked(q), *(task.query for task in tasks if task.question == q.text)] for q in brief.questions}
    stored = {text: slots.find(journal.graph, text) for text in {text for some in own.values() for text in some}}
    filled = {text: slot_states.stored(journal.graph, one.slot, when) for text, one in stored.items() if one}
    return {text: [filled[one] for one in dict.fromkeys(some) if one in filled] for text, some in own.items()}


def past(cited: Sequence[str], facts: Mapping[str, Fact], when: When) -> Past | None:
    """Why a sentence that cites these facts no longer holds on the day asked about.

    One that also cites what replaced them tells of the change, and holds. `facts` must have the successors.
    """
    own = [facts[id] for id in cited if id in facts]
    holding = {fact.id for fact in own if not _ending(fact, when)}
    unreplaced = (fact for fact in own if fact.id not in holding and holding.isdisjoint(_successors(fact, facts)))
    return next((_ending(fact, when) for fact in unreplaced), None)


def _ending(fact: Fact, when: When) -> Past | None:
    if fact.status == "retracted":
        return fact.status
    if (
        fact.status != "current"
        and fact.status != "disputed"
        and Span(fact.valid_from, fact.valid_to, fact.status).last < when.day
    ):
        return fact.status
    return "outdated" if fact.outdated_by else None


def _successors(fact: Fact, facts: Mapping[str, Fact]) -> set[str]:
    found: set[str] = set()
    while (id := fact.outdated_by or fact.superseded_by) and id in facts and id not in found:
        found.add(id)
        fact = facts[id]
    return found
