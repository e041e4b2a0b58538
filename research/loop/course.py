"""Staying on course: no search twice, a new strategy when stuck, and an end in time."""

from collections.abc import Sequence
from itertools import groupby

from kg.names import keywords
from kg.trail import Round, Search, Task
from research.minds.protocol import Strategy
from research.models import Models

SIMILAR = 0.85
FAILURES_IN_A_ROW = 3
_REPEATS = 3
_BARREN_ROUNDS = 5
_FEW_FACTS = 2
_CONCLUDING = 0.8
_SWAMPED = 500


def novel(tasks: Sequence[Task], earlier: Sequence[Task], models: Models) -> list[Task]:
    """The tasks that do not repeat a search. One that is too like an earlier one is refined, or else skipped."""
    kept: list[Task] = []
    for task in tasks:
        alike = [other for other in (*earlier, *kept) if other.uri == task.uri]
        twin = _twin(task.query, alike, models)
        if twin is not None:
            new = [word for word in keywords(task.query) if word not in keywords(twin.query)]
            # Leading with what is new moves the search; embeddings barely tell one number from another.
            task = task.model_copy(update={"query": " ".join([*new, task.query]), "focus": task.focus or task.query})
            needed = any(map(str.isdigit, "".join(new))) or all(other.question != task.question for other in alike)
            if not (needed or (new and _twin(task.query, alike, models) is None)):
                continue
        kept.append(task)
    return kept


def _twin(query: str, others: Sequence[Task], models: Models) -> Task | None:
    if not others:
        return None
    vectors = models.embed([query, *(other.query for other in others)])
    cosines = vectors[1:] @ vectors[0]
    return others[int(cosines.argmax())] if cosines.max() >= SIMILAR else None


def yields(rounds: Sequence[Round], searches: Sequence[Search]) -> list[int]:
    """How many new facts each round found."""
    found = {n: sum(s.note.new_facts for s in some) for n, some in groupby(searches, lambda search: search.round)}
    return [found.get(one.number, 0) for one in rounds if one.number]


def strategy(rounds: Sequence[Round], searches: Sequence[Search], limit: int) -> Strategy:
    """For the round that comes after these."""
    gains = yields(rounds, searches)
    if gains and len(gains) + 1 > _CONCLUDING * limit:
        return "conclude"
    barren = next((n for n, gain in enumerate(reversed(gains)) if gain >= _FEW_FACTS), len(gains))
    proposed = [one.proposed for one in rounds if one.number][-_REPEATS:]
    if barren > _BARREN_ROUNDS and barren % 2 == 0:
        return "first_principles"
    if barren >= _BARREN_ROUNDS or (len(proposed) == _REPEATS and len(set(proposed)) == 1):
        return "change"
    return "simplify" if sum(gains) > _SWAMPED else "continue"


def failing(searches: Sequence[Search]) -> list[str]:
    """The errors of the last three tasks, if all of them failed."""
    last = [search.note for search in searches[-FAILURES_IN_A_ROW:]]
    if len(last) < FAILURES_IN_A_ROW or not all(note.failed for note in last):
        return []
    return list(dict.fromkeys(failure for note in last for failure in note.failures)) or ["Every source is down."]
