"""The numbers, measures and dates of a text, whatever their spelling."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from kg.text.dates import MONTHS, first_day

# dimension | worth in the dimension's base unit | spellings, where a final * allows a plural
_UNITS = """
length | 1 | m, metre*, meter*
length | 1000 | km, kilometre*, kilometer*
length | 0.01 | cm, centimetre*, centimeter*
length | 0.001 | mm, millimetre*, millimeter*
length | 1e-6 | µm, μm, micrometre*, micrometer*, micron*
length | 1e-9 | nm, nanometre*, nanometer*
length | 1609.344 | mi, mile*
length | 1852 | nautical mile*
length | 0.3048 | ft, foot, feet
length | 0.9144 | yd, yard*
length | 0.0254 | inch, inches
length | 9.4607e15 | light-year*, light year*
area | 1 | m2, m², sq m, square metre*, square meter*
area | 1e6 | km2, km², sq km, square km, square kilometre*, square kilometer*
area | 1e4 | ha, hectare*
area | 4046.856 | acre*
area | 2589988 | sq mi, square mile*
area | 0.092903 | sq ft, square feet
volume | 1 | L, l, litre*, liter*
volume | 0.001 | ml, mL, cc, millilitre*, milliliter*
volume | 1000 | m3, m³, cubic metre*, cubic meter*
volume | 3.78541 | gallon*
mass | 1 | kg, kilo*, kilogram*
mass | 0.001 | g, gram*
mass | 1e-6 | mg, milligram*
mass | 1e-9 | µg, μg, mcg, microgram*
mass | 1000 | t, tonne*, ton*, metric ton*
mass | 0.453592 | lb*
mass | 0.0283495 | oz, ounce*
duration | 0.001 | ms, millisecond*
duration | 1 | sec*, second*
duration | 60 | min*, minute*
duration | 3600 | h, hr*, hour*
duration | 86400 | day*
duration | 604800 | wk*, week*
duration | 2629800 | month*
duration | 31557600 | yr*, year*
duration | 315576000 | decade*
duration | 3155760000 | century, centuries
speed | 1 | km/h, kph, kmh, kilometres per hour, kilometers per hour, kilometres an hour, km per hour
speed | 1.609344 | mph, miles per hour, miles an hour
speed | 3.6 | m/s, metres per second, meters per second
speed | 1.852 | knot*
data | 0.125 | bit*
data | 1 | byte*
data | 1e3 | kB, KB, kilobyte*
data | 1e6 | MB, megabyte*
data | 1e9 | GB, gigabyte*
data | 1e12 | TB, terabyte*
data | 1e15 | PB, petabyte*
data | 1024 | KiB
data | 1048576 | MiB
data | 1073741824 | GiB
bandwidth | 1e6 | Mbps, Mbit/s, megabits per second
bandwidth | 1e9 | Gbps, Gbit/s, gigabits per second
power | 1 | W, watt*
power | 1e3 | kW, kilowatt*
power | 1e6 | MW, megawatt*
power | 1e9 | GW, gigawatt*
power | 745.7 | hp, horsepower
energy | 1 | Wh, watt-hour*
energy | 1e3 | kWh, kilowatt-hour*, kilowatt hour*
energy | 1e6 | MWh, megawatt-hour*, megawatt hour*
energy | 1e9 | GWh, gigawatt-hour*, gigawatt hour*
frequency | 1 | Hz, hertz
frequency | 1e3 | kHz, kilohertz
frequency | 1e6 | MHz, megahertz
frequency | 1e9 | GHz, gigahertz
voltage | 1 | V, volt*
voltage | 1e3 | kV, kilovolt*
charge | 1 | mAh
pressure | 1 | mmHg, mm Hg
temperature | 1 | °C, ° C, ℃, degrees Celsius, degrees C, degrees centigrade
fahrenheit | 0.5555555556 | °F, ° F, degrees Fahrenheit, degrees F
kelvin | 1 | kelvin*
percent | 1 | %, ％, percent, per cent, pct, Prozent
points | 1 | percentage point*
points | 0.01 | basis point*
money USD | 1 | USD, dollar*, US dollar*, U.S. dollar*
money USD | 0.01 | cent*
money EUR | 1 | EUR, €, euro*, Euro*
money GBP | 1 | GBP, pound*, pounds sterling
money JPY | 1 | JPY, yen
money CNY | 1 | CNY, RMB, yuan
money INR | 1 | INR, rupee*
money CHF | 1 | CHF, franc*, Swiss franc*
money KRW | 1 | KRW
money krona | 1 | kr, krona, kronor, krone, kroner, crowns
"""


Agreement = Literal["equal", "compatible", "different", "unrelated"]
"""`compatible` values differ only in precision; `unrelated` ones do not measure the same kind of thing."""
Bound = Literal["exact", "about", "over", "under"]


def _units() -> dict[str, tuple[str, float]]:
    table = {}
    for line in _UNITS.strip().splitlines():
        dimension, worth, spellings = line.split(" | ")
        for spelling in spellings.split(", "):
            for ending in ("", "s"):
                table[spelling.replace("*", ending)] = (dimension, float(worth))
    return table


UNITS = _units()
CURRENCIES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"}
CURRENCIES |= {"A$": "AUD", "C$": "CAD", "R$": "BRL", "HK$": "HKD"}
CURRENCIES |= {code: code for code in "USD EUR GBP JPY CNY INR CHF AUD CAD SEK NOK DKK KRW BRL".split()}


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number at `text[start:end]`, converted to the base unit of its dimension."""

    amount: float
    dimension: str
    """Such as "length", "percent" or "money USD". Empty for a plain number."""
    start: int
    end: int
    step: float = 1.0
    """What the last written digit is worth."""
    factor: float = 1.0
    """What the written unit is worth."""
    bound: Bound = "exact"
    upper: float | None = None
    """The end of a range such as "10 to 15 km"."""


@dataclass(frozen=True, slots=True)
class Date:
    """A date at `text[start:end]`, as in `kg.text.dates`. "--03" and "--03-05" have no year."""

    when: str
    start: int
    end: int
    until: str | None = None
    """The end of a quarter, a season or a decade."""


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(re.escape(spelling) for spelling in sorted(spellings, key=len, reverse=True))


_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {w: n for n, w in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7}
_SCALES |= {"billion": 1e9, "trillion": 1e12, "mn": 1e6, "bn": 1e9, "tn": 1e12}
_FOREIGN_POWERS = {
    3: "千 тыс Tausend",
    4: "万 萬 만",
    6: "百万 млн Million Millionen Mio. millions millón millones milhão milhões milione milioni miljoen",
    7: "千万",
    8: "亿 億 억",
    9: "十亿 млрд Milliarde Milliarden Mrd. milliard milliards miliardo miliardi miljard Billion",
    12: "万亿 兆",
}
_SCALES_AFTER_DIGITS = _SCALES | {w: 10.0**power for power, words in _FOREIGN_POWERS.items() for w in words.split()}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys("about,around,approximately,approx.,roughly,nearly,almost,some,circa,~".split(","), "about"),
    **dict.fromkeys(("an estimated", "close to", "just over", "just under"), "about"),
    **dict.fromkeys(
        ("over", "more than", "at least", "above", "upwards of", "greater than", "older than", ">"), "over"
    ),
    **dict.fromkeys(("under", "less than", "fewer than", "at most", "below", "younger than", "<"), "under"),
}
_PART = r"(?:1[/⁄][2348]|2[/⁄]3|3[/⁄][48]|[57][/⁄]8)(?![\d/])"
_VULGAR = "½⅓⅔¼¾⅛⅜⅝⅞"
_DIGITS = (
    rf"(?:\d{{1,6}}[-‐‑–\ \u00a0])?{_PART}|(?:\d{{1,6}}\ ?)?[{_VULGAR}]|"
    r"\d{1,3}(?:[,\u202f\u00a0]\d{3}){1,6}(?:\.\d{1,15})?|\d{1,18}(?:\.\d{1,15})?"
)
_WORD, _SCALE = _any_of(_NUMBER_WORDS), _any_of(_SCALES)
_QUANTITY = re.compile(
    rf"""(?<![A-Za-z\d_.,/:+#-])(?:(?P<bound>(?ai:{_any_of(_BOUNDS)}))\ ?)?
    \+?(?:(?P<currency>{_any_of(CURRENCIES)})\ ?)?
    (?:(?P<minus>[-−])?(?P<digits>{_DIGITS})(?:(?:\ ?[-–]\ ?|\ to\ )[$€£]?(?P<upper>{_DIGITS}))?(?![.,]?\d)
        (?:[\ \u00a0\u202f]?(?P<scale>{_any_of(_SCALES_AFTER_DIGITS)})(?![A-Za-z瓦克米卡])
          |(?P<short>(?(currency)[kKmMbBT]|[kKMB]))\b)?
      |(?P<words>(?ai:(?:{_WORD}|(?:half\ )?a(?=\ (?:{_SCALE})))
        (?:[ -](?:{_SCALE}|{_WORD})|(?<=hundred)\ and\ (?:{_WORD})){{0,8}}))\b)
    (?:[ \u00a0\u202f-]?(?P<unit>{_any_of(UNITS)}))?(?![A-Za-z\d_À-ɏ]|-[^\W\d])""",
    re.VERBOSE,
)
_CLOCK = re.compile(r"(?<![\w:.])(\d{1,2})(?:[:.](\d\d))? ?([ap])\.?m\b|(?<![\w:.])([012]?\d):([0-5]\d)(?![\d:])", re.I)

_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_FRACTION_SIGN = re.compile(_any_of(_PARTS))
_FRACTION = re.compile(
    rf"(?ai:\b(?:(a|one|two|three|four)[ -]({_any_of(_PARTS)})s?|(?<=by )half))(?= of (?!a )|[.,]|$)"
)

_MONTH = "(?:" + "|".join(sorted((name.title() for name in MONTHS), key=len, reverse=True)) + r")\b"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|2[01])\d\d"
_PARTS_OF_YEAR = {"early": (1, 4), "mid": (5, 8), "late": (9, 12), "spring": (3, 5), "summer": (6, 8)}
_PARTS_OF_YEAR |= {"autumn": (9, 11), "fall": (9, 11), "first half": (1, 6), "second half": (7, 12)}
for _n, _ordinal in enumerate(("first", "second", "third", "fourth")):
    _PARTS_OF_YEAR[f"q{_n + 1}"] = _PARTS_OF_YEAR[f"{_ordinal} quarter"] = (3 * _n + 1, 3 * _n + 3)
_DATE = re.compile(
    rf"""(?<![A-Za-z\d_.$€£#/])(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,?\ )?(?:
      (?P<y1>{_YEAR})[-/](?P<m1>[01]\d)(?:[-/](?P<d1>[0-3]\d))?
    | (?P<a>[0-3]?\d)[/.](?P<b>[0-3]?\d)[/.](?P<y2>{_YEAR})
    | (?:the\ )?(?P<d3>{_DAY})(?:\ of\ |[ -])(?P<m3>{_MONTH})(?:\.?,?[ -](?P<y3>{_YEAR}))?
    | (?P<m4>{_MONTH})(?:\.?\ (?P<d4>{_DAY})\b)?(?:\.?(?:,|\ of)?\ (?P<y4>{_YEAR}))?
    | (?ai:(?:the\ )?(?P<part>{_any_of(_PARTS_OF_YEAR)}))(?:\ of\ |[ -])(?P<y5>{_YEAR})
    | (?:the\ )?(?P<century>[12]?[1-9]|[12]0)(?:st|nd|rd|th)\ [Cc]entury(?!\ BC)
    | (?:the\ )?(?P<decade>\d{{3}})0s
    | (?:FY\ ?|fiscal\ (?:year\ )?|the\ year\ )?(?P<year>{_YEAR})
    )(?![\w%]|[.,]\d)
    | (?P<y6>{_YEAR})\ ?[年년](?:\ ?(?P<m6>[01]?\d)[月월](?:\ ?(?P<d6>[0-3]?\d)[日일])?)?""",
    re.VERBOSE,
)
_DATE_SIGN = re.compile(r"\d{4}|entury|[JFMASOND](?:an|eb|ar|pr|ay|un|ul|ug|ep|ct|ov|ec)")
_QUANTITY_SIGN = re.compile(rf"\d+|[{_VULGAR}]|\b(?=[zotfsenhdmblcZOTFSEN])(?ai:{_WORD}|{_SCALE})\b")
_CLOCK_SIGN = re.compile(r"\d(?::\d| ?[aApP]\.?[mM])")
_WORD_START = re.compile(r"(?<![A-Za-z\d])\S")
_LEAD_IN = 24
"""The most characters that stand before the sign, as in "the second quarter of 2024"."""
_BEFORE_DATE = set("in on since until till from by during before after of for between and to the its last next".split())
_PLURAL = re.compile(r"[a-z]+(?<![siu])s|people|staff|data|police|children|(?:wo)?men|they|we|you")
_WORD_BEFORE = re.compile(r"(\w+) $")
_WORD_AFTER = re.compile(r" ([^\W\d]+)")


def dates(text: str) -> list[Date]:
    """The dates of a text, in order. One that could be either of two days keeps only its year."""
    found = []
    for match in _matches(_DATE, _DATE_SIGN, text):
        if _is_date(match, text) and (date := _date(match)):
            found.append(date)
    return found


def quantities(text: str) -> list[Quantity]:
    """The numbers of a text that are no part of a date or of an identifier such as 3.10.1, in order."""
    return [value for value in values(text) if isinstance(value, Quantity)]


def values(text: str) -> list[Quantity | Date]:
    """Dates and quantities together, in order and without overlap."""
    found: list[Quantity | Date] = [*dates(text)]
    if _CLOCK_SIGN.search(text):
        found += map(_time_of_day, _CLOCK.finditer(_masked(text, found)))
    if _FRACTION_SIGN.search(text):
        found += map(_fraction, _FRACTION.finditer(_masked(text, found)))
    for match in _matches(_QUANTITY, _QUANTITY_SIGN, _masked(text, found)):
        # A capital in mid-sentence makes a name of it: "Pixel Nine".
        if not (
            match["words"]
            and match["words"][0].isupper()
            and _WORD_BEFORE.search(text[max(match.start() - 2, 0) : match.start()])
        ):
            found.append(_quantity(match))
    return sorted(found, key=lambda value: value.start)


def agreement(a: Quantity | Date, b: Quantity | Date) -> Agreement:
    if isinstance(a, Date) and isinstance(b, Date):
        return _dates_agree(a, b)
    if isinstance(a, Quantity) and isinstance(b, Quantity) and a.dimension == b.dimension:
        return _quantities_agree(a, b)
    return "unrelated"


def _matches(pattern: re.Pattern[str], sign: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """What `finditer` gives, but the costly pattern is tried only at the words just before a cheap sign of it."""
    at = 0
    for hint in sign.finditer(text):
        for start in _WORD_START.finditer(text, max(at, hint.start() - _LEAD_IN), hint.end()):
            if match := pattern.match(text, start.start()):
                at = match.end()
                yield match
                break


def _masked(text: str, found: Iterable[Quantity | Date]) -> str:
    pieces, at = [], 0
    for value in sorted(found, key=lambda value: value.start):
        pieces += [text[at : value.start], "\0" * (value.end - value.start)]
        at = value.end
    return "".join(pieces) + text[at:]


def _is_date(match: re.Match[str], text: str) -> bool:
    """Tells the year from the count in "1200 employees", and the month from the name in "Theresa May"."""
    bare_month = match["m4"] and not (match["d4"] or match["y4"])
    if not bare_month and match[0] != match["year"]:
        return True
    word = _WORD_BEFORE.search(text, max(match.start() - 20, 0), match.start())
    before = word[1] if word else ""
    after = word[1] if (word := _WORD_AFTER.match(text, match.end())) else ""
    if bare_month:
        return before.lower() in _BEFORE_DATE - {"the", "its", "and", "of"} and not after[:1].isupper()
    if before in ("PEP", "RFC", "ISO") or (after in UNITS and after not in ("in", "second")):
        return False
    counted = _PLURAL.fullmatch(after) and after not in ("was", "has", "as", "series", "news")
    return not counted or before.lower() in ("in", "since", "until", "during", "the", "its", "s")


def _date(match: re.Match[str]) -> Date | None:
    start, end = match.span()
    if match["decade"]:
        return Date(f"{match['decade']}0", start, end, f"{match['decade']}9")
    if match["century"]:
        hundreds = int(match["century"]) - 1
        return Date(f"{hundreds:02}01", start, end, f"{hundreds + 1:02}00")
    if match["part"]:
        first, last = _PARTS_OF_YEAR[match["part"].lower()]
        return Date(f"{match['y5']}-{first:02}", start, end, f"{match['y5']}-{last:02}")
    year = next(filter(None, match.group("y1", "y2", "y3", "y4", "y6", "year")), "")
    month = next(filter(None, match.group("m1", "m3", "m4", "m6")), "")
    day = next(filter(None, match.group("d1", "d3", "d4", "d6")), "")
    parts = [MONTHS.get(month.lower()) or int(month)] if month else []
    parts += [int(day.rstrip("stndrh"))] if day else []
    if match["a"]:
        low, high = sorted((int(match["a"]), int(match["b"])))
        parts = [low, high] if high > 12 or low == high else []
    rest = "".join(f"-{part:02}" for part in parts)
    try:
        first_day((year or "2000") + rest)
    except ValueError:  # "2015-16" is a season that begins in 2015, and "31 June" is nothing.
        return Date(year, start, end) if match["y1"] and not day else None
    return Date((year or "-") + rest, start, end)


def _time_of_day(match: re.Match[str]) -> Quantity:
    hour = int(match[4]) if match[4] else int(match[1]) % 12 + 12 * (match[3].lower() == "p")
    return Quantity(60 * hour + int(match[2] or match[5] or 0), "time of day", *match.span())


def _fraction(match: re.Match[str]) -> Quantity:
    share = _NUMBER_WORDS.get((match[1] or "").lower(), 1) / _PARTS.get((match[2] or "").lower(), 2)
    return Quantity(100 * share, "percent", *match.span(), factor=100, bound="about")


def _quantity(match: re.Match[str]) -> Quantity:
    dimension, factor = UNITS.get(match["unit"], ("", 1.0))
    if match["currency"]:
        dimension, factor = f"money {CURRENCIES[match['currency']]}", 1.0
    scale = _SCALES_AFTER_DIGITS.get(match["scale"]) or _SHORT_SCALES.get((match["short"] or "").lower(), 1.0)
    if match["words"]:
        amount, step = _spelled(match["words"]), 1.0
    else:
        amount = _number(match["digits"]) * (-1 if match["minus"] else 1)
        step = min(map(_step, filter(None, match.group("digits", "upper"))))
    offset = {"fahrenheit": -32.0, "kelvin": -273.15}.get(dimension, 0.0)
    size = scale * factor
    return Quantity(
        (amount + offset) * size,
        "temperature" if offset else dimension,
        *match.span(),
        step=step * size,
        factor=factor,
        bound=_BOUNDS.get((match["bound"] or "").casefold(), "exact"),
        upper=(_number(match["upper"]) + offset) * size if match["upper"] else None,
    )


def _number(digits: str) -> float:
    if mixed := re.fullmatch(rf"(?:(\d+)\D?)??(?:(\d)[/⁄](\d)|([{_VULGAR}]))", digits):
        return int(mixed[1] or 0) + (unicodedata.numeric(mixed[4]) if mixed[4] else int(mixed[2]) / int(mixed[3]))
    return float(re.sub(r"[^\d.]", "", digits))


def _step(digits: str) -> float:
    decimals = len(digits.partition(".")[2])
    return 0.01 if _number(digits) % 1 and not decimals else 10.0**-decimals


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.split("[ -]", words.casefold()):
        if word in _SCALES and _SCALES[word] > 100:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _SCALES:
            group = (group or 1) * _SCALES[word]
        else:
            group += 0.5 if word == "half" else _NUMBER_WORDS.get(word, 0)
    return total + group


def _dates_agree(a: Date, b: Date) -> Agreement:
    if (a.when, a.until) == (b.when, b.until):
        return "equal"
    cut = 5 if a.when.startswith("-") or b.when.startswith("-") else 0
    (a_first, a_last), (b_first, b_last) = (
        [when.replace("--", "0000-")[cut:] for when in (date.when, date.until or date.when)] for date in (a, b)
    )
    return "compatible" if a_first <= b_last + "~" and b_first <= a_last + "~" else "different"


def _quantities_agree(a: Quantity, b: Quantity) -> Agreement:
    gap, size = abs(a.amount - b.amount), max(abs(a.amount), abs(b.amount))
    rounded = gap <= max(a.step, b.step) / 2 and gap <= 0.03 * size
    converted = a.factor != b.factor and (rounded or gap <= 0.005 * size)
    if (math.isclose(a.amount, b.amount) or converted) and math.isclose(a.upper or 0, b.upper or 0):
        return "equal" if a.bound == b.bound or {a.bound, b.bound} == {"exact", "about"} else "compatible"
    # A price of $12 or a rate of 4% is exact, while $12 million and 4 km are round.
    exact = a.dimension == "percent" or (a.dimension.startswith("money") and max(a.step, b.step) <= 1)
    (a_low, a_high), (b_low, b_high) = _span(a), _span(b)
    overlap = a_low <= b_high and b_low <= a_high
    return "compatible" if overlap or (rounded and a.step != b.step and not exact) else "different"


def _span(quantity: Quantity) -> tuple[float, float]:
    low, high = quantity.amount, quantity.upper or quantity.amount
    slack = abs(low) * 0.1 if quantity.bound == "about" else 0
    return (
        -math.inf if quantity.bound == "under" else low - slack,
        math.inf if quantity.bound == "over" else high + slack,
    )
