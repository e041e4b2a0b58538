import gzip
import json
from pathlib import Path

import pytest

from kg import archive, integrity, journal
from kg.archive.file import os, read_records
from kg.archive.restoring import Storer
from kg.belief.trust import DEFAULT_TRUST
from kg.errors import FormatError, NotFoundError, UsageError
from kg.store import passages, slots, sources
from kg.trail import Lesson
from research.documents import read_text
from research.ui import Progress
from tests.kg.sample import GHENT, HOSTILE, LILLE, RATE, A, B, C
from tests.kg.stories import Teller, ceo, doc


@pytest.fixture(scope="module")
def exported(sample, tmp_path_factory):
    return sample.engine.export(tmp_path_factory.mktemp("export") / "graph.jsonl").path


def contents(teller, folder):
    """Every line of a fresh export but its header."""
    return teller.engine.export(folder / "again.jsonl").path.read_bytes().splitlines()[1:]


def test_a_copy_is_exact_under_another_name_and_another_embedder(sample, exported, engine, models, tmp_path):
    copy = Teller(engine, models)
    done = archive.restore(copy.graph, exported, lambda texts: [[1.0, len(t)] for t in texts], Progress().bar)
    assert (done.new, done.sessions) == (done.records, 1)
    assert contents(copy, tmp_path) == exported.read_bytes().splitlines()[1:]
    assert all(copy.facts(known_at=moment) == sample.facts(known_at=moment) for moment in sample.moments)
    assert HOSTILE.replace("\u2028 ", "") in copy.facts()
    assert copy.engine.changes("2000") == sample.engine.changes("2000")
    assert integrity.check(copy.graph) == []
    assert b"embedding" not in exported.read_bytes()


def test_a_link_is_mended_by_a_newer_copy_and_survives_an_export(teller, new_teller, tmp_path):
    for address, year in (("old", "2020"), ("new", "2022"), ("older", "2018")):
        text = f"# Forms\n\nSend [the form](/{address}) today."
        sources.store(teller.graph, [read_text(text, "https://example.org/a", published=year)], DEFAULT_TRUST)
    copy = new_teller()
    copy.engine.import_(teller.engine.export(tmp_path / "graph.jsonl").path)
    [stored] = passages.by_id(copy.graph, passages.of_sources(copy.graph, ["https://example.org/a"]))
    assert stored.passage.links == (("the form", "https://example.org/new"),)


@pytest.mark.slow
def test_a_killed_import_is_completed_by_a_rerun_and_then_works_as_the_original(
    sample, exported, teller, new_teller, monkeypatch, tmp_path
):
    store = Storer.store

    def dying(self, batch):
        store(self, batch)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Storer, "store", dying)
        for _ in range(len({json.loads(line)["type"] for line in exported.read_bytes().splitlines()}) - 2):
            with pytest.raises(KeyboardInterrupt):
                teller.engine.import_(exported)
    with pytest.raises(FormatError, match="cut short"):
        new_teller(like=teller).engine.facts()
    teller.engine.import_(exported)
    assert teller.engine.import_(exported).new == sample.engine.import_(exported).new == 0
    assert contents(teller, tmp_path) == contents(sample, tmp_path)

    for ask in (lambda e: e.search("Who leads Acme?"), lambda e: e.search_passages("born in", mode="semantic")):
        assert ask(teller.engine) == ask(sample.engine) != []
    [original], [copied] = (slots.by_id(one.graph, [RATE.id]) for one in (sample, teller))
    assert copied.watched and copied.vector == pytest.approx(original.vector, abs=1e-3)
    assert slots.readings(teller.graph, RATE) == slots.readings(sample.graph, RATE)
    [vector] = teller.memory.embed(["Asking who runs a company"])
    assert len(journal.similar(teller.graph, Lesson, vector, least=0.5, limit=3)) == 1
    teller.add(doc("wrong", "2025", ceo("Dee")), doc("e", "2025", A, "Back."))
    assert teller.statuses(A, B, C, ceo("Dee")) == ["current", "superseded", "retracted", "retracted"]
    assert integrity.check(teller.graph) == []


@pytest.mark.slow
def test_a_later_export_updates_a_copy_unless_their_histories_have_parted(teller, new_teller, tmp_path):
    copy, first, second = new_teller(), tmp_path / "first.jsonl", tmp_path / "second.JSONL.GZ"
    other = ceo("Bo", of="Apex")
    teller.add(doc("a", "2019", A, GHENT), doc("b", "2023", other))
    teller.engine.merge("Acme", "Apex")
    teller.memory.read(teller.store(doc("a", "2020", A, LILLE)))
    session = journal.open_session(teller.graph, "Who?", "{}")
    teller.engine.export(first)
    copy.engine.import_(first)
    assert contents(copy, tmp_path) == contents(teller, tmp_path)

    teller.engine.merge("Acme", "Apex", undo=True)
    journal.set_options(teller.graph, session.id, '{"budget": 1}')
    teller.engine.export(second)
    assert gzip.decompress(second.read_bytes()).startswith(b'{"type":"header"')
    assert 0 < copy.engine.import_(second).new < teller.engine.export(second).records
    assert copy.engine.import_(first).new == 0
    assert contents(copy, tmp_path) == contents(teller, tmp_path)
    assert (copy.statuses(A, GHENT), integrity.check(copy.graph)) == (["current", "superseded"], [])

    copy.add(doc("c", "2024", C))
    teller.add(doc("d", "2024", B))
    before = contents(copy, tmp_path)
    with pytest.raises(FormatError, match="--graph NAME"):
        copy.engine.import_(teller.engine.export(second).path)
    assert contents(new_teller(like=copy), tmp_path) == before


def _edited(kind, **changes):
    """Changes the first record of a type on purpose, so without its checksum."""

    def edit(rows):
        n = next(n for n, row in enumerate(rows) if json.loads(row)["type"] == kind)
        fields = {name: value for name, value in (json.loads(rows[n]) | changes).items() if name != "crc"}
        return [*rows[:n], json.dumps(fields).encode() + b"\n", *rows[n + 1 :]], n + 1

    return edit


def _at(n, change):
    return lambda rows: ([*rows[:n], change(rows[n]), *rows[n + 1 :]], n + 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: (rows[:-1], len(rows) - 1), "cut short"),
        (lambda rows: ([*rows[:20], rows[20][:30]], 21), "cut short"),
        (lambda rows: ([*rows[:-2], rows[-1]], len(rows) - 1), "records"),
        (lambda rows: ([*rows[:5], *rows[4:]], 6), "repeats"),
        (lambda rows: (rows + rows, len(rows) + 1), "already ended"),
        (lambda rows: (rows[1:], 1), "not the header"),
        (lambda rows: ([b'{"uri": "x", "text": "y"}\n'], 1), "knowhen add"),
        (lambda rows: ([], 1), "empty"),
        (_at(3, lambda row: row.replace(b'"name":"', b'"name":"x')), "checksum"),
        (_at(3, lambda row: row.replace(b'"name":"', b'"name":"\xff')), "UTF-8"),
        (_at(3, lambda row: b"[" * 100_000 + b"\n"), "not JSON"),
        (_edited("quote", end=10_000), "not a span"),
        (_edited("quote", fact="abc"), "no earlier line"),
        (_edited("version", published="2023-02-30"), "'published'"),
        (_edited("belief", recorded_at="yesterday"), "'recorded_at'"),
        (_edited("entry", label="Lesson) DETACH DELETE n //"), "'label'"),
        (_edited("reading", windows=[{"start": 0, "end": 10_000}]), "not a span"),
        (_edited("reading", windows=[{"start": 0, "end": 1, "more": 1}]), "'windows"),
        (_edited("value", weights=[]), "one weight"),
        (_edited("slot", shape="round"), "'shape'"),
        (_edited("fact", group_id="other"), "'group_id'"),
        (_edited("fact", type="Graph"), "no record of the type"),
    ],
)
def test_a_damaged_file_is_refused_whole_and_the_line_is_named(exported, engine, tmp_path, damage, cause):
    rows, line = damage(exported.read_bytes().splitlines(keepends=True))
    (path := tmp_path / "damaged.jsonl").write_bytes(b"".join(rows))
    with pytest.raises(FormatError, match=f"line {line}: .*{cause}"):
        engine.import_(path)
    assert not engine._graph.exists()


def test_a_truncated_gzip_and_a_newer_format_are_refused(exported, engine, tmp_path):
    (path := tmp_path / "other.jsonl.gz").write_bytes(gzip.compress(exported.read_bytes())[:-4])
    with pytest.raises(FormatError, match=r"line \d+: .*cut short"):
        engine.import_(path)
    path.write_bytes(exported.read_bytes().replace(b'"format":2', b'"format":3,"more":true', 1))
    with pytest.raises(FormatError, match=r"format 3.*Upgrade knowhen"):
        engine.import_(path)
    assert not engine._graph.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_reads_the_same(exported, tmp_path, encoding):
    def records(path):
        with path.open("rb") as file:
            return [record for _, record in read_records(file, path)]

    (path := tmp_path / "saved.jsonl").write_text(exported.read_text("utf-8") + "\n", encoding, newline="\r\n")
    assert records(path) == records(exported)


def test_a_failed_export_leaves_the_older_file(sample, tmp_path, monkeypatch):
    (path := tmp_path / "graph.jsonl").write_text(older := '{"application":"knowhen"}')
    monkeypatch.setattr(os, "fsync", lambda _: Path("/").read_text())
    with pytest.raises(OSError):
        sample.engine.export(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("graph.jsonl", older)]


def test_wrong_paths_and_a_missing_graph_are_named(engine, tmp_path):
    for act, path, error, cause in (
        (engine.export, tmp_path, UsageError, "not a file"),
        (engine.export, tmp_path / "no" / "x.jsonl", UsageError, "no folder"),
        (engine.export, tmp_path / "x.jsonl", NotFoundError, "no graph"),
        (engine.import_, tmp_path, UsageError, "not a file"),
        (engine.import_, tmp_path / "x.jsonl", NotFoundError, "no file"),
    ):
        with pytest.raises(error, match=cause):
            act(path)
