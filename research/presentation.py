"""Text as a person is shown it, in a terminal, a page or a report."""

import re

# Controls, lone surrogates, and the marks that would turn the text around them backwards.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str, instead: str = "\ufffd") -> str:
    """The text with nothing in it that could drive a terminal. Tabs and line breaks stay."""
    return _UNSHOWABLE.sub(instead, text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """Small sums keep a third decimal, so that they do not show as nothing."""
    return f"{'-' * (amount <= -0.0005)}${abs(amount):.{3 if 0 < abs(amount) < 0.1 else 2}f}"
