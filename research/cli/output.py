"""Writing to the terminal. Text from a source is never markup, and its control characters never get through."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

from research.presentation import harmless


def write(text: str) -> None:
    if text:
        sys.stdout.write(harmless(text) + "\n")


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def as_json(data: Any) -> str:
    """One line of ASCII, which every console can carry."""
    return json.dumps(data, default=_plain).replace("\x7f", "\\u007f")


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value) if isinstance(value, Path) else value.model_dump(mode="json")
