"""The names in a text, and the other names that it gives them."""

import re
from functools import lru_cache

from kg.text.dates import MONTHS
from kg.text.values import UNITS
from kg.text.words import name_key
from research.language import designations
from research.language.vocabulary import FUNCTION_WORDS, is_common, is_noun, verb, word_set

HONORIFICS = word_set("dr mr mrs ms prof professor sir dame lord lady rev")
ORGANISATIONS = word_set(
    """academy agency air airlines airways analytics association authority bank board capital club college commission
    committee company corp corporation council energy federation foods foundation fund gmbh group guild holdings
    hospital inc industries institute labs league library llc ltd media ministry motors museum network orchestra
    partners party plc press robotics school services society software studio studios systems team technologies
    trust union united university works"""
)

# Given names that the dictionary knows as common words.
_GIVEN_NAMES = word_set(
    """art bill bob carol dawn dean drew earl eve faith frank gene grace grant guy heather holly hope iris ivy jack
    jean joy ken lily mark martin matt max mike nick norm pat penny peter ray rich rob robin rose ruby sally sandy
    sue ted tom victor violet will"""
)
_CALENDAR = frozenset(MONTHS) | word_set("monday tuesday wednesday thursday friday saturday sunday")
_NOT_NAMES = word_set(
    "i ok todo note true false none table figure fig section chapter step appendix example e.g i.e nb tbd inc ltd jr"
)
_NATIONALITIES = word_set(
    """american australian austrian belgian brazilian british canadian chinese danish dutch european french german
    greek indian irish italian japanese korean mexican norwegian polish russian scottish soviet spanish swedish
    swiss"""
)
_COMMANDS = word_set("see use add note consider let install run remove update make allow set call try today")
_RANKS = word_set("president senator governor general admiral captain colonel mayor chancellor judge ceo historian")
_PARTICLES = word_set("de del della der den di da du dos van von la le al bin ibn y zu &")
_SHORTENED = word_set("st mt dr mr mrs ms prof jr sr")
_PIECE = re.compile(
    r"[a-z]+(?= )|(?:[A-Z]\.){2,}|\d+(?:\.\d+)+\w*|[^\W\u3040-\u9fff\uac00-\ud7af]+"
    r"(?:(?:[-.&]|['’](?!s\b))[^\W\u3040-\u9fff\uac00-\ud7af]+)*(?:\+\+|#)?|\S"
)
_QUOTED_CJK = re.compile(r"[《「『]([^《》「」『』\n]{2,30})[》」』]")
_IDENTIFIER = re.compile(r"[a-z]{3,}[a-z_]*\d\w*|[a-z]+[A-Z]\w*|__[a-z_]+__")
_NUMBER = re.compile(r"\d{1,5}|v?\d+(?:\.\d+)+\w*")
_BRACKET = re.compile(r"(?<=\S) \(([^()\n]{2,80})\)")
_ALSO_KNOWN = re.compile(
    r"(?:,| \(| is| was) ?(?:(?:also|better|commonly|otherwise) (?:known as|called)|a\.k\.a\.|aka) (?:the )?[\"“]?"
)


def names(text: str) -> list[str]:
    """Proper names, designations, products with their version, acronyms and identifiers: each once, in order."""
    found = [text[start:end] for start, end in name_spans(text)]
    for match in designations.PLURAL.finditer(text):
        found += [f"{match[1]} {number}" for number in re.findall(r"\d+", match[2])]
        found = [name for name in found if f"{match[1]}s" not in name.split()]
    return list(dict.fromkeys(found + _QUOTED_CJK.findall(text)))


def aliases(text: str) -> list[tuple[str, str]]:
    """(short, long) for each acronym that the text spells out and each name that it says is another."""
    found = []
    for match in _BRACKET.finditer(text):
        before, inside = text[max(match.start() - 120, 0) : match.start()].split(), match[1]
        if _is_acronym(inside) and (long := _spelled_out(inside, before)):
            found.append((inside, long))
        elif before and _is_acronym(before[-1]) and _spelled_out(before[-1], inside.split()) == inside:
            found.append((before[-1], inside))
    if matches := list(_ALSO_KNOWN.finditer(text)):
        spans = name_spans(text)
        ending = {end: text[start:end] for start, end in spans}
        starting = {start: text[start:end] for start, end in spans if not re.match(r"['’]s| [a-z]+ of", text[end:])}
        for match in matches:
            if match.start() in ending and match.end() in starting:
                short, long = sorted((ending[match.start()], starting[match.end()]), key=len)
                found.append((short, long))
    return [(short, long) for short, long in dict.fromkeys(found) if name_key(short) != name_key(long)]


def is_personal(name: str) -> bool:
    """Whether a name has the shape of a person's: a few capitalised words, not all of them in the dictionary."""
    parts = [part for part in name.split() if part not in _PARTICLES]
    return (
        2 <= len(parts) <= 4
        and all(part[0].isupper() and not any(map(str.isdigit, part)) for part in parts)
        and not any(part.lower() in ORGANISATIONS or (part.isupper() and part.isalpha()) for part in parts)
        and (parts[0].lower() in _GIVEN_NAMES or not all(map(is_common, parts)))
    )


@lru_cache(maxsize=256)
def name_spans(text: str) -> tuple[tuple[int, int], ...]:
    """Where the names stand in the text."""
    pieces = list(_PIECE.finditer(text))
    spans, at = [], 0
    while at < len(pieces):
        word = pieces[at][0]
        if word[0].isupper():
            last = _last_piece(text, pieces, at)
            if span := _trimmed(text, pieces, at, last):
                spans.append(span)
            at = last
        elif not (word.isalpha() and word.islower()) and _IDENTIFIER.fullmatch(word) and word not in UNITS:
            spans.append(pieces[at].span())
        at += 1
    return tuple(spans)


def _last_piece(text: str, pieces: list[re.Match[str]], at: int) -> int:
    """Where the run of capitalised words that begins at `at` ends."""
    while at + 1 < len(pieces):
        word, following = pieces[at][0], [piece[0] for piece in pieces[at + 1 : at + 4]] + ["", ""]
        gap = text[pieces[at].end() : pieces[at + 1].start()]
        initial = (len(word) == 1 and word.isupper()) or word.lower() in _SHORTENED
        if (
            following[0] == "."
            and initial
            and following[1][:1].isupper()
            and following[1].lower() not in FUNCTION_WORDS
        ):
            at += 2
        elif gap not in (" ", "\u00a0"):
            break
        elif following[0][0].isupper() and not (following[0].lower() in _CALENDAR and following[1].isdigit()):
            at += 1
        elif _NUMBER.fullmatch(following[0]):
            year = re.fullmatch(r"(1[5-9]|20)\d\d", following[0]) and not word.isupper()
            counted = following[1] in UNITS or following[1].lower() in _CALENDAR - {"may"}
            grouped = following[1] == "," and len(following[2]) == 3 and following[2].isdigit()
            return at if year or counted or grouped or word.lower() in FUNCTION_WORDS else at + 1
        elif following[1][:1].isupper() and (following[0] in _PARTICLES or (following[0] == "of" and is_common(word))):
            if following[0] == "of" and _opens_sentence(text, pieces[at].start()) and word.lower() not in ORGANISATIONS:
                break
            at += 2
        else:
            break
    return at


def _trimmed(text: str, pieces: list[re.Match[str]], first: int, last: int) -> tuple[int, int] | None:
    """The run without the words that are capitalised only because they open a sentence, or None if that is all."""
    word = pieces[first][0]
    lower = re.sub(r"(?<=^i)['’]\w+$", "", word.lower())
    if (word[1:].islower() or word in ("A", "I")) and (
        lower in FUNCTION_WORDS or _opens_sentence(text, pieces[first].start())
    ):
        participle = (form := verb(lower)) and form[1] in ("ing", "past") and lower not in ORGANISATIONS
        idle = (
            lower in FUNCTION_WORDS
            or lower in _COMMANDS
            or participle
            or (lower.endswith("ly") and is_common(lower) and not is_noun(lower))
        )
        if idle or (first == last and is_common(word)):
            first += 1
    while first <= last and (pieces[first][0].lower() in HONORIFICS or not pieces[first][0][0].isupper()):
        first += 1
    if (
        last - first == 2
        and pieces[first][0].lower() in _RANKS
        and is_personal(text[pieces[first + 1].start() : pieces[last].end()])
    ):
        first += 1
    if first > last:
        return None
    head = pieces[first][0]
    alone = first == last or pieces[first + 1][0][0].isdigit()
    if alone and (head.lower() in _CALENDAR or head.lower() in _NOT_NAMES or head in UNITS):
        return None
    if first == last and ((len(head) == 1 and head not in ("C", "R")) or head.lower() in _NATIONALITIES):
        return None
    end = pieces[last].end()
    suffix = re.search(r"(?<=\w)-(?:based|like|specific|style|born|only|level|related|compatible)$", pieces[last][0])
    return pieces[first].start(), end - len(suffix[0]) if suffix else end


def _opens_sentence(text: str, at: int) -> bool:
    before = text[max(at - 6, 0) : at].rstrip(" \"“'‘([*")
    return not before or before[-1] in ".!?:\n|"


def _is_acronym(word: str) -> bool:
    return 2 <= len(word) <= 10 and " " not in word and sum(map(str.isupper, word)) >= 2 and word[0].isalpha()


def _spelled_out(acronym: str, words: list[str]) -> str | None:
    """The last few words, if their initials (and letters within them, as in "ribonucleic acid") give the acronym."""
    letters = [letter for letter in acronym.removesuffix("s").lower() if letter.isalnum()]

    fitting = []
    for count in range(1, min(len(words), len(letters) + 3) + 1):
        phrase = " ".join(words[-count:])
        if re.search(r"[,;:()\[\]\"“”]|\. ", phrase):
            break
        parts = [part for part in re.split(r"[ /-]", phrase.lower()) if part and part not in FUNCTION_WORDS]
        remaining = iter(phrase.lower())
        if words[-count].lower() in FUNCTION_WORDS or phrase[0].lower() != letters[0]:
            continue
        if not all(letter in remaining for letter in letters):
            continue
        if [part[0] for part in parts] == letters:
            return phrase
        if 2 <= len(parts) <= len(letters) and all(part[0] in letters for part in parts):
            fitting.append(phrase)
    return fitting[0] if fitting else None
