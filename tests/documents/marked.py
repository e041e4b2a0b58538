"""One text and one table in each format, with all that the format can strike out, raise or hide.

Whatever names Bern or 120 is no fact.
"""

from tests.documents import samples


def run(text: str, look: str = "") -> str:
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def _docx() -> bytes:
    raised = '<w:vertAlign w:val="superscript"/>'
    runs = run("It has ") + run("120", "<w:strike/>") + run("340 staff.") + run("3", raised) + run(" It holds 10")
    runs += run("6", raised) + run(" tonnes.") + run(" It is in Bern.", "<w:vanish/>")
    return samples.docx(f"<w:p>{runs}</w:p>{samples.paragraph('☐ Move to Bern')}")


def _pptx(deck) -> None:
    paragraph = deck.slides[0].placeholders[1].text_frame.paragraphs[0]
    raised = {"baseline": "30000"}
    parts = [("It has ", {}), ("120", {"strike": "sngStrike"}), ("340 staff.", {}), ("3", raised)]
    for text, look in [*parts, (" It holds 10", {}), ("6", raised), (" tonnes.", {})]:
        piece = paragraph.add_run()
        piece.text = text
        piece._r.get_or_add_rPr().attrib.update(look)
    deck.slides[1].element.set("show", "0")


_HTML = """<p>It has <del>120</del>340 staff.<sup>3</sup> It holds 10<sup>6</sup> tonnes.<!-- Bern -->
<span style="text-decoration: line-through">It is in Bern.</span></p><ul><li><input type="checkbox"/> Bern</li></ul>"""
_MARKDOWN = """---
layout: Bern
---
import Map from './Bern.js'

It has ~~120~~340 staff.[^1] It holds $10^6$ tonnes. %%Bern%% {{< map "Bern" >}} {/* Bern */} {--Bern--}

<!-- Bern -->

- [ ] Move
  - to Bern

[^1]: Norr Stone owns it.
"""
STAFF = {
    "a.md": _MARKDOWN,
    "a.ipynb": samples.notebook(_MARKDOWN),
    "a.htm": f"<html><body>{_HTML}</body></html>",
    "a.epub": samples.epub(_HTML),
    "a.eml": samples.mail(_HTML, kind="html"),
    "a.docx": _docx(),
    "a.pptx": samples.pptx([("Staff", ""), ("Old", "It is in Bern.")], _pptx),
    "a.odt": samples.opendocument(
        """<text:tracked-changes><text:p>Bern</text:p></text:tracked-changes>
        <text:p>It has <text:span text:style-name="S">120</text:span>340 staff.<text:note><text:note-citation>3
        </text:note-citation><text:note-body><text:p>Norr Stone owns it.</text:p></text:note-body></text:note>
        It holds 10<text:span text:style-name="U">6</text:span><text:s/>tonnes.
        <office:annotation><text:p>Bern</text:p></office:annotation></text:p>"""
    ),
    "a.rtf": r"""{\rtf1\ansi It has {\strike 120}340 staff.{\super\chftn}{\footnote\pard Norr Stone owns it.\par}
 It holds 10{\super 6} tonnes.{\deleted  Bern}{\*\annotation Bern}\par}""",
    "a.tex": r"""\documentclass{article}\newcommand{\staff}[1]{\textbf{#1} staff}
\begin{document}
It has \sout{120}\staff{340}.\footnote{Norr Stone owns it.} It holds $10^{6}$ tonnes~\cite{Bern}. % Bern
\iffalse Bern \fi \todo{Bern}
\begin{itemize}\item[$\square$] Bern\end{itemize}
\end{document}""",
    "a.nxml": samples.jats(
        """<p>It has <strike>120</strike>340 staff.<fn><label>3</label><p>Norr Stone owns it.</p></fn>
        It holds 10<sup>6</sup> tonnes.<sup><xref ref-type="bibr">120</xref></sup><!-- Bern --></p>"""
    ),
    "a.adoc": """:count: 340

It has [.line-through]#120# *{count}* staff.footnote:[Norr Stone owns it.] It holds 10^6^ tonnes.
// Bern

ifdef::old[]
Bern
endif::[]

////
Bern
////

* [ ] Bern
""",
    "a.org": """It has +120+ *340* staff.[fn:1] It holds 10^{6} tonnes.
# Bern
- [ ] Bern

[fn:1] Norr Stone owns it.
* TODO Move the whole firm to Bern
* COMMENT Old
** Place
Bern
""",
}
WITH_FOOTNOTE = ("a.md", "a.ipynb", "a.odt", "a.rtf", "a.tex", "a.nxml", "a.adoc", "a.org")


def _merged(book) -> None:
    for area in ("B1:C1", "D1:E1", "A1:A2"):
        book.active.merge_cells(area)


def _odf_row(*cells: str) -> str:
    return (
        "<table:table-row>" + "".join(cell if "<" in cell else _odf_cell(cell) for cell in cells) + "</table:table-row>"
    )


def _odf_cell(text: str, more: str = "") -> str:
    return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"


_ROWS = [
    ["Port", "2022", "", "2023", ""],
    ["", "In", "Out", "In", "Out"],
    ["Brest", 10, "", 13, 14],
    ["Cork", 5, 6, 7, 8],
]
_YEARS = (
    _odf_cell(year, 'table:number-columns-spanned="2"') + "<table:covered-table-cell/>" for year in ("2022", "2023")
)
_ODF = (
    "<table:table>"
    + _odf_row("Port", *_YEARS)
    + "".join(_odf_row(*map(str, row)) for row in _ROWS[1:])
    + "</table:table>"
)
_TABLE = """<table><thead><tr><th rowspan="2">Port</th><th colspan="2">2022</th><th colspan="2">2023</th></tr>
<tr><th>In</th><th>Out</th><th>In</th><th>Out</th></tr></thead><tr><td>Brest</td><td>10</td><td></td><td>13</td>
<td>14</td></tr><tr><td>Cork</td><td>5</td><td>6</td><td>7</td><td>8</td></tr></table>"""
_PLACED = [(100, 700, "Port"), (218, 700, "2022"), (338, 700, "2023")] + [
    (x, 686 - 14 * n, str(cell))
    for n, row in enumerate(_ROWS[1:])
    for x, cell in zip((100, 190, 250, 310, 370), row, strict=True)
    if cell
]
PORTS = {
    "a.csv": "\n".join(",".join(map(str, row)) for row in _ROWS),
    "a.org": "\n".join("|" + "|".join(map(str, row)) + "|" for row in _ROWS),
    "a.rtf": "{\\rtf1 "
    + "".join("\\intbl " + "".join(f"{cell}\\cell " for cell in row) + "\\row" for row in _ROWS)
    + "}",
    "a.xlsx": samples.xlsx([[cell or None for cell in row] for row in _ROWS], _merged),
    "a.ods": samples.opendocument(_ODF, "spreadsheet"),
    "a.odt": samples.opendocument(_ODF),
    "a.epub": samples.epub(_TABLE),
    "a.nxml": samples.jats(f"<table-wrap>{_TABLE}</table-wrap>"),
    "a.ipynb": samples.notebook(outputs=[{"data": {"text/html": ["<div><style>td {}</style>", _TABLE, "</div>"]}}]),
    "a.adoc": "|===\n.2+|Port 2+|2022 2+|2023\n|In|Out|In|Out\n|Brest |10 | |13 |14\n|Cork |5 |6 |7 |8\n|===",
    "a.tex": r"""\begin{tabular}{lrrrr}\toprule Port & \multicolumn{2}{c}{2022} & \multicolumn{2}{c}{2023} \\
\cmidrule(lr){2-3} & In & Out & In & Out \\ \midrule Brest & 10 & & 13 & 14 \\ Cork & 5 & 6 & 7 & 8 \end{tabular}""",
    "a.pdf": samples.pdf([[(x, y, 10, text) for x, y, text in _PLACED]]),
}
