"""What the user is shown and asked: progress, a session's questions, and text made fit to show."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from kg.trail import Plan

# Controls, lone surrogates, and the marks that would turn the text around them backwards.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Progress:
    """Says nothing. Subclass it to show or forward progress; methods may be called from any thread."""

    def say(self, message: str) -> None:
        """Show a message.

        Args:
            message: One line of plain text.
        """

    @contextmanager
    def bar(self, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Show long work. Yields a function to call with the number of steps just done.

        Args:
            label: What is being done.
            total: How many steps it has, if that is known.
        """
        yield lambda _steps: None


class Dashboard(Progress):
    """Progress that can also keep a session's status in view."""

    def pin(self, lines: Sequence[str]) -> None:
        """Show these lines in place of those pinned before. No lines mean that the session has ended."""


class User:
    """Answers every question with its default. Subclass it to ask someone. Only one question is open at a time."""

    def choose(self, choices: Sequence[str], seconds: float) -> str:
        """Which reading of an ambiguous question was meant.

        Args:
            choices: The readings. The first is the default.
            seconds: How long to wait for an answer.
        """
        return choices[0]

    def edit(self, plan: "Plan") -> "Plan":
        """Under `approve`, the plan as it should be carried out.

        Args:
            plan: The next round's plan. Returning it with no tasks ends the research.
        """
        return plan

    def approve(self, action: str) -> Literal["approve", "refuse", "skip"]:
        """Under `approve`, before each outward action. To skip drops this one; to refuse, all like it.

        Args:
            action: What is about to be done, in words.
        """
        return "refuse"

    def on_error(self, action: str, error: str) -> Literal["recover", "retry", "skip"]:
        """Under `approve`, after a failure. To retry means that the user has mended it by hand.

        Args:
            action: What was being done.
            error: How it failed.
        """
        return "recover"

    def persist(self, failures: Sequence[str]) -> bool:
        """Whether to go on after three failures in a row, or a first round in which everything failed.

        Args:
            failures: What went wrong, a sentence each.
        """
        return False

    def between_rounds(self, seconds: float) -> bool:
        """Under `forever`, wait, and longer while the user pauses. False finishes the session.

        Args:
            seconds: How long to wait.
        """
        time.sleep(seconds)
        return True


def harmless(text: str, instead: str = "\ufffd") -> str:
    """The text with nothing in it that could drive a terminal. Tabs and line breaks stay."""
    return _UNSHOWABLE.sub(instead, text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """Small sums keep a third decimal, so that they do not show as nothing."""
    return f"{'-' * (amount <= -0.0005)}${abs(amount):.{3 if 0 < abs(amount) < 0.1 else 2}f}"
