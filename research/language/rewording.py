"""Turns the many ways of giving an attribute its value into the plain one: "the attribute of X is Y"."""

from research.language import predicates as verbs
from research.language.attributes import ATTRIBUTES, EXCLUSIVE_WORDS
from research.language.clauses import Clause, Phrase
from research.language.phrases import keys, segments
from research.language.tokens import Token, Tokens, has_name, position, wording

_OF = Token("of", "word", -1, -1, "of")
_THE = Token("the", "word", -1, -1, "the")
_PRIZES = frozenset({"prize", "award", "medal", "trophy", "cup", "title"})
_LINKS = (("link",), ("association",), ("correlation",), ("relationship",))
_OWN = ("its", "their", "his", "her")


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
