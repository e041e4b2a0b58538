"""Asks Claude to do one task and returns a reply that fits the task's schema."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import TypeVar

from kg.errors import ModelError
from kg.names import digest
from research.minds.claude.material import fence
from research.minds.claude.messages import Failure, Json, Message, Request
from research.minds.claude.meter import Meter
from research.minds.claude.prompt import Prompt, load, strict
from research.minds.claude.settings import ClaudeSettings
from research.threads import side_by_side

T = TypeVar("T")
R = TypeVar("R")

WINDOW_SHARE = 0.8
BYTES_A_TOKEN = 2
"""A low guess, for fitting the window: English runs at three or more."""
SPARE_BYTES = 1_000
"""For fences, the date and a note on what to repair."""
AT_ONCE = 4
_CACHED = {"cache_control": {"type": "ephemeral"}}


class ReplyError(ModelError):
    """Claude answered, but with nothing that can be used."""


class DeclinedError(ReplyError):
    """The request was refused, or was too much for one reply. A part of it might be answered."""


class Asker:
    def __init__(self, settings: ClaudeSettings, meter: Meter, say: Callable[[str], None]) -> None:
        self.say = say
        self.dropped: Counter[str] = Counter()
        self._meter = meter
        self._window = int(settings.context_window * WINDOW_SHARE)
        self._lock = threading.Lock()

    def drop(self, what: str) -> None:
        with self._lock:
            self.dropped[what] += 1

    def room(self, task: str) -> int:
        """The bytes of material that one request may carry."""
        prompt = load(task)
        free = (self._window - self._reply_tokens(prompt)) * BYTES_A_TOKEN - len(prompt.system.encode())
        return min(prompt.max_bytes, free - SPARE_BYTES)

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
            error = DeclinedError if _declined(message) else ReplyError
            raise error(f"Claude's reply to the task {task!r} could not be used ({problem}): try another model.")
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
        """Answers for a batch. One that is declined is halved, so that one bad item does not take the rest with it."""
        try:
            answers = dict(answer(batch))
        except DeclinedError as error:
            if len(batch) == 1:
                declined(batch[0], str(error))
                return {}
            half = len(batch) // 2
            return self.divide(batch[:half], answer, declined) | self.divide(batch[half:], answer, declined)
        skipped = [item for item in batch if item not in answers]
        return answers | self.divide(skipped, answer, declined) if answers and skipped else answers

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
        free = self._window - sent // BYTES_A_TOKEN - 1
        if free < self._reply_tokens(prompt) // 2:
            raise DeclinedError(f"The task {prompt.task!r} is too long for the window: raise context_window.")
        body = {
            "max_tokens": min(tokens, free),
            "system": [{"type": "text", "text": prompt.system, **_CACHED}],
            "messages": [{"role": "user", "content": content}],
            "output_config": {"format": {"type": "json_schema", "schema": strict(prompt.schema)}},
        }
        request = Request(key, prompt.task, prompt.tier, body, prompt.effort, prompt.task == "read", parts)
        try:
            return self._meter.send(request, usable)
        except Failure as failure:
            if failure.too_long:
                raise DeclinedError(str(failure)) from None
            raise


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return side_by_side(work, items, AT_ONCE) if len(items) > 1 else [work(item) for item in items]


def _part(prompt: Prompt, item: Json) -> str:
    return digest(prompt.task, prompt.version, prompt.system, fence(item))


def _declined(message: Message) -> bool:
    return message.cut_off or message.stop_reason == "refusal"


def _problem(prompt: Prompt, message: Message) -> str | None:
    if message.stop_reason == "refusal":
        return "it was a refusal"
    if message.cut_off:
        return "it was cut off"
    if message.stop_reason == "schema_enforcement_failed":
        return "it did not follow the schema"
    try:
        prompt.parse(message.text)
    except ValueError as error:
        return str(error)
    return None
