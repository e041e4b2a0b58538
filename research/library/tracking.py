"""Following files as they are renamed, moved and deleted."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from kg.graph import Graph
from kg.records import READABLE_KINDS, Document
from kg.store import sources
from kg.store.sources import Filed
from kg.text.dates import stamp
from kg.text.words import digest, words
from research.documents import Skipped, own_output
from research.documents.files import printable_path
from research.ui import counted

_ALIKE = 0.5
"""The share of their wording that a missing file and a new one must have in common to be one, as in git."""
_AT_ONCE = 50
_NAMED = 3


class Tracker:
    """One look at some files and folders: `sift` the files, `follow` their documents into the graph, then `finish`."""

    def __init__(self, graph: Graph, paths: Sequence[Path], skipped: list[Skipped], say: Callable[[str], None]) -> None:
        self._graph, self._skipped, self._say = graph, skipped, say
        self._named = {_real(path) for path in paths}
        self._folders = [_real(path) for path in paths if path.is_dir()]
        self._filed = sources.filed(graph, self._folders) if paths and graph.exists() else []
        self._by_place = {one.place: one for one in self._filed}
        self._vacated = {one.uri for one in self._filed if one.place != one.uri}
        self._own: set[str] = set()
        """The paths of the files that knowhen wrote."""
        self._met: dict[str, tuple[str, str]] = {}
        """By URI, the place and the path at which each source was met."""
        self._contents: dict[str, tuple[str, list[str]]] = {}
        self._wordings: dict[str, set[int]] = {}
        self._moved_folders: set[tuple[Path, Path]] = set()
        self._moved = 0

    def uri_of(self, file: Path) -> str:
        """The URI of the source that this file is, as far as its place tells."""
        return self._uri_at(file.resolve().as_uri())

    def sift(self, files: Iterable[Path | Skipped]) -> list[Path | Skipped]:
        """The files that knowhen did not write, as far as their bytes tell."""
        kept = []
        for file in files:
            if isinstance(file, Path) and own_output.is_own_file(file):
                self._own.add(_real(file))
            else:
                kept.append(file)
        return kept

    def follow(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Each document under the URI of the source that it continues."""
        unmatched: list[Document] = []
        documents = self._of_others(documents)
        while some := list(islice(documents, _AT_ONCE)):
            strangers = [one for one in some if _is_file(one) and one.uri not in self._by_place]
            self._load(one for document in strangers for one in self._likely(document))
            ready = []
            for document in some:
                if not _is_file(document):
                    ready.append(self._meet(document, document.uri))
                elif document.uri in self._by_place:
                    ready.append(self._meet(document, self._holder(document)))
                elif same := self._same(document):
                    ready.append(self._take(document, same))
                elif self._missing:
                    unmatched.append(document)  # It must not take a source whose exact copy is still to come.
                else:
                    ready.append(self._meet(document, self._uri_at(document.uri)))
            yield from self._recorded(ready)
        ready = []
        for document in unmatched:
            alike = self._most_alike(document)
            ready.append(self._take(document, alike) if alike else self._meet(document, self._uri_at(document.uri)))
        yield from self._recorded(ready)

    def finish(self, present: Collection[str]) -> bool:
        """Given the URIs that were stored or found unchanged, mark the rest. Returns whether any came or went."""
        known = {one.uri: one for one in self._filed}
        # A new source can be given its place only once it is stored.
        sources.move(self._graph, {uri: at for uri, at in self._met.items() if uri not in known and uri != at[0]})
        paths = {uri: known[uri].path for uri in present if uri in known} | {u: at[1] for u, at in self._met.items()}
        devices = {path: _device(Path(path)) for path in set(paths.values()) if self._is_inside(path)}
        noted = {uri: device for uri, path in paths.items() if (device := devices.get(path)) is not None}
        sources.note_devices(self._graph, {u: d for u, d in noted.items() if u not in known or known[u].device != d})

        back = [uri for uri in present if uri in known and known[uri].gone]
        unseen = [one for one in self._filed if not one.gone and one.uri not in present]
        absent = [one for one in unseen if self._is_inside(one.path) and _is_missing(one.path, or_empty=True)]
        doubtful = {one.uri: folder for one in absent if (folder := self._unmounted(one))}
        gone = [one for one in absent if one.uri not in doubtful]
        sources.mark_gone(self._graph, back, gone=False)
        echoes = [one.uri for one in unseen if one.path in self._own]
        sources.mark_gone(self._graph, [*(one.uri for one in gone), *echoes], gone=True)
        self._tell({one.path for one in gone}, set(doubtful.values()))
        return bool(back or gone or echoes)

    def _of_others(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            if (kept := own_output.without_own(document, self._say)) is not None:
                yield kept
            elif document.path:
                self._own.add(document.path)

    def _uri_at(self, place: str) -> str:
        if place in self._by_place:
            return self._by_place[place].uri
        uris = (place if number == 1 else f"{place}#{number}" for number in count(1))
        return next(uri for uri in uris if uri not in self._vacated)

    def _holder(self, document: Document) -> str:
        """An older document under the name of a deleted one is no early edition of it, which would bring that back."""
        holder = self._by_place[document.uri]
        if holder.gone:
            self._load([holder])
            if not self._can_follow(document, holder):
                sources.move(self._graph, {holder.uri: (f"{holder.place}#{digest(holder.uri)[:6]}", holder.path)})
                self._vacated.add(self._by_place.pop(document.uri).uri)
        return self._uri_at(document.uri)

    @cached_property
    def _missing(self) -> dict[str, Filed]:
        """The sources that a new file may be."""
        return {one.uri: one for one in self._filed if one.uri.startswith("file:") and _is_missing(one.path)}

    def _likely(self, document: Document) -> list[Filed]:
        name = os.path.basename(document.path or "")  # noqa: PTH119 (A Path for each pair of files is too slow.)
        return [
            one
            for one in self._missing.values()
            if one.title == document.title or one.path.endswith(os.sep + name) or self._is_inside(one.path)
        ]

    def _load(self, some: Iterable[Filed]) -> None:
        if wanted := {one.uri for one in some} - self._contents.keys():
            loaded = sources.contents(self._graph, wanted)
            self._contents |= {uri: (day, sorted(set(texts))) for uri, (day, texts) in loaded.items()}

    def _can_follow(self, document: Document, source: Filed) -> bool:
        """Versions are ordered by date, so one with an earlier date would never be the one in force."""
        return (document.published or stamp()[:10]) >= self._contents[source.uri][0]

    def _same(self, document: Document) -> Filed | None:
        texts, name = _texts(document), Path(document.path or "").name
        same = [
            o for o in self._likely(document) if self._contents[o.uri][1] == texts and self._can_follow(document, o)
        ]
        return min(same, key=lambda one: (one.gone, Path(one.path).name != name), default=None)

    def _most_alike(self, document: Document) -> Filed | None:
        """Renamed and edited at once. A file that may only be unmounted is never taken for an earlier version."""
        path, wording = Path(document.path or ""), _wording(_texts(document))
        best, share = None, _ALIKE
        for one in self._likely(document):
            old = Path(one.path)
            went_along = old.name == path.name and (old.parent, path.parent) in self._moved_folders
            if (went_along or (self._is_inside(one.path) and not self._unmounted(one))) and self._can_follow(
                document, one
            ):
                if one.uri not in self._wordings:
                    self._wordings[one.uri] = _wording(self._contents[one.uri][1])
                theirs = self._wordings[one.uri]
                if (shared := len(wording & theirs) / max(len(wording), len(theirs), 1)) > share:
                    best, share = one, shared
        return best

    def _take(self, document: Document, source: Filed) -> Document:
        del self._missing[source.uri]
        self._by_place.pop(source.place, None)
        self._vacated.add(source.uri)
        self._moved_folders.add((Path(source.path).parent, Path(document.path or "").parent))
        self._moved += 1
        return self._meet(document, source.uri)

    def _meet(self, document: Document, uri: str) -> Document:
        self._met[uri] = document.uri, document.path or ""
        return replace(document, uri=uri)

    def _recorded(self, documents: list[Document]) -> list[Document]:
        """A move is recorded before its document is stored, so that a kill between the two leaves no twin."""
        moves = {
            one.uri: self._met[one.uri]
            for one in documents
            if (known := self._by_uri.get(one.uri))
            and (known.place, known.path) != self._met[one.uri]
            and (_is_missing(known.path) or known.place != self._met[one.uri][0])
        }
        sources.move(self._graph, moves)
        return documents

    @cached_property
    def _by_uri(self) -> dict[str, Filed]:
        return {one.uri: one for one in self._filed}

    def _is_inside(self, path: str) -> bool:
        return any(path.startswith(folder.rstrip(os.sep) + os.sep) for folder in self._folders)

    def _unmounted(self, source: Filed) -> Path | None:
        """The empty folder in which a missing file was, if that looks like the mount point of an absent drive."""
        folder = next(parent for parent in Path(source.path).parents if parent.exists())
        if _is_bare(folder) and (str(folder) in self._folders or _device(folder) != source.device):
            return folder
        return None

    def _tell(self, gone: Collection[str], unmounted: Collection[Path]) -> None:
        if self._moved:
            self._say(f"Followed {counted(self._moved, 'renamed or moved document')}.")
        if gone:
            self._say(f"Gone from the folder, so their facts are withdrawn: {_listed(gone)}.")
        for folder in sorted(unmounted):
            self._say(
                f"{folder} is empty, as it would be if its drive were not mounted, so nothing in it is withdrawn. "
                "`knowhen forget` removes its documents."
            )
        if found := self._own - self._named:
            self._say(f"Passed over knowhen's own output: {_listed(found)}.")
        self._skipped += [Skipped(path, own_output.REASON) for path in sorted(self._own & self._named)]


def _real(path: Path) -> str:
    return printable_path(Path(os.path.realpath(path)))


def _is_file(document: Document) -> bool:
    """Whether it is known by its file, and not by a URI that it states itself."""
    return bool(document.path) and document.uri.startswith(Path(document.path or "").as_uri())


def _is_missing(path: str, *, or_empty: bool = False) -> bool:
    """A file that cannot be looked at may still be there, as may one whose name could not be stored."""
    try:
        return Path(path).stat().st_size == 0 and or_empty
    except (FileNotFoundError, NotADirectoryError):
        return "\ufffd" not in path
    except OSError:
        return False


def _is_bare(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return False


def _device(path: Path) -> int | None:
    try:
        return path.stat().st_dev % 2**63
    except OSError:
        return None


def _texts(document: Document) -> list[str]:
    return sorted({passage.text for passage in document.passages if passage.kind in READABLE_KINDS})


def _wording(texts: Iterable[str]) -> set[int]:
    """Each run of three words."""
    said = map(words, texts)
    return {hash(tuple(one[n : n + 3])) for one in said for n in range(max(len(one) - 2, 1))}


def _listed(paths: Collection[str]) -> str:
    names = sorted(Path(path).name for path in paths)
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
