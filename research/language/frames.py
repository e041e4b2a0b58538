"""A frame: what a clause claims, as a holder, an attribute and parts, in a form that does not depend on its wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from kg.text.values import Date, Quantity
from kg.text.words import name_key
from research.language import vocabulary as v
from research.language.grammar import Clause, Phrase, Polarity
from research.language.meanings import ATTRIBUTES, CLASSIFIERS, SYNONYMS, VAGUE_SUBJECTS, Event
from research.language.periods import Validity
from research.language.proper_names import HONORIFICS, ORGANISATIONS
from research.language.vocabulary import SPELLINGS, STREETS, Token, Tokens, has_name, position, wording, written

_SILENT = v.ARTICLES | v.POSSESSIVES | v.word_set("of 's , . \" “ ” ' ‘ ’ - also total")
_POINTING = v.POSSESSIVES | v.DEMONSTRATIVES | v.PRONOUNS
_PLACE_KINDS = v.word_set("town city village island state county province municipality kingdom republic")
_PLACING = v.word_set("in at on among amongst during within inside throughout")
_ROLES = {"till": "until", "upon": "on", "into": "to", "towards": "to", "toward": "to"}
_DATING = _PLACING | {"", "for", "to", "by", "around"}


@dataclass(slots=True)
class Part:
    """One thing that a statement says: a role such as "time" or "by", and what fills it."""

    role: str
    text: str
    words: tuple[str, ...]
    values: tuple[Quantity | Date, ...] = ()
    named: bool = False
    """It is a name and nothing else."""
    indefinite: bool = False
    """It is one of several, or a kind: "a 10 GB plan", "256 GB models"."""


@dataclass(slots=True)
class Holder:
    """What a noun phrase is about. In "Acme's Berlin office" that is Acme, and the office is its aspect."""

    tokens: Tokens
    anchored: bool
    """It names the same thing in any document, as "the company" does not."""
    aspect: Tokens = ()
    kind: str = ""
    """A describing noun that was left out: the "painter" of "the painter Anouk Delsart"."""
    rest: list[Phrase] = field(default_factory=list)


@lru_cache(maxsize=100_000)
def spelling(word: str) -> str:
    """The one form in which a common word and its synonyms are compared."""
    return SYNONYMS.get(word) or SYNONYMS.get(v.singular(word)) or v.singular(word)


def keys(tokens: Sequence[Token]) -> tuple[str, ...]:
    """The words that count, each in one spelling."""
    found: list[str] = []
    for token in tokens:
        if token.kind == "name":
            found.append(token.text.casefold().rstrip("."))
        elif not token.value and token.word not in _SILENT:
            found.append(spelling(token.word))
    return tuple(found)


def part(role: str, tokens: Tokens) -> Part:
    bare = without_description(tokens)[0] if has_name(tokens) else ()
    if bare and (
        _is_address(bare) or all(t.kind == "name" or t.word in _SILENT or t.word in _INSIDE_NAMES for t in bare)
    ):
        key = name_key(written(bare))
        return Part(role, written(bare), tuple(SPELLINGS.get(key, key).split()), named=True)
    found = tuple(token.value for token in tokens if token.value)
    return Part(role, written(tokens), keys(tokens), found, indefinite=_is_indefinite(tokens))


def parts(phrases: Sequence[Phrase]) -> list[Part]:
    """Each phrase under the role that its preposition gives it."""
    found = []
    for phrase in phrases:
        role = _ROLES.get(phrase.preposition, phrase.preposition)
        if role in _DATING and [token.kind for token in phrase.tokens] == ["date"]:
            role = "time"
        elif role in _PLACING:
            role = "place"
        found.append(part(role or "object", phrase.tokens))
    return found


def segments(tokens: Tokens) -> list[Phrase]:
    """Cuts before each preposition, "of" too, except inside a name such as "Bank of Tarn"."""
    cut: list[tuple[str, list[Token]]] = [("", [])]
    for n, token in enumerate(tokens):
        if token.word in v.PREPOSITIONS and n and not _binds(tokens, n):
            cut.append((token.word, []))
        else:
            cut[-1][1].append(token)
    return [Phrase(preposition, tuple(inside)) for preposition, inside in cut if inside]


def holder(phrases: Sequence[Phrase]) -> Holder:
    """The first name of a noun phrase that is not described further by "of", or else its head."""
    phrases = [phrase for phrase in phrases if phrase.tokens]
    if not phrases:
        return Holder((), False)
    named = [n for n, phrase in enumerate(phrases) if has_name(phrase.tokens)]
    owned = [n for n in named[1:] if phrases[n].preposition == "of" and phrases[n - 1].tokens[-1].kind != "name"]
    at = (owned or named or [0])[0]
    tokens = phrases[at].tokens
    aspect = tuple(token for phrase in phrases[:at] for token in phrase.tokens)
    if (mark := position(tokens, ("'s",))) and mark + 1 < len(tokens) and not _inside_name(tokens, mark):
        tokens, aspect = tokens[:mark], aspect + tokens[mark + 1 :]
    first = tokens[0].word
    bare, kind = without_description(tokens)
    if len(bare) > 1 and bare[-1].word in CLASSIFIERS and bare[-2].kind == "name":
        bare, kind = bare[:-1], bare[-1].word
    if len(placed := keys(aspect)) == 1 and placed[0] in _PLACE_KINDS and phrases[at].preposition == "of":
        aspect = ()  # "The town of Marle" is Marle.
    pointing = first in _POINTING or is_title(tokens)
    general = first not in v.FUNCTION_WORDS and tokens[0].kind == "word" and not set(keys(bare)) <= VAGUE_SUBJECTS
    if first in v.DETERMINERS and first != "the":
        kind = f"{first} {kind}"
    return Holder(bare, bool(bare) and not pointing and (has_name(bare) or general), aspect, kind, [*phrases[at + 1 :]])


def is_title(tokens: Tokens) -> bool:
    """Whether capitals only dress up a role, as in "the CEO", "the Managing Director" and "the Company"."""
    rest = [token.text for token in tokens[1:]]
    if not rest or tokens[0].word != "the" or not has_name(tokens):
        return False
    for n in range(len(rest)):
        known = ATTRIBUTES.get(" ".join(rest[n:]).lower())
        if known and known.nature == "office":
            return all(map(v.is_common, rest[:n]))
    return len(rest) == 1 and rest[0].lower() in ORGANISATIONS


def without_description(tokens: Tokens) -> tuple[Tokens, str]:
    """The name in "the painter Anouk Delsart" or "Dr. Ruth Amadi", and the noun that described it."""
    tokens = tuple(token for token in tokens if token.word not in ('"', "“", "”"))
    while len(tokens) > 1 and (tokens[0].word in v.ARTICLES or tokens[0].text.lower().rstrip(".") in HONORIFICS):
        tokens = tokens[1:]
    first = next((n for n, token in enumerate(tokens) if token.kind != "word"), 0)
    described = 0 < first <= 3 and all(t.kind == "name" or t.word in _INSIDE_NAMES for t in tokens[first:])
    if described and v.is_noun(tokens[first - 1].word) and tokens[first - 1].word not in _NO_DESCRIPTION:
        return tokens[first:], " ".join(keys(tokens[:first]))
    return tokens, ""


_INSIDE_NAMES = v.word_set("de del della der den di da du van von la le al bin upon &")
_NO_DESCRIPTION = v.word_set("version vitamin phase stage type north south east west central greater downtown")


def _is_indefinite(tokens: Tokens) -> bool:
    if len(tokens) < 2:
        return False
    sized = isinstance(size := tokens[0].value, Quantity) and size.dimension and tokens[1].kind == "word"
    return tokens[0].word in ("a", "an") or bool(sized and len(tokens) == 2 and v.is_plural(tokens[1].word))


def _is_address(tokens: Tokens) -> bool:
    return tokens[0].kind == "quantity" and any(t.kind == "name" and t.text.lower() in STREETS for t in tokens)


def _inside_name(tokens: Tokens, mark: int) -> bool:
    """Tells "St Mary's Hospital" from "Acme's CEO" and "Acme's Berlin office"."""
    after = tokens[mark + 1 :]
    return all(token.kind == "name" for token in after) and not any(
        wording(after[n:]) in ATTRIBUTES for n in range(len(after))
    )


def _binds(tokens: Tokens, n: int) -> bool:
    if tokens[n].word not in ("of", "in", "upon"):
        return False
    if wording(tokens[n - 1 : n + 2]) in ATTRIBUTES:
        return True
    in_name = tokens[n].word in ("of", "upon") and tokens[n - 1].kind == "name" and has_name(tokens[n + 1 : n + 2])
    titled = any(wording(tokens[max(n - size, 0) : n]) in ATTRIBUTES for size in (1, 2, 3))
    return in_name and not titled and v.is_common(tokens[n - 1].text)


@dataclass(slots=True)
class Frame:
    holder: Holder
    attribute: str
    parts: list[Part]
    single: frozenset[str] = frozenset()
    """The roles that have one value, so that two values are rivals."""
    changeable: bool = False
    event: Event | None = None
    worded: bool = False
    """Plain words can be rival values, not only names, quantities and dates."""
    manner: str = ""
    """For a count, its verb: to own five planes and to operate twenty are no rivals."""
    clause: Clause = field(default_factory=Clause)
    valid: Validity = field(default_factory=Validity)
    opening: Tokens = ()
    """The grammatical subject, as written."""

    @property
    def subject(self) -> str:
        return written(self.holder.tokens)

    @property
    def polarity(self) -> Polarity:
        return self.clause.polarity

    @property
    def planned(self) -> bool:
        return self.clause.tense == "plan"

    @property
    def holds_now(self) -> bool:
        """Whether it tells how things stand at its own time: the time of writing, or one that it states."""
        return bool(self.valid.start or self.valid.end) or (self.clause.tense != "past" and not self.filling("time"))

    def filling(self, role: str) -> Part | None:
        return next((part for part in self.parts if part.role == role), None)
