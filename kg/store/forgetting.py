"""Removing sources for good, with what they left in the trail of research and in Neo4j's files.

This is the one thing that rewrites history: it becomes that of the other sources.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from kg.belief import comparisons, settle
from kg.belief.beliefs import Case, When
from kg.belief.decide import decide
from kg.belief.rivalry import IN_SERIES
from kg.connection import explain
from kg.errors import DatabaseError
from kg.graph import Graph, Row, Transaction
from kg.store import entities, facts, sources
from kg.store.slots import NO, YES
from kg.store.sources import source_id
from kg.text.words import name_key, words
from kg.trail import Report

FORGOTTEN = "(forgotten)"

_ID = re.compile(r"\b[0-9a-f]{16}\b")
_RUN = 5
"""So many words in a row are taken from a document, and not met by chance."""
_FREE_TEXT = frozenset(
    "text query question focus thought summary topic heading title detail target counter_query situation advice".split()
)

_SOURCES = "UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id})"
_FACTS = "UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})"
_ENTRIES = """MATCH (s:Session)-[:RECORDED]->(n) WHERE s.uuid STARTS WITH $prefix
    RETURN s.id AS session, s.question AS question, elementId(n) AS node, labels(n)[0] AS label, n.name AS caption,
        n.body AS body, n.recorded_at AS recorded_at ORDER BY recorded_at"""
_SLOTS = """MATCH (s:Slot) WHERE s.uuid STARTS WITH $prefix AND NOT s.watched AND s.recorded_at > $since
    WITH s, [(f)-[:FILLS]->(s) | f.id] AS values
    RETURN s.id AS id, s.question AS question, values,
        all(id IN values WHERE id IN $going) AND EXISTS { (s)-[:READ]->(p) WHERE p.uri IN $uris } AS emptied"""
_REMOVED_WHOLE = ("Action", "Hypothesis", "Lesson")

_AT_ONCE = 1000
_VECTORS = ("embedding", "name_embedding", "fact_embedding")
_COUNTS = "RETURN COUNT { () } AS nodes, COUNT { ()-[]->() } AS links"
_SET = """SET n = row.fields WITH n, row CALL (n, row) {{
    UNWIND [name IN $vectors WHERE row.fields[name] IS NOT NULL] AS name
    CALL db.create.set{}VectorProperty(n, name, row.fields[name]) }}"""
"""A vector that is set as a plain list takes twice the room."""


def ids_in(text: str) -> set[str]:
    return set(_ID.findall(text))


class Phrases:
    """Some names, and each run of words in some texts, to be looked for in other text."""

    def __init__(self, names: Iterable[str], texts: Iterable[str] = ()) -> None:
        self._phrases = set(map(self.key, names)) - {()}
        for said in map(words, texts):
            self._phrases |= {tuple(said[n : n + _RUN]) for n in range(len(said) - _RUN + 1)}
        self._lengths = {len(phrase) for phrase in self._phrases}

    @staticmethod
    def key(name: str) -> tuple[str, ...]:
        return tuple(name_key(name).split())

    def within(self, text: str) -> set[tuple[str, ...]]:
        said = words(text)
        runs = (tuple(said[n : n + length]) for length in self._lengths for n in range(len(said) - length + 1))
        return self._phrases.intersection(runs)


class Traces:
    def __init__(
        self, ids: Collection[str], addresses: Collection[str], names: Iterable[str], texts: Iterable[str]
    ) -> None:
        """Of what goes: the ids of facts, the URIs and paths, the names that no other source has, and the text."""
        self.ids, self.addresses = frozenset(ids), frozenset(addresses)
        self._phrases = Phrases(names, texts)

    def found_in(self, text: str, apart_from: str = "") -> bool:
        """Whether a text has a trace of the removed sources.

        `apart_from` is what the user typed, which was not learnt from them.
        """
        if self.ids & ids_in(text) or self.is_addressed(text):
            return True
        return bool(self._phrases.within(text) - self._phrases.within(apart_from))

    def is_addressed(self, text: str) -> bool:
        return any(re.search(rf"{re.escape(one)}(?![\w/-])", text) for one in self.addresses if one in text)

    def scrubbed(self, value: Any, question: str, key: str = "") -> Any:
        """Part of a trail entry's body without the traces. A sentence that cites facts is judged by those alone."""
        if isinstance(value, str):
            return FORGOTTEN if key in _FREE_TEXT and self.found_in(value, question) else value
        if isinstance(value, list):
            return [self.scrubbed(one, question) for one in value if not self._must_go(one, question)]
        if not isinstance(value, dict) or ("inference" in value and value["facts"]):
            return value
        if len(value.get("scores", ())) == len(value.get("facts", ())) > 0:
            kept = [score for id, score in zip(value["facts"], value["scores"], strict=True) if id not in self.ids]
            lost = len(kept) < len(value["scores"])  # Its summary may give their values, such as a bare "Yes".
            value = value | {"scores": kept} | ({"summary": FORGOTTEN} if lost else {})
        clean = {name: self.scrubbed(part, question, name) for name, part in value.items()}
        if clean.get("uri") in self.addresses:
            clean["uri"] = None
        if clean.get("query") == FORGOTTEN:  # A refresh searches for it again.
            clean["query"] = question
        return clean

    def _must_go(self, item: Any, question: str) -> bool:
        if isinstance(item, dict) and "supporting" in item:
            return self.found_in(str(item), question)
        return isinstance(item, str) and self.found_in(item, question)


@dataclass
class Removal:
    """Everything that is deleted along with some sources. Working it out writes nothing."""

    uris: Sequence[str]
    paths: set[str]
    fetched: bool
    """Whether one of them came from the web."""
    passages: dict[str, str]
    facts: set[str]
    """Those that no other source states, and the values of `slots`."""
    shared: set[str]
    slots: dict[str, str]
    """By id, the questions that go because they may have been learnt from these sources."""
    entities: dict[str, str]
    """Those that nothing else names, by id."""
    traces: Traces
    sessions: dict[str, str]
    """The question of each session whose report quotes them, by id. These go whole."""
    deleted: list[str] = field(default_factory=list)
    rewritten: list[Row] = field(default_factory=list)
    """The entries of the other sessions that go, and those that change."""
    replies: int = 0


def named(graph: Graph, typed: str) -> list[str]:
    """The sources that go by this URI, or that came from this file or from a file in this folder."""
    path = os.path.realpath(os.path.expanduser(typed)) if "\0" not in typed else ""  # noqa: PTH111
    rows = graph.read(
        """MATCH (s:Source) WHERE s.uuid STARTS WITH $prefix
            AND (s.uri = $uri OR s.path = $path OR s.path STARTS WITH $folder
                OR (NOT s.uri STARTS WITH 'file:' AND EXISTS { (s)-[:HAS_VERSION]->({path: $path}) }))
        RETURN s.uri AS uri ORDER BY uri""",
        uri=sources.identity(graph, typed),
        path=path,
        folder=path.rstrip(os.sep) + os.sep if path else None,
    )
    return [row["uri"] for row in rows]


def find(graph: Graph, uris: Sequence[str]) -> Removal:
    ids = [source_id(uri) for uri in uris]
    versions = graph.read(
        f"""{_SOURCES} MATCH (s)-[:HAS_VERSION]->(v) RETURN v.fetched AS fetched, v.path AS path,
        s.path AS path_now, [v.title, v.designation, s.uri] AS names,
        [move IN coalesce(s.moves, []) | substring(move, 33)] AS places,
        CASE WHEN s.uri STARTS WITH 'file:' THEN [v.path, s.path] ELSE [] END AS files""",
        ids=ids,
    )
    texts = graph.read(f"{_SOURCES} MATCH (s)-[:HAS_PASSAGE]->(p) RETURN p.id AS id, p.content AS text", ids=ids)
    quoted = graph.read(
        f"""{_SOURCES} MATCH (s)-[:HAS_PASSAGE]->()<-[:QUOTES]-(f) WITH DISTINCT f
        RETURN f.id AS id, EXISTS {{ (f)-[:QUOTES]->(p) WHERE NOT p.uri IN $uris }} AS shared""",
        ids=ids,
        uris=list(uris),
    )
    going = {row["id"] for row in quoted if not row["shared"]}
    passages, entries = {row["id"]: row["text"] for row in texts}, graph.read(_ENTRIES)
    first_stored = min((row["fetched"] for row in versions), default="9")
    asked = graph.read(_SLOTS, since=first_stored, going=list(going), uris=list(uris))
    secrets = _secrets(graph, uris, going, [*(row["question"] for row in asked), *(row["body"] for row in entries)])
    quoting = _quoting(graph, entries, going, passages) | _showing(entries, uris)
    sessions = _sessions_of(entries, quoting)
    typed = "\n".join({row["question"] for row in entries if row["session"] not in sessions})
    learnt = _learnt(asked, secrets, passages.values(), typed)
    if more := {id for row in learnt for id in row["values"]} - going:
        going |= more
        quoting |= _quoting(graph, entries, more, ())
    titles = {name for row in versions for name in row["names"] if name}
    names = _only_theirs(graph, uris, going, titles)
    addresses = {*uris, *(one for row in versions for one in (*row["places"], *row["files"]) if one)}
    removal = Removal(
        uris=uris,
        paths={row["path_now"] for row in versions if row["path_now"]},
        fetched=any(row["path"] is None for row in versions),
        passages=passages,
        facts=going,
        shared={row["id"] for row in quoted} - going,
        slots={row["id"]: row["question"] for row in learnt},
        entities=names,
        traces=Traces(going, addresses, [*names.values(), *secrets], passages.values()),
        sessions=_sessions_of(entries, quoting),
    )
    _find_in_trail(removal, entries, quoting, first_stored)
    return removal


def remove(graph: Graph, uris: Sequence[str]) -> Removal:
    """Delete these sources in one transaction.

    Facts that were related to theirs, and slots that they filled, are marked to be redone.
    """
    with graph.write() as tx:
        removal = find(graph, uris)  # Under the lock, so nothing can be added to it meanwhile.
        stale = _stale_beliefs(graph, removal)
        _remove_trail(tx, removal)
        _remove_evidence(tx, removal)
        _believe_again(tx, stale)
        # Not before: in a series, a fact that goes may be all that joins the others.
        tx.run(f"{_FACTS} DETACH DELETE f", ids=list(removal.facts))
        entities.unsay(tx, _their_aliases(tx, removal))
    return removal


def _secrets(graph: Graph, uris: Sequence[str], going: Collection[str], texts: Sequence[str]) -> list[str]:
    """The names and values that stand in these sources and in no other, and in one of `texts`."""
    rows = graph.read(
        f"""CALL () {{ {_SOURCES} MATCH (s)-[:HAS_PASSAGE]->(p) CALL (p) {{
            MATCH (p)-[:MENTIONS]->(e) RETURN e.name AS said
            UNION MATCH (p)<-[:QUOTES]-(f) WHERE f.id IN $going UNWIND f.entities + f.value AS said RETURN said }}
            WITH p, said WHERE p.content CONTAINS said RETURN DISTINCT said }} RETURN said""",
        ids=[source_id(uri) for uri in uris],
        going=list(going),
    )
    said = {row["said"] for row in rows} - {YES, NO}
    phrases = Phrases(said)
    met = {phrase for text in texts for phrase in phrases.within(text.replace(r"\n", " "))}
    rows = graph.read(
        """UNWIND $said AS said WITH said WHERE NOT EXISTS { MATCH (p:Episodic) WHERE p.uuid STARTS WITH $prefix
            AND toLower(p.content) CONTAINS toLower(said) AND NOT p.uri IN $uris } RETURN said""",
        said=[one for one in said if Phrases.key(one) in met],
        uris=list(uris),
    )
    return [row["said"] for row in rows]


def _learnt(slots: Sequence[Row], secrets: Sequence[str], texts: Iterable[str], typed: str) -> list[Row]:
    """The slots that name what only these sources do, that only they answered, or that are empty and use their words.

    What the user `typed` as the question of a session that stays was not learnt from them.
    """
    naming, wording = Phrases(secrets), Phrases((), texts)
    users = naming.within(typed) | wording.within(typed)
    return [
        row
        for row in slots
        if naming.within(row["question"]) - users
        or (row["emptied"] and (row["values"] or wording.within(row["question"]) - users))
    ]


def _only_theirs(graph: Graph, uris: Sequence[str], going: Collection[str], titles: Collection[str]) -> dict[str, str]:
    """The entities that nothing outside these sources names, by id.

    A fact that names nothing is linked to the title of the document that it was first read in, and that link does not
    count.
    """
    rows = graph.read(
        f"""CALL () {{ {_SOURCES} MATCH (s)-[:DESCRIBES]->(e) RETURN e
            UNION {_SOURCES} MATCH (s)-[:HAS_PASSAGE]->()-[:MENTIONS]->(e) RETURN e
            UNION {_SOURCES} MATCH (s)-[:HAS_PASSAGE]->()<-[:QUOTES]-()-[:ABOUT]->(e) RETURN e
            UNION UNWIND $going AS id MATCH (:Fact {{uuid: $prefix + id}})-[:ABOUT]->(e) RETURN e }}
        WITH DISTINCT e WHERE NOT EXISTS {{ (e)<-[:MENTIONS|DESCRIBES]-(other) WHERE NOT other.uri IN $uris }}
            AND NOT EXISTS {{ (e)<-[:ABOUT]-(f) WHERE NOT f.id IN $going
                AND NOT (e.id IN $titles AND f.subject = '' AND f.entities = [] AND f.attribute <> 'answers') }}
        RETURN e.id AS id, e.name AS name""",
        ids=[source_id(uri) for uri in uris],
        uris=list(uris),
        going=list(going),
        titles=[entities.entity_id(title) for title in titles],
    )
    return {row["id"]: row["name"] for row in rows}


def _find_in_trail(removal: Removal, entries: Sequence[Row], quoting: Collection[str], first_stored: str) -> None:
    """Note in `removal` which trail entries to delete or to scrub.

    A model's reply may put a document in other words, so none is kept that could have seen it.
    """
    traces = removal.traces
    for row in entries:
        body, question = json.loads(row["body"]), row["question"]
        if row["label"] == "Call":
            seen = body["reply"] and (row["recorded_at"] > first_stored or traces.found_in(body["reply"]))
            removal.replies += bool(seen)
            clean = body | {"reply": "", "key": f"forgotten-{row['recorded_at']}", "parts": []} if seen else body
        else:
            clean = traces.scrubbed(body, question)
        if row["label"] == "Report":  # A shared fact may not have been known by then without them.
            kept = (one for one in clean["hypotheses"] if removal.shared.isdisjoint(ids_in(str(one))))
            clean["hypotheses"] = list(kept)
        caption = FORGOTTEN if traces.found_in(row["caption"], question) else row["caption"]
        changed = (clean, caption) != (body, row["caption"])
        if row["session"] in removal.sessions or row["node"] in quoting or (changed and row["label"] in _REMOVED_WHOLE):
            removal.deleted.append(row["node"])
        elif changed:
            fields = {"body": json.dumps(clean, ensure_ascii=False), "name": caption, "key": clean.get("key")}
            fields |= {"embedding": None} if caption != row["caption"] else {}
            removal.rewritten.append({"node": row["node"], "fields": fields})


def _quoting(graph: Graph, entries: Sequence[Row], going: set[str], passages: Collection[str]) -> set[str]:
    """The nodes of the reports that cite one of these facts, or show a quote from one of these passages."""

    def quotes(report: Report) -> bool:
        if not going.isdisjoint(cited := report.draft.cited()):
            return True
        held = facts.held(graph.within(report.scope), cited if passages else (), When(report.as_of, report.known_at))
        return any(evidence.passage in passages for one in held.values() for evidence in one.belief.evidence)

    reports = (row for row in entries if row["label"] == "Report")
    return {row["node"] for row in reports if quotes(Report.model_validate_json(row["body"]))}


def _showing(entries: Sequence[Row], uris: Collection[str]) -> set[str]:
    """The nodes of the experiments that hold the output of one of these sources, which is a run."""
    experiments = (row for row in entries if row["label"] == "Experiment")
    return {row["node"] for row in experiments if any(run["uri"] in uris for run in json.loads(row["body"])["runs"])}


def _sessions_of(entries: Sequence[Row], nodes: Collection[str]) -> dict[str, str]:
    """The question of each session that has one of these as its latest report, or as an experiment."""
    latest = {row["session"]: row for row in entries if row["label"] == "Report"}
    experiments = (row for row in entries if row["label"] == "Experiment")
    return {row["session"]: row["question"] for row in (*latest.values(), *experiments) if row["node"] in nodes}


def _stale_beliefs(graph: Graph, removal: Removal) -> dict[str, list[str]]:
    """For each fact that stays, the times of all its beliefs from the first that drew on what goes."""
    marks = {*removal.facts, *removal.shared, *removal.passages}
    first: dict[str, str] = {}
    times: dict[str, list[str]] = {}
    for row in graph.stream(
        """MATCH (b:Belief)-[:OF]->(f) WHERE b.uuid STARTS WITH $prefix
        RETURN f.id AS id, b.recorded_at AS time, b.body + ' ' + coalesce(b.cause, '') AS body"""
    ):
        id = row["id"]
        times.setdefault(id, []).append(row["time"])
        if id not in removal.facts and not marks.isdisjoint(ids_in(row["body"])):
            first[id] = min(row["time"], first.get(id, "9"))
    return {id: sorted(time for time in times[id] if time >= since) for id, since in first.items()}


def _remove_trail(tx: Transaction, removal: Removal) -> None:
    tx.run("UNWIND $nodes AS node MATCH (n) WHERE elementId(n) = node DETACH DELETE n", nodes=removal.deleted)
    tx.run("UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row.node SET n += row.fields", rows=removal.rewritten)
    tx.run("UNWIND $ids AS id MATCH (s:Session {uuid: $prefix + id}) DETACH DELETE s", ids=list(removal.sessions))


def _remove_evidence(tx: Transaction, removal: Removal) -> None:
    sources, going, shared = [source_id(uri) for uri in removal.uris], list(removal.facts), list(removal.shared)
    of_passages = f"{_SOURCES} MATCH (s)-[:HAS_PASSAGE]->(p)"
    named = tx.read(f"{of_passages} MATCH (p)-[:MENTIONS]->(e) RETURN DISTINCT e.id AS id", ids=sources)
    tx.run(f"{of_passages} MATCH (p)<-[:READ]-(slot) SET slot.judged = '', slot.filled_at = ''", ids=sources)
    tx.run("UNWIND $ids AS id MATCH (s:Slot {uuid: $prefix + id}) DETACH DELETE s", ids=list(removal.slots))
    tx.run(f"{_FACTS} SET f:Unsettled WITH f MATCH (f)-[:COMPARED]-(o) SET o:Unsettled", ids=[*going, *shared])
    tx.run(
        f"""{_FACTS} WHERE f.subject_key IS NOT NULL AND (COUNT {{ (:Fact {{subject_key: f.subject_key}}) }} > $large
            OR EXISTS {{ (f)-[link:COMPARED]-() WHERE link.relation IN $series }})
        MATCH (f)-[:COMPARED]-(other) SET other:Uncompared""",
        ids=going,
        large=comparisons.LARGE_BLOCK,
        series=list(IN_SERIES.values()),
    )
    tx.run(
        f"""{_FACTS} MATCH (f)-[l:FILLS]->()
        WITH l, [n IN range(0, size(l.passages) - 1) WHERE NOT l.passages[n] IN $passages] AS kept
        WITH l, [n IN kept | l.passages[n]] AS passages, [n IN kept | l.weights[n]] AS weights
        SET l.passages = passages, l.weights = weights""",
        ids=shared,
        passages=list(removal.passages),
    )
    tx.run("UNWIND $ids AS id MATCH ()-[e:RELATES_TO {uuid: $prefix + id}]->() DELETE e", ids=[*going, *shared])
    tx.run(f"{_FACTS} MATCH (n)-[:OF|RETRACTS]->(f) DETACH DELETE n", ids=going)
    tx.run(
        f"""{_SOURCES} CALL (s) {{ MATCH (s)-[:HAS_PASSAGE|HAS_VERSION|RETRACTS]-(n) DETACH DELETE n }}
        DETACH DELETE s""",
        ids=sources,
    )
    tx.run("UNWIND $ids AS id MATCH (e:Entity {uuid: $prefix + id}) DETACH DELETE e", ids=list(removal.entities))
    tx.run(
        "UNWIND $ids AS id MATCH (e:Entity {uuid: $prefix + id}) SET e.mentions = COUNT { (e)<-[:MENTIONS]-() }",
        ids=[row["id"] for row in named],
    )
    homeless = tx.read(
        f"""{_FACTS} WHERE NOT EXISTS {{ (f)-[:ABOUT]->() }} MATCH (f)-[:QUOTES]->(p)
        RETURN id, min(coalesce(p.designation, p.title, p.uri)) AS name""",
        ids=shared,
    )
    entities.save(tx, [{"id": entities.entity_id(n), "name": n, "vector": None} for n in {r["name"] for r in homeless}])
    tx.run(
        """UNWIND $rows AS row MATCH (f:Fact {uuid: $prefix + row.id}) MATCH (e:Entity {uuid: $prefix + row.entity})
        CREATE (f)-[:ABOUT {position: 0}]->(e)""",
        rows=[{"id": row["id"], "entity": entities.entity_id(row["name"])} for row in homeless],
    )


def _believe_again(tx: Transaction, stale: Mapping[str, Sequence[str]]) -> None:
    """Replace those beliefs with what the remaining evidence gave at each of their times."""
    tx.run(
        """UNWIND $rows AS row MATCH (f:Fact {uuid: $prefix + row.id})
        SET f:Unsettled, f.standing = null, f.first_day = null, f.last_day = null
        WITH f, row CALL (f) { MATCH ()-[e:RELATES_TO {uuid: f.uuid}]->() DELETE e }
        MATCH (b)-[:OF]->(f) WHERE b.recorded_at >= row.since DETACH DELETE b""",
        rows=[{"id": id, "since": times[0]} for id, times in stale.items()],
    )
    for time in sorted({time for times in stale.values() for time in times}):
        due = {id for id, times in stale.items() if times[0] <= time}
        case, held = settle.load_case(tx, [id for id in due if time in stale[id]], time)
        claims = {id: claim for id, claim in case.claims.items() if claim.quotes and (id in due or id in held)}
        decided = decide(Case(claims, case.sources, case.relations))
        changed = {id: belief for id, belief in decided.items() if id in due and belief != held.get(id)}
        settle._append(Transaction(tx.graph, tx.raw, time), changed, held)
    beliefs = settle.present_beliefs(tx, settle.load_case(tx, stale)[0].claims)
    settle.refresh_views(tx, beliefs, beliefs)


def _their_aliases(tx: Transaction, removal: Removal) -> list[str]:
    """The aliases that only these sources stated, and the user's rulings on names that only they had."""
    text = "\n".join(removal.passages.values())
    rows = tx.read("MATCH (a:Alias {group_id: $graph}) RETURN a {.id, .short, .long, .verdict} AS a")
    theirs = {name_key(name) for name in removal.entities.values()}
    elsewhere = """MATCH (p:Episodic) WHERE p.uuid STARTS WITH $prefix AND p.read_at IS NOT NULL
        AND p.content CONTAINS $short AND toLower(p.content) CONTAINS toLower($long) RETURN 1 LIMIT 1"""
    return [
        alias["id"]
        for alias in (row["a"] for row in rows)
        if (
            alias["short"] in text
            and alias["long"].lower() in text.lower()
            and not tx.read(elsewhere, short=alias["short"], long=alias["long"])
            if alias["verdict"] == "stated"
            else not theirs.isdisjoint(map(name_key, (alias["short"], alias["long"])))
        )
    ]


def database_size(driver: neo4j.Driver) -> int:
    return sum(_all(driver, _COUNTS)[0].values())


def copy_database(old: neo4j.Driver, new: neo4j.Driver, advance: Callable[[int], None]) -> None:
    """Copy a database into an empty one, record by record, so that nothing deleted comes along.

    It takes every node, link, constraint and index, knowhen's or not. Nothing may write to `old` meanwhile.
    """
    try:
        ids = _copy_nodes(old, new, advance)
        _copy_links(old, new, ids, advance)
        for row in (
            *_all(old, "SHOW CONSTRAINTS YIELD createStatement"),
            *_all(old, "SHOW INDEXES YIELD * WHERE owningConstraint IS NULL AND type <> 'LOOKUP'"),
        ):
            _all(new, row["createStatement"])
        _all(new, "CALL db.awaitIndexes(86400)")
        if _all(old, _COUNTS) != _all(new, _COUNTS):
            raise DatabaseError("Something wrote to Neo4j while it was being copied. Nothing changed; try again.")
    except (DriverError, Neo4jError) as error:
        raise explain(error) from error


def _copy_nodes(old: neo4j.Driver, new: neo4j.Driver, advance: Callable[[int], None]) -> dict[str, str]:
    """Returns the new id of each node."""
    ids: dict[str, str] = {}
    cypher = f"""UNWIND $rows AS row CREATE (n:$(row.labels)) {_SET.format("Node")}
        RETURN row.id AS old, elementId(n) AS new"""
    for rows in _batches(old, "MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS fields"):
        ids |= {row["old"]: row["new"] for row in _all(new, cypher, rows=rows, vectors=_VECTORS)}
        advance(len(rows))
    return ids


def _copy_links(old: neo4j.Driver, new: neo4j.Driver, ids: dict[str, str], advance: Callable[[int], None]) -> None:
    cypher = f"""UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row.start MATCH (b) WHERE elementId(b) = row.end
        CREATE (a)-[n:$(row.type)]->(b) {_SET.format("Relationship")}"""
    for rows in _batches(
        old, "MATCH (a)-[n]->(b) RETURN elementId(a) AS start, elementId(b) AS end, type(n) AS type, n {.*} AS fields"
    ):
        _all(new, cypher, rows=[r | {end: ids.get(r[end]) for end in ("start", "end")} for r in rows], vectors=_VECTORS)
        advance(len(rows))


def _all(driver: neo4j.Driver, cypher: str, **parameters: object) -> list[Row]:
    with driver.session() as session:
        return [dict(record) for record in session.run(cypher, parameters)]


def _batches(driver: neo4j.Driver, cypher: str) -> Iterator[list[Row]]:
    with driver.session() as session:
        records = map(dict, session.run(cypher))
        while rows := list(islice(records, _AT_ONCE)):
            yield rows
