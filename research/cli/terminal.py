"""The user at a terminal: progress on stderr, clarifying choices, approval, and the keys of `--forever`."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

from kg.trail import Plan, Task
from research.cli.output import warn
from research.ui import Dashboard, Progress, User, harmless

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_SECONDS_BETWEEN_LINES = 10

T = TypeVar("T")

_PERSIST_SECONDS = 60


def for_stderr() -> Progress:
    return Bars() if sys.stderr.isatty() else Lines()


class Lines(Progress):
    def say(self, message: str) -> None:
        warn(message)

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        done, shown = 0, time.monotonic()

        def advance(steps: int) -> None:
            nonlocal done, shown
            done += steps
            if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                warn(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance


class Bars(Dashboard):
    """Messages scroll past, while the bars and a session's status stay below them."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=self._console,
        )
        self._pinned: Sequence[str] = ()
        self._live: Live | None = None
        self._lock = threading.RLock()
        self._waiting: list[str] | None = None

    def say(self, message: str) -> None:
        with self._lock:
            if self._waiting is None:
                self._console.print(harmless(message), soft_wrap=True)
            else:
                self._waiting.append(message)

    def pin(self, lines: Sequence[str]) -> None:
        with self._lock:
            self._pinned = lines
            if not lines:  # The session has ended, perhaps by Ctrl-C at a prompt that will never be answered.
                self._release()
            self._redraw()

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        with self._lock:
            task = self._bars.add_task(harmless(label), total=total)
            self._redraw()
        try:
            yield lambda steps: self._bars.advance(task, steps)
        finally:
            with self._lock:
                self._bars.remove_task(task)
                self._redraw()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Leave the terminal to a prompt. What is said meanwhile is printed afterwards."""
        with self._lock:
            self._waiting = []
            self._redraw()
        try:
            yield
        finally:
            with self._lock:
                self._release()
                self._redraw()

    def _release(self) -> None:
        waiting, self._waiting = self._waiting or [], None
        for message in waiting:
            self.say(message)

    def _redraw(self) -> None:
        from rich.live import Live

        if self._waiting is None and (self._pinned or self._bars.tasks):
            if self._live is None:
                # One that was stopped remembers its height, and would erase that many lines if started again.
                self._live = Live(
                    console=self._console, get_renderable=self._picture, transient=True, redirect_stdout=False
                )
                self._live.start()
                # An interrupted process ends at once, and must not leave the terminal without its cursor.
                self._console.show_cursor(True)
            self._live.refresh()
        elif self._live:
            self._live.stop()
            self._live = None

    def _picture(self) -> "RenderableType":
        from rich.console import Group
        from rich.rule import Rule
        from rich.text import Text

        lines = [Text(harmless(line), no_wrap=True, overflow="ellipsis") for line in self._pinned]
        head: list[RenderableType] = [Rule(lines[0], align="left", style="dim"), *lines[1:]] if lines else []
        return Group(*head, *self._bars.get_renderables())


def can_read() -> bool:
    """A job in the background is stopped if it reads its terminal."""
    if sys.stdin is None:
        return False
    try:
        return not sys.stdin.isatty() or not hasattr(os, "tcgetpgrp") or os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # It is not this process's controlling terminal, so no job control applies.
        return True


def is_attended() -> bool:
    return can_read() and sys.stdin.isatty() and sys.stderr.isatty()


class Keys(User):
    """Someone who is asked nothing, but can finish or pause a session that runs for ever."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._keyboard = progress, Keyboard()
        self._told_keys = False

    def between_rounds(self, seconds: float) -> bool:
        if not self._told_keys:
            self._told_keys = True
            self._progress.say(
                "Type q to finish, s to pause or r to go on, then Enter. It takes effect between rounds."
            )
        paused, deadline = False, time.monotonic() + seconds
        while (typed := self._keyboard.line(None if paused else max(deadline - time.monotonic(), 0))) is not None:
            if typed.lower() == "q":
                return False
            if typed.lower() == "s":
                paused = True
                self._progress.say("Paused. Type r to go on or q to finish.")
            elif typed.lower() == "r":
                paused, deadline = False, 0
        # Once input has ended, a pause could never be lifted, and a wait must still be waited.
        return not paused and super().between_rounds(max(deadline - time.monotonic(), 0))


class Terminal(Keys):
    def choose(self, choices: Sequence[str], seconds: float) -> str:
        listed = (f"  {n}. {one}" for n, one in enumerate(choices, 1))
        how = f"Type a number or your own words. After {seconds:g} s, it is 1."
        typed = self._prompt(["The question could mean:", *listed, how], seconds) or "1"
        numbered = {str(n): choice for n, choice in enumerate(choices, 1)}
        return numbered.get(typed, choices[0] if typed.isdigit() else typed)

    def edit(self, plan: Plan) -> Plan:
        tasks, question = list(plan.tasks), plan.tasks[0].question
        while True:
            listed = (
                f"  {n}. {task.query}{f' (in {task.uri})' if task.uri else ''}" for n, task in enumerate(tasks, 1)
            )
            how = "Enter carries it out. `-2` drops a task, `2 words` rewords it, `+ words` adds one, `q` ends."
            typed = self._prompt(["The plan:", *listed, how])
            if typed is None or typed.lower() in ("q", "n", "no"):
                return plan.model_copy(update={"tasks": ()})
            if typed.lower() in ("", "y", "yes"):
                return plan.model_copy(update={"tasks": tuple(dict.fromkeys(tasks))})
            first, _, rest = typed.partition(" ")
            places = {str(n + 1): n for n in range(len(tasks))}
            if first.startswith("+") and (words := f"{first[1:]} {rest}".strip()):
                tasks.append(Task(query=words, question=question))
            elif first.startswith("-") and first[1:] in places:
                del tasks[places[first[1:]]]
            elif first in places and rest.strip():
                tasks[places[first]] = tasks[places[first]].model_copy(update={"query": rest.strip(), "focus": ""})
            else:
                self._progress.say(f"{typed!r} is none of those.")

    def approve(self, action: str) -> Literal["approve", "refuse", "skip"]:
        answers: dict[str, Literal["approve", "refuse", "skip"]] = {"y": "approve", "s": "skip", "n": "refuse"}
        return self._ask(f"{action}\nGo ahead? [y]es, [s]kip this one, [n]o to all like it", answers, "refuse")

    def on_error(self, action: str, error: str) -> Literal["recover", "retry", "skip"]:
        answers: dict[str, Literal["recover", "retry", "skip"]] = {"r": "recover", "m": "retry", "s": "skip"}
        return self._ask(f"Could not {action}. {error}\n[r]ecover, I have [m]ended it, or [s]kip?", answers, "skip")

    def persist(self, failures: Sequence[str]) -> bool:
        asked = ["The last tasks all failed.", *failures, "Try again? [y]es, or [n]o to conclude"]
        return (self._prompt(asked, _PERSIST_SECONDS) or "").lower().startswith("y")

    def _ask(self, prompt: str, answers: dict[str, T], at_end_of_input: T) -> T:
        while True:
            typed = self._prompt([prompt])
            if typed is None or typed[:1].lower() in answers:
                return at_end_of_input if typed is None else answers[typed[:1].lower()]

    def _prompt(self, lines: Sequence[str], seconds: float | None = None) -> str | None:
        """Nothing else is drawn or printed until it is answered."""
        with self._progress.held() if isinstance(self._progress, Bars) else nullcontext():
            print(harmless("\n".join(lines)), end="\n> ", file=sys.stderr, flush=True)
            typed = self._keyboard.line(seconds)
            if typed is None:
                print(file=sys.stderr, flush=True)
            return typed


class Keyboard:
    def line(self, seconds: float | None = None) -> str | None:
        """The next line, or None if the time runs out or input has ended."""
        try:
            typed = self._lines.get(timeout=seconds)
        except queue.Empty:
            return None
        if typed is None:
            self._lines.put(None)
        return typed

    @cached_property
    def _lines(self) -> "queue.Queue[str | None]":
        """Reading starts with the first question, so a run that asks nothing can go to the background."""
        lines: queue.Queue[str | None] = queue.Queue()

        def read() -> None:
            # `sys.stdin` itself has a lock, and a thread that waits inside it would abort Python's exit.
            while typed := os.read(sys.stdin.fileno(), 4096):
                for line in typed.decode(sys.stdin.encoding, errors="replace").splitlines():
                    lines.put(line.strip())
            lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        return lines
