"""Replies kept on disk. A file is named by a hash, and holds neither the request nor a cookie."""

import hashlib
import json
import logging
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)

_KEPT_HEADERS = ("content-type", "etag", "last-modified")
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


@dataclass(frozen=True, slots=True)
class Entry:
    stored: float
    headers: Mapping[str, str]
    body: bytes

    def conditions(self) -> dict[str, str]:
        """The headers that ask a server whether this copy is still good."""
        known = {ask: self.headers.get(name, "") for name, ask in _CONDITIONS.items()}
        return {ask: value for ask, value in known.items() if value and value.isascii()}


class Cache:
    """A damaged entry is a miss and a failed write is a warning: the cache never fails a request."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._lock = threading.Lock()
        self._size: int | None = None

    def get(self, key: str) -> Entry | None:
        try:
            head, _, body = self._path(key).read_bytes().partition(b"\n")
            stored, headers, checksum = json.loads(head)
            return Entry(float(stored), dict(headers), body) if checksum == _checksum(body) else None
        except (OSError, ValueError, TypeError) as error:
            log.debug("No usable cached reply: %s", error)
            return None

    def put(self, key: str, entry: Entry) -> None:
        if len(entry.body) >= self._max_bytes:
            return
        headers = {name: entry.headers[name] for name in _KEPT_HEADERS if name in entry.headers}
        content = json.dumps([entry.stored, headers, _checksum(entry.body)]).encode() + b"\n" + entry.body
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(content)
            Path(draft.name).replace(self._path(key))
            self._trim(len(content))
        except OSError as error:
            log.warning("Could not keep a reply in %s: %s", self._folder, error.strerror)

    def _path(self, key: str) -> Path:
        return self._folder / _checksum(key.encode())

    def _trim(self, added: int) -> None:
        """Drop the oldest entries. The folder is listed once, and then only when it may be full."""
        with self._lock:
            if self._size is not None and self._size + added <= self._max_bytes:
                self._size += added
                return
            files = []
            for path in self._folder.iterdir():
                try:
                    facts = path.stat()
                except FileNotFoundError:  # Another writer has renamed or dropped it.
                    continue
                files.append((facts.st_mtime_ns, facts.st_size, path))
            self._size = sum(size for _, size, _ in files)
            for _, size, path in sorted(files):
                if self._size <= self._max_bytes:
                    break
                path.unlink(missing_ok=True)
                self._size -= size


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
