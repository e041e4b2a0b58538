"""Whether a sentence's figures are in its quotes, when the two need not be in one language."""

import math
import re
import unicodedata

from kg.dates import MONTHS
from research.language.values import Quantity, values

_POWERS = {
    3: "thousand 千 тыс",
    4: "万 萬 만",
    6: "million 百万 млн миллион",
    7: "千万",
    8: "亿 億 억",
    9: "billion 十亿 млрд миллиард",
    12: "trillion 万亿 兆",
}
_SCALES = {word: 10.0**power for power, words in _POWERS.items() for word in words.split()}
_NUMBER = re.compile(rf"(\d+(?:,\d{{3}})*(?:\.\d+)?)\s*({'|'.join(sorted(_SCALES, key=len, reverse=True))})?")


def unbacked_figure(claim: str, evidence: str) -> str | None:
    """The first number of the claim that the evidence lacks. "6100万" is "61 million", and "4月" is "April"."""
    given = [amount for _, amount in _numbers(evidence)]
    given += [one.amount for one in values(evidence) if isinstance(one, Quantity)]
    given += [MONTHS[word.lower()] for word in re.findall(r"\b[A-Z][a-z]+", evidence) if word.lower() in MONTHS]
    unbacked = (text for text, amount in _numbers(claim) if not any(math.isclose(amount, other) for other in given))
    return next(unbacked, None)


def _numbers(text: str) -> list[tuple[str, float]]:
    found = _NUMBER.finditer(unicodedata.normalize("NFKC", text))
    return [(one[0].strip(), float(one[1].replace(",", "")) * _SCALES.get(one[2], 1)) for one in found]
