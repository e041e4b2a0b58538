"""The facts that may settle a question or a claim. Passages that it reaches are read on demand."""

from kg import fact_search, facts, passages
from kg.belief import When
from kg.dates import clearly_before
from kg.records import Fact
from research.memory import Memory

_PASSAGES = 8
_OPENING = 2
_FACTS = 60


def candidates(memory: Memory, text: str, when: When, *, retired: bool = False) -> list[Fact]:
    """Best first, followed by the rivals of any that are disputed, and with `retired` by what replaced any."""
    if when.known_at is None:  # Reading now cannot change what was known then.
        reached = [hit.excerpt for hit in memory.reach(text, when, _PASSAGES)]
        # A document says who wrote it and what it is in its opening, which seldom has the question's words.
        opening = passages.of_sources(memory.graph, [reached[0].uri])[:_OPENING] if reached else []
        memory.read(list(dict.fromkeys([*(excerpt.id for excerpt in reached), *opening])))
        memory.decide()
    found = fact_search.search(memory.graph, memory.query(text), when, _FACTS, retired=retired)
    known = {fact.id for fact in found}
    rivals = [
        id
        for fact in found
        for id in (*fact.disputed_by, fact.superseded_by if retired else None)
        if id and id not in known
    ]
    related = facts.by_id(memory.graph, rivals, when) if rivals else []
    # What replaced a fact after the date asked was not yet so.
    return found + [one for one in related if one.disputed_by or not clearly_before(when.as_of, one.valid_from)]
