"""How far a fact is trusted: the rating of each source, and how many independent origins those sources are."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from kg.belief.beliefs import History, Quote, partition
from kg.records import Tag
from kg.text.words import words

TRUSTED = 0.7
_FAR_LESS = 0.6
_BY_ORIGINS = (0.6, 0.8, 0.95)

DEFAULT_TRUST: dict[str, float] = {
    domain: trust
    for trust, domains in {
        0.98: "nature.com science.org",
        0.95: "arxiv.org ieee.org acm.org aclanthology.org cell.com nejm.org thelancet.com bmj.com pnas.org "
        "jamanetwork.com jmlr.org neurips.cc mlr.press aps.org",
        0.9: "gov int mil gov.uk gov.au go.kr go.jp gov.cn gc.ca gouv.fr europa.eu doi.org springer.com wiley.com "
        "sciencedirect.com oup.com cambridge.org plos.org python.org w3.org ietf.org rfc-editor.org iso.org",
        0.85: "edu ac.uk ac.kr ac.jp edu.cn edu.au semanticscholar.org openalex.org openreview.net reuters.com "
        "apnews.com developer.mozilla.org",
        0.8: "file: experiment: biorxiv.org medrxiv.org bbc.com bbc.co.uk nytimes.com ft.com economist.com "
        "theguardian.com",
        0.75: "wikipedia.org",
        0.7: "github.com",
        0.6: "stackoverflow.com stackexchange.com",
        0.5: "medium.com substack.com",
        0.3: "unknown",
    }.items()
    for domain in domains.split()
}
"""By domain; the longest match wins. `file:` is the user's own files, and `unknown` is everything else."""

COPIED_WORDS = 20
"""Two sources do not write this many words alike by chance."""

SHORT_TEXT = "line:"
"""Starts the origin key of a document with fewer words than that."""


def trust_of(uri: str, table: Mapping[str, float]) -> float:
    if uri.startswith(("file:", "experiment:")):
        return table[uri[: uri.index(":") + 1]]
    try:
        labels = (urlsplit(uri).hostname or "").split(".")
    except ValueError:
        labels = []
    domains = (".".join(labels[n:]) for n in range(len(labels)))
    return next((table[domain] for domain in domains if domain in table), table["unknown"])


def far_less_trusted(trust: float, than: float) -> bool:
    return trust < _FAR_LESS * than - 1e-9


def confidence(origins: Sequence[float]) -> float:
    """A fact's confidence, from the trust of each of its origins.

    It takes the best one, two or three, so a weak origin never lowers it.
    """
    best = sorted(origins, reverse=True)
    by_count = (base * sum(best[:n]) / n for n, base in enumerate(_BY_ORIGINS[: len(best)], 1))
    return round(max(by_count, default=0.0), 3)


def tag(origins: Sequence[float], *, hedged: bool) -> Tag:
    trusted = sum(trust >= TRUSTED for trust in origins)
    if hedged:
        return "likely" if trusted else "uncertain"
    if trusted:
        return "verified" if trusted > 1 else "high"
    return "likely" if len(origins) > 1 or max(origins, default=0) >= 0.5 else "uncertain"


def origins(
    uris: Iterable[str], quotes: Sequence[Quote], sources: Mapping[str, History], *, certain: bool = False
) -> list[set[str]]:
    """Group sources into independent origins. Two with the same short text are one origin, unless `certain` is set."""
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
    """Works out `origins` for many facts, at a cost that does not grow with the number of versions."""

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
