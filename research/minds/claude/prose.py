"""Turns what Claude wrote into blocks in which every claim cites a fact that it was shown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from kg.records import Fact
from kg.store.slot_states import Entry
from kg.text.figures import unbacked_figure
from kg.text.words import mentions
from kg.trail import Block, Section, Sentence
from research.language.checks import unbacked_names
from research.language.questions import is_past
from research.minds.claude import markup
from research.minds.claude.asker import Asker
from research.minds.claude.documents import DocumentTable
from research.minds.claude.evidence import MOST_RIVALS, FactTable, successors
from research.minds.claude.messages import Json, plain
from research.minds.protocol import Dossier

EMPTY_CELL = Sentence(text="—")
LONGEST_LABEL = 80
MOST_REMARKS = 12
"""In one section."""

# "x[1]" is code and "(F1)" may be a score, so only square brackets that stand apart are taken for citations.
_CITATION_MARK = re.compile(r"(?:(?<=[\s.,;。])|^)(?:\[\^?\d{1,3}\])+|\[[FS]\d+(?:\s*[,;]\s*[FS]\d+)*\]")
_MARKDOWN_LINK = re.compile(r"!?\[([^\]]*)\]\(\w+:[^)]*\)")
_ADDRESS = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[!-~]*[A-Za-z0-9/]", re.IGNORECASE)


def unmarked(text: str, limit: int) -> str:
    """A label as plain text, with no address in it."""
    return plain(_ADDRESS.sub("", _unlinked(text)).lstrip("# "), limit)


def sentence_text(text: str, sources: Iterable[str]) -> str:
    """A sentence without citations of its own making. Empty if it gives an address that its sources do not."""
    text, known = _unlinked(text), " ".join(sources)
    return "" if any(address not in known for address in _ADDRESS.findall(text)) else plain(text, 1_500)


def blocks(
    asker: Asker,
    written: str,
    fact_table: FactTable,
    facts: Mapping[str, Fact],
    material: Json,
    around: DocumentTable | None = None,
) -> list[Block]:
    """`material` is what the request held besides the facts and the documents `around` them."""
    wording, addresses = (around.wording, around.addresses) if around else ({}, {})
    cards = (str(value) for card in fact_table.cards() for name, value in card.items() if name != "id")
    shown = "\n".join([*cards, *wording.values()])
    setting = (str(material.get(name, "")) for name in ("question", "today", "as_of", "library", "titles"))
    given = "\n".join([shown, *setting])
    remarks: list[Sentence] = []

    def made(one: Sentence, text: str, ids: tuple[str, ...] = ()) -> Sentence:
        links = tuple((words, addresses[label]) for words, label in one.links if label in addresses and words in text)
        return one.model_copy(update={"text": text, "facts": ids, "links": links})

    def sentence(one: Sentence) -> Sentence | None:
        """A remark is about the sources and not the subject. It may bring in no name, figure or address of its own."""
        text = sentence_text(one.text, material.get("library", {}).get("sites", ()))
        is_allowed = one.remark and asker.is_capable and len(remarks) < MOST_REMARKS
        if not (is_allowed and text) or unbacked_figure(text, given) or unbacked_names(text, given):
            return cited(one)
        remarks.append(made(one, text))
        return remarks[-1]

    def cited(one: Sentence) -> Sentence | None:
        if not one.text.strip(" -–—"):
            return None
        ids = fact_table.resolve(one.facts, asker)
        said = (words for id in ids for words in (_wording(facts[id]) if id in facts else [wording[id]]))
        if ids and (text := sentence_text(one.text, said)):
            return made(one, text, ids)
        asker.drop("invented links" if ids else "uncited sentences")
        return None

    def label(one: Sentence, row: Sequence[Sentence] = ()) -> Sentence:
        """A table's headings need no citation. One with a figure of its own is checked as following from its `row`."""
        text = unmarked(one.text, LONGEST_LABEL)
        if text and not one.facts and not unbacked_figure(text, given):
            return made(one, text)
        premises = tuple(id for cell in row for id in cell.facts)
        if premises and not one.facts:
            one = one.model_copy(update={"facts": premises, "inference": True})
        return (cited(one) if one.facts else None) or EMPTY_CELL

    def checked(block: Block) -> tuple[tuple[Sentence, ...], ...]:
        if block.kind != "table":
            return tuple(filter(None, (tuple(filter(None, map(sentence, row))) for row in block.rows)))
        header, *rows = block.rows
        body = [(label(row[0], row), *(cited(one) or EMPTY_CELL for one in row[1:])) for row in rows]
        body = [row for row in body if any(cell.facts for cell in row)]
        return (tuple(label(one) if one.text else Sentence(text="") for one in header), *body) if body else ()

    built: list[Block] = []
    title = ""
    for block in markup.parse(written):
        title = unmarked(block.title, LONGEST_LABEL) or title
        if rows := checked(block):
            built.append(
                block.model_copy(update={"rows": rows, "title": "" if unbacked_figure(title, given) else title})
            )
            title = ""
    return built


def cited_in(written: Iterable[Block]) -> list[str]:
    return list(dict.fromkeys(fact for block in written for row in block.rows for cell in row for fact in cell.facts))


def with_other_sides(sections: Sequence[Section], dossier: Dossier) -> list[Section]:
    """The sections, with any side of a dispute or any successor of an old fact that the report left out.

    The opening may be read alone, so it must have its own, unless it tells of the old fact in the past tense. What is
    folded away may not be read at all.
    """
    facts, values = dossier.facts, _values(dossier)
    places = {id: [(e.uri, e.passage) for e in fact.evidence] for id, fact in facts.items()}
    places |= {id: [(one.uri, one.id)] for one, ids in dossier.surroundings.sentences.items() for id in ids}
    whole: list[Section] = []
    for number, section in enumerate(sections):
        others = [*whole, *sections[number + 1 :]] if number else []
        read_with = [*section.blocks, *(block for one in others if not one.folded for block in one.blocks)]
        told = cited_in(read_with)
        sentences = (one for block in section.blocks for row in block.rows for one in row)
        present = {id for one in sentences if number or not is_past(one.text) for id in one.facts}
        owed = (
            other
            for fact in (facts[fact_id] for fact_id in cited_in(section.blocks) if fact_id in facts)
            for other in (*fact.disputed_by[:MOST_RIVALS], *successors(fact, facts)[-1:] * (fact.id in present))
        )
        missing = [
            other
            for other in dict.fromkeys(owed)
            if other in facts and other not in told
            if other not in values or not _gives(read_with, values[other], places)
        ]
        whole.append(section.model_copy(update={"blocks": (*section.blocks, *listed(missing, dossier))}))
    return whole


def _gives(written: Iterable[Block], entry: Entry, places: Mapping[str, Sequence[tuple[str, str]]]) -> bool:
    """Whether a sentence cites a passage in which the value was read, or names the value and cites such a document."""
    return any(
        passage == evidence.passage or (uri == evidence.uri and mentions(sentence.text, entry.value.value))
        for block in written
        for row in block.rows
        for sentence in row
        for id in sentence.facts
        for uri, passage in places.get(id, ())
        for evidence in entry.fact.evidence
    )


def listed(fact_ids: Sequence[str], dossier: Dossier) -> list[Block]:
    """Facts in their own words, and a slot's values in those of their quotes, unless those are only premises."""
    facts = dossier.facts
    values = {id for id, entry in _values(dossier).items() if not entry.sightings[0].fill.inferred}
    texts = (plain(facts[id].evidence[0].quote, 1_500) if id in values else facts[id].text for id in fact_ids)
    rows = tuple((Sentence(text=text, facts=(id,)),) for id, text in zip(fact_ids, texts, strict=True))
    return [Block(kind="list" if len(rows) > 1 else "paragraph", rows=rows)] if rows else []


def _values(dossier: Dossier) -> dict[str, Entry]:
    return {entry.fact.id: entry for some in dossier.slots.values() for filled in some for entry in filled.entries}


def lines(
    written: Iterable[Block], fact_table: FactTable | None = None, addresses: Mapping[str, str] | None = None
) -> list[str]:
    """Blocks as a reviser sees them. Without a table they cite nothing, which is how a reviewer does."""
    links = {address: label for label, address in (addresses or {}).items()}

    def shown(one: Sentence) -> Sentence:
        labels = tuple(fact_table.shown(one.facts)) if fact_table else ()
        return one.model_copy(
            update={"facts": labels, "links": tuple((w, links.get(to, "link")) for w, to in one.links)}
        )

    return markup.lines(
        block.model_copy(update={"rows": tuple(tuple(map(shown, row)) for row in block.rows)}) for block in written
    )


def _unlinked(text: str) -> str:
    text = _CITATION_MARK.sub("", _MARKDOWN_LINK.sub(r"\1", text[:3_000]))
    return re.sub(r" +([.,;])(?=\s|$)", r"\1", text)


def _wording(fact: Fact) -> list[str]:
    return [fact.text, *(evidence.quote for evidence in fact.evidence)]
