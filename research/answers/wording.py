"""Texts as sets of word roots, and facts with the context in which they stood."""

from functools import cache, lru_cache

from kg.names import keywords, words
from kg.records import Fact
from kg.text.values import quantities
from research.language.attributes import ATTRIBUTES, MEASURED_BY, SYNONYMS
from research.language.predicates import KNOWN_VERBS, MEANINGS
from research.language.vocabulary import FUNCTION_WORDS, stem, verb

_ROOT = 6
_MEASURES = {"duration": "long", "length": "long"}
_KINDRED = (
    "own acquire belong",
    "make produce build manufacture",
    "lead run manage",
    "write author",
    "member person people",
    "base seat locate live reside",
)
"""Not synonyms, but a sentence with one of them answers a question with another."""


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """What the forms of a word share: "elects", "elected" and "elections" have one root."""
    if not (word.isascii() and word.isalpha()):
        return word
    base = form[0] if (form := verb(word)) else stem(word)
    for ending in ("ation", "ion", "ment", "ship", "er", "or", "ly", "al", "e"):
        if base.endswith(ending) and len(base) - len(ending) >= (3 if ending in ("e", "er") else 4):
            return base.removesuffix(ending)[:_ROOT]
    return base[:_ROOT]


def roots(text: str) -> frozenset[str]:
    """The roots of the words that carry meaning."""
    return frozenset(root(word) for word in keywords(text) if word not in FUNCTION_WORDS)


def senses(text: str) -> frozenset[str]:
    """The roots of a text and of their synonyms, so that "bought" meets "acquired" and "deep" meets "depth"."""
    implied = [*attributes(text), *(_MEASURES.get(one.dimension.split(" ")[0], "") for one in quantities(text))]
    if any(name in ATTRIBUTES and ATTRIBUTES[name].nature == "office" for name in implied):
        implied.append("lead")
    return roots(" ".join(implied)).union(*senses_by_word(text).values())


def senses_by_word(text: str) -> dict[str, frozenset[str]]:
    """For each word its own root, and those of its synonyms and of the phrases that it is part of."""
    said = words(text)
    lemmas = [form[0] if (form := verb(word)) else word for word in said]
    found = {word: [word, MEASURED_BY.get(word, ""), SYNONYMS.get(word, ""), *attributes(word)] for word in said}
    for size in (1, 2, 3):
        for at in range(len(said) - size + 1):
            phrase = " ".join(lemmas[at : at + size])
            meanings = [MEANINGS[wording][0] for wording in (phrase, f"be {phrase}") if wording in MEANINGS]
            for word in said[at : at + size] if meanings else ():
                found[word] += meanings
    close = {word: roots(" ".join(synonyms)) for word, synonyms in found.items()}
    return {word: own.union(*(kin for kin in _kindred() if kin & own)) for word, own in close.items()}


@cache
def _kindred() -> list[frozenset[str]]:
    return [roots(group) for group in _KINDRED]


def attributes(text: str) -> list[str]:
    """The known attributes that a text mentions, each by its usual name."""
    said, found, at = [stem(word) for word in words(text)], [], 0
    while at < len(said):
        size = next((n for n in (3, 2, 1) if " ".join(said[at : at + n]) in ATTRIBUTES), 0)
        if size:
            found.append(ATTRIBUTES[" ".join(said[at : at + size])].name)
        at += size or 1
    return found


def is_attribute(word: str) -> bool:
    return word in MEASURED_BY or bool(attributes(word))


def has_known_sense(word: str) -> bool:
    """Whether the word's synonyms are listed, so that a word which is not among them means something else."""
    form = verb(word)
    return is_attribute(word) or bool(form and form[0] in KNOWN_VERBS)


def titles(fact: Fact) -> list[str]:
    return list(dict.fromkeys(evidence.title for evidence in fact.evidence if evidence.title))


def in_context(fact: Fact) -> str:
    """A fact after its document's title and its heading, unless it says them itself."""
    if not fact.evidence:
        return fact.text
    source, said = fact.evidence[0], set(words(fact.text))
    headings = dict.fromkeys(filter(None, (source.title, *source.section[-1:])))
    return ". ".join([*(heading.rstrip(".") for heading in headings if not said.issuperset(words(heading))), fact.text])


def body(fact: Fact) -> str:
    """A fact without the name of its document and the headings that reading put before it."""
    head, colon, rest = fact.text.partition(": ")
    if not colon or not fact.evidence:
        return fact.text
    source = fact.evidence[0]
    if source.quote.startswith(f"{head}:") and source.quote.count(head) == fact.text.count(head):
        return fact.text
    context = ", ".join([source.title or source.uri, *source.section])
    if source.title and fact.text.startswith(title := source.title.rstrip(".")) and len(title) > len(head):
        return fact.text[len(title) :].partition(": ")[2] or fact.text
    return rest if set(words(context)).issuperset(words(head)) else fact.text


def surroundings(fact: Fact) -> str:
    """A fact with every title and heading under which it was found."""
    headings = (heading for evidence in fact.evidence for heading in evidence.section)
    return "\n".join([fact.text, *dict.fromkeys(headings), *titles(fact)])
