"""Telling formats apart: by content, and by name only where the content leaves it open."""

import re
from pathlib import PurePosixPath
from typing import Literal

from kg.errors import DocumentError
from research.documents.charsets import is_binary, unicode_encoding

Format = Literal["plain", "markdown", "rst", "html", "pdf", "docx", "bibtex", "csv", "jsonl"]

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".txt", ".text"), "plain"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".qmd", ".rmd"), "markdown"),
    **dict.fromkeys((".rst", ".rest"), "rst"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "docx",
    **dict.fromkeys((".bib", ".bibtex"), "bibtex"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
}
UNREAD_SUFFIXES = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "DOCX"),
    **dict.fromkeys((".xls", ".xlsx", ".ods", ".numbers"), "CSV"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub", ".hwp", ".hwpx", ".djvu"), "PDF"),
}
"""Documents that a person would miss if they were passed over in silence, and what to save each as."""
MEDIA_TYPES: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "text/markdown": "markdown",
    "text/x-rst": "rst",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
}

_HTML = re.compile(
    r"(?:\s++|<\?xml[^>]*+>|<!--(?>.*?-->))*+<(?:!doctype\s+html|html|head|body|meta)[\s>]", re.IGNORECASE | re.DOTALL
)
_BIBTEX = re.compile(r"^[ \t]*@[a-zA-Z]{3,20}\s*[{(]\s*[^\s,={}]{1,200}\s*,\s*\w+\s*=", re.MULTILINE)
_OTHER_BINARY = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x7fELF", b"BZh9", b"\xfd7zXZ", b"\x1f\x8b")


def suffix_of(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def recognise(head: bytes, name: str, media_type: str = "") -> Format:
    """The format of a file from its first bytes. Raises DocumentError when no reader can take it."""
    suffix = suffix_of(name)
    named = MEDIA_TYPES.get(media_type) or SUFFIXES.get(suffix)
    if head.lstrip().startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    if suffix in UNREAD_SUFFIXES and named is None:
        raise DocumentError(f"{suffix} files are not read: save it as {UNREAD_SUFFIXES[suffix]}.")
    if head.startswith(b"PK\x03\x04"):
        return "docx"
    if head.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise DocumentError("It is in an old Office format, or has a password: save it as DOCX without one.")
    if is_binary(head) or head.startswith(_OTHER_BINARY):
        if named in ("pdf", "docx"):
            raise DocumentError(f"It is damaged, as it does not begin like a {named.upper()} file: get another copy.")
        raise DocumentError(
            "It is a binary file, not a document: give text, HTML, PDF, DOCX, BibTeX, CSV or JSON Lines."
        )
    text = head.decode(unicode_encoding(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    if not text:
        raise DocumentError("It is empty.")
    if _HTML.match(text):
        return "html"
    if named in ("pdf", "docx"):
        raise DocumentError(
            f"It is named as a {named.upper()} file but holds plain text: rename it, or get another copy."
        )
    if re.match(r'\{\s*"', text):
        return "jsonl"
    if suffix == ".json" or re.match(r'\[\s*\{\s*"', text):
        raise DocumentError('JSON is read only as JSON Lines: write one {"uri": …, "text": …} object on each line.')
    if named in (None, "plain") and text.startswith(("@", "%")) and _BIBTEX.search(text):
        return "bibtex"
    return "csv" if named in (None, "plain") and _is_delimited(text) else named or "plain"


def _is_delimited(text: str) -> bool:
    """Whether the lines have one number of separators, which prose would follow with a space."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", text[:8192]).splitlines()[:20] if line]
    lines = lines[:-1] if len(text) > 8192 else lines
    for separator in ",;\t":
        counts = {line.strip().count(separator) if line.startswith("\t") else line.count(separator) for line in lines}
        if len(lines) > 2 and len(counts) == 1 and counts != {0} and f"{separator} " not in lines[0]:
            return not lines[0].endswith((".", separator))
    return False
