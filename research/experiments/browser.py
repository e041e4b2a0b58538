"""Pages rendered by Chromium, for experiments and for web pages that show their text only with JavaScript.

It runs in the sandbox, with no network: the caller answers each of its requests.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from kg.errors import DocumentError, KnowhenError, SourceError
from kg.records import Document
from research.documents import read_bytes
from research.experiments.sandbox import Sandbox
from research.experiments.steps import StepError
from research.sources.http import Http
from research.sources.network import Reply
from research.sources.uris import canonical, same_site, web_url
from research.threads import side_by_side

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_MOST_REQUESTS = 200
_MOST_ERRORS = 20
_QUIET_SECONDS = 0.5
_SECONDS_TO_SETTLE = 5.0
_OVER_STREAMS = 'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null'
"""Chromium is driven over its descriptors 3 and 4, and a sandbox passes only the standard streams."""
_UNPASSED = ("content-encoding", "content-length", "transfer-encoding", "set-cookie", "content-disposition")

_LITTLE_TEXT = 200
"""Less than this may be only a "Loading…", or a plea to turn JavaScript on."""
_SCRIPT = re.compile(rb"<script\b(?![^>]{0,200}json)", re.IGNORECASE)


@dataclass(frozen=True)
class Served:
    body: bytes
    headers: Mapping[str, str]


Serve = Callable[[str], Served]
"""Answers a GET of a URL, or raises `SourceError`."""


@dataclass
class Rendered:
    url: str
    """Where the page ended up."""
    html: str = ""
    text: str = ""
    screenshot: bytes = b""
    errors: list[str] = field(default_factory=list)
    """The console's errors, uncaught exceptions and the requests that were not served."""


def render(sandbox: Sandbox, url: str, serve: Serve, *, pictures: bool) -> Rendered:
    """The page once its scripts have gone quiet. Without `pictures`, none is loaded and no screenshot is taken."""
    # Playwright's plain interface cannot share a thread with an event loop, such as a notebook's.
    return side_by_side(lambda address: _render(sandbox, address, serve, pictures), [url], 1)[0]


def _render(sandbox: Sandbox, url: str, serve: Serve, pictures: bool) -> Rendered:
    program, also = chromium_of(sandbox)
    from playwright.sync_api import Error, sync_playwright

    seconds = sandbox.settings.sandbox_seconds
    line = sandbox.attached(["/bin/sh", "-c", _OVER_STREAMS, program], seconds, also)
    visit = _Visit(serve, pictures, time.monotonic() + seconds)
    with tempfile.TemporaryDirectory(prefix="knowhen-") as folder, sync_playwright() as playwright:
        starter = Path(folder, "chromium")
        starter.write_text(f'#!/bin/sh\nexec {shlex.join(line)} "$@" <&3 >&4 3<&- 4>&-\n', encoding="utf-8")
        starter.chmod(0o700)
        try:
            variables = {} if sandbox.engine == "bubblewrap" else dict(os.environ)
            browser = playwright.chromium.launch(executable_path=starter, env={**variables}, timeout=1000 * seconds)
            page = browser.new_page(service_workers="block", accept_downloads=False)
            page.set_default_timeout(1000 * seconds)
            return visit.of(page, url)
        except Error as error:
            late = time.monotonic() > visit.deadline
            cause = sandbox.passed("time") if late else error.message.partition("\n")[0][:300]
            raise StepError(f"Chromium could not render the page. {cause}.") from None


class _Visit:
    def __init__(self, serve: Serve, pictures: bool, deadline: float) -> None:
        self._serve, self._pictures, self.deadline = serve, pictures, deadline
        self._errors: dict[str, None] = {}
        self._requests, self._last_request = 0, time.monotonic()

    def of(self, page: "Page", url: str) -> Rendered:
        page.context.route("**/*", self._answer)
        page.on("pageerror", lambda error: self._note(f"Uncaught {error.name}: {error.message}"))
        page.on("console", lambda said: self._note(said.text) if said.type == "error" else None)
        page.goto(url)
        text, began = None, time.monotonic()
        # A page may never be still, so it gets a few seconds after its last request, and part of the time allowed.
        while text != (text := page.evaluate("document.body?.innerText ?? document.documentElement.textContent")) or (
            time.monotonic() - self._last_request < _QUIET_SECONDS
        ):
            if time.monotonic() > min(self._last_request + _SECONDS_TO_SETTLE, (began + 3 * self.deadline) / 4):
                break
            page.wait_for_timeout(1000 * _QUIET_SECONDS)
        screenshot = page.screenshot() if self._pictures else b""
        return Rendered(page.url, page.content(), str(text), screenshot, list(self._errors))

    def _answer(self, route: "Route") -> None:
        from playwright.sync_api import Error

        request = route.request
        with suppress(Error):  # The page may have gone meanwhile.
            if not self._pictures and request.resource_type in ("image", "media", "font"):
                return route.abort()
            self._requests += 1
            try:
                if request.method != "GET":
                    raise SourceError("Only GET is allowed.")
                if self._requests > _MOST_REQUESTS or time.monotonic() > self.deadline:
                    raise SourceError("The page has made too many requests.")
                served = self._serve(request.url)
            except SourceError as error:
                self._note(f"{request.method} {request.url} was not served. {error}")
                return route.abort()
            finally:
                self._last_request = time.monotonic()
            headers = {name: value for name, value in served.headers.items() if name not in _UNPASSED}
            # Playwright would otherwise open the reply to every origin.
            headers.setdefault("access-control-allow-origin", "/".join(request.url.split("/")[:3]))
            return route.fulfill(body=served.body, headers=headers)

    def _note(self, error: str) -> None:
        if len(self._errors) < _MOST_ERRORS and not error.startswith("Failed to load resource: net::ERR_FAILED"):
            self._errors[" ".join(error.split())[:500]] = None


def chromium_of(sandbox: Sandbox) -> tuple[str, list[Path]]:
    """The program, and its folder if the sandbox does not show that already."""
    if not find_spec("playwright"):
        raise StepError(f"Rendering a page needs Playwright: run `{sys.executable} -m pip install playwright`.")
    named = sandbox.settings.chromium
    if sandbox.engine != "bubblewrap":
        if not named and "chromium" not in sandbox.programs:
            raise StepError("The sandbox's image has no chromium: choose one that has, with sandbox_image.")
        return named or "chromium", []
    found = next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)
    if found is None:
        raise StepError("Rendering a page needs Chromium: install it, or name it in the setting `chromium`.")
    real = Path(found).resolve()
    if any(one.resolve().is_relative_to(real.parent) for one in sandbox.private):
        raise StepError(f"{real} lies directly in a home folder: give Chromium a folder of its own.")
    return str(real), [] if real.is_relative_to("/usr") else [real.parent]


def read_page(reply: Reply, address: str, http: Http, sandbox: Callable[[], Sandbox]) -> Document:
    """The document in the reply to an `address` that the user typed. A page of scripts and little text is rendered."""
    uri, kind = canonical(str(reply.url)), reply.headers.get("content-type")
    if "html" not in (kind or "") or not _SCRIPT.search(reply.body):
        return read_bytes(reply.body, uri, kind)
    try:
        plain = read_bytes(reply.body, uri, kind)
    except DocumentError:
        plain = None
    said = " ".join(passage.text for passage in plain.passages) if plain else ""
    if plain and len(said) >= _LITTLE_TEXT:
        return plain
    try:
        page = render(sandbox(), _bare(str(reply.url)), _server(reply, address, http), pictures=False)
    except KnowhenError as error:
        if plain and not re.search(r"javascript|loading", said, re.IGNORECASE):
            return plain
        raise DocumentError(f"The page shows its text only with JavaScript. {error}") from None
    if not same_site(web_url(page.url), reply.url):  # A script's redirect must not borrow the first site's trust.
        uri = canonical(page.url)
    try:
        return read_bytes(page.html.encode(errors="replace"), uri, "text/html; charset=utf-8")
    except DocumentError:
        cause = page.errors[0] if page.errors else "Save it from a browser."
        raise DocumentError(f"The page shows no text, even with JavaScript. {cause}") from None


def _server(first: Reply, address: str, http: Http) -> Callable[[str], Served]:
    """Only the site that the user named may be private, and only it is sent their login."""
    given = web_url(address)
    at_home = same_site(given, first.url)

    def serve(asked: str) -> Served:
        url = web_url(_bare(asked))
        if url == web_url(_bare(str(first.url))):
            return Served(first.body, first.headers)
        trusted = at_home and same_site(given, url)
        reply = http.page(str(url.copy_with(userinfo=given.userinfo) if trusted else url), trusted=trusted)
        return Served(reply.body, reply.headers)

    return serve


def _bare(address: str) -> str:
    url = web_url(address)
    return str(url.copy_with(userinfo=b"", raw_path=url.raw_path))
