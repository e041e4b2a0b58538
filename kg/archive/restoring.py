"""From a file to a graph. Only what the graph lacks is written, so a rerun or a later export costs little."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from kg.archive import format, lines
from kg.archive.checking import Contents, check, fingerprint
from kg.archive.exporting import Bar, records
from kg.archive.storing import Storer
from kg.errors import FormatError, NotFoundError, UsageError
from kg.graph import Graph, Transaction
from kg.store import views
from kg.store.entities import Embed

_AT_ONCE = 500


@dataclass(frozen=True)
class Imported:
    records: int
    new: int
    """The records that were written. It is 0 when the graph held them all."""
    sources: int
    facts: int
    sessions: int


def restore(graph: Graph, path: Path, embed: Embed, bar: Bar) -> Imported:
    """Bring an empty graph, or an earlier copy of the exported one, up to the file.

    Until the import ends, the graph refuses other work.
    """
    path = path.expanduser()
    if not path.exists():
        raise NotFoundError(f"There is no file {path}. Check the path.")
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Name one that `knowhen export` wrote; a pipe cannot be checked first.")
    graph = graph.even_half_imported()
    new = 0
    with path.open("rb") as file:
        with bar("Checking the export", None) as advance:
            contents = check(file, path, advance)
        graph.check_embedder()
        turn = _Turn(graph, secrets.token_hex(8))
        if lacking := turn.begin(contents, path):
            storer = Storer(graph, embed, turn.write)
            wanted = (record for _, record in lines.read(file, path) if fingerprint(record) in lacking)
            with bar("Importing", len(lacking)) as advance:
                for _, alike in groupby(wanted, type):
                    while batch := list(islice(alike, _AT_ONCE)):
                        storer.store(batch)
                        advance(len(batch))
                        new += len(batch)
            if new != len(lacking):
                raise FormatError(f"{path} changed while it was being imported. Run the import again.")
        if lacking is not None:
            turn.finish(bar)
    counts = contents.counts
    return Imported(counts.total(), new, counts["source"], counts["fact"], counts["session"])


@dataclass(frozen=True)
class _Turn:
    """One import's hold on a graph. A later import takes it over, as it must when this one was killed."""

    graph: Graph
    token: str

    def begin(self, contents: Contents, path: Path) -> set[bytes] | None:
        """The fingerprints of the records to write; None if the graph is whole and has the file's history."""
        with self.graph.write() as tx:
            [header] = tx.read("MATCH (g:Graph {name: $graph}) RETURN g.importing AS importing")
            lacking = contents.history | contents.state
            outdated, has_more = [], False
            for record in records(self.graph):
                if (mark := fingerprint(record)) in lacking:
                    lacking.remove(mark)
                elif record.history:
                    has_more = True
                elif isinstance(record, format.Comparison | format.Pending):
                    outdated.append(record)
            if lacking.isdisjoint(contents.history) and not header["importing"]:
                return None
            if has_more:
                raise FormatError(
                    f"The graph {self.graph.name!r} has history that {path} lacks, and the two cannot be interleaved. "
                    "Import into a new graph with --graph NAME; nothing was imported."
                )
            # The trust table is forgotten, so that the next decision rates the sources by this machine's settings.
            tx.run(
                "MATCH (g:Graph {name: $graph}) SET g.importing = $token, g.trust = null, g.clock = $clock",
                token=self.token,
                clock=max(tx.now, contents.exported_at),
            )
            Storer.remove(tx, outdated)
            return lacking

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.graph.write() as tx:
            if not tx.read("MATCH (g:Graph {name: $graph, importing: $token}) RETURN 1", token=self.token):
                raise FormatError(f"Another import took over the graph {self.graph.name!r}. Let that one finish.")
            yield tx

    def finish(self, bar: Bar) -> None:
        """Make the views of the beliefs that came in, and open the graph to other work."""
        with self.write() as tx:
            # A merged wording shows the days of the fact that speaks for it, which may have moved.
            tx.run("MATCH (f:Fact {group_id: $graph, standing: 'merged'}) SET f:Unviewed")
            ids = [row["id"] for row in tx.read("MATCH (f:Unviewed {group_id: $graph}) RETURN f.id AS id")]
        with bar("Linking facts", len(ids)) as advance:
            for start in range(0, len(ids), _AT_ONCE):
                some = ids[start : start + _AT_ONCE]
                with self.write() as tx:
                    beliefs = views.present(tx, some)
                    views.refresh(tx, {id: beliefs[id] for id in some}, beliefs)
                    tx.run("UNWIND $ids AS id MATCH (f:Fact {uuid: $prefix + id}) REMOVE f:Unviewed", ids=some)
                advance(len(some))
        with self.write() as tx:
            tx.run("MATCH (g:Graph {name: $graph}) REMOVE g.importing")
