"""The main clause of a sentence: its subject, its verb and the phrases around them."""

from dataclasses import dataclass, field
from typing import Literal

from research.language.tokens import Token, Tokens

Polarity = Literal["yes", "no", "ceased"]


@dataclass(frozen=True, slots=True)
class Phrase:
    preposition: str
    """Empty for an object or a complement."""
    tokens: Tokens


@dataclass(slots=True)
class Clause:
    subject: Tokens = ()
    verb: str = ""
    """The meaning of the main verb: its lemma, or that of its standard synonym."""
    verb_token: Token | None = None
    passive: bool = False
    tense: Literal["present", "perfect", "past", "plan"] = "present"
    modal: str = ""
    polarity: Polarity = "yes"
    phrases: list[Phrase] = field(default_factory=list)
    adverbs: list[str] = field(default_factory=list)
    asides: list[Token] = field(default_factory=list)
    """Words that add to the claim without narrowing it: an apposition, a second clause, who reported it."""
    fresh: bool = False
    """A word such as "now" shows that the matter is one that changes."""
    additive: bool = False
    """A word such as "also" or "jointly" shows that there are other values beside this one."""
    onset: bool = False
    """It tells of the moment at which a state began, as "became" does."""

    def begin(self) -> None:
        self.onset = True
        self.tense = "plan" if self.tense == "plan" else "present"

    def phrase(self, *prepositions: str) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.preposition in prepositions and phrase.tokens), None)

    def without(self, *used: Phrase | None) -> list[Phrase]:
        return [phrase for phrase in self.phrases if not any(phrase is other for other in used)]

    def voiced(self) -> tuple[Tokens, Tokens, list[Phrase]]:
        """Who acts, on what, and the other phrases, whether the verb is active or passive."""
        if not self.passive:
            first = self.phrase("")
            return self.subject, first.tokens if first else (), self.without(first)
        by = next((p for p in self.phrases if p.preposition == "by" and p.tokens and not _is_figure(p.tokens)), None)
        return by.tokens if by else (), self.subject, self.without(by)


def _is_figure(tokens: Tokens) -> bool:
    return len(tokens) == 1 and tokens[0].value is not None
