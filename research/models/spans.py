"""What an extractive reader says of a text: how well each stretch of it answers a question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LONGEST = 30
_TRIED = 12


class AnswerSpan(NamedTuple):
    start: int
    end: int
    margin: float
    """By how many logits the reader prefers it to giving no answer."""


@dataclass(frozen=True)
class AnswerLogits:
    """For each token of the text, its offsets and its logits as the first and as the last token of an answer."""

    offsets: NDArray[np.int64]
    logits: NDArray[np.float32]

    @classmethod
    def of(
        cls, logits: NDArray[np.float32], offsets: Sequence[Sequence[int]], sequences: Sequence[int | None]
    ) -> "AnswerLogits":
        """From a model's output for a question and a text. Its first token stands for "no answer"."""
        own = [n for n, sequence in enumerate(sequences) if sequence == 1]
        return cls(np.array([offsets[n] for n in own], np.int64).reshape(-1, 2), logits[own] - logits[0])

    def spans(self, after: int = 0) -> Iterator[AnswerSpan]:
        """The likeliest answers that begin at or after an offset, best first."""
        allowed = np.flatnonzero(self.offsets[:, 0] >= after)
        firsts, lasts = (allowed[np.argsort(-self.logits[allowed, side])[:_TRIED]] for side in (0, 1))
        found = [
            AnswerSpan(int(self.offsets[a, 0]), int(self.offsets[b, 1]), float(self.logits[a, 0] + self.logits[b, 1]))
            for a in firsts
            for b in lasts
            if 0 <= b - a < _LONGEST
        ]
        yield from sorted(found, key=lambda span: (-span.margin, span))
