"""Text in an unknown markup: reStructuredText, Markdown or none."""

import re
from collections.abc import Sequence
from itertools import islice

from kg.errors import DocumentError, UsageError
from kg.records import Document
from kg.text.dates import parse_date
from research.documents import limits
from research.documents.charsets import clean, one_line
from research.documents.metadata import build_document
from research.documents.outline import Outline
from research.documents.plain import read_plain
from research.documents.rst import read_rst

_RST_SIGNS = re.compile(
    r"^\.\. \S|:\w{1,20}:`[^`\n]|[^:\s]::\n\n +\S|`__?(?!\w)|\]_(?!\w)|^(?:~{4,}|\^{4,}|=+ +=[ =]*)$|^:\w[\w ]{0,30}: ",
    re.MULTILINE,
)
_MARKDOWN_SIGNS = re.compile(
    r"^#{1,6} \S|^ {0,3}```|\w\]\((?:http|[./#]|[\w-]{1,60}[./])|^\|? ?:?-{3,}+:? ?\||\A\s*+(?:---|\+\+\+)\n+[\"\w]"
    r"|^\[[^\]\n]{1,80}\]: https?://",
    re.MULTILINE,
)
_UNDERLINE = re.compile(r"\S\n(?:={3,}+|-{3,}+)$", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])\*\*\w[^*\n]{1,100}\S\*\*(?!\w)|</(?:[abip]|em|strong|su[bp])>")


def read_text(
    text: str, uri: str, *, title: str | None = None, published: str | None = None, authors: Sequence[str] = ()
) -> Document:
    """Read a record or an abstract. The metadata given wins over the text's own. Raises DocumentError."""
    limits.check_size(len(text), limits.TEXT_BYTES, "The text")
    outline = outline_text(text)
    outline.title = one_line(title or "") or outline.title
    outline.authors = tuple(authors) or outline.authors
    if published and published.strip():
        try:
            parse_date(one_line(published)[:100])
        except UsageError as error:
            raise DocumentError(str(error)) from error
        outline.published, outline.dated_by = one_line(published)[:100], "user"
    return build_document(outline, one_line(uri))


def outline_text(text: str, hint: str = "plain") -> Outline:
    text = clean(text)
    markup = _recognise(text[:100_000], hint)
    if markup == "markdown":
        from research.documents.markdown import read_markdown

        return read_markdown(text)
    return read_rst(text) if markup == "rst" else read_plain(text)


def _recognise(text: str, hint: str) -> str:
    """A file's name is believed unless its text shows only the signs of the other markup."""
    if hint == "rst" and (_UNDERLINE.search(text) or _RST_SIGNS.search(text)):
        return "rst"
    if hint == "plain" and "\n" not in text.strip():
        return "markdown" if _EMPHASIS.search(text) else "plain"
    rst, markdown = (len(list(islice(signs.finditer(text), 200))) for signs in (_RST_SIGNS, _MARKDOWN_SIGNS))
    if hint == "markdown":
        return "rst" if rst > 2 and not markdown else "markdown"
    underlines = len(_UNDERLINE.findall(text))
    if markdown > rst + underlines:
        return "markdown"
    if rst or underlines:
        return "rst"
    return "markdown" if _EMPHASIS.search(text) else hint
