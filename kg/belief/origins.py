"""Origins: which sources are one voice, such as a preprint and its paper, or the reprints of a press release."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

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
