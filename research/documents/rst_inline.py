"""reStructuredText's inline markup, removed so that the words keep their order."""

import re

# Each body is bounded and stops at the next mark of its kind, which keeps the scan linear.
_MARKUP = re.compile(
    r"(?=[`:*\\\[|_ ])(?:"
    r"``(?P<literal>[^\s](?:[^`]|`(?!`)){0,1000}?)``(?!`)"
    r"|(?<!\w):(?P<role>[\w:+.-]{1,40}):`(?P<content>[^`]{1,1000})`"
    r"|(?<![\w`])_?`(?P<phrase>[^`\s][^`]{0,1000})`(?P<link>__?|:\w{1,20}:)?"
    r"| ?\[(?:\d{1,4}|\#[\w.-]{0,60}|\*)\]_(?!\w)"
    r"| ?\[(?P<citation>[\w.-]{1,60})\]_(?!\w)"
    r"|(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*](?:[^*]{0,1000}[^\s*\\])?)(?P=stars)(?![\w*])"
    r"|(?<![\w|])\|(?P<substitution>\w[\w -]{0,40})(?<! )\|_{0,2}(?![\w|])"
    r"|\\(?P<escaped>.)"
    r"|(?<=[^\W_])(?P<reference>__?)(?=[\s.,;:!?)]|$)"
    r")"
)
_HAS_MARKUP = re.compile(r"[`*\\|_]")
_GLUE_BEFORE = re.compile(r"(?<=\w\\ )")
_GLUE_AFTER = re.compile(r"\\ ?\w")
_LABELLED = re.compile(r"(.*?)\s?(?<![^\s])<([^<>]+)>", re.DOTALL)
_NUMBERED_ROLES = {"pep": "PEP", "rfc": "RFC", "cve": "CVE", "cwe": "CWE"}
_WORDED_ROLES = frozenset("ref doc term abbr dfn emphasis strong title guilabel menuselection program pypi".split())


def strip_inline(text: str) -> str:
    return _MARKUP.sub(_unglued, text) if _HAS_MARKUP.search(text) else text


def _unglued(match: re.Match[str]) -> str:
    """Where markup covers part of a word, backticks stay in its place: the joined word is not in the file."""
    text = _plain(match)
    is_glued = _GLUE_AFTER.match(match.string, match.end()) or _GLUE_BEFORE.match(match.string, match.start())
    is_word = text[:1].isalnum() and not match["escaped"]
    return f"`{text}`" if is_glued and is_word else text


def _plain(match: re.Match[str]) -> str:
    if literal := match["literal"]:
        return literal if "`" in literal else f"`{literal}`"
    if match["role"]:
        return _role(match["role"].rpartition(":")[2].lower(), match["content"])
    if phrase := match["phrase"]:
        if not match["link"] and match[0][0] != "_":
            return f"`{phrase}`"
        labelled = _LABELLED.fullmatch(phrase)
        return (labelled[1] or labelled[2]) if labelled else phrase
    if match["stressed"]:
        return strip_inline(match["stressed"])
    if match["citation"]:
        return match[0][:-1]
    if match["escaped"] == " ":
        between_words = (
            match.string[match.start() - 1 : match.start()].isalnum()
            and match.string[match.end() : match.end() + 1].isalnum()
        )
        return " " if between_words else ""
    if match["reference"]:
        word = match.string[max(0, match.start() - 60) : match.start()].rpartition(" ")[2]
        return match[0] if "__" in word or word.startswith("_") else ""  # __init__ is a name, not a link.
    return match["escaped"] or match["substitution"] or ""


def _role(role: str, content: str) -> str:
    if (labelled := _LABELLED.fullmatch(content)) and labelled[1]:
        return labelled[1]
    if role in _NUMBERED_ROLES:
        return f"{_NUMBERED_ROLES[role]} {content.partition('#')[0]}"
    if role in ("sup", "superscript", "sub", "subscript"):
        return ("^" if role.startswith("sup") else "_") + content
    if role in ("strike", "del", "strikethrough"):
        return ""
    if role in _WORDED_ROLES:
        return content
    name = content.removeprefix("!")
    return f"`{name.rpartition('.')[2].lstrip('~') if name.startswith('~') else name}`"
