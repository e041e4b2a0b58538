"""From the parts of a research question to the narrow questions that answer them."""

import re
from collections.abc import Sequence

from kg.text.words import keywords
from kg.trail import EARLIER_VALUE
from research.language import questions
from research.language import vocabulary as v
from research.language.proper_names import names

_TIME_TAIL = re.compile(
    r",? (?:over (?:time|the \w+(?: \w+)?)|since .*|so far|through the years|to date|in the past)$", re.IGNORECASE
)
_NOW = re.compile(r" (?:today|now|nowadays|currently|at present)\b", re.IGNORECASE)
_HOW_CHANGED = re.compile(
    r"how (?P<auxiliary>has|have|did) (?P<subject>.+?) (?:chang|evol|mov|develop|grow|shift|var)\w*\b", re.IGNORECASE
)
_HAS_HELD = re.compile(r"(?P<asks>who|what|which \w+) ha(?:s|ve) (?P<verb>[a-z]+) (?P<rest>.+)", re.IGNORECASE)
_BOTH = re.compile(
    r"(?P<head>(?:.* )?)(?P<one>the (?:\S+ ){1,4})and (?P<other>the (?:\S+ ){0,3}?\S+)"
    r"(?P<tail> (?:of|on|for|in|at) .*|)"
)
_OWNS_BOTH = re.compile(r"(?P<head>.*['’]s? )(?P<one>(?:\S+ ){1,3})and (?P<other>(?:\S+ ){0,2}\S+)(?P<tail>)")
_PRONOUN = re.compile(r"\b(?:it|they|them)\b|(?P<owner>\b(?:its|their)\b)")
_ASKS_PURPOSE = re.compile(r"^why\b|\b(?:for|on|of|with)\?$", re.IGNORECASE)
_BROAD = re.compile(
    r"(?:why|how (?:do|does|did|is|are|was|were|can|could|should|would|to)(?! I\b)"
    r"|what (?:are|were|(?:kind|type|sort)s|\w+s (?:can|have|were|are))|(?:are|is) there|do we know"
    r"|explain|describe|compare|summari[sz]e|tell|give)\b",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    r"the (?P<noun>(?:[a-z]+ ){1,2})(?P<clause>(?:which|that|who|(?:in|of|from) which|where) .+|(?:known|named) .+)$"
)
_ROLE = re.compile(r"the (?P<noun>[a-z]+) of (?=[A-Z])")
_LONGEST = 30
"""Words. A longer question wants an account."""


def of_first(clause: str) -> tuple[str, ...]:
    """The slots of a question's first part. There are none if it wants an account."""
    asked = questions.core(clause)
    plain = _TIME_TAIL.sub("", asked.rstrip("?. "))
    if changed := _HOW_CHANGED.match(asked):
        if names(subject := changed["subject"]) == [subject] or subject.istitle():  # A name has no one value.
            aspects = re.split(r",? and |, ", asked.rstrip("?").rpartition(" in ")[2]) if " in " in asked else []
            return tuple(f"What is {subject}'s {one}?" for one in aspects if one.islower())
        several = changed["auxiliary"].lower() == "have"
        return tuple(f"What is {one}?" for one in (_each(changed["subject"]) if several else [changed["subject"]]))
    if (held := _HAS_HELD.fullmatch(plain)) and (form := v.verb(held["verb"])) and form[1] == "past":
        return tuple(f"{held['asks']} {_present(form[0])} {rest}?" for rest in _each(held["rest"]))
    return () if _is_broad(clause) else (clause,)


def asks_who_has_held(clause: str) -> bool:
    """ "Who has chaired the board?" asks for a run of values."""
    held = _HAS_HELD.fullmatch(clause.rstrip("?. "))
    return bool(held and (form := v.verb(held["verb"])) and form[1] == "past" and _TIME_TAIL.search(held["rest"]))


def of_follow_up(clause: str, first: str, earlier: Sequence[str], topic: str, has_own_topic: bool) -> tuple[str, ...]:
    """A later part may ask again for the slots before it, or lean on the first part for its subject."""
    plain = _NOW.sub("", clause)
    points_back = not has_own_topic or re.search(r"\b(?:those|these|that) \w+\?$", plain)
    asks_the_same = not _ASKS_PURPOSE.search(plain) and (not _asks_who(plain) or any(map(_asks_who, earlier[:1])))
    if earlier and points_back and asks_the_same:
        return tuple(earlier)
    if _is_broad(plain):
        return ()
    subject = _subject(first, owns=bool((pronoun := _PRONOUN.search(plain)) and pronoun["owner"]))
    if subject and pronoun:
        return (_PRONOUN.sub(lambda found: subject + "'s" * bool(found["owner"]), plain, count=1),)
    if names(plain) or set(keywords(plain)) & set(keywords(topic)):
        return (plain,)
    if questions.slot(plain).shape in ("text", "yes_no"):  # Alone it asks nothing, and no short value would answer.
        return ()
    scene = first.partition(questions.core(first))[0]
    return (f"{scene}{f'This is about {topic}. ' * (not scene or ' ' in topic)}{plain}",)


def hops(question: str) -> tuple[str, ...]:
    """For a question about something that it only describes: one that finds the thing, and then one about it."""
    plain = question.rstrip("?. ")
    if (found := _RELATIVE.search(plain)) and len(plain[: found.start()].split()) > 1 and names(found["clause"]):
        opening, _, rest = found["clause"].partition(" ")
        inner = f"Which {found['noun']}{rest}?" if opening in ("which", "that", "who") else f"What is {found[0]}?"
        return inner, f"{plain[: found.start()]}{EARLIER_VALUE}?"
    for role in _ROLE.finditer(plain):
        name = next(iter(names(plain[role.end() :])), "")
        before, after = plain[: role.start()], plain[role.end() + len(name) :]
        if name and plain.startswith(name, role.end()) and keywords(before) and keywords(after) and after.islower():
            return f"Who or what is {role[0]}{name}?", f"{before}{EARLIER_VALUE}{after}?"
    return ()


def _asks_who(question: str) -> bool:
    return question.lower().startswith("who")


def _is_broad(clause: str) -> bool:
    asked = questions.core(clause)
    if len(clause.split()) > _LONGEST or _BROAD.match(asked):
        return True
    made = questions.slot(clause)
    return made.shape == "text" and not re.search(r"\b(?:what|which|where|how \w+ I)\b", asked, re.IGNORECASE)


def _each(phrase: str) -> list[str]:
    """ "the chair and the treasurer of X" is two things."""
    if both := _BOTH.fullmatch(phrase) or _OWNS_BOTH.fullmatch(phrase):
        return [f"{both['head']}{both[part].strip()}{both['tail']}" for part in ("one", "other")]
    return [phrase]


def _subject(first: str, *, owns: bool) -> str:
    """What "it" stands for: what changed or its owner, or else the first part's longest name."""
    changed = _HOW_CHANGED.match(questions.core(first))
    if changed and names(owner := changed["subject"].partition(" of ")[2]):
        return owner
    if changed and not owns:
        return changed["subject"]
    return max(names(questions.core(first)), key=len, default="")


def _present(lemma: str) -> str:
    from lemminflect import getInflection

    return str(getInflection(lemma, "VBZ")[0])
