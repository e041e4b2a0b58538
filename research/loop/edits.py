"""Which sentences differ between two versions of a report, from what to what, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kg.belief.beliefs import When
from kg.graph import Graph
from kg.records import Fact
from kg.store import facts
from kg.trail import Report, Sentence
from research.report.annex import ANNEXES


@dataclass(frozen=True)
class Edit:
    kind: Literal["changed", "added", "removed"]
    before: str | None
    after: str | None
    why: str


def edits(graph: Graph, old: Report, new: Report, shaken: Mapping[str, Fact]) -> list[Edit]:
    """Sentences are matched by the facts that they cite, so a mere rewording is no change."""
    graph = graph.within(old.scope and new.scope and {*old.scope, *new.scope})
    before, after, now = _body(old), _body(new), When(new.as_of)
    citing = {id: sentence.text for sentence in reversed(after) for id in sentence.facts}
    current = facts.with_relatives(graph, list(shaken), now)
    found, explained = [], {id for sentence in before for id in sentence.facts}
    for sentence in before:
        if fact := next((shaken[id] for id in sentence.facts if id in shaken), None):
            others = [current[id] for id in fact.disputed_by] or _heir(fact, current)
            explained |= {other.id for other in others}
            instead = " ".join(citing.get(other.id, other.text) for other in others)
            outdated = fact.status == "current" and fact.outdated_by
            if fact.status in ("current", "disputed") and not outdated:
                instead = f"{sentence.text} Against it: {instead}" if instead else sentence.text
            source = f" See {others[0].evidence[0].uri}" if others else ""
            state = "out of date." if outdated else f"{fact.status}. {facts.history(graph, fact.id)[-1].reason}"
            why = f"Now {state}{source}"
            found.append(Edit("changed" if instead else "removed", sentence.text, instead or None, why))
        elif not any(id in citing for id in sentence.facts):
            found.append(
                Edit("removed", sentence.text, None, "It gave way to other findings; its facts are as before.")
            )
    for sentence in after:
        if unexplained := [id for id in sentence.facts if id not in explained]:
            [fact, *_] = facts.by_id(graph, unexplained, now)
            found.append(Edit("added", None, sentence.text, f"Found in {fact.evidence[0].uri}"))
    return list(dict.fromkeys(found))


def _body(report: Report) -> list[Sentence]:
    sections = [section for section in report.draft.sections if section.heading not in ANNEXES]
    return [s for s in report.draft.model_copy(update={"sections": sections}).sentences() if s.facts]


def _heir(fact: Fact, current: Mapping[str, Fact]) -> list[Fact]:
    """What holds in the end in the place of a superseded or outdated fact."""
    heir = current[fact.outdated_by] if fact.outdated_by and not fact.superseded_by else fact
    for _ in current:
        heir = current[heir.superseded_by] if heir.status == "superseded" and heir.superseded_by else heir
    return [] if heir is fact else [heir]
