"""The entries of a bibliography as documents, whose text is their abstract."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from kg.errors import DocumentError
from kg.records import Document
from research.documents.metadata import build_document, input_hash, work_ids
from research.documents.outline import Block, Outline


@dataclass(frozen=True, slots=True)
class Reference:
    key: str
    source: str
    """The entry as it was written."""
    title: str
    authors: tuple[str, ...]
    published: str | None
    venue: str
    abstract: Sequence[str]
    doi: str
    url: str
    eprint: str = ""


def reference_document(entry: Reference, uri: str, taken: set[str]) -> Document | DocumentError:
    """`taken` gathers the addresses in use: chapters of one book may share one, and are no versions of one source."""
    dois = [f"https://doi.org/{name[4:]}" for name in work_ids(entry.doi) if name.startswith("doi:")]
    addresses = [*dois, *[entry.url] * bool(re.fullmatch(r"https?://\S+", entry.url)), f"{uri}#{quote(entry.key)}"]
    address = next(
        (name for name in addresses if name not in taken), f"{addresses[-1]}-{input_hash(entry.source.encode())[:6]}"
    )
    taken.add(address)
    citation = ". ".join(filter(None, [", ".join(entry.authors), entry.title, entry.venue, entry.published]))
    blocks = [Block("prose", part) for part in entry.abstract if part] or [
        Block("references", citation or entry.key or entry.doi)
    ]
    names = (entry.doi, entry.url, *re.findall(r"arXiv:\S+", entry.venue)[:1], entry.eprint)
    try:
        document = build_document(Outline(blocks, entry.title, entry.authors, entry.published, names), address)
    except DocumentError as error:
        return error
    return replace(document, input_hash=input_hash(f"{entry.source}{entry.published}".encode()))
