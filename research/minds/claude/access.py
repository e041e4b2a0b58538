"""Whether the key and the configured models work, found out at no cost."""

from contextlib import closing

from kg.errors import ModelError
from research.minds.claude.own_server import resolved
from research.minds.claude.prices import Prices
from research.minds.claude.service import Service
from research.minds.claude.settings import ClaudeSettings


def check_access(settings: ClaudeSettings) -> str:
    """One line on what was found. Raises `UsageError` or `ModelError` if the Claude mind could not work."""
    settings = resolved(settings, lambda _: None)
    Prices(settings)
    if settings.model_url:
        with closing(Service(settings)) as service:
            greeting = [{"role": "user", "content": "Hello"}]
            service.send({"model": settings.reading_model, "max_tokens": 1, "messages": greeting})
        return f"{service.host} answers as {settings.reading_model}, in a window of {settings.context_window:,} tokens."
    models = dict.fromkeys((settings.reading_model, settings.writing_model, settings.planning_model))
    with closing(Service(settings)) as service:
        lifecycles = {model: service.lifecycle(model) for model in models}
    if retired := [model for model, lifecycle in lifecycles.items() if lifecycle == "retired"]:
        raise ModelError(f"The model {retired[0]!r} is retired: set another in knowhen.toml.")
    if not any(lifecycles.values()):
        return f"{service.host} answers, but does not describe its models, so they were not checked."
    named = (f"{model} (deprecated)" if state == "deprecated" else model for model, state in lifecycles.items())
    return f"{service.host} accepts the key and offers {', '.join(named)}."
