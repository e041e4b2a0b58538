"""Asks Claude to do one task and returns a reply that fits the task's schema."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from kg.errors import BudgetError, ReplyError
from kg.text.words import digest
from research.minds.claude.messages import Failure, Json, Message, Request, fence
from research.minds.claude.meter import Meter
from research.minds.claude.prompt import Prompt, load, strict
from research.minds.claude.settings import ClaudeSettings
from research.threads import side_by_side

T = TypeVar("T")
R = TypeVar("R")

WINDOW_SHARE = 0.8
BYTES_A_TOKEN = 2
"""A low guess, for fitting the window: English runs at three or more."""
OWN_BYTES_A_TOKEN = 3
"""A small window has nothing to spare, and a request that turns out too long costs nothing there."""
LEAST_ROOM = 2_000
GIVE_UP_AFTER = 3
"""Unusable replies in a row, after which a model on the user's own server is not asked to do that task again."""
SPARE_BYTES = 1_000
"""For fences, the date and a note on what to repair."""
AT_ONCE = 8
_GATHERING = ("read", "gather", "notice")
_CACHED = {"cache_control": {"type": "ephemeral"}}


class UnansweredError(ReplyError):
    """The request was refused, or was too much for one reply. A part of it might be answered."""


class RefusedError(UnansweredError):
    """The model, and its fallback too, would not do it."""


class Asker:
    def __init__(self, settings: ClaudeSettings, meter: Meter, say: Callable[[str], None]) -> None:
        self.say = say
        self.is_own = settings.model_url is not None
        """The model runs on the user's own server, where whatever it fails at is left to the local mind."""
        self.is_capable = not self.is_own or settings.trust_model
        """Whether its word may retire a fact, or count against that of the small models."""
        self.affordable = meter.affordable
        """The bytes of documents that the budget allows one of the writer's requests."""
        self.dropped: Counter[str] = Counter()
        self._meter = meter
        self._fallback = settings.fallback_model
        self._window = int(settings.context_window * (1 if self.is_own else WINDOW_SHARE))
        self._bytes = OWN_BYTES_A_TOKEN if self.is_own else BYTES_A_TOKEN
        self._failures: Counter[str] = Counter()
        self._lock = threading.Lock()

    def drop(self, what: str) -> None:
        with self._lock:
            self.dropped[what] += 1

    def room(self, task: str) -> int:
        """The bytes of material that one request may carry."""
        prompt = load(task)
        return min(prompt.max_bytes, max(self._free(prompt), LEAST_ROOM))

    def can(self, task: str) -> bool:
        """False if the window is too small for the task, or the model has shown that it cannot do it."""
        return self._free(load(task)) >= LEAST_ROOM and self._failures[task] < GIVE_UP_AFTER

    def require(self, task: str) -> None:
        if not self.can(task):
            mend = "use a stronger model" if self._failures[task] else "give it a larger window"
            raise ReplyError(f"The model cannot do the task {task!r}: {mend}.")

    def ask(
        self,
        task: str,
        material: Json,
        *,
        shared: Json | None = None,
        divisible: bool = False,
        dated: bool = False,
        items: Sequence[Json] = (),
    ) -> Json:
        """One reply, after at most one repair.

        `shared` is material that the next requests repeat, so it is cached. A `divisible` request that is cut off is
        not tried again, since its caller will split it. A `dated` one tells Claude today's date. The `items` of a
        batch can later be found by `bought`.
        """
        self.require(task)
        prompt = load(task)
        content: list[Json] = [{"type": "text", "text": fence(shared), **_CACHED}] if shared else []
        content.append({"type": "text", "text": fence(material)})
        # The date and any repair stay out of the key, so that a resumed session finds the reply that it used.
        key = digest(task, prompt.version, prompt.system, *(block["text"] for block in content))
        if dated:
            content.append({"type": "text", "text": f"Today is {date.today().isoformat()}."})

        def usable(message: Message) -> bool:
            # That a batch must be split is worth replaying too: its parts are stored under their own keys.
            return (divisible and _declined(message)) or not _problem(prompt, message)

        parts = tuple(_part(prompt, item) for item in items)
        message = self._send(prompt, key, content, self._reply_tokens(prompt), usable, parts)
        if message.stop_reason != "refusal" and not usable(message):
            note = f"An earlier reply could not be used: {_problem(prompt, message)}. Give one JSON object, briefly."
            tokens = self._reply_tokens(prompt) * (2 if message.cut_off else 1)
            message = self._send(prompt, key, [*content, {"type": "text", "text": note}], tokens, usable, parts)
        if problem := _problem(prompt, message):
            self._failures[task] += self.is_own
            error = RefusedError if message.refusal else UnansweredError if message.cut_off else ReplyError
            raise error(f"The model's reply to the task {task!r} could not be used ({problem}): try another model.")
        self._failures[task] = 0
        return prompt.parse(message.text)

    def bought(self, task: str, item: Json) -> tuple[Json, int] | None:
        """A reply in this session that covers the item, and the item's number in it.

        Which passages share a batch depends on which researcher is first, so after a kill or a round that
        ran out of money they may be batched anew.
        """
        prompt = load(task)
        found = self._meter.bought(_part(prompt, item))
        return (prompt.parse(found[0].text), found[1]) if found else None

    def divide(
        self, batch: Sequence[T], answer: Callable[[Sequence[T]], Mapping[T, R]], declined: Callable[[T, str], None]
    ) -> dict[T, R]:
        """Answers for a batch. One that is declined is halved, so that one bad item does not take the rest with it.

        When both halves are refused it is the subject that is, and halving ends.
        """

        def attempt(part: Sequence[T]) -> dict[T, R] | ReplyError:
            try:
                return dict(answer(part))
            except ReplyError as error:
                if not (self.is_own or isinstance(error, UnansweredError)):
                    raise
                return error

        def settle(part: Sequence[T], outcome: dict[T, R] | ReplyError) -> dict[T, R]:
            if isinstance(outcome, dict):
                skipped = [item for item in part if item not in outcome]
                return outcome | settle(skipped, attempt(skipped)) if outcome and skipped else outcome
            if len(part) > 1 and isinstance(outcome, UnansweredError):
                halves = part[: len(part) // 2], part[len(part) // 2 :]
                first, second = map(attempt, halves)
                if not (isinstance(first, RefusedError) and isinstance(second, RefusedError)):
                    return settle(halves[0], first) | settle(halves[1], second)
            declined(part[0], str(outcome))
            return {}

        return settle(batch, attempt(batch))

    def _free(self, prompt: Prompt) -> int:
        tokens = self._window - self._reply_tokens(prompt)
        return tokens * self._bytes - len(prompt.system.encode()) - SPARE_BYTES

    def _reply_tokens(self, prompt: Prompt) -> int:
        return min(prompt.max_tokens, self._window // 3)

    def _send(
        self,
        prompt: Prompt,
        key: str,
        content: list[Json],
        tokens: int,
        usable: Callable[[Message], bool],
        parts: tuple[str, ...],
    ) -> Message:
        sent = len("".join([prompt.system, *(block["text"] for block in content)]).encode())
        free = self._window - sent // self._bytes - 1
        if free < self._reply_tokens(prompt) // 2:
            raise UnansweredError(f"The task {prompt.task!r} is too long for the window: raise context_window.")
        body = {
            "max_tokens": min(tokens, free),
            "system": [{"type": "text", "text": prompt.system, **_CACHED}],
            "messages": [{"role": "user", "content": content}],
            "output_config": {"format": {"type": "json_schema", "schema": strict(prompt.schema)}},
        }
        request = Request(key, prompt.task, prompt.tier, body, prompt.effort, prompt.task in _GATHERING, parts)
        try:
            message = self._meter.send(request, usable)
        except Failure as failure:
            if failure.too_long:
                self._failures[prompt.task] += self.is_own
                raise UnansweredError(str(failure)) from None
            raise
        if message.refusal and self._fallback:
            self.say(f"{self._fallback} is asked to do the task {prompt.task!r} instead: {message.refusal}.")
            try:
                return self._meter.send(replace(request, model=self._fallback), usable)
            except (BudgetError, Failure) as error:
                self.say(str(error))
        return message


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return side_by_side(work, items, AT_ONCE) if len(items) > 1 else [work(item) for item in items]


def _part(prompt: Prompt, item: Json) -> str:
    return digest(prompt.task, prompt.version, prompt.system, fence(item))


def _declined(message: Message) -> bool:
    return message.cut_off or message.stop_reason == "refusal"


def _problem(prompt: Prompt, message: Message) -> str | None:
    if message.refusal:
        return message.refusal
    if message.cut_off:
        return "it was cut off"
    if message.stop_reason == "schema_enforcement_failed":
        return "it did not follow the schema"
    try:
        prompt.parse(message.text)
    except ValueError as error:
        return str(error)
    return None
