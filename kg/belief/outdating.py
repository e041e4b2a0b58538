"""Sentences that are out of date because a value that was read from them has been replaced."""

from collections.abc import Iterable, Mapping

from kg.belief.beliefs import Belief, When
from kg.text.dates import clearly_before

VALUES_READ = """COLLECT {
    MATCH (f)-[:COMPARED {relation: 'same'}]-{0,1}()-[q:QUOTES]->(p)
    WHERE NOT EXISTS { (f)-[:FILLS]->() } AND EXISTS { (p)<-[:READ]-() } AND q.recorded_at <= $known_at
    MATCH (p)<-[w:QUOTES]-(value)-[:FILLS]->(slot)
    WHERE w.start < q.end AND q.start < w.end AND w.recorded_at <= $known_at
    RETURN DISTINCT [slot.id, value.id, p.uri] }"""
"""For the sentence fact `f`: the slot, the id and the source of each value whose quote overlaps one of its own."""


def outdated_by(sentence: Belief, values: Iterable[tuple[str, str, Belief]], when: When) -> str | None:
    """The value that replaced one of a sentence's `values`, each given with its slot and the URI of its quote.

    A sentence stands if it also gives a value of that slot which holds, or if a source said it after the change.
    """
    by_slot: dict[str, list[Belief]] = {}
    for slot, uri, value in values:
        if any(evidence.uri == uri for evidence in value.evidence):
            by_slot.setdefault(slot, []).append(value)
    replaced = [
        (span.last, span.by)
        for own in _none_holding(by_slot, when)
        for value in own
        for span in [span for span in value.spans if span.last < when.day][-1:]
        if span.by and not clearly_before(span.end, sentence.affirmed)
    ]
    return max(replaced)[1] if replaced and sentence.holds(when) else None


def _none_holding(by_slot: Mapping[str, list[Belief]], when: When) -> Iterable[list[Belief]]:
    return (own for own in by_slot.values() if not any(value.holds(when) for value in own))
