"""Clauses that give an attribute its value: "the CEO of X is Y", "X is 212 m deep", "X has 310 branches"."""

import re
from functools import cache

from kg.text.values import Date, Quantity
from research.language import meanings as nouns
from research.language import meanings as verbs
from research.language import vocabulary as v
from research.language.frames import Frame, Holder, Part, holder, keys, part, parts, segments, spelling
from research.language.grammar import Clause, Phrase
from research.language.proper_names import ORGANISATIONS, is_personal, names
from research.language.vocabulary import Tokens, has_name, wording, written

_DATE_NOUNS = v.word_set("date year day planned scheduled expected target")
_PEOPLE = re.compile(r"(?:ist|ant|ee|ian)$")
_SET_BY_PEOPLE = ("money", "data", "bandwidth", "time of day")
_HAVING = ("have", "hold", "own", "charge", "report")
_OWNING = ("of", "for", "at", "in", "on", "to", "from", "between")


def holding(clause: Clause) -> Frame | None:
    return _copula(clause) or _measure(clause) or _verb_of_holding(clause) or _count(clause) or _held(clause)


def is_set_by_people(value: Part) -> bool:
    """Whether the value is of a kind that someone decides and can change: money, storage or opening times."""
    return any(isinstance(given, Quantity) and given.dimension.startswith(_SET_BY_PEOPLE) for given in value.values)


def listed(words: list[str]) -> tuple[list[str], nouns.Attribute] | None:
    """The longest known attribute that ends the words, and the words that modify it."""
    for n in range(len(words)):
        if attribute := _attributes().get(tuple(words[n:])):
            return words[:n], attribute
    return None


@cache
def _attributes() -> dict[tuple[str, ...], nouns.Attribute]:
    return {
        tuple(spelling(word) for word in name.split() if word != "of"): attribute
        for name, attribute in nouns.ATTRIBUTES.items()
    }


def _copula(clause: Clause) -> Frame | None:
    """The shapes "Y is the CEO of X", "the CEO of X is Y" and "X's CEO is Y"."""
    if clause.verb != "be" or not clause.phrases or not clause.phrases[0].tokens:
        return None
    first, *others = clause.phrases
    if first.preposition in ("at", "on") and first.tokens[0].word == "version" and not others:
        return _attribute(holder(segments(clause.subject)), ["version"], part("value", first.tokens))
    if not first.preposition and (part("", clause.subject).named or len(clause.subject) == 1):
        found = _described(segments(first.tokens) + others, clause, clause.subject)
        if found and has_name(found.holder.tokens):
            return found
    if first.preposition not in ("", "in", "at", "on", "for", "to"):
        return None
    value = first.tokens
    if value[0].kind == "quantity" and keys(value) in (("people",), ("inhabitant",), ("employee",), ("resident",)):
        value = value[:1]
    found = _described(segments(clause.subject) + others, clause, value)
    office = listed(found.attribute.split()) if found else None
    if office and office[1].nature == "office" and (first.preposition or not _names_someone(value)):
        return None  # "The mayor of X is a Democrat" and "is in Paris" tell of the mayor, not of the office.
    return found if found and (found.worded or found.parts[0].named or found.parts[0].values) else None


def _names_someone(value: Tokens) -> bool:
    return value[0].word not in ("a", "an") and bool(names(f"of {written(value)}"))


def _described(phrases: list[Phrase], clause: Clause, value: Tokens) -> Frame | None:
    """The frame in which the phrases name an attribute and its holder."""
    if not (split := _split(phrases)):
        return None
    head, owner = split
    words, given = _attribute_words(head), part("value", value)
    if not words:
        return None
    plural = v.is_plural(head[-1].word) and not given.values and words[-1] != "headquarter"
    one_of = any(wording(tokens[:1]) in ("a", "an", "one", "another") for tokens in (phrases[0].tokens, owner.aspect))
    several = (plural or one_of) and not given.values
    if happened := _event_noun(words, given):
        event = verbs.EVENTS[happened[0]]
        found = Frame(owner, happened[0], [part(happened[1], value)], event.single, event=event)
    else:
        found = _attribute(owner, words, given)
        clause.fresh |= bool(nouns.PRESENT_MODIFIERS.intersection(keys(head)))
    found.parts += _figures(head)
    if several:
        found.single = frozenset()
    return found


def _attribute_words(head: Tokens) -> list[str]:
    words = [word for word in keys(head) if word not in nouns.IDLE_MODIFIERS and word not in nouns.PRESENT_MODIFIERS]
    return " ".join(words).replace("most recent", "latest").split()


def _figures(head: Tokens) -> list[Part]:
    """The year of "2022 revenue" and the distance of "the 10 km record" narrow the attribute."""
    return parts([Phrase("in", (token,)) for token in head if token.value])


def _split(phrases: list[Phrase]) -> tuple[Tokens, Holder] | None:
    """The words that name an attribute, and its holder."""
    phrases = [phrase for phrase in phrases if phrase.tokens]
    if not phrases:
        return None
    head, rest = phrases[0].tokens, phrases[1:]
    owner: Tokens = ()
    if marks := [n for n, token in enumerate(head[:-1]) if token.word == "'s"]:
        owner, head = head[: marks[-1]], head[marks[-1] + 1 :]
    if rest and rest[0].preposition == "of" and not has_name(rest[0].tokens):
        if head[-1].word == "number":
            head, rest = head[:-1] + rest[0].tokens, rest[1:]
        elif head[-1].word in ("date", "year", "place"):
            head, rest = rest[0].tokens + head[-1:], rest[1:]
    named = [n for n, token in enumerate(head) if token.kind == "name"]
    if not owner and named and not (rest and rest[0].preposition == "of"):
        # "Acme revenue" and "Acme CEO": a listed attribute that leaves a name before it.
        for n in range(named[0] + 1, min(named[-1] + 2, len(head))):
            words = keys(head[n:])
            after_name = n > named[-1] and words and (listed(list(words)) or words[0] in verbs.EVENT_NOUNS)
            if after_name or (words in _attributes() and (head[n].text.isupper() or not rest)):
                owner, head = head[:n], head[n:]
                break
    if owner:
        return head, holder([Phrase("", owner), *rest])
    if not rest or rest[0].preposition not in _OWNING or not (head[0].word == "the" or listed(list(keys(head)))):
        return None
    found = holder(rest)
    if rest[0].preposition in ("to", "from", "between"):
        found.kind = f"{rest[0].preposition} {found.kind}"
    return head, found


def _event_noun(words: list[str], value: Part) -> tuple[str, str] | None:
    noun = " ".join(word for word in words if word not in _DATE_NOUNS)
    found = verbs.EVENT_NOUNS.get(noun)
    dated = any(isinstance(given, Date) for given in value.values)
    return found if found and (found[1] == "time") == dated else None


def _attribute(owner: Holder, words: list[str], value: Part) -> Frame:
    modifiers, known = listed(words) or (words[:-1], None)
    name = known.name if known else words[-1]
    if name == "version":  # 3.1 and 3.10 are one number and two versions.
        modifiers = [word for word in modifiers if word != "latest"]
        if number := re.search(r"\d[\w.-]*", value.text):
            value = Part("value", value.text, (number[0],), named=True)
    shared = value.named and (name in nouns.SHARED or bool(nouns.SHARED_MODIFIERS.intersection(modifiers)))
    return Frame(
        owner,
        " ".join([*modifiers, name]),
        [value],
        frozenset() if shared or "former" in modifiers else frozenset({"value"}),
        _can_change(owner, modifiers, name, known, value),
        worded=bool(known and known.worded) or "default" in modifiers,
    )


def _can_change(owner: Holder, modifiers: list[str], name: str, known: nouns.Attribute | None, value: Part) -> bool:
    if nouns.ORIGINAL_MODIFIERS.intersection(modifiers):
        return False
    if setting := nouns.SETTING_MODIFIERS.intersection(modifiers):  # A lake's maximum depth is no setting.
        return not (known and known.nature == "fixed" and setting <= {"maximum", "minimum"})
    if name == "age" and not modifiers:
        return all(isinstance(age, Quantity) and age.amount < 4e9 for age in value.values)  # A lifetime, in seconds.
    if known:
        return known.nature != "fixed"
    if name in nouns.RANKED and any(word.endswith("est") or word in ("most", "main", "leading") for word in modifiers):
        return True
    chosen = is_personal(value.text) or not {"main", "primary", "flagship", "home"}.isdisjoint(modifiers)
    staffed = value.named and chosen and bool(ORGANISATIONS.intersection(keys(owner.tokens)))
    return staffed or is_set_by_people(value) or (name in nouns.GROWING and bool(value.values))


def _measure(clause: Clause) -> Frame | None:
    """The shapes "X is 212 m deep", "X is 5 km in length" and "X has a depth of 212 m"."""
    first = clause.phrase("")
    if not first or clause.passive:
        return None
    tokens, others = first.tokens, clause.without(first)
    cut = segments(tokens)
    if clause.verb in ("be", "stand", "measure", "rise") and tokens[0].kind == "quantity":
        inside = None if tokens[1:] else clause.phrase("in", "above", "across")
        word = wording(tokens[1:]) or (inside and (wording(inside.tokens) or inside.preposition)) or ""
        words, value = [nouns.MEASURED_BY.get(word, word)], tokens[:1]
        others = clause.without(first, inside)
        if not listed(words):
            return None
    elif (
        clause.verb in _HAVING
        and [t.kind for t in tokens[:2]] == ["word", "quantity"]
        and tokens[0].word in ("a", "an")
    ):
        words, value = _attribute_words(tokens[2:]), tokens[1:2]  # "Holds a 12% stake"
        if not listed(words):
            return None
    elif cut[1:] and cut[1].preposition == "of" and cut[1].tokens[0].kind == "quantity" != tokens[0].kind:
        words, value = _attribute_words(cut[0].tokens), cut[1].tokens
        if not words or not (clause.verb == "have" or (clause.verb in verbs.REPORTING_FIGURES and listed(words))):
            return None
        others += [Phrase("in", (token,)) for token in cut[0].tokens if token.value] + cut[2:]
        if words == ["fleet"] and value[1:]:
            words, value = list(keys(value)), value[:1]
        value = value[:1] if set(keys(value)) <= {"people", "employee", "inhabitant", "resident"} else value
    else:
        return None
    found = _attribute(holder(segments(clause.subject)), words, part("value", value))
    found.parts += parts(others)
    return found


def _verb_of_holding(clause: Clause) -> Frame | None:
    """The shapes "X costs $12" and "X is based in Y"."""
    first = clause.phrase("")
    if not first or clause.passive:
        return None
    name, value = verbs.HOLDING.get(clause.verb), first.tokens
    figure = value[0].value
    if isinstance(figure, Quantity):
        name = verbs.MEASURING.get((clause.verb, figure.dimension.split(" ")[0]), name)
        value = value[:1] if name == "capacity" else value
    elif name in ("price", "weight", "valuation", "capacity"):
        return None
    if not name:
        return None
    found = _attribute(holder(segments(clause.subject)), [*map(spelling, name.split())], part("value", value))
    found.changeable &= not (name == "price" and clause.tense == "past")  # What a thing cost to make is settled.
    found.changeable &= clause.verb != "locate"  # A lake is located too, and does not move.
    found.manner = "locate" * (clause.verb == "locate")
    found.parts += parts(clause.without(first))
    return found


def _count(clause: Clause) -> Frame | None:
    """The shapes "X has 310 branches" and "X employs 450 people"."""
    first = clause.phrase("")
    if clause.verb not in verbs.COUNTING or clause.passive or not first:
        return None
    tokens = first.tokens[3:] if wording(first.tokens[:3]) == "a total of" else first.tokens
    number = tokens[0].value if tokens else None
    if not isinstance(number, Quantity) or number.dimension or any(token.value for token in tokens[1:]):
        return None
    words = list(keys(tokens[1:]))
    if clause.verb == "employ" and words[-1:] in ([], ["people"]):
        words = [*words[:-1], "employee"]
    if clause.verb == "hold" and words in (["people"], ["spectator"], ["fan"], ["guest"]):
        words, clause.modal = ["capacity"], clause.modal.removeprefix("can")
    if not words or wording(tokens[1:2]) == "of":
        return None
    owner = holder(segments(clause.subject))
    found = _attribute(owner, words, part("value", tokens[:1]))
    if not listed(words):
        run = clause.verb in verbs.CHANGING or bool(ORGANISATIONS.intersection(keys(owner.tokens)))
        found.changeable = found.changeable or run or bool(_PEOPLE.search(words[-1]) and clause.verb == "have")
    found.changeable &= clause.tense != "past" or clause.verb not in ("enrol", "enroll", "include", "contain")
    found.manner = {"own": "own", "operate": "run", "run": "run", "serve": "serve", "carry": "carry"}.get(
        clause.verb, ""
    )
    if keys(owner.aspect) == ("fleet",):
        owner.aspect = ()
    found.parts += parts(clause.without(first))
    return found


def _held(clause: Clause) -> Frame | None:
    """The shapes "Y leads X" and "X is owned by Y"."""
    actor, undergoer, others = clause.voiced()
    if clause.verb not in verbs.HELD or not actor or not has_name(undergoer):
        return None
    value, owner = part("value", actor), holder(segments(undergoer))
    some = undergoer[0].word != "the" and (
        v.is_plural(undergoer[-1].word) or (owner.aspect and undergoer[0].kind == "word")
    )
    if some or undergoer[0].word in ("a", "an") or undergoer[0].kind == "quantity":
        return None
    if clause.verb == "hold" and not {"record", "title"}.intersection(keys(undergoer)):
        return None
    if clause.verb == "direct" and not (clause.tense == "present" and ORGANISATIONS.intersection(keys(undergoer))):
        return None
    if clause.verb == "cause":  # A disease has many causes, and one event is said to have had one.
        if clause.tense != "past" or undergoer[0].word != "the":
            return None
    elif not value.named:
        return None
    elif clause.verb == "win":  # Many win the same prize, and one wins it in a given year.
        others += [Phrase("in", (token,)) for token in owner.tokens if token.kind == "date"]
        owner.tokens = tuple(token for token in owner.tokens if token.kind != "date")
        if not any(found.role == "time" for found in parts(others)):
            return None
    elif clause.verb != "own" and not clause.passive and not is_personal(value.text):
        return None
    found = _attribute(owner, [verbs.HELD[clause.verb]], value)
    found.changeable &= clause.passive or len(undergoer) > 1 or clause.verb not in ("run", "edit")  # "Runs Linux"
    found.parts += parts(others)
    return found
