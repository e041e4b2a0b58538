"""Origins: which sources are one voice, such as a preprint and its paper, or the reprints of a press release."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from kg.belief.evidence import History, Quote, partition
from kg.text.names import words

COPIED_WORDS = 20
"""Two sources do not write this many words alike by chance."""

SHORT_TEXT = "line:"
"""Starts the origin key of a document with fewer words than that."""


def origins(
    uris: Iterable[str], quotes: Sequence[Quote], sources: Mapping[str, History], *, certain: bool = False
) -> list[set[str]]:
    """These sources, grouped. Two with the same short text are one origin, but not a `certain` one."""
    keys = {
        uri: [
            key
            for version in sources[uri].versions
            for key in version.origin_keys
            if not (certain and key.startswith(SHORT_TEXT))
        ]
        for uri in uris
    }
    if len(keys) > 1:
        for quote in quotes:
            if quote.uri in keys:
                keys[quote.uri] += _wordings(quote)
    return partition(keys.items())


def _wordings(quote: Quote) -> Iterator[str]:
    """The quote, lengthened forwards and lengthened backwards until it is too long to recur by chance."""
    said = words(quote.text)
    length = max(len(said), COPIED_WORDS)
    for wording in ((said + words(quote.after))[:length], (words(quote.before) + said)[-length:]):
        if len(wording) == length:
            yield " ".join(wording)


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
