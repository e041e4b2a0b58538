"""The settings of the Claude mind and of its budget."""

from pydantic import BaseModel, ConfigDict, Field, SecretStr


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
    reading_model: str = Field(
        default="claude-haiku-5-5", description="The model that reads passages, compares facts and checks sentences."
    )
    writing_model: str = Field(
        default="claude-sonnet-5-5", description="The model that forms hypotheses, and writes and reviews the report."
    )
    planning_model: str = Field(
        default="claude-opus-5-5", description="The model that makes the brief and plans each round."
    )
    prices: dict[str, Price] = Field(
        default_factory=dict,
        description="Prices by model id, in US dollars a million tokens, for models whose price is unknown or differs.",
    )
    context_window: int = Field(
        default=200_000, ge=16_000, description="The models' context window in tokens. No request passes 80% of it."
    )
    claude_timeout: float = Field(default=180.0, gt=0, description="Seconds to wait for one reply from Claude.")
    budget: float = Field(default=10.0, ge=0, description="The most that one session may spend, in US dollars.")
    round_budget: float = Field(default=0.50, gt=0, description="The most that one round may spend, in US dollars.")
