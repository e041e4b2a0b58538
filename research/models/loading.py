"""Getting a model: its download from the Hugging Face hub, its conversion, and which runtime runs it.

The defaults avoid torch, whose import alone takes seconds and half a gigabyte. Once their files are here, neither the
network nor the hub's client is touched.
"""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from kg.errors import ModelError
from research.models import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, DEFAULT_RERANKER, READER

if TYPE_CHECKING:
    from research.models.onnx_networks import OnnxReader

Matrix = NDArray[np.float32]

_EMBEDDER_COPY = "Xenova/all-MiniLM-L6-v2"
_EMBEDDER_GRAPH = "onnx/model_quantized.onnx"
_EMBEDDER_TOKENS = 256
_CONVERTED_GRAPH = "graph-1.onnx"
"""Numbered, so that a release that converts differently does not use an old graph."""
_COMPANIONS = ("config.json", "tokenizer.json")
_WEIGHTS = "model.safetensors"
_PAIR_TOKENS = 512

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_LIBRARIES = ("huggingface_hub", "transformers", "sentence_transformers", "torch")
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
}
"""Of the default models. Thresholds and stored vectors hold only for these weights."""


class Model(Protocol):
    labels: Sequence[str]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> Matrix:
        """One row for each input: a unit vector for a text, or logits for a pair of texts."""


def embedder(name: str, folder: Path, say: Callable[[str], None]) -> Model:
    if name == DEFAULT_EMBEDDER:
        from research.models.onnx_networks import OnnxEmbedder

        files = fetch(_EMBEDDER_COPY, (_EMBEDDER_GRAPH, "tokenizer.json"), folder, say)
        return OnnxEmbedder(files, _EMBEDDER_GRAPH, _EMBEDDER_TOKENS)
    _require_torch(name)
    from research.models.torch_networks import TorchEmbedder

    say(f"Loading {name}")
    return TorchEmbedder(name)


def cross_encoder(name: str, folder: Path, say: Callable[[str], None]) -> Model:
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


def download_defaults(cache: Path) -> None:
    """Get the three larger default models at once. One that fails is tried again when it is needed."""
    folder = cache / "models"
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        for name in (DEFAULT_ENTAILER, READER, DEFAULT_RERANKER):
            pool.submit(_converted, name, folder, lambda _: None)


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


def home(name: str, folder: Path) -> Path:
    """Where a model's files are kept."""
    return folder / name.replace("/", "--")


def fetch(name: str, files: Sequence[str], folder: Path, say: Callable[[str], None]) -> Path:
    """The folder that holds these files of a model. The client renames a file into place only when it is whole."""
    target = home(name, folder)
    if missing := [file for file in files if not (target / file).is_file()]:
        from huggingface_hub import hf_hub_download

        say(f"Downloading {name} (once)")
        with quietly(f"Could not download {name}", f"check the connection and the room in {folder}, then try again"):
            for file in missing:
                hf_hub_download(name, file, revision=REVISIONS.get(name), local_dir=target)
    return target


@contextmanager
def quietly(failure: str, mend: str) -> Iterator[None]:
    """Run the hub's libraries with no bars, logs or warnings, and turn any failure into one line."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    for library in _LIBRARIES:
        logging.getLogger(library).setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"), explained(failure, mend):
        disable_progress_bars()
        yield


@contextmanager
def explained(failure: str, mend: str) -> Iterator[None]:
    """The libraries share no exception class, and some raise a bare `Exception`."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0].split(". ")[0][:160].rstrip(".") or type(error).__name__
        raise ModelError(f"{failure} ({cause}): {mend}.") from error
