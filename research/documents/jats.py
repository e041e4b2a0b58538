"""Journal articles in JATS XML, as PubMed Central and publishers give them, by way of HTML."""

import re

from lxml import etree
from lxml.html import Element, HtmlElement

from kg.errors import DocumentError
from research.documents.formulas import formula_text
from research.documents.html_blocks import html_blocks, inner_text, translate
from research.documents.latex import strip_latex
from research.documents.metadata import stated_date
from research.documents.outline import Outline, TextBlock
from research.documents.packages import local_name, parse_xml

_SAME = frozenset("p sup table thead tbody tfoot tr td th".split())
_TAGS = {"list": "ul", "list-item": "li", "def-item": "li", "bold": "b", "preformat": "pre", "code": "pre"}
_TAGS |= {"break": "br", "table-wrap": "figure", "caption": "figcaption", "disp-formula": "span", "term": "div"}
_TAGS |= dict.fromkeys(("sec", "app", "boxed-text", "disp-quote", "fig", "table-wrap-foot", "abstract"), "div")
_UNREAD = frozenset(
    """strike ref-list ack object-id graphic inline-graphic media alt-text long-desc permissions
    supplementary-material label""".split()
)


def read_jats(data: bytes) -> Outline:
    articles = list(parse_xml(data).iter("{*}article"))
    if len(articles) != 1:
        raise DocumentError(f"It holds {len(articles)} articles: save each one as a file of its own.")
    article = articles[0]
    _simplify(article)
    meta = article.find("{*}front/{*}article-meta")
    meta = article if meta is None else meta
    blocks: list[TextBlock] = []
    for abstract in meta.iterfind("{*}abstract"):
        blocks += [TextBlock("heading", "Abstract", 1), *html_blocks(translate(abstract, _rule))]
    for name in ("body", "back", "floats-group"):
        for part in article.iterfind(f"{{*}}{name}"):
            blocks += [TextBlock("heading", "", 0), *html_blocks(translate(part, _rule))]
    title = meta.find(".//{*}article-title")
    authors = [
        " ".join(filter(None, [person.findtext(f".//{{*}}{part}") for part in ("given-names", "surname", "collab")]))
        for person in meta.iter("{*}contrib")
        if person.get("contrib-type", "author") == "author"
    ]
    dates = sorted(filter(None, map(_date, meta.iterfind("{*}pub-date"))), key=lambda day: (-len(day), day))
    dois = [name.text or "" for name in meta.iterfind("{*}article-id") if name.get("pub-id-type") == "doi"]
    named = None if title is None else inner_text(translate(title, _rule))
    return Outline(blocks, named, tuple(authors), dates[0] if dates else None, tuple(dois[:1]))


def _simplify(article: etree._Element) -> None:
    """Keep one of each set of alternatives, and put the label of a table or a figure into its caption."""
    for choice in article.iter("{*}alternatives"):
        best = next((one for name in ("table", "math", "tex-math") for one in choice.iterfind(f"{{*}}{name}")), None)
        choice[:] = [] if best is None else [best]
    etree.strip_tags(article, "{*}alternatives")
    for figure in article.iter("{*}table-wrap", "{*}fig"):
        if (caption := figure.find("{*}caption")) is None:
            figure.insert(0, caption := etree.Element("caption"))
        if len(caption) and not (caption.text or "").strip():
            caption[0].text = _label(figure) + (caption[0].text or "")
        else:
            caption.text = _label(figure) + (caption.text or "")


def _label(figure: etree._Element) -> str:
    label = (figure.findtext("{*}label") or "").strip(" .:")
    return f"{label}: " if label else ""


def _rule(element: etree._Element) -> HtmlElement | str | None:
    name, parent = local_name(element), local_name(element.getparent())
    match name:
        case "title" if parent in ("sec", "app"):
            return Element(f"h{min(sum(1 for _ in element.iterancestors('{*}sec', '{*}app', '{*}abstract')), 6)}")
        case "title":
            return None if parent == "abstract" else Element("p")
        case "math":
            return formula_text(element)
        case "tex-math":  # Publishers wrap a formula in a whole LaTeX document.
            formula = re.sub(r"(?s).*\\begin\{document\}|\\end\{document\}.*", "", element.text or "").strip(" \n$")
            return strip_latex(f"${formula}$")
        case "xref":
            is_mark = element.get("ref-type") in ("fn", "table-fn", "aff") or element.find("{*}sup") is not None
            return None if is_mark else Element("span")
        case "sup" if element.find("{*}xref") is not None:
            return None
        case "fn":
            return Element("span" if parent in ("p", "td", "th") else "div", {"class": "footnote"})
        case "td" | "th":
            return Element(name, {key: element.get(key) for key in ("colspan", "rowspan") if element.get(key)})
    return None if name in _UNREAD else Element(name if name in _SAME else _TAGS.get(name, "span"))


def _date(element: etree._Element) -> str | None:
    year, month, day = ((element.findtext(f"{{*}}{part}") or "").strip() for part in ("year", "month", "day"))
    if "pmc" in element.get("pub-type", "") or "nihms" in element.get("pub-type", ""):  # When the archive got it.
        return None
    return stated_date("-".join(filter(None, [year, month, day]))) or stated_date(year)
