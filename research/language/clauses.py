"""The main clause of an English sentence: its subject, its verb and the phrases around them."""

import re
from dataclasses import dataclass, field
from typing import Literal

from research.language import vocabulary as v
from research.language.predicates import EVENTS, KNOWN_VERBS, MEANINGS
from research.language.tokens import Token, Tokens, position, tokenise, wording

Polarity = Literal["yes", "no", "ceased"]


@dataclass(frozen=True, slots=True)
class Phrase:
    preposition: str
    """Empty for an object or a complement."""
    tokens: Tokens


@dataclass(slots=True)
class Clause:
    subject: Tokens = ()
    verb: str = ""
    """The lemma of the main verb."""
    passive: bool = False
    tense: Literal["present", "perfect", "past", "plan"] = "present"
    modal: str = ""
    polarity: Polarity = "yes"
    phrases: list[Phrase] = field(default_factory=list)
    adverbs: list[str] = field(default_factory=list)
    asides: list[Token] = field(default_factory=list)
    """Words that add to the claim without narrowing it: an apposition, a second clause, who reported it."""
    fresh: bool = False
    """A word such as "now" shows that the matter is one that changes."""
    onset: bool = False
    """It tells of the moment at which a state began, as "became" does."""

    def begin(self) -> None:
        self.onset = True
        self.tense = "plan" if self.tense == "plan" else "present"

    def phrase(self, *prepositions: str) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.preposition in prepositions), None)


_LONGEST = 120
_FRESH = v.word_set("now currently presently today nowadays still recently")
_IDLE = v.word_set("also already just officially formally originally first actually indeed successfully finally again")
_NEGATIONS = v.word_set("not never")
_PLANNING = v.word_set("schedule plan expect due set slate intend aim go project forecast")
_STOPPING = v.word_set("stop cease quit discontinue")
_DOUBTING = v.word_set("appear seem think believe say rumour rumor")
_TRANSPARENT = v.word_set("continue show find know prove estimate")
_BOUNDARIES = v.RELATIVES | v.SUBORDINATORS | v.CONJUNCTIONS | {",", ";", ":", "("}
_BEFORE_NOUN = v.DETERMINERS | v.PREPOSITIONS | {"'s", "and", "or"}
_SAME_FORM_PAST = v.word_set("cost set put cut hit shut split spread quit read broadcast")
_LABEL = re.compile(r"(?:correction|update|erratum|clarification|note|breaking|corrected)$")
_REPORTING = v.word_set(
    "say report announce confirm state find show conclude demonstrate suggest indicate reveal estimate claim"
)
_ASIDE_OPENERS = v.word_set("which who whose where not up down according but although while whereas a an after and")


def main_clause(text: str) -> Clause | None:
    """None for a fragment, for another language, and for a sentence too tangled to take apart."""
    tokens = tokenise(text)
    return _clause(tokens) if len(tokens) <= _LONGEST else None


def finite_verb(tokens: Tokens) -> int | None:
    """Where the verb of the first subject stands."""
    skip = 0
    for n in range(1, len(tokens)):
        word = tokens[n].word
        if word in v.RELATIVES:
            skip += 1
        elif _may_be_finite(tokens, n) and not _yields_to_later_verb(tokens, n):
            if not skip:
                return n
            skip -= not (word in v.AUXILIARIES and n + 1 < len(tokens) and _may_be_finite(tokens, n + 1))
    return None


def _clause(tokens: Tokens) -> Clause | None:
    clause = Clause()
    while tokens and tokens[-1].word in (".", "!", ";"):
        tokens = tokens[:-1]
    if len(tokens) > 2 and tokens[1].word in (":", "-", "–", "—") and _LABEL.match(tokens[0].text.lower()):
        tokens = tokens[2:]
    tokens, fronted = _without_fronted(_without_brackets(tokens, clause), clause)
    tokens = _without_apposition(tokens, clause)
    at = finite_verb(tokens)
    if at is None:
        return None
    while at > 1 and _is_verb_modifier(tokens[at - 1].word):
        at -= 1
    clause.subject = tokens[:at]
    rest = tokens[_read_verb(tokens, at, clause) :]
    if clause.verb in _REPORTING and rest and clause.polarity == "yes":
        reported = rest[rest[0].word == "that" :]
        if (reported != rest or clause.verb in ("say", "confirm")) and (inner := _clause(reported)):
            inner.asides += [*fronted, *clause.subject]
            inner.modal = inner.modal or ("may" if clause.verb == "suggest" else "")
            return inner
    rest = _read_meaning(_without_tail(rest, clause), clause)
    clause.phrases = _phrases(rest, clause) + _phrases(fronted, clause)
    return clause


def _read_meaning(rest: Tokens, clause: Clause) -> Tokens:
    """Gives the verb its standard name, taking in the words that belong to it: "came out", "has no effect on"."""
    if wording(rest[:1]) == "no" and clause.polarity == "yes":
        clause.polarity, rest = "no", rest[1:]
    content = [n for n, token in enumerate(rest[:6]) if token.word not in v.ARTICLES | {"any"}]
    for size in range(len(content), -1, -1):
        words = [clause.verb, *(v.stem(rest[n].word) or "?" for n in content[:size])]
        as_passive = MEANINGS.get(" ".join(["be", *words])) if clause.passive else None
        if meant := as_passive or MEANINGS.get(" ".join(words)):
            clause.verb, note = meant
            # "Was started" stays passive, and "is based in" becomes a verb of its own.
            clause.passive &= not as_passive or clause.verb in EVENTS
            if note == "plan":
                clause.tense = "plan"
            elif note:
                clause.begin()
                clause.polarity = "ceased" if note == "ceased" and clause.polarity == "yes" else clause.polarity
            return rest[content[size - 1] + 1 :] if size else rest
    return rest


def _without_brackets(tokens: Tokens, clause: Clause) -> Tokens:
    """Brackets after a name tell it from its namesakes, so they stay. Others are asides."""
    start = position(tokens, ("(",))
    end = position(tokens, (")",), start) if start else None
    if not start or not end:
        return tokens
    inside, rest = tokens[start + 1 : end], _without_brackets(tokens[end:], clause)[1:]
    restated = all(token.value or token.kind == "mark" or token.text.isupper() for token in inside)
    if restated or len(inside) > 4:
        clause.asides += inside
        return tokens[:start] + rest
    return tokens[:start] + tuple(Token(t.text, "name", t.start, t.end) for t in inside if t.kind != "mark") + rest


def _without_fronted(tokens: Tokens, clause: Clause) -> tuple[Tokens, Tokens]:
    """Parts "In older adults," from the clause that follows."""
    first = tokens[0].word if tokens else ""
    if first in _FRESH | _IDLE:
        clause.fresh |= first in _FRESH
        return _without_fronted(tokens[1 + (wording(tokens[1:2]) == ",") :], clause)
    form = v.verb(first)
    aside = first in ("according", "contrary", "following") or bool(form and form[1] == "past")
    if not (aside or first in v.PREPOSITIONS or first in v.SUBORDINATORS or first == "effective" or v.is_adverb(first)):
        return tokens, ()
    comma = position(tokens, (",",))
    date = next((n for n, token in enumerate(tokens[:5]) if token.kind == "date"), None)
    if date is not None and (comma is None or finite_verb(tokens[date + 1 : comma])):
        end = date + (3 if wording(tokens[date + 1 : date + 2]) in ("to", "until", "and", "–") else 1)
        return tokens[end:], tokens[:end]
    if comma is None or (aside and position(tokens[:comma], v.AUXILIARIES)):
        return tokens, ()
    rest, more = _without_fronted(tokens[comma + 1 :], clause)
    if aside:
        clause.asides += tokens[:comma]
        return rest, more
    return rest, tokens[:comma] + more


def _without_apposition(tokens: Tokens, clause: Clause) -> Tokens:
    start = position(tokens, (",",))
    if not start or finite_verb(tokens[:start]):
        return tokens
    end: int | None = start
    while end and (end := position(tokens, (",",), end + 1)):
        rest = tokens[:start] + tokens[end + 1 :]
        if end + 1 < len(tokens) and (_may_be_finite(rest, start) or _is_verb_modifier(rest[start].word)):
            if all(token.kind == "name" for token in (*tokens[:start], *tokens[start + 1 : end])):
                return tokens[:end] + tokens[end + 1 :]  # "Paris, Texas," is one name.
            clause.asides += tokens[start + 1 : end]
            return rest
    return tokens


def _without_tail(tokens: Tokens, clause: Clause) -> Tokens:
    for n, token in enumerate(tokens[:-1]):
        following = tokens[n + 1].word
        form = v.verb(following)
        participle = bool(form and form[1] == "ing") and following not in ("including", "excluding", "using")
        said = tokens[-1].word in ("said", "says", "announced", "reported", "confirmed")
        second_verb = following in v.AUXILIARIES or (form and form[1] in ("s", "past") and form[0] in KNOWN_VERBS)
        if n and (
            token.word in (";", "—", "according")
            or (token.word == "," and (following in _ASIDE_OPENERS - {"and"} or participle or said))
            or (token.word == "and" and second_verb)
            or (token.word in ("rather", "instead") and following in ("than", "of"))
        ):
            clause.asides += tokens[n:]
            return tokens[:n]
    return tokens


def _may_be_finite(tokens: Tokens, n: int) -> bool:
    word, before = tokens[n].word, tokens[n - 1]
    if word in v.AUXILIARIES:
        return before.word != "to"
    form = v.verb(word) if tokens[n].kind == "word" else None
    if not form or form[1] == "ing" or word in v.BE:
        return False
    if before.word in _BEFORE_NOUN and not (before.word in v.DEMONSTRATIVES | {"both", "each"} and form[1] != "base"):
        return False
    if _is_verb_modifier(before.word):
        return n > 1 and (before.word == "longer" or tokens[n - 2].word not in _BEFORE_NOUN - v.DEMONSTRATIVES)
    after = tokens[n + 1] if n + 1 < len(tokens) else None
    if form[1] != "past" and v.is_noun(word):
        if not after or after.word in v.AUXILIARIES or after.word in ("'s", ",", "and", "or"):
            return False
        if after.word == "of" and form[0] not in ("consist", "die"):
            return False
        if before.kind == "word" and v.is_adjective(before.word) and not v.is_noun(before.word):
            return False
    if form[1] == "base" and word not in _SAME_FORM_PAST:
        joined = any(token.word in ("and", "of", "in") for token in tokens[:n]) and not v.is_noun(word)
        return (
            joined
            or v.is_plural(before.text.lower())
            or (before.kind == "name" and word in KNOWN_VERBS and not v.is_noun(word))
        )
    return True


def _yields_to_later_verb(tokens: Tokens, n: int) -> bool:
    """Whether the word is rather a noun ("ticket prices rose") or a participle ("a model trained on news is")."""
    word = tokens[n].word
    form = v.verb(word)
    if word in v.AUXILIARIES or not form or n + 1 == len(tokens) or (form[1] != "past" and not v.is_noun(word)):
        return False
    after = tokens[n + 1]
    if after.kind != "word" or after.word in v.DETERMINERS:
        return False
    for later in range(n + 1, len(tokens)):
        if tokens[later].word in _BOUNDARIES:
            break
        if tokens[later].word in v.AUXILIARIES:
            return _may_be_finite(tokens, later)
        if _may_be_finite(tokens, later) and (other := v.verb(tokens[later].word)):
            takes_object = later + 1 < len(tokens) and tokens[later + 1].word not in v.PREPOSITIONS
            if other[1] == "past":
                sure = form[1] != "past" and (later == n + 1 or form[0] not in KNOWN_VERBS or form[1] == "base")
                sure = sure or (takes_object and after.word in v.PREPOSITIONS)
            else:
                sure = not v.is_noun(tokens[later].word) or (
                    takes_object and other[0] in KNOWN_VERBS and tokens[later + 1].kind != "word"
                )
                sure = sure or (takes_object and other[0] in KNOWN_VERBS and form[0] not in KNOWN_VERBS)
            if sure:
                return True
    return False


def _is_verb_modifier(word: str) -> bool:
    return (
        word in _FRESH
        or word in _IDLE
        or word in _NEGATIONS
        or word in ("no", "longer", "then", "later", "often")
        or v.is_adverb(word)
    )


def _read_verb(tokens: Tokens, at: int, clause: Clause) -> int:
    """Reads auxiliaries, negation and chains such as "is scheduled to launch". Returns where they end."""
    finite = True
    while at < len(tokens):
        word = tokens[at].word
        if wording(tokens[at : at + 2]) == "no longer":
            clause.polarity, at = "ceased", at + 2
            continue
        form = v.verb(word)
        if word in _NEGATIONS:
            clause.polarity = "no"
        elif word == "yet" or (word != "no" and _is_verb_modifier(word)):
            _note_adverb(word, clause)
        elif word in v.MODALS:
            if word in ("will", "shall"):
                clause.tense = "plan"
            else:
                clause.modal = {"cannot": "can", "might": "may", "could": "may"}.get(word, word)
            clause.polarity, finite = "no" if word == "cannot" else clause.polarity, False
        elif form or word == "due":
            lemma, shape = form or (word, "past")
            if not finite and clause.verb and not _continues(clause.verb, word, shape):
                break
            if finite and (
                shape == "past" or (word in _SAME_FORM_PAST and not v.is_plural(wording(clause.subject[-1:])))
            ):
                clause.tense = "past"
            elif clause.verb == "have" and clause.tense == "present":
                clause.tense = "perfect"
            clause.passive = clause.verb == "be" and shape != "ing"
            clause.verb, finite = lemma, False
            at += _chain(tokens[at + 1 : at + 3], clause)
        else:
            break
        at += 1
    return at


def _continues(previous: str, word: str, shape: str) -> bool:
    participle = shape == "past" or word in _SAME_FORM_PAST or word in ("become", "come", "run")
    return (
        (previous == "be" and (participle or shape == "ing"))
        or (previous == "have" and participle)
        or (previous == "do" and shape == "base")
    )


def _chain(following: Tokens, clause: Clause) -> int:
    """If the verb only leads to another, notes what it adds and returns the number of words between the two."""
    words = [token.word for token in following] + ["", ""]
    infinitive = words[0] == "to" and (words[1] == "be" or (v.verb(words[1]) or ("", ""))[1] == "base")
    if clause.verb in _STOPPING and (infinitive or words[0].endswith("ing")):
        clause.polarity, clause.tense = "ceased", "plan" if clause.tense == "plan" else "present"
    elif not infinitive:
        return 0
    elif clause.verb in _PLANNING:
        clause.tense = "plan"
    elif clause.verb in _DOUBTING:
        clause.modal = "may"
    elif clause.verb == "fail":
        clause.polarity = "no"
    elif clause.verb == "use" and not clause.passive:
        clause.tense = "past"
    elif clause.verb in _TRANSPARENT:
        clause.tense = "present"
    else:
        return 0
    clause.verb, clause.passive = "", False
    return int(infinitive)


def _note_adverb(word: str, clause: Clause) -> None:
    if word in _FRESH or word == "yet":
        clause.fresh = True
    elif word not in _IDLE:
        clause.adverbs.append(word)


def _phrases(tokens: Tokens, clause: Clause) -> list[Phrase]:
    """Cuts before each preposition. "Of" binds tighter than the others, so it stays inside its phrase."""
    cut: list[tuple[str, list[Token]]] = [("", [])]
    for n, token in enumerate(tokens):
        word = token.word
        in_name = 0 < n < len(tokens) - 1 and word == "upon" and tokens[n - 1].kind == tokens[n + 1].kind == "name"
        if word in _FRESH or word == "yet":
            clause.fresh = True
        elif word == "anymore" or (word == "longer" and n and tokens[n - 1].word == "any"):
            clause.polarity = "ceased"
        elif word == "of" and cut[-1] == ("as", []):
            cut[-1] = ("as of", [])
        elif (word in v.PREPOSITIONS and not in_name and (word != "of" or not n)) or word in v.SUBORDINATORS:
            cut.append((word, []))
        elif (
            word in ("a", "an", "each", "every", "/") and n and cut[-1][1] and wording(tokens[n + 1 : n + 2]) in PERIODS
        ):
            cut.append(("per", []))
        elif word in PERIODIC and n == len(tokens) - 1:
            cut.append(("per", [Token(PERIODIC[word], "word", token.start, token.end, PERIODIC[word])]))
        else:
            cut[-1][1].append(token)
    for _, inside in cut:
        while inside and inside[-1].word in (",", "any"):
            inside.pop()
    return [Phrase(preposition, tuple(inside)) for preposition, inside in cut if inside or preposition]


PERIODIC = {
    "hourly": "hour",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
}
PERIODS = frozenset(PERIODIC.values()) | {"night", "minute", "second", "quarter"}
