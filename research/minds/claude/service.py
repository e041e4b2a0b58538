"""One attempt at one request to the Messages API, and what each kind of failure means.

Only the meter sends messages. This is the one module that imports the SDK, which takes seconds to load.
"""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import anthropic
import httpx2

from kg.errors import ModelError, UsageError
from research.minds.claude.messages import Failure, Message, plain
from research.minds.claude.settings import ClaudeSettings

_OFFICIAL_HOST = "api.anthropic.com"
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_NEEDED_HEADERS = "host accept content-type content-length anthropic-version x-stainless-raw-response".split()
_LARGEST_REPLY = 16_000_000


class MessagesClient:
    def __init__(self, settings: ClaudeSettings) -> None:
        url = _base_url(settings.anthropic_base_url)
        self.host = url.netloc.decode()
        self._key = settings.anthropic_api_key.get_secret_value().strip() if settings.anthropic_api_key else ""
        if not self._key and url.host == _OFFICIAL_HOST:
            raise UsageError("The Claude mind needs a key: set ANTHROPIC_API_KEY, or use the local mind.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("ANTHROPIC_API_KEY holds characters that no key has: copy it again.")
        self._timeout = settings.claude_timeout
        self._is_own = settings.model_url is not None
        self._address = "--model-url" if self._is_own else "ANTHROPIC_BASE_URL"
        # A small server queues what it cannot run, and the wait would count against the timeout.
        self._turn = threading.Lock() if self._is_own else nullcontext()
        workspace = settings.anthropic_workspace_id
        self._client = anthropic.Anthropic(
            # With no key the SDK would look for other credentials, and send them to whatever server this is.
            api_key=self._key or "none",
            base_url=url,
            # The SDK's own retries would be unmetered, and obey a retry-after of any length.
            max_retries=0,
            timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout, 10.0)),
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            http_client=http_client(url.host, own=self._is_own, key=self._key),
        )

    def send(self, body: Mapping[str, Any]) -> Message:
        with self._turn:
            return self._send(body)

    def _send(self, body: Mapping[str, Any]) -> Message:
        deadline = time.monotonic() + self._timeout
        received = bytearray()
        try:
            # Read by the piece, because the client's timeout starts again with every byte that trickles in.
            with self._client.messages.with_streaming_response.create(**body) as response:
                for piece in response.iter_bytes():
                    received += piece
                    if time.monotonic() > deadline or len(received) > _LARGEST_REPLY:
                        raise httpx2.ReadTimeout("The reply did not end.")
        except (anthropic.APIError, httpx2.HTTPError) as error:
            raise self._failure(error, body["model"]) from None
        try:
            return Message.model_validate_json(received)
        except ValueError:
            raise Failure(
                f"{self.host} did not answer as the Messages API does: check {self._address}.", maybe_billed=True
            ) from None

    def lifecycle(self, model: str) -> str | None:
        """Whether the model is "active", "deprecated" or "retired". None from a server that does not describe it."""
        try:
            described = self._client.models.retrieve(model)
        except anthropic.APIError as error:
            if isinstance(error, anthropic.NotFoundError) and error.type != "not_found_error":
                return None
            raise ModelError(str(self._failure(error, model))) from None
        return getattr(described, "lifecycle", None)

    def close(self) -> None:
        self._client.close()

    def _failure(self, error: Exception, model: str) -> Failure:
        if isinstance(error, anthropic.APIStatusError):
            return self._refusal(error, model)
        cause = error.__cause__ if isinstance(error, anthropic.APIError) else error
        if isinstance(cause, _NEVER_SENT):
            return Failure(f"Could not reach {self.host}: check the network and {self._address}.", passing=True)
        if isinstance(cause, httpx2.TimeoutException):
            message = f"{self.host} gave no reply in {self._timeout:g} s: try again later, or raise claude_timeout."
            if self._is_own:
                return Failure(message, too_long=True)
        else:
            message = f"The connection to {self.host} broke before the reply was whole: try again later."
        return Failure(message, passing=True, maybe_billed=True)

    def _refusal(self, error: anthropic.APIStatusError, model: str) -> Failure:
        status = error.status_code
        said = str(error.api_message or "no reason given")
        said = plain(said.replace(self._key, "[key]") if self._key else said, 200).rstrip(".")
        if status == 401:
            return Failure(
                f"{self.host} refused the key: check {'model_key' if self._is_own else 'ANTHROPIC_API_KEY'}."
            )
        if status < 500 and "workspace" in said.lower() and "limit" not in said:
            return Failure(f"{self.host} wants to know the workspace ({said}): set ANTHROPIC_WORKSPACE_ID.")
        if status in (402, 403) or "spend_limit" in (error.error_code or ""):
            return Failure(f"{self.host} refused the account ({said}): check its credit, limits and permissions.")
        if status == 404:
            return Failure(f"{self.host} has no model {model!r}: check the model settings and {self._address}.")
        if status == 500 and self._is_own:  # Such as a reply that the server itself could not parse.
            return Failure(f"{self.host} failed at this request ({said}): see its log.", too_long=True)
        if status in (408, 409, 429) or status >= 500:
            state = {429: "is limiting the rate of requests", 529: "is overloaded"}.get(status, "failed")
            return Failure(
                f"{self.host} {state} (HTTP {status}): try again later.",
                passing=True,
                maybe_billed=status == 504,
                wait=_seconds(error.response.headers.get("retry-after")),
            )
        if status == 413 or "too long" in said or "context" in said:
            return Failure(f"The request is too long for {model} ({said}): lower context_window.", too_long=True)
        return Failure(f"{self.host} rejected the request to {model} ({said}): check the model settings.", invalid=True)


def http_client(host: str, *, own: bool, key: str = "") -> httpx2.Client:
    """A server on this machine is reached past any proxy. The user's own gets only its own `key`.

    The SDK takes further headers from the environment, and they may hold Anthropic's credentials.
    """

    def strip(request: httpx2.Request) -> None:
        for name in [name for name in request.headers if name not in _NEEDED_HEADERS]:
            del request.headers[name]
        request.headers["authorization"] = f"Bearer {key or 'none'}"

    try:
        return httpx2.Client(trust_env=host not in _THIS_MACHINE, event_hooks={"request": [strip] * own})
    except ValueError:
        raise UsageError(
            "A proxy variable such as ALL_PROXY cannot be used: begin it with http:// or socks5://, or unset it."
        ) from None


def _base_url(text: str) -> httpx2.URL:
    wrong = UsageError("ANTHROPIC_BASE_URL is not an http or https address: write it like http://localhost:8080.")
    try:
        url = httpx2.URL(text.strip())
    except httpx2.InvalidURL:
        raise wrong from None
    if url.scheme not in ("http", "https") or not url.host:
        raise wrong
    return url


def _seconds(retry_after: str | None) -> float | None:
    try:
        seconds = float(retry_after or "")
    except ValueError:
        return None
    return None if math.isnan(seconds) else max(seconds, 0.0)
