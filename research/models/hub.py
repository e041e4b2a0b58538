"""Model files from the Hugging Face hub. Once they are here, neither the network nor the hub's client is touched."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kg.errors import ModelError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_LIBRARIES = ("huggingface_hub", "transformers", "sentence_transformers", "torch")
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
}
"""Of the default models. Thresholds and stored vectors hold only for these weights."""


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
