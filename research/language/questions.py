"""What kind of slot a question makes, from its question words and its tense."""

import re

from kg.store.slots import IS_IT_TRUE, Shape, Slot
from kg.text.values import values
from kg.text.words import words
from research.language import vocabulary as v
from research.language.periods import period
from research.language.proper_names import is_personal, name_spans
from research.language.sentences import sentence_spans

_SHAPES: dict[Shape, re.Pattern[str]] = {
    "date": re.compile(
        r"(?:^|[,:;] |\b(?:since|until|by|and) )when\b(?! (?:i|we|you|someone|an?|my|the)\b)"
        r"|\bwh(?:at|ich) (?:year|day|month|date)\b|^what(?:'s| is| was) (?:the )?(?:\S+ ){0,2}(?:date|deadline)\b"
    ),
    "number": re.compile(
        r"\bhow (?!(?:do|does|did|is|are|was|were|can|could|should|would|will|has|have|to|come|about|well|exactly)\b)"
        r"\w+|\bwhat (?:percentage|percent|share|amount|number|proportion|fraction|age)\b"
    ),
    "name": re.compile(r"^who\b|\bwhom?\b(?=[^,]*$)(?<![a-z] who)|\b(?:by|to|with|for) whom?\b"),
}
_VERSION = re.compile(r"\d+(?:\.\d+){2,}")
_RECENT = re.compile(r"\b(?:latest|last|recent(?:ly)?|newest|current(?:ly)?|now|today|still|nowadays|at present)\b")
_PRESENT = v.word_set("current currently now today nowadays presently please")
_SEVERAL = re.compile(r"^(?:who|what|which)(?: \w+){0,2} (?:are|were)\b|^(?:list|name)\b")
_CHOICE = re.compile(r"\w, \w+,? or \w|\b(?:is|was|are|were) .*\b(?:an?|the) \w+ or (?:an?|the) ")


def slot(question: str) -> Slot:
    asked = question if question.startswith(IS_IT_TRUE) else core(question)
    plain = asked.lower().replace("’", "'")
    said = words(plain)
    if plain.startswith(IS_IT_TRUE.lower()):
        return claim_slot(asked[len(IS_IT_TRUE) :])
    changeable = period(question) is None and (asks_for_latest(plain) or not is_past(asked))
    if said and said[0] in v.AUXILIARIES and not _CHOICE.search(plain) and not re.match(r"\w+ you tell", plain):
        return Slot(question, "yes_no", changeable=changeable, claim=statement(asked))
    shape: Shape = next((shape for shape, pattern in _SHAPES.items() if pattern.search(plain)), "text")
    return Slot(question, shape, single=not _SEVERAL.match(plain), changeable=changeable)


def claim_slot(claim: str) -> Slot:
    stated = claim.rstrip(".?! ")
    return Slot(
        f"{IS_IT_TRUE}{stated}?",
        "yes_no",
        changeable=not is_past(stated),
        claim=f"{stated}.",
    )


def open_questions(claim: str) -> list[tuple[str, str]]:
    """Questions to which a claim gives a value, each with that value: its figure, its person, or else its last name."""
    claim = claim.rstrip(".")
    people = [span for span in name_spans(claim) if is_personal(claim[slice(*span)])]
    figures = [(one.start, one.end) for one in values(claim)] or [one.span() for one in _VERSION.finditer(claim)]
    spans = [*people[:1], *figures[-1:]] or [span for span in name_spans(claim)[-1:] if span[0]]
    found = []
    for start, end in spans:
        before, after = claim[:start].split(), claim[end:].split()
        asks = "Who" if (start, end) in people else "What"
        if not before:
            question = [asks, *after]
        elif before[-1] in v.BE and not after:
            question = [asks, before[-1], _uncapitalised(before[0]), *before[1:-1]]
        elif (start, end) in figures and after and v.is_plural(after[0]):
            question = [*before, "how many", *after]
        else:
            question = [*before, asks.lower(), *after]
        found.append((" ".join(question) + "?", claim[start:end]))
    return found


def _uncapitalised(word: str) -> str:
    return word.lower() if word.lower() in v.DETERMINERS else word


def asks_for_latest(question: str) -> bool:
    return bool(_RECENT.search(question.lower()))


def core(question: str) -> str:
    """The sentence that asks, without those that set the scene."""
    sentences = [question[start:end] for start, end in sentence_spans(question)] or [question]
    return next((one for one in sentences if one.endswith("?")), sentences[-1])


def ask_the_same(one: str, other: str) -> bool:
    """Whether two questions have the same words that matter, in the same order."""
    return _gist(one) == _gist(other)


def statement(question: str) -> str:
    """What a yes would mean: "Is the bridge safe?" gives "The bridge is safe."."""
    auxiliary, *rest = question.rstrip("?. ").split()
    auxiliary = auxiliary.lower()
    if len(rest) < 2:
        return question
    plain = [word.lower().strip(",") for word in rest]
    at = 1 if plain[0] in v.PRONOUNS else _predicate(auxiliary, rest, plain)
    said = " ".join([*rest[:at], *([] if auxiliary == "do" else [auxiliary]), *rest[at:]])
    return f"{said[0].upper()}{said[1:]}."


def answered(question: str, value: str) -> str:
    """What a quote must entail if it gives this value."""
    asked = core(question)
    return f"{value} {who[1]}." if (who := re.match(r"[Ww]ho (.*?)\??$", asked)) else f"{asked} {value}."


def _predicate(auxiliary: str, rest: list[str], plain: list[str]) -> int:
    """Where the subject ends."""
    places = [n for n in range(1, len(rest)) if plain[n - 1] not in v.DETERMINERS | v.PREPOSITIONS]
    forms = {n: form[1] for n in places if rest[n].islower() and (form := v.verb(plain[n]))}
    lower = [n for n in places if rest[n].islower()]
    adverbs = [n for n in lower if v.is_adverb(plain[n]) or plain[n] in ("still", "ever", "more", "always")]
    if auxiliary in v.BE:
        found = [n for n in lower if plain[n] in v.ARTICLES and not plain[n - 1].endswith("ing")]
        found += [n for n, form in forms.items() if form in ("past", "ing") and not v.is_noun(plain[n])]
        found += [n for n in lower if v.is_adjective(plain[n]) and not v.is_noun("".join(plain[n + 1 : n + 2]))]
    elif auxiliary in v.HAVE:
        found = [n for n, form in forms.items() if form == "past"]
    else:
        if "be" in plain[1:]:
            return plain.index("be", 1)
        bases = [n for n, form in forms.items() if form == "base"]
        found = [n for n in bases if not v.is_noun(plain[n])][:1] or [n for n in bases if n + 1 not in bases]
    return min([*found, *adverbs], default=len(rest) - 1)


def is_past(text: str) -> bool:
    """Whether a text is in the past tense, by the first word that shows a tense.

    A capital in mid-sentence makes a name, such as "the Fed".
    """
    said = words(re.sub(r"(?<=\s)[A-Z][\w'’]*", "", text))
    for word in said:
        if word in v.AUXILIARIES or word == "s":
            return word in ("was", "were", "did", "had")
        if (form := v.verb(word)) and (form[1] == "past" or (form[1] == "s" and not v.is_noun(word))):
            return form[1] == "past" and not any(one in ("is", "are", "does", "do") for one in said)
    return False


def _gist(question: str) -> list[str]:
    said = words(re.sub(r"\b(wh\w+|how)['’]s\b", r"\1 is", question.lower()))
    return [word for word in said if word not in _PRESENT and word != "the"]
