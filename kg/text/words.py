"""Words as keys: ids, names, keywords, stems and DOIs, and the script and language that a text is written in."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from Stemmer import Stemmer

# The vowel signs of South and South-East Asian scripts tell words apart, but are not letters to `re`.
_VOWELS = "\u0900-\u0963\u0981-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ece\u0f71-\u0fbc\u102b-\u103e\u17b4-\u17d3"
_NAME_PART = re.compile(rf"\d+(?:\.\d+)+[^\W_]*|[^\W_]+(?:[{_VOWELS}]+[^\W_]*)*[+#]*")
_COMPANY_FORMS = frozenset("inc ltd llc plc gmbh corp".split())
_CJK = "\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_CJK_RUN = re.compile(f"([{_CJK}]+)")

STOP_WORDS = frozenset(
    """a about after all also an and any are as at be been before being between both but by can could did do does
    doing during each for from had has have having he her here him his how i if in into is it its may me might more
    most must my no nor not of on only or other our out over s shall she should so some such t than that the their
    them then there these they this those through to under up us very was we were what when where whether which while
    who whom whose why will with would you your""".split()
)

DOI = re.compile(r"(?:doi:\s*|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S{1,200}?)[.,;]?(?!\S)", re.IGNORECASE)
"""Its group is the DOI, without a prefix before it or the sentence's punctuation after it."""


COMMON_WORDS = {
    language: frozenset(common.split())
    for language, common in {
        "english": "the of and is are was were to in that with for by from has have it its not on be which a an as",
        "german": "der die das und ist sind nicht ein eine von mit den dem des im zu auf wird wurde seit hat bei wie",
        "french": "le la les des est et une un du de dans pour que qui sur sont au aux par avec pas depuis en",
        "spanish": "el la los las es y una un del de en para que por con se al su desde fue tiene",
        "portuguese": "o os um uma do da dos das de em para que por com se ao na foi desde tem",
        "italian": "il la gli le di che una un del della per con sono nel alla dal ha",
        "dutch": "de het een van en niet dat met voor zijn op wordt werd sinds heeft",
    }.items()
}


def digest(*parts: object) -> str:
    """A stable id for the given values."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def words(text: str) -> list[str]:
    """Lower-case words without accents. `C++` and `3.10` stay whole."""
    if not text.isascii():
        split = unicodedata.normalize("NFKD", text)
        text = unicodedata.normalize("NFC", re.sub("(?<=[a-zA-Z])[\u0300-\u036f]+", "", split))
    return _NAME_PART.findall(text.casefold())


def name_key(name: str) -> str:
    """What spellings of one name share: case, accents, "the", a possessive and "Inc." make no difference."""
    parts = words(re.sub(r"['’]s$", "", name.strip()))
    if len(parts) > 1 and parts[0] == "the":
        del parts[0]
    if len(parts) > 1 and parts[-1] in _COMPANY_FORMS:
        del parts[-1]
    return " ".join(parts)


def mentions(text: str, name: str) -> bool:
    return f" {name_key(name)} " in f" {name_key(text)} "


def keywords(text: str) -> list[str]:
    """The words worth searching for. Korean, Chinese and Japanese runs become overlapping pairs of characters."""
    if text.isascii():
        return [word for word in words(text) if word not in STOP_WORDS]
    found: list[str] = []
    for word in words(text):
        for n, part in enumerate([word] if word.isascii() else _CJK_RUN.split(word)):
            if n % 2:
                found += [part[i : i + 2] for i in range(max(len(part) - 1, 1))]
            elif part and part not in STOP_WORDS:
                found.append(part)
    return found


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Snowball's English stem. No stored id is made from it."""
    return str(Stemmer("english").stemWord(word)) if word.isalpha() else word  # One object cannot serve two threads.


def stems(text: str) -> list[str]:
    """The stems of a text's keywords."""
    return [stem(word) for word in keywords(text)]


def script(text: str) -> str:
    """The script that a text is written in.

    Names and code stay in Latin letters in any language, so another script need not have most of the letters.
    """
    if text.isascii():
        return "latin"
    counts = Counter(unicodedata.name(letter, "?").split()[0].lower() for letter in text if letter.isalpha())
    latin = counts.pop("latin", 0)
    if counts.total() < max(2, 0.15 * latin):
        return "latin"
    return "japanese" if counts["hiragana"] or counts["katakana"] else counts.most_common(1)[0][0]


def language(text: str) -> str:
    """The language of a text: its script, or for Latin letters the language whose common words it uses most.

    In doubt, it is English.
    """
    if (written := script(text)) != "latin":
        return written
    said = words(text)
    counts = {name: sum(word in common for word in said) for name, common in COMMON_WORDS.items()}
    counts["another"] = sum(word.islower() and word.isalpha() and not word.isascii() for word in text.split()) // 2
    return max(counts, key=counts.__getitem__)


def in_other_script(query: str) -> bool:
    """Whether most of its words are in a script that an English model cannot read."""
    found = keywords(query)
    return 2 * sum(not word.isascii() for word in found) > len(found)


def mostly_not_english(texts: Sequence[str]) -> bool:
    """Whether most of this text, by its size in bytes, is not English."""
    sizes = [len(text.encode(errors="replace")) for text in texts]
    return 2 * sum(size for size, text in zip(sizes, texts, strict=True) if language(text) != "english") > sum(sizes)


def is_web(uri: str) -> bool:
    return uri.strip().lower().startswith(("http://", "https://"))


def link_target(uri: str) -> str:
    """The address with no space or bracket in it, so that it can stand in a Markdown link."""
    return quote(uri, safe="%/:?#@!$&*+,;=")
