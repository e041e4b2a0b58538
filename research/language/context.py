"""Makes a sentence stand alone: it names its document, and says who "he" or "it" is."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from kg.names import name_key
from kg.records import Excerpt
from research.language import vocabulary as v
from research.language.clauses import finite_verb, main_clause
from research.language.entities import ORGANISATIONS, is_personal, names
from research.language.phrases import holder, part, segments
from research.language.tokens import has_name, tokenise, wording, written

_STANCE = re.compile(
    r"\b(?:reject(?:ed)?|alternat(?:e|ives?)|open (?:issues?|questions?)|deferred|postponed ideas|withdrawn|objections?"
    r"|future (?:work|directions?|extensions?|possibilities)|out of scope|non-goals?|criticisms?|myths?|unresolved"
    r"|misconceptions?|discarded|abandoned|(?:other|previous|earlier) (?:proposals?|ideas|approaches|options))\b",
    re.IGNORECASE,
)
_PLAIN_HEADINGS = v.word_set(
    """abstract introduction summary overview background motivation rationale specification proposal discussion
    conclusion conclusions results details description history biography notes contents about"""
)
_CONNECTIVE = re.compile(
    r"(?:(?:However|Moreover|Furthermore|Additionally|In addition|Also|Thus|Therefore|Hence|Consequently|As a result"
    r"|Nevertheless|Nonetheless|Meanwhile|Besides|Finally|Lastly|First(?:ly)?|Second(?:ly)?|Third(?:ly)?|Next|Then"
    r"|Further|Similarly|Likewise|Conversely|In contrast|By contrast|On the other hand|Instead|Indeed|In fact|Notably"
    r"|Importantly|Interestingly|Surprisingly|Unfortunately|Fortunately|Specifically|In particular|Overall|In summary"
    r"|In conclusion|In short|In other words|That is|Of course|For example|For instance|As such|Still|Yet|So|Again"
    r"|To this end|Accordingly|Taken together|Together|Collectively|That said|Remarkably|More specifically),"
    r"|But|And|Thus|Hence|Therefore|Also|Note(?: also)? that|It (?:should be noted|is worth noting) that"
    r"|[A-Z]{4,}(?:[ /&]+[A-Z]{3,})*:(?<!CORRECTION:)"
    r"|(?:BACKGROUND|OBJECTIVES?|METHODS?|RESULTS|CONCLUSIONS?|FINDINGS|INTERPRETATION|PURPOSE|CONTEXT|DESIGN|AIMS?)"
    r"(?:[ /,&]+[A-Z]{3,}(?=[ /,&]+[A-Z]))*) (?=\S+ \S)"
)
_WORKS = (
    "paper|study|work|article|report|document|proposal|specification|review|survey|thesis|overview|post|memo|PEP|RFC"
)
_SELF = re.compile(rf"\b(?:[Tt]his|[Tt]he (?:present|current)) (?:{_WORKS})\b(?! \d|-)")
_OPENING_SELF = re.compile(rf"(?:In (?:this|the present) (?:{_WORKS})|Here(?:in)?),? (?=we\b|I\b)")
_FIRST_PERSON = re.compile(r"\b(?:[Ww]e|[Oo]urs?|us|[Mm]y|me|I(?= [a-z]|['’]))\b")
_AUTHORIAL = v.word_set(
    """propose present introduce find show demonstrate report describe conclude argue observe evaluate investigate
    study examine explore develop analyze analyse compare conduct train test measure identify believe recommend suggest
    hypothesize hypothesise assess design collect release perform estimate discuss address construct build apply achieve
    validate confirm review consider decide choose expect reject outline discover focus aim create extend"""
)
_POINTING = re.compile(
    r"\b(?:[Tt]he (?:above|below|former|latter|following|proposed|same)|here|above|below|[Tt]hese|[Tt]his|[Ss]uch an?)\b"
)
_EMPTY_IT = re.compile(
    r"It(?:['’]s| (?:\w+ ){1,4}?(?:that|whether|to|if|how|when|why)\b| (?:seems|appears|turns out|follows|depends))"
)
_SUBJECT = re.compile(r"^((?:(?:In|On|From|Since|By|After|During|Until|At|Around|Between) [^,]{1,45}, )?)(\w+)\b")
_KINDS = v.word_set(
    """company firm organization organisation institution university school college club band group city town village
    county magazine newspaper journal film novel album building house ship squadron division museum station airline"""
)


@dataclass(frozen=True, slots=True)
class Standing:
    """A sentence made to stand alone."""

    text: str
    context: str = ""
    """What must be put before it."""
    own: bool = False
    """It speaks of its own document."""
    needs_previous: bool = False


def document_name(excerpt: Excerpt) -> str:
    """The shortest name that tells the document from others."""
    if excerpt.designation or excerpt.title:
        return excerpt.designation or " ".join((excerpt.title or "").split()).rstrip(".")
    address = unquote(excerpt.uri)
    return address.rsplit("/", 1)[-1] if address.startswith("file:") else re.sub(r"^https?://(?:www\.)?", "", address)


def headings(excerpt: Excerpt, *, specific: bool) -> list[str]:
    """The heading that says that the document does not hold what stands under it; if `specific`, the nearest too."""
    title = name_key(excerpt.title or "")
    section = [h.rstrip(".:") for h in excerpt.passage.section if not f" {title}".endswith(f" {name_key(h)}")]
    stance = [heading for heading in section if _STANCE.search(heading)][:1]
    nearest = [h for h in section[-1:] if h.lower() not in _PLAIN_HEADINGS and len(h) <= 80 and h not in stance]
    return stance + nearest if specific or stance else []


class Narrator:
    """Follows one paragraph, keeping track of whom it is about."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self._name = document_name(excerpt)
        self._cited = excerpt.designation or f"“{self._name}”"
        self._theme = "" if excerpt.designation else re.sub(r" \(.*\)$", "", excerpt.title or "")
        if names(f"of {self._theme}") != [self._theme]:
            self._theme = ""
        self._about = self._theme
        """The name that a pronoun would stand for. Empty when that is in doubt."""

    def tell(self, sentence: str) -> Standing:
        text = without_connective(sentence)
        text, own = self._name_document(text)
        text = self._resolve(text)
        clause = main_clause(text)
        first = clause.subject[0].word if clause and clause.subject else wording(tokenise(text[:20])[:1])
        pointing = first in v.DEMONSTRATIVES or (first in _PRONOUNS and not _EMPTY_IT.match(text))
        named = bool(clause and has_name(clause.subject))
        self._about = self._topic(text) if not pointing else ""
        stance = headings(self._excerpt, specific=False)
        if own:
            bound = bool(stance)
        elif self._excerpt.designation:
            bound = bool(stance) or not _cites_designation(text, clause.subject if clause else ())
        else:
            general = bool(clause and holder(segments(clause.subject)).anchored and not re.search(r"\d", text))
            vague = not (named or general) if clause else bool(self._excerpt.title) and not names(text)
            bound = bool(stance or pointing or vague or _FIRST_PERSON.search(text) or _POINTING.search(text))
        if not bound:
            return Standing(text, own=own, needs_previous=pointing)
        specific = not named and (first == "the" or pointing)
        context = [self._name, *headings(self._excerpt, specific=specific)]
        return Standing(text, ", ".join(context), own, pointing)

    def _name_document(self, text: str) -> tuple[str, bool]:
        text = _capitalised(_OPENING_SELF.sub("", text, count=1)) if _OPENING_SELF.match(text) else text
        if match := _SELF.search(text):
            text = text[: match.start()] + self._cited + text[match.end() :]
            return text, True
        match = _FIRST_PERSON.search(text)
        if not match or text.count('"', 0, match.start()) % 2 or "“" in text[: match.start()]:
            return text, False
        before, word, after = text[: match.start()], match[0].lower(), text[match.end() :]
        scholarly = bool(self._excerpt.authors) and not self._excerpt.designation
        if word == "we" and after.startswith(" ") and (scholarly or _is_authorial(after)):
            text = before + self._authors() + _third_person(after)
        elif word == "our" and (scholarly or _is_research_noun(after)):
            text = f"In {self._cited}, {_decapitalised(before)}the authors'{_third_person(after)}"
        else:
            return text, False
        return (text if text.startswith(self._authors()) and scholarly else _capitalised(text)), True

    def _authors(self) -> str:
        surnames = [a.split(",")[0] if "," in a else a.split()[-1] for a in self._excerpt.authors if a.strip()]
        if self._excerpt.designation or len(surnames) < 2:
            return f"the authors of {self._cited}"
        return f"{' and '.join(surnames) if len(surnames) == 2 else f'{surnames[0]} et al.'} ({self._cited})"

    def _resolve(self, text: str) -> str:
        """Puts a name in the place of a pronoun, a surname or "the company" that is the subject."""
        match = _SUBJECT.match(text)
        if not match:
            return text
        opening, word, rest = match[1], match[2].lower(), text[match.end() :]
        about, personal = self._about, is_personal(self._about)
        if is_personal(self._theme) and match[2] == self._theme.split()[-1] and re.match(r"(?:['’]s)? [a-z]", rest):
            return text if v.is_common(word) else opening + self._theme + rest
        if not about or rest[:1] != " ":
            return text
        person = personal or about.split()[-1] == self._theme.split(" ")[-1]
        if (word in ("he", "she") and person) or (
            word == "it" and not _EMPTY_IT.match(f"It{rest}") and not self._is_human()
        ):
            return opening + (about if opening else _capitalised(about)) + rest
        if (word in ("his", "her") and person) or (word == "its" and not self._is_human()):
            return f"{opening}{about if opening else _capitalised(about)}'s{rest}"
        kind = rest.split()[0] if rest.split() else ""
        if word == "the" and kind in _KINDS and finite_verb(tokenise(text[match.start(2) :])) == 2:
            fits = kind in about.lower().split() or (about == self._theme and not self._excerpt.passage.section[1:])
            fits = fits or (
                kind in ("company", "firm") and not (personal and not ORGANISATIONS & set(about.lower().split()))
            )
            if fits and not self._is_human():
                return opening + (about if opening else _capitalised(about)) + rest[len(kind) + 1 :]
        return text

    def _is_human(self) -> bool:
        return is_personal(self._about) and bool(
            re.search(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|born)\b", self._excerpt.passage.text)
        )

    def _topic(self, text: str) -> str:
        """The subject of a sentence, if it is a name and no other name competes for the next pronoun."""
        clause = main_clause(text)
        if not clause or not clause.subject:
            return ""
        subject = clause.subject
        if mark := next((n for n, token in enumerate(subject) if token.word == "'s"), 0):
            return written(subject[:mark]) if written(subject[:mark]) == self._theme and len(names(text)) == 1 else ""
        if not part("", subject).named:
            return ""
        name = written(subject)
        if self._theme and is_personal(self._theme) and name.split()[-1] == self._theme.split()[-1]:
            return self._theme if name[0] == self._theme[0] else name
        return "the" + name[3:] if name.startswith("The ") else name


_PRONOUNS = v.word_set("he she it they his her its their both")


def without_connective(sentence: str) -> str:
    while match := _CONNECTIVE.match(sentence):
        sentence = _capitalised(sentence[match.end() :])
    return sentence


def _cites_designation(text: str, subject: tuple[object, ...]) -> bool:
    return bool(subject and re.match(r"[A-Z]{2,5} \d+ [a-z]", text)) and not _POINTING.search(text)


def _is_authorial(after: str) -> bool:
    forms = (v.verb(word) for word in after.split()[:3])
    return "can" not in after.split()[:1] and any(form and form[0] in _AUTHORIAL for form in forms)


def _is_research_noun(after: str) -> bool:
    nouns = r"models?|methods?|approach|systems?|results?|findings?|experiments?|analys[ie]s|data|study|work|framework"
    return bool(re.match(rf"(?: [\w-]+){{0,2}} (?:{nouns})\b", after))


def _third_person(text: str) -> str:
    for first, third in (
        ("we", "they"),
        ("our", "their"),
        ("ours", "theirs"),
        ("ourselves", "themselves"),
        ("us", "them"),
    ):
        text = re.sub(rf"\b{first}\b", third, text)
    return text


def _capitalised(text: str) -> str:
    """A first word that is an identifier keeps its case."""
    word = re.match(r"[a-z-]+(?=[ ,'’])", text)
    return text[0].upper() + text[1:] if word and v.is_common(word[0]) else text


def _decapitalised(text: str) -> str:
    word = re.match(r"[A-Z][a-z-]*\b", text)
    return text[0].lower() + text[1:] if word and v.is_common(word[0]) else text
