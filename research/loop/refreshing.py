"""Living reports: look at the sources again, and say which sentences changed and why."""

from dataclasses import dataclass
from typing import Literal

from kg import facts, settling, sources
from kg.belief import When
from kg.errors import SourceError, UsageError
from kg.graph import Graph
from kg.records import Fact
from kg.trail import Report, Sentence, Task
from research.loop import findings
from research.loop.actions import DeclinedError, GaveUpError
from research.loop.authoring import Author
from research.loop.session import CLAUDE_SEARCH, Context
from research.loop.standing import moved
from research.loop.supervisor import Supervisor
from research.report.annex import ANNEXES

_MOST_SEARCHES = 6


@dataclass(frozen=True)
class Edit:
    kind: Literal["changed", "added", "removed"]
    before: str | None
    after: str | None
    why: str


def refresh(context: Context) -> tuple[Report, list[Edit]]:
    """The report is written again, and a model paid, only if something that it rests on or reaches has changed."""
    graph, old = context.journal.graph, context.journal.latest(Report)
    if old is None or not old.stop_reason:
        raise UsageError(f"Session {context.session.id} is not finished. Run `knowhen resume {context.session.id}`.")
    notes = findings.notes_of(context.journal)
    searches = list(dict.fromkeys(note.task for note in notes if not note.task.uri))[:_MOST_SEARCHES]
    _look_again(context, old, searches)
    context.memory.decide()
    fresh = sources.added_since(graph, old.known_at)
    if not fresh and not facts.changes(graph, old.known_at) and not moved(graph, old):
        return old, []

    known = findings.ranked(notes)
    Supervisor(context).repeat([*searches, *dict.fromkeys(note.task for note in notes if note.task.uri in fresh)])
    author, shaken = Author(context), moved(graph, old)
    if not shaken and findings.ranked(findings.notes_of(context.journal)).keys() == known.keys():
        # Recording the look spares the next one this work.
        checked = old.model_copy(update={"known_at": graph.clock()})
        context.journal.append(checked, context.session.question, facts=checked.draft.cited())
        return checked, []
    new = author.publish(author.draft(lambda _: False), old.stop_reason)
    return new, _edits(graph, old, new, shaken)


def _look_again(context: Context, report: Report, searches: list[Task]) -> None:
    graph, options = context.journal.graph, context.options
    context.take_in()
    free = [name for name in options.sources if name != CLAUDE_SEARCH]
    if not options.sources:
        return
    hauls = [context.outside.gather(task, free) for task in searches if free]
    context.failures += [failure for haul in hauls for failure in haul.failures]
    if hauls and not any(haul.answered for haul in hauls):
        raise SourceError(f"Nothing could be searched, so the report may be out of date. {context.failures[0]}")
    cited = facts.by_id(graph, report.draft.cited(), context.when)
    works = sources.work_ids(graph, list({evidence.uri for fact in cited for evidence in fact.evidence}))
    seen = {uri for haul in hauls for uri in haul.uris} | set(options.urls)
    for uri in sorted(works.keys() - seen):
        try:
            # A paper's record is not its web page, so papers are checked for retraction instead.
            if uri.startswith(("http://", "https://")) and not works[uri]:
                context.memory.store([context.outside.fetch(uri, trusted=False)])
        except (GaveUpError, DeclinedError) as error:
            context.failures.append(str(error))
    reasons = context.outside.retractions([id for ids in works.values() for id in ids], context.failures)
    for uri, ids in works.items():
        for id in reasons.keys() & set(ids):
            settling.retract_source(graph, uri, reasons[id])


def _body(report: Report) -> list[Sentence]:
    sections = [section for section in report.draft.sections if section.heading not in ANNEXES]
    return [s for s in report.draft.model_copy(update={"sections": sections}).sentences() if s.facts]


def _edits(graph: Graph, old: Report, new: Report, shaken: dict[str, Fact]) -> list[Edit]:
    """Sentences are matched by the facts that they cite, so a mere rewording is no change."""
    before, after = _body(old), _body(new)
    citing = {id: sentence for sentence in reversed(after) for id in sentence.facts}
    current = facts.with_relatives(graph, list(shaken), When(new.as_of))
    edits, explained = [], {id for sentence in before for id in sentence.facts}
    for sentence in before:
        if fact := next((shaken[id] for id in sentence.facts if id in shaken), None):
            heir = fact
            for _ in current:
                heir = current[heir.superseded_by] if heir.status == "superseded" and heir.superseded_by else heir
            others = [current[id] for id in fact.disputed_by] or ([heir] if heir is not fact else [])
            explained |= {other.id for other in others}
            now = " ".join(citing[one.id].text if one.id in citing else one.text for one in others)
            if fact.status in ("current", "disputed"):
                now = f"{sentence.text} Against it: {now}" if now else sentence.text
            source = f" See {others[0].evidence[0].uri}" if others else ""
            why = f"Now {fact.status}. {facts.history(graph, fact.id)[-1].reason}{source}"
            edits.append(Edit("changed" if now else "removed", sentence.text, now or None, why))
        elif not any(id in citing for id in sentence.facts):
            edits.append(Edit("removed", sentence.text, None, "It still holds, but gave way to other findings."))
    for sentence in after:
        if not explained.intersection(sentence.facts):
            [fact, *_] = facts.by_id(graph, sentence.facts, When(new.as_of))
            edits.append(Edit("added", None, sentence.text, f"Found in {fact.evidence[0].uri}"))
    return edits
