"""One spelling for each address and each scholarly work."""

import re
from base64 import b64encode
from urllib.parse import unquote

import httpx

from kg.text.words import DOI, is_web
from research.sources.errors import FinalError

_TRACKING = re.compile(
    r"utm_\w+|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|twclid|igshid|srsltid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl|ref_src",
    re.IGNORECASE,
)
_SECRET = re.compile(r"api[-_]?key|(?:access|auth|private)[-_]?token|token|password|client_secret", re.IGNORECASE)
_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z][a-z-]*(?:\.[A-Za-z]{2})?/\d{7})(v\d+)?"
_ARXIV_PATH = re.compile(rf"/(abs|pdf)/{_ARXIV_ID}(?:\.pdf)?/?")
_ARXIV_DOI = re.compile(rf"10\.48550/arxiv\.{_ARXIV_ID}")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|[\da-f.]*:[\da-f:.]+")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def web_url(text: str) -> httpx.URL:
    """Parse an http or https URL. Every check and every request uses this one parser, so they cannot disagree."""
    try:
        url = httpx.URL(text.strip())
        if url.scheme in _DEFAULT_PORTS and url.host and _HOST.fullmatch(host_of(url)) and 0 < port_of(url) < 65536:
            return url.copy_with(fragment=None)
        cause = "it must start with http:// or https:// and name a host"
    except (httpx.InvalidURL, UnicodeError):
        cause = "mend its spelling"
    raise FinalError(f"{without_secrets(text)[:200]!r} is not a web address: {cause}.")


def without_secrets(address: str) -> str:
    """An address as it may be shown or stored: with no login, and no parameter that holds a key."""
    path, _, query = re.sub(r"(?<=//)[^/]*@", "", address, count=1).partition("?")
    kept = "&".join(pair for pair in query.split("&") if not _SECRET.fullmatch(pair.partition("=")[0]))
    return f"{path}?{kept}" if kept else path


def host_of(url: httpx.URL) -> str:
    return url.raw_host.decode("ascii").lower().rstrip(".")


def port_of(url: httpx.URL) -> int:
    return _DEFAULT_PORTS[url.scheme] if url.port is None else url.port


def basic_credentials(url: httpx.URL) -> str:
    return "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()


def same_site(first: httpx.URL, then: httpx.URL) -> bool:
    """Whether what was granted to the first URL holds for the second: one origin, or its upgrade to https."""
    ends = [(url.scheme, port_of(url)) for url in (first, then)]
    return host_of(first) == host_of(then) and (ends[0] == ends[1] or ends == [("http", 80), ("https", 443)])


def within(url: httpx.URL, domains: tuple[str, ...]) -> bool:
    return any(f".{host_of(url)}".endswith(f".{domain}") for domain in domains)


def canonical(uri: str) -> str:
    """The URI without credentials, tracking parameters, a fragment or an arXiv version."""
    if not is_web(uri):
        return uri.strip()
    url = web_url(uri)
    if paper := arxiv_paper(url):
        return f"https://arxiv.org/{paper[0]}/{paper[1]}"
    path, _, query = url.raw_path.decode("ascii").partition("?")
    query = without_secrets(f"?{query}")[1:]
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0]))
    host = f"[{host_of(url)}]" if ":" in url.host else host_of(url)
    port = "" if port_of(url) == _DEFAULT_PORTS[url.scheme] else f":{url.port}"
    return f"{url.scheme}://{host}{port}{path}{'?' if kept else ''}{kept}"


def arxiv_paper(url: httpx.URL) -> tuple[str, str, str] | None:
    """The form ("abs" or "pdf"), id and version ("v2", or "" for the latest) of the arXiv paper at this URL."""
    if within(url, ("arxiv.org",)) and (match := _ARXIV_PATH.fullmatch(url.path)):
        return match[1], match[2], match[3] or ""
    if within(url, ("doi.org",)) and (match := _ARXIV_DOI.fullmatch(url.path[1:].lower())):
        return "abs", match[1], match[2] or ""
    return None


def work_ids(*, doi: str | None = None, arxiv: str | None = None) -> tuple[str, ...]:
    """The ids of one work, from whatever spelling a service uses. arXiv's own DOIs count as arXiv ids."""
    found = []
    if arxiv and (match := re.fullmatch(_ARXIV_ID, arxiv.strip())):
        found.append(f"arxiv:{match[1]}")
    if doi and (match := DOI.search(unquote(doi).lower())):
        own = _ARXIV_DOI.fullmatch(match[1])
        found.append(f"arxiv:{own[1]}" if own else f"doi:{match[1]}")
    return tuple(dict.fromkeys(found))


def ids_of(scheme: str, ids: tuple[str, ...] | list[str]) -> list[str]:
    """The bare ids of one scheme, "doi" or "arxiv"."""
    return [work.partition(":")[2] for work in dict.fromkeys(ids) if work.startswith(f"{scheme}:")]
