"""Where the outside services are, and how far knowhen may go in calling them."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or parts.fragment:
        raise ValueError("write an address such as https://example.org/path, with no query")
    return url.strip().rstrip("/")


def _listed(value: object) -> object:
    """An environment variable gives a list as "a,b"."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _domain(name: str) -> str:
    domain = name.strip().lower().removeprefix("*.").strip(".")
    if not domain or any(mark in domain for mark in "/:*@ "):
        raise ValueError(f"{name!r} is not a domain: write it as example.org")
    return domain.encode("idna").decode()


def _key(key: SecretStr | None) -> SecretStr | None:
    """Check an API key. A blank one is none, and one that cannot stand in a header is refused without being quoted."""
    text = key.get_secret_value().strip() if key else ""
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a key holds only printable ASCII: copy it again")
    return SecretStr(text) if text else None


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Domains = Annotated[tuple[Annotated[str, AfterValidator(_domain)], ...], BeforeValidator(_listed)]
ApiKey = Annotated[SecretStr | None, AfterValidator(_key)]


class McpSource(BaseModel):
    """One tool of an MCP server that knowhen starts and talks to over stdio."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    command: str = Field(min_length=1, description="The program that runs the server.")
    args: tuple[str, ...] = Field((), description="Its arguments.")
    env: dict[str, SecretStr] = Field(default_factory=dict, description="Variables to set for it, such as its key.")
    tool: str = Field(min_length=1, description="The tool to call.")
    kind: Literal["search", "fetch"] = Field("search", description="Whether the tool takes a query or a URL.")
    argument: str | None = Field(None, description="The tool's argument for it; by default `query` or `url`.")


class SourceSettings(BaseModel):
    """The settings of every source and of the HTTP module."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    arxiv_url: BaseUrl = Field("https://export.arxiv.org", description="Base URL of arXiv's API and PDFs.")
    semantic_scholar_url: BaseUrl = Field(
        "https://api.semanticscholar.org/graph/v1", description="Base URL of Semantic Scholar's API."
    )
    openalex_url: BaseUrl = Field("https://api.openalex.org", description="Base URL of OpenAlex's API.")
    wikipedia_url: BaseUrl = Field("https://en.wikipedia.org", description="Base URL of the Wikipedia to search.")
    tavily_url: BaseUrl = Field("https://api.tavily.com", description="Base URL of Tavily's API.")
    searxng_url: BaseUrl | None = Field(None, description="Base URL of your SearXNG, with its JSON format turned on.")

    tavily_api_key: ApiKey = Field(None, description="Tavily's key. Without it Tavily is not used.")
    semantic_scholar_api_key: ApiKey = Field(None, description="Semantic Scholar's key, for a rate limit of your own.")
    openalex_api_key: ApiKey = Field(None, description="OpenAlex's key, for a larger daily allowance.")
    contact: str | None = Field(
        None, description="Your e-mail address or URL, sent in the User-Agent. Wikipedia allows more with one."
    )

    allow_domains: Domains = Field((), description="If given, use only results from these domains and below.")
    block_domains: Domains = Field((), description="Never use results from these domains and below.")
    private_hosts: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        (), description="Hosts on a private network, as `host` or `host:port`, whose pages a search may lead to."
    )

    http_timeout: float = Field(20, gt=0, description="Seconds to wait for a connection or for the next bytes.")
    http_deadline: float = Field(90, gt=0, description="Seconds that one whole reply may take.")
    http_retries: int = Field(2, ge=0, le=10, description="Further tries when a service is busy or unreachable.")
    http_backoff: float = Field(1, ge=0, description="Seconds before the first further try; doubled each time.")
    http_max_wait: float = Field(60, ge=0, description="The longest wait between tries, whatever Retry-After asks.")
    http_max_bytes: int = Field(50_000_000, gt=0, description="The largest reply, before or after decompression.")
    http_max_redirects: int = Field(5, ge=0, description="The most redirects to follow.")
    http_cache_seconds: float = Field(3600, ge=0, description="Seconds for which a reply is reused without asking.")
    http_cache_bytes: int = Field(500_000_000, ge=0, description="The size to which the reply cache is trimmed.")
    host_interval: float = Field(1, ge=0, description="Seconds between requests to one host.")
    arxiv_interval: float = Field(3, ge=0, description="Seconds between requests to arXiv, whose terms ask for 3.")
    wikipedia_interval: float | None = Field(
        None, ge=0, description="Seconds between requests to Wikipedia; by default 10 a minute, or 0.3 with a contact."
    )

    mcp_sources: dict[str, McpSource] = Field(
        default_factory=dict, description="Tools of MCP servers to use as sources, by name."
    )
