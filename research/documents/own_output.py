"""Recognising knowhen's own output, so that a report never counts as evidence for what it cites.

The signs are in the content, so they survive a move, an edit, a conversion to another format and another home.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kg.records import READABLE_KINDS, Document

REASON = "knowhen wrote it, so it is no evidence. Add the documents that it cites instead."
SIGNATURE = "<!-- Written by knowhen. -->"
FOLDER_PAGES = ("findings", "hypotheses", "sources", "rounds")

_HEAD_BYTES = 1 << 16
_SIGNED = re.compile(r"Written (?:from what was known at \d{4}-\d\d-\d\dT|by knowhen in session [0-9a-f]{8})")
_MARKED = re.compile(
    r"""(?:✓|⚠|(?<!\S)[~?]|\(past(?::\ \w+)?\)\*?)\ufe0f?\s?\[\d+\.\d+[\],]  # A tag and its citation.
    | \[\d[\d,–\ ]*·\ (?:undated|[\w–\ ]{0,11}\d{4})\]  # A dated citation.
    | source\ dated\ [\w\ ]{0,10}\d{4}\)\*?\ \[\d  # The same after a writer's own words.
    | (?:\(|,\ )fact\ [0-9a-f]{8}\)  # A quote in a list of sources.
    | \b[0-9a-f]{8}\ ·\ (?:current|disputed|superseded|withdrawn|ended|retracted|out\ of)\b  # A fact in the terminal.
    | [✓⚠].{1,500}\ \[[0-9a-f]{8}\]  # A line of a timeline.""",
    re.VERBOSE,
)
_PRINTED = re.compile(
    r"""^\ {3}[0-9a-f]{8}\ ·\ .+\ ·\ confidence\ \d  # A fact.
    | ^\ {2}.+,\ (?:undated|[\w ]*\d{4})\ \[[0-9a-f]{8}\]$  # The source of an answer or a verdict.
    | ^First\ seen\ +Last\ seen\ +Value$ | →\ .+\ {2}\[[0-9a-f]{8}\]$  # A run of values, and a change.""",
    re.VERBOSE | re.MULTILINE,
)
_TABLE = re.compile(r"Authors\W{1,3}Sources\W{1,3}BibTeX keys\b")
_PAGE = re.compile(r"""<meta[^>]+generator[^>]+knowhen|<a class="skip" href="#report">Skip to the report""")
_JSON_KEYS = (
    ('"session"', '"known_at"', '"stop_reason"'),
    ('"superseded_by"', '"disputed_by"', '"evidence"'),
    ('"application"', '"knowhen"', '"exported_at"'),
    ('"prompt"', '"article"', "Written from what was known at"),
)
_BIBTEX_KEY = re.compile(r"^@\w+\s*\{\s*([^,\s]+),", re.MULTILINE)
_MOSTLY = 1 / 3


def is_own_file(path: Path) -> bool:
    """Whether it is a page, JSON, BibTeX, a table, a side page or a command's output. `without_own` knows prose."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace").lstrip()
    printed = filter(_PRINTED.search, text.replace("\r\n", "\n").split("\n\n"))
    if sum(map(len, printed)) > _MOSTLY * len(text) or _TABLE.search(text.partition("\n")[0]):
        return True
    if SIGNATURE in text:
        return True
    if text.startswith("<"):
        return bool(_PAGE.search(text))
    if text.startswith("{"):
        first = text.partition("\n")[0] if text.startswith('{"') else text
        return any(all(key in first for key in keys) for keys in _JSON_KEYS)
    if text.startswith(("@", "%")) and (keys := _BIBTEX_KEY.findall(text)):
        ours = sum(bool(re.fullmatch(r"[a-z0-9]+-[0-9a-f]{6}", key)) for key in keys)
        return "urldate" in text and ours > len(keys) / 2
    is_side_page = path.stem in FOLDER_PAGES and text.startswith(f"# {path.stem.title()}")
    return is_side_page and all(path.with_stem(name).exists() for name in FOLDER_PAGES)


def without_own(document: Document, say: Callable[[str], None]) -> Document | None:
    """The document without paragraphs pasted from knowhen's output. None if it is such output throughout."""
    marked = [passage for passage in document.passages if _MARKED.search(passage.text) or _SIGNED.search(passage.text)]
    if not marked:
        return document
    lines = [line for one in document.passages if one.kind in READABLE_KINDS for line in one.text.splitlines()]
    pasted = [line for line in lines if _MARKED.search(line)]
    if any(map(_SIGNED.search, lines)) or sum(map(len, pasted)) > _MOSTLY * sum(map(len, lines)):
        return None
    if not pasted:
        return document
    say(f"Left out of {document.path or document.uri} what was pasted into it from a knowhen report.")
    kept = (
        replace(one, text=re.sub(r"\n{3,}", "\n\n", "\n".join(rest)).strip()) if one in marked else one
        for one in document.passages
        for rest in [[line for line in one.text.split("\n") if not _MARKED.search(line)]]
    )
    return replace(document, passages=tuple(one for one in kept if one.text))
