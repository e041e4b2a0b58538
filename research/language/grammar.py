"""Takes an English sentence apart into its main clause and its asides."""

from research.language import vocabulary as v
from research.language.clauses import Clause, Phrase
from research.language.places import SPELLINGS
from research.language.predicates import KNOWN_VERBS
from research.language.tokens import Token, Tokens, has_name, position, tokenise, wording
from research.language.verbs import FRESH, IDLE, finite_verb, is_modifier, may_be_finite, read_meaning, read_verb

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


def main_clause(text: str) -> Clause | None:
    """None for a fragment, for another language, and for a sentence too tangled to take apart."""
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
