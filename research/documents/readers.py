"""From a file, a download, a text or a line of JSON Lines to a document, by way of the reader for its format."""

import gzip
import io
import json
import re
import stat
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import urlsplit

from kg.errors import DocumentError, UsageError
from kg.records import Document
from kg.store.sources import PARTLY_READ
from kg.text.dates import parse_date, stamp
from research.documents import charsets, limits
from research.documents.charsets import clean, decode, one_line
from research.documents.files import FORMATS, PACKAGES, Skipped, named_failure, printable_path, recognise, skip
from research.documents.metadata import build_document, date_of_path, input_hash, split_authors
from research.documents.outline import Outline
from research.documents.plain import read_plain
from research.documents.rst import read_rst

_HEAD_BYTES = 1 << 15
_GZIP = b"\x1f\x8b"
_GZIP_FAULTS = (EOFError, zlib.error, gzip.BadGzipFile)
_DAMAGED_GZIP = "The gzip archive is truncated or damaged: get another copy."
_RECORDS = ("jsonl", "bibtex", "ris", "mbox")
_TAKES_BYTES = (*PACKAGES, "jats", "rtf", "eml")
_MODULES = {"csv": "tables", "eml": "mail", "mbox": "mail", "html": "webpage", "epub": "webpage"}
_MODULES |= {"bibtex": "bibliographies", "ris": "bibliographies", "notebook": "markdown"}

_RST_SIGNS = re.compile(
    r"^\.\. \S|:\w{1,20}:`[^`\n]|[^:\s]::\n\n +\S|`__?(?!\w)|\]_(?!\w)|^(?:~{4,}|\^{4,}|=+ +=[ =]*)$|^:\w[\w ]{0,30}: ",
    re.MULTILINE,
)
_MARKDOWN_SIGNS = re.compile(
    r"^#{1,6} \S|^ {0,3}```|\w\]\((?:http|[./#]|[\w-]{1,60}[./])|^\|? ?:?-{3,}+:? ?\||\A\s*+(?:---|\+\+\+)\n+[\"\w]"
    r"|^\[[^\]\n]{1,80}\]: https?://",
    re.MULTILINE,
)
_UNDERLINE = re.compile(r"\S\n(?:={3,}+|-{3,}+)$", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])\*\*\w[^*\n]{1,100}\S\*\*(?!\w)|</(?:[abip]|em|strong|su[bp])>")


_SHAPE = 'write one {"uri": …, "text": …} object on each line'
_LONGEST_URI = 2000
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def read_file(path: Path) -> Iterator[Document | Skipped]:
    """The documents in a file. Whatever cannot be read, be it the file or one record, is yielded as Skipped."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DocumentError("It is not an ordinary file: save its content to one.")
        real = path.resolve()
        # Copying a file can keep its modification time, but not its change time.
        saved_at = stamp(datetime.fromtimestamp(min(max(status.st_mtime, status.st_ctime), 2**35), UTC))
        with path.open("rb") as file:
            for found in read_content(file, status.st_size, path, path.name):
                yield found if isinstance(found, Skipped) else _dated_by_path(replace(found, saved_at=saved_at), real)
    except DocumentError as error:
        yield skip(path, str(error))
    except OSError as error:
        yield skip(path, error)


def read_content(file: IO[bytes], size: int, path: Path, name: str) -> Iterator[Document | Skipped]:
    """The documents in what the file at this path holds, or once held under another name."""
    real = path.resolve()
    try:
        for line, found in _read_stream(_unpacked(file), real.as_uri(), name, size):
            if isinstance(found, Document):
                yield replace(found, path=printable_path(real))
            else:
                yield skip(path, str(found), line=line)
    except DocumentError as error:
        yield skip(path, str(error))
    except _GZIP_FAULTS:
        yield skip(path, _DAMAGED_GZIP)


def read_bytes(data: bytes, uri: str, content_type: str | None = None) -> Document:
    """Read a download as one document. Raises DocumentError."""
    media_type, _, parameters = (content_type or "").lower().partition(";")
    charset = re.search(r"charset\s*=\s*[\"']?([\w-]+)", parameters)
    try:
        stream = _unpacked(io.BytesIO(data))
        form = recognise(_head(stream), urlsplit(uri).path, media_type.strip())
        data = _content(stream, form)
    except _GZIP_FAULTS as error:
        raise DocumentError(_DAMAGED_GZIP) from error
    if form in _RECORDS:
        raise DocumentError(f"It holds {FORMATS[form].name} records, not one document: save it and add the file.")
    return _document(data, form, one_line(uri), charset[1] if charset else None, limits.DOWNLOADED_OCR_PAGES)


def _dated_by_path(document: Document, path: Path) -> Document:
    if document.published or document.uri != path.as_uri():
        return document
    day, moment, origin = date_of_path(path)
    return replace(document, published=day, published_at=moment, dated_by=origin)


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file)) if _head(file).startswith(_GZIP) else file


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    return head


def _content(stream: IO[bytes], form: str) -> bytes:
    limit = getattr(limits, FORMATS[form].limit)
    data = stream.read(limit + 1)
    limits.check_size(len(data), limit, "Unpacked, the file" if isinstance(stream, gzip.GzipFile) else "The file")
    return data


def _read_stream(stream: IO[bytes], uri: str, name: str, size: int) -> Iterator[tuple[int, Document | DocumentError]]:
    form = recognise(_head(stream), name)
    most_unpacked = max(2 * limits.TEXT_BYTES, limits.EXPANSION * size)
    if form == "jsonl":
        yield from read_jsonl(stream, most_unpacked)
    elif form == "mbox":
        yield from _reader(form)(stream, uri, most_unpacked)
    elif form in _RECORDS:
        text = clean(decode(_content(stream, form)))
        with named_failure(FORMATS[form].name):
            yield from _reader(form)(text, uri)
    else:
        yield 1, _document(_content(stream, form), form, uri, None, limits.OCR_PAGES)


def _document(data: bytes, form: str, uri: str, charset: str | None, ocr_pages: int) -> Document:
    if form in PACKAGES:
        from research.documents.packages import package_format

        with named_failure(FORMATS[form].name):
            form = package_format(data)
    with named_failure(FORMATS[form].name):
        outline = _reader(form)(data, ocr_pages) if form == "pdf" else _outline(data, form, charset)
        document = build_document(outline, uri)
    return replace(document, input_hash=input_hash(data) + ("" if outline.is_whole else PARTLY_READ))


def _outline(data: bytes, form: str, charset: str | None) -> Outline:
    if form in ("plain", "markdown", "rst"):
        return outline_text(decode(data, charset), form)
    if form == "html":
        return cast(Outline, _reader(form)(data, charset))
    return cast(Outline, _reader(form)(data if form in _TAKES_BYTES else clean(decode(data, charset))))


def _reader(form: str) -> Callable[..., Any]:
    """`read_FORM`, imported when its format is met: some of the libraries are slow to load."""
    module = import_module(f"{__package__}.{_MODULES.get(form, form)}")
    return cast(Callable[..., Any], getattr(module, f"read_{form}"))


def read_text(
    text: str, uri: str, *, title: str | None = None, published: str | None = None, authors: Sequence[str] = ()
) -> Document:
    """Read a record or an abstract. The metadata given wins over the text's own. Raises DocumentError."""
    limits.check_size(len(text), limits.TEXT_BYTES, "The text")
    outline = outline_text(text)
    outline.title = one_line(title or "") or outline.title
    outline.authors = tuple(authors) or outline.authors
    if published and published.strip():
        try:
            parse_date(one_line(published)[:100])
        except UsageError as error:
            raise DocumentError(str(error)) from error
        outline.published, outline.dated_by = one_line(published)[:100], "user"
    return build_document(outline, one_line(uri))


def outline_text(text: str, hint: str = "plain") -> Outline:
    text = clean(text)
    markup = _markup_of(text[:100_000], hint)
    if markup == "markdown":
        from research.documents.markdown import read_markdown

        return read_markdown(text)
    return read_rst(text) if markup == "rst" else read_plain(text)


def _markup_of(text: str, hint: str) -> str:
    """Whether a text is "rst", "markdown" or "plain". `hint` holds unless it shows only the signs of another."""
    if hint == "rst" and (_UNDERLINE.search(text) or _RST_SIGNS.search(text)):
        return "rst"
    if hint == "plain" and "\n" not in text.strip():
        return "markdown" if _EMPHASIS.search(text) else "plain"
    rst, markdown = (len(list(islice(signs.finditer(text), 200))) for signs in (_RST_SIGNS, _MARKDOWN_SIGNS))
    if hint == "markdown":
        return "rst" if rst > 2 and not markdown else "markdown"
    underlines = len(_UNDERLINE.findall(text))
    if markdown > rst + underlines:
        return "markdown"
    if rst or underlines:
        return "rst"
    return "markdown" if _EMPHASIS.search(text) else hint


def read_jsonl(stream: IO[bytes], most_bytes: int) -> Iterator[tuple[int, Document | DocumentError]]:
    """Each record with its line number. `most_bytes` bounds what a compressed stream may unpack to."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "replace") as lines:
        size = 0
        at_line_start = True
        number = 0
        while line := lines.readline(limits.TEXT_BYTES + 1):
            size += len(line)
            limits.check_size(size, most_bytes, "Unpacked, the file")
            number += at_line_start
            if at_line_start and not line.isspace():
                try:
                    yield number, _read_record(line)
                except DocumentError as error:
                    yield number, error
            at_line_start = line.endswith("\n")


def _read_record(line: str) -> Document:
    limits.check_size(len(line), limits.TEXT_BYTES, "The record")
    if _NOT_UTF8.search(line):
        line = charsets.decode(line.encode(errors="surrogateescape"))
    try:
        # Files that were joined end to end have byte-order marks inside.
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        raise DocumentError(f"It is not JSON ({error.msg}, column {error.colno}): {_SHAPE}.") from error
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"Its JSON is nested too deeply or has too long a number: {_SHAPE}.") from error
    if not isinstance(record, dict):
        raise DocumentError(f"It is not a JSON object: {_SHAPE}.")
    record = {key.strip().lower(): value for key, value in record.items()}
    uri, text = _string(record, "uri"), _string(record, "text")
    for key, value in (("uri", charsets.one_line(uri)), ("text", text.strip())):
        if not value:
            raise DocumentError(f'It has no "{key}": {_SHAPE}.')
    if len(uri) > _LONGEST_URI:
        raise DocumentError(f'Its "uri" is over {_LONGEST_URI} characters long: shorten it.')
    published = re.sub(r"^(\d{4})\.0$", r"\1", _string(record, "published"))  # A year from a column with gaps.
    document = read_text(text, uri, title=_string(record, "title"), published=published, authors=_authors(record))
    return replace(document, input_hash=input_hash(line.strip().encode(errors="replace")))


def _string(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, list | dict | bool):
        raise DocumentError(f'Its "{key}" is not a string: put the value in quotes.')
    return "" if value is None or value != value else str(value)  # NaN is how data frames write a gap.


def _authors(record: dict[str, Any]) -> tuple[str, ...]:
    authors = record.get("authors")
    if not isinstance(authors, list):
        return split_authors(_string(record, "authors"))
    return tuple(
        _string(author, "name") if isinstance(author, dict) else _string({"authors": author}, "authors")
        for author in authors
    )
