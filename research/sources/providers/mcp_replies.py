"""Reads the replies of MCP tools, which follow no standard shape."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from kg.text.names import digest
from research.sources.hits import date_of
from research.sources.protocol import Hit
from research.sources.uris import work_ids

_ADDRESS_KEYS = ("url", "uri", "link", "href")
_TEXT_KEYS = ("raw_content", "text", "markdown", "content", "abstract")
_DATE_KEYS = ("published", "published_date", "publisheddate", "date")
_LABELLED = re.compile(r"^(title|url|description|snippet|content|text|published|date):[ \t]*", re.IGNORECASE | re.M)
_URL = re.compile(r"https?://[^\s<>\"\]]+")
_SHORTEST_PASSAGE = 20
"""Fewer words than this, with no address, are taken for a remark such as "No results"."""


def hits_in(source: str, structured: object, texts: list[str]) -> list[Hit]:
    """The hits in a search tool's structured result or, failing that, in its blocks of text."""
    records = list(_records(structured)) or [record for text in texts for record in _records_in_text(text)]
    unnamed = f"mcp://{quote(source, safe='')}/"
    return [_hit(_first(r, _ADDRESS_KEYS) or unnamed + digest(_first(r, _TEXT_KEYS)), r) for r in records]


def page_in(uri: str, structured: object, texts: list[str]) -> Hit:
    """The page in a fetch tool's reply: the first object that has a text, or else all that the tool wrote."""
    whole = "\n\n".join(texts)
    records = (record for data in (structured, _json(whole)) for record in _records(data))
    return _hit(uri, next((record for record in records if _first(record, _TEXT_KEYS)), {"text": whole}))


def _hit(uri: str, record: Mapping[str, object]) -> Hit:
    authors = record.get("authors")
    return Hit(
        uri=uri,
        title=_first(record, ("title", "name")) or None,
        published=date_of(_first(record, _DATE_KEYS)),
        authors=tuple(name for name in authors if isinstance(name, str)) if isinstance(authors, list) else (),
        text=_first(record, _TEXT_KEYS),
        work_ids=work_ids(doi=_first(record, ("doi",))),
        snippet=_first(record, ("snippet", "description", "summary", "body")),
    )


def _first(record: Mapping[str, object], keys: tuple[str, ...]) -> str:
    return next((value.strip() for key in keys if isinstance(value := record.get(key), str) and value.strip()), "")


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _records(data: object, depth: int = 6) -> Iterator[Mapping[str, object]]:
    """The objects that have an address or a text, however the tool wraps them."""
    if isinstance(data, dict):
        record = {key.lower(): value for key, value in data.items()}
        if _first(record, _ADDRESS_KEYS + _TEXT_KEYS):
            yield record
            return
        data = list(data.values())
    if isinstance(data, list) and depth:
        for item in data:
            yield from _records(item, depth - 1)


def _records_in_text(text: str) -> list[Mapping[str, object]]:
    """JSON; or runs of `Title:` and `URL:` lines; or a list of links; or else one passage."""
    if isinstance(data := _json(text), dict | list):
        return list(_records(data))
    labelled: list[dict[str, object]] = [{}]
    parts = _LABELLED.split(text)
    for label, value in zip(map(str.lower, parts[1::2]), parts[2::2], strict=True):
        if label in labelled[-1]:
            labelled.append({})
        labelled[-1][label] = value if label in _TEXT_KEYS else value.partition("\n")[0]
    if any("url" in record for record in labelled):
        return [record for record in labelled if "url" in record]
    links = [_trimmed(link) for link in _URL.findall(text)]
    if len(text.split()) >= _SHORTEST_PASSAGE * (1 + 2 * len(links)):
        return [{"text": text}]
    return [{"url": link} for link in links]


def _trimmed(link: str) -> str:
    """A link without the punctuation of the sentence or the Markdown around it."""
    link = link.rstrip(".,;:")
    while link.endswith(")") and link.count(")") > link.count("("):
        link = link[:-1]
    return link
