"""The checks behind `knowhen doctor`."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kg import integrity
from kg.errors import FormatError, KnowhenError
from research.experiments.browser import chromium_of
from research.experiments.steps import NoSandboxError, StepError
from research.models import READER
from research.resources import Resources
from research.sources.protocol import Query

_LEAST_FREE_MB = 200
_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine(resources: Resources, *, graph: bool, live: bool) -> list[Check]:
    settings = resources.settings
    checks: dict[str, Callable[[], str]] = {
        "home": partial(_folder, settings.home),
        "cache": partial(_folder, settings.cache),
        "neo4j": partial(_database, resources),
        "models": partial(_models, resources),
        "mind": partial(_mind, resources),
        "sources": partial(_sources, resources),
        "sandbox": partial(_sandbox, resources),
    }
    if graph:
        checks["graph"] = partial(_invariants, resources)
    if live:
        fresh = resources.open_catalogue(settings.model_copy(update={"http_cache_seconds": 0}))
        for name in fresh.defaults():
            checks[name] = partial(lambda name: f"{len(fresh.search(name, Query('language model', 1)))} result", name)
        if settings.uses_claude:
            from research.minds import factory

            checks["claude"] = partial(factory.try_model_service, settings)
    return [_run(name, check) for name, check in checks.items()]


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except KnowhenError as error:
        return Check(name, False, str(error))


def _folder(path: Path) -> str:
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise KnowhenError(f"{path} cannot be written ({error.strerror}). Mend that, or choose another.") from None
    free = shutil.disk_usage(path).free // 1_000_000
    if free < _LEAST_FREE_MB:
        raise KnowhenError(f"{path} has only {free} MB free. Make room.")
    return f"{path}, {free / 1000:,.1f} GB free"


def _database(resources: Resources) -> str:
    graph = resources.graph
    graph.check_embedder()
    state = "is there" if graph.exists() else "is empty"
    return f"{graph.driver.get_server_info().agent} at {resources.address.uri}; the graph {graph.name!r} {state}"


def _models(resources: Resources) -> str:
    models, settings = resources.models, resources.settings
    models.rerank("a question", ["an answer"])
    models.read("a question", ["an answer"])
    models.entail([("A premise.", "A claim.")])
    dimensions = models.embed(["a sentence"]).shape[1]
    return f"{models.embedder_name} ({dimensions} dimensions), {settings.reranker}, {READER}, {settings.entailer}"


def _mind(resources: Resources) -> str:
    settings = resources.settings
    resources.check_mind(settings)
    if not settings.uses_claude:
        return "local" + ("" if settings.anthropic_api_key else "; set ANTHROPIC_API_KEY for Claude")
    if settings.model_url:
        return f"{settings.model or 'the model'} on your own server; --live tries it"
    if settings.model:
        return f"claude ({settings.model})"
    return f"claude ({settings.reading_model}, {settings.writing_model}, {settings.planning_model})"


def _sources(resources: Resources) -> str:
    usual = resources.catalogue.defaults()
    advice = "" if resources.settings.contact else "; set `contact` to your e-mail address, or Wikipedia is slow"
    others = [name for name in (*resources.catalogue.names(), "claude") if name not in usual]
    return f"{', '.join(usual)} by default; {', '.join(others)} when set up{advice}"


def _sandbox(resources: Resources) -> str:
    """Only experiments need one, so its absence is a fault only if the settings name one."""
    try:
        sandbox = resources.sandbox
    except NoSandboxError as error:
        if resources.settings.sandbox or resources.settings.sandbox_paths:
            raise
        return f"none, so --workspace is off. {error}"
    try:
        pages = f"Pages are rendered by {chromium_of(sandbox)[0]}."
    except StepError as error:
        pages = str(error)
    return f"{sandbox.system}. {pages} {sandbox.plotting_advice}".rstrip()


def _invariants(resources: Resources) -> str:
    graph = resources.graph
    if not graph.exists():
        raise KnowhenError(f"There is no graph {graph.name!r}. `knowhen graphs` lists them.")
    if faults := integrity.check(graph):
        listed = "".join(f"\n        {fault}" for fault in faults[:_FAULTS_SHOWN])
        raise FormatError(f"{len(faults)} faults. Import your last export under a new --graph name.{listed}")
    return f"the quotes, beliefs and Graphiti view of {graph.name!r} agree"
