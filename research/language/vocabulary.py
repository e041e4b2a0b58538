"""English words: what each can be, and a sentence as tokens.

Open word classes come from lemminflect's dictionary; closed ones are listed here.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from kg.text.values import Date, Quantity, values
from kg.text.words import STOP_WORDS, keywords, stem

VerbForm = Literal["base", "s", "past", "ing"]

_LEVELS = (
    """africa, antarctica, asia, europe, north america, south america, latin america, oceania, scandinavia,
    middle east, caribbean, balkans""",
    """afghanistan, albania, algeria, angola, argentina, armenia, australia, austria, azerbaijan, bangladesh,
    belarus, belgium, belize, bolivia, bosnia, botswana, brazil, bulgaria, cambodia, cameroon, canada, chile, china,
    colombia, congo, costa rica, croatia, cuba, cyprus, czech republic, denmark, ecuador, egypt, estonia, ethiopia,
    fiji, finland, france, georgia, germany, ghana, greece, guatemala, haiti, honduras, hungary, iceland, india,
    indonesia, iran, iraq, ireland, israel, italy, jamaica, japan, jordan, kazakhstan, kenya, kuwait, laos, latvia,
    lebanon, libya, lithuania, luxembourg, madagascar, malaysia, mali, malta, mexico, moldova, mongolia, montenegro,
    morocco, mozambique, myanmar, namibia, nepal, netherlands, new zealand, nicaragua, nigeria, north korea, norway,
    oman, pakistan, panama, paraguay, peru, philippines, poland, portugal, qatar, romania, russia, rwanda,
    saudi arabia, senegal, serbia, slovakia, slovenia, somalia, south africa, south korea, spain, sri lanka, sudan,
    sweden, switzerland, syria, taiwan, tanzania, thailand, tunisia, turkey, uganda, ukraine, united arab emirates,
    united kingdom, united states, uruguay, uzbekistan, venezuela, vietnam, yemen, zambia, zimbabwe""",
    "england, scotland, wales, northern ireland, new england",
    """alabama, alaska, arizona, arkansas, california, colorado, connecticut, delaware, florida, hawaii, idaho,
    illinois, indiana, iowa, kansas, kentucky, louisiana, maine, maryland, massachusetts, michigan, minnesota,
    mississippi, missouri, montana, nebraska, nevada, new hampshire, new jersey, new mexico, north carolina,
    north dakota, ohio, oklahoma, oregon, pennsylvania, rhode island, south carolina, south dakota, tennessee,
    texas, utah, vermont, virginia, west virginia, wisconsin, wyoming, ontario, quebec, british columbia, alberta,
    bavaria, saxony, catalonia, andalusia, tuscany, lombardy, sicily, normandy, brittany, provence, flanders,
    queensland, new south wales, tasmania, cornwall, devon, kent, essex, surrey, sussex, norfolk, siberia,
    silicon valley, bay area""",
    "",
    "manhattan, brooklyn, queens, bronx, hollywood, westminster, shoreditch, camden, canary wharf, shibuya, kowloon",
)
_LEVEL_OF = {" ".join(name.split()): level for level, names in enumerate(_LEVELS) for name in names.split(",")}
_TOWN = _LEVELS.index("")
_REGION_ENDINGS = ("shire", " county", " province", " region", " state", " prefecture", " valley", " district")

STREETS = frozenset("street road lane avenue square boulevard drive way quay".split())
SPELLINGS = {
    **dict.fromkeys(("us", "u s", "usa", "u s a", "america", "united states of america"), "united states"),
    **dict.fromkeys(("uk", "u k", "britain", "great britain"), "united kingdom"),
    **{"holland": "netherlands", "czechia": "czech republic", "uae": "united arab emirates"},
}


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = word_set("is are was were be been being am")
HAVE = word_set("has have had")
DO = word_set("do does did")
MODALS = word_set("will would shall should can cannot could may might must")
AUXILIARIES = (BE - {"be", "been", "being"}) | HAVE | DO | MODALS
ARTICLES = word_set("the a an")
POSSESSIVES = word_set("its his her their our my your")
DEMONSTRATIVES = word_set("this these that those such")
DETERMINERS = (
    ARTICLES | POSSESSIVES | DEMONSTRATIVES | word_set("some any each every no all both many several another most")
)
PRONOUNS = word_set("i we you he she it they there one both either neither others")
PREPOSITIONS = word_set(
    """about above across after against along alongside amid among amongst around as at before behind below beneath
    beside between beyond by despite during except for from in including inside into like near of off on onto outside
    over per since than through throughout till to toward towards under unlike until upon versus via with within
    without"""
)
RELATIVES = word_set("that which who whom whose where")
SUBORDINATORS = word_set("although because if though unless when whenever whereas whether while whilst how why what")
CONJUNCTIONS = word_set("and or but nor so yet")
FUNCTION_WORDS = (
    STOP_WORDS | AUXILIARIES | DETERMINERS | PRONOUNS | PREPOSITIONS | RELATIVES | SUBORDINATORS | CONJUNCTIONS
) | word_set(
    """anyone anything everyone everything nobody none nothing someone something whatever whichever whoever two three
    four five six seven eight nine ten first second third few less least e.g. i.e. etc yes ok please"""
)

_LONGEST_WORD = 40
_PREFIX = re.compile(r"^(?:[a-z]+-|re|pre|up|down|over|under|mis|co|de|un|out)(?=[a-z]{4})")
_NEGATION = re.compile(r"^(?:non-?|un|in(?!flamm|valu|fam)|im|ir|il)(?=[a-z]{4})")
_COINED_VERB = re.compile(r"[a-z]{3,}(?:at|iz|is|ifi)e[sd]")
_COINED_WORD = re.compile(r"[a-z-]{3,}(?:tions?|ments?|ing|ity|ness|ally|ous|ical|ive|ized|ated|able|based|ism)")


@lru_cache(maxsize=100_000)
def _entry(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas  # Loads numpy and a dictionary, which most commands never need.

    return dict(getAllLemmas(word))


@lru_cache(maxsize=100_000)
def is_common(word: str) -> bool:
    """Whether the word would be written in lower case in the middle of a sentence."""
    word = word.lower()
    if word in FUNCTION_WORDS or _entry(word) or _COINED_WORD.fullmatch(word):
        return True
    return "-" in word and all(not part or is_common(part) for part in word.split("-"))


def without_negation(word: str) -> str:
    """The "safe" of "unsafe" and the "toxic" of "non-toxic"."""
    return _NEGATION.sub("", word)


def is_noun(word: str) -> bool:
    return word not in FUNCTION_WORDS and "NOUN" in _entry(word)


def is_adjective(word: str) -> bool:
    return "ADJ" in _entry(word)


def is_adverb(word: str) -> bool:
    entry = _entry(word)
    return "VERB" not in entry and "NOUN" not in entry and word.endswith("ly") and ("ADV" in entry or not entry)


def is_plural(word: str) -> bool:
    if word in ("people", "staff", "data", "police", "they", "we", "i", "you", "al."):
        return True
    nouns = _entry(word).get("NOUN")
    return nouns[0] != word if nouns else word.endswith("s") and not word.endswith(("ss", "us", "is"))


@lru_cache(maxsize=100_000)
def verb(word: str) -> tuple[str, VerbForm] | None:
    """The lemma and form of a lower-case word that can be a verb. A participle counts as "past"."""
    if word in BE:
        return "be", "past" if word in ("was", "were", "been") else "s"
    if word in FUNCTION_WORDS and word not in HAVE | DO:
        return None
    if lemmas := _entry(word).get("VERB"):
        lemma = lemmas[0]
        if word == lemma:
            return lemma, "base"
        return lemma, "ing" if word.endswith("ing") else "s" if word.endswith("s") else "past"
    if _entry(word) or len(word) > _LONGEST_WORD:
        return None
    if (prefix := _PREFIX.match(word)) and (stem := verb(word[prefix.end() :])):
        return None if "-" in word and prefix[0] not in ("co-", "re-", "pre-") else (prefix[0] + stem[0], stem[1])
    if _COINED_VERB.fullmatch(word):
        return re.sub("ifie$", "ify", word[:-1]), "s" if word.endswith("s") else "past"
    return None


@lru_cache(maxsize=100_000)
def singular(word: str) -> str:
    """A noun in the singular, in American spelling. Other words keep their form: "higher" is not "high"."""
    nouns = _entry(word).get("NOUN")
    if nouns:
        word = nouns[0]
    elif not _entry(word) and len(word) > 4 and is_plural(word):
        word = word[:-1]
    for british, american in (
        ("isation", "ization"),
        ("our", "or"),
        ("tre", "ter"),
        ("amme", "am"),
        ("cence", "cense"),
    ):
        if len(word) > 5 and word.endswith(british):
            return word.removesuffix(british) + american
    return word


def place_level(key: str) -> int:
    """0 for a continent, and more for each smaller kind of place. Any name that is not listed is taken for a town."""
    if key.rpartition(" ")[2] in STREETS:
        return len(_LEVELS)
    return _LEVEL_OF.get(key, _TOWN - key.endswith(_REGION_ENDINGS))


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """The stem that an act shares with its doer and their office: "led", "leader" and "leadership" have one root."""
    if not (word.isascii() and word.isalpha()):
        return word
    base = form[0] if (form := verb(word)) else singular(word)
    return stem(re.sub(r"(?<=\w{3})(?:[eo]r(?:ship)?|ship)$", "", base))


def roots(text: str) -> frozenset[str]:
    """The roots of the words that carry meaning."""
    return frozenset(root(word) for word in keywords(text) if word not in FUNCTION_WORDS)


@dataclass(slots=True)  # Not frozen only because frozen ones take three times as long to make.
class Token:
    text: str
    kind: Literal["word", "name", "quantity", "date", "mark"]
    start: int
    end: int
    word: str = ""
    """The lower-case form of a common word or a mark. Empty otherwise, so that the name "Will" is never a verb."""
    value: Quantity | Date | None = None


Tokens = tuple[Token, ...]

_TOKEN = re.compile(
    r"[a-z]+(?= )|(?:[A-Za-z]\.){2,}|\b(?:al|Dr|Mrs?|Ms|Prof|St|Mt|Inc|Ltd|Corp|Co|Jr|No|vs|[A-Z])\.(?= )"
    r"|n['’]t\b|['’]s\b"
    r"|\w+(?=n['’]t\b)|\w+(?:(?:[-./&]|['’](?!s\b))\w+)*(?:\+\+?|#)?|\S"
)
_SPELLINGS = {"n't": "not", "wo": "will", "ca": "can", "'": "'s"}
_NUMBERED = word_set("version v phase stage type level grade line route gate platform room no. chapter season model")


def tokenise(text: str) -> Tokens:
    found: list[Token] = []
    at = 0
    for value in (*values(text), None):
        found += [_token(match, text) for match in _TOKEN.finditer(text, at, value.start if value else len(text))]
        if value:
            at = value.end
            written = text[value.start : at]
            if isinstance(value, Date):
                found.append(Token(written, "date", value.start, at, value=value))
            elif found and _numbers(found[-1], value, text):
                found.append(Token(written, "name", value.start, at))
            else:
                found.append(Token(written, "quantity", value.start, at, value=value))
    if len(found) > 1 and found[0].kind == "word" and found[1].kind == "name" and _may_begin_name(found[0].word):
        found[0] = Token(found[0].text, "name", found[0].start, found[0].end)
    return tuple(found)


def written(tokens: Sequence[Token]) -> str:
    """The tokens as their sentence spells them."""
    text, end = "", tokens[0].start if tokens else 0
    for token in tokens:
        text += token.text if token.start == end or token.word == "'s" else f" {token.text}"
        end = token.end
    return text


def wording(tokens: Sequence[Token]) -> str:
    """The tokens in lower case, parted by spaces, to be matched against patterns and tables."""
    return " ".join([token.word or token.text.lower() for token in tokens])


def position(tokens: Sequence[Token], words: frozenset[str] | tuple[str, ...], start: int = 0) -> int | None:
    return next((n for n in range(start, len(tokens)) if tokens[n].word in words), None)


def has_name(tokens: Sequence[Token]) -> bool:
    return "name" in [token.kind for token in tokens]


def _token(match: re.Match[str], text: str) -> Token:
    piece, (start, end) = match[0], match.span()
    if piece.islower() and piece.isalpha():
        return Token(piece, "word", start, end, _SPELLINGS.get(piece, piece))
    lower = piece.lower().replace("’", "'")
    if not piece[0].isalnum() and piece[0] != "_":
        possessive = lower == "'s" or (lower == "'" and text[start - 1 : start] == "s")
        return Token(piece, "mark", start, end, "'s" if possessive else piece)
    opening = start == 0 or text[max(start - 2, 0) : start] == ": "
    plain = piece.islower() and not any(map(str.isdigit, piece))
    if plain or (opening and piece[1:] == lower[1:] and is_common(lower)) or lower == "the" or piece == "I":
        return Token(piece, "word", start, end, _SPELLINGS.get(lower, lower))
    return Token(piece, "name", start, end)


def _may_begin_name(word: str) -> bool:
    if word in FUNCTION_WORDS or word in ("today", "now", "according"):
        return word in ("per", "will", "may")
    form = verb(word)
    return not is_adverb(word) and not (form and form[1] == "ing")


def _numbers(before: Token, value: Quantity, text: str) -> bool:
    """Whether the number is part of a name, as in "Basalt 3.10" and "version 2"."""
    if value.dimension or not re.fullmatch(r"[\d.]+", text[value.start : value.end]):
        return False
    if before.word in _NUMBERED or (before.start == 0 and before.kind == "word" and _may_begin_name(before.word)):
        return True
    after = re.match(r" ([a-z]+)", text[value.end : value.end + 30])
    counted = after and is_plural(after[1]) and not verb(after[1])
    return before.kind == "name" and before.end + 1 == value.start and not counted
