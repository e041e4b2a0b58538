"""The LaTeX of bibliography fields, as plain text."""

import re
import unicodedata

from research.documents.charsets import one_line

_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdck",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        strict=True,
    )
)
_SYMBOLS = dict(
    pair.split(":")
    for pair in """ss:ß o:ø O:Ø l:ł L:Ł ae:æ AE:Æ oe:œ OE:Œ aa:å AA:Å i:ı j:ȷ dh:ð th:þ dots:… ldots:… textendash:–
    textemdash:— textquotesingle:' textquoteright:’ textquoteleft:‘ textquotedblleft:“ textquotedblright:” times:×
    pm:± sim:~ approx:≈ le:≤ leq:≤ ge:≥ geq:≥ textless:< textgreater:> textdegree:° rightarrow:→ to:→ infty:∞ cdot:·
    hyphen:- slash:/ S:§ pounds:£ euro:€ lambda:λ TeX:TeX LaTeX:LaTeX BibTeX:BibTeX log:log""".split()
)
_ACCENTED = re.compile(r"\\(?:([`'^~=.\"])|([urHvdck])(?![a-zA-Z])) ?(?:\{\\?([a-zA-Z])\}|\\?([a-zA-Z]))")
_MARKUP = re.compile(r"\\([a-zA-Z]+)\*? ?|\\(.)|---?|``|''|[{}~]|\$(?!\d)|\$(?=[^$\s]{1,30}\$)")
_LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "~": " "}


def strip_latex(text: str) -> str:
    text = _ACCENTED.sub(lambda match: (match[3] or match[4]) + _ACCENTS[match[1] or match[2]], text)
    return one_line(_MARKUP.sub(_plain, text))


def _plain(match: re.Match[str]) -> str:
    if command := match[1]:
        symbol = _SYMBOLS.get(command) or _greek(command)
        return symbol + " " * (match[0].endswith(" ") and not (len(command) <= 2 and symbol.isalpha()) and bool(symbol))
    if escaped := match[2]:
        return " " if escaped in "\\,; " else "" if escaped in "-/@!()" else escaped
    return _LIGATURES.get(match[0], "")


def _greek(name: str) -> str:
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name}")
    except KeyError:
        return ""  # A command such as \emph, whose argument stays.
