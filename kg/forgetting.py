"""Removing sources for good. This is the one thing that rewrites history: it becomes that of the other sources."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from kg import entities, facts, presence, settling, views
from kg.belief import When
from kg.deciding import decide
from kg.evidence import Case
from kg.graph import Graph, Row, Transaction
from kg.names import name_key
from kg.sources import source_id
from kg.traces import FORGOTTEN, Traces, ids_in
from kg.trail import Report

_SOURCES = "UNWIND $ids AS id MATCH (s:Source {uuid: $prefix + id})"
_FACTS = "UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id})"
_ENTRIES = """MATCH (s:Session)-[:RECORDED]->(n) WHERE s.uuid STARTS WITH $prefix
    RETURN s.id AS session, s.question AS question, elementId(n) AS node, labels(n)[0] AS label, n.name AS caption,
        n.body AS body, n.recorded_at AS recorded_at ORDER BY recorded_at"""
_REMOVED_WHOLE = ("Action", "Hypothesis", "Lesson")


@dataclass
class Removal:
    """All that goes with some sources. Finding it writes nothing."""

    uris: Sequence[str]
    paths: set[str]
    fetched: bool
    """Whether one of them came from the web."""
    passages: dict[str, str]
    facts: set[str]
    """Those that no other source states."""
    shared: set[str]
    entities: dict[str, str]
    """Those that nothing else names, by id."""
    traces: Traces
    sessions: dict[str, str] = field(default_factory=dict)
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
        uri=presence.identity(graph, typed),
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
    titles = {name for row in versions for name in row["names"] if name}
    names = _only_theirs(graph, uris, going, titles)
    addresses = {*uris, *(one for row in versions for one in (*row["places"], *row["files"]) if one)}
    passages = {row["id"]: row["text"] for row in texts}
    removal = Removal(
        uris=uris,
        paths={row["path_now"] for row in versions if row["path_now"]},
        fetched=any(row["path"] is None for row in versions),
        passages=passages,
        facts=going,
        shared={row["id"] for row in quoted} - going,
        entities=names,
        traces=Traces(going, addresses, names.values(), passages.values()),
    )
    _find_in_trail(graph, removal, min((row["fetched"] for row in versions), default="9"))
    return removal


def remove(graph: Graph, uris: Sequence[str]) -> Removal:
    """All or nothing. Facts that were related to theirs are left to be decided again."""
    with graph.write() as tx:
        removal = find(graph, uris)  # Under the lock, so nothing can be added to it meanwhile.
        stale = _stale_beliefs(graph, removal)
        _remove_trail(tx, removal)
        _remove_evidence(tx, removal)
        _believe_again(tx, stale)
        entities.unsay(tx, _their_aliases(tx, removal))
    return removal


def _only_theirs(graph: Graph, uris: Sequence[str], going: Collection[str], titles: Collection[str]) -> dict[str, str]:
    """A fact that names nothing is about the document that it was first read in, which keeps no title alive."""
    rows = graph.read(
        f"""{_SOURCES} CALL (s) {{
            MATCH (s)-[:DESCRIBES]->(e) RETURN e UNION MATCH (s)-[:HAS_PASSAGE]->()-[:MENTIONS]->(e) RETURN e
            UNION MATCH (s)-[:HAS_PASSAGE]->()<-[:QUOTES]-()-[:ABOUT]->(e) RETURN e }}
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


def _find_in_trail(graph: Graph, removal: Removal, first_stored: str) -> None:
    """A model's reply may put a document in other words, so none is kept that could have seen it."""
    traces, entries = removal.traces, graph.read(_ENTRIES)
    quoting = {row["node"] for row in entries if row["label"] == "Report" and _quotes(graph, row["body"], removal)}
    latest = {row["session"]: row for row in entries if row["label"] == "Report"}
    removal.sessions = {session: row["question"] for session, row in latest.items() if row["node"] in quoting}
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


def _quotes(graph: Graph, body: str, removal: Removal) -> bool:
    report = Report.model_validate_json(body)
    cited = report.draft.cited()
    if not removal.facts.isdisjoint(cited):
        return True
    held = facts.held(graph.within(report.scope), cited, When(report.as_of, report.known_at))
    return any(evidence.passage in removal.passages for one in held.values() for evidence in one.belief.evidence)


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
    slots = tx.read(
        f"""{of_passages} MATCH (p)<-[:READ]-(slot) WITH DISTINCT slot SET slot.judged = '', slot.filled_at = ''
        RETURN slot.id AS id, slot.question AS question""",
        ids=sources,
    )
    tx.run(f"{_FACTS} SET f:Unsettled WITH f MATCH (f)-[:COMPARED]-(o) SET o:Unsettled", ids=[*going, *shared])
    tx.run(
        f"""{_FACTS} MATCH (f)-[l:FILLS]->()
        WITH l, [n IN range(0, size(l.passages) - 1) WHERE NOT l.passages[n] IN $passages] AS kept
        WITH l, [n IN kept | l.passages[n]] AS passages, [n IN kept | l.weights[n]] AS weights
        SET l.passages = passages, l.weights = weights""",
        ids=shared,
        passages=list(removal.passages),
    )
    tx.run("UNWIND $ids AS id MATCH ()-[e:RELATES_TO {uuid: $prefix + id}]->() DELETE e", ids=[*going, *shared])
    tx.run(f"{_FACTS} CALL (f) {{ MATCH (n)-[:OF|RETRACTS]->(f) DETACH DELETE n }} DETACH DELETE f", ids=going)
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
    # A question that only these sources answered, and that uses their words, may have been raised by them.
    tx.run(
        """UNWIND $ids AS id MATCH (s:Slot {uuid: $prefix + id})
        WHERE NOT s.watched AND NOT EXISTS { (s)<-[:FILLS]-() } DETACH DELETE s""",
        ids=[row["id"] for row in slots if removal.traces.found_in(row["question"])],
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
        case, held = settling.load_case(tx, [id for id in due if time in stale[id]], time)
        claims = {id: claim for id, claim in case.claims.items() if claim.quotes and (id in due or id in held)}
        relations = {pair: relation for pair, relation in case.relations.items() if claims.keys() >= set(pair)}
        decided = decide(Case(claims, case.sources, relations))
        changed = {id: belief for id, belief in decided.items() if id in due and belief != held.get(id)}
        settling._append(Transaction(tx.graph, tx.raw, time), changed, held)
    beliefs = views.present(tx, settling.load_case(tx, stale)[0].claims)
    views.refresh(tx, beliefs, beliefs)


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
