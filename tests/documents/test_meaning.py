"""What is struck out, raised or tabled keeps its meaning in every format."""

import io
import zipfile

import pytest

from research.documents import read_text
from tests.documents import marked
from tests.documents.samples import docx, opendocument, package, paragraph, pdf, read_one, said, shape


@pytest.mark.parametrize("name", marked.STAFF)
def test_only_what_is_stated_is_read(tmp_path, name):
    text = said(read_one(tmp_path / name, marked.STAFF[name]))
    note = ["Norr Stone owns it."] * (name in marked.WITH_FOOTNOTE)
    assert text.split() == " ".join(["It has 340 staff. It holds 10^6 tonnes.", *note]).split()


def test_what_is_indented_in_a_component_is_no_code(tmp_path):
    source = """<Figure>
  <Chart />
  <Caption number={2}>
    We counted 65 ports.

    - Brest
  </Caption>
</Figure>

Run it:

    ports --count
"""
    passages = read_one(tmp_path / "a.mdx", source).passages
    assert [one.text.strip() for one in passages if one.kind == "code"] == ["ports --count"]
    assert "We counted 65 ports." in passages[0].text


@pytest.mark.parametrize("name", marked.PORTS)
def test_a_table_keeps_two_header_rows_and_an_empty_cell(tmp_path, name):
    (table,) = (one for one in read_one(tmp_path / name, marked.PORTS[name]).passages if one.kind == "table")
    assert table.lead == "Port | 2022 In | 2022 Out | 2023 In | 2023 Out"
    assert table.text == "Brest | 10 |  | 13 | 14\nCork | 5 | 6 | 7 | 8"


@pytest.mark.parametrize(
    ("name", "source", "text"),
    [
        ("a.tex", r"It is 1$\frac{1}{2}$ or $\frac{a+b}{2}$ of $x^{n+1}$.", "It is 1 1/2 or (a+b)/2 of x^(n+1)."),
        ("a.tex", r"Caf\'e: 5\% of \$3 is $3\times10^{-5}$.$^2$", "Café: 5% of $3 is 3×10^-5."),
        ("a.tex", r"\ours{} is \emph{fast}.", r"\ours is fast."),
        ("a.md", r"It is $$\frac{1}{4}$$ of $5 or $6.", "It is 1/4 of $5 or $6."),
        (
            "a.html",
            "<html><p>It is <math><mfrac><mn>1</mn><mn>3</mn></mfrac></math> km<sup>2</sup>.",
            "It is 1/3 km^2.",
        ),
        ("a.html", "<html><p>It has 48<sup>2</sup> staff.", "It has 48 [2] staff."),
        (
            "a.docx",
            docx(f"<w:p>{marked.run('It is ')}<oMath><f><num><t>1</t></num><den><t>4</t></den></f></oMath></w:p>"),
            "It is 1/4",
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_formulas_keep_their_value(tmp_path, name, source, text):
    assert said(read_one(tmp_path / name, source)) == text


def test_a_row_of_units_joins_the_header(tmp_path):
    (table,) = read_one(tmp_path / "a.csv", "Firm,Staff,Sales\n,-,$\nAlder,120,1250.50\nBirch,45,310.25\n").passages
    assert (table.lead, table.text) == ("Firm | Staff | Sales ($)", "Alder | 120 | 1250.50\nBirch | 45 | 310.25")


def test_a_table_with_no_header_loses_no_row(tmp_path):
    cells = [("Architect", "Lio Brandt"), ("Height", "212 m"), ("Opened", "1987")]
    rows = "".join(f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>" for a, b in cells)
    document = read_one(tmp_path / "a.docx", docx(f"<w:tbl>{rows}</w:tbl>"))
    assert shape(document) == [("table", (), "", "Architect | Lio Brandt\nHeight | 212 m\nOpened | 1987")]


def test_one_column_is_a_list(tmp_path):
    document = read_one(tmp_path / "a.csv", "Notes\nAlder has 5 staff.\nBirch has 6.\n")
    assert shape(document)[-1] == ("list", (), "Notes", "Alder has 5 staff.\nBirch has 6.")


def test_tables_side_by_side_are_two(tmp_path):
    document = read_one(tmp_path / "a.csv", "Port,In,,Ship,Seats\nBrest,10,,Tern,240\nCork,5,,Skua,310\nOban,3,,,\n")
    assert [(one.lead, one.text) for one in document.passages] == [
        ("Port | In", "Brest | 10\nCork | 5\nOban | 3"),
        ("Ship | Seats", "Tern | 240\nSkua | 310"),
    ]


def test_a_caption_below_is_not_given_to_the_next_table():
    table = "| Port | In |\n|---|---|\n| {} | 1 |\n\n"
    text = f"{table.format('Brest')}Table 1: North.\n\n{table.format('Cork')}Table 2: South."
    found = [(one.section, one.text) for one in read_text(text, "x:1").passages if one.kind == "table"]
    assert found == [(("Table 1: North.",), "Brest | 1"), (("Table 2: South.",), "Cork | 1")]


def test_a_stroke_through_a_pdf_s_words_strikes_them_and_a_rule_does_not(tmp_path):
    words = [(60, 700, 10, "It has"), (87, 700, 10, "120"), (104, 700, 10, "340 staff.")]
    struck = read_one(tmp_path / "a.pdf", pdf([words], drawing="0.5 w 87 703 m 102 703 l S\n"))
    ruled = read_one(tmp_path / "a.pdf", pdf([words], drawing="0.5 w 20 703 m 500 703 l S 87 698.5 m 102 698.5 l S\n"))
    assert (said(struck), said(ruled)) == ("It has 340 staff.", "It has 120 340 staff.")


def test_a_pdf_s_footnote_is_read_and_its_mark_is_no_power(tmp_path):
    line = [(60, 700, 10, "The quarry has many staff and lies near the town of Bangor."), (304, 704, 6, "1")]
    note = [(60, 104, 5, "1"), (63, 100, 8, "Norr Stone has owned it since then.")]
    assert said(read_one(tmp_path / "a.pdf", pdf([line + note]))).split("\n\n") == [line[0][3], note[1][3]]


def test_accounts_keep_their_labels_years_and_header_over_a_page_break(tmp_path):
    def rows(*lines):
        placed = (zip((60, 400, 420, 480, 500), line, strict=True) for line in lines)
        return [(x, 700 - 14 * n, 10, text) for n, line in enumerate(placed) for x, text in line if text]

    first = rows(
        ("", "", "2022", "", "2023"),
        ("Net sales to customers at home and abroad", "$", "1,200", "$", "1,350"),
        ("Cost of the goods that were sold to", "", "", "", ""),
        ("those customers", "", "700", "", "810"),
    )
    document = read_one(
        tmp_path / "a.pdf", pdf([first, rows(("Tax", "", "50", "", "61"), ("Profit", "", "450", "", "479"))])
    )
    assert [(one.page, one.lead) for one in document.passages] == [(1, " | 2022 | 2023"), (2, " | 2022 | 2023")]
    assert said(document).split("\n") == [
        "Net sales to customers at home and abroad | $1,200 | $1,350",
        "Cost of the goods that were sold to those customers | 700 | 810",
        "Tax | 50 | 61",
        "Profit | 450 | 479",
    ]


def test_accounts_keep_two_bare_years_a_long_name_and_the_sentence_that_leads_in(tmp_path):
    lines = [
        [(60, "Net sales in each region were as follows \\(in millions\\):")],
        [(300, "2022"), (360, "2023")],
        [(60, "Sales to customers at home and abroad, by region of delivery")],
        [(60, "North"), (300, "1,200"), (360, "1,350")],
        [(60, "South"), (300, "700"), (360, "810")],
    ]
    page = [(x, 700 - 14 * n, 10, text) for n, line in enumerate(lines) for x, text in line]
    table = read_one(tmp_path / "a.pdf", pdf([page])).passages[-1]
    assert table.section == ("Net sales in each region were as follows (in millions):",)
    assert (table.lead, table.text.split("\n")[1:]) == (
        " | 2022 | 2023",
        ["North | 1,200 | 1,350", "South | 700 | 810"],
    )


def test_a_row_whose_name_nearly_meets_its_figure_stays_in_the_table(tmp_path):
    rows = [("*Model", "*F1"), ("WordNet first sense baseline", "65.9"), ("Alder", "69.9"), ("Birch", "70.1")]
    page = [(x, 700 - 14 * n, 10, text) for n, row in enumerate(rows) for x, text in zip((60, 186), row, strict=True)]
    [table] = read_one(tmp_path / "a.pdf", pdf([page])).passages
    assert (table.lead, table.text.split("\n")[0]) == ("Model | F1", "WordNet first sense baseline | 65.9")


@pytest.mark.parametrize("heading", ["1 Introduction", "II. Methods", "Contents", "Background"])
def test_a_heading_is_not_a_pdf_s_title(tmp_path, heading):
    body = [
        (60, 670 - 12 * n, 10, "The tides at Brest were measured each hour by the harbour office.") for n in range(8)
    ]
    pages = [[(60, 700, 14, f"*{heading}"), *body], [(60, 700, 14, "*Results"), (60, 500, 10, "They rose.")]]
    assert read_one(tmp_path / "a.pdf", pdf(pages)).title is None


def with_part(data: bytes, name: str, content: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        return package({**{part: old.read(part) for part in old.namelist()}, name: content})


def test_a_word_list_whose_bullet_is_an_open_box_states_nothing(tmp_path):
    item = '<w:p><w:pPr><w:numPr><w:numId w:val="{}"/></w:numPr></w:pPr><w:r><w:t>{}</w:t></w:r></w:p>'
    lists = "".join(
        f'<abstractNum abstractNumId="{n}"><lvl ilvl="0"><lvlText val="{box}"/></lvl></abstractNum>'
        f'<num numId="{n}"><abstractNumId val="{n}"/></num>'
        for n, box in ((1, "☐"), (2, "☒"))
    )
    body = docx(item.format(1, "Buy a kiln") + item.format(2, "Hire a cooper"))
    content = with_part(body, "word/numbering.xml", f"<numbering>{lists}</numbering>")
    assert said(read_one(tmp_path / "a.docx", content)) == "Hire a cooper"


def test_a_formula_that_stands_apart_keeps_its_value(tmp_path):
    body = opendocument('<text:p>It is <draw:frame><draw:object href="Formula-0/"/></draw:frame> full.</text:p>')
    odt = with_part(body, "Formula-0/content.xml", "<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>")
    for name, content in (("a.odt", odt), ("a.rst", "It is :math:`\\frac{3}{4}` full.")):
        assert said(read_one(tmp_path / name, content)) == "It is 3/4 full."


TABLES_WITH_CAPTIONS = {
    "a.tex": r"\begin{longtable}{ll}\caption{Table 1: Casks.}\\ \toprule\noalign{} Beer & Casks \\ \midrule"
    r"\endfirsthead Beer & Casks \\ \endhead Continued & \\ \endfoot Pale ale & 310 \\ Stout & 95 \end{longtable}",
    "a.rst": ".. table:: Table 1: Casks.\n\n   ======== =====\n   Beer     Casks\n   ======== =====\n"
    "   Pale ale 310\n   Stout    95\n   ======== =====\n",
    "a.html": f"<p>{'The brewery sold more casks than in any year before. ' * 6}</p>"
    '<ul><li><label><input type="checkbox" checked>Hire a cooper</label></li></ul><table><caption>Table 1: Casks.'
    "</caption><tr><th>Beer<th>Casks<tr><td>Pale ale<td>310<tr><td>Stout<td>95</table>",
}


@pytest.mark.parametrize("name", TABLES_WITH_CAPTIONS)
def test_a_table_has_its_caption_and_its_header_once(tmp_path, name):
    table = shape(read_one(tmp_path / name, TABLES_WITH_CAPTIONS[name]))[-1]
    assert table == ("table", ("Table 1: Casks.",), "Beer | Casks", "Pale ale | 310\nStout | 95")
