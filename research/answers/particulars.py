"""Numbers, units, dates and names, which code checks better than an entailment model does."""

import re
from collections.abc import Sequence

from kg.names import words
from research.answers.wording import root, roots
from research.language.entities import names
from research.language.grammar import main_clause
from research.language.tokens import written as spelled
from research.language.values import Date, Quantity, agreement, dates, values
from research.language.vocabulary import FUNCTION_WORDS

_MUTUAL = frozenset("be marry meet merge border equal match resemble correlate associate partner".split())
_RANKS = frozenset("count countess baron baroness colonel lieutenant sergeant senator president judge bishop".split())
_LEGAL_FORMS = frozenset("inc ltd llc plc gmbh corp co".split())
_ORDINALS = {
    str(n): word for n, word in enumerate("first second third fourth fifth sixth seventh eighth ninth tenth".split(), 1)
}


def unbacked_value(claim: str, evidence: str) -> str | None:
    """The first number, date or identifier of the claim that the evidence does not give, as the claim writes it."""
    claim, evidence = (re.sub(r"(?<=\d)[\u00a0\u202f](?!\d)", " ", text) for text in (claim, evidence))
    stated, given, said = values(claim), values(evidence), _spellings(evidence)
    loose = set(words(_without(evidence, [value for value in given if isinstance(value, Quantity)])))
    for value in stated:
        written = claim[value.start : value.end]
        backed = (
            _date_backed(value, given, said)
            if isinstance(value, Date)
            else _number_backed(value, written, given, said, loose)
        )
        if not backed:
            return written
    return next((word for word in words(_without(claim, stated)) if not _identifier_backed(word, said)), None)


def unbacked_date(claim: str, evidence: str) -> bool:
    """Whether the claim gives a date that the evidence does not."""
    given, said = values(evidence), set(words(evidence))
    return not all(_date_backed(date, given, said) for date in dates(claim))


def unbacked_names(claim: str, evidence: str) -> list[str]:
    """The claim's names that the evidence gives neither in full, nor shortened, nor by their initials."""
    said = {root(word) for word in _spellings(evidence)}
    theirs = [significant(name) for name in names(evidence)]
    initials = {"".join(word[0] for word in name) for name in theirs if len(name) > 1}
    joined = initials | _spellings(evidence)
    return [name for name in names(claim) if not _name_backed(significant(name), said, theirs, joined)]


def swaps_roles(claim: str, sentence: str) -> bool:
    """Whether the claim has the sentence's subject and object the other way round."""
    a, b = main_clause(claim), main_clause(sentence)
    if not a or not b or (a.verb, a.passive) != (b.verb, b.passive) or a.verb in _MUTUAL:
        return False
    mine, theirs = (
        [roots(spelled(clause.subject)), *(roots(spelled(p.tokens)) for p in clause.phrases[:1])] for clause in (a, b)
    )
    return len(mine) == len(theirs) == 2 and mine == theirs[::-1] and mine != theirs


def significant(name: str) -> list[str]:
    """The words of a name, without "of", "the", a rank or a legal form."""
    parts = words(name.replace(".", "") if re.fullmatch(r"(?:[A-Z]\.)+", name) else name)
    if len(parts) > 1 and parts[0] in _RANKS and parts[1] != "of":
        del parts[0]
    return [part for part in parts if part not in FUNCTION_WORDS and part not in _LEGAL_FORMS] or parts


def are_rivals(a: list[str], b: list[str]) -> bool:
    """Whether two names share words but are of different things, as "Acme Foods" and "Acme Motors" are."""
    one, other = ({root(word) for word in name if len(word) > 1 or word.isdigit()} for name in (a, b))
    return bool(one & other and one - other and other - one)


def _spellings(text: str) -> set[str]:
    """The words of a text, and its hyphenated words written solid: "IL-6" is also "IL6"."""
    return {*words(text), *words(re.sub(r"(?<=[^\W\d])-(?=\w)", "", text))}


def _without(text: str, found: Sequence[Quantity | Date]) -> str:
    starts, ends = [0, *(value.end for value in found)], [*(value.start for value in found), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _name_backed(name: list[str], said: set[str], theirs: list[list[str]], joined: set[str]) -> bool:
    found = {word for word in name if root(word) in said}
    if len(found) == len(set(name)) or "".join(name) in joined:
        return True
    if len(name) > 1 and root("".join(word[0] for word in name)) in said:
        return True
    # A shortened name will do, but not a word of someone else's.
    holders = [other for other in theirs if found & set(other)]
    return 2 * len(found) >= len(name) and not (holders and all(are_rivals(name, other) for other in holders))


def _date_backed(date: Date, given: list[Quantity | Date], said: set[str]) -> bool:
    """A claim may be vaguer than its evidence, but not more precise."""
    for other in given:
        if not isinstance(other, Date):
            continue
        when = other.when
        if when[0] == "-" and date.when[:4] in said:
            when = date.when[:4] + when[1:]
        elif date.when[0] == "-" and when[0] != "-":
            when = "-" + when[4:]
        if when.startswith(date.when) if not date.until else date.when <= when <= date.until + "~":
            return True
    return len(date.when) == 4 and date.when in said and not date.until


def _number_backed(
    number: Quantity, written: str, given: list[Quantity | Date], said: set[str], loose: set[str]
) -> bool:
    if written.lower() == "one":  # Mostly a pronoun.
        return True
    for other in given:
        if isinstance(other, Quantity):
            fit = agreement(number, other)
            if fit == "equal" or (fit == "compatible" and _is_vaguer(number, other)):
                return True
            # A table gives the unit once, in its header.
            bare = not other.dimension and other.amount * number.factor == number.amount and other.bound == number.bound
            if bare and number.dimension and said.issuperset(words(written)):
                return True
    return written.isdigit() and written in loose


def _is_vaguer(number: Quantity, other: Quantity) -> bool:
    if number.bound in ("over", "under"):
        beyond = (
            other.amount >= number.amount if number.bound == "over" else (other.upper or other.amount) <= number.amount
        )
        return beyond and other.bound in (number.bound, "exact", "about")
    if other.bound in ("over", "under") or bool(other.upper) != bool(number.upper):
        return False
    return number.bound == "about" or number.step > other.step


def _identifier_backed(word: str, said: set[str]) -> bool:
    if word in said or not any(map(str.isdigit, word)):
        return True
    return bool(re.fullmatch(r"\d+(?:st|nd|rd|th)", word)) and (word[:-2] in said or _ORDINALS.get(word[:-2]) in said)
