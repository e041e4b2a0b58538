"""Rules for numbered documents, such as PEPs and RFCs, whose headers give their status and their successor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kg.records import Fact, Source
from kg.text.names import name_key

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


def field(fact: Fact) -> tuple[str, str] | None:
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
        prose = [fact for fact in self.opening if not field(fact) and fact is not self.fate]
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
    def standing(self) -> str:
        """Its status as its header words it."""
        found = self.status and field(self.status)
        return found[1] if found else ""

    @property
    def retired(self) -> bool:
        return bool(self.successor or _RETIRED.search(self.standing))

    def follows(self, other: "Numbered") -> bool:
        """Whether either says that this one took the other's place."""
        links = ((other.successor, self), (self._header("replaces|obsoletes|supersedes"), other))
        return self is not other and any(fact and to.is_named_in(fact.text) for fact, to in links)

    def is_named_in(self, text: str) -> bool:
        return f" {name_key(self.name)} " in f" {name_key(text)} "

    def _header(self, key: str) -> Fact | None:
        holding = (fact for fact in self.opening if fact.status in ("current", "disputed"))
        return next((fact for fact in holding if (found := field(fact)) and re.fullmatch(key, found[0])), None)
