"""The evidence on a report's page: its facts, their numbered sources, and each quote in its passage."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.journal import Journal
from kg.records import Evidence, Fact
from kg.store import facts, passages, sources
from kg.store.facts import Held, Past, why_past
from kg.store.slot_states import of_session
from kg.trail import Hypothesis
from research.report.view import View

_CONTEXT_CHARACTERS = 220


@dataclass(frozen=True)
class Card:
    """One quote of one fact, with the words around it."""

    id: str
    fact: Fact
    evidence: Evidence
    before: str
    after: str


class EvidenceIndex:
    """Sources keep the report's numbers. Those of forerunners, rivals and hypotheses are numbered after them."""

    def __init__(self, view: View, graph: Graph, hypotheses: Iterable[Hypothesis]) -> None:
        report = view.report
        self.view, self.when = view, view.when
        weighed = [id for one in hypotheses for id in (*one.supporting, *one.opposing)]
        filled = of_session(Journal(graph, report.session), report.brief, self.when).values()
        self.slots = [one for some in filled for one in some if any(e.fact.id in view.facts for e in one.entries)]
        """Those of which the report gives a value."""
        values = [fact.id for one in self.slots for value in one.run for fact in value.facts]
        ids = [*report.draft.cited(), *view.facts, *values, *weighed]
        found = facts.held(graph, ids, self.when)
        self.held = {found[id].id: found[id] for id in ids if id in found}
        self.facts = {id: one.fact(self.when) for id, one in self.held.items()}
        self.on_the_day = {id: fact for id, one in self.held.items() if (fact := _on_the_day(one, self.when))}
        """The facts that had begun by the report's day, each with the status that it had then."""
        self._by_any_id = {id: self.facts[one.id] for id, one in found.items()} | self.facts

        quoted = [(fact, evidence) for fact in self.facts.values() for evidence in fact.evidence]
        uris = list(dict.fromkeys([*view.sources, *(view.work(evidence.uri) for _, evidence in quoted)]))
        listed = {source.uri: source for source in sources.listing(graph, uris)}
        self.sources = [listed[uri] for uri in uris]
        self.numbers = {uri: number for number, uri in enumerate(uris, 1)}
        self.numbers |= {copy: self.numbers[uri] for copy, uri in view.copies.items()}

        texts = {one.id: one.passage.text for one in passages.by_id(graph, [e.passage for _, e in quoted])}
        self._of_fact: dict[str, list[Card]] = {}
        self.of_source: dict[str, list[Card]] = {}
        for n, (fact, evidence) in enumerate(quoted, 1):
            card = Card(f"quote-{n}", fact, evidence, *_context(evidence.quote, texts.get(evidence.passage, "")))
            self._of_fact.setdefault(fact.id, []).append(card)
            self.of_source.setdefault(view.work(evidence.uri), []).append(card)

    def known(self, ids: Iterable[str]) -> list[Fact]:
        return list({self._by_any_id[id].id: self._by_any_id[id] for id in ids if id in self._by_any_id}.values())

    def cards(self, ids: Iterable[str]) -> list[Card]:
        return [card for fact in self.known(ids) for card in self._of_fact.get(fact.id, ())]

    def citations(self, ids: Iterable[str], passage: str = "") -> list[tuple[int, list[Card]]]:
        """The number of each source behind these facts, with its quotes: only those in `passage`, if it has any."""
        cards = self.cards(ids)
        grouped: dict[int, list[Card]] = {}
        for card in [card for card in cards if card.evidence.passage == passage] or cards:
            grouped.setdefault(self.numbers[card.evidence.uri], []).append(card)
        return sorted(grouped.items())

    def past(self, fact: Fact) -> Past | None:
        return why_past([fact.id], self.facts, self.when)

    def disputes(self) -> list[list[Fact]]:
        """The sides of each dispute. Two facts that only share a rival are not in one dispute."""
        rivals = {
            id: {one.id for one in self.known(fact.disputed_by)} & self.on_the_day.keys()
            for id, fact in self.on_the_day.items()
        }
        groups: list[list[str]] = []
        for id, others in rivals.items():
            for rival in sorted(others):
                if not any(id in group and rival in group for group in groups):
                    groups.append(group := [id, rival])
                    for other in sorted(others):
                        if rivals[other].issuperset(group):
                            group.append(other)
        return [[self.facts[id] for id in group] for group in groups]


def _on_the_day(held: Held, when: When) -> Fact | None:
    fact = held.fact(when)
    if not when.as_of or not held.belief.spans:
        return fact
    begun = [span for span in held.belief.spans if span.first <= when.day]
    if held.belief.holds(when):
        return replace(fact, status="disputed" if fact.disputed_by else "current", superseded_by=None)
    return replace(fact, status=begun[-1].ending or "ended", superseded_by=begun[-1].by) if begun else None


def _context(quote: str, passage: str) -> tuple[str, str]:
    before, found, after = passage.partition(quote)
    if not found:
        return "", ""
    if len(before) > _CONTEXT_CHARACTERS:
        before = "… " + before[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + " …"
    return before, after
