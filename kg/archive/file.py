"""An export's file: writing its lines all or nothing, reading them, and checking the whole before an import."""

import codecs
import gzip
import hashlib
import io
import json
import os
import secrets
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from kg.archive import format
from kg.archive.format import FORMAT, TYPES, ExportRecord
from kg.errors import FormatError
from kg.integrity import is_sound

LONGEST_LINE = 64_000_000


class DamageError(Exception):
    """What is wrong with one line. `refusal` makes it an error for the user."""


def refusal(path: Path, number: int, damage: DamageError) -> FormatError:
    return FormatError(f"{path}, line {number}: {damage}. Nothing was imported. Copy or export the file again.")


def canonical(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":")).encode()


def fields_of(record: ExportRecord) -> dict[str, Any]:
    return {"type": record.type(), **record.model_dump()}


def write_records(path: Path, records: Iterable[ExportRecord], format: int = FORMAT) -> None:
    """Write an export. The file appears whole or not at all, and an older one stays until then."""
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


def read_records(file: BinaryIO, path: Path) -> Iterator[tuple[int, ExportRecord]]:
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


def _line(record: ExportRecord, format: int) -> bytes:
    """A record as a line of JSON with its checksum. The fields that format 1 lacks are those with a default."""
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
    """Refuse a file that is no export, or has a newer format.

    This comes first, since a newer format may have other fields and another checksum.
    """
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


def _record(line: str) -> ExportRecord:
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


def fingerprint(record: format.ExportRecord) -> bytes:
    return hashlib.blake2b(canonical(fields_of(record)), digest_size=12).digest()


@dataclass
class Contents:
    """What a sound file holds."""

    exported_at: str = ""
    history: set[bytes] = field(default_factory=set)
    state: set[bytes] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)


def check_export(file: BinaryIO, path: Path, advance: Callable[[int], None]) -> Contents:
    checker = _ExportChecker()
    try:
        for line, record in read_records(file, path):
            checker.take(line, record)
            advance(1)
        checker.finish()
    except DamageError as damage:
        raise refusal(path, checker.line, damage) from None
    return checker.contents


class _ExportChecker:
    """Checks an export line by line. A record may name only records above it, so it can be imported in one pass."""

    def __init__(self) -> None:
        self.contents, self.line = Contents(), 1
        self._ended = False
        self._defined: dict[str, set[str]] = {name: set() for name in format.TYPES}
        self._passages: dict[str, tuple[str, int]] = {}
        self._owed: dict[tuple[str, str], tuple[int, str]] = {}
        """What must still come for a record, with that record's line."""
        self._first_belief: dict[str, str] = {}
        self._first_named: dict[str, tuple[str, int]] = {}

    def take(self, line: int, record: format.ExportRecord) -> None:
        contents, self.line = self.contents, line
        if self._ended:
            raise DamageError("the export has already ended")
        if isinstance(record, format.HeaderRecord) == bool(contents.exported_at):
            raise DamageError("an export has one header, on its first line")
        if isinstance(record, format.HeaderRecord):
            contents.exported_at = record.exported_at
        elif isinstance(record, format.EndRecord):
            if record.records != (found := contents.counts.total()):
                raise DamageError(f"the export had {record.records:,} records, but {found:,} stand above this line")
            self._ended = True
        else:
            if getattr(record, "recorded_at", "") > contents.exported_at:
                raise DamageError("it was recorded after the export was made")
            self._check_names(record)
            mark, marks = fingerprint(record), contents.history if record.history else contents.state
            if mark in marks:
                raise DamageError("it repeats an earlier line")
            marks.add(mark)
            if id := getattr(record, "id", None):
                self._define(record.type(), id)
            contents.counts[record.type()] += 1

    def finish(self) -> None:
        if not self._ended:
            raise DamageError("the file is cut short after this line" if self.contents.exported_at else "it is empty")
        too_early = [
            (line, f"it names the fact {fact}, about which nothing was believed yet")
            for fact, (time, line) in self._first_named.items()
            if self._first_belief.get(fact, "9") > time
        ]
        if faults := [*self._owed.values(), *too_early]:
            self.line, fault = min(faults)
            raise DamageError(fault)

    def _check_names(self, record: format.ExportRecord) -> None:
        match record:
            case format.SourceRecord():
                self._define("source", record.uri)
                self._need("entity", record.describes)
                self._owed["source", record.uri] = self.line, "this source has no version"
            case format.PassageRecord():
                self._need("source", [record.uri])
                self._need("entity", record.mentions)
                self._passages[record.id] = record.uri, len(record.text)
                self._owed["passage", record.id] = self.line, "no version holds this passage"
            case format.VersionRecord():
                self._need("source", [record.uri])
                self._need("passage", record.passages)
                self._owed.pop(("source", record.uri), None)
                for id in record.passages:
                    if self._passages[id][0] != record.uri:
                        raise DamageError(f"its passage {id} is of another source")
                    self._owed.pop(("passage", id), None)
            case format.FactRecord():
                self._need("entity", record.about)
                self._owed["fact", record.id] = self.line, "this fact has no quote"
            case format.QuoteRecord():
                self._need("fact", [record.fact])
                self._need("passage", [record.passage])
                if not record.start < record.end <= self._passages[record.passage][1]:
                    raise DamageError("the quote is not a span of its passage")
                self._owed.pop(("fact", record.fact), None)
            case format.ComparisonRecord():
                self._need("fact", [record.one, record.other])
            case format.SlotRecord():
                self._owed["slot", record.id] = self.line, "this slot has no upkeep"
            case format.UpkeepRecord():
                self._need("slot", [record.slot])
                self._owed.pop(("slot", record.slot), None)
            case format.ReadingRecord():
                self._need("slot", [record.slot])
                self._need("passage", [record.passage])
                if not all(is_sound(window, self._passages[record.passage][1]) for window in record.windows):
                    raise DamageError("what it read is not a span of its passage, or has a date that is none")
            case format.ValueRecord():
                self._need("slot", [record.slot])
                self._need("fact", [record.fact])
                self._need("passage", record.passages)
                if len(record.passages) != len(record.weights):
                    raise DamageError("it does not have one weight for each passage")
            case format.RetractionRecord():
                self._need(record.of, [record.target])
            case format.BeliefRecord():
                self._check_belief(record)
            case format.OptionsRecord():
                self._need("session", [record.session])
            case format.EntryRecord():
                self._need("session", [record.session])
                self._need("fact", record.facts)
            case format.PendingRecord():
                self._need("source" if record.work == "revise" else "fact", [record.target])

    def _check_belief(self, belief: format.BeliefRecord) -> None:
        others = [belief.merged_into, *(span.by for span in belief.spans), *(one.rival for one in belief.disputes)]
        self._need("fact", filter(None, [belief.fact, belief.cause, *others]))
        self._need("passage", (evidence.passage for evidence in belief.evidence))
        time = belief.recorded_at
        self._first_belief[belief.fact] = min(time, self._first_belief.get(belief.fact, time))
        for other in filter(None, others):
            self._first_named[other] = min((time, self.line), self._first_named.get(other, ("9", 0)))

    def _define(self, kind: str, id: str) -> None:
        if id in self._defined[kind]:
            raise DamageError(f"an earlier line has the same {kind}, {id!r:.100}")
        self._defined[kind].add(id)

    def _need(self, kind: str, ids: Iterable[str]) -> None:
        for id in ids:
            if id not in self._defined[kind]:
                raise DamageError(f"it names the {kind} {id!r:.100}, which no earlier line holds")
