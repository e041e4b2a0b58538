"""Gives each passage the hyperlinks of its text, so that a report can lead to the form or the page that it names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urldefrag, urljoin

from kg.records import Hyperlink, Passage
from kg.text.words import is_web, link_target
from research.documents.charsets import one_line
from research.documents.outline import TextBlock

_MOST_LINKS = 12
"""Of a passage."""
_MOST_IN_BLOCK = 500
_LONGEST_WORDS, _LONGEST_ADDRESS = 120, 500


def with_links(passages: Sequence[Passage], blocks: Sequence[TextBlock], uri: str) -> tuple[Passage, ...]:
    """A paragraph, an item or a row is a line of its passage, and is known by that. One that was cut has no links."""
    by_line: defaultdict[str, list[Hyperlink]] = defaultdict(list)
    for block in blocks:
        links = _unambiguous([link for one in block.links[:_MOST_IN_BLOCK] if (link := _resolved(one, uri))])
        for line in map(one_line, block.text.split("\n") if links else ()):
            by_line[line] += (link for link in links if link.words in line)
    if not by_line:
        return tuple(passages)
    found = ([link for line in passage.text.split("\n") for link in by_line.get(line, ())] for passage in passages)
    return tuple(
        replace(one, links=_unambiguous(links)[:_MOST_LINKS]) for one, links in zip(passages, found, strict=True)
    )


def _resolved(link: Hyperlink, uri: str) -> Hyperlink | None:
    """None unless it has words, and leads to another page of the web."""
    words = one_line(link.words)
    with suppress(ValueError):
        address = link_target(urljoin(uri, link.address.strip()))
        is_brief = len(words) <= _LONGEST_WORDS and len(address) <= _LONGEST_ADDRESS
        if is_brief and re.search(r"\w", words) and is_web(address) and urldefrag(address).url != urldefrag(uri).url:
            return Hyperlink(words, address)
    return None


def _unambiguous(links: Sequence[Hyperlink]) -> tuple[Hyperlink, ...]:
    """Without the words that lead to several places, as "here" may."""
    addresses: defaultdict[str, set[str]] = defaultdict(set)
    for words, address in links:
        addresses[words].add(address)
    return tuple(link for link in dict.fromkeys(links) if len(addresses[link.words]) == 1)
