"""PDF: opening the file, reading its front page, and sorting its lines into headings, paragraphs, tables and notes."""

import re
import threading
from collections import Counter
from itertools import pairwise, takewhile
from math import inf
from statistics import median

import pypdfium2
import pypdfium2.raw as pdfium

from kg.errors import DocumentError
from kg.text.words import DOI, words
from research.documents import limits
from research.documents.metadata import split_authors, stated_date
from research.documents.outline import Outline, TextBlock, field_blocks, parse_fields, unwrap
from research.documents.pdf_lines import CELL_GAP, WIDE_SPACE, PdfLine, Scans, page_lines, reading_order
from research.documents.pdf_tables import CAPTION, TableLayout, split_tables, table_of
from research.language.sentences import sentence_spans

_PDFIUM = threading.Lock()
"""The library is not safe to call from two threads, even on different files."""
_TRUNCATED = "The PDF is truncated: download or copy it again."
_PAGE_NUMBER = re.compile(r"(?:page |p\. ?)?[-–— ]*(?:\d{1,5}|[ivx]{1,5})[-–— ]*(?:(?:of|/) ?\d+)?", re.IGNORECASE)
_ARXIV_STAMP = re.compile(r"(arXiv:\S+) +\[[\w.-]+\] +(\d{1,2} \w{3} \d{4})")
_IMPRINT = re.compile(
    r"©|\(c\) ?\d{4}|c ?[⃝○]|copyright|proceedings of|published|\bdoi\b|\bvol(?:ume|\.) ?\d", re.IGNORECASE
)
_SECTION = re.compile(
    r"(?:\d{1,2}(?:\.\d+)*\.?|[IVX]{1,4}\.|[A-Z]\.)\s+[^\W\d]"
    r"|(?i:(?:chapter|section|part|table|figure|appendix) [\dIVX]"
    r"|(?:abstract|introduction|(?:table of )?contents|summary|preface|foreword|einleitung|introducción)$)"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DATES = (
    re.compile(
        rf"Published(?: online| on)?:? (\d{{1,2}} {_MONTH} \d{{4}}|{_MONTH} \d{{1,2}}, \d{{4}}|\d{{4}}-\d\d-\d\d)"
    ),
    re.compile(rf"\b({_MONTH}) \d{{1,2}} ?[-–] ?(?:{_MONTH} )?\d{{1,2}}, (\d{{4}})"),  # The days of a conference.
    re.compile(r"(?:©|\([cC]\)|Copyright) ?((?:19|20)\d\d)\b(?![-–])"),
)
_NAME = re.compile(r"[^\W\d_a-z][^\W\d_]*[.'’-]?(?:[ -]?[^\W\d_]+[.'’]?){0,1}+(?: [^\W\d_][\w.'’-]*+){1,3}")
_NO_NAME = re.compile(
    r"univ|institut|department|school|college|research|lab|cent(?:er|re)|\binc\b|\bAI\b", re.IGNORECASE
)

_NUMBERED = re.compile(r"(?:(\d{1,2}|[A-Z])((?:\.\d{1,2})*)\.?|[IVX]{1,4}\.)\s+(?=[^\W\d_a-z])")
_USUAL_HEADING = re.compile(
    r"abstract|introduction|conclusions?|references|bibliography|acknowledge?ments?|appendix(?: \w)?", re.IGNORECASE
)
_BULLET = re.compile(r"[•◦▪●■‣\uf0b7\uf0a7]\s*|[–*-]\s+")
_COUNTER = re.compile(r"\(?\d{1,2}[.)]\s+(?=[^\W\d_a-z])")
_FINISHED = re.compile(r"[.!?:。！？][\"”’)\]]*$")


def read_pdf(data: bytes, ocr_pages: int) -> Outline:
    """The outline of a PDF. At most `ocr_pages` scanned pages are read."""
    with _PDFIUM:
        pages, info, scans = _open(data, ocr_pages)
    if not any(pages):
        raise DocumentError(" ".join(scans.remarks()) or "The PDF has no text.")
    stamp = _ARXIV_STAMP.search(" ".join(line.text for line in pages[0]))
    front_words = f" {' '.join(words(' '.join(line.text for line in pages[0])))} "
    pages = [[line for line in page if line.upright] or page for page in pages]
    size = body_size([line for page in pages for line in page])
    title_lines = _title_lines(pages, size)
    imprint = _imprint(pages[0], size)
    pages[0] = _without(pages[0], title_lines + imprint)
    lines = [line for page in _without_margins(pages, size) for line in reading_order(page)]
    front = _front_matter(lines)
    title = unwrap(line.text for line in title_lines)
    stated = info.get("Title", "")
    # The file's properties are often left over from a template, so they count only where the page agrees.
    if len(stated) >= 0.6 * len(title) and _stands_in(stated, front_words):
        title = stated
    authors = tuple(name for name in split_authors(info.get("Author", "")) if _stands_in(name, front_words))
    imprint_text = unwrap(line.text for line in imprint)
    about = f"{unwrap(line.text for line in front)} {imprint_text}".strip()
    header = list(takewhile(lambda line: parse_fields([line.text]) and len(line.text) < 70, lines[:10]))
    blocks = field_blocks(parse_fields([line.text for line in header]))
    for block in blocks:
        block.page = 1
    blocks += [TextBlock("boilerplate", about, page=1)] if about else []
    return Outline(
        blocks + pdf_blocks(lines[max(len(front), len(header)) :]),
        title or (stated if " " in stated and not re.search(r"\.\w{3,4}$|^Microsoft |^untitled", stated) else None),
        authors or _byline(front),
        stated_date(stamp[2]) if stamp else _date(about, front),
        (*([stamp[1]] if stamp else []), *DOI.findall(about)[:1]),
        "text",
        remarks=scans.remarks(),
        is_whole=not scans.unread,
        has_title_heading=False,
    )


def _open(data: bytes, ocr_pages: int) -> tuple[list[list[PdfLine]], dict[str, str], Scans]:
    # Readers rebuild what they can of a file that was cut short, and the missing pages would go unnoticed.
    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-8192:]:
        raise DocumentError(_TRUNCATED)
    try:
        document = pypdfium2.PdfDocument(data)
        try:
            scans = Scans(ocr_pages)
            return _read_pages(document, scans), document.get_metadata_dict(), scans
        finally:
            document.close()
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise DocumentError("The PDF is encrypted: save a copy without the password.") from error
        raise DocumentError("The PDF is damaged or truncated: get another copy.") from error


def _read_pages(document: pypdfium2.PdfDocument, scans: Scans) -> list[list[PdfLine]]:
    if len(document) > limits.PAGES:
        raise DocumentError(f"The PDF has {len(document)} pages, over the limit of {limits.PAGES}: split it.")
    pages: list[list[PdfLine]] = []
    size = 0
    for number, page in enumerate(document, 1):
        pages.append(scans.read(page, number, page_lines(page, number)))
        page.close()
        limits.check_size(size := size + sum(len(line.text) for line in pages[-1]), limits.TEXT_BYTES, "Its text")
    return pages


def _without(lines: list[PdfLine], unwanted: list[PdfLine]) -> list[PdfLine]:
    gone = set(map(id, unwanted))
    return [line for line in lines if id(line) not in gone]


def _stands_in(text: str, page_words: str) -> bool:
    return bool(words(text)) and f" {' '.join(words(text))} " in page_words


def _title_lines(pages: list[list[PdfLine]], size: float) -> list[PdfLine]:
    """The largest lines near the top of the first page, if they stand out and are not set as the headings are."""
    top = sorted(pages[0], key=lambda line: (-round(line.y), line.left))[:25]
    largest = max((line.size for line in top if len(re.findall(r"[^\W\d]", line.text)) > 3), default=0)
    lines: list[PdfLine] = []
    for line in top:
        if 0.93 * largest < line.size < 1.1 * largest and (not lines or lines[-1].y - line.y < 1.7 * largest):
            lines.append(line)
    stands_out = lines and (largest > 1.12 * size or (lines[0] is top[0] and all(line.bold for line in lines)))
    text = unwrap(line.text for line in lines)
    if not stands_out or _SECTION.match(text) or text.endswith((":", ",")) or stated_date(text):
        return []
    alike = {
        line.text
        for page in pages[:10]
        for line in page
        if (line.size, line.bold) == (lines[0].size, lines[0].bold) and line.text not in text and line.upright
    }
    body = [line for line in pages[0] if line.size == size] or lines
    is_centred = lines[0].left > min(line.left for line in body) + 2 * size
    is_cover = sum(len(line.text) for line in pages[0]) < 400
    is_unlike = is_cover or is_centred or any(map(_SECTION.match, alike)) or (len(alike) == 1 and largest > 1.5 * size)
    is_scattered = 2 * sum(map(str.isalpha, text)) < len(text.replace(" ", "")) or any(
        abs(a.y - b.y) < 2 and b.left - a.right > 3 * largest for a, b in pairwise(lines)
    )
    return lines if (not alike or is_unlike) and not is_scattered else []


def _imprint(page: list[PdfLine], size: float) -> list[PdfLine]:
    """The publisher's small print at the head or foot of the first page."""
    by_height = sorted(page, key=lambda line: line.y)
    edges = [line for line in by_height[:5] if line.y < 150] + by_height[:4:-1][:3]
    found = [line for line in edges if line.size < 0.95 * size and _IMPRINT.search(line.text)]
    foot = max((line.y for line in found if line in by_height[:5]), default=-inf)
    return [line for line in page if line.size < 0.95 * size and (line in found or line.y < foot + 2)]


def _without_margins(pages: list[list[PdfLine]], size: float) -> list[list[PdfLine]]:
    """The pages without page numbers, and without the headers and footers that recur at one height."""

    def key(line: PdfLine) -> tuple[str, int]:
        # Sentences and headings that differ in a number are text, not one header with a page number in it.
        is_text = line.text.endswith(".") or line.size > 1.1 * size
        return line.text if is_text else re.sub(r"\d+", "", line.text), round(line.y / 3)

    edges = [_edge_lines(page) for page in pages]
    seen = Counter(mark for lines in edges for mark in set(map(key, lines)))
    enough = 2 if len(pages) <= 5 else 3
    counts = Counter(step for lines in edges for step in {_numbering(line) for line in lines})

    def is_margin(line: PdfLine, page: list[PdfLine]) -> bool:
        if not _PAGE_NUMBER.fullmatch(line.text):
            return seen[key(line)] >= enough and bool(re.search(r"[^\W\d]", line.text))
        # A figure in a table's last row neither counts up with the pages nor stands alone.
        is_alone = sum(abs(other.y - line.y) < 0.5 * line.size for other in page) == 1
        step = _numbering(line)
        return is_alone or (step is not None and counts[step] >= min(enough, max(len(pages), 2)))

    return [
        _without(page, [line for line in edge if is_margin(line, page)])
        for page, edge in zip(pages, edges, strict=True)
    ]


def _numbering(line: PdfLine) -> int | None:
    """How far a printed page number is ahead of the page's place in the file."""
    number = _PAGE_NUMBER.fullmatch(line.text) and re.search(r"\d+", line.text)
    return int(number[0]) - line.page if number else None


def _edge_lines(page: list[PdfLine]) -> list[PdfLine]:
    """The one or two outermost rows at each end, where a gap parts them from the text."""
    found: list[PdfLine] = []
    for direction in (1, -1):
        lines = sorted(page, key=lambda line: direction * line.y)[:12]
        for n in range(1, len(lines)):
            if abs(lines[n - 1].y - lines[0].y) > 2 * lines[0].size:
                break
            if abs(lines[n].y - lines[n - 1].y) > 1.6 * lines[n].size:
                found += lines[:n]
                break
    return found + [line for line in sorted(page, key=lambda line: line.y)[:1] if line.text.isdecimal()]


def _front_matter(lines: list[PdfLine]) -> list[PdfLine]:
    """The names and addresses above a paper's abstract."""
    for n, line in enumerate(takewhile(lambda line: line.page == 1, lines[:40])):
        if re.match(r"abstract(?:$|[.:—–-])", line.text, re.IGNORECASE):
            return lines[:n]
    return []


def _byline(front: list[PdfLine]) -> tuple[str, ...]:
    lines = [line for line in front if (line.size, line.bold) == (front[0].size, front[0].bold)]
    parts = (part.strip() for line in lines for part in re.split(rf"[,;{CELL_GAP}{WIDE_SPACE}]| and ", line.text))
    names = (re.sub(r"^and |[^\w .'’-].*|\d.*", "", part).strip() for part in parts)
    return tuple(
        name for name in names if _NAME.fullmatch(name) and not _NO_NAME.search(name) and not stated_date(name)
    )


def _date(about: str, front: list[PdfLine]) -> str | None:
    """A date that the first page states. The file's own creation date only says when it was printed or saved."""
    spellings = [line.text for line in front] + [
        " ".join(match.groups()) for date in _DATES if (match := date.search(about))
    ]
    return next(filter(None, map(stated_date, spellings)), None)


def body_size(lines: list[PdfLine]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=10)


def pdf_blocks(lines: list[PdfLine]) -> list[TextBlock]:
    return _Layout(lines).blocks()


class _Layout:
    def __init__(self, lines: list[PdfLine]) -> None:
        self.lines = lines
        self.size = body_size(lines)
        steps = [a.y - b.y for a, b in pairwise(lines) if a.size == b.size == self.size and 0 < a.y - b.y < 3 * a.size]
        self.leading = median(steps) / self.size if steps else 1.2
        self.tabled: set[int] = set()
        """The first line of each table."""
        self.words = Counter(word for line in lines for word in re.findall(r"\w+(?:-\w+)*", line.text.lower()))
        self.compound_parts = {part for word in self.words if "-" in word for part in word.split("-")[:-1]}

    def blocks(self) -> list[TextBlock]:
        groups = self._groups()
        blocks: list[TextBlock] = []
        grid: TableLayout | None = None
        unfinished: TextBlock | None = None  # A paragraph that a column's end, a figure or a footnote broke off.
        for n, (group, below) in enumerate(pairwise([*groups, []])):
            if id(group[0]) in self.tabled:
                is_captioned = blocks and blocks[-1].text.lower().startswith("tab")
                if is_captioned or not self._is_chart(groups[n : n + 30]):
                    table, grid = table_of(group, grid)
                    blocks += table
                continue
            block = self._block(group, below)
            if block.kind == "heading" or len(block.text) > 300 or CAPTION.match(block.text):
                grid = None
            is_body = block.kind in ("prose", "list") and self._is_body(group[0]) and not CAPTION.match(block.text)
            if (
                unfinished
                and len(group) == 1
                and not block.text[:1].islower()
                and not _FINISHED.search(block.text[-6:])
            ):
                is_body = False  # A stray line of a table or a figure.
            if is_body and unfinished and block.kind == "prose" and len(unfinished.text) < 20_000:
                block = self._resume(unfinished, block)
            if block is not unfinished:
                blocks.append(block)
            if is_body or block.kind == "heading":
                is_full = group[-1].right - group[-1].left > 14 * self.size and CELL_GAP not in group[-1].text
                breaks_off = not below or below[0].page != group[-1].page or below[0].y > group[-1].y
                is_open = is_body and is_full and not group[-1].bold and not _FINISHED.search(block.text[-6:])
                unfinished = block if is_open and (breaks_off or not self._is_body(below[0])) else None
        return blocks

    def _is_chart(self, groups: list[list[PdfLine]]) -> bool:
        """Whether these lines are a chart's labels: they line up as cells do, but have a figure's caption below."""
        first = groups[0][0]
        ahead = (line for line, *_ in groups if CAPTION.match(line.text) or line.size > 0.85 * self.size)
        end = next(ahead, first)
        return end.page == first.page and end.text.startswith("Fig") and bool(CAPTION.match(end.text))

    def _is_body(self, line: PdfLine) -> bool:
        return abs(line.size - self.size) < 0.06 * self.size

    def _groups(self) -> list[list[PdfLine]]:
        groups: list[list[PdfLine]] = []
        for is_table, run in split_tables(self.lines):
            if is_table:
                self.tabled.add(id(run[0]))
                groups.append(run)
                continue
            for n, line in enumerate(run):
                if n and self._runs_on(groups[-1], line):
                    groups[-1].append(line)
                else:
                    groups.append([line])
        return groups

    def _runs_on(self, group: list[PdfLine], line: PdfLine) -> bool:
        above = group[-1]
        is_near = above.page == line.page and 0 < above.y - line.y < 1.25 * max(self.leading, 1.15) * line.size
        if not is_near or abs(above.size - line.size) > 0.08 * line.size or _BULLET.match(line.text):
            return False
        if CAPTION.match(line.text) and (len(group) == 1 or _FINISHED.search(above.text)):
            return False
        if (
            len(group) == 1
            and (_is_date(above) or (_is_date(line) and above.text[-1] in ".,"))
            and not line.text[0].islower()
        ):
            return False
        if above.bold != line.bold and len(group) <= 3 and all(earlier.bold == above.bold for earlier in group):
            return line.text[0].islower()
        if _USUAL_HEADING.fullmatch(above.text) or (line.bold and _NUMBERED.match(line.text)):
            return False
        is_short = above.right < max(line.right, group[0].right) - 4 * line.size
        if _FINISHED.search(above.text):
            is_indented = line.left - above.left > 0.6 * line.size and not _BULLET.match(above.text)
            return not (is_short or is_indented or line.marked or _COUNTER.match(line.text))
        return not (line.marked or (is_short and _COUNTER.match(line.text)))

    def _block(self, group: list[PdfLine], below: list[PdfLine]) -> TextBlock:
        first = group[0]
        if all(line.monospaced for line in group) and not self._is_body(first):
            return TextBlock("code", "\n".join(line.text for line in group), page=first.page)
        text = unwrap(self._dehyphenated([" ".join(line.text.split()) for line in group]))
        is_small = first.size < 0.93 * self.size
        if (level := self._heading_level(text, group, below)) is not None:
            return TextBlock("heading", text, level, first.page)
        if is_small and first.marked:
            return TextBlock("note", text, page=first.page)
        if bullet := _BULLET.match(text) or _COUNTER.match(text):
            return TextBlock("list", text[bullet.end() :], page=first.page)
        is_label = first.size < 0.7 * self.size or (is_small and len(text) < 60 and not _FINISHED.search(text))
        return TextBlock("boilerplate" if is_label and not CAPTION.match(text) else "prose", text, page=first.page)

    def _heading_level(self, text: str, group: list[PdfLine], below: list[PdfLine]) -> int | None:
        first = group[0]
        if len(group) > 3 or len(text) > 150 or not below or text[0].islower() or not re.search(r"[^\W\d]{2}", text):
            return None
        if first.page == 1 and _is_date(first):
            return None
        rank = -10 * round(first.size)
        if _USUAL_HEADING.fullmatch(_NUMBERED.sub("", text, 1)) and first.size > 0.78 * self.size:
            return rank
        is_larger = first.size > 1.08 * self.size
        if first.size < 0.93 * self.size or CAPTION.match(text) or text.endswith((".", ",", ";", ":")):
            return None
        if (numbered := _NUMBERED.match(text)) and (first.bold or is_larger or text.isupper()):
            return rank + (numbered[2] or "").count(".")
        over_text = below[0].size > 0.85 * self.size and (id(below[0]) not in self.tabled or is_larger)
        return rank + (0 if is_larger else 5) if (first.bold or is_larger) and over_text else None

    def _dehyphenated(self, lines: list[str]) -> list[str]:
        """Lines with each word that was broken at a line's end moved whole to the next."""
        for n in range(len(lines) - 1):
            rest, _, head = lines[n].rpartition(" ")
            if len(head) < 100 and re.search(r"\w[-–—/]$", head):
                lines[n], lines[n + 1] = rest, self._word_start(head, lines[n + 1]) + lines[n + 1]
        return lines

    def _word_start(self, head: str, below: str) -> str:
        """The start of a broken word, with its hyphen only when the document suggests a compound."""
        start, end = re.search(r"(\w*[^\W\d_])-$", head), re.match(r"[^\W\d_]+", below)
        if not (start and end):
            return head
        left, right = start[1].lower(), end[0].lower()
        if left + right in self.words:
            return head[:-1]
        if right in ("and", "or"):  # "pre- and post-war"
            return head + " "
        is_compound = f"{left}-{right}" in self.words or (
            len(left) > 3 and left in self.compound_parts and self.words[right] > 1
        )
        return head if is_compound or (end[0][0].isupper() and not start[1].isupper()) else head[:-1]

    def _resume(self, unfinished: TextBlock, block: TextBlock) -> TextBlock:
        """Join a paragraph's parts. Across pages only the broken sentence is joined, on the page where it began."""
        end = len(block.text) if block.page == unfinished.page else sentence_spans(block.text)[0][1]
        unfinished.text = unwrap(self._dehyphenated([unfinished.text, block.text[:end]]))
        block.text = block.text[end:].strip()
        return block if block.text else unfinished


def _is_date(line: PdfLine) -> bool:
    return len(line.text) < 40 and len(stated_date(line.text) or "") > 4
