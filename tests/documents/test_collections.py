import gzip

import pytest

from research.documents import Skipped, read_file
from tests.documents.samples import BIBTEX, CSV, JSONL, read_all, read_one, refusal, shape


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines_are_known_by_content(tmp_path, pack):
    first, second = read_all(tmp_path / "records", pack(JSONL.encode()))
    assert (first.uri, first.published, first.path) == ("x:1", "2020-03", str(tmp_path / "records"))
    assert second.passages[0].text == "Cork is old."


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"uri": "x:3", "text": "cut', "not JSON"),
        ("[1]", "not a JSON object"),
        ('{"text": "No name."}', 'no "uri"'),
        ('{"uri": "x:3", "text": ["a"]}', "not a string"),
        ('{"uri": "x:3", "text": "When?", "published": "01/02/2024"}', "ambiguous"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_is_named_and_the_rest_go_in(tmp_path, line, cause):
    found = read_all(tmp_path / "a.jsonl", f"{JSONL}\n{line}\n{JSONL}")
    (skipped,) = (item for item in found if isinstance(item, Skipped))
    assert len(found) == 5
    assert skipped.reason.startswith("Line 4: ")
    assert cause in skipped.reason


def test_a_truncated_archive_gives_its_whole_records_first(tmp_path):
    lines = "".join(f'{{"uri": "x:{n}", "text": "Reading {n**5}."}}\n' for n in range(2000))
    *documents, skipped = read_all(tmp_path / "a.jsonl.gz", gzip.compress(lines.encode())[:-200])
    assert len(documents) > 1500
    assert "truncated" in skipped.reason


def test_bibtex(tmp_path):
    article, book = read_all(tmp_path / "a.bib", BIBTEX)
    assert (article.uri, article.work_ids) == ("https://doi.org/10.1000/tide_1", ("doi:10.1000/tide_1",))
    assert (article.title, article.published) == ("Tides of Brêst — a survey", "2020-07")
    assert article.authors == ("Ana Ruíz", "Bo Chen", "Ports and Harbours, Ltd")
    assert shape(article) == [("prose", (), "", "Tides rose 5% in a decade.")]
    assert book.uri == (tmp_path / "a.bib").as_uri() + "#chen%3A1999"
    assert shape(book) == [("references", (), "", "Old Harbours. Journal of Tides. 1999")]


def test_an_unclosed_entry_does_not_swallow_the_next(tmp_path):
    (tmp_path / "a.bib").write_text("\n@misc{bad, title = {Never {closed}\n" + BIBTEX)
    skipped, *documents = read_file(tmp_path / "a.bib")
    assert skipped.reason.startswith("Line 2: ")
    assert len(documents) == 2


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "Port;Height;Note\r\nBrest;7.1;deep, old\r\nCork;4.2;café\r\n",
        "sep=|\nPort|Height|Note\nBrest|7.1|deep, old\nCork|4.2|café",
        "Port\tHeight\tNote\t\n\t\t\t\nBrest\t7.1\tdeep, old\t\n\nCork\t4.2\tcafé\t\n",
        "Tide report,,\n,,\n" + CSV,
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    rows = "Brest | 7.1 | deep, old\nCork | 4.2 | café"
    assert shape(read_one(tmp_path / "a.CSV", content)) == [("table", (), "Port | Height | Note", rows)]


def test_every_passage_of_a_long_table_has_its_header(tmp_path):
    document = read_one(tmp_path / "table", "Pier,Height\n" + "".join(f"p{n},{n}\n" for n in range(900)))
    assert len(document.passages) > 5
    assert {passage.lead for passage in document.passages} == {"Pier | Height"}


def test_an_unclosed_quote_is_named(tmp_path):
    assert "line 2" in refusal(tmp_path / "a.csv", 'Port,Note\nBrest,"deep\nCork,old\n')
