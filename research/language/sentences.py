"""Splitting text into sentences, in the languages and scripts that documents come in."""

import re

_CLOSERS = "\"'”’»)\\]」』）】》"
_CANDIDATE = re.compile(
    r"(?P<code>`[^`\n]{1,300}`)"
    r"|(?P<hard>[\n\r\u2028\u2029]|(?<=[다요까죠])[.!?](?=[가-힣])|[!?](?=[\u3040-\u30ff\u4e00-\u9fff]))"
    rf"|(?P<wide>[。！？｡]++[{_CLOSERS}]*+)"
    rf"|(?<![.!?…])(?P<stop>[.!?…؟।]++)(?P<closers>[{_CLOSERS}]*+)(?:\[\d{{1,3}}\])*+(?=\s)"
)
_WORD_BEFORE = re.compile(r"[\w.'’&-]*")
_WORD_AFTER = re.compile(r"[^\S\n]*+(?P<opener>[\"'“‘(\[]{0,3})(?P<word>\w{1,30}\.?|.?)")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_DOTTED_DATE = re.compile(r"\d{4}\. \d\d?\. \d\d?\.$")
_QUOTING_PARTICLES = ("と", "って", "라고", "하고", "라며", "고 ", "며 ")

_NEVER_LAST = frozenset(
    """mr mrs ms dr prof rev hon st mt ft gen col lt sgt capt cmdr adm maj gov sen rep pres messrs mme e.g i.e eg ie
    vs v cf viz approx incl excl resp a.k.a w.r.t z.b bzw ggf vgl d.h u.a inkl zzgl evtl sog bspw mlle p.ex
    sra srta dra lic p.ej aprox""".split()
)
_BEFORE_NUMBER = frozenset(
    """no nos nr fig figs eq eqs eqn sec sect ch chap vol vols p pp para art tab ref refs ver op c ca b d r est max
    min jan feb mar apr jun jul aug sep sept oct nov dec
    abs bd kap env pág núm janv févr avr juil déc dez okt""".split()
)
_SOMETIMES_LAST = frozenset(
    "al inc ltd co corp bros jr sr dept univ assn ave blvd rd ed eds sp spp subsp ibid mio mrd tsd usw cie uu".split()
)
_OPENING_WORDS = frozenset(
    """A After Also Although An And As At Because Before Both But By During Each For From He Her Here His However I If
    In It Its Many Most Note On Our She Since So Some Such That The Their Then There These They This Those Thus To We
    What When While With You Der Die Das Er Sie Es Wir Im Il Elle Nous""".split()
)
_GERMAN_DAY = re.compile(
    r" (?:Januar|Jänner|Februar|März|Mai|Juni|Juli|Oktober|Dezember)\b| (?:April|August|September|November) \d{4}"
)
_SPACED_ABBREVIATION = re.compile(r"(?<!\w)(?:[dzuovs]\. [a-zA-Z]|p\. e[xj])$")
_BEFORE_ORDINAL = re.compile(r"\b(?:[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Dd](?:e[rmns]|ie|as)|(?:sein|ihr)e[mnrs]?) $")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it. A line break always ends one."""
    spans: list[tuple[int, int]] = []
    start = 0
    for match in _CANDIDATE.finditer(text):
        if _ends_sentence(text, start, match):
            _keep(spans, text, start, match.end())
            start = match.end()
    _keep(spans, text, start, len(text))
    return spans


def _keep(spans: list[tuple[int, int]], text: str, start: int, end: int) -> None:
    piece = text[start:end].lstrip()
    if piece:
        start = end - len(piece)
        spans.append((start, start + len(piece.rstrip())))


def _ends_sentence(text: str, start: int, match: re.Match[str]) -> bool:
    if match["code"] or match["hard"]:
        return bool(match["hard"])
    if match["wide"]:
        return match["wide"][-1] in "。！？｡" or not text.startswith(_QUOTING_PARTICLES, match.end())
    if match["closers"] and text.startswith(_QUOTING_PARTICLES, match.end() + 1):
        return False
    ahead = _WORD_AFTER.match(text, match.end())
    behind = _WORD_BEFORE.match(text[max(start, match.start() - 30) : match.start()][::-1])
    assert ahead and behind  # Both patterns match the empty string.
    before, after = behind[0][::-1], ahead["word"]
    if after in (",", ";", ":", ".", ")"):
        return False
    if match["stop"] != "." or match["closers"]:
        return not after[:1].islower() and not (ahead["opener"] == "(" and after[:1].isdigit())
    if _SPACED_ABBREVIATION.search(text, max(start, match.start() - 5), match.start()):
        return after in _OPENING_WORDS
    if before.isdecimal():
        numbers_an_item = (
            len(before) <= 2 and match.start() - start <= 4 and text[start : match.start()].strip() == before
        )
        inside_date = after.endswith(".") and after[:-1].isdecimal()
        has_article = _BEFORE_ORDINAL.search(text, max(start, match.start() - 12), match.start() - len(before))
        is_ordinal = (
            len(before) <= 2 and after not in _OPENING_WORDS and (has_article or _GERMAN_DAY.match(text, match.end()))
        )
        if is_ordinal:
            return False
        if numbers_an_item or inside_date or _DOTTED_DATE.search(text, max(start, match.start() - 12), match.end()):
            return False
    return _full_stop_between(before, after, bracketed=ahead["opener"] in ("(", "["))


def _full_stop_between(before: str, after: str, *, bracketed: bool) -> bool:
    key = before.lower()
    is_initial = len(before) == 1 and before.isupper()
    if key in _NEVER_LAST and not before.isupper():
        return False
    if (len(before) == 1 and before.islower() and re.fullmatch(r"[^\W\d]\.|e[xj]\.", after)) or before == "EE":
        return False  # The first half of "z. B.", "p. ex." or "EE. UU."
    if key in _BEFORE_NUMBER and any(letter.isdigit() for letter in after[:2]):
        return False
    if is_initial or key in _SOMETIMES_LAST or _DOTTED.fullmatch(before):
        return after in _OPENING_WORDS and not bracketed
    if key == "etc":
        return after[:1].isupper() and not bracketed
    if after[:1].islower() and after.rstrip(".").isalpha() and after.islower():
        # After a short word this is likelier an abbreviation that we do not know than a name such as "asyncio".
        return len(before) > 5
    return True
