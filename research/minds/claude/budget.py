"""What calls cost, and the ceiling on spending, which holds because each call's worst case is reserved first."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kg.errors import BudgetError, RoundBudgetError, UsageError
from research.minds.claude.settings import ClaudeSettings

SEARCH_USD = 0.01
"""One web search, for a model whose prices the user gave."""

WARN_AT = 0.80
STOP_AT = 0.95
LARGEST_BITE = 0.5
"""A dearer model is used only if its worst case is at most this share of the money left."""
LEFT_BY_GATHERING = 0.05
"""The share of an allowance that reading and searching leave, so that what was read can still be compared."""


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


class Budget:
    def __init__(
        self, total: float, per_round: float, *, held_back: float, spent: float, say: Callable[[str], None]
    ) -> None:
        self._total, self._per_round, self._held_back, self._say = total, per_round, held_back, say
        self.spent = spent
        self._round_start: float | None = None
        self._reporting = False
        self._warned = False
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    def begin_round(self) -> None:
        with self._changed:
            self._round_start, self._reporting = self.spent, False
            self._changed.notify_all()

    def begin_report(self) -> None:
        with self._changed:
            self._round_start, self._reporting = None, True
            self._changed.notify_all()

    @property
    def left(self) -> float:
        with self._changed:
            return min(self._left(0.0))

    def reserve(self, options: Sequence[float], *, gathering: bool = False) -> int:
        """Reserve one of the worst cases, which are in order of preference, and say which.

        Calls in flight seldom cost their worst case, so one that only they keep out waits for them.
        """
        with self._changed:
            while True:
                session_left, round_left = self._left(LEFT_BY_GATHERING if gathering else 0.0)
                left = min(session_left, round_left)
                cheapest = options.index(min(options))
                choice = next((n for n, worst in enumerate(options) if worst <= left * LARGEST_BITE), cheapest)
                worst = options[choice]
                if worst > session_left:
                    raise BudgetError(self._exhausted(worst))
                if worst > round_left:
                    raise RoundBudgetError(
                        f"The next call could cost ${worst:.3f}, more than is left of this round's "
                        f"${self._per_round:.2f}: raise round_budget to do more in a round."
                    )
                if worst + sum(self._reserved) <= left:
                    self._reserved.append(worst)
                    return choice
                self._changed.wait()

    def settle(self, reserved: float, cost: float) -> None:
        """Exchange a reservation for what the call did cost."""
        with self._changed:
            self._reserved.remove(reserved)
            self.spent += cost
            warn = not self._warned and cost > 0 and self.spent >= WARN_AT * self._total
            self._warned |= warn
            self._changed.notify_all()
        if warn:
            self._say(f"Over {WARN_AT:.0%} of the budget is spent: ${self.spent:.2f} of ${self._total:.2f}.")

    def _left(self, spare: float) -> tuple[float, float]:
        limit = self._total * STOP_AT - (0.0 if self._reporting else self._held_back)
        session_left = max(limit - spare * min(limit, self._per_round) - self.spent, 0.0)
        if self._round_start is None:
            return session_left, session_left
        return session_left, max(self._per_round * (1 - spare) - (self.spent - self._round_start), 0.0)

    def _exhausted(self, worst: float) -> str:
        kept = "" if self._reporting else f", ${self._held_back:.2f} is kept for the report"
        return (
            f"The budget of ${self._total:.2f} is used up (${self.spent:.3f} is spent{kept}, and the next call could "
            f"cost ${worst:.3f}): raise --budget, or the setting `budget`, to go on."
        )
