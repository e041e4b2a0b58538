"""The tools that ask the graph what it knows. An assistant reads their docstrings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from kg.dates import stamp
from kg.legs import Mode
from research.api import Knowhen
from research.mcp_server.calls import Calls
from research.mcp_server.replies import Answered, Found, Gaps, Timeline, Verified
from research.results import Why

AsOf = Annotated[str | None, Field(description="What held on this date: 2024, 2024-03 or 2024-03-05. Default: today.")]
KnownAt = Annotated[
    str | None, Field(description="What the graph believed at this time, such as 2024-03-05T14:30Z. Default: now.")
]


@dataclass(frozen=True)
class Reading:
    calls: Calls
    read_only: bool

    async def search(
        self,
        context: Context,
        query: Annotated[str, Field(description="Words or a question.")],
        within: Annotated[
            Literal["facts", "passages"], Field(description="Passages include text whose facts are not yet read.")
        ] = "facts",
        mode: Annotated[Mode, Field(description="`bm25` for exact words, `graph` to follow entities.")] = "hybrid",
        k: Annotated[int, Field(ge=1, le=100, description="How many results.")] = 10,
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Found:
        """Find stored facts, with their quotes, or stored passages, best first. It does not search the web.

        The nearest matches are returned even when none is relevant, so read them. For one question, use `ask`.
        """

        def work(engine: Knowhen) -> Found:
            find = engine.search_passages if within == "passages" else engine.search
            return Found(results=find(query, k=k, mode=mode, as_of=as_of, known_at=known_at))

        return await self.calls.run(context, work)

    async def ask(
        self,
        context: Context,
        question: Annotated[str, Field(description="One factual question that names its subject in full.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Answered:
        """Answer a question in a sentence or two from stored documents, with the facts and quotes behind the answer.

        `answer` is null when the graph does not know. It does not search the web.
        """
        moment = self._moment(known_at)
        found, cost = await self.calls.paid(context, lambda engine: engine.ask(question, as_of=as_of, known_at=moment))
        return Answered.of(found, cost_usd=cost)

    async def verify(
        self,
        context: Context,
        claim: Annotated[str, Field(description="One statement that stands alone.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Verified:
        """Check a claim against stored documents, and give the facts and quotes that decide it.

        `disputed` means that the sources disagree. `unknown` means that they do not say, not that it is false.
        """
        moment = self._moment(known_at)
        found, cost = await self.calls.paid(context, lambda engine: engine.verify(claim, as_of=as_of, known_at=moment))
        return Verified.of(found, cost_usd=cost)

    async def timeline(
        self,
        context: Context,
        entity: Annotated[str, Field(description="A name as the sources spell it; `search` shows how.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Timeline:
        """List the facts about a person, organisation or thing in the order in which they held, retired ones too."""
        found = await self.calls.run(context, lambda engine: engine.timeline(entity, as_of=as_of, known_at=known_at))
        return Timeline(facts=found)

    async def why(
        self, context: Context, fact: Annotated[str, Field(description="A fact's `id`, or the start of it.")]
    ) -> Why:
        """Explain a fact: its quotes, each change of belief with the reason, and what replaces or disputes it."""
        return await self.calls.run(context, lambda engine: engine.why(fact))

    async def gaps(
        self, context: Context, limit: Annotated[int, Field(ge=1, le=100, description="How many of each kind.")] = 10
    ) -> Gaps:
        """List what to research next: disputes, open questions, and facts that are stale or have one origin."""
        return Gaps(gaps=await self.calls.run(context, lambda engine: engine.gaps(limit)))

    def _moment(self, known_at: str | None) -> str | None:
        """Asked what was known at a given time, the engine reads no passage on demand, and so writes nothing."""
        return stamp() if known_at is None and self.read_only else known_at
