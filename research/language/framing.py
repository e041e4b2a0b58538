"""From a sentence to its frame. The many ways of giving a value are first reworded as "the attribute of X is Y"."""

from functools import lru_cache

from kg.text.values import Date, Quantity
from research.language import meanings as verbs
from research.language import vocabulary as v
from research.language.attributes import holding, is_set_by_people, listed
from research.language.frames import Frame, Part, holder, keys, part, parts, segments
from research.language.grammar import Clause, Phrase, main_clause
from research.language.meanings import ATTRIBUTES, EXCLUSIVE_WORDS, GROWING, PASSING_STATES
from research.language.periods import Validity, validity, without_day
from research.language.vocabulary import Token, Tokens, has_name, position, wording

_PLANNABLE = v.word_set("release begin end open close happen")
_MOVING = {"increase": "rise", "rise": "rise", "reduce": "fall", "fall": "fall"}
_RECURRING = v.word_set(
    "festival marathon games conference summit election fair expo cup championship meeting show race"
)
_KEEPING_HOURS = v.word_set("be open close begin end")
_AMOUNT_ROLES = v.word_set("object by to for over")

_OF = Token("of", "word", -1, -1, "of")
_THE = Token("the", "word", -1, -1, "the")
_PRIZES = frozenset({"prize", "award", "medal", "trophy", "cup", "title"})
_LINKS = (("link",), ("association",), ("correlation",), ("relationship",))
_OWN = ("its", "their", "his", "her")


@lru_cache(maxsize=4096)
def frame(text: str) -> Frame | None:
    """The frame of a sentence's main clause. It is shared between callers, who must not change it."""
    clause = main_clause(text)
    if not clause or not clause.verb or not clause.subject:
        return None
    opening, valid = clause.subject, validity(text)
    reword(clause)
    dated = clause.phrases
    clause.phrases = [p for p in dated if not (len(p.tokens) in (1, 3) and p.tokens[0].start in valid.offsets)]
    found = holding(clause)
    if not found and clause.verb != "be" and clause.verb not in verbs.CHANGING:
        clause.phrases = dated  # "Has grown by 5% since 2015" needs its date to be true.
    found = found or _event(clause) or _action(clause)
    found.clause, found.valid, found.opening = clause, valid, opening
    if found.holder.aspect:
        # "The Series B round of X raised" says what "X raised in its Series B round" says.
        found.parts.append(part("place" if found.attribute == "raise" else "aspect", found.holder.aspect))
    found.parts += parts(found.holder.rest)
    if clause.additive:
        found.single -= {given.role for given in found.parts if given.named}
    if clause.adverbs:
        found.parts.append(Part("manner", " ".join(clause.adverbs), tuple(clause.adverbs)))
    if (clause.onset and found.changeable) or clause.polarity == "ceased":
        _date_onset(found)
    return found


def _date_onset(found: Frame) -> None:
    """In "became mayor in 2019", the date is when the statement begins to hold."""
    time = found.filling("time")
    if time and isinstance(date := time.values[0], Date):
        found.parts.remove(time)
        if not found.valid.offsets:
            found.valid = Validity(without_day(date.when))


def _event(clause: Clause) -> Frame | None:
    """Something that happens once is a fact about what it happens to, whatever the voice."""
    name = "happen" if clause.verb == "be" and clause.tense == "plan" else clause.verb
    if name == "ship" and [given.role for given in parts(clause.phrases)] == ["time"]:
        name = "release"
    if not (event := verbs.EVENTS.get(name)):
        return None
    actor, undergoer, others = clause.voiced()
    if undergoer and all(token.kind == "date" for token in undergoer):
        undergoer, others = (), [Phrase("", undergoer), *others]
    if not undergoer:
        actor, undergoer = (), actor
    if not has_name(undergoer) or (actor and undergoer[0].word in ("a", "an", *v.POSSESSIVES)):
        return None
    found = parts(others) + ([part("by", actor)] if actor else [])
    if name == "happen" and not any(given.role in event.single for given in found):
        return None
    if clause.tense == "present" and any(given.role == "time" for given in found):
        clause.tense = "plan" if name in _PLANNABLE else "past"
    elif clause.tense == "present" and not clause.passive:
        return None
    owner = holder(segments(undergoer))
    if keys(owner.aspect) == ("construction",):
        owner.aspect = ()
    single = event.single
    if name == "happen" and clause.tense != "plan" and _RECURRING.intersection(keys(owner.tokens)):
        single = frozenset({"place"} if any(given.role == "time" for given in found) else ())
    return Frame(owner, name, found, single, event=event)


def _action(clause: Clause) -> Frame:
    """Any other clause. Its object may have many values, so only an amount or the date of a lone event has rivals."""
    actor, undergoer, others = clause.voiced()
    verb = clause.verb
    if not actor:
        actor, undergoer, verb = undergoer, (), f"be {verb}"
    elif actor[0].kind == "quantity" and has_name(undergoer):  # "5,000 people attended the rally" is about the rally.
        actor, undergoer, verb, others = undergoer, (), f"be {verb}", [Phrase("by", actor), *others]
    elif verb == "raise" and not (undergoer and undergoer[0].kind == "quantity"):
        verb = "increase"
    elif verb in _MOVING and (not undergoer or (len(undergoer) == 1 and undergoer[0].kind == "quantity")):
        others += [Phrase("by", undergoer)] if undergoer else []  # "Rose 12%" is "rose by 12%".
        verb, undergoer = _MOVING[verb], ()
    found = parts([Phrase("", undergoer), *others] if undergoer else others)
    measured = [p for p in found if any(isinstance(value, Quantity) for value in p.values)]
    single = {p.role for p in measured if not p.indefinite and p.role in _AMOUNT_ROLES}
    # With nothing else to tell, "boils at 91 °C" tells its number. In "reduces pain at 10 mg" it is a condition.
    bare = not any(p.role == "object" and not p.named for p in found) and verb not in verbs.EFFECTS
    if len(measured) == 1 and bare and (not measured[0].words or (clause.tense == "past" and len(found) == 1)):
        single.add(measured[0].role)
    hours = {p.role for p in measured if isinstance(at := p.values[0], Quantity) and at.dimension == "time of day"}
    single = single | hours if clause.verb in _KEEPING_HOURS else single - hours  # A train leaves many times a day.
    definite = not measured and not any(
        p.indefinite or (p.role == "object" and _is_bare_plural(undergoer)) for p in found
    )
    once = definite and clause.verb not in verbs.REPEATING and not clause.onset
    if once and (len(found) <= 2 or clause.tense == "plan") and any(p.role == "time" for p in found):
        single.add("time")
    state = verb.startswith("be") and bool(PASSING_STATES.intersection(w for p in found[:1] for w in p.words))
    counted = any(p.role == "object" and p.words[-1:] and _grows(p.words[-1]) for p in measured)
    standalone = (clause.verb in verbs.CHANGING or state or counted) and has_name(actor)
    changeable = standalone or any(map(is_set_by_people, measured))
    return Frame(holder(segments(actor)), verb, found, frozenset(single), changeable and verb not in verbs.EFFECTS)


def _is_bare_plural(tokens: Tokens) -> bool:
    return bool(tokens) and tokens[0].word not in v.DETERMINERS and v.is_plural(tokens[-1].word)


def _grows(noun: str) -> bool:
    known = listed([noun])
    return noun != "people" and (noun in GROWING or bool(known and known[1].nature == "changing"))


def reword(clause: Clause) -> None:
    """Rewrites the clause in place, if it has one of the shapes below."""
    for shape in (
        _state,
        _not_until,
        _award,
        _postponement,
        _link,
        _appointment,
        _succession,
        _movement,
        _existence,
        _presence,
    ):
        if shape(clause):
            return


def _become(clause: Clause, subject: Tokens, value: Tokens, *used: Phrase | None) -> bool:
    clause.phrases = [Phrase("", value), *clause.without(*used)]
    clause.subject, clause.verb, clause.passive = subject, "be", False
    clause.begin()
    return True


def _of(attribute: Tokens, owner: Tokens) -> Tokens:
    return (_THE, *attribute[attribute[0].word in (*_OWN, "the") :], _OF, *owner)


def _is_attribute(tokens: Tokens) -> bool:
    return any(
        wording(tokens[n:]) in ATTRIBUTES or " ".join(keys(tokens[n:])) in ATTRIBUTES for n in range(len(tokens))
    )


def _state(clause: Clause) -> bool:
    """In "is closed" and "is deprecated", the participle is an adjective."""
    word = clause.verb_token
    if not clause.passive or clause.tense != "present" or not word or word.word not in EXCLUSIVE_WORDS:
        return False
    if clause.phrase("by", "") or word.word in ("supported", "allowed", "required", "listed", "paid"):
        return False
    clause.phrases.insert(0, Phrase("", (word,)))
    clause.verb, clause.passive = "be", False
    return True


def _not_until(clause: Clause) -> bool:
    """To "not open until 2027" is to open in 2027."""
    until = clause.phrase("until")
    if clause.polarity != "no" or clause.verb not in verbs.EVENTS or not until or until.tokens[0].kind != "date":
        return False
    clause.polarity, clause.phrases = "yes", [*clause.without(until), Phrase("in", until.tokens)]
    return True


def _award(clause: Clause) -> bool:
    """If a prize "went to Y" or "was awarded to Y", Y won it."""
    winner = clause.phrase("to")
    if clause.verb not in ("go", "win") or not winner or clause.phrase("") or _PRIZES.isdisjoint(keys(clause.subject)):
        return False
    clause.phrases = [Phrase("", clause.subject), *clause.without(winner)]
    clause.subject, clause.verb, clause.passive = winner.tokens, "win", False
    return True


def _postponement(clause: Clause) -> bool:
    """In "X has delayed the launch of Y to 2027", the plan is Y's."""
    first, target = clause.phrase(""), clause.phrase("to", "until", "for")
    if clause.verb != "delay" or not first or not target or not has_name(first.tokens):
        return False
    clause.asides += clause.subject
    _become(clause, first.tokens, target.tokens, first, target, clause.phrase("from"))
    clause.tense, clause.onset = "plan", False
    return True


def _link(clause: Clause) -> bool:
    """If "there is a link between X and Y", X is associated with Y."""
    noun, between = clause.phrase(""), clause.phrase("between")
    if wording(clause.subject) != "there" or not noun or not between or keys(noun.tokens) not in _LINKS:
        return False
    if not (middle := position(between.tokens, ("and",))):
        return False
    clause.phrases = [Phrase("", between.tokens[middle + 1 :]), *clause.without(noun, between)]
    clause.subject, clause.verb = between.tokens[:middle], "associate"
    return True


def _appointment(clause: Clause) -> bool:
    """The shapes "X appointed Y as its CEO", "X named Y CEO" and "Y joined X as CEO"."""
    first, role = clause.phrase(""), clause.phrase("as", "to")
    if clause.passive or not first or clause.verb not in verbs.APPOINTING | {"join"}:
        return False
    person, title = first.tokens, role.tokens if role else ()
    if not role:
        cut = next(
            (n for n in range(2, len(person)) if person[n].kind == "word" or wording(person[n:]) in ATTRIBUTES), 0
        )
        person, title = person[:cut], person[cut:]
    if (
        not has_name(person)
        or not title
        or title[0].word in ("a", "an")
        or not _is_attribute(segments(title)[0].tokens)
    ):
        return False
    owner, person = (person, clause.subject) if clause.verb == "join" else (clause.subject, person)
    held_elsewhere = any(has_name(phrase.tokens) for phrase in segments(title)[1:])
    return _become(clause, title if held_elsewhere else _of(title, owner), person, first, role)


def _succession(clause: Clause) -> bool:
    """The shapes "Y succeeded Z as mayor of X" and "Z was replaced by Y as mayor of X"."""
    other, role = clause.phrase("by" if clause.passive else ""), clause.phrase("as")
    if clause.verb != "succeed" or not other or not role or not role.tokens:
        return False
    successor, predecessor = (other.tokens, clause.subject) if clause.passive else (clause.subject, other.tokens)
    clause.asides += predecessor
    return _become(clause, successor, role.tokens, other, role)


def _movement(clause: Clause) -> bool:
    """The shapes "the price of X rose to $15", "X moved its headquarters to Y" and "X grew to 450 employees"."""
    first, target, origin = clause.phrase(""), clause.phrase("to", "at"), clause.phrase("from")
    if (
        clause.verb == "base"
        and clause.onset
        and first
        and (not has_name(first.tokens) or _is_attribute(clause.subject))
    ):
        return _become(clause, clause.subject, first.tokens, first)
    if clause.verb == "achieve" and first and first.tokens[0].kind == "quantity":
        first, target = None, first
    if clause.verb not in verbs.MOVING or not target or not target.tokens:
        return False
    subject = clause.subject
    if first and not first.tokens[0].value:
        subject = (
            _of(first.tokens, subject)
            if not any(has_name(p.tokens) for p in segments(first.tokens)[1:])
            else first.tokens
        )
    if _is_attribute(segments(subject)[0].tokens):
        step = clause.phrase("by")
        clause.asides += [token for phrase in (origin, step) if phrase for token in phrase.tokens]
        return _become(clause, subject, target.tokens, first, target, origin, step)
    if not first and target.tokens[0].kind == "quantity" and _is_attribute(target.tokens[1:]):
        _become(clause, subject, target.tokens, target, origin)
        clause.verb = "have"
        return True
    if not first and clause.verb in ("move", "relocate") and has_name(target.tokens):
        _become(clause, subject, target.tokens, target, origin)
        clause.verb = "base"
        return True
    return False


def _existence(clause: Clause) -> bool:
    """The sentence "There are 40 shops in X" says what "X has 40 shops" says."""
    place = clause.phrase("in", "at", "on")
    if wording(clause.subject) != "there" or clause.verb != "be" or not place or not has_name(place.tokens):
        return False
    clause.subject, clause.verb = place.tokens, "have"
    clause.phrases.remove(place)
    return True


def _presence(clause: Clause) -> bool:
    """The sentences "400 people work at X" and "9 people were injured in X" are about X."""
    if clause.subject[0].kind != "quantity":
        return False
    people = keys(clause.subject) in ((), ("people",))
    place = clause.phrase("") if clause.verb in ("work for", "base") else clause.phrase("in", "by")
    verb = {"work for": "employ", "base": "have", "die": "kill", "kill": "kill", "injure": "injure"}.get(clause.verb)
    if clause.passive and clause.verb in ("kill", "injure", "destroy", "damage", "displace"):
        verb, people = clause.verb, True
    if not verb or not place or not has_name(place.tokens) or not people:
        return False
    clause.phrases = [Phrase("", clause.subject), *(phrase for phrase in clause.phrases if phrase is not place)]
    clause.subject, clause.verb, clause.passive = place.tokens, verb, False
    return True
