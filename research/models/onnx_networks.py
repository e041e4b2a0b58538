"""Models run by onnxruntime."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from research.models.hub import explained

_CHARACTERS_PER_TOKEN = 12
"""A generous bound, so that a huge text is not tokenised only to be cut."""


class _Session:
    labels: Sequence[str] = ()

    def __init__(self, folder: Path, graph: str, longest: int) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Idle threads that spin would take the cores from Neo4j and from the next model.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with explained("A model's files are damaged", f"delete {folder} and try again"):
            self._tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
            self._session = onnxruntime.InferenceSession(folder / graph, options, ["CPUExecutionProvider"])
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(longest)
        self._characters = longest * _CHARACTERS_PER_TOKEN

    def _encoded(self, inputs: Sequence[tuple[str, ...]]) -> Iterator[Encoding]:
        for texts in inputs:
            yield self._tokenizer.encode(
                *(text[: self._characters].encode(errors="replace").decode() for text in texts)
            )


class OnnxEmbedder(_Session):
    """A mean-pooled sentence embedder."""

    def run(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.float32]:
        # The graph scales its 8-bit numbers to the whole batch, so in company a text would get another vector.
        vectors = np.empty((len(inputs), self._session.get_outputs()[0].shape[-1]), np.float32)
        for n, encoding in enumerate(self._encoded(inputs)):
            ids = np.array([encoding.ids], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[n] = self._session.run(None, feed)[0][0].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
