"""From a sentence to its frame."""

from functools import lru_cache

from kg.text.values import Date, Quantity
from research.language import predicates as verbs
from research.language import vocabulary as v
from research.language.attributes import GROWING, PASSING_STATES
from research.language.clauses import Clause, Phrase
from research.language.frames import Frame
from research.language.grammar import main_clause
from research.language.holdings import holding, is_set_by_people, listed
from research.language.phrases import Part, holder, keys, part, parts, segments
from research.language.rewording import reword
from research.language.tokens import Tokens, has_name
from research.language.validity import Validity, validity, without_day

_PLANNABLE = v.word_set("release begin end open close happen")
_MOVING = {"increase": "rise", "rise": "rise", "reduce": "fall", "fall": "fall"}
_RECURRING = v.word_set(
    "festival marathon games conference summit election fair expo cup championship meeting show race"
)
_KEEPING_HOURS = v.word_set("be open close begin end")
_AMOUNT_ROLES = v.word_set("object by to for over")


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
