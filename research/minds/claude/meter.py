"""The one way to make a paid call: replay it if it is stored, else reserve, send, record and settle."""

import json
import random
import sys
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from kg.errors import ModelError
from kg.text.words import digest
from kg.trail import Call
from research.minds.claude.budget import Budget, Prices, Usage
from research.minds.claude.messages import Failure, Json, Message, Request
from research.minds.claude.settings import ClaudeSettings
from research.minds.spending import summarise
from research.ui import counted, dollars

if TYPE_CHECKING:
    from research.minds.claude.service import MessagesClient

ATTEMPTS = 5
BILLED_ATTEMPTS = 2
LONGEST_WAIT = 60.0
CONTINUATIONS = 3
FRAMING_TOKENS = 1_000
"""Allowed for what the API adds to a prompt, such as its instructions for an output schema."""
SEARCH_TOKENS = 60_000
"""Allowed for one web search's results, which are billed as input and cannot be limited."""
REPORT_TOKENS = Usage(input=150_000, output=60_000)
"""Held back, at the writing model's prices: enough to write, review and revise a long report."""
LARGEST_HOLD = 0.35
READING_SHARE = 0.8
DOCUMENTS_SHARE = 0.15
"""Of the budget, at a token a byte. English costs about a quarter of that."""


class Ledger(Protocol):
    """Where calls are kept. Any method may be called from several threads at once."""

    def find(self, key: str) -> Call | None:
        """A call with this key, of any session."""

    def record(self, call: Call) -> None:
        """Add a call to this session, durably. Another session may hold one with the same key."""

    def calls(self) -> list[Call]:
        """This session's calls, from before any resume too."""


class Meter:
    """Until `begin_round` is first called, only the session's budget applies."""

    def __init__(self, settings: ClaudeSettings, ledger: Ledger, say: Callable[[str], None]) -> None:
        self._settings, self._ledger, self._say = settings, ledger, say
        self._prices = Prices(settings)
        earlier = ledger.calls()
        self._made: list[Call] = []
        self._paid_for = {call.key for call in earlier}
        self._batched = {part: (call, n) for call in earlier for n, part in enumerate(call.parts, 1)}
        self._closed = threading.Event()
        self._budget = Budget(
            settings.budget,
            settings.round_budget,
            held_back=min(self._prices.cost(settings.writing_model, REPORT_TOKENS), settings.budget * LARGEST_HOLD),
            spent=summarise(earlier).cost_usd,
            say=say,
        )
        self._lock = threading.Lock()
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._service: MessagesClient | None = None
        self._without_effort: set[str] = set()
        self._stepped_down: set[tuple[str, str]] = set()

    @property
    def spent(self) -> float:
        """US dollars, in this session."""
        return self._budget.spent

    @property
    def affordable(self) -> int:
        """Bytes of documents for the writer. It goes by the whole budget, so that a resumed session asks the same."""
        each = self._prices.worst(self._settings.writing_model, 1, 0)
        return int(self._settings.budget * DOCUMENTS_SHARE / each) if each else sys.maxsize

    def begin_round(self) -> None:
        """Start a round's allowance, with the report's share held back."""
        self._budget.begin_round()

    def begin_report(self) -> None:
        """Release the report's share, and lift the round's cap."""
        self._budget.begin_report()

    def can_read(self, size: int) -> bool:
        """Whether a round's money is likely to pay for reading so many bytes and noting what matters in them."""
        usage = Usage(input=size // 3, output=size // 15)
        return self._prices.cost(self._settings.reading_model, usage) <= self._budget.left * READING_SHARE

    def close(self) -> None:
        """From any thread. No call is begun after it, and none is tried again."""
        self._closed.set()
        if self._service:
            self._service.close()

    def receipt(self) -> str | None:
        """What was sent where since this was last asked, and what it cost. None if nothing was."""
        made, self._made = summarise(self._made), []
        if not made.calls:
            return None
        host = urlsplit(self._settings.anthropic_base_url).hostname
        calls = f"{counted(made.calls, 'call')} to {', '.join(made.shares)} at {host} ({made.tokens:,} tokens)"
        return f"Spent {dollars(made.cost_usd)} on {calls}." if made.cost_usd else f"Made {calls}, at no cost."

    def bought(self, part: str) -> tuple[Message, int] | None:
        """The reply to a batch of this session that held the item, and its number in that batch."""
        if part not in self._batched:
            return None
        call, number = self._batched[part]
        return Message.model_validate_json(call.reply), number

    def send(self, request: Request, usable: Callable[[Message], bool]) -> Message:
        """The reply to a request. Every reply is recorded, but only a usable one is ever replayed."""
        with self._lock:
            turn = self._turns[request.key]
        with turn:  # Two researchers that ask the same at once pay once.
            stored = self._stored(request)
            return stored if stored and usable(stored) else self._finish_turn(request, usable)

    def _models(self, request: Request) -> list[str]:
        """The tier's model, then those that take over when money is short."""
        if request.model:
            return [request.model]
        ladder = [self._settings.planning_model, self._settings.writing_model, self._settings.reading_model]
        return list(dict.fromkeys(ladder[("planning", "writing", "reading").index(request.tier) :]))

    def _key(self, request: Request, model: str) -> str:
        # A local server may answer under the name of one of Anthropic's models.
        official = self._settings.anthropic_base_url.rstrip("/") == ClaudeSettings().anthropic_base_url
        return digest(request.key, model, official)

    def _stored(self, request: Request) -> Message | None:
        best, *cheaper = (self._key(request, model) for model in self._models(request))
        # A cheaper model's reply serves only the session that had to make do with it.
        for key in (best, *(key for key in cheaper if key in self._paid_for)):
            if call := self._ledger.find(key):
                return Message.model_validate_json(call.reply)
        return None

    def _finish_turn(self, request: Request, usable: Callable[[Message], bool]) -> Message:
        """The API may pause a long turn, and goes on when it is sent back what it has said so far."""
        message = self._persist(request, [], usable)
        for _ in range(CONTINUATIONS):
            if message.stop_reason == "pause_turn":
                message = self._persist(request, message.content or [], usable)
        if message.stop_reason == "pause_turn":
            raise ModelError(f"Claude paused its turn {CONTINUATIONS + 1} times without finishing: try again later.")
        return message

    def _persist(self, request: Request, so_far: list[Json], usable: Callable[[Message], bool]) -> Message:
        if so_far:
            messages = [*request.body["messages"], {"role": "assistant", "content": so_far}]
            request = replace(request, body={**request.body, "messages": messages})
        attempts = billed = 0
        while True:
            try:
                return self._attempt(request, so_far, usable)
            except Failure as failure:
                attempts, billed = attempts + 1, billed + failure.maybe_billed
                if not failure.passing or attempts == ATTEMPTS or billed == BILLED_ATTEMPTS:
                    raise
                wait = 0.5 * 2 ** (attempts - 1) * random.uniform(1, 1.5) if failure.wait is None else failure.wait
                cause = str(failure).partition(": ")[0]
                if wait > LONGEST_WAIT:
                    raise ModelError(f"{cause} and asks for a wait of {wait:,.0f} s: resume later.") from None
                self._say(f"{cause}; trying again in {wait:.1f} s.")
                self._closed.wait(wait)

    def _attempt(self, request: Request, so_far: list[Json], usable: Callable[[Message], bool]) -> Message:
        service = self._connect()
        models = self._models(request)
        most = _most(request)
        worst = [self._prices.worst(model, most.input, most.output, most.searches) for model in models]
        choice = self._budget.reserve(worst, gathering=request.gathering)
        if self._closed.is_set():
            self._budget.settle(worst[choice], 0.0)
            raise ModelError("The session was stopped: resume it to go on.")
        model = models[choice]
        parts: tuple[str, ...] = ()
        # Until a reply or a refusal says otherwise, the call may have been billed in full.
        usage: Usage | None = most
        cost, key, reply = worst[choice], f"unusable-{uuid.uuid4().hex}", ""
        try:
            self._note_step_down(models[0], model)
            message = self._post(service, request, model)
            if reported := _reported(message):
                usage, cost = reported, self._prices.cost(model, reported)
            message = message.model_copy(update={"content": [*so_far, *(message.content or ())]})
            reply = _kept(message)
            if message.stop_reason != "pause_turn" and usable(message):
                key = self._key(request, model)
                parts = () if message.cut_off or message.stop_reason == "refusal" else request.parts
            return message
        except Failure as failure:
            if not failure.maybe_billed:
                usage, cost = None, 0.0
            raise
        finally:
            self._budget.settle(worst[choice], cost)
            if usage:
                self._record(key, request.task, model, usage, cost, reply, parts)

    def _post(self, service: "MessagesClient", request: Request, model: str) -> Message:
        """Effort keeps thinking short, but some models reject it. A rejection is free, so ask and find out."""
        body = {**request.body, "model": model}
        if model not in self._without_effort:
            try:
                return service.send(
                    body | {"output_config": {**body.get("output_config", {}), "effort": request.effort}}
                )
            except Failure as failure:
                if not (failure.invalid and "effort" in str(failure)):
                    raise
                self._without_effort.add(model)
        return service.send(body)

    def _connect(self) -> "MessagesClient":
        from research.minds.claude.service import MessagesClient  # A run that only replays never loads the SDK.

        with self._lock:
            self._service = self._service or MessagesClient(self._settings)
            return self._service

    def _note_step_down(self, wanted: str, model: str) -> None:
        if model != wanted and (wanted, model) not in self._stepped_down:
            self._stepped_down.add((wanted, model))
            self._say(f"Money is short, so {model} takes over some work from {wanted}.")

    def _record(
        self, key: str, task: str, model: str, usage: Usage, cost: float, reply: str, parts: tuple[str, ...]
    ) -> None:
        call = Call(
            key=key,
            task=task,
            model=model,
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            cost_usd=cost,
            saved_usd=self._prices.saved(model, usage),
            reply=reply,
            parts=parts,
        )
        self._ledger.record(call)
        self._made.append(call)
        self._paid_for.add(key)
        self._batched.update({part: (call, n) for n, part in enumerate(parts, 1)})


def _most(request: Request) -> Usage:
    """The most that a request can be billed for. No token is shorter than a byte, in any language."""
    searches = sum(tool["max_uses"] for tool in request.body.get("tools", ()))
    prompt = len(json.dumps(dict(request.body), ensure_ascii=False).encode()) + FRAMING_TOKENS
    # The prompt is read again after each search.
    tokens = prompt * (1 + searches) + SEARCH_TOKENS * searches
    return Usage(input=tokens, output=request.body["max_tokens"], searches=searches)


def _reported(message: Message) -> Usage | None:
    usage = message.usage
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    return Usage(
        input=usage.input_tokens,
        output=usage.output_tokens,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        searches=(usage.server_tool_use.web_search_requests or 0) if usage.server_tool_use else 0,
    )


def _kept(message: Message) -> str:
    """A reply as it is stored: without its thinking, or the encrypted pages behind search results."""
    content: list[Json] = [{"type": "text", "text": message.text}]
    for block in message.blocks("web_search_tool_result"):
        results = block.get("content")
        if isinstance(results, list):
            results = [{**result, "encrypted_content": ""} for result in results if isinstance(result, dict)]
        content.append({**block, "content": results})
    return Message(
        content=content, stop_reason=message.stop_reason, stop_details=message.stop_details
    ).model_dump_json()
