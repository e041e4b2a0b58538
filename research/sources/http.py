"""The HTTP client. Every request to a service or for a page passes the same cache, pacing and limits here."""

import hashlib
import json
import logging
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import httpx
from filelock import FileLock
from protego import Protego
from pydantic import SecretStr

from kg.text.words import digest
from research.sources import network
from research.sources.errors import BlockedError, BusyError, ClosedError, FinalError, UnreachableError
from research.sources.network import Limits, Reply, Transport
from research.sources.settings import SourceSettings
from research.sources.uris import (
    basic_credentials,
    canonical,
    host_of,
    port_of,
    same_site,
    web_url,
    within,
    without_secrets,
)

log = logging.getLogger(__name__)

_KEPT_HEADERS = ("content-type", "etag", "last-modified")
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

T = TypeVar("T")

_AGENT = "knowhen"
_REDIRECTS = (301, 302, 303, 307, 308)
_ROBOTS_SECONDS = 86_400
_ROBOTS_BYTES = 512_000
_PAGE_TYPES = "text/html, application/xhtml+xml, application/pdf, text/*;q=0.9, */*;q=0.5"


@dataclass(frozen=True, slots=True)
class CachedReply:
    stored: float
    headers: Mapping[str, str]
    body: bytes

    def conditions(self) -> dict[str, str]:
        """The headers that ask a server whether this copy is still good."""
        known = {ask: self.headers.get(name, "") for name, ask in _CONDITIONS.items()}
        return {ask: value for ask, value in known.items() if value and value.isascii()}


class Cache:
    """Replies on disk. A damaged entry is a miss and a failed write is a warning, so it never fails a request."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._lock = threading.Lock()
        self._size: int | None = None

    def get(self, key: str) -> CachedReply | None:
        try:
            head, _, body = self._path(key).read_bytes().partition(b"\n")
            stored, headers, checksum = json.loads(head)
            return CachedReply(float(stored), dict(headers), body) if checksum == _checksum(body) else None
        except (OSError, ValueError, TypeError) as error:
            log.debug("No usable cached reply: %s", error)
            return None

    def put(self, key: str, entry: CachedReply) -> None:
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


class Clock:
    """The time, and waiting that ends when `closed` is set. A test may supply one that does not really wait."""

    def __init__(self) -> None:
        self.closed = threading.Event()

    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        if self.closed.wait(max(seconds, 0)):
            raise ClosedError


class Pacer:
    """Gives each request its turn at a host."""

    def __init__(self, folder: Path, clock: Clock, max_wait: float) -> None:
        self._folder, self._clock, self._max_wait = folder, clock, max_wait
        self._lock = threading.Lock()
        self._turns: dict[str, list[float]] = {}
        self._held_until: dict[str, float] = {}

    def hold(self, host: str, seconds: float) -> None:
        """Keep every thread away from a host that asked for a pause."""
        with self._lock:
            self._held_until[host] = max(self._held_until.get(host, 0), self._clock.now() + seconds)

    @contextmanager
    def turn(self, host: str, interval: float, *, exclusive: bool = False, burst: int = 1) -> Iterator[None]:
        """Wait for the host. An `exclusive` one gets one request at a time from all processes that share the folder."""
        if exclusive:
            with self._alone(host, interval):
                self._wait_out_hold(host)
                yield
            return
        self._wait_out_hold(host)
        with self._lock:
            now = self._clock.now()
            latest = self._turns.get(host, [])[-burst:]
            turn = max(now, latest[0] + burst * interval) if len(latest) == burst else now
            self._turns[host] = [*latest, turn]
        self._clock.sleep(turn - now)
        self._wait_out_hold(host)
        yield

    def _wait_out_hold(self, host: str) -> None:
        wait = self._held_until.get(host, 0) - self._clock.now()
        if wait > self._max_wait:
            raise BusyError(f"{host} asked for a pause: try again in {wait:.0f} s.", wait)
        self._clock.sleep(wait)

    @contextmanager
    def _alone(self, host: str, interval: float) -> Iterator[None]:
        record = self._folder / f"{digest(host)}.time"
        lock = FileLock(record.with_suffix(".lock"))
        self._on_disk(lambda: self._folder.mkdir(parents=True, exist_ok=True))
        self._on_disk(lock.acquire)
        try:
            # A clock that was set back must not make the wait longer than one interval.
            self._clock.sleep(min(interval, self._recorded(record) + interval - self._clock.now()))
            self._on_disk(lambda: record.write_text(repr(self._clock.now())))
            try:
                yield
            finally:
                self._on_disk(lambda: record.write_text(repr(self._clock.now())))
        finally:
            lock.release()

    def _recorded(self, record: Path) -> float:
        try:
            return float(record.read_text()) if record.exists() else 0
        except (OSError, ValueError) as error:
            log.debug("The time of the last request was lost, so it is taken to be now: %s", error)
            return self._clock.now()

    def _on_disk(self, step: Callable[[], object]) -> None:
        try:
            step()
        except OSError as error:
            raise FinalError(f"Cannot write to {self._folder} ({error.strerror}): make it writable.") from error


@dataclass(frozen=True, slots=True)
class Service:
    """An API whose address the user chose, so that it may be private. Its key goes to that address alone."""

    name: str
    url: str
    key: SecretStr | None = None
    key_header: str = "Authorization"
    """`Authorization` carries the key as a bearer token; any other header carries it bare."""
    interval: float | None = None
    """Seconds between requests, if not `host_interval`."""
    exclusive: bool = False
    """One request at a time, across processes."""
    if_denied: str = "check its base URL and key"
    """The mend for a 401 or 403."""
    if_busy: str = ""
    """What would lift its limit, such as a key that is not set."""
    throttles_with: tuple[int, ...] = ()
    """Statuses beside 429 by which it asks for fewer requests."""
    burst: int = 1
    """Requests that may go together, as long as `interval` holds on average."""
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class _Request:
    url: httpx.URL
    home: httpx.URL | None
    """The site that the user named. It alone may be private, and it alone is sent `credentials`."""
    patience: float
    service: Service | None = None
    body: bytes | None = None
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    reuse: bool = False
    """A recent cached reply will do."""
    is_page: bool = False
    """robots.txt applies."""
    delay: float = 0
    check: Callable[[bytes], object] | None = None
    """Raises `BusyError` for a service that says so in a reply of status 200."""

    @property
    def at_home(self) -> bool:
        return self.home is not None and same_site(self.home, self.url)


class Http:
    """Timeouts, pacing, backoff, robots.txt, the cache, the caps and the address guard. Thread-safe."""

    def __init__(
        self, settings: SourceSettings, cache: Path, network: Transport | None = None, clock: Clock | None = None
    ) -> None:
        self.settings = settings
        self._network, self._clock = network or Transport(), clock or Clock()
        self.closed = self._clock.closed
        self._cache = Cache(cache / "replies", settings.http_cache_bytes)
        self._pacer = Pacer(cache / "turns", self._clock, settings.http_max_wait)
        self._unreached: set[str] = set()
        self._robots: dict[httpx.URL, tuple[float, Protego]] = {}
        self._robots_locks: dict[httpx.URL, threading.Lock] = {}
        contact = f" ({quote(settings.contact, safe=' @:/+;,=?&%')})" if settings.contact else ""
        self._agent = f"{_AGENT}/{version('knowhen')}{contact}"

    def call(
        self,
        service: Service,
        path: str,
        read: Callable[[bytes], T],
        *,
        params: Mapping[str, str | int] | None = None,
        payload: Mapping[str, object] | None = None,
        patience: float = 1.0,
        reuse: bool = True,
    ) -> T:
        """GET from a service, or POST `payload` as JSON, and give what `read` makes of the content.

        `read` raises `ValueError` for content of the wrong shape. A reply for which it raises is not cached.
        """
        url = web_url(service.url + path)
        url = url.copy_merge_params(params) if params else url
        credentials = {"Authorization": basic_credentials(url)} if url.userinfo else {}
        key = service.key.get_secret_value() if service.key else ""
        if key:
            credentials[service.key_header] = f"Bearer {key}" if service.key_header == "Authorization" else key
        body = None if payload is None else json.dumps(payload).encode()

        @cache
        def parsed(content: bytes) -> T:
            try:
                return read(content)
            except ValueError as error:
                mend = "try later, or check its base URL"
                raise BusyError(f"{service.name} gave an unreadable reply: {mend}.") from error

        first = _Request(url, url, patience, service, body, credentials, reuse, check=parsed)
        request, reply, is_new = self._follow(first)
        if reply.status != 200:
            raise network.service_refusal(reply, service.name, service.if_denied, (key, url.password))
        result = parsed(reply.body)
        if is_new and not (key and key.encode() in reply.body):
            self._keep(request, reply)
        return result

    def page(self, address: str, *, trusted: bool = False, patience: float = 1.0) -> Reply:
        """Download a page as it is now. The site of a `trusted` address may be private; no other hop may."""
        url = web_url(address)
        credentials = {"Authorization": basic_credentials(url)} if trusted and url.userinfo else {}
        first = _Request(url, url if trusted else None, patience, credentials=credentials, is_page=True)
        request, reply, is_new = self._follow(first)
        if reply.status not in (200, 203):
            raise network.page_refusal(reply, canonical(str(reply.url)))
        guarded = credentials or without_secrets(str(url)) != str(url)
        if is_new and not guarded and ("etag" in reply.headers or "last-modified" in reply.headers):
            self._keep(request, reply)
        return reply

    def allows(self, url: httpx.URL) -> bool:
        """Whether the domain lists let this URL through."""
        allowed, blocked = self.settings.allow_domains, self.settings.block_domains
        return not within(url, blocked) and (not allowed or within(url, allowed))

    def check_domain(self, url: httpx.URL) -> None:
        if not self.allows(url):
            raise BlockedError(f"{host_of(url)} is ruled out: change allow_domains or block_domains to use it.")

    def check_address(self, url: httpx.URL) -> None:
        """Refuse a private address before its URL is handed to another program."""
        if not self._is_listed(url):
            self._network.addresses(url, private=False)

    def close(self) -> None:
        """Refuse further requests, and end those that are waiting."""
        self.closed.set()

    def _follow(self, request: _Request) -> tuple[_Request, Reply, bool]:
        """The last request of a chain of redirects, its reply, and whether the server was asked."""
        start = request.url
        for _ in range(self.settings.http_max_redirects + 1):
            if not request.service and not request.at_home:
                self.check_domain(request.url)
            if request.is_page:
                request = self._cleared(request)
            reply, is_new = self._cached_or_sent(request)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return request, reply, is_new
            try:
                target = web_url(str(request.url.join(reply.headers["location"])))
            except (httpx.InvalidURL, ValueError, FinalError):
                raise FinalError(
                    f"{host_of(request.url)} redirects to no web address: look for another copy."
                ) from None
            request = replace(request, url=target, body=request.body if reply.status in (307, 308) else None)
            if not request.at_home:  # For good: another site must not steer a request back into the private one.
                request = replace(request, home=None, credentials={})
        raise FinalError(f"{host_of(start)} redirects too many times: check the address, or raise http_max_redirects.")

    def _cleared(self, request: _Request) -> _Request:
        """The request with the delay that its site asks for, if robots.txt allows it."""
        rules = self._rules(request)
        if not rules.can_fetch(str(request.url.copy_with(userinfo=b"")), _AGENT):
            uri = canonical(str(request.url))
            raise BlockedError(f"The site's robots.txt forbids {uri}: save the page yourself and add the file.")
        return replace(request, delay=min(rules.crawl_delay(_AGENT) or 0, self.settings.http_max_wait))

    def _rules(self, request: _Request) -> Protego:
        """A site's robots.txt.

        As RFC 9309 has it: no robots.txt allows everything, and one that fails with a 5xx allows nothing yet.
        """
        url = request.url.copy_with(raw_path=b"/robots.txt", userinfo=b"")
        with self._robots_locks.setdefault(url, threading.Lock()):
            known = self._robots.get(url)
            if known and self._clock.now() - known[0] < _ROBOTS_SECONDS:
                return known[1]
            try:
                _, reply, _ = self._follow(replace(request, url=url, is_page=False, delay=0))
            except FinalError:
                # There is none that we may read. If the fault is the site's own, the page meets it next and reports it.
                return Protego.parse("")
            content = reply.body[:_ROBOTS_BYTES] if reply.status == 200 else b""
            rules = Protego.parse(content.decode("utf-8-sig", "replace"))
            self._robots[url] = self._clock.now(), rules
            return rules

    def _cached_or_sent(self, request: _Request) -> tuple[Reply, bool]:
        entry = self._cache.get(self._cache_key(request))
        if entry and request.reuse and 0 <= self._clock.now() - entry.stored < self.settings.http_cache_seconds:
            return Reply(request.url, 200, entry.headers, entry.body), False
        reply = self._with_retries(request, entry.conditions() if entry and request.body is None else {})
        if entry and reply.status == 304:
            return Reply(request.url, 200, {**reply.headers, **entry.headers}, entry.body), True
        return reply, True

    def _keep(self, request: _Request, reply: Reply) -> None:
        if "no-store" not in reply.headers.get("cache-control", "").lower():
            self._cache.put(self._cache_key(request), CachedReply(self._clock.now(), reply.headers, reply.body))

    def _cache_key(self, request: _Request) -> str:
        return f"{self._may_be_private(request)} {request.url.copy_with(userinfo=b'')} {request.body!r}"

    def _with_retries(self, request: _Request, conditions: Mapping[str, str]) -> Reply:
        """The only place where a request is repeated. After a timeout, the caller may ask anew with more patience."""
        settings, host, tries = self.settings, _site(request.url), 0
        name = request.service.name if request.service else host
        while True:
            wait = min(settings.http_backoff * 2**tries * random.uniform(1, 1.25), settings.http_max_wait)
            service = request.service if request.at_home else None
            interval = settings.host_interval if service is None or service.interval is None else service.interval
            # A host that saw nothing of the last request is owed no pause, so being offline is found out quickly.
            interval = 0 if host in self._unreached else max(interval, request.delay)
            exclusive, burst = (service.exclusive, service.burst) if service else (False, 1)
            with self._pacer.turn(host, interval, exclusive=exclusive, burst=burst):
                self._unreached.discard(host)
                try:
                    reply = self._send(request, conditions)
                    if request.check and reply.status == 200:
                        request.check(reply.body)
                except BusyError as error:
                    if isinstance(error, UnreachableError):
                        self._unreached.add(host)
                    failure = BusyError(str(error), wait)
                else:
                    throttled = reply.status in (429, *(service.throttles_with if service else ()))
                    if not (throttled or network.is_busy(reply)):
                        return reply
                    if (asked := network.asked_wait(reply, self._clock.now())) is not None:
                        self._pacer.hold(host, asked)
                        wait = asked
                    failure = network.busy(
                        reply, name, wait, throttled, service.if_busy if service else "", _secrets(request)
                    )
            tries += 1
            if tries > settings.http_retries or wait > settings.http_max_wait:
                raise type(failure)(f"{failure} It was tried {tries} times.", failure.wait) if tries > 1 else failure
            self._clock.sleep(wait)

    def _send(self, request: _Request, conditions: Mapping[str, str]) -> Reply:
        settings, patience = self.settings, request.patience
        timeout, deadline = settings.http_timeout * patience, settings.http_deadline * patience
        limits = Limits(timeout, deadline, settings.http_max_bytes, self.closed)
        headers = {"User-Agent": self._agent, "Accept": _PAGE_TYPES if request.is_page else "*/*"}
        headers |= {**dict(request.service.headers if request.service else ()), **conditions, **request.credentials}
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        method, private = "GET" if request.body is None else "POST", self._may_be_private(request)
        return self._network.send(method, request.url, headers, request.body, limits, private=private)

    def _may_be_private(self, request: _Request) -> bool:
        return request.at_home or self._is_listed(request.url)

    def _is_listed(self, url: httpx.URL) -> bool:
        host = f"[{host_of(url)}]" if ":" in url.host else host_of(url)
        names = (host_of(url), host, f"{host}:{port_of(url)}")
        return any(listed.lower() in names for listed in self.settings.private_hosts)


def _secrets(request: _Request) -> list[str]:
    return [request.url.password, *(value.split()[-1] for value in request.credentials.values())]


def _site(url: httpx.URL) -> str:
    return host_of(url) + (f":{url.port}" if url.port else "")
