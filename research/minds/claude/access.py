"""Asking a model server what it offers: whether the key works, and the name and window of the user's own model."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from kg.errors import ModelError, UsageError
from research.minds.claude.budget import Prices
from research.minds.claude.messages import plain
from research.minds.claude.settings import SMALLEST_WINDOW, ClaudeSettings

if TYPE_CHECKING:
    import httpx2

S = TypeVar("S", bound=ClaudeSettings)

ASSUMED_WINDOW = 4_096
"""Ollama's smallest default. It cuts a longer prompt short without a word."""
_LOADING_SECONDS = 300


def check_access(settings: ClaudeSettings) -> str:
    """One line on what was found. Raises `UsageError` or `ModelError` if the Claude mind could not work."""
    from research.minds.claude.service import MessagesClient

    settings = resolved(settings, lambda _: None)
    Prices(settings)
    if settings.model_url:
        with closing(MessagesClient(settings)) as service:
            greeting = [{"role": "user", "content": "Hello"}]
            service.send({"model": settings.reading_model, "max_tokens": 1, "messages": greeting})
        return f"{service.host} answers as {settings.reading_model}, in a window of {settings.context_window:,} tokens."
    models = dict.fromkeys((settings.reading_model, settings.writing_model, settings.planning_model))
    with closing(MessagesClient(settings)) as service:
        lifecycles = {model: service.lifecycle(model) for model in models}
    if retired := [model for model, lifecycle in lifecycles.items() if lifecycle == "retired"]:
        raise ModelError(f"The model {retired[0]!r} is retired: set another in knowhen.toml.")
    if not any(lifecycles.values()):
        return f"{service.host} answers, but does not describe its models, so they were not checked."
    named = (f"{model} (deprecated)" if state == "deprecated" else model for model, state in lifecycles.items())
    return f"{service.host} accepts the key and offers {', '.join(named)}."


def resolved(settings: S, say: Callable[[str], None]) -> S:
    """The settings with `model` and `model_url` worked into the others."""
    if not settings.model_url:
        return settings.with_model(settings.model) if settings.model else settings
    from research.minds.claude.service import http_client

    url = settings.model_url.removesuffix("/messages").removesuffix("/v1")
    key = settings.model_key.get_secret_value() if settings.model_key else ""
    with http_client(urlsplit(url).hostname or "", own=True, key=key) as client:
        client.base_url = url
        listed = _entries(_get(client, "/v1/models"), "data")
        model = settings.model or _only_model(listed)
        window = settings.context_window if "context_window" in settings.model_fields_set else None
        if not (window := window or _window(client, model, listed)):
            say(f"The server does not tell its window, so {ASSUMED_WINDOW:,} tokens are assumed: set context_window.")
    return settings.model_copy(update={"model_url": url}).on_own_server(model, window or ASSUMED_WINDOW)


def _only_model(listed: list[dict[str, Any]]) -> str:
    names = [plain(str(one["id"]), 200) for one in listed if one.get("id")]
    if len(names) != 1:
        offered = f" It offers {', '.join(names[:10])}." if names else ""
        raise UsageError(f"Name the model at --model-url with --model NAME.{offered}")
    return names[0]


def _window(client: "httpx2.Client", model: str, listed: list[dict[str, Any]]) -> int | None:
    """The window that the server was started with, which is often far less than the model could take."""
    defaults = _get(client, "/props", params={"model": model}).get("default_generation_settings")
    told = [defaults.get("n_ctx")] if isinstance(defaults, dict) else []
    told += [one.get("max_model_len") for one in listed if one.get("id") == model]
    if not any(told) and "models" in _get(client, "/api/ps"):
        _get(client, "/api/generate", method="POST", json={"model": model})  # Ollama tells only of a loaded model.
        running = _entries(_get(client, "/api/ps"), "models")
        told = [one.get("context_length") for one in running if one.get("name") in (model, f"{model}:latest")]
    return next((max(size, SMALLEST_WINDOW) for size in told if isinstance(size, int) and size > 0), None)


def _get(client: "httpx2.Client", path: str, method: str = "GET", **arguments: Any) -> dict[str, Any]:
    """The object at a path, or an empty one if this kind of server has none."""
    import httpx2

    try:
        response = client.request(method, path, timeout=httpx2.Timeout(_LOADING_SECONDS, connect=10), **arguments)
    except httpx2.HTTPError:
        host = client.base_url.netloc.decode()
        raise ModelError(f"Could not reach {host}: start the model's server, or check --model-url.") from None
    if response.status_code == 503:
        raise ModelError("The server at --model-url is still loading its model: try again in a moment.")
    try:
        found = response.json() if response.is_success else {}
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _entries(found: dict[str, Any], name: str) -> list[dict[str, Any]]:
    entries = found.get(name)
    return [one for one in entries if isinstance(one, dict)] if isinstance(entries, list) else []
