"""Words, figures and languages, told apart well enough to compare two texts without a model."""

import re
import unicodedata
from collections import Counter

from kg.dates import MONTHS
from kg.names import keywords, words

_COMMON_WORDS = {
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
_NUMBER_WORDS = {
    word: str(number)
    for series in (
        "one two three four five six seven eight nine ten eleven twelve",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for number, word in enumerate(series.split(), 1)
} | {month: str(number) for month, number in MONTHS.items()}
_FIGURE = re.compile(r"\d{1,3}(?:[, \u202f]\d{3})+(?![\d])(?:\.\d+)?|\d+(?:[.,]\d+)*")
_SCALED = re.compile(r"\d\s*(?:[kmb]\b|bn\b|thousand|[mb]illi|trilli|[万萬億亿만억조])", re.IGNORECASE)
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|nearly|almost|approximately|some)\s+\W?$|[~≈]\s*$", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_ROOT = 5


def roots(text: str) -> set[str]:
    """Keywords cut shorter than for a search, since a paraphrase turns "drives" into "driven" or "driving"."""
    common = _COMMON_WORDS.get(language(text), frozenset())
    found = (word for word in keywords(text) if word not in common)
    return {re.sub(r"(?<=...)(?:ing|e?d|e?s|e)$", "", word)[:_ROOT] if word.isalpha() else word for word in found}


def script(text: str) -> str:
    """Names and code stay in Latin letters in any language, so another script need not have most of the letters."""
    if text.isascii():
        return "latin"
    counts = Counter(unicodedata.name(letter, "?").split()[0].lower() for letter in text if letter.isalpha())
    latin = counts.pop("latin", 0)
    if counts.total() < max(2, 0.15 * latin):
        return "latin"
    return "japanese" if counts["hiragana"] or counts["katakana"] else counts.most_common(1)[0][0]


def language(text: str) -> str:
    """A script, or for Latin letters the language whose commonest words it uses most. In doubt, English."""
    if (written := script(text)) != "latin":
        return written
    said = words(text)
    counts = {name: sum(word in common for word in said) for name, common in _COMMON_WORDS.items()}
    counts["another"] = sum(word.islower() and word.isalpha() and not word.isascii() for word in text.split()) // 2
    return max(counts, key=counts.__getitem__)


def figures(text: str) -> set[str]:
    return {_plain(figure) for figure in _FIGURE.findall(text)}


def figures_given(claim: str, evidence: str, *, translated: bool) -> bool:
    """Whether each figure of a claim is in the evidence: in digits, in words, on another scale or duly rounded."""
    given = figures(evidence) | {_NUMBER_WORDS[word] for word in words(evidence) if word in _NUMBER_WORDS}
    given |= {_plain(part) for figure in _FIGURE.findall(evidence) if " " in figure for part in figure.split()}
    # "1.2 million", "1,200,000", "1,2 Millionen" and "120万" have only their leading digits in common.
    rescaled = {_digits(figure) for figure in given} if translated or _SCALED.search(f"{claim} {evidence}") else set()
    for match in _FIGURE.finditer(claim):
        figure = _plain(match[0])
        scale_differs = translated or bool(_SCALED.match(claim, match.end() - 1)) != _is_scaled(figure, evidence)
        if figure in given or (scale_differs and _digits(figure) in rescaled):
            continue
        if not (_ROUGHLY.search(claim, 0, match.start()) and any(_is_near(figure, other) for other in given)):
            return False
    return True


def denies(text: str) -> bool:
    return len(_DENIAL.findall(text)) % 2 == 1


def _is_scaled(figure: str, text: str) -> bool:
    """Whether the text gives the same leading digits with a word such as "million"."""
    same = (match for match in _FIGURE.finditer(text) if _digits(_plain(match[0])) == _digits(figure))
    return any(_SCALED.match(text, match.end() - 1) for match in same)


def _plain(figure: str) -> str:
    western = "".join(str(unicodedata.digit(mark, mark)) for mark in figure)
    return re.sub(r"^0+(?=\d)|[, \u202f](?=\d{3}(?!\d))", "", western).replace(",", ".")


def _digits(figure: str) -> str:
    return figure.replace(".", "").strip("0")


def _is_near(figure: str, other: str) -> bool:
    numbers = all(one.count(".") < 2 for one in (figure, other))
    return numbers and abs(float(figure) - float(other)) <= 0.05 * float(other)
