"""Settings: from flags, then `KNOWHEN_*` variables, then `knowhen.toml`, then the defaults."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationError

from kg.errors import UsageError
from research.minds.claude.settings import ClaudeSettings
from research.models import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, DEFAULT_RERANKER
from research.sources.settings import SourceSettings

FILE_NAME = "knowhen.toml"
_PREFIX = "KNOWHEN_"
_USUAL_VARIABLES = (
    "NEO4J_URI NEO4J_USER NEO4J_PASSWORD NEO4J_DATABASE ANTHROPIC_API_KEY ANTHROPIC_BASE_URL TAVILY_API_KEY "
    "SEMANTIC_SCHOLAR_API_KEY OPENALEX_API_KEY"
).split()

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(SourceSettings, ClaudeSettings):
    home: Folder = Field(
        default_factory=lambda: platformdirs.user_data_path("knowhen"),
        description="Where the managed database and the reports are kept.",
    )
    cache: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("knowhen"),
        description="Where downloads are kept: Neo4j, Java, the models and fetched pages.",
    )
    graph: str = Field("default", description="The named graph to work in.")
    mind: Literal["local", "claude"] | None = Field(None, description="By default `claude` if a key is set.")
    trust: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(
        default_factory=dict, description="Trust from 0 to 1 by domain, `file:` or `unknown`, over the defaults."
    )
    embedder: str = Field(DEFAULT_EMBEDDER, description="Any sentence-transformers model, by name or folder.")
    reranker: str = Field(DEFAULT_RERANKER, description="The cross-encoder that judges relevance.")
    entailer: str = Field(DEFAULT_ENTAILER, description="The cross-encoder that judges entailment.")
    clarify_seconds: float = Field(30, gt=0, description="How long a clarifying question waits for an answer.")

    neo4j_uri: str | None = Field(None, description="Your own server. Without it, knowhen runs one.")
    neo4j_user: str = Field("neo4j", description="The user on your own server.")
    neo4j_password: SecretStr | None = Field(None, description="That user's password.")
    neo4j_database: str | None = Field(None, description="The database on your own server, if not its default.")
    idle_minutes: float = Field(60, ge=0, description="The managed server stops when idle this long; 0 keeps it up.")
    heap_mb: int = Field(1024, ge=128, description="The managed server's heap.")
    pagecache_mb: int = Field(512, ge=8, description="The managed server's page cache.")

    @property
    def uses_claude(self) -> bool:
        return self.mind == "claude" or (self.mind is None and self.anthropic_api_key is not None)


@dataclass(frozen=True)
class Given:
    value: Any
    origin: str


@dataclass(frozen=True)
class Setting:
    name: str
    value: Any
    origin: str
    description: str


def gather(flags: Mapping[str, Any]) -> dict[str, Given]:
    """Each setting that was given, with where it came from. A flag of None was not given."""
    nearer = _variables() | {name: Given(value, "an argument") for name, value in flags.items() if value is not None}
    home = Path(nearer["home"].value).expanduser() if "home" in nearer else Settings().home
    given = _file(home / FILE_NAME) | _file(Path.cwd() / FILE_NAME) | nearer
    for name in given.keys() - Settings.model_fields.keys():
        raise UsageError(f"There is no setting {name!r} (in {given[name].origin}). {_nearest(name)}")
    return given


def load(flags: Mapping[str, Any]) -> Settings:
    given = gather(flags)
    try:
        return Settings(**{name: one.value for name, one in given.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        raise UsageError(f"The setting {name} (in {given[str(fault['loc'][0])].origin}): {fault['msg']}.") from None


def described(flags: Mapping[str, Any]) -> list[Setting]:
    """Every setting as it stands. Secrets show as asterisks, and so does a login inside an address."""
    given, values = gather(flags), load(flags).model_dump(mode="json")
    return [
        Setting(
            name,
            re.sub(r"://[^/]*@", "://**********@", value) if isinstance(value, str) else value,
            given[name].origin if name in given else "default",
            Settings.model_fields[name].description or "",
        )
        for name, value in sorted(values.items())
    ]


def _nearest(name: str) -> str:
    near = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"Did you mean {near[0]!r}?" if near else "`knowhen config` lists the settings."


def _file(path: Path) -> dict[str, Given]:
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        return {name: Given(value, str(path)) for name, value in tomllib.loads(text).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path} cannot be read: {error}. Mend or remove it.") from None


def _variables() -> dict[str, Given]:
    given = {}
    for variable in [*_USUAL_VARIABLES, *(name for name in os.environ if name.startswith(_PREFIX))]:
        name, value = variable.removeprefix(_PREFIX).lower(), os.environ.get(variable, "").strip()
        # Other programs may share the prefix, so only a near miss is taken for a mistake.
        if value and difflib.get_close_matches(name, Settings.model_fields, cutoff=0.75):
            try:
                given[name] = Given(
                    json.loads(value) if value.startswith("{") and "password" not in name else value, variable
                )
            except ValueError:
                raise UsageError(f'{variable} is not valid JSON. Write a table as {{"name": value}}.') from None
    return given
