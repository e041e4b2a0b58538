"""Documents in a tiny language that is read without doubt, so that these tests try the graph and not a reader.

A sentence is "[Correction: |Reportedly ]The ATTRIBUTE of SUBJECT is|remains VALUE[ from DATE][ until DATE]."
"""

import re
from dataclasses import dataclass
from itertools import combinations

from kg.belief import settle
from kg.belief.beliefs import Assertion, Belief, Case, History, Quote, Version, When
from kg.belief.decide import decide
from kg.belief.trust import DEFAULT_TRUST, trust_of
from kg.records import Document, Passage, Reading, Statement
from kg.store import passages, slot_values, slots, sources
from kg.store.statements import fact_id
from kg.text.words import name_key
from research.ingest import Memory
from research.ui import Progress

_SENTENCE = re.compile(
    r"(?P<mood>Correction: |Reportedly )?The (?P<attribute>\w+) of (?P<subject>[^\n]+?) (?:is|remains) "
    r"(?P<value>[^\n]+?)(?: from (?P<start>[-\d]+))?(?: until (?P<end>[-\d]+))?\.(?!\S)"
)
_CHANGING, _MANY = ("CEO", "price"), ("partner",)
FETCHED = "2025-06-01T12:00:00.000000+00:00"


def ceo(value, of="Acme"):
    return f"The CEO of {of} is {value}."


def birthplace(value):
    return f"The birthplace of Ada is {value}."


def doc(site, published, *paragraphs, **more):
    """A version of the page at `site`, with a passage for each paragraph."""
    host = site if "." in site else f"{site}.edu"
    return Document(f"https://{host}/", tuple(map(Passage, paragraphs)), published=published, **more)


def readings(text):
    return [Reading(_statement(found), *found.span()) for found in _SENTENCE.finditer(text)]


def _statement(found):
    return Statement(
        found[0],
        found["subject"],
        found["attribute"],
        found["value"],
        topics=(found["attribute"],),
        entities=(found["subject"], found["value"]),
        valid_from=found["start"],
        valid_to=found["end"],
        correction=found["mood"] == "Correction: ",
        hedged=found["mood"] == "Reportedly ",
        changeable=found["attribute"] in _CHANGING,
    )


def relation(one, other):
    if (name_key(one.subject), one.attribute) != (name_key(other.subject), other.attribute):
        return "independent"
    if name_key(one.value) == name_key(other.value):
        return "same"
    return "independent" if one.attribute in _MANY else "changes" if one.changeable else "conflicts"


def case_of(documents, retracted=()):
    """What the graph would load for these documents. `retracted` holds documents and sentences."""
    versions, quotes, said = {}, {}, {}
    for number, document in enumerate(documents):
        keys = tuple(sources._origin_keys(document))
        version = Version(str(number), number, document.published, FETCHED, document.title, keys, document.published_at)
        versions.setdefault(document.uri, []).append(version)
        for text in (passage.text for passage in document.passages):
            for reading in readings(text):
                id = fact_id(reading.statement.text)
                said[id] = reading.statement
                place = (document.uri, text, reading.start, reading.end, reading.marks)
                quotes.setdefault(id, {}).setdefault(place, set()).add(version.id)
    gone = {one if isinstance(one, str) else one.uri: "wrong" for one in retracted}
    claims = {
        id: Assertion(
            id, said[id], tuple(_quote(*place, ids) for place, ids in places.items()), gone.get(said[id].text)
        )
        for id, places in quotes.items()
    }
    histories = {
        uri: History(uri, trust_of(uri, DEFAULT_TRUST), tuple(sorted(found, key=lambda v: v.order)), gone.get(uri))
        for uri, found in versions.items()
    }
    related = {(a, b): relation(said[a], said[b]) for a, b in combinations(said, 2)}
    return Case(claims, histories, {pair: how for pair, how in related.items() if how != "independent"})


def _quote(uri, text, start, end, marks, versions):
    return Quote(text[start:end], uri, frozenset(versions), text, before=text[:start], after=text[end:], marks=marks)


class Outcome:
    """The beliefs that some documents give, looked up by sentence."""

    def __init__(self, *documents, retracted=()):
        self.beliefs = decide(case_of(documents, retracted))

    def belief(self, sentence) -> Belief:
        belief = self.beliefs[fact_id(sentence)]
        return self.beliefs[belief.merged_into] if belief.merged_into else belief

    def __getitem__(self, sentence):
        return self.belief(sentence).fact(fact_id(sentence), sentence, FETCHED, When(known_at=FETCHED))

    def statuses(self, *sentences):
        return [self[sentence].status for sentence in sentences]

    def intervals(self, sentence):
        return [(span.start, span.end) for span in self.belief(sentence).spans]

    def holds(self, sentence, day):
        return self.belief(sentence).holds(When(day, FETCHED))


@dataclass
class Reader:
    read_so_far: list

    def read(self, excerpts):
        self.read_so_far += [excerpt.passage.text for excerpt in excerpts]
        return [readings(excerpt.passage.text) for excerpt in excerpts]

    def compare(self, pairs):
        return [relation(*pair) for pair in pairs]


class Teller:
    """Puts such documents into an engine's real graph, by the steps that `add` takes."""

    def __init__(self, engine, models, trust=DEFAULT_TRUST):
        self.engine, self.graph, self.reader = engine, engine._graph, Reader([])
        engine._resources.models = models
        self.memory = engine._resources.memory = Memory(self.graph, models, lambda: self.reader, trust, Progress())

    def store(self, *documents):
        """Returns the ids of their sources' unread passages."""
        return passages.of_sources(self.graph, list(self.memory.store(documents).uris), lacking="read_at")

    def add(self, *documents, index=False):
        unread = self.store(*documents)
        if index:
            self.memory.index(unread)
        self.memory.read(unread)
        self.memory.decide()

    def answer(self, slot, attribute):
        """Fill a slot with the value of every stored sentence about an attribute, as values that succeed each other."""
        slots.save(self.graph, slot, self.memory.embed([slot.searched])[0], slot.question)
        stored = passages.of_sources(self.graph, [one.uri for one in sources.listing(self.graph)])
        windows = {}
        for excerpt in passages.by_id(self.graph, stored):
            found = [one for one in readings(excerpt.passage.text) if one.statement.attribute == attribute]
            fills = tuple(slots.Fill(one.statement.value, one.start, one.end, score=1.5) for one in found)
            windows[excerpt.id] = [slots.Window(0, len(excerpt.passage.text), 0.25, fills)]
        slots.record(self.graph, slot, slots.LOCAL, windows, self.graph.clock())
        seen = slot_values.sightings(self.graph, slots.readings(self.graph, slot))
        judgement = slot_values.Judgement([1.0] * len(seen), successions=[range(len(seen))])
        verdicts = slot_values.Verdicts.of(slot, seen, judgement)
        slot_values.store(self.graph, slot, seen, verdicts, self.memory.embed, ["Acme"])

    def retract(self, target):
        if isinstance(target, str):
            settle.retract_fact(self.graph, fact_id(target), "wrong")
        else:
            settle.retract_source(self.graph, target.uri, "wrong")
        self.memory.decide()

    def facts(self, **when):
        return {fact.text: fact for fact in self.engine.facts(all=True, **when)}

    def statuses(self, *sentences):
        found = self.facts()
        return [found[sentence].status for sentence in sentences]
