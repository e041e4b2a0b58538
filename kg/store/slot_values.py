"""A slot's values. Each is a fact of its own, and a judgement of them all together tells `decide` which are rivals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from kg.belief import settle
from kg.belief.beliefs import Assertion, Case, Link, When
from kg.belief.decide import decide
from kg.belief.rivalry import IN_SERIES
from kg.graph import Graph, Row
from kg.records import ANSWERS, Relation, Statement
from kg.search import slot_search
from kg.search.slot_search import Dated
from kg.store import entities, facts, statements
from kg.store.entities import Embed
from kg.store.facts import Held
from kg.store.slots import LOCAL, Fill, Readings, Slot
from kg.text.words import digest, name_key

LEADING = 0.5
"""A sighting with less weight than this is shown, but is never the answer."""

_ALL_PAIRS = 40
"""More values than this are linked as a series, which costs in proportion to its length."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """A value that one passage gives for a slot, with that passage and its dates."""

    fill: Fill
    passage: Dated

    @property
    def uri(self) -> str:
        return self.passage.excerpt.uri

    @property
    def quote(self) -> str:
        return self.passage.excerpt.passage.text[self.fill.start : self.fill.end]

    @property
    def since(self) -> str | None:
        """From when it holds: the date that its text gives, or else that of its source."""
        return self.fill.valid_from or self.passage.stretches[0].first

    @property
    def seen(self) -> str | None:
        """The latest date on which it is known to have held."""
        return self.fill.valid_to or self.fill.valid_from or self.passage.date


@dataclass(frozen=True)
class Judgement:
    """What a mind makes of a slot's sightings. It names them by their places in the list that it was given."""

    weights: Sequence[float]
    """For each, from 0 (it answers some other question) to 1; see `LEADING`."""
    same: Sequence[Sequence[int]] = ()
    """Sets that give one value, however it is worded."""
    successions: Sequence[Sequence[int]] = ()
    """Sets whose values follow one another. Dates order them; those that dates cannot order are in dispute."""
    disputes: Sequence[Sequence[int]] = ()
    """Sets whose values cannot all be true, whatever their dates."""


@dataclass
class Verdicts:
    """A judgement in terms of facts."""

    weights: dict[tuple[str, str], float] = field(default_factory=dict)
    """By fact id and passage id, for the quotes that count."""
    relations: dict[tuple[str, str], Link] = field(default_factory=dict)

    @classmethod
    def of(cls, slot: Slot, sightings: Sequence[Sighting], judgement: Judgement) -> "Verdicts":
        made = cls()
        ids = {n: value_id(slot, one) for n, one in enumerate(sightings) if judgement.weights[n] > 0}
        for n, id in ids.items():
            key = id, sightings[n].passage.excerpt.id
            made.weights[key] = max(judgement.weights[n], made.weights.get(key, 0))
        spelt: dict[str, list[int]] = {}
        for n in ids:
            spelt.setdefault(sightings[n].fill.value, []).append(n)
        group = {id: id for id in ids.values()}
        for members in (*spelt.values(), *judgement.same):
            joined = {group[ids[n]] for n in members if n in ids}
            if len(joined) > 1:
                group = {id: min(joined) if old in joined else old for id, old in group.items()}
        by_group: dict[str, list[str]] = {}
        for id in sorted(group):
            by_group.setdefault(group[id], []).append(id)
        for alike in by_group.values():
            made.relations |= dict.fromkeys(_pairs(alike, alike[:1]), "same")
        kinds: list[tuple[Relation, Sequence[Sequence[int]]]]
        kinds = [("changes", judgement.successions), ("conflicts", judgement.disputes)]
        for relation, sets in kinds:
            for members in sets:
                rivals = sorted({ids[n] for n in members if n in ids})
                link = IN_SERIES[relation] if len(rivals) > _ALL_PAIRS else relation
                hubs = list({group[id]: id for id in rivals}.values())[:2]
                made.relations |= {(a, b): link for a, b in _pairs(rivals, hubs) if group[a] != group[b]}
        return made


def sightings(graph: Graph, readings: Readings, known_at: str | None = None) -> list[Sighting]:
    """The sightings in what was read for a slot, in an order that depends only on the evidence.

    Where another reader has read a passage too, the local reader's result is ignored.
    """
    fills: dict[str, set[Fill]] = {}
    for id, by_reader in readings.items():
        readers = by_reader.keys() - {LOCAL} or {LOCAL}
        if own := {fill for one in readers for window in by_reader[one] for fill in window.fills or ()}:
            fills[id] = own
    dated = slot_search.dated(graph, sorted(fills), known_at)
    found = [Sighting(fill, one) for one in dated for fill in fills[one.excerpt.id]]
    return sorted(found, key=lambda one: (one.since or "", one.passage.excerpt.id, one.fill.start, repr(one.fill)))


def statement(slot: Slot, sighting: Sighting) -> Statement:
    """The fact that a sighting states. Its text holds all that `decide` uses, since the text makes its id."""
    fill = sighting.fill
    start = fill.valid_from
    period = " ".join(f"{word} {date}" for word, date in (("from", start), ("until", fill.valid_to)) if date)
    marks = (period, fill.hedged and "reportedly", fill.correction and "a correction", fill.inferred and "inferred")
    notes = ", ".join(mark for mark in marks if mark)
    return Statement(
        " ".join(f"{slot.question} {fill.value}{f' ({notes})' if notes else ''}".split()),
        attribute=ANSWERS,
        value=fill.value,
        entities=(fill.value,) if slot.shape == "name" and name_key(fill.value) else (),
        valid_from=start,
        valid_to=fill.valid_to,
        correction=fill.correction,
        hedged=fill.hedged,
        changeable=slot.changeable,
    )


def value_id(slot: Slot, sighting: Sighting) -> str:
    return statements.fact_id(statement(slot, sighting).text)


def evidence_digest(sightings: Iterable[Sighting]) -> str:
    """A hash of the sightings, which changes whenever they must be judged again."""
    return digest(*sorted(f"{one.passage.excerpt.id}{one.fill}{one.passage.stretches}" for one in sightings))


def stored(graph: Graph, slot: Slot) -> Verdicts:
    """The last judgement that was stored, without its relations."""
    rows = graph.read(
        """MATCH (f)-[l:FILLS]->(:Slot {uuid: $prefix + $id})
        RETURN f.id AS id, l.passages AS passages, l.weights AS weights""",
        id=slot.id,
    )
    pairs = ((row["id"], one) for row in rows for one in zip(row["passages"], row["weights"], strict=True))
    return Verdicts({(id, passage): weight for id, (passage, weight) in pairs})


def relations(graph: Graph, slot: Slot) -> dict[tuple[str, str], Link]:
    """The relations among a slot's values, from the last judgement that was stored."""
    rows = graph.read(
        """MATCH (:Slot {uuid: $prefix + $id})<-[:FILLS]-(a)-[c:COMPARED]->(b)
        RETURN a.id AS a, b.id AS b, c.relation AS relation""",
        id=slot.id,
    )
    return {(row["a"], row["b"]): row["relation"] for row in rows}


def store(
    graph: Graph, slot: Slot, sightings: Sequence[Sighting], verdicts: Verdicts, embed: Embed, names: Sequence[str]
) -> None:
    """Make facts of the values that count, set the others aside, and settle beliefs. `names` are the question's."""
    counted = _counted(slot, sightings, verdicts)
    held = graph.read("UNWIND $ids AS id MATCH (:Fact {uuid: $prefix + id}) RETURN id", ids=list(counted))
    new = {id: statement(slot, counted[id][0]) for id in counted.keys() - {row["id"] for row in held}}
    about = {id: [*(names or [slot.question]), *said.entities] for id, said in new.items()}
    vectors = embed([said.text for said in new.values()]) if new else []
    new_entities = entities.prepare(graph, [name for some in about.values() for name in some], embed)
    rows: list[Row] = [
        {
            "fields": statements.fact_fields(graph, said),
            "vector": vector,
            "about": list(dict.fromkeys(map(entities.entity_id, about[id]))),
        }
        for (id, said), vector in zip(new.items(), vectors, strict=True)
    ]
    filled = []
    for id, own in counted.items():
        passages = sorted({one.passage.excerpt.id for one in own})
        quotes = [list(quote) for quote in {(one.passage.excerpt.id, one.fill.start, one.fill.end) for one in own}]
        weights = [verdicts.weights[id, passage] for passage in passages]
        filled.append({"id": id, "passages": passages, "weights": weights, "quotes": quotes})
    with graph.write() as tx:
        entities.save(tx, new_entities)
        statements.save(tx, rows)
        before = tx.read(
            """MATCH (s:Slot {uuid: $prefix + $id}) SET s.judged = $judged
            WITH s MATCH (f)-[l:FILLS]->(s) SET l.passages = [], l.weights = [], f:Unsettled
            WITH f CALL (f) { MATCH (f)-[c:COMPARED]->() DELETE c } RETURN f.id AS id""",
            id=slot.id,
            judged=evidence_digest(sightings),
        )
        tx.run(
            """MATCH (s:Slot {uuid: $prefix + $id}) UNWIND $rows AS row MATCH (f:Fact {uuid: $prefix + row.id})
            MERGE (f)-[l:FILLS]->(s) SET l.passages = row.passages, l.weights = row.weights, f:Unsettled
            WITH f, row UNWIND row.quotes AS quote MATCH (p:Episodic {uuid: $prefix + quote[0]})
            MERGE (f)-[q:QUOTES {start: quote[1], end: quote[2]}]->(p) ON CREATE SET q.recorded_at = $now""",
            id=slot.id,
            rows=filled,
        )
        tx.run(
            """UNWIND $rows AS row MATCH (a:Fact {uuid: $prefix + row[0]}) MATCH (b:Fact {uuid: $prefix + row[1]})
            CREATE (a)-[:COMPARED {relation: row[2]}]->(b)""",
            rows=[[*pair, relation] for pair, relation in verdicts.relations.items()],
        )
        settle.settle_now(tx, {*counted, *(row["id"] for row in before)})


def believed(
    graph: Graph, slot: Slot, sightings: Sequence[Sighting], verdicts: Verdicts, when: When
) -> dict[str, Held]:
    """What `store` would come to believe, by fact id. Nothing is written."""
    counted = _counted(slot, sightings, verdicts)
    known, _ = settle.load_case(graph, counted, when.known_at)
    claims = {}
    for id, own in counted.items():
        quotes = tuple(
            settle.quote_of(one.passage.excerpt, one.fill.start, one.fill.end, one.passage.versions) for one in own
        )
        reason = known.claims[id].retraction if id in known.claims else None
        claims[id] = Assertion(id, statement(slot, own[0]), quotes, None if reason == settle.SET_ASIDE else reason)
    sources = settle.histories(graph, {one.passage.excerpt.uri for one in sightings}, when.known_at)
    beliefs = decide(Case(claims, sources, verdicts.relations))
    moment = when.known_at or graph.clock()
    speakers = {id: belief.merged_into or id for id, belief in beliefs.items()}
    return {id: Held(one, claims[one].statement.text, moment, beliefs[one]) for id, one in speakers.items()}


def held(graph: Graph, verdicts: Verdicts, when: When) -> Mapping[str, Held]:
    """The stored beliefs about the values that count."""
    return facts.held(graph, {id for id, _ in verdicts.weights}, when)


def _counted(slot: Slot, sightings: Sequence[Sighting], verdicts: Verdicts) -> dict[str, list[Sighting]]:
    counted: dict[str, list[Sighting]] = {}
    for one in sightings:
        if (id := value_id(slot, one), one.passage.excerpt.id) in verdicts.weights:
            counted.setdefault(id, []).append(one)
    return counted


def _pairs(ids: Sequence[str], hubs: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Every pair of a few ids. Of many, each is paired with the hubs."""
    pairs = combinations(ids, 2) if len(ids) <= _ALL_PAIRS else product(ids, hubs)
    return ((min(a, b), max(a, b)) for a, b in pairs if a != b)
