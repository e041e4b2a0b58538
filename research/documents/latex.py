"""LaTeX, as a file or within a line, as text in which formulas keep their value. No input is followed or run."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from pylatexenc import latex2text, latexwalker
from pylatexenc.latexwalker import LatexCharsNode
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from kg.errors import DocumentError
from research.documents import limits
from research.documents.charsets import one_line
from research.documents.formulas import raised, settle_raised, term
from research.documents.metadata import split_authors
from research.documents.outline import BlockKind, Outline, TextBlock
from research.documents.tables import SPAN, Cells, table_blocks

logging.getLogger("pylatexenc").addHandler(logging.NullHandler())

_LatexNode = Any

_CITATIONS = (
    "cite citep citet citealp citealt citeauthor citeyear citeyearpar parencite textcite autocite footcite nocite"
)
_UNREAD = {
    **dict.fromkeys(_CITATIONS.split(), "*[[{"),
    **dict.fromkeys("sout st xout cancel deleted todo comment marginpar phantom hphantom vphantom".split(), "[{"),
    **dict.fromkeys("label index vspace hspace input include bibliography bibliographystyle pagestyle".split(), "*{"),
    **dict.fromkeys("thispagestyle color rowcolor cellcolor includegraphics usepackage thanks cline".split(), "*[{"),
    **dict.fromkeys(
        "affiliation address institute email keywords tnote inst documentclass setcitestyle".split(),
        "[{",
    ),
    **dict.fromkeys("setlength addtolength setcounter addtocounter fontsize".split(), "{{"),
    **dict.fromkeys("toprule midrule bottomrule addlinespace footnotemark linebreak pagebreak".split(), "["),
    **dict.fromkeys("definecolor specialrule addcontentsline".split(), "{{{"),
    **dict.fromkeys(
        """centering noindent indent maketitle tableofcontents newpage clearpage appendix hline hfill vfill smallskip
        medskip bigskip tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge bf it em rm sf tt sc
        sl bfseries itshape scshape ttfamily rmfamily sffamily normalfont selectfont raggedright raggedleft protect
        relax xspace displaystyle textstyle nonumber left right big Big bigg Bigg bigl bigr limits boldmath sloppy
        printbibliography makeatletter makeatother unskip strut cal""".split(),
        "",
    ),
    **dict.fromkeys("orcidID authorrunning titlerunning noalign".split(), "{"),
    "newtheorem": "*{[{[",
    "rule": "[{{",
}
"""Macros that print nothing that is a statement, with the arguments of each."""
_LAST_ARGUMENT = {
    **dict.fromkeys("textcolor colorbox href scalebox rotatebox raisebox parbox texorpdfstring".split(), "[{{"),
    "makebox": "[[{",
    **dict.fromkeys(
        "mbox colhead makecell shortstack added hl uline underline num si unit operatorname".split(), "*[{"
    ),
    **dict.fromkeys("texttt textsf textup textnormal url bm boldsymbol".split(), "{"),
    "resizebox": "*{{{",
    "multicolumn": "{{{",
    "multirow": "[{[{[{",
}
_OTHERS = {
    **dict.fromkeys("caption paragraph subparagraph title author date footnotetext".split(), "*[{"),
    **dict.fromkeys("dfrac tfrac nicefrac sfrac SI qty replaced".split(), "[{{"),
    **dict.fromkeys("textsuperscript textsubscript enquote ref eqref autoref cref Cref pageref".split(), "{"),
    **dict.fromkeys(("frametitle", "abstract", "tablecaption", "tablehead"), "{"),
}
_ENVIRONMENTS = {"tabular": "[{", "tabular*": "{[{", "tabularx": "{[{", "longtable": "[{", "minipage": "[{"}
_ENVIRONMENTS |= {"wraptable": "[{{", "wrapfigure": "[{{", "subtable": "[{", "subfigure": "[{", "multicols": "{"}
_ENVIRONMENTS |= {
    "adjustbox": "{",
    "deluxetable": "[{",
    "deluxetable*": "[{",
    "frame": "[",
    "table": "[",
    "table*": "[",
    "description": "[",
}
_WORDS = {
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "BibTeX": "BibTeX",
    "\\": " ",
    "newline": " ",
    "bmod": " mod ",
    "and": "; ",
    "euro": "€",
}
_WORDS |= {"today": "", "par": " ", "percent": "%", "checkmark": "✓", "sim": "~", "hyphen": "-", "slash": "/"}
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,300}+\}){0,300}+\}){0,1000}+\}"
_MARKUP = re.compile(
    r"\$(?=[^$]{0,300}[\\^_]|[^$\s]{1,30}\$(?!\d))[^$]{1,1000}\$|\\\(.{1,1000}?\\\)"
    rf"|\\(?:[`'^~=.\"]|[urHvdck] ) ?\\?[a-zA-Z]|\\(?:[a-zA-Z]+\*?|.)(?:(?:{_GROUP})+|(?<=[a-zA-Z]) )?"
    r"|---?|``|''|[{}~]"
)

_LEVELS = {name: n for n, name in enumerate("part chapter section subsection subsubsection paragraph".split(), 1)}
_LEVELS |= {"subparagraph": 7, "frametitle": 7}
_COMMENT_OR_VERBATIM = re.compile(
    r"\\verb\*?([^\w\s])[^\n]*?\1|\\(?:url|href)\{[^{}\n]*\}|\\[%\\]"
    r"|(?P<gone>%[^\n]*(?:\n[ \t]*+(?!\n))?|\\cmidrule(?:\[[^\]]*\])?(?:\(\w*\))?\{[^{}]*\}"
    r"|\\(?:looseness|[vh]skip|penalty) ?=? ?-?[\d.]+ ?(?:pt|[cm]m|e[mx]|in)?|\\[a-z]+ ?=? ?-?[\d.]+(?:pt|em|ex)\b)"
    r"|\\begin\{(?P<block>comment|verbatim|Verbatim|lstlisting|minted|tikzpicture|algorithm(?:ic)?|thebibliography"
    r"|filecontents|CCSXML)\*?\}|(?P<unless>\\iffalse\b)"
)
_DEFINITION = re.compile(
    r"\\(?:(?:(?:re)?new|provide)command|DeclareRobustCommand|DeclareMathOperator)\*?\s*\{?\\([a-zA-Z]+)\}?\s*"
    r"(?:\[(\d)\])?(?:\[([^\]]*)\])?\s*(?=\{)|\\def\s*\\([a-zA-Z]+|\d+)((?:#\d)*)\s*(?=\{)"
    r"|\\(?:re)?newenvironment\*?\s*\{[^{}]*\}(?:\s*\[[^\]]*\])*\s*(?=\{)"
)
_KEPT = frozenset((*_LEVELS, "todo", "comment", "deleted", "sout", "title", "author", "date", "item", "caption"))
"""What these mean is known, whatever look a file gives them."""
_BOXED = re.compile(r"\\(?:[mh]box|text)\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,100}+\}){0,200}+\}){0,300}+\}")
_TICKED = re.compile(r"\\(?:boxtimes|checkmark|CheckedBox|done)\b|\[x\]")
_UNTICKED = re.compile(r"\\(?:square|Box|Square)\b")
_RULES = ("hline", "midrule")


def strip_latex(text: str) -> str:
    """A field or a formula. Only its markup is parsed: in an abstract, a bare % or $ is meant as it stands."""
    if text.count("{") > limits.NESTING:
        check_braces(text)
    return one_line(settle_raised(_MARKUP.sub(_replaced, one_line(text))))


def _replaced(markup: re.Match[str]) -> str:
    is_mixed_number = markup.string[markup.start() - 1 : markup.start()].isdecimal() and "frac" in markup[0][:10]
    return " " * is_mixed_number + _converted(markup[0])


def check_braces(text: str) -> None:
    steps = ({"{": 1, "}": -1}.get(mark, 0) for mark in re.findall(r"\\.|[{}]", text))
    if max(accumulate(steps), default=0) > limits.NESTING:
        raise DocumentError(f"Braces are nested more than {limits.NESTING} deep: check that each is closed.")


def parse(source: str) -> list[_LatexNode]:
    nodes: list[_LatexNode] = _LatexWalker(source, _grammar(), tolerant_parsing=True).get_latex_nodes()[0]
    return nodes


class _LatexWalker(latexwalker.LatexWalker):  # type: ignore[misc]
    """Where braces and environments overlap, pylatexenc tries again at each level, in time that doubles with each."""

    tokens = 0

    def get_token(self, pos: int, *args: Any, **options: Any) -> Any:
        self.tokens += 1
        if self.tokens > 5 * len(self.s) + 5000:
            near = one_line(self.s[pos : pos + 40])
            raise DocumentError(f"Its braces or environments do not pair up before {near!r}: mend it, or add the PDF.")
        return super().get_token(pos, *args, **options)


def arguments(node: _LatexNode) -> list[list[_LatexNode]]:
    """The content of each argument in braces."""
    given = (one for one in getattr(node.nodeargd, "argnlist", None) or () if one is not None)
    return [
        getattr(one, "nodelist", [one])
        for one in given
        if getattr(one, "delimiters", "{")[0] == "{" and getattr(one, "chars", "") != "*"
    ]


class Converter(latex2text.LatexNodes2Text):  # type: ignore[misc]
    """pylatexenc knows the symbols and accents. Left to itself it writes (a+b)/2 as a+b/2, and keeps struck text."""

    def __init__(self, on_note: Callable[[str], None] = lambda _: None) -> None:
        super().__init__(latex_context=_symbols(), math_mode="text", strict_latex_spaces=True)
        self._on_note = on_note

    def nodelist_to_text(self, nodelist: Sequence[_LatexNode]) -> str:
        parts: list[str] = []
        for node in filter(None, nodelist):
            text = self.node_to_text(node)
            is_script = bool(parts) and parts[-1].endswith(("^", "_")) and node.parsing_state.in_math_mode
            is_unread = not text and getattr(node, "macroname", "") in _CITATIONS.split()
            if is_unread and parts:
                parts[-1] = parts[-1].rstrip(" \xa0")
            parts.append(term(text) if is_script and isinstance(node, latexwalker.LatexGroupNode) else text)
        return "".join(parts)

    def math_node_to_text(self, node: _LatexNode) -> str:
        written = self.nodelist_to_text(node.nodelist)
        text = " ".join(written.split()).replace("^∘", "°").replace("^′", "′")
        if mark := re.fullmatch(r"\^\(?([^\s()]+)\)?", text):  # With no base of its own, it may be a footnote's mark.
            return raised(mark[1])
        is_mixed_number = written.startswith(" ") and node.parsing_state.s[node.pos - 1 : node.pos].isdecimal()
        return f" {text} " if node.displaytype == "display" else " " * is_mixed_number + text.removeprefix("_")

    def specials_node_to_text(self, node: _LatexNode) -> str:
        return " " if node.specials_chars == "&" else str(super().specials_node_to_text(node))

    def environment_node_to_text(self, node: _LatexNode) -> str:
        return f" {self.nodelist_to_text(node.nodelist)} "

    def macro_node_to_text(self, node: _LatexNode) -> str:
        name = node.macroname
        if name in _UNREAD or name in _WORDS:
            return _WORDS.get(name, "")
        if name not in _OTHERS and name not in _LAST_ARGUMENT and name not in ("frac", "sqrt", "footnote", "verb"):
            if self.latex_context.get_macro_spec(name):
                text = str(super().macro_node_to_text(node))
                is_word = node.parsing_state.in_math_mode and text.isascii() and text.isalpha() and not arguments(node)
                return text + " " * (is_word or (node.parsing_state.in_math_mode and bool(node.macro_post_space)))
            if not arguments(node):  # It may be defined in another file, and stand for a name. It stays in sight.
                is_applied = node.parsing_state.s.startswith("{", node.pos + node.len)
                is_empty = node.parsing_state.s.startswith("{}", node.pos + node.len)
                return "" if (is_applied and not is_empty) or not name.isalpha() else f"\\{name}{node.macro_post_space}"
        return self._applied(node, [self.nodelist_to_text(one) for one in arguments(node)] or [""])

    def _applied(self, node: _LatexNode, texts: list[str]) -> str:
        match node.macroname:
            case "frac" | "dfrac" | "tfrac" | "nicefrac" | "sfrac":
                return f" {term(texts[0])}/{term(texts[-1])} "
            case "sqrt":
                degree = node.nodeargd and node.nodeargd.argnlist[0]
                return f"{term(texts[0])}^(1/{self.node_to_text(degree)})" if degree else f"√{term(texts[0])}"
            case "footnote" | "footnotetext":
                self._on_note(texts[-1])
                return ""
            case "textsuperscript":
                return raised(texts[0])
            case "SI" | "qty":
                units = "".join(one.latex_verbatim() for one in arguments(node)[-1]) if arguments(node) else ""
                return f"{texts[0]} {'%' if 'percent' in units else units.replace(chr(92), '').replace('per', ' per ')}"
            case "verb":
                return f"`{getattr(node.nodeargd, 'verbatim_text', '')}`"
            case "enquote":
                return f"“{texts[0]}”"
            case "replaced" | "texorpdfstring":
                return texts[0]
            case "ref" | "eqref" | "autoref" | "cref" | "Cref" | "pageref":
                return f"[{texts[0]}]"
        return texts[-1]


@lru_cache(maxsize=10_000)
def _converted(markup: str) -> str:
    return "" if markup in "{}" else Converter().nodelist_to_text(parse(re.sub(r"(?<!\\)%", r"\\%", markup)))


@cache
def _symbols() -> Any:
    return latex2text.get_default_latex_context_db()


@cache
def _grammar() -> Any:
    grammar = latexwalker.get_default_latex_context_db()
    grammar.add_context_category(
        "knowhen",
        macros=[MacroSpec(name, shape) for name, shape in (_UNREAD | _LAST_ARGUMENT | _OTHERS).items()],
        environments=[EnvironmentSpec(name, shape) for name, shape in _ENVIRONMENTS.items()],
        prepend=True,
    )
    return grammar


def read_latex(text: str) -> Outline:
    text = _expanded(_without_comments(text))
    check_braces(text)
    text = _BOXED.sub(lambda box: re.sub(r"(?<!\\)\$", "", box[0]), text)  # pylatexenc loses count of nested formulas.
    preamble, begins, body = text.partition("\\begin{document}")
    reader = _LatexReader()
    if begins:  # A preamble is a program, and only these macros of it are text.
        for match in re.finditer(r"\\(?:title|author|date)(?:\[[^\]]*\])?\s*(?=\{)", preamble):
            reader.walk(parse(preamble[match.start() : _group_end(preamble, match.end())]), "prose")
    reader.walk(parse(body.partition("\\end{document}")[0] if begins else text), "prose")
    reader.flush("prose")
    outline = reader.outline
    if parts := re.findall(r"\\(?:input|include)\{([^{}]{1,80})\}", body):
        outline.remarks.append(f"The files that it includes, such as {parts[0]}, are read only if you add them too.")
    outline.blocks = outline.blocks or [TextBlock("boilerplate", outline.title or "LaTeX definitions")]
    return outline


def _without_comments(text: str) -> str:
    """Also without the environments that hold code or drawings, whose content is no LaTeX prose."""
    parts: list[str] = []
    at = 0
    while match := _COMMENT_OR_VERBATIM.search(text, at):
        is_kept = not (match["gone"] or match["block"] or match["unless"])
        parts.append(text[at : match.end() if is_kept else match.start()])
        at = match.end()
        if match["block"] or match["unless"]:
            closer = rf"\\end\{{{match['block']}\*?\}}" if match["block"] else r"\\(?:fi|else)\b"
            if not (end := re.compile(closer).search(text, at)):
                raise DocumentError(f"Line {text.count(chr(10), 0, at) + 1}: {match[0]} is never ended: end it.")
            at = end.end()
    return re.sub(r"\\fi\b", "", "".join(parts) + text[at:])


def _group_end(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"\\.|[{}]").finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
    raise DocumentError(f"The brace before {text[start + 1 : start + 30]!r} is never closed: close it.")


def _expanded(text: str) -> str:
    """With the file's own macros written out, since they often hold the names and the figures."""
    macros: dict[str, tuple[int, str | None, str]] = {}
    parts: list[str] = []
    at = 0
    while match := _DEFINITION.search(text, at):
        parts.append(text[at : match.start()])
        at = _group_end(text, match.end())
        if not (name := match[1] or match[4]):  # An environment is defined by two groups.
            at = _group_end(text, at)
        elif name not in _KEPT:
            macros[name] = int(match[2] or len(match[5] or "") // 2), match[3], text[match.end() + 1 : at - 1]
    text = "".join(parts) + text[at:]
    most = 2 * len(text) + limits.MEGABYTE
    for _ in range(4 if macros else 0):  # Macros use macros, and one may use itself.
        parts, at, size = [], 0, 0
        for use in re.finditer(r"\\([a-zA-Z]+)|\\.", text):
            if use.start() >= at and use[1] in macros:
                body, end = _applied(text, use.end(), *macros[use[1]])
                parts += [text[at : use.start()], body]
                at, size = end, size + len(body)
                if at + size > most:
                    raise DocumentError("Its macros expand to too much text: add the PDF instead.")
        text = "".join(parts) + text[at:]
    return text


def _applied(text: str, at: int, count: int, default: str | None, body: str) -> tuple[str, int]:
    given: list[str] = []
    if default is not None:
        option = re.compile(r"\[([^\]]{0,300})\]").match(text, at)
        given, at = [option[1] if option else default], option.end() if option else at
    while len(given) < count and (first := re.compile(r"\s*+(\\[a-zA-Z]+|.)").match(text, at)):
        at = _group_end(text, first.start(1)) if first[1] == "{" else first.end()
        given.append(text[first.end() : at - 1] if first[1] == "{" else first[1])
    body = re.sub(r"#([1-9])", lambda mark: "".join(given[int(mark[1]) - 1 : int(mark[1])]), body)
    return body + "{}" * bool(re.search(r"\\[a-zA-Z]+$", body[-40:]) and not text.startswith(("{", "["), at)), at


class _LatexReader:
    def __init__(self) -> None:
        self.outline = Outline()
        self.pending: list[_LatexNode] = []
        self.mark = ""
        self.caption = ""
        self.notes: list[str] = []
        self.converter = Converter(self.notes.append)

    def text(self, nodes: Sequence[_LatexNode]) -> str:
        text = " ".join(settle_raised(self.converter.nodelist_to_text(nodes)).split())
        return re.sub(r" (?=[.,;](?: |$))", "", text)

    def flush(self, kind: BlockKind) -> None:
        if text := self.text(self.pending):
            self.outline.blocks.append(TextBlock(kind, self.mark + text))
            self.mark = ""
        self.outline.blocks += [TextBlock("note", " ".join(note.split())) for note in self.notes]
        self.pending.clear()
        self.notes.clear()

    def walk(self, nodes: Sequence[_LatexNode], kind: BlockKind) -> None:
        for node in filter(None, nodes):
            if isinstance(node, LatexCharsNode):
                for n, chars in enumerate(re.split(r"\n[ \t]*\n", node.chars)):
                    if n:
                        self.flush(kind)
                    self.pending.append(LatexCharsNode(chars=chars, parsing_state=node.parsing_state))
            elif hasattr(node, "environmentname"):
                self._environment(node, kind)
            elif hasattr(node, "macroname"):
                self._macro(node, kind)
            elif hasattr(node, "nodelist") and not hasattr(node, "displaytype") and _has_blocks(node):
                self.walk(node.nodelist, kind)
            else:
                self.pending.append(node)

    def _macro(self, node: _LatexNode, kind: BlockKind) -> None:
        name = node.macroname
        last = next(reversed(arguments(node)), [])
        if name in (*_LEVELS, "item", "par", "caption", "abstract"):
            self.flush(kind)
        if name in _LEVELS:
            self.outline.blocks.append(TextBlock("heading", self.text(last).rstrip(".:"), _LEVELS[name]))
        elif name == "item":
            label = node.nodeargd.argnlist[0] if node.nodeargd and node.nodeargd.argnlist else None
            written, said = (label.latex_verbatim(), self.text([label])) if label else ("", "")
            is_term = len(said) > 3 and not _TICKED.search(written)
            self.mark = "☐ " if _UNTICKED.search(written) else f"{said.rstrip(':.')}: " if is_term else ""
        elif name == "title":
            self.outline.title = self.text(last)
        elif name == "date":
            self.outline.published = self.text(last)
        elif name == "author":
            people = re.split(r"\\[aA][nN][dD]\b", "".join(one.latex_verbatim() for one in last))
            self.outline.authors += tuple(
                name for one in people for name in split_authors(self.text(parse(one.partition("\\\\")[0])))
            )
            self.notes.clear()
        elif name in ("caption", "abstract"):
            self.outline.blocks.append(TextBlock("prose", self.text(last)))
        elif name in ("resizebox", "scalebox", "centerline", "parbox", "makebox") and _has_blocks(node):
            self.walk(last, kind)
        elif name != "par":
            self.pending.append(node)

    def _environment(self, node: _LatexNode, kind: BlockKind) -> None:
        name = node.environmentname.rstrip("*")
        if name in ("equation", "align", "eqnarray", "gather", "multline", "displaymath", "math"):
            self.pending.append(node)
            return
        self.flush(kind)
        if name == "deluxetable":
            self._deluxe_table(node)
            return
        outer = self.caption
        if name in ("table", "longtable", "wraptable", "subtable", "sidewaystable", "figure", "minipage"):
            captions = [one for one in _descendants(node) if getattr(one, "macroname", "") == "caption"]
            is_own = len(captions) == 1 or (captions and name == "longtable")  # It may repeat it on each page.
            self.caption = self.text(next(reversed(arguments(captions[0])), [])) if is_own else outer
        if name.startswith("tabu") or name == "longtable":
            self.outline.blocks += self._table(_rows_once(node.nodelist))
            self.caption = outer
            return
        if name == "abstract":
            self.outline.blocks.append(TextBlock("heading", "Abstract", _LEVELS["section"]))
        inner: BlockKind = "list" if name in ("itemize", "enumerate", "description", "todolist") else kind
        self.walk(node.nodelist, inner)
        self.flush(inner)
        self.caption = outer

    def _deluxe_table(self, table: _LatexNode) -> None:
        """The astronomers' table, which keeps its header in a macro."""
        names = [getattr(node, "macroname", "") for node in table.nodelist]
        parts = {name: arguments(node) for name, node in zip(names, table.nodelist, strict=True) if name}
        start, end = (names.index(name) if name in names else len(names) for name in ("startdata", "enddata"))
        caption, head = (next(iter(parts.get(name, ())), []) for name in ("tablecaption", "tablehead"))
        outer, self.caption = self.caption, self.text(caption)
        self.outline.blocks += self._table([*head, *parse(r"\\\hline"), *table.nodelist[start + 1 : end]])
        self.caption = outer

    def _table(self, nodes: Sequence[_LatexNode]) -> list[TextBlock]:
        rows: list[Cells] = []
        row: Cells = []
        cell: list[_LatexNode] = []
        depth = 0
        held: dict[int, tuple[str, int]] = {}
        """By column, the text of a cell that spans rows, and the last of them."""
        for node in [*filter(None, nodes), None]:
            ends_row = node is None or getattr(node, "macroname", "") in ("\\", "tabularnewline")
            if not ends_row and getattr(node, "specials_chars", "") != "&":
                depth = depth or len(rows) * (getattr(node, "macroname", "") in _RULES)
                cell.append(node)
                continue
            written = "".join(one.latex_verbatim() for one in cell)
            across, down = (re.search(rf"\\multi{way}(?:\[\w\])?\s*\{{(\d+)", written) for way in ("column", "row"))
            above, last = held.get(len(row), ("", -1))
            text = self.text(cell) or (above if len(rows) <= last else "")
            if down:
                held[len(row)] = text, len(rows) + int(down[1]) - 1
            row += [text, *[SPAN if text else ""] * (min(int(across[1]), limits.SPAN) - 1 if across else 0)]
            cell = []
            if ends_row:
                rows += [row] * any(row)
                row = []
        is_marked = 0 < depth < min(len(rows), 4)
        return table_blocks(
            rows, "marked" if is_marked else "unknown", depth=depth if is_marked else 1, caption=self.caption
        )


def _rows_once(nodes: Sequence[_LatexNode]) -> list[_LatexNode]:
    """A table without its caption, and without the heads and feet that a longtable repeats on its later pages."""
    parts: dict[str, list[_LatexNode]] = {}
    rest: list[_LatexNode] = []
    for node in nodes:
        name = getattr(node, "macroname", "")
        if name in ("endfirsthead", "endhead", "endfoot", "endlastfoot"):
            parts[name], rest = rest, []
        elif name != "caption":
            rest.append(node)
    return [*parts.get("endfirsthead", parts.get("endhead", [])), *rest, *parts.get("endlastfoot", [])]


def _descendants(node: _LatexNode) -> Iterator[_LatexNode]:
    for child in filter(None, getattr(node, "nodelist", None) or ()):
        yield child
        yield from _descendants(child)


def _has_blocks(node: _LatexNode) -> bool:
    return bool(re.search(r"\\begin\{|\n[ \t]*\n|\\(?:sub)*section\b", node.latex_verbatim()))
