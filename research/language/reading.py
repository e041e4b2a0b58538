"""A passage as statements, each with the span that it rests on, and one sentence as a statement."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from kg.records import READABLE_KINDS, Excerpt, Reading, Statement, with_context
from kg.text.values import dates, values
from kg.text.words import digest, name_key, words
from research.language import entries, vocabulary
from research.language.context import Narrator, Standalone, context_label, document_name, theme, without_citation
from research.language.frames import Frame
from research.language.framing import frame
from research.language.meanings import EFFECTS, EXCLUSIVE_WORDS, OPPOSITE_VERBS
from research.language.periods import Validity, resolve_dates, validity
from research.language.proper_names import names
from research.language.sentences import sentence_spans
from research.language.vocabulary import AUXILIARIES, PREPOSITIONS, has_name, is_common, verb, without_negation

_LONGEST_SENTENCE = 1200
_LONGEST_JOINED = 450
_LONGEST_ENTRY = 200
_LONGEST_LEAD = 250
_SHORT_LEAD = 40
_IDLE_LEADS = ("for example", "for instance", "specifically", "that is")
_DANGLING = PREPOSITIONS | AUXILIARIES | {"be", "and", "or", "becomes"}
_WORD = re.compile(r"[^\W\d_]+")
_CODE = re.compile(r"`[^`]*`")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_SIGNPOST = re.compile(
    r"\(?(?:See|Cf\.|Refer to|Consider|Let['’]s|Let us|Suppose|Imagine|Click|Please|Thanks?|Many thanks)\b"
    r"|For (?:more|further) (?:details|information)|This (?:section|chapter|document (?:is|has been) placed)"
    r"|The following [^:]*$|(?:is|are|was|would|will|can|and|or|but|to|which|that|where|with|into|as|then|becomes) "
)
_INTRODUCING = re.compile(r"\b(?:follow(?:ing|s)|examples?|like so|below|here|such as|this|these)\b", re.I)
_NOTE_MARK = re.compile(r" ?\[(?:\d+(?:[,–-] ?\d+)*|citation needed|#[\w-]+)\]_?(?=[ .,;]|$)")

_BEGINNINGS = ("birth", "found")

_CORRECTION = re.compile(
    r"^(?:correction|corrected|erratum|corrigendum|clarification)\b|\b(?:an earlier|a previous) (?:version|report)\b"
    r"|\b(?:contrary to|correcting) (?:\w+ )?(?:earlier|previous|initial)\b|\bcorrected (?:to|figure)\b"
    r"|\b(?:was|has been|were) revised (?:down |up )?(?:to|from)\b"
    r"|\b(?:not|rather than|instead of)\b.{1,40}"
    r"\b(?:previously|earlier|first|initially|originally) (?:reported|stated)\b"
)
_CORRECTION_SIGN = re.compile("corr|errat|clarif|earlier|previous|initial|revised|reported|stated")
_HEDGE = re.compile(
    r"\b(?:may|might|could|[Pp]ossibly|[Pp]erhaps|[Pp]robably|[Rr]eportedly|[Aa]llegedly|[Aa]pparently|[Ss]upposedly"
    r"|rumou?r(?:ed|s)?|suggests?|suggested|seems?|appears? to|(?:is|are|was|were) (?:thought|believed|said|likely) to"
    r"|unconfirmed|hypothesi[sz]ed?|speculated?)\b"
)
_DIRECTED = EFFECTS | {verb for pair in OPPOSITE_VERBS for verb in pair}


def read(excerpt: Excerpt) -> list[Reading]:
    """One reading for each factual sentence, list item, table row or `Key: value` line, in order."""
    if excerpt.passage.kind not in READABLE_KINDS:
        return []
    found = [reading for line in _LINE.finditer(excerpt.passage.text) for reading in _line(excerpt, *line.span())]
    # A key that one passage repeats has many values, so they are no rivals. A repeated "3.10.8" is only a slip.
    keyed = (reading.statement for reading in found if entries.is_entry(reading.statement))
    uses = Counter(entry.topics for entry in keyed if not re.fullmatch(r"\d+(?:\.\d+){2,}", entry.attribute))
    found = [
        replace(reading, statement=replace(reading.statement, topics=()))
        if uses[reading.statement.topics] > 1
        else reading
        for reading in found
    ]
    return _marked(excerpt, found)


def _line(excerpt: Excerpt, start: int, end: int) -> Iterator[Reading]:
    kind, line = excerpt.passage.kind, excerpt.passage.text[start:end]
    pair = entries.key_and_value(line) if kind in ("fields", "list") else None
    statement = None
    if kind == "table":
        statement = entries.row(excerpt, line)
    elif pair and kind == "fields" and not excerpt.passage.section and not excerpt.passage.lead:
        statement = entries.field(excerpt, *pair)
    elif pair and len(pair[1]) <= _LONGEST_ENTRY:
        statement = entries.item(excerpt, *pair)
    elif kind == "prose":
        yield from _sentences(excerpt, start, end)
    else:
        yield from _item(excerpt, start, end)
    if statement:
        yield Reading(statement, start, end)


def _item(excerpt: Excerpt, start: int, end: int) -> Iterator[Reading]:
    """The readings of a list's item. Its context is the list's lead, even when the item is a whole sentence."""
    line = excerpt.passage.text[start:end]
    lead = excerpt.passage.lead.rstrip(":. ")
    section = context_label(excerpt, specific=True)
    context = _lead_context(excerpt, lead) or section
    found = frame(line) if not lead and line.endswith(".") else None
    worded = (_CODE if "example" in lead.lower() else _ADDRESS).sub("", line)
    if found and found.holder.anchored and has_name(found.opening):  # It could as well stand in a paragraph.
        yield from _sentences(excerpt, start, end)
    elif len(line) > _LONGEST_ENTRY:
        # A long lead introduces the item's first sentence only. A short one, such as "Drawbacks", names them all.
        yield from _sentences(excerpt, start, end, context, context if len(lead) <= _SHORT_LEAD else section)
    elif not line.endswith(("?", "？", ":")) and re.search(r"[^\W\d]{2}", worded):
        # The items of one list are cases or steps, however alike, so none is compared with another.
        statement = _statement(excerpt, Standalone(_tidy(line).rstrip(",;"), context))
        yield Reading(replace(statement, topics=()), start, end)


def _lead_context(excerpt: Excerpt, lead: str) -> str:
    if not lead or len(lead) > _LONGEST_LEAD or lead.lower() in _IDLE_LEADS:
        return ""
    told = Narrator(excerpt).tell(lead)
    named = told.own or told.text.startswith(document_name(excerpt))
    label = told.context or ("" if named else context_label(excerpt, specific=False))
    return with_context(label, told.text)


def _sentences(excerpt: Excerpt, start: int, end: int, context: str = "", later_context: str = "") -> Iterator[Reading]:
    narrator = Narrator(excerpt)
    previous: tuple[Standalone, int] | None = None
    for first, last in sentence_spans(excerpt.passage.text[start:end]):
        first, last = start + first, start + last
        sentence = _tidy(excerpt.passage.text[first:last])
        if not _is_factual(sentence):
            previous = None
            continue
        sentence = resolve_dates(sentence, excerpt.passage.date)
        standalone = narrator.tell(sentence.rstrip(": ") + "." if sentence.endswith(":") else sentence)
        if context:
            standalone, context = replace(standalone, context=context), later_context
        told, begins = standalone, first
        if standalone.needs_previous and previous and len(previous[0].text) + len(standalone.text) <= _LONGEST_JOINED:
            earlier, begins = previous
            told = Standalone(f"{earlier.text} {standalone.text}", earlier.context, earlier.own or standalone.own)
        yield Reading(_statement(excerpt, told, joined=told is not standalone), begins, last)
        previous = (told, begins)


def _statement(excerpt: Excerpt, standalone: Standalone, *, joined: bool = False) -> Statement:
    # A title that the sentence cites is no part of what it says: its words are no hedge, no date and no name.
    said = without_citation(standalone.text) if standalone.own else standalone.text
    statement = unparsed(said) if joined else parse(said)
    if not standalone.context and not standalone.own:
        return statement
    # What holds only within its document is compared only with that document's other versions.
    found = None if joined else frame(statement.text)
    shared = (statement.topics if found.holder.anchored else topics_of(found)) if found else ()
    topics = tuple(digest(standalone.context, name_key(found.subject), topic) for topic in shared) if found else ()
    return replace(
        statement,
        sentence=standalone.text,
        context=standalone.context,
        scope=standalone.context,
        subject=document_name(excerpt),
        topics=topics,
        entities=tuple(dict.fromkeys(filter(None, [excerpt.designation or theme(excerpt), *statement.entities]))),
    )


def _tidy(sentence: str) -> str:
    sentence = " ".join(_NOTE_MARK.sub("", sentence).split())
    wrapped = sentence.startswith("(") and sentence.endswith(")") and sentence.count("(") == 1
    return sentence[1:-1] if wrapped else sentence


def _is_factual(sentence: str) -> bool:
    if len(sentence) > _LONGEST_SENTENCE or sentence.rstrip("\"”')").endswith(("?", "？")) or _SIGNPOST.match(sentence):
        return False
    plain = _ADDRESS.sub("", sentence)
    if not plain.isascii() and len(_UNSPACED.findall(plain)) >= 5:
        return True
    words = _WORD.findall(_CODE.sub("code", plain))
    if (
        plain.count(" ") < 2
        or len(words) < 3 - bool(re.search(r"\d", plain))
        or sum(map(len, _WORD.findall(plain))) < 0.35 * len(plain)
    ):
        return False
    if sentence.endswith(":") and (len(words) < 10 or _INTRODUCING.search(" ".join(words[-6:]))):
        return False
    if words[-1] in _DANGLING and not sentence.endswith("."):
        return False
    if len(words) >= 9 or AUXILIARIES.intersection(words):
        return True
    ended = sentence.rstrip("\"”')").endswith((".", "!", "।"))
    if frame(sentence):
        return ended or len(words) >= 5
    # No verb was found: a fragment if it is English, but a sentence of another language is kept.
    english = sum(is_common(word) for word in words) >= len(words) / 2 or all(word[0].isupper() for word in words)
    verbal = len(words) >= 5 and any(form and form[1] != "ing" for form in map(verb, words[1:-1]))
    return ended and (verbal or not english)


def _marked(excerpt: Excerpt, readings: Sequence[Reading]) -> list[Reading]:
    """The readings of one passage, each with what that passage tells of who or what its subject is."""
    marks: dict[str, set[str]] = {}
    for said in (reading.statement for reading in readings):
        marks.setdefault(name_key(said.subject), set()).update(_of_statement(said))
    if title := excerpt.title:
        if qualified := re.fullmatch(r"(.+) \(([^()]+)\)", title):  # "Mercury (band)"
            marks.setdefault(name_key(qualified[1]), set()).add(f"kind={name_key(qualified[2])}")
        if not excerpt.designation and all(map(is_common, words(title))):  # Every firm has its own "Leadership".
            marks.setdefault(name_key(document_name(excerpt)), set()).add(f"site={_site(excerpt.uri)}")
    return [
        replace(one, marks=tuple(sorted(found)))
        if one.statement.topics and (found := marks.get(name_key(one.statement.subject)))
        else one
        for one in readings
    ]


def _of_statement(said: Statement) -> list[str]:
    """The marks that tell its subject from namesakes: the year it began, or its place ("Paris is a city in Texas")."""
    if said.attribute in _BEGINNINGS and not said.hedged:
        return [f"{said.attribute}={date.when[:4]}" for date in dates(said.value) if date.when[0] != "-"]
    found = frame(said.text) if said.attribute == "be" else None
    kind, place = (found.filling("object"), found.filling("place")) if found else (None, None)
    if not (kind and kind.indefinite and place and place.named):
        return []
    key = " ".join(place.words)
    return [f"place{vocabulary.place_level(key)}={key}"]


def _site(uri: str) -> str:
    """A page's host, or a file's folder. Folders that differ only in their figures are editions of one another."""
    address = urlsplit(uri)
    return (address.hostname or "").removeprefix("www.") or re.sub(r"\d+", "", address.path.rpartition("/")[0])


def parse(text: str) -> Statement:
    """The statement of a sentence that stands alone. One that cannot be taken apart is compared by its wording only."""
    text = " ".join(text.split())
    found = frame(text)
    if not found:
        outline = skeleton(text)
        return replace(unparsed(text), subject=outline, topics=("wording",) if outline else ())
    if not found.holder.anchored:
        return unparsed(text, found.valid)
    roles = found.single or {"object", "value"}
    return replace(
        unparsed(text, found.valid),
        subject=found.subject,
        attribute=found.attribute,
        value=", ".join(part.text for part in found.parts if part.role in roles),
        scope=", ".join(part.text for part in found.parts if part.role not in roles and part.text),
        topics=topics_of(found),
        changeable=_can_go_stale(found),
    )


def unparsed(text: str, valid: Validity | None = None) -> Statement:
    """All that can be said of a text without finding its subject. Such a statement is compared with none."""
    valid, lower = valid or validity(text), text.lower()
    return Statement(
        text,
        entities=tuple(names(text)),
        valid_from=valid.start,
        valid_to=valid.end,
        correction=bool(_CORRECTION_SIGN.search(lower) and _CORRECTION.search(lower)),
        hedged=bool(_HEDGE.search(text)),
    )


def _can_go_stale(found: Frame) -> bool:
    given = any(part.role in found.single for part in found.parts)
    return given and not found.valid.end and (found.planned or (found.changeable and found.holds_now))


def skeleton(text: str) -> str:
    """A sentence without its one number or date, if it has just one and is long enough to be about something."""
    found = values(text)
    if len(found) != 1 or len(text) > 200 or (text.isascii() and not names(text)):
        return ""
    return f"{text[: found[0].start]}…{text[found[0].end :]}" if len(text) - (found[0].end - found[0].start) > 8 else ""


def topics_of(found: Frame) -> tuple[str, ...]:
    """Keys that any two statements share if they could be the same or rivals. Names are left out: they have aliases."""
    if found.event:
        return (found.attribute, "plan") if found.clause.tense == "plan" else (found.attribute,)
    if any(part.role == "value" for part in found.parts):
        return (found.attribute,)
    words = {word for part in found.parts if not part.named and part.role != "manner" for word in part.words}
    words = {without_negation(word) for word in words - EXCLUSIVE_WORDS} - EXCLUSIVE_WORDS
    verb = "effect" if found.attribute.removeprefix("be ") in _DIRECTED else found.attribute
    return (f"{verb} {digest(*sorted(words))[:8]}",)
