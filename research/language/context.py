"""Making a sentence stand alone: naming its document and section, and saying who "he" or "it" is."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from kg.records import Excerpt
from kg.text.words import name_key, words
from research.language import designations
from research.language import vocabulary as v
from research.language.attributes import listed
from research.language.frames import Frame, Part, is_title, part
from research.language.framing import frame
from research.language.grammar import finite_verb
from research.language.proper_names import is_personal, names
from research.language.vocabulary import has_name, tokenise, word_set, written

# Under such a heading stands what the document does not hold, or not yet.
_STANCE = re.compile(
    r"\b(?:reject(?:ed)?|alternatives?(?! \w+ (?:of|in)\b| splicing| medicine| energy)"
    r"|alternate (?:propos|idea|approach|syntax)\w*|open (?:issues?|questions?)|deferred(?! evaluation)"
    r"|postponed ideas|withdrawn|objections?|out of scope|non-goals?"
    r"|future (?:work|directions?|extensions?|possibilities)|criticisms?|myths?|unresolved|misconceptions?|discarded"
    r"|abandoned|(?:other|previous|earlier) (?:proposals?|ideas|approaches|options))\b",
    re.IGNORECASE,
)
_PLAIN_HEADINGS = word_set(
    """abstract introduction summary overview background motivation rationale specification proposal discussion
    conclusion conclusions results details description history biography notes contents about"""
)
_PLAIN_TITLE_WORDS = _PLAIN_HEADINGS | word_set(
    """readme home index page untitled document pricing prices plans us changelog release faq documentation docs
    minutes meeting annual report news team our the getting started installation configuration schedule roadmap"""
)
_SHORT_TITLE = 45
_CITATION = re.compile(r"[^\s]+ (?:et al\.|and \S+) \(“[^”]*”\)|“[^”]*”")

_CONNECTIVE = re.compile(
    r"(?:(?:However|Moreover|Furthermore|Additionally|In addition|Also|Thus|Therefore|Hence|Consequently|As a result"
    r"|Nevertheless|Nonetheless|Meanwhile|Besides|Finally|Lastly|First(?:ly)?|Second(?:ly)?|Third(?:ly)?|Next|Then"
    r"|Further|Similarly|Likewise|Conversely|In contrast|By contrast|On the other hand|Instead|Indeed|In fact|Notably"
    r"|Importantly|Interestingly|Surprisingly|Unfortunately|Fortunately|Specifically|In particular|Overall|In summary"
    r"|In conclusion|In short|In other words|That is|Of course|For example|For instance|As such|Still|Yet|So|Again"
    r"|To this end|Accordingly|Taken together|Together|Collectively|That said|Remarkably|More specifically"
    r"|At the same time|In turn|In this regard|In any case|Strikingly|Unexpectedly|More importantly|Concretely),"
    r"|But|And|Thus|Hence|Therefore|Also|Note(?: also)? that|It (?:should be noted|is worth noting) that|Note:"
    r"|(?:BACKGROUND|OBJECTIVES?|METHODS?|RESULTS|CONCLUSIONS?|FINDINGS|INTERPRETATION|PURPOSE|CONTEXT|DESIGN|AIMS?"
    r"|IMPORTANCE|INTRODUCTION|SETTING|PARTICIPANTS|PATIENTS|INTERVENTIONS?|MAIN|RATIONALE|SIGNIFICANCE|DISCUSSION)"
    r"(?:[ /,&]+[A-Z]{3,}(?=:|[ /,&]+[A-Z]))*:?) (?=\S+ \S)"
)
_WORKS = (
    "paper|study|work|article|report|document|proposal|specification|review|survey|thesis|overview|memo|"
    + designations.OWN_NAMES
)
_SELF = re.compile(rf"\b(?:[Tt]his|[Tt]he (?:present|current)|[Oo]ur(?= study| paper)) (?:{_WORKS})\b(?! \d|-)")
_OPENING_SELF = re.compile(rf"(?:In (?:this|the present|our) (?:{_WORKS})|Here(?:in)?),? (?=we\b)")
_SELF_BEFORE_WE = re.compile(rf"(?<=,) (?:in this (?:{_WORKS})|here),?(?= we\b)")
_FIRST_PERSON = re.compile(
    r"\b(?:[Ww]e|[Oo]ur(?:s|selves)?|us|[Mm]y|me)\b"
    r"|(?:^|(?<=[a-z,] ))(?<!ype )(?<!ase )(?<!ass )I(?= [a-z]|['’])"
)
_THIRD_PERSON = {"we": "they", "our": "their", "ours": "theirs", "ourselves": "themselves", "us": "them"}
_AUTHORIAL = v.word_set(
    """propose present introduce find show demonstrate report describe conclude argue observe evaluate investigate
    study examine explore develop analyze analyse compare conduct train test measure identify believe recommend
    suggest hypothesize hypothesise assess design collect perform estimate discuss construct characterize
    characterise validate confirm review decide reject outline discover focus aim determine establish seek carry
    prepare isolate clone generate detect quantify calculate recruit enrol enroll"""
)
_RESEARCH_NOUN = re.compile(
    r"(?: [\w-]+){0,2} (?:models?|methods?|approach|systems?|results?|findings?|experiments?|analys[ie]s|data|work"
    r"|framework|algorithm|observations?|evaluation|dataset|technique)\b"
)
_POINTING = re.compile(
    r"\b(?:[Tt]he (?:above|below|former(?! \w+ of)|latter|following|proposed|same)|here|[Tt]hese|[Ss]uch an?"
    r"|[Tt]his(?! (?:year|month|week)))\b|\b(?:above|below)[.,)]"
)
_PRONOUNS = v.word_set("he she it they his her its their")
_EMPTY_IT = re.compile(
    r"It(?:['’]s| (?:is|was|would|will|may|might|can|should|has|remains|becomes)"
    r"(?: \w+){0,3} (?:that|whether|to|if|how)\b"
    r"| (?:seems|appears|turns out|follows|depends|makes sense|takes))"
)
_SUBJECT = re.compile(
    r"((?:(?:In|On|From|Since|By|After|During|Until|At|Around|Between) [^,]{1,45}, "
    r"|(?:In|On|From|Since|By) [\w ]{0,20}\d{4} |(?:Later|Today|Subsequently|Afterwards),? )?)(\w+)\b"
)
_HUMAN = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|born)\b")
_KINDS = v.word_set(
    """company firm organization organisation institution university school college club band city town village
    county magazine newspaper journal film novel album building house ship squadron division museum station airline"""
)
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:the following|as follows|(?:see|shown|listed|given|described|discussed|noted|mentioned) (?:\w+ )?"
    r"(?:above|below|earlier|later|here)|the (?:above|former|latter)|(?:this|next|previous|that) (?:sub)?"
    r"(?:section|example|table|figure|thread)|(?:Figure|Table|Section|Appendix) [\dA-Z]\b|(?:above|below)[.,)])",
    re.IGNORECASE,
)
_LEANS_ON_ANOTHER = re.compile(
    r"(?:(?:however|thus|so|and|but|hence|therefore|instead|since then),? )?"
    r"(?:it|they|these|those|that|such|he|she|his|her|its|their|both|in other words|for example|for instance|then"
    r"|otherwise|likewise|similarly|here|again|doing so|the same|in (?:this|that) case|another|also"
    r"|this(?! (?:\w+ )?(?:paper|work|study|document|proposal|article|report|post|page"
    rf"|{designations.OWN_NAMES})\b))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=16)
def document_name(excerpt: Excerpt) -> str:
    """The shortest name that tells the document from others. A title such as "Pricing" does not."""
    if excerpt.designation:
        return excerpt.designation
    title = " ".join((excerpt.title or "").split()).rstrip(".")
    if not is_plain(title):
        return title
    address = re.sub(r"^https?://(?:www\.)?|[?#].*", "", unquote(excerpt.uri)).rstrip("/")
    if address.startswith("file:"):
        address = "/".join(address.split("/")[-2 if title else -1 :])
    return f"{title} ({address})" if title else address


def is_plain(title: str) -> bool:
    """Whether any document might have this title or heading."""
    return _PLAIN_TITLE_WORDS.issuperset(words(title))


def cited_name(excerpt: Excerpt) -> str:
    """The document's name as part of a sentence."""
    return excerpt.designation or f"“{document_name(excerpt)}”"


def short_title(title: str) -> str:
    """The title without its subtitle."""
    return title.partition(": ")[0]


def without_citation(text: str) -> str:
    """The sentence with a plain word in the place of the authors and the title that it cites."""
    return _CITATION.sub(lambda match: "they" if match[0].endswith(")") else "it", text, count=1)


def theme(excerpt: Excerpt) -> str:
    """Whom or what the document is about, if its title is just a name."""
    return "" if excerpt.designation else _name_in(document_name(excerpt))


@lru_cache(maxsize=16)
def stance(excerpt: Excerpt) -> str:
    return next((heading for heading in _section(excerpt) if _STANCE.search(heading)), "")


def headings(excerpt: Excerpt, *, specific: bool) -> list[str]:
    """A heading such as "Rejected Ideas" and the nearest one under it, or if `specific` the nearest in any case."""
    above = stance(excerpt)
    nearest = [h for h in _section(excerpt)[-1:] if h.lower() not in _PLAIN_HEADINGS and len(h) <= 80]
    return list(dict.fromkeys(filter(None, [above, *nearest]))) if specific or above else []


@lru_cache(maxsize=16)
def context_label(excerpt: Excerpt, *, specific: bool) -> str:
    """What is put before a sentence that does not stand alone."""
    return ", ".join([shown_name(excerpt), *headings(excerpt, specific=specific)])


def shown_name(excerpt: Excerpt) -> str:
    """The document's name, in quotation marks if it could be misread as part of a claim."""
    name = document_name(excerpt)
    worded = ": " in name or (len(name.split()) > 4 and not theme(excerpt))
    return cited_name(excerpt) if worded else name


def entry_label(excerpt: Excerpt) -> str:
    """What is put before a bare entry, which needs the title to be understood: "3.8.1" of what?"""
    if not excerpt.designation:
        return shown_name(excerpt)
    title = (excerpt.title or "").removeprefix(excerpt.designation).lstrip(":–—- ")
    return f"{title} ({excerpt.designation})" if 0 < len(title) <= _SHORT_TITLE else excerpt.designation


def _section(excerpt: Excerpt) -> list[str]:
    title = f" {name_key(excerpt.title or '')}"
    return [heading.rstrip(".:") for heading in excerpt.passage.section if not title.endswith(f" {name_key(heading)}")]


@lru_cache(maxsize=1000)
def _name_in(title: str) -> str:
    name = re.sub(r" \(.*\)$", "", title)
    plain = _PLAIN_TITLE_WORDS.intersection(words(name)[-1:])
    return name if not plain and len(name.split()) <= 6 and names(f"of {name}") == [name] else ""


@dataclass(frozen=True, slots=True)
class Standalone:
    """A sentence made to stand alone."""

    text: str
    context: str = ""
    """What must be put before it."""
    own: bool = False
    """It names its own document."""
    needs_previous: bool = False


class Narrator:
    """Follows one paragraph, keeping track of whom it is about."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self._cited = cited_name(excerpt)
        self._stance = bool(stance(excerpt))
        self._theme = theme(excerpt)
        self._people = bool(_HUMAN.search(excerpt.passage.text))
        self._about = self._theme
        """The name that a pronoun would stand for. Empty when that is in doubt."""

    def tell(self, sentence: str) -> Standalone:
        text, own = self._name_document(_without_connective(sentence))
        text = self._resolve(self._full_name(text))
        # The title within a citation would be taken for the clause.
        found = None if own and not self._excerpt.designation else frame(text)
        first = found.opening[0].word if found else text.split(" ")[0].lower()
        pointing = first in v.DEMONSTRATIVES - {"such"} or (first in _PRONOUNS and not _EMPTY_IT.match(text))
        self._about = self._topic(found, text)
        if not self._stance and (own or (not pointing and self._stands_alone(found, text))):
            return Standalone(text, own=own, needs_previous=pointing)
        specific = pointing or (first == "the" and not (found and found.holder.anchored))
        return Standalone(text, context_label(self._excerpt, specific=specific), own, pointing)

    def _stands_alone(self, found: Frame | None, text: str) -> bool:
        if self._theme and text.startswith(self._theme):
            return True
        if _FIRST_PERSON.search(text) or _POINTING.search(text):
            return False
        if self._excerpt.designation:  # What a proposal or a standard says holds within it.
            return designations.is_about_one(text)
        if self._theme and self._theme in text:
            return True
        if not found:
            return not self._excerpt.title or bool(names(text)) or not text.isascii()
        if not found.holder.anchored or not self._excerpt.title:
            return found.holder.anchored
        if (
            found.opening[0].word == "the"
            and found.holder.tokens[0] not in found.opening
            and not has_name(found.opening)
        ):
            return False  # "The presentation was made by Ann Roy"
        if found.clause.tense == "past" and any(_is_local(given) for given in found.parts):
            return False
        named = [token for token in found.holder.tokens if token.kind == "name"]
        if len(found.holder.tokens) == len(named) == 1 and v.is_common(named[0].text):
            return False  # "The Authority"
        if named:  # In a story of the past, a lone "Frederick" is this document's Frederick.
            return len(named) > 1 or found.clause.tense != "past" or not (self._theme or self._people)
        # A figure or a past result that names nothing is one of this document's own.
        if any(given.values for given in found.parts):
            return bool(listed(found.attribute.split())) and not v.is_plural(found.holder.tokens[-1].word)
        particular = any(token.word == "the" for token in found.opening) and not names(text)
        return found.clause.tense != "past" and not self._theme and not particular

    def _name_document(self, text: str) -> tuple[str, bool]:
        if opening := _OPENING_SELF.match(text):
            text = _capitalised(text[opening.end() :])
        text = _SELF_BEFORE_WE.sub("", text)
        if match := _SELF.search(text):
            rest = text[match.end() :]
            named = text[: match.start()] + self._cited + _SELF.sub("it", rest)
            return named, not _FIRST_PERSON.search(text[: match.start()] + rest)
        match = _FIRST_PERSON.search(text)
        if not match or text.count('"', 0, match.start()) % 2 or "“" in text[: match.start()]:
            return text, False
        before, word, after = text[: match.start()], match[0].lower(), text[match.end() :]
        scholarly = bool(self._excerpt.authors) and not self._excerpt.designation
        after = re.sub(r"\b(?:we|our(?:s|selves)?|us)\b", lambda found: _THIRD_PERSON[found[0]], after)
        generic = bool(self._excerpt.designation and before)  # A standard's "we" is mostly the writer and the reader.
        if word == "we" and after.startswith(" ") and (scholarly or (_is_authorial(after) and not generic)):
            authors = self._authors()
            return (before + authors if before else _capitalised(authors)) + after, True
        if word == "our" and (scholarly or _RESEARCH_NOUN.match(after)):
            return f"In {self._cited}, {_decapitalised(before)}the authors'{after}", True
        return text, False

    def _authors(self) -> str:
        surnames = [a.split(",")[0] if "," in a else a.split()[-1] for a in self._excerpt.authors if a.strip()]
        if self._excerpt.designation or len(surnames) < 2:
            return f"the authors of {self._cited}"
        team = " and ".join(surnames) if len(surnames) == 2 else f"{surnames[0]} et al."
        return f"{team} (“{short_title(document_name(self._excerpt))}”)"

    def _full_name(self, text: str) -> str:
        """On the page of Pat Sullivan, "Sullivan" is Pat Sullivan."""
        surname = self._theme.rpartition(" ")[2]
        if not surname or surname not in text or self._theme in text or not self._is_human(self._theme):
            return text
        mentioned = names(text)
        if any(name.endswith(f" {surname}") for name in mentioned):  # A namesake, or another form of the name.
            return text
        if surname not in mentioned and not text.startswith(surname):
            return text
        alone = rf"(?<![\w-])(?<![Tt]he ){re.escape(surname)}\b(?! [A-Z]|-)"
        return re.sub(alone, lambda _: self._theme, text, count=1)

    def _resolve(self, text: str) -> str:
        """Puts a name in the place of a pronoun or of "the company", where that is the subject."""
        match = _SUBJECT.match(text)
        if not match or not self._about or not text.startswith(" ", match.end()):
            return text
        opening, word, rest = match[1], match[2].lower(), text[match.end() :]
        if names(opening) and word in ("it", "its"):
            return text
        name = opening + self._about if opening else _capitalised(self._about)
        human = self._is_human(self._about)
        if word in (("he", "she") if human else ("it",)) and not (word == "it" and _EMPTY_IT.match(f"It{rest}")):
            return name + rest
        if word in (("his", "her") if human else ("its",)):
            return f"{name}'s{rest}"
        kind = re.match(r" (\w+)(['’]s)?", rest)
        if word == "the" and kind and kind[1] in _KINDS and not human:
            fits = kind[1] in (*self._about.lower().split(), "company", "firm") or self._is_defined_as(kind[1])
            if fits and (kind[2] or finite_verb(tokenise(f"The{rest}")) == 2):
                return name + rest[kind.end(1) :]
        return text

    def _is_defined_as(self, kind: str) -> bool:
        definition = rf"{re.escape(self._about)} (?:\([^)]*\) )?(?:is|was) an? (?:[\w-]+ ){{0,4}}{kind}\b"
        return bool(re.search(definition, self._excerpt.passage.text, re.IGNORECASE))

    def _is_human(self, name: str) -> bool:
        return self._people and is_personal(name)

    def _topic(self, found: Frame | None, text: str) -> str:
        """Whom the next pronoun would mean: the subject if that is a name, or a person whom no other has displaced."""
        if found and is_title(found.opening):  # After "The CEO is Ann Roy", "it" is still the firm.
            return "" if self._is_human(self._about) else self._about
        if found and part("", found.opening).named and not any(token.word in ("'s", ",") for token in found.opening):
            name = written(found.opening)
            if (
                self._is_human(self._theme)
                and name.split()[-1] == self._theme.split()[-1]
                and name[0] == self._theme[0]
            ):
                return self._theme
            # After "A was replaced by B", "he" could be either.
            rivalled = found.clause.passive and self._is_human(name) and sum(map(is_personal, names(text))) > 1
            return "" if rivalled and name != self._theme else re.sub("^The ", "the ", name)
        if self._is_human(self._about) and not any(is_personal(n) and n != self._about for n in names(text)):
            return (
                ""
                if re.search(r"\b(?:father|mother|son|daughter|wife|husband|brother|sister)\b", text)
                else self._about
            )
        return ""


def _without_connective(sentence: str) -> str:
    while match := _CONNECTIVE.match(sentence):
        sentence = _capitalised(sentence[match.end() :])
    return sentence.replace(", however, ", " ", 1) if sentence.find(",") == sentence.find(", however, ") else sentence


def _capitalised(text: str) -> str:
    """The text with a capital first letter, unless its first word is an identifier."""
    word = re.match(r"[a-z-]+(?=[ ,'’])", text)
    return text[0].upper() + text[1:] if word and v.is_common(word[0]) else text


def _decapitalised(text: str) -> str:
    word = re.match(r"[A-Z][a-z-]*\b", text)
    return text[0].lower() + text[1:] if word and v.is_common(word[0]) else text


def _is_local(given: Part) -> bool:
    """Whether it points into its document, as "in the infants" and "in the treatment group" do."""
    return given.role == "place" and given.text.startswith("the ") and given.text.islower()


def _is_authorial(after: str) -> bool:
    words = after.split()[:3]
    return not v.MODALS.intersection(words) and any(form and form[0] in _AUTHORIAL for form in map(v.verb, words))


def leans_on_another(sentence: str) -> bool:
    """Whether it needs the sentence before it, as one that begins with "It" or "For example" does."""
    return bool(_LEANS_ON_ANOTHER.match(sentence))


def points_elsewhere(sentence: str) -> bool:
    """Whether it sends the reader to another part of its document."""
    return bool(_POINTS_ELSEWHERE.search(sentence))
