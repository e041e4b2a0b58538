"""The Claude mind: Claude proposes, and code checks all that it proposes."""

from collections import Counter
from collections.abc import Callable, Sequence

from kg.records import Excerpt, Reading, Relation, Statement
from kg.trail import Brief, Draft, Hypothesis, Plan, Review
from research.minds.claude import hypotheses, planning, reading, writing
from research.minds.claude.asker import Asker
from research.minds.claude.meter import Meter
from research.minds.claude.settings import ClaudeSettings
from research.minds.protocol import Dossier, Situation


class ClaudeMind:
    """Any method may raise `ModelError`. Any but `write` and `reword`, which make do, may raise `BudgetError`."""

    def __init__(self, settings: ClaudeSettings, meter: Meter, say: Callable[[str], None]) -> None:
        self.asker = Asker(settings, meter, say)
        self.dropped: Counter[str] = self.asker.dropped
        """What failed a check, by a plural noun such as "invented quotes" or "invented fact ids"."""

    def brief(self, question: str, constraints: Sequence[str]) -> Brief:
        return planning.brief(self.asker, question, constraints)

    def plan(self, situation: Situation) -> Plan:
        return planning.plan(self.asker, situation)

    def read(self, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        return reading.read(self.asker, excerpts)

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        return reading.compare(self.asker, pairs)

    def hypothesise(self, dossier: Dossier) -> list[Hypothesis]:
        return hypotheses.hypothesise(self.asker, dossier)

    def write(self, dossier: Dossier, revising: tuple[Draft, Review] | None = None) -> Draft:
        return writing.Writer(self.asker, dossier, revising).draft()

    def review(self, dossier: Dossier, draft: Draft) -> Review:
        return writing.review(self.asker, dossier, draft)

    def reword(self, sentence: str, quotes: Sequence[str], problem: str) -> str | None:
        """A sentence that says only what the quotes do, in place of one that failed the citation check."""
        return writing.reword(self.asker, sentence, quotes, problem)
