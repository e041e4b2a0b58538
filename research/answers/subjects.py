"""Whether a fact is about the very thing that was asked about, and not one that only resembles it."""

import re
from collections.abc import Sequence

from kg.names import words
from kg.records import Fact
from kg.text.values import quantities
from research.answers.particulars import are_rivals, significant
from research.answers.wording import attributes, body, root, roots, surroundings, titles
from research.language.attributes import ATTRIBUTES
from research.language.entities import name_spans, names

Version = tuple[tuple[int, ...], str, int | None]
"""The numbers, the stage before release ("" once released) and that stage's number."""

_VERSION = re.compile(
    r"(?<![\w.$€£])v?(\d{1,9}(?:\.\d{1,9})+)"
    r"(?:[ -]?(alpha|beta|(?:release )?candidate|rc|dev|preview|[abc](?=\d))[ .]?(\d{1,3}\b(?![-./]\d))?)?(?!\w|\.\d)",
    re.IGNORECASE,
)
_STAGES = {"alpha": "a", "beta": "b", "candidate": "rc", "release candidate": "rc", "c": "rc"}
_CHIEF = re.compile(r"\bC[A-Z]Os?\b")
_TITLE_OF_SOMEONE = re.compile(r"\b[A-Z][a-z]+ (?=[A-Z][a-z])(?!Officer|Executive|Minister|General|Financial)")
_VAGUE_OFFICES = frozenset({"leader", "lead", "holder", "officer", "host", "principal", "champion"})
_CHIEF_EXECUTIVES = frozenset({"chief executive", "secretary-general", "director-general"})
_NICKNAME = re.compile(r" [(\"“][A-Z][a-z]+[)\"”](?= [A-Z])")
_SLOT = re.compile(r"\b(of|in|at|for|from|to|by|on) (?:the )?$")
_DEPUTY = re.compile(r"\b(?:vice|deputy|assistant)[ -]([a-z]+)", re.IGNORECASE)


class Subject:
    """What a question or a claim names."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._versions = _versions(text)
        self.offices = _offices(_TITLE_OF_SOMEONE.sub("", text))
        plain = _CHIEF.sub(" - ", _VERSION.sub(" - ", text) if self._versions else text)
        self.names = [parts for name in names(plain) if (parts := significant(name)) and name.lower() not in ATTRIBUTES]
        self._slots = _slots(plain)

    def exactness(self, fact: Fact) -> int:
        """1 if the fact's own sentence opens with the version asked for, 2 if it also writes the same numbers."""
        for quote in _quotes(fact):
            if self._versions and _versions(quote)[:1] == self._versions[:1]:
                return 1 + (_written(quote) == _written(self._text))
        return 0

    def differs(self, fact: Fact) -> bool:
        """Whether the fact is plainly about another version, another office or a namesake."""
        return self._other_version(fact) or self._other_office(fact) or self._namesake(fact)

    def is_named_in(self, fact: Fact) -> bool:
        """Whether the fact or its document names the subject, and puts no other name in the place of one it lacks."""
        said = {root(word) for word in words(surroundings(fact))}
        missing = [name for name in self.names if 2 * sum(root(word) in said for word in name) < len(name)]
        if not missing or self.entitles(fact):
            return True
        return len(missing) < len(self.names) and not self.is_replaced(missing, fact.text)

    def is_replaced(self, missing: Sequence[list[str]], text: str) -> bool:
        """Whether the text has another name where one of these stood, as "in Brno" for "in Prague"."""
        asked = roots(self._text)
        taken = {slot for slot, name in _slots(text) if not roots(name) & asked}
        return any(slot in taken for slot, name in self._slots if significant(name) in missing)

    def entitles(self, fact: Fact) -> bool:
        """Whether the fact's document is named after something that the text names."""
        asked = {root(word) for word in words(self._text)}
        for title in titles(fact):
            parts = {root(word) for word in significant(_bare(title))}
            if parts and (
                parts <= asked
                or any(parts & set(map(root, name)) and not are_rivals(name, list(parts)) for name in self.names)
            ):
                return True
        return False

    def has_office(self, fact: Fact) -> bool:
        """Whether the fact is about an office that the text asks about."""
        return not self.offices.isdisjoint(_offices(surroundings(fact)))

    def _other_version(self, fact: Fact) -> bool:
        if not self._versions:
            return False
        wanted = set(self._versions)
        for text in (*_quotes(fact), fact.text, surroundings(fact)):
            if found := _versions(text):
                return wanted.isdisjoint(found)
        return True

    def _other_office(self, fact: Fact) -> bool:
        if self.offices and _offices(fact.text) and not self.has_office(fact):
            return True
        deputies = [{match[1].lower() for match in _DEPUTY.finditer(text)} for text in (self._text, fact.text)]
        chiefs = [set(words(_DEPUTY.sub("", text))) for text in (self._text, fact.text)]
        return any((deputies[n] - deputies[1 - n] - chiefs[n]) & chiefs[1 - n] for n in (0, 1))

    def _namesake(self, fact: Fact) -> bool:
        said = {root(word) for word in words(surroundings(fact))}
        missing = [name for name in self.names if not said.issuperset(map(root, name))]
        if not missing or len(missing) < len(self.names):
            return False
        return any(are_rivals(name, significant(other)) for other in names(fact.text) for name in missing)


def with_titles(text: str, facts: Sequence[Fact]) -> str:
    """The text with each full name put as a document's title has it, where that document opens by giving both.

    "Robert Allen Smith (born 1950) is..." under the title "Bob Smith" shows that the two are one man.
    """
    openings = [(_bare(titles(fact)[0]), body(fact)) for fact in facts if titles(fact)]
    for name in names(text):
        for title, sentence in openings:
            plain = _NICKNAME.sub("", sentence, count=1)
            if (
                plain.startswith(name if plain != sentence else f"{name} (")
                and significant(title)[-1:] == significant(name)[-1:]
            ):
                text = text.replace(name, title)
                break
    return text


def _bare(title: str) -> str:
    return re.sub(r" \(.*|,.*", "", title)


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


def _written(text: str) -> list[str]:
    return [match[1] for match in _VERSION.finditer(text)][:1]


def _offices(text: str) -> set[str]:
    found = {name for name in attributes(text) if ATTRIBUTES[name].nature == "office"} - _VAGUE_OFFICES
    found |= {title for title in _CHIEF.findall(text) if title.lower().rstrip("s") not in ATTRIBUTES}
    return found | _CHIEF_EXECUTIVES if found & _CHIEF_EXECUTIVES else found


def _slots(text: str) -> list[tuple[str, str]]:
    """Each name that follows a preposition, with it."""
    found = ((_SLOT.search(text, max(start - 12, 0), start), text[start:end]) for start, end in name_spans(text))
    return [(match[1], name) for match, name in found if match]


def _quotes(fact: Fact) -> list[str]:
    return [evidence.quote for evidence in fact.evidence[:1]]
