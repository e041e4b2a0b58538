"""The small local models: an embedder, a reranker, a reader and an entailment model. Importing this loads none."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg.errors import ModelError

if TYPE_CHECKING:
    from research.models.loading import Matrix, Model
    from research.models.onnx_networks import OnnxReader
    from research.models.spans import AnswerLogits

__all__ = ["DEFAULT_EMBEDDER", "DEFAULT_ENTAILER", "DEFAULT_RERANKER", "Models"]

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_ENTAILER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

READER = "deepset/tinyroberta-squad2"

MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NOT_ENGLISH = (
    "Most of these documents are not in English, and the default models know only English. Keyword search works; "
    f"to search by meaning, set `embedder` to a multilingual model, such as {MULTILINGUAL_EMBEDDER}, "
    "and run `knowhen reindex`."
)

_REMEMBERED = 10_000
_RELATIONS = ("entail", "neutral", "contradict")


class Models:
    """Each model is loaded on first use. Calls take turns: two models that compete for the cores are both slow.

    Embeddings and the reranker's logits are remembered, since each round and each draft meets the same texts again.
    """

    def __init__(
        self,
        embedder: str = DEFAULT_EMBEDDER,
        reranker: str = DEFAULT_RERANKER,
        entailer: str = DEFAULT_ENTAILER,
        *,
        cache: Path,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.embedder_name = embedder
        self.reranker_name = reranker
        self._entailer = entailer
        self._folder = cache / "models"
        self._say = say
        self._loaded: dict[str, Model] = {}
        self._reader: OnnxReader | None = None
        self._vectors: dict[str, Matrix] = {}
        self._logits: dict[tuple[str, str], float] = {}
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One unit row for each text."""
        import numpy as np

        with self._lock:
            network = self._network(self.embedder_name, pairs=False)
            if len(self._vectors) > _REMEMBERED:
                self._vectors.clear()
            new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
            self._vectors.update(zip(new, rows := network.run([(text,) for text in new]), strict=True))
            return np.array([self._vectors[text] for text in texts]) if texts else rows

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers the query, as a logit: above 0 is likely relevant."""
        with self._lock:
            if len(self._logits) > _REMEMBERED:
                self._logits.clear()
            if new := [(query, text) for text in dict.fromkeys(texts) if (query, text) not in self._logits]:
                logits = self._network(self.reranker_name, pairs=True).run(new)
                if logits.shape[1] != 1:
                    raise ModelError(
                        f"{self.reranker_name} is not a reranker: choose a cross-encoder that gives one score."
                    )
                self._logits.update(zip(new, map(float, logits[:, 0]), strict=True))
            return [self._logits[query, text] for text in texts]

    def read(self, question: str, texts: Sequence[str]) -> list[AnswerLogits]:
        """Where in each text the answer to a question stands."""
        from research.models import loading

        if not texts:
            return []
        with self._lock:
            self._reader = self._reader or loading.reader(self._folder, self._say)
            return self._reader.run([(question, text) for text in texts])

    def entail(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each (premise, hypothesis), the probabilities of entailment, neutrality and contradiction."""
        import numpy as np

        if not pairs:
            return np.zeros((0, len(_RELATIONS)), np.float32)
        with self._lock:
            network = self._network(self._entailer, pairs=True)
            columns = [n for name in _RELATIONS for n, label in enumerate(network.labels) if name in label.lower()]
            if len(set(columns)) != len(_RELATIONS):
                raise ModelError(
                    f"{self._entailer} is not an entailment model: choose one whose labels are entailment, "
                    "neutral and contradiction."
                )
            logits = network.run(pairs)[:, columns]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities: Matrix = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def close(self) -> None:
        """Free the models now. They take hundreds of megabytes, of which the garbage collector knows nothing."""
        self._loaded, self._reader, self._vectors, self._logits = {}, None, {}, {}

    def _network(self, name: str, *, pairs: bool) -> Model:
        from research.models import loading

        key = f"{pairs}:{name}"
        if key not in self._loaded:
            load = loading.cross_encoder if pairs else loading.embedder
            self._loaded[key] = load(name, self._folder, self._say)
        return self._loaded[key]
