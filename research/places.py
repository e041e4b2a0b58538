"""Showing a source whose file has moved under the URI of its present place. The graph keeps the one that it had."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

from kg.store import presence
from kg.text.dates import parse_moment, stamp

Method = TypeVar("Method", bound=Callable[..., Any])


def located(method: Method) -> Method:
    """For a method of the Python API: every `uri` in its result is where that file is, or was at `known_at`."""

    @functools.wraps(method)
    def locate(self: Any, *arguments: Any, **options: Any) -> Any:
        result = method(self, *arguments, **options)
        uris = {uri for uri in _uris(result) if uri.startswith("file:")}
        known_at = options.get("known_at") and stamp(parse_moment(str(options["known_at"])))
        moved = presence.places(self._graph, uris, known_at) if uris else {}
        return _relocated(result, moved) if moved else result

    return cast(Method, locate)


def _parts(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}


def _uris(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for one in value:
            yield from _uris(one)
    elif dataclasses.is_dataclass(value):
        if isinstance(uri := getattr(value, "uri", None), str):
            yield uri
        else:
            yield from _uris([part for part in _parts(value).values() if not isinstance(part, str | None)])


def _relocated(value: Any, moved: Mapping[str, str]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_relocated(one, moved) for one in value)
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return value
    parts = _parts(value)
    if "uri" in parts:
        return dataclasses.replace(value, uri=moved.get(parts["uri"], parts["uri"]))
    return dataclasses.replace(value, **{name: _relocated(part, moved) for name, part in parts.items()})
