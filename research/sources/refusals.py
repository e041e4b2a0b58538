"""Turns a reply that is not a success into the error that says how to recover."""

import json
import math
import re
from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz

from kg.errors import SourceError
from research.sources.errors import BusyError, FinalError, MissingError, QueryRefusedError, ThrottledError
from research.sources.network import Reply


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
