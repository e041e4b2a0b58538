"""Whether a fact is about the very thing that was asked about, and not one that only resembles it."""

import re

from kg.names import words
from kg.records import Fact
from research.answers.particulars import are_rivals, significant
from research.answers.wording import root, titles
from research.language.entities import names
from research.language.values import quantities

Version = tuple[tuple[int, ...], str, int | None]
"""The numbers, the stage before release ("" once released) and that stage's number."""

_VERSION = re.compile(
    r"(?<![\w.$€£])v?(\d{1,9}(?:\.\d{1,9})+)"
    r"(?:[ -]?(alpha|beta|(?:release )?candidate|rc|dev|preview|[abc](?=\d))[ .]?(\d{1,3}\b(?![-./]\d))?)?(?!\w|\.\d)",
    re.IGNORECASE,
)
_STAGES = {"alpha": "a", "beta": "b", "candidate": "rc", "release candidate": "rc", "c": "rc"}
_CHIEF = re.compile(r"\b(?i:chief ([a-z])[a-z]+ officer|chief (e)xecutive|chief (f)inanc)|\bC([A-Z])Os?\b")
_DEPUTY = re.compile(r"\b(?:vice|deputy|assistant)[ -]([a-z]+)", re.IGNORECASE)


class Subject:
    """What a question or a claim names."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._versions = _versions(text)
        self._offices = _offices(text)
        plain = _CHIEF.sub(" - ", _VERSION.sub(" - ", text) if self._versions else text)
        self.names = [parts for name in names(plain) if (parts := significant(name))]

    def is_exactly(self, fact: Fact) -> bool:
        """Whether the fact's own sentence is about the version asked for, and no other."""
        return bool(self._versions) and any(_versions(quote)[:1] == self._versions[:1] for quote in _quotes(fact))

    def differs(self, fact: Fact) -> bool:
        """Whether the fact is plainly about another version, another office or a namesake."""
        return self._other_version(fact) or self._other_office(fact) or self._namesake(fact)

    def named_share(self, fact: Fact) -> float:
        """How much of the names is in the fact, its headings or its title; 1 if there are none."""
        said = {root(word) for word in words(_surroundings(fact))}
        shares = [sum(root(word) in said for word in name) / len(name) for name in self.names]
        return sum(shares) / len(shares) if shares else 1.0

    def entitles(self, fact: Fact) -> bool:
        """Whether the fact's document is named after something that the text names."""
        asked = {root(word) for word in words(self._text)}
        for title in titles(fact):
            parts = {root(word) for word in significant(re.sub(r" \(.*|,.*", "", title))}
            if parts and (
                parts <= asked
                or any(parts & set(map(root, name)) and not are_rivals(name, list(parts)) for name in self.names)
            ):
                return True
        return False

    def _other_version(self, fact: Fact) -> bool:
        if not self._versions:
            return False
        wanted = set(self._versions)
        for text in (*_quotes(fact), fact.text, _surroundings(fact)):
            if found := _versions(text):
                return wanted.isdisjoint(found)
        return True

    def _other_office(self, fact: Fact) -> bool:
        theirs = _offices(fact.text)
        if self._offices and theirs and self._offices.isdisjoint(theirs):
            return True
        deputies = [{match[1].lower() for match in _DEPUTY.finditer(text)} for text in (self._text, fact.text)]
        chiefs = [set(words(_DEPUTY.sub("", text))) for text in (self._text, fact.text)]
        return any((deputies[n] - deputies[1 - n] - chiefs[n]) & chiefs[1 - n] for n in (0, 1))

    def _namesake(self, fact: Fact) -> bool:
        said = {root(word) for word in words(_surroundings(fact))}
        theirs = [significant(name) for name in names(fact.text)]
        missing = [name for name in self.names if not said.issuperset(map(root, name))]
        return len(missing) == len(self.names) and any(are_rivals(name, other) for name in missing for other in theirs)


def _versions(text: str) -> list[Version]:
    """In order. "3.8.0 final", "3.8.0" and "3.8" are one version, and "3.8.1rc1" is "3.8.1 candidate 1"."""
    matches = list(_VERSION.finditer(text))
    measures = [(one.start, one.end) for one in quantities(text) if one.dimension or one.step > 1] if matches else []
    found: list[Version] = []
    for match in matches:
        named = re.search(r"(?:\b[A-Z]\S*|version|release|^) ?$", text[max(match.start() - 40, 0) : match.start()])
        if (named or match[2] or match[1].count(".") > 1) and not any(a <= match.start() < b for a, b in measures):
            stage = (match[2] or "").lower()
            numbers = tuple(map(int, re.sub(r"(?:\.0)+$", "", match[1]).split(".")))
            found.append((numbers, _STAGES.get(stage, stage), int(match[3]) if match[3] else None))
    return found


def _offices(text: str) -> set[str]:
    return {next(filter(None, match.groups())).lower() for match in _CHIEF.finditer(text)}


def _quotes(fact: Fact) -> list[str]:
    return [evidence.quote for evidence in fact.evidence[:1]]


def _surroundings(fact: Fact) -> str:
    headings = (heading for evidence in fact.evidence for heading in evidence.section)
    return "\n".join([fact.text, *dict.fromkeys(headings), *titles(fact)])
