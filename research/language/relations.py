"""How two statements about one subject relate.

Retiring a true fact is the worst error. So two statements are rivals only when they agree in everything but one role,
and that role has one value; and rivals are `changes` only when the value is known to be one that changes.
"""

import re
from difflib import SequenceMatcher
from typing import Literal

from kg.records import Relation, Statement
from kg.text.dates import clearly_before
from kg.text.values import Agreement, Date, Quantity, agreement, values
from kg.text.words import name_key
from research.language import vocabulary
from research.language.context import short_title, without_citation
from research.language.entries import compare_entries, is_entry
from research.language.frames import Frame, Part, keys
from research.language.framing import frame
from research.language.meanings import EFFECTS, EXCLUSIVE, NEAR_VERBS, OPPOSITE_VERBS, Event
from research.language.proper_names import is_personal
from research.language.reading import skeleton
from research.language.vocabulary import RELATIVES, has_name, is_plural, without_negation

_SIMILAR_SPELLING = 0.75
_RELATIVE_TIME = re.compile(
    r"\b(?:yesterday|tomorrow|ago|(?:last|this|next|that) (?:year|month|week|quarter|season|night)|"
    r"on (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?!,? \w*\d|,? [A-Z]))\b",
    re.IGNORECASE,
)

Match = Agreement | Literal["opposite", "succeeds", "missing"]
"""Beyond values: `opposite` words exclude each other, `succeeds` if a thing can pass from one to the other, and
`missing` is a role that only one statement fills."""

PLACED = ("seat", "location", "address", "venue")


def compare(a: Statement, b: Statement) -> Relation:
    """How two statements relate.

    It is symmetric and pure. Dates, trust and corrections are weighed later, in `kg.belief`.
    """
    if a.text == b.text:
        return "same"
    if not a.subject or name_key(a.subject) != name_key(b.subject) or not set(a.topics) & set(b.topics):
        return "independent"
    if is_entry(a) or is_entry(b):
        return compare_entries(a, b)
    a_text, b_text = sorted((_own_words(a), _own_words(b)))
    if a.context != b.context or _RELATIVE_TIME.search(f"{a_text} {b_text}"):
        return "independent"
    x, y = frame(a_text), frame(b_text)
    relation = _frames(x, y) if x and y else _wordings(a_text, b_text)
    return "independent" if relation == "same" and a.hedged != b.hedged else relation


def _own_words(statement: Statement) -> str:
    """Its sentence, without the title and authors by which that cites its own document."""
    cites_itself = f"“{short_title(statement.subject)}" in statement.sentence
    return without_citation(statement.sentence) if cites_itself else statement.sentence


def _wordings(a: str, b: str) -> Relation:
    """Sentences that could not be taken apart, as in another language: alike but for one number, they are rivals."""
    if not skeleton(a) or skeleton(a) != skeleton(b):
        return "independent"
    x, y = values(a)[0], values(b)[0]
    match = agreement(x, y)
    if match == "equal":
        return "same"
    return "conflicts" if match == "different" and isinstance(x, Quantity) else "independent"


def _frames(a: Frame, b: Frame) -> Relation:
    if not _comparable(a, b):
        return "independent"
    matches = match_parts(a, b)
    differing: list[tuple[str, Match]] = [(role, match) for role, match in matches if match != "equal"]
    if a.attribute != b.attribute and not (a.event and b.event):
        if not differing and a.polarity == b.polarity and frozenset((a.attribute, b.attribute)) in NEAR_VERBS:
            return _agreeing(a, b)
        return "independent" if any(role != "by" for role, _ in differing) else _other_verb(a, b)
    if a.polarity != b.polarity:
        return _denial(a, b, differing)
    if not differing:
        return _agreeing(a, b)
    if a.polarity != "yes":
        return "independent"
    if a.event and b.event:
        return _events(a, b, a.event, matches)
    if len(differing) > 1 or not _same_time(a, b):
        return "independent"
    role, match = differing[0]
    if match in ("opposite", "succeeds"):
        return "changes" if match == "succeeds" and _is_named(a) and a.holds_now and b.holds_now else "conflicts"
    return _rivals(a, b) if match == "different" and role in a.single & b.single else "independent"


def _comparable(a: Frame, b: Frame) -> bool:
    if name_key(a.subject) != name_key(b.subject) or a.clause.modal != b.clause.modal or a.clause.modal == "may":
        return False
    if a.manner and b.manner and a.manner != b.manner:
        return False
    if a.holder.kind != b.holder.kind:  # "The film Dune" is not "the novel Dune", nor "some X" all of them.
        quantified = any(kind.split(" ")[0] != kind for kind in (a.holder.kind, b.holder.kind))
        if (a.holder.kind and b.holder.kind) or quantified:
            return is_personal(a.subject) and not quantified
    elif a.holder.kind.startswith(("some ", "many ", "several ", "another ")):
        return False
    if a.event and b.event and a.attribute != b.attribute:
        return "happen" in (a.attribute, b.attribute) and a.clause.tense == b.clause.tense == "plan"
    return True


def _agreeing(a: Frame, b: Frame) -> Relation:
    """Statements whose parts agree are the same if their tenses and their asides do too."""
    if (
        a.clause.onset
        and b.clause.onset
        and (clearly_before(a.valid.start, b.valid.start) or clearly_before(b.valid.start, a.valid.start))
    ):
        elected = any(f.clause.verb_token and f.clause.verb_token.word == "elected" for f in (a, b))
        return "independent" if elected else "conflicts"
    asides = [(keys(f.clause.asides), [token.text for token in f.clause.asides if token.value]) for f in (a, b)]
    if asides[0] != asides[1] or (a.event and a.attribute != b.attribute) or a.planned != b.planned:
        return "independent"
    return "same" if a.event or _same_time(a, b) else "independent"


def _same_time(a: Frame, b: Frame) -> bool:
    """Whether two frames tell of the same time.

    The past and the present of something that changes differ, as do its present and its future.
    """
    if a.planned != b.planned:
        return all(f.valid.start for f in (a, b) if f.planned)
    return a.holds_now == b.holds_now or not (a.changeable or b.changeable)


def _is_named(found: Frame) -> bool:
    """Whether it is about something in particular, as "Tickets cost $12" is not. A lone first word may be a name."""
    placed = any(part.role != "value" and not part.text.islower() and not part.values for part in found.parts)
    return (
        placed or has_name(found.holder.tokens) or not any(is_plural(token.word) for token in found.holder.tokens[-1:])
    )


def _rivals(a: Frame, b: Frame) -> Relation:
    if a.planned and b.planned:
        return "changes" if _is_named(a) else "conflicts"
    known = (a.changeable or b.changeable) and "locate" not in (a.manner, b.manner)
    changeable = known or any(f.clause.fresh or f.clause.onset for f in (a, b))
    if a.holds_now and b.holds_now:
        return "changes" if changeable and _is_named(a) and _is_named(b) and not _namesakes(a, b) else "conflicts"
    # Two past values of something that changes are both true, unless they are given for one period.
    dated = any(part.role in ("time", "place") and part.values for part in a.parts + b.parts)
    return "independent" if changeable and a.filling("value") and not dated else "conflicts"


def _namesakes(a: Frame, b: Frame) -> bool:
    """Whether two values may be one name: Bob Smith and Robert Smith, or Munich and München."""
    x, y = a.filling("value"), b.filling("value")
    if not x or not y or not x.named or a.worded or any(map(str.isdigit, x.text + y.text)):
        return False
    family = a.attribute not in PLACED and x.words[-1:] == y.words[-1:] and is_personal(x.text) and is_personal(y.text)
    return family or SequenceMatcher(None, " ".join(x.words), " ".join(y.words)).ratio() >= _SIMILAR_SPELLING


def _events(a: Frame, b: Frame, event: Event, matches: list[tuple[str, Match]]) -> Relation:
    single = a.single & b.single
    rival = [role for role, match in matches if match == "different" and role in single]
    for role, match in matches:
        # A detail that only one gives is no obstacle. But a release in Japan is another event than one in Europe.
        detail = event.unique or (match in ("missing", "compatible") and (role in single or role == "by"))
        if match != "equal" and role not in rival and (role in ("aspect", "object") or not detail):
            return "independent"
    if not rival or (len(rival) > 1 and not event.unique):
        return "independent"
    if a.attribute == "acquire" and rival == ["by"] and ("time", "equal") not in matches:
        return "independent"  # It may have been sold twice.
    if a.planned != b.planned:  # A road that closed in 2015 may be due to close again in 2026.
        done, due = (_year(f) for f in sorted((a, b), key=lambda f: f.planned))
        return "independent" if done and done < due else "changes"
    return "changes" if a.planned else "conflicts"


def _year(found: Frame) -> str:
    time = found.filling("time")
    return date.when[:4] if time and isinstance(date := time.values[0], Date) else ""


def _other_verb(a: Frame, b: Frame) -> Relation:
    """Statements alike but for their verb: "raises" against "lowers", or "lowers" against "has no effect on"."""
    verbs = frozenset(f.attribute.removeprefix("be ") for f in (a, b))
    if a.attribute.startswith("be ") != b.attribute.startswith("be ") or not _same_time(a, b):
        return "independent"
    if a.polarity == b.polarity == "yes" and verbs in OPPOSITE_VERBS:
        if not (verbs <= EFFECTS or a.filling("time") or a.clause.tense == b.clause.tense == "present"):
            return "independent"  # A price that rose may also have fallen.
        return "changes" if (a.changeable or b.changeable) and a.holds_now and b.holds_now else "conflicts"
    none, some = (a, b) if a.polarity == "no" else (b, a)
    effectless = none.attribute == "affect" and none.polarity == "no" and some.polarity == "yes" and verbs <= EFFECTS
    return "conflicts" if effectless else "independent"


def _denial(a: Frame, b: Frame, differing: list[tuple[str, Match]]) -> Relation:
    """The relation of two statements of which one is negated. "Does not lower" also denies "significantly lowers"."""
    yes, no = (a, b) if a.polarity == "yes" else (b, a)
    details = {"manner", "by", *(yes.single if yes.event else ())} - {part.role for part in no.parts}
    if yes.polarity != "yes" or any(role not in details for role, _ in differing):
        return "independent"
    if no.polarity == "ceased":
        return "independent" if not yes.holds_now else "changes" if _is_named(yes) else "conflicts"
    if no.clause.tense == "perfect" and yes.event:
        return "independent"  # What had not yet happened may have happened since.
    if yes.planned != no.planned or not _same_time(a, b):
        return "independent"
    changeable = any(f.changeable or f.clause.fresh or f.planned for f in (a, b))
    return "changes" if changeable and _is_named(yes) and a.holds_now and b.holds_now else "conflicts"


def match_parts(a: Frame, b: Frame) -> list[tuple[str, Match]]:
    """For each part of either frame, its role and how it matches the other's."""
    found: list[tuple[str, Match]] = []
    for role in sorted({part.role for part in a.parts + b.parts}):
        xs, ys = ([part for part in f.parts if part.role == role] for f in (a, b))
        for x in list(xs):
            if twin := next((y for y in ys if _match(x, y, a, b) == "equal"), None):
                xs.remove(x)
                ys.remove(twin)
                found.append((role, "equal"))
        if len(xs) == len(ys) == 1:
            found.append((role, _match(xs[0], ys[0], a, b)))
        elif xs or ys:
            found.append((role, "unrelated" if xs and ys else "missing"))
    return found


def _match(x: Part, y: Part, a: Frame, b: Frame) -> Match:
    # Word order is free in "risk of stroke" and "stroke risk", but not in a name or a clause.
    ordered = len(x.words) > 5 or x.named or y.named or bool(RELATIVES.intersection(x.words))
    if (x.words == y.words or (not ordered and sorted(x.words) == sorted(y.words))) and len(x.values) == len(y.values):
        agreements = [agreement(p, q) for p, q in zip(x.values, y.values, strict=True)]
        if agreements.count("different") > 1 or "unrelated" in agreements:
            return "unrelated"
        return "different" if "different" in agreements else "compatible" if "compatible" in agreements else "equal"
    if x.values or y.values:
        return "unrelated"
    if x.named and y.named and (x.role == "value" or a.event):
        return _names(x, y, placed=x.role == "place" or a.attribute in PLACED)
    only_x, only_y = set(x.words) - set(y.words), set(y.words) - set(x.words)
    if x.role == "value" and a.worded and b.worded and max(len(x.words), len(y.words)) <= 3:
        return "different" if only_x and only_y else "compatible"
    if len(only_x) != 1 or len(only_y) != 1:
        return "unrelated"
    (p,), (q,) = only_x, only_y
    if x.role == "object" and a.attribute == "require" and x.named and p[0].isdigit() and q[0].isdigit():
        return "succeeds"  # A program supports many versions of another, and requires one.
    if x.role == "manner" or (x.role == "object" and a.attribute in ("be", "associate", "have")):
        if (changeable := EXCLUSIVE.get(frozenset((p, q)))) is not None:
            return "succeeds" if changeable and len(x.words) <= 2 else "opposite"
        if without_negation(p) == q or without_negation(q) == p:
            return "opposite"
    return "unrelated"


def _names(x: Part, y: Part, *, placed: bool) -> Match:
    """How two names match. A name that shortens the other, or a place that may hold the other, is no rival."""
    short, long = sorted((x.words, y.words), key=lambda words: (len(words), len("".join(words)), words))
    if len(long) == 1 and long[0].startswith(f"{short[0]}."):
        return "compatible"  # Version 3.2 may be 3.2.1.
    initials = "".join(word[0] for word in long if word not in ("of", "the"))
    abbreviated = all(any(word in (full, full[0] * word.isalpha()) for full in long) for word in short)
    if abbreviated or "".join(short) in (initials, "".join(long)):
        return "compatible"
    if placed:
        p, q = (vocabulary.SPELLINGS.get(key, key) for key in (name_key(part.text.split(",")[0]) for part in (x, y)))
        if p == q or vocabulary.place_level(p) != vocabulary.place_level(q):
            return "compatible"
    return "different"
