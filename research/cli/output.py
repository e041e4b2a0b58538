"""Writing to the terminal. Text from a source is never markup, and its control characters never get through."""

import dataclasses
import json
import re
import sys
from pathlib import Path
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def write(text: str) -> None:
    if text:
        sys.stdout.write(harmless(text) + "\n")


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def as_json(data: Any) -> str:
    """One line of ASCII, which every console can carry."""
    return json.dumps(data, default=_plain).replace("\x7f", "\\u007f")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value) if isinstance(value, Path) else value.model_dump(mode="json")
