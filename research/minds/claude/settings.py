"""The settings of the Claude mind and of its budget."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from research.sources.settings import ApiKey, BaseUrl

SMALLEST_WINDOW = 1_000
_SLOW_TIMEOUT = 900.0


class Price(BaseModel):
    """US dollars a million tokens. Cache prices default to a tenth of the input price, and to 1.25 times it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class ClaudeSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    anthropic_api_key: SecretStr | None = Field(default=None, description="The key for the Claude mind.")
    anthropic_base_url: str = Field(
        default="https://api.anthropic.com", description="Where the Messages API is: Anthropic's, or a local server."
    )
    anthropic_workspace_id: str | None = Field(
        default=None, pattern=r"^[\w-]+$", description="The workspace to bill, for a key that is not tied to one."
    )
    model: str | None = Field(default=None, description="One model for every task, in place of the three below.")
    model_url: BaseUrl | None = Field(
        default=None, description="Your own server of the Messages API. It is free, and never sent the Anthropic key."
    )
    model_key: ApiKey = Field(default=None, description="The key of the server at `model_url`, if it wants one.")
    trust_model: bool = Field(
        default=False, description="The model at `model_url` is strong enough to fill slots and to retire facts."
    )
    reading_model: str = Field(
        default="claude-haiku-5-5", description="The model that reads passages, compares facts and checks sentences."
    )
    writing_model: str = Field(
        default="claude-sonnet-5-5", description="The model that forms hypotheses, and writes and reviews the report."
    )
    planning_model: str = Field(
        default="claude-opus-5-5", description="The model that makes the brief and plans each round."
    )
    fallback_model: str = Field(
        default="claude-sonnet-4-6", description="The model that is asked what another has declined; empty for none."
    )
    prices: dict[str, Price] = Field(
        default_factory=dict,
        description="Prices by model id, in US dollars a million tokens, for models whose price is unknown or differs.",
    )
    context_window: int = Field(
        default=200_000,
        ge=SMALLEST_WINDOW,
        description="The models' context window in tokens. The server at `model_url` is asked for its own.",
    )
    claude_timeout: float = Field(default=180.0, gt=0, description="Seconds to wait for one reply from Claude.")
    read_all: bool = Field(
        default=True, description="Have the model read all of your own documents, when that fits a round's money."
    )
    budget: float = Field(default=10.0, ge=0, description="The most that one session may spend, in US dollars.")
    round_budget: float = Field(default=0.50, gt=0, description="The most that one round may spend, in US dollars.")

    def with_model(self, model: str) -> Self:
        return self.model_copy(update=dict.fromkeys(("reading_model", "writing_model", "planning_model"), model))

    def on_own_server(self, model: str, window: int) -> Self:
        """The settings for `model_url`, with nothing of Anthropic's left in them. What the user set stands."""
        found = {"context_window": window, "claude_timeout": _SLOW_TIMEOUT}
        return self.with_model(model).model_copy(
            update={name: value for name, value in found.items() if name not in self.model_fields_set}
            | {
                "anthropic_base_url": self.model_url,
                "anthropic_api_key": self.model_key,
                "anthropic_workspace_id": None,
                "fallback_model": "",
                "prices": {model: Price(input=0, output=0)} | self.prices,
            }
        )
