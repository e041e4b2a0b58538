"""Which runtime runs a model. The defaults avoid torch, whose import alone takes seconds and half a gigabyte."""

import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from kg.errors import ModelError
from research.models import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, DEFAULT_RERANKER, READER
from research.models.hub import explained, fetch, home

if TYPE_CHECKING:
    from research.models.onnx_networks import OnnxReader

Scores = NDArray[np.float32]

_EMBEDDER_COPY = "Xenova/all-MiniLM-L6-v2"
_EMBEDDER_GRAPH = "onnx/model_quantized.onnx"
_EMBEDDER_TOKENS = 256
_CONVERTED_GRAPH = "graph-1.onnx"
"""Numbered, so that a release that converts differently does not use an old graph."""
_COMPANIONS = ("config.json", "tokenizer.json")
_WEIGHTS = "model.safetensors"
_PAIR_TOKENS = 512


class Network(Protocol):
    labels: Sequence[str]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> Scores:
        """One row for each input: a unit vector for a text, or logits for a pair of texts."""


def embedder(name: str, folder: Path, say: Callable[[str], None]) -> Network:
    if name == DEFAULT_EMBEDDER:
        from research.models.onnx_networks import OnnxEmbedder

        files = fetch(_EMBEDDER_COPY, (_EMBEDDER_GRAPH, "tokenizer.json"), folder, say)
        return OnnxEmbedder(files, _EMBEDDER_GRAPH, _EMBEDDER_TOKENS)
    _require_torch(name)
    from research.models.torch_networks import TorchEmbedder

    say(f"Loading {name}")
    return TorchEmbedder(name)


def cross_encoder(name: str, folder: Path, say: Callable[[str], None]) -> Network:
    if name in (DEFAULT_RERANKER, DEFAULT_ENTAILER):
        from research.models.onnx_networks import OnnxCrossEncoder

        return OnnxCrossEncoder(_converted(name, folder, say), _CONVERTED_GRAPH, _PAIR_TOKENS)
    _require_torch(name)
    from research.models.torch_networks import TorchCrossEncoder

    say(f"Loading {name}")
    return TorchCrossEncoder(name)


def reader(folder: Path, say: Callable[[str], None]) -> "OnnxReader":
    from research.models.onnx_networks import OnnxReader

    return OnnxReader(_converted(READER, folder, say), _CONVERTED_GRAPH, _PAIR_TOKENS)


def _converted(name: str, folder: Path, say: Callable[[str], None]) -> Path:
    if not (home(name, folder) / _CONVERTED_GRAPH).is_file():
        _prepare(name, folder, say)
    return fetch(name, _COMPANIONS, folder, say)


def _prepare(name: str, folder: Path, say: Callable[[str], None]) -> None:
    from filelock import FileLock

    from research.models.conversion import convert

    files = home(name, folder)
    mend = f"delete {files}, check that it can be written and that the disk has room, and try again"
    with explained(f"Could not prepare {name}", mend), FileLock(folder / f"{files.name}.lock"):
        if (files / _CONVERTED_GRAPH).is_file():
            return
        fetch(name, (*_COMPANIONS, _WEIGHTS), folder, say)
        convert(files / "config.json", files / _WEIGHTS, files / _CONVERTED_GRAPH)
        (files / _WEIGHTS).unlink()


def _require_torch(name: str) -> None:
    if not find_spec("sentence_transformers"):
        raise ModelError(
            f"{name} needs sentence-transformers, which is not installed. Use the default models, or run "
            f'`{sys.executable} -m pip install "sentence-transformers>=6.3,<7"`. That brings PyTorch, which takes '
            "about 6 GB on Linux and has no release for Intel Macs."
        )
