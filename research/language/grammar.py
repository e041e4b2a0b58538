"""Takes an English sentence apart: its main clause, that clause's verb with its auxiliaries, and its asides."""

from dataclasses import dataclass, field
from typing import Literal

from research.language import vocabulary as v
from research.language.meanings import EVENTS, KNOWN_VERBS, MEANINGS
from research.language.vocabulary import SPELLINGS, Token, Tokens, has_name, position, tokenise, wording

_LONGEST = 120
_LABELS = v.word_set("correction corrected erratum clarification update note breaking")
_REPORTING = v.word_set(
    "say report announce confirm state find show conclude demonstrate suggest indicate reveal estimate claim"
)
_ASIDE_OPENERS = v.word_set("which who whose where not up down according but although while whereas a an after")
_FRONTING = v.PREPOSITIONS | v.SUBORDINATORS | {"effective"}
_PERIODIC = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
_PERIODIC |= {"annually": "year"}
_PERIODS = frozenset(_PERIODIC.values()) | {"night", "minute", "second", "quarter"}

FRESH = v.word_set("now currently presently today nowadays still recently yet")
IDLE = v.word_set("also already just officially formally originally first actually indeed successfully finally again")

_MODIFIERS = FRESH | IDLE | v.word_set("not never no longer then later often always sometimes further since")
_ADDITIVE = v.word_set("also additionally partly partially jointly sometimes occasionally often")
_PLANNING = v.word_set("schedule plan expect due set slate intend aim go project forecast")
_STOPPING = v.word_set("stop cease quit discontinue")
_DOUBTING = v.word_set("appear seem think believe say rumour rumor")
_TRANSPARENT = v.word_set("continue show find know prove estimate")
_BOUNDARIES = v.RELATIVES | v.SUBORDINATORS | v.CONJUNCTIONS | {",", ";", ":", "("}
_BEFORE_NOUN = (v.DETERMINERS | v.PREPOSITIONS | {"'s", "and", "or"}) - {"since"}
_ALSO_PRONOUNS = v.DEMONSTRATIVES | {"both", "each"}
_SAME_FORM_PAST = v.word_set("cost set put cut hit shut split spread quit read broadcast beat hurt")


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
    """The meaning of the main verb: its lemma, or that of its standard synonym."""
    verb_token: Token | None = None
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
    additive: bool = False
    """A word such as "also" or "jointly" shows that there are other values beside this one."""
    onset: bool = False
    """It tells of the moment at which a state began, as "became" does."""

    def begin(self) -> None:
        self.onset = True
        self.tense = "plan" if self.tense == "plan" else "present"

    def phrase(self, *prepositions: str) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.preposition in prepositions and phrase.tokens), None)

    def without(self, *used: Phrase | None) -> list[Phrase]:
        return [phrase for phrase in self.phrases if not any(phrase is other for other in used)]

    def voiced(self) -> tuple[Tokens, Tokens, list[Phrase]]:
        """Who acts, on what, and the other phrases, whether the verb is active or passive."""
        if not self.passive:
            first = self.phrase("")
            return self.subject, first.tokens if first else (), self.without(first)
        by = next((p for p in self.phrases if p.preposition == "by" and p.tokens and not _is_figure(p.tokens)), None)
        return by.tokens if by else (), self.subject, self.without(by)


def _is_figure(tokens: Tokens) -> bool:
    return len(tokens) == 1 and tokens[0].value is not None


def main_clause(text: str) -> Clause | None:
    """A sentence's main clause. None for a fragment, another language, or a sentence too tangled to take apart."""
    tokens = tokenise(text) if len(text) <= 10 * _LONGEST else ()
    return _clause(tokens) if len(tokens) <= _LONGEST else None


def _clause(tokens: Tokens) -> Clause | None:
    clause = Clause()
    while tokens and tokens[-1].word in (".", "!", ";"):
        tokens = tokens[:-1]
    if len(tokens) > 2 and tokens[1].word in (":", "-", "–", "—") and tokens[0].text.lower() in _LABELS:
        tokens = tokens[2:]
    tokens, fronted = _without_fronted(_without_brackets(tokens, clause), clause)
    tokens = _without_apposition(tokens, clause)
    at = finite_verb(tokens)
    if at is None:
        return None
    while at > 1 and is_modifier(tokens[at - 1].word):
        at -= 1
    clause.subject = tokens[:at]
    rest = tokens[read_verb(tokens, at, clause) :]
    if reported := _reported(rest, clause):
        reported.asides += [*fronted, *clause.subject]
        return reported
    rest = read_meaning(_without_tail(rest, clause), clause)
    clause.phrases = _phrases(rest, clause) + _phrases(fronted, clause)
    return clause


def _reported(rest: Tokens, outer: Clause) -> Clause | None:
    """The clause within "X announced that ...", where "it" and "its" are X."""
    if outer.verb not in _REPORTING or not rest or outer.polarity != "yes":
        return None
    if rest[0].word == "that":
        rest = rest[1:]
    elif outer.verb not in ("say", "confirm"):
        return None
    if has_name(outer.subject[-1:]) and (own := position(rest, ("it", "its"))) is not None:
        possessive = (Token("'s", "mark", -1, -1, "'s"),) if rest[own].word == "its" else ()
        rest = rest[:own] + outer.subject + possessive + rest[own + 1 :]
    inner = _clause(rest)
    if inner and outer.verb == "suggest":
        inner.modal = inner.modal or "may"
    return inner


def _without_brackets(tokens: Tokens, clause: Clause) -> Tokens:
    """A few words in brackets tell a name from its namesakes, so they stay. Other brackets are asides."""
    start = position(tokens, ("(",))
    end = position(tokens, (")",), start) if start else None
    if not start or not end:
        return tokens
    inside, rest = tokens[start + 1 : end], _without_brackets(tokens[end:], clause)[1:]
    restating = all(token.value or token.kind == "mark" or token.text.isupper() for token in inside)
    year = [token.kind for token in (tokens[start - 1], *inside)] == ["name", "date"]  # "Dune (1984)"
    if len(inside) > 4 or (restating and not year and wording(inside) not in SPELLINGS):
        clause.asides += inside
        return tokens[:start] + rest
    return tokens[:start] + tuple(Token(t.text, "name", t.start, t.end) for t in inside if t.kind != "mark") + rest


def _without_fronted(tokens: Tokens, clause: Clause) -> tuple[Tokens, Tokens]:
    """Parts "In older adults," from the clause that follows."""
    first = tokens[0].word if tokens else ""
    if first in FRESH or first in IDLE:
        clause.fresh |= first in FRESH
        return _without_fronted(tokens[1 + (wording(tokens[1:2]) == ",") :], clause)
    form = v.verb(first)
    aside = first in ("according", "contrary", "following") or bool(form and form[1] == "past")
    if not (aside or first in _FRONTING or is_modifier(first) or first in ("using", "given")):
        return tokens, ()
    comma = position(tokens, (",",))
    date = next((n for n, token in enumerate(tokens[:4]) if token.kind == "date"), None)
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
        if end + 1 < len(tokens) and (may_be_finite(rest, start) or is_modifier(rest[start].word)):
            if all(token.kind == "name" for token in (tokens[start - 1], *tokens[start + 1 : end])):
                return tokens[:end] + tokens[end + 1 :]  # "Paris, Texas," is one name.
            clause.asides += tokens[start + 1 : end]
            return rest
    return tokens


def _without_tail(tokens: Tokens, clause: Clause) -> Tokens:
    said = bool(tokens) and tokens[-1].word in ("said", "says", "announced", "reported", "confirmed")
    for n in range(1, len(tokens) - 1):
        word, following = tokens[n].word, tokens[n + 1].word
        if word in (",", "and"):
            form = v.verb(following) or ("", "")
            participle = form[1] == "ing" and following not in ("including", "excluding", "using")
            second_verb = following in v.AUXILIARIES or (form[1] in ("s", "past") and form[0] in KNOWN_VERBS)
            ends = second_verb if word == "and" else following in _ASIDE_OPENERS or participle or said
        else:
            ends = word in (";", "—", "according") or (word, following) in (("rather", "than"), ("instead", "of"))
        if ends:
            clause.asides += tokens[n:]
            return tokens[:n]
    return tokens


def _phrases(tokens: Tokens, clause: Clause) -> list[Phrase]:
    """Cuts before each preposition. "Of" binds tighter than the others, so it stays inside its phrase."""
    cut: list[tuple[str, list[Token]]] = [("", [])]
    for n, token in enumerate(tokens):
        word, following = token.word, tokens[n + 1] if n + 1 < len(tokens) else None
        if word in FRESH:
            clause.fresh = True
        elif word == "anymore" or (word in ("longer", "more") and not following and tokens[n - 1].word == "any"):
            clause.polarity = "ceased"
        elif word == "of" and cut[-1] == ("as", []):
            cut[-1] = ("as of", [])
        elif (word in v.PREPOSITIONS and word != "upon" and (word != "of" or not n)) or word in v.SUBORDINATORS:
            cut.append((word, []))
        elif word in ("a", "an", "each", "every", "/") and cut[-1][1] and following and following.word in _PERIODS:
            cut.append(("per", []))
        elif word in _PERIODIC and not following:
            cut.append(("per", [Token(_PERIODIC[word], "word", token.start, token.end, _PERIODIC[word])]))
        else:
            cut[-1][1].append(token)
    for _, inside in cut:
        while inside and inside[-1].word in (",", "any"):
            inside.pop()
    return [Phrase(preposition, tuple(inside)) for preposition, inside in cut if inside or preposition]


def finite_verb(tokens: Tokens) -> int | None:
    """Where the verb of the first subject stands. Each relative clause on the way has a verb of its own."""
    skip = 0
    for n in range(1, len(tokens)):
        word = tokens[n].word
        if word in v.RELATIVES:
            skip += 1
        elif may_be_finite(tokens, n) and not _yields_to_later_verb(tokens, n):
            if not skip:
                return n
            skip -= not (word in v.AUXILIARIES and n + 1 < len(tokens) and may_be_finite(tokens, n + 1))
    return None


def is_modifier(word: str) -> bool:
    return word in _MODIFIERS or (word.endswith("ly") and v.is_adverb(word))


def may_be_finite(tokens: Tokens, n: int) -> bool:
    word, before = tokens[n].word, tokens[n - 1]
    if word in v.AUXILIARIES:
        return before.word != "to"
    form = v.verb(word) if tokens[n].kind == "word" else None
    if not form or form[1] == "ing" or word in v.BE:
        return False
    if before.word in _BEFORE_NOUN and not (before.word in _ALSO_PRONOUNS and form[1] != "base"):
        return False
    if is_modifier(before.word):
        return n > 1 and (before.word == "longer" or tokens[n - 2].word not in _BEFORE_NOUN - _ALSO_PRONOUNS)
    if form[1] != "past" and _stands_as_noun(tokens, n, form[0]):
        return False
    if form[1] != "base" or word in _SAME_FORM_PAST or v.is_plural(before.text.lower()):
        return True
    # A bare verb needs a plural subject, whose head may lie further back: "Rates in Tarn vary".
    head = next((m for m in range(1, n) if tokens[m].word in v.PREPOSITIONS), 0)
    if (
        head
        and v.is_plural(tokens[head - 1].word)
        and n + 1 < len(tokens)
        and (tokens[n + 1].word in v.DETERMINERS or tokens[n + 1].value)
    ):
        return True
    if before.kind == "name" and n + 1 < len(tokens) and tokens[n + 1].word in ("the", "their"):
        return True
    return not v.is_noun(word) and (before.kind == "name" or any(t.word in ("and", "of", "in") for t in tokens[:n]))


def read_verb(tokens: Tokens, at: int, clause: Clause) -> int:
    """Reads auxiliaries, negation and chains such as "is scheduled to launch". Returns where they end."""
    finite = True
    while at < len(tokens):
        word = tokens[at].word
        form = ("due", "past") if word == "due" else v.verb(word)
        if word == "no":
            if wording(tokens[at + 1 : at + 2]) != "longer":
                break
            clause.polarity, at = "ceased", at + 1
        elif word in ("not", "never"):
            clause.polarity = "no"
        elif word in v.MODALS:
            _read_modal(word, clause)
            finite = False
        elif is_modifier(word) and not (word == "first" and clause.verb == "be" and not _verb_follows(tokens, at)):
            if word == "since" and not _verb_follows(tokens, at):
                break
            clause.fresh |= word in FRESH
            clause.additive |= word in _ADDITIVE
            clause.adverbs += [] if word in FRESH or word in IDLE or word == "since" else [word]
        elif form and (not clause.verb or _continues(clause.verb, word, form[1])):
            head = clause.subject[: position(clause.subject, v.PREPOSITIONS, 1)]
            singular = not v.is_plural(wording(head[-1:]))
            if finite and (form[1] == "past" or (word in _SAME_FORM_PAST and singular)):
                clause.tense = "past"
            elif clause.verb == "have" and clause.tense == "present":
                clause.tense = "perfect"
            clause.passive = clause.verb == "be" and form[1] != "ing"
            clause.verb, clause.verb_token, finite = form[0], tokens[at], False
            at += _chain(tokens[at + 1 : at + 3], clause)
        else:
            break
        at += 1
    return at


def read_meaning(rest: Tokens, clause: Clause) -> Tokens:
    """Gives the verb its standard name, taking in the words that belong to it: "came out", "has no effect on"."""
    if rest and rest[0].word == "no" and clause.polarity == "yes":
        clause.polarity, rest = "no", rest[1:]
    content = [n for n, token in enumerate(rest[:6]) if token.word not in ("the", "a", "an", "any", "significant")]
    words = [clause.verb, *(v.singular(rest[n].word) or "?" for n in content)]
    for size in range(len(content), -1, -1):
        key = " ".join(words[: size + 1])
        as_passive = MEANINGS.get(f"be {key}") if clause.passive else None
        meant = as_passive or MEANINGS.get(key)
        # A program "is written in" a language, and a book "was written in" a year.
        if meant and not (meant[0] == "code" and clause.tense == "past"):
            clause.verb, note = meant
            # "Was started" stays passive, while "is based in" is a verb of its own.
            clause.passive &= not as_passive or clause.verb in EVENTS
            if note == "plan":
                clause.tense = "plan"
            elif note:
                clause.begin()
                clause.polarity = "ceased" if note == "ceased" and clause.polarity == "yes" else clause.polarity
            return rest[content[size - 1] + 1 :] if size else rest
    return rest


def _verb_follows(tokens: Tokens, at: int) -> bool:
    return at + 1 < len(tokens) and (v.verb(tokens[at + 1].word) or ("", ""))[1] == "past"


def _stands_as_noun(tokens: Tokens, n: int, lemma: str) -> bool:
    before, after = tokens[n - 1].word, tokens[n + 1].word if n + 1 < len(tokens) else "."
    if after in v.AUXILIARIES or after == "'s" or (after == "of" and lemma not in ("consist", "die")):
        return True
    described = v.is_adjective(before) and not v.is_noun(before)
    return v.is_noun(tokens[n].word) and (described or after in (",", "and", "or", "."))


def _yields_to_later_verb(tokens: Tokens, n: int) -> bool:
    """Whether the word is rather a noun ("ticket prices rose") or a participle ("a model trained on news is")."""
    word = tokens[n].word
    form = v.verb(word)
    if word in v.AUXILIARIES or not form or n + 1 == len(tokens) or (form[1] != "past" and not v.is_noun(word)):
        return False
    after = tokens[n + 1]
    if after.kind != "word" or after.word in v.DETERMINERS:
        return False
    unknown = form[0] not in KNOWN_VERBS
    for later in range(n + 1, len(tokens)):
        if tokens[later].word in _BOUNDARIES:
            break
        if not may_be_finite(tokens, later):
            continue
        other = v.verb(tokens[later].word)
        if not other or tokens[later].word in v.AUXILIARIES:
            return True
        following = tokens[later + 1] if later + 1 < len(tokens) else None
        transitive = following is not None and following.word not in v.PREPOSITIONS
        if other[1] == "past":
            noun_first = form[1] != "past" and (later == n + 1 or unknown or form[1] == "base")
            if noun_first or (transitive and after.word in v.PREPOSITIONS):
                return True
        elif not v.is_noun(tokens[later].word) or (
            transitive and other[0] in KNOWN_VERBS and (unknown or tokens[later + 1].kind != "word")
        ):
            return True
    return False


def _read_modal(word: str, clause: Clause) -> None:
    if word in ("will", "shall"):
        clause.tense = "plan"
    else:
        clause.modal = {"cannot": "can", "might": "may", "could": "may"}.get(word, word)
    if word == "cannot":
        clause.polarity = "no"


def _continues(previous: str, word: str, shape: str) -> bool:
    participle = shape == "past" or word in _SAME_FORM_PAST or word in ("become", "come", "run")
    return {"be": participle or shape == "ing", "have": participle, "do": shape == "base"}.get(previous, False)


def _chain(following: Tokens, clause: Clause) -> int:
    """If the verb only leads to another, notes what it adds. Returns the number of words between the two."""
    words = [token.word for token in following] + ["", ""]
    infinitive = words[0] == "to" and (words[1] == "be" or (v.verb(words[1]) or ("", ""))[1] == "base")
    if clause.verb in _STOPPING and (infinitive or words[0].endswith("ing")):
        clause.polarity = "ceased"
        clause.begin()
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
