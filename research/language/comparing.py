"""How two statements about one subject relate.

Retiring a true fact is the worst error. So two statements are rivals only when they agree in everything but one role,
and that role has one value; and rivals are `changes` only when the value is known to be one that changes.
"""

import re
from typing import Literal

from kg.names import name_key
from kg.records import Relation, Statement
from research.language import places
from research.language.attributes import EXCLUSIVE
from research.language.entities import is_personal
from research.language.entries import compare_entries, is_entry
from research.language.frames import Frame, frame
from research.language.phrases import Part, keys
from research.language.predicates import EFFECTS, OPPOSITE_VERBS
from research.language.statements import NEGATING_PREFIX, skeleton
from research.language.tokens import has_name
from research.language.values import Agreement, agreement, values
from research.language.vocabulary import CONJUNCTIONS, RELATIVES, is_plural

Match = Agreement | Literal["opposite", "succeeds", "missing"]
"""Beyond values: `opposite` words exclude each other, `succeeds` if a thing can pass from one to the other, and
`missing` is a role that only one statement fills."""

_RELATIVE_TIME = re.compile(
    r"\b(?:yesterday|tomorrow|ago|(?:last|this|next|that) (?:year|month|week|quarter|season|night)|"
    r"on (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?!,? \w*\d|,? [A-Z]))\b",
    re.IGNORECASE,
)
_PLACED = ("seat", "location")


def compare(a: Statement, b: Statement) -> Relation:
    """Symmetric and pure. Publication dates, valid times, trust and corrections are left to belief."""
    if a.text == b.text:
        return "same"
    if not a.subject or name_key(a.subject) != name_key(b.subject) or not set(a.topics) & set(b.topics):
        return "independent"
    if is_entry(a) or is_entry(b):
        return compare_entries(a, b)
    (a_context, a_text), (b_context, b_text) = sorted((_own_words(a), _own_words(b)))
    if a_context != b_context or _RELATIVE_TIME.search(f"{a_text} {b_text}"):
        return "independent"
    x, y = frame(a_text), frame(b_text)
    relation = _frames(x, y) if x and y else _wordings(a_text, b_text)
    if a.hedged != b.hedged and relation == "same":
        return "independent"
    return (
        "conflicts"
        if relation == "changes" and (a.hedged or b.hedged) and "ccording to" not in a.text + b.text
        else relation
    )


def _own_words(statement: Statement) -> tuple[str, str]:
    """The context that reading put before a sentence, and the sentence."""
    if statement.scope and statement.text.startswith(f"{statement.scope}: "):
        return statement.scope, statement.text[len(statement.scope) + 2 :]
    return "", statement.text


def _wordings(a: str, b: str) -> Relation:
    """Sentences that could not be taken apart, as in another language: alike but for one value, they are rivals."""
    if not skeleton(a) or skeleton(a) != skeleton(b):
        return "independent"
    x, y = values(a)[0], values(b)[0]
    match = agreement(x, y)
    return (
        "same" if match == "equal" else "conflicts" if match == "different" and hasattr(x, "amount") else "independent"
    )


def _frames(a: Frame, b: Frame) -> Relation:
    if not _comparable(a, b):
        return "independent"
    matches = _matches(a, b)
    agreed = all(match == "equal" for _, match in matches)
    planned = {a.clause.tense, b.clause.tense} >= {"plan"}
    if a.attribute != b.attribute and not (a.event and b.event):
        return _other_verb(a, b) if agreed else "independent"
    if a.polarity != b.polarity:
        return _denial(a, b, matches)
    if agreed:
        return "same" if _says_no_more(a, b) else "independent"
    if a.polarity != "yes":
        return "independent"
    if a.event and b.event:
        return _events(a, b, matches, planned)
    differing = [(role, match) for role, match in matches if match != "equal"]
    if len(differing) > 1 or not _same_time(a, b):
        return "independent"
    role, match = differing[0]
    if match in ("opposite", "succeeds"):
        return "changes" if match == "succeeds" and _is_named(a) and _holds_now(a) and _holds_now(b) else "conflicts"
    if match != "different" or role not in a.single & b.single:
        return "independent"
    return _rivals(a, b)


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


def _says_no_more(a: Frame, b: Frame) -> bool:
    """Whether statements whose parts agree also agree in tense and in their asides."""
    asides = [(keys(f.clause.asides), [token.text for token in f.clause.asides if token.value]) for f in (a, b)]
    if asides[0] != asides[1] or a.attribute != b.attribute or (a.clause.tense == "plan") != (b.clause.tense == "plan"):
        return False
    return bool(a.event) or not (a.changeable or b.changeable) or _same_time(a, b)


def _holds_now(found: Frame) -> bool:
    """Whether it tells how things stand at its own time: the time of writing, or one that it states."""
    timed = any(part.role == "time" for part in found.parts)
    return bool(found.valid.start or found.valid.end) or (found.clause.tense != "past" and not timed)


def _same_time(a: Frame, b: Frame) -> bool:
    """ "Was the mayor" and "is the mayor" are of different times, as are "will cost" and "costs"."""
    if (a.clause.tense == "plan") != (b.clause.tense == "plan"):
        return all(f.valid.start for f in (a, b) if f.clause.tense == "plan")
    return _holds_now(a) == _holds_now(b) or not (a.changeable or b.changeable)


def _is_named(found: Frame) -> bool:
    """ "Tickets cost $12" could be about any tickets. A lone word that opens the sentence may be a name."""
    return has_name(found.holder.tokens) or not is_plural(found.holder.tokens[-1].word)


def _rivals(a: Frame, b: Frame) -> Relation:
    if a.clause.tense == b.clause.tense == "plan":
        return "changes" if _is_named(a) else "conflicts"
    changeable = a.changeable or b.changeable or any(f.clause.fresh or f.clause.onset for f in (a, b))
    if _holds_now(a) and _holds_now(b):
        done = a.clause.tense == b.clause.tense == "perfect" and "value" not in a.single and not a.changeable
        return "changes" if changeable and _is_named(a) and not done and not _namesakes(a, b) else "conflicts"
    # Two past values of something that changes are both true, unless they are given for one period.
    dated = any(part.role in ("time", "place") and part.values for part in a.parts)
    return "independent" if changeable and "value" in a.single and not dated else "conflicts"


def _namesakes(a: Frame, b: Frame) -> bool:
    """Bob Smith may be Robert Smith, which is reason enough to retire neither."""
    x, y = (next((part for part in f.parts if part.role == "value" and part.named), None) for f in (a, b))
    return bool(
        x and y and x.words[-1:] == y.words[-1:] and is_personal(x.text) and is_personal(y.text) and not a.worded
    )


def _events(a: Frame, b: Frame, matches: list[tuple[str, Match]], planned: bool) -> Relation:
    assert a.event
    single = a.single & b.single
    rival = [role for role, match in matches if match == "different" and role in single]
    narrowing = [
        role
        for role, match in matches
        if match not in ("equal", "compatible")
        and role not in rival
        and (role in ("aspect", "object") or not (a.event.unique or (match == "missing" and role in single | {"by"})))
    ]
    if not rival or narrowing or (len(rival) > 1 and not a.event.unique):
        return "independent"
    if a.attribute == "acquire" and rival == ["by"] and ("time", "equal") not in matches:
        return "independent"  # It may have been sold twice.
    return "changes" if planned else "conflicts"


def _other_verb(a: Frame, b: Frame) -> Relation:
    """Statements alike but for their verb: "raises" against "lowers", or "lowers" against "has no effect on"."""
    verbs = frozenset(f.attribute.removeprefix("be ") for f in (a, b))
    if a.attribute.startswith("be ") != b.attribute.startswith("be ") or not _same_time(a, b):
        return "independent"
    if a.polarity == b.polarity == "yes" and verbs in OPPOSITE_VERBS:
        if a.clause.tense == "past" and not verbs <= EFFECTS and not any(part.role == "time" for part in a.parts):
            return "independent"
        return "changes" if a.changeable or b.changeable and _holds_now(a) and _holds_now(b) else "conflicts"
    none, some = (a, b) if a.polarity == "no" else (b, a)
    effectless = none.attribute == "affect" and none.polarity == "no" and some.polarity == "yes" and verbs <= EFFECTS
    return "conflicts" if effectless else "independent"


def _denial(a: Frame, b: Frame, matches: list[tuple[str, Match]]) -> Relation:
    """One statement affirms what the other denies. "Does not lower" also denies "significantly lowers"."""
    yes, no = (a, b) if a.polarity == "yes" else (b, a)
    denied = {part.role for part in no.parts}
    details = {"manner", "by", *(yes.single if yes.event else ())} - denied
    if yes.polarity != "yes" or any(match != "equal" and role not in details for role, match in matches):
        return "independent"
    if no.polarity == "ceased":
        return "changes" if _holds_now(yes) else "independent"
    if yes.event and no.clause.tense == "perfect" or (yes.clause.tense == "plan") != (no.clause.tense == "plan"):
        return "independent"
    if not _same_time(a, b):
        return "independent"
    changeable = any(f.changeable or f.clause.fresh or f.clause.tense == "plan" for f in (a, b))
    return "changes" if changeable and _is_named(a) and _holds_now(a) and _holds_now(b) else "conflicts"


def _matches(a: Frame, b: Frame) -> list[tuple[str, Match]]:
    """For each part of either statement, its role and how it matches the other's."""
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
    # Word order is free in "risk of stroke" and "stroke risk", but not where a clause is involved.
    ordered = len(x.words) > 4 or bool(RELATIVES.intersection(x.words)) or (x.named and not CONJUNCTIONS & set(x.words))
    alike = x.words == y.words or (not ordered and sorted(x.words) == sorted(y.words))
    if alike and len(x.values) == len(y.values):
        agreements = [agreement(p, q) for p, q in zip(x.values, y.values, strict=True)]
        if agreements.count("different") > 1 or "unrelated" in agreements:
            return "unrelated"
        return "different" if "different" in agreements else "compatible" if "compatible" in agreements else "equal"
    if x.values or y.values:
        return "unrelated"
    only_x, only_y = set(x.words) - set(y.words), set(y.words) - set(x.words)
    if x.named and y.named and (x.role == "value" or a.event):
        return _names(x, y, placed=x.role == "place" or a.attribute in _PLACED)
    if x.role == "value" and a.worded and b.worded and max(len(x.words), len(y.words)) <= 3:
        return "different" if only_x and only_y else "compatible"
    predicative = x.role == "manner" or (x.role == "object" and a.attribute in ("be", "associate", "have"))
    if predicative and len(only_x) == len(only_y) == 1:
        (p,), (q,) = only_x, only_y
        if (changeable := EXCLUSIVE.get(frozenset((p, q)))) is not None:
            return "succeeds" if changeable and len(x.words) <= 2 else "opposite"
        if NEGATING_PREFIX.sub("", p) == q or NEGATING_PREFIX.sub("", q) == p:
            return "opposite"
    return "unrelated"


def _names(x: Part, y: Part, *, placed: bool) -> Match:
    short, long = sorted((x.words, y.words), key=lambda words: (len(words), len("".join(words)), words))
    if any(word[0].isdigit() for word in short):
        return (
            "compatible"
            if len(short) == len(long) == 1 and long[0].startswith(f"{short[0]}.") and placed
            else ("compatible" if set(short) <= set(long) else "different")
        )
    initials = "".join(word[0] for word in long if word not in ("of", "the"))
    abbreviated = all(any(full == word or (len(word) == 1 and full[0] == word) for full in long) for word in short)
    if abbreviated or "".join(short) in (initials, "".join(long)):
        return "compatible"
    if placed:
        levels = [places.level(name_key(places.SPELLINGS.get(" ".join(p.words), p.text.split(",")[0]))) for p in (x, y)]
        levels = [min(level, places.level(" ".join(p.words))) for level, p in zip(levels, (x, y), strict=True)]
        if levels[0] != levels[1] or name_key(x.text.split(",")[0]) == name_key(y.text.split(",")[0]):
            return "compatible"
    return "different"
