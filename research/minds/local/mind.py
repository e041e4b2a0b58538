"""The local mind: small models and rules. It extracts and never invents, costs nothing and sends nothing out."""

from collections.abc import Sequence

from kg.records import Excerpt, Reading, Relation, Statement
from research.language import comparing, reading
from research.models import Models


class LocalMind:
    def __init__(self, models: Models) -> None:
        self._models = models

    def read(self, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        return [reading.read(excerpt) for excerpt in excerpts]

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Relation]:
        return [comparing.compare(a, b) for a, b in pairs]
