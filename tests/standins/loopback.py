"""A web server on loopback that records its requests and can be scripted to fail."""

import json
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    params: dict[str, str]
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes


@dataclass(frozen=True)
class Response:
    body: bytes | str = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    raw: Iterable[bytes] | None = None
    """Bytes to put on the wire instead, status line and all."""


Handler = Callable[[Request], Response]


def as_json(data: object, status: int = 200) -> Response:
    return Response(json.dumps(data), status, {"Content-Type": "application/json"})


def redirect(url: str, status: int = 302) -> Response:
    return Response(status=status, headers={"Location": url})


class Loopback:
    """Answers from the script first, then from `routes`, then from `answer`. The script spares robots.txt."""

    def __init__(self, tls=None):
        self.requests: list[Request] = []
        self.routes: dict[str, Response | Handler] = {}
        self.closing = threading.Event()
        self._script: list[Response | Handler] = []
        self._always: Response | Handler | None = None
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Connection)
        self._server.standin = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request: Request) -> Response:
        return Response("Not found", 404)

    def script(self, response: Response | Handler, times: int | None = 1) -> None:
        """Give this response to the next requests; with `times=None`, to all until `mend`."""
        with self._lock:
            if times is None:
                self._always = response
            else:
                self._script += [response] * times

    def fail(self, status: int, times: int | None = 1, retry_after: object = None) -> None:
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        self.script(Response("<html>Something is wrong</html>", status, headers), times)

    def hang(self, times: int | None = 1) -> None:
        """Take the request and never answer."""

        def silence(_: Request) -> Response:
            self.closing.wait()
            return Response(raw=())

        self.script(silence, times)

    def mend(self) -> None:
        with self._lock:
            self._script, self._always = [], None

    def paths(self) -> list[str]:
        """What was asked for, apart from robots.txt."""
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def respond(self, request: Request) -> Response:
        with self._lock:
            self.requests.append(request)
            scripted = None
            if request.path != "/robots.txt":
                scripted = self._script.pop(0) if self._script else self._always
        found = scripted or self.routes.get(request.path, self.answer)
        return found(request) if callable(found) else found

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Connection(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        params = dict(parse_qsl(query, keep_blank_values=True))
        response = self.server.standin.respond(Request(self.command, unquote(path), params, headers, body))
        try:
            self._write(response)
        except ConnectionError:  # The client gave up, which is what some tests want of it.
            self.close_connection = True

    do_POST = do_GET

    def _write(self, response: Response) -> None:
        if response.raw is not None:
            for chunk in response.raw:
                self.wfile.write(chunk)
            return
        content = response.body.encode() if isinstance(response.body, str) else response.body
        self.send_response(response.status)
        for name, value in {"Content-Length": str(len(content)), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Stay out of the test's output."""
