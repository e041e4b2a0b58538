"""The text around a session's findings. A model writes better for seeing it, and may cite any sentence of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rank_bm25 import BM25Plus

from kg.belief import comparisons, settle
from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Excerpt, Reading, Statement
from kg.search import passage_search
from kg.store import facts, passages, statements
from kg.text.dates import spell_date
from kg.text.words import stems
from kg.trail import Question
from research.ingest import Memory
from research.language.context import context_label
from research.language.proper_names import names
from research.language.sentences import sentence_spans
from research.loop.options import Bounds
from research.minds.protocol import Dossier, Surroundings

_MOST_DOCUMENTS = 100
_MOST_PASSAGES = 800
_FADING = 0.8
"""What a finding lends to the next passage, as a share of what it lends to its own."""
_LEAST_WEIGHT = 0.1
_SEARCH_DEPTH = 60
_MOST_NAMES = 6
_NAME_DEPTH = 100
_LATEST_MENTIONS = 3


def of(graph: Graph, dossier: Dossier, when: When, bounds: Bounds) -> Surroundings:
    """What is nearest to the most findings comes first, and then what only has a question's words."""
    weights: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for id, score in {id: score for some in dossier.scores.values() for id, score in some.items()}.items():
        for one in (evidence := dossier.facts[id].evidence):
            weights[one.uri][one.passage] += max(score, 1.0) / len(evidence)
    read_uris = {one.uri for one in dossier.read_through}
    read = passages.by_id(graph, passages.of_sources(graph, sorted(read_uris)))
    for hit, weight in _matches(read, dossier.brief.questions):
        weights[hit.uri][hit.id] += weight
    uris = sorted(weights, key=lambda uri: (-sum(weights[uri].values()), uri))[:_MOST_DOCUMENTS]
    rest = passages.by_id(graph, passages.of_sources(graph, [uri for uri in uris if uri not in read_uris]))
    stored = {one.id: one for one in sorted([*read, *rest], key=lambda one: one.uri) if one.uri in uris}
    lent = {
        id: sum(
            weight * _FADING ** abs(one.position - stored[at].position)
            for at, weight in weights[one.uri].items()
            if at in stored
        )
        for id, one in stored.items()
    }
    near = sorted((id for id in lent if lent[id] >= _LEAST_WEIGHT), key=lambda id: -lent[id])[:_MOST_PASSAGES]
    chosen = [*_latest_mentions(graph, dossier, when, bounds), *bounds.within(passage_search.usable(graph, near, when))]
    return Surroundings({one: _sentences(one) for one in chosen}, Counter(one.uri for one in stored.values()))


def with_cited(memory: Memory, dossier: Dossier, cited: Sequence[str]) -> tuple[Dossier, str] | None:
    """Store the sentences that a draft cites as facts. Gives the dossier with them and their recorded time, if any."""
    new = sorted(set(cited) - dossier.facts.keys())
    readings = {
        excerpt: own
        for excerpt, sentences in dossier.surroundings.sentences.items()
        if (own := [reading for id, reading in sentences.items() if id in new])
    }
    if not readings:
        return None
    memory.index([excerpt.id for excerpt in readings])
    statements.store(memory.graph, readings, memory.embed, partly=True)
    comparisons.compare_pending(memory.graph, memory.local_mind().compare, new)  # They have no topic, and so no pair.
    settle.settle(memory.graph, new)
    known_at = memory.graph.clock()
    found = facts.with_relatives(memory.graph, new, When(dossier.as_of, known_at))
    return replace(dossier, facts={**found, **dossier.facts}), known_at


def _matches(read: Sequence[Excerpt], questions: Sequence[Question]) -> Iterator[tuple[Excerpt, float]]:
    """Passages with the questions' words, in the documents that were read through: no rival value is unknown there.

    The server's index would score them by other graphs too, and then a resumed session would make a new request.
    """
    corpus = [stems(one.searchable) for one in read]
    if not any(corpus):
        return
    index = BM25Plus(corpus, delta=0)
    for question in questions:
        scores = index.get_scores(stems(question.text))
        best = sorted((n for n in range(len(read)) if scores[n] > 0), key=lambda n: -scores[n])[:_SEARCH_DEPTH]
        yield from ((read[n], scores[n] / scores[best[0]] / len(questions)) for n in best)


def _latest_mentions(graph: Graph, dossier: Dossier, when: When, bounds: Bounds) -> list[Excerpt]:
    """The last that is heard of those who are the answer. It may be on some other subject, and so be no finding."""
    slots = [one for some in dossier.slots.values() for one in some if one.slot.shape == "name" and one.slot.changeable]
    leads = [entry.value.value for one in slots for entry in one.entries if entry.holds]
    found: list[Excerpt] = []
    for name in list(dict.fromkeys(name for value in leads for name in names(value)))[:_MOST_NAMES]:
        hits = passage_search.usable(graph, list(passage_search.by_keyword(graph, name, _NAME_DEPTH)), when)
        naming = [one for one in bounds.within(hits) if one.passage.date and name in one.passage.text]
        best = {one.uri: one for one in reversed(naming)}.values()
        found += sorted(best, key=lambda one: one.passage.date or "")[-_LATEST_MENTIONS:]
    return found


def _sentences(excerpt: Excerpt) -> dict[str, Reading]:
    """Each sentence, item or row by the id that its fact would have. Its place and date let it stand alone."""
    passage = excerpt.passage
    label = f"{context_label(excerpt, specific=True)} ({spell_date(passage.date) if passage.date else 'undated'})"
    spans = [
        (line.start() + start, line.start() + end)
        for line in re.finditer(".+", passage.text)
        for start, end in (sentence_spans(line[0]) if passage.kind == "prose" else [(0, len(line[0]))])
    ]
    found: dict[str, Reading] = {}
    for start, end in spans:
        text = passage.text[start:end]
        statement = Statement(text, context=label, scope=label, entities=tuple(names(text)[:12]))
        found.setdefault(statements.fact_id(statement.text), Reading(statement, start, end))
    return found
