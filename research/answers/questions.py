"""What a question wants to know, and whether a sentence tells it."""

import re
from collections.abc import Sequence

from kg.names import keywords
from kg.records import Fact
from kg.text.values import dates, quantities
from research.answers.periods import period, without_period
from research.answers.subjects import Subject
from research.answers.wording import attributes, body, root, roots, senses, senses_by_word, surroundings, titles
from research.language.entities import names
from research.language.vocabulary import FUNCTION_WORDS, word_set

_WANTS_DATE = re.compile(
    r"^when (?:was|were|did|will)\b|\b(?:what|which) (?:year|day|month)\b|\bwh(?:at|ich) (?:\w+ ){0,4}date\b", re.I
)
_WANTS_NUMBER = re.compile(
    r"\bhow (?:many|much(?= (?:does|did|do|is|was|will))|tall|high|deep|wide|heavy|old|far)\b", re.I
)
_WANTS_NAME = re.compile(r"\b(?:who|whom|where)\b", re.I)
_WANTS_DOER = re.compile(r"who (?!(?:is|was|are|were)\b)(?:has |had )?(\w+)", re.I)
_OTHER_AMOUNT = re.compile(r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten)-[a-z]|\bfree\b")
_WANTS_REASON = re.compile(r"(?:why|how (?:do|does|did|should|can|is|are))\b", re.I)
_NAMELESS = re.compile(r"\b[Tt]he authors of\b")
"""What reading puts for "we"."""
_PASSIVE = re.compile(r"\b(?:is|are|was|were|been) ([a-z]+(?:ed|en|lt))\b")
_COUNTED = word_set(
    """price fee fare rent salary budget valuation debt revenue profit income loss gdp inflation unemployment population
    headcount enrollment attendance height depth length width weight area diameter"""
)
_IDLE = word_set(
    """name named tell say says know known please current currently now today date year many much kind type exactly
    person happen happened get got"""
)


class Question:
    def __init__(self, text: str) -> None:
        self.period = period(text)
        self.timeless = without_period(text)
        self.subject = Subject(self.timeless)
        self.wants_date = bool(_WANTS_DATE.search(text))
        self.wants_reason = bool(_WANTS_REASON.match(text))
        self.wants_name = bool(_WANTS_NAME.search(text))
        asked_for = (
            attributes(re.sub(r" (?:of|for|in|at) .*", "", text))
            if re.match(r"what(?:'s| is| was)", text, re.I)
            else []
        )
        self._wants_number = bool(_WANTS_NUMBER.search(text) or _COUNTED.intersection(asked_for[-1:]))
        self._deed = root(match[1].lower()) if (match := _WANTS_DOER.match(text)) else None
        self._senses = senses_by_word(self.timeless)
        self._said = roots(text)
        named = {root(word) for name in self.subject.names for word in name}
        self.matter = [
            word
            for word in dict.fromkeys(keywords(self.timeless))
            if word not in _IDLE and word not in FUNCTION_WORDS and root(word) not in named and not word[0].isdigit()
        ]
        """The words that say what is asked about the subject."""

    def admits(self, fact: Fact) -> bool:
        """Whether the fact is about the subject, and holds the kind of value that is wanted."""
        if self.wants_date and not dates(fact.text):
            return False
        if self._wants_number and not (quantities(fact.text) or _OTHER_AMOUNT.search(fact.text)):
            return False
        if self._deed and self.subject.names and not self.adds_name(fact) and _NAMELESS.search(fact.text):
            return False
        return self.subject.is_named_in(fact) and not self.subject.differs(fact) and not self._omits_doer(fact)

    def adds_name(self, fact: Fact) -> bool:
        """Whether the fact names something that the asker did not already know."""
        known = self._said | roots(" ".join(titles(fact)))
        return any(not roots(name) <= known for name in names(body(fact)))

    def unmet(self, fact: Fact) -> Sequence[str]:
        """The words of the matter that the fact has in no wording."""
        told = senses(surroundings(fact))
        return [word for word in self.matter if not self._senses.get(word, {word}) & told]

    def may_be_implied(self, fact: Fact) -> bool:
        """The subject's own history seldom words a post or a home as the question does. A figure is never implied."""
        if self._wants_number or not (
            self.subject.entitles(fact) or (self.wants_name and self.subject.has_office(fact))
        ):
            return False
        return not (self.wants_name and self.subject.offices) or bool(roots("lead") & senses(surroundings(fact)))

    def _omits_doer(self, fact: Fact) -> bool:
        """Whether the fact is like "It was founded in 1987", which does not say who founded it."""
        passives = {root(word) for word in _PASSIVE.findall(fact.text)}
        return self._deed in passives and not re.search(r"\b(?:by|when|after)\b", fact.text)
