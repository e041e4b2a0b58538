"""Text as Markdown, in which what came from a source stays text."""

import html
import re
from collections.abc import Iterable
from urllib.parse import quote

_CODE = re.compile(r"(`[^`\n]+`)")
_BLOCK_MARK = re.compile(r"^(?:[#=]|[+-](?!\d)|\d+[.)](?= ))")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Inline code stays code, and nothing else is markup."""
    return unblocked(inline(" ".join(text.split())))


def inline(text: str) -> str:
    return "".join(part if n % 2 else _MARKUP.sub(r"\\\g<0>", part) for n, part in enumerate(_CODE.split(text)))


def unblocked(text: str) -> str:
    return _BLOCK_MARK.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text)


def link(uri: str) -> str:
    safe = quote(uri, safe="%/:?#@!$&'()*+,;=")
    return f"<{safe}>" if uri.lower().startswith(("http://", "https://", "file:")) else escaped(uri)


def folded(summary: str, parts: Iterable[str]) -> str:
    label = html.escape(" ".join(summary.split()), quote=False)
    return "\n\n".join([f"<details>\n<summary>{label}</summary>", *parts, "</details>"])


def listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"- {item}" for item in items]
    return [f"## {heading}", "\n".join(lines)] if lines else []
