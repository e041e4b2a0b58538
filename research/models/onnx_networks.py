"""Models run by onnxruntime.

Each input runs alone, on one core, with as many side by side as there are cores. So nothing is padded, no thread
waits for another on a busy machine, and a result never depends on its company, as it does in an 8-bit batch.
"""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from research.models.loading import explained
from research.models.spans import AnswerLogits

_CHARACTERS_PER_TOKEN = 12
"""A generous bound, so that a huge text is not tokenised only to be cut."""
_MOST_WORKERS = 8
_Result = TypeVar("_Result")


class _Session:
    labels: Sequence[str] = ()

    def __init__(self, folder: Path, graph: str, longest: int) -> None:
        # Unless told so before it loads, onnxruntime keeps a device id and reports each use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for every length of input.
        with _whole(folder):
            self._tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
            self._session = onnxruntime.InferenceSession(folder / graph, options, ["CPUExecutionProvider"])
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(longest)
        self._characters = longest * _CHARACTERS_PER_TOKEN

    def _each(self, inputs: Sequence[tuple[str, ...]], run: Callable[[Encoding], _Result]) -> list[_Result]:
        def one(texts: tuple[str, ...]) -> _Result:
            first, *rest = (text[: self._characters].encode(errors="replace").decode() for text in texts)
            return run(self._tokenizer.encode(first, rest[0] if rest else None))

        distinct = list(dict.fromkeys(inputs))
        with ThreadPoolExecutor(min(_cores(), _MOST_WORKERS)) as pool:
            rows = dict(zip(distinct, pool.map(one, distinct), strict=True))
        return [rows[texts] for texts in inputs]


class OnnxEmbedder(_Session):
    """A mean-pooled sentence embedder."""

    def run(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.float32]:
        vectors = np.array(self._each(inputs, self._vector), np.float32)
        return vectors.reshape(len(inputs), self._session.get_outputs()[0].shape[-1])

    def _vector(self, encoding: Encoding) -> NDArray[np.float32]:
        ids = np.array([encoding.ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


class OnnxCrossEncoder(_Session):
    """A classifier of pairs, as `research.models.conversion` wrote it."""

    def __init__(self, folder: Path, graph: str, longest: int) -> None:
        super().__init__(folder, graph, longest)
        with _whole(folder):
            names = json.loads((folder / "config.json").read_text(encoding="utf-8"))["id2label"]
        self.labels = [names[str(n)] for n in range(len(names))]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.float32]:
        return np.array(self._each(inputs, self._logits), np.float32)

    def _logits(self, encoding: Encoding) -> NDArray[np.float32]:
        feed = {"ids": np.array(encoding.ids, np.int64), "types": np.array(encoding.type_ids, np.int64)}
        return np.asarray(self._session.run(None, feed)[0][0], np.float32)


class OnnxReader(_Session):
    """An extractive reader, as `research.models.conversion` wrote it."""

    def run(self, inputs: Sequence[tuple[str, str]]) -> list[AnswerLogits]:
        return self._each(inputs, self._tokens)

    def _tokens(self, encoding: Encoding) -> AnswerLogits:
        feed = {"ids": np.array(encoding.ids, np.int64), "types": np.zeros(len(encoding.ids), np.int64)}
        logits = self._session.run(None, feed)[0]
        return AnswerLogits.of(logits, encoding.offsets, encoding.sequence_ids)


def _whole(folder: Path) -> AbstractContextManager[None]:
    return explained("A model's files are damaged", f"delete {folder} and try again")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
