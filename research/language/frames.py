"""What a clause claims, in a form that does not depend on its wording."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from research.language import attributes as nouns
from research.language import predicates as verbs
from research.language import vocabulary as v
from research.language.clauses import Clause, Phrase, Polarity, main_clause
from research.language.entities import ORGANISATIONS, is_personal
from research.language.phrases import Holder, Part, holder, keys, part, parts, segments
from research.language.rewording import as_copula
from research.language.tokens import Tokens, has_name, wording, written
from research.language.validity import Validity, validity
from research.language.values import Date, Quantity


@dataclass(slots=True)
class Frame:
    holder: Holder
    attribute: str
    parts: list[Part]
    single: frozenset[str] = frozenset()
    """The roles that have one value, so that two values are rivals."""
    changeable: bool = False
    event: verbs.Event | None = None
    worded: bool = False
    """Plain words can be rival values, not only names, quantities and dates."""
    manner: str = ""
    """For a count, its verb: to own five planes and to operate twenty are no rivals."""
    clause: Clause = field(default_factory=Clause)
    valid: Validity = field(default_factory=Validity)

    @property
    def subject(self) -> str:
        return written(self.holder.tokens)

    @property
    def polarity(self) -> Polarity:
        return self.clause.polarity


_VALUE = frozenset({"value"})
_DATE_NOUNS = v.word_set("date year day")
_PEOPLE = re.compile(r"(?:er|or|ist|ant|ent|ee|ian|man)$")
_SET_BY_PEOPLE = ("money", "data", "bandwidth", "time of day")


@lru_cache(maxsize=20_000)
def frame(text: str) -> Frame | None:
    """The frame of a sentence's main clause. It is shared between callers, who must not change it."""
    clause = main_clause(text)
    if not clause or not clause.verb or not clause.subject:
        return None
    as_copula(clause)
    valid = validity(text)
    dated = clause.phrases
    clause.phrases = [p for p in dated if not (p.tokens and p.tokens[0].start in valid.offsets)]
    found = _attribute(clause) or _measure(clause) or _count(clause) or _held(clause)
    if not found and clause.verb not in verbs.CHANGING | {"be"}:
        clause.phrases = dated
    found = found or _event(clause) or _action(clause)
    found.clause, found.valid = clause, valid
    if found.holder.aspect:
        found.parts.append(part("place" if found.attribute == "raise" else "aspect", found.holder.aspect))
    found.parts += parts(found.holder.rest)
    if clause.adverbs:
        found.parts.append(Part("manner", " ".join(clause.adverbs), tuple(clause.adverbs)))
    if (clause.onset or clause.polarity == "ceased") and not found.event:
        _date_onset(found)
    return found


def _date_onset(found: Frame) -> None:
    """In "became mayor in 2019", the date is when the statement begins to hold."""
    times = [p for p in found.parts if p.role == "time"]
    if len(times) == 1 and isinstance(date := times[0].values[0], Date):
        found.parts.remove(times[0])
        if not found.valid.offsets:
            found.valid = Validity(date.when[:4] if date.when.startswith("--") else date.when)


def _attribute(clause: Clause) -> Frame | None:
    """ "The CEO of X is Y", "X's CEO is Y" and "Y is the CEO of X"."""
    if clause.verb != "be" or not clause.phrases:
        return None
    first, *others = clause.phrases
    left = segments(clause.subject)
    if not first.preposition and part("", clause.subject).named:
        found = _described(segments(first.tokens) + others, clause, Phrase("", clause.subject), known=False)
        if found and has_name(found.holder.tokens):
            return found
    if first.preposition in ("", "in", "at", "on", "for", "to") and first.tokens:
        return _described(
            left + others, clause, first, known=not part("", first.tokens).named and not _has_value(first)
        )
    return None


def _described(phrases: list[Phrase], clause: Clause, value: Phrase, *, known: bool) -> Frame | None:
    """The frame in which the phrases name an attribute and its holder. With `known`, only a listed attribute will do."""
    split = _split(phrases)
    if not split:
        return None
    head, owner, definite = split
    times = [Phrase("in", (token,)) for token in head if token.kind == "date"]
    words = [word for word in keys(head) if word not in nouns.IDLE_MODIFIERS]
    clause_fresh = bool(nouns.PRESENT_MODIFIERS.intersection(words))
    words = " ".join(w for w in words if w not in nouns.PRESENT_MODIFIERS).replace("most recent", "latest").split()
    if not words:
        return None
    given = part("value", value.tokens)
    if happened := _event_noun(words, given):
        name, role = happened
        event = verbs.EVENTS[name]
        return Frame(owner, name, [part(role, value.tokens)], event.single if definite else frozenset(), event=event)
    found = _named_attribute(owner, words, given)
    if known and not found.worded:
        return None
    plural = head[-1].kind == "word" and v.is_plural(head[-1].word) and not given.values and words[-1] != "headquarter"
    if not definite or (plural and found.attribute != "seat") or nouns.SHARED_MODIFIERS.intersection(words):
        found.single = frozenset()
    clause.fresh |= clause_fresh
    found.parts += parts(times)
    return found


def _split(phrases: list[Phrase]) -> tuple[Tokens, Holder, bool] | None:
    """The words that name an attribute, its holder, and whether it is "the" attribute rather than "an"."""
    if not phrases:
        return None
    head, rest = phrases[0].tokens, phrases[1:]
    definite = head[0].word not in ("a", "an", "one", "another")
    marks = [n for n, token in enumerate(head[:-1]) if token.word == "'s"]
    if marks:
        return head[marks[-1] + 1 :], holder([Phrase("", head[: marks[-1]]), *rest]), definite
    while rest and keys(head)[-1:] in (("number",), ("date",), ("year",), ("place",)) and not has_name(rest[0].tokens):
        counted = keys(head)[-1] == "number"
        head, rest = (head[:-1] + rest[0].tokens if counted else rest[0].tokens + head[-1:]), rest[1:]
    names = [n for n, token in enumerate(head) if token.kind == "name"]
    if names and not (rest and rest[0].preposition == "of"):
        # "Acme revenue" and "Acme CEO": the longest listed attribute that leaves a name before it.
        for n in range(names[0] + 1, min(names[-1] + 2, len(head))):
            words = keys(head[n:])
            if " ".join(words) in nouns.ATTRIBUTES or (
                n > names[-1] and words and (_listed(list(words)) or words[0] in verbs.EVENT_NOUNS)
            ):
                return head[n:], holder([Phrase("", head[:n]), *rest]), definite
    if not rest or rest[0].preposition not in ("of", "for", "at", "in", "on", "to", "from", "between"):
        return None
    if head[0].word != "the" and not _listed(list(keys(head))):
        return None
    owner = holder(rest)
    if rest[0].preposition in ("to", "from", "between"):
        owner.kind += rest[0].preposition
    return head, owner, definite


def _listed(words: list[str]) -> tuple[list[str], nouns.Attribute] | None:
    for n in range(len(words)):
        if attribute := _LOOKUP().get(tuple(words[n:])):
            return words[:n], attribute
    return None


@lru_cache(maxsize=1)
def _LOOKUP() -> dict[tuple[str, ...], nouns.Attribute]:  # noqa: N802
    return {
        tuple(nouns.SYNONYMS.get(v.stem(word), v.stem(word)) for word in name.split() if word != "of"): attribute
        for name, attribute in nouns.ATTRIBUTES.items()
    }


def _event_noun(words: list[str], value: Part) -> tuple[str, str] | None:
    planned = [word for word in words if word not in _DATE_NOUNS | {"planned", "scheduled", "expected", "target"}]
    found = verbs.EVENT_NOUNS.get("birthplace" if planned == ["birth", "place"] else " ".join(planned))
    dated = any(isinstance(given, Date) for given in value.values)
    return found if found and (found[1] == "time") == dated else None


def _named_attribute(owner: Holder, words: list[str], value: Part) -> Frame:
    modifiers, attribute = _listed(words) or (words[:-1], None)
    name = attribute.name if attribute else words[-1]
    if attribute:
        changeable = attribute.nature != "fixed"
    else:
        titled = bool(_PEOPLE.search(name)) and value.named and is_personal(value.text)
        changeable = titled or _is_set_by_people(value)
    setting = bool(nouns.SETTING_MODIFIERS.intersection(modifiers))
    if setting and not (attribute and attribute.nature == "fixed" and modifiers[0] in ("maximum", "minimum")):
        changeable = True
    if nouns.ORIGINAL_MODIFIERS.intersection(modifiers):
        changeable = False
    if name == "version":  # 3.1 and 3.10 are one number and two versions.
        modifiers = [word for word in modifiers if word != "latest"]
        number = re.search(r"\d[\w.-]*", value.text)
        value = Part("value", value.text, (number[0],), named=True) if number else value
    worded = bool(attribute and attribute.worded) or "default" in modifiers
    return Frame(owner, " ".join([*modifiers, name]), [value], _VALUE, changeable, worded=worded)


def _measure(clause: Clause) -> Frame | None:
    """ "X is 212 m deep", "X has a depth of 212 m", and verbs that give an attribute: "X costs $12"."""
    first = clause.phrase("")
    if not first:
        return None
    owner, tokens = holder(segments(clause.subject)), first.tokens
    others = [phrase for phrase in clause.phrases if phrase is not first]
    if clause.verb in verbs.HOLDING and not clause.passive:
        if clause.verb in ("cost", "weigh", "value", "seat") and not _has_value(first):
            return None
        words = verbs.HOLDING[clause.verb].split()
        tokens = tokens[:1] if tokens[0].kind == "quantity" and clause.verb == "seat" else tokens
    elif clause.verb in ("be", "stand", "measure", "rise") and tokens[0].kind == "quantity":
        inside = clause.phrase("in", "above")
        word = wording(tokens[1:]) or (wording(inside.tokens) if inside else "")
        word = "height" if word == "sea level" else nouns.MEASURED_BY.get(word, word)
        if word not in nouns.ATTRIBUTES:
            return None
        words, others = [word], [phrase for phrase in others if tokens[1:] or phrase is not inside]
        tokens = tokens[:1]
    elif (
        clause.verb in ("have", "report", "achieve", "cover")
        and (cut := segments(tokens))[1:]
        and cut[1].preposition == "of"
    ):
        words = [word for word in keys(cut[0].tokens) if word not in nouns.IDLE_MODIFIERS | nouns.PRESENT_MODIFIERS]
        if not words or cut[1].tokens[0].kind != "quantity" or cut[0].tokens[0].kind == "quantity":
            return None
        others += [Phrase("in", (token,)) for token in cut[0].tokens if token.kind == "date"] + cut[2:]
        tokens = (
            cut[1].tokens[:1] if set(keys(cut[1].tokens)) <= {"people", "employee", "inhabitant"} else cut[1].tokens
        )
    else:
        return None
    found = _named_attribute(owner, words, part("value", tokens))
    found.parts += parts(others)
    return found


def _count(clause: Clause) -> Frame | None:
    """ "X has 310 branches" and "X employs 450 people"."""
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
    if not words or wording(tokens[1:2]) == "of":
        return None
    owner = holder(segments(clause.subject))
    found = _named_attribute(owner, words, part("value", tokens[:1]))
    organisation = bool(ORGANISATIONS.intersection(keys(owner.tokens)))
    if not _listed(words):
        found.changeable = organisation or clause.verb in verbs.CHANGING
    found.manner = "" if clause.verb in ("have", "employ") else clause.verb
    found.parts += parts([phrase for phrase in clause.phrases if phrase is not first])
    return found


def _held(clause: Clause) -> Frame | None:
    """ "Y leads X" and "X is owned by Y"."""
    actor, undergoer, others = _voice(clause)
    if clause.verb not in verbs.HELD or not actor or not has_name(undergoer):
        return None
    value, owner = part("value", actor), holder(segments(undergoer))
    if not value.named or undergoer[0].word in ("a", "an") or any(token.kind == "quantity" for token in undergoer):
        return None
    if clause.verb == "win":  # Many win the same prize, and one wins it in a given year.
        years = tuple(token for token in owner.tokens if token.kind == "date")
        others += [Phrase("in", (year,)) for year in years]
        owner.tokens = tuple(token for token in owner.tokens if token not in years)
        if not any(found.role == "time" for found in parts(others)):
            return None
    elif clause.verb != "own" and not clause.passive and not is_personal(value.text):
        return None
    found = _named_attribute(owner, [verbs.HELD[clause.verb]], value)
    found.parts += parts(others)
    return found


def _event(clause: Clause) -> Frame | None:
    """Something that happens once is a fact about what it happens to, whatever the voice."""
    name = "happen" if clause.verb == "be" and clause.tense == "plan" else clause.verb
    event = verbs.EVENTS.get(name)
    actor, undergoer, others = _voice(clause)
    if undergoer and all(token.kind == "date" for token in undergoer):
        undergoer, others = (), [Phrase("", undergoer), *others]
    if not undergoer:
        actor, undergoer = (), actor
    owner = holder(segments(undergoer))
    if not event or not has_name(undergoer) or (actor and undergoer[0].word in ("a", "an", *v.POSSESSIVES)):
        return None
    found = parts(others) + ([part("by", actor)] if actor else [])
    if name == "happen" and not any(given.role in event.single for given in found):
        return None
    if clause.tense == "present" and any(given.role == "time" for given in found):
        clause.tense = "plan" if name in ("release", "begin", "end", "open", "close", "happen") else "past"
    elif clause.tense == "present" and not clause.passive:
        return None
    return Frame(owner, name, found, event.single, event=event)


def _action(clause: Clause) -> Frame:
    """Any other clause. Its object may have many values, so only a quantity or the date of a lone event has rivals."""
    actor, undergoer, others = _voice(clause)
    verb = clause.verb
    if not actor:
        actor, undergoer, verb = undergoer, (), f"be {verb}"
    elif verb == "raise" and not any(token.kind == "quantity" for token in undergoer):
        verb = "increase"
    elif not undergoer:
        verb = {"increase": "rise", "reduce": "fall"}.get(verb, verb)
    found = parts([Phrase("", undergoer), *others] if undergoer else others)
    measured = [p for p in found if any(isinstance(value, Quantity) for value in p.values)]
    single = {p.role for p in measured if not p.indefinite and p.role in ("object", "by", "to", "for", "over")}
    if len(measured) == 1 and not measured[0].words and not any(p.role == "object" and not p.named for p in found):
        single.add(measured[0].role)
    if [p.role for p in found] == ["time"] and clause.verb not in verbs.REPEATING:
        single.add("time")
    if clause.tense == "plan":
        single.add("time")
    standing = clause.verb in verbs.CHANGING or (
        verb.startswith("be") and bool(nouns.PASSING_STATES.intersection(keys(undergoer)))
    )
    changeable = (standing and has_name(actor)) or any(map(_is_set_by_people, measured))
    return Frame(holder(segments(actor)), verb, found, frozenset(single), changeable and verb not in verbs.EFFECTS)


def _voice(clause: Clause) -> tuple[Tokens, Tokens, list[Phrase]]:
    """Who acts, on what, and the other phrases."""
    if clause.passive:
        by = next((p for p in clause.phrases if p.preposition == "by" and p.tokens and not p.tokens[0].value), None)
        return by.tokens if by else (), clause.subject, [phrase for phrase in clause.phrases if phrase is not by]
    first = clause.phrase("")
    return clause.subject, first.tokens if first else (), [phrase for phrase in clause.phrases if phrase is not first]


def _has_value(phrase: Phrase) -> bool:
    return any(token.value for token in phrase.tokens)


def _is_set_by_people(value: Part) -> bool:
    return any(isinstance(given, Quantity) and given.dimension.startswith(_SET_BY_PEOPLE) for given in value.values)
