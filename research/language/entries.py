"""Statements that are no sentences: `Key: value` lines and the rows of tables."""

import re

from kg.records import Excerpt, Relation, Statement
from kg.text.values import Date, Quantity, agreement, values
from kg.text.words import name_key
from research.language import designations
from research.language.context import document_name, entry_label, headings, shown_name, theme
from research.language.meanings import ATTRIBUTES
from research.language.periods import Validity, validity
from research.language.proper_names import names
from research.language.vocabulary import AUXILIARIES, word_set

_TOPIC = "entry "
_PAIR = re.compile(r"([^:：]{1,60}?)(?:: +|：)(\S.*)")
_CLERICAL = (
    word_set(
        """content-type last-modified layout slug permalink tags url doi email e-mail copyright date encoding lang
    message-id mime-version"""
    )
    | designations.CLERICAL_KEYS
)
_NO_KEYS = word_set("note notes example examples warning see todo tip hint nb caution important q a")
_ADDRESS = re.compile(r"<?(?:https?://|www\.|mailto:)\S+|<?\b[\w.+-]{1,64}@\S+\.\w+>?|\$[A-Z]\w+(?::[^$]*)?\$")
_SAID = {"author": "was written by", "authors": "was written by", "title": "is titled", "sponsor": "is sponsored by"}
_UNNAMED = word_set("title status type topic")
_SETTLED = word_set("born died founded established birthplace founder")
_REMARK = re.compile(r"(?: ?\([^()]*\)){1,3}\.?$")
_SIGNS = re.compile(r"(?<!\w)[-−](?=\d)|[<>≤≥$€£%✓✗]")


def is_entry(statement: Statement) -> bool:
    return any(topic.startswith(_TOPIC) for topic in statement.topics)


def compare_entries(a: Statement, b: Statement) -> Relation:
    """How two entries relate. With one topic they are the same key of one document, so another value is a change."""
    if not (is_entry(a) and is_entry(b)):
        return "independent"
    if name_key(a.value) == name_key(b.value) and _SIGNS.findall(a.value) == _SIGNS.findall(b.value):
        return "same"
    x, y = _sole_value(a.value), _sole_value(b.value)
    if x and y and agreement(x, y) == "equal":
        return "same"
    if _is_description(a.value) or _is_description(b.value):
        return "independent"
    key = a.attribute.lower()
    return "conflicts" if key in _SETTLED or (key in ATTRIBUTES and ATTRIBUTES[key].nature == "fixed") else "changes"


def key_and_value(line: str) -> tuple[str, str] | None:
    """The two sides of a `Key: value` line. A sentence that merely has a colon in it is none."""
    match = _PAIR.fullmatch(line)
    if not match:
        return None
    key = match[1].strip()
    words = key.lower().split()
    sentence = len(words) > 7 or AUXILIARIES.intersection(words) or key.count("(") != key.count(")")
    return (
        None if sentence or key.lower().rstrip(" 0123456789") in _NO_KEYS else (key, match[2].strip().removesuffix(";"))
    )


def field(excerpt: Excerpt, key: str, value: str) -> Statement | None:
    """A line of a document's header. None for a clerical one."""
    value = " ".join(_ADDRESS.sub("", value).split()).replace(" ,", ",").strip(" ,")
    if key.lower() in _CLERICAL or not re.search(r"\w", value):
        return None
    name, attribute = shown_name(excerpt), re.sub("[-_ ]+", " ", key.lower())
    if attribute == "title" and not excerpt.designation:
        return None
    mentioned = [] if attribute in _UNNAMED else names(f"of {value}")
    date = _sole_value(value)
    if attribute in designations.LINKS:
        attribute, said = designations.LINKS[attribute]
        mentioned = designations.cited(value, excerpt.designation or "")
        value = " and ".join(filter(None, (", ".join(mentioned[:-1]), mentioned[-1])))
        text = f"{name} {said} {value}"
    elif attribute in _SAID:
        text = f"{name} {_SAID[attribute]} {f'“{value}”' if attribute == 'title' else value}"
    elif attribute.endswith("ed") and isinstance(date, Date):
        text = f"{name} was {attribute} {'on' if len(date.when) == 10 else 'in'} {value}"
    elif attribute == "resolution" and isinstance(date, Date):
        text = f"{name} was decided on {value}"
    elif attribute.endswith(" version") and value[0].isdigit():
        product = re.split("[-_ ]", key)[0]
        text, mentioned = f"{name} is for {product} version {value}", names(f"of {product} {value}")
    elif excerpt.designation and len(value) <= 60:
        text = f"{name} has the {attribute if key[1:].islower() else key} {value}"
    else:
        text = f"{name}, {key}: {value}"
    subject, entities = document_name(excerpt), _entities(excerpt, mentioned)
    return Statement(text, subject, attribute, value, "", (_TOPIC + attribute,), entities, changeable=_can_change(key))


def item(excerpt: Excerpt, key: str, value: str) -> Statement | None:
    """A `Key: value` line of a list. It keeps its topic when it moves between lists such as Expected and Actual."""
    if _ADDRESS.fullmatch(value):
        return None
    lead = excerpt.passage.lead.rstrip(":. ")
    progress = designations.PROGRESS.fullmatch(lead)
    # A key with a version number identifies itself. "Price" means something only under its heading.
    numbered = designations.has_version(key) and (not lead or bool(progress) or len(_bare(value)) <= 30)
    where = headings(excerpt, specific=not numbered)
    if lead and not progress and not numbered and len(lead) <= 160:
        where.append(lead)
    note = f" ({lead.lower()})" if progress else ""
    text = f"{', '.join([entry_label(excerpt), *where, key])}{note}: {value}"
    valid = Validity() if _sole_value(_bare(value)) else validity(f"{key}: {value}")
    changeable = bool(progress and progress["ahead"]) or _can_change(key)
    return _entry(excerpt, text, key, _bare(value), ", ".join(where), valid, changeable=changeable)


def row(excerpt: Excerpt, line: str) -> Statement | None:
    """A row of a table, each cell under its column's name. Its first cell is its key."""
    cells, header = (_cells(text) for text in (line, excerpt.passage.lead))
    if cells == header or sum(map(bool, cells)) < 2 or not re.search(r"\w", line):
        return None
    header = (header + [""] * len(cells))[: len(cells)]
    filled = [(column, cell) for column, cell in zip(header, cells, strict=True) if cell]
    key = " ".join(filled[0]).strip()
    value = "; ".join(f"{column}: {cell}" if column else cell for column, cell in filled[1:])
    where = headings(excerpt, specific=True)
    text = f"{', '.join([entry_label(excerpt), *where, key])}{' – ' if any(header[1:]) else ': '}{value}"
    periods = [valid for cell in cells if len(cell) <= 45 and (valid := validity(cell)).offsets]
    scope = ", ".join([*where, *filter(None, header[1:])])
    return _entry(excerpt, text, key, value, scope, periods[0] if len(periods) == 1 else Validity(), changeable=False)


def _entry(
    excerpt: Excerpt, text: str, key: str, value: str, scope: str, valid: Validity, *, changeable: bool
) -> Statement:
    # In code, case and marks tell names apart.
    topic = f"{_TOPIC}{key if '`' in key else name_key(designations.milestone(key)) or key} {name_key(scope)}".strip()
    versioned = [name for name in names(excerpt.title or "") if designations.has_version(name)]
    entities = _entities(excerpt, [*versioned, *names(key), *names(value)])
    name = document_name(excerpt)
    return Statement(text, name, key, value, scope, (topic,), entities, valid.start, valid.end, changeable=changeable)


def _entities(excerpt: Excerpt, mentioned: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [excerpt.designation or theme(excerpt), *mentioned])))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?:^|(?<= ))\|(?= |$)", line)]


def _is_description(value: str) -> bool:
    """Whether a value is a whole sentence. Two descriptions of one key need not be rivals."""
    return value.endswith(".") and value.count(" ") >= 7


def _bare(value: str) -> str:
    return _REMARK.sub("", value) or value


def _sole_value(text: str) -> Quantity | Date | None:
    """The date or measure that is all of the text. A bare number is none, as 3.1 and 3.10 may be versions."""
    found = values(text)
    whole = len(found) == 1 and found[0].end - found[0].start == len(text)
    return found[0] if whole and not re.fullmatch(r"\d+\.\d+", text) else None


def _can_change(key: str) -> bool:
    known = ATTRIBUTES.get(key.lower())
    return known is not None and known.nature != "fixed" and known.name != "name"
