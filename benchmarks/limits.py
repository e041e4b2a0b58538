"""Time and memory of each reader at one size and at ten times it, and of refusing what is past a limit.

Run it from the root of the repository as `python -m benchmarks.limits`. Each file is read in a process of its own,
capped at 2 GB of address space and two minutes of processor time, so it needs Linux. It needs no server and no data.
"""

import argparse
import gzip
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import psutil

from research.documents import Skipped, limits, read_file
from research.documents.limits import MEGABYTE
from tests.documents import samples

_MOST_MEMORY = 2 * 2**30
_MOST_SECONDS = 120
_WORDS = "tide harbour gauge pier channel office reading water decade spring north survey rose fell measured".split()

Maker = Callable[[list[str]], str | bytes]


def sentences(size: int) -> list[str]:
    """About `size` characters in all."""
    dice = random.Random(0)
    return [f"The {' '.join(dice.choices(_WORDS, k=10))} in {n:06}." for n in range(size // 80)]


def _groups(said: list[str], size: int) -> list[list[str]]:
    return [said[n : n + size] for n in range(0, len(said), size)]


def _each(template: str, start: str = "") -> Maker:
    return lambda said: start + "".join(template.format(" ".join(some), n=n) for n, some in enumerate(_groups(said, 5)))


_ROW = "<table:table-row>" + "<table:table-cell><text:p>{n}</text:p></table:table-cell>" * 2
_ROW += "<table:table-cell><text:p>{}</text:p></table:table-cell></table:table-row>"
_HTML = "<!doctype html><html><body><article>"
GROWING: dict[str, Maker] = {
    "text.txt": _each("{}\n\n"),
    "markdown.md": _each("## Part {n}\n\n**Note.** {}\n\n"),
    "rst.rst": _each("Part {n}\n===========\n\n*Note.* {}\n\n"),
    "page.html": _each("<h2>Part {n}</h2><p>{}</p>", _HTML),
    "table.csv": _each("{n},{}\n", "Number,Note\n"),
    "library.bib": _each("@article{{k{n}, title = {{Paper {n}}}, abstract = {{{}}}}}\n"),
    "records.jsonl": _each('{{"uri": "x:{n}", "text": "{}"}}\n'),
    "word.docx": lambda said: samples.docx("".join(samples.paragraph(" ".join(some)) for some in _groups(said, 5))),
    # The PDF, the slides and the LaTeX hold a tenth of the text, which makes 25 and 250 pages.
    "paper.pdf": lambda said: samples.pdf(
        [[(72, 740 - 13 * n, 10, line) for n, line in enumerate(page)] for page in _groups(said[::10], 50)]
    ),
    "slides.pptx": lambda said: samples.pptx([("Part", " ".join(some)) for some in _groups(said[::10], 20)]),
    "sheet.xlsx": lambda said: samples.xlsx([("Number", "Note"), *enumerate(said)]),
    "sheet.ods": lambda said: samples.opendocument(f"<table:table>{_each(_ROW)(said)!s}</table:table>", "spreadsheet"),
    "text.odt": lambda said: samples.opendocument(str(_each("<text:p>{}</text:p>")(said))),
    "book.epub": lambda said: samples.epub(*(str(_each("<p>{}</p>")(some)) for some in _groups(said, 300))),
    "text.rtf": lambda said: str(_each("{{\\b Note.}} {}\\par\n", "{\\rtf1 ")(said)) + "}",
    "message.eml": _each("{}\n\n", samples.mail("")),
    "mailbox.mbox": lambda said: "".join(
        f"From a@example.org Tue Mar 5 10:00:00 2024\n{samples.mail(' '.join(some))}\n" for some in _groups(said, 50)
    ),
    "notebook.ipynb": lambda said: samples.notebook(*map(" ".join, _groups(said, 5))),
    "article.nxml": lambda said: samples.jats(str(_each("<sec><title>Part {n}</title><p>{}</p></sec>")(said))),
    "library.ris": _each("TY  - JOUR\nTI  - Paper {n}\nAB  - {}\nER  - \n"),
    "talk.srt": _each("{n}\n00:00:01,000 --> 00:00:03,000\n{}\n\n"),
    "guide.adoc": _each("== Part {n}\n\n*Note.* {}\n\n"),
    "notes.org": _each("* Part {n}\n*Note.* {}\n"),
    "paper.tex": lambda said: _each("\\section{{Part {n}}}\n\\emph{{Note.}} {}\n\n")(said[::10]),
    "one-line.txt": " ".join,
    "one-line.md": lambda said: "**Note.** " + " ".join(said),
    "one-line.html": lambda said: f"{_HTML}<p>{' '.join(said)}</p>",
    "one-line.jsonl": lambda said: json.dumps({"uri": "x:1", "text": " ".join(said)}),
    "one-sentence.txt": lambda said: " ".join(said).replace(".", ""),
    "one-word.txt": lambda said: "".join(said).replace(".", "").replace(" ", ""),
}


def _gigabyte(start: bytes = b"") -> bytes:
    return gzip.compress(start + b"word " * 200_000) + gzip.compress(b"word " * 200_000) * 999


_BOMBED = {"pptx": "ppt/a.xml", "xlsx": "xl/sharedStrings.xml", "odt": "content.xml", "epub": "META-INF/container.xml"}
PAST: dict[str, Callable[[], str | bytes]] = {
    "large.txt": lambda: "word " * (limits.TEXT_BYTES // 5 + 1),
    "large.html": lambda: _HTML + "<p>word</p>" * (limits.MARKUP_BYTES // 11 + 1),
    "large.md": lambda: "# Word\n\n" * (limits.MARKUP_BYTES // 8 + 1),
    "large.pdf": lambda: b"%PDF-1.4\n" + b" " * limits.FILE_BYTES,
    "pages.pdf": lambda: samples.pdf([[(72, 700, 10, "Word.")]] * (limits.PAGES + 1)),
    "gigabyte.txt.gz": _gigabyte,
    "gigabyte.jsonl.gz": lambda: _gigabyte(b'{"uri": "x:1", "text": "'),
    "bomb.docx": lambda: samples.docx(samples.paragraph(" " * limits.FILE_BYTES)),
    **{
        f"bomb.{suffix}": lambda part=part: samples.package({part: " " * (limits.XML_BYTES + 1)})  # type: ignore[misc]
        for suffix, part in _BOMBED.items()
    },
    "cells.ods": lambda: samples.opendocument(
        f"<table:table>{_ROW.format('a', n=1)}</table:table>".replace(
            "row>", 'row table:number-rows-repeated="9999999">', 1
        ),
        "spreadsheet",
    ),
    "large.tex": lambda: "word " * (limits.LATEX_BYTES // 5 + 1),
    "macros.tex": lambda: "\\def\\a{" + "\\a " * 1000 + "} \\a",
    "large.rtf": lambda: "{\\rtf1 " + " " * limits.TEXT_BYTES,
    "gigabyte.mbox.gz": lambda: _gigabyte(b"From a@example.org Tue Mar 5 10:00:00 2024\nSubject: x\n\n"),
    **{f"gigabyte.{suffix}.gz": _gigabyte for suffix in "eml ipynb nxml ris srt adoc org".split()},
    "columns.csv": lambda: ("a," * 100_000 + "a\n") * 3,
    "nested.rst": lambda: "- " * 100_000 + "deep",
    "nested.md": lambda: "> " * 100_000 + "deep",
    "nested.html": lambda: "<html>" + "<div>" * 100_000 + "deep",
    "nested.bib": lambda: "@misc{a, title = " + "{" * 100_000 + "}" * 100_001,
    "nested.jsonl": lambda: '{"uri": ' + "[" * 100_000,
}


def _read(path: Path, warming: Path | None) -> tuple[float, float, str | None]:
    """Seconds, megabytes more than before, and the first refusal. `warming` loads the reader's libraries."""
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_MOST_SECONDS, _MOST_SECONDS))
    if warming:
        list(read_file(warming))
    before, began = psutil.Process().memory_info().rss, time.process_time()
    refusals = [found.reason for found in read_file(path) if isinstance(found, Skipped)]
    seconds = time.process_time() - began
    # `ru_maxrss` would also count the parent's memory at the fork.
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return seconds, (peak - before) / MEGABYTE, next(iter(refusals), None)


def measure(name: str, content: str | bytes, warming: str | bytes | None = None) -> tuple[str, str | None]:
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder) / name, Path(folder) / f"small-{name}"
        for file, data in ((path, content), (small, warming or "")):
            file.write_bytes(data.encode() if isinstance(data, str) else data)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                seconds, megabytes, refusal = process.submit(_read, path, small if warming else None).result()
            except (BrokenProcessPool, MemoryError):
                sys.exit(f"{name} went over a cap.")
    return f"{seconds:.2f} s, {megabytes:.0f} MB", refusal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--characters", type=int, default=MEGABYTE, help="The text in the smaller file of each pair.")
    parser.add_argument("suffixes", nargs="*", help="Try only the files that end so.")
    options = parser.parse_args()
    size, wanted, wrong = options.characters, tuple(options.suffixes) or ("",), 0
    for name, make in GROWING.items():
        if not name.endswith(wanted):
            continue
        pair = [measure(name, make(sentences(n)), make(sentences(1000))) for n in (size, 10 * size)]
        wrong += any(refusal for _, refusal in pair)
        print(f"{name}: " + "; at ten times, ".join(refusal or cost for cost, refusal in pair), flush=True)
    for name, content in PAST.items():
        if not name.removesuffix(".gz").endswith(wanted):
            continue
        cost, refusal = measure(name, content())
        wrong += not refusal
        print(f"{name}: {cost}. {refusal or 'NOT REFUSED'}", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
