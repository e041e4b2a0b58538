"""From bytes in an unknown encoding to clean text."""

import json
import re
import unicodedata
from contextlib import suppress

from kg.errors import DocumentError

# Among all encodings, a short Western text would often pass for one in a rare code page.
_ENCODINGS = "cp1252 cp949 gb18030 cp932 cp1251".split()
_AS_BROWSERS_READ = {"iso-8859-1": "cp1252", "latin1": "cp1252", "gb2312": "gb18030", "euc-kr": "cp949"}
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f\ue000-\uf8ff]")
_LINE_BREAK = re.compile("\r\r?\n|[\r\x0b\x0c\u2028\u2029]")
_UNSEEN = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"
    "|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff\U000e0000-\U000e007f]"
)
_MOJIBAKE = re.compile("[Â-ô][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]")
_STRETCH = re.compile(r"[^\n]{1,1000}[^ \n]{0,200}")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file: in Unicode, in the charset that a header declares, or else in the likeliest usual one."""
    # Nothing is guessed of bytes that are valid: charset-normalizer takes UTF-8 with a few emoji for Cyrillic.
    known = [unicode_encoding(data), _AS_BROWSERS_READ.get((declared or "").lower(), declared or "utf-8")]
    for encoding in reversed(known) if "2022" in known[1] else known:  # ISO 2022 is valid ASCII too.
        with suppress(UnicodeError, LookupError):
            return data.decode(encoding)
    from charset_normalizer import from_bytes

    if (best := from_bytes(data, cp_isolation=_ENCODINGS).best()) is None:
        raise DocumentError("The text's encoding could not be told: save it as UTF-8.")
    return str(best)


def unicode_encoding(head: bytes) -> str:
    """Which of the Unicode encodings the first bytes are in, if they are in any."""
    return json.detect_encoding(head)


def is_binary(head: bytes) -> bool:
    text = head[:8192].decode(unicode_encoding(head), "replace")
    return len(_BINARY.findall(text)) > max(4, len(text) / 50)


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
