"""What Obsidian, MDX, Hugo, Jekyll, Quarto, MkDocs and CriticMarkup add to Markdown, taken out or made plain."""

import re
import textwrap

from research.documents.formulas import raised

_PAIRS = {
    "{{/*": "*/}}",
    "%%": "%%",
    "<!--": "-->",
    "{/*": "*/}",
    "{--": "--}",
    "{>>": "<<}",
    "{~~": "~>",
    "{::comment}": "{:/",
}
_UNREAD_TAGS = r"comment|highlight|code|mermaid|hidden"
_OPENING = re.compile(
    r"(?P<code>^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$)"
    r"|(?<![`\\])(?P<ticks>`{1,3}+)[^`\n](?:[^\n]|\n(?!\n)){0,300}?(?<!`)(?P=ticks)(?!`)"
    rf"|(?P<pair>(?<![\w%])%%|{'|'.join(re.escape(pair) for pair in _PAIRS if pair != '%%')})"
    r"|<(?P<tag>del|s|strike|script|style)(?:\s[^<>]{0,300})?>"
    r"|<(?P<styled>span|div|p)\s[^<>]{0,200}(?:line-through|display: ?none|(?<= )hidden\b)[^<>]{0,200}>"
    rf"|\{{\{{[<%]\s*+(?P<shortcode>{_UNREAD_TAGS})\b[^{{}}]{{0,300}}\}}\}}"
    rf"|\{{%-?\s*+(?P<liquid>{_UNREAD_TAGS})\b[^{{}}]{{0,300}}%\}}"
    r"|^(?P<colons>:{3,}+) *+\{[^{}\n]{0,100}\.(?:content-)?hidden\b(?![^}\n]*when-)[^{}\n]*+\}"
    r"|(?P<gone>^import (?:[\w*, ]{0,100}(?:\{[^{}]{0,1000}\})? ?from )?[\"'][^\"'\n]{1,300}[\"'];?[ \t]*+$"
    r"|^export (?:const|let|default|function|async function|\{)(?:[^\n]|\n(?!\n)){0,5000}+"
    r"|\{\{[<%][^{}]{0,1000}[>%]\}\}|\{%[^{}]{0,1000}%\}|\{# [^{}]{0,1000}#\}|\{:[^{}\n]{1,200}\}"
    r"|\{\+\+|\+\+\}|~~\}|\{==|==\}|!\[\[[^\[\]\n]{1,300}\]\]| \^[a-z\d-]{4,40}$"
    r"|(?<=[\])\w] )\{[#.][a-zA-Z][^{}\n]{0,200}\}$|(?<=[\])])\{[#.a-z][^{}\n]{0,200}\}"
    r"| ?\[-?@[\w:-][^\[\]\n]{0,200}\](?!\()"
    r"|(?<![^\s(])~(?=[^\s~/])[^~\n]{0,200}[^\s~]~(?![\w~/]))"
    r"|(?P<parting>^[ \t]*+(?::{3,}+.*|\[TOC\]))"
    r"|(?P<callout>(?<=>)[ \t]*+\[![\w-]{1,20}\][+-]?(?P<title>.*))"
    r"|(?P<indented>^(?:!!!|\?\?\?\+?|===) [\w\"].*+\n(?P<body>(?:(?: {4}|\t).*+\n?|[ \t]*+\n)*+))"
    r"|</?(?P<component>[A-Z][\w.]{0,40})(?P<props>(?:\s++[\w-]++(?:=(?:\"[^\"]{0,500}\"|'[^']{0,500}'"
    r"|\{(?:[^{}]|\{[^{}]{0,1000}+\}){0,2000}+\}))?)*+\s*+/?)>"
    r"|(?P<variable>\{\{[^{}\n]{1,200}\}\})"
    r"|(?<![\w=])==(?P<marked>[^\s=](?:[^=\n]{0,500}[^\s=])?)==(?![\w=])"
    r"|(?<![\[^])\^(?P<power>[\w.−+-]{1,10})\^|(?<=\w)~(?P<index>\w{1,6})~(?!~)"
    r"|(?<![\\$])\$\$(?P<display>(?:[^$\n]|\n(?!\n)){1,1000})\$\$"
    r"|(?:(?<![\\$\w])|(?=\$\\))\$(?P<math>(?=[^$\n]{0,300}[\\^])[^\s$][^$\n]{0,300})(?<!\s)\$(?![\d$])",
    re.MULTILINE,
)
_ADMONITION = re.compile(r"\s*\{(?:note|warning|tip|important|hint|caution|attention|admonition|danger)\}|ad-\w+")


def plain_markdown(text: str) -> str:
    """CommonMark that says the same. Code is left as it is."""
    closed = set(re.findall(r"</([A-Z][\w.]{0,40})>", text))
    unclosed: set[str] = set()
    parts: list[str] = []
    at = 0
    while match := _OPENING.search(text, at):
        parts.append(text[at : match.start()])
        at = match.end()
        if closer := _closer(match):
            end = None if closer in unclosed else re.compile(closer, re.MULTILINE).search(text, at)
            if end is None:
                unclosed.add(closer)
            if match["code"]:
                stop = end.end() if end else len(text)
                is_prose = end and _ADMONITION.match(match["info"])
                parts.append(f"\n{text[at : end.start()]}\n" if end and is_prose else text[match.start() : stop])
                at = stop
            elif end:
                at = end.end()
            else:
                parts.append(match[0] if match["pair"] or match["tag"] or match["styled"] else "")
        else:
            parts.append(_replacement(match, closed))
    return "".join(parts) + text[at:]


def _closer(match: re.Match[str]) -> str | None:
    """The pattern that ends what this match opens."""
    if match["code"]:
        return rf"^[ \t>]*+{match['fence']}{match['fence'][0]}*+[ \t]*+$"
    if match["pair"]:
        return re.escape(_PAIRS[match["pair"]]) + (r"\w*\}" if match["pair"] == "{::comment}" else "")
    if tag := match["tag"] or match["styled"]:
        return f"</{tag}>"
    if match["shortcode"]:
        return rf"\{{\{{[<%]\s*+/\s*+{match['shortcode']}\s*+[>%]\}}\}}"
    if match["liquid"]:
        return rf"\{{%-?\s*+end{match['liquid']}\s*+-?%\}}"
    return rf"^{match['colons']}[ \t]*+$" if match["colons"] else None


def _replacement(match: re.Match[str], closed: set[str]) -> str:
    if match["ticks"]:
        return match[0]
    if match["callout"]:
        return f"{match['title']}\n>"
    if match["indented"]:
        return f"\n{plain_markdown(textwrap.dedent(match['body']))}\n"
    if match["component"]:  # In "List<String>" it is no markup.
        is_markup = match["component"] in closed or "=" in match["props"] or match["props"].endswith("/")
        return "" if is_markup else match[0]
    if match["variable"]:
        return "…"
    if match["power"]:
        return raised(match["power"])
    if formula := match["math"] or match["display"]:
        from research.documents.latex import strip_latex

        follows_digit = match.string[match.start() - 1 : match.start()].isdecimal() and "frac" in formula[:8]
        return " " * follows_digit + re.sub(r"([*_`\[<\\])", r"\\\1", strip_latex(f"${formula.strip()}$"))
    return match["marked"] or match["index"] or ""
