"""The local mind's reading for a slot: an extractive model finds the value, and code weighs how far to believe it."""

import re
from collections.abc import Sequence
from itertools import islice

from kg.names import keywords, words
from kg.slots import Fill, Slot
from kg.text.values import Date, Quantity, values
from research.documents.sentences import sentence_spans
from research.language.entities import names
from research.language.periods import Period, period, stated_fit, without_period, written_fit
from research.language.roots import roots
from research.language.validity import validity
from research.minds.protocol import Extract
from research.models import Models
from research.models.spans import Span

LONGEST_VALUE = 12
_SPANS_TRIED = 12
_SURE_MARGIN = 8.0
_TOKEN_BEFORE, _TOKEN_AFTER = re.compile(r"(?:[$€£¥]|\w+[-./]?)*\Z"), re.compile(r"(?:[-./]?\w+)*%?")
_CHANGE = re.compile(
    r"\b(?:now|new(?:ly)?|no longer|effective|tak(?:es?|ing|en) over|took over|bec[ao]m(?:es?|ing)|succe(?:ed|ssor)\w*"
    r"|replac\w+|switch\w+|mov(?:ed|ing)|migrat\w+|chang(?:ed|ing)|appoint\w+|re-?assigned|handed|renamed|updated"
    r"|rais(?:ed|ing)|lowered|increased|reduced)\b",
    re.IGNORECASE,
)
_FORMER = re.compile(r"\b(?:former(?:ly)?|outgoing|previous(?:ly)?|ex-|used to|predecessor)\W+(?:\S+ ){0,4}$", re.I)
_LEAVING = re.compile(
    r"^\W*(?:\S+ ){0,3}?(?:is |will be |has |will )?(?:leaving|left|leaves|step(?:s|ped|ping)? down|resign\w+|retir\w+)\b"
)
FEATURES: list[dict[str, object]] = []


def read(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[list[Fill]]:
    when = period(slot.question)
    read = models.read(slot.question, [one.heading + one.text for one in extracts])
    return [
        _fills(slot, one, list(islice(tokens.spans(len(one.heading)), _SPANS_TRIED)), when)
        for one, tokens in zip(extracts, read, strict=True)
    ]


def units(text: str) -> list[tuple[int, int]]:
    """The sentences of a text. A line's end ends one too."""
    lines = re.finditer(r".+", text)
    return [(line.start() + a, line.start() + b) for line in lines for a, b in sentence_spans(line[0])]


def timeliness(extract: Extract, text: str, when: Period | None) -> float:
    """In logits, how well a text fits the period that a question names: by its own dates, or else its document's."""
    if when is None:
        return 0.0
    fit = stated_fit(text, when)
    if fit is None:
        fit = stated_fit(extract.heading, when)
    if fit is None and (written := extract.passage.date):
        fit = written_fit(written, when)
    return 0.0 if fit is None else 2.5 * fit + 3 * max(fit, 0) ** 3


def names_lacking(question: str, extract: Extract) -> float:
    """The share of the question's names that the passage and its headings do not have."""
    excerpt = extract.passage.excerpt
    told = roots(" ".join([extract.heading, *excerpt.passage.section, excerpt.passage.text, excerpt.uri]))
    wanted = [own for name in names(without_period(question)) if (own := roots(name))]
    return sum(len(own - told) / len(own) for own in wanted) / max(len(wanted), 1)


def _fills(slot: Slot, extract: Extract, spans: Sequence[Span], when: Period | None) -> list[Fill]:
    text, shift = extract.text, len(extract.heading)
    figures = values(text)
    found = [(*_whole(text, span.start - shift, span.end - shift, figures), span.margin) for span in spans]
    asked = roots(slot.question)
    found = [one for one in found if roots(text[one[0] : one[1]]) - asked or not keywords(text[one[0] : one[1]])]
    found = [one for one in found if words(text[one[0] : one[1]]) and "\n" not in text[one[0] : one[1]]]
    if not found:
        return []

    def merit(one: tuple[int, int, float]) -> float:
        value = text[one[0] : one[1]]
        return one[2] - 4 * (not _has_shape(slot, value)) - 4 * (len(words(value)) > LONGEST_VALUE)

    start, end, margin = max(found, key=merit)
    value = text[start:end]
    sentences = [(a, b) for a, b in units(text) if a < end and start < b] or [(0, len(text))]
    first, last = min(sentences[0][0], start), max(sentences[-1][1], end)
    quote = text[first:last]
    features = {
        "relevance": extract.relevance or 0.0,
        "margin": margin,
        "shape": _has_shape(slot, value),
        "lacking": names_lacking(slot.question, extract),
        "covered": len(asked & roots(extract.heading + text)) / max(len(asked), 1),
        "own": len(asked & roots(quote)) / max(len(asked), 1),
        "former": bool(_FORMER.search(text[first:start]) or _LEAVING.search(text[end:last])) and slot.changeable,
        "time": timeliness(extract, quote, when),
        "long": len(words(value)),
    }
    FEATURES.append(
        features
        | {
            "id": extract.passage.excerpt.id,
            "at": extract.start + first,
            "value": value,
            "window": text,
            "heading": extract.heading,
        }
    )
    score = (
        features["relevance"]
        + 0.3 * min(margin, _SURE_MARGIN)
        - 3 * (not features["shape"])
        - 3 * features["lacking"]
        + features["time"]
    )
    valid = validity(quote) if slot.changeable and slot.shape != "date" else None
    since, until = (date if date and date[0] != "-" else None for date in (valid and valid.start, valid and valid.end))
    place = extract.start + first, extract.start + last
    return [Fill(value, *place, since, until, score=round(score, 2), announced=bool(_CHANGE.search(quote)))]


def _whole(text: str, start: int, end: int, figures: Sequence[Quantity | Date]) -> tuple[int, int]:
    """A span widened to whole words and whole figures."""
    for figure in figures:
        if figure.start < end and start < figure.end:
            start, end = min(start, figure.start), max(end, figure.end)
    if text[start : start + 1].isascii() and text[start : start + 1].isalnum():
        start -= len(match[0]) if (match := _TOKEN_BEFORE.search(text[max(start - 20, 0) : start])) else 0
    if text[end - 1 : end].isascii() and text[end - 1 : end].isalnum():
        end += len(match[0]) if (match := _TOKEN_AFTER.match(text, end)) else 0
    value = text[start:end]
    return start + len(value) - len(value.lstrip(' ,;:“"')), end - len(value) + len(value.rstrip(' ,;:.”"\n'))


def _has_shape(slot: Slot, value: str) -> bool:
    if slot.shape == "name":
        return not value.islower() and not value[0].isdigit()
    if slot.shape == "date":
        return any(isinstance(one, Date) for one in values(value))
    if slot.shape == "number":
        return any(isinstance(one, Quantity) for one in values(value)) or any(map(str.isdigit, value))
    return True
