"""The tools that ask the graph what it knows, and those by which the assistant itself reads for a question.

An assistant is shown their docstrings.
"""

import uuid
from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import BaseModel, ConfigDict, Field

from kg.errors import NotFoundError, UsageError
from kg.records import Fact
from kg.search.query import Mode
from kg.text.dates import stamp
from research.answers.ask import Handover
from research.api import Knowhen
from research.mcp_server.calls import Calls
from research.mcp_server.replies import (
    Answered,
    Changes,
    Gaps,
    SearchResult,
    Timeline,
    ToRead,
    Values,
    Verified,
    Watching,
)
from research.minds.protocol import Sheet
from research.types import Why, checked, is_question, when_of

AsOf = Annotated[str | None, Field(description="What held on this date: 2024, 2024-03 or 2024-03-05. Default: today.")]
KnownAt = Annotated[
    str | None, Field(description="What the graph believed at this time, such as 2024-03-05T14:30Z. Default: now.")
]
_UNSTORED_KEPT = 1_000

_SHEETS_KEPT = 50


@dataclass(frozen=True)
class ReadTools:
    calls: Calls
    read_only: bool
    unstored: deque[Fact] = field(default_factory=lambda: deque(maxlen=_UNSTORED_KEPT))
    """The facts of answers that were worked out without writing, newest first, so that `why` knows their ids."""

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
    ) -> SearchResult:
        """Find stored facts, with their quotes, or stored passages, best first. It does not search the web.

        The nearest matches are returned even when none is relevant, so read them. For one question, use `ask`.
        """

        def work(engine: Knowhen) -> SearchResult:
            find = engine.search_passages if within == "passages" else engine.search
            return SearchResult(results=find(query, k=k, mode=mode, as_of=as_of, known_at=known_at))

        return await self.calls.run(context, work)

    async def ask(
        self,
        context: Context,
        question: Annotated[str, Field(description="One factual question that names its subject in full.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Answered:
        """Answer a question from stored documents: its `value`, the quotes behind it, and earlier and rival values.

        `answer` is null when the graph does not know. If `state` is "disputed", give the sides in `others` too.
        It does not search the web.
        """
        moment = self._moment(known_at)
        found, cost = await self.calls.paid(context, lambda engine: engine.ask(question, as_of=as_of, known_at=moment))
        self.unstored.extendleft(found.facts if moment else ())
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
        self.unstored.extendleft(found.facts if moment else ())
        return Verified.of(found, cost_usd=cost)

    async def values(
        self,
        context: Context,
        question: Annotated[str, Field(description="A question or a topic, such as 'Who chairs the board?'.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Values:
        """List the values that have answered a question, oldest first, each with its dates and quotes.

        A value's end is known only as far as `last_seen`: another may have held before the one in `replaced_by`.
        """
        moment = self._moment(known_at)
        found, cost = await self.calls.paid(context, lambda one: one.values(question, as_of=as_of, known_at=moment))
        self.unstored.extendleft(fact for value in found for fact in value.facts if moment)
        return Values(values=found, cost_usd=cost)

    async def changes(
        self,
        context: Context,
        start: Annotated[str, Field(description="The first date: 2024, 2024-03 or 2024-03-05.")],
        end: Annotated[str, Field(description="The last date.")],
    ) -> Changes:
        """List what changed in the world between two dates, among what was asked, watched or read so far."""
        return Changes(changes=await self.calls.run(context, lambda engine: engine.changes_between(start, end)))

    async def watched(self, context: Context) -> Watching:
        """List the questions that the user keeps current, with their answers."""
        return Watching(watched=await self.calls.run(context, lambda engine: engine.watched()))

    async def timeline(
        self,
        context: Context,
        entity: Annotated[str, Field(description="A name as the sources spell it; `search` shows how.")],
        as_of: AsOf = None,
        known_at: KnownAt = None,
    ) -> Timeline:
        """List the facts about a person, organisation or thing in the order in which they held, retired ones too."""
        moment = known_at or (stamp() if entity.strip() and is_question(entity.strip()) else None)  # To write nothing.
        found = await self.calls.run(context, lambda engine: engine.timeline(entity, as_of=as_of, known_at=moment))
        return Timeline(facts=found)

    async def why(
        self, context: Context, fact: Annotated[str, Field(description="A fact's `id`, or the start of it.")]
    ) -> Why:
        """Explain a fact: its quotes, each change of belief with the reason, and what replaces or disputes it."""
        try:
            return await self.calls.run(context, lambda engine: engine.why(fact))
        except NotFoundError:
            if found := next((one for one in self.unstored if one.id.startswith(fact)), None):
                return Why(found, (), ())
            raise

    async def gaps(
        self, context: Context, limit: Annotated[int, Field(ge=1, le=100, description="How many of each kind.")] = 10
    ) -> Gaps:
        """List what to research next, most useful first: what is disputed, unanswered, stale or from one origin."""
        return Gaps(gaps=await self.calls.run(context, lambda engine: engine.gaps(limit)))

    def _moment(self, known_at: str | None) -> str | None:
        """Asked what was known at a given time, the engine works an answer out and stores nothing."""
        return stamp() if known_at is None and self.read_only else known_at


class QuotedValue(BaseModel):
    model_config = ConfigDict(extra="forbid")

    passage: str = Field(description="Its id, such as P3.")
    quote: str = Field(description="The sentence or row of its `text` that shows the value, copied exactly.")
    value: str = Field(description="A few words, with figures as the passage writes them. For yes_no: Yes or No.")
    start: str = Field("", alias="from", description="Only if the text says when it began: 2021, 2021-03, 2021-03-05.")
    until: str = Field("", description="Only if the text says that it ended or is ending: that date, or `published`.")
    hedged: bool = Field(False, description="It is only a rumour or a forecast.")
    correction: bool = Field(False, description="The text says that it corrects an earlier report.")
    inferred: bool = Field(False, description="You worked the value out. Give a sighting for each premise.")


class DistinctValue(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = Field(description="A, B, C and so on.")
    role: Literal["answer", "partial", "other"] = Field(
        "answer",
        description="answer: it answers the question, now or at an earlier time. partial: worth showing, but not as "
        "the answer. other: these `known` entries answer some other question.",
    )
    known: list[str] = Field([], description="The ids of the `known` entries that give this value.")
    sightings: list[QuotedValue] = Field([], description="The earliest and the latest passage that give it, at least.")


@dataclass(frozen=True)
class SlotTools:
    calls: Calls
    sheets: dict[str, Sheet] = field(default_factory=dict)
    """What was handed out and is not yet answered, by ticket."""

    async def read_passages(
        self,
        context: Context,
        question: Annotated[str, Field(description="One narrow question that names its subject in full.")],
        as_of: AsOf = None,
        changeable: Annotated[
            bool | None, Field(description="Whether the answer can change with time. Default: by the question's tense.")
        ] = None,
        wordings: Annotated[
            tuple[str, ...], Field(max_length=5, description="Other words that a document might use for it.")
        ] = (),
    ) -> ToRead:
        """Get the stored passages for a question, from every period, to read them yourself. It costs nothing.

        Use it when `ask` does not know or looks wrong: with no API key, knowhen reads with small models. Then call
        `give_values`, even if you found nothing. `known` is what was found before, some of it by those models.
        """

        def work(engine: Knowhen) -> Sheet:
            asked, when = checked(question, "question"), when_of(as_of)
            if not engine._graph.exists():
                raise NotFoundError("The graph holds no documents yet. Store some with `add`.")
            return _handover(engine).sheet(asked, when, changeable=changeable, wordings=wordings)

        sheet, ticket = await self.calls.run(context, work), uuid.uuid4().hex[:8]
        self.sheets[ticket] = sheet
        for old in list(self.sheets)[:-_SHEETS_KEPT]:
            del self.sheets[old]
        return ToRead(ticket=ticket, more=sheet.more, **sheet.material)

    async def give_values(
        self,
        context: Context,
        ticket: Annotated[str, Field(description="As `read_passages` gave it.")],
        values: Annotated[list[DistinctValue], Field(description="Each distinct value once, the earlier ones too.")],
        successions: Annotated[
            tuple[list[str], ...], Field(description="Sets of ids of values that held one after another.")
        ] = (),
        disputes: Annotated[
            tuple[list[str], ...], Field(description="Sets of ids of values that cannot all be right about one time.")
        ] = (),
        best: Annotated[str, Field(description="The id of the value that you would give as today's answer.")] = "",
    ) -> Answered:
        """Store the values that you found in the passages of `read_passages`, and get the answer as it now stands.

        Use nothing that you know from elsewhere: code checks every quote, figure and date. The dates decide which
        value holds. These passages will not be read for this question again, so leave no value out.
        """
        if (sheet := self.sheets.get(ticket)) is None:
            raise UsageError(f"The ticket {ticket!r} is used up or unknown. Call `read_passages` for a new one.")
        listed = [value.model_dump(by_alias=True) for value in values]
        reply = {"values": listed, "successions": successions, "disputes": disputes, "best": best}
        answer = await self.calls.run(context, lambda engine: _handover(engine).take(sheet, reply))
        self.sheets.pop(ticket, None)
        return Answered.of(answer, cost_usd=0)


def _handover(engine: Knowhen) -> Handover:
    return Handover(engine._graph, engine._resources.models)
