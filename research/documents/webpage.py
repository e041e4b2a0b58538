"""HTML documents: a web page's main text and what it says about itself, and the chapters of an EPUB book."""

import posixpath
import re
import warnings
import zipfile
from copy import deepcopy
from datetime import timedelta
from itertools import groupby, takewhile
from urllib.parse import unquote

import htmldate
from lxml.html import HtmlElement

from kg.errors import DocumentError
from kg.records import DateOrigin
from kg.text.dates import first_day
from research.documents.charsets import clean, decode, one_line
from research.documents.html_blocks import html_blocks, parse_html
from research.documents.metadata import find_dates, split_authors, stated_date
from research.documents.outline import Outline, TextBlock
from research.documents.packages import attribute, open_package, parse_xml, read_part

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # About its downloader, which is never used.
    import trafilatura

_PUBLISHED = (
    *("citation_publication_date", "citation_date", "article:published_time", "datepublished"),
    *("dcterms.issued", "dc.date.issued", "dc.date", "date"),
)
_EDITED = (
    *("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "dc.date.modified"),
    *("last-modified", "revised", "updated_at"),
)
_JSON_EDIT = re.compile(r'"dateModified"\s*:\s*"([^"]{4,40})"')
_EDIT_NOTICE = re.compile(r"(?i)(?:last (?:edited|modified|updated)|zuletzt|dernière modification|última vez)(.{0,70})")
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{4,40})"')
_FULL_DATE = re.compile(r"\d{4}\D{1,2}\d\d?\D{1,2}\d\d?|\w+\.? \d\d?\w{0,2}, \d{4}|\d\d?\w{0,2} \w+ \d{4}")
_TOUCHING_UP = timedelta(days=7)
"""An article that was saved again this soon after it came out keeps the date that it is cited by."""
_TELLING = 50
"""A block of this many letters is not found in the main text by chance."""
# Past these sizes the extractor's time grows faster than the page, and the page's own markup has to do.
_MOST_ELEMENTS = 15_000
_MOST_SOURCE = 3_000_000
_MOST_TEXT = 400_000

# In XHTML any tag may close itself. An HTML parser would let an empty title or script swallow the chapter.
_SELF_CLOSED = re.compile(r"<(?!br\b|hr\b)([a-zA-Z][\w:]*+)((?:\s[^<>]*?)?)/>")


def read_html(data: bytes, charset: str | None = None) -> Outline:
    text = clean(decode(data, charset))
    tree = parse_html(re.sub(r"\s{100,}", "\n", text))  # The date finder is quadratic in a run of spaces.
    meta = _meta(tree)
    blocks = html_blocks(tree)
    title = _title(tree, meta, blocks)
    dates = [value for name in _PUBLISHED for value in meta.get(name, [])] + _JSON_DATE.findall(text)[:1]
    published = next(filter(stated_date, dates), None)
    edited = _last_edit(tree, meta, text)
    byline_date = _byline_date(blocks, title)
    authors = [name for value in meta.get("citation_author") or meta.get("author", []) for name in split_authors(value)]
    is_modest = len(text) <= _MOST_SOURCE and sum(len(block.text) for block in blocks) <= _MOST_TEXT
    if is_modest and sum(1 for _ in tree.iter()) <= _MOST_ELEMENTS:
        # The extensive search would settle for any date in the page, such as that of a link to another article.
        published = published or htmldate.find_date(deepcopy(tree), extensive_search=False, original_date=True)
        blocks = _main_blocks(blocks, trafilatura.extract(tree, include_comments=False, favor_recall=True) or "")
    elif (main := tree.find(".//main")) is not None:
        blocks = html_blocks(main)
    if not any(block.kind != "heading" for block in blocks):
        raise DocumentError("The page has no text, or shows it only with JavaScript: save it from a browser.")
    ids = [*meta.get("citation_doi", []), *(f"arxiv:{name}" for name in meta.get("citation_arxiv_id", []))]
    origin: DateOrigin = "metadata" if published else "text"
    first, last = (stated_date(day or "") for day in (published, edited))
    is_touched_up = first and last and len(first) == 10 and first_day(last) - first_day(first) <= _TOUCHING_UP
    properties = [("modified", edited)] if edited and not is_touched_up else []
    return Outline(blocks, title, tuple(authors), published or byline_date, tuple(ids), origin, properties)


def _last_edit(tree: HtmlElement, meta: dict[str, list[str]], source: str) -> str | None:
    """When the page says that its text was last changed. A paper's page changes, but the paper does not."""
    if "citation_title" in meta:
        return None
    stated = [value for name in _EDITED for value in meta.get(name, [])] + _JSON_EDIT.findall(source)[:1]
    stated += tree.xpath("//time[@itemprop='dateModified']/@datetime")[:1]
    notices = tree.xpath("//*[contains(@id, 'lastmod') or contains(@class, 'last-updated')] | //footer")
    for notice in _EDIT_NOTICE.findall(one_line(" ".join(one.text_content() for one in notices[:5]))):
        stated += [day for day, _, _ in find_dates(notice)]
    return next(filter(stated_date, stated), None)


def _meta(tree: HtmlElement) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for tag in tree.iter("meta"):
        name = tag.get("name") or tag.get("property") or tag.get("itemprop")
        if name and (content := one_line(tag.get("content", ""))):
            found.setdefault(name.lower(), []).append(content)
    return found


def _title(tree: HtmlElement, meta: dict[str, list[str]], blocks: list[TextBlock]) -> str:
    """The page's title without the name of its site, which is what a heading that repeats a part of it gives."""
    if "citation_title" in meta:
        return meta["citation_title"][0]
    full = meta.get("og:title", [""])[0] or one_line(tree.findtext(".//title") or "")
    site = meta.get("og:site_name", [""])[0]
    headings = [block.text for block in blocks if block.kind == "heading" and block.level <= 2][:20]
    edges = [
        name for name in headings if name and name != site and re.search(rf"^{re.escape(name)}(?:$| [-|–—·»:])", full)
    ]
    return max(edges, key=len, default="") or re.sub(rf" [-|–—·»] {re.escape(site)}$", "", full)


def _byline_date(blocks: list[TextBlock], title: str) -> str | None:
    """A date in one of the short lines right under the title."""
    at = next((n for n, block in enumerate(blocks) if block.kind == "heading" and block.text == title), len(blocks))
    lines = takewhile(lambda block: len(block.text) < 100 and not block.text.endswith("."), blocks[at + 1 : at + 4])
    return next(filter(None, (stated_date(found) for block in lines for found in _FULL_DATE.findall(block.text))), None)


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)


def _main_blocks(blocks: list[TextBlock], main_text: str) -> list[TextBlock]:
    """The blocks that the extractor took for the main text. It only chooses: structure and wording are the page's."""
    main = _letters(main_text)
    keys = [_letters(block.header + block.text) for block in blocks]
    chosen = [key[:_TELLING] in main or key[-_TELLING:] in main for key in keys]
    enough = [_TELLING // 3 if block.kind == "table" else _TELLING for block in blocks]  # A table is mostly figures.
    telling = [n for n, key in enumerate(keys) if chosen[n] and len(key) >= enough[n]]
    if not telling:
        return blocks
    start, end = telling[0], telling[-1] + 1
    while start and (chosen[start - 1] or blocks[start - 1].kind == "heading") and blocks[start].level != 1:
        start -= 1
    while end < len(blocks) and chosen[end]:
        end += 1
    kept: list[TextBlock] = []
    for kind, places in groupby(range(start, end), key=lambda n: blocks[n].kind):
        run = list(places)
        is_whole = kind in ("heading", "code", "table", "note") or (
            kind == "list" and 2 * sum(chosen[n] for n in run) > len(run)
        )
        if is_whole or kind != "list":
            kept += (blocks[n] for n in run if is_whole or chosen[n])
    return kept + [block for block in blocks[end:] if block.kind == "note"]


def read_epub(data: bytes) -> Outline:
    with open_package(data) as archive:
        container = parse_xml(read_part(archive, "META-INF/container.xml"))
        place = attribute(container.find(".//{*}rootfile"), "full-path")
        package = parse_xml(read_part(archive, place))
        items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
        names = {
            id: posixpath.normpath(posixpath.join(posixpath.dirname(place), unquote(item.get("href", ""))))
            for id, item in items.items()
        }
        locked = _locked(archive)
        styles = "".join(
            read_part(archive, name).decode(errors="replace") for name in archive.namelist() if name.endswith(".css")
        )
        outline = Outline()
        for id in dict.fromkeys(entry.get("idref") for entry in package.iterfind("{*}spine/{*}itemref")):
            if names.get(id) in locked:
                raise DocumentError("The book is locked by DRM: get a copy without it.")
            if names.get(id) not in archive.NameToInfo or "html" not in items[id].get("media-type", ""):
                outline.remarks.append(f"Its part {names.get(id, id)} is missing or is no text, and was not read.")
            elif "nav" not in items[id].get("properties", "").split():
                page = _SELF_CLOSED.sub(r"<\1\2></\1>", clean(decode(read_part(archive, names[id]))))
                outline.blocks += html_blocks(parse_html(page, styles))

    def stated(name: str) -> list[str]:
        return [text for field in package.iterfind(f"{{*}}metadata//{{*}}{name}") if (text := field.text or "").strip()]

    outline.title = next(iter(stated("title")), None)
    outline.authors = tuple(stated("creator"))
    outline.published = next((day for day in stated("date") if day.strip() > "1"), None)  # Calibre's unknown is 0101.
    outline.work_ids = tuple(name.strip().removeprefix("urn:") for name in stated("identifier"))
    return outline


def _locked(archive: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in archive.NameToInfo:
        return set()
    listing = parse_xml(read_part(archive, "META-INF/encryption.xml"))
    return {unquote(part.get("URI", "")) for part in listing.iter("{*}CipherReference")}
