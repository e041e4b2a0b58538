"""A Claude mind wired to the stand-in API, and small inputs for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from kg.records import Evidence, Excerpt, Fact, Passage, Source
from kg.trail import Brief, Call, Question
from research.config import Settings
from research.minds.claude.access import resolved
from research.minds.claude.meter import Meter
from research.minds.claude.mind import ClaudeMind
from research.minds.claude.settings import ClaudeSettings
from research.minds.local.mind import LocalMind
from research.minds.protocol import Dossier
from research.models import Models
from tests.standins.anthropic_api import KEY, AnthropicAPI

QUESTION = "Who leads Norland Rail?"
URI = "https://example.org/review"
MODELS = Models(cache=Settings().cache)


class MemoryLedger:
    """One session's calls, beside those of earlier sessions."""

    def __init__(self, earlier: Sequence[Call] = ()) -> None:
        self._earlier = list(earlier)
        self._calls: list[Call] = []

    def find(self, key: str) -> Call | None:
        return next((call for call in [*self._earlier, *self._calls] if call.key == key), None)

    def record(self, call: Call) -> None:
        self._calls.append(call)

    def calls(self) -> list[Call]:
        return list(self._calls)


class Bench:
    def __init__(self, api: AnthropicAPI, ledger: MemoryLedger | None = None, **settings: Any) -> None:
        self.said: list[str] = []
        given = ClaudeSettings(**{"anthropic_api_key": KEY, "anthropic_base_url": api.url} | settings)
        self.settings = resolved(given, self.said.append)
        self.ledger = ledger or MemoryLedger()
        self.meter = Meter(self.settings, self.ledger, self.said.append)
        self.mind = ClaudeMind(self.settings, self.meter, self.said.append, LocalMind(MODELS))


def excerpt(text: str, title: str = "Annual review") -> Excerpt:
    return Excerpt(id=text, passage=Passage(text), uri=URI, title=title)


def depots(count: int, first: int = 0) -> list[Excerpt]:
    return [excerpt(f"The capacity of Depot {n} is {n + 100} wagons.") for n in range(first, first + count)]


def fact(fact_id: str, text: str, **changes: Any) -> Fact:
    fields = {
        "status": "current",
        "tag": "high",
        "confidence": 0.6,
        "valid_from": None,
        "valid_to": None,
        "recorded_at": "2024-01-01T00:00:00.000000+00:00",
        "superseded_by": None,
        "disputed_by": (),
        "evidence": (Evidence(URI, "Annual review", "2024", None, text, passage=excerpt(text).id),),
    }
    return Fact(id=fact_id, text=text, **fields | changes)


def brief(*questions: str, **changes: Any) -> Brief:
    asked = tuple(Question(text=text) for text in questions or [QUESTION])
    return Brief(**{"question": QUESTION, "questions": asked, "difficulty": "simple"} | changes)


def dossier(
    findings: Mapping[str, Sequence[Fact]], others: Sequence[Fact] = (), difficulty: str = "simple", **changes: Any
) -> Dossier:
    return Dossier(
        brief=brief(*findings, difficulty=difficulty),
        findings={question: [found.id for found in facts] for question, facts in findings.items()},
        facts={found.id: found for facts in [*findings.values(), others] for found in facts},
        sources={URI: Source(URI, None, "Annual review", "2024", 0.5)},
        places={found.id: (0, 0) for facts in [*findings.values(), others] for found in facts},
        excerpts={one.id: one for facts in findings.values() for found in facts for one in [excerpt(found.text)]},
        scores={question: {found.id: 8.0 for found in facts} for question, facts in findings.items()},
        **changes,
    )


def large_dossier(questions: int, facts_each: int, filler: str = "", **changes: Any) -> Dossier:
    findings = {
        f"What does line {q} carry?": [
            fact(f"{q}-{n}", f"Line {q} carries {n} wagons of ore on weekdays{filler}.") for n in range(facts_each)
        ]
        for q in range(questions)
    }
    return dossier(findings, **changes)
