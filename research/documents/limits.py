"""How much one input may hold. docs/limits.md states the same figures."""

from kg.errors import DocumentError

MEGABYTE = 1_000_000
FILE_BYTES = 200 * MEGABYTE
"""A PDF, an office file, a book, a notebook or a message, which is mostly pictures when it is large."""
XML_BYTES = 50 * MEGABYTE
"""What a package other than DOCX or XLSX, which are streamed, unpacks to beside its pictures."""
TEXT_BYTES = 50 * MEGABYTE
"""Any other file once unpacked, one line of JSON Lines, or the text of a PDF or DOCX file."""
MARKUP_BYTES = 20 * MEGABYTE
"""A web page, or a file of Markdown, XML, Org or AsciiDoc, whose parsers need far more memory for each byte."""
LATEX_BYTES = 5 * MEGABYTE
EXPANSION = 200
"""How many times its own size a gzipped mailbox or JSON Lines file may unpack to, once past TEXT_BYTES."""
PAGES = 5_000
OCR_PAGES = 300
DOWNLOADED_OCR_PAGES = 20
"""A search must not stall on a scanned book."""
PARTS = 20_000
CELLS = 3_000_000
NESTING = 40
TAG_NESTING = 200
COLUMNS = 2_000
SPAN = 50
"""The rows or columns that one merged cell is taken to cover."""


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise DocumentError(f"{what} is over the limit of {limit // MEGABYTE} MB: split it into smaller parts.")


def check_cells(count: int) -> None:
    if count > CELLS:
        raise DocumentError(f"It has over the limit of {CELLS:,} cells: keep only the sheets that matter.")


def check_nesting(depth: int) -> None:
    if depth > NESTING:
        raise DocumentError(f"Lists or quotations are nested more than {NESTING} deep: flatten them.")
