"""Records as lines of a file: checksums, compression, encodings, and writing all or nothing."""

import codecs
import gzip
import io
import json
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from kg.archive.format import FORMAT, TYPES, Record
from kg.errors import FormatError

LONGEST_LINE = 64_000_000


class DamageError(Exception):
    """What is wrong with one line. `refusal` makes it an error for the user."""


def refusal(path: Path, number: int, damage: DamageError) -> FormatError:
    return FormatError(f"{path}, line {number}: {damage}. Nothing was imported. Copy or export the file again.")


def canonical(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":")).encode()


def fields_of(record: Record) -> dict[str, Any]:
    return {"type": record.type(), **record.model_dump()}


def write(path: Path, records: Iterable[Record], format: int = FORMAT) -> None:
    """The file appears whole or not at all, and an older one stays until then."""
    lines = (_line(record, format) for record in records)
    partial = path.with_name(f".knowhen-{secrets.token_hex(4)}.part")
    try:
        with partial.open("xb") as file:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    packed.writelines(lines)
            else:
                file.writelines(lines)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_replaceable(path: Path) -> bool:
    """Whether a file is empty, or begins as an export does."""
    with path.open("rb") as file:
        try:
            first = _text(file).readline(1000)
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
            return False
    return not first or '"application":"knowhen"' in first.replace(" ", "")


def read(file: BinaryIO, path: Path) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its line, from the start of the file. The file is left open."""
    number, first = 1, True
    try:
        text = _text(file)
        try:
            for number in count(1):
                if not (line := text.readline(LONGEST_LINE)):
                    return
                if line.strip():
                    if first:
                        _check_format(line, path)
                    yield number, _record(line)
                    first = False
        finally:
            if not file.closed:
                text.detach()
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
        raise refusal(path, number, DamageError("the file is damaged or cut short here")) from None
    except DamageError as damage:
        raise refusal(path, number, damage) from None


def _checksum(fields: dict[str, Any]) -> str:
    return f"{zlib.crc32(canonical(fields)):08x}"


def _line(record: Record, format: int) -> bytes:
    """The fields that format 1 lacks are those with a default."""
    fields = {"type": record.type(), **record.model_dump(exclude_defaults=format == 1)}
    line = json.dumps(fields | {"crc": _checksum(fields)}, ensure_ascii=False, separators=(",", ":"))
    # Some tools take these for the end of a line.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line.encode() + b"\n"


def _text(file: BinaryIO) -> io.TextIOWrapper:
    file.seek(0)
    packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    raw: Any = gzip.GzipFile(fileobj=file, mode="rb") if packed else file
    wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    raw.seek(0)
    # Bad bytes are let through here, so that the line which holds them can be named.
    return io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig", "surrogateescape")


def _check_format(line: str, path: Path) -> None:
    """Before all else, since a newer format may have other fields and another checksum."""
    try:
        header = _object(line)
    except DamageError:
        header = {}
    if header.get("application") != "knowhen":
        raise FormatError(
            f"{path}, line 1: this is not the header of an export. "
            "Give a file that `knowhen export` wrote; for documents, use `knowhen add`."
        )
    if isinstance(found := header.get("format"), int) and found > FORMAT:
        raise FormatError(
            f"{path} has format {found}, and this knowhen reads up to {FORMAT}. Upgrade knowhen; nothing was imported."
        )


def _object(line: str) -> dict[str, Any]:
    if len(line) >= LONGEST_LINE:
        raise DamageError(f"it is longer than {LONGEST_LINE:,} characters")
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        raise DamageError("it is not JSON" if line.endswith("\n") else "the file is cut short here") from None
    if not isinstance(fields, dict):
        raise DamageError("it is not a JSON object")
    return fields


def _record(line: str) -> Record:
    fields = _object(line)
    stated = fields.pop("crc", None)
    try:
        actual = _checksum(fields)
    except UnicodeError:
        raise DamageError("it is not UTF-8") from None
    except (ValueError, RecursionError):
        raise DamageError("it is not JSON") from None
    if stated not in (None, actual):
        raise DamageError("it does not match its checksum, so it was changed or saved in another encoding")
    name = fields.pop("type", None)
    if not isinstance(name, str) or name not in TYPES:
        raise DamageError(f"there is no record of the type {name!r:.40}")
    try:
        return TYPES[name].model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        field, why = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        raise DamageError(f"the field {field!r:.60} of this {name} is wrong ({why:.160})") from None
