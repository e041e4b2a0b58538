"""Any sentence-transformers model, by name or folder, on a GPU where there is one."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from sentence_transformers import CrossEncoder, SentenceTransformer

from research.models.loading import explained, quietly

_BATCH = 16


class TorchEmbedder:
    labels: Sequence[str] = ()

    def __init__(self, name: str) -> None:
        self._name = name
        with _loading(name):
            self._model = SentenceTransformer(name)

    def run(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.float32]:
        texts = [_valid(text) for (text,) in inputs]
        with _running(self._name):
            vectors = self._model.encode(
                texts or [""], batch_size=_BATCH, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)[: len(texts)]


class TorchCrossEncoder:
    def __init__(self, name: str) -> None:
        self._name = name
        with _loading(name):
            # Weights that are stored as half precision would run as such, which is very slow on a CPU.
            self._model = CrossEncoder(name, activation_fn=torch.nn.Identity(), model_kwargs={"dtype": torch.float32})
        self.labels: Sequence[str] = [label for _, label in sorted(self._model.config.id2label.items())]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.float32]:
        pairs = [(_valid(first), _valid(second)) for first, second in inputs]
        with _running(self._name):
            logits = self._model.predict(pairs, batch_size=_BATCH, show_progress_bar=False)
        return np.asarray(logits, np.float32).reshape(len(pairs), -1)


def _loading(name: str) -> AbstractContextManager[None]:
    transformers.logging.disable_progress_bar()
    return quietly(f"Could not load the model {name}", "check its name or folder, and the connection")


def _running(name: str) -> AbstractContextManager[None]:
    return explained(f"The model {name} failed", "free some memory or choose another model")


def _valid(text: str) -> str:
    """Tokenizers refuse lone surrogates."""
    return text.encode(errors="replace").decode()
