"""Web pages that show their text only with JavaScript."""

import re
from collections.abc import Callable

from kg.errors import DocumentError, KnowhenError
from kg.records import Document
from research.documents import read_bytes
from research.experiments.browser import Served, render
from research.experiments.sandbox import Sandbox
from research.sources.http import Http
from research.sources.network import Reply
from research.sources.uris import canonical, same_site, web_url

_LITTLE_TEXT = 200
"""Less than this may be only a "Loading…", or a plea to turn JavaScript on."""
_SCRIPT = re.compile(rb"<script\b(?![^>]{0,200}json)", re.IGNORECASE)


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
    typed = web_url(address)
    at_home = same_site(typed, first.url)

    def serve(asked: str) -> Served:
        url = web_url(_bare(asked))
        if url == web_url(_bare(str(first.url))):
            return Served(first.body, first.headers)
        trusted = at_home and same_site(typed, url)
        reply = http.page(str(url.copy_with(userinfo=typed.userinfo) if trusted else url), trusted=trusted)
        return Served(reply.body, reply.headers)

    return serve


def _bare(address: str) -> str:
    url = web_url(address)
    return str(url.copy_with(userinfo=b"", raw_path=url.raw_path))
