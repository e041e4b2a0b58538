"""A playbook's questions: what the user asked about, which specialist owns each, and which findings answer it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from kg.records import Fact
from kg.text.values import quantities
from kg.text.words import mentions, name_key
from kg.trail import Brief, Question, Remit, Task
from research.language import themes
from research.language.checks import are_rivals, significant
from research.language.proper_names import names
from research.minds.protocol import Dossier, best_first, nearest
from research.playbooks import phrasing
from research.playbooks.definition import InputName, Playbook, Specialist, Template

MOST_OPTIONS = MOST_CRITERIA = 8

_REQUEST = re.compile(
    r"(?:please )?(?:(?:write|draft|make|create|prepare|give me|do|i need|i want) )?(?:an? |the )?"
    r"(?:(?:business |literature |systematic )?(?:plan|review|survey|overview|comparison) (?:for|of|on|about|between)"
    r"|(?:review|survey) the (?:literature|research|work) (?:on|about)|compare(?: and contrast)?"
    r"|what (?:is|are) the (?:main )?differences? between|what (?:is known|does the \w+ say) about"
    r"|should (?:i|we) (?:use|choose|pick|buy)|how (?:do|does)(?=.* (?:compare|differ)\b)"
    r"|which (?:is|of|one)\b[^:,]*[:,])\s+",
    re.IGNORECASE,
)
_ASKS = re.compile(r"(?:what|which|why|how|who|when|where|is|are|does|do|can|should)\b", re.IGNORECASE)
_CRITERIA = re.compile(
    r"(?:,? (?:in terms of|with (?:respect|regard) to|regarding|based on|across|on|by)"
    r"|(?:(?<=compare)|(?<=differ)) in|:) ",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r" (?:for|as|when|in) ", re.IGNORECASE)
_COMPARES = re.compile(r" (?:compares?|differs?)(?: (?:with|to|from)\b|$)", re.IGNORECASE)
_BETWEEN = re.compile(r",\s*(?:(?:and|or) )?|;\s*| (?:and|or|vs\.?|versus|with|against) ", re.IGNORECASE)
_LISTED = re.compile(r"(options|criteria)\s*[:=]\s*(.+)", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|never|without|except|exclud\w+|avoid\w*|ignor\w+|outside)\b|n['’]t\b", re.IGNORECASE)
_LONGEST_OPTION = 6


def asked_by(specialists: Collection[str], brief: Brief) -> list[Question]:
    """These specialists' questions. One added by a planner or reviewer goes with the question most like it."""
    owners = {question.text: question.remit.specialist for question in brief.questions if question.remit}
    return [question for question in brief.questions if owners[nearest(question.text, list(owners))] in specialists]


def handed_to(playbook: Playbook, specialists: Sequence[Specialist], dossier: Dossier) -> list[str]:
    """The findings of all that they depend on, best first."""
    earlier = {other.name for one in specialists for other in playbook.upstream(one)}
    return best_first(dossier, [question.text for question in asked_by(earlier, dossier.brief)])


def first_task(question: Question) -> Task:
    query, role = (question.remit.query, question.remit.role) if question.remit else (question.query, "web")
    return Task(query=query, question=question.text, role=role, focus=question.text)


def label_of(question: Question) -> str:
    return question.remit.label if question.remit else question.text


def template_of(playbook: Playbook, question: Question) -> Template | None:
    templates = playbook.specialist(question.remit.specialist).questions if question.remit else ()
    return next((one for one in templates if one.label == label_of(question)), None)


def input_of(playbook: Playbook, question: Question) -> InputName | None:
    template = template_of(playbook, question)
    return template.input if template else None


def screens(playbook: Playbook, question: Question) -> bool:
    template = template_of(playbook, question)
    return bool(template and template.screens and question.remit and question.remit.cues == template.cues)


def is_prose(playbook: Playbook, question: Question) -> bool:
    """Whether its findings go in the text, and not in a table."""
    return not ((question.remit and question.remit.cell) or input_of(playbook, question) or screens(playbook, question))


def unanswered_labels(playbook: Playbook, questions: Sequence[Question], answered: Sequence[str]) -> list[str]:
    """The labels under which no question was answered."""
    covered = {label_of(question) for question in questions if question.text in answered}
    labels = dict.fromkeys(label_of(question) for question in questions if is_prose(playbook, question))
    return [f"“{label}”" for label in labels if label not in covered]


def answering(found: Sequence[Fact], question: str, brief: Brief) -> list[Fact]:
    remits = {one.text: one.remit for one in brief.questions if one.remit}
    options = {remit.option for remit in remits.values() if remit.option}
    return [fact for fact in found if question not in remits or _answers(fact, remits[question], options)]


def _answers(fact: Fact, remit: Remit, options: set[str]) -> bool:
    if remit.option and not _is_about(fact, remit.option, options):
        return False
    if remit.figure and not any(one.dimension or one.amount > 1 for one in quantities(fact.evidence[0].quote)):
        return False
    return not remit.cues or cue_strength(fact, remit) > 0


def cue_strength(fact: Fact, remit: Remit) -> int:
    """2 for a cue in the sentence, and 1 for a cue in the heading above it."""
    evidence = fact.evidence[0]
    headings = " ".join(heading for heading in evidence.section[-1:] if heading != evidence.title)
    # A name such as "Fastmail" says nothing of speed.
    sentence = phrasing.bare(fact).replace(remit.option, " ") if remit.option else phrasing.bare(fact)
    return 2 * has_cue(sentence, remit.cues) + has_cue(headings, remit.cues)


def has_cue(text: str, cues: Sequence[str]) -> bool:
    """Whether a word of the text starts with a cue. A cue in capitals is an abbreviation, and must match whole."""
    for cue in cues:
        edge = r"(?<!\w)" if cue[0].isascii() and cue[0].isalnum() else ""
        if re.search(edge + (rf"{re.escape(cue)}\b" if cue.isupper() else f"(?i:{re.escape(cue)})"), text):
            return True
    return False


def is_about(texts: Iterable[str], option: str, options: Collection[str]) -> bool | None:
    """The first option in the first text that names any is the subject. None if none is named."""
    for text in texts:
        if named := [one for one in options if mentions(text, one)]:
            first = min(named, key=lambda one: (_position(text, one), -len(one)))
            return first == option or (option in named and _joins(text, first, option))
    return None


def _is_about(fact: Fact, option: str, options: set[str]) -> bool:
    """If a sentence names no option, its headings or its title decide."""
    evidence = fact.evidence[0]
    if (about := is_about([phrasing.bare(fact), *reversed(evidence.section)], option, options)) is not None:
        return about
    title = evidence.title or fact.text
    # "Pixel 9 Pro" has "Pixel 9" in it, and a title with two options says nothing of which is meant.
    others = (other for other in options if not mentions(option, other))
    return is_titled(title, option) and not any(is_titled(title, other) for other in others)


def is_titled(title: str, option: str) -> bool:
    """Whether it is the option's own document. "RFC 9112: a companion to RFC 9110" is not that of RFC 9110."""
    before = names(title[: _position(title, option)])
    return mentions(title, option) and not any(are_rivals(significant(name), significant(option)) for name in before)


def _position(text: str, name: str) -> int:
    found = text.casefold().find(name.casefold())
    return found if found >= 0 else len(text)


def _joins(text: str, first: str, other: str) -> bool:
    """Whether the two stand in one list, as in "A, B and C are free"."""
    between = text[_position(text, first) + len(first) : _position(text, other)]
    return bool(re.fullmatch(r"(?:, [\w.+-]+(?: [A-Z\d][\w.+-]*)*)*(?:,|,? and|,? or) ", between))


@dataclass(frozen=True)
class Subject:
    topic: str
    options: tuple[str, ...]
    criteria: tuple[str, ...]
    qualifiers: tuple[str, ...]
    """The names in the constraints, such as a place or a law, which every search carries."""


def read_subject(question: str, constraints: Sequence[str], *, comparing: bool) -> Subject:
    first = re.split(r"(?<!\bvs)(?<=[a-z\d)]{2})[.?!]\s+(?=[A-Z])", " ".join(question.split()))[0].rstrip(".?!")
    topic = first[request.end() :] if (request := _REQUEST.match(first)) else first
    options: list[str] = []
    criteria: list[str] = []
    if comparing:
        topic, *rest = _CRITERIA.split(topic, maxsplit=1)
        topic = _COMPARES.sub(lambda found: " and" * (found.end() < len(found.string)), topic)
        options, criteria = _items(_PURPOSE.split(topic)[0]), _items("".join(rest))
        if len(options) < 2 or _ASKS.match(topic) or any(len(one.split()) > _LONGEST_OPTION for one in options):
            options = []
    if _ASKS.match(topic):
        topic = themes.topic(topic)
    listed = {found[1].lower(): _items(found[2], commas=True) for one in constraints if (found := _LISTED.match(one))}
    wanted = (one for one in constraints if not is_a_list(one) and not _DENIAL.search(one))
    # A constraint's first word has its capital for being first.
    qualifiers = (name for one in wanted for name in names(one) if not (one.startswith(name) and name.istitle()))
    return Subject(
        topic=topic or first or question,
        options=tuple(listed.get("options", options)[:MOST_OPTIONS]),
        criteria=tuple(listed.get("criteria", criteria)[:MOST_CRITERIA]),
        qualifiers=tuple(name for name in dict.fromkeys(qualifiers) if not mentions(topic, name)),
    )


def is_a_list(constraint: str) -> bool:
    """Whether it names the options or the criteria of a comparison."""
    return bool(_LISTED.match(constraint))


def _items(text: str, *, commas: bool = False) -> list[str]:
    """With `commas`, nothing else parts them, so that an item may have an "and" in it."""
    parts = re.split(r"[,;]\s*(?:and )?", text) if commas and re.search("[,;]", text) else _BETWEEN.split(text)
    found = (re.sub(r"^(?:the|their|its) ", "", part.strip(" .")) for part in parts)
    return list({name_key(item): item for item in found if name_key(item)}.values())
