"""Which runtime runs a model. The defaults avoid torch, whose import alone takes seconds and half a gigabyte."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from research.models import DEFAULT_EMBEDDER
from research.models.hub import fetch

Scores = NDArray[np.float32]

_EMBEDDER_COPY = "Xenova/all-MiniLM-L6-v2"
_EMBEDDER_TOKENS = 256


class Network(Protocol):
    labels: Sequence[str]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> Scores:
        """One row for each input: a unit vector for a text, or logits for a pair of texts."""


def embedder(name: str, folder: Path, say: Callable[[str], None]) -> Network:
    if name == DEFAULT_EMBEDDER:
        from research.models.onnx_networks import OnnxEmbedder

        files = fetch(_EMBEDDER_COPY, ("onnx/model_quantized.onnx", "tokenizer.json"), folder, say)
        return OnnxEmbedder(files, "onnx/model_quantized.onnx", _EMBEDDER_TOKENS)
    from research.models.torch_networks import TorchEmbedder

    say(f"Loading {name}")
    return TorchEmbedder(name)


def cross_encoder(name: str, folder: Path, say: Callable[[str], None]) -> Network:
    from research.models.torch_networks import TorchCrossEncoder

    say(f"Loading {name}")
    return TorchCrossEncoder(name)
