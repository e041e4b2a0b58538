"""A report as plain data, for `--format json`. Other programs rely on this shape, so keys are only ever added."""

from dataclasses import asdict
from typing import Any

from evaluation import Scores
from kg.records import Fact, Source
from kg.trail import Hypothesis, Section, Sentence
from research.report.diagram import mermaid
from research.report.view import View

FORMAT = 1
Data = dict[str, Any]


def as_data(view: View, scores: Scores) -> Data:
    """Each key is named here, so that a change to a stored record cannot change the shape by accident."""
    report = view.report
    return {
        "format": FORMAT,
        "session": report.session,
        "question": report.brief.question,
        "as_of": report.as_of,
        "known_at": report.known_at,
        "stop_reason": report.stop_reason,
        "sections": [_section(section, view) for section in report.draft.sections],
        "hypotheses": [_hypothesis(hypothesis) for hypothesis in report.hypotheses],
        "unknown": list(report.draft.unknown),
        "searched": list(report.searched),
        "failures": list(report.failures),
        "facts": [_fact(fact) for fact in view.facts.values()],
        "sources": [_source(number, source, view) for number, source in enumerate(view.sources.values(), 1)],
        "scores": asdict(scores),
    } | ({"experiments": view.experiments.data()} if view.experiments else {})


def _section(section: Section, view: View) -> Data:
    blocks = [
        {
            "kind": block.kind,
            "title": block.title or None,
            "rows": [[_sentence(sentence, view) for sentence in row] for row in block.rows],
        }
        | ({"numbered": True} if block.numbered else {})
        | ({"mermaid": mermaid(block)} if block.kind == "diagram" else {})
        for block in section.blocks
    ]
    return {"heading": section.heading, "questions": list(section.questions), "blocks": blocks}


def _sentence(sentence: Sentence, view: View) -> Data:
    return {
        "text": sentence.text,
        "facts": list(dict.fromkeys(view.facts[id].id for id in sentence.facts)),
        "sources": view.cited(sentence),
        "inference": sentence.inference,
        "remark": sentence.remark,
        "doubtful": sentence.doubtful,
        "tag": view.tag(sentence),
        "dates": view.dates(sentence),
        "past": view.past(sentence),
    }


def _hypothesis(hypothesis: Hypothesis) -> Data:
    return {
        "text": hypothesis.text,
        "confidence": hypothesis.confidence,
        "agreement": hypothesis.agreement,
        "supporting": list(hypothesis.supporting),
        "opposing": list(hypothesis.opposing),
    }


def _fact(fact: Fact) -> Data:
    return {
        "id": fact.id,
        "text": fact.text,
        "status": fact.status,
        "tag": fact.tag,
        "confidence": fact.confidence,
        "valid_from": fact.valid_from,
        "valid_to": fact.valid_to,
        "recorded_at": fact.recorded_at,
        "superseded_by": fact.superseded_by,
        "disputed_by": list(fact.disputed_by),
        "outdated_by": fact.outdated_by,
        "evidence": [
            {"uri": e.uri, "title": e.title, "published": e.published, "page": e.page, "quote": e.quote}
            for e in fact.evidence
        ],
    }


def _source(number: int, source: Source, view: View) -> Data:
    return {
        "number": number,
        "uri": source.uri,
        "title": source.title,
        "authors": list(source.authors),
        "published": source.published,
        "trust": source.trust,
        "also_at": view.also_at(source.uri),
    }
