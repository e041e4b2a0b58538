"""How far a source is trusted, and what that makes of a fact's confidence."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from kg.records import Tag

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
    """From the trust of each origin. It takes the best one, two or three, so a weak witness never lowers it."""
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
