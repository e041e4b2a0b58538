"""From bytes in an unknown encoding to clean text."""

import codecs
import re
import unicodedata

from kg.errors import DocumentError

SAMPLE_BYTES = 1 << 18

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What files really hold when they declare one of these names.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "big5": "cp950",
}
_DECLARABLE = re.compile(r"cp\d+|iso8859-\d+|koi8-.|euc_jp|gb18030|mac-\w+|tis-620")
# The bytes of each encoding's everyday characters. Text in another encoding may decode, but to rare ones.
_EVERYDAY = {
    "cp949": re.compile(rb"[\xa1-\xa3\xb0-\xc8][\xa1-\xfe]"),
    "cp932": re.compile(rb"\x81[\x40-\x7e]|\x82[\x9f-\xf1]|\x83[\x40-\x96]|[\x88-\x98][\x80-\xfc]"),
    "gb18030": re.compile(rb"[\xa1-\xa9\xb0-\xd7][\xa1-\xfe]|[\xa8\xa9].|[\x81-\x84\x94\x95]\d[\x81-\xfe]\d"),
}
_EVERYDAY_SHARE = {"cp949": 0.93, "cp932": 0.7, "gb18030": 0.85}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_BINARY_BYTE = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_LINE_BREAK = re.compile("\r\r?\n|[\r\x0b\x0c\u2028\u2029]")
_UNSEEN = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"
    "|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff\U000e0000-\U000e007f]"
)
_MOJIBAKE = re.compile("[Â-ô][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]")
_STRETCH = re.compile(r"[^\n]{1,1000}[^ \n]{0,200}")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file. A declared charset is believed only when the bytes are not Unicode."""
    return mend_stray_bytes(data.decode(encoding := detect_encoding(data, declared), error_mode(encoding)))


def error_mode(encoding: str) -> str:
    """How to decode bad bytes: in UTF-8 they are kept for `mend_stray_bytes`."""
    return "surrogateescape" if encoding.startswith("utf-8") else "replace"


def mend_stray_bytes(text: str) -> str:
    """Read the bytes that were not UTF-8 as Windows-1252, which is what gets pasted into such files."""
    if text.isascii():
        return text
    return _STRAY_BYTE.sub(lambda match: bytes([ord(match[0]) - 0xDC00]).decode("cp1252", "ignore"), text)


def unicode_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark, or the zero bytes of UTF-16 without one, give away."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    head = head[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 20 and min(even, odd) < max(even, odd) / 8:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        if not _BINARY_BYTE.search(head.decode(encoding, "replace").encode()):
            return encoding
    return None


def is_binary(head: bytes) -> bool:
    head = head[:8192]
    return not unicode_encoding(head) and len(_BINARY_BYTE.findall(head)) > max(4, len(head) / 50)


def detect_encoding(data: bytes, declared: str | None = None) -> str:
    if encoding := unicode_encoding(data):
        return encoding
    first = re.search(rb"[\x80-\xff]", data)
    if not first:
        return "utf-8"
    sample = data[max(0, first.start() - 200) : first.start() + SAMPLE_BYTES]
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(sample, len(sample) < SAMPLE_BYTES)
    bad = as_utf8.count("\ufffd") - sample.count("\ufffd".encode())
    if bad <= _count_non_ascii(as_utf8) * 0.34:
        return "utf-8"
    return _known_encoding(declared) or _legacy_encoding(sample)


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


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _known_encoding(declared: str | None) -> str | None:
    try:
        name = codecs.lookup(declared or "").name
    except (LookupError, ValueError):
        return None
    name = _SUPERSETS.get(name, name)
    return name if _DECLARABLE.fullmatch(name) else None


def _legacy_encoding(sample: bytes) -> str:
    for encoding, everyday in _EVERYDAY.items():
        text = codecs.getincrementaldecoder(encoding)("replace").decode(sample, len(sample) < SAMPLE_BYTES)
        letters = [letter for letter in text if not letter.isascii()][:5000]
        usual = sum(bool(everyday.fullmatch(letter.encode(encoding, "replace"))) for letter in letters)
        if usual >= _EVERYDAY_SHARE[encoding] * len(letters) and "\ufffd" not in letters:
            return encoding
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(runs) < 1.6 * len(runs) or sum(runs) < len(sample) / 10:  # Accents among Latin letters.
        return "cp1252"
    from charset_normalizer import from_bytes

    if best := from_bytes(sample).best():
        return best.encoding
    raise DocumentError("The text's encoding could not be told: save it as UTF-8.")
