"""Names and roles, which code checks better than an entailment model does."""

import re

from kg.text.figures import spellings
from kg.text.names import words
from research.language.entities import names
from research.language.grammar import main_clause
from research.language.roots import root, roots
from research.language.tokens import written as spelled
from research.language.vocabulary import FUNCTION_WORDS

_MUTUAL = frozenset("be marry meet merge border equal match resemble correlate associate partner".split())
_RANKS = frozenset("count countess baron baroness colonel lieutenant sergeant senator president judge bishop".split())
_LEGAL_FORMS = frozenset("inc ltd llc plc gmbh corp co".split())


def unbacked_names(claim: str, evidence: str) -> list[str]:
    """The claim's names that the evidence gives neither in full, nor shortened, nor by their initials."""
    said = {root(word) for word in spellings(evidence)}
    theirs = [significant(name) for name in names(evidence)]
    initials = {"".join(word[0] for word in name) for name in theirs if len(name) > 1}
    joined = initials | spellings(evidence)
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


def _name_backed(name: list[str], said: set[str], theirs: list[list[str]], joined: set[str]) -> bool:
    found = {word for word in name if root(word) in said}
    if len(found) == len(set(name)) or "".join(name) in joined:
        return True
    if len(name) > 1 and root("".join(word[0] for word in name)) in said:
        return True
    # A shortened name will do, but not a word of someone else's.
    holders = [other for other in theirs if found & set(other)]
    return 2 * len(found) >= len(name) and not (holders and all(are_rivals(name, other) for other in holders))
