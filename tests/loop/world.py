"""A small invented world to research, and ways to watch and steer a session."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from kg.journal import Journal
from research.ui import Progress
from tests.standins.anthropic_api import reply
from tests.standins.services import Paper, Services

BUDGET = "What is the budget of Skarra Tidal?"
TWO_PARTS = "What is the budget of Skarra Tidal, and why was the opening of Skarra Tidal delayed?"
SEALS = "Does turbine noise reduce the number of grey seals?"
COST = "The budget of Skarra Tidal is £61 million."
DELAY = "The opening of Skarra Tidal was delayed because a survey found soft clay under the foundations."
SEAL_PAPER = Paper(
    "Turbine noise and grey seals",
    "Turbine noise reduces the number of grey seals near Skarra Tidal by 31%.",
    arxiv="2403.00001",
    doi="10.1000/seals",
)


def stock(services: Services) -> Services:
    services.site.add("/money", "Skarra Tidal budget", f"{COST} A national grant covers most of it.", "2023-09-04")
    services.site.add("/delay", "Skarra Tidal opening delayed", DELAY, "2023-10-01")
    services.wikipedia.add(
        "Skarra Tidal", "Skarra Tidal is a power station. The director of Skarra Tidal is Ewan Brodie."
    )
    services.add_paper(SEAL_PAPER)
    return services


@dataclass
class Heard(Progress):
    lines: list[str] = field(default_factory=list)

    def say(self, message: str) -> None:
        self.lines.append(message)

    def __contains__(self, words: str) -> bool:
        return any(words in line for line in self.lines)


def trail(engine, session: str, kind):
    return Journal(engine._graph, session).entries(kind)


def texts(done) -> list[str]:
    """What the cited facts say: a sentence's own text, or the quote of a slot's value."""
    return [fact.evidence[0].quote if "? " in fact.text else fact.text for fact in done.facts]


def quotes(done: dict) -> set[str]:
    return {evidence["quote"] for fact in done["facts"] for evidence in fact["evidence"]}


def planned(*queries: str, role: str = "web"):
    """Claude's reply to the task `plan`. With no queries, it declares the research complete."""
    tasks = [{"query": query, "role": role, "question": "Q1", "look_in": ""} for query in queries]
    return reply({"thought": "Thinking.", "complete": not queries, "new_questions": [], "tasks": tasks})


def paid_twice(requests) -> list[object]:
    """The requests, passages and pairs that reached Claude more than once."""
    asked = Counter(str((request.task, request.body["messages"])) for request in requests)
    for request in requests:
        for item in (*request.data.get("passages", ()), *request.data.get("pairs", ())):
            asked[str(item | {"id": None})] += 1
    return [what for what, times in asked.items() if times > 1]


class Gate:
    """A script for a stand-in that holds a request, so that a test can act while it is in flight."""

    def __init__(self, answer=None) -> None:
        self.reached, self.opened, self.held, self._answer = threading.Event(), threading.Event(), [], answer

    def __call__(self, request):
        self.held.append(request)
        self.reached.set()
        self.opened.wait(120)
        return self._answer
