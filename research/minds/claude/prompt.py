"""Prompts, which are versioned files in `prompts/`, and the reading of replies against their schemas."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from research.minds.claude.messages import Json, Tier

_EMPTY: dict[str, Any] = {"string": "", "array": [], "boolean": False, "number": 0.0, "integer": 0}
_MOST_STARTS = 200


@dataclass(frozen=True)
class Prompt:
    task: str
    version: int
    tier: Tier
    effort: str
    max_tokens: int
    """For the reply and the thinking before it."""
    max_bytes: int
    """Of material in one request, however large the window."""
    system: str
    schema: Json
    """As the file has it: `required` names only what a reply is useless without."""

    def parse(self, text: str) -> Json:
        """The first JSON value in the text that fits the schema. A ValueError says why there is none."""
        problem = None
        for value in _json_values(text):
            if isinstance(value, list) and len(self.schema["required"]) == 1 and problem is None:
                value = {self.schema["required"][0]: value}
            try:
                return dict(_conform(value, self.schema, "reply"))
            except ValueError as error:
                problem = problem or str(error)
        raise ValueError(problem or ("it held no whole JSON object" if text.strip() else "it was empty"))


@cache
def load(task: str) -> Prompt:
    spec = _file(task)
    # Local servers ignore the request's output schema, so the prompt gives it too.
    schema = json.dumps(strict(spec["schema"]), ensure_ascii=False, separators=(",", ":"))
    parts = (f"Task: {task}", spec.pop("instructions"), _file("common")["instructions"], schema)
    return Prompt(task=task, system="\n\n".join(part.strip() for part in parts), **spec)


def strict(schema: Json) -> Json:
    """The schema as the API wants it: every object closed, and every field required."""
    if schema["type"] == "array":
        return {**schema, "items": strict(schema["items"])}
    if schema["type"] == "object":
        properties = {name: strict(part) for name, part in schema["properties"].items()}
        return {**schema, "properties": properties, "required": list(properties), "additionalProperties": False}
    return schema


def _file(name: str) -> Json:
    return dict(yaml.safe_load((files(__package__) / "prompts" / f"{name}.yaml").read_text(encoding="utf-8")))


def _json_values(text: str) -> Iterator[object]:
    """The objects and arrays in a reply that may also hold thinking, chatter and code fences."""
    if not text.lstrip().startswith(("{", "[")):
        text = text.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    opening = re.compile(r"\{|\[\s*\{")
    at = 0
    for _ in range(_MOST_STARTS):
        if not (start := opening.search(text, at)):
            return
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            at = max(error.pos, start.start() + 1)
        except (RecursionError, ValueError):
            return
        else:
            yield value


def _conform(value: object, schema: Json, where: str) -> Any:
    """The value in the schema's shape. Fields that it does not name are left out, and optional ones filled in."""
    kind = schema["type"]
    if kind == "object" and isinstance(value, dict):
        return {name: _field(value.get(name), name, schema, where) for name in schema["properties"]}
    if kind == "array" and isinstance(value, list):
        return [_conform(item, schema["items"], f"{where}[{n}]") for n, item in enumerate(value)]
    if isinstance(value, str | int | float):
        word = str(value).strip().lower()
        if "enum" in schema:
            if word not in schema["enum"]:
                raise ValueError(f"{where} must be one of {', '.join(schema['enum'])}")
            return word
        if kind == "string":
            return str(value)
        if kind == "boolean" and word in ("true", "false"):
            return word == "true"
        if kind in ("number", "integer") and re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", word) and math.isfinite(float(word)):
            return float(word) if kind == "number" else round(float(word))
    raise ValueError(f"{where} must be of type {kind}")


def _field(value: object, name: str, owner: Json, where: str) -> Any:
    schema = owner["properties"][name]
    if value is not None:
        return _conform(value, schema, f"{where}.{name}")
    if name in owner["required"]:
        raise ValueError(f"{where}.{name} is missing")
    return _conform(schema["enum"][0] if "enum" in schema else _EMPTY[schema["type"]], schema, where)
