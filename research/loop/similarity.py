"""How alike two queries or questions are."""

import math

from kg.text.language import in_other_script
from kg.text.names import stems
from research.models import Models


def shared_words(one: str, other: str) -> float:
    """The cosine between their sets of words."""
    a, b = set(stems(one)), set(stems(other))
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else float(one == other)


class Likeness:
    """Vectors are remembered, since each round compares with all the queries before it."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, list[float]] = {}

    def __call__(self, one: str, other: str) -> float:
        """To an English model all Chinese looks alike, so there the words must agree too."""
        for text in {one, other} - self._vectors.keys():
            self._vectors[text] = self._models.embed([text])[0].tolist()
        cosine = sum(a * b for a, b in zip(self._vectors[one], self._vectors[other], strict=True))
        return min(cosine, shared_words(one, other)) if in_other_script(one) or in_other_script(other) else cosine
