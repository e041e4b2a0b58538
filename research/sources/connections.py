"""Connections that go only to chosen addresses and end at a deadline."""

import ssl
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import httpcore
import httpx

from research.sources.errors import ClosedError, FinalError
from research.sources.uris import basic_credentials, host_of, port_of

_GLANCE = 0.25
"""Seconds between looks at whether the sources were closed, so that Ctrl-C need not wait for a silent server."""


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
