"""Settings: from flags, then `KNOWHEN_*` variables, then `knowhen.toml`, then the defaults."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from kg.errors import UsageError
from research.minds.claude.settings import ClaudeSettings
from research.models import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, DEFAULT_RERANKER
from research.sources.settings import ApiKey, SourceSettings

FILE_NAME = "knowhen.toml"
_PREFIX = "KNOWHEN_"
_USUAL_VARIABLES = (
    "NEO4J_URI NEO4J_USER NEO4J_PASSWORD NEO4J_DATABASE ANTHROPIC_API_KEY ANTHROPIC_BASE_URL TAVILY_API_KEY "
    "ANTHROPIC_WORKSPACE_ID SEMANTIC_SCHOLAR_API_KEY OPENALEX_API_KEY"
).split()
_FILE_VARIABLE = "KNOWHEN_CONFIG"
_HIDDEN = "**********"

OPEN_TO_ANY_FOLDER = frozenset(
    """graph mind trust clarify_seconds allow_domains block_domains budget round_budget prices reading_model
    writing_model planning_model context_window claude_timeout read_all fallback_model http_timeout http_deadline
    http_retries http_backoff http_max_wait http_max_bytes http_max_redirects http_cache_seconds""".split()
)
"""What a file in the current folder may set. It may have come with someone else's documents, so nothing here names
an address, a key, a program, or a folder or model from which code is loaded."""

_LOOKALIKES = {"\xa0": "no-break spaces", "“”‘’": "curly quotes"}


def _paths(value: object) -> object:
    """An environment variable gives a list as "a:b"."""
    return [part for part in value.split(":") if part] if isinstance(value, str) else value


class SandboxSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    sandbox: Literal["bubblewrap", "podman", "docker"] | None = Field(
        default=None, description="What experiments run in. By default the first of these that works."
    )
    sandbox_image: str = Field(
        default="docker.io/library/python:3.12-slim",
        pattern=r"^\w\S*$",
        description="The image for podman or docker. It must hold python3, and knowhen never pulls it.",
    )
    sandbox_paths: Annotated[tuple[Path, ...], BeforeValidator(_paths)] = Field(
        default=(), description="More folders that the sandbox may read, such as a virtual environment."
    )
    sandbox_seconds: float = Field(default=60, gt=0, le=86_400, description="The time that one command may take.")
    sandbox_memory_mb: int = Field(default=2048, ge=16, description="The memory of a command's processes together.")
    sandbox_processes: int = Field(default=256, ge=4, description="The most processes and threads of a command.")
    sandbox_disk_mb: int = Field(
        default=512, ge=1, description="The room for files in the sandbox. The workspace may fill half of it."
    )
    sandbox_output_kb: int = Field(default=1024, ge=1, description="The most that a command may print.")
    experiment_turns: int = Field(default=30, ge=1, description="How often a session asks the mind for its next steps.")
    chromium: str | None = Field(default=None, description="The program that renders pages, if it is not on the PATH.")


def _folder(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("no user has that home folder: write the path in full") from None


Folder = Annotated[Path, AfterValidator(_folder)]


class Settings(SourceSettings, ClaudeSettings, SandboxSettings):
    home: Folder = Field(
        default_factory=lambda: platformdirs.user_data_path("knowhen"),
        description="Where the managed database and the reports are kept.",
    )
    cache: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("knowhen"),
        description="Where downloads are kept: Neo4j, Java, the models and fetched pages.",
    )
    graph: str = Field("default", description="The named graph to work in.")
    mind: Literal["local", "claude"] | None = Field(None, description="By default `claude` if a key or a model is set.")
    anthropic_api_key: ApiKey = Field(None, description="The key for the Claude mind.")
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
        """Whether a language model is the mind: Claude, or the one at `model_url`."""
        return self.mind == "claude" or (
            self.mind is None and any((self.anthropic_api_key, self.model, self.model_url))
        )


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
    _check_names(nearer)
    at_home = _validated({"home": nearer["home"]} if "home" in nearer else {}).home / FILE_NAME
    return _file(at_home) | _nearer_file(at_home) | nearer


def load(flags: Mapping[str, Any]) -> Settings:
    return _validated(gather(flags))


def described(flags: Mapping[str, Any]) -> list[Setting]:
    """Every setting as it stands. Secrets show as asterisks, and so does whatever is apt to hold one."""
    given = gather(flags)
    return [
        Setting(
            name,
            _shown(name, value),
            given[name].origin if name in given else "default",
            Settings.model_fields[name].description or "",
        )
        for name, value in sorted(_validated(given).model_dump(mode="json").items())
    ]


def _is_address(name: str) -> bool:
    return name.endswith(("_url", "_uri"))


def _shown(name: str, value: Any) -> Any:
    if name == "mcp_sources":
        return {source: table | {"args": [_HIDDEN] * len(table["args"])} for source, table in value.items()}
    if value and _is_address(name):
        without_login = re.sub(r"(?s)^([\w+]+://)?.*@", rf"\1{_HIDDEN}@", value)
        return re.sub(r"(?s)\?.*", f"?{_HIDDEN}", without_login)
    return value


def _validated(given: Mapping[str, Given]) -> Settings:
    try:
        return Settings(**{name: one.value for name, one in given.items()})
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and it is the misspelling that the user must hear of.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"]]
    name, origin = ".".join(path), given[path[0]].origin
    if fault["type"] == "extra_forbidden":
        keys = _keys_of_table(path[0])
        mend = _nearest(path[-1], keys) or f"Use {', '.join(keys)}."
        raise UsageError(f"There is no setting {name!r} (in {origin}). {mend}{_dot_hint(fault['input'])}")
    # The URL parser's own complaint may quote a password.
    reason = "Write an address such as https://example.org/path, with no query" if _is_address(name) else fault["msg"]
    hint = _dot_hint(fault["input"]) if len(path) > 1 and fault["type"] != "missing" else ""
    raise UsageError(f"The setting {name} (in {origin}): {reason.removeprefix('Value error, ')}.{hint}")


def _dot_hint(value: object) -> str:
    """TOML reads an unquoted `nature.com` as a table within a table."""
    return ' Quote a name that holds a dot, as in "example.org".' if isinstance(value, dict) else ""


def _keys_of_table(setting: str) -> list[str]:
    kind = Settings.model_fields[setting].annotation
    tables = [one for one in (kind, *get_args(kind)) if isinstance(one, type) and issubclass(one, BaseModel)]
    return [key for table in tables for key in table.model_fields]


def _nearest(name: str, names: Iterable[str]) -> str | None:
    near = difflib.get_close_matches(name.lower().removeprefix(_PREFIX.lower()), names, n=1)
    return f"Did you mean {near[0]!r}?" if near else None


def _check_names(given: Mapping[str, Given]) -> None:
    for name, one in given.items():
        if name not in Settings.model_fields:
            mend = _nearest(name, Settings.model_fields) or "Remove it; `knowhen config` then lists the settings."
            raise UsageError(f"There is no setting {name!r} (in {one.origin}). {mend}")


def _nearer_file(at_home: Path) -> dict[str, Given]:
    """The file that the user named, or else what the current folder's file may set."""
    if named := os.environ.get(_FILE_VARIABLE, "").strip():
        path = Path(os.path.expanduser(named)).absolute()  # noqa: PTH111 (Path's own raises for an unknown user.)
        if not path.is_file():
            raise UsageError(f"{_FILE_VARIABLE} names {path}, which is no file. Mend or unset it.")
        return _file(path)
    path = Path.cwd() / FILE_NAME
    if path.parent.resolve() == at_home.parent.resolve():
        return {}
    given = _file(path)
    if closed := sorted(given.keys() - OPEN_TO_ANY_FOLDER):
        raise UsageError(
            f"{path} sets {', '.join(closed)}, which a file in the current folder may not. "
            f"If you wrote it, move that to {at_home}, or set {_FILE_VARIABLE} to its path."
        )
    return given


def _file(path: Path) -> dict[str, Given]:
    try:
        if not path.is_file():
            return {}
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error}. Mend or remove it.") from None
    table = parse_toml(read_user_file(path), path)
    for name in ("home", "cache"):
        if isinstance(table.get(name), str) and not table[name].startswith("~"):
            table[name] = path.parent / table[name]
    given = {name: Given(value, str(path)) for name, value in table.items()}
    _check_names(given)
    return given


def _variables() -> dict[str, Given]:
    given = {}
    for variable in [*_USUAL_VARIABLES, *(name for name in os.environ if name.startswith(_PREFIX))]:
        name, value = variable.removeprefix(_PREFIX).lower(), os.environ.get(variable, "").strip()
        # Other programs may share the prefix, so only a near miss is taken for a mistake.
        if value and difflib.get_close_matches(name, Settings.model_fields, cutoff=0.75):
            is_table = name in Settings.model_fields and Settings.model_fields[name].default_factory is dict
            try:
                given[name] = Given(json.loads(value) if is_table else value, variable)
            except ValueError:
                raise UsageError(f'{variable} is not valid JSON. Write a table as {{"name": value}}.') from None
    return given


def read_user_file(path: Path) -> str:
    """The text, with plain line breaks. Only Unicode is read, since a guessed charset would change a key or a path."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(text: str, name: str | Path) -> dict[str, Any]:
    """The faulty line is never quoted, since it may hold a key."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # What a word processor or a web page leaves behind looks right in an editor.
        strays = [what for marks, what in _LOOKALIKES.items() if any(mark in text for mark in marks)]
        mend = f"It holds {' and '.join(strays)}: type plain ones there." if strays else "Mend it there."
        raise UsageError(f"{name} is not valid TOML: {error}. {mend}") from None
