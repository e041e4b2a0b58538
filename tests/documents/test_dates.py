"""Where a document's date comes from, and git's revisions as versions."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from kg.errors import UsageError
from kg.store import sources
from kg.text.dates import stamp
from research.documents import read_file
from research.documents.history import CommitDates, FileHistory
from tests.documents.samples import pdf, read_one, said

TEXT = "The firm has 40 staff, and it expects to hire more of them in the summer."


def page(head: str, foot: str = "") -> str:
    return f"<html><head>{head}</head><body><main><p>{TEXT}</p></main>{foot}</body></html>"


def stated(published: str, modified: str) -> str:
    return (
        f'<script type="application/ld+json">{{"datePublished": "{published}", "dateModified": "{modified}"}}</script>'
    )


@pytest.mark.parametrize(
    ("name", "content", "day", "origin"),
    [
        ("2024-06-02-notes.md", TEXT, "2024-06-02", "path"),
        ("2024/08/20/notes.md", TEXT, "2024-08-20", "path"),
        ("ACME_2019_10K.txt", TEXT, None, None),
        ("2020-01-01.md", f"---\ndate: 2021-02-03\nlastmod: 2022-03-04\n---\n{TEXT}", "2022-03-04", "metadata"),
        ("a.md", f"# Minutes, 2 June 2024\n\n{TEXT}", "2024-06-02", "title"),
        ("a.md", f"# Log\n\n## 2023-01-15\n\n{TEXT}\n\n## 2024-06-02\n\n{TEXT}", "2024-06-02", "sections"),
        ("a.md", f"# Bericht\n\nDatum: 5. März 2024\n\n{TEXT}", "2024-03-05", "text"),
        ("a.md", f"# Informe\n\nFecha: 5 de marzo de 2024\n\n{TEXT}", "2024-03-05", "text"),
        ("a.txt", f"Compte rendu\n\nParis, le 1er mars 2024\n\n{TEXT}", "2024-03-01", "text"),
        (
            "a.pdf",
            pdf([[(60, 700, 10, "May 5, 2023"), (60, 688, 10, "To all:"), (60, 660, 10, TEXT)]]),
            "2023-05-05",
            "text",
        ),
        ("a.tex", rf"\date{{5 March 2024}}\begin{{document}}{TEXT}", "2024-03-05", "metadata"),
        ("a.tex", rf"\date{{\today}}\begin{{document}}{TEXT}", None, None),
        ("a.adoc", f"= Tides\nAna Ruiz\nv1.0, 2024-03-05\n\n{TEXT}", "2024-03-05", "metadata"),
        ("a.org", f"#+DATE: <2024-03-05 Tue>\n{TEXT}", "2024-03-05", "metadata"),
        ("a.html", page(stated("2004-02-01T10:00:00Z", "2025-03-13T10:00:00Z")), "2025-03-13", "metadata"),
        ("a.html", page(stated("2020-01-15", "2020-01-18")), "2020-01-15", "metadata"),
        (
            "a.html",
            page(
                '<meta name="date" content="2004-02-01">', "<footer>This page was last edited on 3 May 2025.</footer>"
            ),
            "2025-05-03",
            "metadata",
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_date_and_its_origin(tmp_path, name, content, day, origin):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    document = read_one(tmp_path / name, content)
    assert (document.published, document.dated_by) == (day, origin)


def git(folder, *arguments, day="2020-01-01"):
    people = {f"GIT_{role}_{field}": "a@example.org" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    env = os.environ | people | {"GIT_AUTHOR_DATE": f"{day}T10:00:00Z", "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True)


@pytest.fixture
def book(tmp_path):
    """One page is renamed in 2021 and edited in 2022, when the other is deleted. A third is only moved."""
    folder = tmp_path.resolve() / "book"
    folder.mkdir()
    git(folder, "init")

    def commit(day):
        git(folder, "add", "-A")
        git(folder, "commit", "-m", "Edit", day=day)

    (folder / "old näme.md").write_text(f"The CEO of Ostrel Bikes is Eva Dorn.\n\n{TEXT}\n")
    (folder / "gone.md").write_text("Varn Optics has 20 employees.\n")
    (folder / "still.md").write_text("Snow is white.\n")
    commit("2020-01-05")
    (folder / "old näme.md").rename(folder / "staff.md")
    (folder / "still.md").rename(folder / "moved.md")
    commit("2021-06-01")
    (folder / "staff.md").write_text(f"The CEO of Ostrel Bikes is Finn Aker.\n\n{TEXT}\n")
    (folder / "gone.md").unlink()
    commit("2022-03-01")
    return folder


def commit_date(file, say=pytest.fail):
    return CommitDates(say).dated(next(read_file(file)), file).published


def test_a_tracked_file_dates_from_the_commit_that_last_edited_it(book):
    assert (commit_date(book / "staff.md"), commit_date(book / "moved.md")) == ("2022-03-01", "2020-01-05")
    for name in ("staff.md", "untracked.md"):
        (book / name).write_text("Not committed.")
        assert commit_date(book / name) is None


def test_a_repository_with_no_commit_dates_nothing(tmp_path):
    git(tmp_path, "init")
    (tmp_path / "a.md").write_text(TEXT)
    git(tmp_path, "add", "a.md")
    assert commit_date(tmp_path / "a.md") is None


def test_a_shallow_clone_dates_nothing_by_its_first_commit(book):
    (book / ".git/shallow").write_text((book / ".git" / (book / ".git/HEAD").read_text().split()[1]).read_text())
    assert commit_date(book / "moved.md") is None
    assert FileHistory([book], [book / "moved.md"]).shallow == [book]


def test_a_broken_repository_is_named_and_its_files_go_in(book):
    (book / ".git/HEAD").write_text("broken")
    told = []
    assert commit_date(book / "staff.md", told.append) is None
    assert "No dates were taken" in told[0]


def test_revisions_follow_a_rename_and_end_at_a_deletion(book):
    history = FileHistory([book], [book / "staff.md"])
    found = {file.name: [(one.published, said(one)[27:35]) for one in history.read(file)] for file in history.files}
    assert found == {
        "staff.md": [("2020-01-05", "Eva Dorn"), ("2022-03-01", "Finn Ake")],
        "gone.md": [("2020-01-05", "s."), ("2022-03-01", "")],
    }


def test_history_needs_a_repository(tmp_path):
    with pytest.raises(UsageError, match="no git repository"):
        FileHistory([tmp_path], [])


def version(document, **changes):
    own = {name: getattr(document, name) for name in ("published", "published_at", "dated_by", "path", "input_hash")}
    return own | {"hash": "as the old reader made it", "number": 0, "fetched": stamp()} | changes


def test_a_better_reader_makes_no_new_edition_of_an_unchanged_file(tmp_path):
    document = read_one(tmp_path / "a.md", TEXT)
    assert not sources._is_new(document, "new passages", [version(document)])
    assert not sources._is_new(document, "new passages", [version(document, input_hash=None)])
    assert sources._is_new(document, "new passages", [version(document, input_hash=None, fetched="2020-01-01")])
    assert sources._is_new(read_one(tmp_path / "a.md", "Edited."), "new passages", [version(document)])


def test_ocr_adds_to_a_partly_read_file_and_its_absence_takes_nothing_away(tmp_path):
    whole = read_one(tmp_path / "a.md", TEXT)
    part = replace(whole, input_hash=whole.input_hash + sources.PARTLY_READ)
    assert sources._is_new(whole, "more", [version(part)])
    assert not sources._is_new(part, "less", [version(whole)])


def test_an_edit_is_never_put_behind_the_version_that_it_replaces(tmp_path):
    edited = read_one(tmp_path / "2020-01-01.md", TEXT)
    assert sources._in_order(edited, [version(edited)]) == edited
    assert sources._in_order(edited, [version(edited, published=None)]).published is None
    today = version(edited, published=stamp()[:10], published_at=stamp()[:19], dated_by="history")
    assert sources._version_order(version(sources._in_order(edited, [today]), number=1)) > sources._version_order(today)


def test_a_handbook_says_what_it_said_on_any_day(engine, book):
    def facts(**when):
        return " ".join(fact.text for fact in engine.facts(**when))

    (book / "logo.png").write_bytes(b"\x89PNG")
    (book / "draft.txt").write_text("Rain is wet.")
    (book / "cut.docx").write_bytes(b"PK\x03\x04")
    done = engine.add(book, history=True)
    assert (done.read, done.passed_over) == ({".md": 2, ".txt": 1}, {".png": 1, "hidden": 1})
    assert (done.undated, [Path(one.path).name for one in done.skipped]) == (1, ["cut.docx"])
    then, now = facts(as_of="2021-01-01"), facts()
    assert [name in then for name in ("Eva Dorn", "Varn Optics", "Finn Aker")] == [True, True, False]
    assert [name in now for name in ("Eva Dorn", "Varn Optics", "Finn Aker")] == [False, False, True]
    assert engine.add(book, history=True).added == engine.add(book).added == 0

    (book / "staff.md").write_text("---\ndate: 2019-01-01\n---\nThe CEO of Ostrel Bikes is Una Bell.\n")
    assert engine.add(book).added == 1
    assert ("Una Bell" in facts(), "Finn Aker" in facts()) == (True, False)
