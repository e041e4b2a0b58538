"""Which short extracts the local mind reads for a slot. The reranker weighs many, and the reader gets a few."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from kg.belief.beliefs import When
from kg.search.slot_search import Dated, Reach
from kg.store.slots import LOCAL, Slot
from research.language.periods import period
from research.language.quotations import units
from research.language.sentences import sentence_spans
from research.language.vocabulary import roots
from research.minds.local.near_copies import Wording
from research.minds.local.reader import timeliness, with_a_value
from research.minds.protocol import Extract, SlotSearch
from research.models import Models
from research.models.relevance import Relevance

_WINDOW = 380
"""Characters. A longer sentence stays whole."""
_OF_A_PASSAGE = 3
_RERANKED = 4
"""Windows, for each of the best passages that the reach asks for."""
_QUOTES_TRIED, _WORDINGS, _NEWEST_COPIES = 6, 3, 2
_NEAR = 5.0
_FAR = 9.0
"""Logits behind the best window. There is no fixed cut, since a long or casual question lowers every logit."""


def choose(search: SlotSearch, models: Models, relevance: Relevance) -> Iterator[list[Extract]]:
    """The unread extracts that bear most on the question, and then the sentences worded like the best quotes."""
    slot = search.slot
    known = [one.relevance for own in search.readings.values() for one in own.get(LOCAL, ()) if one.relevance]
    search.weigh(weighed := _weighed(search, relevance))
    if search.is_update:  # Each step may spare loading the next model.
        weighed = [one for one in weighed if (one.relevance or 0) >= max(known, default=_NEAR) - _NEAR]
        weighed = weighed if slot.shape == "yes_no" else with_a_value(slot, weighed, models)
    if unread := [one for one in _chosen(slot, weighed, search.when, search.reach) if not _was_read(one, search)]:
        yield unread
        if slot.changeable and slot.shape != "yes_no":
            copies = (one for wording, text in _wordings(search) for one in _copies(wording, text, search, relevance))
            yield list({_place(one): one for one in copies if not _was_read(one, search)}.values())


def _weighed(search: SlotSearch, relevance: Relevance) -> list[Extract]:
    """The likeliest windows of the passages found, each with its relevance."""
    passages, query, when = search.shortlist(), search.slot.searched, period(search.slot.question)
    asked = roots(query)
    ranked = []
    for rank, passage in enumerate(passages):
        own = [Extract(passage, *span) for span in _spans(passage)]
        own.sort(key=lambda one: -len(asked & roots(one.text)) - timeliness(one, one.text, when))
        ranked += [(place * (1 + rank / 6), rank, one) for place, one in enumerate(own[: 2 * _OF_A_PASSAGE])]
    most = max(len(passages), _RERANKED * search.reach.best)
    extracts = [one for *_, one in sorted(ranked, key=lambda item: item[:2])[:most]]
    known = ((id, one) for id, own in search.readings.items() for one in own.get(LOCAL, ()))
    scores = {(id, one.start, one.end): one.relevance for id, one in known}
    new = [one for one in extracts if scores.get(_place(one)) is None]
    logits = relevance.scores(query, [one.heading + one.text for one in new])
    scores |= {_place(one): round(logit, 2) for one, logit in zip(new, logits, strict=True)}
    return [replace(one, relevance=scores[_place(one)]) for one in extracts]


def _chosen(slot: Slot, extracts: Sequence[Extract], when: When, reach: Reach) -> list[Extract]:
    """The best, the newest that come near them, and a near one from each earlier period."""
    named = period(slot.question)
    merit = {_place(one): (one.relevance or 0) + timeliness(one, one.text, named) for one in extracts}
    ranked = sorted(extracts, key=lambda one: (-merit[_place(one)], _place(one)))
    begun = [one for one in ranked if not when.as_of or one.passage.stretches[0].begun(when.day)]
    best = merit[_place(begun[0])] if begun else 0
    picked = [one for one in begun if merit[_place(one)] >= best - _FAR][: reach.best * 2 // 3]
    by_document: dict[tuple[str, str], list[Extract]] = {}
    for one in begun:
        if one.passage.date and merit[_place(one)] >= best - _NEAR:
            by_document.setdefault((one.passage.date, one.passage.excerpt.uri), []).append(one)
    documents = [by_document[key] for key in sorted(by_document, reverse=True)]
    newest = reach.newest * 3 // 4
    picked += [one for n, own in enumerate(documents[:newest]) for one in own[: 2 if n < 2 else 1]]
    picked += _spread([own[0] for own in documents[newest:]], reach.periods)
    picked += [one for one in ranked if one not in begun and merit[_place(one)] >= best - _NEAR][: reach.periods // 2]
    return list({_place(one): one for one in picked}.values())


def _was_read(extract: Extract, search: SlotSearch) -> bool:
    own, span = search.readings.get(extract.passage.excerpt.id, {}).get(LOCAL, []), (extract.start, extract.end)
    quoted = any((fill.start, fill.end) == span for one in own for fill in one.fills or ())
    return quoted or any((one.start, one.end) == span and one.fills is not None for one in own)


def _wordings(search: SlotSearch) -> list[tuple[Wording, str]]:
    """The distinct wordings of the best dated quotes, each with its quote less the value."""
    seen = sorted((one for one in search.sightings() if one.since), key=lambda one: -(one.fill.score or 0))
    found: list[tuple[Wording, str]] = []
    for one in seen[:_QUOTES_TRIED]:
        if not any(other.likeness(one.quote) for other, _ in found):
            found.append((Wording.of(search.slot, one), one.quote.replace(one.fill.value, " ")))
    return found[:_WORDINGS]


def _copies(wording: Wording, text: str, search: SlotSearch, relevance: Relevance) -> list[Extract]:
    """The sentences that repeat a wording: the newest, and earlier ones just before and after a change."""
    passages, slot, reach = search.worded_alike(text), search.slot, search.reach
    by_document: dict[tuple[str, str], tuple[float, Extract]] = {}
    for passage in (one for one in passages if one.date and wording.may_be_in(one.excerpt.passage.text)):
        key = passage.date or "", passage.excerpt.uri
        for extract in (Extract(passage, *span) for span in units(passage.excerpt.passage.text)):
            if (likeness := wording.likeness(extract.text)) > by_document.get(key, (0,))[0]:
                by_document[key] = likeness, extract
    found = [by_document[key][1] for key in sorted(by_document, reverse=True)]
    runs = [list(run) for _, run in groupby(found[_NEWEST_COPIES:], lambda one: _particulars(one.text))]
    firsts, lasts = [run[-1] for run in runs], [run[0] for run in runs if len(run) > 1]
    picked = [*found[:_NEWEST_COPIES], *[*_spread(firsts, reach.copies), *lasts][: reach.copies]]
    logits = relevance.scores(slot.searched, [one.heading + one.text for one in picked])
    return [replace(one, relevance=round(logit, 2)) for one, logit in zip(picked, logits, strict=True)]


def _particulars(sentence: str) -> list[str]:
    return re.findall(r"\d+|\b[A-Z]\w+", sentence[1:])


def _spread(extracts: Sequence[Extract], most: int) -> Sequence[Extract]:
    return extracts[:: -(-len(extracts) // most)] if most and extracts else []


def _place(extract: Extract) -> tuple[str, int, int]:
    return extract.passage.excerpt.id, extract.start, extract.end


def _spans(passage: Dated) -> Iterator[tuple[int, int]]:
    """Whole sentences, or whole lines of a list or table, packed into windows."""
    text, kind = passage.excerpt.passage.text, passage.excerpt.passage.kind
    units: list[tuple[int, int]] = []
    for line in re.finditer(r".+", text):
        whole = kind != "prose" and len(line[0]) <= _WINDOW
        units += [line.span()] if whole else [(line.start() + a, line.start() + b) for a, b in sentence_spans(line[0])]
    start = None
    for n, (first, last) in enumerate(units):
        start = first if start is None else start
        if n + 1 == len(units) or units[n + 1][1] - start > _WINDOW:
            yield start, last
            start = None
