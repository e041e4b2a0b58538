"""What tokens cost: the user's prices first, then those that genai-prices lists."""

from dataclasses import dataclass

from kg.errors import UsageError
from research.minds.claude.settings import ClaudeSettings

SEARCH_USD = 0.01
"""One web search, for a model whose prices the user gave."""


@dataclass(frozen=True)
class Usage:
    """What is billed. As in the API, `input` leaves out the cached tokens."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


class Prices:
    """Refuses a configured model that has no known price, since no budget could be held for it."""

    def __init__(self, settings: ClaudeSettings) -> None:
        self._given = settings.prices
        tiers = (settings.reading_model, settings.writing_model, settings.planning_model)
        for model in filter(None, (*tiers, settings.fallback_model)):
            try:
                self.cost(model, Usage(input=1))
            except LookupError:
                raise UsageError(
                    f"The price of the model {model!r} is not known, so no budget can be held. If it runs on your own "
                    "server, give that with --model-url. Otherwise choose another, or add "
                    f'prices."{model}" = {{input = ..., output = ...}} to knowhen.toml, in US dollars a million tokens.'
                ) from None

    def cost(self, model: str, usage: Usage) -> float:
        if price := self._given.get(model):
            read = price.input * 0.1 if price.cache_read is None else price.cache_read
            write = price.input * 1.25 if price.cache_write is None else price.cache_write
            plain = usage.input * price.input + usage.output * price.output
            return (plain + usage.cache_read * read + usage.cache_write * write) / 1e6 + usage.searches * SEARCH_USD
        import genai_prices  # Slow to load, and not needed to read back what was spent.

        listed = genai_prices.Usage(
            input_tokens=usage.prompt,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            web_searches=usage.searches,
        )
        return float(genai_prices.calc_price(listed, model, provider_id="anthropic").total_price)

    def saved(self, model: str, usage: Usage) -> float:
        """What the call would have cost more with no cache. A call that only writes the cache saves less than 0."""
        uncached = Usage(input=usage.prompt, output=usage.output, searches=usage.searches)
        return self.cost(model, uncached) - self.cost(model, usage)

    def worst(self, model: str, prompt: int, output: int, searches: int = 0) -> float:
        """The most that so many tokens can cost, whatever the cache does."""
        ways = (
            Usage(input=prompt, output=output, searches=searches),
            Usage(cache_write=prompt, output=output, searches=searches),
            Usage(cache_read=prompt, output=output, searches=searches),
        )
        return max(self.cost(model, usage) for usage in ways)
