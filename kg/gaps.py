"""Gap queries: what the graph shows to be missing or in doubt, in its slots, its facts and its sessions."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from itertools import pairwise

from kg import journal as journals
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.journal import Journal
from kg.store import entities, facts, slot_states, slots
from kg.store.slot_states import Filled
from kg.text.dates import first_day, last_day, spell_date
from kg.text.words import mentions, name_key
from kg.trail import Gap, GapKind, Hypothesis, Question, Search, Task

_RECENT_SESSIONS = 10
_DOCUMENTS_HEARD = 8
_Lead = tuple[str | None, str]
"""The URI of a stored document, if there is one, and a name."""
_DOUBTS: dict[GapKind, tuple[str, str]] = {
    "dispute": ("disputed", "true"),
    "stale": ("current", "f.changeable = true AND f.affirmed < $stale_before"),
    "one_origin": ("current", "f.origins = 1"),
}

STALE_DAYS = 730
HOLE_DAYS = 365
MOST_USEFUL_FIRST: tuple[GapKind, ...] = ("disputed", "stale", "empty", "hole", "thin")

_LOOKED_AT = 100


def of_graph(graph: Graph, limit: int) -> list[Gap]:
    """Up to `limit` gaps of each kind. Those of slots come first, the most useful first."""
    found = _of_slots(graph, limit)
    found += [gap for kind in _DOUBTS for gap in _doubts(graph, kind, "(f:Fact {group_id: $graph})", limit)]
    sessions = [Journal(graph, session.id) for session in journals.sessions(graph)[:_RECENT_SESSIONS]]
    found += list(dict.fromkeys(gap for session in sessions for gap in open_questions(session)))[:limit]
    rows = graph.read(
        """MATCH (e:Entity {group_id: $graph}) WHERE e.mentions >= 3 WITH e ORDER BY e.mentions DESC LIMIT $depth
        WHERE NOT EXISTS { (e)<-[:DESCRIBES]-() } RETURN e.name AS name""",
        depth=20 * limit,
    )
    asked = graph.read("MATCH (n:Search) WHERE n.uuid STARTS WITH $prefix RETURN n.name AS query")
    queries = [row["query"] for row in asked]
    return found + [Gap(kind="unexplored", text=r["name"]) for r in rows if not _named(r["name"], queries)][:limit]


def of_session(journal: Journal, findings: Sequence[str], limit: int, leading: Collection[str]) -> list[Gap]:
    """Gaps in a session's questions and hypotheses, and among its findings, which are given best first.

    A document that a finding names under one of the `leading` attributes is the first to be opened.
    """
    graph = journal.graph
    notes = [search.note for search in journal.entries(Search)]
    match = "(f:Fact) WHERE f.uuid IN [id IN $ids | $prefix + id] WITH f ORDER BY $ranks[f.id]"
    ranks = {id: rank for rank, id in enumerate(findings)}
    doubts = [gap for kind in _DOUBTS for gap in _doubts(graph, kind, match, limit, ids=list(findings), ranks=ranks)]
    return [
        *open_questions(journal),
        *_unexplored(graph, findings, [note.task for note in notes], limit, leading),
        *(doubts if graph.narrowed() is None else _in_scope(graph, doubts)),
    ]


def _in_scope(graph: Graph, doubts: Sequence[Gap]) -> list[Gap]:
    """The gaps without the facts that only sources outside the scope give, or the disputes that those raise."""
    held = facts.held(graph, [id for gap in doubts for id in gap.facts], When())
    kept = [gap.model_copy(update={"facts": tuple(id for id in gap.facts if id in held)}) for gap in doubts]
    return [gap for gap in kept if len(gap.facts) > (gap.kind == "dispute")]


def open_questions(journal: Journal) -> list[Gap]:
    """A session's questions that no search has answered, and hypotheses that nobody has searched against."""
    notes = [search.note for search in journal.entries(Search)]
    answered = {note.task.question for note in notes if note.facts}
    asked = {note.task.query for note in notes}
    hypotheses = {hypothesis.id: hypothesis for hypothesis in journal.entries(Hypothesis)}.values()
    return [
        *(
            Gap(kind="empty_cell" if q.remit and q.remit.cell else "unanswered", text=q.text)
            for q in journal.entries(Question)
            if q.text not in answered
        ),
        *(
            Gap(kind="untested", text=h.text, facts=h.supporting)
            for h in hypotheses
            if h.counter_query and h.counter_query not in asked
        ),
    ]


def _doubts(graph: Graph, kind: GapKind, match: str, limit: int, **parameters: object) -> list[Gap]:
    standing, condition = _DOUBTS[kind]
    rows = graph.read(
        f"""MATCH {match} WHERE f.standing = $standing AND {condition} AND NOT EXISTS {{ (f)-[:FILLS]->() }}
        WITH f LIMIT $limit
        RETURN f.text AS text, [f.id] + [(f)-[:DISPUTED_BY]->(rival) | rival.id] AS facts""",
        standing=standing,
        limit=2 * limit,
        stale_before=date.fromordinal(When().today - STALE_DAYS).isoformat(),
        **parameters,
    )
    # Both sides of a dispute make one gap.
    once = {frozenset(row["facts"]): row for row in reversed(rows)}
    return [Gap(kind=kind, text=row["text"], facts=row["facts"]) for row in rows if row in once.values()][:limit]


def _unexplored(
    graph: Graph, findings: Sequence[str], tasks: Sequence[Task], limit: int, leading: Collection[str]
) -> list[Gap]:
    """Stored documents that the findings come from or point to, then other names that they keep mentioning."""
    scope, queries, opened = graph.narrowed(), [task.query for task in tasks], {task.uri for task in tasks}
    rows = graph.read(
        """UNWIND range(0, size($ids) - 1) AS rank MATCH (f:Fact {uuid: $prefix + $ids[rank]})
        RETURN f.id AS id, rank, f.attribute AS attribute, [(f)-[:ABOUT]->(e) | e.name] AS names,
            [(f)-[:QUOTES]->(p)<-[:HAS_PASSAGE]-(s) WHERE COUNT { (s)-[:HAS_PASSAGE]->() } > 5
                AND ($scope IS NULL OR s.uri IN $scope) | [s.uri, coalesce(s.designation, s.name)]] AS sources,
            [(f)-[:QUOTES]->(p) WHERE p.title IS NOT NULL | p.title] AS titles""",
        ids=list(findings),
        scope=scope,
    )
    designated = graph.read(
        """UNWIND $keys AS key MATCH (s:Source {designation_key: key}) WHERE s.group_id = $graph
        RETURN key, s.uri AS uri ORDER BY uri""",
        keys=list({name_key(name) for row in rows for name in row["names"]}),
    )
    uris = {row["key"]: row["uri"] for row in designated if scope is None or row["uri"] in scope}
    aliases = entities.aliases(graph) if scope is None else entities.Aliases({}, {})
    weights: dict[_Lead, float] = {}
    pointers: dict[_Lead, list[str]] = {}
    for row in rows:
        for name in row["names"]:
            uri = uris.get(name_key(name))
            lead = (uri, name if uri else aliases.canonical(name))
            weights[lead] = weights.get(lead, 0) + (10 if row["attribute"] in leading else 20 / (20 + row["rank"]))
            pointers.setdefault(lead, []).append(row["id"])
    # A document with one good finding may have many more, so the first few are opened however little they gave.
    givers = list(dict.fromkeys((uri, name) for row in rows for uri, name in row["sources"]))
    weights |= {lead: weights.get(lead, 0) + 3 / (1 + n / 4) for n, lead in enumerate(givers[:_DOCUMENTS_HEARD])}
    ranked = [lead for lead in sorted(weights, key=lambda lead: (-weights[lead], lead[1])) if weights[lead] >= 1]
    documents = {uri: name for uri, name in ranked if uri and uri not in opened}
    titles = {name_key(title) for row in rows for title in row["titles"]}
    names = [name for uri, name in ranked if not uri and name_key(name) not in titles and not _named(name, queries)]
    chosen = [*list(documents.items())[:limit], *((None, name) for name in names[:limit] if weights[None, name] >= 2)]
    return [
        Gap(kind="unexplored", text=name, uri=uri, facts=tuple(pointers.get((uri, name), ()))) for uri, name in chosen
    ]


def _named(name: str, queries: Sequence[str]) -> bool:
    return any(mentions(query, name) for query in queries)


def _of_slots(graph: Graph, limit: int) -> list[Gap]:
    """Up to `limit` gaps of each kind, among the watched slots and then the newest."""
    chosen = list(dict.fromkeys([*slots.listing(graph, watched=True), *slots.listing(graph)[: -_LOOKED_AT - 1 : -1]]))
    found = [
        gap
        for one in slots.by_id(graph, [slot.id for slot in chosen])
        for gap in of_slot(slot_states.stored(graph, one.slot, When()), When(), slots.has_unseen(graph, one.filled_at))
    ]
    return [gap for kind in MOST_USEFUL_FIRST for gap in [one for one in found if one.kind == kind][:limit]]


def of_slot(filled: Filled, when: When, has_unseen: bool = False) -> Iterator[Gap]:
    """The gaps of one slot. `has_unseen` says that documents have come in since it was filled."""

    def gap(kind: GapKind, detail: str, *facts: str) -> Gap:
        return Gap(kind=kind, text=filled.slot.question, facts=facts, slot=filled.slot.id, detail=detail)

    if (lead := filled.lead) is None:
        yield gap("empty", "New documents have not been read for it." if has_unseen else "Nothing answers it.")
        return
    value, seen = lead.value.value, lead.value.last_seen
    if rivals := filled.rivals:
        against = "; ".join(one.value.value for one in rivals[:3])
        yield gap("disputed", f"{value}, against {against}.", lead.fact.id, *(one.fact.id for one in rivals))
    if filled.slot.changeable and has_unseen:
        yield gap("stale", f"{value}, before documents that have not been read for it.", lead.fact.id)
    elif filled.slot.changeable and seen and when.day - last_day(seen).toordinal() > STALE_DAYS:
        yield gap("stale", f"{value}, last seen {spell_date(seen)}.", lead.fact.id)
    for one, later in pairwise(filled.run):
        seen, next_seen = one.last_seen, later.first_seen
        if seen and next_seen and (first_day(next_seen) - last_day(seen)).days > HOLE_DAYS:
            between = f"{spell_date(seen)} ({one.value}) and {spell_date(next_seen)} ({later.value})"
            made = gap("hole", f"Nothing is known between {between}.", one.facts[0].id, later.facts[0].id)
            yield made.model_copy(update={"before": next_seen})
    if lead.value.origins == 1:
        yield gap("thin", f"{value}, from one origin.", lead.fact.id)
