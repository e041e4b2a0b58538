"""Which files are documents, which format each has, and why one was left out."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from kg.errors import DocumentError
from research.documents.charsets import encoding_of, one_line

_HIDDEN = (".", "~$")
_TOOL_FOLDERS = frozenset("node_modules __pycache__ __MACOSX site-packages".split())
_TOOL_FILES = frozenset(
    """makefile dockerfile containerfile gemfile rakefile procfile jenkinsfile vagrantfile justfile pipfile codeowners
    license licence copying license.txt license.md cmakelists.txt requirements.txt robots.txt""".split()
)

OUT_OF_BOUNDS = "It is hidden, or outside the folders that may be read."


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


def skip(path: Path, reason: str | OSError, *, line: int | None = None) -> Skipped:
    if isinstance(reason, OSError):
        missing = isinstance(reason, FileNotFoundError)
        reason = (
            "There is no such file or folder." if missing else f"It could not be read: {reason.strerror or reason}."
        )
    return Skipped(printable_path(path), one_line(f"Line {line}: {reason}" if line else reason))


def printable_path(path: Path) -> str:
    """A path that can be stored and shown even when its name is not text."""
    text = str(path)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\xa0\u3000\u202f" else "\ufffd" for c in text)
    )


@contextmanager
def named_failure(kind: str) -> Iterator[None]:
    """Turn any error of a parser into a DocumentError, so that one damaged file does not end a folder's reading."""
    try:
        yield
    except (DocumentError, ImportError):
        raise
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}")[:120]
        raise DocumentError(
            f"The {kind} file is truncated or damaged ({cause}): save it again, or get another copy."
        ) from error


class FileFormat(NamedTuple):
    name: str
    suffixes: str
    limit: str
    """The name of its largest size in `limits`."""
    media_types: str = ""


FORMATS = {
    "plain": FileFormat("text", ".txt .text", "TEXT_BYTES"),
    "markdown": FileFormat("Markdown", ".md .markdown .mdown .mdx .qmd .rmd", "MARKUP_BYTES", "text/markdown"),
    "rst": FileFormat("reStructuredText", ".rst .rest", "TEXT_BYTES", "text/x-rst"),
    "asciidoc": FileFormat("AsciiDoc", ".adoc .asciidoc", "MARKUP_BYTES"),
    "org": FileFormat("Org", ".org", "MARKUP_BYTES"),
    "latex": FileFormat("LaTeX", ".tex .ltx .latex", "LATEX_BYTES", "application/x-tex text/x-tex"),
    "html": FileFormat("HTML", ".html .htm .xhtml", "MARKUP_BYTES", "text/html application/xhtml+xml"),
    "jats": FileFormat("JATS XML", ".nxml .jats", "MARKUP_BYTES"),
    "pdf": FileFormat("PDF", ".pdf", "FILE_BYTES", "application/pdf"),
    "docx": FileFormat("DOCX", ".docx .docm", "FILE_BYTES"),
    "pptx": FileFormat("PPTX", ".pptx .pptm", "FILE_BYTES"),
    "xlsx": FileFormat("XLSX", ".xlsx .xlsm", "FILE_BYTES"),
    "opendocument": FileFormat("OpenDocument", ".odt .ods .odp", "FILE_BYTES"),
    "epub": FileFormat("EPUB", ".epub", "FILE_BYTES"),
    "rtf": FileFormat("RTF", ".rtf", "TEXT_BYTES"),
    "csv": FileFormat("CSV", ".csv .tsv .tab", "TEXT_BYTES", "text/csv text/tab-separated-values"),
    "notebook": FileFormat("notebook", ".ipynb", "FILE_BYTES"),
    "subtitles": FileFormat("subtitle", ".srt .vtt .ass .ssa", "MARKUP_BYTES", "text/vtt"),
    "eml": FileFormat("e-mail", ".eml", "TEXT_BYTES", "message/rfc822"),
    "mbox": FileFormat("MBOX", ".mbox .mbx", "TEXT_BYTES"),
    "bibtex": FileFormat("BibTeX", ".bib .bibtex", "TEXT_BYTES"),
    "ris": FileFormat("RIS", ".ris", "TEXT_BYTES"),
    "jsonl": FileFormat("JSON Lines", ".jsonl .ndjson", "TEXT_BYTES"),
}
PACKAGES = ("docx", "pptx", "xlsx", "opendocument", "epub")
SUFFIXES = {suffix: key for key, form in FORMATS.items() for suffix in form.suffixes.split()}
UNREAD_SUFFIXES = {
    **dict.fromkeys((".doc", ".pages", ".wpd", ".fodt"), "DOCX"),
    **dict.fromkeys((".xls", ".xlsb", ".numbers", ".fods"), "XLSX"),
    **dict.fromkeys((".ppt", ".pps", ".ppsx", ".fodp"), "PPTX"),
    **dict.fromkeys((".hwp", ".hwpx", ".djvu", ".ps", ".xps", ".one", ".mht", ".mhtml", ".webarchive"), "PDF"),
    **dict.fromkeys((".msg", ".emlx", ".pst"), "EML or MBOX"),
    **dict.fromkeys((".nbib", ".enw", ".enl"), "RIS"),
    **dict.fromkeys((".mobi", ".azw3"), "EPUB"),
}
"""Documents that a person would miss if they were only counted, and what to save each as."""

_MEDIA_TYPES = {media: key for key, form in FORMATS.items() for media in form.media_types.split()}
_PROLOGUE = r"(?:\s++|<\?[^>]*+>|<!--(?>.*?-->))*+"
_HTML = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body|meta)[\s>]", re.IGNORECASE | re.DOTALL)
_JATS = re.compile(
    rf"{_PROLOGUE}(?:<!DOCTYPE (?:article|pmc-articleset)\b|<(?:pmc-articleset|article)[\s>]).*?<front[\s>]", re.DOTALL
)
_OPENINGS = {
    "rtf": re.compile(r"\{\\rtf"),
    "notebook": re.compile(r'\{\s*"(?:cells"\s*:\s*\[|nbformat"\s*:)'),
    "jats": _JATS,
    "subtitles": re.compile(r"WEBVTT\b|\d+\s+\d\d?:\d\d:\d\d[,.]\d+ +--> "),
    "mbox": re.compile(r"From \S+ [^\n]*\d\d:\d\d[^\n]*\n[\w-]+:"),
}
_UNNAMED = {
    "bibtex": re.compile(r"(?=[@%])(?:.*\n)*?[ \t]*@[a-zA-Z]{3,20}\s*[{(]\s*[^\s,={}]{1,200}\s*,\s*\w+\s*="),
    "ris": re.compile(r"(?:.*\n){0,10}?TY  - [A-Z]+\s+[A-Z][A-Z\d]  - "),
    "subtitles": re.compile(r"(?:[\[(]?\d\d?:\d\d:\d\d[\])]? [^\n:]{1,40}: .*\n+){2}"),
    "latex": re.compile(r"(?:\s++|%.*+)*+\\documentclass\b"),
    "eml": re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?:MIME-Version|Message-ID|Received):", re.IGNORECASE),
}
"""Signs that count only in a file with no suffix, or with that of plain text."""


@cache
def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def suffix_of(name: str) -> str:
    """A file name's suffix. Empty for names such as "2305.12345" and "Dr. Who", which tell no type."""
    suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    return suffix if re.fullmatch(r"\.(?:[a-z]|\d[a-z])[a-z\d_+-]{0,15}", suffix) else ""


def recognise(head: bytes, name: str, media_type: str = "") -> str:
    """The key in FORMATS for a file, from its first bytes. Raises DocumentError when no reader can take it.

    Of a ZIP package it is only a guess, which `packages.package_format` settles.
    """
    suffix = suffix_of(name)
    named = _MEDIA_TYPES.get(media_type) or SUFFIXES.get(suffix) or ("plain" if media_type == "text/plain" else None)
    if head.lstrip().startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    if suffix in UNREAD_SUFFIXES and named is None and not head.startswith(b"{\\rtf"):
        raise DocumentError(f"{suffix} files are not read: save it as {UNREAD_SUFFIXES[suffix]}.")
    if head.startswith(b"PK\x03\x04"):
        return named if named and named in PACKAGES else "docx"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise DocumentError("It is in an old Office format, or has a password: save it in a new one, with none.")
    is_sealed = named == "pdf" or named in PACKAGES
    encoding = "latin-1" if head.startswith((b"{\\rtf", b"From ")) else encoding_of(head)  # These may embed bytes.
    if encoding is None:
        if named and is_sealed:
            raise DocumentError(f"It is damaged, as it does not begin like {FORMATS[named].name}: get another copy.")
        raise DocumentError("It is a binary file, not a document. If it is a picture of text, save it as PDF.")
    text = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if not text:
        raise DocumentError("It is empty.")
    if text.startswith("version https://git-lfs."):
        raise DocumentError("It is only a Git LFS pointer: run `git lfs pull`.")
    if _HTML.match(text):
        return "html"
    if found := next((key for key, opening in _OPENINGS.items() if opening.match(text)), None):
        return found
    if named and is_sealed:
        raise DocumentError(
            f"It is named as {FORMATS[named].name} but holds plain text: rename it, or get another copy."
        )
    return named if named == "notebook" else _text_format(text, suffix, named, media_type)


def _text_format(text: str, suffix: str, named: str | None, media_type: str) -> str:
    if re.match(r'\{\s*"', text) and (named in ("jsonl", "plain") or (named is None and '"uri"' in text.lower())):
        return "jsonl"
    if named not in (None, "plain"):
        return str(named)
    if suffix == ".json" or re.match(r'\[?\s*\{\s*"', text):
        raise DocumentError('JSON is read only as JSON Lines: write one {"uri": …, "text": …} object on each line.')
    if text.startswith("<?xml") or suffix == ".xml":
        raise DocumentError("Of XML, only JATS articles are read: convert it to HTML or Markdown.")
    if found := next((key for key, opening in _UNNAMED.items() if opening.match(text)), None):
        return found
    if named is None and (suffix or media_type not in ("", "application/octet-stream")):
        raise DocumentError(f"{suffix or media_type} is no format that is read. If it is plain text, name it .txt.")
    return "csv" if _is_delimited(text) else "plain"


def _is_delimited(text: str) -> bool:
    """Whether the lines have one number of separators, which prose would follow with a space."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", text[:8192]).splitlines()[:20] if line]
    lines = lines[:-1] if len(text) > 8192 else lines
    for separator in ",;\t":
        counts = {line.strip().count(separator) if line.startswith("\t") else line.count(separator) for line in lines}
        if len(lines) > 2 and len(counts) == 1 and counts != {0} and f"{separator} " not in lines[0]:
            return not lines[0].endswith((".", separator))
    return False


def is_within(path: Path, folders: Sequence[Path]) -> bool:
    """Whether a path, with its links and `..` followed, is below one of these resolved folders and not hidden there."""
    real = Path(os.path.realpath(path))
    return any(
        real.is_relative_to(folder) and not any(part.startswith(".") for part in real.relative_to(folder).parts)
        for folder in folders
    )


def find_files(
    paths: Iterable[Path], within: Sequence[Path] | None = None, passed_over: Counter[str] | None = None
) -> Iterator[Path | Skipped]:
    """The files named, and the documents in the folders named, each once and in a stable order.

    Inside a folder, whatever is hidden or no document is counted by its kind in `passed_over`. Given `within`,
    whatever leads out of those folders is skipped unopened.
    """
    passed_over = Counter() if passed_over is None else passed_over
    seen: set[str] = set()
    for root in paths:
        pending = [root]
        while pending:
            path = pending.pop()
            named = path is root
            if within is not None and not is_within(path, within):
                yield skip(path, OUT_OF_BOUNDS)
                continue
            try:
                is_folder = stat.S_ISDIR(path.stat().st_mode)
                if (real := os.path.realpath(path)) in seen:
                    continue
                if not (named or (_is_wanted_folder(path) if is_folder else _is_document(path))):
                    passed_over["tool folder" if is_folder else kind_of(path)] += 1
                    continue
                seen.add(real)
                if is_folder:
                    pending += sorted(_entries(path, passed_over), key=lambda entry: entry.name, reverse=True)
                else:
                    yield path
            except OSError as error:
                if named or not path.is_symlink() or suffix_of(path.name) in SUFFIXES:
                    yield skip(path, error)
                else:
                    passed_over["broken link"] += 1


def kind_of(path: PurePath) -> str:
    """What a file is counted as in a summary."""
    return "tool file" if path.name.lower() in _TOOL_FILES else suffix_of(path.name) or "unsuffixed"


def is_named_as_document(below: PurePath) -> bool:
    """Whether a file that was at this path below a folder would have been read, as far as the path tells."""
    is_hidden = any(part.startswith(_HIDDEN) or part in _TOOL_FOLDERS for part in below.parts)
    return not is_hidden and kind_of(below) in SUFFIXES


def _entries(folder: Path, passed_over: Counter[str]) -> Iterator[Path]:
    """What a folder holds, less what is hidden, Word's lock files, and links that lead back up."""
    real = folder.resolve()
    for entry in folder.iterdir():
        if entry.name.startswith(_HIDDEN):
            passed_over["hidden"] += 1
        elif not (entry.is_symlink() and real.is_relative_to(os.path.realpath(entry))):
            yield entry


def _is_wanted_folder(path: Path) -> bool:
    is_page_assets = (
        path.name.endswith("_files") and path.with_name(f"{path.name.removesuffix('_files')}.html").exists()
    )
    return path.name not in _TOOL_FOLDERS and not is_page_assets and not (path / "pyvenv.cfg").exists()


def _is_document(path: Path) -> bool:
    suffix = suffix_of(path.name)
    if not path.is_file() or path.name.lower() in _TOOL_FILES or path.name.endswith("~"):
        return False
    if suffix in SUFFIXES or suffix in UNREAD_SUFFIXES:
        return True
    with path.open("rb") as file:
        head = file.read(8192)
    if head.startswith(b"%PDF-"):
        return suffix != ".ai"
    if suffix == ".json":
        return b'"uri"' in head and b'"text"' in head and head.startswith(b'{"')
    if suffix == ".xml":
        return b"<front" in head and b"<article" in head
    return not suffix and bool(head.strip()) and not head.startswith(b"#!") and encoding_of(head) is not None
