"""The local mind's reading for a slot: the value that an extract gives, or for yes/no the side that it takes.

An extractive model finds a value, and code weighs how far to believe it. The entailment model finds a side, but calls
any two unlike sentences a contradiction, so code first checks that both are about one matter.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from kg.records import Statement
from kg.store.slots import NO, YES, Fill, Slot
from kg.text.figures import figures, unbacked_date, unbacked_figure
from kg.text.values import Date, Quantity, dates, values
from kg.text.words import keywords, name_key, words
from research.language import vocabulary as v
from research.language.checks import are_rivals, significant, unbacked_names
from research.language.periods import Period, period, resolve_dates, stated_fit, validity, without_period, written_fit
from research.language.proper_names import names
from research.language.questions import answered
from research.language.quotations import units
from research.language.reading import parse
from research.language.relations import compare
from research.language.short_values import LONGEST_VALUE, kind
from research.language.vocabulary import roots
from research.minds.protocol import Extract
from research.models import Models
from research.models.spans import AnswerLogits

_SPANS_TRIED = 40
_LEANING_AWAY, _NO_ANSWER, _FAINT = -4.0, -18.0, -6.0
"""Two margins of the reader, and a score."""
_CLEARLY_BEST, _ITS_OWN_WORD = 0.5, 1.0
"""Logits: the lead that a line needs, and what it gains by a word of the question that no other line has."""
_WORD_BEFORE, _WORD_AFTER = re.compile(r"(?:[$€£¥]|\w+[-./]?)*\Z"), re.compile(r"(?:[-./]?\w+)*%?")
_COUNT = re.compile(r"\bhow many (?!per ?cent|basis points)", re.IGNORECASE)
_CHANGE = re.compile(
    r"\b(?:now|new(?:ly)?|no longer|effective|tak(?:es?|ing|en) over|took over|bec[ao]m(?:es?|ing)|succe(?:ed|ssor)\w*"
    r"|replac\w+|switch\w+|mov(?:ed|ing)|migrat\w+|chang(?:ed|ing)|appoint\w+|re-?assigned|handed|renamed|updated"
    r"|rais(?:e|ed|ing)|lowered|to (?:lower|cut)|(?:increas|reduc)(?:e|ed|ing)|surpass\w+|overt(?:ook|aken)|broke)\b",
    re.IGNORECASE,
)
_FORMER = re.compile(
    r"\b(?:former(?:ly)?|outgoing|previous(?:ly)?|predecessor|succeed(?:s|ing)?|replac(?:es|ing)|instead of"
    r"|(?:over|away|up|down|moved|migrated|switched|changed) from)\W+(?:\S+ ){0,3}$",
    re.IGNORECASE,
)
LEAVING = re.compile(
    r"\W*(?:\([^()]*\) )?(?:who |also |now )*(?P<will>will (?:be )?)?(?:is |are |has |have )?(?:also |now )?"
    r"(?:leav(?:e|es|ing)|left|(?:step(?:s|ped|ping)?|st(?:and|ands|anding|ood)) (?:down|aside|back)|resign\w*|retir\w+"
    r"|mov(?:es|ed|ing) on|no longer)\b(?P<rest>(?:(?! to | and |[,;]).)*)"
)

_BY_GRAMMAR = 12.0
_RELEVANT, _BEHIND = 0.0, 4.0
"""Reranker logits: the least that is read, and how far behind the best."""
_COVERED = 0.4
_LIKELY, _PLAIN = 0.3, 0.6
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|only|neither|without)\b|n['’]t\b", re.IGNORECASE)
_ENDED = re.compile(r"\b(?:(?:has|have) ended|ended on|(?:was|been) (?:discontinued|shut down|abolished))\b", re.I)
_REPLY = re.compile(r"(?:yes|no)[,.!:;]", re.IGNORECASE)
_SCOPE = re.compile(r"\b(?:in|among) ((?:[^\W\d]+ ){0,2}[^\W\d]+)\.?$")


@dataclass(frozen=True)
class _Candidate:
    """A value at `text[start:end]` of an extract, in the sentence `text[first:last]`."""

    text: str
    start: int
    end: int
    first: int
    last: int
    margin: float

    @property
    def value(self) -> str:
        return self.text[self.start : self.end]

    @property
    def quote(self) -> str:
        return self.text[self.first : self.last]

    @property
    def leaving(self) -> re.Match[str] | None:
        return LEAVING.match(self.text[self.end : self.last])

    def is_former(self, slot: Slot) -> bool:
        """Whether the text calls it a former value. Leaving one post to take up the one asked about does not count."""
        if leaving := self.leaving:
            onward = self.text[self.end + leaving.end() : self.last]
            return not (onward.startswith(" to ") and roots(onward) & roots(slot.question) - roots(leaving["rest"]))
        return bool(_FORMER.search(self.text[self.first : self.start]))


def read_values(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[list[Fill]]:
    extracts = [_best_line(slot, one, models) for one in extracts]
    readings = models.read(slot.question, [one.heading + one.text for one in extracts])
    chosen = [
        (n, extract, one)
        for n, (extract, tokens) in enumerate(zip(extracts, readings, strict=True))
        for one in _values(slot, _candidates(slot, extract, tokens))
        if not _names_another(slot.question, extract, one.quote)
    ]
    quotes = [extract.heading + one.quote for _, extract, one in chosen]
    claims = [answered(slot.question, one.value) for *_, one in chosen]
    chances = models.entail(list(zip(quotes, claims, strict=True))).tolist()
    fills: list[list[Fill]] = [[] for _ in extracts]
    for (n, extract, one), (yes, _, no) in zip(chosen, chances, strict=True):
        fills[n].append(_fill(slot, extract, one, yes, no))
    return fills


def with_a_value(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[Extract]:
    """Those in which the reader would rather find an answer than none."""
    readings = models.read(slot.question, [one.heading + one.text for one in extracts])
    pairs = zip(extracts, readings, strict=True)
    return [one for one, tokens in pairs if any(span.margin >= 0 for span in islice(tokens.spans(len(one.heading)), 1))]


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


def context(extract: Extract) -> str:
    """The whole passage under its title and headings."""
    passage = extract.passage.excerpt.passage
    return "\n".join([extract.heading, *passage.section, passage.text])


def names_lacking(question: str, extract: Extract) -> float:
    """The share of the question's names that the passage and its headings do not have."""
    told = roots(f"{context(extract)} {extract.passage.excerpt.uri}")
    told |= {root[:length] for root in told for length in (3, 4, 5)}  # "Fed" is short for "Federal".
    wanted = [own for name in names(without_period(question)) if (own := roots(name))]
    return sum(len(own - told) / len(own) for own in wanted) / max(len(wanted), 1)


def announces(quote: str) -> bool:
    """Whether a sentence has a word of change."""
    return bool(_CHANGE.search(quote))


def _best_line(slot: Slot, extract: Extract, models: Models) -> Extract:
    """The one line of a list that bears on the question, if there is one. The reader mixes up neighbouring lines."""
    lines = [line.span() for line in re.finditer(r".+", extract.text)]
    if extract.passage.excerpt.passage.kind == "prose" or len(lines) < 2 or not slot.single:
        return extract
    parts = [replace(extract, start=extract.start + start, end=extract.start + end) for start, end in lines]
    logits = models.rerank(slot.question, [extract.heading + part.text for part in parts])
    asked = [roots(slot.question) & roots(part.text) for part in parts]
    counts = Counter(root for own in asked for root in own)
    merits = [
        logit + _ITS_OWN_WORD * any(counts[root] == 1 for root in own) for logit, own in zip(logits, asked, strict=True)
    ]
    best, second = sorted(merits, reverse=True)[:2]
    if best < second + _CLEARLY_BEST:
        return extract
    n = merits.index(best)
    return replace(parts[n], relevance=max(logits[n], extract.relevance or logits[n]))


def _candidates(slot: Slot, extract: Extract, tokens: AnswerLogits) -> list[_Candidate]:
    """Those that tell the asker something new, best first."""
    text, shift, asked = extract.text, len(extract.heading), roots(slot.question)
    stated, sentences = values(text), units(text)
    found: dict[tuple[int, int], _Candidate] = {}
    for span in islice(tokens.spans(shift), _SPANS_TRIED):
        start, end = _whole(text, span.start - shift, span.end - shift, stated, asked)
        start, end = _present_side(text, start, end) if slot.changeable else (start, end)
        value = text[start:end]
        sentence = next(((a, b) for a, b in sentences if a <= start and end <= b + 1), None)
        is_dateline = bool(dates(value)) and slot.shape != "date" and sentence == (start, end)
        if (
            sentence
            and words(value)
            and not is_dateline
            and (roots(value) - asked or not keywords(value) or values(value))
        ):
            found.setdefault(
                (start, end), _Candidate(text, start, end, sentence[0], max(sentence[1], end), span.margin)
            )

    when = period(slot.question)

    def merit(one: _Candidate) -> float:
        awkward = (not _has_shape(slot, one.value)) + (len(words(one.value)) > LONGEST_VALUE)
        return one.margin - 4 * awkward + 2 * timeliness(extract, one.quote, when)

    return sorted(found.values(), key=merit, reverse=True)


def _values(slot: Slot, candidates: Sequence[_Candidate]) -> Iterator[_Candidate]:
    """The best value. If the text calls that one a former value, then also the one that it names beside it."""
    if not candidates:
        return
    yield (best := candidates[0])
    if slot.changeable and best.is_former(slot):
        apart = (one for one in candidates if one.end <= best.start or best.end <= one.start)
        heir = next((one for one in apart if not one.is_former(slot) and _is_like(one.value, best.value)), None)
        if heir and heir.margin > best.margin - 15:
            yield replace(heir, margin=best.margin)


def _fill(slot: Slot, extract: Extract, one: _Candidate, chance: float, against: float) -> Fill:
    """`chance` is that the quote entails this answer, and `against` that it contradicts it.

    A quote seldom repeats all that a question says, so the odds of the two tell more than the chance does alone.
    """
    relevance, lacking = extract.relevance or 0.0, names_lacking(slot.question, extract)
    in_time, said = timeliness(extract, one.quote, period(slot.question)), roots(one.value)
    score = (
        relevance
        + 0.2 * one.margin
        + 0.9 * math.log((chance + 1e-4) / (against + 1e-4))
        + 1.2 * in_time
        - 1.5 * lacking
        - 5.5 * len(said & roots(without_period(slot.question))) / max(len(said), 1)
        - 3 * (not _has_shape(slot, one.value))
        - 4.5 * (slot.changeable and one.is_former(slot))
    )
    # A casual question lowers the reader's margin too, so a low one is doubted only along with another sign.
    is_off = (lacking >= 0.5 or in_time < 0) and one.margin < _LEANING_AWAY
    is_faint = one.margin < 0 and score < (_FAINT if chance < 0.5 else 2 * _FAINT)
    is_faint = is_faint or (one.margin < _NO_ANSWER and chance < 0.5)
    is_for_another_time = (
        bool(period(slot.question) and dates(one.quote)) and kind(one.value) == "figure" and in_time < 0.7
    )
    doubtful = (
        ((is_off or is_faint) and in_time <= 0) or is_for_another_time or _is_beside_it(slot, extract, one, chance)
    )
    place = extract.start + one.first, extract.start + one.last
    valid = _validity(slot, extract, one)
    value = resolve_dates(one.value, extract.passage.date) if slot.shape == "date" else one.value
    return Fill(value, *place, *valid, score=round(score, 2), doubtful=doubtful, unsure=one.margin < 0)


def _is_beside_it(slot: Slot, extract: Extract, one: _Candidate, chance: float) -> bool:
    """Whether the passage lacks a term such as "401k", or has only the question's names and not its matter."""
    asked, told = roots(without_period(slot.question)), roots(context(extract))
    if any(re.fullmatch(r"\d+[a-z]+|[a-z]+\d+", term) for term in asked - told) and chance < 0.5:
        return True
    named = roots(" ".join(names(slot.question)))
    is_unlikely = bool(roots(one.value) & named) or (chance < 0.02 and one.margin < 0)
    return bool(named) and is_unlikely and not (asked - named) & told


def _names_another(question: str, extract: Extract, quote: str) -> bool:
    """Whether the quote is about "Acme Motors", say, where the question asks about "Acme Foods"."""
    lacking = unbacked_names(without_period(question), context(extract))
    return any(are_rivals(significant(ours), significant(theirs)) for ours in lacking for theirs in names(quote))


def _validity(slot: Slot, extract: Extract, one: _Candidate) -> tuple[str | None, str | None]:
    """From when and until when the text says that the value holds. Leaving some other post ends nothing."""
    if not slot.changeable or slot.shape == "date":
        return None, None
    if leaving := one.leaving:
        post = roots(slot.question) - roots(extract.passage.excerpt.title or "") or roots(slot.question)
        if 2 * len(post & roots(leaving["rest"])) >= len(post) > 0:
            stated = next((date.when for date in dates(leaving["rest"]) if date.when[0] != "-"), None)
            return None, stated or (None if leaving["will"] else extract.passage.date)
    valid = validity(resolve_dates(one.quote, extract.passage.date))
    start, end = (date if date and date[0] != "-" else None for date in (valid.start, valid.end))
    return start, end


def _whole(
    text: str, start: int, end: int, stated: Sequence[Quantity | Date], asked: frozenset[str]
) -> tuple[int, int]:
    """A span widened to whole words and whole figures. A bare number takes the word that says what it counts."""
    for figure in stated:
        if figure.start < end and start < figure.end:
            start, end = min(start, figure.start), max(end, figure.end)
    if text[start : start + 1].isascii() and text[start : start + 1].isalnum():
        start -= len(match[0]) if (match := _WORD_BEFORE.search(text[max(start - 20, 0) : start])) else 0
    if text[end - 1 : end].isascii() and text[end - 1 : end].isalnum():
        end += len(match[0]) if (match := _WORD_AFTER.match(text, end)) else 0
    value = text[start:end]
    core = value.strip(' ,;:.“”"\n[]`*')
    core = core.strip("()") if core.count("(") != core.count(")") else core
    start += max(value.find(core), 0)
    end = start + len(core)
    if len(core.split()) == 1 and core.isalnum() and _is_count(core):
        before, after = re.search(r"(\w+) \Z", text[:start]), re.match(r"(?: [^\W\d]+){1,3}", text[end:])
        counted = [word for word in (after[0].split() if after else ()) if v.is_noun(word) and v.is_plural(word)]
        if before and roots(before[1]) & asked and v.is_noun(before[1].lower()) and not v.is_plural(before[1].lower()):
            start = before.start()
        elif after and counted and v.FUNCTION_WORDS.isdisjoint(after[0].partition(counted[0])[0].split()):
            end = text.index(counted[0], end) + len(counted[0])
    return start, end


def _present_side(text: str, start: int, end: int) -> tuple[int, int]:
    """Of "raised from 5 days to 7 days", the side that holds: the second, unless the change is still to come."""
    before, (old, to, new) = text[:start].rpartition(". ")[2], text[start:end].partition(" to ")
    if not (to and before.endswith(" from ") and figures(old) and figures(new) and announces(before)):
        return start, end
    return (start, start + len(old)) if "will" in words(before) else (end - len(new), end)


def _is_count(word: str) -> bool:
    return len(word) < 4 if word.isdigit() else any(isinstance(one, Quantity) for one in values(f"{word} things"))


def _has_shape(slot: Slot, value: str) -> bool:
    if slot.shape == "name":
        return value[0].isupper() or not (value.islower() or value[0].isdigit() or len(value.split()) > 4)
    if slot.shape == "date":
        return bool(dates(resolve_dates(value, "2000-01-01")))
    if slot.shape == "number":
        if _COUNT.search(slot.question) and any(one.dimension == "percent" for one in figures(value)):
            return False
        return any(isinstance(one, Quantity) for one in values(value)) or (not dates(value) and kind(value) == "figure")
    return True


def _is_like(one: str, other: str) -> bool:
    return kind(one) == kind(other) and len(one.split()) <= len(other.split()) + 2


def read_sides(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[list[Fill]]:
    claim = parse(slot.claim)
    fills = [_by_grammar(slot, claim, one) for one in extracts]
    least = max(_RELEVANT, max(one.relevance or 0 for one in extracts) - _BEHIND)
    open_ = [n for n, one in enumerate(extracts) if not fills[n] and (one.relevance or 0) >= least]
    open_ = [n for n in open_ if _is_about(claim, extracts[n]) and _statements(extracts[n])]
    sentences = _best_sentences(slot, [extracts[n] for n in open_], models)
    for n, fill in zip(open_, _by_model(claim, slot.changeable, sentences, models), strict=True):
        fills[n] = fill
    if open_ and not any(fills):  # It may take several sentences.
        best = max(open_, key=lambda n: extracts[n].relevance or 0)
        [fills[best]] = _by_model(claim, slot.changeable, [extracts[best]], models)
    return fills


def _is_about(claim: Statement, extract: Extract) -> bool:
    """Whether the passage has enough of the claim's words, and the names that it is about."""
    told, wanted = context(extract), roots(claim.text)
    opening = " ".join(claim.text.split()[:3])
    lacking = [name for name in unbacked_names(claim.text, told) if name.istitle() or name in opening]
    return len(wanted & roots(told)) >= _COVERED * len(wanted) and not lacking


def _by_model(claim: Statement, changeable: bool, extracts: Sequence[Extract], models: Models) -> Iterator[list[Fill]]:
    chances = models.entail([(_premise(claim, one), claim.text) for one in extracts]).tolist()
    for one, (yes, _, no) in zip(extracts, chances, strict=True):
        chance, told = max(yes, no), context(one)
        is_sound = not unbacked_figure(claim.text, told) if yes > no else _same_matter(claim, one, told)
        if yes > no and changeable and is_notice_of_end(claim.text, one.heading + one.text):
            # A notice that something has ended describes that thing, and the model takes the description for today's.
            yes, no = no, yes
        score = round((one.relevance or 0) + 4 * chance, 2)
        fill = Fill(YES if yes > no else NO, one.start, one.end, score=score, unsure=chance < _PLAIN)
        yield [fill] if is_sound and chance >= max(_LIKELY, 2 * min(yes, no)) else []


def _by_grammar(slot: Slot, claim: Statement, extract: Extract) -> list[Fill]:
    """The first sentence that code can set against the claim."""
    wanted = roots(claim.text)
    for start, end in units(extract.text):
        sentence, place = extract.text[start:end], (extract.start + start, extract.start + end)
        if 3 * len(roots(sentence) & wanted) < len(wanted):
            continue
        if slot.changeable and ends(claim.text, sentence):
            return [Fill(NO, *place, score=_BY_GRAMMAR)]
        other = parse(sentence)
        if (relation := compare(claim, other)) != "independent":
            dated = (other.valid_from, other.valid_to) if slot.changeable else (None, None)
            return [Fill(YES if relation == "same" else NO, *place, *dated, other.hedged, score=_BY_GRAMMAR)]
    return []


def ends(claim: str, sentence: str) -> bool:
    """Whether the sentence says that the claim's subject leaves what the claim gives it."""
    for name in names(claim)[:1]:
        leaving = LEAVING.match(sentence.partition(name)[2])
        if leaving and not leaving["will"] and not LEAVING.match(claim.partition(name)[2]):
            post = roots(claim) - roots(name)
            return 2 * len(post & roots(leaving["rest"])) >= len(post) > 0
    return False


def is_notice_of_end(claim: str, text: str) -> bool:
    """Whether the text says that something has ended, and the claim does not."""
    return bool(_ENDED.search(text)) and not _ENDED.search(claim)


def _statements(extract: Extract) -> list[Extract]:
    """Its sentences. A question asserts nothing, unless a "yes" or a "no" follows it."""
    parts = [replace(extract, start=extract.start + a, end=extract.start + b) for a, b in units(extract.text)]
    found = []
    for one, after in zip_longest(parts, parts[1:]):
        if not one.text.endswith("?"):
            found.append(one)
        elif after and _REPLY.match(after.text):
            found.append(replace(one, end=after.end))
    return found


def _best_sentences(slot: Slot, extracts: Sequence[Extract], models: Models) -> list[Extract]:
    found = []
    for one in extracts:
        parts = _statements(one)
        logits = models.rerank(slot.searched, [part.text for part in parts]) if len(parts) > 1 else [0.0]
        found.append(parts[logits.index(max(logits))])
    return found


def _premise(claim: Statement, extract: Extract) -> str:
    """A heading misleads the model more often than it helps, so it is given only to supply a name."""
    headed = extract.heading + extract.text
    supplies = len(unbacked_names(claim.text, headed)) < len(unbacked_names(claim.text, extract.text))
    return headed if supplies else extract.text


def _same_matter(claim: Statement, sentence: Extract, passage: str) -> bool:
    """Whether the evidence is about the claim's own subject, place and time, and not about something alike."""
    told, subject = roots(passage), roots(claim.subject)
    if unbacked_date(claim.text, passage) or 2 * len(subject & told) < len(subject):
        return False
    if (scope := _SCOPE.search(claim.text)) and roots(scope[1]) and not roots(scope[1]) & told:
        return False
    other = parse(sentence.text)
    parsed_alike = claim.subject and (name_key(claim.subject), claim.attribute) == (
        name_key(other.subject),
        other.attribute,
    )
    # The grammar took both apart and found no conflict, as between "makes telescopes" and "makes microscopes".
    return not parsed_alike or bool(_DENIAL.search(f"{claim.text} {other.text}"))
