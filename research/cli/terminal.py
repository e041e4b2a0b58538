"""The user at a terminal: clarifying choices, approval, and the keys of `--forever`."""

import sys
import time
from collections.abc import Sequence
from typing import Literal, TypeVar

from kg.trail import Plan, Task
from research.cli.keyboard import Keyboard
from research.progress import Progress
from research.user import User

T = TypeVar("T")


def at_terminal(progress: Progress) -> User | None:
    return Terminal(progress) if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None


class Terminal(User):
    def __init__(self, progress: Progress) -> None:
        self._say, self._keyboard = progress.say, Keyboard()
        self._told_keys = False

    def choose(self, choices: Sequence[str], seconds: float) -> str:
        self._say("\n".join(["The question could mean:", *(f"  {n}. {one}" for n, one in enumerate(choices, 1))]))
        self._say(f"Type a number or your own words. After {seconds:g} s, it is 1.")
        typed = self._keyboard.line(seconds) or "1"
        numbered = {str(n): choice for n, choice in enumerate(choices, 1)}
        return numbered.get(typed, choices[0] if typed.isdigit() else typed)

    def edit(self, plan: Plan) -> Plan:
        tasks, question = list(plan.tasks), plan.tasks[0].question
        while True:
            listed = (
                f"  {n}. {task.query}{f' (in {task.uri})' if task.uri else ''}" for n, task in enumerate(tasks, 1)
            )
            self._say("\n".join(["The plan:", *listed]))
            self._say("Enter carries it out. `-2` drops a task, `2 words` rewords it, `+ words` adds one, `q` ends.")
            typed = self._keyboard.line()
            if typed in (None, "", "q"):
                return plan.model_copy(update={"tasks": tuple(tasks) if typed == "" else ()})
            first, _, rest = (typed or "").partition(" ")
            places = {str(n + 1): n for n in range(len(tasks))}
            if first.startswith("+") and (words := f"{first[1:]} {rest}".strip()):
                tasks.append(Task(query=words, question=question))
            elif first.startswith("-") and first[1:] in places:
                del tasks[places[first[1:]]]
            elif first in places and rest.strip():
                tasks[places[first]] = tasks[places[first]].model_copy(update={"query": rest.strip(), "focus": ""})
            else:
                self._say(f"{typed!r} is none of those.")

    def approve(self, action: str) -> Literal["approve", "refuse", "skip"]:
        answers: dict[str, Literal["approve", "refuse", "skip"]] = {"y": "approve", "s": "skip", "n": "refuse"}
        return self._ask(f"{action}\nGo ahead? [y]es, [s]kip this one, [n]o to all like it", answers, "refuse")

    def on_error(self, action: str, error: str) -> Literal["recover", "retry", "skip"]:
        answers: dict[str, Literal["recover", "retry", "skip"]] = {"r": "recover", "m": "retry", "s": "skip"}
        return self._ask(f"Could not {action}. {error}\n[r]ecover, I have [m]ended it, or [s]kip?", answers, "skip")

    def persist(self, failures: Sequence[str]) -> bool:
        self._say("\n".join(["Three tasks in a row failed.", *failures, "Try again? [y]es, or [n]o to conclude"]))
        return (self._keyboard.line(60) or "").lower().startswith("y")

    def between_rounds(self, seconds: float) -> bool:
        if not self._told_keys:
            self._told_keys = True
            self._say("Type q to finish, s to pause or r to go on, then Enter. It takes effect between rounds.")
        paused, deadline = False, time.monotonic() + seconds
        while (typed := self._keyboard.line(None if paused else max(deadline - time.monotonic(), 0))) is not None:
            if typed.lower() == "q":
                return False
            if typed.lower() == "s":
                paused = True
                self._say("Paused. Type r to go on or q to finish.")
            elif typed.lower() == "r":
                paused, deadline = False, 0
        return not paused

    def _ask(self, prompt: str, answers: dict[str, T], at_end_of_input: T) -> T:
        while True:
            self._say(prompt)
            typed = self._keyboard.line()
            if typed is None or typed[:1].lower() in answers:
                return at_end_of_input if typed is None else answers[typed[:1].lower()]
