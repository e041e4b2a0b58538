"""One request on one connection: the address check, the deadline, the size caps, and the error for a refusal."""

import ipaddress
import json
import math
import os
import re
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import certifi
import httpcore
import httpx
import truststore

from kg.errors import SourceError
from research.sources.errors import (
    BlockedError,
    BusyError,
    ClosedError,
    FinalError,
    MissingError,
    QueryRefusedError,
    ThrottledError,
    TimedOutError,
    UnreachableError,
)
from research.sources.uris import basic_credentials, host_of, port_of, web_url

Resolver = Callable[[str, int], list[str]]

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")

_GLANCE = 0.25
"""Seconds between looks at whether the sources were closed, so that Ctrl-C need not wait for a silent server."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A whole reply, decompressed. Header names are lower case."""

    url: httpx.URL
    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class Limits:
    timeout: float
    deadline: float
    max_bytes: int
    closed: threading.Event


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. One that wraps an IPv4 address is judged by that."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS
    wrapped = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
    return is_public(str(wrapped)) if wrapped else ip.is_global and ip in _GLOBAL_UNICAST and not ip.teredo


def _resolve(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


class Transport:
    """Sends single requests. A test may supply its own resolver and sockets."""

    def __init__(self, resolve: Resolver = _resolve, sockets: httpcore.NetworkBackend | None = None) -> None:
        self._resolve = resolve
        self._sockets = sockets or httpcore.SyncBackend()

    def addresses(self, url: httpx.URL, *, private: bool) -> list[str]:
        """The addresses of the URL's host. Unless `private`, every one of them must be public."""
        host = host_of(url)
        try:
            found = self._resolve(host, port_of(url))
        except UnicodeError:
            raise FinalError(f"{host} is not a host name: check the address.") from None
        except OSError as error:
            failure = FinalError if error.errno == socket.EAI_NONAME else UnreachableError
            raise failure(f"Could not look up {host}: check the address and your connection.") from error
        if not private and not all(map(is_public, found)):
            raise BlockedError(f"{host} is a private address: give the URL yourself, or list it in private_hosts.")
        return found

    def send(
        self,
        method: str,
        url: httpx.URL,
        headers: Mapping[str, str],
        body: bytes | None,
        limits: Limits,
        *,
        private: bool,
    ) -> Reply:
        """Connect to an address that was checked, never to the name, which could resolve elsewhere a second time."""
        host, proxy = host_of(url), _proxy_for(url)
        addresses = [host] if proxy and private else self.addresses(url, private=private)
        route = Route(self._sockets, addresses, proxy, Deadline(limits.deadline, limits.closed))
        target = httpcore.URL(scheme=url.raw_scheme, host=host.encode(), port=url.port, target=url.raw_path)
        sent = {"Host": url.netloc.decode("ascii"), "Accept-Encoding": "gzip, deflate", **headers}
        timeouts = {"timeout": dict.fromkeys(("connect", "read", "write"), limits.timeout)}
        try:
            tls = self._tls if url.scheme == "https" else None
            with (
                httpcore.ConnectionPool(ssl_context=tls, network_backend=route) as pool,
                pool.stream(method, target, headers=list(sent.items()), content=body, extensions=timeouts) as response,
            ):
                received = dict(httpx.Headers(response.headers))
                content = _read(response.iter_stream(), received, limits.max_bytes, host)
        except httpcore.TimeoutException as error:
            raise TimedOutError(f"{host} timed out: try again, or raise http_timeout and http_deadline.") from error
        except (httpcore.NetworkError, httpcore.ProtocolError) as error:
            if error.args and isinstance(error.args[0], ssl.SSLCertVerificationError):
                cause = error.args[0].verify_message
                raise FinalError(f"The certificate of {host} is not trusted ({cause}): see SSL_CERT_FILE.") from error
            mend = "check your connection, or try again later"
            if isinstance(error, httpcore.ConnectError):
                raise UnreachableError(f"Could not connect to {host}: {mend}.") from error
            raise BusyError(f"Got a broken reply from {host}: {mend}.") from error
        return Reply(url, response.status, received, content)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """The system's authorities, with the macOS Keychain's, and those that httpx or requests would use."""
        try:
            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            named = map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))
            for bundle in filter(None, [certifi.where(), *named]):
                context.load_verify_locations(**{"capath" if Path(bundle).is_dir() else "cafile": bundle})
        except OSError as error:
            names = "SSL_CERT_FILE, REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE"
            raise FinalError(f"Could not load the certificate authorities: check {names}.") from error
        return context


def _proxy_for(url: httpx.URL) -> httpx.URL | None:
    proxies, host = getproxies(), host_of(url)
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host):
        return None
    if "://" in proxy and not proxy.startswith("http://"):
        raise FinalError(f"Only http:// proxies are supported: change the proxy variable, or add {host} to NO_PROXY.")
    return web_url(proxy if "://" in proxy else f"http://{proxy}")


def _read(chunks: Iterable[bytes], headers: Mapping[str, str], cap: int, host: str) -> bytes:
    too_large = FinalError(f"The reply from {host} is larger than {cap:,} bytes: raise http_max_bytes to read it.")
    raw = bytearray()
    for chunk in chunks:
        raw += chunk
        if len(raw) > cap:
            raise too_large
    encoding = headers.get("content-encoding", "").strip().lower()
    if not raw or encoding in ("", "identity"):
        return bytes(raw)
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise FinalError(f"{host} used a compression that was not offered: save the page and add the file.")
    # Some servers send "deflate" without its zlib header.
    bare = encoding == "deflate" and (raw[0] & 0x0F != 8 or int.from_bytes(raw[:2]) % 31 != 0)
    inflater = zlib.decompressobj(-zlib.MAX_WBITS if bare else zlib.MAX_WBITS | 32)
    try:
        content = inflater.decompress(raw, cap + 1)
    except zlib.error as error:
        raise BusyError(f"Got a damaged reply from {host}: try again later.") from error
    if len(content) > cap:
        raise too_large
    if not inflater.eof:
        raise BusyError(f"Got a cut-off reply from {host}: try again later.")
    return content


class Deadline:
    def __init__(self, seconds: float, closed: threading.Event) -> None:
        self._end, self.closed = time.monotonic() + seconds, closed

    def left(self, timeout: float | None) -> float:
        """How long the next step may take. Raises if there is no time left."""
        if self.closed.is_set():
            raise ClosedError
        left = self._end - time.monotonic()
        if left <= 0:
            raise httpcore.ReadTimeout("the deadline passed")
        return min(left, timeout or left)


class Route(httpcore.NetworkBackend):
    """Connects to the given addresses whatever name is asked for, through a tunnel if there is a proxy."""

    def __init__(
        self, sockets: httpcore.NetworkBackend, addresses: list[str], proxy: httpx.URL | None, deadline: Deadline
    ) -> None:
        self._sockets, self._addresses, self._proxy, self._deadline = sockets, addresses, proxy, deadline

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        failure: Exception = httpcore.ConnectError("no address")
        for address in self._addresses:
            try:
                if self._proxy:
                    return self._tunnel(self._proxy, address, port, timeout)
                return self._open(address, port, timeout)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure

    def _open(self, address: str, port: int, timeout: float | None) -> "_TimedStream":
        return _TimedStream(self._sockets.connect_tcp(address, port, self._deadline.left(timeout)), self._deadline)

    def _tunnel(self, proxy: httpx.URL, address: str, port: int, timeout: float | None) -> "_TimedStream":
        target = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        login = f"Proxy-Authorization: {basic_credentials(proxy)}\r\n" if proxy.userinfo else ""
        stream, head = self._open(host_of(proxy), port_of(proxy), timeout), b""
        try:
            stream.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode(), timeout)
            while not head.endswith(b"\r\n\r\n") and len(head) < 16_384 and (byte := stream.read(1, timeout)):
                head += byte
            if head.split()[1:2] != [b"200"]:
                raise FinalError(f"The proxy refused a tunnel to {target}: check the proxy variables.")
        except BaseException:
            stream.close()
            raise
        return stream


class _TimedStream(httpcore.NetworkStream):
    """A connection that ends at a deadline, however steadily headers or content drip in."""

    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream, self._deadline = stream, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        silence = Deadline(self._deadline.left(timeout), self._deadline.closed)
        while True:
            wait = silence.left(_GLANCE)
            with suppress(httpcore.ReadTimeout):  # Only a glance is over. `left` raises when the time is.
                return self._stream.read(max_bytes, wait)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._deadline.left(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._deadline.left(timeout))
        return _TimedStream(secured, self._deadline)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


def one_line(text: str, secrets: Iterable[str] = ()) -> str:
    """Words from outside made fit for a message: short, printable and without keys."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "[hidden]")
    return " ".join("".join(mark if mark.isprintable() else " " for mark in text).split())[:200].rstrip(".")


def is_busy(reply: Reply) -> bool:
    return reply.status in (408, 429) or reply.status >= 500


def asked_wait(reply: Reply, now: float) -> float | None:
    """The seconds that the reply asks for, in Retry-After or as the end of a spent allowance."""
    asked = reply.headers.get("retry-after")
    if asked is None and reply.headers.get("x-ratelimit-remaining") == "0":
        asked = reply.headers.get("x-ratelimit-reset")
    if asked is None:
        return None
    try:
        moment = parsedate_tz(asked)
        seconds = mktime_tz(moment) - now if moment else float(asked)
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), 86_400) if math.isfinite(seconds) else None


def busy(reply: Reply, name: str, wait: float, throttled: bool, if_busy: str, secrets: Iterable[str]) -> BusyError:
    state = "is limiting requests" if throttled else "is failing"
    mend = ", or ".join(filter(None, [f"try again in {math.ceil(wait)} s", if_busy]))
    return (ThrottledError if throttled else BusyError)(f"{name} {state} ({_status(reply, secrets)}): {mend}.", wait)


def page_refusal(reply: Reply, uri: str) -> SourceError:
    if reply.status in (404, 410):
        return MissingError(f"There is no page at {uri} (HTTP {reply.status}): check the address.")
    return FinalError(f"{uri} was refused (HTTP {reply.status}): save the page yourself and add the file.")


def service_refusal(reply: Reply, name: str, if_denied: str, secrets: Iterable[str]) -> SourceError:
    status = _status(reply, secrets)
    if reply.status in (400, 413, 414, 422):
        return QueryRefusedError(f"{name} refused the query ({status}): reword it.")
    if reply.status in (404, 410):
        return MissingError(f"{name} has nothing there ({status}): check the id and its base URL.")
    return FinalError(f"{name} denied the request ({status}): {if_denied}.")


def _status(reply: Reply, secrets: Iterable[str]) -> str:
    said = one_line(_explanation(reply.body), secrets)
    return f"HTTP {reply.status}, {said}" if said else f"HTTP {reply.status}"


def _explanation(body: bytes) -> str:
    """What a service says went wrong: `message`, `error` or `detail.error` in JSON, or an Atom summary."""
    text = body[:10_000].decode(errors="replace")
    try:
        said = json.loads(text)
    except (ValueError, RecursionError):
        return match[1] if (match := re.search(r"<summary>([^<]*)", text)) else ""
    while isinstance(said, dict):
        said = said.get("message") or said.get("error") or said.get("detail")
    return said if isinstance(said, str) else ""
