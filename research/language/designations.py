"""All rules for numbered documents, such as PEPs and RFCs, and for the release schedules that some of them hold.

A designation is the short name of such a document: "PEP 563". Its header gives its status and its successor. The rules
come in the order of use: parsing a file, reading its passages, and research. A change to the first two changes stored
ids.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from kg.records import Fact, Source
from kg.text.words import mentions

# In a title, only the name of a series of documents counts: "COVID-19: a review" is not cited as "COVID 19".
_SERIES = r"PEP|RFC|RFD|ADR|KEP|JEP|JSR|EIP|ERC|BIP|KIP|SRFI|BCP|ISO|IEEE"
_NUMBERED_TITLE = re.compile(
    rf"(?:({_SERIES})[ -]?|([A-Z]{{1,3}}[EI]P) (?!(?:19|20)\d\d))0*(\d{{1,5}})(?::|\.| [-–—]+) +(.+)"
)
_NOT_SERIES = frozenset("ID ISBN ISSN DOI PMID PMCID TEL FAX ZIP PIN VAT YEAR DATE PAGE PAGES AGE NO".split())
RFC_KEY = "Request for Comments"
"""The line of an RFC's header that gives its number."""
RST_ROLES = {"pep": "PEP", "rfc": "RFC", "cve": "CVE", "cwe": "CWE"}
"""The roles by which reStructuredText cites a numbered document, as in :pep:`8`."""

OWN_NAMES = "PEP|RFC"
"""What such a document calls itself, as in "this PEP"."""
PLURAL = re.compile(r"\b([A-Z]{2,5})s (\d+(?:(?:,|,? and|,? or) \d+)+)")
"""Several of one series: "PEPs 484, 526 and 563"."""
CLERICAL_KEYS = frozenset({"pep", "rfc", "post-history", "discussions-to"})
"""Lines of its header that state no fact."""
LINKS = {
    **dict.fromkeys(("superseded by", "obsoleted by", "replaced by"), ("superseded by", "is superseded by")),
    **dict.fromkeys(("replaces", "supersedes", "obsoletes"), ("replaces", "replaces")),
    "requires": ("requires", "requires"),
    "updates": ("updates", "updates"),
    "updated by": ("updated by", "is updated by"),
}
"""For each key of a header that names other documents: the fact's attribute, and how the fact words it."""
SUCCESSION = ("superseded by", "replaces")
"""The attributes that lead from a document to its successor or its forerunner."""

_AHEAD = r"expected|planned|scheduled|future|upcoming|tentative"
PROGRESS = re.compile(rf"(?:(?P<ahead>{_AHEAD})|actual|past|done|completed)(?: \w+)?", re.IGNORECASE)
"""The lead of a schedule's list, such as "Expected" or "Actual". A release moves from the one to the other."""
_STAGES = {"a": "alpha", "b": "beta", "rc": "candidate", "c": "candidate"}

_FIELD = re.compile(r"([^\W\d][\w -]{0,30}): (.{1,200})")
_THESIS = re.compile(
    r"\b(?:this|the present) (?:\w+ )?(?:pep|document|proposal|rfc|specification|standard)\b(?:,? \w+){0,4}? "
    r"(?:propos|specif|introduc|add|defin|describ|present|provid|establish|aim|outlin|suggest|standardi|document|allow"
    r"|extend|supplement|updat|chang|remov|make)",
    re.IGNORECASE,
)
_FATE = re.compile(r"\b(?:was|were|been|is) (?:\w+ )?(?:rejected|withdrawn|superseded|replaced|deferred|abandoned)\b")
_RETIRED = re.compile(r"supersed|reject|withdraw|defer|obsolet|deprecat|abandon|historic|retract", re.IGNORECASE)
_NOT_ADOPTED = re.compile(
    r"reject(?:ed)? (?:idea|alternativ|proposal)|alternativ|open (?:issue|question)"
    r"|(?:postponed|deferred) idea|non-goal",
    re.IGNORECASE,
)


def designate(fields: Mapping[str, str], title: str) -> tuple[str | None, str]:
    """A document's designation, from its title or its header's fields, and its title with that designation first."""
    if match := _NUMBERED_TITLE.fullmatch(title):
        name = f"{match[1] or match[2]} {match[3]}"
        return name, f"{name}: {match[4]}"
    headers = [f"RFC {fields.get(RFC_KEY.lower())}", fields.get("", "")]
    headers += (f"{series} {fields.get(series.lower())}" for series in _SERIES.split("|"))
    for header in headers:
        match = re.fullmatch(r"([A-Z]{2,6}) 0*(\d{1,5})", header)
        if match and match[1] not in _NOT_SERIES and (title or re.fullmatch(_SERIES, match[1])):
            name = f"{match[1]} {match[2]}"
            return name, title if re.match(rf"{name}\b", title) else f"{name}: {title}".removesuffix(": ")
    return None, title


def names_a_series(keys: Iterable[str]) -> bool:
    """Whether one of a header's keys is the name of a series, as in "PEP: 563"."""
    return any(key.upper() in _SERIES.split("|") for key in keys)


def cited(value: str, own: str) -> list[str]:
    """The documents that a header's value names. In the header of PEP 563, "649" is PEP 649."""
    series = re.match(r"[A-Za-z]+ (?=\d)", own)
    named = [other for other in re.split(r", ?(?:and )?| and ", value) if other]
    return [series[0] + (other.lstrip("0") or "0") if series and other.isdecimal() else other for other in named]


def is_about_one(sentence: str) -> bool:
    """Whether a sentence's subject is a designation, as in "PEP 649 defers annotations"."""
    return bool(re.match(r"[A-Z]{2,5} \d+ [a-z]", sentence))


def has_version(text: str) -> bool:
    """Whether it has a version number, as the keys of a release schedule do."""
    return bool(re.search(r"\d\.\d", text))


def milestone(key: str) -> str:
    """One spelling for a release in a schedule: "3.9.0rc1" and "3.9.0 candidate 1" are the same."""
    spelled = re.sub(r"(?<=\d)(a|b|rc|c)(\d+)\b", lambda m: f" {_STAGES[m[1]]} {m[2]}", key.lower())
    spelled = re.sub(r"\b(?:release candidate|rc) ?(?=\d)", "candidate ", spelled)
    return re.sub(r"(?<=\d) final$", "", spelled)


def is_designation(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]{2,5}[ -]\d+", name))


def _header_field(fact: Fact) -> tuple[str, str] | None:
    """The key, in lower case, and the value of a fact that was read from a document's header."""
    evidence = fact.evidence[0]
    match = not evidence.section and not evidence.quote.endswith(".") and _FIELD.fullmatch(evidence.quote)
    return (match[1].lower().replace("-", " "), match[2]) if match else None


def is_not_adopted(fact: Fact) -> bool:
    """Whether it stands among the ideas that its document turned down."""
    return any(_NOT_ADOPTED.search(heading) for heading in fact.evidence[0].section)


@dataclass(frozen=True)
class Numbered:
    """A numbered document, and the findings from its first passages."""

    source: Source
    opening: Sequence[Fact]

    @property
    def name(self) -> str:
        return self.source.designation or ""

    @property
    def thesis(self) -> Fact | None:
        prose = [fact for fact in self.opening if not _header_field(fact) and fact is not self.fate]
        own = (fact for fact in prose if _THESIS.search(fact.evidence[0].quote))
        return next(own, next((fact for fact in prose if fact.evidence[0].section), None))

    @property
    def fate(self) -> Fact | None:
        """The sentence in which a retired document says what became of it."""
        return next((fact for fact in self.opening if _FATE.search(fact.text)), None) if self.retired else None

    @property
    def status(self) -> Fact | None:
        return self._header("status|state")

    @property
    def successor(self) -> Fact | None:
        return self._header("(?:superseded|replaced|obsoleted) by")

    @property
    def status_text(self) -> str:
        """Its status as its header words it."""
        found = self.status and _header_field(self.status)
        return found[1] if found else ""

    @property
    def retired(self) -> bool:
        return bool(self.successor or _RETIRED.search(self.status_text))

    def follows(self, other: "Numbered") -> bool:
        """Whether either says that this one took the other's place."""
        links = ((other.successor, self), (self._header("replaces|obsoletes|supersedes"), other))
        return self is not other and any(fact and to.is_named_in(fact.text) for fact, to in links)

    def is_named_in(self, text: str) -> bool:
        return mentions(text, self.name)

    def _header(self, key: str) -> Fact | None:
        holding = (fact for fact in self.opening if fact.status in ("current", "disputed"))
        return next((fact for fact in holding if (found := _header_field(fact)) and re.fullmatch(key, found[0])), None)
