"""What a session is started with: its options, each preset's limits, and the dates and domains that it keeps to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from kg.errors import UsageError
from kg.graph import Graph
from kg.records import Excerpt
from kg.store import sources
from research.playbooks.definition import Playbook
from research.sources.protocol import Query

if TYPE_CHECKING:
    from research.config import Settings

PresetName = Literal["fast", "balanced", "deep"]
FOREVER_ROUNDS = 100
CLAUDE_SEARCH = "claude"
_SCREENED_HITS = 3


@dataclass(frozen=True)
class Preset:
    rounds: int
    tasks: int
    """Researchers in a round."""
    passages: int
    """Passages that one researcher reads."""
    hits: int
    """Results asked of each outside source."""
    full_texts: int
    """Whole papers that one researcher downloads."""
    reviews: int
    """Times that a draft may be sent back."""


PRESETS: dict[PresetName, Preset] = {
    "fast": Preset(rounds=2, tasks=3, passages=8, hits=3, full_texts=0, reviews=0),
    "balanced": Preset(rounds=5, tasks=5, passages=10, hits=5, full_texts=1, reviews=1),
    "deep": Preset(rounds=10, tasks=5, passages=16, hits=8, full_texts=2, reviews=3),
}


class Options(BaseModel):
    """A session's options. They hold no key, and are stored so that `resume` and `refresh` go on as it began."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    mind: Literal["local", "claude"]
    own_model: bool = False
    """The model ran on the user's own server, so what was kept from Anthropic then must be kept from it later."""
    docs: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    guarded_urls: tuple[str, ...] = ()
    """Those of `urls` that were typed with a login or a key, which is left out."""
    sources: tuple[str, ...] = ()
    whole_graph: bool = False
    """`--sources graph`: draw on all that the graph holds, beside `docs` and `urls`."""
    preset: PresetName = "balanced"
    max_rounds: int | None = Field(default=None, ge=1)
    budget: float = Field(ge=0)
    as_of: str | None = None
    since: str | None = None
    until: str | None = None
    allow_domains: tuple[str, ...] = ()
    block_domains: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    playbook: Playbook | None = None
    """The whole of it, so that the session outlives its file."""
    forever: bool = False
    approve: bool = False
    out: str | None = None
    out_dir: str | None = None
    workspace: str | None = None
    run: tuple[str, ...] = ()
    """Commands that the user wants run in the workspace."""

    def under(self, settings: "Settings") -> "Options":
        """The options for this run of the session. Nothing goes to a model service that the settings rule out."""
        unsearched = {"sources": tuple(name for name in self.sources if name != CLAUDE_SEARCH)}
        if settings.mind == "local" or self.mind == "local":
            return self.model_copy(update=unsearched | {"mind": "local"})
        if self.own_model and not settings.model_url:
            raise UsageError("That session ran on your own model. Give --model-url again, or use `--mind local`.")
        return self.model_copy(update=unsearched) if settings.model_url else self

    @property
    def own_only(self) -> bool:
        """Whether only `docs`, `urls` and the results of experiments may be cited, or shown to a model."""
        return bool(self.docs or self.urls or self.workspace) and not (self.sources or self.whole_graph)

    @property
    def limits(self) -> Preset:
        preset = PRESETS[self.preset]
        return replace(preset, hits=_SCREENED_HITS * preset.hits) if self.playbook and self.playbook.screens else preset

    @property
    def round_limit(self) -> int:
        later_stages = len(self.playbook.stages()) - 1 if self.playbook else 0
        return self.max_rounds or (FOREVER_ROUNDS if self.forever else self.limits.rounds + later_stages)


class Bounds:
    def __init__(self, graph: Graph, options: Options) -> None:
        self._graph, self._options = graph, options
        self._dates = Query("", since=options.since, until=options.until)
        self._own_hosts = {_host(url) for url in options.urls}
        self.are_set = bool(options.since or options.until or options.allow_domains or options.block_domains)

    def admits(self, uri: str, published: str | None) -> bool:
        """Whether a source may be used. An undated one may. Domain lists do not apply to files or the user's URLs."""
        host, allowed = _host(uri), self._options.allow_domains
        listed = not _within(host, self._options.block_domains) and (not allowed or _within(host, allowed))
        return self._dates.admits(published) and (listed or not host or host in self._own_hosts)

    def within(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        """Those of these stored passages that the session may use."""
        stored = sources.listing(self._graph, list({one.uri for one in excerpts})) if self.are_set else []
        ruled_out = {source.uri for source in stored if not self.admits(source.uri, source.published)}
        return [one for one in excerpts if one.uri not in ruled_out]


def _host(uri: str) -> str:
    try:
        parts = urlsplit(uri)
    except ValueError:  # A record may have any text as its URI.
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def _within(host: str, domains: Iterable[str]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)
