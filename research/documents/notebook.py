"""Jupyter notebooks: the text cells, and the tables and text that the code displayed."""

import json
from typing import Any

from kg.errors import DocumentError
from research.documents import limits
from research.documents.charsets import clean
from research.documents.markdown import read_markdown
from research.documents.outline import Outline


def read_notebook(text: str) -> Outline:
    notebook = json.loads(text, strict=False)
    if "cells" not in notebook:
        raise DocumentError("The notebook is in a format from before 2015: open it in Jupyter and save it.")
    parts: list[str] = []
    for cell in notebook["cells"]:
        source = _text(cell.get("source", ""))
        if cell.get("cell_type") == "markdown" or (cell.get("cell_type") == "raw" and source.startswith("---")):
            # A fence that a cell leaves open must not take in the next cell.
            parts.append(source + "\n```" * (sum(line.startswith("```") for line in source.split("\n")) % 2))
        elif cell.get("cell_type") == "code":
            parts.append("~~~~~~~~\n" + source.replace("~~~~~~~~", "") + "\n~~~~~~~~")
            parts += (_shown(output.get("data", {})) for output in cell.get("outputs", ()))
    markdown = "\n\n".join(parts)
    limits.check_size(len(markdown), limits.MARKUP_BYTES, "Its text")
    outline = read_markdown(clean(markdown))
    title = notebook.get("metadata", {}).get("title")
    outline.title = title if isinstance(title, str) else None
    return outline


def _shown(data: dict[str, Any]) -> str:
    page = _text(data.get("text/html", ""))
    start, end = page.find("<table"), page.rfind("</table>")
    if 0 <= start < end:
        return " ".join(page[start:end].split()) + "</table>"
    return _text(data.get("text/markdown", ""))


def _text(source: str | list[str]) -> str:
    return "".join(source)
