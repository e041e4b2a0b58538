"""From bytes in an unknown encoding to clean text."""

import re
import unicodedata
from contextlib import suppress

from kg.errors import DocumentError

_LINE_BREAK = re.compile("\r\r?\n|[\r\x0b\x0c\u2028\u2029]")
_UNSEEN = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"
    "|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff\U000e0000-\U000e007f]"
)
_MOJIBAKE = re.compile("[\x80-\x9f]|[Â-ô][\xa0-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]")
_STRETCH = re.compile(r"[^\n]{1,1000}[^ \n]{0,200}")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file, in the charset that its header declares if the bytes fit that. Raises DocumentError."""
    if declared:
        with suppress(UnicodeError, LookupError):
            return data.decode(declared)
    if (encoding := encoding_of(data)) is None:
        raise DocumentError("The text's encoding could not be told: save it as UTF-8.")
    return data.decode(encoding, "replace")


def encoding_of(data: bytes) -> str | None:
    """The likeliest encoding of some bytes, or None if they are not text."""
    from chardet import EncodingEra, detect

    # Among all encodings, a short Western text would often pass for one in a DOS or mainframe code page.
    era = EncodingEra.MODERN_WEB
    uncoloured = data.replace(b"\x1b[", b"[")  # A terminal's colour codes do not make a log binary.
    return detect(uncoloured, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]


def clean(text: str) -> str:
    """Text with plain line breaks, no control characters, and UTF-8 that was misread as Windows-1252 repaired."""
    if not text.isascii():
        if _MOJIBAKE.search(text):
            text = _STRETCH.sub(_repair, text)
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return _UNSEEN.sub("", _LINE_BREAK.sub("\n", text))


def one_line(text: str) -> str:
    """Clean text with each run of white space made one space."""
    if not (text.isascii() and text.isprintable()):
        text = clean(text)
    return " ".join(text.split()) if len(text) < 100_000 else re.sub(r"\s{2,}|[^\S ]", " ", text).strip()


def _repair(stretch: re.Match[str]) -> str:
    if not _MOJIBAKE.search(stretch[0]):
        return stretch[0]
    import ftfy

    return ftfy.fix_encoding(stretch[0])
