"""What a session has found, rebuilt from the graph."""

from collections.abc import Sequence

from kg.belief.beliefs import When
from kg.journal import Journal
from kg.store import facts, passages, slots, sources
from kg.store.slot_states import of_session
from kg.trail import Brief, Hypothesis, Note, Search
from research.minds.protocol import Dossier

_MOST_FOR_A_QUESTION = 800


def notes_of(journal: Journal) -> list[Note]:
    return [search.note for search in journal.entries(Search)]


def ranked(notes: Sequence[Note]) -> dict[str, float]:
    """The facts in these notes with their best scores, best first."""
    best: dict[str, float] = {}
    for note in notes:
        for id, score in zip(note.facts, note.scores, strict=True):
            best[id] = max(score, best.get(id, score))
    return dict(sorted(best.items(), key=lambda item: -item[1]))


def hypotheses_of(journal: Journal) -> list[Hypothesis]:
    """The latest version of each."""
    return list({hypothesis.id: hypothesis for hypothesis in journal.entries(Hypothesis)}.values())


def dossier(journal: Journal, brief: Brief, when: When) -> Dossier:
    notes, graph = notes_of(journal), journal.graph
    asked = [question.text for question in brief.questions]
    # A task may have been given a question that is not in the brief; what it found goes to the first.
    own = {
        text: [n for n in notes if n.task.question == text or (text == asked[0] and n.task.question not in asked)]
        for text in asked
    }
    by_question = {text: ranked(some) for text, some in own.items()}
    read = list(dict.fromkeys(id for note in notes for ids, _ in note.snippets for id in ids))
    beside = {id for ids in facts.of_passages(graph, read).values() for id in ids}
    beside -= slots.of_facts(graph, list(beside)).keys()  # The values of other questions' slots are not findings.
    held = facts.held(graph, [id for found in by_question.values() for id in found], when)
    scores: dict[str, dict[str, float]] = {text: {} for text in asked}
    for text, found in by_question.items():
        for id, score in found.items():
            if id in held and held[id].belief.spans and len(scores[text]) < _MOST_FOR_A_QUESTION:
                scores[text].setdefault(held[id].id, score)
    filled = of_session(journal, brief, when)
    values = [entry.fact for some in filled.values() for one in some for entry in one.entries]
    known = facts.with_relatives(
        graph, [*(id for found in scores.values() for id in found), *(f.id for f in values)], when
    )
    known |= {fact.id: fact for fact in values}
    unrated = facts.with_relatives(graph, sorted(beside - known.keys()), when)
    known |= {id: fact for id, fact in unrated.items() if id not in known and fact.evidence}
    uris = list({evidence.uri for fact in known.values() for evidence in fact.evidence})
    return Dossier(
        brief=brief,
        findings={text: list(found) for text, found in scores.items()},
        facts=known,
        sources={source.uri: source for source in sources.listing(graph, uris)},
        hypotheses=hypotheses_of(journal),
        as_of=when.as_of,
        scores=scores,
        places=passages.places(graph, list(known)),
        slots=filled,
        links=list(dict.fromkeys(held[id].id for note in notes for id in note.links if id in held)),
        excerpts={
            one.id: one for one in passages.by_id(graph, [*read, *(f.evidence[0].passage for f in known.values())])
        },
        snippets={text: _snippets(some) for text, some in own.items()},
    )


def _snippets(notes: Sequence[Note]) -> dict[str, dict[tuple[str, ...], float]]:
    found: dict[str, dict[tuple[str, ...], float]] = {}
    for note in notes:
        for ids, score in note.snippets:
            scores = found.setdefault(note.task.focus or note.task.query, {})
            scores[ids] = max(score, scores.get(ids, score))
    return found
