"""From a file or a download to documents, by way of the reader for its format."""

import gzip
import io
import re
import stat
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from kg.errors import DocumentError
from kg.records import Document
from research.documents import limits
from research.documents.charsets import clean, decode, one_line
from research.documents.dating import date_of_path
from research.documents.formats import Format, recognise
from research.documents.jsonl import read_jsonl
from research.documents.metadata import build_document
from research.documents.outline import Outline
from research.documents.skipped import Skipped, printable_path, skip
from research.documents.texts import outline_text

_HEAD_BYTES = 1 << 15
_GZIP = b"\x1f\x8b"
_GZIP_FAULTS = (EOFError, zlib.error, gzip.BadGzipFile)
_DAMAGED_GZIP = "The gzip archive is truncated or damaged: get another copy."


def read_file(path: Path) -> Iterator[Document | Skipped]:
    """The documents in a file. Whatever cannot be read, be it the file or one record, is yielded as Skipped."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DocumentError("It is not an ordinary file: save its content to one.")
        real = path.resolve()
        with path.open("rb") as file:
            for line, found in _read_stream(_unpacked(file), real.as_uri(), path.name, status.st_size):
                if isinstance(found, Document):
                    yield _dated_by_path(replace(found, path=printable_path(real)), real)
                else:
                    yield skip(path, str(found), line=line)
    except DocumentError as error:
        yield skip(path, str(error))
    except _GZIP_FAULTS:
        yield skip(path, _DAMAGED_GZIP)
    except OSError as error:
        yield skip(path, error)


def read_bytes(data: bytes, uri: str, content_type: str | None = None) -> Document:
    """Read a download as one document. Raises DocumentError."""
    media_type, _, parameters = (content_type or "").lower().partition(";")
    charset = re.search(r"charset\s*=\s*[\"']?([\w-]+)", parameters)
    try:
        stream = _unpacked(io.BytesIO(data))
        form = recognise(_head(stream), re.split("[?#]", uri)[0], media_type.strip())
        data = _content(stream, form)
    except _GZIP_FAULTS as error:
        raise DocumentError(_DAMAGED_GZIP) from error
    if form in ("jsonl", "bibtex"):
        raise DocumentError("It holds records (JSON or BibTeX), not one document: save it and add the file.")
    return build_document(_outline(data, form, charset[1] if charset else None), one_line(uri))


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


def _content(stream: IO[bytes], form: Format) -> bytes:
    limit = {"pdf": limits.FILE_BYTES, "docx": limits.FILE_BYTES, "html": limits.MARKUP_BYTES}.get(
        form, limits.TEXT_BYTES
    )
    data = stream.read(limit + 1)
    limits.check_size(len(data), limit, "Unpacked, the file" if isinstance(stream, gzip.GzipFile) else "The file")
    return data


def _read_stream(stream: IO[bytes], uri: str, name: str, size: int) -> Iterator[tuple[int, Document | DocumentError]]:
    form = recognise(_head(stream), name)
    if form == "jsonl":
        yield from read_jsonl(stream, max(2 * limits.TEXT_BYTES, limits.EXPANSION * size))
    elif form == "bibtex":
        from research.documents.bibtex import read_bibtex

        yield from read_bibtex(decode(_content(stream, form)), uri)
    else:
        yield 1, build_document(_outline(_content(stream, form), form), uri)


def _outline(data: bytes, form: Format, charset: str | None = None) -> Outline:
    """Readers are imported when their format is met: some of their libraries are slow to load."""
    match form:
        case "pdf":
            from research.documents.pdf import read_pdf

            return read_pdf(data)
        case "docx":
            from research.documents.docx import read_docx

            return read_docx(data)
        case "html":
            from research.documents.webpage import read_webpage

            return read_webpage(data, charset)
        case "csv":
            from research.documents.delimited import read_delimited

            return read_delimited(clean(decode(data, charset)))
    return outline_text(decode(data, charset), form if form in ("rst", "markdown") else "plain")
