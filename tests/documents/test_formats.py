"""What is particular to each of the office, mail, transcript and scholarly formats, and to scans."""

import gzip
import os
from datetime import datetime

import pypdfium2
import pytest
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from kg.errors import DocumentError
from kg.store.sources import PARTLY_READ
from research.documents import Skipped, latex, limits, pdf_lines
from research.library import intake
from tests.documents import marked, samples
from tests.documents.samples import mail, read_all, read_one, refusal, said, shape
from tests.loop.world import Heard


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.256, "0.0%", "25.6%"),
        (1250.5, '"$"#,##0.00', "$1,250.50"),
        (-81, "#,##0_);(#,##0)", "-81"),
        (1_500_000, '0.0,," m"', "1.5 m"),
        (12, "#,##0\\ [$€-407]", "12 €"),
        (501, "00000", "00501"),
        (0.004, "0.0", "0.004"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(tmp_path, value, code, shown):
    content = samples.xlsx(
        [["Port", "Value"], ["Brest", value]], lambda book: setattr(book.active["B2"], "number_format", code)
    )
    assert said(read_one(tmp_path / "a.xlsx", content)).endswith(f"Brest | {shown}")


def test_a_workbook_says_what_it_leaves_out(tmp_path):
    def edit(book):
        book.active["B2"].font = Font(strike=True)
        book.create_sheet("Old").sheet_state = "hidden"

    rows = [["Port", "In", "Out"], ["Brest", 120, 4], ["Cork", 5, "=B3*2"]]
    document = read_one(tmp_path / "a.xlsx", samples.xlsx(rows, edit))
    assert said(document) == "Brest |  | 4\nCork | 5"
    assert "no stored value" in document.remarks[0]
    assert document.remarks[1] == "The hidden sheet Old was not read."


def test_the_empty_rest_of_a_sheet_costs_nothing(tmp_path):
    def row(*cells):
        filled = "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in cells)
        times = 1 if cells else 1_000_000
        rest = '<table:table-cell table:number-columns-repeated="16000"/>'
        return f'<table:table-row table:number-rows-repeated="{times}">{filled}{rest}</table:table-row>'

    sheet = f'<table:table table:name="Ports">{row("Port", "In")}{row("Brest", 10)}{row()}</table:table>'
    document = read_one(tmp_path / "a.ods", samples.opendocument(sheet, "spreadsheet"))
    assert (document.title, shape(document)) == ("Ports", [("table", (), "Port | In", "Brest | 10")])
    assert "cells" in refusal(
        tmp_path / "a.ods", samples.opendocument(sheet.replace('"1"', '"9000000"'), "spreadsheet")
    )


def test_slides_with_notes_and_a_chart(tmp_path):
    def edit(deck):
        deck.slides[0].notes_slide.notes_text_frame.text = "Ana counted them."
        data = CategoryChartData(number_format="0%")
        data.categories = ["Brest", "Cork"]
        data.add_series("Share", [0.75, 0.25])
        deck.slides[1].shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 100, 100, data)

    document = read_one(tmp_path / "deck", samples.pptx([("Staff", "It has 340 staff."), ("Trade", "")], edit))
    assert [(one.page, one.section, one.lead, one.text) for one in document.passages] == [
        (1, ("Staff",), "", "It has 340 staff."),
        (1, ("Staff",), "", "Ana counted them."),
        (2, ("Trade",), " | Share", "Brest | 75%\nCork | 25%"),
    ]
    assert read_one(tmp_path / "a.pptx", marked.STAFF["a.pptx"]).remarks == ("Hidden, so not read: slide 2.",)


def test_a_book_in_the_order_of_its_spine(tmp_path):
    chapters = "<h1>One</h1><p>It rose.</p>", "<h1>Two</h1><p>It fell.</p>"
    document = read_one(tmp_path / "a.epub", samples.epub(*chapters))
    assert (document.title, document.authors, document.published) == ("Tides", ("Ana Ruiz",), "2021-05-04")
    assert shape(document) == [("prose", ("One",), "", "It rose."), ("prose", ("Two",), "", "It fell.")]
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="b/c%200.xhtml"/></e>'}
    assert "DRM" in refusal(tmp_path / "a.epub", samples.epub(*chapters, more=lock))


def test_a_journal_article(tmp_path):
    table = "<table><tr><th>Port</th><th>In</th></tr><tr><td>Brest</td><td>10</td></tr></table>"
    wrap = f"<label>Table 1</label><caption><p>Ships.</p></caption><alternatives><graphic/>{table}</alternatives>"
    document = read_one(
        tmp_path / "a.xml", samples.jats(f"<sec><title>Results</title><table-wrap>{wrap}</table-wrap></sec>")
    )
    assert (document.title, document.authors, document.published) == ("Tides at Brest", ("Ana Ruiz",), "2021-05-04")
    assert document.work_ids == ("doi:10.1000/tides",)
    assert shape(document)[-1] == ("table", ("Results", "Table 1: Ships."), "Port | In", "Brest | 10")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("It has 340 staff.\n\nOn 4 Mar 2024, Bo <bo@example.org> wrote:\n> It has 120.\n", "plain"),
        ("Am 04.03.2024 schrieb Bo:\n> It has 120?\n\nIt has 340 staff.\n-- \nAna, Bern", "plain"),
        ("It has 340 staff.\n\n-----Original Message-----\nFrom: Bo\n\nIt has 120.", "plain"),
        ("It has 340 staff.\n\nVon: Bo\nGesendet: Montag\nBetreff: Staff\n\nIt has 120.", "plain"),
        ('<p>It has 340 staff.</p><blockquote type="cite">It has 120.</blockquote>', "html"),
        ("<p>It has 340 staff.</p><p>From: Bo<br>Sent: Monday<br>Subject: Staff</p><p>It has 120.</p>", "html"),
    ],
)
def test_quoted_replies_are_left_out(tmp_path, body, kind):
    assert said(read_one(tmp_path / "a.eml", mail(body, kind=kind))) == "It has 340 staff."


def test_a_forwarded_message_keeps_its_own_date(tmp_path):
    head = (
        "See below.\n\n---------- Forwarded message ---------\nFrom: Bo\nDate: {}\nSubject: Staff\n\nIt has 120 staff."
    )
    document = read_one(tmp_path / "a.eml", mail(head.format("Mon, Jan 2, 2023 at 10:00 AM"), "Fwd: Staff"))
    assert [(one.date, one.text) for one in document.passages] == [
        (None, "See below."),
        ("2023-01-02", "It has 120 staff."),
    ]
    document = read_one(tmp_path / "a.eml", mail(head.format("01/02/2023"), "Fwd: Staff"))
    assert said(document) == "See below."
    assert "forwarded" in document.remarks[0]


def test_an_encoded_message_with_an_attachment(tmp_path):
    text = "Content-Type: text/plain; charset=iso-8859-1\n"
    text += "Content-Transfer-Encoding: quoted-printable\n\nMalm=F6 has 1=\n250."
    attached = 'Content-Disposition: attachment; filename="plan.txt"\n\nBern'
    head = "Subject: =?utf-8?q?Malm=C3=B6?=\nContent-Type: multipart/mixed; boundary=b\n"
    document = read_one(tmp_path / "a.eml", f"{head}\n--b\n{text}\n--b\n{attached}\n--b--\n")
    assert (document.title, said(document)) == ("Malmö", "Malmö has 1250.")
    assert "plan.txt was not read" in document.remarks[0]
    for line_end in ("\r", "  \r\n"):
        assert (
            said(
                read_one(
                    tmp_path / "a.eml", f"Subject: Staff\n{text}\n".replace("\n", line_end).replace("\n  \r", "\n\r")
                )
            )
            == "Malmö has 1250."
        )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_message_of_a_mailbox_has_its_date(tmp_path, pack):
    messages = [
        mail("It rose.\n>From then on it fell."),
        "no headers\n",
        mail("It stood.", date="1 Jan 2025 00:30 +0100"),
    ]
    box = "".join(f"From ana@example.org Tue Mar  5 10:00:00 2024\n{message}\n" for message in messages)
    first, broken, second = read_all(tmp_path / "Inbox", pack(box.encode()))
    assert (first.published, first.published_at, first.authors) == ("2024-03-05", "2024-03-05T09:00:00", ("Ana Ruiz",))
    assert said(first).split() == "It rose. From then on it fell.".split()
    assert broken.reason.startswith("Line 10: It has no e-mail headers")
    assert (second.published, second.uri != first.uri) == ("2025-01-01", True)


def test_a_mailbox_that_gives_nothing_says_so(tmp_path):
    assert "no message" in refusal(
        tmp_path / "a.mbox", f"From ana Tue Mar 5 10:00:00 2024\n{mail('It rose.')}".replace("\n", "\r")
    )


def test_cues_are_joined_into_sentences_under_their_speaker(tmp_path):
    srt = "1\n00:00:01,000 --> 00:00:03,000\n[music] The CEO\n\n2\n00:00:03,000 --> 00:00:05,000\n<i>is Ann.</i>\n"
    assert shape(read_one(tmp_path / "a.srt", srt)) == [("prose", (), "", "The CEO is Ann.")]
    cues = ["<v Bo>We have", "We have\n340 staff.", "<v Cy>Good."]
    vtt = "WEBVTT\n\n" + "NOTE Bern\n\n".join(
        f"c{n}\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues)
    )
    assert shape(read_one(tmp_path / "a.vtt", vtt)) == [
        ("prose", ("Bo",), "", "We have 340 staff."),
        ("prose", ("Cy",), "", "Good."),
    ]


def test_a_transcript_with_a_time_on_each_line(tmp_path):
    text = "[00:01:02] Ann: We have 5 staff.\n[00:01:09] Bo: The budget is\n[00:01:12] Bo: 40 euros.\n"
    found = [(one.section, one.text) for one in read_one(tmp_path / "a.txt", text).passages]
    assert found == [(("Ann",), "We have 5 staff."), (("Bo",), "The budget is 40 euros.")]


def test_ris_records_and_one_that_is_cut_short(tmp_path):
    record = (
        "TY  - JOUR\nTI  - Tides\nAU  - Ruiz, Ana\nPY  - 2021/05//\nDO  - 10.1000/t\nAB  - It rose\nby 5%.\nER  -\n"
    )
    document, cut = read_all(tmp_path / "export.txt", f"{record}\nTY  - JOUR\nTI  - Cut")
    assert (document.uri, document.title, document.authors) == ("https://doi.org/10.1000/t", "Tides", ("Ana Ruiz",))
    assert (document.published, said(document)) == ("2021-05", "It rose by 5%.")
    assert read_one(tmp_path / "a.ris", record.replace("AB  -", "AB  –")).passages == document.passages
    assert cut.reason.startswith("Line 10: The record has no end")


def test_latex_that_cannot_be_parsed_is_refused_at_once(tmp_path):
    with pytest.raises(DocumentError, match="pair up"):
        latex.parse(r"\newenvironment{t}{\begin{T} x}{\end{T}} " * 25)
    assert "expand" in refusal(tmp_path / "a.tex", r"\def\a{" + r"\a " * 200 + r"} \a")


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.odt", "a.epub", "a.rtf", "a.ipynb", "a.nxml"])
def test_a_file_that_is_cut_short_is_named(tmp_path, name):
    assert "truncated" in refusal(tmp_path / name, marked.STAFF[name][:-25])


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.epub"])
def test_a_package_is_refused_by_what_it_would_unpack_to(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "XML_BYTES", 300)
    assert "Unpacked" in refusal(tmp_path / name, marked.PORTS[name])


def scanned() -> bytes:
    """A page of text, then a picture of one that lies upside down."""
    page = pypdfium2.PdfDocument(samples.pdf([[(60, 700, 20, "Halden Mint has 64 employees.")]]))[0]
    document = pypdfium2.PdfDocument(samples.pdf([[(60, 700, 10, "The next page was scanned.")]]))
    picture = pypdfium2.PdfImage.new(document)
    picture.set_bitmap(page.render(rotation=180))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(612, 792))
    added = document.new_page(612, 792)
    added.insert_obj(picture)
    added.gen_content()
    return samples.saved(document.save)


@pytest.mark.slow
def test_a_scanned_page_is_read_once_ocr_is_installed_and_not_again(new_engine, tmp_path, monkeypatch):
    heard, path = Heard(), tmp_path / "a.pdf"
    engine = new_engine(progress=heard)
    path.write_bytes(scanned())
    os.utime(path, (1e9, 1e9))
    with monkeypatch.context() as without:
        for module in (pdf_lines, intake):
            without.setattr(module, "has_ocr", lambda: False)
        engine.add(path, index_only=True)
    monkeypatch.setattr(pdf_lines, "_PIXELS", 800)
    assert engine.add(path, index_only=True).added == 1
    assert any("Read by OCR, which can mistake a figure: page 2." in line for line in heard.lines)
    found = engine.search_passages("Halden Mint", mode="bm25")[0]
    assert (found.page, found.text) == (2, "Halden Mint has 64 employees.")
    monkeypatch.setattr(pdf_lines, "_engine", lambda: pytest.fail("OCR ran again."))
    again = engine.add(path, index_only=True)
    assert (again.added, again.unchanged, again.read) == (0, 1, {".pdf": 1})


def test_without_ocr_the_unread_pages_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_lines, "has_ocr", lambda: False)
    document = read_one(tmp_path / "a.pdf", scanned())
    assert document.remarks == ("Scanned, and not read: page 2. Install knowhen[ocr] and add it again.",)
    assert document.input_hash.endswith(PARTLY_READ)
    (skipped,) = read_all(tmp_path / "a.pdf", samples.pdf([[], []], drawing="BI /W 1 /H 1 /BPC 8 /CS /G ID x EI\n"))
    assert isinstance(skipped, Skipped)
    assert skipped.reason.startswith("Scanned, and not read: pages 1–2.")
