"""A large graph of real sentences, written by the product's own storing and settling but with no reading by a mind.

Each sentence of an abstract is a fact, and a fifth of the facts are superseded by the sentence of a later paper.
Seven passages in eight name one hub entity. Only facts are embedded: a passage gets the mean of its
sentences' vectors, and names, whose vectors no timed search uses, all get the same one.
"""

import gzip
import json
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kg.belief import comparisons, settle
from kg.belief.trust import DEFAULT_TRUST
from kg.graph import Graph
from kg.records import Document, Excerpt, Passage, Reading, Statement
from kg.store import passages, sources, statements
from kg.store.entities import Vector
from research.language.proper_names import aliases, names
from research.language.sentences import sentence_spans
from research.models import Models

HUB = "Hubert Hub"

_FACTS_AT_ONCE = 1000
_SENTENCES_IN_A_PASSAGE = 4


def abstracts(data: Path) -> list[dict[str, str]]:
    """In a fixed random order. The graphs are built from the front, so those at the back are new to them."""
    with gzip.open(data / "acl-abstracts" / "documents.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    random.Random(0).shuffle(records)
    return records


def batches(records: Sequence[dict[str, str]]) -> Iterator[list[Document]]:
    """Documents with exactly `_FACTS_AT_ONCE` sentences among them, none of which was seen before."""
    seen: set[str] = set()
    batch: list[Document] = []
    for record in records:
        said = dict.fromkeys(one for one in sentences(" ".join(record["text"].split())) if one not in seen)
        kept = list(said)[: _FACTS_AT_ONCE - len(seen) % _FACTS_AT_ONCE]
        if not kept:
            continue
        seen.update(kept)
        parts = (kept[n : n + _SENTENCES_IN_A_PASSAGE] for n in range(0, len(kept), _SENTENCES_IN_A_PASSAGE))
        texts = tuple(Passage("\n\n".join(part)) for part in parts)
        batch.append(Document(record["uri"], texts, record["title"], published=record["published"]))
        if len(seen) % _FACTS_AT_ONCE == 0:
            yield batch
            batch = []


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def build(graph: Graph, models: Models, records: Sequence[dict[str, str]], facts: int, deadline: float) -> bool:
    """Go on from where an earlier run stopped. Returns whether the graph was whole before the deadline."""
    for number, batch in zip(range(facts // _FACTS_AT_ONCE), batches(records), strict=False):
        uris = [document.uri for document in batch]
        if passages.of_sources(graph, uris[:1]) and not passages.of_sources(graph, uris[:1], lacking="embedding"):
            continue  # Passages are embedded last.
        if time.monotonic() > deadline:
            return False
        sources.store(graph, batch, DEFAULT_TRUST)
        _load(graph, models, batch, passages.by_id(graph, passages.of_sources(graph, uris)), number)
    return True


def _load(graph: Graph, models: Models, batch: list[Document], excerpts: list[Excerpt], number: int) -> None:
    said = {excerpt: excerpt.passage.text.split("\n\n") for excerpt in excerpts}
    published = {document.uri: document.published or "" for document in batch}
    by_age = [text for excerpt in sorted(excerpts, key=lambda one: published[one.uri]) for text in said[excerpt]]
    vectors = dict(zip(by_age, models.embed(by_age).tolist(), strict=True))
    [any_name] = models.embed([HUB]).tolist()

    def embed(texts: Sequence[str]) -> list[Vector]:
        return [vectors.get(text, any_name) for text in texts]

    stated = {text: Statement(text, entities=tuple(names(text))) for text in by_age}
    two_fifths = 2 * len(by_age) // 5
    for n, rivals in enumerate(zip(by_age[:two_fifths:2], by_age[-two_fifths::2], strict=True)):
        for text in rivals:
            stated[text] = replace(stated[text], subject=f"Series {number}.{n // 10}", topics=(str(n),))
    for n, texts in enumerate(said.values()):
        if n % 8:
            stated[texts[0]] = replace(stated[texts[0]], entities=(*stated[texts[0]].entities, HUB))

    readings = {
        excerpt: [Reading(stated[text], at := excerpt.passage.text.index(text), at + len(text)) for text in texts]
        for excerpt, texts in said.items()
    }
    statements.store(graph, readings, embed, [pair for text in by_age for pair in aliases(text)])
    comparisons.compare_pending(graph, lambda pairs: ["changes"] * len(pairs))
    settle.settle(graph)
    indexed = [
        passages.Indexed(
            excerpt.id,
            np.mean([vectors[text] for text in texts], axis=0).tolist(),
            [name for text in texts for name in stated[text].entities],
            excerpt.title,
        )
        for excerpt, texts in said.items()
    ]
    passages.index(graph, indexed)
