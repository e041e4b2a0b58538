"""Raised text and formulas as one line that keeps their value."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lxml.etree import _Element

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_TYPED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"
_LOWERED = str.maketrans(_TYPED, "0123456789+-n")
_RAISED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}|[{_TYPED}]+(?:[,˒][{_TYPED}]+)*")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?$")
_SYMBOL = re.compile(r"(?:(?<![^\W\d])(?:[^\W\d]|[kcmdnµμ]m|ft|yd|mi|Hz|kg|mol|sin|cos|tan|log)|\d ?in|[=+/·×*]\w*\))$")
_SUM = re.compile(r"\([^()]*[-−+/×·*][^()]*\)$")
_OPERATOR = "=×·*+−/÷≈<>≤≥^"
_ORDINAL = re.compile(r"st|nd|rd|th|[eè]re?|[eè]me|nde|es?|[oº]s?|ª|TM|SM|[™®©°]")


def raised(text: str) -> str:
    """Mark text as raised, for `settle_raised` to decide once its neighbours are known."""
    text = text.replace(_OPEN, "").replace(_CLOSE, "")
    core = text.strip()
    return text.replace(core, f"{_OPEN}{core}{_CLOSE}", 1) if core else text


def settle_raised(text: str) -> str:
    """Resolve the marks that `raised` left. A power keeps a caret, as in 10^6 and km^2, and a footnote mark goes."""
    return text if text.isascii() else _RAISED.sub(_settled, text.replace(_CLOSE + _OPEN, ""))


def _settled(match: re.Match[str]) -> str:
    mark = match[0].translate(_LOWERED) if match[1] is None else match[1]
    before = _RAISED.sub("", match.string[max(0, match.start() - 30) : match.start()])
    after = match.string[match.end() : match.end() + 4]
    plain, power = (match[0], match[0]) if match[1] is None else (mark, f"^{term(mark)}")
    number = _NUMBER.search(before)
    if mark.isdecimal() and re.match(r"⁄|/[\d₀-₉]", after) and not _SYMBOL.search(before) and not _is_base(before):
        return " " * bool(number) + plain  # The numerator of a fraction.
    if _ORDINAL.fullmatch(mark) or re.fullmatch(r"\d?[+−-]", mark) or re.search(r"[^\W\d]{3}", mark):
        return "" if mark.startswith("[") else plain
    if mark.isdecimal() and before[-1:] in " (" and before and re.match(r"(?!A\b|I\b)[A-Z][a-z]?\b", after):
        return plain  # An isotope.
    if not re.fullmatch(r"[\w(−–+-][\w.()/−–+ -]*", mark) or re.fullmatch(r"\d+[–-]\d+|1|\w\)", mark):
        return ""
    if (
        _SYMBOL.search(before)
        or _SUM.search(before)
        or (mark[0] in "−–-" and (before[-1:].isalnum() or before.endswith(")")))
    ):
        return power
    if not number:
        return ""
    sides = before[: number.start()].rstrip()[-1:] + after.lstrip()[:1]
    if (_is_base(before) and not re.fullmatch("[a-h]", mark)) or any(side in _OPERATOR for side in sides):
        return power
    # After any other number it is most likely a footnote's, but it stays in sight in case it is not.
    return f" [{mark}]" if mark.isdecimal() and not re.fullmatch(r"(?:1[5-9]|20)\d\d", number[0]) else ""


def _is_base(before: str) -> bool:
    return bool(re.search(r"(?<![\d.,$€£])(?:10|2)$", before))


def formula_text(element: "_Element") -> str:
    """A formula in MathML or in Office's markup: "1/4", "10^6", "√(a+b)"."""
    name = _name(element)
    if name.endswith("Pr") or name in ("annotation", "annotation-xml", "mphantom", "del", ""):
        return ""
    parts = [formula_text(child) for child in element]
    named = dict(zip(map(_name, element), parts, strict=True))
    first, second, third = (*parts, "", "", "")[:3]
    base, upper, lower = named.get("e", ""), named.get("sup", ""), named.get("sub", "")
    match name:
        case "t" | "mi" | "mn" | "mo" | "mtext" | "ms":
            return re.sub("[\u2061-\u2064]", "", element.text or "")
        case "f" | "mfrac":
            top, bottom = (named.get("num", ""), named.get("den", "")) if name == "f" else (first, second)
            return f" {term(top)}/{term(bottom)} "  # The spaces keep 1 1/2 from reading as 11/2.
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(base, lower, upper)
        case "msup" | "msub" | "msubsup" | "munderover" | "munder":
            return _scripts(first, "", second) if name == "msup" else _scripts(first, second, third)
        case "limLow":
            return _scripts(base, named.get("lim", ""), "") + " "
        case "nary":
            return f"{_scripts(_setting(element, 'chr', '∫'), lower, upper)} {base}"
        case "rad" | "msqrt" | "mroot":
            base, degree = {"rad": (base, named.get("deg")), "mroot": (first, second)}.get(name, ("".join(parts), ""))
            return f"{term(base)}^(1/{degree})" if degree else f"√{term(base)}"
        case "d" | "mfenced":
            opening, closing = element.get("open", "("), element.get("close", ")")
            inner = ", ".join(part.strip() for part in parts if part)
            return _setting(element, "begChr", opening) + inner + _setting(element, "endChr", closing)
        case "func" | "mr" | "mtr":
            return " ".join(parts)
        case "m" | "mtable" | "eqArr" | "oMathPara":
            return "; ".join(filter(None, parts))
        case "math" | "oMath":
            return " ".join("".join(parts).split())
    return "".join(parts)


def _scripts(base: str, lower: str, upper: str) -> str:
    base = f"({base.strip()})" if "/" in base and not base.endswith(")") else base
    return base + (f"_{term(lower)}" if lower else "") + (f"^{term(upper)}" if upper else "")


def term(text: str) -> str:
    """The text in brackets, unless it is one term already."""
    text = text.strip()
    return text if re.fullmatch(r"[−–-]?[\w.,]*|\([^()]*\)|\W", text) else f"({text})"


def _name(element: "_Element") -> str:
    return re.split("[}:]", element.tag)[-1] if isinstance(element.tag, str) else ""


def _setting(element: "_Element", name: str, default: str) -> str:
    found = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return default if found is None else "".join(map(str, found.values()))
