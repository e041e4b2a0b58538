"""A report names the user's files without saying where they are, since it may be shared."""

import html
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from urllib.parse import unquote

from kg.graph import Graph
from kg.store import presence
from kg.trail import Report
from research.report.markdown import escaped

_URI = r"file:///(?:[\w.~/%:-]|\\[_%~]|\{\\textasciitilde\})*[\w%~-](?:\\?#\d+\b)?"
"""A file's URI up to any fragment, in each of the ways that the formats escape it."""
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "md": escaped,
    "csv": lambda name: re.sub(r'[,"\n]', "-", name),  # Its cell may have no quotation marks.
    "html": html.escape,
    "json": lambda name: json.dumps(name)[1:-1],
    "bibtex": lambda name: re.sub(r"[&%$#_]", r"\\\g<0>", re.sub(r"[\\{}~^]", "-", name)),
}


def without_folders(report: Report) -> Report:
    """Where it tells what was searched and what failed, each file or folder that was given goes by its name."""
    roots = sorted(_roots(report), key=len, reverse=True)

    def shortened(text: str) -> str:
        for root in roots:
            text = text.replace(root, Path(root).name or root)
        return text

    parts = {part: tuple(map(shortened, getattr(report, part))) for part in ("searched", "failures")}
    return report.model_copy(update=parts)


def shown(text: str, format: str, graph: Graph, report: Report, *, full: bool) -> str:
    """The rendered text, with each file under its present name: its whole URI, or the end of its path."""
    if not (found := {_plain(uri) for uri in re.findall(_URI, text)}):
        return text
    filed = presence.filed(graph)
    known = {one.uri.partition("#")[0]: one.place for one in filed} | {one.uri: one.place for one in filed}
    places = {uri: known[uri].partition("#")[0] for uri in found & known.keys()}
    names = _names(set(places.values()), _roots(report))

    def renamed(match: re.Match[str]) -> str:
        if (uri := _plain(match["uri"])) not in places:
            return match[0]
        if full:
            return match[0] if places[uri] == uri else match[0].replace(match["uri"], places[uri])
        if match["link"]:
            return ""
        name = _SPELLINGS[format](names[places[uri]])
        return name + _SPELLINGS[format](unquote(match["rest"])) if match["rest"] else name

    pattern = rf"""(?:(?P<link> href=")|(?P<auto><))?(?P<uri>{_URI})(?(link)[^"]*")(?(auto)(?P<rest>[^>]*)>)"""
    return re.sub(pattern, renamed, text)


def _plain(written: str) -> str:
    return written.replace(r"{\textasciitilde}", "~").replace("\\", "")


def _roots(report: Report) -> list[str]:
    return [one for one in report.searched if os.path.isabs(one)]  # noqa: PTH117 (It may be a URL.)


def _names(uris: Collection[str], roots: Sequence[str]) -> dict[str, str]:
    """A file's path inside the folder that was given, or else its name; longer only where two would be alike."""
    parts = {uri: unquote(uri).removeprefix("file:///").split("/") for uri in uris}
    folders = [Path(root).as_uri() + "/" for root in roots]
    lengths = {
        uri: min((uri.removeprefix(one).count("/") + 1 for one in folders if uri.startswith(one)), default=1)
        for uri in uris
    }
    while True:
        names = {uri: "/".join(parts[uri][-lengths[uri] :]) for uri in uris}
        uses = Counter(names.values())
        if not (alike := [uri for uri in uris if uses[names[uri]] > 1 and lengths[uri] < len(parts[uri])]):
            return names
        lengths |= {uri: lengths[uri] + 1 for uri in alike}
