"""The origins among the sources of one case."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from kg.belief.evidence import History, Quote
from kg.belief.origins import SHORT_TEXT, origins


class Voices:
    """`origins`, at a cost for each fact that does not grow with the number of its sources' versions."""

    def __init__(self, sources: Mapping[str, History]) -> None:
        self._sources = sources

    def of(self, uris: Collection[str], quotes: Sequence[Quote], *, certain: bool = False) -> list[set[str]]:
        if len(uris) < 2:
            return [{uri} for uri in uris]
        return origins(uris, quotes, self._abridged, certain=certain)

    @cached_property
    def _abridged(self) -> dict[str, History]:
        """Each source as one version, with one key for each set of sources that it shares a key with."""
        holders: dict[str, set[str]] = {}
        for uri, source in self._sources.items():
            for version in source.versions:
                for key in version.origin_keys:
                    holders.setdefault(key, set()).add(uri)
        shared = {(key.startswith(SHORT_TEXT), frozenset(uris)): key for key, uris in holders.items() if len(uris) > 1}
        keys: dict[str, list[str]] = {uri: [] for uri in self._sources}
        for (_, uris), key in shared.items():
            for uri in uris:
                keys[uri].append(key)
        return {
            uri: replace(source, versions=(replace(source.versions[-1], origin_keys=tuple(keys[uri])),))
            for uri, source in self._sources.items()
            if source.versions
        }
