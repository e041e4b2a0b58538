"""Statements that are no sentences: `Key: value` lines and the rows of tables."""

import re

from kg.errors import UsageError
from kg.dates import parse_date
from kg.names import name_key
from kg.records import Excerpt, Relation, Statement
from research.language.context import document_name, headings
from research.language.entities import names
from research.language.validity import validity
from research.language.values import agreement, values
from research.language.vocabulary import AUXILIARIES, is_plural, word_set

_TOPIC = "entry "
_PAIR = re.compile(r"([^:：]{1,60}?)(?:: +|：)(\S.*)")
_CLERICAL = word_set(
    """content-type post-history discussions-to last-modified version pep rfc layout slug permalink tags url doi email
    e-mail copyright encoding lang message-id mime-version"""
)
_NO_KEYS = word_set("note notes example examples warning see todo tip hint nb caution important q a")
_ADDRESS = re.compile(r"<?(?:https?://|www\.|mailto:)\S+|<?\S+@\S+\.\w+>?|\$\w+(?::.*)?\$")
# key: (attribute, how it is said)
_LINKS = {
    **dict.fromkeys(("superseded by", "obsoleted by", "replaced by"), ("superseded by", "is superseded by")),
    **dict.fromkeys(("replaces", "supersedes", "obsoletes"), ("replaces", "replaces")),
    **{"requires": ("requires", "requires"), "updates": ("updates", "updates")},
    "updated by": ("updated by", "is updated by"),
}
_SAID = {"author": "was written by", "authors": "was written by", "title": "is titled", "sponsor": "is sponsored by"}
_PROGRESS = re.compile(
    r"(?:expected|actual|planned|scheduled|past|future|upcoming|tentative|done|completed)(?: \w+)?", re.I
)
_REMARK = re.compile(r"\s*\([^()]*\)\.?$")
_STAGES = {"a": "alpha", "b": "beta", "rc": "candidate", "c": "candidate"}


def is_entry(statement: Statement) -> bool:
    return any(topic.startswith(_TOPIC) for topic in statement.topics)


def compare_entries(a: Statement, b: Statement) -> Relation:
    """Entries with one topic are the same key of the same document, so another value is a change."""
    if not (is_entry(a) and is_entry(b)):
        return "independent"
    if name_key(a.value) == name_key(b.value) and re.findall(r"[-−<>$€£%]", a.value) == re.findall(
        r"[-−<>$€£%]", b.value
    ):
        return "same"
    x, y = values(a.value), values(b.value)
    if len(x) == len(y) == 1 and all(v[0].end - v[0].start == len(s.value) for v, s in ((x, a), (y, b))):
        match = agreement(x[0], y[0])
        if match == "equal" and not all(re.fullmatch(r"[\d.]+", s.value) for s in (a, b)):
            return "same"
    return "changes"


def key_and_value(line: str) -> tuple[str, str] | None:
    """The two sides of a `Key: value` line. A sentence that merely has a colon in it is none."""
    match = _PAIR.fullmatch(line)
    if not match:
        return None
    words = match[1].lower().split()
    sentence = len(words) > 7 or AUXILIARIES.intersection(words) or match[1].count("(") != match[1].count(")")
    return None if sentence or match[1].lower() in _NO_KEYS else (match[1].strip(), match[2].strip())


def field(excerpt: Excerpt, key: str, value: str) -> Statement | None:
    """A line of a document's header. None for a clerical one."""
    value = " ".join(_ADDRESS.sub("", value).split()).replace(" ,", ",").strip(" ,")
    if key.lower() in _CLERICAL and not (key.lower() == "version" and value) or not re.search(r"\w", value):
        return None
    name = document_name(excerpt)
    label = " ".join(w if w.isupper() or w.lower() in _words(excerpt) else w.lower() for w in re.split("[-_ ]", key))
    attribute, others = label.lower(), []
    if attribute in _LINKS:
        attribute, said = _LINKS[attribute]
        series = re.match(r"[A-Za-z]+ (?=\d)", excerpt.designation or "")
        others = [
            (series[0] if series and item.isdigit() else "") + item for item in re.split(r", ?(?:and )?| and ", value)
        ]
        others = [re.sub(r"(?<= )0+(?=\d)", "", other) for other in others]
        value = " and ".join(filter(None, (", ".join(others[:-1]), others[-1])))
        text = f"{name} {said} {value}"
    elif attribute in _SAID:
        text = f"{name} {_SAID[attribute]} {f'“{value}”' if attribute == 'title' else value}"
    elif attribute.endswith("ed") and (when := _date(value)):
        text = f"{name} was {label} {'on' if len(when) == 10 else 'in'} {value}"
    elif excerpt.designation and len(value) <= 60 and attribute != "resolution":
        text = f"{name} has the {label} {value}"
    else:
        text = f"{name}, {key}: {value}"
    entities = (*filter(None, [excerpt.designation]), *(others or names(f"of {value}") * (attribute not in _UNNAMED)))
    return Statement(text, name, attribute, value, "", (_TOPIC + attribute,), tuple(dict.fromkeys(entities)))


_UNNAMED = word_set("title status type topic")


def item(excerpt: Excerpt, key: str, value: str) -> Statement:
    """A `Key: value` line of a list. It keeps its topic when it moves between lists such as Expected and Actual."""
    lead = excerpt.passage.lead.rstrip(":. ")
    progress = _PROGRESS.fullmatch(lead)
    # A key with a version number identifies itself. "Price" means something only under its heading.
    numbered = bool(re.search(r"\d\.\d", key))
    where = headings(excerpt, specific=not numbered)
    if lead and not progress and not numbered and len(lead) <= 160:
        where.append(lead)
    note = f" ({lead.lower()})" if progress else ""
    text = f"{', '.join([_heading_name(excerpt), *where, key])}{note}: {value}"
    valid = validity(f"{key}: {value}") if not values(value) or not values(key) else None
    return _entry(
        excerpt, text, key, _REMARK.sub("", value) or value, ", ".join(where), valid and (valid.start, valid.end)
    )


def row(excerpt: Excerpt, line: str) -> Statement | None:
    """A row of a table, each cell under its column's name. Its first cell is its key."""
    cells = [cell.strip() for cell in line.split("|" if " | " not in line else " | ")]
    header = [cell.strip() for cell in excerpt.passage.lead.split(" | ")]
    if line == excerpt.passage.lead or sum(bool(re.search(r"\w", cell)) for cell in cells) < 2:
        return None
    header = header if len(header) == len(cells) else [""] * len(cells)
    filled = [(column, cell) for column, cell in zip(header, cells, strict=True) if cell]
    key = " ".join(filled[0]).strip()
    value = "; ".join(f"{column}: {cell}" if column else cell for column, cell in filled[1:])
    where = headings(excerpt, specific=True)
    text = f"{', '.join([_heading_name(excerpt), *where, key])}{' – ' if any(header[1:]) else ': '}{value}"
    valid = validity(cells[0])
    return _entry(excerpt, text, key, value, ", ".join([*where, *filter(None, header[1:])]), (valid.start, valid.end))


def _entry(
    excerpt: Excerpt, text: str, key: str, value: str, scope: str, valid: tuple[str | None, str | None] | None
) -> Statement:
    spelled = re.sub(r"(?<=\d)(a|b|rc|c)(\d+)\b", lambda m: f" {_STAGES[m[1]]} {m[2]}", key.lower())
    spelled = re.sub(r"\b(?:release candidate|rc) ?(?=\d)", "candidate ", spelled)
    topic = f"{_TOPIC}{name_key(spelled) or key} {name_key(scope)}".strip()
    entities = dict.fromkeys(
        [*filter(None, [excerpt.designation]), *names(_heading_name(excerpt))[:2], *names(value), *names(key)]
    )
    start, end = valid or (None, None)
    return Statement(text, document_name(excerpt), key, value, scope, (topic,), tuple(entities), start, end)


def _heading_name(excerpt: Excerpt) -> str:
    """A bare entry needs the title to be understood: "3.8.1" of what?"""
    if not excerpt.designation or not excerpt.title:
        return document_name(excerpt)
    title = excerpt.title.removeprefix(excerpt.designation).lstrip(":–—- ")
    return f"{title} ({excerpt.designation})" if title and len(title) <= 45 else excerpt.designation


def _words(excerpt: Excerpt) -> frozenset[str]:
    return word_set("python java")


def _date(value: str) -> str | None:
    try:
        return parse_date(value)
    except UsageError:
        return None
